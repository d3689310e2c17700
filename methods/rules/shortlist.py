"""The second step of pruning: going down the ranking, a rule is listed only if it says something new."""

from __future__ import annotations

import numpy as np

from ...kernel import kernel
from .bitmaps import conjoin, overlap
from .measures import JUST, Rules
from .problem import Problem, slices
from .pruning import confidence_to_beat
from .reliability import ShiftTest

_AT_ONCE = 128


def shortlist(ranked: Rules, problem: Problem, test: ShiftTest) -> tuple[Rules, np.ndarray]:
    """The listed rules and whether each is reliable. An unreliable rule never takes a reliable one's place."""
    listed = _Listed(ranked, problem, test.bits)
    doubtful = [np.zeros(0, np.int64)]
    everything = np.arange(len(ranked))
    for part in slices(len(ranked), _AT_ONCE):
        if listed.full:
            break
        new = listed.new_among(everything[part])
        reliable = test(ranked.items[new])
        doubtful.append(new[~reliable])
        listed.take_from(new[reliable])
    count, rest = len(listed.chosen), np.concatenate(doubtful)
    for part in slices(len(rest), _AT_ONCE):
        if not listed.full:
            listed.take_from(listed.new_among(rest[part]))
    return ranked[np.array(listed.chosen, int)], np.arange(len(listed.chosen)) < count


class _Listed:
    def __init__(self, ranked: Rules, problem: Problem, bits: np.ndarray) -> None:
        self.chosen: list[int] = []
        self._rules, self._problem, self._bits = ranked.items, problem, bits
        self._confidence = ranked.confidence
        most = problem.settings.max_rules
        self._covers = np.zeros((most, bits.shape[1]), np.uint64)
        # How likely each listed rule makes each item of its consequent's attribute; negative for other items.
        self._foretells = np.full((most, len(bits)), -1.0)

    @property
    def full(self) -> bool:
        return len(self.chosen) == len(self._covers)

    def new_among(self, candidates: np.ndarray) -> np.ndarray:
        self._problem.progress.check()
        settings, count, new = self._problem.settings, len(self.chosen), np.empty(len(candidates), bool)
        said = self._covers[:count], self._foretells[:count]
        limits = float(settings.min_confidence), float(settings.min_improvement)
        _say_more(self._bits, self._rules[candidates], self._confidence[candidates], *said, *limits, new)
        return candidates[new]

    def take_from(self, new: np.ndarray) -> None:
        while len(new) and not self.full:
            self._add(int(new[0]))
            new = self.new_among(new[1:])

    def _add(self, index: int) -> None:
        rule, items = self._rules[index], self._problem.items
        siblings = np.flatnonzero(items.attribute == items.attribute[rule[0]])
        variants = np.tile(rule, (len(siblings), 1))
        variants[:, 0] = siblings
        self._foretells[len(self.chosen), siblings] = self._problem.counted(variants).confidence
        conjoin(self._bits, rule[1:], self._covers[len(self.chosen)])
        self.chosen.append(index)


@kernel
def _say_more(
    bits: np.ndarray,
    rules: np.ndarray,
    confidence: np.ndarray,
    covers: np.ndarray,
    foretells: np.ndarray,
    min_confidence: float,
    improvement: float,
    new: np.ndarray,
) -> None:
    """Take away the rows where a listed rule foretells the consequent about as surely.

    What is left must have half of the rule's hits, and be a rule in its own right.
    """
    rows = np.empty(bits.shape[1], np.uint64)
    total = overlap(bits[0], bits[0])
    for index in range(len(rules)):
        consequent = rules[index, 0]
        outcome = bits[consequent]
        conjoin(bits, rules[index, 1:], rows)
        applies, holds = overlap(rows, rows), overlap(rows, outcome)
        for listed in range(len(covers)):
            said = foretells[listed, consequent]
            if said >= 0 and confidence[index] < confidence_to_beat(said, improvement):
                cover = covers[listed]
                for word in range(len(rows)):
                    rows[word] &= ~cover[word]
        left, hits = overlap(rows, rows), overlap(rows, outcome)
        new[index] = 2 * hits >= holds
        if new[index] and left < applies:
            least = max(min_confidence * JUST, confidence_to_beat(overlap(outcome, outcome) / total, improvement))
            new[index] = hits > 0 and hits >= least * left
