"""Automatic class breaks for a continuous attribute."""

import math

import numpy as np

from .settings import Binning

_GROUPS = 400  # natural breaks are chosen among this many quantiles and as many even steps
_ROUNDING = 0.02  # of the narrower neighbouring class


def automatic_breaks(values: np.ndarray, bins: int, binning: Binning) -> tuple[float, ...]:
    """Inner breaks for floating-point values, rounded so that a printed threshold is the one that was counted."""
    ordered = np.sort(values)
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(distinct) <= bins and binning is not Binning.EQUAL_INTERVAL:
        return tuple(float(str(value)) for value in distinct[1:])  # the shortest decimal that reads back the same
    if len(distinct) < 2:
        return ()
    ordered = ordered.astype(float)
    if binning is Binning.EQUAL_INTERVAL:
        digits = -math.floor(math.log10(_ROUNDING * (ordered[-1] - ordered[0]) / bins))
        return tuple(
            round(value, digits) + 0.0 for value in np.linspace(ordered[0], ordered[-1], bins + 1)[1:-1].tolist()
        )
    breaks = _quantiles(ordered, bins) if binning is Binning.QUANTILE else _natural_breaks(ordered, bins)
    return _rounded(breaks, ordered, values.dtype)


def _quantiles(ordered: np.ndarray, bins: int) -> np.ndarray:
    """Where one value fills several quantiles, such as a loss of 0, the other classes share out what is left."""
    breaks, start = [], 0
    for left in range(bins, 1, -1):
        wanted = start + (len(ordered) - start) // left
        before, after = (int(np.searchsorted(ordered, ordered[wanted], side)) for side in ("left", "right"))
        choices = [place for place in (before, after) if start < place < len(ordered)]
        if not choices:
            break
        start = min(choices, key=lambda place: abs(place - wanted))
        breaks.append(ordered[start])
    return np.array(breaks)


def _natural_breaks(ordered: np.ndarray, bins: int) -> np.ndarray:
    """Fisher's dynamic programme: the least sum of squares within classes."""
    steps = np.append(ordered[:: 1 + len(ordered) // _GROUPS], np.linspace(ordered[0], ordered[-1], _GROUPS))
    cuts = np.unique(np.append(np.searchsorted(ordered, steps), len(ordered)))
    sums = np.append(0, np.cumsum(ordered - ordered.mean()))[cuts]
    sizes = cuts[None] - cuts[:, None]
    between = np.where(sizes > 0, (sums[None] - sums[:, None]) ** 2 / np.maximum(sizes, 1), -np.inf)
    best, starts = between[0], []
    for _ in range(min(bins, len(cuts) - 1) - 1):
        totals = best[:, None] + between
        starts.append(totals.argmax(axis=0))
        best = totals.max(axis=0)
    end, breaks = len(cuts) - 1, []
    for start in reversed(starts):
        end = start[end]
        breaks.append(ordered[cuts[end]])
    return np.array(breaks[::-1])


def _rounded(breaks: np.ndarray, ordered: np.ndarray, precision: np.dtype) -> tuple[float, ...]:
    """For each break, the shortest decimal near it that moves hardly any value to another class."""
    places = np.searchsorted(ordered, breaks)
    sizes = np.diff(places, prepend=0, append=len(ordered))
    found = []
    for value, place, size in zip(breaks, places, np.minimum(sizes[:-1], sizes[1:]), strict=True):
        decimals = [float(f"{value:.{digits}g}") for digits in range(2, 18)]
        moved = np.abs(np.searchsorted(ordered, np.array(decimals, precision)) - place)
        found.append(decimals[int(np.argmax(moved <= _ROUNDING * size))])
    return tuple(found)
