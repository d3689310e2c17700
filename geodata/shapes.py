"""Vector geometries in a grid's CRS, and the pixels they cover."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from osgeo import gdal, ogr

from .grid import Bounds, Grid, Window, no_overlap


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
        store = memory_store()
        layer = store.CreateLayer("shapes")
        layer.CreateField(ogr.FieldDefn("index", ogr.OFTInteger))
        definition = layer.GetLayerDefn()
        for index in order.tolist():
            feature = ogr.Feature(definition)
            feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(self.wkb[index]))
            feature.SetFieldInteger64(0, index)
            layer.CreateFeature(feature)
        with gdal.quiet_errors():  # that neither side has a CRS
            gdal.RasterizeLayer(raster, [1], layer, options=["ATTRIBUTE=index"])
        return np.asarray(raster.ReadAsArray())

    def cover(self, grid: Grid, window: Window) -> np.ndarray:
        part = grid.part(window)
        near = self.near(part)
        return self.burn(part, near) >= 0 if len(near) else np.zeros(window.shape, bool)


def memory_store() -> gdal.Dataset:
    """An empty vector dataset in memory. GDAL 3.11 moved the driver."""
    name = "MEM" if int(gdal.VersionInfo()) >= 3_11_00_00 else "Memory"
    return gdal.GetDriverByName(name).Create("", 0, 0, 0, gdal.GDT_Unknown)
