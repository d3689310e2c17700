"""The layers that a delivery is held against: the sheet index, and check points or a reference image."""

from __future__ import annotations

import numpy as np
from qgis.core import Qgis

from ..errors import Message, Refusal
from ..geodata.legend import spelling
from ..geodata.shapes import Shapes
from ..geodata.source import Source
from ..workflows.quality.extent import SheetIndex
from ..workflows.quality.position import CheckPoints
from . import layers
from .run import Run
from .tables import Row


def sheet_index(run: Run) -> SheetIndex | None:
    if not run.given("SHEETS"):
        return None
    source = layers.feature_source(run, "SHEETS")
    shapes, boxes, labels = [], [], []
    for feature in layers.features(run, "SHEETS"):
        geometry = feature.geometry()
        if geometry.type() == Qgis.GeometryType.Polygon and geometry.area() > 0:
            shapes.append(bytes(layers.straight(geometry).asWkb()))
            boxes.append(geometry.boundingBox().toRectF().getCoords())
            labels.append(tuple(spelling(value) for value in feature.attributes() if isinstance(value, str) and value))
    if not shapes:
        raise Refusal(
            "“{name}” has no polygon. Check its filter or selection, or choose another layer.", name=source.sourceName()
        )
    polygons = Shapes(source.sourceName(), tuple(shapes), np.array(boxes))
    return SheetIndex(polygons, layers.wkt(source.sourceCrs()), tuple(labels))


def true_positions(run: Run) -> CheckPoints | Source | None:
    if run.given("CHECKPOINTS") and run.given("REFERENCE"):
        raise Refusal("Give either CHECKPOINTS or REFERENCE, and not both.")
    if run.given("REFERENCE"):
        return layers.raster_source(run, "REFERENCE")
    if run.given("CHECKPOINTS"):
        return _check_points(run)
    if run.given("MAX_RMSE"):
        run.work.progress.warn(Message("MAX_RMSE has no effect without CHECKPOINTS or REFERENCE."))
    return None


def _check_points(run: Run) -> CheckPoints:
    source = layers.feature_source(run, "CHECKPOINTS")
    name = source.sourceName()
    columns = {field: layers.field_index(run, "CHECKPOINTS", field) for field in ("X_FIELD", "Y_FIELD")}
    points, skipped = [], 0
    for place, feature in enumerate(layers.features(run, "CHECKPOINTS"), 1):
        row = Row(
            name, place, {field: layers.attribute(feature, index) for field, index in columns.items()}, frozenset()
        )
        if feature.geometry().isEmpty() or any(map(row.is_empty, columns)):
            skipped += 1
        else:
            seen = feature.geometry().centroid().asPoint()
            points.append((seen.x(), seen.y(), *map(row.number, columns)))
    if not points:
        raise Refusal(
            "“{name}” has no point with surveyed coordinates. Check X_FIELD, Y_FIELD, its filter and selection.",
            name=name,
        )
    if skipped:
        run.work.progress.warn(
            Message(
                "Points of “{name}” skipped for an empty coordinate or geometry: {count}.", name=name, count=skipped
            )
        )
    coordinates = np.array(points).T
    return CheckPoints(name, layers.wkt(source.sourceCrs()), coordinates[:2], coordinates[2:])
