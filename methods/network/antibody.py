"""An antibody, what can happen to it, and the held-out samples that judge it."""

from dataclasses import dataclass, replace

import numpy as np

from ...progress import Progress
from ..genetic.operators import linear_crossover
from .backpropagation import Batch, make_batch, padded, respond
from .descent import fit
from .splits import cut_dominant_groups, deal_folds

FOLDS = 3
USUAL_DECAY = 0.03
DECAY_RANGE = (USUAL_DECAY / 64, USUAL_DECAY * 64)


@dataclass(frozen=True)
class Antibody:
    """One design of network, with a set of weights for each inner fold."""

    weights: np.ndarray  # (folds, hidden + 1, columns), as backpropagation.py lays them out
    decay: float  # the penalty on the mean loss of n samples is decay/√n
    muted: np.ndarray  # (inputs,) bool
    accuracy: float = 0.0  # on held-out samples

    @property
    def hidden(self) -> int:
        return self.weights.shape[1] - 1

    @property
    def first_output(self) -> int:
        """The column where the output weights start."""
        return padded(len(self.muted) + 1)


class Antigen:
    """The problem that antibodies must solve: samples in folds of whole groups."""

    def __init__(
        self, values: np.ndarray, classes: np.ndarray, weights: np.ndarray, folds: np.ndarray, progress: Progress
    ) -> None:
        self.inputs = values.shape[1]
        self.class_count = int(classes.max()) + 1
        self._progress = progress

        def batch(chosen: np.ndarray) -> Batch:
            return make_batch(values[chosen], classes[chosen], weights[chosen], self.class_count)

        # With one sample of each class nothing can be held out, and all that can be scored is the fit.
        everything = np.ones(len(folds), bool)
        splits = [(folds != fold, folds == fold) for fold in range(folds.max() + 1)] or [(everything, everything)]
        self.training = [batch(training) for training, _ in splits]
        self._held_out = [batch(held_out) for _, held_out in splits]
        self._sizes = [weights[held_out].sum() for _, held_out in splits]

    def newborn(self, hidden: int, decay: float, rng: np.random.Generator) -> Antibody:
        weights = [random_weights(hidden, self.inputs, self.class_count, rng) for _ in self.training]
        return Antibody(np.stack(weights), decay, np.zeros(self.inputs, bool))

    def mature(self, antibody: Antibody, steps: int) -> Antibody:
        """The antibody after a burst of back-propagation in each fold, scored."""
        weights = [
            fit(start, batch, antibody.decay, antibody.muted, steps, self._progress)
            for start, batch in zip(antibody.weights, self.training, strict=True)
        ]
        scores = [accuracy(each, batch) for each, batch in zip(weights, self._held_out, strict=True)]
        return replace(antibody, weights=np.stack(weights), accuracy=float(np.average(scores, weights=self._sizes)))


def inner_folds(classes: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return deal_folds(classes, cut_dominant_groups(classes, groups, FOLDS), FOLDS, rng)


def accuracy(weights: np.ndarray, batch: Batch) -> float:
    right = respond(weights, batch)[1].argmax(axis=0) == batch.classes.ravel()
    return float(np.average(right, weights=batch.shares.ravel().astype(float)))


def random_weights(hidden: int, inputs: int, class_count: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform in (−1, 1) over the root of the fan-in, so that no unit starts saturated."""
    first = padded(inputs + 1)
    weights = np.zeros((hidden + 1, first + padded(class_count)), np.float32)
    weights[:-1, : inputs + 1] = rng.uniform(-1, 1, (hidden, inputs + 1)) / np.sqrt(inputs + 1)
    weights[:-1, first : first + class_count] = rng.uniform(-1, 1, (hidden, class_count)) / np.sqrt(hidden)
    return weights


def cross(own: Antibody, mate: Antibody, share: float) -> Antibody:
    """Size, log decay and the units that both have move `share` of the way to the mate's."""
    size, log_decay = linear_crossover(
        np.array([own.hidden, np.log(own.decay)]), np.array([mate.hidden, np.log(mate.decay)]), share
    )
    larger = own if own.hidden >= mate.hidden else mate
    weights = larger.weights[:, [*range(round(size)), -1]]
    common = [*range(min(own.hidden, mate.hidden)), -1]
    weights[:, common] = linear_crossover(own.weights[:, common], mate.weights[:, common], share)
    return Antibody(weights, float(np.exp(log_decay)), own.muted)


def mutate(
    antibody: Antibody, rate: float, antigen: Antigen, max_hidden: int, may_mute: bool, rng: np.random.Generator
) -> Antibody:
    """Each unit is drawn anew at `rate`. Size, decay and muting, being one gene each, change at three times that."""
    resize, redecay, remute = rng.random(3) < 3 * rate
    hidden, decay, muted = antibody.hidden, antibody.decay, antibody.muted
    if resize:
        hidden = int(np.clip(hidden + rng.choice([-1, 1]) * rng.integers(1, 2 + hidden // 2), 1, max_hidden))
    if redecay:
        decay = float(np.clip(decay * np.exp(rng.normal()), *DECAY_RANGE))
    if remute and may_mute:
        muted = _weakest_inputs(antibody, rng)
    weights = antigen.newborn(hidden, decay, rng).weights
    inherited = [*np.flatnonzero(rng.random(min(hidden, antibody.hidden)) >= rate), -1]
    weights[:, inherited] = antibody.weights[:, inherited]
    return Antibody(weights, decay, muted)


def _weakest_inputs(antibody: Antibody, rng: np.random.Generator) -> np.ndarray:
    """A random number of the inputs with the least weight, never all. Those muted already have none."""
    inputs = len(antibody.muted)
    strength = np.sum(antibody.weights[:, :, :inputs] ** 2, axis=(0, 1))
    most = (inputs + antibody.muted.sum()) // 2
    muted = np.zeros(inputs, bool)
    muted[np.argsort(strength, kind="stable")[: rng.integers(most + 1)]] = True
    return muted


def vaccinate(antibody: Antibody, vaccine: Antibody, antigen: Antigen, max_hidden: int) -> Antibody:
    """In each fold, add the vaccine's hidden unit that helps most. A full network gives up its weakest for it."""
    first = antibody.first_output
    folds = []
    for weights, donor, batch in zip(antibody.weights, vaccine.weights, antigen.training, strict=True):
        if antibody.hidden >= max_hidden:
            weights = np.delete(weights, np.argmin(np.sum(weights[:-1, first:] ** 2, axis=1)), axis=0)
        folds.append(np.insert(weights, -1, _most_helpful_unit(weights, donor, batch), axis=0))
    return Antibody(np.stack(folds), antibody.decay, antibody.muted & vaccine.muted)


def _most_helpful_unit(weights: np.ndarray, donor: np.ndarray, batch: Batch) -> np.ndarray:
    """Try every unit against the errors that remain, in one pass: the gain of a safe step on its output weights."""
    logits = respond(weights, batch)[1]
    errors = np.exp(logits - logits.max(axis=0))
    errors /= errors.sum(axis=0)
    errors[batch.classes.ravel(), np.arange(errors.shape[1])] -= 1
    outputs = respond(donor, batch)[0]
    weighted = outputs * batch.shares.ravel()
    slopes = np.einsum("us,cs->uc", weighted, errors)
    curvatures = np.sum(weighted * outputs, axis=1) / 2 + 1e-6  # no softmax curves more than a half
    best = np.argmax(np.sum(slopes**2, axis=1) / curvatures)
    unit, first = donor[best].copy(), batch.values.shape[1]
    unit[first : first + batch.class_count] = -slopes[best] / curvatures[best]
    return unit
