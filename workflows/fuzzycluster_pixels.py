"""A scene's pixels as the clustering sees them, and as weighted points."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import Message
from ..geodata.blocks import Work, windows
from ..geodata.grid import Window
from ..geodata.stack import Stack
from ..geodata.survey import informative_bands, require_pixels, survey, with_extremes
from ..methods.fcm.neighbourhood import Neighbourhood, Noise, measure_noise
from ..methods.fcm.points import Points
from ..methods.fcm.sampling import Draw, Reservoir, Sampler, draw_all
from ..methods.fcm.settings import Scaling

MOST_POINTS = 1 << 20  # up to this many pixels, and this many values, every pixel is fitted on
MOST_VALUES = 1 << 23
CHANNELS = ("red", "green", "blue")
_OTHER_UNITS = 100  # how many times larger one band's values are than another's
_LARGEST = 1e12  # float32 must hold its square, times a weight
_PATCHES = 24
_PATCH = 64  # pixels a side
_NOISE_VALUES = 1 << 20


@dataclass(frozen=True)
class Pixels:
    stack: Stack
    palette: np.ndarray | None = None  # (3, entries), where the one band holds indices of colours
    gains: np.ndarray | None = None  # (bands,)
    neighbourhood: Neighbourhood | None = None

    @property
    def bands(self) -> int:
        return len(self.stack.bands) if self.palette is None else len(CHANNELS)

    def windows(self, extra_depth: int = 0) -> list[Window]:
        return windows(self.stack.grid, 2 * self.bands + extra_depth, self.stack.readers[0].stored)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """(bands, height, width), with NaN in every band of a missing pixel; and each pixel's say in the fit."""
        values, valid = self.stack.read(window.grown(self.neighbourhood.passes) if self.neighbourhood else window)
        values = self.converted(values)
        if not valid.all():
            np.copyto(values, np.nan, where=~valid)
        return self.neighbourhood.filter(values) if self.neighbourhood else (values, valid)

    def converted(self, values: np.ndarray) -> np.ndarray:
        """Stored values, bands first, in the clustering's units. They may be overwritten."""
        if self.palette is not None:
            values = self.palette.take(np.nan_to_num(values[0]).astype(np.intp), axis=1, mode="clip")
        if self.gains is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                values *= self.gains.reshape(-1, *[1] * (values.ndim - 1))
        if any(band.dtype.itemsize > 2 for band in self.stack.bands):
            np.clip(values, -_LARGEST, _LARGEST, out=values)
        return values


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    glance: Points  # an even sample, unfiltered
    places: np.ndarray  # of its pixels: row × width + column
    names: tuple[str, ...]  # of every band
    used: list[int]
    constants: np.ndarray  # each band's one value, if it was left out for that

    def stored(self, centres: np.ndarray) -> np.ndarray:
        """Centres in the bands' own units, with a column for every band."""
        whole = np.tile(self.constants, (len(centres), 1))
        whole[:, self.used] = centres / (1 if self.pixels.gains is None else self.pixels.gains)
        return whole


def open_scene(stack: Stack, scaling: Scaling, work: Work) -> Scene:
    seen = survey(stack, work.part(0, 0.5))
    require_pixels(stack, seen)
    used = informative_bands(stack, with_extremes(stack, seen, work.part(0.5, 1)), work.progress)
    constants, names = np.fmax.reduce(seen.values).astype(float), tuple(band.name for band in stack.bands)
    pixels, seen = Pixels(stack.subset(used)), seen.complete(used)
    if not len(seen.pixels):  # the bands may still share a little ground
        seen = survey(pixels.stack, work.part(1, 1), MOST_POINTS).complete()
        require_pixels(stack, seen)
    values = np.array(seen.values.T, np.float32, order="C")
    if len(stack.bands) == 1 and (colours := stack.bands[0].palette):
        palette = np.array([colours.get(index, (0, 0, 0)) for index in range(min(max(colours), 65535) + 1)], np.float32)
        pixels = replace(pixels, palette=np.ascontiguousarray(palette.T))
        names, used, constants = CHANNELS, [0, 1, 2], np.zeros(3)
    else:
        pixels = replace(pixels, gains=_gains(values.astype(float), scaling, work))
    return Scene(pixels, Points.of(pixels.converted(values)), seen.pixels, names, used, constants)


def _gains(values: np.ndarray, scaling: Scaling, work: Work) -> np.ndarray | None:
    spreads, sizes = values.std(axis=1), np.sqrt((values**2).mean(axis=1))
    varied = spreads > 0
    if not varied.any():
        return None
    if scaling is Scaling.AUTOMATIC and sizes[varied].max() > _OTHER_UNITS * sizes[varied].min():
        scaling = Scaling.STANDARDISE
        work.progress.note(Message("The bands' values differ so much in size that each was divided by its spread."))
    if scaling is Scaling.STANDARDISE:
        return (1 / np.where(varied, spreads, spreads.max())).astype(np.float32)
    if 1e-5 < spreads.max() < 1e7:
        return None
    return np.full(len(values), 2 ** -np.round(np.log2(spreads.max())), np.float32)  # exact, and keeps squares in range


def scene_noise(scene: Scene, work: Work) -> Noise | None:
    """From a few patches, spread over the pixels that have data."""
    places = scene.places[((0.5 + 0.618034 * np.arange(_PATCHES)) % 1 * len(scene.places)).astype(int)]
    rows, columns = np.array(np.divmod(places, scene.pixels.stack.grid.width)) // _PATCH * _PATCH
    patches = [Window(x, y, _PATCH, _PATCH) for y, x in sorted(set(zip(rows.tolist(), columns.tolist(), strict=True)))]
    found = work.map(partial(_differences, scene.pixels, _NOISE_VALUES // scene.pixels.bands // len(patches)), patches)
    across, down = (np.concatenate(each, axis=1) for each in zip(*found, strict=True))
    return measure_noise(across, down, scene.glance.variance)


def _differences(pixels: Pixels, most: int, window: Window) -> list[np.ndarray]:
    values = pixels.read(window)[0]
    valid, flat = ~np.isnan(values[0]), values.reshape(len(values), -1)
    across, down = valid.copy(), valid.copy()
    across[:, -1] = down[-1] = False
    across[:, :-1] &= valid[:, 1:]
    down[:-1] &= valid[1:]
    found = []
    for paired, step in (across, 1), (down, window.width):
        places = np.flatnonzero(paired)
        places = places[:: len(places) // most + 1]
        found.append(flat[:, places + step] - flat[:, places])
    return found


def gather_points(scene: Scene, seed: int, work: Work) -> tuple[Points, Points]:
    """Every pixel of a small scene; of a large one, a sample that keeps rare colours. Weighted by area, and by say."""
    pixels, most = scene.pixels, min(MOST_POINTS, MOST_VALUES // scene.pixels.bands)

    def gather(expected: float, work: Work) -> tuple[Points, Points]:
        sampler = Sampler.of(scene.glance, most / 2 / expected, seed) if expected > most else None
        reservoir = Reservoir(most)
        for draw in work.map(partial(_draw_block, pixels, sampler), pixels.windows()):
            reservoir.add(draw)
        return reservoir.points()

    by_area, by_say = gather(pixels.stack.grid.pixels, work)
    if pixels.stack.grid.pixels > most and len(by_area) < most // 16:  # most of the grid is empty or masked
        return gather(by_area.weights.sum(dtype=float), work.part(1, 1))
    return by_area, by_say


def _draw_block(pixels: Pixels, sampler: Sampler | None, window: Window) -> Draw:
    stride = pixels.stack.grid.width
    return (sampler.draw if sampler else draw_all)(*pixels.read(window), window.y * stride + window.x, stride)
