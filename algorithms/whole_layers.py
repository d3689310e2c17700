"""All of a layer's features, or a refusal. QGIS hands over the readable part of a damaged file as if it were whole."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Iterator

from qgis.core import Qgis, QgsFeature, QgsFeatureRequest

from ..geodata.faults import failures_heard, unreadable
from .run import Run
from .text_tables import TextFile

_BATCH = 100


def whole_layer(run: Run, name: str, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
    source, layer = run.value("Source", name), run.vector_layer(name)
    if layer is not None and layer.providerType() == "ogr" and (file := TextFile.behind(layer)):
        file.require_whole(run.work.scratch / f"{uuid.uuid4().hex}.csv", run.work.progress)
    features = source.getFeatures(request, Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks)
    yield from unbroken(source.sourceName(), features)


def unbroken(name: str, features: Iterator[QgsFeature]) -> Iterator[QgsFeature]:
    while True:
        with failures_heard() as failures:
            batch = list(itertools.islice(features, _BATCH))
        if failures:
            raise unreadable(name, failures[0])
        yield from batch
        if len(batch) < _BATCH:
            return
