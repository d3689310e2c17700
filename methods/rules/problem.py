"""What every search is given."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ...progress import Progress
from .counting import Counter
from .items import Items
from .measures import Rules, least_count
from .settings import RuleSettings

Task = TypeVar("Task")
Result = TypeVar("Result")

_IN_FLIGHT = 12


@dataclass(frozen=True)
class Problem:
    counter: Counter
    settings: RuleSettings
    target: int | None  # the attribute of every consequent
    threads: Executor
    progress: Progress

    @property
    def items(self) -> Items:
        return self.counter.items

    @property
    def length(self) -> int:
        return min(self.settings.max_length, len(self.items.sizes))

    @property
    def least_count(self) -> int:
        return least_count(self.settings, self.counter.total)

    @cached_property
    def conditions(self) -> np.ndarray:
        """The items that may stand in a rule. One that always holds adds nothing to a pruned rule."""
        supports = self.counter.supports[1:]
        useful = supports < self.counter.total if self.settings.prune else True
        return 1 + np.flatnonzero((supports >= self.least_count) & useful).astype(np.int32)

    @cached_property
    def consequents(self) -> np.ndarray:
        return self.conditions[self.may_conclude(self.conditions)]

    def may_conclude(self, items: np.ndarray) -> np.ndarray:
        return np.ones(len(items), bool) if self.target is None else self.items.attribute[items] == self.target

    def rules(self, items: np.ndarray, applies: np.ndarray, holds: np.ndarray) -> Rules:
        return Rules(items, applies, holds, self.counter.supports[items[:, 0]], self.counter.total)

    def counted(self, items: np.ndarray) -> Rules:
        return self.rules(items, *self.counter.count(items))

    def no_rules(self) -> Rules:
        return Rules.none(self.length, self.counter.total)

    def map(self, job: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
        """Results in order, with few held at once, and a look for cancel after each."""
        pending: deque[Future[Result]] = deque()
        for done in range(len(tasks)):
            pending.extend(self.threads.submit(job, task) for task in tasks[done + len(pending) : done + _IN_FLIGHT])
            self.progress.check()
            yield pending.popleft().result()


def slices(count: int, size: float) -> list[slice]:
    step = max(1, int(size))
    return [slice(start, start + step) for start in range(0, count, step)]
