"""Every rule that an evolutionary search has found to meet the minimums. The archive is its answer."""

from __future__ import annotations

import numpy as np

from .items import Items
from .keys import GOLDEN, KeyIndex
from .measures import Rules, too_many_rules
from .problem import Problem, slices
from .pruning import productive
from .settings import MOST_RULES

_JOB_WORDS = 3e7
_MOST_WORDS = 4e9  # in testing the archive's rules against their generalisations


def rule_keys(items: Items, rules: np.ndarray) -> np.ndarray:
    return items.keys(rules[:, 1:]) + items.lots[rules[:, 0]] * GOLDEN


class Archive:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._index = problem, KeyIndex()
        self._parts = [problem.no_rules()]
        self._floor = -np.inf  # the least information worth keeping, once the archive has been full

    def offer(self, rules: Rules) -> None:
        rules = rules[(rules.lengths > 1) & (rules.information >= self._floor)].passing(self._problem.settings)
        self._parts.append(rules[self._index.admit(rule_keys(self._problem.items, rules.items))])
        if self._index.size > MOST_RULES:
            if not self._problem.settings.prune:
                raise too_many_rules()
            self._keep_better_half()

    def _keep_better_half(self) -> None:
        best = self._best(MOST_RULES // 2)
        self._parts, self._index, self._floor = [best], KeyIndex(), float(best.information[-1])
        self._index.add(rule_keys(self._problem.items, best.items))

    def _best(self, count: int) -> Rules:
        rules = Rules.joined(self._parts)
        return rules[np.argsort(-rules.information, kind="stable")[:count]]

    def has(self, rules: np.ndarray) -> np.ndarray:
        return self._index.find(rule_keys(self._problem.items, rules)) >= 0

    def rules(self) -> Rules:
        """With pruning, those that improve on their generalisations."""
        problem = self._problem
        if not problem.settings.prune:
            return Rules.joined(self._parts)
        words = problem.counter.words + 100
        rules = self._best(int(_MOST_WORDS / words))
        parts = [rules[part] for part in slices(len(rules), _JOB_WORDS / words / problem.length)]
        kept = problem.map(lambda part: productive(part, problem.items, problem.counter.count, problem.settings), parts)
        return Rules.joined([problem.no_rules(), *kept])
