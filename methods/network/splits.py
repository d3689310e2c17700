"""Which samples are used, and which are held out together."""

import numpy as np

NEVER = -1  # the fold of a sample that is never held out


def thin(classes: np.ndarray, limit: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """At most `limit` samples, dropped from the largest classes, and how many samples each one stands for."""
    counts = np.bincount(classes)
    ordered = np.sort(counts)
    quota = max(1, int(np.max((limit - np.cumsum(ordered) + ordered) // np.arange(len(counts), 0, -1))))
    shuffled = rng.permutation(len(classes))
    kept = np.sort(shuffled[_places(classes[shuffled]) < quota])
    return kept, np.maximum(counts / quota, 1)[classes[kept]]


def deal_folds(classes: np.ndarray, blocks: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each sample's fold, numbered from 0 without gaps. Blocks stay whole, and those of a class go round the folds."""
    _, first, block = np.unique(blocks, return_index=True, return_inverse=True)
    pairs = np.unique(block.astype(np.int64) * (classes.max() + 1) + classes)
    divisible = np.bincount(pairs % (classes.max() + 1))[classes] > 1
    order = np.lexsort((rng.random(len(first)), classes[first]))
    fold_of_block = np.empty(len(first), np.int64)
    fold_of_block[order] = np.arange(len(first)) % count
    folds = np.full(len(classes), NEVER)
    folds[divisible] = np.unique(fold_of_block[block[divisible]], return_inverse=True)[1]
    return folds


def cut_dominant_groups(classes: np.ndarray, groups: np.ndarray, pieces: int) -> np.ndarray:
    """Cut any group that holds over half of its class into runs: held out whole, it would take the class along."""
    group = np.unique(groups, return_inverse=True)[1]
    size = np.bincount(group)[group]
    dominant = 2 * size > np.bincount(classes)[classes]
    return group * pieces + np.where(dominant, _places(group) * pieces // size, 0)


def _places(labels: np.ndarray) -> np.ndarray:
    """How many earlier samples have the same label."""
    order = np.argsort(labels, kind="stable")
    places = np.empty(len(labels), np.int64)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places
