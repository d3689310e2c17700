"""Vegetation cover from NDVI, as a mixture of bare soil and closed canopy."""

import math
from dataclasses import dataclass

import numpy as np

from .settings import NDVI_VEGETATION

_GREENEST = 95  # the percentile of land that stands for a closed canopy in digital numbers
_LEAST_CANOPY = 0.35  # or the greenest part of a desert would count as forest
_WATER_BRIGHTNESS = 0.5  # of the vegetation's near infrared


@dataclass(frozen=True)
class EndMembers:
    soil: float
    vegetation: float
    digital_numbers: bool = False
    # In reflectance only water, snow and cloud have a negative NDVI. In digital numbers bare soil may, but is bright.
    brightest_water: float = math.inf


def ndvi(red: np.ndarray, nir: np.ndarray) -> np.ndarray:
    """NaN where there is no light, as in an untagged black border."""
    total = nir + red
    total[total <= 0] = np.nan
    return (nir - red) / total


def cover_and_water(red: np.ndarray, nir: np.ndarray, ends: EndMembers) -> tuple[np.ndarray, np.ndarray]:
    """Cover in percent, and where there is water."""
    index = ndvi(red, nir)
    cover = np.clip((index - ends.soil) * (100 / (ends.vegetation - ends.soil)), 0, 100)
    return cover, (index < min(0, ends.soil)) & (nir < ends.brightest_water)


def end_members(red: np.ndarray, nir: np.ndarray, soil: float, vegetation: float | None) -> EndMembers:
    """For a sample of a scene. Fixed ends need reflectance, so digital numbers give their own vegetation end."""
    index = ndvi(red, nir)
    green = index > 0
    greenest = float(np.percentile(index[green], _GREENEST)) if green.any() else 0.0
    if not _digital_numbers(red[red + nir > 0], nir[red + nir > 0], greenest):
        return EndMembers(soil, NDVI_VEGETATION if vegetation is None else vegetation)
    own = round(min(max(greenest, _LEAST_CANOPY), NDVI_VEGETATION), 3)
    land = float(np.median(nir[green] if green.any() else nir))
    return EndMembers(soil, own if vegetation is None else vegetation, True, _WATER_BRIGHTNESS * land)


def _digital_numbers(red: np.ndarray, nir: np.ndarray, greenest: float) -> bool:
    """Reflectance comes as a fraction or times 10,000. Other numbers have 8 bits, or an offset that hides black."""
    if not len(red):
        return False
    darkest, brightest = np.percentile(red, 0.1), np.percentile(nir, 99)
    if brightest <= 255:
        return bool(brightest > 2)
    # Landsat 8 adds 5,000 or more. Sentinel-2 adds 1,000: a desert is as bright as that, but not as green.
    return bool(darkest >= 5000 or (darkest >= 1000 and greenest >= 0.45))
