"""A run's outputs. Nothing takes its final name, or touches an earlier file, until all of them are whole."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsProviderRegistry,
    QgsRasterLayer,
)

from ..errors import Refusal
from ..geodata.faults import reading
from ..geodata.staging import PREFIX, STYLE, Staging
from ..progress import Progress
from ..ui.styles import Style
from .leftovers import Claims
from .sinks import Table, fill_sink, write_file

_NOT_FILES = ("memory:", "ogr:", "postgis:", "postgres:", "oracle:", "mssql:", "hana:", "spatialite:", "/vsi")
_SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_OPENING = threading.Lock()  # two threads that open one GeoPackage at the same moment can deadlock inside QGIS


class _Styler(QgsProcessingLayerPostProcessorInterface):
    waiting: set[_Styler] = set()  # noqa: RUF012 - QGIS keeps no reference to the Python object

    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style
        self.waiting.add(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: QgsProcessingContext, _: QgsProcessingFeedback) -> None:
        self._style(layer)
        layer.triggerRepaint()
        self.waiting.discard(self)


class Outputs:
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        progress: Progress,
    ) -> None:
        self._algorithm, self._parameters, self._context, self._progress = algorithm, parameters, context, progress
        self._staging, self._claims = Staging(), Claims(PREFIX)
        self._staged: dict[str, Path] = {}
        self._sinks: dict[str, Table | None] = {}  # in memory or a database, and so filled last
        self._styles: dict[str, Style] = {}
        self._results: dict[str, Any] = {}

    def wanted(self, name: str) -> bool:
        return name in self._staged or name in self._sinks

    def path(self, name: str) -> Path | None:
        """Where to write a raster or a file, or None if the user skipped it."""
        return self._staged.get(name)

    def required(self, name: str) -> Path:
        return self._staged[name]

    def table(self, name: str, table: Table, style: Style | None = None) -> None:
        """Does nothing if the user skipped it, so pass rows that cost nothing until they are read."""
        if name in self._staged:
            layer = write_file(self._staged[name], Path(self._results[name]).stem, table, self._context, self._progress)
            if style and layer.isSpatial():
                _save_style(layer, style, self._staged[name])
        elif name in self._sinks:
            self._sinks[name] = table
        if style:
            self._styles[name] = style

    def style(self, name: str, style: Style) -> None:
        """Style a raster that has been written."""
        if path := self.path(name):
            options = QgsRasterLayer.LayerOptions(loadDefaultStyle=False)
            _save_style(QgsRasterLayer(str(path), name, "gdal", options), style, path)
            self._styles[name] = style

    def value(self, name: str, value: float | str | None) -> None:
        if isinstance(value, float):
            value = None if math.isnan(value) else float(value)
        self._results[name] = value

    def prepare(self) -> None:
        """Refuse a destination that cannot or must not be written, before the work starts."""
        with _OPENING:
            taken = dict(self._input_files())
        for definition in self._algorithm.destinationParameterDefinitions():
            name, target = definition.name(), self._destination(definition)
            if not target:
                continue
            in_place = definition.type() == "sink" and (target.startswith(_NOT_FILES) or "://" in target)
            if in_place:
                self._sinks[name] = None
                self._refuse_input_table(name, target)
                continue
            path = Path(target).resolve()
            clash = next((label for other, label in taken.items() if _same_file(path, other)), None)
            if clash:
                raise _overwrite(name, path, clash)
            if definition.type() == "rasterDestination" and path.suffix.lower() not in (".tif", ".tiff"):
                raise Refusal("{name} is written as GeoTIFF, so “{path}” must end in .tif.", name=name, path=path.name)
            taken[path] = name
            self._staged[name], self._results[name] = self._staging.stage(path), target
            self._claims.add(self._staged[name].parent)

    def publish(self) -> dict[str, Any]:
        self.require_room()
        for name, table in self._sinks.items():
            if table:
                self._results[name] = fill_sink(
                    self._algorithm, self._parameters, name, table, self._context, self._progress
                )
        for name, staged in self._staged.items():
            if not staged.exists():  # an output that these inputs do not give
                loads = self._context.layersToLoadOnCompletion()
                loads.pop(self._results.pop(name), None)
                self._context.setLayersToLoadOnCompletion(loads)
        self._staging.commit()
        for name, style in self._styles.items():
            if name in self._results and self._context.willLoadLayerOnCompletion(self._results[name]):
                self._context.layerToLoadOnCompletionDetails(self._results[name]).setPostProcessor(_Styler(style))
        return self._results

    def require_room(self) -> None:
        self._staging.require_room()

    def discard(self) -> None:
        self._claims.release()
        self._staging.discard()

    def _destination(self, definition: Any) -> str:
        name = definition.name()
        if definition.type() == "fileDestination":
            return str(self._algorithm.parameterAsFileOutput(self._parameters, name, self._context))
        if definition.type() == "sink":
            value = self._parameters.get(name)
            value = value.sink if isinstance(value, QgsProcessingOutputLayerDefinition) else value
            if isinstance(value, QgsProperty):
                value = value.valueAsString(self._context.expressionContext())[0]
            if not value:
                return ""
            if value == "TEMPORARY_OUTPUT":
                return "memory:"
            if str(value).startswith(_NOT_FILES) or "://" in str(value):
                return str(value)
        return str(self._algorithm.parameterAsOutputLayer(self._parameters, name, self._context))

    def _input_layers(self) -> Iterator[tuple[QgsMapLayer, str]]:
        for definition in self._algorithm.parameterDefinitions():
            name = definition.name()
            value = self._parameters.get(name)
            if definition.type() in ("raster", "multilayer") and value is not None:
                layers = self._algorithm.parameterAsLayerList(self._parameters, name, self._context)
                yield from ((layer, name) for layer in layers)
            elif definition.type() == "source" and value is not None:
                layer = vector_layer(self._algorithm, self._parameters, name, self._context)
                if layer is not None:
                    yield layer, name

    def _input_files(self) -> Iterator[tuple[Path, str]]:
        for layer, name in self._input_layers():
            path = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
            yield from ((each, name) for each in (_files_behind(Path(path)) if path else ()))
        for definition in self._algorithm.parameterDefinitions():
            if definition.type() == "file":
                path = self._algorithm.parameterAsFile(self._parameters, definition.name(), self._context)
                yield Path(path), definition.name()

    def _refuse_input_table(self, name: str, target: str) -> None:
        """A new table may join an input's GeoPackage, but not replace the input."""
        if not target.startswith("ogr:"):
            return
        wanted = QgsDataSourceUri(target.removeprefix("ogr:"))
        for layer, label in self._input_layers():
            parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
            if layer.providerType() == "ogr" and _same_file(Path(wanted.database()), Path(parts["path"])):
                with gdal.OpenEx(parts["path"]) as store:
                    table = parts.get("layerName") or store.GetLayer(parts.get("layerId") or 0).GetName()
                if table.casefold() == wanted.table().casefold():
                    raise _overwrite(name, Path(wanted.database()), label)


def vector_layer(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], name: str, context: QgsProcessingContext
) -> QgsMapLayer | None:
    value: Any = parameters.get(name)
    whole = value.source if hasattr(value, "selectedFeaturesOnly") else value
    return algorithm.parameterAsVectorLayer({name: whole}, name, context)


def _files_behind(path: Path) -> set[Path]:
    """With a shapefile's other parts, and a VRT's rasters at any depth."""
    if path.suffix.lower() in _SHAPEFILE:
        return {path, *(path.with_suffix(ending) for ending in _SHAPEFILE)}
    files, waiting = set(), {path}
    while waiting:
        files.add(each := waiting.pop())
        if each.suffix.lower() == ".vrt" and each.is_file():
            with reading(each.name):
                waiting |= {Path(os.path.normpath(file)) for file in gdal.OpenEx(str(each)).GetFileList()} - files
    return files


def _same_file(one: Path, other: Path) -> bool:
    return one == other or (os.path.exists(one) and os.path.exists(other) and one.samefile(other))


def _overwrite(name: str, path: Path, other: str) -> Refusal:
    return Refusal(
        "{name} would overwrite “{path}”, which is also {other}. Choose another name for it.",
        name=name,
        path=path.name,
        other=other,
    )


def _save_style(layer: QgsMapLayer, style: Style, path: Path) -> None:
    """Beside the file, so that it opens styled in any project."""
    style(layer)
    problem, saved = layer.saveNamedStyle(str(path.with_suffix(STYLE)), QgsMapLayer.StyleCategory.Symbology)
    if not saved:
        raise OSError(problem)
