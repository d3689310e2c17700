"""Regions as valid polygons that tile the sheet, cut to the plan's extent."""

from __future__ import annotations

import numpy as np
from osgeo import gdal, ogr

from ...geodata import polygons
from ...methods.plan.arcs import Arcs, rings, trace_arcs
from ...methods.plan.cells import Cracks
from ...methods.plan.regions import Regions
from ...methods.plan.sizes import Sizes
from ...methods.plan.straighten import bends, fitted_corners, winding
from ...progress import Progress
from .extent import Extent


def straight_faces(cracks: Cracks, regions: Regions, sizes: Sizes, progress: Progress) -> dict[int, ogr.Geometry]:
    """Faces that share their arcs cannot overlap while each is valid and the right way round.

    Where one is not, its arcs are straightened less, and at last not at all.
    """
    arcs = trace_arcs(cracks, regions.owner)
    nodes = arcs.nodes.tolist()
    outlines = {region: rings(own, nodes) for region, own in arcs.by_region().items() if region}
    narrowest = np.minimum(regions.width[arcs.left], regions.width[arcs.right])
    tolerances = np.where((arcs.left == 0) | (arcs.right == 0), 0, np.clip(narrowest / 3, 0.75, 1.2 * sizes.wobble))
    tolerances = np.where(winding(arcs, tolerances), np.minimum(tolerances, 1.0), tolerances)
    faces: dict[int, ogr.Geometry] = {}
    changed = set(outlines)
    while changed:
        lines = _lines(arcs, tolerances)
        spoilt = []
        for region in changed:
            progress.check()
            faces[region], valid = _face(outlines[region], lines)
            if not valid:
                spoilt.append(region)
        eased = (np.isin(arcs.left, spoilt) | np.isin(arcs.right, spoilt)) & (tolerances > 0)
        eased &= _at_fault(arcs, lines, eased, spoilt)
        tolerances[eased] = np.where(tolerances[eased] > 0.75, 0.75, 0)
        moved = np.isin(arcs.nodes, arcs.nodes[eased]).any(1)
        changed = {*arcs.left[moved].tolist(), *arcs.right[moved].tolist()} - {0}
    return faces


def _at_fault(arcs: Arcs, lines: list[np.ndarray], eased: np.ndarray, spoilt: list[int]) -> np.ndarray:
    """Of a face with many arcs, such as the roads, those that cross another or fold up; failing that, the shortest."""
    result = np.zeros(len(arcs), bool)
    for region in spoilt:
        own = np.flatnonzero((arcs.left == region) | (arcs.right == region))
        own = own if len(own) == 1 else _suspects(own, lines, eased)
        result[own] = True
    return result


def _suspects(own: np.ndarray, lines: list[np.ndarray], eased: np.ndarray) -> np.ndarray:
    crossing = own[polygons.crossing([lines[arc] for arc in own])]
    if eased[crossing].any():
        return crossing
    spans = np.array([np.ptp(lines[arc], axis=0).max() for arc in own])
    return own[spans <= 2 * spans[eased[own]].min(initial=np.inf)]


def _lines(arcs: Arcs, tolerances: np.ndarray) -> list[np.ndarray]:
    kept = bends(arcs, tolerances)
    return np.split(fitted_corners(arcs, kept, tolerances, tolerances == 0), np.searchsorted(kept, arcs.starts[1:-1]))


def _face(outline: list[list[int]], lines: list[np.ndarray]) -> tuple[ogr.Geometry, bool]:
    closed = []
    for ring in outline:
        parts = [lines[arc] if arc >= 0 else lines[~arc][::-1] for arc in ring]
        closed.append(np.concatenate([parts[0][:1], *(part[1:] for part in parts)]))
    areas = [polygons.signed_area(ring) for ring in closed]
    face = polygons.polygon([closed[index] for index in np.argsort(areas)[::-1]])
    if min(map(len, closed)) < 4 or sum(area > 0 for area in areas) != 1:
        return face, False
    with ogr.ExceptionMgr(useExceptions=False), gdal.quiet_errors():
        return face, bool(face.IsValid())


def within(
    faces: dict[int, ogr.Geometry], extent: Extent, sizes: Sizes, progress: Progress
) -> list[tuple[int, ogr.Geometry]]:
    """A parcel that ends on a drawn boundary keeps its own edge, which is the better known. Others are cut."""
    loose = extent.shape.Buffer(extent.slack, 2) if extent.slack else extent.shape
    well_inside, tight = loose.CreatePreparedGeometry(), extent.shape.Buffer(-extent.slack, 2).CreatePreparedGeometry()
    pieces = []
    for region, face in faces.items():
        progress.check()
        if not tight.Intersects(face):
            continue
        if well_inside.Contains(face):
            pieces.append((region, face))
            continue
        for part in polygons.polygons_in(face.Intersection(extent.shape)):
            sliver = 2 * part.GetArea() / part.Boundary().Length() < sizes.stroke / 2
            if not sliver and tight.Intersects(part):
                pieces.append((region, part))
    return pieces
