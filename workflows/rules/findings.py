"""The rules found, with how steadily and where each holds. Rasters and features share these steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geodata.blocks import Work
from ...methods.rules.counting import Counter
from ...methods.rules.items import Items
from ...methods.rules.layouts import Sample
from ...methods.rules.measures import JUST, Rules
from ...methods.rules.mining import mine
from ...methods.rules.problem import Problem, slices
from ...methods.rules.settings import RuleSettings, Search
from ...methods.rules.transactions import Transactions
from .attributes import Attribute, items_of
from .focus import Condition

ZONES = 6  # spatial blocks along each side of the area mined
_RULES_AT_ONCE = 20_000
_SAMPLED_HITS = 600  # of a rule with the least support
_SAMPLE_ROWS = 60_000, 400_000
_SAMPLE_CLASSES = 3e7  # rows × classes, which sets the size of its bitmaps

# Gives, for pieces of the area, each piece's zone and `places.measure` of the rules there.
Measure = Callable[[Items, np.ndarray, Work], Iterable[tuple[int, np.ndarray]]]


@dataclass(frozen=True)
class Study:
    """What is mined."""

    attributes: Sequence[Attribute]
    target: int | None
    focus: Sequence[Condition]
    transactions: Transactions  # of all `total`, or of the sample where those would not fit in memory
    total: int
    sample: Sample
    sectors: np.ndarray | None  # for each zone, its ninth of the map, from the north-west by rows
    has_area: bool
    south_up: bool = False  # the sample is of a raster whose first row is its southernmost


@dataclass(frozen=True)
class Findings:
    study: Study
    settings: RuleSettings
    items: Items
    search: Search
    rules: Rules
    reliable: np.ndarray
    stability: np.ndarray
    hectares: np.ndarray  # where each rule holds; NaN without a ground scale
    sector_shares: np.ndarray  # (rules, 9)

    @property
    def sampled(self) -> bool:
        return self.study.transactions.total < self.study.total


def sample_size(settings: RuleSettings, attributes: Sequence[Attribute]) -> int:
    wanted = np.clip(_SAMPLED_HITS / max(settings.min_support, 1e-9), *_SAMPLE_ROWS)
    return int(min(wanted, _SAMPLE_CLASSES / sum(len(attribute.classes) for attribute in attributes)))


def sectors_of(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For the zones' centres in map coordinates."""
    east, south = (np.minimum(3 * (along - along.min()) // (np.ptp(along) or 1), 2).astype(int) for along in (x, -y))
    return 3 * south + east


def find(study: Study, measure: Measure, settings: RuleSettings, work: Work) -> Findings:
    items = items_of(study.attributes, study.transactions.codes, settings)
    problem = Problem(
        Counter(study.transactions, items), settings, study.target, work.threads, work.progress.part(0, 0.6)
    )
    mined = mine(problem, study.sample.thinned(3 * sample_size(settings, study.attributes)))

    parts = slices(len(mined.rules), _RULES_AT_ONCE)
    totals, stability = np.zeros((4, len(mined.rules))), np.zeros(len(mined.rules))
    shares = np.zeros((len(mined.rules), 9), np.float32)
    for done, part in enumerate(parts):
        rules, own = mined.rules.items[part], work.part(0.6, 1).part(done / len(parts), (done + 1) / len(parts))
        zones = np.zeros((ZONES**2 + 1, 4, len(rules)))  # the last is for features without a geometry
        for zone, found in measure(items, rules, own):
            zones[zone] += found
        totals[:, part] = zones.sum(axis=0)
        applies, holds = zones[:-1, 0], zones[:-1, 1]
        holding = (holds > 0) & (holds >= settings.min_confidence * JUST * applies)
        stability[part] = holding.sum(axis=0) / np.maximum(np.count_nonzero(applies, axis=0), 1)
        if study.sectors is not None:
            shares[part] = holds.T @ np.eye(9)[study.sectors] / np.maximum(totals[1, part, None], 1)

    applies, holds, outcomes = totals[:3].astype(np.int64)
    exact = replace(mined.rules, applies=applies, holds=holds, outcomes=outcomes, total=study.total)
    order = exact.ranking()
    order = order[exact.fitness(settings)[order] >= JUST]  # what a sample put forward may fall just short
    order = order[np.argsort(~mined.reliable[order], kind="stable")]
    hectares = totals[3, order] / 1e4 if study.has_area else np.full(len(order), np.nan)
    return Findings(
        study,
        settings,
        items,
        mined.search,
        exact[order],
        mined.reliable[order],
        stability[order],
        hectares,
        shares[order],
    )
