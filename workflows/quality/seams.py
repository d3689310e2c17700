"""Tone steps and shifts between neighbouring sheets."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from osgeo import ogr

from ...errors import Message
from ...geodata.blocks import Work
from ...geodata.grid import Window
from ...methods.ortho import scales
from ...methods.ortho.scales import Reading, combined, measurement, score
from .findings import Defect, Findings
from .outlines import moved, outline
from .overlay import REACH, Comparison, Overlay, compare_join, compare_patches, overlay
from .products import listed

Pair = tuple[tuple[int, int], Overlay]  # the places of base and other in the delivery

_PATCH = 128
_SHORTEST = 64  # pixels; less is a corner
_SAME_FOOTPRINT = 0.9  # of the smaller sheet: two dates of one place
_MARKED_BELOW = 92  # a mosaic shows even a step that scores well
_DRAWN = 8  # pixels to either side of a bare join


class Seam(NamedTuple):
    sheets: tuple[int, int]
    readings: list[Reading]
    parts: list[float]  # the patches' scores
    shape: ogr.Geometry
    crs: str

    @property
    def loss(self) -> float:
        return 100 - combined([reading.score for reading in self.readings])


def check_seams(delivery: Sequence[Findings], crs: str, work: Work) -> None:
    pairs = _without_diagonals(list(_neighbours(delivery, crs, work)))
    seams: dict[str, list[Seam]] = {"seams": [], "edge_match": []}
    unmatched = []
    for (sheets, pair), found in zip(pairs, work.map(_compare, [pair for _, pair in pairs]), strict=True):
        if sum(each.pixels for each in found) < _SHORTEST:
            continue
        place = _drawn(pair), pair.base.grid.crs
        seams["seams"].append(Seam(sheets, *_tone(pair, found), *place))
        if any(each.shift for each in found):
            seams["edge_match"].append(Seam(sheets, *_shift(pair, found), *place))
        else:
            unmatched.append(f"{pair.base.name} | {pair.other.name}")
    for indicator, own in seams.items():
        _charge(delivery, indicator, own)
    if unmatched:
        work.progress.warn(
            Message(
                "The edge match of {count} pairs of sheets could not be measured, because their detail does not "
                "correspond. Look at these joins: {pairs}.",
                count=len(unmatched),
                pairs=listed(unmatched),
            )
        )


def _neighbours(delivery: Sequence[Findings], crs: str, work: Work) -> Iterator[Pair]:
    boxes = np.full((len(delivery), 4), np.nan)
    for box, findings in zip(boxes, delivery, strict=True):
        grid = findings.sheet.grid
        if grid.placed and (shape := moved(outline(grid, grid.window.grown(REACH)), grid.crs, crs)):
            box[:] = shape.GetEnvelope()
    left, right, bottom, top = boxes.T
    for i, one in enumerate(delivery):
        near = (left < right[i]) & (right > left[i]) & (bottom < top[i]) & (top > bottom[i])
        for j in (np.flatnonzero(near[i + 1 :]) + i + 1).tolist():
            work.progress.check()
            pair = overlay(one.sheet, delivery[j].sheet, work)
            if pair and max(pair.common.shape) >= _SHORTEST and not _same_footprint(one, delivery[j]):
                sheets = (i, j) if pair.base is one.sheet else (j, i)
                yield sheets, replace(pair, gains=_gains(delivery[sheets[0]], delivery[sheets[1]]))


def _without_diagonals(pairs: list[Pair]) -> list[Pair]:
    """Two sheets that share only a corner have no seam in the mosaic, if a third lies along both."""
    beside: dict[int, set[int]] = defaultdict(set)
    for (i, j), pair in pairs:
        if not pair.at_corner:
            beside[i].add(j)
            beside[j].add(i)
    return [((i, j), pair) for (i, j), pair in pairs if not (pair.at_corner and beside[i] & beside[j])]


def _same_footprint(one: Findings, another: Findings) -> bool:
    first, second = one.sheet.grid, another.sheet.grid
    own, theirs = outline(first), moved(outline(second), second.crs, first.crs)
    return theirs is None or own.Intersection(theirs).Area() > _SAME_FOOTPRINT * min(own.Area(), theirs.Area())


def _gains(base: Findings, other: Findings) -> tuple[float, float]:
    """Sheets of one data type share a scale, or a step between them would be scaled away."""
    if base.sheet.stack.bands[0].dtype == other.sheet.stack.bands[0].dtype:
        return (min(base.gain, other.gain),) * 2
    return base.gain, other.gain


def _compare(pair: Overlay) -> list[Comparison]:
    return compare_join(pair) if pair.thin else compare_patches(pair, _PATCH)


def _tone(pair: Overlay, found: list[Comparison]) -> tuple[list[Reading], list[float]]:
    steps, pixels = np.array([each.step for each in found]), [each.pixels for each in found]
    greys = np.abs(steps.mean(axis=1))
    grey, colour = (float(np.average(each, weights=pixels)) for each in (greys, np.ptp(steps, axis=1)))
    darker, brighter = (pair.base, pair.other)[:: 1 if steps.mean(axis=1) @ pixels >= 0 else -1]
    in_grey = Message(
        "“{one}” is {step:.1f} grey levels brighter than “{other}” where they meet.",
        one=brighter.name,
        other=darker.name,
        step=grey,
    )
    in_colour = Message(
        "“{one}” and “{other}” differ in colour by {step:.1f} grey levels where they meet.",
        one=brighter.name,
        other=darker.name,
        step=colour,
    )
    readings = [
        Reading(score(scales.TONE_STEP, grey), grey, "grey levels", in_grey),
        Reading(score(scales.COLOUR_STEP, colour), colour, "grey levels", in_colour),
    ]
    return readings, [score(scales.TONE_STEP, each) for each in greys]


def _shift(pair: Overlay, found: list[Comparison]) -> tuple[list[Reading], list[float]]:
    shifts = np.array([each.shift for each in found if each.shift])
    lengths = np.hypot(*shifts.T)
    length, (x, y) = float(np.median(lengths)), np.median(shifts, axis=0)
    t = pair.base.grid.transform
    east, north = (np.array([t[1] * x + t[2] * y, t[4] * x + t[5] * y]) / math.hypot(t[1], t[4])).round(2) + 0.0
    detail = Message(
        "“{other}” lies {length:.2f} pixels from “{one}” ({east:+.2f} east, {north:+.2f} north).",
        one=pair.base.name,
        other=pair.other.name,
        length=length,
        east=float(east),
        north=float(north),
    )
    return [Reading(score(scales.SHIFT, length), length, "pixels", detail)], [score(scales.SHIFT, n) for n in lengths]


def _drawn(pair: Overlay) -> ogr.Geometry:
    x, y, width, height = pair.common
    area = Window(min(x, x + width), min(y, y + height), abs(width), abs(height))
    return outline(pair.base.grid, area.grown(_DRAWN) if pair.thin else area)


def _charge(delivery: Sequence[Findings], indicator: str, seams: list[Seam]) -> None:
    """A sheet scores by its worst seam, leaving out those that are plainly the neighbour's fault."""
    by_sheet: dict[int, list[Seam]] = {}
    for seam in seams:
        for sheet in seam.sheets:
            by_sheet.setdefault(sheet, []).append(seam)
    for sheet, all_seams in by_sheet.items():
        findings = delivery[sheet]
        own = [seam for seam in all_seams if not _blameless(seam, all_seams, by_sheet[sum(seam.sheets) - sheet])]
        worst = max(own, key=lambda seam: seam.loss)
        findings.measurements[indicator] = measurement(worst.readings, worst.parts)
        for seam in own:
            shape = moved(seam.shape, seam.crs, findings.sheet.grid.crs)
            if shape and 100 - seam.loss < _MARKED_BELOW:
                findings.defects.append(Defect(indicator, measurement(seam.readings).detail, shape))


def _blameless(seam: Seam, ours: list[Seam], theirs: list[Seam]) -> bool:
    """This sheet fits another neighbour well, and the one across the seam fits none."""
    our_best, their_best = (min(each.loss for each in seams) for seams in (ours, theirs))
    return len(theirs) > 1 and our_best < seam.loss / 4 and their_best > seam.loss / 2
