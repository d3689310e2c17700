"""The dual-population genetic search of Lei, Wang & Yang, adaptive or traditional."""

from __future__ import annotations

import numpy as np

from .archive import Archive, rule_keys
from .breeding import Breeder, Explorer, Refiner
from .extension import Extender
from .keys import KeyIndex
from .measures import Rules, in_order
from .problem import Problem

_MOST_MIGRANTS = 0.1  # of a population
_RETRIES = 2
_HEAD_START = 0.05  # of the generations: the populations try alone, since they cost far less than extension


class Evolution:
    def __init__(self, problem: Problem, adaptive: bool, enhanced: bool) -> None:
        """`enhanced` adds what the paper lacks: repeated children are mutated again, and good rules are extended."""
        self._problem, self._rng = problem, np.random.default_rng(problem.settings.seed)
        self.archive = Archive(problem)
        self._extender = Extender(problem, self.archive) if enhanced else None
        self._born = KeyIndex() if enhanced else None
        self._breeders = [kind(problem, self._rng) for kind in ((Explorer, Refiner) if adaptive else (Breeder,) * 2)]
        self._scored = self._generation = 0
        self._genes = np.array([breeder.founders() for breeder in self._breeders])  # (2, population, length)
        self._fitness = self._score(self._genes)

    @property
    def evaluations(self) -> int:
        """Rules counted so far, repeats included."""
        return self._scored + (self._extender.evaluations if self._extender else 0)

    def advance(self) -> None:
        populations = zip(self._breeders, self._genes, self._fitness, strict=True)
        genes = np.array([self._children(*population) for population in populations])
        fitness = self._score(genes)
        sides, best, worst = np.arange(2), self._fitness.argmax(axis=1), fitness.argmin(axis=1)
        genes[sides, worst], fitness[sides, worst] = self._genes[sides, best], self._fitness[sides, best]
        self._genes, self._fitness = genes, fitness
        self._exchange()
        self._generation += 1
        if self._extender and self._generation > _HEAD_START * self._problem.settings.generations:
            self._extend(self._extender)

    def _children(self, breeder: Breeder, genes: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        children, repeated = breeder.children(genes, fitness), np.arange(len(genes))
        if self._born:
            for _ in range(_RETRIES):
                repeated = np.delete(repeated, self._born.admit(rule_keys(self._problem.items, children[repeated])))
                children[repeated] = breeder.varied(children[repeated])
        return children

    def _score(self, genes: np.ndarray) -> np.ndarray:
        rules = self._problem.counted(in_order(genes.reshape(-1, genes.shape[2])))
        self.archive.offer(rules)
        self._scored += len(rules)
        return np.where(rules.lengths > 1, rules.fitness(self._problem.settings), 0).reshape(2, -1)

    def _exchange(self) -> None:
        """The populations swap their best, and a random number of others."""
        size = self._genes.shape[1]
        count = 1 + self._rng.integers(int(_MOST_MIGRANTS * size) + 1)
        turns = self._rng.random(self._fitness.shape)
        turns[[0, 1], self._fitness.argmax(axis=1)] = -1
        one, other = np.argsort(turns, axis=1)[:, :count]
        for values in self._genes, self._fitness:
            values[0, one], values[1, other] = values[1, other], values[0, one]

    def _extend(self, extender: Extender) -> None:
        """Each population's best is put up for extension, and the best extensions replace the explorers' worst."""
        leaders = self._problem.counted(in_order(self._genes[[0, 1], self._fitness.argmax(axis=1)]))
        extender.propose(leaders.items, leaders.information)
        found = extender.step()
        fitness = found.fitness(self._problem.settings)
        best = np.argsort(-fitness, kind="stable")[: int(_MOST_MIGRANTS * self._genes.shape[1])]
        worst = np.argsort(self._fitness[0], kind="stable")[: len(best)]
        self._genes[0, worst], self._fitness[0, worst] = found.items[best], fitness[best]


def evolve(problem: Problem, adaptive: bool) -> Rules:
    if not len(problem.consequents):
        return problem.no_rules()
    evolution, generations = Evolution(problem, adaptive, enhanced=adaptive), problem.settings.generations
    for generation in range(1, generations + 1):
        evolution.advance()
        problem.progress(0.8 * generation / generations)
    return evolution.archive.rules()
