"""Fitted clusters, and what they say about any points."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...kernel import kernel
from .kernels import assign
from .points import Points, plain


class Assignment(NamedTuple):
    labels: np.ndarray  # (points,) int32 from 0: the cluster of the highest membership
    distance: np.ndarray  # (points,) ‖x − v‖² − r² to that cluster
    top: np.ndarray  # (points,) that membership, or empty
    memberships: np.ndarray  # (clusters, points), or empty


@dataclass(frozen=True)
class Clusters:
    centres: np.ndarray  # (clusters, bands)
    radii: np.ndarray  # (clusters,)
    fuzziness: float = 2.0
    moves: tuple[float, ...] = ()  # the largest of each iteration, as a share of the points' spread
    converged: bool = True

    def __len__(self) -> int:
        return len(self.centres)

    def assign(self, values: np.ndarray, top: bool = False, memberships: bool = False) -> Assignment:
        """Of (bands, points) values. A point with NaN or infinity gets some cluster, for the caller to mask."""
        if values.ndim != 2 or len(values) != self.centres.shape[1]:
            raise ValueError(f"The centres have {self.centres.shape[1]} bands, but the values' shape is {values.shape}")
        count = values.shape[1]
        found = Assignment(
            np.empty(count, np.int32),
            np.empty(count, np.float32),
            np.empty(count if top or memberships else 0, np.float32),
            np.empty((len(self) if memberships else 0, count), np.float32),
        )
        assign(plain(values), plain(self.centres), plain(self.radii**2), float(self.fuzziness), *found)
        return found

    def memberships(self, values: np.ndarray) -> np.ndarray:
        return self.assign(values, memberships=True).memberships

    def objective(self, points: Points) -> float:
        """Σ w uᵐ D, which the iteration lowers. Over the clusters, a point's Σ uᵐ D is its least D times uᵐ⁻¹."""
        found = self.assign(points.values, top=True)
        return float(np.sum(points.weights * found.distance.clip(0) * found.top ** (self.fuzziness - 1), dtype=float))


def nearest(values: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest centre, and its squared distance."""
    return Clusters(centres, np.zeros(len(centres))).assign(values)[:2]


def gaps(centres: np.ndarray) -> np.ndarray:
    """Squared distances between centres, with infinity from each to itself."""
    squares = np.full((len(centres), len(centres)), np.inf)
    _gaps(np.require(centres, float, ["C", "W"]), squares)
    return squares


@kernel
def _gaps(centres: np.ndarray, squares: np.ndarray) -> None:
    for one in range(len(centres)):
        for other in range(one):
            square = 0.0
            for band in range(centres.shape[1]):
                square += (centres[one, band] - centres[other, band]) ** 2
            squares[one, other] = squares[other, one] = square
