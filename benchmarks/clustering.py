"""Fuzzy C-means: one iteration beside scikit-fuzzy's, and what each improvement adds."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from terrasift.methods.fcm.choice import start_for
from terrasift.methods.fcm.clusters import Clusters, nearest
from terrasift.methods.fcm.fitting import fit
from terrasift.methods.fcm.neighbourhood import Neighbourhood, measure_noise
from terrasift.methods.fcm.points import Points
from terrasift.methods.fcm.settings import MOST_CHOSEN, ClusterSettings, FitSettings
from terrasift.methods.fcm.start import thumbnail
from terrasift.progress import Progress

from .harness import CORES, best_time, data_folder, print_header, print_row, run_algorithm, scratch_folder
from .noisy import COLOURS, fields, picture, wrong_share

SIDE = 400
SEEDS = 3


class Parts(NamedTuple):
    thumbnail: bool = False  # without it, the start is pixels drawn at random
    counts: bool = False
    radius: bool = False
    separation: float = 0.0
    passes: int = 0  # of the neighbourhood term


ALL = Parts(True, True, True, FitSettings.separation, Neighbourhood.passes)
STEPS = {
    "Classic, from random pixels": Parts(),
    "+ thumbnail start": Parts(True),
    "+ distinct colours": Parts(True, True),
    "+ cluster radius": Parts(True, True, True),
    "+ separation": ALL._replace(passes=0),
    "+ neighbourhood, one pass": ALL._replace(passes=1),
    "+ second pass (improved)": ALL,
    "Improved, without radius": ALL._replace(radius=False),
    "Improved, without distinct colours": ALL._replace(counts=False),
    "Improved, separation 0": ALL._replace(separation=0),
    "Improved, separation 0.35": ALL._replace(separation=0.35),
    "Improved, separation 1": ALL._replace(separation=1),
}


def iteration() -> None:
    import skfuzzy

    random, iterations = np.random.default_rng(0), 20
    values, start = random.random((3, 1_000_000), np.float32), random.random((10, 3))
    memberships = Clusters(start, np.zeros(10)).memberships(values)

    def peer(count: int) -> float:
        return best_time(lambda: skfuzzy.cmeans(values, 10, 2, 0, count, init=memberships), 2)

    # Its set-up is taken off, while ours is counted.
    peer_seconds = (peer(4) - peer(1)) / 3
    settings = FitSettings(tolerance=0, max_iterations=iterations).classic()
    with ThreadPoolExecutor(CORES) as threads:
        seconds = best_time(lambda: fit(Points.of(values), start, settings, threads), 5) / iterations
    print_header()
    print_row(
        "One classic iteration: 1 M distinct pixels, 3 bands, 10 clusters", seconds, "scikit-fuzzy", peer_seconds, 50
    )


def scenes(seed: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    six, small = fields(SIDE, seed=seed), fields(SIDE, 3, seed)
    small[50:60, 50:62], small[200:215, 100:120] = 3, 4
    return {
        "σ = 25": (picture(six, 25, seed=seed), six),
        "σ = 40": (picture(six, 40, seed=seed), six),
        "σ = 10, 5% specks": (picture(six, 10, 0.05, seed), six),
        "σ = 15, two small classes": (picture(small, 15, seed=seed), small),
    }


def cluster(values: np.ndarray, count: int, parts: Parts, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's cluster, and the centres."""
    values, says, steps = values.astype(np.float32), None, None
    differences = (np.diff(values[:, :100], axis=axis).reshape(len(values), -1) for axis in (2, 1))
    noise = measure_noise(*differences, values[:, ::4].var(axis=(1, 2)).sum())
    variances = noise.variances
    if parts.passes:
        near, halo = Neighbourhood(ClusterSettings.alpha, noise, parts.passes), (parts.passes,) * 2
        values, says = near.filter(np.pad(values, ((0, 0), halo, halo), constant_values=np.nan))
        says, steps, variances = says.ravel(), near.steps, near.variances
    values = values.reshape(len(values), -1)
    points = Points.of(values, says).distinct(steps) if parts.counts else Points.of(values, says)
    settings = FitSettings(radius=parts.radius, separation=parts.separation)
    if parts.thumbnail:
        small = thumbnail(points, MOST_CHOSEN, seed)
        start = start_for(small, count, settings, variances.sum(), 1, Progress())
    else:
        start = np.random.default_rng(seed).choice(values.T, count, replace=False)
    clusters = fit(points, start, settings)
    return clusters.assign(values).labels, clusters.centres


def improvements() -> None:
    trials = [scenes(seed) for seed in range(SEEDS)]
    cluster(trials[0]["σ = 25"][0], 6, ALL, 0)  # compiles
    print(f"\nWrong pixels (and the worst centre's error in grey levels): means of {SEEDS} synthetic pictures each\n")
    print(f"| Parts | {' | '.join(trials[0])} | Time on one core |\n" + "|---" * (len(trials[0]) + 2) + "|")
    for label, parts in STEPS.items():
        cells, seconds = [], []
        for name in trials[0]:
            scores = []
            for seed, trial in enumerate(trials):
                values, truth = trial[name]
                began = time.perf_counter()
                labels, centres = cluster(values, truth.max() + 1, parts, seed)
                seconds.append(time.perf_counter() - began)
                scores.append((wrong_share(labels, truth), nearest(COLOURS[: len(centres)].T, centres)[1].max() ** 0.5))
            cells.append("{:.2%} ({:.1f})".format(*np.mean(scores, axis=0)))
        print(f"| {label} | {' | '.join(cells)} | {1000 * np.mean(seconds):.0f} ms |", flush=True)


def real_scenes() -> None:
    folder = data_folder()
    gdal.UseExceptions()
    print("\n| Scene | Clusters | Classic: right | Improved: right |\n|---|---|---|---|")
    for image, reference in ("indian_pines/cube", "indian_pines/gt"), ("nc_landsat7/image", "nc_landsat7/landclass96"):
        output, shares = scratch_folder() / "clusters.tif", []
        for variant in 1, 0:
            parameters = {"INPUT": folder / f"{image}.tif", "CLUSTERS": 16, "VARIANT": variant, "OUTPUT": output}
            run_algorithm("fuzzycluster", parameters)
            clusters, classes = (gdal.Open(str(path)).ReadAsArray() for path in (output, folder / f"{reference}.tif"))
            known = (clusters > 0) & (classes > 0)
            counts = np.histogram2d(clusters[known], classes[known], np.arange(20))[0]
            shares.append(f"{counts.max(axis=1).sum() / known.sum():.1%}")  # each cluster takes its commonest class
        print(f"| {image.partition('/')[0]} | 16 | {' | '.join(shares)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["iteration", "improvements", "real_scenes"])
    only = parser.parse_args().only
    for benchmark in iteration, improvements, real_scenes:
        if only in (None, benchmark.__name__):
            benchmark()


if __name__ == "__main__":
    main()
