"""How two pictures fit that meet along a side, with little or no overlap."""

import numpy as np

from .matching import LEAST_SIDE, aligned, refine

_CHANCE = 5.5  # over the root of their length: a correlation that unrelated lines do not reach
_CONTINUES = 0.7  # lines on either side of a join correlate at least this much of what neighbouring lines do
_REPEATS = 0.6  # a repeated line differs by less than this share of what neighbouring lines do
_LINE_REACH = 16


def join(first: np.ndarray, second: np.ndarray) -> tuple[float, float] | None:
    """For pictures that meet at the last row of the first and the first row of the second: how many rows they have in
    common, and the shift along the join. None where one does not continue the other."""
    last = first[-1]
    likeness, lags = np.array([_line_match(last, line) for line in second]).T
    row = int(likeness.argmax())
    beside, slant = np.mean([_line_match(first[-2], last), _line_match(second[0], second[1])], axis=0)
    chance = _CHANCE / max(1, int(np.count_nonzero(~np.isnan(last + second[0])))) ** 0.5
    if likeness[row] < chance or 1 - likeness[row] >= _REPEATS * (1 - beside):
        # An oblique road moves along the join from any row to the next, which is no shift.
        continues = min(beside, likeness[0]) > chance and likeness[0] > _CONTINUES * beside
        return (0, lags[0] - slant) if continues else None
    common = row + 1
    if LEAST_SIDE <= common <= len(first):
        lag = round(lags[row])
        if rest := refine(*aligned(first[-common:], second[:common], lag, 0)):
            return common + rest.y, lag + rest.x
    return common + (_vertex(*likeness[row - 1 : row + 2]) if 0 < row < len(second) - 1 else 0), lags[row]


def _line_match(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The best correlation of two lines' slopes, and the lag at which it is reached."""
    one, other = (np.nan_to_num(line[2:] - line[:-2]).astype(float) for line in (first, second))
    one, other = (np.sign(slope) * np.sqrt(np.abs(slope)) for slope in (one, other))  # lest one bright edge decide
    reach = min(_LINE_REACH, len(one) // 4)
    one = one[reach:-reach]
    energy = (one @ one) * np.convolve(other**2, np.ones(len(one)), "valid")
    likeness = np.correlate(other, one, "valid") / np.sqrt(np.maximum(energy, np.finfo(float).tiny))
    best = int(likeness.argmax())
    if not 0 < best < 2 * reach:
        return 0.0, 0.0
    return float(likeness[best]), best - reach + _vertex(*likeness[best - 1 : best + 2])


def _vertex(before: float, peak: float, after: float) -> float:
    return (before - after) / (2 * (before - 2 * peak + after) or 1)
