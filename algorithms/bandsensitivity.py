from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingOutputVariant

from ..errors import Message, Refusal
from ..methods.network.settings import Optimiser
from ..methods.sensitivity.settings import Measure, SensitivitySettings
from ..ui.language import tr
from . import parameters as p
from .base import Algorithm

if TYPE_CHECKING:
    from ..ui.styles import Style
    from ..workflows.bandsensitivity import BandStudy
    from .run import Run
    from .sinks import Table

MEASURES = {
    Measure.PERTURBATION: Message("Perturbation (Scardi)"),
    Measure.GARSON: Message("Garson, mended"),
    Measure.TCHABAN: Message("Tchaban"),
    Measure.OLDEN: Message("Olden, with a randomisation test"),
    Measure.DIMOPOULOS: Message("Partial derivatives, squared (Dimopoulos)"),
    Measure.RUCK: Message("Partial derivatives, absolute (Ruck)"),
    Measure.PERMUTATION: Message("Permutation"),
}


class BandSensitivity(Algorithm):
    identifier = "bandsensitivity"
    family = "bands"
    title = Message("Rank and select bands")
    keywords = Message("band selection, feature selection, sensitivity analysis, hyperspectral, importance, Garson")
    summary = Message(
        "Finds the bands that carry your classes, and keeps just those.\n\n"
        "Give an image, and points or polygons with a class field (or a label raster). You get each band's "
        "sensitivity, overall and by class, a selection of bands for “Classify”, and the image reduced to them.\n\n"
        "The selection is not the top of the ranking: neighbouring bands repeat each other, so a band stays only for "
        "what it adds to the others on held-out samples."
    )

    def declare(self) -> list[Any]:
        return [
            *p.scene(),
            *p.samples(),
            p.integer(
                "COUNT",
                tr("Bands to keep"),
                tr("0 finds the fewest bands that keep the accuracy."),
                SensitivitySettings.count,
            ),
            p.choice(
                "METHOD",
                tr("Measure of sensitivity"),
                tr("It sets the sensitivities and ranks. The selection is the same with every measure."),
                [tr(MEASURES[each]) for each in Measure],
            ),
            *p.advanced(
                p.integer(
                    "RUNS",
                    tr("Runs"),
                    tr("Independent searches and trainings to average. 0 goes on until the ranks are steady."),
                    SensitivitySettings.runs,
                    0,
                    100,
                ),
                p.optimiser(),
            ),
            *p.limits(),
            *p.seed(),
            *p.scheduler(),
            p.table_output(
                "OUTPUT",
                tr("Band sensitivity"),
                tr("A row for each band: its sensitivity, spread between runs, rank, and a column for each class."),
                required=True,
            ),
            p.raster_output(
                "REDUCED", tr("Selected bands"), tr("The image with the selected bands alone."), usual=True
            ),
            p.report(),
            QgsProcessingOutputVariant("SELECTED", tr("Selected band numbers")),
            p.number_output("STABILITY", tr("Rank agreement between seeds")),
        ]

    def process(self, run: Run) -> None:
        from ..workflows.bandsensitivity import study_bands
        from ..workflows.bandsensitivity_raster import write_reduced
        from . import layers

        search = replace(
            SensitivitySettings.search, optimiser=run.choice("OPTIMISER", Optimiser), seed=run.integer("SEED")
        )
        settings = SensitivitySettings(run.choice("METHOD", Measure), run.integer("COUNT"), run.integer("RUNS"), search)
        if settings.runs == 1:
            raise Refusal("RUNS is 1, which shows no spread between runs. Choose 2 or more, or 0.")
        scene, reduced = layers.scene(run), run.outputs.path("REDUCED")

        study = study_bands(scene, layers.labels(run, scene), settings, run.work.part(0, 0.8 if reduced else 0.98))

        run.outputs.table("OUTPUT", _table(study))
        run.outputs.value("SELECTED", study.selected)
        run.outputs.value("STABILITY", study.ranking.stability)
        if reduced:
            write_reduced(scene, study.chosen, reduced, run.work.part(0.8, 0.98))
            run.outputs.style("REDUCED", _false_colour(study))
        if run.outputs.wanted("REPORT"):
            from ..ui.reports.bandsensitivity import bands_report

            run.report(bands_report(study, tr(MEASURES[settings.measure])))


def _table(study: BandStudy) -> Table:
    """A band that was left out has a row too, with no figures."""
    from .sinks import Table

    ranking, chosen = study.ranking, study.chosen
    further = list(zip(study.legend.names, ranking.by_class.T, strict=True))
    if study.p_values is not None:
        further.insert(0, ("p_value", study.p_values))
    figures = zip(ranking.overall, ranking.spread, ranking.ranks, *(values for _, values in further), strict=True)
    known = dict(zip(study.used, figures, strict=True))
    rows = []
    for index, (number, band) in enumerate(zip(study.numbers, study.scene.bands, strict=True)):
        own = known.get(index, (None,) * (3 + len(further)))
        rows.append([number, band.name, band.wavelength, *own[:3], index in chosen, *own[3:]])
    columns = [("band", int), ("name", str), ("wavelength", float), ("sensitivity", float), ("spread", float)]
    return Table([*columns, ("rank", int), ("selected", bool), *((name, float) for name, _ in further)], rows)


def _false_colour(study: BandStudy) -> Style:
    """The last, middle and first of the selected bands, stretched to the samples."""
    import numpy as np

    from ..ui.composite import composite

    bands = study.selection.bands
    shown = [len(bands) - 1, len(bands) // 2, 0]
    ranges = np.percentile(study.pixels.values[:, bands[shown]], [1, 99], axis=0).T
    return composite([place + 1 for place in shown], ranges.tolist())
