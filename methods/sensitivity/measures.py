"""The measures of sensitivity (Xing & Yu 2013, doi:10.3969/j.issn.1674-3636.2013.01.77), each (inputs, classes).

`inward` is (hidden, inputs), on standardised inputs, and `outward` is (classes, hidden).
"""

from collections.abc import Iterable

import numpy as np

from ...progress import Progress
from ..network.network import Network
from .pixels import Pixels
from .response import Response
from .settings import Measure

PERMUTATIONS = 5
PERTURBATION = 0.5  # standard deviations
LEAST_OUTPUT = 0.05  # Tchaban's measure divides by the output


def garson(inward: np.ndarray, outward: np.ndarray) -> np.ndarray:
    """As the paper mends it; the textbook form cancels the output weights. Each class's values sum to 1."""
    return np.asarray(np.einsum("iu,uc->ic", shares(np.abs(inward).T), shares(np.abs(outward).T)))


def olden(inward: np.ndarray, outward: np.ndarray) -> np.ndarray:
    """Signed: positive where a higher value speaks for the class."""
    return np.asarray(np.einsum("ui,cu->ic", inward, outward))


def tchaban(connections: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """(inputs, pixels), from Olden's `connections` to the output that each pixel is judged by."""
    return np.asarray(np.abs(inputs * connections) / np.maximum(outputs, LEAST_OUTPUT))


def derivatives(response: Response, pixels: Pixels, power: int, progress: Progress) -> np.ndarray:
    """The mean size (Ruck) or square (Dimopoulos) of the slope of each class's probability."""
    means = []
    for output in range(pixels.class_count):
        progress.check()
        means.append(np.average(np.abs(response.derivatives(output)) ** power, axis=1, weights=pixels.weights))
    return np.transpose(means)


def perturbation(response: Response, pixels: Pixels) -> np.ndarray:
    """Scardi's: the rise in error when a band is off by a fixed step, up and down in turn."""
    return _mean_rise(response, pixels, (np.full(response.inputs.shape, sign * PERTURBATION) for sign in (1, -1)))


def permutation(response: Response, pixels: Pixels, rng: np.random.Generator) -> np.ndarray:
    """The rise in error when a band takes its value from another pixel."""
    inputs, chances = response.inputs.astype(np.float32), pixels.weights / pixels.weights.sum()
    donors = (rng.choice(len(chances), len(chances), p=chances) for _ in range(PERMUTATIONS))
    return _mean_rise(response, pixels, (inputs.take(each, axis=1) - inputs for each in donors))


def _mean_rise(response: Response, pixels: Pixels, trials: Iterable[np.ndarray]) -> np.ndarray:
    return pixels.class_means(np.mean([response.error_rises(shifts, pixels.classes) for shifts in trials], axis=0))


def measure(
    kind: Measure, network: Network, pixels: Pixels, rng: np.random.Generator, progress: Progress
) -> np.ndarray:
    """(inputs, 1 + classes): overall, then by class."""
    inward, outward = network.hidden_weights, network.output_weights
    outward = outward - outward.mean(axis=0)  # a softmax ignores what all classes share
    response, sizes = Response(network, pixels.values), pixels.class_weights()
    if kind is Measure.GARSON:
        by_class, sizes = garson(inward, outward), np.ones_like(sizes)
    elif kind is Measure.OLDEN:
        signed = olden(inward, outward)
        return np.column_stack([np.abs(signed).mean(axis=1), signed])
    elif kind is Measure.TCHABAN:
        own = response.probabilities[pixels.classes, np.arange(len(pixels.classes))]
        by_class = pixels.class_means(tchaban(olden(inward, outward)[:, pixels.classes], response.inputs, own))
    elif kind is Measure.PERTURBATION:
        by_class = perturbation(response, pixels)
    elif kind is Measure.PERMUTATION:
        by_class = permutation(response, pixels, rng)
    else:
        by_class, sizes = derivatives(response, pixels, 1 if kind is Measure.RUCK else 2, progress), np.ones_like(sizes)
    return np.column_stack([np.average(by_class, axis=1, weights=sizes), by_class])


def shares(columns: np.ndarray) -> np.ndarray:
    """Scaled so that the sizes in each column sum to 1, unless all are 0."""
    return np.asarray(columns / np.maximum(np.abs(columns).sum(axis=0), 1e-300))
