"""Vector geometries in a grid's CRS, and the pixels they cover."""

from __future__ import annotations

import uuid
from dataclasses import dataclass

import numpy as np
from osgeo import gdal

from .grid import Bounds, Grid, Window, no_overlap

_CSV_OPTIONS = ["GEOM_POSSIBLE_NAMES=wkb", "KEEP_GEOM_COLUMNS=NO", "MAX_LINE_SIZE=-1"]


@dataclass(frozen=True)
class Shapes:
    name: str
    wkb: tuple[bytes, ...]
    boxes: np.ndarray  # (shapes, 4): left, bottom, right, top

    @property
    def bounds(self) -> Bounds:
        return (*self.boxes[:, :2].min(axis=0), *self.boxes[:, 2:].max(axis=0))

    def near(self, grid: Grid) -> np.ndarray:
        """Indices of the shapes whose boxes meet the grid."""
        left, bottom, right, top = grid.bounds
        boxes = self.boxes.T
        return np.flatnonzero((boxes[0] <= right) & (boxes[2] >= left) & (boxes[1] <= top) & (boxes[3] >= bottom))

    def subset(self, indices: np.ndarray) -> Shapes:
        return Shapes(self.name, tuple(self.wkb[index] for index in indices), self.boxes[indices])

    def require_overlap(self, grid: Grid, raster: str) -> None:
        if not len(self.near(grid)):
            raise no_overlap(self.name, self.bounds, raster, grid.bounds)

    def burn(self, grid: Grid, order: np.ndarray) -> np.ndarray:
        """For each pixel, the last shape in `order` that holds its centre, or −1."""
        raster = gdal.GetDriverByName("MEM").Create("", grid.width, grid.height, 1, gdal.GDT_Int32)
        raster.SetGeoTransform(grid.transform)
        raster.GetRasterBand(1).Fill(-1)
        # As one text for GDAL to parse: making features one by one is many times slower, and holds other threads up.
        path = f"/vsimem/{uuid.uuid4().hex}.csv"
        gdal.FileFromMemBuffer(path, "index,wkb\n" + "".join(f"{n},{self.wkb[n].hex()}\n" for n in order.tolist()))
        try:
            with gdal.OpenEx(path, gdal.OF_VECTOR, ["CSV"], _CSV_OPTIONS) as store, gdal.quiet_errors():  # of no CRS
                gdal.RasterizeLayer(raster, [1], store.GetLayer(), options=["ATTRIBUTE=index"])
        finally:
            gdal.Unlink(path)
        return np.asarray(raster.ReadAsArray())

    def cover(self, grid: Grid, window: Window) -> np.ndarray:
        part = grid.part(window)
        near = self.near(part)
        return self.burn(part, near) >= 0 if len(near) else np.zeros(window.shape, bool)


def memory_store() -> gdal.Dataset:
    """An empty vector dataset in memory. GDAL 3.11 moved the driver."""
    name = "MEM" if int(gdal.VersionInfo()) >= 3_11_00_00 else "Memory"
    return gdal.GetDriverByName(name).Create("", 0, 0, 0, gdal.GDT_Unknown)
