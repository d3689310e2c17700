"""How many clusters? As many as valleys in the density keep apart, and at least enough to explain the image."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...progress import Progress
from .clusters import Clusters, gaps, nearest
from .fitting import fit
from .points import Points
from .settings import MOST_CHOSEN, FitSettings
from .start import Thumbnail
from .valleys import valleys

DEEP_ENOUGH = 0.1  # a valley's depth, as a share of its lower peak, once chance is allowed for
ENOUGH_EXPLAINED = 0.9
_GRAINS = 5  # between centres, before the smoothing hides the gaps between stored values


@dataclass(frozen=True)
class Trial:
    clusters: Clusters
    valley: float  # the shallowest between any two clusters: 0 is none, 1 is empty space
    explained: float  # the share of the variance, noise aside


@dataclass(frozen=True)
class Choice:
    trials: dict[int, Trial]  # by count
    apart: int  # the most clusters that valleys keep apart, or 0
    enough: int  # the fewest that explain nearly as much as any number does, or 0

    @property
    def count(self) -> int:
        return max(self.apart, self.enough)

    @property
    def clusters(self) -> Clusters:
        return self.trials[self.count].clusters


def choose(
    small: Thumbnail,
    most: int,
    settings: FitSettings,
    noise: float | None = None,
    progress: Progress | None = None,
    grain: float = 0.0,
) -> Choice:
    """Try 2 to `most` clusters.

    `noise` is the variance that is only noise; where it is unknown, valleys alone decide. `grain` is the step between
    stored values, such as 1 for whole numbers.
    """
    progress = progress or Progress()
    rough = replace(settings, radius=False, tolerance=1e-3, max_iterations=30)
    starts = small.starts(most)
    signal = max(small.points.variance - (noise or 0), np.finfo(float).tiny)
    least_gap = _least_gap(small.points, noise, grain)

    def trial(start: np.ndarray) -> Trial:
        clusters = fit(small.points, start, rough)
        labels, distances = clusters.assign(small.points.values)[:2]
        left = np.average(distances, weights=small.points.weights) - (noise or 0)
        depths = valleys(small.points, labels, clusters.centres, least_gap)
        return Trial(
            clusters, float(depths.min()) if len(depths) else 0.0, float(np.clip(signal - left, 0, signal) / signal)
        )

    trials = {}
    for count in range(min(2, len(starts)), len(starts) + 1):
        trials[count] = trial(starts[count])
        progress(0.7 * (count / len(starts)) ** 2)
    found = peaks(small.points, starts[len(starts)], least_gap, progress)
    if len(found) in trials and trials[len(found)].valley < DEEP_ENOUGH:
        trials[len(found)] = max(trials[len(found)], trial(found), key=lambda each: each.valley)
    apart = max((count for count, each in trials.items() if each.valley >= DEEP_ENOUGH), default=0)
    best = max(each.explained for each in trials.values())
    enough = min(count for count, each in trials.items() if each.explained >= ENOUGH_EXPLAINED * best)
    return Choice(trials, apart, 0 if apart and noise is None else enough)


def start_for(
    small: Thumbnail, count: int, settings: FitSettings, noise: float | None, grain: float, progress: Progress
) -> np.ndarray:
    """`count` centres that fit the thumbnail: its density's peaks, if it has just so many."""
    if settings == settings.classic():  # which has only its objective to go by
        fits = (fit(small.points, small.start(count, power), settings, progress=progress) for power in (0.5, 1))
        return min(fits, key=lambda each: each.objective(small.points)).centres
    start = small.start(count)
    if count < MOST_CHOSEN:
        found = peaks(small.points, small.start(MOST_CHOSEN), _least_gap(small.points, noise, grain), progress)
        start = found if len(found) == count else start
    return fit(small.points, start, settings, progress=progress).centres


def _least_gap(points: Points, noise: float | None, grain: float) -> float:
    """Stored values leave gaps too. Those part classes only where each value can be a class of its own."""
    return max(4 * (noise or 0) / len(points.values), (_GRAINS * grain) ** 2 * (len(points) > MOST_CHOSEN))


def peaks(points: Points, centres: np.ndarray, least_gap: float, progress: Progress) -> np.ndarray:
    """Merge clusters, nearest first, until valleys part them all. That finds two close peaks beside a broad one."""
    while True:
        progress.check()
        labels = nearest(points.values, centres)[0]
        joined = valleys(points, labels, centres, least_gap) < DEEP_ENOUGH
        if not joined.any():
            return centres
        pairs = np.array(np.triu_indices(len(centres), 1))[:, joined]
        pair = pairs[:, np.argmin(gaps(centres)[tuple(pairs)])]
        masses = np.bincount(labels, points.weights, len(centres))[pair] + 1e-9
        centres = np.vstack([np.delete(centres, pair, 0), np.average(centres[pair], 0, masses)])
