"""A plan's legend: a table of colours, or points on the sheet's swatches."""

from __future__ import annotations

from qgis.core import Qgis, QgsWkbTypes

from ..errors import Message, Refusal
from ..geodata.grid import Grid
from ..geodata.legend import spelling
from ..methods.plan.colours import MAX_COLOURS
from ..workflows.plan.settings import Entry
from . import layers
from .run import Run
from .tables import column_key, read_table


def read_legend(run: Run, name: str, grid: Grid) -> list[Entry]:
    if not run.given(name):
        return []
    source = layers.feature_source(run, name)
    are_points = QgsWkbTypes.geometryType(source.wkbType()) == Qgis.GeometryType.Point
    entries = _swatches(run, name, grid) if are_points else _colours(run, name)
    if not 0 < len(entries) <= MAX_COLOURS:
        raise Refusal(
            "“{name}” has {count} entries with a code, and a legend needs from 1 to {limit}. Check the layer.",
            name=source.sourceName(),
            count=len(entries),
            limit=MAX_COLOURS,
        )
    return entries


def _colours(run: Run, name: str) -> list[Entry]:
    """A row with neither code nor name is a colour that the user has left unknown."""
    table = read_table(run, name, ["code", "color"])
    rows = [row for row in table.rows if row.text("code") or row.text("name")]
    for row in rows:
        if not row.text("color"):
            raise row.refusal("color", Message("is empty"))
    return [Entry(row.text("code") or row.text("name"), row.text("name"), row.colour("color")) for row in rows]


def _swatches(run: Run, name: str, grid: Grid) -> list[Entry]:
    source = layers.feature_source(run, name)
    columns = [column_key(each) for each in source.fields().names()]
    if "code" not in columns:
        raise Refusal(
            "The points of “{name}” need a field named code, but have: {fields}. Add it, with each swatch's code.",
            name=source.sourceName(),
            fields=", ".join(source.fields().names()),
        )
    entries = []
    for feature in layers.features(run, name, grid):
        code, label = (
            spelling(layers.attribute(feature, columns.index(key))) if key in columns else ""
            for key in ("code", "name")
        )
        layers.require_readable(source.sourceName(), code + label)
        points = [part.asPoint() for part in layers.single_parts(feature.geometry())] if code else []
        entries += [Entry(code, label, swatch=(point.x(), point.y())) for point in points]
    return entries
