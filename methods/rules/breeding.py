"""One generation of one population. A chromosome is a rule: a gene for the consequent, then one for each condition."""

from __future__ import annotations

import numpy as np

from ..genetic import operators
from .items import ANYTHING
from .problem import Problem


class Breeder:
    """The traditional operators: roulette selection, fixed rates, one-point crossover and random new genes."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, rng

    def founders(self) -> np.ndarray:
        """Two conditions on average, since a long random rule applies nowhere."""
        shape = self.problem.settings.population, self.problem.length
        return self._repaired(self._random_genes(shape, blank=max(0.3, 1 - 2 / (shape[1] - 1))))

    def children(self, genes: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        own = self._select(fitness)
        mates = np.roll(own, 1)
        crossing, mutating = self._rates(fitness[own], fitness[mates], fitness)
        crossed = self.rng.random(len(own)) < crossing
        children = np.where(crossed[:, None] & self._from_mate(genes[own]), genes[mates], genes[own])
        mutated = self.rng.random(children.shape) < mutating[:, None]
        return self._repaired(np.where(mutated, self._mutants(children), children))

    def varied(self, genes: np.ndarray) -> np.ndarray:
        """Each with one gene mutated."""
        chosen = np.arange(genes.shape[1]) == self.rng.integers(genes.shape[1], size=(len(genes), 1))
        return self._repaired(np.where(chosen, self._mutants(genes), genes))

    def _select(self, fitness: np.ndarray) -> np.ndarray:
        return operators.roulette_sample(fitness, len(fitness), self.rng)

    def _rates(self, own: np.ndarray, mates: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.full(len(own), operators.CROSSOVER_RATE), np.full(len(own), operators.MUTATION_RATE)

    def _from_mate(self, genes: np.ndarray) -> np.ndarray:
        return np.arange(genes.shape[1]) >= self.rng.integers(1, genes.shape[1], (len(genes), 1))

    def _mutants(self, genes: np.ndarray) -> np.ndarray:
        return self._random_genes(genes.shape, blank=0.3)

    def _random_genes(self, shape: tuple[int, ...], blank: float) -> np.ndarray:
        genes = self.rng.choice(self.problem.conditions, shape)
        genes[self.rng.random(shape) < blank] = ANYTHING
        genes[:, 0] = self.rng.choice(self.problem.consequents, len(genes))
        return genes

    def _repaired(self, genes: np.ndarray) -> np.ndarray:
        """An attribute stands in a rule once: later genes on it are blanked."""
        attributes = self.problem.items.attribute[genes]
        earlier = np.tri(genes.shape[1], k=-1, dtype=bool)
        genes[((attributes[:, :, None] == attributes[:, None, :]) & earlier).any(axis=2)] = ANYTHING
        return genes


class _Adaptive(Breeder):
    def _select(self, fitness: np.ndarray) -> np.ndarray:
        return operators.universal_sample(operators.ranks(fitness), len(fitness), self.rng)

    def _rates(self, own: np.ndarray, mates: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return operators.crossover_rate(np.maximum(own, mates), fitness), operators.mutation_rate(own, fitness)


class Explorer(_Adaptive):
    """Uniform crossover, and any new gene."""

    def _from_mate(self, genes: np.ndarray) -> np.ndarray:
        return self.rng.random(genes.shape) < 0.5


class Refiner(_Adaptive):
    """A child takes one condition from its mate, and a mutant gene stays on its attribute."""

    def _from_mate(self, genes: np.ndarray) -> np.ndarray:
        return np.arange(genes.shape[1]) == self.rng.integers(1, genes.shape[1], (len(genes), 1))

    def _mutants(self, genes: np.ndarray) -> np.ndarray:
        conditions, attribute = self.problem.conditions, self.problem.items.attribute
        first, last = (np.searchsorted(attribute[conditions], attribute[genes], side) for side in ("left", "right"))
        siblings = conditions[first + (self.rng.random(genes.shape) * (last - first)).astype(int)]
        return np.where(genes == ANYTHING, self._random_genes(genes.shape, blank=0), siblings)
