"""The erosion algorithm's layers, checked and put on the DEM's grid."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from ..errors import Message, Refusal
from ..geodata.blocks import Work
from ..geodata.stack import Stack, open_stack
from ..geodata.survey import require_pixels, survey
from ..methods.erosion.settings import ErosionSettings
from ..workflows.erosion.land import Land, LandUse
from ..workflows.erosion.mapping import Catchment, Factor
from ..workflows.erosion.relief import open_relief
from ..workflows.erosion.vegetation import Vegetation, from_cover, from_image
from . import layers
from .run import Run, parse_codes
from .tables import read_table

_MOST_K = 0.1  # no soil is more erodible in SI units


def catchment(run: Run, settings: ErosionSettings, work: Work) -> Catchment:
    usle = _uses_usle(run, settings)
    _check_farmland(run)
    relief = open_relief(layers.raster_source(run, "DEM"), settings, usle or run.outputs.wanted("LS"), work)
    area = layers.limited(run, relief.dem)
    vegetation, land = _vegetation(run, area, settings, work), _land(run, area, work)
    r_and_k = (_factor(run, "R", area, work), _factor(run, "K", area, work)) if usle else None
    return Catchment(relief, area, vegetation, land, r_and_k)


def _uses_usle(run: Run, settings: ErosionSettings) -> bool:
    for name in "RK":
        if run.given(name) and run.given(f"{name}_RASTER"):
            raise Refusal("Give either {name} or {name}_RASTER, and not both.", name=name)
    r, k = (run.given(name) or run.given(f"{name}_RASTER") for name in "RK")
    if r != k:
        raise Refusal(
            "USLE needs both R and K, but {name} is missing. Give it, or leave both out to class erosion by slope and "
            "cover.",
            name="K" if r else "R",
        )
    if not r and run.outputs.wanted("LOSS"):
        raise Refusal("LOSS needs R and K, which have no safe default. Give both, or skip LOSS.")
    usual = ErosionSettings()
    changed = (settings.region, settings.practice, settings.crop_c) != (usual.region, usual.practice, usual.crop_c)
    if not r and (changed or run.given("FACTORS")):
        run.work.progress.warn(Message("Without R and K, REGION, P, CROP_C and FACTORS have no effect."))
    return r


def _check_farmland(run: Run) -> None:
    classes, polygons = run.given("FARM_CLASSES"), run.given("FARMLAND")
    if classes and polygons:
        raise Refusal("Give either FARM_CLASSES or FARMLAND, and not both.")
    for name in "FARM_CLASSES", "FACTORS":
        if run.given(name) and not run.given("LAND_USE"):
            raise Refusal("{name} is set, but LAND_USE is not. Choose the raster that holds those classes.", name=name)
    if run.given("LAND_USE") and not (classes or run.given("FACTORS")):
        raise Refusal("LAND_USE is set, but FARM_CLASSES is not. Say which classes are farmland, such as 1, 11-13.")
    for name in "FARM", "RETIRE":
        if run.outputs.wanted(name) and not (classes or polygons):
            raise Refusal(
                "{name} needs to know the farmland. Give LAND_USE with FARM_CLASSES, or FARMLAND, or skip {name}.",
                name=name,
            )


def _vegetation(run: Run, area: Stack, settings: ErosionSettings, work: Work) -> Vegetation:
    if run.given("IMAGE") == run.given("COVER_INPUT"):
        raise Refusal("Give either IMAGE with its RED and NIR bands, or COVER_INPUT, and not both.")
    if run.given("COVER_INPUT"):
        return from_cover(layers.raster_source(run, "COVER_INPUT"), area, work)
    red, nir = run.integer("RED"), run.integer("NIR")
    if min(red, nir) < 1 or red == nir:
        raise Refusal("RED and NIR must be two different bands of IMAGE, counted from 1. Choose both.")
    return from_image(layers.raster_source(run, "IMAGE", (red, nir)), area, settings, work)


def _land(run: Run, area: Stack, work: Work) -> Land:
    farmland = layers.polygons(run, "FARMLAND", area.grid)
    if farmland:
        farmland.require_overlap(area.grid, area.name)
    if not run.given("LAND_USE"):
        return Land(farmland=farmland)
    use = LandUse.open(layers.raster_source(run, "LAND_USE"), area, work)
    c, p = _class_factors(run, use) if run.given("FACTORS") else ({}, {})
    return Land(use, _farm_classes(run.text("FARM_CLASSES"), use), farmland, c, p)


def _farm_classes(text: str, use: LandUse) -> tuple[float, ...]:
    codes: list[float] = []
    for entry in [text] if use.named(text) else re.split("[,;，；、]", text):
        if named := use.named(entry):
            codes += named
        elif any(letter.isalpha() for letter in entry):
            raise use.unknown_class(entry.strip())
        else:
            codes += parse_codes("FARM_CLASSES", entry)
    return tuple(codes)


def _class_factors(run: Run, use: LandUse) -> tuple[dict[int, float], dict[int, float]]:
    sheet = read_table(run, "FACTORS", ["class"])
    factors: dict[str, dict[int, float]] = {"c": {}, "p": {}}
    if not factors.keys() & sheet.headers.keys():
        raise Refusal("“{table}” has no column c or p. Add one, or check the header's spelling.", table=sheet.name)
    for row in sheet.rows:
        label = row.text("class")
        codes = [int(label)] if re.fullmatch(r"-?[0-9]{1,15}", label) else use.named(label)
        if not codes:
            raise row.refusal("class", Message("is none of the land-use classes: {classes}", classes=use.listing()))
        for column, own in factors.items():
            value = row.optional_number(column, 0, 1, share=True)
            if value is not None and any(own.setdefault(code, value) != value for code in codes):
                raise row.refusal(column, Message("differs from an earlier row of that class"))
    if not (factors["c"].keys() | factors["p"].keys()) & set(use.codes):
        run.work.progress.warn(
            Message(
                "“{table}” has no factor for any of the classes {classes}.", table=sheet.name, classes=use.listing()
            )
        )
    return factors["c"], factors["p"]


def _factor(run: Run, name: str, area: Stack, work: Work) -> Factor:
    factor: Factor
    if run.given(name):
        factor = typical = run.number(name)
    else:
        source = layers.raster_source(run, f"{name}_RASTER", (1,))
        factor = replace(open_stack([source], work, area), name=source.name)
        found = survey(factor, work)
        require_pixels(factor, found)
        typical = float(np.median(found.values))
    if name == "K" and typical > _MOST_K:
        work.progress.warn(
            Message(
                "K is about {k:.2g}, but soils stay under {most} t·ha·h/(ha·MJ·mm). If it is in US customary units, "
                "multiply it by 0.1317, and a customary R by 17.02.",
                k=typical,
                most=_MOST_K,
            )
        )
    return factor
