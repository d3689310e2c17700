"""What the whole sheet says about how to read a block of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..fcm.clusters import Clusters, nearest
from .colours import SAME, is_neutral, is_paper
from .filters import blurred, roughness, shrunk
from .kernels import LEVELS, OTHER, SWEEPS, UNSEEDED
from .sizes import Sizes

SMALLEST_SEED = 3  # pixels
SMALLEST_ODD_SEED = 16  # of a colour that is no common fill, and so more likely a blend
_QUIET = 3.0  # the roughness of plain fill that needs no smoothing
# How much of a pixel a fill may have, and the brightness of the thin lines that have the rest.
_MIXTURES = (1, 0), (0.75, 255), (0.5, 255), (0.75, 140), (0.55, 190)


@dataclass(frozen=True)
class Reading:
    centres: np.ndarray  # the palette
    fills: np.ndarray  # (3, 64, 64, 64): the fill, from 1, that a flat, an uneven and a mixed pixel's colour is
    smoothing: int  # passes
    flat: int  # the roughness that noise reaches
    black: float  # the brightness of ink
    sizes: Sizes

    @staticmethod
    def of(palette: Clusters, noise: Sequence[float], black: float, sizes: Sizes) -> Reading:
        smoothing = 0 if noise[0] <= _QUIET else 1 if noise[1] <= 2 * _QUIET else 2
        fills = _fill_table(palette, 2 * SAME + 2 * noise[smoothing])
        return Reading(palette.centres, fills, smoothing, round(8 + 1.5 * noise[smoothing]), black, sizes)

    @property
    def last_sweeps(self) -> int:
        return 2 + 3 * self.sizes.line

    @property
    def margin(self) -> int:
        """How far the filters see."""
        return self.smoothing + max(4 * self.sizes.line, 2 * self.sizes.line + 2 + self.sizes.clearing)

    @property
    def halo(self) -> int:
        return self.margin + len(LEVELS) * SWEEPS + self.last_sweeps + SMALLEST_ODD_SEED


def noise_levels(picture: np.ndarray) -> list[float]:
    """The usual roughness after no, one and two passes of smoothing, and when seen from afar."""
    once = blurred(picture)
    return [float(np.quantile(roughness(each), 0.4)) for each in (picture, once, blurred(once), shrunk(picture, 8))]


def usual_noise(patches: np.ndarray) -> np.ndarray:
    """From each patch's noise levels. Fine drawing is no noise; a printer's screen is, though solid inks have none."""
    if not len(patches):
        return np.zeros(4)
    raw, _, smoothed, afar = patches.T
    screened = (raw > 4 * _QUIET) & (raw > 2.2 * smoothed) & (raw > 2.5 * afar)
    return np.median(patches[screened], axis=0) if screened.mean() > 0.12 else np.quantile(patches, 0.2, axis=0)


def _fill_table(palette: Clusters, tolerance: float) -> np.ndarray:
    colours = (np.indices((64, 64, 64), np.float32).reshape(3, -1) + 0.5) * 4
    found = palette.assign(colours)
    near = found.distance < tolerance**2
    flat = np.where(near, found.labels + 1, OTHER)
    uneven = np.where(near & ~is_paper(palette.centres)[found.labels], found.labels + 1, UNSEEDED)
    mixed = np.full(len(flat), UNSEEDED)
    # Blends of ink and paper are grey or dark, and say nothing.
    vivid = np.flatnonzero(~is_neutral(palette.centres / 2.5))
    if len(vivid):
        tints = np.vstack([share * palette.centres[vivid] + (1 - share) * grey for share, grey in _MIXTURES])
        tint, distance = nearest(colours, tints)
        likely = (distance < (1.25 * tolerance) ** 2) & ~is_neutral(colours.T / 2.5)
        mixed[likely] = vivid[tint[likely] % len(vivid)] + 1
    return np.array([flat, uneven, np.where(uneven == UNSEEDED, mixed, uneven)], np.uint8).reshape(3, 64, 64, 64)
