"""The sums behind the blur measure of Crété et al., with Sobel's derivative.

The inner loops count unsigned, since a signed index might wrap around and so is not vectorised. They take no views of
rows either: counting references to those would cost more than the arithmetic.
"""

import numpy as np

from ...kernel import kernel

CELL = 32
_REACH = 6  # of Crété's 11-pixel blur followed by Sobel's derivative
_ZERO, _ONE, _EIGHTH, _ELEVENTH = np.array([0, 1, 1 / 8, 1 / 11], np.float32)  # a plain number would widen the sums


@kernel(fastmath=True)
def sum_gradients(grey: np.ndarray, row: int, column: int, sums: np.ndarray) -> None:
    """By cell, for all but the tile's outermost pixels."""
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
