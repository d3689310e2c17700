"""The whole job, step by step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import ogr

from ...errors import Message, Refusal
from ...geodata import polygons
from ...geodata.blocks import Work, windows
from ...geodata.grid import Grid, Window
from ...geodata.legend import Legend
from ...geodata.picture import Picture
from ...geodata.shapes import Shapes
from ...geodata.writer import Layout, write_blocks
from ...methods.plan.cells import Block, Cells, cut_cells, stitched
from ...methods.plan.colours import is_paper
from ...methods.plan.merging import merge_parcels
from ...methods.plan.regions import Regions
from ...progress import Progress
from .extent import Extent, Masks, Origin, find_extent
from .faces import straight_faces, within
from .scale import Scale, ground_scale
from .settings import Entry, PlanSettings
from .sheet import Overview, Sheet, blocks_of, look_over
from .uses import UNFILLED, Use, assign_uses, coloured

MAX_CELLS = 400_000
MAX_CRACKS = 8_000_000


@dataclass(frozen=True)
class Parcel:
    shape: ogr.Geometry
    use: int
    area: float  # square metres, or pixels where the sheet has no ground scale
    membership: float


@dataclass(frozen=True)
class Plan:
    name: str
    grid: Grid
    scale: Scale
    overview: Overview
    extent: Extent
    legend: list[Entry]
    uses: list[Use]
    parcels: list[Parcel]  # from the top of the sheet down

    def on_map(self, shape: ogr.Geometry) -> bytes:
        return bytes(polygons.transformed(shape, self.grid.transform).ExportToWkb())

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """Each use's number of parcels and their area."""
        uses = [parcel.use for parcel in self.parcels]
        return np.bincount(uses), np.bincount(uses, [parcel.area for parcel in self.parcels])

    def remainder(self) -> list[ogr.Geometry]:
        rest = self.extent.shape.Difference(polygons.union(parcel.shape for parcel in self.parcels))
        # Where parcels reach a drawn boundary, what is left between them and its traced course is no land.
        return [part for part in polygons.polygons_in(rest) if not part.Buffer(-self.extent.slack / 3, 1).IsEmpty()]


def digitise(
    picture: Picture, legend: Sequence[Entry], boundary: Shapes | None, settings: PlanSettings, work: Work
) -> Plan:
    grid, progress = picture.grid, work.progress
    scale = ground_scale(picture, settings, progress)
    if boundary:
        boundary.require_overlap(grid, picture.name)
    sheet, overview = look_over(picture, work.part(0, 0.15))
    entries, sizes = coloured(legend, sheet, progress), sheet.reading.sizes
    extent = find_extent(overview, grid, boundary, work)
    if extent.shape.IsEmpty():
        raise _no_parcel(picture)
    smallest = sizes.speck if settings.min_area is None else settings.min_area / scale.usual

    cells = _cut(sheet, extent.masks, work.part(0.25, 0.8))
    regions = Regions(cells)
    merge_parcels(regions, sheet.reading.centres, sizes, min(smallest, sizes.letter**2), progress)
    progress(0.87)
    faces = straight_faces(cells.cracks, regions, sizes, progress)
    filled = ~regions.outside & ~is_paper(regions.colour)
    pieces = within({region: face for region, face in faces.items() if filled[region]}, extent, sizes, progress)
    pieces = sorted((each for each in pieces if each[1].GetArea() >= smallest), key=lambda each: _top_left(each[1]))
    uses, parcels = _parcels(pieces, regions.colour, entries, scale, sizes.letter**2)
    if not parcels:
        raise _no_parcel(picture)
    plan = Plan(picture.name, grid, scale, overview, extent, entries, uses, parcels)
    _tell(plan, progress)
    return plan


def _no_parcel(picture: Picture) -> Refusal:
    return Refusal(
        "No parcel was found on “{name}”. It must show land as coloured or grey fills. Check PAGE, BOUNDARY and "
        "MIN_AREA.",
        name=picture.name,
    )


def _cut(sheet: Sheet, masks: Masks, work: Work) -> Cells:
    grid = sheet.picture.grid
    blocks, found, cells, cracks = blocks_of(grid), [], 0, 0
    for block in work.map(partial(_cut_block, sheet, masks), blocks):
        found.append(block)
        cells, cracks = cells + len(block.cells.sums), cracks + len(block.mixed)
        if cells > MAX_CELLS or cracks > MAX_CRACKS:
            raise Refusal(
                "“{name}” has too much detail for a plan of flat fills: over {cells:,} patches or {edges:,} pixels of "
                "edge. Digitise it in parts with BOUNDARY; for a photograph, use fuzzy clustering instead.",
                name=sheet.picture.name,
                cells=MAX_CELLS,
                edges=MAX_CRACKS,
            )
    return stitched(found, [(block.x, block.y) for block in blocks], grid.width, grid.height, sheet.reading.black)


def _cut_block(sheet: Sheet, masks: Masks, window: Window) -> Block:
    whole, window = sheet.picture.grid.window, window.grown(sheet.reading.halo)
    outside = masks.outside(window, whole)
    picture = np.zeros((3, *window.shape), np.uint8) if outside.all() else sheet.evened(window)
    return cut_cells(picture, outside, masks.overdrawn(window, whole, picture), sheet.reading)


def _top_left(shape: ogr.Geometry) -> tuple[float, float]:
    left, _, top, _ = shape.GetEnvelope()
    return round(top), left


def _parcels(
    pieces: list[tuple[int, ogr.Geometry]], colours: np.ndarray, legend: list[Entry], scale: Scale, least: float
) -> tuple[list[Use], list[Parcel]]:
    if not pieces:
        return [], []
    pixels = np.array([shape.GetArea() for _, shape in pieces])
    uses, places, memberships = assign_uses(colours[[region for region, _ in pieces]], pixels, legend, least)
    return uses, [
        Parcel(shape, int(use), scale.area(shape), float(membership))
        for (_, shape), use, membership in zip(pieces, places, memberships, strict=True)
        if use != UNFILLED
    ]


def _tell(plan: Plan, progress: Progress) -> None:
    counts, areas = plan.totals()
    progress.note(Message("Parcels: {count}. Uses: {uses}.", count=len(plan.parcels), uses=len(plan.uses)))
    if plan.extent.origin is Origin.BODY:
        progress.note(Message("No planning boundary was found, so the whole map was digitised."))
    if unknown := [index for index, use in enumerate(plan.uses) if not use.code]:
        progress.warn(
            Message(
                "Parcels of unknown use: {count}, with {share:.1%} of the area. Their colours match no legend entry: "
                "{colours}. Name them in the COLOURS table, and give that as LEGEND.",
                count=int(counts[unknown].sum()),
                share=areas[unknown].sum() / areas.sum(),
                colours=", ".join(plan.uses[index].hex for index in unknown),
            )
        )
    if absent := sorted({entry.code for entry in plan.legend} - {use.code for use in plan.uses}):
        progress.note(Message("Legend entries with no parcel: {codes}.", codes=", ".join(absent)))


def write_classes(plan: Plan, labels: Sequence[str], path: Path, work: Work) -> None:
    """The parcels as a raster, with their uses numbered from 1."""
    legend = Legend(tuple(range(1, len(labels) + 1)), tuple(labels), tuple(use.colour for use in plan.uses), text=True)
    shapes = polygons.as_shapes(plan.name, [parcel.shape for parcel in plan.parcels])
    codes = np.array([*(parcel.use + 1 for parcel in plan.parcels), legend.nodata], legend.dtype)
    outputs = {"classes": (path, Layout.of_classes("use", legend))}
    write_blocks(partial(_burn_block, shapes, codes), windows(plan.grid), plan.grid, outputs, work)


def _burn_block(shapes: Shapes, codes: np.ndarray, window: Window) -> dict[str, np.ndarray]:
    grid = polygons.pixel_grid(window)
    return {"classes": codes[shapes.burn(grid, shapes.near(grid))]}
