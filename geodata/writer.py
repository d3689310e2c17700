"""Tiled, compressed GeoTIFFs, written block by block."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike
from osgeo import gdal, gdal_array

from .blocks import TILE, Work
from .faults import flushing, writing
from .grid import Grid, Window
from .legend import Legend
from .source import CLASS_NAME_KEY
from .staging import require_growth

_UNFLUSHED_BYTES = 1 << 25


@dataclass(frozen=True)
class Layout:
    """What an output raster holds."""

    names: Sequence[str]  # a description for each band
    dtype: DTypeLike = np.float32
    nodata: float | None = np.nan
    legend: Legend | None = None  # of the first band
    metadata: Sequence[dict[str, str]] = field(default_factory=list)  # for each band, as are the next two
    scales: Sequence[float] = ()
    offsets: Sequence[float] = ()

    @staticmethod
    def of_classes(name: str, legend: Legend, metadata: dict[str, str] | None = None) -> Layout:
        return Layout([name], legend.dtype, legend.nodata, legend, [metadata or {}])


class Writer:
    def __init__(self, path: Path, grid: Grid, layout: Layout) -> None:
        self._path, self._grid = path, grid
        self._unflushed = 0
        dtype = np.dtype(layout.dtype)
        options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER", "NUM_THREADS=ALL_CPUS"]
        options += ["INTERLEAVE=BAND", f"BLOCKXSIZE={TILE}", f"BLOCKYSIZE={TILE}"]
        if len(layout.names) > 1:
            options.append("PHOTOMETRIC=MINISBLACK")  # or a fourth 8-bit band becomes alpha
        kind = gdal_array.NumericTypeCodeToGDALTypeCode(dtype)
        with writing():
            driver = gdal.GetDriverByName("GTiff")
            self._dataset = driver.Create(str(path), grid.width, grid.height, len(layout.names), kind, options)
            self._dataset.SetGeoTransform(grid.transform)
            self._dataset.SetProjection(grid.crs)
            for index in range(len(layout.names)):
                _describe(self._dataset.GetRasterBand(index + 1), layout, index)

    def write(self, window: Window, values: np.ndarray) -> None:
        """Windows come row by row, as `blocks.windows` gives them."""
        with flushing():
            self._dataset.WriteArray(values.reshape(-1, *window.shape), window.x, window.y)
            self._unflushed += values.nbytes
            if self._unflushed > _UNFLUSHED_BYTES and self._ends_tiles(window):
                self._dataset.FlushCache()
                self._unflushed = 0

    def _ends_tiles(self, window: Window) -> bool:
        """A compressed tile that is flushed half written takes its space twice."""
        right, bottom = window.x + window.width, window.y + window.height
        whole = right % TILE == 0 and window.y % TILE == 0
        return bottom % TILE == 0 and (right == self._grid.width or whole)

    def close(self) -> None:
        with flushing():
            self._dataset.Close()
        require_growth(self._path)  # GDAL does not notice when its last buffer is lost


@contextmanager
def raster_writer(path: Path, grid: Grid, layout: Layout) -> Iterator[Writer]:
    writer = Writer(path, grid, layout)
    try:
        yield writer
    finally:
        writer.close()


def write_blocks(
    job: Callable[[Window], dict[str, np.ndarray]],
    windows: Sequence[Window],
    grid: Grid,
    outputs: dict[str, tuple[Path, Layout]],
    work: Work,
) -> dict[str, np.ndarray]:
    """Write the arrays that the job names as `outputs` does. Its other arrays, such as counts, are summed."""
    totals: dict[str, np.ndarray] = {}
    with ExitStack() as files:
        writers = {
            key: files.enter_context(raster_writer(path, grid, layout)) for key, (path, layout) in outputs.items()
        }
        for window, arrays in zip(windows, work.map(job, windows), strict=True):
            for key, array in arrays.items():
                if key in writers:
                    writers[key].write(window, array)
                else:
                    totals[key] = totals.get(key, 0) + array
    return totals


def _describe(band: gdal.Band, layout: Layout, index: int) -> None:
    band.SetDescription(layout.names[index])
    if layout.nodata is not None:
        band.SetNoDataValue(layout.nodata)
    if layout.metadata:
        band.SetMetadata(layout.metadata[index])
    if layout.scales:
        band.SetScale(layout.scales[index])
        band.SetOffset(layout.offsets[index])
    if layout.legend and index == 0:
        _attach_legend(band, layout.legend, palette=len(layout.names) == 1 and np.dtype(layout.dtype) == np.uint8)


def _attach_legend(band: gdal.Band, legend: Legend, palette: bool) -> None:
    table = gdal.RasterAttributeTable()
    table.CreateColumn("Value", gdal.GFT_Real if legend.dtype.kind == "f" else gdal.GFT_Integer, gdal.GFU_MinMax)
    table.CreateColumn("Class", gdal.GFT_String, gdal.GFU_Name)
    for name, usage in ("Red", gdal.GFU_Red), ("Green", gdal.GFU_Green), ("Blue", gdal.GFU_Blue):
        table.CreateColumn(name, gdal.GFT_Integer, usage)
    for row, (code, name, colour) in enumerate(zip(legend.codes, legend.names, legend.colours, strict=True)):
        for column, value in enumerate((code, name, *colour)):
            table.SetValueAsString(row, column, str(value))
    band.SetDefaultRAT(table)
    # The table goes to a sidecar, which is easily left behind, so the file holds the names as well.
    for code, name in zip(legend.codes, legend.names, strict=True):
        if name != str(code):
            band.SetMetadataItem(f"{CLASS_NAME_KEY}{code}", name)
    if palette:
        colours, names = gdal.ColorTable(), dict(zip(legend.codes, legend.names, strict=True))
        for code, colour in zip(legend.codes, legend.colours, strict=True):
            colours.SetColorEntry(code, (*colour, 255))
        band.SetColorTable(colours)
        band.SetCategoryNames([names.get(code, "") for code in range(max(legend.codes) + 1)])
