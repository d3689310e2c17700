"""The one pass over a sheet's pixels. Each tile is measured alone, so no halo is read and blocks equal the whole."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...kernel import kernel
from .blanks import Blanks, settle_blanks
from .blur import CELL, sum_gradients

TILE = 256
_FRINGE, _INLAND = 3, 24  # the border's depth, and the depth that it is compared with

_Sums = tuple[int, np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # a Scan, as a kernel takes it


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
    tiles = np.array([(*rows, *columns) for rows in cuts(height, TILE) for columns in cuts(width, TILE)])
    outer = np.array(sides) & (tiles[:, [2, 3, 0, 1]] == (0, width, 0, height))
    sums = step, scan.sample, scan.present, scan.gradients, scan.border
    for index in np.flatnonzero(_scan_plain_tiles(values, valid, blanks.white, tiles, outer, sums)):
        top, bottom, left, right = tiles[index].tolist()
        grey, _ = _grey(values, valid, blanks.white, tiles[index])
        scan.untagged += settle_blanks(values[:, top:bottom, left:right], valid[top:bottom, left:right], grey, blanks)
        _scan_tile(values, grey, top, left, outer[index], sums)
    return scan


@kernel
def _scan_plain_tiles(
    values: np.ndarray, valid: np.ndarray, white: float, tiles: np.ndarray, outer: np.ndarray, sums: _Sums
) -> np.ndarray:
    """All in one call, so that threads seldom wait for Python. Returns the tiles left out for having blanks."""
    left_out = np.empty(len(tiles), np.bool_)
    for index in range(len(tiles)):
        grey, left_out[index] = _grey(values, valid, white, tiles[index])
        if not left_out[index]:
            _scan_tile(values, grey, tiles[index, 0], tiles[index, 2], outer[index], sums)
    return left_out


@kernel
def _scan_tile(values: np.ndarray, grey: np.ndarray, top: int, left: int, outer: np.ndarray, sums: _Sums) -> None:
    step, sample, present, gradients, border = sums
    sum_gradients(grey, top // CELL, left // CELL, gradients)
    if _take_sample(values, grey, top, left, step, sample, present) or outer[0] or outer[1] or outer[2] or outer[3]:
        _sum_border(grey, outer, top // CELL, left // CELL, border)


@kernel
def _grey(values: np.ndarray, valid: np.ndarray, white: float, tile: np.ndarray) -> tuple[np.ndarray, bool]:
    """The mean of the channels, NaN where missing; and whether any pixel is pure black or white."""
    top, left = tile[0], tile[2]
    grey = np.empty((tile[1] - top, tile[3] - left), np.float32)
    green, blue, full, pure = (len(values) - 1) // 2, len(values) - 1, np.float32(white), 0
    for y in range(len(grey)):
        row = top + y
        for x in range(np.uintp(grey.shape[1])):
            at = np.uintp(left) + x
            level = (values[0, row, at] + values[green, row, at] + values[blue, row, at]) / np.float32(3)
            pure += (level == 0) | (level == full)
            grey[y, x] = level if valid[row, at] else np.float32(np.nan)
    return grey, pure > 0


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
