"""Land use: where the farmland is, and which classes have a C or P of their own."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...errors import Message, Refusal
from ...geodata.blocks import Work
from ...geodata.grid import Grid, Window
from ...geodata.labels import class_codes, open_classes
from ...geodata.legend import label_key
from ...geodata.shapes import Shapes
from ...geodata.source import Source
from ...geodata.stack import Stack
from ...geodata.survey import require_pixels, survey

_LISTED = 20  # classes named in a message


@dataclass(frozen=True)
class LandUse:
    stack: Stack
    codes: tuple[int, ...]  # those seen in a sample of it

    @staticmethod
    def open(source: Source, area: Stack, work: Work) -> LandUse:
        stack = replace(open_classes(source, work, area), name=source.name)
        found = survey(stack, work, dtype=np.float64)
        require_pixels(stack, found)
        return LandUse(stack, tuple(class_codes(source.name, found.values[:, 0])[0].tolist()))

    def named(self, name: str) -> list[int]:
        """The codes of the classes with this name."""
        return [code for code, own in self.stack.bands[0].class_names.items() if label_key(own) == label_key(name)]

    def listing(self) -> str:
        names = self.stack.bands[0].class_names
        shown = [f"{code} ({names[code]})" if code in names else str(code) for code in self.codes[:_LISTED]]
        return ", ".join(shown) + "…" * (len(self.codes) > _LISTED)

    def unknown_class(self, name: str) -> Refusal:
        return Refusal(
            "FARM_CLASSES holds “{name}”, which is not a class of “{layer}”. Choose from: {classes}.",
            name=name,
            layer=self.stack.name,
            classes=self.listing(),
        )


class LandBlock(NamedTuple):
    farm: np.ndarray
    known: np.ndarray
    codes: np.ndarray | None


@dataclass(frozen=True)
class Land:
    use: LandUse | None = None
    farm_classes: tuple[float, ...] = ()
    farmland: Shapes | None = None
    c: dict[int, float] = field(default_factory=dict)  # by class, as is p
    p: dict[int, float] = field(default_factory=dict)

    @property
    def tells_farmland(self) -> bool:
        return bool(self.farm_classes or self.farmland)

    def read(self, grid: Grid, window: Window) -> LandBlock:
        farm = self.farmland.cover(grid, window) if self.farmland else np.zeros(window.shape, bool)
        if not self.use:
            return LandBlock(farm, np.ones(window.shape, bool), None)
        exact = np.result_type(np.float32, self.use.stack.bands[0].dtype)
        (codes,) = self.use.stack.read_bands(window, exact)
        farm |= np.isin(codes, np.array(self.farm_classes, exact))
        # A raster of farmland alone has nodata on other land, not on unknown land.
        farmland_alone = set(self.use.codes) <= set(self.farm_classes)
        return LandBlock(farm, ~np.isnan(codes) | farmland_alone, codes)

    def no_farmland(self) -> Message:
        if self.farmland or not self.use:
            return Message("No farmland polygon holds the centre of a mapped cell, so no land counts as farmland.")
        return Message(
            "No mapped cell is of the FARM_CLASSES, so no land counts as farmland. “{layer}” has: {classes}.",
            layer=self.use.stack.name,
            classes=self.use.listing(),
        )


def by_class(values: np.ndarray, codes: np.ndarray | None, own: dict[int, float]) -> np.ndarray:
    """`values`, but for the classes that have their `own`."""
    if codes is None or not own:
        return values
    listed = np.array(sorted(own), codes.dtype)
    places = np.minimum(np.searchsorted(listed, codes), len(listed) - 1)
    factors = np.array([own[code] for code in sorted(own)], np.float32)
    return np.where(listed[places] == codes, factors[places], values)
