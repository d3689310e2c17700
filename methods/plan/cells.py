"""Cutting a block of the sheet into cells: patches of one colour, grown over ink until they meet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import kernels
from .colours import SAME
from .filters import blurred, closed, highest, luma, opened, roughness
from .reading import SMALLEST_ODD_SEED, SMALLEST_SEED, Reading

_PAPER_LUMA = 235
_BLUR = 3  # pixels on each side of an edge


class Cracks(NamedTuple):
    """Pixel sides between two cells. One starts at the corner (x, y) and runs down if `upright`, else to the right."""

    x: np.ndarray
    y: np.ndarray
    upright: np.ndarray
    shift: np.ndarray  # where the true edge lies, in sixteenths of a pixel to the right or down; known once stitched
    clear: np.ndarray  # the seeds among the pixels across it: many beside a line, few within lettering
    before: np.ndarray  # the cell to the left, or above
    after: np.ndarray
    darkest: np.ndarray  # the luma of the pixels across it
    lightest: np.ndarray

    def subset(self, chosen: np.ndarray | slice) -> Cracks:
        return Cracks(*(each[chosen] for each in self))


class Cells(NamedTuple):
    sums: np.ndarray  # (cells, 3, 4): of PIXELS, SEEDS and VIVID pixels, the weight and the red, green and blue
    outside: np.ndarray
    cracks: Cracks


class Block(NamedTuple):
    cells: Cells
    mixed: np.ndarray  # (cracks, 3): the sum of the colours across each crack
    rims: tuple[np.ndarray, ...]  # cells of the row above, the column to the left, the last row and the last column


def cut_cells(picture: np.ndarray, outside: np.ndarray, overdrawn: np.ndarray, reading: Reading) -> Block:
    """The arrays have the reading's halo. `overdrawn` pixels hide what lies under them, as ink does."""
    for _ in range(reading.smoothing):
        picture = blurred(picture)
    light = luma(picture)
    seeds, flat = _seeds(picture, light, reading)
    seeds[overdrawn] = kernels.UNSEEDED
    seeds[outside] = kernels.OUTSIDE
    inner = np.s_[..., reading.margin : -reading.margin, reading.margin : -reading.margin]
    picture, light, seeds = np.ascontiguousarray(picture[inner]), light[inner], seeds[inner]
    grown, seeded = _grown(picture, seeds, reading.last_sweeps)

    halo = reading.halo - reading.margin
    core = np.s_[..., halo - 1 : -halo, halo - 1 : -halo]  # with the last row and column of the blocks before
    cells, count = components(grown[core])
    sums = np.zeros((count, 3, 4))
    roles = np.where(flat[inner][core] | outside[inner][core], np.uint8(kernels.OTHER), seeds[core]) * seeded[core]
    kernels.sum_cells(np.ascontiguousarray(picture[core]), cells, roles, reading.centres, sums)
    beyond = np.zeros(count, bool)
    beyond[cells[outside[inner][core]]] = True
    rims = cells[0, 1:], cells[1:, 0], cells[-1, 1:], cells[1:, -1]
    cracks, mixed = _cracks(cells, picture, light, seeded, reading)
    return Block(Cells(sums, beyond, cracks), mixed, tuple(rim.copy() for rim in rims))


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


def _seeds(picture: np.ndarray, light: np.ndarray, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    """The fill of each pixel that surely has one, and which pixels are flat."""
    rough, value, line = roughness(picture), picture.max(0), reading.sizes.line
    around = closed(light, line)
    in_line = around - light > np.maximum(around // 10, np.uint8(min(reading.flat // 2 + 2, 255)))
    ink = (value < closed(value, 2 * line) // 2) & (value - picture.min(0) < 30)
    brightest = highest(value, 2)
    flat = (rough <= reading.flat) & ~in_line
    busy = ~highest(opened(flat, 1), reading.sizes.clearing) & (value >= closed(value, line) // 4 * 3)
    seeds = np.zeros(light.shape, np.uint8)
    kernels.seed_colours(picture, reading.fills, flat, brightest - value <= brightest // 14, busy, seeds)
    # A narrow strip of paper has no flat pixel. One that is a single pixel wide is a white line.
    white = (light > _PAPER_LUMA) & (seeds == kernels.UNSEEDED)
    seeds[1:, 1:][white[1:, 1:] & white[:-1, 1:] & white[1:, :-1] & white[:-1, :-1]] = reading.fills[0, -1, -1, -1]
    seeds[ink] = kernels.UNSEEDED
    return seeds, flat


def _grown(picture: np.ndarray, seeds: np.ndarray, last_sweeps: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's seed, or −1 where none reaches it; and which pixels are seeds."""
    patches, count = components(seeds)
    kinds = np.empty(count, np.uint8)
    kinds[patches] = seeds
    least = np.where(kinds == kernels.OTHER, SMALLEST_ODD_SEED, SMALLEST_SEED)
    sound = (kinds != kernels.UNSEEDED) & (np.bincount(patches.ravel(), minlength=count) >= least)
    seeded = (sound | (kinds == kernels.OUTSIDE))[patches]
    origins = np.arange(seeds.size, dtype=np.int32)
    origins[(~seeded | (seeds == kernels.OUTSIDE)).ravel()] = -1
    pending = np.flatnonzero(np.pad(~seeded[1:-1, 1:-1], 1)).astype(np.int32)
    kernels.spread(picture.reshape(3, -1), seeds.shape[1], origins, pending.copy(), last_sweeps)
    grown = patches.ravel()
    grown[pending] = np.where(origins[pending] < 0, -1, grown[origins[pending]])
    return patches, seeded


def _cracks(
    cells: np.ndarray, picture: np.ndarray, light: np.ndarray, seeded: np.ndarray, reading: Reading
) -> tuple[Cracks, np.ndarray]:
    parts, mixed, halo = [], [], reading.halo - reading.margin
    for upright in False, True:
        after, before = cells[1:, 1:], cells[1:, :-1] if upright else cells[:-1, 1:]
        y, x = np.divmod(np.flatnonzero(before != after).astype(np.int32), after.shape[1])
        sides = before[y, x], after[y, x]
        places, step = (y + halo) * light.shape[1] + x + halo, 1 if upright else light.shape[1]
        mixed.append(_across(picture, places, step, _BLUR).sum(1, dtype=np.int16).T)
        shift = np.zeros(len(x), np.int8)
        clear = _across(seeded, places, step, 2 * reading.sizes.line + 3).sum(0, dtype=np.uint8)
        profile = _across(light, places, step, 2)
        parts.append((x, y, np.full(len(x), upright), shift, clear, *sides, profile.min(0), profile.max(0)))
    return Cracks(*map(np.concatenate, zip(*parts, strict=True))), np.concatenate(mixed)


def _across(image: np.ndarray, places: np.ndarray, step: int, reach: int) -> np.ndarray:
    """(…, 2 × reach, cracks): the pixels on both sides of each crack, whose `places` are the first pixels after it."""
    return image.reshape(*image.shape[:-2], -1).take(places + step * np.arange(-reach, reach)[:, None], axis=-1)


def _edge_shifts(mixed: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Blur moves an outline's darkest pixel towards the darker fill, but keeps the sum of the pixels across it.

    That sum is so much of one fill and so much of the other, besides ink. They are equal about the true edge.
    """
    both, difference = before + after, before - after
    difference -= both * ((both * difference).sum(1) / ((both * both).sum(1) + 1))[:, None]
    shifts = (mixed * difference).sum(1) / ((difference * difference).sum(1) + SAME**2)
    return np.round(16 * np.clip(shifts, -1.5, 1.5)).astype(np.int8)


def cell_colours(sums: np.ndarray) -> np.ndarray:
    """Of each cell's seeds, or of all its pixels if it has none."""
    source = np.where(sums[:, kernels.SEEDS, :1] > 0, sums[:, kernels.SEEDS], sums[:, kernels.PIXELS])
    return source[:, 1:] / np.maximum(source[:, :1], 1)


def stitched(blocks: list[Block], corners: Sequence[tuple[int, int]], width: int, height: int, black: float) -> Cells:
    """All blocks as one, emptying the list. Cell 0 is what lies beyond the sheet, and has cracks all round it."""
    starts = np.cumsum([1] + [len(block.cells.sums) for block in blocks]).tolist()
    last_row, last_column = np.zeros(width, np.int32), np.zeros(height, np.int32)
    links = [(np.zeros(1, np.int32), np.zeros(1, np.int32))]
    for block, (left, top), start in zip(blocks, corners, starts, strict=False):
        above, beside, bottom, right = (rim + start for rim in block.rims)
        columns, rows = slice(left, left + len(above)), slice(top, top + len(beside))
        links += [(above, last_row[columns].copy()), (beside, last_column[rows].copy())]
        last_row[columns], last_column[rows] = bottom, right
    cells = groups(starts[-1], *map(np.concatenate, zip(*links, strict=True)))
    sums = np.zeros((cells.max() + 1, 3, 4))
    np.add.at(sums, cells[1:], np.concatenate([block.cells.sums for block in blocks]))
    outside = np.zeros(len(sums), bool)
    outside[cells[np.concatenate([[True], *(block.cells.outside for block in blocks)])]] = True

    colours, parts = cell_colours(sums) - black, []
    for (left, top), start in zip(corners, starts, strict=False):
        (_, _, cracks), mixed, _ = blocks.pop(0)
        before, after = cells[cracks.before + start], cells[cracks.after + start]
        shift = _edge_shifts(mixed - 2 * _BLUR * black, colours[before], colours[after])
        shift[outside[before] | outside[after]] = 0
        parts.append(cracks._replace(x=cracks.x + left, y=cracks.y + top, shift=shift, before=before, after=after))
    parts += [_rim(cells[last_row], height, False), _rim(cells[last_column], width, True)]
    for index, part in enumerate(parts):
        parts[index] = part.subset(part.before != part.after)
    return Cells(sums, outside, Cracks(*map(np.concatenate, zip(*parts, strict=True))))


def _rim(cells: np.ndarray, at: int, upright: bool) -> Cracks:
    along, fixed = np.arange(len(cells), dtype=np.int32), np.full(len(cells), at, np.int32)
    x, y = (fixed, along) if upright else (along, fixed)
    blank = np.zeros(len(cells), np.uint8)
    return Cracks(
        x, y, np.full(len(cells), upright), blank.astype(np.int8), blank, cells, np.zeros_like(cells), blank, blank
    )
