"""Slope and D8 flow. Heights are float32 metres with NaN where unknown; cell sizes are metres, one for each cell."""

import math

import numpy as np

from ...kernel import kernel


def gradient(heights: np.ndarray, widths: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Horn's rise per metre along a row and down a column. `heights` has a rim of one cell around the others."""
    along, down = np.empty_like(widths), np.empty_like(widths)
    _horn(np.ascontiguousarray(heights), along, down)
    along /= widths
    down /= lengths
    return along, down


@kernel
def _horn(z: np.ndarray, along: np.ndarray, down: np.ndarray) -> None:
    for y in range(along.shape[0]):
        above, level, below = z[y], z[y + 1], z[y + 2]
        for x in range(along.shape[1]):
            a, b, c = above[x], above[x + 1], above[x + 2]
            d, e, f = level[x], level[x + 1], level[x + 2]
            g, h, i = below[x], below[x + 1], below[x + 2]
            across = ((c - a) + 2 * (f - d) + (i - g)) / 8
            downward = ((g - a) + 2 * (h - b) + (i - c)) / 8
            if math.isnan(e):
                across = downward = math.nan
            elif math.isnan(across + downward):
                across = _mean_rise(_rise(a, b, c), _rise(d, e, f), _rise(g, h, i))
                downward = _mean_rise(_rise(a, d, g), _rise(b, e, h), _rise(c, f, i))
            along[y, x], down[y, x] = across, downward


@kernel
def _rise(before: float, middle: float, after: float) -> float:
    """One-sided beside a gap, so that a plane keeps its slope up to the edge."""
    if math.isnan(before):
        return after - middle
    return middle - before if math.isnan(after) else (after - before) / 2


@kernel
def _mean_rise(first: float, middle: float, last: float) -> float:
    """Horn's weights, over the lines that have a rise."""
    total = weights = 0.0
    for rise, weight in ((first, 1), (middle, 2), (last, 1)):
        if not math.isnan(rise):
            total += weight * rise
            weights += weight
    return total / weights if weights else 0.0


def upslope_cells(heights: np.ndarray, widths: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """How many cells drain into each. Flow ends in pits and on flats, and the outermost cells give none."""
    steps = np.zeros(heights.shape, np.int32)
    _steepest_descent(heights, widths, lengths, steps)
    counts = np.zeros(heights.shape, np.int32)
    _accumulate(steps.ravel(), np.zeros(heights.size, np.uint8), counts.ravel())
    return counts


@kernel
def _steepest_descent(z: np.ndarray, widths: np.ndarray, lengths: np.ndarray, steps: np.ndarray) -> None:
    """Each cell's step, in the flattened array, to the neighbour that takes its flow; 0 where none is lower."""
    rows, columns = z.shape
    one, line = np.int32(1), np.int32(columns)
    for y in range(1, rows - 1):
        above, level, below = z[y - 1], z[y], z[y + 1]
        for x in range(columns - 2):
            here, width, length = level[x + 1], widths[y, x + 1], lengths[y, x + 1]
            diagonal = np.sqrt(width * width + length * length)
            best = np.float32(0), np.int32(0)
            best = _steeper(best, (here - level[x]) / width, -one)
            best = _steeper(best, (here - level[x + 2]) / width, one)
            best = _steeper(best, (here - above[x + 1]) / length, -line)
            best = _steeper(best, (here - below[x + 1]) / length, line)
            best = _steeper(best, (here - above[x]) / diagonal, -line - one)
            best = _steeper(best, (here - above[x + 2]) / diagonal, -line + one)
            best = _steeper(best, (here - below[x]) / diagonal, line - one)
            best = _steeper(best, (here - below[x + 2]) / diagonal, line + one)
            steps[y, x + 1] = best[1]


@kernel
def _steeper(best: tuple[np.float32, np.int32], fall: np.float32, step: np.int32) -> tuple[np.float32, np.int32]:
    return (fall, np.int32(step)) if fall > best[0] else best


@kernel
def _accumulate(steps: np.ndarray, waiting: np.ndarray, counts: np.ndarray) -> None:
    """A cell passes its count on once all its donors have, which needs no sorting by height."""
    for cell in range(len(steps)):
        waiting[cell + steps[cell]] += 1  # a pit waits for itself, and so for ever
    for start in range(len(steps)):
        cell = start
        while cell <= start and not waiting[cell]:  # the scan will reach later cells by itself
            receiver = cell + steps[cell]
            counts[receiver] += counts[cell] + 1
            waiting[receiver] -= 1
            cell = receiver


def strip_length(along: np.ndarray, down: np.ndarray, widths: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A cell's area over its width across the flow: the slope length that it adds. For square cells, D / x."""
    contour = np.abs(along) * lengths + np.abs(down) * widths
    flat = contour == 0
    return np.where(flat, lengths, widths * lengths * np.sqrt(along * along + down * down) / (contour + flat))


def reach(max_slope_length: float, width: float, length: float) -> int:
    """How far, in cells, the terrain can affect a capped slope length: a longer flow path reaches the cap anyway."""
    shortest_strip = width * length / math.hypot(width, length)
    return math.ceil(max_slope_length / shortest_strip) + 1
