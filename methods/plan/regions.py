"""Cells, gathered into regions, and the borders between those."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from .cells import Cells, cell_colours, groups
from .colours import SAME, WHITE, is_shade
from .filters import LUMA, weighted_quantile
from .kernels import PIXELS, SEEDS, VIVID

_OUTLINED = 0.25  # the strength of the usual border, on a sheet that has outlines
_PLAIN_LINE = 0.35  # what counts as a line on a sheet that has none
_CHUNK = 1 << 19  # cracks


class Borders:
    """One for each pair of neighbours, `first` < `second`."""

    def __init__(self, first: np.ndarray, second: np.ndarray, sums: np.ndarray) -> None:
        """`sums` has a column for each piece of border: Σ over its cracks of 1, drawn, clear, x, y, x², xy and y²."""
        apart = first != second
        keys = (np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second))[apart]
        keys, places = np.unique(keys, return_inverse=True)
        self.first, self.second = keys >> 32, keys & 0xFFFFFFFF
        self.sums = np.array([np.bincount(places, row[apart], len(keys)) for row in sums], float)

    @property
    def length(self) -> np.ndarray:
        return self.sums[0]

    @property
    def drawn(self) -> np.ndarray:
        """The share that runs along a line as strong as the sheet's outlines."""
        return self.sums[1] / self.length

    @property
    def clear(self) -> np.ndarray:
        """How much plain fill lies along it, against the sheet's usual border."""
        return self.sums[2] / self.length

    def course(self) -> tuple[np.ndarray, np.ndarray]:
        """The direction of the best straight line, from 0 to π, and how far the border strays from it."""
        x, y, xx, xy, yy = self.sums[3:] / self.length
        xx, xy, yy = xx - x * x, xy - x * y, yy - y * y
        across = (xx + yy - np.hypot(xx - yy, 2 * xy)) / 2
        return np.arctan2(2 * xy, xx - yy) / 2 % np.pi, np.sqrt(np.maximum(across, 0))


class Regions:
    """Starts with a region for each cell. Region 0 lies beyond the sheet."""

    def __init__(self, cells: Cells) -> None:
        pixels = cells.sums[:, PIXELS]
        self._colours = cell_colours(cells.sums)
        self._colours[cells.outside] = WHITE
        self._say = cells.sums[:, SEEDS, 0] + 1e-3  # how much each cell has in its region's colour
        self._sums = cells.sums
        self._order = np.argsort(self._colours @ LUMA, kind="stable")
        self.owner = np.arange(len(pixels))  # of each cell
        self.area = pixels[:, 0].astype(float)
        self.outside = cells.outside
        self.hatched = np.zeros(len(pixels), bool)
        self.outlined, self.borders = self._measured_borders(cells)

    def __len__(self) -> int:
        return len(self.area)

    @cached_property
    def colour(self) -> np.ndarray:
        """(regions, 3). Whatever shows through a fill darkens it, so this is the colour of its lighter part."""
        order = self._order[np.argsort(self.owner[self._order], kind="stable")]
        totals = np.bincount(self.owner, self._say)
        typical = order[np.searchsorted(np.cumsum(self._say[order]), np.cumsum(totals) - 0.3 * totals)]
        alike = np.linalg.norm(self._colours - self._colours[typical][self.owner], axis=1) < 2 * SAME
        return self._means(self._colours * (self._say * alike)[:, None], self._say * alike)

    @property
    def seeded(self) -> np.ndarray:
        """The share of each region that is plain fill."""
        return np.bincount(self.owner, self._say) / np.maximum(self.area, 1)

    def pattern(self) -> tuple[np.ndarray, np.ndarray]:
        """The colour of whatever is drawn on each region, were it paper, and the share that this covers."""
        mean, vivid = (self._means(self._sums[:, kind, 1:], self._sums[:, kind, 0]) for kind in (PIXELS, VIVID))
        return vivid, np.ptp(mean, axis=1) / (np.ptp(vivid, axis=1) + 1)

    def paint(self, chosen: np.ndarray, colours: np.ndarray) -> None:
        self._colours = np.where(chosen[self.owner, None], colours[self.owner], self._colours)
        self.__dict__.pop("colour", None)

    @property
    def perimeter(self) -> np.ndarray:
        borders = self.borders
        one, other = (np.bincount(side, borders.length, len(self)) for side in (borders.first, borders.second))
        return one + other + 1e-9

    @property
    def width(self) -> np.ndarray:
        """Of a strip with this area and perimeter. Cracks overstate a slanting edge, by 4/π on average."""
        return 2.5 * self.area / self.perimeter

    def merge(self, first: np.ndarray, second: np.ndarray) -> None:
        merged = groups(len(self), first, second)
        self.owner = merged[self.owner]
        self.area = np.bincount(merged, self.area)
        self.outside, self.hatched = (np.bincount(merged, each) > 0 for each in (self.outside, self.hatched))
        self.borders = Borders(merged[self.borders.first], merged[self.borders.second], self.borders.sums)
        self.__dict__.pop("colour", None)

    def silence(self, marks: np.ndarray) -> None:
        """These regions lie on top of a fill, and say nothing of its colour."""
        self._say[np.isin(self.owner, marks)] = 1e-3

    def _means(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        totals = np.column_stack([np.bincount(self.owner, channel) for channel in sums.T])
        return totals / np.maximum(np.bincount(self.owner, counts), 1e-9)[:, None]

    def _measured_borders(self, cells: Cells) -> tuple[bool, Borders]:
        """A line divides two parcels if it is about as strong as the outlines between different fills."""
        cracks = cells.cracks
        sample = cracks.subset(slice(None, None, 1 + len(cracks.x) // 50_000))
        sample = sample.subset(~(self.outside[sample.before] | self.outside[sample.after]))
        black = float(np.quantile(sample.darkest, 0.02)) * 0.8 if len(sample.x) else 0.0
        light = self._colours @ LUMA

        def strength(before: np.ndarray, after: np.ndarray, darkest: np.ndarray, lightest: np.ndarray) -> np.ndarray:
            low, high = np.minimum(light[before], light[after]), np.maximum(light[before], light[after])
            return np.maximum((low - darkest) / np.maximum(low - black, 25), (lightest - high) / (330 - high))

        one, other = self._colours[sample.before], self._colours[sample.after]
        outlines = sample.subset(~(is_shade(one, other) | is_shade(other, one)))
        weights = np.sqrt(np.minimum(self.area[outlines.before], self.area[outlines.after]))
        usual = weighted_quantile(strength(*outlines[-4:]), weights, 0.5) if len(weights) else 0.0
        clear = float(np.average(outlines.clear, weights=weights)) + 0.1 if len(weights) else 1.0
        outlined = usual > _OUTLINED
        bar = 0.55 * usual if outlined else _PLAIN_LINE
        parts = []
        for start in range(0, len(cracks.x) + 1, _CHUNK):
            part = cracks.subset(slice(start, start + _CHUNK))
            x, y = part.x + 0.5 * ~part.upright, part.y + 0.5 * part.upright
            sums = np.array(
                [np.ones(len(x)), strength(*part[-4:]) > bar, part.clear / clear, x, y, x * x, x * y, y * y]
            )
            parts.append(Borders(part.before, part.after, sums))
        first, second = (np.concatenate([getattr(part, side) for part in parts]) for side in ("first", "second"))
        return outlined, Borders(first, second, np.hstack([part.sums for part in parts]))
