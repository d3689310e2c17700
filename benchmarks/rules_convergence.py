"""The paper's comparison: how often and how soon each genetic search finds a rule of the greatest fitness."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from terrasift.methods.rules.evolution import Evolution
from terrasift.methods.rules.exhaustive import count_exhaustively
from terrasift.methods.rules.problem import Problem

from .harness import CORES, data_folder
from .rules_problems import planted_table, pose, raster_stack

EVALUATIONS = 20_000
SEARCHES = {
    "traditional": {"adaptive": False, "enhanced": False},
    "adaptive, as in the paper": {"adaptive": True, "enhanced": False},
    "adaptive, as shipped": {"adaptive": True, "enhanced": True},
}


def fittest(problem: Problem) -> np.ndarray:
    rules = count_exhaustively(problem)
    fitness = rules.fitness(problem.settings)
    return rules.items[fitness == fitness.max()]


def evaluations_needed(problem: Problem, goals: np.ndarray, seed: int, search: dict) -> float:
    evolution = Evolution(replace(problem, settings=replace(problem.settings, seed=seed)), **search)
    while evolution.evaluations <= EVALUATIONS:
        if evolution.archive.has(goals).any():
            return evolution.evaluations
        evolution.advance()
    return np.inf


def compare(name: str, problem: Problem, runs: int) -> None:
    """Evaluations per success count what failed runs spent too, so a search gains nothing by failing."""
    goals, baseline = fittest(problem), None
    for label, search in SEARCHES.items():
        needed = np.array([evaluations_needed(problem, goals, seed, search) for seed in range(runs)])
        converged = np.isfinite(needed).sum()
        cost = np.minimum(needed, EVALUATIONS).sum() / converged if converged else np.inf
        baseline = baseline or cost
        median = f"{np.median(needed):,.0f}".replace("inf", f"over {EVALUATIONS:,}")
        print(
            f"| {name} | {label} | {converged} of {runs} | {median} | {cost:,.0f} | {cost / baseline:.2f} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    print(
        "| Problem | Search | Converged | Median evaluations | Evaluations per success | Ratio |\n" + "|---" * 6 + "|"
    )
    with ThreadPoolExecutor(CORES) as pool:
        codes, _ = planted_table(0, rows=4000, attributes=16, length=4, count=1, share=0.05)
        compare("Planted, 16 attributes", pose(codes, pool, prune=False), runs)
        codes = raster_stack(data_folder(), "Landsat 5 and DEM")
        compare("Landsat 5, height from 7 bands", pose(codes, pool, True, 7, prune=False), runs)


if __name__ == "__main__":
    main()
