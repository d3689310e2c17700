"""Permutation sensitivity and band selection on Indian Pines, beside scikit-learn."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.inspection import permutation_importance
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from terrasift.methods.network.network import Network
from terrasift.methods.sensitivity.measures import PERMUTATIONS, measure
from terrasift.methods.sensitivity.settings import Measure
from terrasift.progress import Progress

from .bands import run_on_pines, selected, tuned_svm
from .bands_agreement import public
from .harness import CORES, best_time, print_header, print_row, scratch_folder

COUNT = 20
TIMED_STEPS = 1, 4, 8, 14, 20
TIMED_CANDIDATES = 10


def compare_permutation(pixels):
    """One network, the same pixels and repeats. scikit-learn gets its better of one core and all; we use one."""
    pixels = pixels.standardised()
    values = pixels.values.astype(np.float32)
    peer = MLPClassifier((50,), "tanh", solver="lbfgs", alpha=1, max_iter=100, random_state=0)
    peer.fit(values, pixels.classes)
    (inward, outward), (thresholds, biases) = peer.coefs_, peer.intercepts_
    network = Network(np.zeros(pixels.bands), np.ones(pixels.bands), inward.T, thresholds, outward.T, biases)
    found = {}

    def own():
        found["own"] = measure(Measure.PERMUTATION, network, pixels, np.random.default_rng(0), Progress())[:, 0]

    def theirs(jobs):
        options = {"scoring": _log_likelihood, "n_repeats": PERMUTATIONS, "n_jobs": jobs, "random_state": 0}
        found["peer"] = permutation_importance(peer, values, pixels.classes, **options).importances_mean

    seconds = best_time(own, 5)
    peer_seconds = min(best_time(lambda: theirs(1), 2), best_time(lambda: theirs(CORES), 2))
    likeness = np.corrcoef(found["own"], found["peer"])[0, 1]
    print_row(f"Permutation, 200 bands (r = {likeness:.3f})", seconds, "permutation_importance", peer_seconds, 10)


def _log_likelihood(model, values, classes):
    """The stock "neg_log_loss" gives the same, but spends longer on checking its input than on the network."""
    return np.mean(np.log(model.predict_proba(values)[np.arange(len(classes)), classes]))


def compare_selection(pixels):
    folder = scratch_folder()
    run = run_on_pines(COUNT=COUNT, REDUCED=folder / "reduced.tif", REPORT=folder / "bands.html")
    peer = f"forward selection with an SVM, from {len(TIMED_STEPS) * TIMED_CANDIDATES} timed candidates,"
    seconds = forward_selection_time(pixels, selected(run))
    print_row(f"bandsensitivity, {COUNT} of 200 bands, whole command", run.seconds, peer, seconds, 10)


def forward_selection_time(pixels, good_bands):
    """SequentialFeatureSelector scores every candidate at every step by five folds. This times a sample of that.

    The bands already taken are good ones, on which an SVM converges soonest, and all cores share the candidates.
    """
    values, random = StandardScaler().fit_transform(pixels.values), np.random.default_rng(0)
    svm = tuned_svm(values[:, good_bands], pixels.classes).best_estimator_[-1]
    each, folds = [], KFold(5, shuffle=True, random_state=0)
    with Parallel(CORES) as parallel:
        for step in TIMED_STEPS:
            taken = random.permutation(good_bands)[: step - 1]
            trials = [values[:, [*taken, band]] for band in random.choice(pixels.bands, TIMED_CANDIDATES)]
            jobs = [delayed(cross_val_score)(svm, trial, pixels.classes, cv=folds) for trial in trials]
            each.append(best_time(lambda jobs=jobs: parallel(jobs), 1) / TIMED_CANDIDATES)
    steps = np.arange(1, COUNT + 1)
    return float(np.sum(np.interp(steps, TIMED_STEPS, each) * (pixels.bands + 1 - steps)))


def main():
    warnings.filterwarnings("ignore", module="sklearn")  # small classes, and L-BFGS stopping at its limit
    pixels = public("indian_pines")
    print_header()
    compare_permutation(pixels)
    compare_selection(pixels)


if __name__ == "__main__":
    main()
