"""Rank a scene's bands by a network's sensitivity to them, and choose those to keep."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import Message, Refusal
from ..geodata.blocks import Work
from ..geodata.labels import Labels
from ..geodata.legend import Legend
from ..geodata.sampling import Samples, draw_samples
from ..geodata.stack import Stack
from ..geodata.survey import informative_bands, survey
from ..methods.sensitivity.pixels import Pixels
from ..methods.sensitivity.randomisation import p_values
from ..methods.sensitivity.ranking import Ranking, rank_bands
from ..methods.sensitivity.selection import Selection, select_bands
from ..methods.sensitivity.settings import Measure, SensitivitySettings

_SURVEYED = 10_000  # pixels; enough to find constant and empty bands


@dataclass(frozen=True)
class BandStudy:
    scene: Stack
    used: np.ndarray  # the scene's bands, from 0, that everything below is about
    legend: Legend
    pixels: Pixels
    in_polygons: bool  # whether the pixels' blocks are polygons
    ranking: Ranking
    selection: Selection
    p_values: np.ndarray | None  # with Olden's measure

    @property
    def chosen(self) -> list[int]:
        """The scene's bands, from 0, in the scene's order."""
        return [int(band) for band in self.used[self.selection.bands]]

    @property
    def selected(self) -> str:
        """The chosen bands of the first raster, as a BANDS parameter takes them."""
        own = self.scene.readers[0].bands
        return ";".join(str(own[band].number) for band in self.chosen if band < len(own))

    @property
    def numbers(self) -> np.ndarray:
        """Each of the scene's bands as the first raster counts it. Extra bands count on from its last."""
        own = self.scene.readers[0].bands
        numbers = [band.number for band in own]
        return np.concatenate([numbers, max(own[0].count, *numbers) + 1 + np.arange(len(self.scene.bands) - len(own))])


def study_bands(scene: Stack, labels: Labels, settings: SensitivitySettings, work: Work) -> BandStudy:
    _require_count(scene, settings.count, len(scene.bands))
    informative = informative_bands(scene, survey(scene, work.part(0, 0.02), _SURVEYED), work.progress)
    samples = draw_samples(scene.subset(informative), labels, work.part(0.02, 0.05), seed=0)
    used, pixels = _varying(scene, np.array(informative), samples, work)
    _require_count(scene, settings.count, len(used))
    _check_held_out(pixels, samples.legend, labels.name, work)
    work.progress.note(
        Message(
            "Weighing {bands} bands on {count:,} pixels of {classes} classes.",
            bands=len(used),
            count=len(pixels.classes),
            classes=pixels.class_count,
        )
    )

    seed, tested = settings.search.seed, settings.measure is Measure.OLDEN
    ranking = rank_bands(pixels, settings, work.progress.part(0.05, 0.5 if tested else 0.6), work.threads)
    chances = p_values(pixels, seed, work.progress.part(0.5, 0.6), work.threads) if tested else None
    selection = select_bands(pixels, settings.count, seed, work.progress.part(0.6, 1), work.threads)
    study = BandStudy(scene, used, samples.legend, pixels, not samples.block_side, ranking, selection, chances)
    _name_chosen_extras(study, work)
    return study


def _require_count(scene: Stack, wanted: int, usable: int) -> None:
    if usable < 2:
        raise Refusal(
            "“{name}” has fewer than two bands that vary among the samples, so there is nothing to choose. Give more "
            "BANDS, or stack rasters on it with EXTRA.",
            name=scene.name,
        )
    if wanted > usable:
        raise Refusal(
            "COUNT is {count}, but “{name}” has {usable} usable bands. Lower it, or set it to 0.",
            count=wanted,
            name=scene.name,
            usable=usable,
        )


def _varying(scene: Stack, bands: np.ndarray, samples: Samples, work: Work) -> tuple[np.ndarray, Pixels]:
    """The bands that vary among the pixels to train on, and those pixels."""
    arrays = samples.classes, samples.groups, samples.blocks, samples.weights
    pixels = Pixels(samples.values, *arrays, len(samples.legend)).thinned()
    varying = np.ptp(pixels.values, axis=0) > 0
    if not varying.all():
        names = ", ".join(scene.bands[band].name for band in bands[~varying])
        work.progress.warn(Message("Bands left out because all samples have one value: {names}.", names=names))
    return bands[varying], pixels.with_bands(varying)


def _check_held_out(pixels: Pixels, legend: Legend, name: str, work: Work) -> None:
    if np.bincount(pixels.classes).max() < 2:
        raise Refusal(
            "“{name}” has one pixel for each class, so none can be held out to judge the bands. Add samples.", name=name
        )
    lone = [each for index, each in enumerate(legend.names) if np.ptp(pixels.blocks[pixels.classes == index]) == 0]
    if lone:
        work.progress.warn(
            Message(
                "These classes have samples in one place only, so they cannot be validated elsewhere, and the "
                "accuracies flatter them: {names}. Add samples of them in other places.",
                names=", ".join(lone),
            )
        )


def _name_chosen_extras(study: BandStudy, work: Work) -> None:
    extras = [study.scene.bands[band].name for band in study.chosen if band >= len(study.scene.readers[0].bands)]
    if extras:
        work.progress.warn(
            Message(
                "SELECTED can only list bands of “{name}”, but these extra bands were chosen: {names}. Classify the "
                "REDUCED raster, which holds every chosen band.",
                name=study.scene.name,
                names=", ".join(extras),
            )
        )
