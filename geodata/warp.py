"""Putting a raster on another grid, as a VRT that warps only what is read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from .grid import Grid, on_earth

_ERROR = 0.01  # pixels
# GDAL warps whole blocks, so with its usual 512 × 128 a halo of one pixel more than doubles the work.
_BLOCK = 128, 32


class Warp(NamedTuple):
    numbers: Sequence[int]  # the bands to warp
    mask: int | str | None  # the band that hides pixels, as gdal_translate names it
    nodata: Sequence[float]  # for each band
    unified: bool  # a pixel is missing only where every band holds its nodata value
    nearest: bool
    dtype: np.dtype

    def xml(self, dataset: gdal.Dataset, own: Grid | None, grid: Grid) -> str:
        """What is missing is NaN, and blends into no value. With no grid of its `own`, control points place it."""
        inner = gdal.Translate("", dataset, format="VRT", bandList=list(self.numbers), maskBand=self.mask)
        if own:
            inner.SetGeoTransform(own.transform)
            inner.SetProjection(own.crs if on_earth(own.crs) and on_earth(grid.crs) else "")
        warped = gdal.Warp(
            "",
            gdal.Open(_xml(inner)),
            format="VRT",
            dstSRS=grid.crs if grid.crs and (inner.GetProjection() or not own) else None,
            outputBounds=grid.bounds,
            width=grid.width,
            height=grid.height,
            outputType=gdal.GDT_Float64 if self.dtype == np.float64 else gdal.GDT_Float32,
            srcNodata=" ".join(repr(float(value)) for value in self.nodata),
            dstNodata="nan",
            resampleAlg="near" if self.nearest else "bilinear",
            errorThreshold=_ERROR,
            overviewLevel="NONE",
            warpOptions=[f"UNIFIED_SRC_NODATA={'YES' if self.unified else 'NO'}", *(_scales(own, grid) if own else ())],
        )
        # gdalwarp makes north-up grids only, but the VRT takes any.
        tags = {
            "GeoTransform": grid.transform,
            "DstGeoTransform": grid.transform,
            "DstInvGeoTransform": gdal.InvGeoTransform(grid.transform),
            "BlockXSize": _BLOCK[:1],
            "BlockYSize": _BLOCK[1:],
        }
        xml = _xml(warped)
        for tag, values in tags.items():
            xml = re.sub(f"<{tag}>[^<]*", f"<{tag}>{','.join(map(repr, values))}", xml)
        return xml


def _scales(own: Grid, grid: Grid) -> list[str]:
    """How many source pixels to blend. GDAL guesses that from each window's bounds, which fails on a rotated grid."""
    columns, rows = grid.width / 2 + np.array([0, 1, 0]), grid.height / 2 + np.array([0, 0, 1])
    steps = [float(np.hypot(*(along[1:] - along[0]))) for along in grid.to_grid(own, columns, rows)]
    return [f"{axis}SCALE={1 / step!r}" for axis, step in zip("XY", steps, strict=True) if step > 0]


def _xml(virtual: gdal.Dataset) -> str:
    return str(virtual.GetMetadata("xml:VRT")[0])
