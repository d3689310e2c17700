"""From pixel stairs to straight edges: split each arc where it bends, fit lines, and put corners where they cross."""

from __future__ import annotations

import numpy as np

from ...kernel import kernel
from .arcs import Arcs

_ANCHOR = 0.01  # how firmly a corner keeps to its pixel, against the lines' pull of 1
_ROUNDING = 2  # pixels at each end of an edge that blur has rounded


def bends(arcs: Arcs, tolerances: np.ndarray) -> np.ndarray:
    """Which corners to keep, with a tolerance for each arc."""
    kept = np.zeros(len(arcs.corners), bool)
    points = arcs.corners.astype(float)
    # Halfway to the middle of its neighbours, a corner of the stairs lies nearly on the edge.
    inner = np.repeat(tolerances > 0, np.diff(arcs.starts))
    inner[arcs.starts[:-1]] = inner[arcs.starts[1:] - 1] = False
    points[1:-1] += inner[1:-1, None] * np.diff(points, 2, axis=0) / 4
    _split(points, arcs.starts, tolerances, kept)
    _rejoin(points, arcs.starts, tolerances, kept)
    return np.flatnonzero(kept)


def winding(arcs: Arcs, tolerances: np.ndarray) -> np.ndarray:
    """Which arcs bend every few pixels even so. They are shores or contacts, and their detail is no noise."""
    edges = np.diff(np.searchsorted(bends(arcs, tolerances), arcs.starts)) - 1
    return (edges > 2) & (np.diff(arcs.starts) < 12 * tolerances * edges)


def fitted_corners(arcs: Arcs, kept: np.ndarray, tolerances: np.ndarray, pinned: np.ndarray) -> np.ndarray:
    """Each kept corner, moved to where the edges that meet there fit best. The corners of `pinned` arcs stay."""
    arc = np.searchsorted(arcs.starts, kept, "right") - 1
    corner = np.arange(len(kept)) + arcs.nodes.max() + 1  # a junction is one corner, in all of its arcs
    corner[kept == arcs.starts[arc]], corner[kept == arcs.starts[arc + 1] - 1] = arcs.nodes.T
    edges = np.flatnonzero(arc[:-1] == arc[1:])
    lines = np.empty((len(edges), 4))
    _fit_lines(arcs.corners, arcs.shifts, kept[edges], kept[edges + 1], lines)
    pixels = arcs.corners[kept].astype(float)
    normals, trust = lines[:, 2:], np.minimum(1, (kept[edges + 1] - kept[edges]) / 12) ** 2
    matrices = np.tile(_ANCHOR * np.eye(2), (corner.max() + 1, 1, 1))
    pulls = np.zeros((len(matrices), 2))
    for end in edges, edges + 1:
        offsets = ((lines[:, :2] - pixels[end]) * normals).sum(1)
        np.add.at(matrices, corner[end], trust[:, None, None] * normals[:, :, None] * normals[:, None, :])
        np.add.at(pulls, corner[end], (trust * offsets)[:, None] * normals)
    moves = np.linalg.solve(matrices, pulls[..., None])[..., 0]
    reach = np.full(len(moves), np.inf)
    np.minimum.at(reach, corner, np.where(pinned, 0, 3 * tolerances)[arc])
    moves *= np.minimum(1, reach / np.maximum(np.hypot(*moves.T), 1e-9))[:, None]
    return pixels + moves[corner]


@kernel
def _farthest(points: np.ndarray, first: int, last: int) -> tuple[int, float]:
    """The point farthest from the chord, and how far."""
    x, y = points[first, 0], points[first, 1]
    across, down = points[last, 0] - x, points[last, 1] - y
    length = max(across * across + down * down, 1e-9)
    found, most = first, 0.0
    for index in range(first + 1, last):
        along = min(1.0, max(0.0, ((points[index, 0] - x) * across + (points[index, 1] - y) * down) / length))
        away = (points[index, 0] - x - along * across) ** 2 + (points[index, 1] - y - along * down) ** 2
        if away > most:
            found, most = index, away
    return found, most**0.5


@kernel
def _split(points: np.ndarray, starts: np.ndarray, tolerances: np.ndarray, kept: np.ndarray) -> None:
    """Douglas and Peucker's splitting. GEOS has it too, but does not say which points it kept."""
    for arc in range(len(tolerances)):
        first, end = starts[arc], starts[arc + 1] - 1
        kept[first] = kept[end] = True
        last = end
        while first < end:
            found, away = _farthest(points, first, last)
            if away > tolerances[arc] + 1e-6:
                kept[found], last = True, found
            else:
                first, last = last, min(last + 1, end)
                while not kept[last]:
                    last += 1


@kernel
def _rejoin(points: np.ndarray, starts: np.ndarray, tolerances: np.ndarray, kept: np.ndarray) -> None:
    """Splitting leaves corners in the middle of an edge that runs parallel to a chord."""
    for arc in range(len(tolerances)):
        before = middle = starts[arc]
        for after in range(starts[arc] + 1, starts[arc + 1]):
            if kept[after]:
                if middle > before and _farthest(points, before, after)[1] <= tolerances[arc] + 1e-6:
                    kept[middle] = False
                else:
                    before = middle
                middle = after


@kernel
def _fit_lines(
    points: np.ndarray, shifts: np.ndarray, firsts: np.ndarray, lasts: np.ndarray, lines: np.ndarray
) -> None:
    """Through the middles of each edge's cracks: a point on the line, and its normal."""
    for edge in range(len(firsts)):
        trim = min(_ROUNDING, (lasts[edge] - firsts[edge]) // 6)
        first, last = firsts[edge] + trim, lasts[edge] - trim
        x = y = xx = xy = yy = 0.0
        for index in range(first, last):
            across = (points[index, 0] + points[index + 1, 0]) / 2 - points[first, 0]
            down = (points[index, 1] + points[index + 1, 1]) / 2 - points[first, 1]
            if points[index, 0] == points[index + 1, 0]:
                across += shifts[index] / 16
            else:
                down += shifts[index] / 16
            x, y, xx, xy, yy = x + across, y + down, xx + across * across, xy + across * down, yy + down * down
        count = last - first
        angle = np.arctan2(2 * (xy - x * y / count), xx - yy - (x * x - y * y) / count) / 2
        lines[edge, 0], lines[edge, 1] = points[first, 0] + x / count, points[first, 1] + y / count
        lines[edge, 2], lines[edge, 3] = -np.sin(angle), np.cos(angle)
