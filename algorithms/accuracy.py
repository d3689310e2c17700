from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..errors import Message
from ..ui.language import tr
from ..workflows.settings import AccuracySettings
from . import parameters as p
from .base import Algorithm
from .class_maps import accuracy_outputs, publish_accuracy

if TYPE_CHECKING:
    from ..workflows.accuracy import Check
    from .run import Run
    from .sinks import Table


class Accuracy(Algorithm):
    identifier = "accuracy"
    family = "classification"
    packages = ("numpy",)
    title = Message("Assess accuracy")
    keywords = Message("error matrix, confusion matrix, kappa, validation, area estimate, Olofsson")
    summary = Message(
        "Checks any class map against reference samples.\n\n"
        "Give the map, and points or polygons with a class field (or a label raster). You get the error matrix, "
        "overall, user's and producer's accuracy, F1 and kappa with 95% intervals, and class areas adjusted for "
        "error.\n\n"
        "Text classes are matched to the map's class names, and numbers to its values."
    )

    def declare(self) -> list[Any]:
        return [
            p.raster("INPUT", tr("Class map"), tr("The map to check, from any tool. Its first band is used.")),
            *p.samples(),
            p.integer(
                "POINTS",
                tr("Random check points"),
                tr("Check only this many pixels, drawn at random from the reference. 0 checks all."),
                AccuracySettings.points,
            ),
            p.flag(
                "STRATIFIED",
                tr("The sample was drawn by map class"),
                tr("Each map class then counts by its area, not by its number of samples."),
                AccuracySettings.stratified,
            ),
            *p.limits(),
            *p.seed(),
            *p.scheduler(),
            p.table_output(
                "MATRIX",
                tr("Error matrix"),
                tr("A row for each map class, a column for each reference class."),
                required=True,
            ),
            p.table_output(
                "BY_CLASS", tr("Accuracy by class"), tr("Accuracies and adjusted areas, with intervals."), usual=True
            ),
            p.report(),
            *accuracy_outputs(),
        ]

    def process(self, run: Run) -> None:
        from ..geodata.labels import open_classes
        from ..workflows.accuracy import check_map
        from . import layers

        settings = AccuracySettings(run.integer("POINTS"), run.flag("STRATIFIED"), run.integer("SEED"))
        class_map = layers.limited(run, open_classes(layers.raster_source(run, "INPUT"), run.work))
        with_areas = run.outputs.wanted("BY_CLASS") or run.outputs.wanted("REPORT")

        check = check_map(class_map, layers.labels(run, class_map), settings, run.work.part(0, 0.9), with_areas)

        publish_accuracy(run, check)
        run.outputs.table("MATRIX", _matrix(check))
        run.outputs.table("BY_CLASS", _by_class(check))
        if run.outputs.wanted("REPORT"):
            from ..geodata.survey import thumbnail
            from ..ui.reports.accuracy import accuracy_report

            run.report(
                accuracy_report(class_map.name, check, settings, thumbnail(class_map, run.work.part(0.9, 0.99))[0])
            )


def _matrix(check: Check) -> Table:
    from .sinks import Table

    names = check.legend.names
    rows = ([name, *counts] for name, counts in zip(names, check.accuracy.matrix, strict=True))
    return Table([("map_class", str), *((name, int) for name in names)], rows)


def _by_class(check: Check) -> Table:
    from .sinks import Table

    legend, accuracy, unit = check.legend, check.accuracy, "ha" if check.in_hectares else "pixels"
    measures = {
        "users_accuracy": accuracy.users,
        "producers_accuracy": accuracy.producers,
        "f1": accuracy.f1,
        f"adjusted_area_{unit}": accuracy.areas,
    }
    columns = [("class", int), ("name", str), ("reference_pixels", int), (f"mapped_area_{unit}", float)]
    columns += [(name + ending, float) for name in measures for ending in ("", "_low", "_high")]
    areas: Iterable[float] = [] if check.mapped_areas is None else check.mapped_areas
    firsts = zip(legend.codes, legend.names, accuracy.matrix.sum(axis=0), areas, strict=True)
    return Table(
        columns,
        (
            [*first, *(bound for each in measures.values() for bound in each[index])]
            for index, first in enumerate(firsts)
        ),
    )
