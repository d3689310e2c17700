"""Ways to lay a sample out in a line, so that a shift along the line moves a layer and keeps its patches."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_CURVE_BITS = 16
_WELL_FILLED = 0.6
_MOST_CELLS = 1 << 17  # unless the sample has more rows
# How far shifts understate chance overlap: the curve cuts every patch apart, the plane only those at its edges.
_CURVE_CAUTION = 2.0
_PLANE_CAUTION = 1.3


@dataclass(frozen=True)
class Sample:
    """Transactions from all over the area."""

    codes: np.ndarray  # (attributes, rows)
    x: np.ndarray  # NaN where there is no place
    y: np.ndarray
    spacing: int = 0  # in a raster, the side of the squares that gave a pixel each

    @property
    def spatial(self) -> bool:
        placed = np.isfinite(self.x)
        return bool(placed.any() and (np.ptp(self.x[placed]) or np.ptp(self.y[placed])))

    def thinned(self, most: int) -> Sample:
        if len(self.x) <= most:
            return self
        kept = np.linspace(0, len(self.x) - 1, most).astype(int)
        return Sample(self.codes.take(kept, axis=1), self.x[kept], self.y[kept])


class Layout(NamedTuple):
    rows: np.ndarray  # of the sample, with −1 for a gap
    caution: float


def layouts(sample: Sample) -> list[Layout]:
    """The first has every row. Copies of a ragged or scattered area hardly overlap in the plane, so it gets a curve."""
    placed = np.isfinite(sample.x)
    x, y = sample.x[placed], sample.y[placed]
    if not sample.spatial:  # a plain table's rows are independent, however it is sorted
        return [Layout(np.random.default_rng(0).permutation(len(placed)), 1.0)]
    rows, cells = np.flatnonzero(placed), _cells(x, y, sample.spacing)
    plane = Layout(np.where(cells < 0, -1, rows[cells]), _PLANE_CAUTION)
    if len(placed) == np.count_nonzero(cells >= 0) >= _WELL_FILLED * len(cells):
        return [plane]
    return [Layout(np.r_[rows[curve_order(x, y)], np.flatnonzero(~placed)], _CURVE_CAUTION), plane]


def _cells(x: np.ndarray, y: np.ndarray, spacing: int) -> np.ndarray:
    """A point, or −1, for each cell of a grid, row by row. A shift along that line is a shift on a torus."""
    width, height = np.ptp(x), np.ptp(y)
    even = max(math.sqrt(width * height / len(x)), (width + height) / len(x))
    side = max(spacing, even * min(0.7, math.sqrt(len(x) / _MOST_CELLS))) if spacing else even
    columns, rows = ((along // side - along.min() // side).astype(int) for along in (x, y))
    cells = np.full((rows.max() + 1, columns.max() + 1), -1)
    cells[rows, columns] = np.arange(len(x))
    return cells.ravel()


def curve_order(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The order of points along a Hilbert curve."""
    side = 1 << _CURVE_BITS
    scale = (side - 1) / max(np.ptp(x), np.ptp(y))
    x, y = (((along - along.min()) * scale).astype(np.int32) for along in (x, y))
    distance = np.zeros(len(x), np.int64)
    for bit in reversed(range(_CURVE_BITS)):
        right, up = (x >> bit) & 1, (y >> bit) & 1
        distance = 4 * distance + ((3 * right) ^ up)
        mirror, swap = (right & (1 - up)) * (side - 1), (x ^ y) * (1 - up)
        x, y = x ^ swap ^ mirror, y ^ swap ^ mirror
    return np.argsort(distance, kind="stable")
