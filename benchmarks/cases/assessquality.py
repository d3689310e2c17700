"""Synthetic orthoimage sheets: one large one, or a hundred that overlap."""

import functools
import math
from pathlib import Path

import numpy as np
from osgeo import gdal

from scripts.demo import landscape

from ..harness import generated

_PATTERN, _OVERLAP, _ROWS = 1024, 40, 256


def inputs(pixels: int) -> dict:
    return delivery(pixels, 1)


def delivery(pixels: int, across: int) -> dict:
    """`across` × `across` sheets with this many pixels in all."""
    side = math.isqrt(pixels) // across
    starts = [index * (side - _OVERLAP) for index in range(across)]
    sheets = [
        generated(f"ortho-{side}-{x}-{y}.tif", functools.partial(_write, x, y, side)) for y in starts for x in starts
    ]
    return {"RASTERS": sheets, "TARGET_CRS": landscape.CRS, "RESOLUTION": landscape.PIXEL}


def _write(x: int, y: int, side: int, path: Path) -> None:
    pattern = landscape.landscape(_PATTERN, _PATTERN)
    # Mirrored without end, so that the ground has no seam of its own.
    rows, columns = (np.pad(np.arange(_PATTERN), (0, start + side), "symmetric")[start:][:side] for start in (y, x))
    with (
        gdal.ExceptionMgr(),
        gdal.GetDriverByName("GTiff").Create(str(path), side, side, 3, options=["TILED=YES"]) as out,
    ):
        out.SetGeoTransform(landscape.placed(x, y))
        out.SetProjection(landscape.CRS)
        for top in range(0, side, _ROWS):
            out.WriteArray(pattern.take(rows[top : top + _ROWS], axis=1).take(columns, axis=2), 0, top)
            out.FlushCache()


VARIANTS = {"100 sheets": functools.partial(delivery, 120_000_000, 10)}
