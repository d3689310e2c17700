"""Sensitivities that repeat: the mean of several independent runs, each with its own folds, search and weights."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...progress import Progress
from ..network.antibody import USUAL_DECAY, Antibody, Antigen, inner_folds
from ..network.descent import fit
from ..network.search import Search, mapper, usual_size
from ..network.settings import Optimiser, SearchSettings
from .measures import measure, shares
from .pixels import Pixels, as_network, splits
from .settings import Measure, SensitivitySettings

FINAL_STEPS = 300
RUNS_AT_ONCE = 4
MOST_RUNS = 32
STEADY = 0.975  # stopping at the first good estimate flatters it, so the bar lies well above 0.95
BY_ERROR = Measure.PERTURBATION, Measure.PERMUTATION


@dataclass(frozen=True)
class Ranking:
    runs: np.ndarray  # (runs, bands, 1 + classes): shares of the overall sensitivity, then of each class's

    @property
    def overall(self) -> np.ndarray:
        return np.asarray(self.runs[:, :, 0].mean(axis=0))

    @property
    def by_class(self) -> np.ndarray:
        return np.asarray(self.runs[:, :, 1:].mean(axis=0))

    @property
    def spread(self) -> np.ndarray:
        return np.asarray(self.runs[:, :, 0].std(axis=0, ddof=1))

    @property
    def ranks(self) -> np.ndarray:
        """1 for the most sensitive band."""
        return np.argsort(np.argsort(-self.overall, kind="stable")) + 1

    @property
    def stability(self) -> float:
        """The agreement to expect with another seed: that of single runs, stepped up to their mean (Spearman–Brown)."""
        single, count = max(0.0, agreement(self.runs[:, :, 0])), len(self.runs)
        return count * single / (1 + (count - 1) * single)


def agreement(rows: np.ndarray) -> float:
    """The mean Spearman correlation between different rows. Ties share a rank."""
    ranks = np.array([np.sign(row[:, None] - row).sum(axis=1) for row in rows])
    ranks /= np.maximum(np.sqrt(np.sum(ranks**2, axis=1, keepdims=True)), 1e-300)
    return min(1.0, float(np.einsum("ai,bi->ab", ranks, ranks)[np.triu_indices(len(rows), 1)].mean()))


def rank_bands(
    pixels: Pixels, settings: SensitivitySettings, progress: Progress, executor: Executor | None = None
) -> Ranking:
    job = partial(_one_run, pixels.thinned().standardised(), settings, progress.part(0, 0))
    rng, most = np.random.default_rng(settings.search.seed), settings.runs or MOST_RUNS
    runs: list[np.ndarray] = []
    while len(runs) < most:
        for run in mapper(executor)(job, rng.spawn(settings.runs or RUNS_AT_ONCE)):
            runs.append(run)
            progress(len(runs) / most)
        if Ranking(np.array(runs)).stability >= STEADY:
            break
    return Ranking(np.array(runs))


def _one_run(pixels: Pixels, settings: SensitivitySettings, progress: Progress, rng: np.random.Generator) -> np.ndarray:
    """The search leaves a network for each fold. Each is trained to the end and measured."""
    folds = inner_folds(pixels.classes, pixels.groups, rng)
    design = _design(pixels, folds, settings.search, rng, progress)
    # Only a rise in error needs pixels held out. The other measures repeat much better when networks see them all.
    parts = splits(folds) if settings.measure in BY_ERROR else [(np.ones(len(folds), bool),) * 2] * len(design.weights)
    measured = []
    for start, (training, judging) in zip(design.weights, parts, strict=True):
        weights = fit(start, pixels.where(training).batch(), design.decay, design.muted, FINAL_STEPS, progress)
        network = as_network(weights, pixels.bands, pixels.class_count)
        measured.append(measure(settings.measure, network, pixels.where(judging), rng, progress))
    return shares(np.sum(measured, axis=0))


def _design(
    pixels: Pixels, folds: np.ndarray, search: SearchSettings, rng: np.random.Generator, progress: Progress
) -> Antibody:
    antigen = Antigen(pixels.values, pixels.classes, pixels.weights, folds, progress)
    if search.optimiser is Optimiser.NONE:
        return antigen.newborn(usual_size(pixels.bands, search), USUAL_DECAY, rng)
    return Search(antigen, search, may_mute=False, rng=rng).run(progress)[0]  # a muted band has no rank
