"""Local search beside the adaptive populations: promising rules are tried with every further condition.

A pruned rule improves on each rule that lacks one of its conditions, so improving steps lead to it. A rule's best
extension inherits its priority, and the next best get less and less. Climbs therefore run to their end, and the many
variants of one strong rule do not crowd out a weaker one.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from .archive import Archive, rule_keys
from .items import ANYTHING
from .keys import KeyIndex
from .measures import Rules, in_order
from .problem import Problem, slices
from .pruning import improves

_GENERATION_WORK = 2e8
_ITEM_WORK = 600  # for each extension, beside counting it
_JOBS = 4
_BRANCHES = 24  # extensions of one rule that may be extended in turn
_ARCHIVED = 150  # extensions of one rule that may be listed; among look-alike bands, thousands improve on it
_WAITING = 100_000


class Extender:
    def __init__(self, problem: Problem, archive: Archive) -> None:
        self._problem, self._archive, self._extended = problem, archive, KeyIndex()
        self.evaluations = 0
        items = problem.items
        work = 2 * items.sizes.sum() * (problem.counter.words + 20) + _ITEM_WORK * len(items)
        self._batch, self._most = _JOBS, int(np.clip(_GENERATION_WORK / work, _JOBS, 1000))
        bare = np.zeros((len(problem.consequents), problem.length), np.int32)
        bare[:, 0] = problem.consequents
        self._waiting, self._priority = bare, np.full(len(bare), np.inf)

    def propose(self, rules: np.ndarray, priority: np.ndarray) -> None:
        has_room = rules[:, 1] == ANYTHING
        self._waiting = np.vstack([self._waiting, rules[has_room]])
        self._priority = np.append(self._priority, priority[has_room])

    def step(self) -> Rules:
        """Extend the rules whose turn it is. Returns each one's best extension."""
        problem = self._problem
        rules, priority = self._next()
        self.evaluations += len(rules) * len(problem.conditions)
        jobs = [(rules[part], priority[part]) for part in slices(len(rules), -(-self._batch // _JOBS))]
        best = [problem.no_rules()]
        for found, branches, inherited, ranks in problem.map(partial(_extensions, problem), jobs):
            self._archive.offer(found)
            self.propose(branches.items, inherited)
            best.append(branches[ranks == 0])
        self._batch = min(self._most, self._batch * 3 // 2)  # narrow at first, so that the first climbs end soon
        return Rules.joined(best)

    def _next(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(-self._priority, kind="stable")[:_WAITING]
        waiting, priority = self._waiting.take(order, axis=0), self._priority[order]
        taken, seen = np.zeros(0, np.int64), 0
        while len(taken) < self._batch and seen < len(waiting):
            front = waiting[seen : seen + self._batch - len(taken)]
            taken = np.append(taken, seen + self._extended.admit(rule_keys(self._problem.items, front)))
            seen += len(front)
        self._waiting, self._priority = waiting[seen:], priority[seen:]
        return waiting[taken], priority[taken]


def _extensions(problem: Problem, job: tuple[np.ndarray, np.ndarray]) -> tuple[Rules, Rules, np.ndarray, np.ndarray]:
    """Those for the archive; those to go on with, their priorities, and their ranks among their siblings."""
    (rules, priority), conditions, attribute = job, problem.conditions, problem.items.attribute
    applies, holds = (problem.counter.with_each_item(part)[:, conditions - 1] for part in (rules[:, 1:], rules))
    used = np.zeros((len(rules), len(problem.items.sizes) + 1), bool)
    np.put_along_axis(used, attribute[rules], True, axis=1)
    general = problem.counted(rules).confidence
    wanted = (holds >= problem.least_count) & ~used[:, attribute[conditions]]
    if problem.settings.prune:  # a first condition may be of use only together with a second
        wanted &= (holds > general[:, None] * applies) | np.isinf(priority)[:, None]
    parent, added = np.nonzero(wanted)
    items = rules[parent]
    items[:, 1] = conditions[added]
    children = problem.rules(in_order(items), applies[wanted], holds[wanted])
    merit = np.abs(children.information) * np.where(children.leverage > 0, 1, 0.1) + 1e-12
    order = np.lexsort((-merit, parent))
    eldest = np.searchsorted(parent, parent)
    ranks, merit = np.arange(len(order)) - eldest, merit[order]
    first = np.isinf(priority[parent])
    inherited = np.where(first, merit, priority[parent] * merit / merit[eldest] / (1 + ranks))
    kept = first | (ranks < _BRANCHES)
    found = children
    if problem.settings.prune:
        best = order[first | (ranks < _ARCHIVED)]
        found = children[best[improves(children.confidence[best], general[parent[best]], problem.settings)]]
    return found, children[order[kept]], inherited[kept], ranks[kept]
