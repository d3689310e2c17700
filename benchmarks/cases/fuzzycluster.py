"""A noisy colour picture of six classes."""

import functools
import math
from pathlib import Path

import numpy as np
from osgeo import gdal, osr

from ..harness import generated
from ..noisy import fields, picture

_PATCH = 1000  # pixels a side; the scene repeats a few patches


def inputs(pixels: int) -> dict:
    return {"INPUT": generated(f"fuzzycluster-{pixels}.tif", lambda path: _write(path, math.isqrt(pixels)))}


def classic(pixels: int) -> dict:
    return inputs(pixels) | {"VARIANT": 1, "CLUSTERS": 6}


def _write(path: Path, side: int) -> None:
    gdal.UseExceptions()
    truth = fields(min(side, _PATCH), width=80)
    patches = [picture(np.rot90(truth, turn), deviation=15, seed=turn) for turn in range(3)]
    with gdal.GetDriverByName("GTiff").Create(str(path), side, side, 3, gdal.GDT_Byte, ["TILED=YES"]) as scene:
        scene.SetGeoTransform((500_000, 1, 0, 3_400_000, 0, -1))
        scene.SetProjection(osr.GetUserInputAsWKT("EPSG:32650"))
        for y in range(0, side, _PATCH):
            for x in range(0, side, _PATCH):
                scene.WriteArray(patches[(x + y) // _PATCH % 3][:, : side - y, : side - x], x, y)
            scene.FlushCache()


VARIANTS = {"classic": functools.partial(classic, 12_000_000)}
