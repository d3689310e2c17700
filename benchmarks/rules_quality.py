"""How much of the exhaustive list the adaptive search finds, and how often chance passes for a reliable rule."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from terrasift.methods.rules.settings import Search

from .harness import CORES, data_folder
from .rules_problems import STACKS, fimi_table, independent_layers, planted_table, pose, raster_stack, solve, spelt

TRIALS = 20


def listed(codes: np.ndarray, pool: ThreadPoolExecutor, **settings) -> set:
    problem = pose(codes, pool, ordered=codes.ndim == 3, **settings)
    return set(spelt(problem, solve(codes, problem).rules.items))


def recall(pool: ThreadPoolExecutor) -> None:
    sets = {name: fimi_table(data_folder() / "fimi" / f"{name}.dat") for name in ("mushroom", "chess")}
    sets |= {name: raster_stack(data_folder(), name) for name in STACKS}
    sets["Random table"] = np.random.default_rng(0).integers(0, 3, (10, 500), np.uint8)
    print("| Input | Exhaustive list | Adaptive finds | Traditional finds |\n" + "|---" * 4 + "|")
    for name, codes in sets.items():
        best = listed(codes, pool, search=Search.EXHAUSTIVE)
        found = [len(best & listed(codes, pool, search=search)) for search in (Search.ADAPTIVE, Search.TRADITIONAL)]
        print(f"| {name} | {len(best)} | {found[0]} | {found[1]} |", flush=True)


def wide(pool: ThreadPoolExecutor) -> None:
    codes, planted = planted_table(0)
    start = time.perf_counter()
    found = len(set(planted) & listed(codes, pool, max_length=6))
    print(f"\n100 attributes: {found} of {len(planted)} planted rules in {time.perf_counter() - start:.0f} s\n")


def false_alarms(pool: ThreadPoolExecutor) -> None:
    print("| Smoothing, in pixels | Trials with a reliable rule |\n|---|---|")
    for smoothness in 0, 3, 8, 20, 40, (1, 24):
        stacks = (independent_layers(seed, smoothness) for seed in range(TRIALS))
        alarms = sum(solve(codes, pose(codes, pool, ordered=True)).reliable.any() for codes in stacks)
        print(f"| {smoothness} | {alarms} of {TRIALS} |", flush=True)


def main() -> None:
    with ThreadPoolExecutor(CORES) as pool:
        recall(pool)
        wide(pool)
        false_alarms(pool)


if __name__ == "__main__":
    main()
