"""A stack of rasters, read as class codes within the focus."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import Message, Refusal
from ...geodata.blocks import Work
from ...geodata.grid import Window
from ...geodata.reader import either
from ...geodata.stack import Stack
from ...geodata.survey import name_blanking_bands, require_pixels, survey, varying_bands, with_extremes
from ...methods.rules.items import LEFT_OUT
from ...methods.rules.settings import RuleSettings
from .attributes import Attribute
from .columns import Column
from .focus import Condition, empty_focus, free_columns


@dataclass(frozen=True)
class _Focused(Stack):
    """Leaves out what fails the focus, as it does what a mask hides. Blocks with nothing left are not read."""

    conditions: tuple[tuple[Stack, Condition], ...] = ()

    def _left_out(self, window: Window) -> np.ndarray | None:
        failing = [super()._left_out(window)]
        for band, condition in self.conditions:
            (values,), valid = band.read(window, value_type(band))
            failing.append(~(valid & condition.holds(values)))
        return either(failing)


@dataclass(frozen=True)
class Scene:
    stack: Stack
    attributes: tuple[Attribute, ...]

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Values, their codes, and where both are valid. Elsewhere the code is LEFT_OUT."""
        values, valid = self.stack.read(window, value_type(self.stack))
        codes = np.full(values.shape, LEFT_OUT, np.uint8)
        if valid.any():
            for attribute, own, out in zip(self.attributes, values, codes, strict=True):
                attribute.encode(own, out)
            if not valid.all():
                codes |= (~valid).view(np.uint8) * np.uint8(LEFT_OUT)
        return values, codes, valid


def value_type(stack: Stack) -> np.dtype:
    """The narrowest that holds every band's values."""
    bands = [band for reader in stack.readers for band in reader.bands]
    return np.result_type(*(band.dtype if band.integer else np.result_type(band.dtype, np.float32) for band in bands))


def look_over(
    stack: Stack, columns: Sequence[Column], focus: Sequence[Condition], settings: RuleSettings, work: Work
) -> tuple[Stack, list[Column], np.ndarray]:
    """The bands to mine within the focus, their columns, and some of their values as (bands, pixels)."""
    free = free_columns(columns, focus)
    bare = Stack(stack.name, stack.grid, stack.bands, stack.readers)
    conditions = tuple((bare.subset([condition.index]), condition) for condition in focus)
    stack = _Focused(**vars(stack.subset(free)), conditions=conditions)
    seen = survey(stack, work, dtype=np.result_type(np.float32, value_type(stack)))
    if focus and not len(seen.pixels):
        raise empty_focus(settings.focus)
    require_pixels(stack, seen)
    used = varying_bands(stack, with_extremes(stack, seen, work.part(1, 1)), work.progress)
    missing, values = np.isnan(seen.values[:, used]), seen.complete(used).values.T
    stack = stack.subset(used)
    if not values.size:
        raise Refusal(
            "These have no valid pixel in common: {names}. Check their nodata values and extents.",
            names=", ".join(band.name for band in stack.bands),
        )
    way_out = Message("To mine it, leave that out of LAYERS, or give its gaps a value.")
    name_blanking_bands(stack.bands, missing, way_out, work.progress)
    return stack, [columns[free[index]] for index in used], values
