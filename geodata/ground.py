"""True sizes of pixels on the ellipsoid, whatever the CRS."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .grid import Grid, Window, on_earth, reproject, spatial_reference

_NODES = 33  # scale varies so smoothly that a lattice of this many nodes a side holds it
_CONTINENTAL_NODES = 257
_CONTINENTAL = 1e6  # metres


@dataclass(frozen=True)
class Ground:
    grid: Grid
    nodes: np.ndarray  # (3, n, n): a pixel's width, height and area at each lattice node

    @staticmethod
    def of(grid: Grid) -> Ground | None:
        """None where the grid has no CRS, and so no known unit."""
        if not grid.crs:
            return None
        nodes = _measure(grid, _NODES)
        if max(nodes[0].max() * grid.width, nodes[1].max() * grid.height) > _CONTINENTAL:
            nodes = _measure(grid, _CONTINENTAL_NODES)
        return Ground(grid, nodes)

    def widths(self, window: Window) -> np.ndarray:
        """Metres from each pixel of the window to the next in its row."""
        return self._interpolated(self.nodes[0], window)

    def heights(self, window: Window) -> np.ndarray:
        return self._interpolated(self.nodes[1], window)

    def areas(self, window: Window) -> np.ndarray:
        """Square metres."""
        return self._interpolated(self.nodes[2], window)

    def _interpolated(self, nodes: np.ndarray, window: Window) -> np.ndarray:
        left, across = _between(window.x, window.width, self.grid.width, len(nodes))
        top, down = _between(window.y, window.height, self.grid.height, len(nodes))
        lines = (nodes[:, left] * (1 - across) + nodes[:, left + 1] * across).astype(np.float32, order="C")
        result = np.diff(lines, axis=0)[top]
        result *= down[:, None].astype(np.float32)
        result += lines[top]
        return result


def pixel_size(grid: Grid) -> tuple[float, float] | None:
    """Width and height in metres, at the grid's centre. None with no CRS, or where the centre is off the globe."""
    if not grid.crs:
        return None
    width, height, _ = _measure(grid.part(Window(grid.width // 2, grid.height // 2, 1, 1)), 1).ravel().tolist()
    return (width, height) if width > 0 and height > 0 else None


def _between(start: int, count: int, size: int, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel centre, the node before it and the share of the way to the next."""
    place = (np.arange(start, start + count) + 0.5) * (nodes - 1) / size
    before = np.clip(place.astype(int), 0, nodes - 2)
    return before, place - before


def _measure(grid: Grid, count: int) -> np.ndarray:
    columns, rows = np.meshgrid(np.linspace(0, grid.width, count), np.linspace(0, grid.height, count))
    step = 0.25
    along = (_in_space(grid, columns + step, rows) - _in_space(grid, columns - step, rows)) / (2 * step)
    down = (_in_space(grid, columns, rows + step) - _in_space(grid, columns, rows - step)) / (2 * step)
    nodes = np.linalg.norm([along, down, np.cross(along, down)], axis=-1)
    # The corners of a world map may lie off the globe.
    return np.where(np.isfinite(nodes), nodes, np.nanmedian(nodes, axis=(1, 2), keepdims=True))


def _in_space(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Geocentric coordinates, in metres: they have no seam at the date line or the poles."""
    reference = spatial_reference(grid.crs)
    x, y = grid.to_map(columns, rows)
    if not on_earth(grid.crs):
        return np.stack([x, y, np.zeros_like(x)], axis=-1) * reference.GetLinearUnits()
    geographic = reference.CloneGeogCS()
    longitude, latitude = np.array(reproject(x, y, grid.crs, geographic.ExportToWkt())) * geographic.GetAngularUnits()
    flat = (reference.GetSemiMinor() / reference.GetSemiMajor()) ** 2
    normal = reference.GetSemiMajor() / np.sqrt(1 - (1 - flat) * np.sin(latitude) ** 2)
    ring = normal * np.cos(latitude)
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), normal * flat * np.sin(latitude)], axis=-1)
