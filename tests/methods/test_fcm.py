from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import skfuzzy
from scipy.spatial.distance import cdist

from terrasift.methods.fcm.choice import choose, start_for
from terrasift.methods.fcm.clusters import Clusters
from terrasift.methods.fcm.fitting import fit
from terrasift.methods.fcm.neighbourhood import measure_noise, smooth
from terrasift.methods.fcm.points import Points
from terrasift.methods.fcm.sampling import Reservoir, Sampler
from terrasift.methods.fcm.settings import FitSettings
from terrasift.methods.fcm.start import thumbnail
from terrasift.progress import Progress

IMPROVED = FitSettings()


def blobs(centres, sizes, deviation, seed=0):
    values = np.repeat(np.array(centres, float), sizes, axis=0)
    return (values + np.random.default_rng(seed).normal(0, deviation, values.shape)).T


def worst_miss(found, wanted):
    return cdist(wanted, found).min(axis=1).max()


def test_one_step_by_hand():
    x, start = np.array([[0.0, 1, 4, 9, 10]]), np.array([[1.5], [8.5]])
    memberships = Clusters(start, np.zeros(2)).memberships(x)
    np.testing.assert_allclose(memberships[0], [0.96980, 0.99558, 0.76415, 0.00442, 0.03020], atol=6e-6)
    moved = fit(Points.of(x), start, FitSettings(max_iterations=1).classic())
    np.testing.assert_allclose(moved.centres[:, 0], [1.32570, 9.32894], atol=6e-6)


@pytest.mark.parametrize("fuzziness", [1.1, 1.5, 2, 3.5])
@pytest.mark.parametrize("iterations", [1, 25])
def test_classic_is_scikit_fuzzy(fuzziness, iterations):
    values = blobs([(0, 0, 0), (5, 1, 2), (2, 6, -1), (7, 7, 4)], 700, 1.5)
    start = values.T[::700] + 0.1
    powers = cdist(start, values.T) ** (-2 / (fuzziness - 1))
    centres, memberships, *_ = skfuzzy.cmeans(values, 4, fuzziness, 0, iterations, init=powers / powers.sum(0))
    found = fit(Points.of(values), start, FitSettings(fuzziness, tolerance=-1, max_iterations=iterations).classic())
    np.testing.assert_allclose(found.centres, centres, atol=2e-5)
    np.testing.assert_allclose(found.memberships(values), memberships, atol=2e-5)
    objective = (memberships**fuzziness * cdist(centres, values.T, "sqeuclidean")).sum()
    assert found.objective(Points.of(values)) == pytest.approx(objective, rel=1e-4)


def test_distinct_colours_and_threads_change_nothing():
    values = np.rint(blobs([(0, 0), (9, 3), (4, 8)], 200_000, 2))
    start, every = np.array([(1.0, 1), (7, 2), (5, 5)]), Points.of(values)
    counted = every.distinct()
    assert len(counted) == len(np.unique(values[0] + 1j * values[1]))
    plain = fit(every, start, IMPROVED)
    np.testing.assert_allclose(fit(counted, start, IMPROVED).centres, plain.centres, atol=1e-3)
    with ThreadPoolExecutor(3) as threads:
        assert (fit(every, start, IMPROVED, threads).centres == plain.centres).all()


def test_rounded_colours_keep_their_mean():
    merged = Points.of(np.array([[0.1, 0.3, 1.2]]), np.array([3, 1, 2])).distinct(np.array([1.0]))
    np.testing.assert_allclose([merged.values[0], merged.weights], [[0.15, 1.2], [4, 2]], rtol=1e-6)


@pytest.mark.parametrize("bands", [3, 20])
def test_radius_is_the_covariance_volume(bands):
    random = np.random.default_rng(0)
    mixing = random.normal(size=(3, 3)) if bands == 3 else np.diag(random.uniform(1, 5, bands))
    values = mixing @ random.normal(size=(bands, 5000))
    found = fit(Points.of(values), np.ones((1, bands)), IMPROVED)
    covariance = np.cov(values, bias=True) * (1 if bands == 3 else np.eye(bands))  # many bands count as independent
    assert found.radii[0] ** 2 == pytest.approx(np.linalg.det(covariance) ** (1 / bands), rel=1e-4)


def test_membership_with_radii():
    clusters = Clusters(np.array([[0.0], [4.0], [20.0]]), np.array([3.0, 2.0, 0.0]))
    found = clusters.memberships(np.array([[0.5, 2.5, 10]]))
    outside = 1 / np.array([100 - 9, 36 - 4, 100])
    np.testing.assert_allclose(found.T, [[1, 0, 0], [0.5, 0.5, 0], outside / outside.sum()], atol=1e-6)


def test_small_class_survives_beside_a_large_one():
    centres = [(100, 100, 100), (200, 60, 60), (160, 130, 140)]
    points = Points.of(np.rint(blobs(centres, [300_000, 100_000, 100], 5))).distinct()
    start = start_for(thumbnail(points, 30), 3, IMPROVED, 75, 1, Progress())
    assert worst_miss(fit(points, start, IMPROVED).centres, centres) < 2
    assert worst_miss(fit(points, start, FitSettings(separation=0)).centres, centres) > 20


@pytest.mark.parametrize(
    ("centres", "sizes"),
    [
        ([(40 * (n // 5), 40 * (n % 5)) for n in range(25)], 400),
        ([(0, 0), (20, 0), (300, 300)], 3000),
        ([(0,), (18,), (40,), (90,)], [50_000, 2000, 9000, 100]),
    ],
)
@pytest.mark.parametrize("noise_known", [False, True])
def test_count_is_chosen(centres, sizes, noise_known):
    points = Points.of(np.rint(blobs(centres, sizes, 3))).distinct()
    choice = choose(thumbnail(points, 30), 30, IMPROVED, 9 * len(centres[0]) if noise_known else None, grain=1)
    assert choice.count == len(centres)
    assert worst_miss(choice.clusters.centres, centres) < 1.5


@pytest.mark.parametrize("whole", [False, True])
def test_an_even_spread_has_no_valleys(whole):
    values = np.random.default_rng(0).uniform(0, 80, (1, 50_000))
    points = Points.of(np.floor(values) if whole else values).distinct()
    choice = choose(thumbnail(points, 30), 30, IMPROVED, grain=whole)
    assert (choice.apart, choice.count) == (0, 4)  # k equal parts explain 1 − 1/k²


def test_filter_ranks_centres_as_the_neighbourhood_term_does():
    random, alpha = np.random.default_rng(0), 0.85
    window, centres = random.random((2, 3, 3)), random.random((6, 2))
    distances = cdist(centres, window.reshape(2, 9).T, "sqeuclidean")
    term = distances[:, 4] + alpha * np.delete(distances, 4, axis=1).mean(axis=1)
    filtered = (1 + alpha) * ((centres - smooth(window, alpha, np.inf)[0].ravel()) ** 2).sum(axis=1)
    assert np.ptp(term - filtered) < 1e-6


def test_filter_keeps_borders_and_lines_but_not_specks():
    clean = np.zeros((1, 9, 12))
    clean[:, :, 6:], clean[:, :, 2], clean[:, 0, 9:] = 100, 50, np.nan
    speckled = clean.copy()
    speckled[0, 4, 9:11] = 255
    assert (smooth(speckled, 0.85, 100)[0] == clean[:, 1:-1, 1:-1]).all()


def test_noise_is_measured_only_where_neighbours_are_alike():
    image = blobs([(0, 0), (100, 50)], 5000, 4).reshape(2, 100, 100)

    def noise(values):
        return measure_noise(*(np.diff(values, axis=axis).reshape(2, -1) for axis in (2, 1)), values.var((1, 2)).sum())

    np.testing.assert_allclose(noise(image).variances, 16, rtol=0.06)
    assert noise(np.random.default_rng(0).permutation(image.reshape(2, -1), axis=1).reshape(image.shape)) is None


def test_sample_keeps_rare_pixels_and_true_areas_in_any_blocks():
    image = blobs([(0, 0), (50, 0)], [150_000, 50_000], 2).astype(np.float32).reshape(2, 400, 500)
    sampler = Sampler.of(Points.of(image[:, ::9, ::9].reshape(2, -1)), 0.05, seed=0)
    image[1, 1:3, :10], image[:, 5] = 90, np.nan

    def sample(rows, most):
        reservoir = Reservoir(most)
        for top in range(0, 400, rows):
            reservoir.add(sampler.draw(image[:, top : top + rows], np.ones((rows, 500)), top * 500, 500))
        return reservoir.points()[0]

    whole, thinned = sample(400, 20_000), sample(400, 6000)
    assert whole.weights[whole.values[1] == 90].tolist() == [1] * 20
    assert len(thinned) <= 6000
    assert (sample(50, 6000).values == thinned.values).all()
    for points in whole, thinned:
        assert points.weights[points.values[0] > 25].sum() == pytest.approx(50_000, rel=0.08)
