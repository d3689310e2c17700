"""Tone, sharpness and border grey, from a sheet's scan."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from itertools import product

import numpy as np

from ...errors import Message
from . import scales
from .patches import Patch, large_groups, patches
from .scales import Measurement, Reading, combined, measurement, score
from .scan import CELL, Scan

Cells = tuple[slice, slice]

_LEAST_SAMPLE = 16
_LEAST_CELLS = 4  # of a local defect
_TAIL = 0.5  # percent
_OPPONENTS = np.array([[1, 0, -1], [-1, 2, -1]], np.float32) / np.sqrt(np.array([[2], [6]], np.float32))
_NATURAL_TINT = np.array([0.015, 0.04])  # land is a little warm and green
_DIM = 100  # grey levels; in anything darker a tint is judged as at this level, since little of it shows
_SOFT, _BLURRED, _SOFTER = 0.52, 0.62, 0.25  # Crété's measure: a patch's rim, its core, and its core over the sheet's
_FAINT = 0.15  # grey levels of gradient; below it a cell has nothing to be sharp about
_VEIL, _PALER = 140, 55  # grey levels that a hazy cell's darkest value passes, outright and over most cells'
_OFF_COLOUR = 0.22


class Rendering(Enum):
    BYTES = 0  # 8 bits, shown as they are
    PICTURE = 1  # more bits, but balanced for viewing
    RAW = 2  # radiance or reflectance


class Appearance:
    """A sheet's sample in grey levels from 0 to 255, with the cells that are damaged locally."""

    def __init__(self, scan: Scan, rendering: Rendering) -> None:
        self.scan, self.rendering, self.side = scan, rendering, CELL // scan.step
        self.known = ~np.isnan(scan.sample[0])
        brightest = np.percentile(np.abs(scan.sample[:, self.known]), 100 - _TAIL) if self.known.any() else 0
        self.gain = 1.0 if rendering is Rendering.BYTES or not brightest else 255 / float(brightest)
        self.colours = scan.sample * np.float32(self.gain)
        self.grey = self.colours.mean(axis=0)
        self.pixels = self._by_cell(np.add, scan.present)
        self.measurable = np.count_nonzero(self.known) >= _LEAST_SAMPLE
        if self.measurable:
            self.clipped = self._clipped()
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
            ("tone", Message("Clipped to black or white."), self._burnt()),
            ("tone", Message("Pale, with no dark detail: haze, cloud or very bright ground."), self.hazy),
            ("sharpness", Message("More blurred than the rest of the sheet."), self.blurred),
            ("sharpness", Message("Strongly tinted against the rest of the sheet."), self.tinted),
        )
        return [(name, detail, patch) for name, detail, mask in kinds for patch in patches(mask, CELL, self.pixels)]

    def is_local(self, found: Measurement) -> bool:
        """Whether the local defects already show where its fault lies."""
        if found.unit == "share clipped":
            return self._share(self._burnt(), (slice(None), slice(None))) > found.value / 2
        return found.unit in ("share hazy", "share blurred", "share tinted")

    def border_cells(self) -> np.ndarray:
        """The cells along the sides that differ most from the ground inland."""
        steps = np.abs(self._side_steps())
        return np.asarray(self.scan.border[steps >= np.nanmax(steps) / 2, 0].any(axis=0))

    def _by_region(self, read: Callable[[Cells], list[Reading]]) -> Measurement | None:
        """The whole sheet gives Ex, and its nine regions the spread."""
        rows, columns = ([slice(n * i // 3, n * (i + 1) // 3) for i in range(3)] for n in self.pixels.shape)
        regions = (read(cells) for cells in product(rows, columns) if self._known(cells).sum() >= _LEAST_SAMPLE)
        whole = read((slice(0, len(self.pixels)), slice(0, self.pixels.shape[1])))
        parts = [combined([reading.score for reading in readings]) for readings in regions if readings]
        return measurement(whole, parts) if whole else None

    def _tone(self, cells: Cells) -> list[Reading]:
        squares, known = self._squares(cells), self._known(cells)
        grey = self.grey[squares][known]
        low, high = np.percentile(grey, [_TAIL, 100 - _TAIL]).tolist()
        contrast = (high - low) / (abs(high) + abs(low) or 1)
        clipped, drift = float(self.clipped[squares][known].mean()), _drift(self.grey[squares], known)
        contrast_scale = scales.RAW_CONTRAST if self.rendering is Rendering.RAW else scales.CONTRAST
        readings = [
            _read(contrast_scale, contrast, "contrast", Message("The contrast is {value:.2f}.", value=contrast)),
            _read(scales.CLIPPED, clipped, "share clipped", Message("{value:.1%} is clipped.", value=clipped)),
            _read(scales.DRIFT, drift, "drift", Message("Brightness drifts by {value:.0%} of its mean.", value=drift)),
        ]
        hazy = self._share(self.hazy, cells)
        readings.append(_read(scales.HAZY_SHARE, hazy, "share hazy", Message("{value:.1%} is hazy.", value=hazy)))
        if self.rendering is Rendering.BYTES:
            detail = Message("Only {value:.0f} grey levels are in use.", value=high - low)
            readings.append(_read(scales.RANGE, high - low, "grey levels", detail))
        return readings

    def _sharpness(self, cells: Cells) -> list[Reading]:
        # Summed gradients weigh each place by its detail, so that a lake does not look blurred.
        _, gradient, lost = self.scan.gradients[:, :, cells[0], cells[1]].sum(axis=(2, 3), dtype=float).T
        if not gradient.all():
            return []
        blur, soft = float((1 - lost / gradient).max()), self._share(self.blurred, cells)
        readings = [
            _read(scales.BLUR, blur, "blur", Message("The blur is {value:.2f}, on a scale to 1.", value=blur)),
            _read(scales.BLURRED_SHARE, soft, "share blurred", Message("{value:.1%} is blurred.", value=soft)),
        ]
        if self.rendering is not Rendering.RAW:
            (rows, columns), known = self._squares(cells), self._known(cells)
            cast = _cast(self.colours[:, rows, columns][:, known], self.grey[rows, columns][known])
            odd = self._share(self.tinted, cells)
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

    def _clipped(self) -> np.ndarray:
        """Two channels at the sheet's own floor or ceiling. One alone is a strong colour, or a cast."""
        red, green, blue = self.colours
        middle = np.maximum(np.minimum(red, green), np.minimum(np.maximum(red, green), blue))
        floor, ceiling = np.nanmin(middle), np.nanmax(middle)
        if self.rendering is Rendering.BYTES:  # lossy compression scatters the ends
            floor, ceiling = max(floor, 2), min(ceiling, 253)
        return np.asarray((middle <= floor) | (middle >= ceiling))

    def _burnt(self) -> np.ndarray:
        clipped, known = self._by_cell(np.add, self.clipped), self._by_cell(np.add, self.known)
        return large_groups(clipped > 0.3 * known, 2, clipped > 0.5 * known)

    def _hazy(self) -> np.ndarray:
        darkest = self._by_cell(np.fmin, self.colours.min(axis=0))
        veil = max(_VEIL, float(np.nanpercentile(darkest, 60)) + _PALER)
        return large_groups((darkest > veil) & ~self._burnt(), _LEAST_CELLS)

    def _blurred(self) -> np.ndarray:
        count, gradient, lost = self.scan.gradients.swapaxes(0, 1)
        judged = (gradient.sum(axis=0) * self.gain > _FAINT * count.sum(axis=0)) & (count.min(axis=0) >= CELL**2 / 4)
        if not judged.any():
            return judged
        blur = np.where(judged, 1 - lost.sum(axis=0) / np.where(judged, gradient.sum(axis=0), 1), 0)
        core = max(_BLURRED, float(np.percentile(blur[judged], 25)) + _SOFTER)
        return large_groups(blur > core - (_BLURRED - _SOFT), _LEAST_CELLS, blur > core)

    def _tinted(self) -> np.ndarray:
        counts = self._by_cell(np.add, self.known)
        if self.rendering is Rendering.RAW:
            return counts < 0
        means = self._by_cell(np.add, np.nan_to_num(self.colours)) / np.maximum(counts, 1)
        tints = np.einsum("oc,cyx->yxo", _OPPONENTS, means) / np.maximum(means.mean(axis=0), _DIM)[..., None]
        usual = np.median(tints[counts > 0], axis=0)
        distance = np.minimum(*(np.linalg.norm(tints - centre, axis=-1) for centre in (usual, _NATURAL_TINT)))
        return large_groups(distance > _OFF_COLOUR, _LEAST_CELLS)

    def _by_cell(self, operation: np.ufunc, squares: np.ndarray) -> np.ndarray:
        values = squares.astype(np.float32, copy=False)
        rows = operation.reduce([values[..., i :: self.side, :] for i in range(self.side)])
        return np.asarray(operation.reduce([rows[..., i :: self.side] for i in range(self.side)]))

    def _squares(self, cells: Cells) -> Cells:
        rows, columns = (slice(each.start * self.side, each.stop * self.side) for each in cells)
        return rows, columns

    def _known(self, cells: Cells) -> np.ndarray:
        return self.known[self._squares(cells)]

    def _share(self, mask: np.ndarray, cells: Cells) -> float:
        return float(self.pixels[cells][mask[cells]].sum() / self.pixels[cells].sum())


def _read(scale: scales.Scale, value: float, unit: str, detail: Message) -> Reading:
    return Reading(score(scale, value), value, unit, detail)


def _drift(grey: np.ndarray, known: np.ndarray) -> float:
    """How far the trend of the rows' and of the columns' means rises across the sheet, as a share of the mean."""
    filled, rises = np.where(known, grey, 0), []
    for axis in 0, 1:
        counts = known.sum(axis=axis)
        places = np.flatnonzero(counts)
        centred = places - np.average(places, weights=counts[places])
        moment = counts[places] @ centred**2
        rises.append(filled.sum(axis=axis)[places] @ centred / moment * np.ptp(places) if moment else 0.0)
    return float(np.hypot(*rises) / (np.abs(filled).sum() / known.sum() or 1))


def _cast(colours: np.ndarray, grey: np.ndarray) -> float:
    """The tint that shadows, the mean and highlights share. Green land has neutral extremes; a green cast has not."""
    dark, bright = np.percentile(grey, [5, 95])
    thirds = [colours[:, grey <= dark].mean(axis=1), colours.mean(axis=1), colours[:, grey >= bright].mean(axis=1)]
    tint = _OPPONENTS @ np.mean(thirds, axis=0) / max(float(grey.mean()), _DIM)
    return float(min(np.linalg.norm(tint), np.linalg.norm(tint - _NATURAL_TINT)))
