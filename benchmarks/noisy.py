"""Synthetic noisy pictures whose true classes are known."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

COLOURS = np.array([(60, 110, 70), (200, 190, 90), (70, 100, 190), (190, 80, 70), (150, 150, 150), (120, 60, 150)])


def fields(side: int, classes: int = len(COLOURS), seed: int = 0, width: int = 32) -> np.ndarray:
    """Irregular fields about `width` pixels across, as (side, side) classes."""
    random = np.random.default_rng(seed)
    seeds = random.uniform(0, side, (max(classes, (side // width) ** 2), 2))
    return KDTree(seeds).query(np.indices((side, side)).transpose(1, 2, 0))[1] % classes


def picture(
    truth: np.ndarray, deviation: float = 0, specks: float = 0, seed: int = 0, colours: np.ndarray = COLOURS
) -> np.ndarray:
    """8-bit (bands, side, side), with Gaussian noise and a share of black and white specks."""
    random = np.random.default_rng(seed)
    values = colours.T[:, truth] + random.normal(0, deviation, (colours.shape[1], *truth.shape))
    lots = random.random(truth.shape)
    values[:, lots < specks] = 255 * (lots[lots < specks] < specks / 2)
    return np.rint(values).clip(0, 255).astype(np.uint8)


def wrong_share(clusters: np.ndarray, truth: np.ndarray) -> float:
    """Once each cluster is paired with the class that suits it best."""
    counts = np.zeros((clusters.max() + 1, truth.max() + 1))
    np.add.at(counts, (clusters.ravel(), truth.ravel()), 1)
    return float(1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / truth.size)
