"""Telling the map from the rest of a sheet that has no boundary: title, panels, legend swatches and insets."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from .colours import SAME
from .filters import closed, highest, opened

_STREET = 0.012  # half the widest gap within one map, as a share of the sheet's side
_SWATCH = 0.006  # the largest, as a share of the sheet's area
_RECTANGULAR = 0.9  # of its box

Box = tuple[slice, slice]


def filled(overview: np.ndarray) -> np.ndarray:
    """Where there is colour or grey, rather than paper, lettering or lines."""
    return opened((overview.min(0) < 230) & (overview.max(0) > 50), 2)


def map_body(overview: np.ndarray, fills: np.ndarray) -> np.ndarray:
    side = np.sqrt(fills.size)
    furniture = _furniture(overview, fills)
    fills = fills & ~furniture
    street = max(2, round(_STREET * side))
    patches = ndimage.label(fills)[0]
    if framed := _framed_map(overview, patches):
        return highest(ndimage.binary_fill_holes(patches == framed), 1)
    fills |= opened(np.ptp(overview, axis=0) > 60, 1) & highest(fills, 2 * street) & ~furniture  # narrow verges
    bodies = ndimage.label(closed(np.pad(fills, street), street)[street:-street, street:-street])[0]
    areas = np.bincount(bodies.ravel())
    areas[0] = 0
    kept = areas > min(0.01 * areas.max(), (side / 60) ** 2)
    return highest(ndimage.binary_fill_holes(kept[bodies]), 1)


def _framed_map(overview: np.ndarray, patches: np.ndarray) -> int:
    """The patch that is a map coloured from edge to edge of its frame, or 0. All else is then explanation."""
    areas = np.bincount(patches.ravel())
    if len(areas) < 2:
        return 0
    largest = int(areas[1:].argmax()) + 1
    box = ndimage.find_objects(patches, largest)[-1]
    own = patches[box] == largest
    large = own.size > 0.2 * patches.size and areas[largest] > 0.6 * areas[1:].sum()
    return largest if large and own.mean() > _RECTANGULAR and _colour(overview, box, own)[1] < 0.8 else 0


def _furniture(overview: np.ndarray, fills: np.ndarray) -> np.ndarray:
    """Tinted panels with all that is on them, and legend swatches."""
    patches = ndimage.label(fills)[0]
    found = np.zeros(fills.shape, bool)
    small = []
    for number, box in enumerate(ndimage.find_objects(patches), 1):
        own = patches[box] == number
        if own.mean() < 0.7 or own.size < 25:
            continue
        colour, share = _colour(overview, box, own)
        spans = np.array(own.shape) / fills.shape
        at_edge = any(
            part.stop < 0.25 * size or part.start > 0.7 * size for part, size in zip(box, fills.shape, strict=True)
        )
        if spans.max() > 0.5 and at_edge and share > 0.5 and own.mean() > _RECTANGULAR and np.ptp(colour) < 60:
            found[box] = True
        elif own.size < _SWATCH * fills.size and share > 0.4:
            small.append((box, colour))
    for box in _swatches(small, int(fills.sum())):
        found[box] = True
    return highest(found, 1)


def _swatches(patches: list[tuple[Box, np.ndarray]], filled_area: int) -> list[Box]:
    """Small rectangles of one size, in rows or columns, hardly two of one colour."""
    if not patches:
        return []
    boxes = np.array([(rows.start, columns.start, rows.stop, columns.stop) for (rows, columns), _ in patches])
    shapes, colours = boxes[:, 2:] - boxes[:, :2], np.array([colour for _, colour in patches])
    found = []
    for index, shape in enumerate(shapes):
        alike = (np.abs(shapes - shape) <= 2 + 0.05 * shape).all(1)
        offsets = np.abs(boxes[:, :2] - boxes[index, :2])
        in_line = alike & (offsets.min(1) <= 2 + 0.03 * offsets.max(1))
        distinct = len(np.unique(colours[alike] // SAME, axis=0)) > 0.7 * alike.sum()
        if in_line.sum() > 1 and distinct and alike.sum() * shape.prod() < 0.15 * filled_area:
            found.append(patches[index][0])
    return found


def _colour(overview: np.ndarray, box: Box, own: np.ndarray) -> tuple[np.ndarray, float]:
    """A patch's median colour, and the share of it that has that colour."""
    colours = overview[:, box[0], box[1]][:, own][:, :: 1 + own.size // 5000]
    median = np.median(colours, axis=1)
    return median, float((np.abs(colours - median[:, None]).max(0) < SAME).mean())
