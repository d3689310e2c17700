"""A scene's values at labelled pixels, grouped so that near copies stay together."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import Message, Refusal
from .blocks import Work
from .grid import Grid, Window
from .labels import Labels, Marks, Piece, no_samples
from .legend import Legend
from .stack import Block, Stack
from .survey import lots

MAX_SAMPLES = 100_000  # more are thinned
_MAX_VALUES = 1 << 24
_RARE_SHARE = 0.2  # of an equal share of the samples: what thinning leaves to the rarest class
_BLOCKS_A_SIDE = 8
_WIDEST_PATCH = 3  # blocks


@dataclass(frozen=True)
class Samples:
    legend: Legend  # the classes that have samples
    absent: tuple[str, ...]  # names of those that have none
    values: np.ndarray  # (samples, inputs), float32
    classes: np.ndarray  # places in the legend
    pixels: np.ndarray  # row × width + column, rising
    groups: np.ndarray  # the polygon, or connected patch of one class
    blocks: np.ndarray  # what a validation fold keeps whole: the polygon, or a class's patches in one spatial block
    weights: np.ndarray  # how many labelled pixels each stands for
    block_side: int  # pixels; 0 where every sample is from a polygon


def draw_samples(
    scene: Stack, labels: Labels, work: Work, seed: int, read: Callable[[Window], Block] | None = None
) -> Samples:
    """`read` gives other features than the scene's own bands; it must be picklable."""
    most = min(MAX_SAMPLES, _MAX_VALUES // len(scene.bands))
    counts = np.maximum(labels.counts, 1)
    shares = np.minimum(1, np.maximum(most / counts.sum(), _RARE_SHARE * most / len(counts) / counts))
    parts = list(work.map(partial(_sample_piece, read or scene.read, scene.grid, shares, seed), labels.pieces))
    marks = Marks.joined([marks for marks, _ in parts])
    if not len(marks.pixels):
        raise no_samples(labels.name, scene.name)
    order = np.lexsort((marks.classes, marks.pixels))
    marks, values = marks.where(order), np.concatenate([values for _, values in parts if len(values)])[order]

    present, classes = np.unique(marks.classes, return_inverse=True)
    if len(present) < 2:
        raise Refusal(
            "Only one class of “{name}”, “{only}”, has samples on valid data. Give samples of at least two classes.",
            name=labels.name,
            only=labels.legend.names[present[0]],
        )
    absent = tuple(name for index, name in enumerate(labels.legend.names) if index not in present)
    if absent:
        work.progress.warn(
            Message("Classes with no sample on valid data, which are left out: {names}.", names=", ".join(absent))
        )
    if shares.min() < 1:
        work.progress.note(
            Message(
                "{count:,} labelled pixels were thinned, class by class, to {kept:,}.",
                count=int(counts.sum()),
                kept=len(classes),
            )
        )
    spacing = 1 if shares.min() == 1 else math.ceil(1.5 / math.sqrt(shares.min()))
    groups, blocks, side = _group(marks, scene.grid, spacing)
    legend = labels.legend.subset(present)
    weights = 1 / shares[marks.classes]
    return Samples(legend, absent, values, classes.astype(np.int32), marks.pixels, groups, blocks, weights, side)


def _sample_piece(
    read: Callable[[Window], Block], grid: Grid, shares: np.ndarray, seed: int, piece: Piece
) -> tuple[Marks, np.ndarray]:
    marks = piece.marks()
    if shares.min() < 1:
        marks = marks.where(lots(marks.pixels, seed) < shares[marks.classes])
    return values_at(read, grid, marks)


def values_at(read: Callable[[Window], Block], grid: Grid, marks: Marks) -> tuple[Marks, np.ndarray]:
    """The marks that lie on valid data, and the values there."""
    if not len(marks.pixels):
        return marks, np.empty((0, 1), np.float32)
    rows, columns = np.divmod(marks.pixels, grid.width)
    left, top = int(columns.min()), int(rows.min())
    values, valid = read(Window(left, top, int(columns.max()) - left + 1, int(rows.max()) - top + 1))
    rows, columns = rows - top, columns - left
    good = valid[rows, columns]
    return marks.where(good), values[:, rows[good], columns[good]].T


def _group(marks: Marks, grid: Grid, spacing: int) -> tuple[np.ndarray, np.ndarray, int]:
    groups = marks.polygons.astype(np.int64)
    blocks = groups.copy()
    loose, side = groups < 0, 0
    if loose.any():
        rows, columns = np.divmod(marks.pixels[loose], grid.width)
        places = np.array([rows - rows.min(), columns - columns.min()])
        side = max(1, math.ceil(math.sqrt(np.prod(places.max(axis=1) + 1)) / _BLOCKS_A_SIDE))
        patches = _patches(places // spacing, marks.classes[loose])
        cells = np.unique([*_block_cells(places, patches, side), marks.classes[loose]], axis=1, return_inverse=True)[1]
        first = groups.max() + 1
        groups[loose], blocks[loose] = first + patches, first + cells.ravel()
    return _in_order_met(groups), _in_order_met(blocks), side


def _patches(places: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Connected components of same-class samples in touching cells."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and polygons do without it

    height, width = places.max(axis=1) + 3
    cells, cell = np.unique((classes * height + places[0]) * width + places[1] + 1, return_inverse=True)
    neighbours = cells[:, None] + np.array([1, width - 1, width, width + 1])
    found = np.minimum(np.searchsorted(cells, neighbours), len(cells) - 1)
    touching = cells[found] == neighbours
    links = coo_array((np.ones(touching.sum()), (np.nonzero(touching)[0], found[touching])), (len(cells),) * 2)
    return np.asarray(csgraph.connected_components(links, directed=False)[1][cell])


def _block_cells(places: np.ndarray, patches: np.ndarray, side: int) -> np.ndarray:
    """A patch goes whole to the block of its middle, unless it is so wide that it has to be cut."""
    low = np.full((patches.max() + 1, 2), places.max())
    high = np.zeros_like(low)
    np.minimum.at(low, patches, places.T)
    np.maximum.at(high, patches, places.T)
    wide = ((high - low).max(axis=1) > _WIDEST_PATCH * side)[patches]
    return np.where(wide, places, ((low + high) // 2)[patches].T) // side


def _in_order_met(numbers: np.ndarray) -> np.ndarray:
    """Numbered by position alone, so that the layer's CRS and order change nothing."""
    _, first, place = np.unique(numbers, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[place].astype(np.int64)
