"""The one pass over a sheet's pixels. Each tile is measured alone, so no halo is read and blocks equal the whole."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...kernel import kernel
from .blanks import Blanks, settle_blanks

TILE = 256
CELL = 32
_REACH = 6  # of Crété's 11-pixel blur followed by Sobel's derivative
_FRINGE, _INLAND = 3, 24  # the border's depth, and the depth that it is compared with


@dataclass
class Scan:
    """What is kept of the pixels. Each array covers a whole number of cells."""

    step: int
    sample: np.ndarray  # (3, rows, columns): one pixel in each square of `step`; NaN where missing
    present: np.ndarray  # (rows, columns): how many pixels of each square have data
    gradients: np.ndarray  # (2, 3, cell rows, cell columns): along x and y; count, gradient, gradient lost to a blur
    border: np.ndarray  # (4, 2, cell rows, cell columns): left, right, top, bottom; count, sum of steps in grey
    untagged: int = 0  # blank pixels that the file does not declare as missing

    @staticmethod
    def empty(height: int, width: int, step: int) -> Scan:
        cells = -(-height // CELL), -(-width // CELL)
        squares = cells[0] * CELL // step, cells[1] * CELL // step
        return Scan(
            step,
            np.full((3, *squares), np.nan, np.float32),
            np.zeros(squares, np.uint16),
            np.zeros((2, 3, *cells), np.float32),
            np.zeros((4, 2, *cells), np.float32),
        )

    def arrays(self) -> list[tuple[np.ndarray, int]]:
        """Each with the pixels that one of its elements spans."""
        return [(self.sample, self.step), (self.present, self.step), (self.gradients, CELL), (self.border, CELL)]

    def insert(self, part: Scan, top: int, left: int) -> None:
        for (whole, span), (piece, _) in zip(self.arrays(), part.arrays(), strict=True):
            row, column = top // span, left // span
            whole[..., row : row + piece.shape[-2], column : column + piece.shape[-1]] = piece
        self.untagged += part.untagged


def sampling_step(pixels: int) -> int:
    return 4 if pixels <= 2**20 else 8 if pixels <= 2**25 else 16 if pixels <= 2**28 else CELL


def cuts(length: int, size: int) -> list[tuple[int, int]]:
    """Spans of `size`. A short remainder joins the last, so that the border has room in its tile."""
    return list(pairwise([*range(0, max(1, length - 2 * CELL), size), length]))


def scan_block(values: np.ndarray, valid: np.ndarray, blanks: Blanks, step: int, sides: tuple[bool, ...]) -> Scan:
    """`values` has one or three bands. `sides` tells which of left, right, top and bottom are the sheet's own."""
    height, width = valid.shape
    scan = Scan.empty(height, width, step)
    for top, bottom in cuts(height, TILE):
        for left, right in cuts(width, TILE):
            grey = np.empty((bottom - top, right - left), np.float32)
            if _fill_grey(values, valid, top, left, blanks.white, grey):
                tile = slice(top, bottom), slice(left, right)
                scan.untagged += settle_blanks(values[:, tile[0], tile[1]], valid[tile], grey, blanks)
            outer = np.array(sides) & (left == 0, right == width, top == 0, bottom == height)
            _sum_gradients(grey, top // CELL, left // CELL, scan.gradients)
            if _take_sample(values, grey, top, left, step, scan.sample, scan.present) or outer.any():
                _sum_border(grey, outer, top // CELL, left // CELL, scan.border)
    return scan


@kernel
def _fill_grey(values: np.ndarray, valid: np.ndarray, top: int, left: int, white: float, grey: np.ndarray) -> int:
    """The mean of the channels, NaN where missing. Returns how many pixels are pure black or white."""
    last, right, pure = len(values) - 1, left + grey.shape[1], 0
    full = np.float32(white)
    for y in range(len(grey)):
        red, green = values[0, top + y, left:right], values[last // 2, top + y, left:right]
        blue, known, line = values[last, top + y, left:right], valid[top + y, left:right], grey[y]
        for x in range(len(line)):
            level = (red[x] + green[x] + blue[x]) / np.float32(3)
            pure += (level == 0) | (level == full)
            line[x] = level if known[x] else np.float32(np.nan)
    return pure


@kernel(fastmath=True)
def _sum_gradients(grey: np.ndarray, row: int, column: int, sums: np.ndarray) -> None:
    """The sums of Crété's blur measure. The derivative of an 11-pixel mean telescopes to four terms."""
    height, width = grey.shape
    if min(height, width) <= 2 * _REACH:
        return
    inner = width - 2 * _REACH
    across, down = np.empty(width, np.float32), np.empty((height, inner), np.float32)
    for y in range(height):
        _smooth(grey[y, _REACH - 1 :], grey[y, _REACH:], grey[y, _REACH + 1 :], down[y])
    lanes = np.zeros((6, inner), np.float32)
    for y in range(_REACH, height - _REACH):
        _smooth(grey[y - 1], grey[y], grey[y + 1], across)
        _add(across[0:], across[1:], across[5:], across[7:], across[11:], across[12:], lanes[0], lanes[1], lanes[2])
        _add(down[y - 6], down[y - 5], down[y - 1], down[y + 1], down[y + 5], down[y + 6], lanes[3], lanes[4], lanes[5])
        if y % CELL == CELL - 1 or y == height - _REACH - 1:
            for lane in range(6):
                for x in range(inner):
                    sums[lane // 3, lane % 3, row + y // CELL, column + (x + _REACH) // CELL] += lanes[lane, x]
                    lanes[lane, x] = 0


@kernel(fastmath=True)
def _smooth(before: np.ndarray, middle: np.ndarray, after: np.ndarray, out: np.ndarray) -> None:
    for x in range(len(out)):
        out[x] = (before[x] + middle[x] + middle[x] + after[x]) * np.float32(0.125)


@kernel(fastmath=True)
def _add(
    first: np.ndarray,
    second: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    penultimate: np.ndarray,
    last: np.ndarray,
    count: np.ndarray,
    gradient: np.ndarray,
    lost: np.ndarray,
) -> None:
    """The first six are a line at −6, −5, −1, 1, 5 and 6 pixels."""
    zero, one = np.float32(0), np.float32(1)
    for x in range(len(count)):
        sharp = abs(after[x] - before[x])
        fall = sharp - abs(last[x] + penultimate[x] - second[x] - first[x]) * np.float32(1 / 11)
        known = fall == fall
        count[x] += one if known else zero
        gradient[x] += sharp if known else zero
        lost[x] += fall if fall > zero else zero


@kernel
def _take_sample(
    values: np.ndarray, grey: np.ndarray, top: int, left: int, step: int, sample: np.ndarray, present: np.ndarray
) -> int:
    """Returns how many pixels are missing."""
    height, width = grey.shape
    missing = height * width
    counts = np.zeros(width, np.int32)
    for y in range(0, height, step):
        for below in range(y, min(y + step, height)):
            line = grey[below]
            for x in range(width):
                counts[x] += line[x] == line[x]
        row, middle_y = (top + y) // step, min(y + step // 2, height - 1)
        for x in range(0, width, step):
            column, middle_x, count = (left + x) // step, min(x + step // 2, width - 1), 0
            for beside in range(x, min(x + step, width)):
                count += counts[beside]
                counts[beside] = 0
            present[row, column] = count
            missing -= count
            if not np.isnan(grey[middle_y, middle_x]):
                for band in range(3):
                    sample[band, row, column] = values[band * (len(values) - 1) // 2, top + middle_y, left + middle_x]
    return missing


@kernel
def _sum_border(grey: np.ndarray, outer: np.ndarray, row: int, column: int, sums: np.ndarray) -> None:
    """Walk in from each side to the first pixel with data, and compare the grey there with the grey inland."""
    height, width = grey.shape
    for side in range(4):
        lines, length = (height, width) if side < 2 else (width, height)
        inward = -1 if side % 2 else 1
        dy, dx = (0, inward) if side < 2 else (inward, 0)
        for line in range(lines):
            start = length - 1 if side % 2 else 0
            y, x = (line, start) if side < 2 else (start, line)
            depth = 0
            while depth < length and np.isnan(grey[y, x]):
                y, x, depth = y + dy, x + dx, depth + 1
            if (depth or outer[side]) and depth + _INLAND + _FRINGE <= length:
                step = 0.0
                for near in range(_FRINGE):
                    far = near + _INLAND
                    step += grey[y + near * dy, x + near * dx] - grey[y + far * dy, x + far * dx]
                if not np.isnan(step):
                    sums[side, 0, row + y // CELL, column + x // CELL] += 1
                    sums[side, 1, row + y // CELL, column + x // CELL] += step / _FRINGE
