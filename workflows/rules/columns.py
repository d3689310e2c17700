"""A band or a field, as it is known before its values are classified."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...errors import Refusal
from ...geodata.attributes import BREAKS_KEY, ORDERED_KEY, UNIT_KEY
from ...geodata.legend import label_key
from ...geodata.source import Band

MAX_ATTRIBUTES = 250


class Span(NamedTuple):
    """Values from `low` up to, but not including, `high`; where the two are equal, that one value."""

    low: float
    high: float
    label: str = ""

    def holds(self, values: np.ndarray) -> np.ndarray:
        return values == self.low if self.low == self.high else (values >= self.low) & (values < self.high)


@dataclass(frozen=True)
class Column:
    name: str
    layer: str = ""  # another name for it, where it is its layer's only band
    unit: str = ""
    class_names: dict[int, str] = field(default_factory=dict)
    classes: bool = False  # known to hold classes, however many
    ordered: bool = False
    text: bool = False  # the values only number the class names
    single: bool = False  # float32, in which a threshold of 0.3 must meet a value of 0.3
    breaks: tuple[float, ...] = ()
    spans: tuple[Span, ...] = ()  # the user's own classes, rising

    @staticmethod
    def of_band(band: Band) -> Column:
        ordered = band.metadata.get(ORDERED_KEY, "").upper() == "YES"
        return Column(
            band.name,
            band.layer if band.count == 1 else "",
            band.metadata.get(UNIT_KEY, ""),
            band.class_names,
            classes=bool(band.class_names)
            or ordered
            or len({len(set(rgb)) for rgb in band.palette.values()} - {1}) > 0,
            ordered=ordered,
            single=band.dtype == np.float32 or (band.dtype.itemsize <= 2 and not band.integer),
            breaks=_breaks(band),
        )

    def own(self, values: np.ndarray) -> np.ndarray:
        """The values in this column's precision, which a wider neighbour in the stack may have raised."""
        with np.errstate(over="ignore"):
            return values.astype(np.float32, copy=False) if self.single else values


def _breaks(band: Band) -> tuple[float, ...]:
    text = band.metadata.get(BREAKS_KEY, "")
    try:
        return tuple(sorted({float(word) for word in text.split(",") if word.strip()}))
    except ValueError:
        raise Refusal(
            "“{name}” has {key}={text} in its metadata. Correct it to numbers separated by commas.",
            name=band.name,
            key=BREAKS_KEY,
            text=text,
        ) from None


def column_named(name: str, columns: Sequence[Column]) -> int | None:
    for names in [column.name for column in columns], [column.layer for column in columns]:
        keys = [label_key(each) for each in names]
        if label_key(name) and label_key(name) in keys:
            return keys.index(label_key(name))
    return None


def listed(columns: Sequence[Column]) -> str:
    return ", ".join(column.name for column in columns[:30]) + ", …" * (len(columns) > 30)


def target_of(name: str, columns: Sequence[Column]) -> int | None:
    """Also refuses too few or too many attributes."""
    if not 2 <= len(columns) <= MAX_ATTRIBUTES:
        raise Refusal(
            "Rules need from 2 to {limit} attributes, but there are {count}: {names}. An empty or constant one does "
            "not count, nor does one that FOCUS fixes. Change the layers or fields.",
            limit=MAX_ATTRIBUTES,
            count=len(columns),
            names=listed(columns),
        )
    target = column_named(name, columns)
    if name and target is None:
        raise Refusal(
            "TARGET is “{name}”, which is not among the attributes to mine. Choose one of: {names}.",
            name=name,
            names=listed(columns),
        )
    return target


def with_spans(columns: Sequence[Column], spans: dict[int, list[Span]]) -> list[Column]:
    return [replace(column, spans=tuple(sorted(spans.get(index, ())))) for index, column in enumerate(columns)]
