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
_ZERO, _ONE, _EIGHTH, _ELEVENTH = np.array([0, 1, 1 / 8, 1 / 11], np.float32)  # a plain number would widen the sums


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
            reached = left == 0, right == width, top == 0, bottom == height
            outer = tuple(bool(side and at) for side, at in zip(sides, reached, strict=True))
            _sum_gradients(grey, top // CELL, left // CELL, scan.gradients)
            if _take_sample(values, grey, top, left, step, scan.sample, scan.present) or any(outer):
                _sum_border(grey, outer, top // CELL, left // CELL, scan.border)
    return scan


# The inner loops count unsigned, since a signed index might wrap around and so is not vectorised. They take no views of
# rows either: counting references to those would cost more than the arithmetic.


@kernel
def _fill_grey(values: np.ndarray, valid: np.ndarray, top: int, left: int, white: float, grey: np.ndarray) -> int:
    """The mean of the channels, NaN where missing. Returns how many pixels are pure black or white."""
    green, blue, full, pure = (len(values) - 1) // 2, len(values) - 1, np.float32(white), 0
    for y in range(len(grey)):
        row = top + y
        for x in range(np.uintp(grey.shape[1])):
            at = np.uintp(left) + x
            level = (values[0, row, at] + values[green, row, at] + values[blue, row, at]) / np.float32(3)
            pure += (level == 0) | (level == full)
            grey[y, x] = level if valid[row, at] else np.float32(np.nan)
    return pure


@kernel(fastmath=True)
def _sum_gradients(grey: np.ndarray, row: int, column: int, sums: np.ndarray) -> None:
    """The sums of Crété's blur measure, for all but the tile's outermost pixels."""
    height, width = grey.shape
    if min(height, width) <= 2 * _REACH:
        return
    inner, u = np.uintp(width - 2 * _REACH), np.uintp
    across, down = np.empty(width, np.float32), np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(inner):
            down[y, x] = _smooth(grey[y, x + u(5)], grey[y, x + u(6)], grey[y, x + u(7)])
    gradient, lost, count = (
        np.zeros((2, width), np.float32),
        np.zeros((2, width), np.float32),
        np.zeros((2, width), np.float32),
    )
    for y in range(_REACH, height - _REACH):
        for x in range(u(width)):
            across[x] = _smooth(grey[y - 1, x], grey[y, x], grey[y + 1, x])
        for x in range(inner):
            wide = across[x + u(12)] + across[x + u(11)] - across[x + u(1)] - across[x]
            known, sharp, fall = _compare(across[x + u(7)] - across[x + u(5)], wide)
            count[0, x] += known
            gradient[0, x] += sharp
            lost[0, x] += fall
        for x in range(inner):
            wide = down[y + 6, x] + down[y + 5, x] - down[y - 5, x] - down[y - 6, x]
            known, sharp, fall = _compare(down[y + 1, x] - down[y - 1, x], wide)
            count[1, x] += known
            gradient[1, x] += sharp
            lost[1, x] += fall
        if y % CELL == CELL - 1 or y == height - _REACH - 1:
            for axis in range(2):
                _flush(count[axis], sums[axis, 0, row + y // CELL, column:])
                _flush(gradient[axis], sums[axis, 1, row + y // CELL, column:])
                _flush(lost[axis], sums[axis, 2, row + y // CELL, column:])


@kernel(fastmath=True)
def _smooth(before: float, middle: float, after: float) -> float:
    return (before + middle + middle + after) * _EIGHTH


@kernel(fastmath=True)
def _compare(near: float, wide: float) -> tuple[float, float, float]:
    """The derivative of an 11-pixel mean telescopes to the four terms of `wide`."""
    fall = abs(near) - abs(wide) * _ELEVENTH
    known = fall == fall
    return _ONE if known else _ZERO, abs(near) if known else _ZERO, fall if fall > _ZERO else _ZERO


@kernel(fastmath=True)
def _flush(lanes: np.ndarray, cells: np.ndarray) -> None:
    inner = len(lanes) - 2 * _REACH
    for cell in range((inner + _REACH - 1) // CELL + 1):
        total = _ZERO
        for x in range(np.uintp(max(0, cell * CELL - _REACH)), np.uintp(min(inner, (cell + 1) * CELL - _REACH))):
            total += lanes[x]
            lanes[x] = 0
        cells[cell] = total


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
            for at in range(np.uintp(width)):
                counts[at] += grey[below, at] == grey[below, at]
        row, column, middle_y = (top + y) // step, left // step, min(y + step // 2, height - 1)
        for x in range(0, width, step):
            middle_x, count = min(x + step // 2, width - 1), 0
            for beside in range(x, min(x + step, width)):
                count += counts[beside]
                counts[beside] = 0
            present[row, column] = count
            missing -= count
            if not np.isnan(grey[middle_y, middle_x]):
                for band in range(3):
                    sample[band, row, column] = values[band * (len(values) - 1) // 2, top + middle_y, left + middle_x]
            column += 1
    return missing


@kernel
def _sum_border(grey: np.ndarray, outer: tuple[bool, ...], row: int, column: int, sums: np.ndarray) -> None:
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
