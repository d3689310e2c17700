"""Training and validation as their callers see them, on synthetic samples."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import numpy as np
import pytest

from terrasift.errors import Cancelled
from terrasift.methods.network.predict import predict
from terrasift.methods.network.settings import Optimiser, SearchSettings
from terrasift.methods.network.training import train
from terrasift.methods.network.validation import cross_validate
from terrasift.progress import Listener, Progress

QUICK = SearchSettings(population=4, generations=2)


def fitted(values, classes, settings=QUICK, class_count=None, executor=None, listener=None):
    classes = np.asarray(classes, np.int32)
    arrays = np.asarray(values, np.float32), classes, np.arange(len(classes))
    return train(*arrays, class_count or classes.max() + 1, settings, Progress(listener), executor)


def mapped(training, values):
    return predict(training.network, np.ascontiguousarray(np.transpose(values), np.float32)).classes


def quadrants(count, seed):
    """Two classes that no line separates, in units far from standard."""
    values = np.random.default_rng(seed).uniform(-1, 1, (count, 2))
    return values * [500, 0.01] + [3000, 0.2], values.prod(axis=1) > 0


@pytest.mark.parametrize("optimiser", Optimiser)
def test_every_optimiser_learns_a_nonlinear_rule(optimiser):
    settings = SearchSettings(optimiser)
    training = fitted(*quadrants(500, 0), settings)
    values, classes = quadrants(2000, 1)
    assert np.mean(mapped(training, values) == classes) > 0.96
    assert training.network.hidden <= 50
    assert len(training.history) == (0 if optimiser is Optimiser.NONE else settings.generations)
    assert any(each.vaccinated for each in training.history) == (optimiser is Optimiser.IMMUNE)


def test_the_result_depends_on_the_seed_and_not_on_the_threads():
    samples = quadrants(300, 0)
    alone = fitted(*samples)
    with ThreadPoolExecutor(3) as pool:
        together = fitted(*samples, executor=pool)
    assert all(map(np.array_equal, astuple(alone.network), astuple(together.network)))
    assert alone.history == together.history
    other = fitted(*samples, SearchSettings(population=4, generations=2, seed=1))
    assert not np.array_equal(alone.network.hidden_weights, other.network.hidden_weights)


def test_a_faint_smooth_signal_among_noisy_bands_takes_the_spectral_transform():
    random = np.random.default_rng(0)
    classes = np.arange(2150) % 2
    bands = np.linspace(0, 1, 80)
    values = random.normal(0, 20, (2150, 1)) + classes[:, None] * 0.7 * np.sin(6 * bands)
    values = values + random.normal(size=values.shape) * np.where(np.arange(80) % 4, 1, 30)
    training = fitted(values[:150], classes[:150])
    assert training.spectral
    assert np.mean(mapped(training, values[150:]) == classes[150:]) > 0.9


def test_the_search_mutes_noise_and_keeps_the_signal():
    values, classes = quadrants(120, 0)
    noisy = np.hstack([values, np.random.default_rng(0).normal(size=(120, 8))])
    muted = fitted(noisy, classes, SearchSettings()).muted
    assert muted
    assert min(muted) >= 2


def test_a_class_without_samples_is_never_predicted_and_a_constant_band_is_ignored():
    training = fitted([[0, 7], [1, 7], [10, 7], [11, 7]], [1, 1, 3, 3], class_count=5)
    assert training.muted == (1,)
    assert mapped(training, [[-1e6, 0], [0, 1e6], [11, -1e6], [1e6, 7]]).tolist() == [1, 1, 3, 3]


@pytest.mark.parametrize(
    ("values", "classes", "expected"),
    [
        ([[5]], [0], [0]),
        ([[1], [2], [3]], [1, 1, 1], [1, 1, 1]),
        ([[0], [1], [2]], [0, 1, 2], [0, 1, 2]),
        ([[4, 4]] * 4, [0, 1, 1, 1], [1, 1, 1, 1]),
        ([[0] * 20] * 3 + [[1] * 20] * 3, [0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 1]),
        ([[-1e30], [-2e30], [1e30], [2e30]], [0, 0, 1, 1], [0, 0, 1, 1]),
    ],
    ids=["one sample", "one class", "one sample a class", "all constant", "copied bands", "huge"],
)
def test_degenerate_samples(values, classes, expected):
    training = fitted(values, classes, SearchSettings())
    assert all(np.isfinite(part).all() for part in astuple(training.network))
    assert mapped(training, values).tolist() == expected


def test_the_smallest_settings_work():
    training = fitted([[0], [1], [5], [6]], [0, 0, 1, 1], SearchSettings(population=1, generations=1, max_hidden=1))
    assert training.network.hidden == training.members
    assert mapped(training, [[0], [6]]).tolist() == [0, 1]


def test_cancel_stops_training():
    class Impatient(Listener):
        share = 0

        def advance(self, share):
            self.share = share

        def cancelled(self):
            return self.share > 0.1

    listener = Impatient()
    with ThreadPoolExecutor(2) as pool, pytest.raises(Cancelled):
        fitted(*quadrants(300, 0), executor=pool, listener=listener)
    assert listener.share < 0.5


def test_random_labels_on_polygons_validate_near_chance():
    random = np.random.default_rng(0)
    polygons = np.repeat(np.arange(120), 8)
    values = (random.normal(size=(120, 6))[polygons] + random.normal(0, 0.02, (960, 6))).astype(np.float32)
    classes = (polygons % 3).astype(np.int32)

    def validated(blocks):
        return np.mean(cross_validate(values, classes, blocks, blocks, 3, QUICK, Progress()).predicted == classes)

    assert validated(polygons) == pytest.approx(1 / 3, abs=0.12)
    assert validated(np.arange(960)) > 0.9  # what splitting by pixel would claim


def test_a_class_in_one_block_is_not_validated():
    blocks = np.repeat(np.arange(5), 10)
    classes = np.array([0, 0, 1, 2, 2], np.int32)[blocks]
    values = (classes + np.random.default_rng(0).normal(0, 0.05, 50)).astype(np.float32)[:, None]
    validation = cross_validate(values, classes, blocks, blocks, 3, QUICK, Progress())
    assert validation.folds == 4
    assert np.array_equal(validation.predicted, np.where(classes == 1, -1, classes))
    nothing = cross_validate(values, classes, blocks, classes.astype(np.int64), 3, QUICK, Progress())
    assert (nothing.folds, set(nothing.predicted)) == (0, {-1})


def test_a_small_class_between_large_ones_is_learnt():
    classes = np.repeat([0, 1, 2], [1500, 20, 1500])
    values = np.random.default_rng(0).normal(np.array([[0, 0], [1, 4], [1, 0]])[classes], [0.6, 0.5])
    assert np.mean(mapped(fitted(values, classes), values[classes == 1]) == 1) > 0.8
