"""How much ground a pixel of the sheet covers."""

from __future__ import annotations

from dataclasses import dataclass

from osgeo import ogr

from ...errors import Message, Refusal
from ...geodata.grid import Window
from ...geodata.ground import Ground
from ...geodata.picture import Picture
from ...progress import Progress
from .settings import PlanSettings

_INCH = 0.0254


@dataclass(frozen=True)
class Scale:
    usual: float = 1.0  # square metres a pixel, in the middle of the sheet
    known: bool = False  # if not, areas are in pixels
    ground: Ground | None = None

    def area(self, shape: ogr.Geometry) -> float:
        if self.ground is None:
            return float(shape.GetArea()) * self.usual
        middle = shape.Centroid()
        return float(shape.GetArea() * self.ground.areas(Window(int(middle.GetX()), int(middle.GetY()), 1, 1))[0, 0])


def ground_scale(picture: Picture, settings: PlanSettings, progress: Progress) -> Scale:
    grid, name = picture.grid, picture.name
    if ground := Ground.of(grid):
        if settings.scale or settings.pixel_size:
            progress.warn(Message("“{name}” is georeferenced, so SCALE and PIXEL_SIZE are not used.", name=name))
        return Scale(float(ground.areas(Window(grid.width // 2, grid.height // 2, 1, 1))[0, 0]), True, ground)
    if settings.scale and settings.pixel_size:
        raise Refusal("Give either SCALE or PIXEL_SIZE, and not both.")
    if settings.pixel_size:
        return Scale((settings.pixel_size * picture.shown_pixel) ** 2, True)
    if settings.scale:
        if not picture.dpi:
            raise Refusal(
                "SCALE needs the resolution at which “{name}” was scanned, and the file does not record it. Give DPI, "
                "or measure the scale bar and give PIXEL_SIZE.",
                name=name,
            )
        size = settings.scale * _INCH / picture.dpi
        progress.note(Message("At {dpi:g} dots an inch, a pixel is {size:.4g} m wide.", dpi=picture.dpi, size=size))
        return Scale(size**2, True)
    if settings.min_area:
        raise Refusal("MIN_AREA is in square metres, but “{name}” has no scale. Give SCALE or PIXEL_SIZE.", name=name)
    progress.warn(
        Message("“{name}” has no CRS, so areas are left empty. Give SCALE or PIXEL_SIZE, or set its CRS.", name=name)
    )
    return Scale()
