"""The rule miner on arrays, against mlxtend and plain counting."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import apriori, association_rules

from benchmarks.rules_problems import (
    fimi_table,
    independent_layers,
    planted_table,
    pose,
    raster_stack,
    solve,
    spelt,
)
from terrasift.errors import Refusal
from terrasift.methods.rules import archive, exhaustive, places
from terrasift.methods.rules.binning import automatic_breaks
from terrasift.methods.rules.keys import KeyIndex
from terrasift.methods.rules.layouts import curve_order
from terrasift.methods.rules.mining import find_rules
from terrasift.methods.rules.settings import Binning, Search
from terrasift.methods.rules.transactions import collapse, merge

POOL = ThreadPoolExecutor(2)
MEASURES = "support", "confidence", "lift", "leverage", "conviction"


def measured(problem, rules):
    values = np.column_stack([getattr(rules, name) for name in MEASURES])
    return dict(zip(spelt(problem, rules.items), values, strict=True))


def by_mlxtend(codes, support, confidence, lift, length):
    items = [(a, int(value), int(value) + 1) for a, own in enumerate(codes) for value in np.unique(own)]
    table = pd.DataFrame(np.column_stack([codes[a].ravel() == value for a, value, _ in items]))
    frequent = apriori(table, support - 1e-9, max_len=length, low_memory=True)
    if frequent.empty:
        return {}
    rules = association_rules(frequent, min_threshold=confidence - 1e-9)
    rules = rules[(rules.consequents.map(len) == 1) & (rules.lift >= lift - 1e-9)]
    sides = zip(rules.consequents, rules.antecedents, rules[list(MEASURES)].to_numpy(), strict=True)
    return {(items[min(y)], frozenset(items[each] for each in x)): values for y, x, values in sides}


def assert_as_mlxtend(codes, support=0.01, confidence=0.6, lift=1.0, length=4):
    limits = {"min_support": support, "min_confidence": confidence, "min_lift": lift, "max_length": length}
    problem = pose(codes, POOL, prune=False, search=Search.EXHAUSTIVE, **limits)
    rules = find_rules(problem)[0]
    ours, theirs = measured(problem, rules), by_mlxtend(codes, support, confidence, lift, length)
    assert len(rules) == len(ours) and ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[rule] for rule in theirs], list(theirs.values()), rtol=1e-9, atol=1e-12)
    return len(ours)


def has(codes, *items):
    return np.all([(codes[a] >= low) & (codes[a] < high) for a, low, high in items], axis=0)


def related(seed, attributes=4, rows=400, classes=4):
    random = np.random.default_rng(seed)
    noise = random.integers(0, classes, (attributes, rows), np.uint8)
    return np.where(random.random(noise.shape) < 0.5, noise[0], noise)


@given(
    st.integers(0, 1000),
    st.integers(2, 6),
    st.sampled_from([1, 10, 50, 200]),
    st.integers(1, 4),
    st.sampled_from([0.02, 0.1, 0.3]),
    st.sampled_from([0.2, 0.5, 0.6, 1.0]),
    st.sampled_from([0, 1, 1.25]),
    st.integers(2, 5),
)
def test_random_tables_give_mlxtends_rules(seed, attributes, rows, classes, support, confidence, lift, length):
    assert_as_mlxtend(related(seed, attributes, rows, classes), support, confidence, lift, length)


def test_mushroom_gives_mlxtends_rules(data):
    assert assert_as_mlxtend(fimi_table(data / "fimi/mushroom.dat"), support=0.3) > 3000


def test_a_raster_stack_gives_mlxtends_rules(data):
    assert assert_as_mlxtend(raster_stack(data, "Landsat 5 and DEM")[:, ::4, ::4], support=0.03) > 500


@pytest.mark.parametrize(("rows", "target"), [(300, None), (300, 1), (60_000, None)])
def test_threshold_rules_are_those_of_plain_counting(rows, target):
    codes = related(1, attributes=3, rows=rows)
    spans = [(0, 1), (1, 2), (2, 3), (3, 4), (0, 2), (0, 3), (1, 4), (2, 4)]
    items, expected = [(a, *span) for a in range(3) for span in spans], {}
    for y, *x in itertools.chain(*(itertools.permutations(items, length) for length in (2, 3))):
        if len({y[0], *(item[0] for item in x)}) > len(x) and target in (None, y[0]) and x == sorted(x):
            applies, holds = has(codes, *x).sum(), has(codes, y, *x).sum()
            if 100 * holds >= rows and 5 * holds >= 3 * applies and holds * rows >= applies * has(codes, y).sum():
                expected[y, frozenset(x)] = applies, holds
    problem = pose(codes, POOL, ordered=True, target=target, prune=False)
    rules = find_rules(problem)[0]
    assert dict(zip(spelt(problem, rules.items), zip(rules.applies, rules.holds, strict=True), strict=True)) == expected


def test_tables_and_bitmaps_count_alike_beyond_32_bits():
    table = collapse(related(2))
    problem = pose(table.codes, POOL, ordered=True)
    counter = type(problem.counter)(table._replace(counts=table.counts * 3_000_000_001), problem.items)
    first = problem.items.first_item
    family = np.array(list(itertools.product(range(first[0], first[1]), range(first[1], first[2]))))
    by_table = counter._from_table(family, 2)
    np.testing.assert_array_equal(by_table, counter.with_each_item(family, 2))
    assert by_table[0, 0] == 3_000_000_001 * int((related(2)[:3] == 0).all(axis=0).sum())


def test_a_missing_key_is_missed_at_every_size():
    index = KeyIndex()
    for key in range(1, 50):
        assert index.add(np.uint64([key])) == [key - 1] and index.find(np.uint64([99])) == [-1]


@pytest.mark.parametrize("attributes", [3, 40])
def test_collapsing_keeps_every_row(attributes):
    codes = np.tile(related(3, attributes), 3)
    table = merge([collapse(codes[:, :500]), collapse(codes[:, 500:])])
    rows, counts = np.unique(codes, axis=1, return_counts=True)
    order = np.lexsort(table.codes[::-1])
    assert (table.codes[:, order] == rows).all() and (table.counts[order] == counts).all()


@pytest.mark.parametrize("search", [Search.ADAPTIVE, Search.TRADITIONAL])
def test_genetic_searches_report_exact_counts(search):
    codes = related(4, attributes=6)
    problem = pose(codes, POOL, ordered=True, prune=False, search=search, generations=8)
    rules = find_rules(problem)[0]
    assert len(set(spelt(problem, rules.items))) == len(rules) > 50
    for (y, x), applies, holds in zip(spelt(problem, rules.items[:500]), rules.applies, rules.holds, strict=False):
        assert (applies, holds) == (has(codes, *x).sum(), has(codes, y, *x).sum())
        assert holds >= max(4, 0.6 * applies - 1e-9) and len({y[0], *(item[0] for item in x)}) == len(x) + 1


def shared_rules(codes):
    problems = [pose(codes, POOL, codes.ndim == 3, search=search) for search in (Search.EXHAUSTIVE, Search.ADAPTIVE)]
    best, found = (set(spelt(problem, solve(codes, problem).rules.items)) for problem in problems)
    assert len(best) == 100
    return len(best & found)


def test_adaptive_search_finds_the_best_rules_of_a_random_table():
    assert shared_rules(related(5, attributes=10, classes=3)) >= 99


def test_adaptive_search_finds_the_best_rules_of_real_data(data):
    assert shared_rules(fimi_table(data / "fimi/mushroom.dat")) >= 99
    assert shared_rules(raster_stack(data, "Landsat 5 and DEM")) >= 99


def test_a_wide_problem_is_evolved_and_its_planted_rules_found():
    codes, planted = planted_table(0, rows=6000, share=0.04)
    problem = pose(codes, POOL, max_length=6, generations=25)
    mined = solve(codes, problem)
    assert mined.search is Search.ADAPTIVE
    assert set(planted) <= set(spelt(problem, mined.rules.items[mined.reliable]))


@pytest.mark.parametrize("smoothness", [0, 4, 16, (1, 16)])
def test_independent_layers_give_no_reliable_rule(smoothness):
    stacks = [independent_layers(seed, smoothness, count=3, side=96) for seed in range(100, 120)]
    mined = [solve(codes, pose(codes, POOL, ordered=True)) for codes in stacks]
    assert sum(each.reliable.any() for each in mined) <= 1
    assert smoothness == 0 or any(len(each.rules) for each in mined)


def test_pruning_leaves_the_planted_threshold_rule_alone():
    random = np.random.default_rng(0)
    codes = random.integers(0, 5, (4, 20_000), np.uint8)
    planted = (3, 1, 2), frozenset({(0, 3, 5), (1, 0, 2)})
    codes[3] = random.random(20_000) < np.where(has(codes, *planted[1]), 0.9, 0.1)
    problem = pose(codes, POOL, ordered=True, target=3)
    rules = spelt(problem, solve(codes, problem).rules.items)
    assert rules[0] == planted and [rule for rule in rules if rule[0] == planted[0]] == [planted]


def test_too_many_itemsets_are_refused_or_evolved(monkeypatch):
    monkeypatch.setattr(exhaustive, "MOST_ITEMSETS", 100)
    with pytest.raises(Refusal, match="Turn PRUNE on"):
        find_rules(pose(related(0), POOL, prune=False))
    with pytest.raises(Refusal, match="Set SEARCH to automatic"):
        find_rules(pose(related(0), POOL, search=Search.EXHAUSTIVE))
    assert find_rules(pose(related(0), POOL, generations=2))[1] is Search.ADAPTIVE


def test_a_full_archive_keeps_its_best(monkeypatch):
    problem = pose(related(0), POOL, ordered=True, search=Search.ADAPTIVE, generations=15)
    whole = find_rules(problem)[0]
    monkeypatch.setattr(archive, "MOST_RULES", 100)
    bounded = find_rules(problem)[0]
    assert len(bounded) <= 100 < len(whole) and bounded.information.max() == whole.information.max()


def test_areas_follow_each_row():
    codes, areas = related(6), np.r_[np.full(200, 9.0), np.random.default_rng(0).integers(1, 99, 200)]
    problem = pose(codes, POOL, prune=False)
    rules = find_rules(problem)[0]
    expected = [areas[has(codes, y, *x)].sum() for y, x in spelt(problem, rules.items)]
    np.testing.assert_allclose(places.measure(codes, areas, problem.items, rules.items)[3], expected)


def test_the_curve_steps_to_a_neighbour():
    y, x = np.indices((16, 16)).reshape(2, -1)
    order = curve_order(x, y)
    assert (np.abs(np.diff(x[order])) + np.abs(np.diff(y[order])) == 1).all()


def test_breaks():
    even = np.arange(1000.0)
    assert automatic_breaks(even, 4, Binning.QUANTILE) == (250, 500, 750)
    assert automatic_breaks(np.array([0, 1, 2, 3, 100.0]), 4, Binning.EQUAL_INTERVAL) == (25, 50, 75)
    low, high = automatic_breaks(np.r_[even[:100], 500 + even[:10], 900 + even[:50]], 3, Binning.NATURAL_BREAKS)
    assert 99 < low <= 500 and 509 < high <= 900
    mostly_zero = np.r_[np.zeros(7000), 1 + even[:900]]
    assert np.allclose(automatic_breaks(mostly_zero, 4, Binning.QUANTILE), (1, 301, 601), atol=6)
    assert automatic_breaks(np.float32([0.1, 0.3, 0.3]), 5, Binning.QUANTILE) == (0.3,)
