"""Pure black and pure white mean two things: ground that was clipped, and no ground at all.

A nodata tag does not tell them apart. Glare in a sheet tagged 255 reads as holes, and an untagged black collar reads as
shadow. The rim does: clipped ground fades into the blank, and a hole ends abruptly.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

_SPECK = 16  # pixels; nothing smaller is a hole
_NEAR, _FADING = 12, 0.3  # a rim fades if this share of it has a channel within so many grey levels of the blank
_LARGEST_SHADOW = 4096  # pixels; beyond it, black that leaves the tile is a collar beside dark water


@dataclass(frozen=True)
class Blanks:
    eight_bit: bool
    nodata: float | None = None
    white: float = np.nan  # 255 where white may stand for missing data


def settle_blanks(values: np.ndarray, valid: np.ndarray, grey: np.ndarray, blanks: Blanks) -> int:
    """Make `grey` NaN in the holes and whole where clipped. Returns the number of untagged pixels in holes."""
    untagged = 0
    for level in 0.0, blanks.white:
        blank = (values == level).all(axis=0) & (valid | (blanks.nodata == level))
        if not blank.any():
            continue
        clipped = _clipped(blank, values, grey, level) if blanks.eight_bit else np.zeros_like(blank)
        grey[blank] = np.nan
        grey[clipped] = level
        untagged += int(np.count_nonzero(blank & valid & ~clipped))
    return untagged


def _clipped(blank: np.ndarray, values: np.ndarray, grey: np.ndarray, level: float) -> np.ndarray:
    if blank.all():
        return ~blank
    labels, count = ndimage.label(blank)
    rim_near, rim_count = np.zeros((2, count + 1))
    ground = ~blank & ~np.isnan(grey)
    nearest = values.max(axis=0) if level else values.min(axis=0)  # the channel that clips first
    for own, other in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
        for inner, outer in (own, other), (other, own):
            touching = blank[inner] & ground[outer]
            owners = labels[inner][touching]
            rim_near += np.bincount(owners, np.abs(nearest[outer][touching] - level) <= _NEAR, count + 1)
            rim_count += np.bincount(owners, minlength=count + 1)
    areas = np.bincount(labels[blank], minlength=count + 1)
    fades = rim_near > _FADING * rim_count
    if not level:
        leaving = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
        fades[leaving] &= areas[leaving] <= _LARGEST_SHADOW
    return np.asarray(blank & (fades | (areas < _SPECK))[labels])
