"""Weighted points: what the clustering iterates over in place of pixels."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from ...kernel import kernel


@dataclass(frozen=True)
class Points:
    values: np.ndarray  # (bands, points) float32, all finite
    weights: np.ndarray  # (points,) float32, the pixels that each stands for
    seen: np.ndarray  # (points,) float32, how many of those were looked at; fewer in a sample

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray | None = None, seen: np.ndarray | None = None) -> Points:
        weights = plain(np.ones(values.shape[1]) if weights is None else weights)
        return cls(plain(values), weights, weights if seen is None else plain(seen))

    def __len__(self) -> int:
        return len(self.weights)

    @functools.cached_property
    def variance(self) -> float:
        """Summed over the bands."""
        return float(sum(_variance(band, self.weights) for band in self.values))

    def distinct(self, steps: np.ndarray | None = None) -> Points:
        """Equal points as one, in the order in which they first occur.

        With a step for each band, points that round to the same multiples are equal, and their mean stands for them.
        """
        keys = self.values + np.float32(0)  # makes −0 equal to 0
        rounded = [] if steps is None else [(band, step) for band, step in enumerate(steps.tolist()) if step > 0]
        for band, step in rounded:
            keys[band] = np.floor(keys[band] / step)
        owners = np.empty(len(self), np.int32)
        _first_equal(keys.view(np.uint32), np.full(1 << (2 * len(self)).bit_length(), -1, np.int32), owners)
        first = np.flatnonzero(owners == np.arange(len(self)))
        weights, seen = (np.bincount(owners, amounts)[first] for amounts in (self.weights, self.seen))
        values = self.values[:, first]
        for band, _ in rounded:
            values[band] = np.bincount(owners, self.values[band].astype(float) * self.weights)[first] / weights
        return Points.of(values, weights, seen)


def plain(array: np.ndarray) -> np.ndarray:
    """The one kind of array that the kernels are compiled for."""
    return np.require(array, np.float32, ["C", "W"])


@kernel
def _first_equal(bits: np.ndarray, slots: np.ndarray, owners: np.ndarray) -> None:
    last_slot = len(slots) - 1
    for point in range(bits.shape[1]):
        key = np.uint64(0)
        for band in range(len(bits)):
            key = (key ^ np.uint64(bits[band, point])) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> np.uint64(32)
        slot = np.int64(key) & last_slot
        while slots[slot] >= 0:
            band = 0
            while band < len(bits) and bits[band, point] == bits[band, slots[slot]]:
                band += 1
            if band == len(bits):
                break
            slot = (slot + 1) & last_slot
        if slots[slot] < 0:
            slots[slot] = point
        owners[point] = slots[slot]


@kernel(fastmath=True)
def _variance(values: np.ndarray, weights: np.ndarray) -> float:
    mass = first = second = 0.0
    for point in range(len(values)):
        deviation = np.float64(values[point]) - values[0]
        mass += weights[point]
        first += weights[point] * deviation
        second += weights[point] * deviation * deviation
    return max(0.0, second / mass - (first / mass) ** 2)
