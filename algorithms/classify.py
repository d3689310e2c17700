from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterFileDestination

from ..errors import Message, Refusal
from ..methods.network.settings import Optimiser, SearchSettings
from ..ui.language import tr
from ..workflows.settings import MAX_WINDOW, ClassifySettings
from . import parameters as p
from .base import Algorithm
from .class_maps import accuracy_outputs, map_outputs, map_paths, publish_accuracy, style_maps

if TYPE_CHECKING:
    from .run import Run


class Classify(Algorithm):
    identifier = "classify"
    family = "classification"
    title = Message("Classify (IGA-BP)")
    keywords = Message("land cover, supervised classification, neural network, immune genetic algorithm, train")
    summary = Message(
        "Maps an image from labelled samples, with a neural network that tunes itself.\n\n"
        "Give an image, and points or polygons with a class field (or a label raster). You get a class map with names "
        "and colours, its accuracy on samples that training never saw, and, if you ask, a model for other scenes.\n\n"
        "Several polygons a class, spread over the scene, give the best map and the most trustworthy accuracy."
    )

    def declare(self) -> list[Any]:
        search = SearchSettings()
        model = QgsProcessingParameterFileDestination("MODEL", tr("Model"), "JSON (*.json)", None, True, False)
        return [
            *p.scene(),
            *p.samples(),
            p.features(
                "VALIDATION",
                tr("Validation samples"),
                tr("Independent samples with the same class field. Without them, whole polygons are held out in turn."),
            ),
            *p.advanced(
                p.raster(
                    "VALIDATION_LABELS",
                    tr("Validation raster"),
                    tr("Independent labels as a raster, instead of validation samples."),
                    optional=True,
                ),
                p.integer(
                    "WINDOW",
                    tr("Neighbourhood size"),
                    tr(
                        "An odd number of pixels. Above 1, each band's mean and spread in that window are features too."
                    ),
                    ClassifySettings.window,
                    1,
                    MAX_WINDOW,
                ),
                p.optimiser(),
                p.integer(
                    "POPULATION", tr("Population"), tr("Networks in each generation."), search.population, 4, 200
                ),
                p.integer(
                    "GENERATIONS", tr("Generations"), tr("How long the search runs."), search.generations, 1, 1000
                ),
            ),
            *p.limits(),
            *p.seed(),
            *p.scheduler(),
            *map_outputs(),
            p.tipped(model, tr("The trained classifier, for “Apply a model”.")),
            p.report(),
            *accuracy_outputs(),
        ]

    def process(self, run: Run) -> None:
        from ..workflows.classify import classify
        from ..workflows.model import save_model
        from . import layers

        search = SearchSettings(
            optimiser=run.choice("OPTIMISER", Optimiser),
            population=run.integer("POPULATION"),
            generations=run.integer("GENERATIONS"),
            seed=run.integer("SEED"),
        )
        settings = ClassifySettings(run.integer("WINDOW"), search)
        if settings.window % 2 == 0:
            raise Refusal("WINDOW is {size}, which has no middle pixel. Choose an odd number.", size=settings.window)
        scene = layers.scene(run)
        labels = layers.labels(run, scene)
        independent = run.given("VALIDATION") or run.given("VALIDATION_LABELS")
        validation = layers.labels(run, scene, "VALIDATION", "VALIDATION_LABELS") if independent else None

        result = classify(scene, labels, validation, settings, map_paths(run), run.work.part(0, 0.97))

        style_maps(run)
        publish_accuracy(run, result.check)
        if path := run.outputs.path("MODEL"):
            save_model(result.model, path)
        if run.outputs.wanted("REPORT"):
            from ..geodata.areas import class_areas
            from ..geodata.survey import thumbnail
            from ..ui.reports.classify import classify_report

            work = run.work.part(0.97, 0.99)
            run.report(
                classify_report(result, thumbnail(result.class_map, work)[0], class_areas(result.class_map, work))
            )
