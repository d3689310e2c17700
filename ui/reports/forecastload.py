"""The load forecast's report."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from qgis.core import QgsGeometry, QgsRectangle
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPen

from ...methods.load.forecast import HIGH, LOW, MID, Basis, Forecast, UseTotal
from ..charts import BLUE, new_chart, new_map, shortened, side_legend
from ..language import tr
from ..load_density import BOUNDS, COLOURS, NO_LOAD, density_labels, use_name
from ..page import Page, number

_MAP_SIDE = 1400  # pixels
_OUTLINED = 3000  # with more parcels, outlines would hide the fills
_BARS = 15


def load_report(name: str, result: Forecast, shapes: Sequence[QgsGeometry], degrees: bool, built_in: bool) -> Page:
    totals, uses = result.totals, result.by_use()
    finding = tr(
        "{share:.0%} of the load rests on assumed plot ratios. The forecast is {mid:,.0f} kW, between {low:,.0f} and "
        "{high:,.0f} kW.",
        share=result.assumed_share,
        mid=totals[MID],
        low=totals[LOW],
        high=totals[HIGH],
    )
    page = Page(tr("Load forecast for {name}", name=name), finding)
    for label, total in zip((tr("Low"), tr("Middle"), tr("High")), totals, strict=True):
        page.headline(label, f"{total:,.0f}", "kW")
    page.headline(tr("Factor on the totals"), f"{result.coincidence:g}")
    if shapes and (picture := _paint(result, shapes, degrees)) is not None:
        page.heading(tr("Load density"))
        page.chart(_density_map(picture), tr("Each parcel's middle load over its land area"))
    _add_uses(page, result, uses)
    if result.checked.any():
        _add_recorded(page, result, uses)
    _add_assumptions(page, result, uses, built_in)
    return page


def _label(total: UseTotal) -> str:
    return f"{total.use.code} {use_name(total.use)}".strip()


def _add_uses(page: Page, result: Forecast, uses: list[UseTotal]) -> None:
    page.heading(tr("Load by use"))
    page.chart(_bars(uses[:_BARS]), tr("Middle loads, with lines from low to high"))
    rows = [
        [
            _label(each),
            each.parcels,
            *(number(area / 1e4, ",.2f") for area in (each.land, each.floor)),
            *(number(load, ",.0f") for load in each.loads),
            number(each.loads[MID] / (result.sums[MID] or 1), ".1%"),
        ]
        for each in uses
    ]
    loads = [tr("Low (kW)"), tr("Middle (kW)"), tr("High (kW)")]
    page.table([tr("Use"), tr("Parcels"), tr("Land (ha)"), tr("Floor (ha)"), *loads, tr("Share")], rows)
    page.text(
        tr(
            "The middle loads add up to {load:,.0f} kW. Uses peak at different hours, and the largest kind has "
            "{share:.1%} of the load, so the totals are multiplied by {factor:g}.",
            load=result.sums[MID],
            share=result.leading_share,
            factor=result.coincidence,
        )
    )


def _add_recorded(page: Page, result: Forecast, uses: list[UseTotal]) -> None:
    page.heading(tr("Against the recorded loads"))
    page.text(
        tr(
            "Parcels with a recorded load: {count:,}. They draw {recorded:,.0f} kW, and their middle forecast is "
            "{forecast:,.0f} kW, an error of {error}. The real index is the one that would give the recorded load.",
            count=int(result.checked.sum()),
            recorded=result.parcels.recorded[result.checked].sum(),
            forecast=result.loads[result.checked, MID].sum(),
            error=number(result.error, "+.1%").text,
        )
    )
    rows = [
        [
            _label(each),
            number(each.recorded, ",.0f"),
            number(each.forecast_of_recorded, ",.0f"),
            number(each.forecast_of_recorded / each.recorded - 1 if each.recorded else None, "+.1%"),
            number(each.use.indices[MID], "g"),
            number(each.recorded_index, ",.1f"),
        ]
        for each in uses
        if not np.isnan(each.recorded)
    ]
    indices = [tr("Middle index (W/m²)"), tr("Real index (W/m²)")]
    page.table([tr("Use"), tr("Recorded (kW)"), tr("Forecast (kW)"), tr("Error"), *indices], rows)


def _add_assumptions(page: Page, result: Forecast, uses: list[UseTotal], built_in: bool) -> None:
    page.heading(tr("What the forecast rests on"))
    sources = {
        Basis.FLOOR_AREA: tr("Given floor area"),
        Basis.PLOT_RATIO: tr("Given plot ratio"),
        Basis.NEARBY_RATIO: tr("Plot ratio assumed from nearby parcels"),
        Basis.TABLE_RATIO: tr("Plot ratio assumed from the table"),
        Basis.LAND: tr("Land area"),
        Basis.NONE: tr("No code or no area, so no load"),
    }
    chosen = {label: result.bases == basis for basis, label in sources.items()}
    page.table(
        [tr("Source"), tr("Parcels"), tr("Land (ha)"), tr("Share of the load")],
        (
            [
                label,
                own.sum(),
                number(np.nansum(result.parcels.land[own]) / 1e4, ",.2f"),
                number(result.share(own), ".1%"),
            ]
            for label, own in chosen.items()
            if own.any()
        ),
    )
    if built_in:
        page.text(tr("These built-in indices are only indicative. Give your utility's own as INDICES."))
    page.table(
        [tr("Use"), tr("Parcels' codes"), tr("Basis"), tr("Indices (W/m²)"), tr("Coincidence"), tr("Plot ratio")],
        (
            [
                _label(each),
                shortened(", ".join(each.codes), 60),
                tr("Floor area") if each.use.by_floor else tr("Land area"),
                " / ".join(f"{index:g}" for index in each.use.indices),
                number(each.use.coincidence, "g"),
                number(each.use.plot_ratio, "g"),
            ]
            for each in uses
        ),
    )


def _bars(uses: list[UseTotal]) -> Figure:
    figure, axes = new_chart("kW", height=1 + 0.28 * len(uses))
    low, mid, high = np.array([each.loads for each in uses]).T
    axes.barh(range(len(uses)), mid, xerr=np.abs([mid - low, high - mid]), color=BLUE, ecolor="#333333", capsize=3)
    axes.set_yticks(range(len(uses)), [shortened(_label(each)) for each in uses])
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.invert_yaxis()
    return figure


def _density_map(picture: np.ndarray) -> Figure:
    figure, (axes,) = new_map(picture.shape)
    axes.imshow(picture)
    side_legend(axes, [Patch(color=colour) for colour in (*COLOURS, NO_LOAD)], density_labels())
    return figure


def _paint(result: Forecast, shapes: Sequence[QgsGeometry], degrees: bool) -> np.ndarray | None:
    """With Qt, which draws holes and curves, and a hundred thousand parcels in a second."""
    box = QgsRectangle()
    box.setNull()
    for shape in shapes:
        box.combineExtentWith(shape.boundingBox())
    if box.isEmpty():
        return None
    squeeze = abs(np.cos(np.radians(box.center().y()))) if degrees else 1.0
    scale = _MAP_SIDE / max(box.width() * squeeze, box.height())
    width, height = int(box.width() * squeeze * scale) + 4, int(box.height() * scale) + 4
    image = QImage(width, height, QImage.Format.Format_RGBA8888)
    image.fill(QColor("white"))
    fills = [QColor(colour) for colour in (*COLOURS, NO_LOAD)]
    densities = result.densities
    classes = np.where(np.isnan(densities), -1, np.digitize(densities, BOUNDS))
    painter = QPainter(image)
    try:
        painter.setPen(QPen(QColor(64, 64, 64, 255 * (len(shapes) <= _OUTLINED)), 0))
        painter.translate(2, 2)
        painter.scale(scale * squeeze, -scale)
        painter.translate(-box.xMinimum(), -box.yMaximum())
        for shape, fill in zip(shapes, classes.tolist(), strict=True):
            if not shape.isEmpty():
                painter.setBrush(fills[fill])
                painter.drawPath(shape.constGet().asQPainterPath())
    finally:
        painter.end()
    return np.frombuffer(image.constBits().asstring(4 * width * height), np.uint8).reshape(height, width, 4)
