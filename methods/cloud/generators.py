"""The normal cloud, and the generators between it and its drops."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# The doubt given to a score that stands alone: two inspectors commonly differ by a few points.
LONE_EN, LONE_HE = 3.0, 0.3


class Cloud(NamedTuple):
    ex: float  # expectation
    en: float = 0.0  # entropy: the spread
    he: float = 0.0  # hyper-entropy: the spread of the spread


def forward(cloud: Cloud, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Drops and their memberships. En′ is drawn first; in the paper's order He would have no effect."""
    entropies = np.abs(rng.normal(cloud.en, cloud.he, count))
    deviates = rng.standard_normal(count)
    return cloud.ex + entropies * deviates, np.where(entropies > 0, np.exp(-(deviates**2) / 2), 1.0)


def backward(drops: ArrayLike) -> Cloud:
    drops = np.asarray(drops, float)
    ex = float(drops.mean())
    if len(drops) == 1:
        return Cloud(ex, LONE_EN, LONE_HE)
    if drops.min() == drops.max():  # exactly, since a rounding error in En would count as a weight
        return Cloud(float(drops[0]))
    en = math.sqrt(math.pi / 2) * float(np.abs(drops - ex).mean())
    return Cloud(ex, en, math.sqrt(max(0.0, drops.var(ddof=1) - en**2)))
