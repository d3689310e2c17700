"""Accuracy that can be defended: every sample is predicted by a search and weights that never saw its block."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from .predict import predict
from .settings import SearchSettings
from .splits import deal_folds
from .training import train

FOLDS = 5


@dataclass(frozen=True)
class Validation:
    predicted: np.ndarray  # (samples,) int32; −1 where the sample's class lies in a single block
    folds: int


def outer_folds(classes: np.ndarray, blocks: np.ndarray, seed: int) -> np.ndarray:
    return deal_folds(classes, blocks, FOLDS, np.random.default_rng(seed))


def cross_validate(
    values: np.ndarray,
    classes: np.ndarray,
    groups: np.ndarray,
    blocks: np.ndarray,
    class_count: int,
    settings: SearchSettings,
    progress: Progress,
    executor: Executor | None = None,
) -> Validation:
    """Run `train` once for each fold of whole `blocks`, without that fold."""
    folds = outer_folds(classes, blocks, settings.seed)
    count = int(folds.max()) + 1
    predicted = np.full(len(classes), -1, np.int32)
    for fold in range(count):
        seen, part = folds != fold, progress.part(fold / count, (fold + 1) / count)
        network = train(values[seen], classes[seen], groups[seen], class_count, settings, part, executor).network
        predicted[~seen] = predict(network, np.ascontiguousarray(values[~seen].T)).classes
    return Validation(predicted, count)
