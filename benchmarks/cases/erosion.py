"""Inputs of `erosion`: the demo's synthetic catchment, repeated."""

import functools
import math
from pathlib import Path

from scripts.demo import catchment

from ..harness import generated

_PERIOD = 1024
_layers = functools.cache(catchment.layers)


def _layer(name: str, side: int) -> Path:
    return generated(f"erosion-{name}-{side}.tif", lambda path: catchment.save(path, _layers(_PERIOD)[name], side))


def by_table(pixels: int) -> dict:
    files = {name.upper(): _layer(name, math.isqrt(pixels)) for name in ("dem", "image", "land_use")}
    return {**files, "RED": 1, "NIR": 2, "FARM_CLASSES": "1"}


def inputs(pixels: int) -> dict:
    return {**by_table(pixels), "R": 1500, "K": 0.01}


VARIANTS = {"slope-by-cover table": functools.partial(by_table, 12_000_000)}
