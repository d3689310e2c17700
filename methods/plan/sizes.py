"""How large a draughtsman's marks are. Sheets are drawn to be read whole, so marks scale with the sheet."""

from __future__ import annotations

import math
from dataclasses import dataclass

OVERVIEW_SIDE = 1400


@dataclass(frozen=True)
class Sizes:
    """In pixels."""

    side: float  # the square root of the sheet's area

    @property
    def line(self) -> int:
        """Half the width of the widest outline."""
        return min(12, max(2, round(self.side / 1200)))

    @property
    def stroke(self) -> float:
        """The width of a bold stroke. What is narrower and long is a line, not land."""
        return max(4.0, self.side / 550)

    @property
    def letter(self) -> float:
        """The side of the largest scrap that lettering cuts off."""
        return max(12.0, self.side / 150)

    @property
    def clearing(self) -> int:
        """Within lettering, plain fill is never farther away than this."""
        return min(24, round(self.letter / 3))

    @property
    def label(self) -> float:
        """The side of the largest box or ring around a label."""
        return max(30.0, self.side / 40)

    @property
    def hatch(self) -> float:
        """The widest spacing of hatching."""
        return max(16.0, self.side / 130)

    @property
    def speck(self) -> float:
        """The area under which nothing is a parcel."""
        return max(9.0, (self.side / 600) ** 2)

    @property
    def wobble(self) -> float:
        """How far a straight edge strays in the picture."""
        return max(1.0, math.sqrt(self.side / 1000))


def overview_step(width: int, height: int) -> int:
    return math.ceil(math.sqrt(width * height) / (OVERVIEW_SIDE * 0.85))
