"""The pass over every sheet's pixels, and what it shows of each sheet alone."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...geodata.blocks import Work
from ...geodata.grid import Window
from ...methods.ortho.appearance import Appearance
from ...methods.ortho.patches import Patch
from ...methods.ortho.scan import CELL, Scan, sampling_step, scan_block
from .findings import MARKED_BELOW, Defect, Findings
from .outlines import traced
from .sheet import Sheet

_THUMBNAIL = 200  # pixels a side, at most


def scans(sheets: Sequence[Sheet], work: Work) -> Iterator[Scan]:
    """One sheet at a time, while the workers run ahead into the next."""
    windows = [sheet.windows() for sheet in sheets]
    parts = work.map(_scan, [(sheet, window) for sheet, own in zip(sheets, windows, strict=True) for window in own])
    for sheet, own in zip(sheets, windows, strict=True):
        scan = Scan.empty(sheet.grid.height, sheet.grid.width, sampling_step(sheet.grid.pixels))
        for window, part in zip(own, itertools.islice(parts, len(own)), strict=True):
            scan.insert(part, window.y, window.x)
        yield scan


def _scan(job: tuple[Sheet, Window]) -> Scan:
    sheet, (x, y, width, height) = job
    sides = x == 0, x + width == sheet.grid.width, y == 0, y + height == sheet.grid.height
    return scan_block(*sheet.read(job[1]), sheet.blanks, sampling_step(sheet.grid.pixels), sides)


def check_appearance(findings: Findings, scan: Scan, in_holes: int) -> None:
    grid = findings.sheet.grid
    appearance = Appearance(scan, findings.sheet.rendering)
    findings.gain, findings.thumbnail = appearance.gain, _thumbnail(appearance, grid.window)
    local = appearance.local_defects()
    findings.defects += [Defect(indicator, detail, traced(grid, patch)) for indicator, detail, patch in local]
    for indicator, found in appearance.measurements(max(0, scan.untagged - in_holes) / grid.pixels).items():
        if indicator == "edge_grey" and found.cloud and found.cloud.ex < MARKED_BELOW:
            findings.record(indicator, found, traced(grid, Patch(0, 0, CELL, appearance.border_cells(), 0)))
        elif appearance.is_local(found):
            findings.measurements[indicator] = found
        else:
            findings.record(indicator, found)


def _thumbnail(appearance: Appearance, window: Window) -> np.ndarray:
    rows, columns = (math.ceil(size / appearance.scan.step) for size in window.shape)
    stride = math.ceil(max(rows, columns) / _THUMBNAIL)
    colours = appearance.scan.sample[:, :rows:stride, :columns:stride] * appearance.gain
    return np.dstack([*np.nan_to_num(colours).clip(0, 255), 255 * ~np.isnan(colours[0])]).astype(np.uint8)
