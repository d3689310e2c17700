"""Where a sheet lacks data that it should have."""

import numpy as np
from scipy import ndimage

from .scan import Scan

_NOTCH = 8  # a gap narrower than one part in this many of the sheet is no part of the collar


def missing_pixels(scan: Scan, height: int, width: int) -> np.ndarray:
    """For each square of the scan that lies on the sheet."""
    rows, columns = (np.minimum(scan.step, size - np.arange(0, size, scan.step)) for size in (height, width))
    return np.asarray(np.outer(rows, columns) - scan.present[: len(rows), : len(columns)])


def holes(lacking: np.ndarray) -> np.ndarray:
    """Gaps that data encloses, and narrow ones that cut deep into it. The collar around a frame is neither."""
    if not lacking.any():
        return lacking
    side = min(lacking.shape) // _NOTCH | 1
    padded = np.pad(lacking, side, constant_values=True)
    broad = ndimage.maximum_filter(ndimage.minimum_filter(padded, side), side)
    near_collar = ndimage.maximum_filter(_outside(broad), side)
    cuts = ndimage.maximum_filter(padded & ~near_collar, side)
    return np.asarray((padded & (cuts | ~_outside(padded)))[side:-side, side:-side])


def _outside(padded: np.ndarray) -> np.ndarray:
    labels, _ = ndimage.label(padded)
    return np.asarray(labels == labels[0, 0])
