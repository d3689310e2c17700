import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import spearmanr

from terrasift.methods.network.network import Network
from terrasift.methods.sensitivity import measures
from terrasift.methods.sensitivity.pixels import Pixels
from terrasift.methods.sensitivity.ranking import Ranking, agreement
from terrasift.methods.sensitivity.response import Response
from terrasift.methods.sensitivity.settings import Measure
from terrasift.progress import Progress

# Gevrey et al. 2003: logistic units in both layers, and no biases.
INWARD = np.array(
    [
        [-1.67624, 3.29022, 1.32466],
        [-0.51874, -0.22921, -0.25526],
        [-4.01764, 2.12486, -0.08168],
        [-1.75691, -1.44702, 0.58286],
    ]
)
OUTWARD = np.array([[4.57857, -0.48815, -5.73901, -2.65221]])
POINT = np.array([0.2, 0.5, 0.8])


def random_case(inputs=5, hidden=7, classes=3, count=150):
    random = np.random.default_rng(0)
    shapes = (hidden, inputs), hidden, (classes, hidden), classes
    network = Network(
        random.normal(size=inputs), random.uniform(1, 3, inputs), *(random.normal(0, 0.6, each) for each in shapes)
    )
    values = network.centre + network.spread * random.normal(size=(count, inputs))
    found, alone = probabilities(network, values), np.arange(count)
    labels = (found / found.mean(axis=0)).argmax(axis=1)  # so that every class occurs
    return network, Pixels(values, labels, alone, alone, random.uniform(1, 2, count), classes)


def probabilities(network, values):
    hidden = np.tanh((values - network.centre) / network.spread @ network.hidden_weights.T + network.hidden_bias)
    return softmax(hidden @ network.output_weights.T + network.output_bias, axis=1)


def errors(network, values, classes):
    return -np.log(probabilities(network, values)[np.arange(len(classes)), classes])


def slopes(network, values):
    """(inputs, pixels, classes), by central differences."""
    steps = 1e-6 * np.diag(network.spread)
    return np.array([probabilities(network, values + h) - probabilities(network, values - h) for h in steps]) / 2e-6


def measured(kind, network, pixels):
    return measures.measure(kind, network, pixels, np.random.default_rng(0), Progress())


def test_garson_check_values():
    np.testing.assert_allclose(100 * measures.garson(INWARD, OUTWARD)[:, 0], [47.61006, 40.71051, 11.67943], atol=1e-5)


def test_olden_check_values():
    np.testing.assert_allclose(measures.olden(INWARD, OUTWARD)[:, 0], [20.29541, 6.81960, 5.11255], atol=1e-5)


def test_tchaban_check_values():
    found = measures.tchaban(measures.olden(INWARD, OUTWARD), POINT[:, None], expit(OUTWARD @ expit(INWARD @ POINT)))
    np.testing.assert_allclose(found[:, 0], [8.48794, 7.13022, 8.55267], atol=1e-5)


def test_derivative_check_values():
    # logistic(a) = (1 + tanh(a/2))/2, and a logistic output is a softmax against a logit of 0.
    outward, bias = np.vstack([OUTWARD / 2, np.zeros(4)]), np.array([OUTWARD.sum() / 2, 0])
    network = Network(np.zeros(3), np.ones(3), INWARD / 2, np.zeros(4), outward, bias)
    found = Response(network, POINT[None]).derivatives(0)
    np.testing.assert_allclose(found[:, 0], [1.55564, -0.23444, 0.06674], atol=1e-5)


@pytest.mark.parametrize(("kind", "power"), [(Measure.RUCK, 1), (Measure.DIMOPOULOS, 2)])
def test_derivatives_match_finite_differences(kind, power):
    network, pixels = random_case()
    expected = np.average(np.abs(slopes(network, pixels.values)) ** power, axis=1, weights=pixels.weights)
    found = measured(kind, network, pixels)
    np.testing.assert_allclose(found, np.column_stack([expected.mean(axis=1), expected]), rtol=1e-6)


@pytest.mark.parametrize(("classes", "count"), [(2, 1), (4, 64), (9, 150)])
def test_error_rises_match_a_full_forward_pass(classes, count):
    network, pixels = random_case(classes=classes, count=count)
    shifts = np.random.default_rng(1).normal(size=(5, count))
    before = errors(network, pixels.values, pixels.classes)
    steps = zip(shifts, np.diag(network.spread), strict=True)
    expected = [errors(network, pixels.values + np.outer(*step), pixels.classes) - before for step in steps]
    found = Response(network, pixels.values).error_rises(shifts, pixels.classes)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_perturbation_overall_and_by_class():
    network, pixels = random_case()
    steps = [[pixels.values + sign * step for sign in (0.5, -0.5)] for step in np.diag(network.spread)]
    after = np.array([np.mean([errors(network, each, pixels.classes) for each in pair], axis=0) for pair in steps])
    rises = after - errors(network, pixels.values, pixels.classes)
    subsets = [pixels.classes >= 0, *(pixels.classes == k for k in range(3))]
    expected = np.transpose([np.average(rises, axis=1, weights=pixels.weights * each) for each in subsets])
    np.testing.assert_allclose(measured(Measure.PERTURBATION, network, pixels), expected, atol=1e-5)


def test_permutation_matches_plain_shuffling():
    network, pixels = random_case(count=5000)
    network.hidden_weights[:, 4] = 0
    expected, before = [], errors(network, pixels.values, pixels.classes)
    for band in range(5):
        shuffled = pixels.values.copy()
        shuffled[:, band] = np.roll(shuffled[:, band], 1)
        expected.append(np.average(errors(network, shuffled, pixels.classes) - before, weights=pixels.weights))
    np.testing.assert_allclose(measured(Measure.PERMUTATION, network, pixels)[:, 0], expected, rtol=0.15, atol=1e-9)


@pytest.mark.parametrize("kind", Measure)
def test_weight_that_all_classes_share_changes_no_measure(kind):
    network, pixels = random_case()
    before = measured(kind, network, pixels)
    network.output_weights[:, 0] += 3
    np.testing.assert_allclose(measured(kind, network, pixels), before, atol=1e-5)


def test_agreement_is_spearman_with_ties():
    rows = np.random.default_rng(0).integers(6, size=(3, 30)).astype(float)
    assert agreement(rows) == pytest.approx(spearmanr(rows, axis=1).statistic[np.triu_indices(3, 1)].mean())


def test_stability_predicts_the_agreement_of_two_means():
    random = np.random.default_rng(0)
    runs = random.normal(size=(800, 1)) + random.normal(size=(8, 800, 1))
    one, other = Ranking(runs[:4]), Ranking(runs[4:])
    assert one.stability == pytest.approx(spearmanr(one.overall, other.overall).statistic, abs=0.03)
