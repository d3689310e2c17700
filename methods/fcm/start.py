"""A thumbnail, and starting centres, that lose no small class.

A shrunken picture gives each colour room in proportion to its area. This thumbnail gives each region of colour space
the same room, and keeps the areas as weights.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from .clusters import gaps, nearest
from .points import Points

THUMBNAIL_POINTS = 12_000
THUMBNAIL_VALUES = 100_000  # which leaves fewer points where there are many bands
LEAST_CELLS = 96
_DRAWS = 7  # landmarks drawn in one pass


@dataclass(frozen=True)
class Thumbnail:
    points: Points  # a weighted sample
    cells: np.ndarray  # (cells, bands) the means of many small regions of colour space
    masses: np.ndarray  # (cells,)

    def starts(self, most: int, power: float = 0.5) -> dict[int, np.ndarray]:
        """Starting centres for each count up to `most`, or up to the number of distinct points if that is less.

        Cells merge as in Ward's method, but by a `power` of their areas. By the areas themselves, a small class
        would be given up to split the noise of a large one; with no areas, stray pixels would become classes.
        """
        centres, masses = self.cells.copy(), self.masses.copy()
        squares, alive = gaps(centres), np.ones(len(masses), bool)
        found = {}
        for count in range(len(masses), 0, -1):
            if count <= most:
                found[count] = centres[alive]
            lightness = masses**-power
            kept, gone = np.unravel_index(np.argmin(squares / (lightness + lightness[:, None])), squares.shape)
            centres[kept] = np.average(centres[[kept, gone]], 0, masses[[kept, gone]])
            masses[kept] += masses[gone]
            alive[gone] = False
            squares[kept] = squares[:, kept] = np.where(alive, ((centres - centres[kept]) ** 2).sum(1), np.inf)
            squares[gone] = squares[:, gone] = squares[kept, kept] = np.inf
        return found

    def start(self, count: int, power: float = 0.5) -> np.ndarray:
        starts = self.starts(count, power)
        return starts[max(starts)]


def thumbnail(points: Points, most: int, seed: int = 0, progress: Progress | None = None) -> Thumbnail:
    """For up to `most` clusters."""
    rng = np.random.default_rng(seed)
    _, owners, _ = landmarks(points, max(LEAST_CELLS, 3 * most), rng, progress)
    masses = np.bincount(owners, points.weights)
    used = masses > 0
    totals = np.array([np.bincount(owners, band.astype(float) * points.weights) for band in points.values]).T
    chances = np.ones(len(points))
    size = np.clip(THUMBNAIL_VALUES // len(points.values), max(2000, 10 * most), THUMBNAIL_POINTS)
    if len(points) > size:
        fair_shares = points.weights * (1 / (masses[owners] * used.sum()) + 1 / masses.sum()) / 2
        chances = np.minimum(size * fair_shares, 1)
    kept = np.flatnonzero(rng.random(len(points)) < chances)
    seen = np.minimum(points.seen[kept], np.where(chances[kept] < 1, 1, np.inf))
    sample = Points.of(points.values[:, kept], points.weights[kept] / chances[kept], seen)
    return Thumbnail(sample, totals[used] / masses[used, None], masses[used])


def landmarks(
    points: Points, count: int, rng: np.random.Generator, progress: Progress | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """About `count` points that cover the others; and for each point its landmark, and the squared distance to it.

    They are drawn as in k-means++. Each pass also takes the farthest point, however rare its colour.
    """
    chosen = points.values[:, [np.argmax(points.weights)]].T
    owners, distances = nearest(points.values, chosen)
    while len(chosen) < count and distances.any():
        cumulative = np.cumsum(distances * points.weights, dtype=float)
        drawn = np.searchsorted(cumulative, rng.random(_DRAWS) * cumulative[-1])
        new = np.unique(points.values[:, [*drawn, np.argmax(distances)]].T, axis=0)
        new_owners, new_distances = nearest(points.values, new)
        np.copyto(owners, new_owners + len(chosen), where=new_distances < distances)
        np.minimum(distances, new_distances, out=distances)
        chosen = np.concatenate([chosen, new])
        if progress:
            progress(min(1, len(chosen) / count))
    return chosen, owners, distances
