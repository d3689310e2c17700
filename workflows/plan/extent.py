"""The part of the sheet that is the plan: within the user's boundary, the drawn one, or else the body of the map."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np
from osgeo import gdal, ogr

from ...geodata import polygons
from ...geodata.blocks import Work
from ...geodata.grid import Grid, Window
from ...geodata.shapes import Shapes
from ...methods.plan.boundary import find_boundary, hue_strength
from ...methods.plan.layout import filled, map_body
from .sheet import Overview

_LOOK_BEYOND = 6  # overview pixels: enough to see the outline of a parcel on the boundary, and what lies past it


class Origin(Enum):
    GIVEN = 0
    DRAWN = 1
    BODY = 2


@dataclass(frozen=True)
class Masks:
    """What a block job needs to know of the extent."""

    near: Shapes
    line: Shapes | None = None  # a band along the drawn boundary
    hue: int = 0
    strength: float = 0.0

    def outside(self, window: Window, sheet: Window) -> np.ndarray:
        result = np.ones(window.shape, bool)
        if part := window.clipped(sheet):
            result[part.slices_in(window)] = ~self.near.cover(polygons.pixel_grid(sheet), part)
        return result

    def overdrawn(self, window: Window, sheet: Window, picture: np.ndarray) -> np.ndarray:
        if self.line is None:
            return np.zeros(window.shape, bool)
        return self.line.cover(polygons.pixel_grid(sheet), window) & (
            hue_strength(picture, self.hue) > 0.3 * self.strength
        )


@dataclass(frozen=True)
class Extent:
    shape: ogr.Geometry
    origin: Origin
    slack: float  # how far off its edge may be, in pixels
    masks: Masks


def find_extent(overview: Overview, grid: Grid, given: Shapes | None, work: Work) -> Extent:
    step, fills = overview.step, filled(overview.colours)
    drawn = find_boundary(overview.colours, fills, work.progress, work.threads) if fills.any() else None
    if drawn:
        shape, origin = _traced(drawn.inside, step), Origin.DRAWN
        slack = (drawn.width / 2 + 2) * step
        line = _shapes(shape.Boundary().Buffer(slack, 2)), drawn.hue, drawn.strength
    elif not given:
        shape, origin, slack = _traced(map_body(overview.colours, fills), step), Origin.BODY, 3.0 * step
    if given:
        to_pixels = gdal.InvGeoTransform(grid.transform)
        parts = (polygons.transformed(ogr.CreateGeometryFromWkb(each), to_pixels) for each in given.wkb)
        shape, origin, slack = polygons.union(part.Buffer(0) for part in parts), Origin.GIVEN, 0.0
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * (grid.width, grid.height)
    shape = shape.Intersection(polygons.polygon([corners]))
    near = _shapes(shape.Buffer(slack + _LOOK_BEYOND * step, 2))
    return Extent(shape, origin, slack, Masks(near, *line) if drawn else Masks(near))


def _traced(mask: np.ndarray, step: int) -> ogr.Geometry:
    return polygons.outline(mask, step).SimplifyPreserveTopology(1.6 * step).Buffer(0)


def _shapes(shape: ogr.Geometry) -> Shapes:
    return polygons.as_shapes("", polygons.polygons_in(shape))
