"""From the parcels' colours to their uses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Message, Refusal
from ...geodata.grid import Window
from ...geodata.source import Colour
from ...methods.fcm.clusters import Clusters
from ...methods.plan.colours import SAME, cluster_colours, is_neutral, is_paper, match_legend
from ...progress import Progress
from .settings import Entry
from .sheet import Sheet

UNFILLED = -1
_PALE = 200  # grey this light is a base map, unless the legend has it


@dataclass(frozen=True)
class Use:
    code: str  # empty for a colour that the legend does not have
    name: str
    colour: Colour  # as on the sheet, under even light

    @property
    def hex(self) -> str:
        return _hex(self.colour)


def _hex(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def coloured(legend: Sequence[Entry], sheet: Sheet, progress: Progress) -> list[Entry]:
    """The entries that can be told apart, each with a colour."""
    entries: list[Entry] = []
    for entry in legend:
        entry = replace(entry, colour=entry.colour or _swatch_colour(entry, sheet))
        colour = np.array(entry.colour, float)
        twin = next((each for each in entries if np.linalg.norm(colour - each.colour) < SAME / 3), None)
        if is_paper(colour):
            progress.warn(
                Message("{code} has the colour of the paper, so its land counts as unfilled.", code=entry.code)
            )
        elif twin is None:
            entries.append(entry)
        elif twin.code != entry.code:
            progress.warn(
                Message(
                    "{code} has the same colour as {other}, so its parcels are coded {other}. Recode them by hand.",
                    code=entry.code,
                    other=twin.code,
                )
            )
    if legend and not entries:
        raise Refusal("Every colour in LEGEND is that of the paper. Give the colours of the fills.")
    return entries


def _swatch_colour(entry: Entry, sheet: Sheet) -> Colour:
    grid = sheet.picture.grid
    column, row = grid.to_pixel(*np.array(entry.swatch))
    if not (0 <= column < grid.width and 0 <= row < grid.height):
        raise Refusal(
            "The LEGEND point for {code} lies off “{name}”. Put it on its swatch, and check the layer's CRS.",
            code=entry.code,
            name=sheet.picture.name,
        )
    around = sheet.evened(Window(int(column), int(row), 1, 1).grown(round(sheet.reading.sizes.stroke))).reshape(3, -1)
    # The point may have hit the code that is printed on the swatch.
    light = around.sum(0)
    return _rounded(np.median(around[:, light >= np.quantile(light, 0.3)], axis=1))


def assign_uses(
    colours: np.ndarray, areas: np.ndarray, legend: Sequence[Entry], least: float
) -> tuple[list[Use], np.ndarray, np.ndarray]:
    """The uses, and each parcel's use (or UNFILLED) and membership in it. A colour needs the area `least` to count."""
    clusters = cluster_colours(colours.T, np.sqrt(areas), min(np.sqrt(least), np.sqrt(areas.max())) * 0.999)
    found = clusters.assign(colours.T)
    # A large parcel of a colour that is like no other is a cluster of its own.
    for index in np.flatnonzero((found.distance > (2 * SAME) ** 2) & (areas >= least)):
        if np.linalg.norm(clusters.centres - colours[index], axis=1).min() > 2 * SAME:
            clusters = Clusters(np.vstack([clusters.centres, colours[index]]), np.append(clusters.radii, 0))
    found = clusters.assign(colours.T, memberships=True)
    weights = np.bincount(found.labels, areas, len(clusters))
    entries = np.full(len(clusters), -1)
    if legend:
        entries = match_legend(clusters.centres, weights + 1, np.array([each.colour for each in legend], float))
    unfilled = (entries < 0) & is_neutral(clusters.centres) & (clusters.centres.min(1) > _PALE)

    uses: dict[str, Use] = {}
    places = np.full(len(clusters), UNFILLED)
    for index in np.lexsort((-weights, np.where(entries < 0, len(legend), entries))):
        if weights[index] and not unfilled[index]:
            colour = _rounded(clusters.centres[index])
            entry = legend[entries[index]] if entries[index] >= 0 else Entry("" if legend else _hex(colour), "")
            key = entry.code or _hex(colour)
            uses.setdefault(key, Use(entry.code, entry.name, colour))
            places[index] = list(uses).index(key)
    own = places[found.labels]
    return list(uses.values()), own, np.minimum(1, (found.memberships * (places[:, None] == own)).sum(0))


def _rounded(colour: np.ndarray) -> Colour:
    red, green, blue = np.clip(np.round(colour), 0, 255).astype(int).tolist()
    return red, green, blue
