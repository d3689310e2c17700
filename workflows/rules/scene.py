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
from ...geodata.survey import require_pixels, survey
from ...methods.rules.items import LEFT_OUT
from ...methods.rules.settings import RuleSettings
from .attributes import Attribute
from .columns import Column
from .focus import Condition, empty_focus, free_columns

_BLANKED = 0.05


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
    missing = np.isnan(seen.values)
    used = np.flatnonzero(~missing.all(axis=0)).tolist()
    if empty := [band.name for index, band in enumerate(stack.bands) if index not in used]:
        work.progress.warn(Message("Bands left out because they are empty: {names}.", names=", ".join(empty)))
    stack, values = stack.subset(used), seen.complete(used).values.T
    if not values.size:
        raise Refusal("The layers have no valid pixel in common. Check their nodata values and extents.")
    _name_blanking_bands(stack, missing[:, used], work)
    return stack, [columns[free[index]] for index in used], values


def _name_blanking_bands(stack: Stack, missing: np.ndarray, work: Work) -> None:
    gaps = missing.sum(axis=1)
    for band, blanked in zip(stack.bands, missing[gaps == 1].sum(axis=0), strict=True):
        if (share := blanked / (blanked + np.count_nonzero(gaps == 0))) > _BLANKED:
            work.progress.warn(
                Message(
                    "“{name}” has no data on {share:.0%} of the area that the other layers cover, so that area is not "
                    "mined. To mine it, leave that band out, or give its gaps a value.",
                    name=band.name,
                    share=share,
                )
            )
