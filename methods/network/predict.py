"""Apply a network to pixels: scaling, both layers and the choice of class in one pass that stays in the cache.

Every pixel goes through the same instructions, so its result does not depend on where in an array it lies.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...kernel import kernel
from .activation import exp, tanh
from .lanes import WIDTH, load, prefetch, repeat, store, where_greater
from .layers import UNITS, add_inputs, aligned
from .network import Network

NEGLIGIBLE = 1e-15  # smaller weights change nothing, and their products would be slow denormals


@dataclass(frozen=True)
class Prediction:
    classes: np.ndarray  # (pixels,) uint16, the index of the likeliest class
    confidence: np.ndarray | None  # (pixels,) float32, its probability
    probabilities: np.ndarray | None  # (classes, pixels) float32


def predict(network: Network, values: np.ndarray, confidence: bool = False, probabilities: bool = False) -> Prediction:
    """Classify (inputs, pixels) values. A pixel with NaN or infinity gets some class, for the caller to mask."""
    values = np.require(values, np.float32, ["C", "W"])  # any other kind of array would be compiled for again
    if values.ndim != 2 or len(values) != network.inputs:
        raise ValueError(f"The network takes {network.inputs} inputs, but the values have the shape {values.shape}")
    pixels = values.shape[1]
    padded = -(-pixels // WIDTH) * WIDTH
    classes = np.empty(padded, np.uint16)
    top = np.empty((int(confidence), padded), np.float32)
    shares = np.empty((network.classes if probabilities else 0, padded), np.float32)
    centre, gain, hidden_layer, output_layer = _in_float32(network)
    scaled, hidden, scores = (aligned(len(rows), WIDTH) for rows in (centre, hidden_layer, output_layer))
    scratch = scaled, hidden, scores, aligned(1, WIDTH)
    _classify(values, centre, gain, hidden_layer, output_layer, network.classes, *scratch, classes, top, shares)
    return Prediction(
        classes[:pixels],
        top[0, :pixels] if confidence else None,
        np.ascontiguousarray(shares[:, :pixels]) if probabilities else None,
    )


def _in_float32(network: Network) -> tuple[np.ndarray, ...]:
    """The centre stays a subtraction: folded into the bias, a large mean with a small spread would cancel."""
    centre = network.centre.astype(np.float32)
    rounding = (centre - network.centre) / network.spread
    hidden_layer = _packed(network.hidden_weights, network.hidden_bias + (network.hidden_weights * rounding).sum(1))
    output_layer = _packed(network.output_weights, network.output_bias)
    return centre, (1 / network.spread).astype(np.float32), hidden_layer, output_layer


def _packed(weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """A row for each unit, with its bias last, and idle units to make up a multiple of UNITS."""
    units, inputs = weights.shape
    layer = np.zeros((-(-units // UNITS) * UNITS, inputs + 1), np.float32)
    layer[:units, :inputs] = weights
    layer[:units, inputs] = bias
    layer[np.abs(layer) < NEGLIGIBLE] = 0
    return layer


@kernel
def _classify(
    values: np.ndarray,
    centre: np.ndarray,
    gain: np.ndarray,
    hidden_layer: np.ndarray,
    output_layer: np.ndarray,
    class_count: int,
    scaled: np.ndarray,
    hidden: np.ndarray,
    scores: np.ndarray,
    winners: np.ndarray,
    classes: np.ndarray,
    confidence: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    for start in range(0, values.shape[1], WIDTH):
        _scale(values, start, centre, gain, scaled)
        for unit in range(0, len(hidden_layer), UNITS):
            a, b, c, d = _sums(hidden_layer, unit, scaled)
            store(hidden, unit, 0, tanh(a))
            store(hidden, unit + 1, 0, tanh(b))
            store(hidden, unit + 2, 0, tanh(c))
            store(hidden, unit + 3, 0, tanh(d))
        for unit in range(0, len(output_layer), UNITS):
            a, b, c, d = _sums(output_layer, unit, hidden)
            store(scores, unit, 0, a)
            store(scores, unit + 1, 0, b)
            store(scores, unit + 2, 0, c)
            store(scores, unit + 3, 0, d)
        best, winner = _highest(scores, class_count)
        store(winners, 0, 0, winner)
        for lane in range(WIDTH):
            classes[np.uintp(start + lane)] = np.int32(winners[0, lane])
        if len(confidence) or len(probabilities):
            _softmax(scores, class_count, best, start, confidence, probabilities)


@kernel(inline=True)
def _scale(values: np.ndarray, start: int, centre: np.ndarray, gain: np.ndarray, scaled: np.ndarray) -> None:
    remaining = values.shape[1] - start
    for band in range(len(values)):
        if remaining >= WIDTH:
            lanes = load(values, band, start)
            prefetch(values, band, start + WIDTH)  # arrives during the arithmetic, which saves a quarter of the time
        else:
            for lane in range(remaining):
                scaled[band, lane] = values[band, start + lane]
            lanes = load(scaled, band, 0)
        store(scaled, band, 0, (lanes - centre[band]) * gain[band])


@kernel(inline=True)
def _sums(layer: np.ndarray, unit: int, source: np.ndarray) -> tuple[Any, Any, Any, Any]:
    last = layer.shape[1] - 1
    a, b = repeat(layer[unit, last]), repeat(layer[unit + 1, last])
    c, d = repeat(layer[unit + 2, last]), repeat(layer[unit + 3, last])
    return add_inputs((a, b, c, d), layer, unit, source, 0)


@kernel(inline=True)
def _highest(scores: np.ndarray, class_count: int) -> tuple[Any, Any]:
    """The highest score, and the first class that has it."""
    best, winner = load(scores, 0, 0), repeat(0)
    for index in range(1, class_count):
        score = load(scores, index, 0)
        winner = where_greater(score, best, index, winner)
        best = where_greater(score, best, score, best)
    return best, winner


@kernel(inline=True)
def _softmax(
    scores: np.ndarray, class_count: int, best: Any, start: int, confidence: np.ndarray, probabilities: np.ndarray
) -> None:
    total = repeat(0)
    for index in range(class_count):
        odds = exp(load(scores, index, 0) - best)
        store(scores, index, 0, odds)
        total = total + odds
    top = repeat(1) / total
    if len(confidence):
        store(confidence, 0, start, top)
    for index in range(len(probabilities)):
        store(probabilities, index, start, load(scores, index, 0) * top)
