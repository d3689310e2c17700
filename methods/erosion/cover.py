"""Vegetation cover from NDVI, as a mixture of bare soil and closed canopy."""

from dataclasses import dataclass

import numpy as np

from .settings import NDVI_SOIL, NDVI_VEGETATION

_PERCENTILES = 2, 95  # of the land's NDVI: bare soil and a closed canopy, in digital numbers
_LEAST_RANGE = 0.3  # between the ends, or the greenest part of a desert would count as forest


@dataclass(frozen=True)
class EndMembers:
    soil: float  # NDVI, as is the next
    vegetation: float
    dark: float  # a cell with less near infrared than this can be mostly water
    digital_numbers: bool


def ndvi(red: np.ndarray, nir: np.ndarray) -> np.ndarray:
    """NaN where there is no light, as in an untagged black border."""
    total = nir + red
    total[total <= 0] = np.nan
    return (nir - red) / total


def cover_and_water(red: np.ndarray, nir: np.ndarray, ends: EndMembers) -> tuple[np.ndarray, np.ndarray]:
    """Cover in percent, and where there is water. The bands have a rim of one cell around the results."""
    index, dark = ndvi(red, nir), nir < ends.dark
    # In digital numbers bare soil may be negative too, but it is bright.
    water = (index < 0) & dark if ends.digital_numbers else index < min(0, ends.soil)
    # A shore cell that is mostly water has the NDVI of bare soil, and would ring every lake with erosion.
    shore = _beside(water) & dark[1:-1, 1:-1] & ~np.isnan(index[1:-1, 1:-1])
    cover = np.clip((index[1:-1, 1:-1] - ends.soil) * (100 / (ends.vegetation - ends.soil)), 0, 100)
    return cover, water[1:-1, 1:-1] | shore


def _beside(mask: np.ndarray) -> np.ndarray:
    rows = mask[:-2] | mask[1:-1] | mask[2:]
    return rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]


def end_members(red: np.ndarray, nir: np.ndarray, soil: float | None, vegetation: float | None) -> EndMembers:
    """For a sample of a scene. Ends that are not given are fixed for reflectance, and read off digital numbers."""
    index = ndvi(red, nir)
    green, lit = index > 0, ~np.isnan(index)
    dark = float(np.median(nir[green] if green.any() else nir)) / 2
    land = index[lit & (nir >= dark)]
    barest, greenest = np.percentile(land, _PERCENTILES).tolist() if len(land) else (0, 0)
    digital = _digital_numbers(red[lit], nir[lit], greenest)
    if soil is None:  # never above the fixed end, or the thinnest part of a forest would count as bare
        soil = round(min(barest, NDVI_SOIL), 3) if digital else NDVI_SOIL
    if vegetation is None:
        vegetation = round(min(max(greenest, soil + _LEAST_RANGE), NDVI_VEGETATION), 3) if digital else NDVI_VEGETATION
    return EndMembers(soil, vegetation, dark, digital)


def _digital_numbers(red: np.ndarray, nir: np.ndarray, greenest: float) -> bool:
    """Reflectance comes as a fraction or times 10,000. Other numbers have 8 bits, or an offset that hides black."""
    if not len(red):
        return False
    darkest, brightest = np.percentile(red, 0.1), np.percentile(nir, 99)
    if brightest <= 255:
        return bool(brightest > 2)
    # Landsat 8 adds 5,000 or more. Sentinel-2 adds 1,000: a desert is as bright as that, but not as green.
    return bool(darkest >= 5000 or (darkest >= 1000 and greenest >= 0.45))
