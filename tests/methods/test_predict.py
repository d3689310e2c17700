from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from terrasift.methods.network.activation import exp, tanh
from terrasift.methods.network.network import Network
from terrasift.methods.network.predict import predict


def random_case(inputs, hidden, classes, pixels, centre=1000.0, spread=200.0):
    rng = np.random.default_rng(0)
    network = Network(
        centre * rng.uniform(0.5, 1.5, inputs),
        spread * rng.uniform(0.5, 1.5, inputs),
        rng.normal(0, 2 / np.sqrt(inputs), (hidden, inputs)),
        rng.normal(size=hidden),
        rng.normal(0, 3 / np.sqrt(hidden), (classes, hidden)),
        rng.normal(size=classes),
    )
    values = rng.normal(network.centre[:, None], network.spread[:, None], (inputs, pixels))
    return network, values.astype(np.float32)


def reference(network, values):
    scaled = (values.T.astype(float) - network.centre) / network.spread
    hidden = np.tanh(scaled @ network.hidden_weights.T + network.hidden_bias)
    return softmax(hidden @ network.output_weights.T + network.output_bias, axis=1).T


def assert_matches_reference(network, values):
    result, expected = predict(network, values, True, True), reference(network, values)
    np.testing.assert_allclose(result.probabilities, expected, atol=1e-5, rtol=0)
    np.testing.assert_allclose(result.confidence, expected.max(0), atol=1e-5, rtol=0)
    np.testing.assert_allclose(expected[result.classes, np.arange(values.shape[1])], expected.max(0), atol=1e-5, rtol=0)


def test_tanh_and_exp_are_as_close_as_they_say():
    x = np.r_[np.linspace(-10, 10, 40001), np.linspace(-60, 60, 10001)].astype(np.float32)
    ours = np.array([tanh(each) for each in x])
    np.testing.assert_allclose(ours, np.tanh(x.astype(float)), atol=2.1e-6, rtol=0)
    assert np.abs(ours).max() <= 1
    np.testing.assert_allclose([exp(each) for each in x], np.exp(x.astype(float)), rtol=5e-7)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 2), (7, 9, 5), (10, 32, 8), (200, 150, 16), (1000, 301, 1000)])
def test_matches_float64(shape):
    assert_matches_reference(*random_case(*shape, pixels=333))


@pytest.mark.parametrize(("centre", "spread"), [(5e6, 2.0), (1e-12, 1e-13), (1e25, 1e24)])
def test_the_size_of_the_values_costs_no_accuracy(centre, spread):
    assert_matches_reference(*random_case(6, 12, 4, 500, centre, spread))


def test_idle_units_never_win_over_negative_scores():
    network, values = random_case(4, 6, 5, 200)
    assert_matches_reference(replace(network, output_bias=network.output_bias - 20), values)


def test_a_tie_goes_to_the_first_class():
    network, values = random_case(4, 6, 3, 70)
    tied = replace(network, output_weights=np.zeros((3, 6)), output_bias=np.array([0.0, 1, 1]))
    assert (predict(tied, values).classes == 1).all()


@pytest.mark.parametrize(("start", "stop"), [(0, 0), (5, 6), (1, 64), (3, 67), (17, 82), (701, 1000)])
def test_windows_equal_the_whole(start, stop):
    network, values = random_case(7, 13, 6, 1000)
    whole, part = predict(network, values, True, True), predict(network, values[:, start:stop], True, True)
    np.testing.assert_array_equal(part.classes, whole.classes[start:stop])
    np.testing.assert_array_equal(part.confidence, whole.confidence[start:stop])
    np.testing.assert_array_equal(part.probabilities, whole.probabilities[:, start:stop])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 3.4e38, -3.4e38])
def test_masked_pixels_get_a_class_and_leave_the_others_alone(bad):
    network, values = random_case(7, 13, 6, 300)
    clean = predict(network, values, probabilities=True)
    values[2:5, ::2] = bad
    result = predict(network, values, probabilities=True)
    assert result.classes.max() < 6
    np.testing.assert_allclose(result.probabilities.sum(0), 1, atol=1e-6)
    np.testing.assert_array_equal(result.probabilities[:, 1::2], clean.probabilities[:, 1::2])


def test_optional_outputs_do_not_change_each_other():
    network, values = random_case(3, 5, 4, 100)
    plain, confident, full = (predict(network, values, *wanted) for wanted in [(), (True,), (False, True)])
    assert plain.confidence is plain.probabilities is confident.probabilities is full.confidence is None
    np.testing.assert_array_equal(plain.classes, full.probabilities.argmax(0))
    np.testing.assert_array_equal(confident.confidence, full.probabilities.max(0))


def test_the_wrong_number_of_bands_never_reaches_the_kernel():
    network, values = random_case(3, 5, 4, 100)
    with pytest.raises(ValueError, match="3 inputs"):
        predict(network, values[:2])
