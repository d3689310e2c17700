"""Scores and measurements, brought together and graded. Scores alone need nothing compiled."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ...errors import Message, Refusal
from ...geodata.legend import label_key
from ...methods.cloud.generators import Cloud, backward
from ...methods.cloud.grading import Verdict, grade_product
from ...methods.cloud.scheme import PASS_MARK, shares
from ...methods.ortho.scales import Measurement
from ...progress import Progress
from .settings import QualitySettings

if TYPE_CHECKING:
    from .findings import Findings

_NAMED = 10  # in one warning


@dataclass
class Scores:
    """One product's rows in the table of scores."""

    product: str
    judged: dict[str, list[float]] = field(default_factory=dict)
    carried: dict[str, float] = field(default_factory=dict)  # measurements that a score sheet brings back untouched

    def add(self, other: Scores) -> None:
        self.carried |= other.carried
        for indicator, scores in other.judged.items():
            self.judged.setdefault(indicator, []).extend(scores)


class Indicator(NamedTuple):
    source: str  # inspector, measured or unassessed
    cloud: Cloud | None
    measurement: Measurement | None  # also where an inspector overrode it
    scores: Sequence[float] = ()


@dataclass(frozen=True)
class Product:
    name: str
    indicators: dict[str, Indicator]  # all that have weight
    verdict: Verdict | None  # None where nothing was assessed
    findings: Findings | None


def grade_products(
    sheets: Sequence[Findings], table: Sequence[Scores], settings: QualitySettings, progress: Progress
) -> list[Product]:
    """The sheets in their order, then what was only scored."""
    products, overlooked = [], set()
    for name, findings, scores in _paired(sheets, table, progress):
        progress.check()
        measured = findings.measurements if findings else {}
        known = {
            key: _indicator(key, scores, measured.get(key))
            for key in (*shares(settings.weights), *measured, *scores.judged)
        }
        clouds = {key: each.cloud for key, each in known.items() if each.cloud}
        weighted = {key: known[key] for key in shares(settings.weights)}
        overlooked |= {key for key, cloud in clouds.items() if key not in weighted and cloud.ex < PASS_MARK}
        products.append(Product(name, weighted, grade_product(clouds, settings.weights, settings.synthesis), findings))
    _account_for_gaps(products, sorted(overlooked), progress)
    return products


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + ("…" if len(names) > _NAMED else "")


def _paired(
    sheets: Sequence[Findings], table: Sequence[Scores], progress: Progress
) -> list[tuple[str, Findings | None, Scores]]:
    """One sheet's rows may spell it in several ways, and a failing score must not be lost to that."""
    pairs: list[tuple[str, Findings | None, Scores]] = [(each.sheet.name, each, Scores("")) for each in sheets]
    files = [each.sheet.file_name for each in sheets]
    names, loosely = [each.sheet.name for each in sheets], defaultdict(set)
    for index, spellings in enumerate(zip(names, files, strict=True)):
        for spelling in spellings:
            loosely[_words(spelling)].add(index)
    exactly = {label_key(name): index for side in (files, names) for index, name in enumerate(side)}
    for scores in table:
        key = label_key(scores.product)
        meant = {exactly[key]} if key in exactly else loosely[_words(key)]
        if len(meant) == 1:
            pairs[min(meant)][2].add(scores)
        else:
            pairs.append((scores.product, None, scores))
    if sheets and (strays := [name for name, _, _ in pairs[len(sheets) :]]):
        progress.warn(Message("These scored products are not among the rasters' names: {names}.", names=listed(strays)))
    return pairs


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", label_key(name)).strip()


def _indicator(key: str, scores: Scores, measurement: Measurement | None) -> Indicator:
    if judged := scores.judged.get(key):
        return Indicator("inspector", backward(judged), measurement, judged)
    if measurement and measurement.cloud:
        return Indicator("measured", measurement.cloud, measurement)
    if key in scores.carried:
        return Indicator("measured", backward([scores.carried[key]]), None)
    return Indicator("unassessed", None, measurement)


def _account_for_gaps(products: list[Product], overlooked: list[str], progress: Progress) -> None:
    ungraded = [product.name for product in products if not product.verdict]
    if len(ungraded) == len(products):
        raise Refusal("No indicator that has weight was scored or measured. Fill in SCORES, or check WEIGHTS.")
    if ungraded:
        progress.warn(Message("These products have no score, and so no grade: {names}.", names=listed(ungraded)))
    if overlooked:
        progress.warn(
            Message("These indicators fail somewhere, but WEIGHTS leaves them out: {names}.", names=listed(overlooked))
        )
