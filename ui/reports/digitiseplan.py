"""The report on a digitised plan."""

from __future__ import annotations

import numpy as np
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path

from ...geodata.polygons import polygons_in, rings_of, signed_area
from ...workflows.plan.digitise import Plan
from ...workflows.plan.extent import Origin
from ..charts import BLUE, new_map
from ..language import tr
from ..page import Cell, Page, number

_DOUBTFUL = 0.7  # a membership
_LISTED = 30


def plan_report(plan: Plan) -> Page:
    counts, areas = plan.totals()
    page = Page(tr("Parcels of {name}", name=plan.name), _finding(plan))
    page.headline(tr("Parcels"), f"{len(plan.parcels):,}")
    page.headline(tr("Uses") if plan.legend else tr("Colours"), str(sum(bool(use.code) for use in plan.uses)))
    if plan.scale.known:
        page.headline(tr("Area in parcels"), tr("{area:,.1f} ha", area=areas.sum() / 1e4))
    page.headline(tr("Unfilled land"), f"{1 - _pixels(plan) / plan.extent.shape.GetArea():.1%}", tr("mostly roads"))
    page.heading(tr("The sheet and its parcels"))
    page.chart(sheet_and_parcels(plan), _caption(plan))
    page.heading(tr("Uses"))
    unit, divisor = (tr("Area (ha)"), 1e4) if plan.scale.known else (tr("Area (pixels)"), 1)
    given = {entry.code: entry.colour for entry in reversed(plan.legend)}
    rows = [
        [
            use.code or Cell(tr("unknown"), mark="bad"),
            use.name,
            Cell(use.hex, swatch=use.colour),
            *([Cell("", swatch=given.get(use.code))] if given else []),
            count,
            number(area / divisor, ",.2f" if plan.scale.known else ",.0f"),
            number(area / areas.sum(), ".1%"),
        ]
        for use, count, area in zip(plan.uses, counts, areas, strict=True)
    ]
    colours = [tr("On the sheet"), *([tr("In the legend")] if given else [])]
    page.table([tr("Code"), tr("Name"), *colours, tr("Parcels"), unit, tr("Share")], rows)
    _add_doubts(page, plan, unit, divisor)
    return page


def _pixels(plan: Plan) -> float:
    return min(plan.extent.shape.GetArea(), sum(parcel.shape.GetArea() for parcel in plan.parcels))


def _finding(plan: Plan) -> str:
    count = len(plan.parcels)
    if not plan.legend:
        return tr(
            "Parcels found: {count:,}, coded by their colour. Fill in code and name in the table of colours, and run "
            "again with it as the legend.",
            count=count,
        )
    if unknown := sum(not plan.uses[parcel.use].code for parcel in plan.parcels):
        return tr(
            "Parcels found: {count:,}. Those whose colour is not in the legend have no code: {unknown:,}.",
            count=count,
            unknown=unknown,
        )
    return tr("Parcels found: {count:,}. Each has a colour of the legend.", count=count)


def _caption(plan: Plan) -> str:
    return {
        Origin.GIVEN: tr("The blue line is the boundary that you gave."),
        Origin.DRAWN: tr("The blue line is the planning boundary that was found. If it is wrong, give your own."),
        Origin.BODY: tr("No planning boundary was found. The blue line shows what was taken for the map."),
    }[plan.extent.origin]


def _add_doubts(page: Page, plan: Plan, unit: str, divisor: float) -> None:
    doubtful = [
        (place, parcel)
        for place, parcel in enumerate(plan.parcels, 1)
        if parcel.membership < _DOUBTFUL or not plan.uses[parcel.use].code
    ]
    if not doubtful:
        return
    page.heading(tr("Parcels to check"))
    page.text(
        tr("Parcels whose colour is unknown or lies between two uses: {count:,}. The largest:", count=len(doubtful))
    )
    rows = [
        [place, Cell(use.code or tr("unknown"), swatch=use.colour), parcel.area / divisor, parcel.membership]
        for place, parcel in sorted(doubtful, key=lambda each: -each[1].area)[:_LISTED]
        for use in [plan.uses[parcel.use]]
    ]
    page.table([tr("Parcel"), tr("Code"), unit, tr("Membership")], rows)


def sheet_and_parcels(plan: Plan) -> Figure:
    picture, step = plan.overview.colours.transpose(1, 2, 0), plan.overview.step
    figure, (sheet, parcels) = new_map(picture.shape, 2)
    figure.set_size_inches(1.6 * figure.get_size_inches())  # the page shrinks it to its full width
    sheet.imshow(picture, extent=(0, picture.shape[1] * step, picture.shape[0] * step, 0))
    paths = [Path.make_compound_path(*map(Path, _wound(rings_of(parcel.shape)))) for parcel in plan.parcels]
    uses = [plan.uses[parcel.use] for parcel in plan.parcels]
    parcels.add_collection(
        PathCollection(
            paths,
            facecolors=np.array([use.colour for use in uses]) / 255,
            edgecolors="#202020",
            linewidths=min(0.4, 5 / len(paths) ** 0.5),
        )
    )
    left, right, top, bottom = plan.extent.shape.Buffer(3 * step, 1).GetEnvelope()
    parcels.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    boundary = [ring for part in polygons_in(plan.extent.shape) for ring in rings_of(part)]
    for axes in sheet, parcels:
        axes.add_collection(LineCollection(boundary, colors=BLUE, linewidths=0.9), autolim=False)
    return figure


def _wound(rings: list[np.ndarray]) -> list[np.ndarray]:
    """A hole is left unpainted only if it runs against its shell."""
    turns = [signed_area(ring) > 0 for ring in rings]
    return [
        ring if turn == (index == 0) else ring[::-1]
        for index, (ring, turn) in enumerate(zip(rings, turns, strict=True))
    ]
