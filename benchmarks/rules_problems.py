"""Problems for the rule miner, as arrays of class codes. The benchmarks and the tests share them."""

from concurrent.futures import Executor
from pathlib import Path

import numpy as np
from osgeo import gdal
from scipy.ndimage import gaussian_filter

from terrasift.methods.rules.counting import Counter
from terrasift.methods.rules.items import Items
from terrasift.methods.rules.layouts import Sample
from terrasift.methods.rules.mining import Mined, mine
from terrasift.methods.rules.problem import Problem
from terrasift.methods.rules.settings import RuleSettings
from terrasift.methods.rules.transactions import collapse
from terrasift.progress import Progress

STACKS = {
    "Landsat 5 and DEM": ("rstoolbox_landsat5/image.tif", "rstoolbox_landsat5/dem.tif"),
    "Sentinel-2, 13 bands": ("slovenia_s2/s2_2015-07-11.tif",),
}


def pose(codes: np.ndarray, threads: Executor, ordered=False, target=None, **settings) -> Problem:
    """`codes` is (attributes, rows) or (attributes, height, width)."""
    table = collapse(codes.reshape(len(codes), -1))
    items = Items.of(table.codes, table.codes.max(axis=1).astype(int) + 1, [ordered] * len(codes))
    return Problem(Counter(table, items), RuleSettings(**settings), target, threads, Progress())


def solve(codes: np.ndarray, problem: Problem) -> Mined:
    flat, spatial = codes.reshape(len(codes), -1), codes.ndim == 3
    y, x = np.indices(codes.shape[1:]).reshape(2, -1) if spatial else np.full((2, flat.shape[1]), np.nan)
    return mine(problem, Sample(flat, x, y, int(spatial)))


def spelt(problem: Problem, rules: np.ndarray) -> list[tuple]:
    """Each rule as (consequent, antecedent), an item being (attribute, first class, one past the last)."""
    items = list(
        zip(*(part.tolist() for part in (problem.items.attribute, problem.items.low, problem.items.high)), strict=True)
    )
    return [(items[rule[0]], frozenset(items[item] for item in rule[1:] if item)) for rule in rules.tolist()]


def fimi_table(path: Path) -> np.ndarray:
    """The mushroom and chess sets have one item for each attribute, in order."""
    return np.array([np.unique(column, return_inverse=True)[1] for column in np.loadtxt(path, int).T], np.uint8)


def quantile_classes(values: np.ndarray, classes: int = 5) -> np.ndarray:
    breaks = np.unique(np.quantile(values, np.arange(1, classes) / classes))
    return np.searchsorted(breaks, values, "right").astype(np.uint8)


def raster_stack(folder: Path, name: str) -> np.ndarray:
    with gdal.ExceptionMgr():
        arrays = [gdal.Open(str(folder / path)).ReadAsArray() for path in STACKS[name]]
    return np.array([quantile_classes(band) for array in arrays for band in array.reshape(-1, *array.shape[-2:])])


def independent_layers(seed: int, smoothness, count: int = 4, side: int = 128) -> np.ndarray:
    random = np.random.default_rng(seed)
    return np.array(
        [quantile_classes(gaussian_filter(random.normal(size=(side, side)), smoothness)) for _ in range(count)]
    )


def planted_table(seed: int, rows=20_000, attributes=100, classes=4, length=6, count=3, share=0.02):
    """Noise with `count` rules in it, and those rules as `spelt` gives them.

    A share of the rows is given each rule's conditions. Its consequent then holds in 95% of the rows that meet them.
    As many rows again get all conditions but one, so that every condition is needed.
    """
    random = np.random.default_rng(seed)
    codes, rules = random.integers(0, classes, (attributes, rows), np.uint8), []
    for chosen in random.permutation(attributes)[: count * length].reshape(count, length):
        values, lots = random.integers(0, classes, length), random.random(rows)
        codes[np.ix_(chosen[1:], lots < 2 * share)] = values[1:, None]
        spoilt = np.flatnonzero(lots < share)
        place = random.integers(1, length, len(spoilt))
        codes[chosen[place], spoilt] = (values[place] + 1) % classes
        applies = (codes[chosen[1:]] == values[1:, None]).all(axis=0)
        codes[chosen[0], applies & (random.random(rows) < 0.95)] = values[0]
        items = [(int(attribute), int(value), int(value) + 1) for attribute, value in zip(chosen, values, strict=True)]
        rules.append((items[0], frozenset(items[1:])))
    return codes, rules
