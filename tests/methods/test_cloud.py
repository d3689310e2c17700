import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from terrasift.methods.cloud.generators import Cloud, backward, forward
from terrasift.methods.cloud.grading import grade_product, memberships, probabilities, synthesise
from terrasift.methods.cloud.scheme import CHINESE_NAMES, GRADES, PAPER_WEIGHTS, Synthesis, shares
from terrasift.methods.ortho.scales import position, rmse_score

IDS = list(CHINESE_NAMES)
TABLES = st.dictionaries(st.sampled_from(IDS), st.lists(st.integers(50, 100), min_size=1, max_size=4), min_size=1)


def verdict(scores, synthesis=Synthesis.LINEAR):
    return grade_product({key: backward(each) for key, each in scores.items()}, PAPER_WEIGHTS, synthesis)


@pytest.mark.parametrize("cloud", [Cloud(80, 5, 1), Cloud(62, 2, 0.6)])
def test_drops_give_their_cloud_back(cloud):
    drops, belonging = forward(cloud, 400_000, np.random.default_rng(0))
    assert backward(drops) == pytest.approx(cloud, abs=0.05)
    assert belonging.mean() == pytest.approx(0.5**0.5, abs=0.005)  # E exp(−z²/2)


def test_backward_generator_by_hand():
    assert backward([70, 80, 80, 80, 90]) == pytest.approx((80, 5.01326, (50 - 8 * np.pi) ** 0.5), abs=1e-5)
    assert backward([80, 80, 90, 90]) == pytest.approx((85, 6.26657, 0), abs=1e-5)  # He² is −5.9
    assert backward([88]) == (88, 3, 0.3)
    assert backward([70.1] * 3) == (70.1, 0, 0)


def test_both_syntheses():
    clouds = [Cloud(95, 5, 0.5), Cloud(50, 0.5, 0.1)]
    assert synthesise(clouds, [1, 1], Synthesis.LINEAR)[0] == pytest.approx((72.5, 2.75, 0.3))
    assert synthesise(clouds, [1, 1], Synthesis.ENTROPY_WEIGHTED)[0] == pytest.approx((90.909, 2.75, 0.4636), abs=1e-3)
    assert synthesise([Cloud(80), Cloud(60)], [3, 1], Synthesis.ENTROPY_WEIGHTED)[0] == (75, 0, 0)


def test_a_wrong_crs_leaves_a_high_mean_and_fails():
    found = verdict({key: [100] for key in IDS} | {"crs": [0]})
    assert (found.cloud.ex, found.grade, found.veto, found.provisional) == (92.5, "unqualified", ("crs",), False)
    assert found.costs["crs"] == pytest.approx(7.5)
    assert found.probabilities["unqualified"] == pytest.approx(1)


def test_weights_are_renormalised_over_what_was_assessed():
    found = verdict({"resolution": [90], "seams": [70], "metadata": [65]})
    assert found.cloud.ex == pytest.approx(0.75 * (0.75 * 90 + 0.25 * 70) + 0.25 * 65)
    assert (found.assessed, found.provisional) == (pytest.approx(0.155), True)
    assert sum(shares(PAPER_WEIGHTS).values()) == pytest.approx(1)


@pytest.mark.parametrize(("grade", "lowest"), GRADES.items())
def test_a_band_holds_its_lower_bound(grade, lowest):
    assert verdict({key: [lowest] for key in IDS}).grade == grade


def test_grade_clouds_cross_at_the_bounds():
    expected = [[0, 0, 0, 0.5, 1], [0, 0, 0.5, 0.5, 0], [0, 0.5, 0.5, 0, 0], [1, 0.5, 0, 0, 0]]
    assert memberships(np.array([0.0, 60, 75, 90, 100])) == pytest.approx(np.array(expected), abs=1e-4)


def test_probabilities_are_what_many_drops_give():
    cloud = Cloud(78, 7, 1.5)
    belonging = memberships(forward(cloud, 200_000, np.random.default_rng(1))[0])
    expected = (belonging / belonging.sum(axis=0)).mean(axis=1)
    assert list(probabilities(cloud).values()) == pytest.approx(expected, abs=0.005)


@given(TABLES, st.sampled_from(Synthesis))
def test_probabilities_sum_to_one(scores, synthesis):
    found = verdict(scores, synthesis)
    assert np.isfinite(found.cloud).all()
    assert sum(found.probabilities.values()) == pytest.approx(1)


@given(TABLES, st.integers(1, 40))
def test_raising_a_score_never_lowers_the_grade(scores, rise):
    before = GRADES[verdict(scores).grade]
    for key, (first, *rest) in scores.items():
        assert GRADES[verdict(scores | {key: [min(100, first + rise), *rest]}).grade] >= before


def test_rmse_score():
    found = [rmse_score(share * 2, 2) for share in (0.3, 0.5, 0.75, 1)]
    assert found == pytest.approx([100, 88.57, 74.29, 60], abs=0.005)
    assert rmse_score(2.01, 2) < 60


def test_more_than_one_gross_error_in_twenty_fails():
    assert position(np.array([0.5] * 19 + [2.1]), 1).cloud.ex == 88.57
    assert position(np.array([0.1] * 18 + [2.1] * 2), 1).cloud.ex < 60
