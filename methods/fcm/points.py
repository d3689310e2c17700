"""Weighted points: what the clustering iterates over in place of pixels."""

from __future__ import annotations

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

    def mean(self) -> np.ndarray:
        return np.array([np.average(band.astype(float), weights=self.weights) for band in self.values])

    def variance(self) -> float:
        """Summed over the bands."""
        deviations = (band - mean for band, mean in zip(self.values, self.mean()[:, None], strict=True))
        return float(sum(np.average(deviation**2, weights=self.weights) for deviation in deviations))

    def distinct(self) -> Points:
        """Equal points as one, in the order in which they first occur."""
        owners = np.empty(len(self), np.int32)
        slots = np.full(1 << (2 * len(self)).bit_length(), -1, np.int32)
        _first_equal((self.values + np.float32(0)).view(np.uint32), slots, owners)  # adding 0 makes −0 equal to 0
        first = np.flatnonzero(owners == np.arange(len(self)))
        weights, seen = (np.bincount(owners, amounts)[first] for amounts in (self.weights, self.seen))
        return Points.of(self.values[:, first], weights, seen)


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
