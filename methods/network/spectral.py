"""A linear change of inputs for many correlated bands. Weight decay then favours smooth weights on clean bands.

Nothing here calls BLAS or LAPACK, whose last bits depend on the number of threads.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...progress import Progress

SMOOTHING = 1.5  # bands
HALVED_FROM = 80  # bands. Once smoothed, every second one adds time and nothing else


def spectral_transform(standard: np.ndarray, classes: np.ndarray, progress: Progress) -> np.ndarray:
    """The matrix (bands, features) for standardised samples: divide by noise, smooth, half whiten within classes."""
    identity = np.eye(standard.shape[1])
    transform = gaussian_filter1d(identity / _noise(standard, progress), SMOOTHING, axis=1)
    if len(transform) >= HALVED_FROM:
        transform = transform[:, ::2]
    within = _covariance(_class_residuals(product(standard, transform, progress), classes), progress)
    shrunk = within + (np.trace(within) / len(within) + 1e-9) * np.eye(len(within))
    transform = product(transform, inverse_cholesky(shrunk, progress).T, progress)
    return transform / np.sqrt(np.mean(product(standard, transform, progress) ** 2))


def _noise(standard: np.ndarray, progress: Progress) -> np.ndarray:
    """The spread of each band that the other bands do not explain."""
    covariance = _covariance(standard, progress) + 1e-6 * np.eye(standard.shape[1])
    noise = np.sum(inverse_cholesky(covariance, progress) ** 2, axis=0) ** -0.5
    return np.maximum(noise, np.median(noise) / 4)  # a repeated band would seem to have none


def _class_residuals(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    sums = np.zeros((classes.max() + 1, values.shape[1]))
    np.add.at(sums, classes, values)
    return values - sums[classes] / np.bincount(classes)[classes, None]


def _covariance(centred: np.ndarray, progress: Progress) -> np.ndarray:
    return product(centred.T, centred, progress) / len(centred)


def inverse_cholesky(matrix: np.ndarray, progress: Progress) -> np.ndarray:
    """The lower triangular W with W · matrix · Wᵀ = I."""
    inverse = np.zeros_like(matrix)
    for row in range(len(matrix)):
        progress.check()
        known = inverse[:row, :row]
        factor = np.einsum("ij,j->i", known, matrix[row, :row])
        inverse[row, :row] = -np.einsum("i,ij->j", factor, known)
        inverse[row, row] = 1
        inverse[row] /= np.sqrt(matrix[row, row] - np.sum(factor**2))
    return inverse


def product(left: np.ndarray, right: np.ndarray, progress: Progress) -> np.ndarray:
    result = np.empty((len(left), right.shape[1]))
    for start in range(0, len(left), 32):
        progress.check()
        result[start : start + 32] = np.einsum("ij,jk->ik", left[start : start + 32], right)
    return result
