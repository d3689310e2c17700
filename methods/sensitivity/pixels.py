"""Labelled pixels, and networks fitted to them, as every step here takes them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..network.backpropagation import Batch, make_batch, padded
from ..network.network import Network
from ..network.splits import thin

MOST_PIXELS = 3_000
_MOST_VALUES = 600_000  # pixels × (bands + 2 classes), to which the time of a training step is proportional


@dataclass(frozen=True)
class Pixels:
    values: np.ndarray  # (pixels, bands)
    classes: np.ndarray  # from 0
    groups: np.ndarray  # near copies, such as one polygon's pixels
    blocks: np.ndarray  # what a validation fold keeps whole
    weights: np.ndarray  # how many labelled pixels each stands for
    class_count: int

    @property
    def bands(self) -> int:
        return self.values.shape[1]

    def where(self, chosen: np.ndarray) -> Pixels:
        arrays = self.values, self.classes, self.groups, self.blocks, self.weights
        values, classes, groups, blocks, weights = (array[chosen] for array in arrays)
        return Pixels(values, classes, groups, blocks, weights, self.class_count)

    def with_bands(self, chosen: np.ndarray) -> Pixels:
        return replace(self, values=self.values[:, chosen])

    def thinned(self) -> Pixels:
        """Few enough to train many networks on. The largest classes give up pixels, and the rest gain weight.

        The seed has no say in which: it changes the training, and never the data.
        """
        limit = min(MOST_PIXELS, _MOST_VALUES // (self.bands + 2 * self.class_count))
        kept, weights = thin(self.classes, max(limit, 1000, 10 * self.class_count), np.random.default_rng(0))
        return replace(self.where(kept), weights=self.weights[kept] * weights)

    def standardised(self, like: Pixels | None = None) -> Pixels:
        """Each band in standard deviations from its mean, here or in `like`."""
        known = (like or self).values.astype(np.float64)
        spread = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), np.inf)
        return replace(self, values=(self.values - known.mean(axis=0)) / spread)

    def batch(self) -> Batch:
        return make_batch(self.values, self.classes, self.weights, self.class_count)

    def class_means(self, rows: np.ndarray) -> np.ndarray:
        """(rows, pixels) averaged to (rows, classes). A class with no pixel gets 0."""
        totals = np.zeros((self.class_count, len(rows)))
        np.add.at(totals, self.classes, (rows * self.weights).T)
        return totals.T / np.maximum(self.class_weights(), 1e-300)

    def class_weights(self) -> np.ndarray:
        return np.bincount(self.classes, self.weights, self.class_count)


def splits(folds: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each fold's training and held-out pixels. With one pixel a class there is no fold, and only the fit is left."""
    everything = np.ones(len(folds), bool)
    return [(folds != fold, folds == fold) for fold in range(folds.max() + 1)] or [(everything, everything)]


def as_network(weights: np.ndarray, inputs: int, class_count: int) -> Network:
    """Back-propagation's weight matrix as a network of standardised inputs."""
    weights = weights.astype(np.float64)
    outward = weights[:, padded(inputs + 1) :][:, :class_count].T
    inward, thresholds = weights[:-1, :inputs], weights[:-1, inputs]
    return Network(np.zeros(inputs), np.ones(inputs), inward, thresholds, outward[:, :-1], outward[:, -1])
