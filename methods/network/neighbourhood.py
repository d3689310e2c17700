"""What a network learns about a pixel's surroundings: each band's mean and standard deviation in a square window."""

import numpy as np

from ...kernel import kernel


def neighbourhood_features(values: np.ndarray, valid: np.ndarray, size: int) -> np.ndarray:
    """The bands, then their means, then their standard deviations over the valid pixels of each size × size window.

    `values` (bands, height, width) and `valid` (height, width) carry a halo of size // 2, which the result does not.
    A window with no valid pixel has a mean and a deviation of 0.
    """
    bands, height, width = values.shape
    if size < 1 or size % 2 == 0 or valid.shape != (height, width) or min(height, width) < size - 1:
        raise ValueError(f"A window of {size} does not suit values of {values.shape} and a mask of {valid.shape}")
    halo = size // 2
    features = np.empty((3 * bands, height - 2 * halo, width - 2 * halo), np.float32)
    features[:bands] = values[:, halo : height - halo, halo : width - halo]
    values, valid = np.require(values, np.float32, ["C", "W"]), np.require(valid, np.bool_, ["C", "W"])
    _moments(values, valid, size, features[bands : 2 * bands], features[2 * bands :], np.empty((5, width)))
    return features


@kernel
def _moments(
    values: np.ndarray, valid: np.ndarray, size: int, means: np.ndarray, deviations: np.ndarray, scratch: np.ndarray
) -> None:
    """Each window is summed afresh in float64. A running sum would depend on where the block begins."""
    columns, column_squares, weights, sums, squares = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    bands, height, width = means.shape
    rounding = size * 2.0**-51  # a variance below this share of the squared mean is the sums' rounding error
    for row in range(height):
        _count_down(valid, row, size, columns)
        _sum_across(columns, size, weights)
        for x in range(width):
            weights[x] = 1 / max(weights[x], 1.0)
        for band in range(bands):
            _sum_down(values[band], valid, row, size, columns, column_squares)
            _sum_across(columns, size, sums)
            _sum_across(column_squares, size, squares)
            for x in range(width):
                mean = sums[x] * weights[x]
                variance = squares[x] * weights[x] - mean * mean
                means[band, row, x] = mean
                deviations[band, row, x] = np.sqrt(variance if variance > rounding * mean * mean else 0.0)


@kernel
def _count_down(valid: np.ndarray, top: int, size: int, counts: np.ndarray) -> None:
    counts[:] = 0
    for row in range(top, top + size):
        for x in range(len(counts)):
            counts[x] += valid[row, x]


@kernel
def _sum_down(band: np.ndarray, valid: np.ndarray, top: int, size: int, sums: np.ndarray, squares: np.ndarray) -> None:
    sums[:] = 0
    squares[:] = 0
    for row in range(top, top + size):
        for x in range(len(sums)):
            value = np.float64(band[row, x])
            counted = value if valid[row, x] else 0.0
            sums[x] += counted
            squares[x] += counted * counted


@kernel
def _sum_across(columns: np.ndarray, size: int, sums: np.ndarray) -> None:
    sums[:] = 0
    for shift in range(size):
        for x in range(len(columns) - size + 1):
            sums[x] += columns[np.uintp(x + shift)]  # unsigned: a check for negative indices would not vectorise
