"""The immune genetic search over size, decay, muted inputs and weights, and the simple one that it is compared with."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from ..genetic import operators
from .antibody import USUAL_DECAY, Antibody, Antigen, cross, mutate, vaccinate
from .settings import Optimiser, SearchSettings

BURST = 40  # steps of back-propagation in a generation
CROWDING = 0.01  # ε, relative to the mean fitness

# Held-out accuracy is noisy, and the best of many trials is partly lucky. Any departure must pay for itself.
SIZE_COST = 0.01  # of filling the whole budget of hidden units with one network
DECAY_COST = 0.008  # of each doubling or halving of the usual decay
MUTING_COST = 0.02
ENOUGH_GROUPS = 100  # polygons or patches, for which those costs are set
MOST_DOUBT = 5.0


@dataclass(frozen=True)
class Generation:
    best: float  # held-out accuracy of the fittest antibody
    mean: float
    vaccinated: int


def unit_budget(inputs: int) -> int:
    """Hidden units for a whole committee. Mapping costs in proportion to them, and few bands need few."""
    return min(max(42, inputs**2 // 5), 250)


def usual_size(inputs: int, settings: SearchSettings) -> int:
    return min(settings.max_hidden, unit_budget(inputs) // 3)


def doubt_of(groups: int) -> float:
    """How many times the usual variance a held-out accuracy has, if it comes from so few groups."""
    return float(np.clip(ENOUGH_GROUPS / groups, 1, MOST_DOUBT))


def mapper(executor: Executor | None) -> Callable[..., Iterable]:
    return executor.map if executor else map


class Search:
    """Random numbers are drawn on the calling thread alone, so the pool cannot change the result."""

    def __init__(
        self,
        antigen: Antigen,
        settings: SearchSettings,
        may_mute: bool,
        rng: np.random.Generator,
        executor: Executor | None = None,
        doubt: float = 1.0,
    ) -> None:
        self._doubt = doubt
        self._antigen = antigen
        self._settings = settings
        self._may_mute = may_mute
        self._rng = rng
        self._map = mapper(executor)
        self._immune = settings.optimiser is Optimiser.IMMUNE

    def run(self, progress: Progress) -> tuple[Antibody, list[Generation]]:
        population = self._mature(self._founders(), 2 * BURST)
        history = []
        for generation in range(self._settings.generations):
            progress((generation + 1) / (self._settings.generations + 1))
            population = self._next_generation(population)
            vaccinated = self._vaccinate(population) if self._immune else 0
            mean = float(np.mean([antibody.accuracy for antibody in population]))
            history.append(Generation(max(population, key=self.fitness).accuracy, mean, vaccinated))
        return max(population, key=self.fitness), history

    def fitness(self, antibody: Antibody) -> float:
        return float(
            antibody.accuracy
            - SIZE_COST * antibody.hidden / unit_budget(self._antigen.inputs)
            - self._doubt * DECAY_COST * abs(np.log2(antibody.decay / USUAL_DECAY))
            - self._doubt * MUTING_COST * antibody.muted.any()
        )

    def _founders(self) -> list[Antibody]:
        """The usual design, and others spread evenly over the logarithms of size and decay."""
        others, largest = self._settings.population - 1, self._settings.max_hidden
        usual = usual_size(self._antigen.inputs, self._settings)
        sizes = self._rng.permutation(np.geomspace(max(1, usual / 4), largest, others).round().astype(int))
        decays = USUAL_DECAY * np.geomspace(1 / 8, 16, others)
        designs = zip([usual, *sizes], [USUAL_DECAY, *decays], strict=True)
        return [self._antigen.newborn(hidden, decay, self._rng) for hidden, decay in designs]

    def _next_generation(self, population: list[Antibody]) -> list[Antibody]:
        fitness = np.array([self.fitness(antibody) for antibody in population])
        sample = operators.universal_sample if self._immune else operators.roulette_sample
        chosen = sample(operators.ranks(fitness), len(population), self._rng)
        pairs = zip(chosen, np.roll(chosen, 1), strict=True)
        children = self._mature([self._breed(population, fitness, own, mate) for own, mate in pairs], BURST)
        if self._immune:
            children = [
                max(child, population[parent], key=self.fitness) for child, parent in zip(children, chosen, strict=True)
            ]
        children.sort(key=self.fitness, reverse=True)
        if self.fitness(children[0]) < fitness.max():
            children = [population[fitness.argmax()], *children[:-1]]
        return children

    def _breed(self, population: list[Antibody], fitness: np.ndarray, own: int, mate: int) -> Antibody:
        crossover, mutation = operators.CROSSOVER_RATE, operators.MUTATION_RATE
        if self._immune:
            crossover = float(operators.crossover_rate(max(fitness[own], fitness[mate]), fitness))
            mutation = float(operators.mutation_rate(fitness[own], fitness))
        child = population[own]
        if self._rng.random() < crossover:
            child = cross(child, population[mate], self._rng.uniform(0, 0.5))
        return mutate(child, mutation, self._antigen, self._settings.max_hidden, self._may_mute, self._rng)

    def _vaccinate(self, ranked: list[Antibody]) -> int:
        """Once the population has crowded together, treat its worst quarter in place. Returns how many were treated."""
        if not operators.has_converged(np.array([self.fitness(antibody) for antibody in ranked]), CROWDING):
            return 0
        patients = range(len(ranked) - len(ranked) // 4, len(ranked))
        treated = [vaccinate(ranked[i], ranked[0], self._antigen, self._settings.max_hidden) for i in patients]
        for i, antibody in zip(patients, self._mature(treated, BURST), strict=True):
            ranked[i] = max(ranked[i], antibody, key=self.fitness)
        return len(patients)

    def _mature(self, antibodies: list[Antibody], steps: int) -> list[Antibody]:
        return list(self._map(lambda antibody: self._antigen.mature(antibody, steps), antibodies))
