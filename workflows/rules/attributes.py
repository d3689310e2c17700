"""How the values of a band or a field become classes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import Message
from ...geodata.legend import label_key
from ...geodata.source import MAX_CLASS_VALUES
from ...methods.rules.binning import automatic_breaks
from ...methods.rules.items import Items
from ...methods.rules.settings import RuleSettings
from ...progress import Progress
from .columns import Column, Span

MOST_CLASSES = 250  # of one attribute, so that a code fits in a byte


@dataclass(frozen=True)
class Attribute:
    """A class's code is its place in `classes`. The code after the last means that there is no item."""

    column: Column
    classes: tuple[Span, ...]
    ordered: bool
    binned: bool  # the classes are intervals that cover every number; else they are single values
    regrouping: tuple[tuple[Span, int], ...] = ()  # where the user's table gives a class several spans
    open_ended: bool = False  # further values may turn up, and are further classes

    def encode(self, values: np.ndarray, codes: np.ndarray) -> None:
        """Fill in `codes`. NaN gets any code."""
        values, size = self.column.own(values), len(self.classes)
        whole = values.dtype.kind != "f"  # comparing whole numbers with a float would first convert them all
        if self.binned:
            codes[...] = 0
            for span in self.classes[1:]:
                codes += (values >= (math.ceil(span.low) if whole else span.low)).view(np.uint8)
            return
        codes[...] = size
        for span, code in self.regrouping or zip(self.classes, range(size), strict=True):
            holds = values == int(span.low) if whole and not self.regrouping else span.holds(values)
            codes -= holds.view(np.uint8) * np.uint8(size - code)


def describe(column: Column, values: np.ndarray, settings: RuleSettings, progress: Progress) -> Attribute:
    """`values` are all or some of the column's, in floating point and without NaN."""
    values = column.own(values)
    if column.spans:
        return _from_table(column, values, progress)
    if column.breaks:
        return _binned(column, column.breaks)
    distinct, counts = np.unique(values, return_counts=True)
    if (distinct != np.round(distinct)).any() or not (column.classes or len(distinct) <= MAX_CLASS_VALUES):
        return _binned(column, automatic_breaks(values, settings.bins, settings.binning))
    if len(distinct) > MOST_CLASSES:
        progress.warn(
            Message(
                "“{name}” has over {limit} classes. Only the commonest {limit} can stand in a rule.",
                name=column.name,
                limit=MOST_CLASSES,
            )
        )
        distinct = np.sort(distinct[np.argsort(-counts, kind="stable")[:MOST_CLASSES]])
    classes = tuple(Span(value, value, column.class_names.get(int(value), "")) for value in distinct.tolist())
    return Attribute(column, classes, column.ordered, binned=False, open_ended=len(classes) < MOST_CLASSES)


def items_of(attributes: Sequence[Attribute], codes: np.ndarray, settings: RuleSettings) -> Items:
    sizes = [len(attribute.classes) for attribute in attributes]
    return Items.of(codes, sizes, [settings.ranges and attribute.ordered for attribute in attributes])


def _binned(column: Column, breaks: Sequence[float], labels: dict[float, str] | None = None) -> Attribute:
    bounds = zip((-math.inf, *breaks), (*breaks, math.inf), strict=True)
    classes = tuple(Span(low, high, (labels or {}).get(low, "")) for low, high in bounds)
    return Attribute(column, classes, ordered=True, binned=True)


def _from_table(column: Column, values: np.ndarray, progress: Progress) -> Attribute:
    """Intervals with a label each are ordered. Groups of single values or of several spans are not."""
    spans = column.spans
    outside = values[~np.any([span.holds(values) for span in spans], axis=0)]
    if len(outside):
        progress.warn(
            Message(
                "{share:.2%} of the values of “{name}”, such as {value:g}, are in no row of CLASSES. A class runs up "
                "to, but not including, its upper bound; leave a bound empty for an open class.",
                share=len(outside) / len(values),
                name=column.name,
                value=outside[0],
            )
        )
    keys = [label_key(span.label) or span for span in spans]
    nominal = column.classes and not column.ordered
    if len(set(keys)) == len(keys) and not nominal and all(span.low < span.high for span in spans):
        # What the table leaves out is a class too, or "25 or more" would not mean what it says.
        breaks = sorted({bound for span in spans for bound in span[:2] if math.isfinite(bound)})
        return _binned(column, breaks, {span.low: span.label for span in spans})
    distinct = list(dict.fromkeys(keys))
    regrouping = tuple((span, distinct.index(key)) for span, key in zip(spans, keys, strict=True))
    return Attribute(column, tuple(spans[keys.index(key)] for key in distinct), False, False, regrouping)
