"""Which cells make one parcel: looking through a base map, hatching and lettering, but not through a parcel line."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...progress import Progress
from ..fcm.clusters import nearest
from .cells import groups
from .colours import SAME, is_neutral, is_paper, is_shade
from .filters import LUMA
from .regions import Regions
from .sizes import Sizes

_LINE = 0.7  # a border is a parcel line if this share of it is drawn
_ROUNDS = 30
_RAGGED = 45  # perimeter² / area; a square has 16 to 32, as it is turned
_FINE = 0.03  # of the area
_HATCH_STRIPS = 5
_HATCH_BINS = 18


class Neighbours:
    """Every border from both sides: a region `own`, and the `other` that it might join."""

    def __init__(self, regions: Regions) -> None:
        borders = regions.borders
        inside = np.flatnonzero(~(regions.outside[borders.first] | regions.outside[borders.second]))
        self.regions, self.border = regions, np.tile(inside, 2)
        self.own = np.concatenate([borders.first[inside], borders.second[inside]])
        self.other = np.concatenate([borders.second[inside], borders.first[inside]])
        self.length, self.drawn = borders.length[self.border], borders.drawn[self.border]
        self.area = regions.area[self.own]

    @cached_property
    def difference(self) -> np.ndarray:
        return np.linalg.norm(self.regions.colour[self.own] - self.regions.colour[self.other], axis=1)

    @property
    def same(self) -> np.ndarray:
        return self.difference < SAME

    def shades(self, among: np.ndarray) -> np.ndarray:
        """Where one is the other with grey under it. Any pale fill nearly passes for paper so shaded, and must not."""
        one, other = self.regions.colour[self.own[among]], self.regions.colour[self.other[among]]
        first_darker = (one @ LUMA < other @ LUMA)[:, None]
        darker, lighter = np.where(first_darker, one, other), np.where(first_darker, other, one)
        result = among.copy()
        result[among] = is_shade(darker, lighter) & (is_neutral(darker) | ~is_paper(lighter))
        return result

    def surrounding(self) -> np.ndarray:
        """The borders with the colour that lies along each own region's longest."""
        colour, longest = self.regions.colour, np.zeros(len(self.regions), int)
        order = np.argsort(self.length, kind="stable")
        longest[self.own[order]] = self.other[order]
        return np.linalg.norm(colour[self.other] - colour[longest[self.own]], axis=1) < 2 * SAME

    def share(self, chosen: np.ndarray) -> np.ndarray:
        """For each border, the share of its own region's perimeter that the chosen borders have."""
        return (np.bincount(self.own, self.length * chosen, len(self.regions)) / self.regions.perimeter)[self.own]


Rule = Callable[[Neighbours], np.ndarray]  # how well each own region would join the other; 0 is not at all


def merge_parcels(regions: Regions, palette: np.ndarray, sizes: Sizes, smallest: float, progress: Progress) -> None:
    def repeat(rule: Rule, marks: bool = False) -> None:
        for _ in range(_ROUNDS):
            progress.check()
            if not _join_best(regions, rule, marks):
                break

    repeat(_undivided)
    fine = _fine_fills(regions, palette, sizes)
    repeat(lambda pairs: _strokes(pairs, sizes) * ~_of_colour(regions, fine)[pairs.own], marks=True)
    repeat(_undivided)
    _merge_hatching(regions, palette, sizes)
    repeat(_undivided)
    _paint_bare_hatching(regions, sizes)
    for _ in range(2):  # scraps hide that a label is an island, and the other way round
        repeat(lambda pairs: _lettering(pairs, _of_colour(regions, fine)[pairs.own], sizes), marks=True)
        repeat(lambda pairs: _blots(pairs, palette, sizes) * ~_of_colour(regions, fine)[pairs.own], marks=True)
        repeat(lambda pairs: _scraps(pairs, palette, fine, sizes, smallest), marks=True)
        repeat(lambda pairs: _undivided(pairs) + _cut_by_label(pairs, sizes))


def _join_best(regions: Regions, rule: Rule, marks: bool) -> bool:
    """Each region joins at most one, which is larger or stays put, so that no scrap bridges two parcels."""
    pairs = Neighbours(regions)
    scores = rule(pairs)
    larger = regions.area[pairs.other] + 0.5 * (pairs.other < pairs.own) > pairs.area
    settled = np.bincount(pairs.own, scores, len(regions)) == 0
    scores = scores * (larger | settled[pairs.other])
    order = np.flatnonzero(scores)
    order = order[np.argsort(-scores[order], kind="stable")]
    best = order[np.unique(pairs.own[order], return_index=True)[1]]
    if len(best):
        if marks:
            regions.silence(pairs.own[best])
        regions.merge(pairs.own[best], pairs.other[best])
    return bool(len(best))


def _undivided(pairs: Neighbours) -> np.ndarray:
    """One colour with no parcel line between. Where parcels have outlines, also two shades with none between."""
    regions = pairs.regions
    paper = is_paper(regions.colour)
    open_ = (pairs.drawn < _LINE) & (pairs.length > 0.1 * np.sqrt(pairs.area))
    joins = (open_ & pairs.same) | (paper[pairs.own] & paper[pairs.other] & (pairs.drawn < _LINE))
    if regions.outlined:
        joins |= pairs.shades(open_ & (pairs.drawn < 0.5))
    # Noise breaks a fill that lies between two colours of the palette into ragged patches of both.
    ragged = (regions.perimeter**2 > _RAGGED * regions.area)[pairs.own] & (
        regions.borders.course()[1][pairs.border] > 2
    )
    joins |= open_ & ragged & (pairs.drawn < 0.2) & (pairs.difference < 2 * SAME)
    return joins * pairs.length * (1.01 - pairs.drawn)


def _strokes(pairs: Neighbours, sizes: Sizes) -> np.ndarray:
    """A line or a letter of any colour, with one fill on both sides of it."""
    regions = pairs.regions
    thin = (regions.width < sizes.stroke) & (regions.perimeter**2 > _RAGGED * regions.area)
    around = pairs.surrounding()
    # Between two drawn lines lies a narrow road or a strip of hatching.
    ruled = pairs.share(pairs.drawn >= _LINE) > 0.5
    return (thin[pairs.own] & around & (pairs.share(around) > 0.75) & ~ruled) * pairs.length


def _merge_hatching(regions: Regions, palette: np.ndarray, sizes: Sizes) -> None:
    """Many narrow strips of one colour, joined across the lines that run the way most of their lines do."""
    pairs = Neighbours(regions)
    narrow = regions.width < sizes.hatch
    direction, stray = (each[pairs.border] for each in regions.borders.course())
    alike = (pairs.difference < 2 * SAME) & (pairs.own < pairs.other)
    lines, paper = regions.pattern()[0], is_paper(regions.colour)
    alike &= ~paper[pairs.own] | (np.linalg.norm(lines[pairs.own] - lines[pairs.other], axis=1) < 3 * SAME)
    # A faint line lets a few strips run together.
    strip = regions.width < 4 * sizes.hatch
    chosen = np.flatnonzero(alike & strip[pairs.own] & strip[pairs.other] & (stray < sizes.wobble))
    if not len(chosen):
        return
    own, other, length = pairs.own[chosen], pairs.other[chosen], pairs.length[chosen]
    field = np.unique(groups(len(regions), own, other)[own], return_inverse=True)[1]
    bins = np.round(direction[chosen] / np.pi * _HATCH_BINS).astype(int) % _HATCH_BINS
    tallies = np.zeros((2, field.max() + 1, _HATCH_BINS))
    np.add.at(tallies[0], (field, bins), length)
    np.add.at(tallies[1], (field, bins), (length > 4) & narrow[own] & narrow[other])
    lengths, counts = tallies + np.roll(tallies, 1, 2) + np.roll(tallies, -1, 2)
    total = tallies[0].sum(1, keepdims=True)
    hatch = (lengths > 0.25 * total) & (counts >= _HATCH_STRIPS - 1) & (total > 6 * sizes.hatch)
    fills = nearest(regions.colour[own].T, palette)[0]
    joined = hatch[field, bins] | (_hatched_elsewhere(fills, bins, length, hatch[field, bins]) & ~paper[own])
    # Where hatching crosses a parcel line, strips of the two parcels touch for a few pixels, in any direction.
    joined &= length > 3 * sizes.line + 2
    regions.hatched[own[joined]] = True
    regions.merge(own[joined], other[joined])


def _hatched_elsewhere(fills: np.ndarray, bins: np.ndarray, length: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """A use has one hatching all over the sheet, also in a parcel that is too small to show it."""
    lengths = np.zeros((fills.max() + 1, _HATCH_BINS))
    np.add.at(lengths, (fills, bins), length * sure)
    lengths += np.roll(lengths, 1, 1) + np.roll(lengths, -1, 1)
    return np.asarray(lengths[fills, bins] > 0.25 * np.bincount(fills, length)[fills])


def _paint_bare_hatching(regions: Regions, sizes: Sizes) -> None:
    """A parcel that is coloured lines or dots on paper has their colour."""
    colour, cover = regions.pattern()
    compact = (regions.width > sizes.hatch) & (regions.perimeter**2 < 60 * regions.area)
    regions.paint(
        is_paper(regions.colour) & ~regions.outside & compact & (cover > 0.12) & ~is_neutral(colour / 3), colour
    )


def _lettering(pairs: Neighbours, fine: np.ndarray, sizes: Sizes) -> np.ndarray:
    """What letters cut off a fill, and the inside of a label's ring or box."""
    regions = pairs.regions
    paper = is_paper(regions.colour)
    small = pairs.area < sizes.letter**2
    scrap = small & (pairs.difference < 2 * SAME)
    scrap |= pairs.shades(small & (pairs.share(pairs.drawn > 0.5) > 0.5) & ~paper[pairs.own] & ~fine)
    island = (pairs.length > 0.99 * regions.perimeter[pairs.own]) & (pairs.area < sizes.label**2)
    joins = scrap | (island & (pairs.same | paper[pairs.own])) | (paper[pairs.own] & paper[pairs.other])
    return joins * pairs.length * (1.5 - pairs.drawn)


def _blots(pairs: Neighbours, palette: np.ndarray, sizes: Sizes) -> np.ndarray:
    """Lettering that blur or compression has run together into a patch of some colour."""
    regions = pairs.regions
    around = pairs.surrounding()
    small = around & (pairs.share(around) > 0.55) & (pairs.area < sizes.label**2)
    doubtful = (~_of_colour(regions, palette) | (regions.seeded < 0.2))[pairs.own]
    unruled = (regions.perimeter**2 > _RAGGED * regions.area)[pairs.own] | (regions.outlined & (pairs.drawn < 0.9))
    darker = (regions.colour @ LUMA)[pairs.own] < (regions.colour @ LUMA)[pairs.other]
    return ((small & doubtful) | pairs.shades(small & unruled & darker)) * pairs.length


def _cut_by_label(pairs: Neighbours, sizes: Sizes) -> np.ndarray:
    """A border that winds through lettering or hatching is dark all along, but no parcel line."""
    regions = pairs.regions
    crooked = regions.borders.course()[1][pairs.border] > 0.6 * sizes.wobble
    short, crowded = pairs.length < 1.5 * sizes.label, regions.borders.clear[pairs.border] < 0.6
    hatched = regions.hatched[pairs.own] | regions.hatched[pairs.other]
    joins = np.where(hatched, crooked, (crooked & (short | crowded | (pairs.drawn < 0.9))) | (short & crowded))
    return (joins & (pairs.difference < np.where(hatched | crowded, 2 * SAME, SAME))) * pairs.length


def _fine_fills(regions: Regions, palette: np.ndarray, sizes: Sizes) -> np.ndarray:
    """The colours that the sheet draws in pieces as small as letters, as a city's plan does. Mostly there are none."""
    fills, distances = nearest(regions.colour.T, palette)
    areas = regions.area * ((distances < (2 * SAME) ** 2) & ~regions.outside & ~is_paper(regions.colour))
    small = (regions.area < sizes.letter**2) & ~_has_twin(regions)
    fine, whole = (np.bincount(fills, each, len(palette)) for each in (areas * small, areas))
    return palette[(fine > _FINE * whole) & (fine.sum() > _FINE * whole.sum())]


def _has_twin(regions: Regions) -> np.ndarray:
    """Which regions border mostly on their own colour, as the strips of hatching do."""
    pairs = Neighbours(regions)
    return np.bincount(pairs.own, pairs.length * (pairs.difference < 2 * SAME), len(regions)) > 0.5 * regions.perimeter


def _of_colour(regions: Regions, fills: np.ndarray) -> np.ndarray:
    return nearest(regions.colour.T, fills)[1] < (2 * SAME) ** 2 if len(fills) else np.zeros(len(regions), bool)


def _scraps(pairs: Neighbours, palette: np.ndarray, fine: np.ndarray, sizes: Sizes, smallest: float) -> np.ndarray:
    """What is too small or thin for a parcel."""
    regions = pairs.regions
    road = is_paper(regions.colour) & (regions.area >= sizes.letter**2)
    small = (regions.area < sizes.letter**2) | (regions.width < 0.8 * sizes.stroke)
    fringe = (regions.width < 2 * sizes.stroke) & (~_of_colour(regions, palette) | (regions.seeded < 0.3))
    scrap = ((small | fringe) & ~_of_colour(regions, fine) & ~road) | (regions.area < smallest)
    # Scraps that joined each other would add up to a parcel of no colour.
    return (scrap[pairs.own] & ~scrap[pairs.other]) * pairs.length * (1.5 - pairs.drawn) / (pairs.difference + 50)
