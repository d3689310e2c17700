"""The outputs that classify, applymodel and accuracy share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..ui.language import tr
from . import parameters as p

if TYPE_CHECKING:
    from ..workflows.accuracy import Check
    from ..workflows.mapping import MapPaths
    from .run import Run


def map_outputs() -> list[Any]:
    return [
        p.raster_output("OUTPUT", tr("Class map"), tr("Each pixel's class, with names and colours."), required=True),
        p.raster_output(
            "CONFIDENCE", tr("Confidence"), tr("The probability of the class that each pixel got, from 0 to 1.")
        ),
        p.raster_output("PROBABILITIES", tr("Probabilities"), tr("A band for each class, with its probability.")),
    ]


def map_paths(run: Run) -> MapPaths:
    from ..workflows.mapping import MapPaths

    return MapPaths(run.outputs.required("OUTPUT"), run.outputs.path("CONFIDENCE"), run.outputs.path("PROBABILITIES"))


def style_maps(run: Run) -> None:
    from ..ui.styles import ramp

    run.outputs.style("CONFIDENCE", ramp(0, 1))
    run.outputs.style("PROBABILITIES", ramp(0, 1))


def accuracy_outputs() -> list[Any]:
    return [p.number_output("OVERALL_ACCURACY", tr("Overall accuracy")), p.number_output("KAPPA", tr("Kappa"))]


def publish_accuracy(run: Run, check: Check | None) -> None:
    run.outputs.value("OVERALL_ACCURACY", check.accuracy.overall.value if check else None)
    run.outputs.value("KAPPA", check.accuracy.kappa.value if check else None)
