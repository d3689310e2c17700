"""Band selection on Indian Pines: a tuned SVM's accuracy on the test labels, with bands chosen on the training ones."""

import argparse
import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from .harness import CORES, data_folder, run_algorithm, scratch_folder
from .labelled import load

COUNTS = 10, 20
TUNINGS = (3, 1), (5, 3)  # folds and repeats. The luck of the SVM's own tuning is worth up to two points


def tuned_svm(values, classes, folds=3, repeats=1):
    grid = {"svc__C": [10, 100, 1000], "svc__gamma": np.array([0.1, 0.3, 1]) / values.shape[1]}
    splits = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=0)
    return GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=splits, n_jobs=CORES).fit(values, classes)


def run_on_pines(**parameters):
    folder = data_folder() / "indian_pines"
    files = {"INPUT": folder / "cube.tif", "LABELS": folder / "train.tif", "OUTPUT": scratch_folder() / "bands.csv"}
    return run_algorithm("bandsensitivity", files | parameters)


def selected(run):
    return [int(number) - 1 for number in run.results["SELECTED"].split(";")]


def linear_forward(values, classes, count):
    """Each step takes the band that adds most to a ridge fit of the classes."""
    standard = StandardScaler().fit_transform(values.astype(float))
    covariance = np.cov(standard.T) + 1e-3 * np.eye(values.shape[1])
    links = standard.T @ np.eye(classes.max() + 1)[classes] / len(classes)
    chosen = []
    for _ in range(count):
        gains = np.sum(links**2, axis=1) / np.maximum(np.diag(covariance), 1e-12)
        chosen.append(int(gains.argmax()))
        slopes = covariance[:, chosen[-1]] / covariance[chosen[-1], chosen[-1]]
        links = links - np.outer(slopes, links[chosen[-1]])
        covariance = covariance - np.outer(slopes, covariance[chosen[-1]])
    return chosen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_known_args()[0].seeds)
    warnings.filterwarnings("ignore", module="sklearn")  # one class has fewer pixels than there are folds
    training, test = load("indian_pines"), load("indian_pines", "test.tif")

    def report(label, bands):
        models = (tuned_svm(training.values[:, bands], training.classes, *tuning) for tuning in TUNINGS)
        scores = " | ".join(f"{model.score(test.values[:, bands], test.classes):.1%}" for model in models)
        print(f"| {label} | {len(bands)} | {scores} |", flush=True)

    print("| Bands chosen by | Bands | SVM tuned on 3 folds | On 5 folds, three times |\n|---|---|---|---|")
    report("keeping all", range(training.values.shape[1]))
    forest = RandomForestClassifier(random_state=0, n_jobs=CORES).fit(training.values, training.classes)
    for count in COUNTS:
        report("random-forest importance", np.argsort(-forest.feature_importances_)[:count])
        report("linear forward selection", linear_forward(training.values, training.classes, count))
    for count in (*COUNTS, 0):
        for seed in seeds:
            # The ranking has no part in the selection, so it gets the least work that it takes.
            run = run_on_pines(COUNT=count, SEED=seed, RUNS=2, OPTIMISER=2)
            report(f"TerraSift, COUNT {count}, seed {seed}", selected(run))


if __name__ == "__main__":
    main()
