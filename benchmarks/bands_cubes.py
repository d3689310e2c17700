"""Synthetic pixels whose useful, repeated and noise bands are known."""

import numpy as np

NOISE = -1


def _linear(count, random):
    classes = random.integers(5, size=count)
    return random.normal(size=(count, 4)) + (classes[:, None] == np.arange(4)) * [6, 3, 2.5, 2], classes


def _chequers(count, random):
    useful = random.uniform(-1, 1, (count, 2))
    return useful, (useful[:, 0] * useful[:, 1] > 0).astype(int)


def _parity(count, random):
    bits = random.integers(2, size=(count, 3))
    return 2 * bits + random.normal(0, 0.3, bits.shape), bits.sum(axis=1) % 2


def _shells(count, random):
    useful = random.normal(size=(count, 3))
    radii = np.linalg.norm(useful, axis=1)
    return useful, (radii > np.median(radii)).astype(int)


KINDS = {"linear": _linear, "chequers": _chequers, "parity": _parity, "shells": _shells}


def planted(kind, count=600, noise=20, seed=0):
    """Values, classes, and for each band the useful one that it holds, or NOISE.

    The first useful band comes three times, once rescaled, and the second has a slightly noisy copy.
    """
    random = np.random.default_rng(seed)
    useful, classes = KINDS[kind](count, random)
    blurred = useful[:, 1] + random.normal(0, 0.05 * useful[:, 1].std(), count)
    values = np.column_stack([useful, useful[:, 0], 5 - 3 * useful[:, 0], blurred, random.normal(size=(count, noise))])
    sources = np.array([*range(useful.shape[1]), 0, 0, 1] + [NOISE] * noise)
    order = random.permutation(len(sources))
    return values[:, order], classes, sources[order]
