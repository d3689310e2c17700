"""Tone, sharpness and border grey, from a sheet's scan."""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import Enum

import numpy as np

from ...errors import Message
from . import scales
from .patches import Patch, large_groups, patches
from .scales import Measurement, Reading, combined, measurement, score
from .scan import CELL, Scan
from .summary import Region, summarise

_LEAST_SAMPLE = 16
_LEAST_CELLS = 4  # of a local defect
_TAIL = 0.005
_OPPONENTS = np.array([[1, 0, -1], [-1, 2, -1]], np.float32) / np.sqrt(np.array([[2], [6]], np.float32))
_NATURAL_TINT = np.array([0.015, 0.04])  # land is a little warm and green
_DIM = 100  # grey levels; in anything darker a tint is judged as at this level, since little of it shows
_SOFT, _BLURRED, _SOFTER = 0.5, 0.56, 0.25  # Crété's measure: a patch's rim, its core, and its core over the sheet's
_CRISP = 0.45  # up to this blur, none of the grey range is lost to it
_FAINT = 0.15  # grey levels of gradient; below it a cell has nothing to be sharp about
_VEIL, _PALER = 145, 62  # grey levels that a hazy cell's darkest value passes, outright and over most cells'
_OFF_COLOUR = 0.22


class Rendering(Enum):
    BYTES = 0  # 8 bits, shown as they are
    PICTURE = 1  # more bits, but balanced for viewing
    RAW = 2  # radiance or reflectance


class Appearance:
    """A sheet in grey levels from 0 to 255, with the cells that are damaged locally."""

    def __init__(self, scan: Scan, rendering: Rendering) -> None:
        self.scan, self.rendering = scan, rendering
        self.gain = 1.0 if rendering is Rendering.BYTES else _stretch(scan.sample)
        self.cells, self.regions = summarise(scan, self.gain, rendering is Rendering.BYTES)
        self.pixels = self.cells.pixels
        self.measurable = self.cells.known.sum() >= _LEAST_SAMPLE
        if self.measurable:
            clipped, known = self.cells.clipped, self.cells.known
            self.burnt = large_groups(clipped > 0.3 * known, 2, clipped > 0.5 * known)
            self.hazy, self.blurred, self.tinted = self._hazy(), self._blurred(), self._tinted()

    def measurements(self, untagged: float = 0.0) -> dict[str, Measurement]:
        """`untagged` is the share of the sheet that is a black or white collar with no nodata tag."""
        if not self.measurable:
            return {}
        found = {"tone": self._by_region(self._tone), "sharpness": self._by_region(self._sharpness)}
        return {name: each for name, each in (found | {"edge_grey": self._border(untagged)}).items() if each}

    def local_defects(self) -> list[tuple[str, Message, Patch]]:
        if not self.measurable:
            return []
        kinds = (
            ("tone", Message("Clipped to black or white."), self.burnt),
            ("tone", Message("Pale, with no dark detail: haze, cloud or very bright ground."), self.hazy),
            ("sharpness", Message("More blurred than the rest of the sheet."), self.blurred),
            ("sharpness", Message("Strongly tinted against the rest of the sheet."), self.tinted),
        )
        return [(name, detail, patch) for name, detail, mask in kinds for patch in patches(mask, CELL, self.pixels)]

    def is_local(self, found: Measurement) -> bool:
        """Whether the local defects already show where its fault lies."""
        if found.unit == "share clipped":
            return self._share(self.burnt, (slice(None), slice(None))) > found.value / 2
        return found.unit in ("share hazy", "share blurred", "share tinted")

    def border_cells(self) -> np.ndarray:
        """The cells along the sides that differ most from the ground inland."""
        steps = np.abs(self._side_steps())
        return np.asarray(self.scan.border[steps >= np.nanmax(steps) / 2, 0].any(axis=0))

    def _by_region(self, read: Callable[[Region], list[Reading]]) -> Measurement | None:
        """The whole sheet gives Ex, and its nine regions the spread."""
        whole, *regions = (read(region) for region in self.regions if region.size >= _LEAST_SAMPLE)
        parts = [combined([reading.score for reading in readings]) for readings in regions if readings]
        return measurement(whole, parts) if whole else None

    def _tone(self, region: Region) -> list[Reading]:
        cells, (low, high) = region.cells, region.levels(_TAIL, 1 - _TAIL)
        # Blur shortens the range too, and is charged to sharpness.
        spread = (high - low) * (1 + max(0, (self._blur(cells) or 0) - _CRISP))
        contrast = min(1, spread / (high + low or 1))
        clipped, drift = float(self.cells.clipped[cells].sum()) / region.size, region.drift
        contrast_scale = scales.RAW_CONTRAST if self.rendering is Rendering.RAW else scales.CONTRAST
        readings = [
            _read(contrast_scale, contrast, "contrast", Message("The contrast is {value:.2f}.", value=contrast)),
            _read(scales.CLIPPED, clipped, "share clipped", Message("{value:.1%} is clipped.", value=clipped)),
            _read(scales.DRIFT, drift, "drift", Message("Brightness drifts by {value:.0%} of its mean.", value=drift)),
        ]
        hazy = self._share(self.hazy, cells)
        readings.append(_read(scales.HAZY_SHARE, hazy, "share hazy", Message("{value:.1%} is hazy.", value=hazy)))
        if self.rendering is Rendering.BYTES:
            detail = Message("Only {value:.0f} grey levels are in use.", value=spread)
            readings.append(_read(scales.RANGE, spread, "grey levels", detail))
        return readings

    def _blur(self, cells: tuple[slice, slice]) -> float | None:
        """Summed gradients weigh each place by its detail, so that a lake does not look blurred."""
        _, gradient, lost = self.scan.gradients[:, :, cells[0], cells[1]].sum(axis=(2, 3), dtype=float).T
        return float((1 - lost / gradient).max()) if gradient.all() else None

    def _sharpness(self, region: Region) -> list[Reading]:
        cells = region.cells
        blur, soft = self._blur(cells), self._share(self.blurred, cells)
        if blur is None:
            return []
        readings = [
            _read(scales.BLUR, blur, "blur", Message("The blur is {value:.2f}, on a scale to 1.", value=blur)),
            _read(scales.BLURRED_SHARE, soft, "share blurred", Message("{value:.1%} is blurred.", value=soft)),
        ]
        if self.rendering is not Rendering.RAW:
            cast, odd = _cast(region), self._share(self.tinted, cells)
            readings += [
                _read(scales.CAST, cast, "colour cast", Message("The colour cast is {value:.2f}.", value=cast)),
                _read(scales.TINTED_SHARE, odd, "share tinted", Message("{value:.1%} is tinted.", value=odd)),
            ]
        return readings

    def _border(self, untagged: float) -> Measurement | None:
        steps = np.abs(self._side_steps())
        steps = steps[~np.isnan(steps)]
        if not len(steps):
            return None
        usual, worst = float(np.median(np.pad(steps, (0, 4 - len(steps))))), float(steps.max())
        around = Message("The border differs from the ground inland by {value:.0f} grey levels.", value=usual)
        one_side = Message("One side differs from the ground inland by {value:.0f} grey levels.", value=worst)
        collar = Message("{value:.1%} is a blank collar that no nodata tag hides.", value=untagged)
        readings = [
            _read(scales.BORDER, usual, "grey levels", around),
            _read(scales.WORST_SIDE, worst, "grey levels", one_side),
            _read(scales.UNTAGGED, untagged, "share untagged", collar),
        ]
        return measurement(readings, [score(scales.WORST_SIDE, step) for step in steps])

    def _side_steps(self) -> np.ndarray:
        """The median along each side: a fringe runs all the way, and a field or a road at the border does not."""
        steps = [total[count > 0] / count[count > 0] for count, total in self.scan.border]
        return self.gain * np.array([np.median(each) if len(each) else np.nan for each in steps])

    def _hazy(self) -> np.ndarray:
        darkest, known = self.cells.darkest, self.cells.known > 0
        veil = max(_VEIL, float(np.percentile(darkest[known], 60)) + _PALER)
        return large_groups(known & (darkest > veil) & ~self.burnt, _LEAST_CELLS)

    def _blurred(self) -> np.ndarray:
        count, gradient, lost = self.scan.gradients.swapaxes(0, 1)
        judged = (gradient.sum(axis=0) * self.gain > _FAINT * count.sum(axis=0)) & (count.min(axis=0) >= CELL**2 / 4)
        if not judged.any():
            return judged
        blur = np.where(judged, 1 - lost.sum(axis=0) / np.where(judged, gradient.sum(axis=0), 1), 0)
        core = max(_BLURRED, float(np.percentile(blur[judged], 25)) + _SOFTER)
        return large_groups(blur > core - (_BLURRED - _SOFT), _LEAST_CELLS, blur > core)

    def _tinted(self) -> np.ndarray:
        counts = self.cells.known
        if self.rendering is Rendering.RAW:
            return counts < 0
        means = self.cells.colours / np.maximum(counts, 1)
        tints = np.einsum("oc,cyx->yxo", _OPPONENTS, means) / np.maximum(means.mean(axis=0), _DIM)[..., None]
        usual = np.median(tints[counts > 0], axis=0)
        distance = np.minimum(*(np.linalg.norm(tints - centre, axis=-1) for centre in (usual, _NATURAL_TINT)))
        return large_groups(distance > _OFF_COLOUR, _LEAST_CELLS)

    def _share(self, mask: np.ndarray, cells: tuple[slice, slice]) -> float:
        return float(self.pixels[cells][mask[cells]].sum() / self.pixels[cells].sum())


def _read(scale: scales.Scale, value: float, unit: str, detail: Message) -> Reading:
    return Reading(score(scale, value), value, unit, detail)


def _stretch(sample: np.ndarray) -> float:
    """What brings all but the brightest values under 255."""
    values = np.abs(sample[~np.isnan(sample)])
    brightest = float(np.quantile(values, 1 - _TAIL)) if len(values) else 0
    return 255 / brightest if brightest else 1.0


def _cast(region: Region) -> float:
    """The tint that shadows, the mean and highlights share. Green land has neutral extremes; a green cast has not."""
    mean = region.colour(0, 1)
    tint = _OPPONENTS @ (region.colour(0, 0.05) + mean + region.colour(0.95, 1)) / max(mean.sum(), 3 * _DIM)
    return min(math.hypot(*tint), math.hypot(*(tint - _NATURAL_TINT)))
