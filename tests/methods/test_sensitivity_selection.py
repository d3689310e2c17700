from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal
from scipy.stats import spearmanr
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.bands_cubes import KINDS, NOISE, planted
from terrasift.methods.sensitivity.elimination import Elimination, schedule
from terrasift.methods.sensitivity.pixels import Pixels
from terrasift.methods.sensitivity.randomisation import p_values
from terrasift.methods.sensitivity.ranking import rank_bands
from terrasift.methods.sensitivity.selection import CHOOSING_FOLDS, select_bands
from terrasift.methods.sensitivity.settings import SensitivitySettings
from terrasift.progress import Progress


def as_pixels(values, classes, groups=None):
    groups = np.arange(len(classes)) if groups is None else groups
    return Pixels(values, classes, groups, groups, np.ones(len(classes)), classes.max() + 1)


@pytest.mark.parametrize("kind", KINDS)
def test_each_useful_band_is_chosen_once_and_no_noise(kind):
    values, classes, sources = planted(kind, noise=12)
    selection = select_bands(as_pixels(values, classes), 0, 0, Progress())
    assert sorted(sources[selection.bands]) == list(range(sources.max() + 1))


def test_many_copies_are_not_all_dropped_in_one_round():
    values, classes, sources = planted("chequers", 250, 40)
    values = np.column_stack([values, *[values[:, sources == 0][:, 0]] * 8])
    sources = np.append(sources, [0] * 8)
    assert sorted(sources[select_bands(as_pixels(values, classes), 2, 0, Progress()).bands]) == [0, 1]


def test_the_curve_stays_at_chance_where_bands_mean_nothing():
    random = np.random.default_rng(0)
    # Few polygons and many bands: a selection that saw its test polygons, or split them, would look good.
    polygons = np.repeat(np.arange(60), 3)
    values = random.normal(size=(60, 80))[polygons] + random.normal(0, 0.1, (180, 80))
    selection = select_bands(as_pixels(values, polygons % 2, polygons), 47, 0, Progress())
    assert len(selection.bands) == 47
    assert selection.accuracy[:20].mean() < 0.6


def two_rankings(values, classes):
    searches = (replace(SensitivitySettings.search, seed=seed) for seed in (0, 1))
    pixels = as_pixels(values, classes)
    return [rank_bands(pixels, SensitivitySettings(search=each), Progress()).overall for each in searches]


@pytest.fixture(scope="module")
def mostly_noise():
    values, classes, sources = planted("shells", 400, 12)
    return two_rankings(values, classes), sources


def test_useful_bands_lead(mostly_noise):
    rankings, sources = mostly_noise
    assert all(each[sources != NOISE].min() > each[sources == NOISE].max() for each in rankings)


def test_seeds_agree_on_bands_of_graded_use():
    random = np.random.default_rng(0)
    values = random.normal(size=(400, 20))
    one, other = two_rankings(values, (values @ np.linspace(0, 1, 20) + random.normal(size=400) > 0).astype(int))
    assert not np.array_equal(one, other)
    assert spearmanr(one, other).statistic >= 0.95


def test_the_randomisation_test_finds_useful_bands_and_passes_over_noise():
    random = np.random.default_rng(0)
    classes = random.integers(3, size=250)
    values = random.normal(size=(250, 12))
    values[:, :2] += 2 * (classes[:, None] == np.arange(2))
    with ThreadPoolExecutor(2) as pool:
        found = p_values(as_pixels(values, classes), 0, Progress(), pool)
    assert found[:2].max() <= 0.02 and found[2:].min() > 0.05


def test_elimination_on_random_folds_of_indian_pines_matches_all_bands(data):
    cube, training, test = (
        gdal.Open(str(data / "indian_pines" / f"{n}.tif")).ReadAsArray() for n in ("cube", "train", "test")
    )
    scaler = StandardScaler().fit(cube[:, training > 0].T)
    seen, unseen = (scaler.transform(cube[:, labels > 0].T) for labels in (training, test))
    classes = training[training > 0].astype(int)
    elimination = Elimination(as_pixels(seen, classes - 1), CHOOSING_FOLDS, np.random.default_rng(0), Progress())
    left = {len(bands): bands for bands in elimination.rounds(schedule(200))}

    def accuracy(bands):
        grid = {"C": [10, 100, 1000], "gamma": np.array([0.1, 0.3, 1]) / len(bands)}
        svm = GridSearchCV(SVC(), grid, cv=KFold(3, shuffle=True, random_state=0)).fit(seen[:, bands], classes)
        return svm.score(unseen[:, bands], test[test > 0])

    with_all = 0.817  # of such an SVM on all 200
    assert accuracy(left[20]) >= with_all + 0.01
    assert accuracy(left[10]) >= with_all - 0.02
