"""Slope and the LS factor of a DEM, block by block, in true metres."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from ...errors import Message, Refusal
from ...geodata.blocks import Work, windows
from ...geodata.faults import reading
from ...geodata.grid import Grid, Window, spatial_reference
from ...geodata.ground import Ground
from ...geodata.source import Source
from ...geodata.stack import Stack, open_stack
from ...methods.erosion.settings import ErosionSettings
from ...methods.erosion.terrain import gradient, reach, strip_length, upslope_cells
from ...methods.erosion.usle import length_factor, steepness_factor

MAX_HALO = 512  # cells; memory grows with its square
_DEPTH = 8  # values a pixel that a block is sized for
_MOST_SKEW = 5  # degrees off a right angle; slopes are then at most 4% out
_LEAST_CELL = 0.01  # with no CRS, a smaller cell is surely in degrees
_METRES_IN = {r"f(ee|oo)?t|foot_us|us[ -]?(survey )?f(ee|oo)?t|ftus": 0.3048, r"cm|centimet(re|er)s?": 0.01}
_PLAIN_METRES = 'LOCAL_CS["metres",UNIT["metre",1]]'


@dataclass(frozen=True)
class Relief:
    dem: Stack  # with no mask, since water flows in from outside it
    ground: Ground
    z_factor: float
    max_slope_length: float
    halo: int  # 0 where LS is not needed

    def windows(self) -> list[Window]:
        """Square even for a DEM in strips: thin blocks would be mostly halo, and warp the image many times over."""
        return windows(self.dem.grid, _DEPTH)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        """Slope in degrees, and LS."""
        outer = window.grown(self.halo + 1)
        (heights,) = self.dem.read_bands(outer)
        heights *= np.float32(self.z_factor)
        widths, lengths = self.ground.widths(window), self.ground.heights(window)
        along, down = gradient(heights[window.grown(1).slices_in(outer)], widths, lengths)
        square = along * along + down * down
        slope = np.arctan(np.sqrt(square)) * np.float32(180 / np.pi)
        if not self.halo:
            return slope, None
        cells = upslope_cells(heights, self.ground.widths(outer), self.ground.heights(outer))[window.slices_in(outer)]
        sine, strip = np.sqrt(square / (1 + square)), strip_length(along, down, widths, lengths)
        return slope, length_factor(sine, cells, strip, self.max_slope_length) * steepness_factor(sine)


def open_relief(source: Source, settings: ErosionSettings, with_ls: bool, work: Work) -> Relief:
    dem = open_stack([replace(source, bands=(1,), classes=False)], work)
    if dem.bands[0].count > 1:
        work.progress.warn(Message("“{name}” has several bands. The first was taken as the heights.", name=dem.name))
    ground = _ground(dem, work)
    widths, lengths, areas = ground.nodes
    if np.median(areas / (widths * lengths)) < np.cos(np.radians(_MOST_SKEW)):
        raise Refusal(
            "The cells of “{name}” are skewed on the ground, which would falsify its slopes. Reproject it to a local "
            "CRS, such as its UTM zone.",
            name=dem.name,
        )
    # The lattice's outer nodes lie on the edge, where a world's cells have no width at all.
    edges = (ground.widths(Window(0, row, dem.grid.width, 1)) for row in (0, dem.grid.height - 1))
    narrowest = float(min(widths[1:-1].min(), *(edge.min() for edge in edges)))
    halo = reach(settings.max_slope_length, narrowest, lengths.min()) if with_ls else 0
    if halo > MAX_HALO:
        raise Refusal(
            "The cells of “{name}” are as small as {size:.2g} m, so a slope of {length:g} m spans {cells:,} of them; "
            "the limit is {limit}. Resample the DEM to larger cells, or lower MAX_SLOPE_LENGTH.",
            name=dem.name,
            size=min(narrowest, lengths.min()),
            length=settings.max_slope_length,
            cells=halo,
            limit=MAX_HALO,
        )
    z_factor = settings.z_factor or _z_factor(source, dem.grid, work)
    return Relief(dem, ground, z_factor, settings.max_slope_length, halo)


def _ground(dem: Stack, work: Work) -> Ground:
    ground = Ground.of(dem.grid if dem.grid.crs else replace(dem.grid, crs=_PLAIN_METRES))
    if ground is None or not (dem.grid.crs or (dem.grid.placed and ground.nodes[:2].min() >= _LEAST_CELL)):
        raise Refusal(
            "“{name}” has no CRS, so the size of its cells in metres, and with it the slope, is unknown. Assign its "
            "CRS, or georeference it.",
            name=dem.name,
        )
    if not dem.grid.crs:
        work.progress.warn(Message("“{name}” has no CRS. Its coordinates were taken as metres.", name=dem.name))
    return ground


def _z_factor(source: Source, grid: Grid, work: Work) -> float:
    """From the band's unit, else the vertical CRS."""
    with reading(source.name):
        dataset = source.open()
        unit = dataset.GetRasterBand(1).GetUnitType().strip().lower()
    reference = spatial_reference(grid.crs or _PLAIN_METRES)
    factor = next((metres for names, metres in _METRES_IN.items() if re.fullmatch(names, unit)), 1.0)
    if not unit and reference.IsVertical():
        factor = reference.GetTargetLinearUnits("VERT_CS")
    elif not unit and reference.IsProjected() and reference.GetLinearUnits() != 1:
        work.progress.warn(
            Message(
                "“{name}” does not state the unit of its heights, so they were taken as metres. If they are feet, set "
                "Z_FACTOR to 0.3048.",
                name=source.name,
            )
        )
    if factor != 1:
        work.progress.note(Message("A unit of height in “{name}” is {metres:.4g} m.", name=source.name, metres=factor))
    return float(factor)
