"""One training with its search, beside scikit-learn's grid search over the size and decay of an MLP."""

import warnings
from concurrent.futures import ThreadPoolExecutor

from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from terrasift.methods.network.settings import SearchSettings

from .harness import CORES, best_time, print_header, print_row
from .labelled import load

GRID = {"hidden_layer_sizes": [(10,), (25,), (50,)], "alpha": [0.1, 1, 10]}


def compare(name, pool):
    data, test = load(name), load(name, "test.tif")
    trainings = []
    seconds = best_time(lambda: trainings.append(data.train(SearchSettings(), pool)), repeats=2)
    scaler = StandardScaler().fit(data.values)
    network = MLPClassifier(activation="tanh", solver="lbfgs", random_state=0)
    search = GridSearchCV(network, GRID, cv=GroupKFold(3), n_jobs=CORES)
    peer_seconds = best_time(lambda: search.fit(scaler.transform(data.values), data.classes, groups=data.groups), 2)
    own, peer = test.accuracy(trainings[0].network), 100 * search.score(scaler.transform(test.values), test.classes)
    print_row(f"Training on {name} ({own:.1f}% right)", seconds, f"grid search ({peer:.1f}%)", peer_seconds, 2)


def main():
    warnings.filterwarnings("ignore", module="sklearn")  # L-BFGS stops at its iteration limit
    print_header()
    with ThreadPoolExecutor(CORES) as pool:
        for name in ("statlog_landsat", "indian_pines"):
            compare(name, pool)


if __name__ == "__main__":
    main()
