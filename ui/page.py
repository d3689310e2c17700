"""The report page that every algorithm fills: the finding first, then charts, tables and the settings used."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from ..geodata.source import Colour
from .charts import as_image
from .language import language, tr

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FILTER_FROM = 12  # rows


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # what it sorts by; such cells align right
    detail: str = ""  # smaller, after the text
    swatch: Colour | None = None
    mark: str = ""  # "good" or "bad"


def number(value: float | None, spec: str = ",.3f", detail: str = "", mark: str = "") -> Cell:
    """A number in a `format` spec, or a dash where there is none."""
    if value is None or math.isnan(value):
        return Cell("–", -math.inf)
    return Cell("∞" if value == math.inf else format(value, spec), float(value), detail, mark=mark)


@dataclass
class Page:
    """All text is plain, already translated, and escaped when the page is saved."""

    title: str
    finding: str
    headlines: list[tuple[str, str, str]] = field(default_factory=list)
    parts: list[dict[str, Any]] = field(default_factory=list)

    def headline(self, label: str, value: str, detail: str = "") -> None:
        """One of the few large figures under the finding."""
        self.headlines.append((label, value, detail))

    def heading(self, text: str) -> None:
        self.parts.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self.parts.append({"kind": "text", "text": text})

    def bullets(self, lines: Iterable[str]) -> None:
        self.parts.append({"kind": "bullets", "lines": list(lines)})

    def chart(self, figure: Figure, caption: str) -> None:
        self.parts.append({"kind": "chart", "image": as_image(figure), "caption": caption})

    def table(
        self, columns: Sequence[str], rows: Iterable[Sequence[object]], sortable: bool = True, over: str = ""
    ) -> None:
        """A value is a Cell, a number or text. `over` names what all columns but the first have in common."""
        cells = [[_cell(value) for value in row] for row in rows]
        numeric = [any(row[index].value is not None for row in cells) for index in range(len(columns))]
        self.parts.append(
            {
                "kind": "table",
                "columns": list(zip(columns, numeric, strict=True)),
                "rows": cells,
                "sortable": sortable,
                "filter": sortable and len(cells) >= _FILTER_FROM,
                "over": over,
            }
        )

    def save(self, path: Path, warnings: Sequence[str], settings: Sequence[tuple[str, str]]) -> None:
        templates = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
        environment = jinja2.Environment(loader=templates, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        words = {"warnings": tr("Take note"), "settings": tr("Settings"), "filter": tr("Filter rows")}
        html = environment.get_template("page.html").render(
            page=self, warnings=warnings, settings=settings, words=words, language=language()
        )
        path.write_text(html, encoding="utf-8")


def _cell(value: object) -> Cell:
    if isinstance(value, Cell):
        return value
    if value is None:
        return Cell("–")
    if isinstance(value, Real):
        return number(float(value), ",.0f" if isinstance(value, Integral) else ",.3f")
    return Cell(str(value))
