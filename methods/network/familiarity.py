"""What a model remembers of its training scene, to tell whether another scene is like it.

A network fails confidently on another date, and band ranges do not show it. The Mahalanobis distance to the nearest
class does. Pixels are rows here: (pixels, bands), finite.
"""

from dataclasses import dataclass, replace

import numpy as np

COMPONENTS = 12  # more bands than this are reduced to the scene's leading components
CELLS = 32  # along each side of the coarse map
USUAL_SHARE = 0.99
UNFAMILIAR_SHARE = 0.4  # other ground on the same date had up to 0.16 beyond the limit, other dates 0.59 and more
VARIANCE_FLOOR = 1e-4  # in units of a band's variance; it makes every covariance invertible
DECIMALS = 4  # of stored statistics: it keeps a model small, and BLAS's last bits out of it
MARGIN = 1.001  # keeps a pixel that set a limit within it, however its distance is rounded


@dataclass(frozen=True)
class Familiarity:
    means: np.ndarray  # (bands,) of the training scene
    spreads: np.ndarray  # (bands,) its standard deviations
    components: np.ndarray  # (bands, components) of the standardised bands
    residual_variance: float  # of what the components leave, for each dimension that it counts as
    class_means: np.ndarray  # (classes, components)
    class_whitening: np.ndarray  # (classes, components, components), inverse Cholesky factors of the covariances
    usual_distance: float  # holds USUAL_SHARE of the training scene
    largest_distances: np.ndarray  # (CELLS, CELLS) over the training scene; 0 where the usual distance holds them all

    @classmethod
    def fit(cls, samples: np.ndarray, classes: np.ndarray, scene: np.ndarray, positions: np.ndarray) -> "Familiarity":
        """`scene` samples the valid pixels, and `positions` (x, y) places them as fractions of its width and height."""
        means, spreads = _moments(scene)
        standard = _standardised(scene, means, spreads)
        components = _leading_components(standard)
        residual_variance = _residual_variance(standard, components)
        class_means, whitening = _class_statistics(_standardised(samples, means, spreads) @ components, classes)
        unlimited = cls(means, spreads, components, residual_variance, class_means, whitening, np.inf, np.empty(0))
        distances = unlimited.distances(scene)
        usual = float(_rounded_up(np.quantile(distances, USUAL_SHARE)))
        largest = _rounded_up(_coarse_maxima(distances, positions))
        return replace(unlimited, usual_distance=usual, largest_distances=np.where(largest > usual, largest, 0))

    def distances(self, values: np.ndarray) -> np.ndarray:
        """From each pixel to its nearest class, with what the components leave out."""
        scores, residual = _split(_standardised(values, self.means, self.spreads), self.components)
        nearest = np.full(len(values), np.inf)
        for mean, whitening in zip(self.class_means, self.class_whitening, strict=True):
            np.minimum(nearest, _squared_lengths((scores - mean) @ whitening.T), out=nearest)
        return np.sqrt(nearest + residual / self.residual_variance)

    def unfamiliar_share(self, values: np.ndarray, positions: np.ndarray | None = None) -> float:
        """The share of pixels beyond the usual distance, and beyond all that the training scene had in their place.

        The second limit lets a window on the training scene's oddest ground pass. Positions may lie outside 0 to 1.
        """
        limits = np.full(len(values), self.usual_distance)
        if positions is not None:
            inside = ((positions >= 0) & (positions <= 1)).all(axis=1)
            limits[inside] = np.maximum(self.usual_distance, self.largest_distances[_cells(positions[inside])])
        return int(np.count_nonzero(self.distances(values) > limits)) / max(len(values), 1)

    @staticmethod
    def is_unfamiliar(share: float) -> bool:
        return bool(share > UNFAMILIAR_SHARE)

    def matching(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Gain and offset for each band: values · gain + offset has the training scene's means and spreads."""
        means, spreads = _moments(values)
        gain = np.divide(self.spreads, spreads, out=np.ones_like(spreads), where=(spreads > 0) & (self.spreads > 0))
        return gain, self.means - gain * means


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Band means and standard deviations. Counting from the first pixel gives a constant band exactly 0."""
    shifted = np.subtract(values, values[0], dtype=float)
    return values[0] + shifted.mean(axis=0), shifted.std(axis=0)


def _standardised(values: np.ndarray, means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    standard = values - means
    standard /= np.where(spreads > 0, spreads, 1)
    return standard


def _leading_components(standard: np.ndarray) -> np.ndarray:
    if standard.shape[1] <= COMPONENTS:
        return np.eye(standard.shape[1])
    return np.linalg.eigh(standard.T @ standard)[1][:, -COMPONENTS:].round(DECIMALS)


def _split(standard: np.ndarray, components: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's scores on the components, and the squared length of what they leave."""
    scores = standard @ components
    residual = scores @ components.T
    residual -= standard
    return scores, _squared_lengths(residual)


def _residual_variance(standard: np.ndarray, components: np.ndarray) -> float:
    """The rest weighs at most as much as the components do, or hundreds of noisy bands would drown them."""
    bands, kept = components.shape
    dimensions = np.clip(bands - kept, 1, kept)
    return round(float(_split(standard, components)[1].mean() / dimensions) + VARIANCE_FLOOR, DECIMALS)


def _squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _class_statistics(scores: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and whitening matrices. A class with few samples borrows its shape from the pooled covariance."""
    dimensions = scores.shape[1]
    groups = [scores[classes == label] for label in np.unique(classes)]
    means = np.array([group.mean(axis=0) for group in groups])
    scatters = np.array([(group - mean).T @ (group - mean) for group, mean in zip(groups, means, strict=True)])
    freedom = np.array([len(group) - 1 for group in groups])
    pooled = scatters.sum(axis=0) / max(freedom.sum(), 1)
    covariances = (scatters + dimensions * pooled) / (freedom + dimensions)[:, None, None]
    whitening = np.linalg.inv(np.linalg.cholesky(covariances + VARIANCE_FLOOR * np.eye(dimensions)))
    return means.round(DECIMALS), np.tril(whitening).round(DECIMALS)


def _cells(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns, rows = np.clip(positions * CELLS, 0, CELLS - 1).astype(int).T
    return rows, columns


def _coarse_maxima(distances: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A pixel near a cell's border counts on both sides: a window's own grid may round it to either."""
    maxima = np.zeros((CELLS, CELLS))
    for nudge in np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) * 0.1 / CELLS:
        np.maximum.at(maxima, _cells(positions + nudge), distances)
    return maxima


def _rounded_up(distances: np.ndarray) -> np.ndarray:
    return np.floor(distances * MARGIN * 100 + 1) / 100
