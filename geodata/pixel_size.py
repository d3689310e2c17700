"""The true size of one pixel, where a whole lattice of them would be wasted."""

from .grid import Grid, Window
from .ground import _measure


def pixel_size(grid: Grid) -> tuple[float, float] | None:
    """Width and height in metres, at the grid's centre. None with no CRS, or where the centre is off the globe."""
    if not grid.crs:
        return None
    width, height, _ = _measure(grid.part(Window(grid.width // 2, grid.height // 2, 1, 1)), 1).ravel().tolist()
    return (width, height) if width > 0 and height > 0 else None
