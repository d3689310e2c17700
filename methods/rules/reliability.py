"""Whether a rule beats what layers give by overlapping at random.

Shifting a layer keeps its patches and breaks its tie to the others. Between independent rows the mean of the
likelihood-ratio statistic G is 1. Patches raise its mean over the shifts, and a rule's own G is discounted by as much.
"""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from ...kernel import kernel
from .bitmaps import WORD, conjoin, overlap, pack
from .items import ANYTHING, LEFT_OUT, Items
from .layouts import Layout, Sample, layouts
from .measures import evidence
from .problem import Problem

_FALSE_ALARMS = 0.05  # the chance of any reliable rule among independent layers
_SHIFTS = 96


class ShiftTest:
    def __init__(self, sample: Sample, problem: Problem) -> None:
        self._copies = [_Copies(sample.codes, problem.items, layout) for layout in layouts(sample)]
        self.bits = self._copies[0].bits  # of the whole sample
        self._needed = np.array([_critical_evidence(*each) for each in enumerate(_possible_rules(problem))])

    def __call__(self, rules: np.ndarray) -> np.ndarray:
        """The rule as a whole must pass, and so must each condition among the rows that meet the others."""
        lengths = np.count_nonzero(rules != ANYTHING, axis=1)
        reliable = np.ones(len(rules), bool)
        for place in range(rules.shape[1]):
            chosen = np.flatnonzero(reliable & (rules[:, place] != ANYTHING) & ((lengths > 2) | (place == 0)))
            moved, fixed = rules[chosen, place], rules[chosen]
            fixed[:, place] = ANYTHING
            within = fixed * (np.arange(rules.shape[1]) > 0) * (place > 0)
            reliable[chosen] = self._passes(within.astype(np.int32), fixed, moved, lengths[chosen] if place == 0 else 2)
        return reliable

    def _passes(
        self, within: np.ndarray, fixed: np.ndarray, moved: np.ndarray, lengths: np.ndarray | int
    ) -> np.ndarray:
        """Whether, on the rows with the items `within`, the item `moved` goes with the items `fixed`."""
        seen = np.empty(len(moved))
        _evidence_in_place(self.bits, within, fixed, moved, seen)
        margins = seen / self._needed[lengths]
        for copies in self._copies:
            allowed = np.where(margins >= 1, 1 + (margins - 1) / copies.caution, 0)
            chance = np.empty(len(moved))
            _evidence_by_chance(copies.bits, copies.twice, copies.shifts, within, fixed, moved, allowed, chance)
            margins[chance > allowed] = 0
        return margins >= 1


class _Copies:
    def __init__(self, codes: np.ndarray, items: Items, layout: Layout) -> None:
        self.caution, length = layout.caution, len(layout.rows)
        line = codes.take(layout.rows, axis=1) | (layout.rows < 0) * np.uint8(LEFT_OUT)
        self.bits = pack(line, items)
        self.twice = pack(np.hstack([line, line, np.full((len(line), 2 * WORD), LEFT_OUT, np.uint8)]), items)
        # The shortest shifts would leave layers in place.
        self.shifts = (np.random.default_rng(0).uniform(0.04, 0.96, _SHIFTS) * length).astype(np.int64)


def _possible_rules(problem: Problem) -> np.ndarray:
    """By length. The coefficients of Π (1 + items · t), over the attributes, count the itemsets."""
    items, lengths = problem.items, np.arange(problem.length + 1)
    itemsets = (lengths == 0).astype(float)
    for attribute, count in enumerate(np.bincount(items.attribute[problem.conditions], minlength=len(items.sizes))):
        itemsets = np.convolve(itemsets, [attribute != problem.target, count])[lengths]
    return itemsets * (lengths if problem.target is None else 1)


def _critical_evidence(length: int, tried: float) -> float:
    """Bonferroni's bound on G. Each length has half the allowance of the one before, so short rules need less."""
    normal = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 ** max(length - 1, 1) / max(tried, 1))
    return (normal + (normal**3 + normal) / (4 * _SHIFTS)) ** 2  # Student's t, since the discount is an estimate


@kernel
def _evidence_in_place(
    bits: np.ndarray, within: np.ndarray, fixed: np.ndarray, moved: np.ndarray, seen: np.ndarray
) -> None:
    rows, marked = np.empty(bits.shape[1], np.uint64), np.empty(bits.shape[1], np.uint64)
    for index in range(len(moved)):
        conjoin(bits, within[index], rows)
        conjoin(bits, fixed[index], marked)
        item = bits[moved[index]]
        seen[index] = evidence(overlap(rows, rows), overlap(rows, item), overlap(marked, marked), overlap(marked, item))


@kernel
def _evidence_by_chance(
    bits: np.ndarray,
    twice: np.ndarray,
    shifts: np.ndarray,
    within: np.ndarray,
    fixed: np.ndarray,
    moved: np.ndarray,
    allowed: np.ndarray,
    chance: np.ndarray,
) -> None:
    """The mean of G over the shifts, weighed by how much overlaps. It stops once that must exceed what is `allowed`."""
    rows, marked = np.empty(bits.shape[1], np.uint64), np.empty(bits.shape[1], np.uint64)
    item, known = np.empty(bits.shape[1], np.uint64), np.empty(bits.shape[1], np.uint64)
    for index in range(len(moved)):
        conjoin(bits, within[index], rows)
        conjoin(bits, fixed[index], marked)
        total, weight, most = 0.0, 0, allowed[index] * len(shifts) * overlap(rows, rows)
        for shift in shifts:
            if total >= most:
                break
            _shift(twice[moved[index]], shift, item)
            _shift(twice[ANYTHING], shift, known)
            count, applies, outcomes = overlap(rows, known), overlap(rows, item), overlap(marked, known)
            if 0 < applies < count and 0 < outcomes < count:
                total += count * abs(evidence(count, applies, outcomes, overlap(marked, item)))
                weight += count
        chance[index] = total / max(weight, 1)


@kernel
def _shift(twice: np.ndarray, shift: int, out: np.ndarray) -> None:
    low, high = twice[shift // WORD :], twice[shift // WORD + 1 :]
    down, up = np.uint64(shift % WORD), np.uint64(WORD - 1 - shift % WORD)
    for word in range(len(out)):
        out[word] = (low[word] >> down) | (high[word] << up << np.uint64(1))
