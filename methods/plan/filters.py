"""Small window filters as shifted slices, which on bytes are many times quicker than scipy's."""

from __future__ import annotations

import numpy as np

LUMA = np.array([0.299, 0.587, 0.114])


def luma(picture: np.ndarray) -> np.ndarray:
    red, green, blue = picture.astype(np.uint16)
    return ((77 * red + 150 * green + 29 * blue) >> 8).astype(np.uint8)


def blurred(picture: np.ndarray) -> np.ndarray:
    """The 3 × 3 binomial mean."""
    wide = np.pad(picture, ((0, 0), (1, 1), (1, 1)), "edge").astype(np.uint16)
    rows = wide[:, :-2] + 2 * wide[:, 1:-1] + wide[:, 2:]
    return ((rows[..., :-2] + 2 * rows[..., 1:-1] + rows[..., 2:] + 8) >> 4).astype(np.uint8)


def highest(plane: np.ndarray, radius: int) -> np.ndarray:
    """The maximum in a square window; on a mask, its dilation."""
    return _extreme(np.maximum, plane, radius)


def lowest(plane: np.ndarray, radius: int) -> np.ndarray:
    return _extreme(np.minimum, plane, radius)


def closed(plane: np.ndarray, radius: int) -> np.ndarray:
    """Without dark strokes narrower than the window."""
    return lowest(highest(plane, radius), radius)


def opened(plane: np.ndarray, radius: int) -> np.ndarray:
    return highest(lowest(plane, radius), radius)


def roughness(picture: np.ndarray) -> np.ndarray:
    """The largest step, in any channel, from a pixel to one of its four neighbours."""
    result = np.zeros(picture.shape[1:], np.uint8)
    for before, after in (np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:]):
        for plane in picture:
            step = np.maximum(plane[before], plane[after]) - np.minimum(plane[before], plane[after])
            np.maximum(result[before], step, out=result[before])
            np.maximum(result[after], step, out=result[after])
    return result


def shrunk(picture: np.ndarray, step: int) -> np.ndarray:
    """Means of squares of `step` pixels."""
    whole = np.pad(picture, ((0, 0), (0, -picture.shape[1] % step), (0, -picture.shape[2] % step)), "edge")
    rows = sum((whole[:, offset::step] for offset in range(step)), np.zeros(1, np.uint16))
    sums = sum((rows[..., offset::step] for offset in range(step)), np.zeros(1, np.uint32))
    return ((sums + step * step // 2) // (step * step)).astype(np.uint8)


def weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    order = np.argsort(values, kind="stable")
    running = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(running, share * running[-1])]])


def _extreme(pick: np.ufunc, plane: np.ndarray, radius: int) -> np.ndarray:
    result = np.pad(plane, radius, "edge")
    covered = 1
    while covered <= 2 * radius:
        shift = min(covered, 2 * radius + 1 - covered)
        result = pick(result[shift:], result[:-shift])
        result = pick(result[:, shift:], result[:, :-shift])
        covered += shift
    return result
