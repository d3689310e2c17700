"""Training by L-BFGS with a backtracking line search. Its loop is a kernel, so that threads do not wait for the GIL."""

from typing import Any, NamedTuple

import numpy as np

from ...kernel import kernel
from ...progress import Progress
from .backpropagation import Batch, Objective, back_propagate, make_objective, pad_units

MEMORY = 8  # steps that L-BFGS remembers
THRESHOLD_DECAY = 0.01  # relative to that of the weights
_STRETCH = 20  # steps between looks at cancel


class _Descent(NamedTuple):
    """Flat arrays, which the steps change in place."""

    weights: np.ndarray
    gradient: np.ndarray
    move: np.ndarray
    trial: np.ndarray
    trial_gradient: np.ndarray
    moves: np.ndarray  # (MEMORY, weights), as are the changes of gradient
    changes: np.ndarray
    alphas: np.ndarray


def penalty(decay: float, batch: Batch) -> float:
    """λ falls with the root of the sample count: more slowly than for independent samples, which pixels are not."""
    return float(decay / np.sqrt(np.count_nonzero(batch.shares)))


def fit(start: np.ndarray, batch: Batch, decay: float, muted: np.ndarray, steps: int, progress: Progress) -> np.ndarray:
    """Train the weights `start`, (hidden + 1, columns), with the `muted` inputs held at zero."""
    weights = pad_units(start)
    free = np.ones(weights.shape[1], np.float32)
    free[np.flatnonzero(muted)] = 0
    decays = np.full(weights.shape, penalty(decay, batch))
    decays[-1] *= THRESHOLD_DECAY
    decays[:-1, len(muted)] *= THRESHOLD_DECAY
    weights = descend(make_objective(batch, decays, free), weights * free, steps, progress)
    return weights[[*range(len(start) - 1), -1]]


def descend(objective: Objective, start: np.ndarray, steps: int, progress: Progress) -> np.ndarray:
    """The weights after at most `steps` trials."""
    gradient, move, trial, trial_gradient = np.zeros((4, start.size), np.float32)
    moves, changes = np.zeros((2, MEMORY, start.size), np.float32)
    state = _Descent(start.flatten(), gradient, move, trial, trial_gradient, moves, changes, np.zeros((2, MEMORY)))
    loss, known, length = back_propagate(start, objective, gradient.reshape(start.shape)), 0, 1.0
    for done in range(0, steps, _STRETCH):
        progress.check()
        loss, known, length = _take_steps(objective, state, loss, known, length, min(_STRETCH, steps - done))
        if not length:
            break
    return state.weights.reshape(start.shape)


@kernel
def _take_steps(
    objective: Objective, state: _Descent, loss: float, known: int, length: float, steps: int
) -> tuple[float, int, float]:
    """The new loss, count of remembered moves and step length. The length is 0 once nothing more can be gained."""
    weights, gradient, move, trial, trial_gradient, moves, changes, alphas = state
    shape = objective.decay.shape
    for _ in range(steps):
        for i in range(len(weights)):
            move[i] = gradient[i] * np.float32(-length)
        _two_loops(move, moves, changes, known, alphas)
        slope = _dot(move, gradient)
        if not -slope > 1e-7 * loss + 1e-9:  # no gain that float32 could show
            return loss, known, 0.0
        for i in range(len(weights)):
            trial[i] = weights[i] + move[i]
        trial_loss = back_propagate(trial.reshape(shape), objective, trial_gradient.reshape(shape))
        if not trial_loss <= loss + 1e-4 * slope:
            length *= 0.3
            continue
        if _dot(move, trial_gradient) > 0.999 * slope:  # only positive curvature keeps the directions downhill
            slot, known = known % MEMORY, known + 1
            for i in range(len(weights)):
                moves[slot, i], changes[slot, i] = move[i], trial_gradient[i] - gradient[i]
        for i in range(len(weights)):
            weights[i], gradient[i] = trial[i], trial_gradient[i]
        loss, length = trial_loss, 1.0
    return loss, known, length


@kernel(fastmath=True)
def _dot(a: np.ndarray, b: np.ndarray) -> Any:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel(fastmath=True)
def _add_multiple(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] += np.float32(factor) * source[i]


@kernel(fastmath=True)
def _two_loops(direction: np.ndarray, moves: np.ndarray, changes: np.ndarray, known: int, alphas: np.ndarray) -> None:
    """Multiply `direction` by the inverse Hessian that the last moves and their changes of gradient imply."""
    kept = min(known, MEMORY)
    for back in range(kept):
        i = (known - 1 - back) % MEMORY
        alphas[1, i] = _dot(moves[i], changes[i])
        alphas[0, i] = _dot(moves[i], direction) / alphas[1, i]
        _add_multiple(direction, -alphas[0, i], changes[i])
    if kept:
        last = (known - 1) % MEMORY
        scale = np.float32(alphas[1, last] / _dot(changes[last], changes[last]))
        for j in range(len(direction)):
            direction[j] *= scale
    for forth in range(known - kept, known):
        i = forth % MEMORY
        _add_multiple(direction, alphas[0, i] - _dot(changes[i], direction) / alphas[1, i], moves[i])
