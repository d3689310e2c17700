"""The one reader of tables that users keep in spreadsheets. QGIS's providers find separators and decode the text."""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsProviderRegistry, QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery
from qgis.PyQt.QtGui import QColor

from ..errors import Message, Refusal
from ..geodata.legend import label_key, spelling
from ..geodata.source import Colour
from . import layers
from .run import Run
from .sinks import FORMULA

MAX_ROWS = 1_000_000
_TITLE_ROWS = 10  # how far down the header may be
_EMPTY = {"", "-", "–", "—", "na", "n/a", "#n/a", "null", "none", "nan"}
_SPELLINGS = {"colour": "color"}


@dataclass(frozen=True)
class Row:
    table: str
    place: int  # from 1, as a spreadsheet counts, though without blank lines
    cells: dict[str, Any]  # by column key; text, or a number where the file has types
    decimal_marks: frozenset[str]  # those that the table plainly uses

    def text(self, column: str) -> str:
        """Without stray spaces. Empty where the cell or the whole column is missing."""
        text = spelling(self.cells.get(column))
        return text[1:] if text.startswith("'") and FORMULA.match(text[1:]) else text

    def is_empty(self, column: str) -> bool:
        """Whether a cell that should hold a number is blank, or says so."""
        return self.text(column).casefold() in _EMPTY

    def number(self, column: str, least: float = -math.inf, most: float = math.inf, share: bool = False) -> float:
        """With `share`, 35% is 0.35."""
        value = self.cells.get(column)
        if isinstance(value, str):
            value = self._parsed(column, unicodedata.normalize("NFKC", value).strip(), share)
        if not isinstance(value, int | float) or math.isnan(value):
            raise self.refusal(column, Message("is not a number"))
        if not least <= value <= most:
            raise self.refusal(column, Message("is not between {least:g} and {most:g}", least=least, most=most))
        return float(value)

    def optional_number(
        self, column: str, least: float = -math.inf, most: float = math.inf, share: bool = False
    ) -> float | None:
        return None if self.is_empty(column) else self.number(column, least, most, share)

    def colour(self, column: str) -> Colour:
        text = unicodedata.normalize("NFKC", self.text(column))
        channels = re.fullmatch(
            r"(?i)(?:rgba?)?\(?([0-9]{1,3})[,; ]+([0-9]{1,3})[,; ]+([0-9]{1,3})(?:[,; ]+255)?\)?", text
        )
        colour = (
            QColor(*map(int, channels.groups())) if channels else QColor(re.sub(r"(?i)^([0-9a-f]{6})$", r"#\1", text))
        )
        if not colour.isValid() or re.fullmatch("#.{8}", text):  # alpha may come first or last
            raise self.refusal(column, Message("is not a colour such as #ffff00 or 255,255,0"))
        return colour.red(), colour.green(), colour.blue()

    def refusal(self, column: str, problem: Message) -> Refusal:
        """`problem` completes a sentence about the cell: "is not a number"."""
        return Refusal(
            "In “{table}”, row {row} ({cells}), the {column} “{value}” {problem}. Correct that cell.",
            table=self.table,
            row=self.place,
            cells=_shown(self.cells.values()),
            column=column,
            value=self.text(column),
            problem=problem,
        )

    def _parsed(self, column: str, text: str, share: bool) -> float | None:
        divisor = 100 if share and text.endswith("%") else 1
        text = re.sub(r"(?<=\d)[ '’](?=\d{3}\b)", "", text.removesuffix("%").strip()).replace("−", "-")
        if grouped := re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", text):
            usual = self.decimal_marks or {"."}
            if usual != {grouped[1]}:
                raise self.refusal(column, Message("may mean thousands or decimals; write it without a thousands mark"))
        elif grouped := re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", text):
            text = text.replace(grouped[1], "")
        if not re.fullmatch(r"(?i)[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity|∞)", text):
            return None
        return float(text.replace(",", ".").replace("∞", "inf")) / divisor


@dataclass(frozen=True)
class Sheet:
    name: str
    headers: dict[str, str]  # as written, by column key
    rows: list[Row]


def column_key(header: object) -> str:
    """Case, spaces and a unit in brackets make no difference."""
    key = re.sub(r"[\s_-]+", "_", re.sub(r"\s*[(\[].*[)\]]$", "", label_key(header).strip("\ufeff'")))
    return _SPELLINGS.get(key, key)


def read_table(run: Run, name: str, required: Sequence[str]) -> Sheet:
    """The rows under the header, which is the first row that has every `required` column."""
    table = layers.feature_source(run, name).sourceName()
    first: list[Any] = []
    for source, skipped, depth in _readings(run, name):
        lines = _lines(run, table, source)
        first = first or lines[0]
        for place, header in enumerate(lines[: depth + 1]):
            if set(required) <= set(map(column_key, header)):
                return _sheet(table, header, lines[place + 1 :], skipped + place + 2)
    raise Refusal(
        "“{table}” needs the columns {required}, but its first row reads: {found}. Check the header's spelling; if the "
        "text looks garbled, set the layer's encoding or save the table as UTF-8.",
        table=table,
        required=", ".join(required),
        found=_shown(first),
    )


def _readings(run: Run, name: str) -> Iterator[tuple[Any, int, int]]:
    """The table, the lines skipped, and how far down its header may be.

    A CSV's first line sets its columns, so a title hides some. It is read again from each later line on.
    """
    layer = run.value("VectorLayer", name)
    delimited = layer and layer.providerType() == "delimitedtext"
    source = _as_text(layer) if delimited else layers.feature_source(run, name)
    path = Path()
    if delimited or (layer and layer.storageType() == "CSV"):
        path = Path(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())["path"])
    yield source, 0, 0 if path.is_file() else _TITLE_ROWS
    lines = path.read_bytes().splitlines(keepends=True) if path.is_file() else []
    for skipped in range(1, min(len(lines), _TITLE_ROWS + 1)):
        rest = run.work.scratch / f"{name}-{skipped}.csv"
        rest.write_bytes(b"".join(lines[skipped:]))
        reread = QgsVectorLayer(str(rest), layer.name(), "ogr")
        reread.setProviderEncoding(layer.dataProvider().encoding())
        yield reread, skipped, 0


def _as_text(layer: QgsVectorLayer) -> QgsVectorLayer:
    """The delimited-text provider would read the code 0701 as the number 701."""
    address = QUrl.fromEncoded(layer.source().encode())
    query = QUrlQuery(address)
    for option in "field", "detectTypes":
        query.removeAllQueryItems(option)
    query.addQueryItem("detectTypes", "no")
    address.setQuery(query)
    return QgsVectorLayer(bytes(address.toEncoded()).decode(), layer.name(), "delimitedtext")


def _lines(run: Run, table: str, source: Any) -> list[list[Any]]:
    lines = [source.fields().names()]
    for feature in itertools.islice(source.getFeatures(), MAX_ROWS + 1):
        run.work.progress.check()
        lines.append([layers.attribute(feature, index) for index in range(len(lines[0]))])
    if len(lines) > MAX_ROWS + 1:
        raise Refusal(
            "“{table}” has more than {limit:,} rows. Split it, or choose the right table.", table=table, limit=MAX_ROWS
        )
    for line in lines:
        layers.require_readable(table, _shown(line, 10_000))
    return lines


def _sheet(table: str, header: list[Any], lines: list[list[Any]], first_row: int) -> Sheet:
    keys = [column_key(cell) for cell in header]
    if repeated := [key for key in keys if key and keys.count(key) > 1]:
        raise Refusal(
            "“{table}” has two columns named {column}. Remove or rename one.", table=table, column=repeated[0]
        )
    texts = (cell.strip() for line in lines for cell in line if isinstance(cell, str))
    marks = frozenset(found[1] for text in texts if (found := re.fullmatch(r"-?\d+([.,])(\d\d?|\d{4,})\s?%?", text)))
    rows = [
        Row(table, place, dict(zip(keys, line, strict=True)), marks)
        for place, line in enumerate(lines, first_row)
        if any(map(spelling, line)) and [column_key(cell) for cell in line] != keys
    ]
    if not rows:
        raise Refusal("“{table}” has no row under its header. Fill it in, or check its filter.", table=table)
    used = [(key, cell) for key, cell in zip(keys, header, strict=True) if key and not re.fullmatch(r"field_?\d+", key)]
    return Sheet(table, {key: spelling(cell) for key, cell in used}, rows)


def _shown(cells: Any, length: int = 80) -> str:
    text = ", ".join(filter(None, map(spelling, cells)))
    return text if len(text) <= length else text[:length] + "…"
