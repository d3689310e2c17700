"""Reading one raster on a given grid, with every way that a pixel can be missing."""

from __future__ import annotations

import uuid
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from osgeo import gdal

from .blocks import BLOCK_PIXELS, TILE, Work
from .faults import reading
from .grid import Grid, Window
from .source import Band, Ranges, Source, glance, grid_of, holds_classes, is_bent, nodata_of, numbers_with_role
from .warp import Warp

_SENTINEL = 9e18  # −9.2e18, −3.4e38 and their kin are nodata, tagged or not
_BLANK_COLOURS = 0, 255, 65535
_RGB = gdal.GCI_RedBand, gdal.GCI_GreenBand, gdal.GCI_BlueBand
_INKS = gdal.GCI_CyanBand, gdal.GCI_MagentaBand, gdal.GCI_YellowBand, gdal.GCI_BlackBand
# Reaching a window in these means decoding everything above it.
_STREAMED = {"JPEG", "PNG", "GIF", "BIGGIF", "WEBP", "AAIGrid", "XYZ"}

Missing = list[np.ndarray | None]  # a mask for each band; None where nothing is missing


@dataclass(frozen=True)
class Reader:
    """Holds no open dataset: each read opens its own, so threads share nothing and GDAL's cache stays empty."""

    source: Source
    bands: tuple[Band, ...]
    numbers: tuple[int, ...]  # of those bands in `source`
    extent: Window  # where the source lies in the grid
    stored: tuple[int, int]  # its tiles or strips
    nodata: tuple[Ranges, ...]
    colour: tuple[int, ...] = ()  # bands that are missing only where all hold one of `colour_nodata`
    colour_nodata: tuple[float, ...] = ()
    alpha: int | None = None
    masked: tuple[int, ...] = ()  # for each band, the band whose mask applies, or 0

    def read(self, window: Window, values: np.ndarray) -> Missing:
        """Fill `values` from a window that lies within `extent`."""
        place = (window.x - self.extent.x, window.y - self.extent.y, window.width, window.height)
        native = np.result_type(*(band.dtype for band in self.bands))
        raw = values if np.can_cast(native, values.dtype) else np.empty(values.shape, native)
        with reading(self.source.name):
            dataset = self.source.open()
            _read_into(dataset, place, self.numbers, raw)
            hidden = self._hidden(dataset, place, raw)
        missing = []
        for index, band in enumerate(self.bands):
            missing.append(either([*_gaps(raw[index], band.dtype, self.nodata[index]), *hidden[index]]))
            with np.errstate(over="ignore", invalid="ignore"):
                if (band.scale, band.offset) != (1, 0):
                    values[index] = raw[index] * np.float64(band.scale) + band.offset
                elif raw is not values:
                    values[index] = raw[index]
        return missing

    def subset(self, indices: list[int]) -> Reader:
        names = "bands", "numbers", "nodata", "masked"
        chosen: dict[str, Any] = {name: tuple(getattr(self, name)[index] for index in indices) for name in names}
        return replace(self, **chosen)

    def _hidden(self, dataset: gdal.Dataset, place: tuple[int, ...], raw: np.ndarray) -> list[Missing]:
        """What alpha, mask bands and a nodata colour hide of each band."""
        alpha = dataset.GetRasterBand(self.alpha).ReadAsArray(*place) == 0 if self.alpha else None
        masks = {n: dataset.GetRasterBand(n).GetMaskBand().ReadAsArray(*place) == 0 for n in set(self.masked) - {0}}
        channels = [
            raw[self.numbers.index(n)] if n in self.numbers else dataset.GetRasterBand(n).ReadAsArray(*place)
            for n in self.colour
        ]
        blank = either([reduce(np.logical_and, (each == value for each in channels)) for value in self.colour_nodata])
        return [[alpha, blank, masks.get(owner)] for owner in self.masked]


def either(masks: Missing) -> np.ndarray | None:
    result = None
    for mask in {id(mask): mask for mask in masks if mask is not None}.values():
        result = mask if result is None else result | mask
    return result


def _read_into(dataset: gdal.Dataset, place: tuple[int, ...], numbers: tuple[int, ...], out: np.ndarray) -> None:
    dataset.ReadAsArray(*place, buf_obj=out[0] if len(numbers) == 1 else out, band_list=list(numbers))


def _gaps(values: np.ndarray, dtype: np.dtype, nodata: Ranges) -> list[np.ndarray]:
    """A mask for each range, then one for the values that need no tag."""
    masks = [_within(values, dtype, low, high) for low, high in nodata]
    if dtype.kind == "f" or dtype.itemsize == 8:
        masks.append(~((values > -_SENTINEL) & (values < _SENTINEL)))
    return masks


def _within(values: np.ndarray, dtype: np.dtype, low: float, high: float) -> np.ndarray:
    if dtype == np.float32:  # the tag is a double, and the pixels hold its rounding
        with np.errstate(over="ignore"):
            low, high = float(np.float32(low)), float(np.float32(high))
    with np.errstate(over="ignore"):
        return values == low if low == high else (values >= low) & (values <= high)


def open_reader(source: Source, dataset: gdal.Dataset, bands: list[Band], grid: Grid, work: Work) -> Reader:
    own = grid_of(source, dataset)
    if own.traces(grid):
        own = grid
    bent = is_bent(dataset)
    offset = None if bent else own.offset_in(grid)
    reader = _plain(source, dataset, bands, Window(*(offset or (0, 0)), own.width, own.height))
    if dataset.GetDriver().ShortName in _STREAMED and own.pixels > BLOCK_PIXELS:
        dataset = _seekable_copy(dataset, work)
        reader = replace(reader, source=replace(source, path=dataset.GetDescription(), options=()), stored=(TILE, TILE))
    return reader if offset else _warped(reader, dataset, None if bent else own, grid)


def _plain(source: Source, dataset: gdal.Dataset, bands: list[Band], extent: Window) -> Reader:
    numbers = tuple(band.number for band in bands)
    alpha = [number for number in numbers_with_role(dataset, gdal.GCI_AlphaBand) if number not in numbers]
    colour = _colour_bands(dataset)
    tags = [nodata_of(source, dataset, number) for number in colour]
    blanks = [(value, value) for value in _BLANK_COLOURS if tags and all((value, value) in own for own in tags)]
    return Reader(
        source,
        tuple(bands),
        numbers,
        extent,
        tuple(dataset.GetRasterBand(numbers[0]).GetBlockSize()),
        tuple(tuple(span for span in nodata_of(source, dataset, number) if span not in blanks) for number in numbers),
        colour if blanks else (),
        tuple(value for value, _ in blanks),
        alpha[0] if alpha else None,
        tuple(_mask_owner(dataset, number) for number in numbers),
    )


def _colour_bands(dataset: gdal.Dataset) -> tuple[int, ...]:
    """The bands of a colour picture, in which 0 and 255 are ordinary values of any one channel."""
    rgb, inks, first = numbers_with_role(dataset, *_RGB), numbers_with_role(dataset, *_INKS), dataset.GetRasterBand(1)
    if len(inks) == len(_INKS):
        return inks
    if first.DataType != gdal.GDT_Byte or dataset.RasterCount not in (3, 4):
        return rgb if len(rgb) == 3 == dataset.RasterCount else ()
    named = first.GetDescription().casefold() not in ("", "band 1", "layer_1", "red", "blue")
    return rgb if len(rgb) == 3 else () if named or first.GetColorTable() else (1, 2, 3)


def _mask_owner(dataset: gdal.Dataset, number: int) -> int:
    flags = dataset.GetRasterBand(number).GetMaskFlags()
    if flags & (gdal.GMF_ALL_VALID | gdal.GMF_ALPHA) or flags == gdal.GMF_NODATA:
        return 0
    return 1 if flags & gdal.GMF_PER_DATASET else number


def _seekable_copy(dataset: gdal.Dataset, work: Work) -> gdal.Dataset:
    path = str(work.scratch / f"{uuid.uuid4().hex}.tif")
    options = ["TILED=YES", "BIGTIFF=IF_SAFER"]
    try:
        gdal.Translate(
            path, dataset, creationOptions=options, callback=lambda *_: not work.progress.listener.cancelled()
        )
    finally:
        work.progress.check()
    return gdal.Open(path)


def _warped(reader: Reader, dataset: gdal.Dataset, own: Grid | None, grid: Grid) -> Reader:
    numbers = list(dict.fromkeys(reader.numbers + reader.colour))
    classes, markers = zip(*(_look(reader, dataset, index) for index in range(len(reader.bands))), strict=True)
    # GDAL takes one nodata value a band. Ranges and further values are tested afterwards, on unblended pixels.
    simple = all(len(each) + len(reader.colour_nodata) <= 1 for each in markers)
    nodata = [(*each, *reader.colour_nodata, np.nan)[0] if simple else np.nan for each in markers]
    # A bent raster is usually the one that sets the grid, and so keeps its own values.
    nearest = (own is None or any(classes)) if reader.source.classes is None else reader.source.classes
    warp = Warp(
        numbers,
        reader.alpha or (f"mask,{reader.masked[0]}" if reader.masked[0] else None),
        nodata[:1] * len(numbers) if reader.colour else nodata,
        bool(reader.colour),
        nearest or not simple,
        np.result_type(np.float32, *(band.dtype for band in reader.bands)),
    )
    return Reader(
        Source(warp.xml(dataset, own, grid), reader.source.name),
        tuple(replace(band, dtype=warp.dtype) for band in reader.bands),
        tuple(numbers.index(number) + 1 for number in reader.numbers),
        grid.window,
        (2 * TILE, TILE),
        tuple(() if simple else ranges for ranges in reader.nodata),
        () if simple else tuple(numbers.index(number) + 1 for number in reader.colour),
        () if simple else reader.colour_nodata,
        masked=(0,) * len(reader.bands),
    )


def _look(reader: Reader, dataset: gdal.Dataset, index: int) -> tuple[bool, list[float]]:
    """Whether a band holds classes, and the values that mark its gaps, tagged or not. A range gives both its ends."""
    band, ranges = reader.bands[index], reader.nodata[index]
    markers = list({end for span in ranges for end in span})
    if reader.source.classes is not None and band.dtype.kind != "f":
        return reader.source.classes, markers
    seen = glance(dataset, band.number)
    gaps, none = _gaps(seen, band.dtype, ranges), np.zeros(seen.shape, bool)
    tagged, missing = reduce(np.logical_or, gaps[: len(ranges)], none), reduce(np.logical_or, gaps, none)
    return holds_classes(band, seen, ~missing), markers + np.unique(seen[missing & ~tagged]).tolist()
