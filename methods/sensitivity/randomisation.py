"""Olden & Jackson's randomisation test: does a band weigh more than it does when the classes are shuffled?"""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from ...progress import Progress
from ..network.antibody import USUAL_DECAY, random_weights
from ..network.descent import fit
from ..network.search import mapper
from .measures import olden, shares
from .pixels import Pixels, as_network

SHUFFLES = 99
HIDDEN = 16
STEPS = 60


def p_values(pixels: Pixels, seed: int, progress: Progress, executor: Executor | None = None) -> np.ndarray:
    """One for each band, not corrected for their number. Classes are shuffled among whole blocks."""
    rng = np.random.default_rng(seed)
    pixels = pixels.thinned().standardised()
    _, first, block = np.unique(pixels.blocks, return_index=True, return_inverse=True)
    labellings = [pixels.classes, *(rng.permutation(pixels.classes[first])[block] for _ in range(SHUFFLES))]
    start = random_weights(HIDDEN, pixels.bands, pixels.class_count, rng)
    found = []
    for each in mapper(executor)(partial(_olden_shares, pixels, start, progress), labellings):
        found.append(each)
        progress(len(found) / len(labellings))
    return np.asarray(np.mean(np.array(found) >= found[0], axis=0))


def _olden_shares(pixels: Pixels, start: np.ndarray, progress: Progress, classes: np.ndarray) -> np.ndarray:
    """Shares, because a network that learns shuffled classes by heart has larger weights on every band."""
    batch = replace(pixels, classes=classes).batch()
    weights = fit(start, batch, USUAL_DECAY, np.zeros(pixels.bands, bool), STEPS, progress)
    network = as_network(weights, pixels.bands, pixels.class_count)
    return shares(np.abs(olden(network.hidden_weights, network.output_weights)).mean(axis=1))
