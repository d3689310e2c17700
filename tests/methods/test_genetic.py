import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from terrasift.methods.genetic import operators

FITNESS = np.array([0.0, 1.0, 2.0, 5.0])  # mean 2, best 5
weight_lists = st.lists(st.integers(0, 9), min_size=1, max_size=12).filter(any)


def test_rates_fall_from_the_mean_to_the_best():
    own = np.array([0, 2, 3.5, 5])
    assert operators.crossover_rate(own, FITNESS) == pytest.approx([0.9, 0.9, 0.75, 0.6])
    assert operators.mutation_rate(own, FITNESS) == pytest.approx([0.1, 0.1, 0.055, 0.01])


@pytest.mark.parametrize("level", [0.0, 0.1, 0.7])  # the mean of three 0.7s rounds to less than 0.7
def test_a_level_population_has_the_full_rates(level):
    assert operators.crossover_rate(level, np.full(3, level)) == 0.9
    assert operators.mutation_rate(level, np.full(3, level)) == 0.1


@given(weight_lists)
def test_ranks_match_scipy(values):
    assert np.array_equal(operators.ranks(np.array(values)), rankdata(values))


@given(weight_lists, st.integers(1, 40), st.integers(0, 99))
def test_universal_sampling_is_within_one_of_the_expected_count(weights, count, seed):
    weights = np.array(weights)
    chosen = operators.universal_sample(weights, count, np.random.default_rng(seed))
    assert len(chosen) == count
    assert np.all(np.abs(np.bincount(chosen, minlength=len(weights)) - count * weights / weights.sum()) < 1)


def test_roulette_draws_in_proportion():
    chosen = operators.roulette_sample(FITNESS, 20_000, np.random.default_rng(0))
    assert np.bincount(chosen) / 20_000 == pytest.approx(FITNESS / 8, abs=0.01)


def test_zero_weights_give_everyone_a_turn():
    assert sorted(operators.universal_sample(np.zeros(4), 4, np.random.default_rng(0))) == [0, 1, 2, 3]


def test_linear_crossover():
    assert operators.linear_crossover(np.array([0.0, 4]), np.array([8.0, 0]), 0.25) == pytest.approx([2, 3])


@pytest.mark.parametrize("scale", [1, 1000])
def test_convergence_needs_three_quarters_near_the_mean(scale):
    assert operators.has_converged(scale * np.array([90, 100, 100, 100, 100, 100, 100, 110]), 0.01)
    assert not operators.has_converged(scale * np.array([90, 90, 100, 100, 100, 100, 100, 120]), 0.01)
