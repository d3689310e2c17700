"""The parts of training: the gradient, L-BFGS, the operators on antibodies, and the splits."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import log_softmax

from terrasift.methods.network.antibody import Antigen, cross, inner_folds, mutate, random_weights, vaccinate
from terrasift.methods.network.backpropagation import back_propagate, make_batch, make_objective, padded, respond
from terrasift.methods.network.descent import descend
from terrasift.methods.network.spectral import inverse_cholesky
from terrasift.methods.network.splits import deal_folds, thin
from terrasift.progress import Progress


def plain_loss(weights, values, classes, shares, class_count, decay):
    inputs = values.shape[1]
    outward = weights[:, padded(inputs + 1) :][:, :class_count]
    logits = np.tanh(values @ weights[:-1, :inputs].T + weights[:-1, inputs]) @ outward[:-1] + outward[-1]
    entropy = -log_softmax(logits, axis=1)[np.arange(len(classes)), classes]
    return np.average(entropy, weights=shares) + decay / 2 * np.sum(weights**2)


def problem(samples, inputs, hidden, class_count):
    random = np.random.default_rng(0)
    values, shares = random.normal(size=(samples, inputs)), random.uniform(1, 3, samples)
    classes = (values @ random.normal(size=(inputs, class_count))).argmax(axis=1)
    start = 2 * random_weights(hidden, inputs, class_count, random)
    batch = make_batch(values, classes, shares, class_count)
    objective = make_objective(batch, np.full(start.shape, 0.02), np.ones(start.shape[1]))
    return (
        start,
        objective,
        lambda flat: plain_loss(flat.reshape(start.shape), values, classes, shares, class_count, 0.02),
    )


@pytest.mark.parametrize("shape", [(5, 1, 4, 2), (256, 3, 8, 4), (700, 9, 12, 7)])
def test_gradient_matches_finite_differences(shape):
    start, objective, reference = problem(*shape)
    gradient = np.empty_like(start)
    loss = back_propagate(start, objective, gradient)
    assert loss == pytest.approx(reference(start.astype(float)), rel=1e-5)
    assert gradient.ravel() == pytest.approx(approx_fprime(start.ravel().astype(float), reference, 1e-7), abs=1e-5)


def test_descent_reaches_the_minimum_that_scipy_finds():
    start, objective, reference = problem(100, 3, 4, 3)
    best = minimize(reference, start.ravel().astype(float), method="L-BFGS-B").fun
    assert reference(descend(objective, start, 200, Progress())) == pytest.approx(best, rel=1e-3)


@pytest.fixture
def ring():
    random = np.random.default_rng(0)
    values = random.normal(size=(600, 2))
    classes = (np.hypot(*values.T) > 1.2).astype(int)
    return Antigen(values, classes, np.ones(600), inner_folds(classes, np.arange(600), random), Progress())


def test_vaccination_helps(ring):
    random = np.random.default_rng(1)
    vaccine = ring.mature(ring.newborn(8, 0.01, random), 200)
    patient = ring.mature(ring.newborn(2, 0.01, random), 200)
    treated = vaccinate(patient, vaccine, ring, max_hidden=50)
    for before, after, donor, batch in zip(
        patient.weights, treated.weights, vaccine.weights, ring.training, strict=True
    ):
        assert any(np.array_equal(after[-2, :3], unit[:3]) for unit in donor)
        truth = batch.classes.ravel(), np.arange(batch.classes.size)
        old, new = (
            -log_softmax(respond(each, batch)[1], axis=0)[truth] @ batch.shares.ravel() for each in (before, after)
        )
        assert new < old
    assert ring.mature(treated, 40).accuracy > ring.mature(patient, 40).accuracy + 0.05
    assert vaccinate(patient, vaccine, ring, max_hidden=2).hidden == 2


def test_crossover_blends_size_decay_and_weights(ring):
    random = np.random.default_rng(0)
    own, mate = ring.newborn(2, 0.01, random), ring.newborn(10, 0.16, random)
    child = cross(own, mate, 0.25)
    assert (child.hidden, child.decay) == (4, pytest.approx(0.02))
    assert child.weights[:, :2] == pytest.approx(0.75 * own.weights[:, :2] + 0.25 * mate.weights[:, :2], abs=1e-6)
    assert np.array_equal(child.weights[:, 2:4], mate.weights[:, 2:4])


def test_mutation_keeps_within_bounds_and_spares_an_input(ring):
    random = np.random.default_rng(0)
    lineage = [ring.newborn(3, 0.03, random)]
    assert np.array_equal(mutate(lineage[0], 0, ring, 5, True, random).weights, lineage[0].weights)
    for _ in range(200):
        lineage.append(mutate(lineage[-1], 0.3, ring, 5, True, random))
    assert {antibody.hidden for antibody in lineage} == {1, 2, 3, 4, 5}
    assert {antibody.muted.sum() for antibody in lineage} == {0, 1}


def test_a_muted_input_has_no_weight(ring):
    antibody = replace(ring.newborn(3, 0.03, np.random.default_rng(0)), muted=np.array([False, True]))
    weights = ring.mature(antibody, 20).weights
    assert weights[:, :-1, 0].all()
    assert not weights[:, :, 1].any()


def test_thinning_spares_small_classes_and_keeps_the_proportions():
    classes = np.repeat([0, 1, 2], [1000, 10, 300])
    kept, weights = thin(classes, 210, np.random.default_rng(0))
    assert np.bincount(classes[kept]).tolist() == [100, 10, 100]
    assert np.bincount(classes[kept], weights) == pytest.approx([1000, 10, 300])
    assert len(thin(classes, 1310, np.random.default_rng(0))[0]) == 1310


def test_folds_keep_blocks_whole_and_every_class_in_training():
    blocks = np.repeat(np.arange(10) * 10**12, 3)
    classes = np.repeat([0, 0, 0, 0, 0, 0, 0, 1, 2, 2], 3)
    folds = deal_folds(classes, blocks, 5, np.random.default_rng(0))
    assert np.ptp(folds.reshape(10, 3), axis=1).max() == 0
    assert np.array_equal(folds == -1, classes == 1)
    assert all(set(classes[folds != fold]) == {0, 1, 2} for fold in range(5))


def test_inverse_cholesky_matches_lapack():
    matrix = np.cov(np.random.default_rng(0).normal(size=(6, 20)))
    assert inverse_cholesky(matrix, Progress()) == pytest.approx(np.linalg.inv(np.linalg.cholesky(matrix)))
