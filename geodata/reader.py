"""Reading one raster on a given grid, with every way that a pixel can be missing."""

from __future__ import annotations

import re
import uuid
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from osgeo import gdal

from .blocks import BLOCK_PIXELS, TILE, Work
from .faults import reading
from .grid import Grid, Window, on_earth
from .source import Band, Ranges, Source, grid_of, holds_classes, numbers_with_role

_SENTINEL = 9e18  # −9.2e18, −3.4e38 and their kin are nodata, tagged or not
_WARP_ERROR = 0.01  # pixels
# Reaching a window in these means decoding everything above it.
_STREAMED = {"JPEG", "PNG", "GIF", "BIGGIF", "WEBP", "AAIGrid", "XYZ"}

Missing = list[np.ndarray | None]  # a mask for each band; None where nothing is missing


@dataclass(frozen=True)
class Reader:
    """Holds no open dataset: each read opens its own, so threads share nothing and GDAL's cache stays empty."""

    source: Source
    bands: tuple[Band, ...]
    numbers: tuple[int, ...]  # of those bands in `source`
    extent: Window  # where the source lies in the grid
    stored: tuple[int, int]  # its tiles or strips
    nodata: tuple[Ranges, ...]
    colour: tuple[int, ...] = ()  # bands that are missing only where all hold `colour_nodata`
    colour_nodata: float | None = None
    alpha: int | None = None
    masked: tuple[int, ...] = ()  # for each band, the band whose mask applies, or 0

    def read(self, window: Window, values: np.ndarray) -> Missing:
        """Fill `values` from a window that lies within `extent`."""
        place = (window.x - self.extent.x, window.y - self.extent.y, window.width, window.height)
        native = np.result_type(*(band.dtype for band in self.bands))
        raw = values if np.can_cast(native, values.dtype) else np.empty(values.shape, native)
        with reading(self.source.name):
            dataset = self.source.open()
            _read_into(dataset, place, self.numbers, raw)
            hidden = self._hidden(dataset, place, raw)
        missing = []
        for index, band in enumerate(self.bands):
            masks = [_within(raw[index], band.dtype, low, high) for low, high in self.nodata[index]]
            if band.dtype.kind == "f" or band.dtype.itemsize == 8:
                masks.append(~((raw[index] > -_SENTINEL) & (raw[index] < _SENTINEL)))
            missing.append(either([*masks, *hidden[index]]))
            with np.errstate(over="ignore", invalid="ignore"):
                if (band.scale, band.offset) != (1, 0):
                    values[index] = raw[index] * np.float64(band.scale) + band.offset
                elif raw is not values:
                    values[index] = raw[index]
        return missing

    def subset(self, indices: list[int]) -> Reader:
        names = "bands", "numbers", "nodata", "masked"
        chosen: dict[str, Any] = {name: tuple(getattr(self, name)[index] for index in indices) for name in names}
        return replace(self, **chosen)

    def _hidden(self, dataset: gdal.Dataset, place: tuple[int, ...], raw: np.ndarray) -> list[Missing]:
        """What alpha, mask bands and a nodata colour hide of each band."""
        alpha = dataset.GetRasterBand(self.alpha).ReadAsArray(*place) == 0 if self.alpha else None
        masks = {n: dataset.GetRasterBand(n).GetMaskBand().ReadAsArray(*place) == 0 for n in set(self.masked) - {0}}
        blank = None
        for number in self.colour:
            given = number in self.numbers
            channel = raw[self.numbers.index(number)] if given else dataset.GetRasterBand(number).ReadAsArray(*place)
            blank = channel == self.colour_nodata if blank is None else blank & (channel == self.colour_nodata)
        return [[alpha, blank, masks.get(owner)] for owner in self.masked]


def either(masks: Missing) -> np.ndarray | None:
    result = None
    for mask in {id(mask): mask for mask in masks if mask is not None}.values():
        result = mask if result is None else result | mask
    return result


def _read_into(dataset: gdal.Dataset, place: tuple[int, ...], numbers: tuple[int, ...], out: np.ndarray) -> None:
    dataset.ReadAsArray(*place, buf_obj=out[0] if len(numbers) == 1 else out, band_list=list(numbers))


def _within(values: np.ndarray, dtype: np.dtype, low: float, high: float) -> np.ndarray:
    if dtype == np.float32:  # the tag is a double, and the pixels hold its rounding
        with np.errstate(over="ignore"):
            low, high = float(np.float32(low)), float(np.float32(high))
    with np.errstate(over="ignore"):
        return values == low if low == high else (values >= low) & (values <= high)


def open_reader(source: Source, dataset: gdal.Dataset, bands: list[Band], grid: Grid, work: Work) -> Reader:
    own = grid_of(source, dataset)
    if own.traces(grid):
        own = grid
    by_points = dataset.GetGCPCount() and not dataset.GetGeoTransform(can_return_null=True)
    offset = None if by_points else own.offset_in(grid)
    reader = _plain(source, dataset, bands, Window(*(offset or (0, 0)), own.width, own.height))
    if dataset.GetDriver().ShortName in _STREAMED and own.pixels > BLOCK_PIXELS:
        dataset = _seekable_copy(dataset, work)
        reader = replace(reader, source=replace(source, path=dataset.GetDescription(), options=()), stored=(TILE, TILE))
    if offset:
        return reader
    nearest = by_points or any(holds_classes(source, dataset, band) for band in bands)
    return _warped(reader, dataset, None if by_points else own, grid, nearest)


def _plain(source: Source, dataset: gdal.Dataset, bands: list[Band], extent: Window) -> Reader:
    numbers = tuple(band.number for band in bands)
    alpha = [number for number in numbers_with_role(dataset, gdal.GCI_AlphaBand) if number not in numbers]
    colour = _colour_bands(dataset) if bands[0].nodata in (0, 255, 65535) else ()
    nodata = [
        source.extra_nodata.get(band.number, ())
        + (() if band.nodata is None or np.isnan(band.nodata) or colour else ((band.nodata, band.nodata),))
        for band in bands
    ]
    return Reader(
        source,
        tuple(bands),
        numbers,
        extent,
        tuple(dataset.GetRasterBand(numbers[0]).GetBlockSize()),
        tuple(nodata),
        colour,
        bands[0].nodata,
        alpha[0] if alpha else None,
        tuple(_mask_owner(dataset, number) for number in numbers),
    )


def _colour_bands(dataset: gdal.Dataset) -> tuple[int, ...]:
    """The bands of a colour picture, in which 0 and 255 are ordinary values of any one channel."""
    rgb = numbers_with_role(dataset, gdal.GCI_RedBand, gdal.GCI_GreenBand, gdal.GCI_BlueBand)
    first = dataset.GetRasterBand(1)
    if first.DataType == gdal.GDT_Byte and dataset.RasterCount in (3, 4):
        return rgb if len(rgb) == 3 else (1, 2, 3)
    return rgb if len(rgb) == 3 == dataset.RasterCount else ()


def _mask_owner(dataset: gdal.Dataset, number: int) -> int:
    flags = dataset.GetRasterBand(number).GetMaskFlags()
    if flags & (gdal.GMF_ALL_VALID | gdal.GMF_ALPHA) or flags == gdal.GMF_NODATA:
        return 0
    return 1 if flags & gdal.GMF_PER_DATASET else number


def _seekable_copy(dataset: gdal.Dataset, work: Work) -> gdal.Dataset:
    path = str(work.scratch / f"{uuid.uuid4().hex}.tif")
    options = ["TILED=YES", "BIGTIFF=IF_SAFER"]
    try:
        gdal.Translate(
            path, dataset, creationOptions=options, callback=lambda *_: not work.progress.listener.cancelled()
        )
    finally:
        work.progress.check()
    return gdal.Open(path)


def _warped(reader: Reader, dataset: gdal.Dataset, own: Grid | None, grid: Grid, nearest: bool) -> Reader:
    """The reader of a warped VRT in which whatever is missing is NaN, and so never blends into a value."""
    numbers = list(dict.fromkeys(reader.numbers + reader.colour))
    mask = reader.alpha or (f"mask,{reader.masked[0]}" if reader.masked[0] else None)
    inner = gdal.Translate("", dataset, format="VRT", bandList=numbers, maskBand=mask)
    if own:
        inner.SetGeoTransform(own.transform)
        inner.SetProjection(own.crs if on_earth(own.crs) and on_earth(grid.crs) else "")
    # GDAL takes one nodata value a band. Ranges and further values are tested afterwards, on unblended pixels.
    simple = all(len(ranges) <= 1 and all(low == high for low, high in ranges) for ranges in reader.nodata)
    simple = simple and not (reader.colour and any(reader.nodata))
    values = [ranges[0][0] if ranges and simple else np.nan for ranges in reader.nodata]
    if reader.colour:
        values = [reader.colour_nodata or 0] * len(numbers)
    wide = any(not np.can_cast(band.dtype, np.float32) for band in reader.bands)
    t = grid.transform
    warped = gdal.Warp(
        "",
        gdal.Open(_xml(inner)),
        format="VRT",
        dstSRS=grid.crs if inner.GetProjection() or not own else None,
        outputBounds=grid.bounds,
        width=grid.width,
        height=grid.height,
        outputType=gdal.GDT_Float64 if wide else gdal.GDT_Float32,
        srcNodata=" ".join(repr(float(value)) for value in values),
        dstNodata="nan",
        resampleAlg="near" if nearest or not simple else "bilinear",
        errorThreshold=_WARP_ERROR,
        overviewLevel="NONE",
        warpOptions=[f"UNIFIED_SRC_NODATA={'YES' if reader.colour else 'NO'}", *(_scales(own, grid) if own else ())],
    )
    # gdalwarp makes north-up grids only, but the VRT takes any.
    xml = _xml(warped)
    for tag, transform in ("GeoTransform", t), ("DstGeoTransform", t), ("DstInvGeoTransform", gdal.InvGeoTransform(t)):
        xml = re.sub(f"<{tag}>[^<]*", f"<{tag}>{','.join(map(repr, transform))}", xml)
    dtype = np.dtype(np.float64 if wide else np.float32)
    return Reader(
        Source(xml, reader.source.name),
        tuple(replace(band, dtype=dtype) for band in reader.bands),
        tuple(numbers.index(number) + 1 for number in reader.numbers),
        grid.window,
        (2 * TILE, TILE),
        tuple(() if simple else ranges for ranges in reader.nodata),
        masked=(0,) * len(reader.bands),
    )


def _scales(own: Grid, grid: Grid) -> list[str]:
    """How many source pixels to blend. GDAL guesses that from each window's bounds, which fails on a rotated grid."""
    columns, rows = grid.width / 2 + np.array([0, 1, 0]), grid.height / 2 + np.array([0, 0, 1])
    steps = [float(np.hypot(*(along[1:] - along[0]))) for along in grid.to_grid(own, columns, rows)]
    return [f"{axis}SCALE={1 / step!r}" for axis, step in zip("XY", steps, strict=True) if step > 0]


def _xml(virtual: gdal.Dataset) -> str:
    return str(virtual.GetMetadata("xml:VRT")[0])
