"""Rules in words and in symbols."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..errors import Message
from ..geodata.legend import Legend, class_colours
from ..methods.rules.settings import MOST_PRUNED_RULES, Search
from ..workflows.rules.attributes import Attribute
from ..workflows.rules.columns import Column, Span
from ..workflows.rules.findings import Findings
from .language import tr

NO_RULE, OTHER_RULE = (232, 235, 238), (170, 176, 182)
_SECTORS = (
    Message("the north-west"),
    Message("the north"),
    Message("the north-east"),
    Message("the west"),
    Message("the centre"),
    Message("the east"),
    Message("the south-west"),
    Message("the south"),
    Message("the south-east"),
)
_SIDES = {1: [0, 1, 2], 3: [0, 3, 6], 5: [2, 5, 8], 7: [6, 7, 8]}  # a sector, and the third of the map that it names
_MOSTLY = 0.5
_ON_RASTERS = Message("Where {conditions}, {outcome} on {confidence} of that area ({prior} overall). That is {extent}.")
_ON_FEATURES = Message("Where {conditions}, {outcome} in {confidence} of cases ({prior} overall). That is {extent}.")
_PHRASES = {
    "=": Message("{name} is {value}"),
    "≠": Message("{name} is not {value}"),
    "<": Message("{name} is below {value}"),
    "≤": Message("{name} is {value} or lower"),
    ">": Message("{name} is above {value}"),
    "≥": Message("{name} is {value} or higher"),
}


class RuleText:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        items, attributes = findings.items, findings.study.attributes
        spans = zip(items.attribute[1:], items.low[1:], items.high[1:], strict=True)
        conditions = [(attributes[own].column, *_condition(attributes[own], low, high)) for own, low, high in spans]
        self.symbols = ["", *(f"{column.name}{sign}{value_text(span)}" for column, sign, span in conditions)]
        self.phrases = ["", *(_phrase(column, sign, [span]) for column, sign, span in conditions)]
        self.focus = [_phrase(each.column, each.operator, each.spans) for each in findings.study.focus]
        self._conditions = functools.cache(self._in_words)
        self._measures = findings.rules.confidence, findings.rules.prior
        self._places = _places(findings)

    def antecedent(self, index: int) -> str:
        return " & ".join(self.symbols[item] for item in self._findings.rules.items[index, 1:].tolist() if item)

    def consequent(self, index: int) -> str:
        return str(self.symbols[self._findings.rules.items[index, 0]])

    def formula(self, index: int) -> str:
        return f"{self.antecedent(index)} ⇒ {self.consequent(index)}"

    def sentence(self, index: int) -> str:
        findings = self._findings
        consequent, *antecedent = findings.rules.items[index].tolist()
        confidence, prior = (percentage(measure[index]) for measure in self._measures)
        extent = extent_text(findings, findings.rules.holds[index], findings.hectares[index])
        sentence = tr(
            (_ON_RASTERS if findings.study.sample.spacing else _ON_FEATURES).template,
            conditions=self._conditions(tuple(antecedent)),
            outcome=self.phrases[consequent],
            confidence=confidence,
            prior=prior,
            extent=tr("{area}, {place}", area=extent, place=place) if (place := self._places[index]) else extent,
        )
        return sentence if findings.reliable[index] else tr("{sentence} Chance could explain it.", sentence=sentence)

    def _in_words(self, antecedent: tuple[int, ...]) -> str:
        return all_of([*self.focus, *(self.phrases[item] for item in antecedent if item)])


def search_lines(findings: Findings) -> Iterator[Message]:
    """Which search ran, and whether the list is complete."""
    settings = findings.settings
    if findings.search is Search.ADAPTIVE:
        yield Message("The adaptive dual-population search ran, so the list may be incomplete.")
    elif findings.search is Search.TRADITIONAL:
        yield Message("The traditional dual-population search ran, so the list may be incomplete.")
    elif findings.sampled:
        yield Message("The search was exhaustive.")
    else:
        yield Message("The search was exhaustive, so the list is complete.")
    if findings.sampled:
        yield Message(
            "The pixels are too varied to hold in memory, so it searched {count:,} of them, and rules near a threshold "
            "may be missing. Every measure was then counted on all pixels.",
            count=findings.study.transactions.total,
        )
    if settings.prune:
        yield Message("Rules that add little to a more general or a better one were pruned.")
    if settings.prune and len(findings.rules) == settings.max_rules:
        yield Message("Only the best {count} are listed; raise MAX_RULES for more.", count=settings.max_rules)


def rule_legend(findings: Findings, text: RuleText) -> Legend:
    """For the map. Rules that chance could explain are grey."""
    count = min(len(findings.rules), MOST_PRUNED_RULES)
    colours = zip(class_colours([""] * count), findings.reliable, strict=False)
    return Legend(
        tuple(range(count + 1)),
        (tr("No rule"), *(f"{index + 1}: {text.formula(index)}" for index in range(count))),
        (NO_RULE, *(colour if reliable else OTHER_RULE for colour, reliable in colours)),
    )


def all_of(phrases: Sequence[str]) -> str:
    return functools.reduce(lambda one, other: tr("{one} and {other}", one=one, other=other), phrases)


def percentage(share: float) -> str:
    """Never 0% or 100% unless it is exactly so."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return format(share, ".1%" if 0 < share < 0.02 or 0.98 < share < 1 else ".0%")


def extent_text(findings: Findings, count: int, hectares: float) -> str:
    if findings.study.has_area:
        return tr("{area} ha", area=format(hectares, ",.0f" if hectares >= 100 else ".3g"))
    return (
        tr("{count:,} pixels", count=count) if findings.study.sample.spacing else tr("{count:,} features", count=count)
    )


def value_text(span: Span, unit: str = "") -> str:
    if span.label:
        return span.label
    unit = unit if unit in ("", "°", "%") else f" {unit}"
    low, high = (f"{bound + 0.0:.15g}".replace("inf", "∞") for bound in span[:2])
    return f"{low}{unit}" if span.low == span.high else f"{low}–{high}{unit}"


def class_texts(attribute: Attribute) -> Iterator[str]:
    for code in range(len(attribute.classes)):
        sign, span = _condition(attribute, code, code + 1)
        yield sign.strip("=") + value_text(span, attribute.column.unit)


def _condition(attribute: Attribute, low: int, high: int) -> tuple[str, Span]:
    """The operator and value that describe the classes from `low` up to `high`."""
    first = attribute.classes[low]
    if high == low + 1 and (first.label or math.isinf(first.low) == math.isinf(first.high)):
        return "=", first
    if attribute.regrouping:
        return ("<", Span(first.high, first.high)) if math.isinf(first.low) else ("≥", Span(first.low, first.low))
    sign, bound = ("≥", first) if low else ("<", attribute.classes[high])
    return sign, Span(bound.low, bound.low) if attribute.binned else bound


def _phrase(column: Column, sign: str, spans: Sequence[Span]) -> str:
    values = dict.fromkeys(value_text(span, column.unit) for span in spans)
    value = functools.reduce(lambda one, other: tr("{one} or {other}", one=one, other=other), values)
    return tr(_PHRASES[sign].template, name=column.name, value=value)


def _places(findings: Findings) -> list[str]:
    """The ninth of the map, or else the side, that has over half of where each rule holds."""
    shares = findings.sector_shares
    if findings.study.sectors is None:
        return [""] * len(shares)
    sides = np.column_stack([shares[:, sectors].sum(axis=1) for sectors in _SIDES.values()])
    mostly = np.where(shares.max(axis=1) > _MOSTLY, shares.argmax(axis=1), np.array(list(_SIDES))[sides.argmax(axis=1)])
    gathered = np.maximum(shares.max(axis=1), sides.max(axis=1)) > _MOSTLY
    texts = [tr("mostly in {sector}", sector=sector) for sector in _SECTORS]
    texts += [tr("spread widely, with the largest part in {sector}", sector=sector) for sector in _SECTORS]
    return [texts[index] for index in np.where(gathered, mostly, len(_SECTORS) + shares.argmax(axis=1))]
