"""Where pixels lie."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from osgeo import gdal, osr

from ..errors import Refusal

# How QGIS places a raster with no georeference. GDAL's own default is the mirror image.
IMAGE_TRANSFORM = (0.0, 1.0, 0.0, 0.0, 0.0, -1.0)
_SAME_PLACE = 0.01  # pixels

Bounds = tuple[float, float, float, float]  # left, bottom, right, top


class Window(NamedTuple):
    """Pixels of a grid. It may reach beyond the grid's edge."""

    x: int
    y: int
    width: int
    height: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def grown(self, halo: int) -> Window:
        return Window(self.x - halo, self.y - halo, self.width + 2 * halo, self.height + 2 * halo)

    def clipped(self, other: Window) -> Window | None:
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Window(x, y, right - x, bottom - y) if right > x and bottom > y else None

    def pixels_in(self, grid: Grid, flat: np.ndarray) -> np.ndarray:
        """Flat indices into this window, as flat indices into the grid."""
        return flat + flat // self.width * (grid.width - self.width) + (self.y * grid.width + self.x)

    def slices_in(self, outer: Window) -> tuple[slice, slice]:
        """Where this window lies in an array that holds `outer`."""
        x, y = self.x - outer.x, self.y - outer.y
        return slice(y, y + self.height), slice(x, x + self.width)


@dataclass(frozen=True)
class Grid:
    width: int
    height: int
    transform: tuple[float, ...] = IMAGE_TRANSFORM
    crs: str = ""  # WKT

    @property
    def window(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def placed(self) -> bool:
        return bool(self.crs) or self.transform != IMAGE_TRANSFORM

    @property
    def bounds(self) -> Bounds:
        x, y = self.to_map(np.array([0, self.width] * 2), np.array([0, 0, self.height, self.height]))
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    def part(self, window: Window) -> Grid:
        t = self.transform
        x, y = gdal.ApplyGeoTransform(t, window.x, window.y)
        return Grid(window.width, window.height, (x, t[1], t[2], y, t[4], t[5]), self.crs)

    def to_map(self, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixel coordinates count from the outer corner, so a pixel's centre is at + 0.5."""
        return _affine(self.transform, columns, rows)

    def to_pixel(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _affine(gdal.InvGeoTransform(self.transform), x, y)

    def to_grid(self, other: Grid, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same places in another grid's pixels. A grid with no CRS is taken to share the other's."""
        return other.to_pixel(*reproject(*self.to_map(columns, rows), self.crs, other.crs))

    def offset_in(self, other: Grid) -> tuple[int, int] | None:
        """Where this grid starts in the other, if their pixels coincide."""
        columns, rows = self._lattice(3)
        x, y = self.to_grid(other, columns, rows)
        shift = np.array([x - columns, y - rows])
        whole = np.round(shift[:, :1])
        return (int(whole[0, 0]), int(whole[1, 0])) if (np.abs(shift - whole) < _SAME_PLACE).all() else None

    def traces(self, other: Grid) -> bool:
        """Of one size, and one has no georeference: such as labels painted over the scene in an image editor."""
        return self.window == other.window and not (self.placed and other.placed)

    def overlaps(self, other: Grid) -> bool:
        # Both ways, because a large grid may not project into a small one's CRS.
        return self._reaches(other) or other._reaches(self)

    def _reaches(self, other: Grid) -> bool:
        x, y = self.to_grid(other, *self._lattice(9))
        if not np.isfinite([x, y]).all():
            return bool(((x > 0) & (x < other.width) & (y > 0) & (y < other.height)).any())
        return bool(x.max() > 0 and x.min() < other.width and y.max() > 0 and y.min() < other.height)

    def _lattice(self, nodes: int) -> tuple[np.ndarray, np.ndarray]:
        columns, rows = np.meshgrid(np.linspace(0, self.width, nodes), np.linspace(0, self.height, nodes))
        return columns.ravel(), rows.ravel()


def spatial_reference(crs: str) -> osr.SpatialReference:
    reference = osr.SpatialReference(crs)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def defined(crs: str) -> str:
    """A GeoPackage files what has no CRS under a stand-in, which a shapefile made from it inherits."""
    return "" if re.match(r'\w+\["(GCS_)?Undefined[ _](geographic[ _]|Cartesian[ _])?SRS"', crs, re.I) else crs


def on_earth(crs: str) -> bool:
    return bool(crs) and not spatial_reference(crs).IsLocal()


def reproject(x: np.ndarray, y: np.ndarray, source: str, target: str) -> tuple[np.ndarray, np.ndarray]:
    """Points that have no place in the target come back as NaN."""
    if source == target or not (on_earth(source) and on_earth(target)) or not np.size(x):
        return x, y
    transformation = osr.CoordinateTransformation(spatial_reference(source), spatial_reference(target))
    with osr.ExceptionMgr(useExceptions=False), gdal.quiet_errors():
        points = np.array(transformation.TransformPoints(np.column_stack([np.ravel(x), np.ravel(y)]).tolist()))
    points[~np.isfinite(points)] = np.nan
    return points[:, 0].reshape(np.shape(x)), points[:, 1].reshape(np.shape(y))


def no_overlap(name: str, bounds: Bounds, other: str, other_bounds: Bounds) -> Refusal:
    return Refusal(
        "“{name}” (extent {extent}) does not overlap “{other}” (extent {other_extent}). "
        "Check that both cover the same place and have the right CRS.",
        name=name,
        extent=extent_text(bounds),
        other=other,
        other_extent=extent_text(other_bounds),
    )


def extent_text(bounds: Bounds) -> str:
    return "{:.8g}, {:.8g} : {:.8g}, {:.8g}".format(*bounds)


def _affine(t: tuple[float, ...], x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return t[0] + t[1] * x + t[2] * y, t[3] + t[4] * x + t[5] * y
