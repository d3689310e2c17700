"""Everything that can be measured on a delivery."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from osgeo import ogr

from ...errors import Message
from ...geodata.blocks import Work
from ...geodata.grid import Bounds, no_overlap
from ...geodata.source import Source
from ...geodata.stack import distinct_names
from ...methods.ortho.scales import Reading, measurement
from .conformity import check_header, crs_name, name_patterns, same_crs
from .extent import SheetIndex, check_extent
from .findings import Findings
from .inspection import check_appearance, scans
from .outlines import moved
from .position import CheckPoints, check_against, check_points
from .products import listed
from .seams import check_seams
from .settings import QualitySettings
from .sheet import open_sheet, require_scannable


@dataclass(frozen=True)
class Delivery:
    sheets: list[Findings]
    crs: str  # of the results: that of most sheets
    undelivered: list[
        tuple[str, ogr.Geometry]
    ]  # the index's polygons that no sheet fills: each with its name, in `crs`


def measure_delivery(
    sources: Sequence[Source],
    settings: QualitySettings,
    work: Work,
    index: SheetIndex | None = None,
    truth: CheckPoints | Source | None = None,
) -> Delivery:
    delivery = _opened(sources, settings, work.part(0, 0.05))
    crs = _usual_crs(delivery, settings, work)
    places: list[int | None] = [None] * len(delivery)
    if index:
        places = index.places([findings.sheet for findings in delivery])
        if all(place is None for place in places):
            _refuse_apart(delivery, index.shapes.name, index.shapes.bounds)
    if truth:
        _check_position(delivery, truth, settings, work.part(0.05, 0.2))

    pixel_pass = scans([findings.sheet for findings in delivery], work.part(0.2 if truth else 0.05, 0.85))
    for findings, place, scan in zip(delivery, places, pixel_pass, strict=True):
        due = moved(index.polygon(place), index.crs, findings.sheet.grid.crs) if index and place is not None else None
        check_appearance(findings, scan, check_extent(findings, scan, due))
        if index and due is None:
            outside = Message("The sheet lies on no polygon of the index.")
            findings.record("extent", measurement([Reading(0, 1, "share missing", outside)]))
    check_seams(delivery, crs, work.part(0.85, 1))
    return Delivery(delivery, crs, _undelivered(index, places, crs, work) if index else [])


def _opened(sources: Sequence[Source], settings: QualitySettings, work: Work) -> list[Findings]:
    patterns = name_patterns(settings.name_pattern)
    delivery: list[Findings] = []
    for source, name in zip(sources, distinct_names(source.name for source in sources), strict=True):
        work.progress(len(delivery) / len(sources))
        delivery.append(Findings(open_sheet(replace(source, name=name), work)))
        require_scannable(delivery[-1].sheet)
        check_header(delivery[-1], settings, patterns)
    return delivery


def _usual_crs(delivery: list[Findings], settings: QualitySettings, work: Work) -> str:
    systems = [crs for crs, _ in Counter(findings.sheet.grid.crs for findings in delivery).most_common() if crs]
    others = [crs_name(crs) for crs in systems[1:] if not same_crs(crs, systems[0])]
    if others and not settings.crs:
        work.progress.warn(
            Message(
                "The sheets have different CRSs: {names}. Give TARGET_CRS to say which is right.",
                names=listed([crs_name(systems[0]), *others]),
            )
        )
    return next((crs for crs in systems if same_crs(crs, settings.crs)), systems[0] if systems else "")


def _check_position(
    delivery: list[Findings], truth: CheckPoints | Source, settings: QualitySettings, work: Work
) -> None:
    if isinstance(truth, CheckPoints):
        check_points(delivery, truth, settings.max_rmse)
        if not any("position" in findings.measurements for findings in delivery):
            _refuse_apart(delivery, truth.name, (*np.min(truth.seen, axis=1), *np.max(truth.seen, axis=1)))
    else:
        reference = open_sheet(truth, work)
        if not check_against(delivery, reference, settings.max_rmse, work):
            _refuse_apart(delivery, truth.name, reference.grid.bounds)
    if lacking := [findings.sheet.name for findings in delivery if "position" not in findings.measurements]:
        work.progress.warn(
            Message(
                "Position is unassessed where “{name}” has no point or no matching detail: {sheets}.",
                name=truth.name,
                sheets=listed(lacking),
            )
        )


def _refuse_apart(delivery: list[Findings], name: str, bounds: Bounds) -> None:
    """Unless a wrong CRS explains it: that is a finding, and no fault of the inspector's."""
    for findings in delivery:
        cloud = findings.measurements["crs"].cloud
        if cloud is None or cloud.ex:
            raise no_overlap(name, bounds, findings.sheet.name, findings.sheet.grid.bounds)


def _undelivered(index: SheetIndex, places: list[int | None], crs: str, work: Work) -> list[tuple[str, ogr.Geometry]]:
    lacking = sorted(set(range(len(index.labels))) - set(places))
    names = [next(iter(index.labels[place]), f"#{place + 1}") for place in lacking]
    if lacking:
        work.progress.warn(
            Message("Polygons of the index with no sheet: {count} ({names}).", count=len(names), names=listed(names))
        )
    shapes = (moved(index.polygon(place), index.crs, crs) for place in lacking)
    return [(name, shape) for name, shape in zip(names, shapes, strict=True) if shape]
