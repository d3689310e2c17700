"""The one reader of tables that users keep in spreadsheets. QGIS's providers find separators and decode the text."""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import QgsProcessingFeatureSourceDefinition, QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery
from qgis.PyQt.QtGui import QColor

from ..errors import Message, Refusal
from ..geodata.legend import label_key, spelling
from ..geodata.source import Colour
from . import layers
from .run import Run
from .sinks import FORMULA
from .text_tables import TextFile
from .whole_layers import unbroken

MAX_ROWS = 1_000_000
_TITLE_ROWS = 10  # how far down the header may be
_EMPTY = {"", "-", "–", "—", "na", "n/a", "#n/a", "null", "none", "nan"}
_SPELLINGS = {"colour": "color"}
_UNNAMED = re.compile(r"field_?\d+")  # what a provider calls a column with no header
_DECIMAL = re.compile(r"-?(?:\d+([.,])(?:\d\d?|\d{4,})|(?:0|\d{4,})([.,])\d{3})\s?%?")


@dataclass(frozen=True)
class Row:
    table: str
    place: int  # from 1, as a spreadsheet counts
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
        if not colour.isValid() or colour.alpha() < 255 or re.fullmatch("#.{8}", text):  # alpha may come first or last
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


def decimal_marks(texts: Iterable[str]) -> frozenset[str]:
    """The marks in numbers that cannot be read as thousands."""
    return frozenset(found[1] or found[2] for text in texts if (found := _DECIMAL.fullmatch(text.strip())))


def read_table(run: Run, name: str, required: Sequence[str]) -> Sheet:
    """The rows under the header, which is the first row that has every `required` column."""
    source, layer = layers.feature_source(run, name), run.vector_layer(name)
    table = source.sourceName()
    if source.featureCount() > MAX_ROWS:
        raise _too_long(table)
    in_file = _in_file(run, name, TextFile.behind(layer), required)
    if in_file and not _is_altered(run, name, layer):
        return _sheet(run, table, *in_file)
    if layer and layer.providerType() == "delimitedtext" and not _is_part(run, name):
        source = _as_text(layer)
    lines = _lines(run, table, source)
    for place, header in enumerate(lines[: _TITLE_ROWS + 1]):
        hides_columns = in_file and len(header) < len(in_file[0])
        if _is_header(header, required) and not hides_columns:
            return _sheet(run, table, header, lines[place + 1 :], place + 2)
    raise Refusal(
        "“{table}” needs the columns {required}, but its first row reads: {found}. Check the header's spelling and, in "
        "a workbook, the sheet. If the text looks garbled, set the layer's encoding or save the table as UTF-8.",
        table=table,
        required=", ".join(required),
        found=_shown(lines[0]),
    )


def _is_header(cells: Sequence[Any], required: Sequence[str]) -> bool:
    return set(required) <= set(map(column_key, cells))


def _in_file(
    run: Run, name: str, file: TextFile | None, required: Sequence[str]
) -> tuple[list[str], list[list[str]], int] | None:
    """A CSV's header, its rows and the number of the first. Each line under a title is tried as the header."""
    if file is None:
        return None
    for skipped in range(min(len(file.lines), _TITLE_ROWS + 1)):
        copy = run.work.scratch / f"{name}-{skipped}.csv"
        if found := file.read(skipped, copy, run.work.progress, lambda cells: _is_header(cells, required)):
            return *found, skipped + 2
    return None


def _is_part(run: Run, name: str) -> bool:
    given = run.parameters[name]
    return isinstance(given, QgsProcessingFeatureSourceDefinition) and bool(
        given.selectedFeaturesOnly or given.filterExpression or given.featureLimit >= 0
    )


def _is_altered(run: Run, name: str, layer: QgsVectorLayer) -> bool:
    """Whether the user means something other than the file as it stands."""
    joined = layer.fields().count() != layer.dataProvider().fields().count()
    return bool(
        _is_part(run, name) or layer.subsetString() or layer.isModified() or joined or "quote=" in layer.source()
    )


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
    for feature in itertools.islice(unbroken(table, source.getFeatures()), MAX_ROWS + 1):
        run.work.progress.check()
        lines.append([layers.attribute(feature, index) for index in range(len(lines[0]))])
    if len(lines) > MAX_ROWS + 1:  # a source need not know its length
        raise _too_long(table)
    headless = len(lines) > 1 and all(_UNNAMED.fullmatch(column_key(name)) for name in lines[0])
    return lines[1:] if headless else lines


def _too_long(table: str) -> Refusal:
    return Refusal(
        "“{table}” has more than {limit:,} rows. Split it, or choose the right table.", table=table, limit=MAX_ROWS
    )


def _sheet(run: Run, table: str, header: list[Any], lines: list[list[Any]], first_row: int) -> Sheet:
    keys = [column_key(cell) for cell in header]
    if repeated := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise Refusal(
            "“{table}” has two columns named {column}. Remove or rename one.", table=table, column=repeated[0]
        )
    layers.require_readable(table, _shown(header, 10_000))
    marks: frozenset[str] = frozenset()
    for line in lines:
        run.work.progress.check()
        marks |= decimal_marks(cell for cell in line if isinstance(cell, str))
    rows = []
    for place, line in enumerate(lines, first_row):
        run.work.progress.check()
        if any("\ufffd" in cell for cell in line if isinstance(cell, str)):
            layers.require_readable(table, _shown(line, 10_000))
        repeats_header = all(column_key(cell) == key for cell, key in zip(line, keys, strict=False))
        if any(map(spelling, line)) and not repeats_header:
            rows.append(Row(table, place, dict(zip(keys, line, strict=False)), marks))
    if not rows:
        raise Refusal("“{table}” has no row under its header. Fill it in, or check its filter.", table=table)
    used = [(key, cell) for key, cell in zip(keys, header, strict=True) if key and not _UNNAMED.fullmatch(key)]
    return Sheet(table, {key: spelling(cell) for key, cell in used}, rows)


def _shown(cells: Any, length: int = 80) -> str:
    text = ", ".join(filter(None, map(spelling, cells)))
    return text if len(text) <= length else text[:length] + "…"
