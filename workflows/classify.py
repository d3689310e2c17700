"""Train IGA-BP on a scene's samples, map the scene, and measure the map on samples that training never saw."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import Message
from ..geodata.blocks import Work
from ..geodata.labels import Labels
from ..geodata.sampling import Samples, draw_samples
from ..geodata.source import Source
from ..geodata.stack import Stack, open_stack
from ..geodata.survey import Survey, informative_bands, survey
from ..methods.accuracy import Tally, assess
from ..methods.network.familiarity import Familiarity
from ..methods.network.training import Training, train
from ..methods.network.validation import cross_validate
from .accuracy import Check, check_map
from .mapping import MapPaths, map_scene, positions, read_features
from .model import Model, model_bands
from .settings import AccuracySettings, ClassifySettings


@dataclass(frozen=True)
class Classification:
    model: Model
    band_names: tuple[str, ...]
    samples: Samples
    training: Training
    class_map: Stack
    check: Check | None  # None where no class can be validated
    folds: int  # 0 where the check is on independent samples
    unvalidated: tuple[str, ...]


def classify(
    scene: Stack, labels: Labels, validation: Labels | None, settings: ClassifySettings, paths: MapPaths, work: Work
) -> Classification:
    seen = survey(scene, work.part(0, 0.02))
    used = informative_bands(scene, seen, work.progress)
    bands, raster_bands = model_bands(scene, used)
    features, seen = scene.subset(used), seen.complete(used)
    read = partial(read_features, features, settings.window)
    samples = draw_samples(features, labels, work.part(0.02, 0.05), settings.search.seed, read)
    legend = samples.legend
    work.progress.note(
        Message("Training on {count:,} pixels of {classes} classes.", count=len(samples.classes), classes=len(legend))
    )

    trained = 0.6 if validation else 0.25
    progress = work.progress.part(0.05, trained)
    training = train(
        samples.values, samples.classes, samples.groups, len(legend), settings.search, progress, work.threads
    )
    own_values = samples.values[:, : len(used)]
    if not len(seen.pixels):  # the survey missed the little ground that every band covers
        seen = Survey(own_values, samples.pixels)
    familiarity = Familiarity.fit(own_values, samples.classes, seen.values, positions(seen, scene.grid, scene.grid))
    model = Model(
        bands, raster_bands, len(scene.bands), settings.window, legend, training.network, familiarity, scene.grid
    )

    check, folds = (None, 0) if validation else _cross_validated(samples, settings, work.part(trained, 0.8))
    map_scene(model, features, paths, work.part(0.6 if validation else 0.8, 0.98))
    class_map = open_stack([Source(str(paths.classes), scene.name)], work)
    if validation:
        check = check_map(class_map, validation, AccuracySettings(), work.part(0.98, 1), trained_on=samples.pixels)
    unvalidated = _unvalidated(samples, check, work)
    names = tuple(band.name for band in features.bands)
    return Classification(model, names, samples, training, class_map, check, folds, unvalidated)


def _cross_validated(samples: Samples, settings: ClassifySettings, work: Work) -> tuple[Check | None, int]:
    classes = len(samples.legend)
    held_out = cross_validate(
        samples.values,
        samples.classes,
        samples.groups,
        samples.blocks,
        classes,
        settings.search,
        work.progress,
        work.threads,
    )
    known = held_out.predicted >= 0
    if not known.any():
        return None, held_out.folds
    tally = Tally(
        samples.blocks[known], held_out.predicted[known], samples.classes[known], samples.weights[known]
    ).merged()
    tally = tally._replace(pixels=np.rint(tally.pixels).astype(np.int64))
    return Check(samples.legend, assess(tally, classes), None), held_out.folds


def _unvalidated(samples: Samples, check: Check | None, work: Work) -> tuple[str, ...]:
    checked = (
        {code for code, count in zip(check.legend.codes, check.accuracy.matrix.sum(axis=0), strict=True) if count}
        if check
        else set()
    )
    names = tuple(
        name for code, name in zip(samples.legend.codes, samples.legend.names, strict=True) if code not in checked
    )
    if names:
        work.progress.warn(
            Message(
                "These classes are mapped but cannot be validated, because none of their samples can be held out: "
                "{names}. Add samples of them in other places.",
                names=", ".join(names),
            )
        )
    return names
