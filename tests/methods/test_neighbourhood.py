import numpy as np
import pytest

from terrasift.methods.network.neighbourhood import neighbourhood_features


def scene(mean=100.0, spread=30.0):
    rng = np.random.default_rng(0)
    values = rng.normal(mean, spread, (2, 30, 75)).astype(np.float32)
    valid = rng.random((30, 75)) > 0.2
    valid[5:16, 5:16] = False
    values[:, ~valid] = rng.choice([np.nan, np.inf, -3e38], (~valid).sum())
    return values, valid


def reference(values, valid, size):
    bands, height, width = values.shape
    features = np.zeros((3 * bands, height - size + 1, width - size + 1))
    for row, column in np.ndindex(features.shape[1:]):
        window = np.s_[..., row : row + size, column : column + size]
        pixels = values[window][:, valid[window]].astype(float)
        features[:bands, row, column] = values[:, row + size // 2, column + size // 2]
        if pixels.size:
            features[bands:, row, column] = np.r_[pixels.mean(1), pixels.std(1)]
    return features


@pytest.mark.parametrize("size", [1, 3, 5, 9])
@pytest.mark.parametrize(("mean", "spread"), [(100, 30), (30000, 2), (0, 1e30)])
def test_matches_a_plain_loop(size, mean, spread):
    values, valid = scene(mean, spread)
    result = neighbourhood_features(values, valid, size)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, reference(values, valid, size), rtol=2e-7, atol=2e-5 * spread)


@pytest.mark.parametrize("size", [3, 7, 15])
@pytest.mark.parametrize("level", [0.1, 1234.567, 3e38])
def test_flat_ground_has_no_deviation(size, level):
    values, valid = scene()
    valid[5:16, 5:16] = True
    values[:, valid] = level
    result = neighbourhood_features(values, valid, size)
    assert (result[2:4] == np.float32(level)).all()
    assert not result[4:].any()


@pytest.mark.parametrize(("top", "left", "height", "width"), [(0, 0, 1, 1), (3, 7, 20, 33), (25, 1, 1, 70)])
def test_blocks_equal_the_whole(top, left, height, width):
    values, valid = scene()
    block = np.s_[..., top : top + height + 4, left : left + width + 4]
    whole = neighbourhood_features(values, valid, 5)
    part = neighbourhood_features(values[block], valid[block], 5)
    np.testing.assert_array_equal(part, whole[:, top : top + height, left : left + width])


@pytest.mark.parametrize(("size", "rows"), [(4, 30), (-1, 30), (33, 30), (3, 29)])
def test_shapes_that_do_not_fit_never_reach_the_kernel(size, rows):
    values, valid = scene()
    with pytest.raises(ValueError, match="does not suit"):
        neighbourhood_features(values, valid[:rows], size)
