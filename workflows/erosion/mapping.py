"""Every erosion map, and the areas behind the summary, in one pass over the DEM."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import Message, Refusal
from ...geodata.attributes import BREAKS_KEY, ORDERED_KEY, UNIT_KEY
from ...geodata.blocks import Work
from ...geodata.grid import Window
from ...geodata.legend import Legend
from ...geodata.stack import Stack
from ...geodata.writer import Layout, write_blocks
from ...methods.erosion import intensity as classes
from ...methods.erosion.settings import ErosionSettings
from ...methods.erosion.usle import HECTARES_IN_KM2, cover_factor
from .land import Land, LandBlock, by_class
from .relief import Relief
from .tally import Tally, tally_block
from .vegetation import Vegetation

Factor = float | Stack
Translate = Callable[[Message], str]

INTENSITIES = {
    Message("slight"): (44, 123, 182),
    Message("light"): (171, 217, 233),
    Message("moderate"): (255, 240, 160),
    Message("strong"): (253, 174, 97),
    Message("very strong"): (215, 48, 39),
    Message("severe"): (110, 0, 40),
}
_OTHER_LAND, _FARMLAND, _RETIRED = (228, 232, 228), (230, 159, 0), (170, 20, 40)
_NO_FLAG = 255
_NOTABLE_GAP = 0.01


@dataclass(frozen=True)
class Catchment:
    """The inputs, all on the DEM's grid."""

    relief: Relief
    area: Stack  # the DEM within the mask and exclusions
    vegetation: Vegetation
    land: Land
    r_and_k: tuple[Factor, Factor] | None  # None classes by slope and cover


@dataclass(frozen=True)
class ErosionMaps:
    catchment: Catchment
    settings: ErosionSettings
    legend: Legend  # of the intensity
    retire_legend: Legend
    tally: Tally


def map_erosion(
    catchment: Catchment, settings: ErosionSettings, paths: dict[str, Path], work: Work, translate: Translate = str
) -> ErosionMaps:
    """`paths` are by band name: intensity, loss, slope, cover, farm, ls and retire."""
    legend = Legend(tuple(range(1, 7)), tuple(map(translate, INTENSITIES)), tuple(INTENSITIES.values()))
    names = translate(Message("no change")), translate(Message("farmland to retire"))
    retire = Legend((0, 1), names, (_OTHER_LAND, _RETIRED))
    layouts = {layout.names[0]: layout for layout in _layouts(settings, legend, retire)}
    outputs = {name: (path, layouts[name]) for name, path in paths.items()}
    job = partial(erosion_block, catchment, settings, frozenset(paths))
    totals = write_blocks(job, catchment.relief.windows(), catchment.area.grid, outputs, work)
    tally = Tally.of(totals)
    _check(catchment, tally, totals.get("gaps", ()), work)
    return ErosionMaps(catchment, settings, legend, retire, tally)


def _layouts(settings: ErosionSettings, legend: Legend, retire: Legend) -> list[Layout]:
    def measure(name: str, breaks: Sequence[int], unit: str) -> Layout:
        return Layout([name], metadata=[{BREAKS_KEY: ",".join(map(str, breaks)), UNIT_KEY: unit}])

    return [
        Layout.of_classes("intensity", legend, {ORDERED_KEY: "YES"}),
        measure("loss", classes.loss_breaks(settings.region), "t/km²/a"),
        measure("slope", classes.SLOPE_BREAKS, "°"),
        measure("cover", classes.COVER_BREAKS, "%"),
        # Unnamed, so that a rule reads farm=1 in every language.
        Layout.of_classes("farm", Legend((0, 1), ("0", "1"), (_OTHER_LAND, _FARMLAND))),
        Layout(["ls"]),
        Layout.of_classes("retire", retire),
    ]


def erosion_block(
    catchment: Catchment, settings: ErosionSettings, wanted: frozenset[str], window: Window
) -> dict[str, np.ndarray]:
    inside = catchment.area.read(window).valid if catchment.area.mask or catchment.area.exclude else None
    if inside is not None and not inside.any():
        return {}  # what is never written is nodata
    slope, ls = catchment.relief.read(window)
    inside = ~np.isnan(slope) if inside is None else inside
    cover, water = catchment.vegetation.read(window)
    land = catchment.land.read(catchment.area.grid, window)
    water &= inside & ~land.farm  # a flooded paddy is farmland still
    covered = inside & ~water & ~np.isnan(cover)
    mapped = covered & land.known
    gaps = [inside & ~water & ~covered, covered & ~land.known]

    kinds, slope_classes = classes.land_kinds(cover, land.farm), classes.rank(slope, classes.SLOPE_BREAKS)
    if catchment.r_and_k and ls is not None:
        loss = _soil_loss(catchment.r_and_k, ls, cover, land, catchment.land, settings, window)
        gaps.append(mapped & np.isnan(loss))
        mapped &= ~gaps[-1]
        intensity = classes.intensity_of_loss(loss, settings.region)
    else:
        loss, intensity = None, classes.intensity_of_table(kinds, slope_classes)
    intensity *= mapped

    retire = classes.to_retire(kinds, slope_classes, intensity)
    layers = {
        "loss": (loss, mapped),
        "slope": (slope, inside),
        "cover": (cover, covered),
        "farm": (land.farm, inside & land.known),
        "ls": (ls, inside),
        "retire": (retire, mapped),
    }
    maps = {
        name: _blanked(values, valid)
        for name, (values, valid) in layers.items()
        if name in wanted and values is not None
    }
    areas = catchment.relief.ground.areas(window)
    totals = tally_block(kinds, slope_classes, intensity, loss, inside, water, areas)
    return {"intensity": intensity, **maps, **totals, "gaps": np.array([np.count_nonzero(each) for each in gaps])}


def _soil_loss(
    r_and_k: tuple[Factor, Factor],
    ls: np.ndarray,
    cover: np.ndarray,
    block: LandBlock,
    land: Land,
    settings: ErosionSettings,
    window: Window,
) -> np.ndarray:
    """A = R·K·LS·C·P, in t/(km²·a). Farmland takes a crop's C, since one date's cover says little of its year."""
    r, k = (_factor(factor, window) for factor in r_and_k)
    c = by_class(np.where(block.farm, np.float32(settings.crop_c), cover_factor(cover)), block.codes, land.c)
    p = by_class(np.array(settings.practice, np.float32), block.codes, land.p)
    return HECTARES_IN_KM2 * r * k * p * ls * c


def _factor(factor: Factor, window: Window) -> np.ndarray:
    if not isinstance(factor, Stack):
        return np.array(factor, np.float32)
    (values,) = factor.read_bands(window)
    values[values < 0] = np.nan  # an untagged −9999
    return values


def _blanked(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    if values.dtype == bool:
        return np.where(valid, values, np.uint8(_NO_FLAG))
    return values if valid.all() else np.where(valid, values, np.float32(np.nan))


def _check(catchment: Catchment, tally: Tally, gaps: Iterable[int], work: Work) -> None:
    """`gaps` counts the cells that lack cover, land use, and R or K."""
    if not tally.mapped:
        raise Refusal(
            "No cell of “{name}” is land with data in every input. Check that the inputs cover the same place, their "
            "nodata values, and the mask and exclusions.",
            name=catchment.area.name,
        )
    if (share := tally.unknown / (tally.unknown + tally.mapped + tally.water)) >= _NOTABLE_GAP:
        use = catchment.land.use
        inputs = [catchment.vegetation.stack], [use.stack if use else None], catchment.r_and_k or ()
        lacking = (each for own, cells in zip(inputs, gaps, strict=False) if cells for each in own)
        work.progress.warn(
            Message(
                "{share:.0%} of “{name}” has no intensity, for lack of data in “{inputs}”. To map it, fill those "
                "gaps or give other rasters.",
                inputs="”, “".join(each.bands[0].layer for each in lacking if isinstance(each, Stack)),
                share=share,
                name=catchment.area.name,
            )
        )
    if catchment.land.tells_farmland and not tally.farmland.any():
        work.progress.warn(catchment.land.no_farmland())
