"""Land uses with their load indices, and how a parcel's code finds its use."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...errors import Message

MAX_PLOT_RATIO = 50  # the densest towers reach about 30; more is a percentage or an area


@dataclass(frozen=True)
class Use:
    code: str
    name: Message | str
    by_floor: bool  # whether the indices are for floor area, not land area
    indices: tuple[float, float, float]  # low, middle and high, W/m²
    coincidence: float
    plot_ratio: float | None
    group: str  # uses of one group peak together, and count as one in the factor on the totals
    aliases: tuple[str, ...] = ()  # other codes and names


class Uses:
    def __init__(self, uses: Sequence[Use]) -> None:
        self.uses = tuple(uses)
        self._codes = {code_key(use.code): place for place, use in enumerate(uses)}
        self._names: dict[str, int] = {}
        for place, use in enumerate(uses):
            for alias in use.aliases:
                self._codes.setdefault(code_key(alias), place)
            for name in (str(use.name), use.code, *use.aliases):
                self._names.setdefault(_name_key(name), place)
        self._names.pop("", None)
        self._paired_digits = all(len(code) % 2 == 0 for code in self._codes if code.isdecimal())

    def find(self, code: str, name: str = "") -> int | None:
        """The use with this code, else its nearest parent, else the use that the code or the name spells."""
        for key in self._lineage(code_key(code)):
            if key in self._codes:
                return self._codes[key]
        return self._names.get(_name_key(code), self._names.get(_name_key(name)))

    def lost_zero(self, code: str) -> bool:
        """Whether the code would match, had one side not been read as a number."""
        return code.isdecimal() and self.find(code.lstrip("0") if code[0] == "0" else "0" + code) is not None

    def _lineage(self, code: str) -> Iterator[str]:
        """R21, R2, R; 070102, 0701, 07. Letters stay, so neither “road” nor the mixed use R2/B1 becomes R."""
        while code:
            yield code
            last = r"\d\d$" if self._paired_digits and code.isdecimal() else r"[-._]?\d$|(?<=\d)[a-z]$"
            code, shortened = re.subn(last, "", code)
            if not shortened:
                return


def code_key(code: str) -> str:
    return "".join(unicodedata.normalize("NFKC", code).casefold().split())


def _name_key(name: str) -> str:
    return re.sub(r"(用地|landuse|land|use|area|zone)$", "", re.sub(r"[-_]", "", code_key(name)))
