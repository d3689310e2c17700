"""How a network responds to pixels, and to a shift of one band at a time. No BLAS, so that the last bits repeat."""

import numpy as np

from ...kernel import kernel
from ..network.activation import exp, tanh
from ..network.backpropagation import padded
from ..network.lanes import WIDTH, load, multiply_add, repeat, store, where_greater
from ..network.layers import aligned
from ..network.network import Network

_LEAST_PROBABILITY = 1e-7  # so that one hopeless pixel cannot outweigh all the others


class Response:
    """A network at some pixels. Arrays have the pixels last."""

    def __init__(self, network: Network, values: np.ndarray) -> None:
        self.network = network
        self.inputs = np.ascontiguousarray(((values - network.centre) / network.spread).T)
        self._sums = np.einsum("ui,is->us", network.hidden_weights, self.inputs) + network.hidden_bias[:, None]
        self.hidden = np.tanh(self._sums)
        logits = np.einsum("cu,us->cs", network.output_weights, self.hidden) + network.output_bias[:, None]
        odds = np.exp(logits - logits.max(axis=0))
        self.probabilities = odds / odds.sum(axis=0)

    def derivatives(self, output: int) -> np.ndarray:
        """(inputs, pixels): the slope of one class's probability along each standardised input."""
        outward = self.network.output_weights
        lead = outward[output][:, None] - np.einsum("cu,cs->us", outward, self.probabilities)
        slopes = self.probabilities[output] * lead * (1 - self.hidden**2)
        return np.asarray(np.einsum("ui,us->is", self.network.hidden_weights, slopes))

    def error_rises(self, shifts: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """(inputs, pixels): the rise in cross-entropy when that standardised input alone moves by `shifts`."""
        network, count = self.network, len(classes)
        spare = padded(network.classes) - network.classes
        # One more input, with no weights, gives the error before any shift in the same arithmetic.
        inward = np.pad(network.hidden_weights.T, ((0, 1), (0, 0)))
        outward = np.pad(network.output_weights, ((0, spare), (0, 0)))
        thresholds = np.pad(network.output_bias, (0, spare), constant_values=-1e30)
        weights = (np.ascontiguousarray(each, np.float32) for each in (inward, outward, thresholds))
        table = _in_lanes(shifts, len(inward))
        sums, truth = _in_lanes(self._sums, network.hidden), _in_lanes(classes[None], 1)
        _shifted_probabilities(sums, truth, table, aligned(network.hidden + len(outward), WIDTH), *weights)
        errors = -np.log(np.maximum(table[:, :count], np.float32(_LEAST_PROBABILITY)))
        return np.asarray(errors[:-1] - errors[-1])


def _in_lanes(array: np.ndarray, rows: int) -> np.ndarray:
    # An odd number of runs a row, or all rows would compete for the same cache lines.
    filled = aligned(rows, (-(-array.shape[1] // WIDTH) | 1) * WIDTH)
    filled[: len(array), : array.shape[1]] = array
    return filled


@kernel
def _shifted_probabilities(
    sums: np.ndarray,
    truth: np.ndarray,
    table: np.ndarray,
    work: np.ndarray,
    inward: np.ndarray,
    outward: np.ndarray,
    thresholds: np.ndarray,
) -> None:
    """Each shift in `table` gives way to the probability of the true class.

    A shift adds a multiple of one column of weights to the hidden sums, so the first layer is never computed again.
    """
    units = len(sums)
    for start in range(0, table.shape[1], WIDTH):
        wanted = load(truth, 0, start)
        for band in range(len(table)):
            shift = load(table, band, start)
            for unit in range(units):
                store(work, unit, 0, tanh(multiply_add(shift, inward[band, unit], load(sums, unit, start))))
            highest = repeat(-1e30)
            for k in range(0, len(outward), 4):
                a, b = repeat(thresholds[k]), repeat(thresholds[k + 1])
                c, d = repeat(thresholds[k + 2]), repeat(thresholds[k + 3])
                for unit in range(units):
                    hidden = load(work, unit, 0)
                    a, b = multiply_add(hidden, outward[k, unit], a), multiply_add(hidden, outward[k + 1, unit], b)
                    c, d = multiply_add(hidden, outward[k + 2, unit], c), multiply_add(hidden, outward[k + 3, unit], d)
                for offset, logit in enumerate((a, b, c, d)):
                    store(work, units + k + offset, 0, logit)
                    highest = where_greater(logit, highest, logit, highest)
            total, own = repeat(0.0), repeat(0.0)
            for k in range(len(outward)):
                odds = exp(load(work, units + k, 0) - highest)
                total = total + odds
                own = where_greater(wanted, k - 0.5, odds, own)  # the last class not above the true one
            store(table, band, start, own / total)
