"""Which bands to keep and how many, with the accuracy of each count on pixels that the selection never saw."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from ...progress import Progress
from ..network.search import mapper
from ..network.splits import cut_dominant_groups, deal_folds
from .elimination import COPY, ONE_BY_ONE, Elimination, schedule
from .pixels import Pixels

FOLDS = 5
INNER_FOLDS = 3
CHOOSING_FOLDS, CHOOSING_DEALS = 10, 2  # more networks steady the one elimination whose bands are kept
NEGLIGIBLE = 0.002  # in accuracy
MOST_GIVEN_UP = 0.01


@dataclass(frozen=True)
class Selection:
    bands: np.ndarray  # the chosen ones, rising
    counts: np.ndarray  # rising, from one band to all
    accuracy: np.ndarray  # with each count, on outer folds
    error: np.ndarray  # its standard error, by blocks
    enough: int  # the fewest bands that keep the accuracy
    folds: int

    def accuracy_with(self, count: int) -> float:
        return float(self.accuracy[np.searchsorted(self.counts, count)])


def select_bands(
    pixels: Pixels, wanted: int, seed: int, progress: Progress, executor: Executor | None = None
) -> Selection:
    """`wanted` bands or, with 0, the fewest that keep the accuracy. Some class must have two pixels."""
    rng = np.random.default_rng(seed)
    pixels, counts = pixels.thinned(), schedule(pixels.bands, wanted)
    folds = deal_folds(pixels.classes, cut_dominant_groups(pixels.classes, pixels.blocks, FOLDS), FOLDS, rng)
    # The first elimination holds nothing out, and is the one that chooses.
    held_out = [np.zeros(len(folds), bool), *(folds == fold for fold in range(folds.max() + 1))]
    trials = []
    for trial in mapper(executor)(partial(_trial, pixels, counts, progress), held_out, rng.spawn(len(held_out))):
        trials.append(trial)
        progress(len(trials) / len(held_out))

    scored = pixels.where(np.concatenate([np.flatnonzero(each) for each in held_out]))
    right, brier = np.concatenate([scores for _, scores in trials], axis=2)[:, ::-1]
    left = trials[0][0]
    enough = counts[::-1][fewest(right, brier, scored.weights, _next_is_copy(pixels, list(left.values())[::-1]))]
    accuracy = np.average(right, axis=1, weights=scored.weights)
    error = _standard_error(right, scored.weights, scored.blocks)
    return Selection(left[wanted or enough], np.array(counts[::-1]), accuracy, error, enough, len(held_out) - 1)


def _trial(
    pixels: Pixels, counts: list[int], progress: Progress, held_out: np.ndarray, rng: np.random.Generator
) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """The bands left at each count, and (2, counts, held-out pixels): whether each is right, and its Brier score."""
    seen = pixels.where(~held_out)
    unseen = pixels.where(held_out).standardised(seen)
    truth = np.arange(pixels.class_count)[:, None] == unseen.classes
    folds, deals = (INNER_FOLDS, 1) if held_out.any() else (CHOOSING_FOLDS, CHOOSING_DEALS)
    elimination = Elimination(seen.standardised(), folds, rng, progress, deals)
    left, scores = {}, []
    for bands in elimination.rounds(counts):
        left[len(bands)] = bands
        probabilities = elimination.probabilities(unseen.values)
        scores.append([probabilities.argmax(axis=0) == unseen.classes, np.sum((probabilities - truth) ** 2, axis=0)])
    return left, np.swapaxes(scores, 0, 1)


def _next_is_copy(pixels: Pixels, nested: list[np.ndarray]) -> np.ndarray:
    """For each of the growing sets of bands: whether the next one only adds a near copy."""
    values, copies = pixels.standardised().values, np.zeros(len(nested), bool)
    for index, (own, more) in enumerate(pairwise(nested[:ONE_BY_ONE])):
        correlations = np.mean(values[:, own] * values[:, np.setdiff1d(more, own)], axis=0)
        copies[index] = 1 - np.max(correlations**2) < COPY
    return copies


def fewest(right: np.ndarray, brier: np.ndarray, weights: np.ndarray, next_is_copy: np.ndarray) -> int:
    """The first row, of (rising counts, pixels), that keeps the accuracy.

    The highest accuracy on a flat curve is luck, and aiming at it lets noise bands in. So the aim is the accuracy where
    the much smoother Brier score levels off, or that of all bands if it is higher. A count may fall short of it by a
    standard error, within bounds; a near copy has to bring more than the upper bound.
    """
    singly = np.arange(len(weights))
    excess = brier - brier[np.argmin(np.average(brier, axis=1, weights=weights))]
    level = np.argmax(np.average(excess, axis=1, weights=weights) <= _standard_error(excess, weights, singly))
    accuracy = np.average(right, axis=1, weights=weights)
    aim = level if accuracy[level] >= accuracy[-1] else -1
    slack = np.clip(_standard_error(right - right[aim], weights, singly), NEGLIGIBLE, MOST_GIVEN_UP)
    return int(np.argmax(accuracy >= accuracy[aim] - np.where(next_is_copy, MOST_GIVEN_UP, slack)))


def _standard_error(rows: np.ndarray, weights: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Of each row's weighted mean, where only whole clusters are independent."""
    deviations = (rows - np.average(rows, axis=1, weights=weights)[:, None]) * weights / weights.sum()
    return np.array([np.sqrt(np.sum(np.bincount(clusters, row) ** 2)) for row in deviations])
