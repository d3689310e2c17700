"""Whether two clusters are two peaks of the density, or one peak cut in two."""

import numpy as np

from ...kernel import kernel
from .clusters import gaps
from .points import Points

_STEPS = 24  # of the density's profile from one centre to another
_MARGIN = 12  # steps beyond either centre
_SMOOTHING = 2.5  # steps
_STANDARD_ERRORS = 2.5
_OFFSETS = np.subtract.outer(*[np.arange(_STEPS + 2 * _MARGIN + 1)] * 2) / _SMOOTHING
_BELL = np.exp(-0.5 * _OFFSETS**2) * (np.abs(_OFFSETS) <= 3)


def valleys(points: Points, labels: np.ndarray, centres: np.ndarray, least_gap: float) -> np.ndarray:
    """For every two clusters, how far the density of their points dips along the line that joins them.

    It is a share of the lower crest, less what chance could give, in the order of `np.triu_indices`. Centres whose
    squared distance is no more than `least_gap` have none.
    """
    squares, pairs = gaps(centres), np.triu_indices(len(centres), 1)
    sums = np.zeros((len(centres), len(centres), len(_BELL), 2))
    scales = _STEPS / np.maximum(squares, np.finfo(np.float32).tiny)
    _count_steps(
        points.values, points.weights, points.seen, labels, np.array(centres.T, float, order="C"), scales, sums
    )
    both_ways = sums[pairs] + sums[pairs[::-1]][:, ::-1]
    density = np.einsum("ps,st->pt", both_ways[..., 0], _BELL)
    error = _STANDARD_ERRORS * np.sqrt(np.einsum("ps,st->pt", both_ways[..., 1], _BELL**2))
    sure = density - error
    crests = np.minimum(np.maximum.accumulate(sure, 1), np.maximum.accumulate(sure[:, ::-1], 1)[:, ::-1])
    depths = (crests - density - error) / np.maximum(crests, 1e-30)
    return np.maximum(depths[:, _MARGIN : _MARGIN + _STEPS + 1].max(1), 0) * (squares[pairs] > least_gap)


@kernel
def _count_steps(
    values: np.ndarray,
    weights: np.ndarray,
    seen: np.ndarray,
    labels: np.ndarray,
    centres: np.ndarray,
    scales: np.ndarray,
    sums: np.ndarray,
) -> None:
    """By a point's cluster, another cluster and the step towards it: the weight, and its variance as an estimate."""
    bands, clusters = centres.shape
    along = np.empty(clusters)
    for point in range(len(labels)):
        own, weight = labels[point], np.float64(weights[point])
        for other in range(clusters):
            along[other] = 0
        for band in range(bands):
            centre = centres[band, own]
            offset = values[band, point] - centre
            for other in range(clusters):
                along[other] += offset * (centres[band, other] - centre)
        variance = weight * weight / seen[point]
        for other in range(clusters):
            step = along[other] * scales[own, other] + _MARGIN + 0.5
            if 0 <= step < sums.shape[2]:
                sums[own, other, int(step), 0] += weight
                sums[own, other, int(step), 1] += variance
