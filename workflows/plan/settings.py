"""What the user says about a plan. The toolbox reads its defaults here, so this imports nothing heavy."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class PlanSettings:
    page: int = 1
    dpi: float | None = None
    scale: float | None = None  # the N of 1:N
    pixel_size: float | None = None  # metres
    min_area: float | None = None  # square metres


@dataclass(frozen=True)
class Entry:
    """Of a legend. It has a colour, or the place of its swatch in the sheet's coordinates."""

    code: str
    name: str
    colour: tuple[int, int, int] | None = None
    swatch: tuple[float, float] | None = None
