"""Tables and vector layers going out."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ..errors import Refusal
from ..geodata.faults import flushing
from ..geodata.stack import distinct_names
from ..progress import Progress

_BATCH = 100  # features between looks at cancel
_TYPES = {
    int: QMetaType.Type.LongLong,
    float: QMetaType.Type.Double,
    str: QMetaType.Type.QString,
    bool: QMetaType.Type.Bool,
}
# A spreadsheet would run such text from a CSV as a formula. An apostrophe before it keeps it text.
FORMULA = re.compile(r"(?![-+][\d.]*$)[=+\-@\t\r]")


@dataclass(frozen=True)
class Table:
    """With a `geometry` type, each row has one more value, at its end: a QgsGeometry, WKB or None. NaN becomes NULL."""

    columns: Sequence[tuple[str, type] | QgsField]  # int, float, str or bool; a repeated name gets _2
    rows: Iterable[Sequence[Any]]
    geometry: Qgis.WkbType = Qgis.WkbType.NoGeometry
    crs: QgsCoordinateReferenceSystem = field(default_factory=QgsCoordinateReferenceSystem)

    def fields(self, csv: bool = False) -> QgsFields:
        columns = [
            QgsField(each) if isinstance(each, QgsField) else QgsField(each[0], _TYPES[each[1]])
            for each in self.columns
        ]
        # A GeoPackage keeps the names geom and fid for itself, but takes an integer fid as its key.
        reserved = ["geom"] if any(isinstance(each, QgsField) for each in self.columns) else ["geom", "fid"]
        fields = QgsFields()
        for column, name in zip(
            columns, distinct_names([*reserved, *(c.name() for c in columns)])[len(reserved) :], strict=True
        ):
            column.setName(_plain(name, csv))
            fields.append(column)
        return fields

    def features(self, csv: bool = False) -> Iterator[QgsFeature]:
        fields, count = self.fields(), len(self.columns)
        for row in self.rows:
            feature = QgsFeature(fields)
            feature.setAttributes([_plain(value, csv) for value in row[:count]])
            if len(row) > count and row[count] is not None:
                feature.setGeometry(row[count] if isinstance(row[count], QgsGeometry) else from_wkb(row[count]))
            yield feature


def from_wkb(wkb: bytes) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(bytes(wkb))
    return geometry


def _plain(value: Any, csv: bool) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and math.isnan(value):
        return None
    return "'" + value if csv and isinstance(value, str) and FORMULA.match(value) else value


def write_file(
    path: Path, name: str, table: Table, context: QgsProcessingContext, progress: Progress
) -> QgsVectorLayer:
    """Returns the file, opened again: QGIS's writer does not report a fault that happens as it closes."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix.lower())
    if not options.driverName:
        raise Refusal("QGIS cannot write a table as “{ending}”. Choose .gpkg, .csv or .xlsx.", ending=path.suffix)
    csv = options.driverName == "CSV"
    options.layerName, options.fileEncoding = name, "UTF-8"
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(options.driverName)
    options.layerOptions = QgsVectorFileWriter.defaultLayerOptions(options.driverName)
    if csv:  # Excel takes a file without the mark for the system's code page
        options.layerOptions = ["WRITE_BOM=YES"]
    flags = QgsFeatureSink.SinkFlag.RegeneratePrimaryKey
    writer = QgsVectorFileWriter.create(
        str(path), table.fields(csv), table.geometry, table.crs, context.transformContext(), options, flags
    )
    count, features = 0, table.features(csv)
    try:
        while not writer.hasError() and (batch := list(itertools.islice(features, _BATCH))):
            progress.check()
            with flushing():
                writer.addFeatures(batch)
            count += len(batch)
        if writer.hasError():
            raise OSError(writer.errorMessage())
    finally:
        with flushing():
            del writer
    layer = QgsVectorLayer(str(path), name, "ogr", QgsVectorLayer.LayerOptions(loadDefaultStyle=False))
    if count and (not layer.isValid() or layer.featureCount() < count):
        raise OSError(f"{name}{path.suffix}")
    return layer


def fill_sink(
    algorithm: QgsProcessingAlgorithm,
    parameters: dict[str, Any],
    name: str,
    table: Table,
    context: QgsProcessingContext,
    progress: Progress,
) -> str:
    """A layer in memory or in a database. The rows are made first, because opening a sink empties it."""
    features = []
    for feature in table.features():
        progress.check()
        features.append(feature)
    flags = QgsFeatureSink.SinkFlag.RegeneratePrimaryKey
    sink, identifier = algorithm.parameterAsSink(
        parameters, name, context, table.fields(), table.geometry, table.crs, flags
    )
    if not (sink.addFeatures(features, QgsFeatureSink.Flag.FastInsert) and sink.flushBuffer()):
        raise OSError(sink.lastError())
    return str(identifier)
