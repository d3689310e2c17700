"""Accuracy beside scikit-learn's classifiers, on the same five folds of whole polygons or spatial blocks."""

import argparse
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from terrasift.methods.network.settings import SearchSettings
from terrasift.methods.network.validation import cross_validate, outer_folds
from terrasift.progress import Progress

from .harness import CORES
from .labelled import POLYGONS, RASTERS, load

TUNING_SAMPLES = 2000


def forest(values, classes, blocks, seed):
    return RandomForestClassifier(random_state=seed).fit(values, classes)


def svm(values, classes, blocks, seed):
    few = np.random.default_rng(seed).permutation(len(classes))[:TUNING_SAMPLES]
    grid = {"C": [1, 10, 100], "gamma": np.array([0.2, 1, 5]) / values.shape[1]}
    search = GridSearchCV(SVC(), grid, cv=GroupKFold(3), refit=False)
    return SVC(**search.fit(values[few], classes[few], groups=blocks[few]).best_params_).fit(values, classes)


def perceptron(values, classes, blocks, seed):
    return MLPClassifier(random_state=seed).fit(values, classes)


def peer_accuracy(fit, data, seed, pool):
    folds = outer_folds(data.classes, data.blocks, seed)

    def right(fold):
        seen = folds != fold
        values = StandardScaler().fit(data.values[seen]).transform(data.values)
        model = fit(values[seen], data.classes[seen], data.blocks[seen], seed)
        return np.sum(model.predict(values[~seen]) == data.classes[~seen])

    return 100 * sum(pool.map(right, range(folds.max() + 1))) / np.sum(folds >= 0)


def own_accuracy(data, seed, pool):
    arrays = data.values, data.classes, data.groups, data.blocks
    predicted = cross_validate(*arrays, data.class_count, SearchSettings(seed=seed), Progress(), pool).predicted
    return 100 * np.mean((predicted == data.classes)[predicted >= 0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(POLYGONS | RASTERS))
    warnings.filterwarnings("ignore", module="sklearn")  # the default MLP stops at its iteration limit
    print("| Set | Splits | TerraSift | Random forest | Tuned SVM | MLP | Lead on the best |")
    print("|---" * 7 + "|")
    with ThreadPoolExecutor(CORES) as pool:
        for name in parser.parse_args().sets:
            data = load(name)
            seeds = range(10 if name in POLYGONS else 1)  # with few polygons, the split matters more
            own = np.mean([own_accuracy(data, seed, pool) for seed in seeds])
            peers = [np.mean([peer_accuracy(fit, data, s, pool) for s in seeds]) for fit in (forest, svm, perceptron)]
            scores = " | ".join(f"{score:.1f}" for score in (own, *peers))
            print(f"| {name} | {len(seeds)} | {scores} | {own - max(peers):+.1f} |", flush=True)


if __name__ == "__main__":
    main()
