"""A scan's sample, summed by cell and by region."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...kernel import kernel
from .scan import CELL, Scan

_BINS = 1024  # of the sum of the three channels
_MOMENTS = 8  # 1, x, y, x², y², grey, grey·x, grey·y


class Cells(NamedTuple):
    pixels: np.ndarray  # that have data
    known: np.ndarray  # of the sample, as are the rest
    clipped: np.ndarray
    darkest: np.ndarray  # value of any channel
    colours: np.ndarray  # (3, rows, columns) sums


class Region(NamedTuple):
    cells: tuple[slice, slice]
    ranks: np.ndarray  # (4, bins), from 0 and cumulative over the grey histogram: count, red, green, blue
    moments: list[float]

    @property
    def size(self) -> float:
        return self.moments[0]

    @property
    def drift(self) -> float:
        """How far the trend of grey rises across the region, as a share of its mean."""
        _, x, y, xx, yy, grey, grey_x, grey_y = (each / self.size for each in self.moments)
        axes = (grey_x - grey * x, xx - x * x), (grey_y - grey * y, yy - y * y)
        rises = (covariance * math.sqrt(12 / variance) for covariance, variance in axes if variance > 0.1)
        return math.hypot(*rises) / (abs(grey) or 1)

    def levels(self, *shares: float) -> list[float]:
        """The grey levels that these shares of the sample do not pass."""
        return [(int(self.ranks[0].searchsorted(share * self.size)) - 1) / 3 for share in shares]

    def colour(self, start: float, stop: float) -> np.ndarray:
        """The mean colour between two shares of the sample, counted from the darkest."""
        first = self.ranks[0].searchsorted(start * self.size, "right") - 1
        sums = self.ranks[:, self.ranks[0].searchsorted(stop * self.size)] - self.ranks[:, first]
        return np.asarray(sums[1:] / sums[0])


def summarise(scan: Scan, gain: float, eight_bit: bool) -> tuple[Cells, list[Region]]:
    """The cells; and the whole sheet, followed by its nine regions."""
    rows, columns = scan.border.shape[2:]
    sums = np.zeros((7, rows, columns), np.float32)
    histograms, moments = np.zeros((3, 3, 4, _BINS + 1)), np.zeros((3, 3, _MOMENTS))
    floor, ceiling = _extremes(scan.sample)
    if eight_bit:  # lossy compression scatters the ends
        floor, ceiling = max(floor, 2.0), min(ceiling, 253.0)
    _accumulate(scan.sample, scan.present, CELL // scan.step, gain, floor, ceiling, sums, histograms, moments)
    ranks = histograms.cumsum(axis=-1)
    down, across = ([slice(-(-n * i // 3), -(-n * (i + 1) // 3)) for i in range(3)] for n in (rows, columns))
    regions = [Region((down[i], across[j]), ranks[i, j], moments[i, j].tolist()) for i, j in np.ndindex(3, 3)]
    whole = Region((slice(None), slice(None)), ranks.sum(axis=(0, 1)), moments.sum(axis=(0, 1)).tolist())
    return Cells(sums[0], sums[1], sums[2], sums[3], sums[4:]), [whole, *regions]


@kernel
def _middle(red: float, green: float, blue: float) -> float:
    """Clipping is judged on the middle channel: one channel alone at its limit is a strong colour, or a cast."""
    return max(min(red, green), min(max(red, green), blue))


@kernel
def _extremes(sample: np.ndarray) -> tuple[float, float]:
    floor, ceiling = np.inf, -np.inf
    for y in range(sample.shape[1]):
        for x in range(sample.shape[2]):
            if not np.isnan(sample[0, y, x]):
                middle = _middle(sample[0, y, x], sample[1, y, x], sample[2, y, x])
                floor, ceiling = min(floor, middle), max(ceiling, middle)
    return floor, ceiling


@kernel
def _accumulate(
    sample: np.ndarray,
    present: np.ndarray,
    side: int,
    gain: float,
    floor: float,
    ceiling: float,
    sums: np.ndarray,
    histograms: np.ndarray,
    moments: np.ndarray,
) -> None:
    _, rows, columns = sums.shape
    for row in range(rows):
        for column in range(columns):
            i, j = 3 * row // rows, 3 * column // columns
            pixels = known = clipped = reds = greens = blues = 0.0
            xs = ys = xx = yy = grey_x = grey_y = 0.0
            darkest = np.inf
            for y in range(row * side, (row + 1) * side):
                for x in range(column * side, (column + 1) * side):
                    pixels += present[y, x]
                    if np.isnan(sample[0, y, x]):
                        continue
                    middle = _middle(sample[0, y, x], sample[1, y, x], sample[2, y, x])
                    red, green, blue = gain * sample[0, y, x], gain * sample[1, y, x], gain * sample[2, y, x]
                    total = red + green + blue
                    known, clipped = known + 1, clipped + ((middle <= floor) | (middle >= ceiling))
                    darkest, reds, greens, blues = (
                        min(darkest, red, green, blue),
                        reds + red,
                        greens + green,
                        blues + blue,
                    )
                    xs, ys, xx, yy = xs + x, ys + y, xx + x * x, yy + y * y
                    grey_x, grey_y = grey_x + total * x, grey_y + total * y
                    level = 1 + int(min(max(total + 0.5, 0.0), _BINS - 1.0))
                    histograms[i, j, 0, level] += 1
                    histograms[i, j, 1, level] += red
                    histograms[i, j, 2, level] += green
                    histograms[i, j, 3, level] += blue
            for kind, value in enumerate((pixels, known, clipped, darkest, reds, greens, blues)):
                sums[kind, row, column] = value
            for kind, value in enumerate((known, xs, ys, xx, yy, (reds + greens + blues) / 3, grey_x / 3, grey_y / 3)):
                moments[i, j, kind] += value
