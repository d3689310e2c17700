"""Selection, adaptive rates and crossover, for any genetic search. Higher fitness is better."""

import numpy as np

CROSSOVER_RATE = 0.9  # up to the mean fitness, and throughout a search with fixed rates
MUTATION_RATE = 0.1
BEST_CROSSOVER_RATE = 0.6  # of the fittest individual
BEST_MUTATION_RATE = 0.01


def ranks(fitness: np.ndarray) -> np.ndarray:
    """1 for the worst up to n for the best; equals share their mean rank. Selection on ranks ignores the scale."""
    ordered = np.sort(fitness)
    return (np.searchsorted(ordered, fitness, "left") + np.searchsorted(ordered, fitness, "right") + 1) / 2


def universal_sample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Stochastic universal sampling: each index comes as often as its weight deserves, to within one. Shuffled."""
    return rng.permutation(_spin(weights, (rng.random() + np.arange(count)) / count))


def roulette_sample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Independent draws in proportion to the weights."""
    return _spin(weights, rng.random(count))


def _spin(weights: np.ndarray, pointers: np.ndarray) -> np.ndarray:
    edges = np.cumsum(weights if weights.any() else np.ones(len(weights)))
    return np.searchsorted(edges[:-1], pointers * edges[-1], "right")


def crossover_rate(fitter_parent: np.ndarray | float, fitness: np.ndarray) -> np.ndarray:
    """Pc = 0.9 − 0.3 (f′ − mean)/(max − mean), and 0.9 below the mean."""
    return CROSSOVER_RATE - (CROSSOVER_RATE - BEST_CROSSOVER_RATE) * _lead(fitter_parent, fitness)


def mutation_rate(own: np.ndarray | float, fitness: np.ndarray) -> np.ndarray:
    """Pm = 0.1 − 0.09 (f − mean)/(max − mean), and 0.1 below the mean."""
    return MUTATION_RATE - (MUTATION_RATE - BEST_MUTATION_RATE) * _lead(own, fitness)


def _lead(own: np.ndarray | float, fitness: np.ndarray) -> np.ndarray:
    """0 up to the population's mean, 1 at its best. In a level population nobody leads."""
    mean, best = fitness.mean(), fitness.max()
    if best <= mean or best == fitness.min():
        return np.zeros(np.shape(own))
    return np.clip((own - mean) / (best - mean), 0, 1)


def linear_crossover(own: np.ndarray, mate: np.ndarray, share: float) -> np.ndarray:
    """The genes `share` of the way from `own` to `mate`."""
    return own + share * (mate - own)


def has_converged(fitness: np.ndarray, tolerance: float) -> bool:
    """Whether three quarters of the population lie within a relative `tolerance` of the mean fitness."""
    mean = fitness.mean()
    return bool(np.mean(np.abs(fitness - mean) <= tolerance * abs(mean)) >= 0.75)
