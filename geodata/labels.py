"""Which pixels bear which class, from shapes or from a label raster."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from osgeo import ogr

from ..errors import Message, Refusal
from .blocks import Work
from .grid import Grid, Window
from .legend import MAX_CLASSES, Legend, require_few_classes
from .shapes import Shapes
from .source import Source
from .stack import Stack, open_stack
from .survey import survey


class Marks(NamedTuple):
    """Labelled pixels. Two points in one pixel are two marks."""

    pixels: np.ndarray  # row × width + column
    classes: np.ndarray  # places in the legend
    polygons: np.ndarray  # the shape that each came from; −1 for a point or a raster's pixel

    def where(self, chosen: np.ndarray) -> Marks:
        return Marks(*(column[chosen] for column in self))

    def within(self, grid: Grid, window: Window) -> Marks:
        rows, columns = np.divmod(self.pixels, grid.width)
        rows, columns = rows - window.y, columns - window.x
        return self.where((rows >= 0) & (rows < window.height) & (columns >= 0) & (columns < window.width))

    @staticmethod
    def joined(parts: list[Marks]) -> Marks:
        return Marks(*(np.concatenate(column) for column in zip(NO_MARKS, *parts, strict=True)))


NO_MARKS = Marks(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.int32))


@dataclass(frozen=True)
class RasterPiece:
    window: Window
    stack: Stack
    codes: tuple[int, ...]

    def marks(self) -> Marks:
        (values,), valid = self.stack.read(self.window, np.float64)
        flat = np.flatnonzero(valid)
        classes = np.searchsorted(self.codes, values.ravel()[flat]).astype(np.int32)
        return Marks(self.window.pixels_in(self.stack.grid, flat), classes, np.full(len(flat), -1, np.int32))


@dataclass(frozen=True)
class ShapePiece:
    window: Window
    grid: Grid
    shapes: Shapes  # sorted by class
    classes: np.ndarray
    numbers: np.ndarray  # of the shapes in the whole layer
    points: Marks
    stand_ins: Marks = NO_MARKS  # a pixel for each shape that holds no pixel's centre

    def marks(self) -> Marks:
        claims = self.claims()
        return Marks.joined([claims.where(_undisputed(claims)), self.points])

    def claims(self) -> Marks:
        """Shapes are burnt in both orders, so a pixel under two classes is claimed by both."""
        if not len(self.classes):
            return self.stand_ins
        part, order = self.grid.part(self.window), np.arange(len(self.classes))
        last = self.shapes.burn(part, order).ravel()
        flat = np.flatnonzero(last >= 0)
        shapes = last[flat]
        if self.classes[0] != self.classes[-1]:
            first = self.shapes.burn(part, order[::-1]).ravel()[flat]
            rival = self.classes[first] != self.classes[shapes]
            flat, shapes = np.append(flat, flat[rival]), np.append(shapes, first[rival])
        burnt = Marks(self.window.pixels_in(self.grid, flat), self.classes[shapes], self.numbers[shapes])
        return Marks.joined([burnt, self.stand_ins])


Piece = RasterPiece | ShapePiece


@dataclass(frozen=True)
class Labels:
    name: str
    legend: Legend
    counts: np.ndarray  # marks of each class, on valid data or not
    pieces: tuple[Piece, ...]  # block jobs' items; only blocks that have marks


def open_classes(source: Source, work: Work, like: Stack | None = None) -> Stack:
    """The first band, never interpolated."""
    stack = open_stack([replace(source, bands=(1,), classes=True)], work, like)
    if stack.bands[0].role == "Red" and stack.bands[0].count >= 3:
        channels = survey(open_stack([replace(source, bands=(1, 2, 3))], work), work.part(0, 0)).complete().values
        if np.ptp(channels, axis=1).any():  # grey is often saved as three equal channels
            raise Refusal(
                "“{name}” is a colour picture, so no one band holds its classes. Convert it with “RGB to PCT”, or "
                "extract the band that holds them.",
                name=source.name,
            )
    return stack


def raster_labels(source: Source, scene: Stack, work: Work) -> Labels:
    stack = open_classes(source, work, scene)
    windows = scene.windows(extra_depth=4)
    totals: dict[int, int] = {}
    marked = []
    for window, (codes, counts) in zip(windows, work.map(partial(_count_codes, stack), windows), strict=True):
        for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
            totals[code] = totals.get(code, 0) + count
        require_few_classes(source.name, len(totals))
        marked += [window] * bool(len(codes))
    if not totals:
        raise no_samples(source.name, scene.name)
    legend = Legend.of_band(stack.bands[0], sorted(totals))
    pieces = tuple(RasterPiece(window, stack, legend.codes) for window in marked)
    return Labels(source.name, legend, np.array([totals[code] for code in legend.codes]), pieces)


def _count_codes(stack: Stack, window: Window) -> tuple[np.ndarray, np.ndarray]:
    (values,), valid = stack.read(window, np.float64)
    codes, places = class_codes(stack.bands[0].layer, values[valid])
    return codes, np.bincount(places, minlength=len(codes))


def class_codes(layer: str, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values of a class raster, and each pixel's place among them."""
    whole = values.astype(np.int64)
    if (whole != values).any():
        raise Refusal(
            "“{name}” holds fractional values, so they are not classes. Choose a class raster, or reclassify it first.",
            name=layer,
        )
    if not len(whole) or whole.max() - whole.min() > 100 * MAX_CLASSES:
        codes, places = np.unique(whole, return_inverse=True)
    else:  # counting is many times faster than sorting
        lowest = whole.min()
        whole -= lowest
        present = np.bincount(whole) > 0
        codes, places = np.flatnonzero(present) + lowest, (np.cumsum(present) - 1)[whole]
    require_few_classes(layer, len(codes))
    return codes, places


def shape_labels(
    shapes: Shapes, is_point: np.ndarray, legend: Legend, classes: np.ndarray, scene: Stack, work: Work
) -> Labels:
    """`shapes` are single parts, and `classes` their places in the legend."""
    grid = scene.grid
    shapes.require_overlap(grid, scene.name)
    points = _at(grid, shapes.boxes[is_point, :2], classes[is_point], np.full(is_point.sum(), -1, np.int32))
    # An order of its own, so that the order of the features changes nothing.
    order = np.lexsort((*shapes.boxes.T, classes))
    order = order[~is_point[order]]
    areas, classes = shapes.subset(order), classes[order]
    pieces = []
    for window in scene.windows(extra_depth=4):
        near = areas.near(grid.part(window))
        own = points.within(grid, window)
        if len(near) or len(own.pixels):
            pieces.append(ShapePiece(window, grid, areas.subset(near), classes[near], near.astype(np.int32), own))

    counts, burnt, disputed = np.bincount(points.classes, minlength=len(legend)), np.zeros(len(classes), bool), 0
    for kept, numbers, lost in work.map(_census, pieces):
        counts[: len(kept)] += kept
        burnt[numbers] = True
        disputed += lost
    small = np.flatnonzero(~burnt).astype(np.int32)
    inner = np.array([_inner_point(areas.wkb[number]) for number in small]).reshape(-1, 2)
    stand_ins = _at(grid, inner, classes[small], small)
    counts += np.bincount(stand_ins.classes, minlength=len(legend))

    if outside := int(is_point.sum()) - len(points.pixels) + len(small) - len(stand_ins.pixels):
        work.progress.note(
            Message("Samples of “{name}” that lie off the image: {count}.", name=shapes.name, count=outside)
        )
    if disputed:
        work.progress.note(
            Message("Pixels left out because samples of different classes share them: {count}.", count=disputed)
        )
    whole = tuple(replace(piece, stand_ins=stand_ins.within(grid, piece.window)) for piece in pieces)
    return Labels(shapes.name, legend, counts, whole)


def _census(piece: ShapePiece) -> tuple[np.ndarray, np.ndarray, int]:
    claims = piece.claims()
    kept = _undisputed(claims)
    disputed = len(np.setdiff1d(claims.pixels[~kept], claims.pixels[kept])) if not kept.all() else 0
    return np.bincount(claims.classes[kept]), np.flatnonzero(np.bincount(claims.polygons)), disputed


def _undisputed(claims: Marks) -> np.ndarray:
    """One claim for each pixel that a single class claims."""
    if (np.diff(claims.pixels) > 0).all():
        return np.ones(len(claims.pixels), bool)
    _, first, pixel = np.unique(claims.pixels, return_index=True, return_inverse=True)
    kept = np.zeros(len(pixel), bool)
    kept[first] = np.bincount(pixel, claims.classes != claims.classes[first][pixel]) == 0
    return kept


def _inner_point(wkb: bytes) -> tuple[float, float]:
    point = ogr.CreateGeometryFromWkb(wkb).PointOnSurface()
    return point.GetX(), point.GetY()


def _at(grid: Grid, places: np.ndarray, classes: np.ndarray, polygons: np.ndarray) -> Marks:
    columns, rows = np.floor(grid.to_pixel(places[:, 0], places[:, 1]))
    inside = (columns >= 0) & (columns < grid.width) & (rows >= 0) & (rows < grid.height)
    return Marks((rows[inside] * grid.width + columns[inside]).astype(np.int64), classes[inside], polygons[inside])


def no_samples(labels: str, raster: str) -> Refusal:
    return Refusal(
        "No sample of “{name}” lies on valid data of “{raster}”. Check their CRSs, the nodata value and the mask.",
        name=labels,
        raster=raster,
    )
