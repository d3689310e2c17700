from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import Message
from ..methods.erosion.settings import NDVI_SOIL, NDVI_VEGETATION, ErosionSettings, Region
from ..ui.language import tr
from . import parameters as p
from .base import Algorithm

if TYPE_CHECKING:
    from .run import Run

RASTERS = ("INTENSITY", "LOSS", "SLOPE", "COVER", "FARM", "LS", "RETIRE")
_WARM = ("#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#6e0028")
_GREEN = ("#a6611a", "#dfc27d", "#f0f0c0", "#78c679", "#00572e")


class Erosion(Algorithm):
    identifier = "erosion"
    family = "rules"
    title = Message("Map soil erosion (USLE)")
    keywords = Message("soil loss, USLE, RUSLE, LS factor, slope, vegetation cover, NDVI, farmland, conservation")
    summary = Message(
        "Maps the intensity of water erosion, and the farmland to return to forest.\n\n"
        "Give a DEM, and an image with its red and near-infrared bands (or vegetation cover in percent). Add land use "
        "to tell farmland apart. With R and K, intensity comes from soil loss (USLE); without them, from a table of "
        "slope by cover.\n\n"
        "Intensity, slope, cover and farmland go into rule mining with no further settings."
    )

    def declare(self) -> list[Any]:
        return [*_terrain_and_cover(), *_land_use(), *_factors(), *p.limits(), *p.scheduler(), *_outputs()]

    def process(self, run: Run) -> None:
        from ..geodata.source import Source
        from ..geodata.stack import open_stack
        from ..geodata.survey import thumbnail
        from ..ui.styles import ramp
        from ..workflows.erosion.mapping import map_erosion
        from ..workflows.erosion.tally import ClassTotals
        from .erosion_inputs import catchment
        from .sinks import Table

        settings = ErosionSettings(
            region=run.choice("REGION", Region),
            practice=run.number("P"),
            crop_c=run.number("CROP_C"),
            max_slope_length=run.number("MAX_SLOPE_LENGTH"),
            ndvi_soil=run.optional_number("NDVI_SOIL"),
            ndvi_vegetation=run.optional_number("NDVI_VEG"),
            z_factor=run.optional_number("Z_FACTOR"),
        )
        paths = {name.lower(): path for name in RASTERS if (path := run.outputs.path(name))}
        inputs = catchment(run, settings, run.work.part(0, 0.03))
        reported = run.outputs.wanted("REPORT")
        if reported and inputs.land.tells_farmland:
            paths.setdefault("retire", run.work.scratch / "retire.tif")

        result = map_erosion(inputs, settings, paths, run.work.part(0.03, 0.94), tr)

        run.outputs.style("LOSS", ramp(0, 16_000, _WARM))
        run.outputs.style("SLOPE", ramp(0, 40, _WARM))
        run.outputs.style("COVER", ramp(0, 100, _GREEN))
        run.outputs.style("LS", ramp(0, 40, _WARM))
        columns = [("class", int), ("name", str), *((name, float) for name in ClassTotals._fields)]
        rows = zip(result.legend.codes, result.legend.names, result.tally.by_intensity(), strict=True)
        run.outputs.table("SUMMARY", Table(columns, [(code, name, *totals) for code, name, totals in rows]))
        if reported:
            from ..ui.reports.erosion import erosion_report

            work = run.work.part(0.94, 0.99)
            shown = [Source(str(paths[name]), name) for name in ("intensity", "retire") if name in paths]
            run.report(erosion_report(result, thumbnail(open_stack(shown, work), work)))


def _terrain_and_cover() -> list[Any]:
    bare = tr(
        "NDVI at no cover. Empty takes {ndvi}, or for digital numbers the scene's barest land if that is lower.",
        ndvi=NDVI_SOIL,
    )
    canopy = tr(
        "NDVI at full cover. Empty takes {ndvi} for reflectance, and the scene's greenest land for digital numbers.",
        ndvi=NDVI_VEGETATION,
    )
    unit = tr("0.3048 for heights in feet. Empty takes the unit that the DEM states, else metres.")
    return [
        p.raster("DEM", tr("Elevation (DEM)"), tr("Heights, in any CRS. It sets the grid of the results.")),
        p.raster("IMAGE", tr("Image"), tr("A scene from the growing season, at best as reflectance."), True),
        p.band("RED", tr("Red band"), tr("3 in Landsat 5 and 7; 4 in Landsat 8 and 9 and Sentinel-2."), "IMAGE"),
        p.band(
            "NIR", tr("Near-infrared band"), tr("4 in Landsat 5 and 7; 5 in Landsat 8 and 9; 8 in Sentinel-2."), "IMAGE"
        ),
        p.raster("COVER_INPUT", tr("Cover, instead of an image"), tr("Vegetation cover, from 0 to 100 percent."), True),
        *p.advanced(
            p.number("NDVI_SOIL", tr("NDVI of bare soil"), bare, None, -1, 1),
            p.number("NDVI_VEG", tr("NDVI of closed vegetation"), canopy, None, -1, 1),
            p.number("Z_FACTOR", tr("Metres in a unit of height"), unit, None, 1e-6, 1000),
        ),
    ]


def _land_use() -> list[Any]:
    classes = tr("The land-use classes that are farmland: codes such as 1, 11-13, or names.")
    factors = tr("A table with the columns class, c and p. Empty cells and other classes keep the usual factors.")
    return [
        p.raster("LAND_USE", tr("Land use"), tr("A raster of land-use classes."), True),
        p.text("FARM_CLASSES", tr("Farmland classes"), classes),
        p.features("FARMLAND", tr("Farmland, instead of classes"), tr("Polygons of farmland, in any CRS."), p.POLYGONS),
        *p.advanced(p.features("FACTORS", tr("C and P by land-use class"), factors, p.TABLE)),
    ]


def _factors() -> list[Any]:
    regions = [
        tr("Southern and south-western China (T = 500)"),
        tr("North-eastern and northern China (T = 200)"),
        tr("Loess Plateau (T = 1000)"),
    ]
    practice = tr("1 for no conservation practice; lower for terraces or contouring. It applies to all land.")
    crop = tr("The cover factor of farmland, over a whole year of its rotation.")
    length = tr("Metres. Beyond it, runoff gathers in channels, which USLE does not model. 122 to 333 is usual.")
    return [
        p.number("R", tr("Rainfall erosivity R"), tr("In MJ·mm/(ha·h·a), such as 4000. Give it with K."), None),
        p.number("K", tr("Soil erodibility K"), tr("In t·ha·h/(ha·MJ·mm), such as 0.03. Give it with R."), None),
        p.choice("REGION", tr("Region"), tr("Loss under the tolerance T, in t/km²/a, is slight."), regions),
        *p.advanced(
            p.raster("R_RASTER", tr("R as a raster"), tr("Rainfall erosivity, instead of one number."), True),
            p.raster("K_RASTER", tr("K as a raster"), tr("Soil erodibility, instead of one number."), True),
            p.number("P", tr("Support practice P"), practice, ErosionSettings.practice, 0, 1),
            p.number("CROP_C", tr("C of farmland"), crop, ErosionSettings.crop_c, 0, 1),
            p.number("MAX_SLOPE_LENGTH", tr("Longest slope"), length, ErosionSettings.max_slope_length, 1, 1000),
        ),
    ]


def _outputs() -> list[Any]:
    retire = tr("1 on farmland of 25° or more, or with strong erosion or worse. It needs farmland.")
    return [
        p.raster_output("INTENSITY", tr("Erosion intensity"), tr("From 1, slight, to 6, severe."), required=True),
        p.raster_output("LOSS", tr("Soil loss"), tr("In t/km²/a. It needs R and K.")),
        p.raster_output("SLOPE", tr("Slope"), tr("In degrees."), usual=True),
        p.raster_output("COVER", tr("Vegetation cover"), tr("In percent, without water."), usual=True),
        p.raster_output("FARM", tr("Farmland"), tr("1 on farmland, 0 on other land.")),
        p.raster_output("LS", tr("LS factor"), tr("The slope length and steepness factor.")),
        p.raster_output("RETIRE", tr("Farmland to retire"), retire),
        p.table_output("SUMMARY", tr("Erosion summary"), tr("Hectares and soil loss by intensity class.")),
        p.report(),
    ]
