"""The immune search, the simple genetic search and plain back-propagation, over ten seeds."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from terrasift.methods.network.settings import Optimiser, SearchSettings

from .harness import CORES
from .labelled import POLYGONS, load

SEEDS = 10
NAMES = {Optimiser.IMMUNE: "immune genetic", Optimiser.SIMPLE: "simple genetic", Optimiser.NONE: "none"}


def trial(training, test, settings, pool):
    start = time.process_time()
    network = training.train(settings, pool).network
    return time.process_time() - start, network.hidden, test.accuracy(network)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["statlog_landsat", "indian_pines"], help="sets with a test.tif")
    print(
        "| Set | Search | Mean | Deviation | Range | Seeds 0 to 4 | Hidden units | Processor time |\n"
        + "|---" * 8
        + "|"
    )
    with ThreadPoolExecutor(CORES) as pool:
        load(next(iter(POLYGONS))).train(SearchSettings(), pool)  # compile
        for name in parser.parse_args().sets:
            training, test = load(name), load(name, "test.tif")
            for optimiser, label in NAMES.items():
                trials = [trial(training, test, SearchSettings(optimiser, seed=seed), pool) for seed in range(SEEDS)]
                seconds, hidden, scores = np.transpose(trials)
                print(
                    f"| {name} | {label} | {scores.mean():.2f} | {scores.std(ddof=1):.2f} "
                    f"| {scores.min():.1f} to {scores.max():.1f} | {scores[:5].mean():.2f} "
                    f"| {hidden.mean():.0f} | {np.median(seconds):.1f} s |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
