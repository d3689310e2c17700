"""Vegetation cover on the DEM's grid, from an image or from a cover raster."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...errors import Message, Refusal
from ...geodata.blocks import Work
from ...geodata.grid import Window
from ...geodata.source import Source
from ...geodata.stack import Stack, open_stack
from ...geodata.survey import require_pixels, survey
from ...methods.erosion.cover import EndMembers, cover_and_water, end_members
from ...methods.erosion.settings import ErosionSettings

_ROUNDING = 0.5  # percent by which a cover raster may overshoot


@dataclass(frozen=True)
class Vegetation:
    stack: Stack  # red and near infrared, or cover in percent
    ends: EndMembers | None = None  # None for a cover raster

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Cover in percent, NaN where unknown; and where there is water."""
        if self.ends:
            red, nir = self.stack.read_bands(window.grown(1))
            return cover_and_water(red, nir, self.ends)
        (cover,) = self.stack.read_bands(window)
        cover[_not_percent(cover)] = np.nan  # such as a product's codes for water and cloud
        return np.clip(cover, 0, 100), np.zeros(window.shape, bool)


def from_image(source: Source, area: Stack, settings: ErosionSettings, work: Work) -> Vegetation:
    """`source` has the red band, then the near infrared."""
    stack = open_stack([replace(source, classes=False)], work, area)
    red, nir = _sample(stack, area, work).T
    ends = end_members(red, nir, settings.ndvi_soil, settings.ndvi_vegetation)
    if ends.vegetation <= ends.soil:
        raise Refusal(
            "NDVI_SOIL ({soil:g}) must be lower than NDVI_VEG ({vegetation:g}). Change one of them.",
            soil=ends.soil,
            vegetation=ends.vegetation,
        )
    if (nir < red).mean() > 0.5:
        _question_bands(source, float((nir < red).mean()), work)
    if ends.digital_numbers and None in (settings.ndvi_soil, settings.ndvi_vegetation):
        work.progress.warn(
            Message(
                "“{name}” holds digital numbers, not reflectance, so cover was scaled to the scene: 0% at NDVI "
                "{soil:.2f} and 100% at {full:.2f}. Reflectance gives a surer result, as do NDVI_SOIL and NDVI_VEG.",
                name=source.name,
                soil=ends.soil,
                full=ends.vegetation,
            )
        )
    return Vegetation(stack, ends)


def _question_bands(source: Source, share: float, work: Work) -> None:
    finding = Message(
        "Red is brighter than near infrared on {share:.0%} of “{name}”, as on water, snow or cloud.",
        share=share,
        name=source.name,
    )
    if share == 1:
        raise Refusal("{finding} Check that RED and NIR are not swapped.", finding=finding)
    work.progress.warn(Message("{finding} Check that RED and NIR are not swapped.", finding=finding))


def from_cover(source: Source, area: Stack, work: Work) -> Vegetation:
    stack = open_stack([replace(source, bands=(1,))], work, area)
    values = _sample(stack, area, work)[:, 0]
    percent = values[~_not_percent(values)]
    if 2 * len(percent) < len(values) or (percent.max() <= 1 and ((percent > 0) & (percent < 1)).any()):
        raise Refusal(
            "“{name}” runs from {low:.4g} to {high:.4g}, so it is not cover in percent. Scale it to run from 0 to 100.",
            name=source.name,
            low=values.min(),
            high=values.max(),
        )
    return Vegetation(stack)


def _not_percent(values: np.ndarray) -> np.ndarray:
    return (values < -_ROUNDING) | (values > 100 + _ROUNDING)


def _sample(stack: Stack, area: Stack, work: Work) -> np.ndarray:
    """Without the excluded clouds, but beyond the mask, so that a mask changes no value inside it."""
    clear = replace(stack, name=stack.bands[0].layer, exclude=area.exclude, exclude_values=area.exclude_values)
    found = survey(clear, work).complete()
    require_pixels(clear, found)
    return found.values
