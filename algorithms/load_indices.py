"""The table of load indices, in and out."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import Message, Refusal
from ..methods.load.default_uses import DEFAULT_USES
from ..methods.load.uses import MAX_PLOT_RATIO, Use, code_key
from ..ui.load_density import use_name
from .run import Run
from .sinks import Table
from .tables import Row, Sheet, read_table

_LEVELS = ("low", "mid", "high")
_BY_FLOOR = {"floor": True, "floorarea": True, "建筑面积": True, "land": False, "landarea": False, "用地面积": False}
_MAX_INDEX = 100_000  # W/m²; a data centre takes a few thousand


def read_uses(run: Run, name: str) -> Sequence[Use]:
    if not run.given(name):
        return DEFAULT_USES
    sheet = read_table(run, name, ("code", "basis", *_LEVELS))
    _require_watts(sheet)
    uses: dict[str, Use] = {}
    for row in sheet.rows:
        use = _use(row)
        if uses.setdefault(code_key(use.code), use) != use:
            raise row.refusal("code", Message("is in an earlier row too, with other values"))
    if blank := [row.text("code") for row in sheet.rows if row.is_empty("coincidence")]:
        run.work.progress.warn(
            Message(
                "“{table}” has no coincidence for {codes}, so 1 is used.", table=sheet.name, codes=", ".join(blank[:20])
            )
        )
    return list(uses.values())


def _require_watts(sheet: Sheet) -> None:
    """Standards list kW/ha beside W/m², a tenth of it."""
    for header in (sheet.headers[level] for level in _LEVELS):
        if re.search(r"[km]w|[km]va|万|千|兆|/(?!m\^?2|平方米|sq\.?m)", code_key(header)):
            raise Refusal(
                "The column “{column}” of “{table}” must be in W/m². Convert it (10 kW/ha is 1 W/m²), and rename it.",
                column=header,
                table=sheet.name,
            )


def _use(row: Row) -> Use:
    code, basis = row.text("code"), code_key(row.text("basis"))
    if not code:
        raise row.refusal("code", Message("is empty"))
    if basis not in _BY_FLOOR:
        raise row.refusal("basis", Message("is neither floor nor land"))
    low, mid, high = (row.number(level, 0, _MAX_INDEX) for level in _LEVELS)
    if not low <= mid <= high:
        raise row.refusal("mid", Message("is not between low and high"))
    coincidence = row.optional_number("coincidence", 0, 1, share=True)
    return Use(
        code,
        row.text("name"),
        _BY_FLOOR[basis],
        (low, mid, high),
        1.0 if coincidence is None else coincidence,
        row.optional_number("far", 0, MAX_PLOT_RATIO),
        row.text("group") or code,
        tuple(alias.strip() for alias in row.text("aliases").split("|") if alias.strip()),
    )


def basis_name(use: Use) -> str:
    return "floor" if use.by_floor else "land"


def uses_table(uses: Sequence[Use]) -> Table:
    """As `read_uses` takes it back."""
    texts, numbers = ("code", "name", "basis"), (*_LEVELS, "coincidence", "far")
    columns = [*((each, str) for each in texts), *((each, float) for each in numbers), ("group", str), ("aliases", str)]
    return Table(columns, map(_row, uses))


def _row(use: Use) -> list[object]:
    # The English name stays an alias where the name is translated.
    aliases = [*use.aliases, *({str(use.name)} - {use_name(use)})]
    numbers = [*map(float, use.indices), use.coincidence, use.plot_ratio]
    return [use.code, use_name(use), basis_name(use), *numbers, use.group, "|".join(aliases)]
