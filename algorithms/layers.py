"""QGIS layers in, plain data out."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPalettedRasterRenderer,
    QgsProviderRegistry,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterPipe,
    QgsVariantUtils,
    QgsWkbTypes,
)

from ..errors import Message, Refusal
from ..geodata.grid import Grid, defined, on_earth
from ..geodata.labels import Labels, raster_labels, shape_labels
from ..geodata.legend import legend_of_labels, spelling
from ..geodata.shapes import Shapes
from ..geodata.source import Source
from ..geodata.stack import Stack, open_stack
from .placing import Placer
from .run import Run
from .whole_layers import whole_layer


def raster_source(run: Run, name: str, bands: tuple[int, ...] = ()) -> Source:
    layer = run.value("RasterLayer", name)
    if layer is None or not layer.isValid():
        raise Refusal("{name} is not a raster that QGIS can open. Check the file.", name=name)
    return replace(layer_source(run, layer), bands=bands)


def raster_sources(run: Run, name: str) -> list[Source]:
    return [layer_source(run, layer) for layer in run.value("LayerList", name)] if run.given(name) else []


def layer_source(run: Run, layer: QgsRasterLayer) -> Source:
    """The layer as GDAL can open it, with what the user set in its properties."""
    provider = layer.dataProvider()
    numbers = range(1, layer.bandCount() + 1)
    options: tuple[str, ...] = ()
    if layer.providerType() == "gdal":
        registry = QgsProviderRegistry.instance()
        parts = registry.decodeUri("gdal", layer.source())
        options = tuple(parts.pop("openOptions", ()))
        path = registry.encodeUri("gdal", parts) if options else layer.source()
        path = os.path.abspath(path) if os.path.exists(path) else path
        if run.work.cluster:
            run.work.cluster.require_sight(Source(path, layer.name(), options=options))
    else:
        path = _saved_copy(run, layer)
    renderer = layer.renderer()
    classes = renderer.classes() if isinstance(renderer, QgsPalettedRasterRenderer) else []
    return Source(
        path,
        layer.name(),
        options=options,
        crs=wkt(layer.crs()) if layer.crs() != provider.crs() else "",
        extra_nodata={n: tuple(map(_span, provider.userNoDataValues(n))) for n in numbers},
        ignore_nodata=frozenset(
            n for n in numbers if provider.sourceHasNoDataValue(n) and not provider.useSourceNoDataValue(n)
        ),
        class_names={
            int(each.value): each.label for each in classes if each.label and each.label != spelling(each.value)
        },
    )


def _span(values: Any) -> tuple[float, float]:
    low, high = values.min(), values.max()
    return -np.inf if np.isnan(low) else low, np.inf if np.isnan(high) else high


def _saved_copy(run: Run, layer: QgsRasterLayer) -> str:
    if not (layer.width() and layer.height()):
        raise Refusal(
            "“{name}” is a web map with no pixels of its own. Export it as a GeoTIFF first.", name=layer.name()
        )
    path = str(run.work.scratch / f"{uuid.uuid4().hex}.tif")
    pipe = QgsRasterPipe()
    pipe.set(layer.dataProvider().clone())
    size = layer.width(), layer.height()
    result = QgsRasterFileWriter(path).writeRaster(
        pipe, *size, layer.extent(), layer.crs(), run.context.transformContext()
    )
    if result != Qgis.RasterFileWriterResult.Success:
        raise Refusal("“{name}” cannot be read. Export it as a GeoTIFF first.", name=layer.name())
    return path


def wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return defined(crs.toWkt(Qgis.CrsWktVariant.PreferredGdal))


def crs_of(grid: Grid) -> QgsCoordinateReferenceSystem:
    return QgsCoordinateReferenceSystem.fromWkt(grid.crs)


def ruler(run: Run, crs: QgsCoordinateReferenceSystem) -> QgsDistanceArea:
    """Measures on the CRS's ellipsoid, whatever the project measures on."""
    ellipsoid, measure = crs.ellipsoidAcronym(), QgsDistanceArea()
    measure.setSourceCrs(crs, run.context.transformContext())
    # QGIS 3.40 cannot measure on one that has only axes and no code. WGS 84 is as good there.
    measure.setEllipsoid(ellipsoid if ellipsoid and not ellipsoid.startswith("PARAMETER") else "EPSG:7030")
    return measure


def band_numbers(run: Run, name: str) -> tuple[int, ...]:
    if not run.given(name):
        return ()
    numbers = tuple(dict.fromkeys(run.value("Ints", name)))
    if 0 in numbers:
        raise Refusal(
            "{name} is “{text}”. Bands count from 1 and are separated by a semicolon, as in 3;17;42.",
            name=name,
            text=run.text(name),
        )
    return numbers


def scene(run: Run) -> Stack:
    """INPUT's BANDS and the EXTRA rasters, within the limits."""
    sources = [raster_source(run, "INPUT", band_numbers(run, "BANDS")), *raster_sources(run, "EXTRA")]
    return limited(run, open_stack(sources, run.work))


def limited(run: Run, stack: Stack) -> Stack:
    """Within MASK, and without EXCLUDE's values."""
    values = run.codes("EXCLUDE_VALUES")
    if values and not run.given("EXCLUDE"):
        raise Refusal("EXCLUDE_VALUES is set, but EXCLUDE is not. Choose the raster that holds those values.")
    exclude = raster_source(run, "EXCLUDE") if run.given("EXCLUDE") else None
    return stack.limited(run.work, polygons(run, "MASK", stack.grid), exclude, values)


def polygons(run: Run, name: str, grid: Grid) -> Shapes | None:
    return required_polygons(run, name, grid) if run.given(name) else None


def required_polygons(run: Run, name: str, grid: Grid) -> Shapes:
    layer = feature_source(run, name).sourceName()
    parts = [part for feature in features(run, name, grid) for part in single_parts(feature.geometry())]
    parts = [part for part in parts if part.type() == Qgis.GeometryType.Polygon]
    if not parts:
        raise Refusal("“{name}” has no polygon. Check its filter or selection, or choose another layer.", name=layer)
    return _shapes(layer, parts)


def labels(run: Run, stack: Stack, shapes: str = "SAMPLES", raster: str = "LABELS") -> Labels:
    if run.given(shapes) == run.given(raster):
        raise Refusal(
            "Give either {shapes} with its class FIELD, or {raster}, and not both.", shapes=shapes, raster=raster
        )
    work = run.work.part(0, 0.01)
    if run.given(raster):
        return raster_labels(raster_source(run, raster), stack, work)
    layer, column = feature_source(run, shapes).sourceName(), field_index(run, shapes, "FIELD")
    parts, found = [], []
    skipped = 0
    for feature in features(run, shapes, stack.grid):
        label, own = spelling(attribute(feature, column)), single_parts(feature.geometry())
        require_readable(layer, label)
        if label and own:
            parts += own
            found += [label] * len(own)
        else:
            skipped += 1
    if not parts:
        raise Refusal(
            "“{name}” has no feature with a class and a geometry. Check the class field, filter and selection.",
            name=layer,
        )
    if skipped:
        work.progress.warn(
            Message("Features of “{name}” skipped for an empty class or geometry: {count}.", name=layer, count=skipped)
        )
    is_point = np.array([part.type() == Qgis.GeometryType.Point for part in parts])
    return shape_labels(_shapes(layer, parts), is_point, *legend_of_labels(layer, found), stack, work)


def feature_source(run: Run, name: str) -> Any:
    source = run.value("Source", name)
    if source is None:
        raise Refusal("{name} is not a layer that QGIS can open. Check the file.", name=name)
    return source


def field_index(run: Run, layer: str, parameter: str) -> int:
    source, wanted = feature_source(run, layer), run.text(parameter)
    index = source.fields().lookupField(wanted)
    if index < 0:
        raise Refusal(
            "{parameter} is “{field}”, but “{name}” has no such field. Choose one of: {fields}.",
            parameter=parameter,
            field=wanted,
            name=source.sourceName(),
            fields=", ".join(source.fields().names()),
        )
    return int(index)


def require_readable(layer: str, text: str) -> None:
    """Letters that were decoded wrongly all become U+FFFD, so different names would merge."""
    if "\ufffd" in text:
        raise Refusal(
            "Text in “{name}” reads as “{text}”. Set the layer's encoding in its properties, or save it as UTF-8.",
            name=layer,
            text=text[:80],
        )


def attribute(feature: QgsFeature, index: int) -> Any:
    value = feature.attribute(index)
    return None if QgsVariantUtils.isNull(value) else value


def features(run: Run, name: str, grid: Grid | None = None) -> Iterator[QgsFeature]:
    """A layer's features, as filtered or selected, in the grid's CRS. Invalid geometries come repaired."""
    source = feature_source(run, name)
    crs = source.sourceCrs()
    moved = grid and on_earth(grid.crs) and on_earth(wkt(crs))
    placer = Placer(crs, grid, run.context.transformContext()) if grid and moved else None
    repaired = 0
    for feature in whole_layer(run, name, QgsFeatureRequest()):
        run.work.progress.check()
        geometry = feature.geometry()
        if geometry.type() == Qgis.GeometryType.Polygon and not geometry.isEmpty() and not geometry.isGeosValid():
            geometry = geometry.makeValid()
            geometry.convertGeometryCollectionToSubclass(Qgis.GeometryType.Polygon)
            feature.setGeometry(geometry)
            repaired += 1
        if placer:
            feature.setGeometry(placer.placed(geometry))
        yield feature
    if placer:
        placer.require_place(source.sourceName())
    if repaired:
        run.work.progress.note(
            Message("Invalid geometries of “{name}” repaired: {count}.", name=source.sourceName(), count=repaired)
        )


def single_parts(geometry: QgsGeometry) -> list[QgsGeometry]:
    if geometry.isEmpty():
        return []
    if geometry.isMultipart():
        return [part for member in geometry.asGeometryCollection() for part in single_parts(member)]
    return [straight(geometry)]


def straight(geometry: QgsGeometry) -> QgsGeometry:
    """GDAL burns only the outline of a curve polygon, also of one that has no arc."""
    return QgsGeometry(geometry.constGet().segmentize()) if QgsWkbTypes.isCurvedType(geometry.wkbType()) else geometry


def _shapes(name: str, parts: list[QgsGeometry]) -> Shapes:
    boxes = [
        (box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum())
        for box in (part.boundingBox() for part in parts)
    ]
    return Shapes(name, tuple(bytes(part.asWkb()) for part in parts), np.array(boxes))
