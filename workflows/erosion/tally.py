"""Hectares and tonnes by kind of land, slope class and intensity. Every figure in the summary is a sum of these."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...methods.erosion.intensity import CLASSES, FARMLAND, SLOPE_BY_COVER, to_retire

_SHAPE = (*SLOPE_BY_COVER.shape, CLASSES + 1)  # intensity 0 is unmapped; 252 cells in all, so an index fits a byte


class ClassTotals(NamedTuple):
    area_ha: float
    share: float
    farmland_ha: float
    retire_ha: float
    mean_loss: float  # t/(km²·a); NaN without USLE, as is the next
    loss_t: float  # a year


@dataclass(frozen=True)
class Tally:
    hectares: np.ndarray  # (kinds of land, slope classes, intensities from slight)
    tonnes: np.ndarray  # a year, likewise; NaN without USLE
    water: float  # hectares, as is the next
    unknown: float

    @staticmethod
    def of(totals: dict[str, np.ndarray]) -> Tally:
        hectares = totals.get("m2", np.zeros(_SHAPE)).reshape(_SHAPE)[..., 1:] / 1e4
        tonnes = totals["tonnes"].reshape(_SHAPE)[..., 1:] if "tonnes" in totals else hectares * math.nan
        water, unknown = totals.get("unmapped_m2", np.zeros(2)) / 1e4
        return Tally(hectares, tonnes, float(water), float(unknown))

    @property
    def mapped(self) -> float:
        return float(self.hectares.sum())

    @property
    def farmland(self) -> np.ndarray:
        """Hectares by slope class and intensity."""
        return self.hectares[FARMLAND]

    @property
    def retiring(self) -> np.ndarray:
        """Which cells of `hectares` and `tonnes` are farmland to retire."""
        kinds, slope_classes, intensity = np.ix_(*(np.arange(size) for size in self.hectares.shape))
        return to_retire(kinds, slope_classes, intensity + 1)

    def by_intensity(self) -> list[ClassTotals]:
        area, tonnes, retire = (
            each.sum(axis=(0, 1)) for each in (self.hectares, self.tonnes, self.hectares * self.retiring)
        )
        mean = 100 * tonnes / np.where(area > 0, area, np.nan)
        columns = area, area / self.mapped, self.farmland.sum(axis=0), retire, mean, tonnes
        return [ClassTotals(*row) for row in np.transpose(columns).tolist()]


def tally_block(
    kinds: np.ndarray,
    slope_classes: np.ndarray,
    intensity: np.ndarray,
    loss: np.ndarray | None,
    inside: np.ndarray,
    water: np.ndarray,
    areas: np.ndarray,
) -> dict[str, np.ndarray]:
    """Sums that `Tally.of` takes, once added up over the blocks."""
    cells = ((kinds * np.uint8(_SHAPE[1]) + slope_classes) * np.uint8(_SHAPE[2]) + intensity).ravel().astype(np.intp)
    unknown = inside & ~water & (intensity == 0)
    totals = {
        "m2": np.bincount(cells, areas.ravel(), math.prod(_SHAPE)),
        "unmapped_m2": np.array([areas[part].sum(dtype=np.float64) for part in (water, unknown)]),
    }
    if loss is not None:
        totals["tonnes"] = np.bincount(cells, (loss * areas).ravel(), math.prod(_SHAPE)) / 1e6
    return totals
