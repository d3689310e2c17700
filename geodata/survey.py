"""A quick look at a scene: a sample of its pixels, and a picture of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ..errors import Message, Refusal
from ..progress import Progress
from .blocks import Work
from .grid import Grid, Window
from .source import Band
from .stack import Stack

SURVEY_PIXELS = 100_000
_READ_VALUES, _READ_PIXELS = 1 << 24, 1 << 22  # a scene with more of either is surveyed in patches
_KEPT_VALUES = 5_000_000  # callers hold several float64 copies of them
_PATCHES = 48  # at the least
_PATCH_SIDE = 256
_BLANKED = 0.05


@dataclass(frozen=True)
class Survey:
    values: np.ndarray  # (pixels, bands), NaN where a band is missing; every pixel has some band
    pixels: np.ndarray  # row × width + column, rising

    def complete(self, bands: list[int] | None = None) -> Survey:
        """The pixels that have all of these bands, with those bands alone."""
        values = self.values if bands is None else self.values[:, bands]
        whole = ~np.isnan(values).any(axis=1)
        return Survey(values[whole], self.pixels[whole])

    def centres(self, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        return self.pixels % grid.width + 0.5, self.pixels // grid.width + 0.5


def lots(pixels: np.ndarray, seed: int = 0) -> np.ndarray:
    """A uniform number in [0, 1) for each pixel (SplitMix64), the same in whichever block it is drawn."""
    state = (pixels.astype(np.uint64) + np.uint64((seed * 0x632BE59BD9B4E019 + 1) % 2**64)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (state >> np.uint64(11)) / 2.0**53


def survey(stack: Stack, work: Work, count: int = SURVEY_PIXELS, dtype: DTypeLike = np.float32) -> Survey:
    """About `count` pixels from all over the scene, or all of them if it has no more."""
    readable = min(_READ_PIXELS, _READ_VALUES // len(stack.bands))
    count = min(count, _KEPT_VALUES // len(stack.bands))
    if stack.grid.pixels > max(readable, count):
        found = _draw(stack, _patches(stack, readable), work, count, dtype)
        if len(found.pixels) >= count // 10:
            return found
    return _draw(stack, stack.windows(), work, count, dtype)


def _patches(stack: Stack, pixels: int) -> list[Window]:
    """Stored tiles or strips, spread evenly (Roberts's R2 sequence), since each is decoded whole."""
    grid, (width, height) = stack.grid, stack.readers[0].stored
    if width < grid.width:
        width, height = min(width, _PATCH_SIDE), min(height, _PATCH_SIDE)
    else:
        width, height = grid.width, max(1, min(height, _PATCH_SIDE**2 // grid.width))
    steps = np.arange(min(1024, max(_PATCHES, pixels // (width * height))))
    xs = ((0.5 + steps * 0.7548776662) % 1 * grid.width // width * width).astype(int)
    ys = ((0.5 + steps * 0.5698402910) % 1 * grid.height // height * height).astype(int)
    return [Window(x, y, width, height) for y, x in sorted(set(zip(ys.tolist(), xs.tolist(), strict=True)))]


def _draw(stack: Stack, windows: list[Window], work: Work, count: int, dtype: DTypeLike) -> Survey:
    """The pixels whose lots lie under a bar, which falls whenever too many have been kept."""
    parts: list[tuple[Survey, np.ndarray]] = []
    bar = 1.0
    for part, drawn, own_bar in work.map(partial(_draw_block, stack, count, dtype), windows):
        bar = min(bar, own_bar)
        parts.append((part, drawn))
        if sum(len(drawn) for _, drawn in parts) > 2 * count:
            parts, bar = _lowest(parts, bar, count)
    ((found, _),) = _lowest(parts, bar, count)[0]
    order = np.argsort(found.pixels)
    return Survey(found.values[order], found.pixels[order])


def _draw_block(stack: Stack, most: int, dtype: DTypeLike, window: Window) -> tuple[Survey, np.ndarray, float]:
    values = stack.read_bands(window, dtype).reshape(len(stack.bands), -1)
    inside = np.flatnonzero(~np.isnan(values).all(axis=0))
    pixels = window.pixels_in(stack.grid, inside)
    drawn = lots(pixels)
    bar = float(np.partition(drawn, most)[most]) if len(drawn) > most else 1.0
    kept = drawn < bar
    return Survey(values[:, inside[kept]].T, pixels[kept]), drawn[kept], bar


def _lowest(
    parts: list[tuple[Survey, np.ndarray]], bar: float, count: int
) -> tuple[list[tuple[Survey, np.ndarray]], float]:
    drawn = np.concatenate([drawn for _, drawn in parts])
    if len(drawn) > count:
        bar = min(bar, float(np.partition(drawn, count)[count]))
    kept = drawn < bar
    values = np.concatenate([part.values for part, _ in parts])[kept]
    pixels = np.concatenate([part.pixels for part, _ in parts])[kept]
    return [(Survey(values, pixels), drawn[kept])], bar


def require_pixels(stack: Stack, found: Survey) -> None:
    if not len(found.pixels):
        raise Refusal(
            "“{name}” has no valid pixel. Check its nodata value, and the mask and exclusions.", name=stack.name
        )


def with_extremes(stack: Stack, seen: Survey, work: Work) -> Survey:
    """A band that is constant in a sample may yet hold a small class, so such bands are read in full."""
    suspects = np.flatnonzero(~(np.fmax.reduce(seen.values) > np.fmin.reduce(seen.values)))
    if not len(suspects) or len(seen.pixels) == stack.grid.pixels:
        return seen
    bands = stack.subset(suspects.tolist())
    found = np.concatenate(list(work.map(partial(_extremes, bands, seen.values.dtype), bands.windows())))
    rows = seen.values[[0, 0]]
    rows[:, suspects] = np.fmin.reduce(found), np.fmax.reduce(found)
    return Survey(np.concatenate([rows, seen.values]), np.concatenate([seen.pixels[[0, 0]], seen.pixels]))


def _extremes(stack: Stack, dtype: DTypeLike, window: Window) -> np.ndarray:
    values = stack.read_bands(window, dtype).reshape(len(stack.bands), -1)
    return np.array([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])


def informative_bands(stack: Stack, found: Survey, progress: Progress) -> list[int]:
    """The bands to fit on. The rest are named in the log, as are those that blank the others."""
    bands = varying_bands(stack, found, progress)
    way_out = Message("To cover it, leave that out of BANDS or EXTRA.")
    name_blanking_bands([stack.bands[index] for index in bands], np.isnan(found.values[:, bands]), way_out, progress)
    return bands


def varying_bands(stack: Stack, found: Survey, progress: Progress) -> list[int]:
    require_pixels(stack, found)
    varied = np.fmax.reduce(found.values) > np.fmin.reduce(found.values)
    if not varied.any():
        raise Refusal("Every band of “{name}” is constant or empty. Choose another raster.", name=stack.name)
    if not varied.all():
        names = ", ".join(band.name for band, used in zip(stack.bands, varied, strict=True) if not used)
        progress.warn(Message("Bands left out because they are constant or empty: {names}.", names=names))
    return np.flatnonzero(varied).tolist()


def name_blanking_bands(bands: Sequence[Band], missing: np.ndarray, way_out: Message, progress: Progress) -> None:
    """`missing` is (pixels, bands). Bands with the same gaps, as those of one file, are judged together."""
    if not missing.any():
        return
    groups: dict[bytes, list[int]] = {}
    for index, column in enumerate(np.packbits(missing, axis=0).T):
        groups.setdefault(column.tobytes(), []).append(index)
    gaps = missing.sum(axis=1)
    for group in groups.values():
        blanked = np.count_nonzero(missing[:, group[0]] & (gaps == len(group)))
        share = blanked / (blanked + np.count_nonzero(gaps == 0) or 1)
        is_the_scene = len(group) == len(bands) or (group[0] == 0 and len(group) > 1)  # whose collar is no fault
        if share > _BLANKED and not is_the_scene:
            progress.warn(
                Message(
                    "Band {numbers} of “{layers}” ({names}) has no data on {share:.0%} of the area that the other "
                    "bands cover, so that area gets no result. {way_out}",
                    numbers=", ".join(str(bands[index].number) for index in group),
                    layers="”, “".join(dict.fromkeys(bands[index].layer for index in group)),
                    names=", ".join(bands[index].name for index in group),
                    share=share,
                    way_out=way_out,
                )
            )


def thumbnail(stack: Stack, work: Work, side: int = 900) -> np.ndarray:
    """Every n-th pixel, as (bands, height, width) with NaN where missing, turned so that north is up."""
    grid = stack.grid
    step = math.ceil(max(grid.width, grid.height) / side)
    picture = np.empty((len(stack.bands), -(-grid.height // step), -(-grid.width // step)))
    windows = stack.windows()
    for window, part in zip(windows, work.map(partial(_thin_block, stack, step), windows), strict=True):
        top, left = -(-window.y // step), -(-window.x // step)
        picture[:, top : top + part.shape[1], left : left + part.shape[2]] = part
    return picture[:, ::-1] if grid.transform[5] > 0 else picture


def _thin_block(stack: Stack, step: int, window: Window) -> np.ndarray:
    values, valid = stack.read(window, np.result_type(np.float32, *(band.dtype for band in stack.bands)))
    rows, columns = slice(-window.y % step, None, step), slice(-window.x % step, None, step)
    return np.where(valid[rows, columns], values[:, rows, columns], np.nan)
