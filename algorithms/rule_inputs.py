"""The inputs of `minerules` as plain data: the table of classes, and the fields of features."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsDistanceArea, QgsFeature, QgsGeometry, QgsVariantUtils, QgsWkbTypes
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ..errors import Message, Refusal
from ..geodata.grid import Grid, on_earth
from ..geodata.legend import label_key, spelling
from ..workflows.rules.attributes import MOST_CLASSES
from ..workflows.rules.columns import Column, Span, column_named, listed, with_spans
from ..workflows.rules.records import Records
from . import layers
from .run import Run
from .sinks import from_wkb
from .tables import Row, read_table

MAX_VALUES = 20_000_000  # features × fields
_MOST_ROWS = MOST_CLASSES // 2 - 1  # of one attribute in CLASSES, since the gaps between them are classes too


def with_classes(run: Run, columns: Sequence[Column]) -> list[Column]:
    """The columns, with the spans that CLASSES gives them."""
    spans: dict[int, list[Span]] = {}
    for row in read_table(run, "CLASSES", ["attribute", "from", "to"]).rows if run.given("CLASSES") else ():
        index = column_named(row.text("attribute"), columns)
        if index is None:
            raise row.refusal("attribute", Message("is not one of {names}", names=listed(columns)))
        if columns[index].text:
            raise row.refusal("attribute", Message("holds text, which cannot be cut into ranges"))
        low = -math.inf if row.is_empty("from") else row.number("from")
        high = math.inf if row.is_empty("to") else row.number("to")
        own = spans.setdefault(index, [])
        if high < low:
            raise row.refusal("to", Message("is below the lower bound"))
        if any(low == other.low or (low < other.high and other.low < high) for other in own):
            raise row.refusal("from", Message("starts a class that overlaps an earlier one"))
        if len(own) == _MOST_ROWS:
            raise row.refusal("attribute", Message("has more than {limit} rows", limit=_MOST_ROWS))
        own.append(Span(low, high, row.text("label")))
    return with_spans(columns, spans)


def records(run: Run) -> Records:
    source = layers.feature_source(run, "FEATURES")
    name, indices = source.sourceName(), _field_indices(run, source)
    if run.given("EXCLUDE") or run.given("EXCLUDE_VALUES"):
        raise Refusal("EXCLUDE works on rasters only. With FEATURES, use MASK, FOCUS or a filter on the layer.")
    if source.featureCount() * len(indices) > MAX_VALUES:
        raise Refusal(
            "“{name}” has over {limit:,} values in these fields. Choose fewer fields, or filter the layer.",
            name=name,
            limit=MAX_VALUES,
        )
    ruler, rows, places = _ruler(run, source), [], []
    for feature in masked_features(run):
        values, geometry = feature.attributes(), feature.geometry()
        rows.append([values[index] for index in indices])
        if geometry.isEmpty():
            places.append((math.nan, math.nan, 0.0))
        else:
            centre = geometry.boundingBox().center()
            places.append((centre.x(), centre.y(), ruler.measureArea(geometry) if ruler else 0.0))
    if not rows:
        raise Refusal("“{name}” has no feature to mine. Check its filter or selection, and the mask.", name=name)
    fields = zip(indices, zip(*rows, strict=True), strict=True)
    columns, values = zip(
        *(_column(run, name, source.fields()[index].name(), cells) for index, cells in fields), strict=True
    )
    x, y, areas = np.transpose(places)
    return Records(with_classes(run, columns), np.array(values), x, y, areas if ruler else None)


def masked_features(run: Run) -> Iterator[QgsFeature]:
    """FEATURES, without those whose middle lies outside MASK."""
    if not run.given("MASK"):
        yield from layers.features(run, "FEATURES")
        return
    source = layers.feature_source(run, "FEATURES")
    extent = source.sourceExtent()
    if extent.isNull():  # no feature has a geometry
        return
    left, bottom, right, top = extent.toRectF().getCoords()
    grid = Grid(1, 1, (left, right - left, 0, top, 0, bottom - top), layers.wkt(source.sourceCrs()))
    mask = layers.required_polygons(run, "MASK", grid)
    mask.require_overlap(grid, source.sourceName())
    area = QgsGeometry.unaryUnion([from_wkb(wkb) for wkb in mask.wkb])
    engine = QgsGeometry.createGeometryEngine(area.constGet())
    engine.prepareGeometry()
    for feature in layers.features(run, "FEATURES"):
        middle = feature.geometry().pointOnSurface()
        if not middle.isEmpty() and engine.intersects(middle.constGet()):
            yield feature


def _field_indices(run: Run, source: Any) -> list[int]:
    names, fields = list(dict.fromkeys(run.value("Strings", "FIELDS"))), source.fields()
    indices = [fields.lookupField(name) for name in names]
    if not names or min(indices) < 0:
        raise Refusal(
            "FIELDS is “{given}”. Choose two or more fields of “{name}”, separated by a semicolon: {fields}.",
            given=";".join(names),
            name=source.sourceName(),
            fields=", ".join(fields.names()),
        )
    return indices


def _ruler(run: Run, source: Any) -> QgsDistanceArea | None:
    crs = source.sourceCrs()
    if QgsWkbTypes.geometryType(source.wkbType()) != Qgis.GeometryType.Polygon or not on_earth(layers.wkt(crs)):
        return None
    return layers.ruler(run, crs)


def _column(run: Run, layer: str, name: str, cells: Sequence[Any]) -> tuple[Column, np.ndarray]:
    """Numbers as they are, also where a CSV holds them as text; anything else as numbered classes."""
    run.work.progress.check()
    cells = [cell if isinstance(cell, int | float | str) else _text(cell) for cell in cells]
    if not any(isinstance(cell, str) for cell in cells):
        values = np.array(cells, float)
        return Column(name), np.where(np.isfinite(values), values, np.nan)
    counts = Counter(cells)
    numbers = _numbers(layer, name, list(counts))
    if numbers is not None:
        return Column(name), np.array([numbers[cell] for cell in cells])
    spellings: dict[str, str] = {}
    for cell, _ in counts.most_common():
        layers.require_readable(layer, spelling(cell))
        spellings.setdefault(label_key(cell), spelling(cell))
    codes = {key: code for code, key in enumerate(sorted(spellings)) if key}
    own = {cell: codes.get(label_key(cell), math.nan) for cell in counts}
    column = Column(name, class_names={code: spellings[key] for key, code in codes.items()}, classes=True, text=True)
    return column, np.array([own[cell] for cell in cells], float)


def _text(cell: Any) -> str | None:
    if QgsVariantUtils.isNull(cell):
        return None
    return str(cell.toString(Qt.DateFormat.ISODate) if isinstance(cell, QDate | QDateTime | QTime) else cell)


def _numbers(layer: str, name: str, cells: list[Any]) -> dict[Any, float] | None:
    """Each cell as a number, or None if one is a word or a code such as 0701."""
    texts = [spelling(cell) for cell in cells]
    marks = frozenset(found[1] for text in texts if (found := re.fullmatch(r"-?\d+([.,])(\d\d?|\d{4,})", text)))
    rows = [Row(layer, 0, {name: text}, marks) for text in texts]
    if any(re.match(r"0\d", text) for text in texts):
        return None
    try:
        values = [row.optional_number(name, -1e300, 1e300) for row in rows]
    except Refusal:
        return None
    return {cell: math.nan if value is None else value for cell, value in zip(cells, values, strict=True)}
