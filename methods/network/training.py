"""From labelled samples to one network: scale the inputs, search for a design, train a committee and merge it."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from .antibody import USUAL_DECAY, Antigen, inner_folds
from .backpropagation import make_batch
from .committee import merge, train_committee
from .descent import penalty
from .network import Network
from .search import BURST, Generation, Search, doubt_of, mapper, usual_size
from .settings import Optimiser, SearchSettings
from .spectral import product, spectral_transform
from .splits import thin

MOST_SAMPLES = 20_000
SEARCH_SAMPLES = 3_000
WORK_PER_STEP = 1.2e8  # samples × weights
SPECTRAL_INPUTS = 16  # fewer bands hardly repeat each other
SPECTRAL_GAIN = 0.015  # in held-out accuracy
LEAST_SHARE = 0.001  # of the loss, for each class: under it, weight decay erases even a distinct one
ABSENT = -1e4  # the logit of a class with no samples


@dataclass(frozen=True)
class Training:
    network: Network
    history: list[Generation]
    decay: float  # λ in: mean cross-entropy + λ/2 · Σ weight²
    muted: tuple[int, ...]  # inputs that the network ignores: the constant ones, and those that the search silenced
    members: int
    spectral: bool = False  # whether the inputs went through spectral.py's transform


def train(
    values: np.ndarray,
    classes: np.ndarray,
    groups: np.ndarray,
    class_count: int,
    settings: SearchSettings,
    progress: Progress,
    executor: Executor | None = None,
) -> Training:
    """Train on `values` (samples, inputs). The search holds samples of one group out together."""
    rng = np.random.default_rng(settings.seed)
    present, classes = np.unique(classes, return_inverse=True)
    limit = _sample_limit(values.shape[1], len(present), settings)
    kept, weights = thin(classes, limit, rng)
    values, classes, groups = values[kept].astype(np.float64), classes[kept], groups[kept]
    weights = weights * np.maximum(1, LEAST_SHARE * weights.sum() / np.bincount(classes, weights))[classes]
    varying = np.ptp(values, axis=0) > 0
    centre, spread = values.mean(axis=0), np.where(varying, values.std(axis=0), 1.0)
    features = ((values - centre) / spread)[:, varying]

    few, few_weights = thin(classes, max(min(SEARCH_SAMPLES, limit // 3), 3 * len(present)), rng)
    folds = inner_folds(classes[few], groups[few], rng)
    antigen, transform = _choose_inputs(
        features[few], classes[few], weights[few] * few_weights, folds, settings, rng, progress, executor
    )
    progress(0.05)
    group_count = len(np.unique(groups))
    if settings.optimiser is Optimiser.NONE:
        design = antigen.newborn(usual_size(antigen.inputs, settings), USUAL_DECAY, rng)
        history: list[Generation] = []
    else:
        search = Search(antigen, settings, transform is None, rng, executor, doubt_of(group_count))
        design, history = search.run(progress.part(0.05, 0.6))

    if transform is not None:
        features = product(features, transform, progress)
    batch = make_batch(features, classes, weights, len(present))
    committee = train_committee(design, antigen, batch, group_count, settings, rng, progress.part(0.6, 1), executor)

    merged = merge(committee, design.first_output)
    inward = merged[:-1, : antigen.inputs]
    hidden_weights = np.zeros((len(inward), len(varying)))
    hidden_weights[:, varying] = inward if transform is None else product(inward, transform.T, progress)
    outward = np.zeros((class_count, len(merged)))
    outward[:, -1] = ABSENT
    outward[present] = merged[:, design.first_output :][:, : len(present)].T
    hidden_bias = merged[:-1, antigen.inputs].copy()
    network = Network(centre, spread, hidden_weights, hidden_bias, outward[:, :-1].copy(), outward[:, -1].copy())
    muted = ~varying
    muted[varying] = design.muted if transform is None else False
    decay = penalty(design.decay, batch)
    return Training(
        network, history, decay, tuple(np.flatnonzero(muted).tolist()), len(committee), transform is not None
    )


def _sample_limit(inputs: int, class_count: int, settings: SearchSettings) -> int:
    weights = usual_size(inputs, settings) * (inputs + 2 * class_count)
    return max(min(MOST_SAMPLES, int(WORK_PER_STEP / weights)), 5 * class_count)


def _choose_inputs(
    standard: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    settings: SearchSettings,
    rng: np.random.Generator,
    progress: Progress,
    executor: Executor | None,
) -> tuple[Antigen, np.ndarray | None]:
    """The standardised bands, or their spectral transform where that is clearly better on held-out samples."""
    plain = Antigen(standard, classes, weights, folds, progress)
    if plain.inputs < SPECTRAL_INPUTS or len(standard) <= plain.class_count:
        return plain, None
    transform = spectral_transform(standard, classes, progress)
    spectral = Antigen(product(standard, transform, progress), classes, weights, folds, progress)
    probes = [each.newborn(usual_size(plain.inputs, settings), USUAL_DECAY, rng) for each in (plain, spectral)]
    before, after = mapper(executor)(Antigen.mature, (plain, spectral), probes, [3 * BURST] * 2)
    return (spectral, transform) if after.accuracy > before.accuracy + SPECTRAL_GAIN else (plain, None)
