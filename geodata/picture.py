"""A picture or a PDF page, read as the colours on screen: bytes of red, green and blue, on white."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal

from ..errors import Message, Refusal
from .blocks import Work
from .faults import reading
from .grid import Grid, Window
from .source import Source, grid_of, numbers_with_role
from .stack import Stack, open_stack
from .survey import survey

MAX_PIXELS = 500_000_000
_PAGE_PIXELS = 12_000_000  # what a PDF page is drawn to, within the usual resolutions
_PAGE_DPI = 150, 400
_PDF_LAYER_DPI = 150  # at which GDAL, and so QGIS, opens a page
_DOTS = {"2": 1.0, "3": 2.54}  # a resolution unit's dots as dots an inch, by TIFF's and EXIF's code
_SCREEN_DPI = 96  # a tag up to this is a program's default, and not the scanner's


@dataclass(frozen=True)
class Picture:
    stack: Stack
    grid: Grid  # lies over the layer as QGIS shows it
    dpi: float | None
    white: float = 255  # the value of full brightness
    palette: np.ndarray | None = None  # (3, values)
    shown_pixel: float = 1.0  # a pixel's width, in pixels of the layer as QGIS shows it

    @property
    def name(self) -> str:
        return self.stack.name

    def read(self, window: Window) -> np.ndarray:
        """(3, height, width). What is missing, transparent or beyond the edge is white."""
        roles = [band.role for band in self.stack.bands]
        plain = self.white == 255 and all(_is_bytes(reader.bands) for reader in self.stack.readers)
        values, valid = self.stack.read(window, np.uint8 if plain else np.float32)
        if not plain:
            values[:, ~valid] = 0
        if self.palette is not None:
            colours = self.palette[:, np.clip(values[0].astype(np.int32), 0, self.palette.shape[1] - 1)]
        else:
            if not plain:
                values = np.clip(values * (255 / self.white) + 0.5, 0, 255).astype(np.uint8)
            colours = _screen_colours(values, roles)
        if roles[-1] == "Alpha" and values[-1].min() < 255:
            colours = 255 - _product(255 - colours, values[-1])
        if not valid.all():
            colours[:, ~valid] = 255
        return colours


def open_picture(source: Source, page: int, dpi: float | None, work: Work) -> Picture:
    with reading(source.name):
        dataset = source.open()
        is_pdf = dataset.GetDriver().ShortName == "PDF"
        pages = max(1, len(dataset.GetSubDatasets())) if is_pdf else 1
        if page > pages:
            raise Refusal(
                "PAGE is {page}, but “{name}” has only {count}. Choose an earlier page.",
                page=page,
                name=source.name,
                count=pages,
            )
        if is_pdf:
            return _drawn_page(replace(source, path=f"PDF:{page}:{source.path}") if page > 1 else source, dpi, work)
        _require_size(source.name, dataset.RasterXSize * dataset.RasterYSize)
        stack = open_stack([replace(source, bands=_shown_bands(dataset))], work)
        dpi = dpi or _tagged_dpi(dataset)
    if entries := stack.bands[0].palette:
        palette = np.full((3, max(entries) + 2), 255, np.uint8)
        for value, colour in entries.items():
            palette[:, max(value, -1)] = colour
        return Picture(stack, stack.grid, dpi, palette=palette)
    return Picture(stack, stack.grid, dpi, _white(stack, work))


def _drawn_page(source: Source, dpi: float | None, work: Work) -> Picture:
    """Drawn once, because a PDF is drawn anew for every window that is read."""
    shown = grid_of(source, source.open())
    options = tuple(option for option in source.options if not option.upper().startswith("DPI="))
    usual = replace(source, options=(*options, f"DPI={_PDF_LAYER_DPI}")).open()
    pixels = usual.RasterXSize * usual.RasterYSize
    if not dpi:
        dpi = float(np.clip(round(_PDF_LAYER_DPI * math.sqrt(_PAGE_PIXELS / pixels)), *_PAGE_DPI))
        work.progress.note(Message("The page is drawn at {dpi:g} dots an inch.", dpi=dpi))
    _require_size(source.name, round(pixels * (dpi / _PDF_LAYER_DPI) ** 2))
    path = str(work.scratch / "page.tif")
    try:
        gdal.Translate(
            path,
            replace(source, options=(*options, f"DPI={dpi}")).open(),
            creationOptions=["TILED=YES", "BIGTIFF=IF_SAFER"],
            callback=lambda *_: not work.progress.listener.cancelled(),
        )
    finally:
        work.progress.check()
    stack = open_stack([Source(path, source.name, bands=(1, 2, 3), crs=source.crs)], work)
    if shown.placed:
        return Picture(stack, stack.grid, dpi)
    size = shown.width / usual.RasterXSize * _PDF_LAYER_DPI / dpi
    return Picture(stack, replace(stack.grid, transform=(0.0, size, 0.0, 0.0, 0.0, -size)), dpi, shown_pixel=size)


def _require_size(name: str, pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise Refusal(
            "“{name}” would have {count:,} pixels; the limit is {limit:,}. Lower its resolution, or cut it into "
            "sheets.",
            name=name,
            count=pixels,
            limit=MAX_PIXELS,
        )


def _shown_bands(dataset: gdal.Dataset) -> tuple[int, ...]:
    alpha = numbers_with_role(dataset, gdal.GCI_AlphaBand)
    others = tuple(number for number in range(1, dataset.RasterCount + 1) if number not in alpha)
    inks = gdal.GCI_CyanBand, gdal.GCI_MagentaBand, gdal.GCI_YellowBand, gdal.GCI_BlackBand
    for roles in inks, (gdal.GCI_RedBand, gdal.GCI_GreenBand, gdal.GCI_BlueBand):
        named = tuple(number for role in roles for number in numbers_with_role(dataset, role)[:1])
        if len(named) == len(roles):
            return named + alpha[:1]
    shown = others[: 3 if len(others) >= 3 else 1]
    return shown if not shown or dataset.GetRasterBand(shown[0]).GetColorTable() else shown + alpha[:1]


def _tagged_dpi(dataset: gdal.Dataset) -> float | None:
    tags = {key.upper().partition("_")[2]: value.strip("() ") for key, value in dataset.GetMetadata().items()}
    try:
        dpi = float(tags["XRESOLUTION"]) * _DOTS[tags.get("RESOLUTIONUNIT", "2")[:1]]
    except (KeyError, ValueError):
        return None
    return dpi if dpi > _SCREEN_DPI else None


def _is_bytes(bands: tuple) -> bool:
    return all(band.dtype == np.uint8 and band.integer for band in bands)


def _white(stack: Stack, work: Work) -> float:
    """Deep pictures hold 8, 10, 12, 14 or 16 bits, or shares of 1, and seldom say which."""
    if _is_bytes(stack.bands):
        return float(2 ** int(stack.bands[0].metadata.get("NBITS", 8)) - 1)
    values = survey(stack, work.part(0, 0)).values
    top = float(np.nanmax(values)) if values.size else 1.0
    return next((white for white in (1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0) if top <= white * 1.001), top)


def _screen_colours(values: np.ndarray, roles: list[str]) -> np.ndarray:
    if roles[0] == "Cyan":
        return _product(255 - values[:3], 255 - values[3])
    return values[:3] if len(values) >= 3 else np.repeat(values[:1], 3, axis=0)


def _product(shares: np.ndarray, others: np.ndarray) -> np.ndarray:
    return ((shares.astype(np.uint16) * others + 127) // 255).astype(np.uint8)
