"""The loops over pixels. Each result depends only on pixels nearby, so blocks with a halo agree where they meet."""

from __future__ import annotations

import numpy as np

from ...kernel import kernel

# Seeds spread over ever less alike pixels, so two fills meet where the line between them is darkest.
LEVELS = (0.08, 0.16, 0.26, 0.38, 0.5, 0.65)
SWEEPS = 2  # at each level
UNSEEDED = 0
OUTSIDE = 254
OTHER = 255  # flat, but of no common colour
PIXELS, SEEDS, VIVID = range(3)  # what a cell sums: all its pixels, its seeds, and its pixels by their saturation


@kernel
def seed_colours(
    picture: np.ndarray, fills: np.ndarray, flat: np.ndarray, lit: np.ndarray, busy: np.ndarray, seeds: np.ndarray
) -> None:
    """A pixel is surely a fill where it is flat; or where it has a fill's colour and is neither shadow nor blend.

    Where the drawing is too fine for either, the likeliest fill must do. `fills` is the table of `Reading`.
    """
    for y in range(2, seeds.shape[0] - 2):
        for x in range(2, seeds.shape[1] - 2):
            red, green, blue = picture[0, y, x] >> 2, picture[1, y, x] >> 2, picture[2, y, x] >> 2
            if flat[y, x]:
                seeds[y, x] = fills[0, red, green, blue]
            elif busy[y, x]:
                seeds[y, x] = fills[2, red, green, blue]
            elif lit[y, x] and not _between(picture, y, x, 0, 2) and not _between(picture, y, x, 2, 0):
                seeds[y, x] = fills[1, red, green, blue]


@kernel(inline=True)
def _between(picture: np.ndarray, y: int, x: int, down: int, across: int) -> bool | np.bool_:
    before = after = onward = np.int32(0)
    for channel in range(3):
        rise = np.int32(picture[channel, y, x]) - np.int32(picture[channel, y - down, x - across])
        further = np.int32(picture[channel, y + down, x + across]) - np.int32(picture[channel, y, x])
        before += rise * rise
        after += further * further
        onward += rise * further
    return before > 200 and after > 200 and onward > 0 and onward * onward > 0.5 * before * after


@kernel(inline=True)
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel(inline=True)
def _join(parents: np.ndarray, one: int, other: int) -> None:
    one, other = _root(parents, one), _root(parents, other)
    parents[max(one, other)] = min(one, other)


@kernel
def join_pairs(parents: np.ndarray, first: np.ndarray, second: np.ndarray) -> int:
    """Turn `parents`, each no higher than its own place, into group numbers in order of first member."""
    for pair in range(len(first)):
        _join(parents, first[pair], second[pair])
    count = 0
    for node in range(len(parents)):
        if parents[node] == node:
            parents[node] = count
            count += 1
        else:
            parents[node] = parents[parents[node]]
    return count


@kernel
def link_equal(values: np.ndarray, parents: np.ndarray) -> None:
    """Link each pixel with the equal ones to its left and above, for `join_pairs` to number."""
    width = values.shape[1]
    for y in range(values.shape[0]):
        for x in range(width):
            at = y * width + x
            left = x > 0 and values[y, x - 1] == values[y, x]
            parents[at] = parents[at - 1] if left else at
            if y > 0 and values[y - 1, x] == values[y, x] and not (left and values[y - 1, x - 1] == values[y, x]):
                _join(parents, at, at - width)


@kernel
def spread(picture: np.ndarray, width: int, origins: np.ndarray, pending: np.ndarray, last_sweeps: int) -> None:
    """Give each `pending` pixel the origin of a neighbour. Arrays are flat, and no rim pixel is pending."""
    taken = np.empty(len(pending), np.int32)
    count = len(pending)
    for sweep in range(len(LEVELS) * SWEEPS + last_sweeps):
        level = LEVELS[sweep // SWEEPS] ** 2 if sweep < len(LEVELS) * SWEEPS else 0.0
        for index in range(count):
            at, best, least = pending[index], -1, level
            for step in (-1, -width, 1, width):
                origin = origins[at + step]
                if origin >= 0 and level == 0:  # ink: the nearest takes it, whatever its colour
                    best = origin
                elif origin >= 0:
                    cost = _unlikeness(picture, at, origin)
                    if cost < least:
                        best, least = origin, cost
            taken[index] = best
        left = 0
        for index in range(count):
            origins[pending[index]] = taken[index]
            if taken[index] < 0:
                pending[left] = pending[index]
                left += 1
        count = left


@kernel(inline=True)
def _unlikeness(picture: np.ndarray, at: int, origin: int) -> float:
    """The squared share of the way from the origin's colour to black. JPEG smears hue, so hue counts for less."""
    red, green, blue = float(picture[0, origin]), float(picture[1, origin]), float(picture[2, origin])
    away = _size(picture[0, at] - red, picture[1, at] - green, picture[2, at] - blue)
    return away / (_size(red, green, blue) + 400)


@kernel(inline=True)
def _size(red: float, green: float, blue: float) -> float:
    light = 0.299 * red + 0.587 * green + 0.114 * blue
    return light * light + 0.06 * ((red - light) ** 2 + (blue - light) ** 2)


@kernel
def sum_cells(picture: np.ndarray, cells: np.ndarray, roles: np.ndarray, fills: np.ndarray, sums: np.ndarray) -> None:
    """Sum the weights and colours of each cell's pixels. The first row and column are another block's.

    A role is UNSEEDED, OTHER for a seed that shows its own colour, or the fill that a mixed seed stands for.
    """
    for y in range(1, cells.shape[0]):
        for x in range(1, cells.shape[1]):
            cell, role = cells[y, x], roles[y, x]
            red, green, blue = picture[0, y, x], picture[1, y, x], picture[2, y, x]
            vivid = ((max(red, green, blue) - min(red, green, blue)) / 255) ** 4
            sums[cell, PIXELS, 0] += 1
            sums[cell, VIVID, 0] += vivid
            sums[cell, SEEDS, 0] += role != UNSEEDED
            for channel in range(3):
                value = float(picture[channel, y, x])
                sums[cell, PIXELS, channel + 1] += value
                sums[cell, VIVID, channel + 1] += vivid * value
                if role != UNSEEDED:
                    sums[cell, SEEDS, channel + 1] += value if role == OTHER else fills[role - 1, channel]


@kernel
def flood(
    sides: np.ndarray, levels: np.ndarray, width: int, following: np.ndarray, firsts: np.ndarray, lasts: np.ndarray
) -> None:
    """A watershed: sides above 0 spread over the zeros, the highest levels first. Each level has a linked queue."""
    for at in range(len(sides)):
        if sides[at] > 0:
            _enqueue(at, len(firsts) - 1, following, firsts, lasts)
    for level in range(len(firsts) - 1, -1, -1):
        at = firsts[level]
        while at >= 0:
            for step in (-1, -width, 1, width):
                if sides[at + step] == 0:
                    sides[at + step] = sides[at]
                    _enqueue(at + step, min(level, levels[at + step]), following, firsts, lasts)
            at = following[at]


@kernel(inline=True)
def _enqueue(at: int, level: int, following: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> None:
    if firsts[level] < 0:
        firsts[level] = at
    else:
        following[lasts[level]] = at
    following[at], lasts[level] = -1, at
