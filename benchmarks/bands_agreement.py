"""How well band rankings repeat from seed to seed: with and without the genetic search, and for each measure."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from terrasift.methods.network.settings import Optimiser
from terrasift.methods.sensitivity.pixels import Pixels
from terrasift.methods.sensitivity.ranking import agreement, rank_bands
from terrasift.methods.sensitivity.settings import Measure, SensitivitySettings
from terrasift.progress import Progress

from .bands_cubes import KINDS, NOISE, planted
from .harness import CORES
from .labelled import load

SETS = "indian_pines", "statlog_landsat", "slovenia_s2"


def public(name):
    data = load(name)
    return Pixels(data.values, data.classes, data.groups, data.blocks, np.ones(len(data.classes)), data.class_count)


def ranked(pixels, pool, seed=0, optimiser=Optimiser.IMMUNE, **settings):
    search = replace(SensitivitySettings.search, seed=seed, optimiser=optimiser)
    return rank_bands(pixels, SensitivitySettings(search=search, **settings), Progress(), pool)


def compare_searches(pool, measure):
    print("| Set | Search | Single runs | Runs averaged | Three seeds: mean | Least | STABILITY |\n" + "|---" * 7 + "|")
    for name in SETS:
        pixels = public(name)
        for optimiser in Optimiser.IMMUNE, Optimiser.NONE:
            rankings = [ranked(pixels, pool, seed, optimiser, measure=measure) for seed in range(3)]
            single = agreement(np.concatenate([each.runs[:, :, 0] for each in rankings]))
            pairs = spearmanr([each.overall for each in rankings], axis=1).statistic[np.triu_indices(3, 1)]
            runs = ", ".join(str(len(each.runs)) for each in rankings)
            figures = pairs.mean(), pairs.min(), np.mean([each.stability for each in rankings])
            print(f"| {name} | {optimiser.name.lower()} | {single:.3f} | {runs} |", _cells(figures), flush=True)


def compare_measures(pool):
    """On synthetic pixels, the chance that a useful band outranks a noise band. On Indian Pines, four runs each."""
    pines = public(SETS[0])
    noise = 1 / np.diag(np.linalg.inv(np.corrcoef(pines.values.T)))  # what no other band predicts
    print(f"| Measure | {' | '.join(KINDS)} | STABILITY | Noisiest 40 in the top 40 |\n" + "|---" * 7 + "|")
    for measure in Measure:
        areas = []
        for kind in KINDS:
            values, classes, sources = planted(kind)
            alone = np.arange(len(classes))
            pixels = Pixels(values, classes, alone, alone, np.ones(len(classes)), classes.max() + 1)
            areas.append(roc_auc_score(sources != NOISE, ranked(pixels, pool, measure=measure, runs=4).overall))
        ranking = ranked(pines, pool, measure=measure, runs=4)
        noisy = np.sum(ranking.ranks[np.argsort(-noise)[:40]] <= 40)
        print(f"| {measure.name.title()} |", _cells([*areas, ranking.stability]), f"{noisy} |", flush=True)


def _cells(figures):
    return " ".join(f"{figure:.3f} |" for figure in figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["searches", "measures"])
    parser.add_argument("--measure", choices=Measure.__members__, default=SensitivitySettings.measure.name)
    given = parser.parse_args()
    with ThreadPoolExecutor(CORES) as pool:
        if given.only != "measures":
            compare_searches(pool, Measure[given.measure])
            print()
        if given.only != "searches":
            compare_measures(pool)


if __name__ == "__main__":
    main()
