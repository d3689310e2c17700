"""The error matrix and its measures, with 95% intervals.

Every measure is a ratio of two counts, so one estimator serves all. For a sample stratified by map class it is that of
Olofsson et al. 2014, doi:10.1016/j.rse.2014.02.015.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

Z = 1.96


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


UNKNOWN = Estimate(np.nan, np.nan, np.nan)
Ratio = Callable[[np.ndarray, np.ndarray], Estimate]


class Tally(NamedTuple):
    """Check pixels, counted by cluster and pair of classes."""

    cluster: np.ndarray  # pixels of one cluster, such as a polygon, err together; −1 for independent pixels
    mapped: np.ndarray
    reference: np.ndarray
    pixels: np.ndarray

    def merged(self) -> Tally:
        """With equal entries summed."""
        order = np.lexsort(self[:3])
        keys = np.array(self[:3])[:, order]
        starts = np.flatnonzero(np.diff(keys, prepend=keys[:, :1] - 1).any(axis=0))
        cluster, mapped, reference = keys[:, starts]
        return Tally(cluster, mapped, reference, np.add.reduceat(self.pixels[order], starts))

    def drawn(self, count: int, seed: int) -> Tally:
        """A simple random sample of the pixels."""
        chosen = np.random.default_rng(seed).choice(self.pixels.sum(), min(count, self.pixels.sum()), replace=False)
        entries, pixels = np.unique(np.searchsorted(self.pixels.cumsum(), chosen, side="right"), return_counts=True)
        return Tally(self.cluster[entries], self.mapped[entries], self.reference[entries], pixels)


@dataclass(frozen=True)
class Accuracy:
    matrix: np.ndarray  # rows are map classes, columns reference classes
    overall: Estimate
    kappa: Estimate
    users: list[Estimate]
    producers: list[Estimate]
    f1: list[Estimate]
    areas: list[Estimate]  # adjusted for error, in the unit of `mapped_areas`; empty without those


def assess(tally: Tally, classes: int, mapped_areas: np.ndarray | None = None, stratified: bool = False) -> Accuracy:
    """With `stratified`, each map class counts by its area rather than by its share of the sample."""
    matrix = np.zeros((classes, classes), np.int64)
    np.add.at(matrix, (tally.mapped, tally.reference), tally.pixels)
    everything, right = np.ones(len(tally.pixels), bool), tally.mapped == tally.reference
    ratio: Ratio = partial(_clustered_ratio, tally)
    shares = matrix / matrix.sum()
    areas = []
    if mapped_areas is not None:
        weights = mapped_areas / np.maximum(matrix.sum(axis=1), 1)
        by_area = partial(_stratified_ratio, tally, weights)
        covers = (by_area(tally.reference == each, everything) for each in range(classes))
        areas = [Estimate(*np.multiply(cover, mapped_areas.sum())) for cover in covers]
        if stratified:
            ratio, shares = by_area, matrix * weights[:, None] / (weights @ matrix).sum()
    overall = ratio(right, everything)
    users, producers, f1 = [], [], []
    for each in range(classes):
        mapped, true = tally.mapped == each, tally.reference == each
        users.append(ratio(mapped & true, mapped))
        producers.append(ratio(mapped & true, true))
        f1.append(Estimate(*(2 * jaccard / (1 + jaccard) for jaccard in ratio(mapped & true, mapped | true))))
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    kappa = Estimate(*(float((bound - chance) / (1 - chance)) for bound in overall)) if chance < 1 else UNKNOWN
    return Accuracy(matrix, overall, kappa, users, producers, f1, areas)


def _clustered_ratio(tally: Tally, hit: np.ndarray, base: np.ndarray) -> Estimate:
    """Wilson's interval, at the number of independent pixels that would vary as much as the clusters do."""
    pixels, hit, cluster = tally.pixels[base].astype(float), hit[base], tally.cluster[base]
    total = pixels.sum()
    if not total:
        return UNKNOWN
    share = pixels[hit].sum() / total
    residual, alone = hit - share, cluster < 0
    sums = np.bincount(np.unique(cluster[~alone], return_inverse=True)[1], (pixels * residual)[~alone])
    units = len(sums) + pixels[alone].sum()
    squares = (sums**2).sum() * units / max(units - 1, 1) + (pixels * residual**2)[alone].sum()
    # Where all clusters agree, they say nothing of their spread, and each counts once.
    size = np.clip(share * (1 - share) * total**2 / squares, 1, total) if squares > 1e-9 else units
    middle = (share + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * np.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return _bounded(share, middle - half, middle + half)


def _stratified_ratio(tally: Tally, weights: np.ndarray, hit: np.ndarray, base: np.ndarray) -> Estimate:
    def by_stratum(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(tally.mapped, tally.pixels * values, len(weights))

    total = weights @ by_stratum(base)
    if not total:
        return UNKNOWN
    share = weights @ by_stratum(hit) / total
    residual, sizes = hit - share * base, np.maximum(by_stratum(1.0), 1)
    variances = (by_stratum(residual**2) - by_stratum(residual) ** 2 / sizes) / np.maximum(sizes - 1, 1)
    half = Z * np.sqrt(max(weights**2 @ (sizes * variances), 0)) / total
    return _bounded(share, share - half, share + half)


def _bounded(share: float, low: float, high: float) -> Estimate:
    return Estimate(float(share), float(np.clip(low, 0, share)), float(np.clip(high, share, 1)))
