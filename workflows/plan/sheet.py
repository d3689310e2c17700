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
from ...methods.plan.cells import Reading, noise_levels
from ...methods.plan.colours import cluster_colours
from ...methods.plan.filters import shrunk
from ...methods.plan.lighting import Lighting, flat_pixels, measure_lighting
from ...methods.plan.sizes import Sizes, overview_step

_BLOCK = 2048, 512  # wide, since a picture in strips is decoded once for each block across it
_NOISE_PATCH = 96
_RAREST_COLOUR = 12  # flat pixels of the overview


@dataclass(frozen=True)
class Sheet:
    picture: Picture
    lighting: Lighting
    reading: Reading
    palette: Clusters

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
    step = overview_step(grid.width, grid.height)
    small = np.empty((3, -(-grid.height // step), -(-grid.width // step)), np.uint8)
    windows, noises = blocks_of(grid, step), []
    for window, (part, noise) in zip(windows, work.map(partial(_look, picture, step), windows), strict=True):
        top, left = window.y // step, window.x // step
        small[:, top : top + part.shape[1], left : left + part.shape[2]] = part
        noises += noise
    flat = flat_pixels(small)
    lighting = measure_lighting(small, flat)
    small = lighting.evened(small, 0, 0, small.shape[2], small.shape[1])
    thinning = 1 + int(flat.sum()) // 300_000
    colours = small[:, flat][:, ::thinning]
    palette = cluster_colours(colours, np.full(colours.shape[1], thinning), _RAREST_COLOUR)
    # Paper may be burnt out to pure white, so the noise is that of the coloured patches.
    noise = np.median(noises, axis=0) * 255 / lighting.paper.mean() if noises else np.zeros(3)
    reading = Reading.of(palette, noise.tolist(), Sizes(math.sqrt(grid.pixels)))
    return Sheet(picture, lighting, reading, palette), Overview(small, step)


def _look(picture: Picture, step: int, window: Window) -> tuple[np.ndarray, list[list[float]]]:
    colours = picture.read(window)
    patches = (
        colours[:, top : top + _NOISE_PATCH, left : left + _NOISE_PATCH]
        for top in range(0, window.height, 3 * _NOISE_PATCH)
        for left in range(0, window.width, 3 * _NOISE_PATCH)
    )
    return shrunk(colours, step), [noise_levels(patch) for patch in patches if np.median(patch.min(0)) < 240]
