"""Connected places where something is wrong."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

MAX_PATCHES = 50  # of one kind on one sheet; the score counts them all


class Patch(NamedTuple):
    top: int  # in pixels
    left: int
    span: int  # pixels to an element of the mask
    mask: np.ndarray
    pixels: int


def large_groups(mask: np.ndarray, least: int, cores: np.ndarray | None = None) -> np.ndarray:
    """The connected parts of the mask that have at least `least` elements, or so many of the `cores`."""
    labels, count = ndimage.label(mask)
    sizes = np.bincount(labels[mask if cores is None else cores & mask], minlength=count + 1)
    return np.asarray((sizes >= least)[labels])


def patches(mask: np.ndarray, span: int, pixels: np.ndarray) -> list[Patch]:
    """The largest connected parts, where each element counts for its `pixels`."""
    if not mask.any():
        return []
    labels, count = ndimage.label(mask)
    sizes, boxes = np.bincount(labels[mask], pixels[mask], count + 1)[1:], ndimage.find_objects(labels)
    return [
        Patch(boxes[i][0].start * span, boxes[i][1].start * span, span, labels[boxes[i]] == i + 1, int(sizes[i]))
        for i in np.argsort(-sizes, kind="stable")[:MAX_PATCHES]
    ]
