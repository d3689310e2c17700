"""From transactions to a ranked list of rules: search, test and prune."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Refusal
from .evolution import evolve
from .exhaustive import TooDense, TooWide, count_exhaustively
from .layouts import Sample
from .measures import Rules, too_many_rules
from .problem import Problem, slices
from .reliability import ShiftTest
from .settings import Search
from .shortlist import shortlist

# In words counted, of which one core does some billions a second.
_QUICK_WORK = 4e10
_MOST_WORK = 1e12
_QUICK_FAMILIES = 2_000_000
_TEST_WORDS = 1e6


@dataclass(frozen=True)
class Mined:
    rules: Rules  # best first
    reliable: np.ndarray
    search: Search  # the one that ran


def mine(problem: Problem, sample: Sample) -> Mined:
    found, search = find_rules(replace(problem, progress=problem.progress.part(0, 0.85)))
    ranked = found[found.ranking()]
    test = ShiftTest(sample, problem)
    if problem.settings.prune:
        return Mined(*shortlist(ranked, problem, test), search)
    parts = [ranked.items[part] for part in slices(len(ranked), _TEST_WORDS / test.bits.shape[1])]
    reliable = np.concatenate([np.zeros(0, bool), *problem.map(test, parts)])
    order = np.argsort(~reliable, kind="stable")
    return Mined(ranked[order], reliable[order], search)


def find_rules(problem: Problem) -> tuple[Rules, Search]:
    search = problem.settings.search
    if search is Search.EXHAUSTIVE or (search is Search.AUTOMATIC and _is_narrow(problem)):
        try:
            most_work = _MOST_WORK if search is Search.EXHAUSTIVE else _QUICK_WORK
            return count_exhaustively(problem, most_work), Search.EXHAUSTIVE
        except TooWide as cause:
            if isinstance(cause, TooDense) and not problem.settings.prune:
                raise too_many_rules() from None
            if search is Search.EXHAUSTIVE:
                raise Refusal(
                    "There are too many combinations to count them all. Set SEARCH to automatic, raise MIN_SUPPORT, "
                    "lower MAX_LENGTH, turn RANGES off or use fewer attributes."
                ) from None
    adaptive = search is not Search.TRADITIONAL
    return evolve(problem, adaptive), Search.ADAPTIVE if adaptive else search


def _is_narrow(problem: Problem) -> bool:
    attributes = len(problem.items.sizes)
    return sum(math.comb(attributes, length) for length in range(problem.length + 1)) <= _QUICK_FAMILIES
