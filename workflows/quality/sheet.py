"""One delivered raster, read as a picture."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from ...errors import Refusal
from ...geodata.blocks import BLOCK_PIXELS, Work
from ...geodata.faults import reading
from ...geodata.grid import Grid, Window
from ...geodata.ground import pixel_size
from ...geodata.source import Band, Source, bands_of
from ...geodata.stack import Block, Stack, open_stack
from ...methods.ortho.appearance import Rendering
from ...methods.ortho.blanks import Blanks
from ...methods.ortho.scan import TILE, cuts

MAX_PIXELS = 2_000_000_000
_LONGEST_STRIP = 8192  # pixels
_CORNER = 16  # pixels; a smaller patch of white may be glare


@dataclass(frozen=True)
class Sheet:
    stack: Stack  # red, green and blue, or one band
    file_name: str
    driver: str
    by_points: bool  # placed by control points, and so not rectified
    rendering: Rendering
    blanks: Blanks
    pixel_size: tuple[float, float] | None  # metres on the ground, at the centre

    @property
    def name(self) -> str:
        return self.stack.name

    @property
    def grid(self) -> Grid:
        return self.stack.grid

    @property
    def palette(self) -> dict[int, tuple[int, int, int]]:
        return self.stack.bands[0].palette

    def read(self, window: Window) -> Block:
        values, valid = self.stack.read(window)
        if not self.palette:
            return Block(values, valid)
        colours = np.array([self.palette.get(index, (0, 0, 0)) for index in range(max(self.palette) + 1)], np.float32)
        return Block(colours.T.take(np.where(valid, values[0], 0).astype(int), axis=1, mode="clip"), valid)

    def picture(self, window: Window) -> np.ndarray:
        """Three channels, with NaN where missing or blank."""
        values, valid = self.read(window)
        blank = (values == 0).all(axis=0) | (values == self.blanks.white).all(axis=0)
        return np.broadcast_to(np.where(valid & ~blank, values, np.float32(np.nan)), (3, *valid.shape))

    def windows(self) -> list[Window]:
        """Blocks of whole tiles of the scan, along the file's strips if it has them."""
        width, height = self.grid.width, self.grid.height
        striped = self.stack.readers[0].stored[0] >= width
        across = _LONGEST_STRIP if striped else math.isqrt(BLOCK_PIXELS)
        down = max(1, BLOCK_PIXELS // min(across, width) // TILE) * TILE
        return [
            Window(left, top, right - left, bottom - top)
            for top, bottom in cuts(height, down)
            for left, right in cuts(width, across)
        ]

    def warped(self, grid: Grid, work: Work) -> Sheet:
        return replace(self, stack=open_stack([self.stack.readers[0].source], work, grid=grid))


def open_sheet(source: Source, work: Work) -> Sheet:
    with reading(source.name):
        dataset = source.open()
        bands = bands_of(source, dataset)
        driver, files = dataset.GetDriver().ShortName, dataset.GetFileList()
        by_points = bool(dataset.GetGCPCount()) and not dataset.GetGeoTransform(can_return_null=True)
    tagged = [band for role in ("Red", "Green", "Blue") for band in bands if band.role == role]
    shown = tagged if len(tagged) == 3 else bands[:3] if len(bands) >= 3 else bands[:1]
    rendering = _rendering(bands, len(tagged) == 3)
    numbers = tuple(band.number for band in shown)
    stack = open_stack([replace(source, bands=numbers, classes=bool(shown[0].palette))], work)
    blanks = Blanks(rendering is Rendering.BYTES, None if shown[0].palette else shown[0].nodata)
    file_name = PurePath(files[0]).name if files else source.name
    sheet = Sheet(stack, file_name, driver, by_points, rendering, blanks, pixel_size(stack.grid))
    if blanks.eight_bit and (blanks.nodata == 255 or _has_white_corner(sheet)):
        return replace(sheet, blanks=replace(blanks, white=255.0))
    return sheet


def require_scannable(sheet: Sheet) -> None:
    if sheet.grid.pixels > MAX_PIXELS:
        raise Refusal(
            "“{name}” has {pixels:,} pixels; the limit for one sheet is {limit:,}. Give the sheets of the mosaic "
            "instead.",
            name=sheet.name,
            pixels=sheet.grid.pixels,
            limit=MAX_PIXELS,
        )


def _rendering(bands: list[Band], tagged: bool) -> Rendering:
    if len(bands) > 4:
        return Rendering.RAW
    if bands[0].palette or (bands[0].dtype == np.uint8 and bands[0].integer):
        return Rendering.BYTES
    return Rendering.PICTURE if len(bands) == 3 and (tagged or bands[0].integer) else Rendering.RAW


def _has_white_corner(sheet: Sheet) -> bool:
    """A white background that no tag declares."""
    right, bottom = sheet.grid.width - _CORNER, sheet.grid.height - _CORNER
    corners = (sheet.read(Window(x, y, _CORNER, _CORNER)) for x in (0, right) for y in (0, bottom))
    return any(valid.all() and (values == 255).all() for values, valid in corners)
