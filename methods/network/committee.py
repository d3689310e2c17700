"""Back-propagation after the search: several networks of one design, trained on all samples and merged into one."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from ...progress import Progress
from .antibody import Antibody, Antigen, accuracy, random_weights
from .backpropagation import Batch, respond
from .descent import fit
from .search import doubt_of, mapper, unit_budget, usual_size
from .settings import SearchSettings

FULL_STEPS = 700
TRIAL_STEPS = 200
EARLY_STEPS = 20
MOST_MEMBERS = 5
FEW_GROUPS = 20  # for each class
EARLY_TOLERANCE = 0.05  # of the held-out error of a long training
UNDERFIT = 0.005  # in training accuracy


def train_committee(
    design: Antibody,
    antigen: Antigen,
    batch: Batch,
    groups: int,
    settings: SearchSettings,
    rng: np.random.Generator,
    progress: Progress,
    executor: Executor | None,
) -> list[np.ndarray]:
    """The members' weights. Unless training stops early, the first ones go on from the search's."""
    each = mapper(executor)

    def trained(start: np.ndarray, steps: int) -> np.ndarray:
        return fit(start, batch, design.decay, design.muted, steps, progress)

    def fresh(hidden: int) -> np.ndarray:
        return random_weights(hidden, antigen.inputs, batch.class_count, rng)

    usual = max(design.hidden, usual_size(antigen.inputs, settings))
    probe = replace(antigen.newborn(usual, design.decay, rng), muted=design.muted)
    small, large = each(trained, (design.weights[0], fresh(usual)), (TRIAL_STEPS, TRIAL_STEPS))
    if groups < FEW_GROUPS * batch.class_count and _may_stop_early(probe, antigen, large, batch, doubt_of(groups)):
        hidden, steps, starts = usual, EARLY_STEPS, []
    elif usual > design.hidden and accuracy(large, batch) > accuracy(small, batch) + UNDERFIT:
        # The search saw few samples, in folds that hide the gain from detail. All of them carry a larger network.
        hidden, steps, starts = usual, FULL_STEPS, [large]
    else:
        hidden, steps, starts = design.hidden, FULL_STEPS, [small, *design.weights[1:]]

    members = int(np.clip(unit_budget(antigen.inputs) // hidden, 1, MOST_MEMBERS))
    starts = starts[:members] + [fresh(hidden) for _ in range(members - len(starts))]
    committee = []
    for member in each(trained, starts, [steps] * members):
        committee.append(member)
        progress(len(committee) / members)
    return committee


def _may_stop_early(probe: Antibody, antigen: Antigen, fitted: np.ndarray, batch: Batch, doubt: float) -> bool:
    """Where held-out groups gain nothing from a long training, it only learns the quirks of a few polygons.

    Small classes are learnt last and hardly show in the accuracy, so each must be half learnt by then.
    """
    early, late = antigen.mature(probe, EARLY_STEPS), antigen.mature(probe, TRIAL_STEPS)
    if 1 - early.accuracy >= (1 + doubt * EARLY_TOLERANCE) * (1 - late.accuracy):
        return False
    return bool(np.all(2 * np.median([_hits(each, batch) for each in early.weights], axis=0) >= _hits(fitted, batch)))


def _hits(weights: np.ndarray, batch: Batch) -> np.ndarray:
    """The share of all samples that each class gets right."""
    classes = batch.classes.ravel()
    right = respond(weights, batch)[1].argmax(axis=0) == classes
    return np.bincount(classes, right * batch.shares.ravel(), batch.class_count)


def merge(committee: list[np.ndarray], first_output: int) -> np.ndarray:
    """One wide network whose logits are the mean of the members'."""
    thresholds = np.sum([member[-1] for member in committee], axis=0)
    merged = np.vstack([*(member[:-1] for member in committee), thresholds]).astype(np.float64)
    merged[:, first_output:] /= len(committee)
    return merged
