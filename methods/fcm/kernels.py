"""The passes over points. Each takes tiles that stay in the cache, with the point loop innermost so that it vectorises.

A cluster's `core` is a squared distance: D = max(0, ‖x − v‖² − core).
"""

import numpy as np

from ...kernel import kernel

TILE = 512
ONE = np.float32(1)
TINY = np.float32(1e-30)  # stands in for D = 0, so that clusters which tie there share the membership
LEAST_RATIO = np.float32(1e-12)  # smaller ones change nothing, and their products would be slow denormals


@kernel(fastmath=True)
def _distances(
    values: np.ndarray,
    start: int,
    centres: np.ndarray,
    cores: np.ndarray,
    distances: np.ndarray,
    least: np.ndarray,
    labels: np.ndarray,
) -> None:
    """‖x − v‖² − core for the points from `start`, the least for each, and its cluster."""
    size = len(least)
    for point in range(size):
        least[point] = np.inf
        labels[point] = 0
    for cluster in range(len(centres)):
        distance, core = distances[cluster], cores[cluster]
        for point in range(size):
            distance[point] = -core
        for band in range(len(values)):
            row, centre = values[band, start:], centres[cluster, band]
            for point in range(size):
                distance[point] += (row[point] - centre) * (row[point] - centre)
        for point in range(size):
            nearer = distance[point] < least[point]
            least[point] = distance[point] if nearer else least[point]
            labels[point] = np.int32(cluster) if nearer else labels[point]


@kernel(fastmath=True)
def _power(bases: np.ndarray, exponent: np.float32, powers: np.ndarray) -> None:
    """bases ** exponent to 7 digits, for positive bases and powers up to 1. The C library's does not vectorise."""
    for point in range(len(powers)):
        bits = np.float32(bases[point]).view(np.int32)
        octave = np.int32((bits - 0x3F3504F3) >> 23)  # leaves a mantissa between √½ and √2
        mantissa = np.int32(bits - (octave << 23)).view(np.float32)
        s = (mantissa - ONE) / (mantissa + ONE)
        q = s * s
        series = np.float32(2.8853901) + q * (
            np.float32(0.9617967) + q * (np.float32(0.577078) + q * np.float32(0.4121986))
        )
        log2 = max(exponent * (np.float32(octave) + s * series), np.float32(-40))
        whole = np.floor(log2 + np.float32(0.5))
        t = (log2 - whole) * np.float32(0.6931472)
        tail = np.float32(1 / 6) + t * (np.float32(1 / 24) + t * (np.float32(1 / 120) + t * np.float32(1 / 720)))
        exp = ONE + t * (ONE + t * (np.float32(0.5) + t * tail))
        powers[point] = exp * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@kernel(fastmath=True)
def _shares(ratios: np.ndarray, least: np.ndarray, fuzziness: float, shares: np.ndarray, total: np.ndarray) -> None:
    """Turn distances into ratios D_min / D. A membership is its share, ratio^(1/(m−1)), over their total."""
    size = len(least)
    for point in range(size):
        total[point] = 0
    for cluster in range(len(ratios)):
        ratio, share = ratios[cluster], shares[cluster, :size]
        for point in range(size):
            ratio[point] = max(max(least[point], TINY) / max(ratio[point], TINY), TINY)
        if fuzziness == 2:
            for point in range(size):
                share[point] = max(ratio[point], LEAST_RATIO)
        else:
            _power(ratio, np.float32(1 / (fuzziness - 1)), share)
        for point in range(size):
            total[point] += share[point]


@kernel(fastmath=True)
def accumulate(
    values: np.ndarray,
    weights: np.ndarray,
    first: int,
    stop: int,
    centres: np.ndarray,
    cores: np.ndarray,
    fuzziness: float,
    masses: np.ndarray,
    moments: np.ndarray,
    scatter: np.ndarray,
) -> None:
    """Add Σ w uᵐ, Σ w uᵐ (x − v), and as many diagonals of Σ w uᵐ (x − v)(x − v)ᵀ as `scatter` has room for."""
    clusters, bands = centres.shape
    ratios, shares = np.empty((clusters, TILE), np.float32), np.empty((clusters, TILE), np.float32)
    rows, labels = np.empty((4, TILE), np.float32), np.empty(TILE, np.int32)
    for start in range(first, stop, TILE):
        size = min(TILE, stop - start)
        least, total, scale, pull = rows[0, :size], rows[1, :size], rows[2, :size], rows[3, :size]
        _distances(values, start, centres, cores, ratios, least, labels)
        _shares(ratios, least, fuzziness, shares, total)
        if fuzziness == 2:
            for point in range(size):
                scale[point] = ONE / (total[point] * total[point])
        else:
            _power(total, np.float32(-fuzziness), scale)
        weight = weights[start:]
        for point in range(size):
            scale[point] *= weight[point]
        for cluster in range(clusters):
            ratio, share, mass = ratios[cluster], shares[cluster], np.float32(0)
            for point in range(size):
                pull[point] = scale[point] * share[point] * max(ratio[point], LEAST_RATIO)  # share^m = share · ratio
                mass += pull[point]
            masses[cluster] += mass
            for band in range(bands):
                row, centre, moment = values[band, start:], centres[cluster, band], np.float32(0)
                for point in range(size):
                    moment += pull[point] * (row[point] - centre)
                moments[cluster, band] += moment
                for diagonal in range(min(band + 1, scatter.shape[2])):
                    other = band - diagonal
                    column, middle, product = values[other, start:], centres[cluster, other], np.float32(0)
                    for point in range(size):
                        product += pull[point] * (row[point] - centre) * (column[point] - middle)
                    scatter[cluster, band, diagonal] += product


@kernel
def assign(
    values: np.ndarray,
    centres: np.ndarray,
    cores: np.ndarray,
    fuzziness: float,
    labels: np.ndarray,
    least: np.ndarray,
    top: np.ndarray,
    memberships: np.ndarray,
) -> None:
    """Each point's cluster and its ‖x − v‖² − core; its top membership, and all of them, unless those are empty."""
    clusters, count = len(centres), values.shape[1]
    ratios, shares = np.empty((clusters, TILE), np.float32), np.empty((clusters, TILE), np.float32)
    total = np.empty(TILE, np.float32)
    for start in range(0, count, TILE):
        stop = min(start + TILE, count)
        _distances(values, start, centres, cores, ratios, least[start:stop], labels[start:stop])
        if len(top) == 0:
            continue
        _shares(ratios, least[start:stop], fuzziness, shares, total)
        highest = top[start:stop]
        for point in range(stop - start):
            highest[point] = ONE / total[point]
        for cluster in range(len(memberships)):
            membership, share = memberships[cluster, start:stop], shares[cluster]
            for point in range(stop - start):
                membership[point] = share[point] * highest[point]
