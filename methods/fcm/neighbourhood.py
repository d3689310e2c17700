"""The neighbourhood term, as a filter.

Ahmed et al. add α times the neighbours' mean distance to a pixel's own. For every centre that is (1 + α) times the
distance from (x + α x̄) / (1 + α), plus a constant. So the pixel is moved there, and can then be counted like any other.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...kernel import kernel

# The 99.9th percentile of χ² over its median, for one, two, and three or more bands
_REACH_OVER_MEDIAN = (24, 10, 7)
_ROWS = (0, 0, 0, 1, 1, 2, 2, 2)
_COLUMNS = (0, 1, 2, 0, 2, 0, 1, 2)
_ZERO, _ONE = np.float32(0), np.float32(1)
_LITTLE_SAY = np.float32(0.01)
_SUPPORT = 3  # neighbours that must agree before they outvote a lone pixel


@dataclass(frozen=True)
class Noise:
    variances: np.ndarray  # (bands,)
    reach: float  # the squared distance beyond which a neighbour is another surface, not a noisy copy


def measure_noise(across: np.ndarray, down: np.ndarray, variance: float) -> Noise | None:
    """From (bands, pairs) differences of adjacent pixels. None where they are no more alike than any two pixels."""
    directions = [(each, (each.astype(float) ** 2).sum(0)) for each in (across, down) if each.size]
    if not directions:
        return None
    differences, squares = min(directions, key=lambda direction: direction[1].mean())  # along stripes, not over them
    if squares.mean() > 2 * variance * (1 - max(0.03, 3 / np.sqrt(len(squares)))):
        return None
    reach = float(np.median(squares)) * _REACH_OVER_MEDIAN[min(len(differences), 3) - 1]
    return Noise((differences[:, squares <= reach].astype(float) ** 2).mean(1) / 2, reach)


@dataclass(frozen=True)
class Neighbourhood:
    alpha: float
    noise: Noise
    passes: int = 2  # one leaves over half of the noise's amplitude

    def filter(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of (bands, height, width) values with NaN where missing, all but a halo as wide as `passes`.

        Also gives each pixel's say in the fit. One unlike most of its neighbours, as in a clump of specks or the blend
        along a border, has little: too little to found a cluster, unless there are as many as thin lines have.
        """
        for done in range(self.passes):
            values, alike = smooth(values, self.alpha, self.noise.reach * self._noise_left(done))
        return values, np.where(alike >= 4, _ONE, _LITTLE_SAY)

    @property
    def variances(self) -> np.ndarray:
        """Of the noise that the filter leaves."""
        return self.noise.variances * self._noise_left(self.passes)

    @property
    def steps(self) -> np.ndarray:
        """Filtering makes every colour distinct. Those within a third of the noise's deviation may count as one."""
        return np.sqrt(self.variances) / 3

    def _noise_left(self, passes: int) -> float:
        impulse = np.pad(np.ones((1, 1, 1)), ((0, 0), (2 * passes,) * 2, (2 * passes,) * 2))
        for _ in range(passes):
            impulse = smooth(impulse, self.alpha, np.inf)[0]
        return float((impulse**2).sum())


def smooth(values: np.ndarray, alpha: float, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """One pass, which drops the outermost pixels; and the number of each pixel's neighbours that are like it.

    Only neighbours within `reach` count, or borders would blend into a third class. A pixel with fewer than two of
    them is a speck, and takes the colour that its neighbours agree on; a line one pixel wide has two.
    """
    values = np.require(values, np.float32, ["C", "W"])
    result = np.empty((len(values), values.shape[1] - 2, values.shape[2] - 2), np.float32)
    alike = np.empty(result.shape[1:], np.float32)
    _smooth(values, np.float32(alpha / (1 + alpha)), np.float32(reach), result, alike)
    return result, alike


@kernel(fastmath=True)
def _smooth(values: np.ndarray, pull: np.float32, reach: np.float32, result: np.ndarray, counts: np.ndarray) -> None:
    bands, height, width = result.shape
    squares, votes = np.empty((8, width), np.float32), np.empty(8, np.int64)
    for y in range(height):
        alike = counts[y]
        for x in range(width):
            alike[x] = 0
        for side in range(8):
            square = squares[side]
            for x in range(width):
                square[x] = 0
            for band in range(bands):
                own, other = values[band, y + 1, 1:], values[band, y + _ROWS[side], _COLUMNS[side] :]
                for x in range(width):
                    square[x] += (other[x] - own[x]) * (other[x] - own[x])
            for x in range(width):
                alike[x] += _ONE if square[x] <= reach else _ZERO
        for band in range(bands):
            own, row = values[band, y + 1, 1:], result[band, y]
            for x in range(width):
                row[x] = 0
            for side in range(8):
                square, other = squares[side], values[band, y + _ROWS[side], _COLUMNS[side] :]
                for x in range(width):
                    step = other[x] - own[x]
                    row[x] += step if square[x] <= reach else _ZERO
            for x in range(width):
                row[x] = own[x] + pull * row[x] / max(alike[x], _ONE)
        for x in range(width):
            if alike[x] < 2 and not np.isnan(values[0, y + 1, x + 1]):
                missing = False
                for side in range(8):
                    missing |= np.isnan(squares[side, x])
                if alike[x] + missing < 2:  # a line may go on where nothing is known
                    _outvote(values, y, x, reach, votes, result)


@kernel
def _outvote(values: np.ndarray, y: int, x: int, reach: np.float32, votes: np.ndarray, result: np.ndarray) -> None:
    for side in range(8):
        votes[side] = 1
        for other in range(side):
            square = _ZERO
            for band in range(len(values)):
                step = values[band, y + _ROWS[side], x + _COLUMNS[side]]
                step -= values[band, y + _ROWS[other], x + _COLUMNS[other]]
                square += step * step
            votes[side] += square <= reach
            votes[other] += square <= reach
    winner = 0
    for side in range(8):
        winner = side if votes[side] > votes[winner] else winner
    if votes[winner] >= _SUPPORT:
        for band in range(len(values)):
            result[band, y, x] = values[band, y + _ROWS[winner], x + _COLUMNS[winner]]
