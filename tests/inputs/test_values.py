"""Bands, and the values in them."""

import shutil

import numpy as np
import pytest
from jobs import ON_RASTERS, PLAN_COLOURS, SIDE, assert_same
from osgeo import gdal
from qgis.core import QgsRasterLayer
from synthetic import striped_scene, write_raster
from variants import (
    LIMITED,
    ON_PICTURES,
    ON_SAMPLES,
    ON_SCENES,
    corner,
    kinds,
    maps,
    over,
    pixels,
    rasters_of,
    with_nodata_property,
    with_roles,
)

SCENE, TRUTH = striped_scene()
FITTING = "classify", "bandsensitivity", "fuzzycluster", "minerules"


def holed(value, tag=None):
    def change(old, new):
        values = pixels(old).astype(np.float32)
        return write_raster(new, np.where(corner(values.shape[1]), np.float32(value), values), nodata=tag)

    return change


def under_alpha(old, new):
    values = pixels(holed(77, None)(old, new))
    alpha = np.where(corner(values.shape[1]), 0, 255).astype(np.float32)
    return with_roles(write_raster(new, [*values, alpha]), "Gray", *["Undefined"] * (len(values) - 1), "Alpha")


def under_mask(old, new):
    with gdal.Open(str(holed(77)(old, new)), gdal.GA_Update) as dataset:
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.where(corner(dataset.RasterXSize), 0, 255))
    return new


MISSING = {
    "NaN": holed(np.nan),
    "infinity": holed(-np.inf),
    "-3.4e38": holed(-3.4028235e38, -3.4e38),
    "-9.2e18": holed(-9.2e18, -9.2e18),
    "alpha": under_alpha,
    "mask band": under_mask,
    "layer properties": lambda old, new: with_nodata_property(holed(-1)(old, new), -1),
}


@over(*ON_RASTERS)
def test_every_kind_of_missing_pixel_is_left_out_alike(trial):
    expected = trial.outcome(trial.first_raster(holed(-9999, -9999)))
    for name, found in maps(expected).items():
        assert (np.isnan(found[0]) == np.isnan(trial.clean[name][0]) | corner(found.shape[1])).all()
    if trial.name == "accuracy":
        assert [row["reference_pixels"] for row in expected["BY_CLASS"]] == [40, 60, 60]
    if trial.name == "assessquality":
        assert f"A gap of {corner(144).sum():,} pixels" in str(expected["DEFECTS"])
    for change in MISSING.values():
        assert_same(trial.outcome(trial.first_raster(change)), expected)


@over(*ON_RASTERS)
def test_a_raster_with_no_valid_pixel(trial):
    job = trial.first_raster(lambda old, new: write_raster(new, np.full(pixels(old).shape, np.nan, np.float32)))
    if trial.name == "assessquality":
        assert trial.outcome(job)["OUTPUT"][0]["grade"] == "unqualified"
    elif trial.name == "minerules":
        assert "or empty: slope" in trial.outcome(job).log
    else:
        assert f"“{rasters_of(trial.job)[0].stem}”" in trial.refusal(job)


@over("accuracy", "erosion")
def test_a_nodata_value_that_is_switched_off_is_data(trial):
    def switched_off(old, new):
        layer = QgsRasterLayer(str(write_raster(new, pixels(old), nodata=float(pixels(old)[0, 9, 9]))), new.stem)
        layer.dataProvider().setUseSourceNoDataValue(1, False)
        return layer

    assert_same(trial.outcome(trial.rasters(switched_off)), trial.clean)


def on_colours(trial):
    """The job on a picture whose every colour has a channel at 0, and most one at 255."""
    if trial.name == "digitiseplan":
        return trial.job
    if trial.name == "assessquality":
        values = pixels(rasters_of(trial.job)[0])
        values[:, 60:80, 60:90] = np.reshape(PLAN_COLOURS["R2"], (3, 1, 1))
        return trial.job.given(RASTERS=[trial.raster("sheet", values)])
    picture = trial.raster("picture", np.uint8(list(PLAN_COLOURS.values())).T[:, TRUTH])
    if trial.name == "minerules":
        return trial.job.given(LAYERS=[picture], CLASSES=None)
    if trial.name == "erosion":
        job = trial.job.given(COVER_INPUT=None, IMAGE=picture, RED=3, NIR=1, NDVI_SOIL=0, NDVI_VEG=1)
        return type(job)(job.algorithm, job.inputs, ("IMAGE",))
    return trial.job.given(INPUT=picture, START=None)


@over(*FITTING, "erosion", *ON_PICTURES)
@pytest.mark.parametrize("nodata", [0, 255])
def test_a_colour_is_missing_only_where_all_three_bands_are(trial, nodata):
    def blanked(old):
        return np.where(corner(pixels(old).shape[1]), np.uint8(nodata), pixels(old))

    def with_alpha(old, new):
        return write_raster(new, [*blanked(old), np.uint8(255) * ~corner(pixels(old).shape[1])], options=["ALPHA=YES"])

    job = on_colours(trial)
    expected = trial.outcome(trial.first_raster(with_alpha, job))
    assert not any(np.isnan(each[0, 30:, :12]).all() for each in maps(expected).values() if trial.name in LIMITED)
    for change in (
        lambda old, new: write_raster(new, blanked(old), nodata=nodata),
        lambda old, new: with_nodata_property(write_raster(new, blanked(old)), nodata),
    ):
        assert_same(trial.outcome(trial.first_raster(change, job)), expected)


@over("minerules")
def test_three_stacked_class_maps_are_no_picture(trial):
    _, farm, eroded = (pixels(path)[0] for path in rasters_of(trial.job))
    values = [np.where(corner(), np.uint8(255), farm), eroded, TRUTH.astype(np.uint8)]
    stack = trial.raster(
        "stack", values, nodata=255, names=["farm", "eroded", "soil"], options=["PHOTOMETRIC=MINISBLACK"]
    )
    found = trial.outcome(trial.job.given(LAYERS=[stack], CLASSES=None))
    assert (np.isnan(found["MAP"][0]) == corner()).all()


def with_bands(trial, **bands):
    """More bands, in one raster."""
    path = trial.raster("more", np.float32(list(bands.values())), names=list(bands))
    if trial.name == "minerules":
        return trial.job.given(LAYERS=[*trial.job.inputs["LAYERS"], path])
    return trial.job.given(EXTRA=[path], START=None)


@over(*FITTING)
def test_empty_and_constant_bands_are_left_out_and_named(trial):
    found = trial.outcome(with_bands(trial, void=np.full(TRUTH.shape, np.nan), level=np.where(corner(), np.nan, 7)))
    assert "constant or empty: void, level" in found.log
    if trial.name == "bandsensitivity":
        assert [(row["name"], row["rank"]) for row in found["OUTPUT"][4:]] == [("void", None), ("level", None)]
        del found["OUTPUT"][4:]
    assert_same(found, trial.outcome(trial.job.given(START=None)), but=["void", "level"])


@over("erosion")
def test_a_flat_dem_and_uniform_factors_are_ordinary_data(trial):
    level = {
        name: trial.raster(name, np.full(TRUTH.shape, value, np.float32))
        for name, value in [("R_RASTER", 4000), ("K_RASTER", 0.03)]
    }
    assert_same(trial.outcome(trial.job.given(**level, R=None, K=None)), trial.clean)
    found = trial.outcome(trial.job.given(DEM=trial.raster("dem", np.zeros(TRUTH.shape, np.int16))))
    assert (found["SLOPE"] == 0).all() and found["SUMMARY"][0]["share"] == 1 and "left out" not in found.log


@over(*FITTING)
@pytest.mark.parametrize("names", [["swir"], ["vv", "vh"]], ids=" and ".join)
def test_bands_that_blank_the_others_are_named(trial, names):
    found = trial.outcome(with_bands(trial, **dict.fromkeys(names, np.where(corner(), np.nan, SCENE[0]))))
    line = next(line for line in found.log.splitlines() if "no data on 10%" in line)
    assert ", ".join(names) in line and "“more”" in line and "leave" in line
    slight = np.where(np.indices(TRUTH.shape)[0] < 2, np.nan, SCENE[0])
    assert "no data on" not in trial.outcome(with_bands(trial, **dict.fromkeys(names, slight))).log


@over("applymodel")
def test_a_band_that_blanks_a_models_scene_is_named(trial):
    values = SCENE.astype(np.float32)
    values[2, corner()] = np.nan
    log = trial.outcome(trial.job.given(INPUT=trial.raster("scene", values))).log
    assert "scene_3" in log and "no data on 10%" in log and "train" in log
    values[2] = np.nan
    refusal = trial.refusal(trial.job.given(INPUT=trial.raster("scene", values)))
    assert "scene_3" in refusal and "train" in refusal


@over("erosion")
@pytest.mark.parametrize("place", [1, 2])
def test_a_raster_that_blanks_the_erosion_map_is_named(trial, place):
    log = trial.outcome(trial.rasters(holed(np.nan), chosen=slice(place, place + 1))).log
    assert "10% of “dem”" in log and [f"“{name}”" in log for name in ("cover", "use")] == [place == 1, place == 2]


def scaled(old, new):
    return write_raster(new, (pixels(old).astype(np.float64) * 16 + 48).astype(np.int32), scale=1 / 16, offset=-3)


@over(*ON_RASTERS)
def test_scale_and_offset_are_applied(trial):
    as_shown = trial.rasters(lambda old, new: write_raster(new, pixels(old).astype(np.float32)))
    found = trial.outcome(trial.rasters(scaled))
    assert_same(found, trial.outcome(as_shown) if trial.name == "assessquality" else trial.clean)


@over(*ON_SCENES, "erosion")
def test_nodata_in_the_properties_of_a_scaled_layer_is_a_value_as_shown(trial):
    def change(old, new):
        layer = with_nodata_property(scaled(holed(-1)(old, new.with_name("holed.tif")), new), -1)
        assert layer.dataProvider().block(1, layer.extent(), SIDE, SIDE).isNoData(9, 9)
        return layer

    assert_same(trial.outcome(trial.first_raster(change)), trial.outcome(trial.first_raster(holed(np.nan))))


def paletted(old, new):
    colours, indices = np.unique(pixels(old).reshape(3, -1), axis=1, return_inverse=True)
    table = gdal.ColorTable()
    for index, colour in enumerate(colours.T.tolist()):
        table.SetColorEntry(index, (*colour, 255))
    with gdal.Open(str(write_raster(new, indices.reshape(144, 144).astype(np.uint8))), gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetColorTable(table)
    return new


def transparent_paper(old, new):
    ink = (pixels(old) < 255).any(axis=0)
    return write_raster(new, [*pixels(old) * ink, np.uint8(255) * ink], options=["ALPHA=YES"])


def as_png(old, new):
    gdal.Translate(str(new.with_suffix(".png")), str(transparent_paper(old, new)))
    return new.with_suffix(".png")


PLANS = {
    "paletted": paletted,
    "RGBA": transparent_paper,
    "PNG": as_png,
    "CMYK": lambda old, new: write_raster(new, [*255 - pixels(old), 0 * pixels(old)[0]], options=["PHOTOMETRIC=CMYK"]),
    "16-bit": lambda old, new: write_raster(new, pixels(old) * np.uint16(257)),
    "BGR": lambda old, new: with_roles(write_raster(new, pixels(old)[::-1]), "Blue", "Green", "Red"),
}


@over("digitiseplan")
@kinds(PLANS)
def test_a_plan_is_read_as_the_colours_on_screen(trial, kind):
    assert_same(trial.outcome(trial.first_raster(kind)), trial.clean)


@over("digitiseplan")
@pytest.mark.parametrize("white_is_zero", [False, True])
def test_a_grey_plan(trial, white_is_zero):
    grey = np.uint8([255, 60, 120, 180])[np.nan_to_num(trial.clean["CLASSES"]).astype(int)]
    plan = trial.raster(
        "plan", 255 - grey if white_is_zero else grey, options=["PHOTOMETRIC=MINISWHITE"] * white_is_zero
    )
    trial.root.joinpath("legend.csv").write_text(
        "code,name,color\nR2,homes,#3c3c3c\nB1,shops,#787878\nG1,parks,#b4b4b4\n"
    )
    assert_same(
        trial.outcome(trial.job.given(INPUT=plan, LEGEND=trial.root / "legend.csv")), trial.clean, but=["color"]
    )


@over("assessquality", "fuzzycluster")
def test_a_palette_is_read_as_its_colours(trial):
    picture = trial.raster(
        "sheet",
        (pixels(rasters_of(trial.job)[0])[:3].repeat(3, 1).repeat(3, 2)[:, :144, :144] // 48 * 15).astype(np.uint8),
    )
    job = trial.job.given(START=None) if trial.name == "fuzzycluster" else trial.job
    job = trial.first_raster(lambda old, new: picture, job)
    found, expected = trial.outcome(trial.first_raster(paletted, job)), trial.outcome(job)
    if trial.name == "assessquality":  # to which a palette is a fault of format, and of nothing else
        found, expected = (
            {"rows": [row for row in each["INDICATORS"] if row["indicator"] != "format"]} for each in (found, expected)
        )
    assert_same(found, expected, but=["CENTRES"])


@over(*ON_SAMPLES, "erosion")
def test_a_picture_of_a_class_map_is_not_taken_for_its_red_band(trial):
    picture = trial.raster("painted", np.uint8(list(PLAN_COLOURS.values())).T[:, TRUTH])
    labelled = {"SAMPLES": None, "LABELS": picture} if trial.name in ON_SAMPLES else {"LAND_USE": picture}
    for inputs in labelled, *[{"INPUT": picture}] * (trial.name == "accuracy"):
        assert "“painted” is a colour picture" in trial.refusal(trial.job.given(**inputs))


@over(*ON_SCENES)
def test_bands_and_layers_of_one_name_are_kept_apart_in_order(trial):
    twins = trial.job.given(INPUT=trial.raster("scene", SCENE, names=["band"] * 4))
    first, *others = (trial.raster("band", values) for values in SCENE)
    for job in twins, trial.job.given(INPUT=first, EXTRA=others):
        found = trial.outcome(job)
        assert_same(maps(found), maps(trial.clean))
        names = ["band", "band_2", "band_3", "band_4"]
        if trial.name == "fuzzycluster":
            assert [found["CENTRES"][0][name] for name in names] == pytest.approx([400, 710, 570, 430], abs=2)
        if trial.name == "bandsensitivity":
            assert [row["name"] for row in found["OUTPUT"]] == names


@over("minerules", "assessquality")
def test_rasters_of_one_name_are_kept_apart_in_order(trial):
    if trial.name == "assessquality":
        twins = [shutil.copy(rasters_of(trial.job)[0], trial.path("sheet.tif")) for _ in range(2)]
        assert [row["product"] for row in trial.outcome(trial.job.given(RASTERS=twins))["OUTPUT"]] == [
            "sheet",
            "sheet_2",
        ]
        return
    twins = [shutil.copy(path, trial.path("slope.tif")) for path in rasters_of(trial.job)]
    found = trial.outcome(trial.job.given(LAYERS=twins))
    assert (found["OUTPUT"][0]["antecedent"], found["OUTPUT"][0]["consequent"]) == (
        "slope=steep & slope_2=2",
        "slope_3=2",
    )
    assert_same(maps(found), maps(trial.clean))


@over("applymodel")
@pytest.mark.parametrize("count", [1, 3, 5])
def test_a_model_refuses_another_band_count_with_both_counts(trial, count):
    other = trial.raster("other", np.tile(SCENE, (2, 1, 1))[:count])
    assert f"“other” has {count} bands, but the model was trained on 4" in trial.refusal(trial.job.given(INPUT=other))
