"""Two sheets laid over each other, and compared in patches."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geodata.blocks import BLOCK_PIXELS, Work
from ...geodata.grid import Grid, Window
from ...methods.ortho.joins import join
from ...methods.ortho.matching import Shift, aligned, phase_correlate
from .sheet import Sheet

THIN = 24  # pixels; a narrower overlap is matched line by line
REACH = 32  # pixels; sheets further apart are not neighbours
_MOST_PATCHES, _SEARCH = 30, 768  # and the side of the one patch that looks for a large shift
_PIECE, _MOST_PIECES, _DEPTH = 1024, 8, 40  # along a join, and into each sheet
_PARALLEL = 0.05  # pixels
_COARSER = 1.2  # times the pixel size
_CORNER = 0.45  # of a side; staggered sheets share half


class Comparison(NamedTuple):
    window: Window  # in the base's pixels, as is the shift
    pixels: int
    step: np.ndarray  # the other's red, green and blue less the base's, in grey levels
    shift: Shift | None


@dataclass(frozen=True)
class Overlay:
    base: Sheet
    other: Sheet  # with pixels parallel to the base's
    offset: tuple[float, float]  # of the other's corner, in the base's pixels
    common: Window  # its width or height is not positive where the two only meet
    gains: tuple[float, float] = (1.0, 1.0)

    @property
    def thin(self) -> bool:
        return min(self.common.shape) < THIN

    @property
    def at_corner(self) -> bool:
        smaller = np.minimum(self.base.grid.window.shape, self.other.grid.window.shape)
        return bool((np.array(self.common.shape) < _CORNER * smaller).all())

    def read(self, window: Window, ahead: tuple[int, int] = (0, 0)) -> tuple[np.ndarray, np.ndarray]:
        x, y = (step - round(offset) for step, offset in zip(ahead, self.offset, strict=True))
        theirs = self.other.picture(window._replace(x=window.x + x, y=window.y + y))
        return self.base.picture(window) * self.gains[0], theirs * self.gains[1]

    def on_map(self, shift: Shift, ahead: tuple[int, int] = (0, 0)) -> Shift:
        """A shift between arrays, with the part of a pixel by which the two grids differ."""
        x, y = (step + offset - round(offset) for step, offset in zip(ahead, self.offset, strict=True))
        return Shift(shift.x + x, shift.y + y)


def overlay(one: Sheet, another: Sheet, work: Work) -> Overlay | None:
    """On the coarser grid, where both have detail. Parallel grids are not resampled. None if they lie apart."""
    columns, rows = _corners(another.grid)
    x, y = another.grid.to_grid(one.grid, columns, rows)
    if not np.isfinite([x, y]).all():
        x, y = one.grid.to_grid(another.grid, *_corners(one.grid))
        return overlay(another, one, work) if np.isfinite([x, y]).all() else None
    left, top = max(0, round(x.min())), max(0, round(y.min()))
    right, bottom = min(one.grid.width, round(x.max())), min(one.grid.height, round(y.max()))
    common = Window(left, top, right - left, bottom - top)
    if max(np.ptp(x - columns), np.ptp(y - rows)) < _PARALLEL:
        return Overlay(one, another, (float(x[0]), float(y[0])), common) if min(common.shape) >= -REACH else None
    if min(common.shape) < THIN or not another.grid.overlaps(one.grid):
        return None
    if math.hypot(x[1] - x[0], y[1] - y[0]) > _COARSER * another.grid.width:
        return overlay(another, one, work)
    return Overlay(one, another.warped(one.grid, work), (0, 0), common)


def compare_patches(pair: Overlay, side: int, density: int = 1) -> list[Comparison]:
    windows = _spread(pair.common, side, density)
    found = _compare(pair, windows, (0, 0))
    if 2 * sum(each.shift is not None for each in found) >= len(found):
        return found
    # A shift of more than a quarter of a patch hides from it.
    x, y, width, height = pair.common
    across, down = min(width, _SEARCH), min(height, _SEARCH)
    ours, theirs = pair.read(Window(x + (width - across) // 2, y + (height - down) // 2, across, down))
    rough = phase_correlate(ours.mean(axis=0), theirs.mean(axis=0))
    return _compare(pair, windows, (round(rough.x), round(rough.y))) if rough and math.hypot(*rough) > 2 else found


def compare_join(pair: Overlay) -> list[Comparison]:
    """For sheets that meet along a side, with little or no overlap."""
    upright = pair.common.width < pair.common.height
    start, length = (pair.common.y, pair.common.height) if upright else (pair.common.x, pair.common.width)
    count = min(_MOST_PIECES, max(1, round(length / _PIECE)))
    piece = min(2 * _PIECE, length // count)
    found = (_join_piece(pair, upright, start + i * length // count, piece) for i in range(count))
    return [each for each in found if each]


def _join_piece(pair: Overlay, upright: bool, start: int, length: int) -> Comparison | None:
    across, along = pair.offset if upright else pair.offset[::-1]
    base_first = across > 0
    ours = _margin(pair.base, upright, base_first, start, length) * pair.gains[0]
    theirs = _margin(pair.other, upright, not base_first, start - round(along), length) * pair.gains[1]
    first, second = (ours, theirs) if base_first else (theirs, ours)
    leading = (pair.base if base_first else pair.other).grid
    nominal = (leading.width if upright else leading.height) - abs(across)
    sign, shift = 1 if base_first else -1, None
    if joined := join(first.mean(axis=0), second.mean(axis=0)):
        apart, aside = sign * (joined[0] - nominal), sign * joined[1] + along - round(along)
        shift = Shift(apart, aside) if upright else Shift(aside, apart)
    elif nominal < -2:  # too far apart to compare their tone
        return None
    rows, lag = (round(value) for value in joined or (max(0, nominal), 0))
    pixels, step = _step_at_join(*aligned(first, second, lag, 0), rows)
    window = Window(pair.common.x, start, 1, length) if upright else Window(start, pair.common.y, length, 1)
    return Comparison(window, pixels, sign * step, shift) if pixels else None


def _step_at_join(first: np.ndarray, second: np.ndarray, common: int) -> tuple[int, np.ndarray]:
    pixels, step = _tone_step(first[:, -max(1, common) :], second[:, : max(1, common)])
    # A tone step shows further from the join as well; the kerb of a road that runs along it does not.
    _, further = _tone_step(first[:, -8:-3], second[:, 3:8])
    return pixels, further if not common and abs(further.mean()) < abs(step.mean()) / 2 else step


def _margin(sheet: Sheet, upright: bool, far_side: bool, start: int, length: int) -> np.ndarray:
    """(3, lines, length): the lines along one side, in the sheet's own order."""
    depth = (sheet.grid.width if upright else sheet.grid.height) - _DEPTH if far_side else 0
    if upright:
        return sheet.picture(Window(depth, start, _DEPTH, length)).swapaxes(1, 2)
    return sheet.picture(Window(start, depth, length, _DEPTH))


def _compare(pair: Overlay, windows: list[Window], ahead: tuple[int, int]) -> list[Comparison]:
    whole = pair.read(pair.common, ahead) if pair.common.width * pair.common.height <= BLOCK_PIXELS else None
    found = []
    for window in windows:
        rows, columns = window.slices_in(pair.common)
        ours, theirs = (each[:, rows, columns] for each in whole) if whole else pair.read(window, ahead)
        if shift := phase_correlate(ours.mean(axis=0), theirs.mean(axis=0)):
            ours, theirs = aligned(ours, theirs, round(shift.x), round(shift.y))
        pixels, step = _tone_step(ours, theirs)
        if pixels:
            found.append(Comparison(window, pixels, step, shift and pair.on_map(shift, ahead)))
    return found


def _tone_step(first: np.ndarray, second: np.ndarray) -> tuple[int, np.ndarray]:
    difference = second - first
    pixels = int(np.count_nonzero(~np.isnan(difference[0])))
    return pixels, np.nansum(difference, axis=(1, 2), dtype=float) / max(1, pixels)


def _spread(area: Window, side: int, density: int) -> list[Window]:
    """Patches that cover a small area, `density` deep each way, and are spread evenly over a large one."""
    width, height = min(side, area.width), min(side, area.height)
    across, down = (
        1 + math.ceil(density * (size / own - 1)) for size, own in ((area.width, width), (area.height, height))
    )
    while across * down > _MOST_PATCHES:
        across, down = (across - 1, down) if across > down else (across, down - 1)
    return [
        Window(area.x + x, area.y + y, width, height)
        for y in np.linspace(0, area.height - height, down).astype(int).tolist()
        for x in np.linspace(0, area.width - width, across).astype(int).tolist()
    ]


def _corners(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    return np.array([0.0, grid.width] * 2), np.array([0.0, 0.0, grid.height, grid.height])
