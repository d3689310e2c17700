"""A first look at the whole sheet: its overview, lighting, noise and colours."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...geodata.blocks import Work
from ...geodata.grid import Grid, Window
from ...geodata.picture import Picture
from ...methods.fcm.clusters import Clusters
from ...methods.plan.colours import SAME, cluster_colours
from ...methods.plan.filters import blurred, closed, highest, luma, opened, roughness, shrunk
from ...methods.plan.lighting import Lighting, flat_pixels, measure_lighting
from ...methods.plan.reading import Reading, noise_levels, usual_noise
from ...methods.plan.sizes import Sizes, overview_step

_BLOCK = 2048, 512  # wide, since a picture in strips is decoded once for each block across it
_NOISE_PATCH = 96
_PALEST_INK = 40.0
_RAREST_COLOUR = 12  # flat pixels of the overview


@dataclass(frozen=True)
class Sheet:
    picture: Picture
    lighting: Lighting
    reading: Reading

    def evened(self, window: Window) -> np.ndarray:
        grid = self.picture.grid
        return self.lighting.evened(self.picture.read(window), window.x, window.y, grid.width, grid.height)


@dataclass(frozen=True)
class Overview:
    colours: np.ndarray  # evenly lit
    step: int


def blocks_of(grid: Grid, step: int = 1) -> list[Window]:
    width, height = (side - side % step for side in _BLOCK)
    return [
        Window(x, y, min(width, grid.width - x), min(height, grid.height - y))
        for y in range(0, grid.height, height)
        for x in range(0, grid.width, width)
    ]


def look_over(picture: Picture, work: Work) -> tuple[Sheet, Overview]:
    grid = picture.grid
    step, sizes = overview_step(grid.width, grid.height), Sizes(math.sqrt(grid.pixels))
    pair = np.empty((2, 3, -(-grid.height // step), -(-grid.width // step)), np.uint8)
    windows, noises = blocks_of(grid, step), []
    for window, (part, patches) in zip(windows, work.map(partial(_look, picture, step, sizes), windows), strict=True):
        top, left = window.y // step, window.x // step
        pair[..., top : top + part.shape[2], left : left + part.shape[3]] = part
        noises += patches
    noise = usual_noise(np.reshape(noises, (-1, 4)))
    flat = flat_pixels(blurred(pair[0]), noise[2]) if noise[2] > SAME / 3 else flat_pixels(pair[0])
    lighting = measure_lighting(pair[0], flat)
    small, unruled = (lighting.evened(each, 0, 0, each.shape[2], each.shape[1]) for each in pair)
    noise *= 255 / lighting.paper.mean()
    black = min(_PALEST_INK, float(np.quantile(small[:, ::2].max(0), 1e-4)))
    reading = Reading.of(_palette(small, unruled, flat), noise.tolist(), black, sizes)
    return Sheet(picture, lighting, reading), Overview(small, step)


def _palette(overview: np.ndarray, unruled: np.ndarray, flat: np.ndarray) -> Clusters:
    """Of the flat fills, and of those that are flat once their hatching is taken away."""
    hatched = (highest(roughness(unruled), 1) < SAME) & (luma(unruled) - SAME / 2 > luma(overview))
    # Thin white lines are flat as well once the fills between them are taken away, but paler than those.
    hatched &= np.ptp(unruled, axis=0) >= np.ptp(overview, axis=0)
    hatched &= opened(closed(hatched, 2), 4)
    chosen = np.flatnonzero(flat | hatched)
    thinning = 1 + len(chosen) // 300_000
    colours = np.where(hatched, unruled, overview).reshape(3, -1)[:, chosen[::thinning]]
    return cluster_colours(colours, np.full(colours.shape[1], thinning), _RAREST_COLOUR)


def _look(picture: Picture, step: int, sizes: Sizes, window: Window) -> tuple[np.ndarray, list[list[float]]]:
    """The block shrunk, with and without its thin dark lines; and the noise of some patches."""
    colours = picture.read(window)
    unruled = np.array([closed(plane, 2 * sizes.line)[::step, ::step] for plane in blurred(colours)])
    patches = (
        colours[:, top : top + _NOISE_PATCH, left : left + _NOISE_PATCH]
        for top in range(0, window.height, 3 * _NOISE_PATCH)
        for left in range(0, window.width, 3 * _NOISE_PATCH)
    )
    # Paper may be burnt out to pure white, so the noise is that of the coloured patches.
    noises = [noise_levels(patch) for patch in patches if np.median(patch.min(0)) < 240]
    return np.array([shrunk(colours, step), unruled]), noises
