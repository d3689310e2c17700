"""The iteration: memberships from centres, centres from memberships."""

from __future__ import annotations

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from ...progress import Progress
from .clusters import Clusters, gaps
from .kernels import TILE, accumulate
from .points import Points, plain
from .settings import FitSettings

# A covariance costs bands² a point, and settles long before the centres do.
RADIUS_ITERATIONS = (0, 2, 8)
FULL_COVARIANCE = 16  # with more bands than this, they are taken as independent
VARIANCE_FLOOR = 1e-6  # of the points' variance: a flat fill has a singular covariance
CHUNK_WORK = 1 << 21  # products in one job; it does not depend on the threads, so neither does the result


class Sums(NamedTuple):
    masses: np.ndarray  # (clusters,) Σ w uᵐ
    moments: np.ndarray  # (clusters, bands) Σ w uᵐ (x − v)
    scatter: np.ndarray  # (clusters, bands, diagonals) of Σ w uᵐ (x − v)(x − v)ᵀ, from the main one down


def fit(
    points: Points,
    start: np.ndarray,
    settings: FitSettings,
    threads: Executor | None = None,
    progress: Progress | None = None,
) -> Clusters:
    """Iterate from the (clusters, bands) centres `start`, which keep their order."""
    progress = progress or Progress()
    centres, radii = np.array(start, float), np.zeros(len(start))
    variance = points.variance or 1.0
    moves: list[float] = []
    for iteration in range(settings.max_iterations):
        measuring = settings.radius and iteration in RADIUS_ITERATIONS
        cores = np.maximum(radii**2, separation_cores(centres, settings.separation))
        centres = plain(centres).astype(float)  # what the kernel measures from
        sums = weighted_sums(points, centres, cores, settings.fuzziness, measuring, threads, progress)
        masses = np.maximum(sums.masses, np.finfo(float).tiny)
        # A centre that only feels the kernel's floor on memberships has no points, and stays.
        shifts = sums.moments / masses[:, None] * (masses > 1e-20 * masses.sum())[:, None]
        centres += shifts
        if measuring:
            radii = cluster_radii(
                _principal_variances(sums.scatter / masses[:, None, None], shifts), VARIANCE_FLOOR * variance, centres
            )
        # Less than float32 can tell apart is no move, or values far from 0 would never converge.
        beyond_rounding = np.maximum(np.abs(shifts) - np.spacing(np.abs(plain(centres))), 0)
        moves.append(float(np.sqrt((beyond_rounding**2).sum(1).max() / variance)))
        progress((iteration + 1) / settings.max_iterations)
        if moves[-1] <= settings.tolerance:
            break
    return Clusters(centres, radii, settings.fuzziness, tuple(moves), moves[-1] <= settings.tolerance)


def _principal_variances(scatter: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Of each fuzzy covariance, about the centre that has just shifted."""
    if scatter.shape[2] == 1:
        return scatter[:, :, 0] - shifts**2
    rows, columns = np.tril_indices(shifts.shape[1])
    covariances = -shifts[:, :, None] * shifts[:, None, :]
    covariances[:, rows, columns] += scatter[:, rows, rows - columns]
    return np.linalg.eigvalsh(covariances, "L")


def cluster_radii(variances: np.ndarray, floor: float, centres: np.ndarray) -> np.ndarray:
    """r² = det(A)^(1/bands), after Kaymak & Setnes; but no further than halfway to the next centre."""
    volumes = np.exp(np.log(np.maximum(variances, floor)).mean(1))
    return np.sqrt(np.minimum(volumes, gaps(centres).min(1) / 4))


def separation_cores(centres: np.ndarray, separation: float) -> np.ndarray:
    """Wu, Yu & Yang's crisp kernels: at 1 they reach halfway to the next centre. Points in one pull no other centre."""
    return separation / 4 * gaps(centres).min(1) if len(centres) > 1 else np.zeros(1)


def weighted_sums(
    points: Points,
    centres: np.ndarray,
    cores: np.ndarray,
    fuzziness: float,
    scatter: bool,
    threads: Executor | None,
    progress: Progress,
) -> Sums:
    clusters, bands = centres.shape
    chunk = TILE * max(1, CHUNK_WORK // (TILE * centres.size))
    diagonals = scatter * (bands if bands <= FULL_COVARIANCE else 1)
    model = plain(centres), plain(cores), float(fuzziness)

    def empty() -> Sums:
        return Sums(np.zeros(clusters), np.zeros(centres.shape), np.zeros((clusters, bands, diagonals)))

    def part(first: int) -> Sums:
        progress.check()
        sums = empty()
        accumulate(points.values, points.weights, first, min(first + chunk, len(points)), *model, *sums)
        return sums

    total = empty()
    run = threads.map if threads and len(points) > chunk else map
    for sums in run(part, range(0, len(points), chunk)):
        for whole, addition in zip(total, sums, strict=True):
            whole += addition
    return total
