"""Whether a rule beats what layers give by overlapping at random.

The sample lies along a space-filling curve. Shifting one layer along it keeps that layer's patches and breaks its tie
to the others, whatever the shape of the area, and for features as for pixels.
"""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from ...kernel import kernel
from .bitmaps import WORD, conjoin, ones, overlap, pack
from .items import ANYTHING, Items
from .measures import evidence

_FALSE_ALARMS = 0.05  # the chance of any reliable rule among independent layers
_SHIFTS = 96
_CUT_PATCHES = 2.0  # the curve cuts patches apart, so shifts along it understate chance overlap by about this factor
_CURVE_BITS = 16


def curve_order(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The order of points along a Hilbert curve."""
    side = 1 << _CURVE_BITS
    scale = (side - 1) / (max(np.ptp(x), np.ptp(y)) or 1)
    x, y = (((along - along.min()) * scale).astype(np.int32) for along in (x, y))
    distance = np.zeros(len(x), np.int64)
    for bit in reversed(range(_CURVE_BITS)):
        right, up = (x >> bit) & 1, (y >> bit) & 1
        distance = 4 * distance + ((3 * right) ^ up)
        mirror, swap = (right & (1 - up)) * (side - 1), (x ^ y) * (1 - up)
        x, y = x ^ swap ^ mirror, y ^ swap ^ mirror
    return np.argsort(distance, kind="stable")


class ShiftTest:
    def __init__(self, sample: np.ndarray, items: Items, tried: np.ndarray) -> None:
        """`sample` holds codes in the curve's order; `tried` is the number of possible rules of each length."""
        rows = sample.shape[1]
        self.bits = pack(sample, items)
        self._twice = pack(sample.take(np.arange(2 * rows + 2 * WORD), axis=1, mode="wrap"), items)
        # Golden-ratio steps spread any first few shifts evenly. The shortest shifts would leave layers in place.
        self._shifts = ((0.04 + 0.92 * (np.arange(1, _SHIFTS + 1) * 0.6180339887 % 1)) * rows).astype(np.int64)
        self._needed = np.array([_critical_evidence(count, length) for length, count in enumerate(tried)])

    def __call__(self, rules: np.ndarray) -> np.ndarray:
        needed = self._needed[np.count_nonzero(rules != ANYTHING, axis=1)]
        reliable = np.empty(len(rules), bool)
        _test_rules(self.bits, self._twice, self._shifts, np.ascontiguousarray(rules), needed, reliable)
        return reliable


def possible_rules(items: Items, conditions: np.ndarray, target: int | None, longest: int) -> np.ndarray:
    """By length. The coefficients of Π (1 + items · t), over the attributes, count the itemsets."""
    choices = np.bincount(items.attribute[conditions], minlength=len(items.sizes))
    itemsets = np.eye(1, longest + 1)[0]
    for attribute, count in enumerate(choices):
        itemsets = np.convolve(itemsets, [attribute != target, count])[: longest + 1]
    return itemsets * (np.arange(longest + 1) if target is None else 1)


def _critical_evidence(tried: float, length: int) -> float:
    """Bonferroni's bound on G. Each length has half the allowance of the one before, so short rules need less."""
    normal = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 ** max(length - 1, 1) / max(tried, 1))
    return (normal + (normal**3 + normal) / (4 * _SHIFTS)) ** 2  # Student's t, since the spread is an estimate


@kernel
def _test_rules(
    bits: np.ndarray, twice: np.ndarray, shifts: np.ndarray, rules: np.ndarray, needed: np.ndarray, reliable: np.ndarray
) -> None:
    """Every condition must earn its place among the rows that meet the others."""
    others, hits = np.empty(bits.shape[1], np.uint64), np.empty(bits.shape[1], np.uint64)
    for index in range(len(rules)):
        rule = rules[index].copy()
        reliable[index] = True
        for place in range(1, len(rule)):
            if reliable[index] and rule[place] != ANYTHING:
                item, rule[place] = rule[place], ANYTHING
                conjoin(bits, rule, hits)
                conjoin(bits, rule[1:], others)
                rule[place] = item
                reliable[index] = _beats_shifts(others, hits, twice[item], shifts, needed[index])


@kernel
def _beats_shifts(others: np.ndarray, hits: np.ndarray, twice: np.ndarray, shifts: np.ndarray, needed: float) -> bool:
    """Between independent rows the mean of G is 1. Patches raise it, and the evidence is discounted by as much."""
    total, outcomes = overlap(others, others), overlap(hits, hits)
    seen = evidence(total, overlap(others, twice), outcomes, overlap(hits, twice))
    allowed = 1 + (seen / needed - 1) / _CUT_PATCHES
    chance, telling = 0.0, 0
    for shift in shifts:
        if seen < needed or chance > allowed * len(shifts):
            return False
        low, high = twice[shift // WORD :], twice[shift // WORD + 1 :]
        down, up = np.uint64(shift % WORD), np.uint64(WORD - 1 - shift % WORD)
        applies = holds = 0
        for word in range(len(others)):
            shifted = (low[word] >> down) | (high[word] << up << np.uint64(1))
            applies += ones(shifted & others[word])
            holds += ones(shifted & hits[word])
        if 0 < applies < total:
            chance += abs(evidence(total, applies, outcomes, holds))
            telling += 1
    return telling > 0 and chance <= allowed * telling
