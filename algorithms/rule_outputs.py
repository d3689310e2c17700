"""The tables and styles that `minerules` gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsPalettedRasterRenderer, QgsRasterLayer, QgsWkbTypes
from qgis.PyQt.QtGui import QColor

from ..geodata.legend import Legend
from ..methods.rules.items import LEFT_OUT
from ..methods.rules.places import best_rules
from ..ui.rule_text import RuleText
from ..ui.styles import Style, categories
from ..workflows.rules.findings import Findings
from . import layers
from .rule_inputs import masked_features
from .run import Run
from .sinks import Table

_MEASURES = "support", "confidence", "lift", "leverage", "conviction"


def rule_table(findings: Findings, text: RuleText) -> Table:
    def rows() -> Iterator[list[Any]]:
        measures = np.column_stack(
            [*(getattr(findings.rules, name) for name in _MEASURES), findings.hectares, findings.stability]
        )
        for index, reliable in enumerate(findings.reliable.tolist()):
            sides = text.antecedent(index), text.consequent(index)
            yield [index + 1, *sides, *measures[index].tolist(), reliable, text.sentence(index)]

    numbers = [(name, float) for name in (*_MEASURES, "area_ha", "stability")]
    return Table(
        [("rule", int), ("antecedent", str), ("consequent", str), *numbers, ("reliable", bool), ("sentence", str)],
        rows(),
    )


def write_matches(run: Run, findings: Findings, codes: np.ndarray, legend: Legend) -> None:
    """The features that were mined, each with its best rule and whether that holds."""
    source = layers.feature_source(run, "FEATURES")

    def rows() -> Iterator[list[Any]]:
        numbers, holding = best_rules(codes, findings.items, findings.rules.items)
        for feature, code, rule, holds in zip(masked_features(run), codes[0], numbers, holding, strict=True):
            if code != LEFT_OUT:
                geometry = feature.geometry()
                geometry.convertToMultiType()  # a repaired polygon may have several parts
                yield [*feature.attributes(), rule, bool(holds) if rule else None, geometry]

    columns = [*source.fields(), ("rule", int), ("holds", bool)]
    table = Table(columns, rows(), QgsWkbTypes.multiType(source.wkbType()), source.sourceCrs())
    polygons = QgsWkbTypes.geometryType(source.wkbType()) == Qgis.GeometryType.Polygon
    entries = list(zip(legend.codes, legend.names, legend.colours, strict=True))
    run.outputs.table("MATCHES", table, categories(table.fields().names()[-2], entries) if polygons else None)


def map_style(legend: Legend) -> Style:
    """QGIS would show a raster of two bands as a colour picture."""

    def apply(layer: QgsRasterLayer) -> None:
        entries = zip(legend.codes, legend.colours, legend.names, strict=True)
        classes = [QgsPalettedRasterRenderer.Class(code, QColor(*colour), name) for code, colour, name in entries]
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))

    return apply
