"""Positional accuracy, from check points or against a reference image."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import Message, Refusal
from ...geodata.blocks import Work
from ...geodata.grid import Window, reproject
from ...methods.ortho.scales import position
from .findings import Defect, Findings
from .outlines import moved, outline
from .overlay import Comparison, Overlay, compare_patches, overlay
from .settings import DEFAULT_RMSE_PIXELS
from .sheet import Sheet

_PATCH = 256  # ground that has changed between the dates needs a large one
_FEWEST_MATCHES = 3
_ALIKE = 4  # pixels
_DRAWN = 8  # pixels around a check point


@dataclass(frozen=True)
class CheckPoints:
    name: str
    crs: str
    seen: np.ndarray  # (2, points): where the image shows them
    surveyed: np.ndarray


def check_points(delivery: Sequence[Findings], points: CheckPoints, max_rmse: float | None) -> None:
    for findings in delivery:
        sheet, grid = findings.sheet, findings.sheet.grid
        seen, surveyed = (
            np.array(grid.to_pixel(*reproject(x, y, points.crs, grid.crs))) for x, y in (points.seen, points.surveyed)
        )
        inside = (seen >= 0).all(axis=0) & (seen[0] < grid.width) & (seen[1] < grid.height)
        if not inside.any():
            continue
        shifts = (seen - surveyed)[:, inside].T
        if not np.isfinite(shifts).all() or np.hypot(*shifts.T).min() > math.hypot(grid.width, grid.height):
            raise Refusal(
                "The surveyed coordinates in “{name}” lie far outside “{sheet}”. X_FIELD must hold eastings and "
                "Y_FIELD northings, both in the CRS of the points' layer.",
                name=points.name,
                sheet=sheet.name,
            )
        windows = [Window(round(x), round(y), 0, 0).grown(_DRAWN) for x, y in seen[:, inside].T]
        _record(findings, sheet, shifts, windows, max_rmse)


def check_against(delivery: Sequence[Findings], reference: Sheet, max_rmse: float | None, work: Work) -> int:
    """Returns how many sheets the reference covers."""
    covered = []
    for findings in delivery:
        work.progress.check()
        if (pair := overlay(findings.sheet, reference, work)) and not pair.thin:
            covered.append((findings, pair))
    for (findings, pair), found in zip(covered, work.map(_match, [pair for _, pair in covered]), strict=True):
        matched = _confirmed([each for each in found if each.shift])
        if matched and len(matched) >= min(_FEWEST_MATCHES, len(found)):
            shifts = np.array([each.shift for each in matched])
            _record(findings, pair.base, shifts, [each.window for each in matched], max_rmse)
    return len(covered)


def _match(pair: Overlay) -> list[Comparison]:
    return compare_patches(pair, _PATCH, density=2)


def _confirmed(matched: list[Comparison]) -> list[Comparison]:
    """A true displacement shows in more than one patch. A lone one is a shore or a field that has changed."""
    shifts = np.array([each.shift for each in matched]).reshape(-1, 2)
    alike = (np.linalg.norm(shifts[:, None] - shifts, axis=-1) <= _ALIKE).sum(axis=1)
    return [each for each, count in zip(matched, alike, strict=True) if count >= min(2, len(matched))]


def _record(findings: Findings, base: Sheet, shifts: np.ndarray, windows: list[Window], limit: float | None) -> None:
    """Shifts and windows are in the pixels of `base`. With no CRS, the map's unit is taken for a metre."""
    t = base.grid.transform
    size = base.pixel_size or (math.hypot(t[1], t[4]), math.hypot(t[2], t[5]))
    errors, limit = np.hypot(*(shifts * size).T), limit or DEFAULT_RMSE_PIXELS * max(size)
    findings.measurements["position"] = position(errors, limit)
    for error, window in zip(errors.tolist(), windows, strict=True):
        if error > limit and (shape := moved(outline(base.grid, window), base.grid.crs, findings.sheet.grid.crs)):
            detail = Message("Out of position by {error:.3g} m; the limit is {limit:.3g} m.", error=error, limit=limit)
            findings.defects.append(Defect("position", detail, shape))
