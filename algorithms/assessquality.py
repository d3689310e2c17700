from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterCrs

from ..errors import Message, Refusal
from ..methods.cloud.scheme import Synthesis
from ..ui.language import tr
from ..workflows.quality.settings import DEFAULT_RMSE_PIXELS, QualitySettings
from . import parameters as p
from .base import Algorithm

if TYPE_CHECKING:
    from ..workflows.quality.delivery import Delivery
    from .run import Run

_SPECIFICATION = "TARGET_CRS", "RESOLUTION", "NAME_PATTERN", "SHEETS", "MAX_RMSE", "CHECKPOINTS", "REFERENCE"


class AssessQuality(Algorithm):
    identifier = "assessquality"
    family = "quality"
    title = Message("Grade orthoimages (cloud model)")
    keywords = Message("orthophoto, DOM, inspection, acceptance, quality control, seam, blur, check points, RMSE")
    summary = Message(
        "Grades a delivery of orthoimage sheets as excellent, good, qualified or unqualified, and shows each "
        "defect.\n\n"
        "Give the sheets, inspectors' scores, or both. Tone, sharpness, borders, holes, format, and seams and edge "
        "match between neighbours are measured. CRS, pixel size and position are measured once you say what they "
        "should be.\n\n"
        "The score sheet lists all 17 indicators, filled in as far as measurement goes. Complete it and give it back "
        "as the scores: an inspector's score overrides a measurement. Any indicator below 60 fails its sheet, and a "
        "pass is provisional while an indicator is unassessed."
    )

    def declare(self) -> list[Any]:
        return [*_inputs(), *_specification(), *p.scheduler(), *_outputs()]

    def process(self, run: Run) -> None:
        from ..workflows.quality.products import grade_products
        from .layers import wkt
        from .quality_tables import publish_products
        from .score_tables import read_scores, read_weights

        if not (run.given("RASTERS") or run.given("SCORES")):
            raise Refusal("There is nothing to grade. Give the sheets as RASTERS, a table of SCORES, or both.")
        if run.given("TARGET_CRS") and not run.value("Crs", "TARGET_CRS").isValid():
            raise Refusal("TARGET_CRS is not a CRS that QGIS knows. Give a code such as EPSG:4547.")
        settings = QualitySettings(
            read_weights(run),
            run.choice("SYNTHESIS", Synthesis),
            wkt(run.value("Crs", "TARGET_CRS")) if run.given("TARGET_CRS") else "",
            run.optional_number("RESOLUTION"),
            run.text("NAME_PATTERN"),
            run.optional_number("MAX_RMSE"),
        )
        scores = read_scores(run, settings.weights)

        delivery = _measured(run, settings)
        products = grade_products(delivery.sheets if delivery else [], scores, settings, run.work.progress)

        publish_products(run, products, delivery)
        if run.outputs.wanted("REPORT"):
            from ..ui.reports.assessquality import quality_report

            run.report(quality_report(products, delivery, run.work.progress))


def _measured(run: Run, settings: QualitySettings) -> Delivery | None:
    if not run.given("RASTERS"):
        if idle := [name for name in _SPECIFICATION if run.given(name)]:
            run.work.progress.warn(Message("Without RASTERS, these have no effect: {names}.", names=", ".join(idle)))
        return None
    from ..workflows.quality.delivery import measure_delivery
    from .layers import raster_sources
    from .quality_layers import sheet_index, true_positions

    sources = raster_sources(run, "RASTERS")
    return measure_delivery(sources, settings, run.work.part(0, 0.9), sheet_index(run), true_positions(run))


def _inputs() -> list[Any]:
    scores_tip = tr(
        "A table with the columns product, indicator and score, or product and a column for each indicator. A score is "
        "0 to 100, or a grade word in English or Chinese. Several inspectors may score the same thing."
    )
    weights_tip = tr(
        "A table with the columns group, group_weight, indicator and weight. Empty uses the paper's weights. An "
        "indicator that it leaves out does not count."
    )
    synthesis_tip = tr("Entropy-weighted synthesis gives most say to the scores that are least certain.")
    return [
        p.rasters("RASTERS", tr("Sheets"), tr("The orthoimages. Each is a product, under its layer's name.")),
        p.features("SCORES", tr("Inspectors' scores"), scores_tip, p.TABLE),
        *p.advanced(
            p.features("WEIGHTS", tr("Weights"), weights_tip, p.TABLE),
            p.choice("SYNTHESIS", tr("Synthesis"), synthesis_tip, [tr("Linear"), tr("Entropy-weighted")]),
        ),
    ]


def _specification() -> list[Any]:
    crs = QgsProcessingParameterCrs("TARGET_CRS", tr("Specified CRS"), optional=True)
    size_tip = tr("On the ground. A sheet fails when its pixels are more than 10% larger or smaller.")
    name_tip = tr("Wildcards such as DOM_*.tif, or a regular expression, for the whole file name or its stem.")
    index_tip = tr("The polygons that the sheets must fill. One belongs to the sheet that it names, or best fits.")
    rmse_tip = tr(
        "The largest root-mean-square error of position. Empty allows {count} pixels.", count=DEFAULT_RMSE_PIXELS
    )
    points_tip = tr("Points placed where the image shows them, with their surveyed coordinates in two fields.")
    field_tip = tr("In the CRS of the check points' layer.")
    reference_tip = tr("A trusted image of the same ground, in any CRS and resolution, to measure position against.")
    return [
        p.tipped(crs, tr("A sheet in any other CRS fails. Empty leaves the CRS unassessed, unless it is missing.")),
        p.number("RESOLUTION", tr("Specified pixel size (m)"), size_tip, None, least=1e-6),
        *p.advanced(
            p.text("NAME_PATTERN", tr("File name pattern"), name_tip),
            p.features("SHEETS", tr("Sheet index"), index_tip, p.POLYGONS),
            p.number("MAX_RMSE", tr("Allowed RMSE (m)"), rmse_tip, None, least=1e-6),
            p.features("CHECKPOINTS", tr("Check points"), points_tip, p.POINTS),
            p.field("X_FIELD", tr("Surveyed easting"), field_tip, "CHECKPOINTS"),
            p.field("Y_FIELD", tr("Surveyed northing"), field_tip, "CHECKPOINTS"),
            p.raster("REFERENCE", tr("Reference image, instead of check points"), reference_tip, True),
        ),
    ]


def _outputs() -> list[Any]:
    grades_tip = tr("A row for each product, with its footprint, grade, cloud and the probability of each grade.")
    sheet_tip = tr("Every indicator of every product. Fill in the score column and give it back as the scores.")
    return [
        p.table_output("OUTPUT", tr("Grades"), grades_tip, p.SHAPES, required=True),
        p.table_output("INDICATORS", tr("Indicators"), tr("Each indicator's source, measured value and cloud.")),
        p.table_output("DEFECTS", tr("Defects"), tr("Where each measured fault lies."), p.POLYGONS, usual=True),
        p.table_output("SCORE_SHEET", tr("Score sheet"), sheet_tip),
        p.report(),
    ]
