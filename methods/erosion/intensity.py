"""Intensity classes, 1 (slight) to 6 (severe), from soil loss or from slope and cover."""

from collections.abc import Sequence

import numpy as np

from .settings import Region

CLASSES = 6
STRONG = 4
SLOPE_BREAKS = (5, 8, 15, 25, 35)  # degrees
COVER_BREAKS = (30, 45, 60, 75)  # percent
STEEP = SLOPE_BREAKS.index(25) + 1  # the first slope class that is too steep to farm
FARMLAND = len(COVER_BREAKS) + 1  # the kind of land that follows the cover classes

# A row for each kind of land, a column for each slope class
SLOPE_BY_COVER = np.array(
    [
        [1, 3, 3, 4, 5, 6],  # cover under 30%
        [1, 2, 3, 3, 4, 5],
        [1, 2, 2, 3, 3, 4],
        [1, 2, 2, 2, 3, 3],
        [1, 1, 1, 1, 1, 1],  # 75% and over
        [1, 2, 3, 4, 5, 6],  # farmland
    ],
    np.uint8,
)


def loss_breaks(region: Region) -> tuple[int, ...]:
    """In t/(km²·a), after SL 190-2007."""
    return region.value, 2500, 5000, 8000, 15000


def rank(values: np.ndarray, breaks: Sequence[float]) -> np.ndarray:
    """Each value's class, from 0. A class includes its lower bound."""
    ranks = np.zeros(values.shape, np.uint8)
    for bound in breaks:
        ranks += (values >= bound).view(np.uint8)
    return ranks


def land_kinds(cover: np.ndarray, farm: np.ndarray) -> np.ndarray:
    return np.maximum(rank(cover, COVER_BREAKS), farm * np.uint8(FARMLAND))


def intensity_of_loss(loss: np.ndarray, region: Region) -> np.ndarray:
    return rank(loss, loss_breaks(region)) + np.uint8(1)


def intensity_of_table(kinds: np.ndarray, slope_classes: np.ndarray) -> np.ndarray:
    return SLOPE_BY_COVER.take(kinds * np.uint8(SLOPE_BY_COVER.shape[1]) + slope_classes)


def to_retire(kinds: np.ndarray, slope_classes: np.ndarray, intensity: np.ndarray) -> np.ndarray:
    """Farmland that is steep or strongly eroded."""
    return (kinds == FARMLAND) & ((slope_classes >= STEEP) | (intensity >= STRONG))
