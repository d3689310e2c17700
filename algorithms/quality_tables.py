"""The tables that a graded delivery gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from osgeo import ogr
from qgis.core import Qgis, QgsCoordinateReferenceSystem

from ..methods.cloud.scheme import GRADES
from ..ui import styles
from ..ui.language import tr
from ..ui.quality import DEFECT_COLOURS, GRADE_COLOURS, GRADE_NAMES, indicator_name
from ..workflows.quality.outlines import moved, outline, polygonal
from ..workflows.quality.products import Product
from .run import Run
from .sinks import Table

if TYPE_CHECKING:
    from ..workflows.quality.delivery import Delivery

_CLOUD = [("ex", float), ("en", float), ("he", float)]
_NO_CLOUD = None, None, None


def publish_products(run: Run, products: Sequence[Product], delivery: Delivery | None) -> None:
    crs = delivery.crs if delivery else ""
    placed = Qgis.WkbType.MultiPolygon, QgsCoordinateReferenceSystem.fromWkt(crs)
    columns = [("product", str), ("grade", str), ("provisional", bool), *_CLOUD]
    columns += [*((f"p_{grade}", float) for grade in GRADES), ("assessed", float), ("veto", str)]
    rows = (_graded(product, crs) for product in products)
    if delivery:
        grades = [(grade, tr(name), GRADE_COLOURS[grade]) for grade, name in GRADE_NAMES.items()]
        run.outputs.table("OUTPUT", Table(columns, rows, *placed), styles.categories("grade", grades, 0.55))
    else:
        run.outputs.table("OUTPUT", Table(columns, rows))

    columns = [("product", str), ("indicator", str), ("source", str), ("value", float), ("unit", str), *_CLOUD]
    run.outputs.table("INDICATORS", Table([*columns, ("detail", str)], _indicators(products)))

    kinds = [(indicator, indicator_name(indicator), colour) for indicator, colour in DEFECT_COLOURS.items()]
    defects = Table([("product", str), ("indicator", str), ("detail", str)], _defects(delivery), *placed)
    run.outputs.table("DEFECTS", defects, styles.categories("indicator", kinds, 0.4))

    columns = [("product", str), ("indicator", str), ("description", str), ("score", float), ("measured_score", float)]
    run.outputs.table("SCORE_SHEET", Table([*columns, ("detail", str)], _score_sheet(products)))


def _graded(product: Product, crs: str) -> list[Any]:
    verdict, grid = product.verdict, product.findings.sheet.grid if product.findings else None
    footprint = _wkb(outline(grid), grid.crs, crs) if grid else None
    if verdict is None:
        return [product.name, None, None, *_NO_CLOUD, *[None] * len(GRADES), 0.0, "", footprint]
    figures = *verdict.cloud, *verdict.probabilities.values(), verdict.assessed
    return [product.name, verdict.grade, verdict.provisional, *figures, ", ".join(verdict.veto), footprint]


def _indicators(products: Sequence[Product]) -> Iterator[list[Any]]:
    for product in products:
        for key, (source, cloud, found, _) in product.indicators.items():
            value, unit, detail = (found.value, found.unit, tr(found.detail)) if found else (None, "", "")
            yield [product.name, key, source, value, unit, *(cloud or _NO_CLOUD), detail]


def _defects(delivery: Delivery | None) -> Iterator[list[Any]]:
    if delivery is None:
        return
    for findings in delivery.sheets:
        for indicator, detail, shape in findings.defects:
            yield [findings.sheet.name, indicator, tr(detail), _wkb(shape, findings.sheet.grid.crs, delivery.crs)]
    for name, shape in delivery.undelivered:
        yield [name, "extent", tr("No sheet was delivered for this polygon of the index."), _wkb(shape, "", "")]


def _score_sheet(products: Sequence[Product]) -> Iterator[list[Any]]:
    """A score that comes back equal to `measured_score` counts as untouched, so a new measurement replaces it."""
    for product in products:
        for key, (_, cloud, found, scores) in product.indicators.items():
            measured = cloud.ex if cloud and not scores else None
            for score in list(scores) or (measured,):
                yield [product.name, key, indicator_name(key), score, measured, tr(found.detail) if found else ""]


def _wkb(shape: ogr.Geometry, source: str, target: str) -> bytes | None:
    placed = moved(shape, source, target)
    return bytes(polygonal(placed).ExportToWkb()) if placed else None
