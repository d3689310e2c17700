"""Finding the planning boundary on an overview: a line of one hue, dashed or solid, that encloses the fills."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...progress import Progress
from .filters import highest, opened

HUES = 7  # red, green, blue, cyan, magenta, yellow and black
_BLACK = 6
_WIDEST = 4  # half the widest line, in overview pixels
_GAPS = (1, 2, 4, 7, 11, 16)  # half the gaps that are bridged
_FILLS_HELD = 0.15  # of all the sheet's fills, at the least
_DRAWN = 0.6  # of the ring has the line on it or next to it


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


def find_boundary(overview: np.ndarray, fills: np.ndarray, progress: Progress) -> Boundary | None:
    found = []
    for hue in range(HUES):
        progress.check()
        strength = hue_strength(overview, hue)
        thin = strength - opened(strength, _WIDEST)
        if hue == _BLACK:  # outlines and lettering are black as well, but thinner, and so paler in an overview
            lines = [_unframed((thin > 60) & (strength > 170) & (np.ptp(overview, axis=0) < 50))]
        else:
            line = (thin > 35) & (thin > strength // 3) & ~highest(opened(strength > 35, _WIDEST), 1)
            # Where the line runs along a fill of its own colour, only the fill can close the ring.
            lines = [line, line | (strength > 0.7 * np.quantile(strength[line], 0.75))] if line.any() else []
        for barrier in lines:
            if ring := _best_ring(lines[0], barrier, fills, hue):
                found.append((*ring, hue, strength, lines[0]))
                break
    if not found:
        return None
    score, beyond, gap, hue, strength, line = max(found, key=lambda each: each[0])
    return _along_middle(beyond, gap, line, strength, hue, score)


def _best_ring(
    line: np.ndarray, barrier: np.ndarray, fills: np.ndarray, hue: int
) -> tuple[float, np.ndarray, int] | None:
    """Widen the line until it closes: the score, what lies beyond the widened ring, and the widening."""
    if line.sum() < 0.3 * min(line.shape):
        return None
    best = None
    near = highest(line, 2)
    for gap in _GAPS:
        widened = highest(barrier, gap)
        spaces = ndimage.label(np.pad(~widened, 1, constant_values=True))[0]
        beyond = (spaces == 1)[1:-1, 1:-1]
        if (fills & ~beyond & ~widened).sum() < _FILLS_HELD / 3 * fills.sum():
            continue
        inside = _large_parts(opened(~highest(beyond, gap), _WIDEST + 1))
        edge = inside & highest(~inside, 1)
        held, drawn = (fills & inside).sum() / fills.sum(), near[edge].mean() if edge.any() else 0
        # A fill that is drawn in thin pieces encloses things too, but most of it lies well inside them.
        alone = (line & highest(edge, 2 * _WIDEST)).sum() / max(1, (line & highest(inside, _WIDEST)).sum())
        if held > _FILLS_HELD and drawn > _DRAWN and alone > (0.5 if hue == _BLACK else 0.2):
            score = float(held * drawn * (0.5 if hue == _BLACK else 1))
            if best is None or score > 1.1 * best[0]:
                best = score, beyond, gap
    return best


def _along_middle(
    beyond: np.ndarray, gap: int, line: np.ndarray, strength: np.ndarray, hue: int, score: float
) -> Boundary:
    outer = _large_parts(opened(~highest(beyond, gap), _WIDEST + 1))
    # A square brush leaves a notch in each gap between dashes, and a round one twice as wide hardly any.
    ring = highest(outer, _WIDEST + gap) & highest(~outer, 2 * _WIDEST + gap)
    outer = _closed_round(outer | _attached(line & ring, outer), 2 * gap + 1)
    depth = ndimage.distance_transform_edt(outer)
    counts = np.array([(line & (depth > step) & (depth <= step + 1)).sum() for step in range(2 * _WIDEST + 2)])
    width = float(counts.sum() / max(counts.max(), 1))
    on_line = line & (depth > 0) & (depth <= width + 1)
    level = float(np.quantile(strength[on_line], 0.75)) if on_line.any() else 255.0
    return Boundary(_large_parts(depth > width / 2), hue, width, level, score)


def _attached(line: np.ndarray, body: np.ndarray) -> np.ndarray:
    """The parts of the line that touch the body, such as its sharp corners."""
    parts, count = ndimage.label(line, np.ones((3, 3)))
    return (np.bincount(parts[body], minlength=count + 1) > 0)[parts] & line


def _closed_round(mask: np.ndarray, radius: int) -> np.ndarray:
    wide = ndimage.distance_transform_edt(np.pad(~mask, radius + 1, constant_values=True)) <= radius
    return (ndimage.distance_transform_edt(wide) > radius)[radius + 1 : -radius - 1, radius + 1 : -radius - 1] | mask


def _large_parts(mask: np.ndarray) -> np.ndarray:
    parts = ndimage.label(mask)[0]
    areas = np.bincount(parts.ravel())
    areas[0] = 0
    return (areas > 0.05 * areas.max())[parts]


def _unframed(line: np.ndarray) -> np.ndarray:
    """Without the sheet's frames and panels, which enclose everything."""
    rows, columns = line.shape
    slack = max(2, max(line.shape) // 150)  # for a sheet that lay askew
    wide = highest(line, slack)
    frame = (wide.mean(1) > 0.75)[:, None] | (wide.mean(0) > 0.75)
    return line & ~highest(np.broadcast_to(frame, (rows, columns)), slack)
