"""Rules from the fields of features. Each feature is one transaction, whatever its size."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...errors import Message
from ...geodata.blocks import Work
from ...methods.rules import places
from ...methods.rules.items import LEFT_OUT, Items
from ...methods.rules.layouts import Sample
from ...methods.rules.settings import RuleSettings
from ...methods.rules.transactions import collapse
from .attributes import describe
from .columns import Column, target_of
from .findings import ZONES, Findings, Study, find, sectors_of
from .focus import empty_focus, free_columns, parse_focus


@dataclass(frozen=True)
class Records:
    columns: Sequence[Column]
    values: np.ndarray  # (columns, features); NaN where empty, and then the feature has no item there
    x: np.ndarray  # NaN without a geometry
    y: np.ndarray
    areas: np.ndarray | None  # square metres


def mine_records(records: Records, settings: RuleSettings, work: Work) -> tuple[Findings, np.ndarray]:
    """Also returns every feature's codes, LEFT_OUT beyond the focus."""
    focus = parse_focus(settings.focus, records.columns)
    inside = np.all(
        [np.ones(len(records.x), bool), *(each.holds(records.values[each.index]) for each in focus)], axis=0
    )
    if not inside.any():
        raise empty_focus(settings.focus)
    known, free = ~np.isnan(records.values), free_columns(records.columns, focus)
    used = [index for index in free if known[index, inside].any()]
    if empty := [records.columns[index].name for index in free if index not in used]:
        work.progress.warn(Message("Fields left out because they are empty: {names}.", names=", ".join(empty)))
    target = target_of(settings.target, [records.columns[index] for index in used])

    attributes, every = [], np.empty((len(used), len(inside)), np.uint8)
    for index, out in zip(used, every, strict=True):
        values = records.values[index]
        attributes.append(describe(records.columns[index], values[known[index] & inside], settings, work.progress))
        attributes[-1].encode(values, out)
        out[~known[index]] = len(attributes[-1].classes)
    every[:, ~inside] = LEFT_OUT

    sample = Sample(every.compress(inside, axis=1), records.x[inside], records.y[inside])
    codes, (zones, sectors) = sample.codes, _zones(sample)
    areas = np.ones(len(zones)) if records.areas is None else records.areas[inside]
    study = Study(attributes, target, focus, collapse(codes), len(zones), sample, sectors, records.areas is not None)
    return find(study, partial(_measure, codes, areas, zones), settings, work), every


def _zones(sample: Sample) -> tuple[np.ndarray, np.ndarray | None]:
    """Each feature's zone, and the zones' sectors. A plain table's zones are random groups of rows."""
    x, y, placed = sample.x, sample.y, np.isfinite(sample.x)
    if not sample.spatial:
        return np.random.default_rng(0).permutation(len(x)) % ZONES**2, None
    across, up = (
        np.minimum(ZONES * (along - along.min()) // (np.ptp(along) or 1), ZONES - 1) for along in (x[placed], y[placed])
    )
    zones = np.full(len(x), ZONES**2)
    zones[placed] = up * ZONES + across
    rows, columns = np.divmod(np.arange(ZONES**2), ZONES)
    return zones, sectors_of(columns, rows)


def _measure(
    codes: np.ndarray, areas: np.ndarray, zones: np.ndarray, items: Items, rules: np.ndarray, work: Work
) -> Iterator[tuple[int, np.ndarray]]:
    for zone in np.unique(zones).tolist():
        work.progress(zone / ZONES**2)
        yield zone, places.measure(codes.compress(zones == zone, axis=1), areas[zones == zone], items, rules)
