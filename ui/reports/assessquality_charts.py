"""The pictures in the report on a delivery."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from osgeo import ogr

from ...geodata.grid import Grid
from ...methods.cloud.generators import forward
from ...methods.cloud.grading import Verdict, memberships
from ...workflows.quality.outlines import moved, outline, polygons_of
from ...workflows.quality.products import Product
from ..charts import BLUE, WIDTH, new_chart, new_map, shortened, side_legend
from ..language import tr
from ..quality import DEFECT_COLOURS, GRADE_COLOURS, GRADE_NAMES, indicator_name

if TYPE_CHECKING:
    from ...workflows.quality.delivery import Delivery
    from ...workflows.quality.findings import Findings

_DROPS = 500
_DROP_COLOURS = "#111111", "#7b3294", "#c51b7d", "#2166ac", "#8c510a", "#1b7837"
_NAMED_SHEETS, _COSTS = 30, 10
_LEGEND = 0.5  # inches
_SPECK = 0.005  # of the map's side
_STRAY = 50  # times the usual distance from the delivery's middle


def clouds(graded: Sequence[tuple[Product, Verdict]]) -> Figure:
    figure, axes = new_chart(tr("Score"), tr("Membership"))
    lowest = max(0, min(45, *(verdict.cloud.ex - 3 * verdict.cloud.en - 5 for _, verdict in graded)))
    scores = np.linspace(lowest, 100, 400)
    for (grade, name), curve, middle in zip(
        GRADE_NAMES.items(), memberships(scores), (95, 82.5, 67.5, 52), strict=True
    ):
        axes.fill_between(scores, curve, color=_paint(grade), alpha=0.22, linewidth=0)
        axes.text(middle, 1.04, tr(name), ha="center", fontsize=9)
    rng, handles, labels = np.random.default_rng(0), [], []
    for (product, verdict), colour in zip(graded, _DROP_COLOURS, strict=False):
        axes.scatter(*forward(verdict.cloud, _DROPS, rng), s=3, color=colour, alpha=0.6, linewidths=0)
        axes.vlines(verdict.cloud.ex, 0, 1, color=colour, linewidth=0.8)  # a cloud with no spread has no other mark
        handles.append(Patch(color=colour))
        label = shortened(product.name, 24)
        labels.append(tr("{name} (vetoed)", name=label) if verdict.veto else label)
    axes.set(xlim=(lowest, 100.5), ylim=(0, 1.12))
    side_legend(axes, handles, labels)
    return figure


def costs(points: dict[str, float]) -> Figure:
    largest = sorted(points, key=points.__getitem__)[-_COSTS:]
    figure, axes = new_chart(tr("Points lost"), height=0.9 + 0.26 * len(largest))
    bars = axes.barh(range(len(largest)), [points[key] for key in largest], color=BLUE)
    axes.set_yticks(range(len(largest)), [shortened(indicator_name(key)) for key in largest])
    axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=9)
    axes.margins(x=0.08)
    return figure


def footprints(graded: Sequence[tuple[Product, Verdict]], delivery: Delivery) -> Figure | None:
    """None for a single sheet, or for sheets too scattered to see. One that a wrong CRS throws afar is left out."""
    sheets = []
    for product, verdict in graded:
        grid = product.findings.sheet.grid if product.findings else None
        if grid and grid.placed and (shape := moved(outline(grid), grid.crs, delivery.crs)):
            sheets.append((product.name, verdict.grade, _rings(shape)[0]))
    if len(sheets) < 2:
        return None
    centres = np.array([ring[:-1].mean(axis=0) for _, _, ring in sheets])
    distances = np.hypot(*(centres - np.median(centres, axis=0)).T)
    near = np.flatnonzero(distances <= _STRAY * max(np.median(distances), np.ptp(sheets[0][2], axis=0).max()))
    rings = [sheets[i][2] for i in near]
    width, height = np.ptp(np.concatenate(rings), axis=0)
    if np.median([np.ptp(ring, axis=0).max() for ring in rings]) < _SPECK * max(width, height):
        return None
    figure, (axes,) = new_map((0.7 * height, width))
    colours = [(*_paint(sheets[i][1]), 0.6) for i in near]
    axes.add_collection(PolyCollection(rings, facecolors=colours, edgecolors="#333333", linewidths=0.6))
    if len(near) <= _NAMED_SHEETS:
        for i in near:
            axes.text(centres[i, 0], centres[i, 1], shortened(sheets[i][0], 18), ha="center", va="center", fontsize=8)
    axes.autoscale()
    axes.set_aspect("equal")
    side_legend(
        axes, [Patch(color=_paint(grade), alpha=0.6) for grade in GRADE_NAMES], [*map(tr, GRADE_NAMES.values())]
    )
    return figure


def defects(marked: Sequence[tuple[Findings, Verdict]]) -> Figure:
    columns = min(4, max(3, len(marked)))
    rows = math.ceil(len(marked) / columns)
    height = rows * (WIDTH / columns + 0.6) + _LEGEND
    figure = Figure(
        (WIDTH, height), layout=ConstrainedLayoutEngine(rect=(0, _LEGEND / height, 1, 1 - _LEGEND / height))
    )
    for place, (findings, verdict) in enumerate(marked, 1):
        axes, grid = figure.add_subplot(rows, columns, place), findings.sheet.grid
        axes.set_axis_off()
        axes.set_title(f"{shortened(findings.sheet.name, 22)}\n{tr(GRADE_NAMES[verdict.grade])}", fontsize=9)
        if findings.thumbnail is not None:
            axes.imshow(findings.thumbnail, extent=(0, grid.width, grid.height, 0))
        for indicator, _, shape in findings.defects:
            lines = [np.column_stack(grid.to_pixel(*ring.T)) for ring in _rings(shape)]
            axes.add_collection(LineCollection(lines, colors=DEFECT_COLOURS[indicator], linewidths=1.8))
        vertical = np.array([1.02, -0.02]) * grid.height
        axes.set(xlim=(-0.02 * grid.width, 1.02 * grid.width), ylim=vertical[:: -1 if grid.transform[5] > 0 else 1])
    shown = {defect.indicator for findings, _ in marked for defect in findings.defects}
    handles = [Patch(color=colour, label=indicator_name(key)) for key, colour in DEFECT_COLOURS.items() if key in shown]
    figure.legend(handles=handles, loc="lower center", ncols=5, frameon=False, fontsize=9)
    return figure


def centre(shape: ogr.Geometry, grid: Grid) -> str:
    """To the nearest pixel, in whatever unit the grid has."""
    digits = max(0, math.ceil(-math.log10(math.hypot(grid.transform[1], grid.transform[4]))))
    return ", ".join(f"{value:.{digits}f}" for value in shape.Centroid().GetPoint_2D())


def _rings(shape: ogr.Geometry) -> list[np.ndarray]:
    return [np.array(ring.GetPoints())[:, :2] for polygon in polygons_of(shape) for ring in polygon]


def _paint(grade: str) -> tuple[float, float, float]:
    red, green, blue = GRADE_COLOURS[grade]
    return red / 255, green / 255, blue / 255
