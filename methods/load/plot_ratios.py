"""Plot ratios for parcels that have none."""

import numpy as np

NEIGHBOURS = 8


def borrow(ratios: np.ndarray, wanting: np.ndarray, kinds: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each `wanting` parcel, the ratio of the nearest parcels of its kind; NaN where none of them has one."""
    found = np.full(len(ratios), np.nan)
    lending = ratios > 0  # an empty plot says nothing of what its neighbours hold
    placed = np.isfinite(places).all(axis=1)
    for kind in np.intersect1d(kinds[wanting], kinds[lending]):
        lenders, borrowers = lending & (kinds == kind), wanting & (kinds == kind)
        found[borrowers] = np.median(ratios[lenders])
        lenders, borrowers = lenders & placed, borrowers & placed
        if lenders.any() and borrowers.any():
            found[borrowers] = _inverse_distance_mean(places[lenders], ratios[lenders], places[borrowers])
    return found


def _inverse_distance_mean(known: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Franke & Little's weights. They fade to 0 at the first neighbour left out, so a tie there is harmless."""
    from scipy.spatial import KDTree

    distances, neighbours = KDTree(known).query(wanted, NEIGHBOURS + 1)  # at infinity where there are too few
    nearness = 1 / np.maximum(distances, 1e-9)
    weights = (nearness[:, :-1] - (1 - 1e-6) * nearness[:, -1:]) ** 2
    return np.average(values.take(neighbours[:, :-1], mode="clip"), axis=1, weights=weights)
