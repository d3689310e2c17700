"""The colours of a sheet, by improved fuzzy C-means, and which legend entry each one is."""

from __future__ import annotations

import itertools

import numpy as np
from scipy import ndimage

from ..fcm.clusters import Clusters, nearest
from ..fcm.fitting import fit
from ..fcm.points import Points
from ..fcm.settings import FitSettings
from .filters import LUMA

MAX_COLOURS = 200
WHITE = np.full(3, 255.0)
SAME = 14.0  # colours nearer than this in RGB are one
_BIN = 4
_FARTHEST_MATCH = 45.0


def peaks(colours: np.ndarray, weights: np.ndarray, least: float) -> np.ndarray:
    """The summits of the colour histogram that weigh at least `least`, heaviest first. A small class keeps its own."""
    side = 256 // _BIN
    bins = np.ravel_multi_index(tuple(np.clip(colours // _BIN, 0, side - 1).astype(int)), (side,) * 3)
    histogram = np.bincount(bins, weights, side**3).reshape((side,) * 3).astype(np.float32)
    density = ndimage.gaussian_filter(histogram, 1.0, mode="constant", truncate=2)
    summits = np.argwhere((density == ndimage.maximum_filter(density, 3)) & (density > 0))
    masses = np.array([histogram[tuple(slice(max(0, at - 2), at + 3) for at in each)].sum() for each in summits])
    found = np.empty((0, 3))
    for index in np.argsort(-masses, kind="stable")[: int((masses >= least).sum())]:
        colour = (summits[index] + 0.5) * _BIN
        if len(found) < MAX_COLOURS and (np.linalg.norm(found - colour, axis=1) >= SAME).all():
            found = np.vstack([found, colour])
    return found


def cluster_colours(colours: np.ndarray, weights: np.ndarray, least: float) -> Clusters:
    """Started from the histogram's summits, and fitted on the distinct colours near them: blends would drag centres."""
    start = peaks(colours, weights, least)
    if not len(start):
        return Clusters(WHITE[None], np.zeros(1))
    near = nearest(colours, start)[1] < (1.5 * SAME) ** 2
    return fit(Points.of(colours[:, near], weights[near]).distinct(), start, FitSettings(max_iterations=20))


def is_shade(darker: np.ndarray, lighter: np.ndarray) -> np.ndarray:
    """Whether each of the (n, 3) colours could be the other with grey under or over it."""
    strengths = np.linspace(0.55, 1, 10)[:, None, None]
    rest = darker - strengths * lighter
    grey = np.clip(rest.mean(2, keepdims=True), -4, 235 * (1 - strengths))
    return np.linalg.norm(rest - grey, axis=2).min(0) < SAME


def is_neutral(colours: np.ndarray) -> np.ndarray:
    return np.ptp(colours, axis=-1) < SAME


def is_paper(colours: np.ndarray) -> np.ndarray:
    return np.linalg.norm(colours - WHITE, axis=-1) < 1.5 * SAME


def match_legend(found: np.ndarray, weights: np.ndarray, legend: np.ndarray) -> np.ndarray:
    """Each colour's entry, or −1. Scanning and transparency shift all colours together, which is undone."""
    expected, _, veil = min(_printings(legend), key=lambda each: _misfit(found, weights, each[0]) + each[1])
    tolerance = _FARTHEST_MATCH
    for _ in range(3):
        distances = _distances(found, expected)
        entries, colours = distances.argmin(1), distances.argmin(0)
        pairs = np.flatnonzero((entries[colours] == np.arange(len(legend))) & (distances.min(0) < tolerance))
        if not len(pairs):
            break
        errors = distances.min(0)[pairs]
        tolerance = float(np.clip(SAME + 2.5 * np.median(errors), 1.5 * SAME, _FARTHEST_MATCH))
        pairs = pairs[errors < tolerance]
        expected = _corrected(expected, pairs, found[colours[pairs]])
    distances = _distances(found, expected)
    # What shows through a transparent fill is lighter here and darker there, which moves its colour along the greys.
    offsets = found[:, None] - expected
    tints = np.linalg.norm(offsets - np.clip(offsets.mean(2, keepdims=True), -veil / 2, veil / 2), axis=2)
    shaded = np.where(tints.min(1) < SAME, tints.argmin(1), -1)
    return np.where(distances.min(1) < tolerance, distances.argmin(1), shaded)


def _printings(legend: np.ndarray) -> list[tuple[np.ndarray, float, float]]:
    """The legend as it may come out; a price, lest one stray colour buy a large shift; the grey that shows through."""
    grey = (legend @ LUMA)[:, None]
    printings = []
    for opacity, saturation, gamma, light in itertools.product(
        np.linspace(1, 0.4, 13), (1, 0.9, 0.8, 0.7), (1, 0.8, 1.25), (1, 0.93, 0.86)
    ):
        colours = 255 * ((grey + saturation * (legend - grey)) / 255) ** gamma
        colours = light * (255 + opacity * (colours - 255))
        price = float(np.linalg.norm(colours - legend, axis=1).mean()) / (1 + len(legend)) / 1.5
        printings.append((colours, price, 255 * float(1 - opacity)))
    return printings


def _misfit(found: np.ndarray, weights: np.ndarray, expected: np.ndarray) -> float:
    distances = np.minimum(_distances(found, expected), _FARTHEST_MATCH)
    return float(np.average(distances.min(1), weights=np.sqrt(weights)) + distances.min(0).mean()) / 2


def _corrected(expected: np.ndarray, pairs: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """An affine correction, held back so that a few pairs cannot explain anything they like."""
    design = np.column_stack([(expected - expected[pairs].mean(0)) / 128, np.ones(len(expected))])
    known = design[pairs]
    return expected + design @ np.linalg.solve(known.T @ known + 2 * np.eye(4), known.T @ (seen - expected[pairs]))


def _distances(colours: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.linalg.norm(colours[:, None] - others, axis=2)
