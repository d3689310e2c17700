"""Pure black and pure white mean two things: ground that was clipped, and no ground at all.

A nodata tag does not tell them apart. Glare in a sheet tagged 255 reads as holes, and an untagged black collar reads as
shadow. The rim does: clipped ground fades into the blank, and a hole ends abruptly.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

_SPECK = 16  # pixels; nothing smaller is a hole
_DARK_RIM, _BRIGHT_RIM = 20, 40  # grey levels from the blank's own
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
        clipped = _clipped(blank, grey, level) if blanks.eight_bit else np.zeros_like(blank)
        grey[blank] = np.nan
        grey[clipped] = level
        untagged += np.count_nonzero(blank & valid & ~clipped)
    return int(untagged)


def _clipped(blank: np.ndarray, grey: np.ndarray, level: float) -> np.ndarray:
    if blank.all():
        return ~blank
    labels, count = ndimage.label(blank)
    rim_sum, rim_count = np.zeros((2, count + 1))
    ground = ~blank & ~np.isnan(grey)
    for own, other in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
        for inner, outer in (own, other), (other, own):
            touching = blank[inner] & ground[outer]
            owners = labels[inner][touching]
            rim_sum += np.bincount(owners, np.abs(grey[outer][touching] - level), count + 1)
            rim_count += np.bincount(owners, minlength=count + 1)
    areas = np.bincount(labels[blank], minlength=count + 1)
    leaves = np.zeros(count + 1, bool)
    leaves[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    fades = rim_sum < (_BRIGHT_RIM if level else _DARK_RIM) * rim_count
    if not level:
        fades &= ~leaves | (areas <= _LARGEST_SHADOW)
    # A speck at the tile's edge may be the tip of a collar.
    return np.asarray(blank & (fades | ((areas < _SPECK) & ~leaves))[labels])
