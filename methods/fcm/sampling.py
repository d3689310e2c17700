"""A weighted sample of a large scene, which keeps what is rare (a coreset, after Bachem, Lucic & Krause)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...kernel import kernel
from .clusters import nearest
from .points import Points, plain
from .start import landmarks

_LANDMARKS = 16


class Draw(NamedTuple):
    values: np.ndarray  # (bands, points)
    says: np.ndarray  # each one's weight in the fit, from 0 to 1
    chances: np.ndarray  # that each had of being drawn
    lots: np.ndarray  # uniform from 0 to 1, for thinning further
    pixels: np.ndarray  # row × width + column

    def part(self, chosen: np.ndarray) -> Draw:
        return Draw(*(each[..., chosen] for each in self))


@dataclass(frozen=True)
class Sampler:
    """A pixel's chance has three equal parts: an even one, one for its landmark's rarity, one for its distance."""

    landmarks: np.ndarray
    chances: np.ndarray  # by landmark
    per_distance: float
    seed: int

    @staticmethod
    def of(glance: Points, share: float, seed: int) -> Sampler:
        """One that draws about `share` of a scene that looks like `glance`."""
        chosen, owners, distances = landmarks(glance, _LANDMARKS, np.random.default_rng(seed))
        rarity = len(owners) / len(chosen) / np.maximum(np.bincount(owners, minlength=len(chosen)), 1)
        return Sampler(chosen, share / 3 * (1 + rarity), share / 3 / max(distances.mean(dtype=float), 1e-20), seed)

    def draw(self, values: np.ndarray, says: np.ndarray, first: int, stride: int) -> Draw:
        """From (bands, height, width) values with NaN where missing; `first` and `stride` number their pixels."""
        flat = values.reshape(len(values), -1)
        owners, distances = nearest(flat, self.landmarks)
        places, found = np.empty(len(owners), np.int64), np.empty((2, len(owners)), np.float32)
        numbering = first + (self.seed << 32) * 977 % 2**62, stride, values.shape[2]
        count = _draw(owners, distances, plain(self.chances), self.per_distance, *numbering, places, found)
        places = places[:count]
        pixels = _pixel_numbers(places, first, stride, values.shape[2])
        return Draw(flat[:, places], says.take(places), found[0, :count].copy(), found[1, :count].copy(), pixels)


def draw_all(values: np.ndarray, says: np.ndarray, first: int, stride: int) -> Draw:
    flat = values.reshape(len(values), -1)
    places = np.flatnonzero(~np.isnan(flat[0]))
    pixels = _pixel_numbers(places, first, stride, values.shape[2])
    lots = pixels * 0.6180339887498949 % 1  # evenly spread, should there be more pixels than expected
    return Draw(flat[:, places], says.take(places), np.ones(len(places), np.float32), lots, pixels)


def _pixel_numbers(places: np.ndarray, first: int, stride: int, width: int) -> np.ndarray:
    return first + places + places // width * (stride - width)


class Reservoir:
    """Collects draws, and halves every chance whenever it holds more than `most`. Their order makes no difference."""

    def __init__(self, most: int) -> None:
        self._most, self._bar = most, 1.0
        self._draws: list[Draw] = []

    def add(self, draw: Draw) -> None:
        self._draws.append(draw.part(draw.lots <= self._bar))
        while sum(len(each.lots) for each in self._draws) > self._most:
            self._bar /= 2
            self._draws = [each.part(each.lots <= self._bar) for each in self._draws]

    def points(self) -> tuple[Points, Points]:
        """Weighted by area, and by say in the fit."""
        whole = Draw(*(np.concatenate(each, axis=-1) for each in zip(*self._draws, strict=True)))
        whole = whole.part(np.argsort(whole.pixels, kind="stable"))
        by_area = Points.of(whole.values, 1 / (whole.chances * self._bar), np.ones(len(whole.lots)))
        return by_area, Points.of(by_area.values, by_area.weights * whole.says, whole.says)


@kernel
def _draw(
    owners: np.ndarray,
    distances: np.ndarray,
    chances: np.ndarray,
    per_distance: float,
    first: int,
    stride: int,
    width: int,
    places: np.ndarray,
    found: np.ndarray,
) -> int:
    count = 0
    for row in range(len(owners) // width):
        for column in range(width):
            place = row * width + column
            # A hash of the pixel's number, so that its lot is the same in whichever block it lies
            state = np.uint64(first + row * stride + column + 1) * np.uint64(0x9E3779B97F4A7C15)
            state = (state ^ (state >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
            state = (state ^ (state >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
            lot = np.int64(state >> np.uint64(11)) * 2.0**-53
            chance = chances[owners[place]] + per_distance * distances[place]
            if lot < chance < np.inf:  # a missing pixel is infinitely far
                chance = min(chance, 1.0)
                places[count], found[0, count], found[1, count] = place, chance, lot / chance
                count += 1
    return count
