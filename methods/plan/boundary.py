"""Finding the planning boundary on an overview: a line of one hue, dashed or solid, that encloses the fills."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
from scipy import ndimage

from ...progress import Progress
from .cells import components
from .filters import blurred, closed, highest, opened
from .kernels import flood

HUES = 7  # red, green, blue, cyan, magenta, yellow and black
_BLACK = 6
_WIDEST = 4  # half the widest line, in overview pixels
_GAPS = (1, 2, 4, 7, 11, 16)  # half the gaps that are bridged
_FILLS_HELD = 0.15  # of all the sheet's fills, at the least
_PARTS = 4  # a line that encloses more is the outline of each block
_CLUTTER = 0.15  # how much of its hue lies just inside a boundary, against what lies on it
_DRAWN = 0.5  # of the ring has the line on it or next to it


@dataclass(frozen=True)
class Boundary:
    inside: np.ndarray  # up to the middle of the line
    hue: int
    width: float
    strength: float  # of its hue, along its middle
    score: float


def hue_strength(picture: np.ndarray, hue: int) -> np.ndarray:
    """By how much each pixel is of that hue rather than grey or another."""
    if hue == _BLACK:
        return 255 - picture.max(0)
    own, one, other = (picture[(hue + shift) % 3] for shift in range(3))
    more, less = (own, np.maximum(one, other)) if hue < 3 else (np.minimum(one, other), own)
    return np.maximum(more, less) - less


def find_boundary(overview: np.ndarray, fills: np.ndarray, progress: Progress, threads: Executor) -> Boundary | None:
    found = chain.from_iterable(threads.map(partial(_boundaries, overview, fills, progress), range(HUES)))
    return max(found, key=lambda each: each.score, default=None)


def _boundaries(overview: np.ndarray, fills: np.ndarray, progress: Progress, hue: int) -> list[Boundary]:
    strength = hue_strength(overview, hue)
    line = _heavy_black(overview, strength, fills) if hue == _BLACK else _thin_colour(strength)
    found: list[Boundary] = []
    if line.sum() < 0.3 * min(line.shape):
        return found
    # Where the line runs along a fill of its own colour, only the fill can close the ring.
    solid = line | (strength > 0.8 * np.quantile(strength[line], 0.75))
    own_fills = opened(solid, _WIDEST)
    for barrier in (line,) if hue == _BLACK else (line, solid):
        for inside in _enclosures(barrier, fills, progress):
            inside = _with_whole_fills(inside, own_fills)
            if boundary := _judged(inside, line, fills, strength, hue):
                found.append(replace(boundary, inside=inside | _hidden_blocks(inside, own_fills, fills)))
        if found:
            break
    return found


def _thin_colour(strength: np.ndarray) -> np.ndarray:
    fill = opened(closed(strength, 1), _WIDEST)  # closed, or the strips between hatching would be lines
    thin = strength - np.minimum(strength, fill)
    return (thin > 35) & (thin > strength // 3)


def _heavy_black(overview: np.ndarray, strength: np.ndarray, fills: np.ndarray) -> np.ndarray:
    """Outlines and lettering are black as well, so a black boundary is drawn heavier than they are."""
    ground = opened(strength, _WIDEST)
    # As a share of the way to black, or outlines would seem heavier around pale fills than around dark ones.
    cover = (strength - ground).astype(np.uint16) * 255 // np.maximum(255 - ground, 64)
    weight = highest(blurred(cover.astype(np.uint8)[None])[0], 1)
    black = (strength > 128) & (weight > 40) & (np.ptp(overview, axis=0) < 50)
    outlines = black & highest(fills, 1) & highest(~fills, 1)
    if not black.any():
        return black
    usual = np.median(weight[outlines]) if outlines.any() else 0
    return _unframed(black & (weight > max(1.3 * usual, min(1.5 * np.median(weight[black]), 180))))


def _enclosures(barrier: np.ndarray, fills: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    """What the line encloses, each time that bridging wider gaps closes in much more."""
    held = _FILLS_HELD / 3 * fills.sum()
    for gap in _GAPS:
        progress.check()
        widened = highest(barrier, gap)
        beyond = (components(np.pad(widened, 1))[0] == 0)[1:-1, 1:-1]
        enclosed = fills & ~beyond & ~widened
        if enclosed.sum() <= held:
            continue
        within = _large_parts(~highest(beyond, 2 * gap + _WIDEST))
        if ndimage.label(within)[1] <= _PARTS:
            held = 1.1 * (fills & ~beyond).sum() if gap > 1 else 1.1 * enclosed.sum()
            yield _up_to_line(barrier, beyond, within, gap)


def _up_to_line(barrier: np.ndarray, beyond: np.ndarray, within: np.ndarray, gap: int) -> np.ndarray:
    """Flood from both sides, open ground first. The floods meet along the middle of the line, and across its gaps."""
    clearance = ndimage.distance_transform_edt(~barrier) if within.any() else np.zeros(barrier.shape)
    sides = np.pad(beyond + 2 * within.astype(np.int8), 1, constant_values=-1)
    levels = np.pad(np.minimum(2 * clearance, 2 * gap + 2).astype(np.int32), 1)
    flood(
        sides.ravel(),
        levels.ravel(),
        sides.shape[1],
        np.empty(sides.size, np.int32),
        *np.full((2, levels.max() + 1), -1),
    )
    return _large_parts(opened(sides[1:-1, 1:-1] == 2, 1))


def _with_whole_fills(inside: np.ndarray, fills: np.ndarray) -> np.ndarray:
    """The line cannot be seen along a fill of its own colour, which therefore goes to the side that has most of it."""
    patches = components(fills)[0]
    shares = (np.bincount(patches.ravel(), inside.ravel()) / np.bincount(patches.ravel()))[patches]
    return np.where(fills & (np.abs(shares - 0.5) > 0.15), shares > 0.5, inside)


def _hidden_blocks(inside: np.ndarray, own_fills: np.ndarray, fills: np.ndarray) -> np.ndarray:
    """If all that lies just beyond the ring has the line's colour, the ring lost the line there and cut a corner."""
    beside = fills & highest(inside, 2 * _GAPS[-1]) & ~highest(inside, _WIDEST)
    if (beside & own_fills).sum() <= 0.7 * beside.sum():
        return np.zeros_like(inside)
    patches = components(own_fills)[0]
    return np.isin(patches, patches[beside & own_fills])


def _judged(inside: np.ndarray, line: np.ndarray, fills: np.ndarray, strength: np.ndarray, hue: int) -> Boundary | None:
    """A boundary is drawn along most of its length, and stands alone: thin pieces of a fill enclose things too."""
    edge = inside & highest(~inside, 1)
    held = (fills & inside).sum() / fills.sum()
    if held < _FILLS_HELD or not edge.any():
        return None
    band = highest(edge, _WIDEST - 1)
    drawn, on_line = highest(line, 1)[edge].mean(), line & band
    alone = on_line.sum() / max(1, (line & (band | inside)).sum())
    clutter = line[highest(edge, 3 * _WIDEST) & inside & ~band].mean() / max(line[edge].mean(), 1e-9)
    if drawn < _DRAWN or clutter > _CLUTTER or alone < (0.5 if hue == _BLACK else 0.15):
        return None
    width = min(2.0 * _WIDEST, 1.27 * on_line.sum() / max(1, (line & edge).sum()))
    score = held * drawn * (0.5 if hue == _BLACK else 1)
    return Boundary(inside, hue, float(width), float(np.quantile(strength[on_line], 0.75)), float(score))


def _large_parts(mask: np.ndarray) -> np.ndarray:
    parts = ndimage.label(mask)[0]
    areas = np.bincount(parts.ravel())
    areas[0] = 0
    return (areas > 0.05 * areas.max())[parts]


def _unframed(line: np.ndarray) -> np.ndarray:
    """Without the sheet's frames and panels, which enclose everything."""
    slack = max(2, max(line.shape) // 150)  # for a sheet that lay askew
    wide = highest(line, slack)
    frame = (wide.mean(1) > 0.75)[:, None] | (wide.mean(0) > 0.75)
    return line & ~highest(frame, slack)
