from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from qgis.core import Qgis

from ..errors import Message
from ..ui.language import tr
from ..workflows.plan.settings import PlanSettings
from . import parameters as p
from .base import Algorithm

if TYPE_CHECKING:
    from ..workflows.plan.digitise import Plan
    from .run import Run


class DigitisePlan(Algorithm):
    identifier = "digitiseplan"
    family = "plans"
    title = Message("Digitise a land-use plan")
    keywords = Message("zoning, parcels, vectorise, trace, scan, PDF, legend, fuzzy C-means")
    summary = Message(
        "Turns a coloured plan, as a picture or a PDF, into parcels with their use and area.\n\n"
        "It finds the planning boundary, leaves out the title and the legend, and looks through lettering, hatching "
        "and a base map. A colour that is not in the legend is reported as unknown.\n\n"
        "With no legend, run it once, fill in code and name in the table of colours, and give that as the legend. "
        "The parcels go straight into the load forecast."
    )

    def declare(self) -> list[Any]:
        return [
            p.raster("INPUT", tr("Plan"), tr("A picture or a PDF, with or without a georeference.")),
            p.features(
                "LEGEND",
                tr("Legend"),
                tr("A table with code, name and color; or points on the sheet's swatches, with a code field."),
                p.TABLE,
            ),
            p.features(
                "BOUNDARY",
                tr("Planning boundary"),
                tr("Polygons to which the parcels are cut. Empty finds the boundary that is drawn on the sheet."),
                p.POLYGONS,
            ),
            p.number(
                "SCALE",
                tr("Scale, 1 to"),
                tr("For a sheet with no georeference: the N of 1:N. A scan also needs its resolution."),
                None,
            ),
            p.number(
                "PIXEL_SIZE",
                tr("Pixel size (m), instead of scale"),
                tr("The scale bar's metres, divided by its length as measured on the layer in QGIS."),
                None,
            ),
            *p.advanced(
                p.integer("PAGE", tr("Page"), tr("The page of a PDF, from 1."), PlanSettings.page, 1),
                p.number(
                    "DPI",
                    tr("Resolution (dots an inch)"),
                    tr("At which a PDF is drawn, or a picture was scanned. Empty chooses it, or reads the file's tag."),
                    None,
                    10,
                    4800,
                ),
                p.number(
                    "MIN_AREA",
                    tr("Smallest parcel (m²)"),
                    tr("Smaller parcels are left out. Empty leaves out only specks."),
                    None,
                ),
            ),
            *p.scheduler(),
            p.table_output(
                "OUTPUT", tr("Parcels"), tr("Polygons with their use, area and membership."), p.POLYGONS, required=True
            ),
            p.table_output(
                "REMAINDER", tr("Unfilled land"), tr("What is left inside the boundary: mostly roads."), p.POLYGONS
            ),
            p.raster_output("CLASSES", tr("Uses"), tr("The parcels' uses as a raster on the sheet's grid.")),
            p.table_output(
                "COLOURS", tr("Colours"), tr("The colours found, to name and give back as the legend."), usual=True
            ),
            p.report(),
        ]

    def process(self, run: Run) -> None:
        from ..geodata.picture import open_picture
        from ..workflows.plan.digitise import digitise
        from . import layers
        from .plan_legend import read_legend

        settings = PlanSettings(
            page=run.integer("PAGE"),
            dpi=run.optional_number("DPI"),
            scale=run.optional_number("SCALE"),
            pixel_size=run.optional_number("PIXEL_SIZE"),
            min_area=run.optional_number("MIN_AREA"),
        )
        picture = open_picture(layers.raster_source(run, "INPUT"), settings.page, settings.dpi, run.work)
        legend, boundary = read_legend(run, "LEGEND", picture.grid), layers.polygons(run, "BOUNDARY", picture.grid)

        plan = digitise(picture, legend, boundary, settings, run.work.part(0, 0.9))

        _publish(run, plan)
        if run.outputs.wanted("REPORT"):
            from ..ui.reports.digitiseplan import plan_report

            run.report(plan_report(plan))


def _publish(run: Run, plan: Plan) -> None:
    from ..ui.styles import categories
    from ..workflows.plan.digitise import write_classes
    from .layers import crs_of
    from .sinks import Table

    def metres(area: float) -> float | None:
        return area if plan.scale.known else None

    def remainder() -> Iterator[tuple[Any, ...]]:
        for part in plan.remainder():
            yield metres(plan.scale.area(part)), plan.on_map(part)

    polygons = Qgis.WkbType.Polygon, crs_of(plan.grid)
    names = [use.name if use.code else tr("unknown") for use in plan.uses]
    labels = [f"{use.code or use.hex} {name}".strip() for use, name in zip(plan.uses, names, strict=True)]
    columns = [("parcel", int), ("code", str), ("name", str), ("area_m2", float), ("membership", float), ("color", str)]
    parcels = (
        (number, use.code or None, names[parcel.use], metres(parcel.area), parcel.membership, use.hex, shape)
        for number, parcel in enumerate(plan.parcels, 1)
        for use, shape in [(plan.uses[parcel.use], plan.on_map(parcel.shape))]
    )
    fills = [(use.code, label, use.colour) for use, label in zip(plan.uses, labels, strict=True) if use.code]
    if len(fills) < len(plan.uses):
        fills.append(("", tr("unknown"), (128, 128, 128)))
    run.outputs.table("OUTPUT", Table(columns, parcels, *polygons), categories("code", fills))
    grey = categories("''", [("", tr("Unfilled land"), "#d9d9d9")])
    run.outputs.table("REMAINDER", Table([("area_m2", float)], remainder(), *polygons), grey)
    columns = [("code", str), ("name", str), ("color", str), ("parcels", int), ("area_m2", float)]
    totals = zip(plan.uses, *plan.totals(), strict=True)
    run.outputs.table("COLOURS", Table(columns, [(u.code, u.name, u.hex, n, metres(area)) for u, n, area in totals]))
    if path := run.outputs.path("CLASSES"):
        write_classes(plan, labels, path, run.work.part(0.9, 0.97))
