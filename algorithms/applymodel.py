from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterFile

from ..errors import Message
from ..ui.language import tr
from ..workflows.settings import Unfamiliar
from . import parameters as p
from .base import Algorithm
from .class_maps import map_outputs, map_paths, style_maps

if TYPE_CHECKING:
    from .run import Run


class ApplyModel(Algorithm):
    identifier = "applymodel"
    family = "classification"
    title = Message("Apply a model")
    keywords = Message("land cover, predict, classification, neural network, another date")
    summary = Message(
        "Maps an image with a model that “Classify” saved.\n\n"
        "Give an image with the bands that the model was trained on; it picks those that it needs, by name where they "
        "have names. You get a class map with names and colours.\n\n"
        "A model is confidently wrong on a scene unlike its own, such as another season. A sample of the scene is "
        "checked first, and the run stops if it is unfamiliar."
    )

    def declare(self) -> list[Any]:
        model = QgsProcessingParameterFile("MODEL", tr("Model"), fileFilter="JSON (*.json);;* (*)")
        return [
            *p.scene(),
            p.tipped(model, tr("A model that “Classify” saved.")),
            p.choice(
                "UNFAMILIAR",
                tr("If the scene is unfamiliar"),
                tr(
                    "Matching gives each band the training scene's mean and spread. It suits the same area on another "
                    "date."
                ),
                [tr("Stop"), tr("Match the training scene"), tr("Use it as it is")],
            ),
            *p.limits(),
            *p.scheduler(),
            *map_outputs(),
        ]

    def process(self, run: Run) -> None:
        from ..workflows.mapping import apply_model
        from ..workflows.model import load_model
        from . import layers

        model = load_model(Path(run.value("File", "MODEL")))
        apply_model(model, layers.scene(run), run.choice("UNFAMILIAR", Unfamiliar), map_paths(run), run.work)
        style_maps(run)
