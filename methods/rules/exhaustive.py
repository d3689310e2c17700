"""Complete search: every frequent itemset, one length at a time, and then every rule in them."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from .items import Items
from .keys import KeyIndex
from .measures import Rules, too_many_rules
from .problem import Problem, slices
from .pruning import productive
from .settings import MOST_RULES

MOST_ITEMSETS = 5_000_000
_JOB_COUNTS = 1 << 20
_JOB_WORK = 3e8
_FAMILY_WORK = 3e5  # the interpreter's share
_RULES_AT_ONCE = 1 << 15


class TooWide(Exception):
    """Counting every itemset would take more work than allowed."""


class TooDense(TooWide):
    """There are more frequent itemsets than memory should hold."""


class Level(NamedTuple):
    """The frequent itemsets of one length. Those on the same attributes, a family, stand together."""

    itemsets: np.ndarray
    counts: np.ndarray


def count_exhaustively(problem: Problem, most_work: float = math.inf) -> Rules:
    """Every rule that meets the minimums; with pruning, only those that improve on their generalisations."""
    levels = _frequent_itemsets(problem, most_work)
    lattice = _Lattice(problem.items, problem.counter.total, levels)
    parts = [
        Level(sets[part], counts[part]) for sets, counts in levels[1:] for part in slices(len(sets), _RULES_AT_ONCE)
    ]
    found, count = [problem.no_rules()], 0
    for done, rules in enumerate(problem.map(partial(_rules_in, problem, lattice), parts), 1):
        found.append(rules)
        count += len(rules)
        if count > MOST_RULES and not problem.settings.prune:
            raise too_many_rules()
        problem.progress(0.5 + 0.5 * done / len(parts))
    return Rules.joined(found)


def _frequent_itemsets(problem: Problem, most_work: float) -> list[Level]:
    levels = [Level(problem.conditions[:, None], problem.counter.supports[problem.conditions])]
    held = 0
    while len(levels) < problem.length:
        families, work = _families(problem, levels[-1].itemsets, last=len(levels) + 1 == problem.length)
        most_work -= work
        if most_work < 0:
            raise TooWide
        parts = []
        for part in problem.map(partial(_extend, problem), families):
            parts.append(part)
            held += len(part.counts)
            if held > MOST_ITEMSETS:
                raise TooDense
        if not any(len(part.counts) for part in parts):
            break
        levels.append(Level(*map(np.concatenate, zip(*parts, strict=True))))
        problem.progress(0.5 * len(levels) / problem.length)
    return levels


def _families(problem: Problem, itemsets: np.ndarray, last: bool) -> tuple[list[tuple[np.ndarray, int]], float]:
    """Jobs, each a family and the first attribute to extend it with, and the work that they take."""
    items = problem.items
    attributes = items.attribute.astype(np.int16)[itemsets]
    starts = np.flatnonzero(np.diff(attributes, axis=0, prepend=-1).any(axis=1))
    members, attributes = np.diff(starts, append=len(itemsets)), attributes[starts]
    first = attributes[:, -1].astype(int) + 1
    if last and problem.target is not None:  # the longest itemsets are of use only with the target in them
        lacking = ~(attributes == problem.target).any(axis=1)
        first[lacking] = np.where(first[lacking] <= problem.target, problem.target, len(items.sizes))
    wanted = first < len(items.sizes)
    starts, members, first = starts[wanted], members[wanted], first[wanted]
    work = np.minimum(*problem.counter.work(attributes[wanted], members, first))
    sizes = np.minimum(_JOB_COUNTS / len(items), members * _JOB_WORK / work)
    jobs = [
        (itemsets[start : start + count][part], attribute)
        for start, count, attribute, size in zip(starts, members, first, sizes, strict=True)
        for part in slices(count, size)
    ]
    return jobs, float(work.sum()) + _FAMILY_WORK * len(jobs)


def _extend(problem: Problem, job: tuple[np.ndarray, int]) -> Level:
    family, first = job
    offset = problem.items.first_item[first]
    later = problem.conditions[problem.conditions >= offset]
    counts = problem.counter.with_later_items(family, first).T[later - offset]
    added, parent = np.nonzero(counts >= problem.least_count)
    return Level(np.column_stack([family[parent], later[added]]), counts[added, parent])


class _Lattice:
    """Looks up what has been counted. It has every subset and every widening of a frequent itemset."""

    def __init__(self, items: Items, total: int, levels: list[Level]) -> None:
        self._items, self._index = items, KeyIndex()
        keys = np.concatenate([np.zeros(1, np.uint64), *(items.keys(level.itemsets) for level in levels)])
        numbers = self._index.add(keys)
        self._counts = np.zeros(len(keys) + 1, np.int64)  # the last, for what is not there, stays 0
        self._counts[numbers] = np.concatenate([[total], *(level.counts for level in levels)])

    def look_up(self, keys: np.ndarray) -> np.ndarray:
        return self._counts[self._index.find(keys)]

    def count(self, rules: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys = self._items.keys(rules[:, 1:])
        return self.look_up(keys), self.look_up(keys + self._items.lots[rules[:, 0]])


def _rules_in(problem: Problem, lattice: _Lattice, level: Level) -> Rules:
    found, length = [], level.itemsets.shape[1]
    for place in range(length):
        chosen = problem.may_conclude(level.itemsets[:, place])
        order = [place, *(other for other in range(length) if other != place)]
        items = level.itemsets[chosen][:, order]
        applies = lattice.look_up(problem.items.keys(items[:, 1:]))
        found.append(problem.rules(items, applies, level.counts[chosen]).passing(problem.settings))
    rules = Rules.joined(found)
    if problem.settings.prune:
        rules = productive(rules, problem.items, lattice.count, problem.settings)
    spare = np.zeros((len(rules), problem.length - length), np.int32)
    return problem.rules(np.hstack([rules.items[:, :1], spare, rules.items[:, 1:]]), rules.applies, rules.holds)
