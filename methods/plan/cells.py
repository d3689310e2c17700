"""Cutting a block of the sheet into cells: patches of one colour, grown over ink until they meet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..fcm.clusters import Clusters
from . import kernels
from .colours import SAME
from .filters import blurred, closed, highest, luma, roughness
from .sizes import Sizes

_SMALLEST_SEED = 4  # pixels
_QUIET = 3.0  # the roughness of plain fill that needs no smoothing


class Cracks(NamedTuple):
    """Pixel sides between two cells. One starts at the corner (x, y) and runs down if `upright`, else to the right."""

    x: np.ndarray
    y: np.ndarray
    upright: np.ndarray
    before: np.ndarray  # the cell to the left, or above
    after: np.ndarray
    darkest: np.ndarray  # the luma of the pixels across it
    lightest: np.ndarray

    def subset(self, chosen: np.ndarray) -> Cracks:
        return Cracks(*(each[chosen] for each in self))


class Cells(NamedTuple):
    sums: np.ndarray  # (cells, 2, 4): of grown pixels and of seeds, the number and the sums of red, green and blue
    outside: np.ndarray
    cracks: Cracks
    rims: tuple[np.ndarray, ...]  # cells of the row above, the column to the left, the last row and the last column


@dataclass(frozen=True)
class Reading:
    """What the whole sheet says about how to read a block of it."""

    nearest: np.ndarray  # (64, 64, 64): the fill that a colour is, from 1, or OTHER
    smoothing: int  # passes
    flat: int  # the roughness that noise reaches
    sizes: Sizes

    @staticmethod
    def of(palette: Clusters, noise: Sequence[float], sizes: Sizes) -> Reading:
        """`noise` is the usual roughness after no, one and two passes of smoothing."""
        smoothing = 0 if noise[0] <= _QUIET else 1 if noise[1] <= 2 * _QUIET else 2
        found = palette.assign((np.indices((64, 64, 64), np.float32).reshape(3, -1) + 0.5) * 4)
        near = found.distance < (2 * SAME + 2 * noise[smoothing]) ** 2
        nearest = np.where(near, found.labels + 1, kernels.OTHER).astype(np.uint8).reshape(64, 64, 64)
        return Reading(nearest, smoothing, round(8 + 1.5 * noise[smoothing]), sizes)

    @property
    def last_sweeps(self) -> int:
        return 2 + 3 * self.sizes.line

    @property
    def margin(self) -> int:
        """How far the filters see."""
        return self.smoothing + 4 * self.sizes.line

    @property
    def halo(self) -> int:
        return self.margin + len(kernels.LEVELS) * kernels.SWEEPS + self.last_sweeps + _SMALLEST_SEED + 2


def noise_levels(picture: np.ndarray) -> list[float]:
    once = blurred(picture)
    return [float(np.quantile(roughness(each), 0.4)) for each in (picture, once, blurred(once))]


def cut_cells(picture: np.ndarray, outside: np.ndarray, overdrawn: np.ndarray, reading: Reading) -> Cells:
    """The arrays have the reading's halo. `overdrawn` pixels hide what lies under them, as ink does."""
    for _ in range(reading.smoothing):
        picture = blurred(picture)
    light = luma(picture)
    seeds = _seeds(picture, light, reading)
    seeds[overdrawn] = kernels.UNSEEDED
    seeds[outside] = kernels.OUTSIDE
    inner = np.s_[..., reading.margin : -reading.margin, reading.margin : -reading.margin]
    picture, light, seeds = np.ascontiguousarray(picture[inner]), light[inner], seeds[inner]
    grown, seeded = _grown(picture, seeds, reading.last_sweeps)

    halo = reading.halo - reading.margin
    core = np.s_[..., halo - 1 : -halo, halo - 1 : -halo]  # with the last row and column of the blocks before
    cells, count = components(grown[core])
    sums = np.zeros((count, 2, 4), np.int64)
    kernels.sum_cells(np.ascontiguousarray(picture[core]), cells, np.ascontiguousarray(seeded[core]), sums)
    beyond = np.zeros(count, bool)
    beyond[cells[outside[inner][core]]] = True
    rims = cells[0, 1:], cells[1:, 0], cells[-1, 1:], cells[1:, -1]
    return Cells(sums, beyond, _cracks(cells, light, halo), tuple(rim.copy() for rim in rims))


def components(values: np.ndarray) -> tuple[np.ndarray, int]:
    """Number the 4-connected patches of equal value."""
    parents, none = np.empty(values.size, np.int32), np.empty(0, np.int32)
    kernels.link_equal(np.ascontiguousarray(values, np.int32), parents)
    count = kernels.join_pairs(parents, none, none)
    return parents.reshape(values.shape), count


def groups(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the groups that these pairs make of `count` things."""
    parents = np.arange(count, dtype=np.int32)
    kernels.join_pairs(parents, first.astype(np.int32), second.astype(np.int32))
    return parents


def _seeds(picture: np.ndarray, light: np.ndarray, reading: Reading) -> np.ndarray:
    rough, value = roughness(picture), picture.max(0)
    around = closed(light, reading.sizes.line)
    in_line = around - light > np.maximum(around // 10, np.uint8(min(reading.flat // 2 + 2, 255)))
    ink = (value < closed(value, 2 * reading.sizes.line) // 2) & (value - picture.min(0) < 30)
    brightest = highest(value, 2)
    lit = brightest - value <= brightest // 14
    plain = rough <= reading.flat // 2
    seeds = np.zeros(light.shape, np.uint8)
    kernels.seed_colours(picture, reading.nearest, (rough <= reading.flat) & ~in_line, plain & lit, lit, seeds)
    seeds[ink] = kernels.UNSEEDED
    return seeds


def _grown(picture: np.ndarray, seeds: np.ndarray, last_sweeps: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's seed, or −1 where none reaches it; and which pixels are seeds."""
    patches, count = components(seeds)
    seeded = (seeds != kernels.UNSEEDED) & (np.bincount(patches.ravel(), minlength=count) >= _SMALLEST_SEED)[patches]
    seeded |= seeds == kernels.OUTSIDE
    origins = np.arange(seeds.size, dtype=np.int32)
    origins[~seeded.ravel()] = -1
    pending = np.flatnonzero(np.pad(~seeded[1:-1, 1:-1], 1)).astype(np.int32)
    kernels.spread(picture.reshape(3, -1), seeds.shape[1], origins, pending.copy(), last_sweeps)
    grown = patches.ravel()
    grown[pending] = np.where(origins[pending] < 0, -1, grown[origins[pending]])
    return patches, seeded


def _cracks(cells: np.ndarray, light: np.ndarray, halo: int) -> Cracks:
    parts = []
    for down, across in (1, 0), (0, 1):
        after = cells[1:, 1:]
        before = cells[1 - down : cells.shape[0] - down, 1 - across : cells.shape[1] - across]
        y, x = np.divmod(np.flatnonzero(before != after).astype(np.int32), after.shape[1])
        profile = np.array([light[y + halo + step * down, x + halo + step * across] for step in range(-2, 2)])
        upright = np.full(len(x), bool(across))
        parts.append((x, y, upright, before[y, x], after[y, x], profile.min(0), profile.max(0)))
    return Cracks(*map(np.concatenate, zip(*parts, strict=True)))


def stitched(blocks: list[Cells], corners: Sequence[tuple[int, int]], width: int, height: int) -> Cells:
    """All blocks as one, emptying the list. Cell 0 is what lies beyond the sheet, and has cracks all round it."""
    starts = np.cumsum([1] + [len(block.sums) for block in blocks]).tolist()
    last_row, last_column = np.zeros(width, np.int32), np.zeros(height, np.int32)
    links, parts = [(np.zeros(1, np.int32), np.zeros(1, np.int32))], []
    for block, (left, top), start in zip(blocks, corners, starts, strict=False):
        above, beside, bottom, right = (rim + start for rim in block.rims)
        columns, rows = slice(left, left + len(above)), slice(top, top + len(beside))
        links += [(above, last_row[columns].copy()), (beside, last_column[rows].copy())]
        last_row[columns], last_column[rows] = bottom, right
        for values, offset in zip(block.cracks[:5], (left, top, False, start, start), strict=True):
            values += offset
        parts.append(block.cracks)
    parts += [_rim(last_row, height, False), _rim(last_column, width, True)]
    cells = groups(starts[-1], *map(np.concatenate, zip(*links, strict=True)))
    sums = np.zeros((cells.max() + 1, 2, 4), np.int64)
    np.add.at(sums, cells[1:], np.concatenate([block.sums for block in blocks]))
    outside = np.zeros(len(sums), bool)
    outside[cells[np.concatenate([[True], *(block.outside for block in blocks)])]] = True
    blocks.clear()
    for index, part in enumerate(parts):
        part = part._replace(before=cells[part.before], after=cells[part.after])
        parts[index] = part.subset(part.before != part.after)
    return Cells(sums, outside, Cracks(*map(np.concatenate, zip(*parts, strict=True))), ())


def _rim(cells: np.ndarray, at: int, upright: bool) -> Cracks:
    along, fixed = np.arange(len(cells), dtype=np.int32), np.full(len(cells), at, np.int32)
    x, y = (fixed, along) if upright else (along, fixed)
    blank = np.zeros(len(cells), np.uint8)
    return Cracks(x, y, np.full(len(cells), upright), cells, np.zeros_like(cells), blank, blank)
