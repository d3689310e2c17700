"""Rules from arrays: 2 M pixels, 8 layers of 5 classes, support 1%, beside pyfim and mlxtend.

Every side finds the same rules of up to four items, unpruned. The peers' times leave out making their input formats.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor

import fim
import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth

from terrasift.methods.rules.mining import find_rules

from .harness import CORES, best_time, print_header, print_row
from .rules_problems import pose

PIXELS, LAYERS, CLASSES = 2_000_000, 8, 5


def layers(kinship: float) -> np.ndarray:
    """Each layer takes a common class on that share of the pixels, and a random one elsewhere."""
    random = np.random.default_rng(0)
    common = random.integers(0, CLASSES, PIXELS, np.uint8)
    noise = random.integers(0, CLASSES, (LAYERS, PIXELS), np.uint8)
    return np.where(random.random(noise.shape, np.float32) < kinship, common, noise)


def by_mlxtend(table: pd.DataFrame) -> int:
    rules = association_rules(fpgrowth(table, 0.01, max_len=4), min_threshold=0.6)
    return int((rules.consequents.map(len) == 1).sum())


def compare(name: str, codes: np.ndarray, pool: ThreadPoolExecutor, with_mlxtend: bool) -> None:
    counts = set()
    ours = best_time(lambda: counts.add(len(find_rules(pose(codes, pool, prune=False))[0])), 7)
    rows = (codes.T + CLASSES * np.arange(LAYERS)).tolist()
    eclat = best_time(lambda: counts.add(len(fim.eclat(rows, "r", supp=1, conf=60, zmin=2, zmax=4, mode="o"))), 2)
    print_row(name, ours, "pyfim's Eclat", eclat, 20)
    if with_mlxtend:
        table = pd.DataFrame((codes[:, None] == np.arange(CLASSES)[:, None]).reshape(-1, PIXELS).T)
        print_row(name, ours, "mlxtend's FP-growth", best_time(lambda: counts.add(by_mlxtend(table)), 1), 200)
    if len(counts) > 1:
        raise RuntimeError(f"The numbers of rules differ: {counts}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave mlxtend out")
    quick = parser.parse_args().quick
    print_header()
    with ThreadPoolExecutor(CORES) as pool:
        compare("Rules, related layers", layers(0.6), pool, not quick)
        compare("Rules, independent layers", layers(0), pool, False)


if __name__ == "__main__":
    main()
