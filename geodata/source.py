"""One raster as the user gave it, and what GDAL knows about it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np
from osgeo import gdal, gdal_array, osr

from ..errors import Refusal
from .grid import IMAGE_TRANSFORM, Grid, defined

Colour = tuple[int, int, int]
Ranges = tuple[tuple[float, float], ...]  # both ends included

MAX_CLASS_VALUES = 32  # an integer band with no more distinct values than this is taken for classes
CLASS_NAME_KEY = "CLASS_NAME_"  # followed by the value, in a band's metadata
_MOST_PATCHY_CLASSES = 1000  # or with this many, if most pixels equal their neighbour
_PATCHES, _PATCH = 5, 96  # a glance takes this many patches a side, of this many pixels a side
# Descriptions that GDAL's drivers make up. A GeoPackage calls every single band Height.
_STOCK_NAME = r"(Band|Layer)[ _]?1"


@dataclass(frozen=True)
class Source:
    path: str  # anything that GDAL opens
    name: str
    bands: tuple[int, ...] = ()  # from 1; none means all but alpha
    classes: bool | None = None  # whether values must never be interpolated; None decides from the data
    options: tuple[str, ...] = ()  # GDAL's open options
    # What the user set in the layer's properties
    crs: str = ""
    extra_nodata: dict[int, Ranges] = field(default_factory=dict)  # in scaled values, as QGIS shows them
    ignore_nodata: frozenset[int] = frozenset()
    class_names: dict[int, str] = field(default_factory=dict)

    def open(self) -> gdal.Dataset:
        return gdal.OpenEx(self.path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, open_options=list(self.options))


@dataclass(frozen=True)
class Band:
    name: str  # unique in its stack: the description, else the layer's name
    layer: str
    number: int  # in its own raster, from 1
    count: int  # of that raster's bands, alpha aside
    description: str
    dtype: np.dtype
    scale: float
    offset: float
    nodata: float | None
    role: str  # GDAL's colour interpretation: Red, Gray, Palette, Cyan…
    metadata: dict[str, str]
    class_names: dict[int, str]
    palette: dict[int, Colour]

    @property
    def integer(self) -> bool:
        return self.dtype.kind in "iu" and (self.scale, self.offset) == (1, 0)

    @property
    def wavelength(self) -> float | None:
        """Nanometres."""
        found = {key.lower(): value for key, value in self.metadata.items()}
        try:
            if "wavelength" not in found:
                return float(found["central_wavelength_um"]) * 1000
            microns = found.get("wavelength_units", "").lower().startswith(("mi", "um", "µ"))
            return float(found["wavelength"]) * (1000 if microns else 1)
        except (KeyError, ValueError):
            return None


def grid_of(source: Source, dataset: gdal.Dataset) -> Grid:
    if is_bent(dataset):  # QGIS shows such a raster warped in the same way
        grid = grid_of(source, gdal.AutoCreateWarpedVRT(dataset))
        # A sensor model gives degrees of WGS 84, which the warped raster does not state.
        return grid if grid.crs or dataset.GetGCPCount() else replace(grid, crs=osr.GetWellKnownGeogCSAsWKT("WGS84"))
    crs = source.crs or defined(dataset.GetProjection() or dataset.GetGCPProjection())
    return Grid(dataset.RasterXSize, dataset.RasterYSize, tuple(_transform(dataset) or IMAGE_TRANSFORM), crs)


def is_bent(dataset: gdal.Dataset) -> bool:
    """Placed only by control points or a sensor model, in a way that no affine transform matches."""
    return not _transform(dataset) and bool(dataset.GetGCPCount() or dataset.GetMetadata("RPC"))


def _transform(dataset: gdal.Dataset) -> tuple[float, ...] | None:
    transform = dataset.GetGeoTransform(can_return_null=True)
    if transform and (transform != (0, 1, 0, 0, 0, 1) or dataset.GetProjection()):
        return transform
    return gdal.GCPsToGeoTransform(dataset.GetGCPs(), False) if dataset.GetGCPCount() else None


def nodata_of(source: Source, dataset: gdal.Dataset, number: int) -> Ranges:
    """The stored values that mark a gap: the file's tag, then those in the layer's properties."""
    band = dataset.GetRasterBand(number)
    tag, ranges = band.GetNoDataValue(), list(source.extra_nodata.get(number, ()))
    scale, offset = band.GetScale() or 1.0, band.GetOffset() or 0.0
    if (scale, offset) != (1, 0):
        ends = (sorted(round((end - offset) / scale, 4) for end in span) for span in ranges)
        ranges = [(low, high) for low, high in ends]
    tagged = [] if tag is None or np.isnan(tag) or number in source.ignore_nodata else [(tag, tag)]
    return tuple(dict.fromkeys(tagged + ranges))


def numbers_with_role(dataset: gdal.Dataset, *roles: int) -> tuple[int, ...]:
    numbers = range(1, dataset.RasterCount + 1)
    return tuple(number for number in numbers if dataset.GetRasterBand(number).GetColorInterpretation() in roles)


def bands_of(source: Source, dataset: gdal.Dataset) -> list[Band]:
    alpha = numbers_with_role(dataset, gdal.GCI_AlphaBand)
    features = [number for number in range(1, dataset.RasterCount + 1) if number not in alpha]
    if not features:
        raise Refusal("“{name}” has no band of its own. Choose one of its sublayers.", name=source.name)
    for number in source.bands:
        if not 1 <= number <= dataset.RasterCount:
            raise Refusal(
                "“{name}” has no band {band}. Choose bands from 1 to {count}.",
                name=source.name,
                band=number,
                count=dataset.RasterCount,
            )
    return [_band(source, dataset, number, len(features)) for number in source.bands or features]


def _band(source: Source, dataset: gdal.Dataset, number: int, count: int) -> Band:
    band, alone = dataset.GetRasterBand(number), count == 1
    if gdal.DataTypeIsComplex(band.DataType):
        raise Refusal("“{name}” holds complex numbers. Convert it to amplitude first.", name=source.name)
    description = band.GetDescription().strip()
    if alone and re.fullmatch("Height" if dataset.GetDriver().ShortName == "GPKG" else _STOCK_NAME, description):
        description = ""
    metadata = {**band.GetMetadata(), **band.GetMetadata("IMAGERY")}
    names, colours = _classes(band)
    return Band(
        name=description or (source.name if alone else f"{source.name}_{number}"),
        layer=source.name,
        number=number,
        count=count,
        description=description,
        dtype=np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType)),
        scale=band.GetScale() or 1.0,
        offset=band.GetOffset() or 0.0,
        nodata=next((low for low, high in nodata_of(source, dataset, number) if low == high), None),
        role=gdal.GetColorInterpretationName(band.GetColorInterpretation()),
        metadata={key: value for key, value in metadata.items() if not key.startswith("STATISTICS_")},
        class_names=names | (source.class_names if alone else {}),
        palette=colours,
    )


def _classes(band: gdal.Band) -> tuple[dict[int, str], dict[int, Colour]]:
    """Names and colours by value, from the category list, the metadata, the palette and the attribute table."""
    names = dict(enumerate(band.GetCategoryNames() or []))
    for key, name in band.GetMetadata().items():
        if found := re.fullmatch(rf"{CLASS_NAME_KEY}(-?\d+)", key):
            names[int(found[1])] = name
    palette, table = band.GetColorTable(), band.GetDefaultRAT()
    colours = {value: palette.GetColorEntry(value)[:3] for value in range(palette.GetCount() if palette else 0)}
    if table and (column := table.GetColOfUsage(gdal.GFU_Name)) >= 0:
        code = table.GetColOfUsage(gdal.GFU_MinMax)
        channels = [table.GetColOfUsage(usage) for usage in (gdal.GFU_Red, gdal.GFU_Green, gdal.GFU_Blue)]
        for row in range(table.GetRowCount()):
            value = int(table.GetValueAsDouble(row, code)) if code >= 0 else row
            names[value] = table.GetValueAsString(row, column)
            if min(channels) >= 0 and not palette:
                colours[value] = tuple(table.GetValueAsInt(row, channel) for channel in channels)
    return {value: name.strip() for value, name in names.items() if name.strip()}, colours


def glance(dataset: gdal.Dataset, number: int) -> np.ndarray:
    """Runs of stored values from all over a band, a run to a row. Overviews would give blends of them."""
    band, spans = dataset.GetRasterBand(number), []
    for size in dataset.RasterXSize, dataset.RasterYSize:
        starts = [(2 * place + 1) * size // (2 * _PATCHES) - _PATCH // 2 for place in range(_PATCHES)]
        spans.append([(start, _PATCH) for start in starts] if size > _PATCHES * _PATCH else [(0, size)])
    return np.vstack([band.ReadAsArray(x, y, width, height) for y, height in spans[1] for x, width in spans[0]])


def holds_classes(band: Band, seen: np.ndarray, known: np.ndarray) -> bool:
    """Whether interpolating the band would invent classes. `seen` is a glance, and `known` where that has data."""
    if band.class_names or band.palette:
        return True
    values = seen[known]
    if (values != np.round(values)).any():
        return False
    count, repeats = len(np.unique(values)), (known[:, 1:] & (seen[:, 1:] == seen[:, :-1])).sum()
    return count <= MAX_CLASS_VALUES or (count <= _MOST_PATCHY_CLASSES and 2 * repeats > len(values))
