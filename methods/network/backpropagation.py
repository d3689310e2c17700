"""The loss of a network and its gradient: float32 loops in a fixed order, so that a training repeats.

Weights are one matrix with a row for each hidden unit, `[input weights, threshold | output weights]`, and a last row
that holds the output thresholds. Both halves, and the number of units, are padded with zeros to a multiple of UNITS.
Zero rows and columns have no gradient, so the padding stays zero.
"""

from typing import NamedTuple

import numpy as np

from ...kernel import kernel
from .activation import exp, tanh
from .lanes import WIDTH, repeat, store
from .layers import UNITS, add_inputs, aligned

TILE = 256  # samples that pass through both layers while they are in the cache


class Batch(NamedTuple):
    """Samples in tiles, sample index innermost. The row after the last input is 1, for the thresholds."""

    values: np.ndarray  # (tiles, padded inputs, TILE)
    classes: np.ndarray  # (tiles, TILE)
    shares: np.ndarray  # (tiles, TILE): each sample's weight in the loss; they sum to 1
    class_count: int


class Objective(NamedTuple):
    """Mean cross-entropy + Σ decay · weight²/2."""

    batch: Batch
    decay: np.ndarray  # for each weight
    free: np.ndarray  # for each column: 0 holds its weights where they are
    work: np.ndarray


def make_objective(batch: Batch, decay: np.ndarray, free: np.ndarray) -> Objective:
    work = aligned(2 * (len(decay) - 1) + padded(batch.class_count), TILE)
    return Objective(batch, decay.astype(np.float32), free.astype(np.float32), work)


def padded(count: int) -> int:
    return -(-count // UNITS) * UNITS


def make_batch(values: np.ndarray, classes: np.ndarray, weights: np.ndarray, class_count: int) -> Batch:
    count, inputs = values.shape
    spare = (0, -count % TILE)
    rows = np.zeros((count + spare[1], padded(inputs + 1)), np.float32)
    rows[:count, :inputs] = values
    rows[:count, inputs] = 1
    tiles = aligned(len(rows) // TILE, rows.shape[1], TILE)
    tiles[:] = rows.reshape(-1, TILE, rows.shape[1]).transpose(0, 2, 1)
    return Batch(
        tiles,
        np.pad(classes, spare).astype(np.int32).reshape(-1, TILE),
        np.pad(weights / weights.sum(), spare).astype(np.float32).reshape(-1, TILE),
        class_count,
    )


@kernel
def _layer(weights: np.ndarray, source: np.ndarray, target: np.ndarray) -> None:
    """target = weights · source."""
    for start in range(0, TILE, WIDTH):
        for unit in range(0, len(target), UNITS):
            zero = repeat(0)
            a, b, c, d = add_inputs((zero, zero, zero, zero), weights, unit, source, start)
            store(target, unit, start, a)
            store(target, unit + 1, start, b)
            store(target, unit + 2, start, c)
            store(target, unit + 3, start, d)


@kernel(fastmath=True)
def _add_products(left: np.ndarray, right: np.ndarray, target: np.ndarray) -> None:
    """target += left · rightᵀ."""
    for row in range(0, len(left), 2):
        for k in range(0, len(right), UNITS):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = np.float32(0)
            for s in range(TILE):
                x0, x1, x2, x3 = right[k, s], right[k + 1, s], right[k + 2, s], right[k + 3, s]
                a, b = left[row, s], left[row + 1, s]
                a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
            for offset, (upper, lower) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                target[row, k + offset] += upper
                target[row + 1, k + offset] += lower


@kernel(fastmath=True)
def _forward(weights: np.ndarray, values: np.ndarray, hidden: np.ndarray, logits: np.ndarray) -> None:
    _layer(weights[:, : len(values)], values, hidden)
    for unit in range(len(hidden)):
        for s in range(TILE):
            hidden[unit, s] = tanh(hidden[unit, s])
    _layer(weights[:, len(values) :].T, hidden, logits)
    for c in range(len(logits)):
        threshold = weights[-1, len(values) + c]
        for s in range(TILE):
            logits[c, s] += threshold


@kernel(fastmath=True)
def _output_errors(logits: np.ndarray, classes: np.ndarray, shares: np.ndarray, work: np.ndarray) -> float:
    """The cross-entropy of one tile. The logits give way to its derivatives."""
    for s in range(TILE):
        work[0, s] = logits[0, s]
        work[1, s] = 0
    for c in range(len(logits)):
        for s in range(TILE):
            work[0, s] = max(work[0, s], logits[c, s])
    loss = 0.0
    for s in range(TILE):
        loss += shares[s] * (work[0, s] - logits[classes[s], s])
    for c in range(len(logits)):
        for s in range(TILE):
            # The floor keeps the errors clear of subnormal numbers, which are slow.
            logits[c, s] = exp(max(logits[c, s] - work[0, s], np.float32(-30)))
            work[1, s] += logits[c, s]
    for c in range(len(logits)):
        for s in range(TILE):
            logits[c, s] = shares[s] * (logits[c, s] / work[1, s] - np.float32(classes[s] == c))
    for s in range(TILE):
        loss += shares[s] * np.log(work[1, s])
    return loss


@kernel(fastmath=True)
def back_propagate(weights: np.ndarray, objective: Objective, gradient: np.ndarray) -> float:
    """The objective's value at these weights. It fills `gradient`."""
    batch, decay, free, work = objective
    units, inputs = len(weights) - 1, batch.values.shape[1]
    hidden, errors, logits = work[:units], work[units : 2 * units], work[2 * units :]
    loss = 0.0
    for row in range(units + 1):
        for column in range(weights.shape[1]):
            gradient[row, column] = decay[row, column] * weights[row, column]
            loss += gradient[row, column] * weights[row, column] / 2
    for tile in range(len(batch.values)):
        _forward(weights, batch.values[tile], hidden, logits)
        loss += _output_errors(logits[: batch.class_count], batch.classes[tile], batch.shares[tile], errors)
        _add_products(hidden, logits, gradient[:, inputs:])
        for c in range(batch.class_count):
            total = np.float32(0)
            for s in range(TILE):
                total += logits[c, s]
            gradient[units, inputs + c] += total
        _layer(weights[:, inputs:], logits, errors)
        for unit in range(units):
            for s in range(TILE):
                errors[unit, s] *= np.float32(1) - hidden[unit, s] * hidden[unit, s]
        _add_products(errors, batch.values[tile], gradient[:, :inputs])
    for row in range(units + 1):
        for column in range(weights.shape[1]):
            gradient[row, column] *= free[column]
    return loss


def respond(weights: np.ndarray, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The hidden units' outputs (hidden, samples) and the logits (classes, samples), padding samples included."""
    full, tiles = pad_units(weights), len(batch.values)
    hidden = np.empty((tiles, len(full) - 1, TILE), np.float32)
    logits = np.empty((tiles, padded(batch.class_count), TILE), np.float32)
    for tile in range(tiles):
        _forward(full, batch.values[tile], hidden[tile], logits[tile])
    return np.hstack(list(hidden))[: len(weights) - 1], np.hstack(list(logits))[: batch.class_count]


def pad_units(weights: np.ndarray) -> np.ndarray:
    full = np.zeros((padded(len(weights) - 1) + 1, weights.shape[1]), np.float32)
    full[: len(weights) - 1], full[-1] = weights[:-1], weights[-1]
    return full
