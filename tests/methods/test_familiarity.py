import json
from dataclasses import asdict

import numpy as np
import pytest
from osgeo import gdal
from scipy.spatial.distance import cdist

from terrasift.methods.network.familiarity import Familiarity


def places(height, width):
    return np.stack(np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height), axis=-1)


def synthetic(bands=5, classes=3):
    """Samples, their classes, a scene of 100 × 50 pixels with an odd patch, and its positions."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=5000)
    scene = rng.normal(1000, 200, (classes, bands))[labels] + rng.normal(0, 20, (5000, bands))
    scene.reshape(50, 100, bands)[40:44, 10:14] += 900
    return scene[:1500].copy(), labels[:1500], scene, places(50, 100).reshape(-1, 2)


def test_distance_is_mahalanobis_to_the_nearest_class():
    rng = np.random.default_rng(0)
    groups = [rng.normal(size=(20000, 3)) @ (np.eye(3) + rng.uniform(0, 0.5, (3, 3))) + 3 * i for i in range(2)]
    scene = np.vstack(groups)
    familiarity = Familiarity.fit(scene, np.repeat([4, 9], 20000), scene, rng.random((40000, 2)))
    probes = rng.normal(1, 4, (200, 3))
    expected = [cdist(probes, [g.mean(0)], "mahalanobis", VI=np.linalg.inv(np.cov(g.T)))[:, 0] for g in groups]
    np.testing.assert_allclose(familiarity.distances(probes), np.min(expected, axis=0), rtol=2e-3)
    assert familiarity.unfamiliar_share(scene) == pytest.approx(0.01, abs=5e-4)


@pytest.mark.parametrize("bands", [1, 5, 40])
def test_odd_ground_is_familiar_only_where_the_training_scene_had_it(bands):
    samples, classes, scene, positions = synthetic(bands)
    familiarity = Familiarity.fit(samples, classes, scene, positions)
    assert familiarity.unfamiliar_share(scene.astype(np.float32), positions) == 0
    odd = [np.argmax(familiarity.distances(scene))]
    assert familiarity.unfamiliar_share(scene[odd], positions[odd]) == 0
    for elsewhere in (None, positions[odd][:, ::-1], positions[odd] + 1, positions[odd] * np.nan):
        assert familiarity.unfamiliar_share(scene[odd], elsewhere) == 1
    assert familiarity.unfamiliar_share(scene[:0], positions[:0]) == 0


def test_a_pixel_on_the_border_of_a_cell_may_round_either_way():
    samples, classes, scene, positions = synthetic()
    scene[-1], positions[-1] = 1e4, 0.5
    familiarity = Familiarity.fit(samples, classes, scene, positions)
    assert familiarity.unfamiliar_share(scene[-1:], positions[-1:] - 1e-9) == 0


def test_many_bands_stay_small_and_a_change_outside_the_components_shows():
    samples, classes, scene, positions = synthetic(200, 16)
    familiarity = Familiarity.fit(samples, classes, scene, positions)
    assert len(json.dumps(asdict(familiarity), default=np.ndarray.tolist, allow_nan=False)) < 60_000
    change = np.random.default_rng(1).normal(0, 2, 200)
    change -= familiarity.components @ (familiarity.components.T @ change)
    assert familiarity.unfamiliar_share(scene + change * familiarity.spreads) > 0.9


@pytest.mark.parametrize("count", [2, 5, 1500])
def test_single_samples_and_singular_covariances(count):
    samples, classes, scene, positions = synthetic()
    for pixels in (samples, scene):
        pixels[:, 1], pixels[:, 2] = pixels[:, 0], 0.1
    familiarity = Familiarity.fit(samples[:count], np.r_[99, classes[1:count]], scene, positions)
    assert np.isfinite(familiarity.distances(scene)).all()
    assert familiarity.unfamiliar_share(scene, positions) == 0
    assert familiarity.is_unfamiliar(familiarity.unfamiliar_share(scene * 5, positions))


def test_matching_undoes_a_gain_and_an_offset():
    samples, classes, scene, positions = synthetic()
    other = scene * [2, 0.5, 1, 4, 0] + [10, -20, 0, 8, 0.1]
    gain, offset = Familiarity.fit(samples, classes, scene, positions).matching(other)
    np.testing.assert_allclose(gain, [0.5, 2, 1, 0.25, 1])
    np.testing.assert_allclose(offset, [-5, 40, 0, -2, scene[:, 4].mean() - 0.1], atol=1e-8)


def read(path):
    with gdal.ExceptionMgr():
        array = gdal.Open(str(path)).ReadAsArray()
    return array if array.ndim == 2 else array.transpose(1, 2, 0)


def fitted(scene, labels, part):
    sampled = part & (labels > 0)
    return Familiarity.fit(scene[sampled], labels[sampled], scene[part], places(*labels.shape)[part])


def test_landsat_of_another_year_is_unfamiliar_until_matched(data):
    folder = data / "opengeo_landsat7"
    before, after = read(folder / "image_1999.tif"), read(folder / "image_2002.tif")
    with gdal.ExceptionMgr():
        labels = gdal.Translate("", str(folder / "image_1999.tif"), format="MEM", bandList=[1])
        labels.GetRasterBand(1).Fill(0)
        gdal.Rasterize(labels, str(folder / "training.gpkg"), attribute="id")
    familiarity = fitted(before, labels.ReadAsArray(), (before != -9999).all(-1))
    valid = (after != -9999).all(-1)
    clear = valid & ~np.isin(read(folder / "fmask_2002.tif"), (2, 4))
    for part in (valid, clear):
        assert familiarity.is_unfamiliar(familiarity.unfamiliar_share(after[part], places(250, 250)[part]))
    gain, offset = familiarity.matching(after[clear])
    assert not familiarity.is_unfamiliar(familiarity.unfamiliar_share(after[clear] * gain + offset))
    assert familiarity.unfamiliar_share(before.reshape(-1, 7), places(250, 250).reshape(-1, 2)) == 0


@pytest.mark.parametrize("date", range(3))
def test_sentinel_of_another_date_is_unfamiliar_but_the_other_half_is_not(data, date):
    scenes = [read(path) for path in sorted((data / "slovenia_s2").glob("s2_*.tif"))]
    scene, labels = scenes.pop(date), read(data / "slovenia_s2" / "lulc.tif")
    positions = places(*labels.shape)
    whole = fitted(scene, labels, np.ones(labels.shape, bool))
    for other in scenes:
        assert whole.is_unfamiliar(whole.unfamiliar_share(other.reshape(-1, 13), positions.reshape(-1, 2)))
    west = positions[..., 0] < 0.5
    assert not whole.is_unfamiliar(fitted(scene, labels, west).unfamiliar_share(scene[~west]))
