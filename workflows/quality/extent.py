"""Whether a sheet covers its ground: holes, and its polygon in the sheet index."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from osgeo import ogr
from scipy import ndimage

from ...errors import Message
from ...geodata.grid import Grid, Window
from ...geodata.legend import label_key
from ...geodata.shapes import Shapes
from ...methods.ortho import scales
from ...methods.ortho.coverage import holes, missing_pixels
from ...methods.ortho.patches import patches
from ...methods.ortho.scales import Reading, measurement, score
from ...methods.ortho.scan import Scan
from .findings import Defect, Findings
from .outlines import coarser, moved, outline, polygonal, traced
from .sheet import Sheet


@dataclass(frozen=True)
class SheetIndex:
    shapes: Shapes
    crs: str
    labels: tuple[tuple[str, ...], ...]  # each polygon's text attributes, of which one may be its sheet's name

    def polygon(self, place: int) -> ogr.Geometry:
        return ogr.CreateGeometryFromWkb(self.shapes.wkb[place])

    def places(self, sheets: Sequence[Sheet]) -> list[int | None]:
        """Each sheet's polygon: the one that bears its name, else the one most like its outline."""
        named: dict[str, list[int]] = {}
        for place, labels in enumerate(self.labels):
            for key in set(map(label_key, labels)):
                named.setdefault(key, []).append(place)
        return [self._place(sheet, named) for sheet in sheets]

    def _place(self, sheet: Sheet, named: dict[str, list[int]]) -> int | None:
        for name in sheet.name, sheet.file_name, PurePath(sheet.file_name).stem:
            if len(places := named.get(label_key(name), [])) == 1:
                return places[0]
        own = moved(outline(sheet.grid), sheet.grid.crs, self.crs)
        if own is None:
            return None
        left, right, bottom, top = own.GetEnvelope()
        near = self.shapes.near(Grid(1, 1, (left, right - left, 0, top, 0, bottom - top))).tolist()
        likeness = {i: own.Intersection(self.polygon(i)).Area() / own.Union(self.polygon(i)).Area() for i in near}
        return max(likeness, key=likeness.__getitem__) if any(likeness.values()) else None


def check_extent(findings: Findings, scan: Scan, due: ogr.Geometry | None) -> int:
    """`due` is the sheet's polygon in the index, if there is one. Returns the pixels in holes."""
    grid = findings.sheet.grid
    if not scan.present.any():
        findings.record("extent", measurement([Reading(0, 1, "share missing", Message("The sheet has no data."))]))
        return grid.pixels
    missing = missing_pixels(scan, grid.height, grid.width)
    gaps = holes(missing > 0) if due is None else (missing > 0) & _within(due, grid, scan.step, missing.shape)
    lacking, pixel_area = int(missing[gaps].sum()), outline(grid).Area() / grid.pixels
    for patch in patches(gaps, scan.step, missing):
        detail = Message("A gap of {pixels:,} pixels with no data.", pixels=patch.pixels)
        findings.defects.append(Defect("extent", detail, traced(grid, patch)))
    if due is None:
        share = lacking / (lacking + int(scan.present.sum()))
    else:
        beyond = polygonal(due.Difference(outline(grid).Buffer(pixel_area**0.5, 1)))
        share = (lacking * pixel_area + beyond.Area()) / due.Area()
        if not beyond.IsEmpty():
            findings.defects.append(Defect("extent", Message("The sheet falls short of its index polygon."), beyond))
    detail = Message("{share:.2%} of the sheet has no data.", share=share)
    findings.measurements["extent"] = measurement([Reading(score(scales.GAPS, share), share, "share missing", detail)])
    return lacking


def _within(polygon: ogr.Geometry, grid: Grid, step: int, shape: tuple[int, ...]) -> np.ndarray:
    """The squares wholly inside: one on the outline rightly lacks pixels where the sheet was cut to it."""
    shapes = Shapes("", (bytes(polygon.ExportToWkb()),), np.zeros((1, 4)))

    def covered(part: Grid) -> np.ndarray:
        return shapes.burn(part, np.zeros(1, int)) >= 0

    inside = np.asarray(ndimage.minimum_filter(covered(coarser(grid, step, shape)), 3))
    # A square on the sheet's own edge has no neighbour there to show a thin collar, so its outer pixels must.
    for end, x, y in (0, 0, 0), (-1, grid.width - 1, grid.height - 1):
        edges = (inside[end], Window(0, y, grid.width, 1)), (inside[:, end], Window(x, 0, 1, grid.height))
        for squares, edge in edges:
            pixels = covered(grid.part(edge)).ravel()
            squares &= np.minimum.reduceat(pixels, np.arange(0, len(pixels), step))
    return inside
