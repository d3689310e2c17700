"""Rules from rasters: survey, count, search, measure on the ground, and map."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...geodata.blocks import Work
from ...geodata.grid import Grid, Window
from ...geodata.ground import Ground
from ...geodata.legend import Legend
from ...geodata.stack import Stack
from ...geodata.writer import Layout, write_blocks
from ...methods.rules import places
from ...methods.rules.items import LEFT_OUT, Items
from ...methods.rules.layouts import Sample
from ...methods.rules.settings import RuleSettings
from ...methods.rules.transactions import collapse
from .attributes import describe
from .census import Census, take_census
from .columns import Column, target_of
from .findings import ZONES, Findings, Study, find, sample_size, sectors_of
from .focus import free_columns, parse_focus
from .scene import Scene, look_over


def mine_rasters(stack: Stack, columns: Sequence[Column], settings: RuleSettings, work: Work) -> tuple[Findings, Scene]:
    focus = parse_focus(settings.focus, columns)
    target_of(settings.target, [columns[index] for index in free_columns(columns, focus)])  # refuse before reading
    stack, columns, values = look_over(stack, columns, focus, settings, work.part(0, 0.1))
    target = target_of(settings.target, columns)
    scene, census, windows, spacing = _count(stack, columns, values, settings, work.part(0.1, 0.45))

    grid, sample = stack.grid, Sample(census.sample, census.places[0], census.places[1], spacing)
    zones, ground = _zones(census.frame), Ground.of(grid)
    transactions = census.transactions or collapse(sample.codes)
    study = Study(
        scene.attributes,
        target,
        focus,
        transactions,
        census.total,
        sample,
        _sectors(grid, zones),
        bool(ground),
        grid.transform[5] > 0,
    )
    return find(study, partial(_measure, scene, ground, zones, windows), settings, work.part(0.45, 1)), scene


def _count(
    stack: Stack, columns: Sequence[Column], values: np.ndarray, settings: RuleSettings, work: Work
) -> tuple[Scene, Census, list[Window], int]:
    """Counts again if the survey missed a rare class, or if few pixels were valid and so the sample came out thin."""
    attributes = [describe(column, own, settings, work.progress) for column, own in zip(columns, values, strict=True)]
    windows, size = stack.windows(), sample_size(settings, attributes)
    spacing = max(1, round(math.sqrt(stack.grid.pixels / size)))
    while True:
        scene = Scene(stack, tuple(attributes))
        census, windows = take_census(scene, windows, spacing, work)
        if not census.unseen and (spacing == 1 or 4 * census.sample.shape[1] >= size):
            return scene, census, windows, spacing
        for index, unseen in census.unseen.items():
            known = [span.low for span in attributes[index].classes]
            attributes[index] = describe(columns[index], np.r_[values[index], known, unseen], settings, work.progress)
        spacing = max(1, min(spacing - 1, round(math.sqrt(census.total / size))))


def _zones(frame: Window) -> list[Window]:
    across, down = (
        list(itertools.pairwise(start + length * step // ZONES for step in range(ZONES + 1)))
        for start, length in ((frame.x, frame.width), (frame.y, frame.height))
    )
    return [Window(left, top, right - left, bottom - top) for top, bottom in down for left, right in across]


def _sectors(grid: Grid, zones: Sequence[Window]) -> np.ndarray:
    x, y, width, height = np.transpose(zones)
    return sectors_of(*grid.to_map(x + width / 2, y + height / 2))


def _measure(
    scene: Scene,
    ground: Ground | None,
    zones: Sequence[Window],
    windows: Sequence[Window],
    items: Items,
    rules: np.ndarray,
    work: Work,
) -> Iterator[tuple[int, np.ndarray]]:
    return itertools.chain.from_iterable(work.map(partial(_measure_block, scene, ground, zones, items, rules), windows))


def _measure_block(
    scene: Scene, ground: Ground | None, zones: Sequence[Window], items: Items, rules: np.ndarray, window: Window
) -> list[tuple[int, np.ndarray]]:
    codes, found = scene.read(window)[1], []
    for number, zone in enumerate(zones):
        if piece := zone.clipped(window):
            rows, columns = piece.slices_in(window)
            areas = ground.areas(piece) if ground else np.ones(piece.shape, np.float32)
            own = codes[:, rows, columns].reshape(len(codes), -1)
            found.append((number, places.measure(own, areas.ravel(), items, rules)))
    return found


def write_map(scene: Scene, findings: Findings, legend: Legend, path: Path, work: Work) -> None:
    """Band 1 has each pixel's best rule, or 0 where none applies; band 2 has whether it holds."""
    dtype = next(kind for kind in (np.uint8, np.uint16, np.int32) if len(findings.rules) < np.iinfo(kind).max)
    layout = Layout(["rule", "holds"], dtype, np.iinfo(dtype).max, legend)
    job = partial(_map_block, scene, findings.items, findings.rules.items, np.dtype(dtype))
    write_blocks(job, scene.stack.windows(), scene.stack.grid, {"map": (path, layout)}, work)


def _map_block(scene: Scene, items: Items, rules: np.ndarray, dtype: np.dtype, window: Window) -> dict[str, np.ndarray]:
    codes = scene.read(window)[1].reshape(len(scene.attributes), -1)
    numbers, holding = places.best_rules(codes, items, rules)
    bands = np.empty((2, len(numbers)), dtype)
    bands[0], bands[1] = numbers, holding
    nodata = dtype.type(np.iinfo(dtype).max)  # all ones, so that OR sets it
    bands[0] |= (codes[0] == LEFT_OUT) * nodata
    bands[1] |= (numbers == 0) * nodata
    return {"map": bands}
