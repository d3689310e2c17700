"""Any rasters, as bands on one grid with one validity mask."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..errors import Refusal
from .blocks import Work, windows
from .faults import reading
from .grid import Grid, Window, no_overlap
from .reader import Missing, Reader, either, open_reader
from .shapes import Shapes
from .source import Band, Source, bands_of, grid_of

MAX_BANDS = 1000


class Block(NamedTuple):
    values: np.ndarray  # (bands, height, width), scaled; anything at all where not valid
    valid: np.ndarray  # (height, width): every band has data, and no mask leaves the pixel out


@dataclass(frozen=True)
class Stack:
    """A picklable description; reading is safe from any thread or process."""

    name: str
    grid: Grid
    bands: tuple[Band, ...]
    readers: tuple[Reader, ...]
    mask: Shapes | None = None
    exclude: Stack | None = None
    exclude_values: tuple[float, ...] = ()  # none means every value but 0

    def windows(self, extra_depth: int = 0) -> list[Window]:
        """Blocks for a job that holds `extra_depth` more values a pixel than it reads."""
        return windows(self.grid, len(self.bands) + extra_depth, self.readers[0].stored)

    def read(self, window: Window, dtype: DTypeLike = np.float32) -> Block:
        """Pixels beyond the grid's edge, as in a halo, are not valid."""
        values, missing = self._read(window, dtype)
        hidden = either(missing)
        return Block(values, np.ones(window.shape, bool) if hidden is None else ~hidden)

    def read_bands(self, window: Window, dtype: DTypeLike = np.float32) -> np.ndarray:
        """Values with NaN where each band, on its own, is missing."""
        values, missing = self._read(window, dtype)
        for band, mask in zip(values, missing, strict=True):
            if mask is not None:
                band[mask] = np.nan
        return values

    def subset(self, indices: Sequence[int]) -> Stack:
        """These bands, counted from 0, in this order."""
        places = [(reader, index) for reader in self.readers for index in range(len(reader.bands))]
        runs: list[tuple[Reader, list[int]]] = []
        for reader, index in (places[index] for index in indices):
            if not runs or runs[-1][0] is not reader:
                runs.append((reader, []))
            runs[-1][1].append(index)
        readers = tuple(reader.subset(chosen) for reader, chosen in runs)
        return replace(self, bands=tuple(self.bands[index] for index in indices), readers=readers)

    def limited(
        self, work: Work, mask: Shapes | None = None, exclude: Source | None = None, values: Sequence[float] = ()
    ) -> Stack:
        """Without what lies outside `mask`, or where `exclude` has one of the `values`."""
        if mask:
            mask.require_overlap(self.grid, self.name)
        if exclude is None:
            return replace(self, mask=mask)
        # Cloud masks often tag one of their own classes as nodata.
        ignore = frozenset({1}) if values else exclude.ignore_nodata
        excluded = open_stack([replace(exclude, bands=(1,), classes=True, ignore_nodata=ignore)], work, self)
        return replace(self, mask=mask, exclude=excluded, exclude_values=tuple(values))

    def _read(self, window: Window, dtype: DTypeLike) -> tuple[np.ndarray, Missing]:
        left_out = self._left_out(window)
        if left_out is not None and left_out.all():
            return np.zeros((len(self.bands), *window.shape), dtype), [left_out] * len(self.bands)
        values = np.empty((len(self.bands), *window.shape), dtype)
        missing: Missing = []
        for reader in self.readers:
            own = values[len(missing) : len(missing) + len(reader.bands)]
            missing += self._read_one(reader, window, own)
        return values, [either([mask, left_out]) for mask in missing]

    def _read_one(self, reader: Reader, window: Window, values: np.ndarray) -> Missing:
        covered = reader.extent.clipped(self.grid.window)
        inside = window.clipped(covered) if covered else None
        if inside == window:
            return reader.read(window, values)
        values[:] = 0
        missing = np.ones(values.shape, bool)
        if inside:
            rows, columns = inside.slices_in(window)
            for band, mask in zip(missing, reader.read(inside, values[:, rows, columns]), strict=True):
                band[rows, columns] = False if mask is None else mask
        return list(missing)

    def _left_out(self, window: Window) -> np.ndarray | None:
        outside = ~self.mask.cover(self.grid, window) if self.mask else None
        if self.exclude is None:
            return outside
        (codes,), known = self.exclude.read(window)
        wanted = np.array(self.exclude_values, np.float32)
        return either([outside, known & (np.isin(codes, wanted) if self.exclude_values else codes != 0)])


def open_stack(sources: Sequence[Source], work: Work, like: Stack | None = None, grid: Grid | None = None) -> Stack:
    """Stack the sources on the grid of the first, or of the stack `like`, or on `grid`."""
    name = like.name if like else sources[0].name
    grid = like.grid if like else grid
    bands: list[Band] = []
    readers = []
    for source in sources:
        with reading(source.name):
            dataset = source.open()
            own = grid_of(source, dataset)
            grid = grid or own
            if not own.traces(grid) and not own.overlaps(grid):
                raise no_overlap(source.name, own.bounds, name, grid.bounds)
            found = bands_of(source, dataset)
            readers.append(open_reader(source, dataset, found, grid, work))
        bands += found
    if len(bands) > MAX_BANDS:
        raise Refusal(
            "“{name}” and the rasters stacked on it have {count} bands; the limit is {limit}. Choose fewer bands.",
            name=name,
            count=len(bands),
            limit=MAX_BANDS,
        )
    named = zip(bands, distinct_names(band.name for band in bands), strict=True)
    return Stack(name, grid or own, tuple(replace(band, name=unique) for band, unique in named), tuple(readers))


def distinct_names(names: Iterable[str]) -> list[str]:
    """A repeated name, in any case, gets _2, _3…"""
    taken: dict[str, str] = {}
    for name in names:
        unique, count = name, 1
        while unique.casefold() in taken:
            count += 1
            unique = f"{name}_{count}"
        taken[unique.casefold()] = unique
    return list(taken.values())
