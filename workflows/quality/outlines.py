"""Polygons of sheets and of their defects."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from osgeo import gdal, gdal_array, ogr, osr

from ...geodata.grid import Grid, Window, on_earth, spatial_reference
from ...geodata.shapes import memory_store

if TYPE_CHECKING:
    from ...methods.ortho.patches import Patch


def outline(grid: Grid, window: Window | None = None) -> ogr.Geometry:
    x, y, width, height = window or grid.window
    ring, polygon = ogr.Geometry(ogr.wkbLinearRing), ogr.Geometry(ogr.wkbPolygon)
    for across, down in (0, 0), (0, height), (width, height), (width, 0), (0, 0):
        ring.AddPoint_2D(*gdal.ApplyGeoTransform(grid.transform, x + across, y + down))
    polygon.AddGeometry(ring)
    return polygon


def coarser(grid: Grid, span: int, shape: tuple[int, ...]) -> Grid:
    """A grid of this shape from the same corner, with `span` times the pixel size."""
    t = grid.transform
    return Grid(shape[1], shape[0], (t[0], t[1] * span, t[2] * span, t[3], t[4] * span, t[5] * span), grid.crs)


def traced(grid: Grid, patch: Patch) -> ogr.Geometry:
    raster = gdal_array.OpenArray(patch.mask.astype(np.uint8))
    raster.SetGeoTransform(coarser(grid.part(Window(patch.left, patch.top, 1, 1)), patch.span, (1, 1)).transform)
    store, parts = memory_store(), ogr.Geometry(ogr.wkbMultiPolygon)
    layer, band = store.CreateLayer("patch"), raster.GetRasterBand(1)
    gdal.Polygonize(band, band, layer, -1)
    for feature in layer:
        parts.AddGeometry(feature.GetGeometryRef())
    return polygonal(parts.Intersection(outline(grid)))


def polygons_of(shape: ogr.Geometry) -> list[ogr.Geometry]:
    if ogr.GT_Flatten(shape.GetGeometryType()) == ogr.wkbPolygon:
        return [] if shape.IsEmpty() else [shape.Clone()]
    return [polygon for part in shape for polygon in polygons_of(part)] if shape.GetDimension() == 2 else []


def polygonal(shape: ogr.Geometry) -> ogr.Geometry:
    """A multipolygon, without the stray lines and points that an overlay leaves."""
    parts = ogr.Geometry(ogr.wkbMultiPolygon)
    for polygon in polygons_of(shape):
        parts.AddGeometry(polygon)
    return parts


def moved(shape: ogr.Geometry, source: str, target: str) -> ogr.Geometry | None:
    """None where the shape has no place in the target CRS."""
    if source == target or not (on_earth(source) and on_earth(target)):
        return shape
    copy = shape.Clone()
    transformation = osr.CoordinateTransformation(spatial_reference(source), spatial_reference(target))
    with ogr.ExceptionMgr(useExceptions=False), gdal.quiet_errors():
        return None if copy.Transform(transformation) or not copy.IsValid() else copy
