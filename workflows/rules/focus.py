"""FOCUS: conditions on raw values, such as `farm=1 & slope>=25`, that say where to mine."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import Refusal
from ...geodata.legend import label_key
from .columns import Column, Span, column_named, listed

_OPERATORS = {"<=": "≤", ">=": "≥", "!=": "≠", "<>": "≠", "==": "=", **{sign: sign for sign in "≤≥≠=<>"}}
_OPERATOR = "|".join(_OPERATORS)
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


@dataclass(frozen=True)
class Condition:
    index: int  # of its column
    column: Column
    operator: str
    spans: tuple[Span, ...]

    @property
    def fixes(self) -> bool:
        """Whether it leaves its attribute one class, of which no rule could say anything."""
        first = self.spans[0]
        one_class = {span.label for span in self.spans} == {first.label} and first in self.column.spans
        return self.operator == "=" and (one_class or (len(self.spans) == 1 and first.low == first.high))

    def holds(self, values: np.ndarray) -> np.ndarray:
        values = self.column.own(values)
        inside = np.any([span.holds(values) for span in self.spans], axis=0)
        below = values < self.spans[0].low
        met = {"=": inside, "≠": ~inside, "<": below, "≥": ~below, "≤": below | inside, ">": ~(below | inside)}
        return met[self.operator] & ~np.isnan(values)


def parse_focus(text: str, columns: Sequence[Column]) -> tuple[Condition, ...]:
    if not text:
        return ()
    names = {name for column in columns for name in (column.name, column.layer) if name}
    name = "|".join(re.escape(each) for each in sorted(names, key=len, reverse=True))
    conditions = []
    # An ampersand parts conditions only before another comparison, since a class name may hold one.
    for part in re.split(rf"(?i)(?:&+|\sand\s)(?=[^&]*?(?:{_OPERATOR}))", text):
        found = re.fullmatch(rf"(?i)\s*[\"']?({name})[\"']?\s*({_OPERATOR})\s*(.+?)\s*", part)
        index = column_named(found[1], columns) if found else None
        if not found or index is None:
            raise Refusal(
                "FOCUS holds “{text}”, which is not a condition on an attribute. Write it as farm=1 or slope>=25, join "
                "conditions with &, and choose among: {names}.",
                text=part.strip(),
                names=listed(columns),
            )
        operator, column = _OPERATORS[found[2]], columns[index]
        spans = _named(found[3], column) or [
            span for word in re.split(r"[,;，；]", found[3]) for span in _named(word, column) or [_span(word, column)]
        ]
        if operator not in "=≠" and (len(spans) > 1 or column.text):
            raise Refusal(
                "FOCUS holds “{text}”, but only = and != compare text or a list. Write decimals with a point.",
                text=part.strip(),
            )
        conditions.append(Condition(index, column, operator, tuple(spans)))
    return tuple(conditions)


def free_columns(columns: Sequence[Column], focus: Sequence[Condition]) -> list[int]:
    fixed = {condition.index for condition in focus if condition.fixes}
    return [index for index in range(len(columns)) if index not in fixed]


def empty_focus(text: str) -> Refusal:
    return Refusal("Nothing meets the FOCUS “{text}”. Check its values, and the mask and exclusions.", text=text)


def _classes(column: Column) -> list[Span]:
    return [*column.spans, *(Span(value, value, name) for value, name in column.class_names.items())]


def _named(word: str, column: Column) -> list[Span]:
    key = label_key(word.strip().strip("'\""))
    return [span for span in _classes(column) if key and label_key(span.label) == key]


def _span(word: str, column: Column) -> Span:
    plain = unicodedata.normalize("NFKC", word).strip().strip("'\"").removesuffix(column.unit).replace("−", "-")
    found = re.fullmatch(rf"({_NUMBER})(?:\s*[-–]\s*({_NUMBER}))?\s*", plain)
    if not found or column.text:
        raise Refusal(
            "FOCUS compares “{name}” with “{value}”, which is not one of its values. Its named classes are: {classes}.",
            name=column.name,
            value=word.strip(),
            classes=", ".join(list(dict.fromkeys(span.label for span in _classes(column) if span.label))[:30]) or "–",
        )
    low, high = float(found[1]), float(found[2] or found[1])
    return Span(low, high, column.class_names.get(int(low), "") if low == high and low.is_integer() else "")
