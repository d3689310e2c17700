from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import Message
from ..ui.language import tr
from . import parameters as p
from .base import Algorithm

if TYPE_CHECKING:
    from ..methods.load.forecast import Forecast
    from .run import Run
    from .sinks import Table

_OPTIONAL_FIELDS = ("FLOOR_AREA_FIELD", "FAR_FIELD", "AREA_FIELD", "KNOWN_FIELD")


class ForecastLoad(Algorithm):
    identifier = "forecastload"
    family = "plans"
    packages = ("numpy", "scipy")
    title = Message("Forecast electric load")
    keywords = Message("load density, spatial load forecast, distribution grid, land use, parcels, plot ratio, kW")
    summary = Message(
        "Estimates the low, middle and high electric load of land-use parcels, by the load-density method.\n\n"
        "Give parcels with a land-use code, such as R2, 0701 or residential. You get each parcel's load, coloured by "
        "load density, and the totals. Plot ratios or floor areas make the forecast much surer.\n\n"
        "The built-in indices are only indicative. Save the index table, put in your utility's values, and give it "
        "back."
    )

    def declare(self) -> list[Any]:
        def field(name: str, label: str, tip: str, default: str | None = None) -> Any:
            return p.field(name, label, tip, "PARCELS", default)

        return [
            p.features(
                "PARCELS", tr("Parcels"), tr("Polygons in any CRS, or a table with their areas."), p.TABLE, False
            ),
            field("CODE_FIELD", tr("Land-use code"), tr("A code such as R2 or 0701, or a use's name."), "code"),
            field(
                "FAR_FIELD",
                tr("Plot ratio"),
                tr("Floor area over land area. Where empty, it comes from nearby parcels of that use, or the table."),
            ),
            field("FLOOR_AREA_FIELD", tr("Floor area (m²)"), tr("Where filled in, it is used before the plot ratio.")),
            p.features(
                "INDICES",
                tr("Load indices"),
                tr(
                    "A table that replaces the built-in one: code, basis (floor or land), low, mid and high in W/m², "
                    "coincidence and far."
                ),
                p.TABLE,
            ),
            *p.advanced(
                field(
                    "AREA_FIELD",
                    tr("Land area (m²)"),
                    tr("Empty measures the polygons on the ground, or reads area_m2 where the layer has no CRS."),
                ),
                field(
                    "KNOWN_FIELD",
                    tr("Recorded load (kW)"),
                    tr("Parcels' own peak loads. They give the forecast's error and each use's real index."),
                ),
            ),
            p.table_output(
                "OUTPUT", tr("Parcel loads"), tr("The parcels with their low, middle and high kW."), p.SHAPES, True
            ),
            p.table_output("SUMMARY", tr("Load by use"), tr("A row for each use."), usual=True),
            p.table_output(
                "INDEX_TABLE", tr("Index table"), tr("The indices in force, to edit and give back as load indices.")
            ),
            p.report(),
            p.number_output("TOTAL_LOW_KW", tr("Low total (kW)")),
            p.number_output("TOTAL_MID_KW", tr("Middle total (kW)")),
            p.number_output("TOTAL_HIGH_KW", tr("High total (kW)")),
            p.number_output("COINCIDENCE", tr("Factor on the totals")),
            p.number_output("ASSUMED_SHARE", tr("Share of the load that rests on assumed plot ratios")),
            p.number_output("UNCODED_AREA_M2", tr("Area of parcels with no code (m²)")),
            p.number_output("RECORDED_ERROR", tr("Error against the recorded loads")),
        ]

    def process(self, run: Run) -> None:
        from ..ui.load_density import density_style
        from ..workflows.forecastload import forecast_load
        from .layers import field_index
        from .load_indices import read_uses, uses_table
        from .load_parcels import DENSITY_FIELD, ParcelLayer

        columns = {name: field_index(run, "PARCELS", name) if run.given(name) else -1 for name in _OPTIONAL_FIELDS}
        columns["CODE_FIELD"] = field_index(run, "PARCELS", "CODE_FIELD")
        uses = read_uses(run, "INDICES")
        layer = ParcelLayer.read(run, "PARCELS", run.work.progress.part(0, 0.3))

        result = forecast_load(layer.name, layer.parcels(run, columns), uses, run.work.progress)

        run.work.progress(0.5)
        _publish_numbers(run, result)
        style = density_style(DENSITY_FIELD) if layer.has_polygons else None
        run.outputs.table("OUTPUT", layer.with_loads(result), style)
        run.outputs.table("INDEX_TABLE", uses_table(uses))
        if run.outputs.wanted("SUMMARY"):
            run.outputs.table("SUMMARY", _summary(result))
        if run.outputs.wanted("REPORT"):
            from ..ui.reports.forecastload import load_report

            run.work.progress(0.85)
            shapes = layer.geometries if layer.has_polygons else []
            run.report(load_report(layer.name, result, shapes, layer.in_degrees, not run.given("INDICES")))


def _publish_numbers(run: Run, result: Forecast) -> None:
    for name, total in zip(("TOTAL_LOW_KW", "TOTAL_MID_KW", "TOTAL_HIGH_KW"), result.totals, strict=True):
        run.outputs.value(name, total)
    run.outputs.value("COINCIDENCE", result.coincidence)
    run.outputs.value("ASSUMED_SHARE", result.assumed_share)
    run.outputs.value("UNCODED_AREA_M2", result.uncoded_area)
    run.outputs.value("RECORDED_ERROR", result.error)


def _summary(result: Forecast) -> Table:
    from ..ui.load_density import use_name
    from .load_indices import basis_name
    from .sinks import Table

    numbers = "area_m2", "floor_area_m2", "load_low_kw", "load_mid_kw", "load_high_kw", "recorded_kw", "recorded_index"
    columns = [("code", str), ("name", str), ("basis", str), ("parcel_codes", str), ("parcels", int)]
    rows = (
        [
            *(each.use.code, use_name(each.use), basis_name(each.use), "|".join(each.codes), each.parcels),
            *(each.land, each.floor, *each.loads, each.recorded, each.recorded_index),
        ]
        for each in result.by_use()
    )
    return Table([*columns, *((name, float) for name in numbers)], rows)
