"""Backward elimination: drop the band whose loss the other bands best make good on held-out pixels, and train on."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...progress import Progress
from ..network.antibody import random_weights
from ..network.backpropagation import padded
from ..network.descent import fit
from ..network.network import Network
from ..network.spectral import inverse_cholesky, product
from ..network.splits import cut_dominant_groups, deal_folds
from .pixels import Pixels, as_network, splits
from .response import Response

HIDDEN = 32
DECAY = 0.05
FIRST_STEPS = 150
STEPS = 25  # after each round
ONE_BY_ONE = 30  # bands
DROPPED_SHARE = 0.1  # in a round, while there are more
# Bands stand in for each other as if each carried noise of this share of its variance. Without it, a noisy band seems
# irreplaceable, because nothing predicts its noise, and a clean one seems idle.
BLUR = 0.5
COPY = 0.04  # 1 − r² with another band, below which a band counts more and more as its copy
COPY_IN_SPECTRUM = 0.04  # where most bands are that alike, the limit is this share of the upper quartile of 1 − r²


def schedule(bands: int, wanted: int = 0) -> list[int]:
    """How many bands are left after each round, from all of them down to one."""
    counts = [bands]
    while counts[-1] > 1:
        last = counts[-1]
        counts.append(min(last - 1, max(ONE_BY_ONE, last - int(DROPPED_SHARE * last))))
    return sorted({*counts, wanted} - {0}, reverse=True)


class Elimination:
    """A network for each inner fold, on the standardised bands that are left."""

    def __init__(
        self, pixels: Pixels, folds: int, rng: np.random.Generator, progress: Progress, deals: int = 1
    ) -> None:
        self.bands = np.arange(pixels.bands)
        self._pixels, self._progress = pixels, progress
        groups = cut_dominant_groups(pixels.classes, pixels.groups, folds)
        self._splits = [each for _ in range(deals) for each in splits(deal_folds(pixels.classes, groups, folds, rng))]
        self._weights = [random_weights(HIDDEN, pixels.bands, pixels.class_count, rng) for _ in self._splits]
        correlation = product(pixels.values.T, pixels.values, progress) / len(pixels.values)
        root = inverse_cholesky(correlation + BLUR * np.eye(pixels.bands), progress)
        self._precision = product(root.T, root, progress)
        self._likeness = correlation**2 * (1 - np.eye(pixels.bands))
        # A spectrum's close neighbours are worth keeping, since together they average out their noise.
        usual = np.quantile(1 - self._likeness.max(axis=1), 0.75)
        self._copy = float(np.clip(COPY_IN_SPECTRUM * usual, 1e-4, COPY))

    def rounds(self, counts: Sequence[int]) -> Iterator[np.ndarray]:
        """The bands left at each of the falling `counts`, with the networks trained on them."""
        self._train(FIRST_STEPS)
        for count in counts:
            if count < len(self.bands):
                self._drop_to(count)
                self._train(STEPS)
            yield self.bands

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """(classes, pixels): the networks' mean, at pixels with all the original bands."""
        return np.asarray(np.mean([Response(n, values[:, self.bands]).probabilities for n in self._networks()], axis=0))

    def _networks(self) -> list[Network]:
        return [as_network(each, len(self.bands), self._pixels.class_count) for each in self._weights]

    def _train(self, steps: int) -> None:
        none_muted = np.zeros(len(self.bands), bool)
        self._weights = [
            fit(start, self._pixels.where(training).batch(), DECAY, none_muted, steps, self._progress)
            for start, (training, _) in zip(self._weights, self._splits, strict=True)
        ]

    def _drop_to(self, count: int) -> None:
        """Costs are measured once a round. They then follow each band's load, which grows as its neighbours go."""
        rates = self._costs() / self._loads()
        while len(self.bands) > count:
            self._progress.check()
            originality = np.clip((1 - self._likeness.max(axis=1)) / self._copy, 0, 1)
            weakest = int(np.argmin(rates * self._loads() * originality))
            if count < ONE_BY_ONE and originality[weakest] < 1:
                weakest = self._worse_copy(weakest)
            rates = np.delete(rates, weakest)
            self._drop(weakest)

    def _costs(self) -> np.ndarray:
        """The rise in held-out error when each band gives way to its regression on the others, give or take blur."""
        unexplained = 1 / np.diag(self._precision)
        residuals = (product(self._pixels.values, self._precision, self._progress) * unexplained).T
        blur = np.sqrt(np.maximum(unexplained - residuals.var(axis=1), 0))[:, None]
        return self._held_out_rises(blur - residuals, -blur - residuals)

    def _worse_copy(self, band: int) -> int:
        """Blur hides which of two near copies is the cleaner, so each takes the other's place in turn."""
        twin = int(np.argmax(self._likeness[band]))
        values = self._pixels.values.T
        sign = np.sign(np.sum(values[band] * values[twin]))
        shifts = np.zeros_like(values)
        shifts[[band, twin]] = sign * values[[twin, band]] - values[[band, twin]]
        rises = self._held_out_rises(shifts)
        return twin if rises[twin] < rises[band] else band

    def _held_out_rises(self, *trials: np.ndarray) -> np.ndarray:
        """Each band's, summed over the trials of shifts (bands, pixels) and over the folds."""
        total = np.zeros(len(self.bands))
        for network, (_, chosen) in zip(self._networks(), self._splits, strict=True):
            held_out = self._pixels.where(chosen)
            response = Response(network, held_out.values)
            for shifts in trials:
                total += np.sum(response.error_rises(shifts[:, chosen], held_out.classes) * held_out.weights, axis=1)
        return total

    def _loads(self) -> np.ndarray:
        """The variance that each band alone brings to the hidden units."""
        squares = np.sum([np.sum(each[:-1, : len(self.bands)] ** 2, axis=0) for each in self._weights], axis=0)
        return np.asarray(squares / np.diag(self._precision) + 1e-30)

    def _drop(self, band: int) -> None:
        """Its weights pass to the bands that predict it."""
        count, precision = len(self.bands), self._precision
        kept, stand_ins = np.arange(count) != band, precision[band] / precision[band, band]
        for fold, weights in enumerate(self._weights):
            inward = (weights[:, :count] - np.outer(weights[:, band], stand_ins))[:, kept]
            spare = np.zeros((len(weights), padded(count) - count))
            columns = inward, weights[:, count : count + 1], spare, weights[:, padded(count + 1) :]
            self._weights[fold] = np.hstack(columns, dtype=np.float32)
        self._precision = _without(precision - np.outer(precision[band], stand_ins), band)
        self._likeness = _without(self._likeness, band)
        self._pixels = self._pixels.with_bands(kept)
        self.bands = self.bands[kept]


def _without(square: np.ndarray, index: int) -> np.ndarray:
    return np.delete(np.delete(square, index, axis=0), index, axis=1)
