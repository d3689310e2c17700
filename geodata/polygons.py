"""Polygons to and from arrays of points, through OGR."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence

import numpy as np
from osgeo import gdal, ogr

from .grid import Grid, Window
from .shapes import Shapes, memory_store

_PIXELS = (0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


def polygon(rings: Sequence[np.ndarray]) -> ogr.Geometry:
    """From closed (n, 2) rings, the shell first."""
    parts = (struct.pack("<I", len(ring)) + ring.astype("<f8").tobytes() for ring in rings)
    return ogr.CreateGeometryFromWkb(struct.pack("<BII", 1, ogr.wkbPolygon, len(rings)) + b"".join(parts))


def rings_of(shape: ogr.Geometry) -> list[np.ndarray]:
    return [np.array(shape.GetGeometryRef(index).GetPoints())[:, :2] for index in range(shape.GetGeometryCount())]


def polygons_in(shape: ogr.Geometry) -> list[ogr.Geometry]:
    if ogr.GT_Flatten(shape.GetGeometryType()) == ogr.wkbPolygon:
        return [] if shape.IsEmpty() else [shape.Clone()]
    return [each for index in range(shape.GetGeometryCount()) for each in polygons_in(shape.GetGeometryRef(index))]


def union(shapes: Iterable[ogr.Geometry]) -> ogr.Geometry:
    together = ogr.Geometry(ogr.wkbMultiPolygon)
    for shape in shapes:
        together.AddGeometry(shape)
    return together if together.IsEmpty() else together.UnionCascaded()


def transformed(shape: ogr.Geometry, transform: Sequence[float]) -> ogr.Geometry:
    """One polygon under a geotransform."""
    grid = Grid(0, 0, tuple(transform))
    return polygon([np.column_stack(grid.to_map(*ring.T)) for ring in rings_of(shape)])


def outline(mask: np.ndarray, step: int) -> ogr.Geometry:
    """Of a mask whose pixels are `step` wide."""
    raster = gdal.GetDriverByName("MEM").Create("", mask.shape[1], mask.shape[0], 1, gdal.GDT_Byte)
    raster.SetGeoTransform([step * term for term in _PIXELS])
    raster.WriteArray(mask.astype(np.uint8))
    store = memory_store()
    layer = store.CreateLayer("outline")
    gdal.Polygonize(raster.GetRasterBand(1), raster.GetRasterBand(1), layer, -1)
    return union(feature.GetGeometryRef() for feature in layer)


def as_shapes(name: str, shapes: Sequence[ogr.Geometry]) -> Shapes:
    boxes = np.array([shape.GetEnvelope() for shape in shapes]).reshape(-1, 4)[:, [0, 2, 1, 3]]
    return Shapes(name, tuple(bytes(shape.ExportToWkb()) for shape in shapes), boxes)


def pixel_grid(window: Window) -> Grid:
    """The grid on which a window's coordinates are the columns and rows of the whole."""
    return Grid(0, 0, _PIXELS).part(window)


def crossing(lines: Sequence[np.ndarray]) -> np.ndarray:
    """Which of these lines meet themselves, or another anywhere but at the ends of both."""
    shapes = [
        ogr.CreateGeometryFromWkb(struct.pack("<BII", 1, ogr.wkbLineString, len(line)) + line.astype("<f8").tobytes())
        for line in lines
    ]
    boxes = np.array([shape.GetEnvelope() for shape in shapes])
    found = np.array([not shape.IsSimple() for shape in shapes])
    for index, (left, right, bottom, top) in enumerate(boxes):
        earlier = boxes[:index].T
        near = (earlier[0] < right) & (earlier[1] > left) & (earlier[2] < top) & (earlier[3] > bottom)
        for other in np.flatnonzero(near):
            if shapes[index].Crosses(shapes[other]) or shapes[index].Equals(shapes[other]):
                found[index] = found[other] = True
    return found


def signed_area(ring: np.ndarray) -> float:
    return float(ring[:-1, 0] @ ring[1:, 1] - ring[1:, 0] @ ring[:-1, 1]) / 2
