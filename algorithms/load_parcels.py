"""A layer of parcels as the forecast needs it, and the same layer with its loads."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsCsException, QgsDistanceArea, QgsGeometry, QgsVariantUtils, QgsWkbTypes

from ..errors import Refusal
from ..geodata.grid import on_earth, reproject, spatial_reference
from ..geodata.legend import spelling
from ..methods.load.forecast import Basis, Forecast, Parcels
from ..methods.load.uses import MAX_PLOT_RATIO
from ..progress import Progress
from . import layers
from .run import Run
from .sinks import Table
from .tables import Row, decimal_marks

MAX_PARCELS = 1_000_000
DENSITY_FIELD = "load_w_m2"
_LARGEST = 1e15
_ADDED = (
    ("load_low_kw", float),
    ("load_mid_kw", float),
    ("load_high_kw", float),
    ("load_basis", str),
    ("load_use", str),
    ("load_area", float),
    ("load_from", str),
    (DENSITY_FIELD, float),
)


@dataclass(frozen=True)
class ParcelLayer:
    source: Any
    rows: list[list[Any]]
    geometries: list[QgsGeometry]

    @staticmethod
    def read(run: Run, name: str, progress: Progress) -> ParcelLayer:
        source, rows, geometries = layers.feature_source(run, name), [], []
        expected = max(1, source.featureCount())
        for feature in layers.features(run, name):
            rows.append(feature.attributes())
            geometries.append(feature.geometry())
            if max(expected, len(rows)) > MAX_PARCELS:
                raise Refusal(
                    "“{name}” has more than {limit:,} parcels. Forecast a district at a time.",
                    name=source.sourceName(),
                    limit=MAX_PARCELS,
                )
            if len(rows) % 1000 == 0:
                progress(min(1, len(rows) / expected))
        return ParcelLayer(source, rows, geometries)

    @property
    def name(self) -> str:
        return str(self.source.sourceName())

    @property
    def has_polygons(self) -> bool:
        return any(geometry.type() == Qgis.GeometryType.Polygon for geometry in self.geometries)

    @property
    def in_degrees(self) -> bool:
        return self._on_earth() and bool(self.source.sourceCrs().isGeographic())

    def parcels(self, run: Run, columns: dict[str, int]) -> Parcels:
        """`columns` has the field that each parameter names, or −1."""
        fields = self.source.fields()
        land = self._numbers(columns["AREA_FIELD"])
        if np.isnan(land).any():
            land = np.where(np.isnan(land), self._ground_areas(run), land)
        if np.isnan(land).any():
            land = np.where(np.isnan(land), self._numbers(fields.lookupField("area_m2")), land)
        floor, ratios = self._numbers(columns["FLOOR_AREA_FIELD"]), self._numbers(columns["FAR_FIELD"], MAX_PLOT_RATIO)
        known = np.isfinite(floor) | np.isfinite(ratios)
        places = self._places() if known.any() and not known.all() else np.zeros((len(land), 2))
        codes, names = self._texts(columns["CODE_FIELD"]), self._texts(fields.lookupField("name"))
        layers.require_readable(self.name, ", ".join(code for code in dict.fromkeys(codes) if "\ufffd" in code))
        return Parcels(codes, names, land, floor, ratios, self._numbers(columns["KNOWN_FIELD"]), places)

    def with_loads(self, result: Forecast) -> Table:
        """The loads of an earlier forecast give way."""
        added = {name[:length] for name, _ in _ADDED for length in (None, 10)}  # a shapefile cuts names short
        kept = {index: field for index, field in enumerate(self.source.fields()) if field.name().lower() not in added}
        for field in kept.values():
            if field.name().lower() == "fid" and not field.isNumeric():  # a GeoPackage keeps that name for its key
                field.setName("source_fid")
        kind = self.source.wkbType()
        if any(geometry.isMultipart() for geometry in self.geometries):  # repairs make some
            kind = QgsWkbTypes.multiType(kind)
        rows = (
            [*(row[index] for index in kept), *loads, geometry]
            for row, loads, geometry in zip(self.rows, _added_values(result), self.geometries, strict=True)
        )
        return Table([*kept.values(), *_ADDED], rows, kind, self.source.sourceCrs())

    def _texts(self, column: int) -> list[str]:
        values = ["" if column < 0 or _is_null(row[column]) else str(row[column]) for row in self.rows]
        spelt = {value: spelling(value) for value in set(values)}
        return [spelt[value] for value in values]

    def _numbers(self, column: int, most: float = _LARGEST) -> np.ndarray:
        numbers = np.full(len(self.rows), np.nan)
        names = self.source.fields().names()
        for place, row in enumerate(self.rows if column >= 0 else ()):
            value = row[column]
            if isinstance(value, int | float) and 0 <= value <= most:
                numbers[place] = value
            elif not _is_null(value):  # text, or a value to refuse
                cells = {name: None if _is_null(cell) else cell for name, cell in zip(names, row, strict=True)}
                numbers[place] = Row(self.name, place + 1, cells, self._decimal_marks).optional_number(
                    names[column], 0, most
                )
        return numbers

    @cached_property
    def _decimal_marks(self) -> frozenset[str]:
        """Beside a decimal comma, 3.000 is not three."""
        return decimal_marks(cell for row in self.rows for cell in row if isinstance(cell, str))

    def _ground_areas(self, run: Run) -> np.ndarray:
        crs, areas = self.source.sourceCrs(), np.full(len(self.rows), np.nan)
        if not self._on_earth():
            return areas
        measure = layers.ruler(run, crs)
        for place, geometry in enumerate(self.geometries):
            run.work.progress.check()
            if geometry.type() == Qgis.GeometryType.Polygon and not geometry.isEmpty():
                areas[place] = _measured(measure, geometry)
        return areas

    def _on_earth(self) -> bool:
        return on_earth(layers.wkt(self.source.sourceCrs()))

    def _places(self) -> np.ndarray:
        """Centroids, on the unit sphere if they can be, so that what is nearest does not depend on the CRS."""
        centroids = (geometry.centroid() for geometry in self.geometries)
        points = (None if centroid.isEmpty() else centroid.asPoint() for centroid in centroids)
        x, y = np.array([(np.nan, np.nan) if point is None else (point.x(), point.y()) for point in points]).T
        if not self._on_earth():
            return np.column_stack([x, y])
        crs = layers.wkt(self.source.sourceCrs())
        geographic = spatial_reference(crs).CloneGeogCS()
        east, north = np.array(reproject(x, y, crs, geographic.ExportToWkt())) * geographic.GetAngularUnits()
        return np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])


def _is_null(value: Any) -> bool:
    return value is None or (not isinstance(value, str | int | float) and QgsVariantUtils.isNull(value))


def _measured(measure: QgsDistanceArea, geometry: QgsGeometry) -> float:
    try:
        return float(measure.measureArea(geometry)) or math.nan
    except QgsCsException:
        return math.nan


def _added_values(result: Forecast) -> Iterator[list[Any]]:
    codes = [*(use.code for use in result.table), None]
    bases = ["none", "land", *["floor"] * (len(Basis) - 2)]
    sources = [basis.name.lower() for basis in Basis]
    columns = result.loads, result.bases, result.uses, result.areas, result.densities
    for loads, basis, use, area, density in zip(*(column.tolist() for column in columns), strict=True):
        yield [*loads, bases[basis], codes[use], area, sources[basis], density]
