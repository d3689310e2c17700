"""One pass over a scene: its distinct transactions with their counts, a sample of them, and where they lie."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...geodata.blocks import Work
from ...geodata.grid import Window
from ...geodata.survey import lots
from ...methods.rules.transactions import Transactions, collapse, merge
from .attributes import MOST_CLASSES
from .scene import Scene

_MOST_ROWS = 2_000_000
_MOST_ROW_CLASSES = 1.5e8  # rows × classes, which sets the size of the search's bitmaps


@dataclass(frozen=True)
class Census:
    transactions: Transactions | None  # None where there are too many distinct ones
    total: int
    frame: Window  # the bounds of the valid pixels
    sample: np.ndarray  # (attributes, rows)
    places: np.ndarray  # (2, rows): the sample's columns and rows
    unseen: dict[int, np.ndarray]  # by attribute, values that are not yet among its classes


def take_census(scene: Scene, windows: Sequence[Window], spacing: int, work: Work) -> tuple[Census, list[Window]]:
    """The sample has a pixel from each square of `spacing` a side. Also returns the blocks that have valid pixels."""
    most = min(_MOST_ROWS, _MOST_ROW_CLASSES / sum(len(each.classes) for each in scene.attributes))
    tables: list[Transactions] | None = []
    total, frames, samples, places, occupied = 0, [], [], [], []
    unseen: dict[int, np.ndarray] = {}
    for window, part in zip(windows, work.map(partial(_count_block, scene, spacing), windows), strict=True):
        if part is None:
            continue
        total += part.total
        occupied.append(window)
        frames.append(part.frame)
        samples.append(part.sample)
        places.append(part.places)
        unseen |= {index: np.union1d(unseen.get(index, new), new) for index, new in part.unseen.items()}
        if tables is not None and part.transactions:
            tables.append(part.transactions)
            if sum(len(table.counts) for table in tables[1:]) > most:
                tables = _merged(tables, most)
    tables = tables and _merged(tables, most)
    left, top, width, height = np.transpose(frames)
    x, y = int(left.min()), int(top.min())
    frame = Window(x, y, int((left + width).max()) - x, int((top + height).max()) - y)
    return Census(tables[0] if tables else None, total, frame, np.hstack(samples), np.hstack(places), unseen), occupied


def _merged(tables: list[Transactions], most: float) -> list[Transactions] | None:
    table = merge(tables)
    return [table] if len(table.counts) <= most else None


def _count_block(scene: Scene, spacing: int, window: Window) -> Census | None:
    values, codes, valid = scene.read(window)
    columns, rows = np.flatnonzero(valid.any(axis=0)), np.flatnonzero(valid.any(axis=1))
    if not len(rows):
        return None
    frame = Window(window.x + columns[0], window.y + rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1)
    flat = codes.reshape(len(codes), -1)
    table = collapse(flat if valid.all() else flat.compress(valid.ravel(), axis=1))
    unseen = {
        index: np.unique(values[index][codes[index] == len(attribute.classes)])[: MOST_CLASSES + 1]
        for index, attribute in enumerate(scene.attributes)
        if attribute.open_ended and table.codes[index].max() == len(attribute.classes)
    }
    x, y = _sampled(window, spacing)
    x, y = x[valid[y, x]], y[valid[y, x]]
    return Census(table, table.total, frame, codes[:, y, x], np.array([window.x + x, window.y + y]), unseen)


def _sampled(window: Window, spacing: int) -> tuple[np.ndarray, np.ndarray]:
    """Places in the window. Each square's pixel is drawn by lot, since a lattice could fall in step with stripes."""
    across, down = (
        np.arange(start // spacing, (start + length - 1) // spacing + 1)
        for start, length in ((window.x, window.width), (window.y, window.height))
    )
    below, beside = np.divmod((lots((down[:, None] << 32) + across) * spacing**2).astype(np.int64), spacing)
    x, y = across * spacing + beside - window.x, down[:, None] * spacing + below - window.y
    inside = (x >= 0) & (x < window.width) & (y >= 0) & (y < window.height)
    return x[inside], y[inside]
