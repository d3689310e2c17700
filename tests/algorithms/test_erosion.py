import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from running import Feedback, read_raster, read_rows
from scipy import ndimage
from synthetic import ORIGIN, TRANSFORM, box, write_features, write_raster

from terrasift.geodata import blocks
from terrasift.geodata.grid import Window
from terrasift.workflows.erosion import mapping

SHAPE = 20, 12
ROWS, COLUMNS = np.indices(SHAPE)
USE = np.where(COLUMNS < 4, 1, 2).astype(np.uint8)
USLE = {"R": 1000, "K": 0.01}
RASTERS = "INTENSITY", "LOSS", "SLOPE", "COVER", "FARM", "LS", "RETIRE"


def plane(degrees, cell=10):
    """It falls down the columns."""
    return (500 - math.tan(math.radians(degrees)) * cell * ROWS).astype(np.float32)


def hills(shape):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 6)
    return (500 + 25 * field / field.std()).astype(np.float32)


def desmet_govers(degrees, cells_above, cell=10, x=1):
    """LS for slopes of 10° and more, as the papers print it."""
    sine = math.sin(math.radians(degrees))
    beta = (sine / 0.0896) / (3 * sine**0.8 + 0.56)
    m, inflow = beta / (1 + beta), cells_above * cell**2
    length = ((inflow + cell**2) ** (m + 1) - inflow ** (m + 1)) / (cell ** (m + 2) * x**m * 22.13**m)
    return length * (21.91 * sine - 0.96)


@pytest.fixture
def erosion(run, tmp_path):
    """Arrays become rasters on `grid`. The named `outputs` come back as arrays. The usual input is a 20° plane."""

    def eroded(*outputs, grid=None, **parameters):
        given = {"DEM": plane(20)} | parameters
        if not {"IMAGE", "COVER_INPUT"} & set(given):
            given["COVER_INPUT"] = np.full(given["DEM"].shape if np.ndim(given["DEM"]) else SHAPE, 50.0)
        for name, value in given.items():
            if isinstance(value, np.ndarray):
                given[name] = write_raster(tmp_path / f"{name.lower()}.tif", value, **grid or {})
        names = {"INTENSITY", *outputs}
        results = run("erosion", **given, **{name: f"out_{name}.tif" for name in names})
        results.update({name: read_raster(results[name]) for name in names})
        return results

    return eroded


@pytest.fixture
def table(tmp_path):
    def written(text):
        (tmp_path / "factors.csv").write_text(text, "utf-8")
        return tmp_path / "factors.csv"

    return written


def test_hand_values_on_a_plane(erosion):
    image = np.stack([np.full(SHAPE, 0.11), np.full(SHAPE, 0.29)])  # NDVI 0.45
    found = erosion(*RASTERS, IMAGE=image, RED=1, NIR=2, LAND_USE=USE, FARM_CLASSES="1", P=0.8, **USLE)
    np.testing.assert_allclose(found["SLOPE"], 20, atol=1e-3)
    np.testing.assert_allclose(found["COVER"], 50, atol=1e-3)
    assert (found["FARM"] == (USE == 1)).all()
    # β = 2.0841, m = 0.67576, S = 6.5337; in the top row L = (10 / 22.13)^m = 0.58462.
    assert found["LS"][0, 0] == pytest.approx(3.8197, rel=2e-4)
    ls = desmet_govers(20, np.minimum(ROWS, 122 / 10 - 1))
    np.testing.assert_allclose(found["LS"], ls, rtol=2e-4)
    loss = 100 * 1000 * 0.01 * ls * np.where(USE == 1, 0.3, 0.06703) * 0.8
    np.testing.assert_allclose(found["LOSS"], loss, rtol=5e-4)
    assert (found["INTENSITY"] == 1 + np.digitize(loss, [500, 2500, 5000, 8000, 15000])).all()
    assert (found["RETIRE"] == (USE == 1) & (loss >= 5000)).all()
    assert found["RETIRE"].any()


def test_a_diagonal_plane(erosion):
    heights = (500 - math.tan(math.radians(20)) * 10 * (ROWS + COLUMNS) / 2**0.5).astype(np.float32)
    expected = desmet_govers(20, np.minimum(ROWS, COLUMNS), x=2**0.5)
    np.testing.assert_allclose(erosion("LS", DEM=heights)["LS"][:-1, :-1], expected[:-1, :-1], rtol=2e-4)


@pytest.mark.parametrize(("degrees", "farm", "other", "retire"), [(0, 1, 1, 0), (10, 3, 2, 0), (20, 4, 3, 1)])
def test_without_r_and_k_the_table_gives_the_class(erosion, degrees, farm, other, retire):
    found = erosion("RETIRE", DEM=plane(degrees), LAND_USE=USE, FARM_CLASSES="1")
    assert (found["INTENSITY"] == np.where(USE == 1, farm, other)).all()
    assert (found["RETIRE"] == retire * (USE == 1)).all()


def test_steep_farmland_retires_even_with_little_loss(erosion):
    found = erosion("RETIRE", DEM=plane(26), LAND_USE=USE, FARM_CLASSES="1", R=1, K=0.01)
    assert (found["INTENSITY"] == 1).all()
    assert (found["RETIRE"] == (USE == 1)).all()


def test_a_flat_dem_is_ordinary_data(erosion):
    np.testing.assert_allclose(erosion("LS", DEM=plane(0), **USLE)["LS"], 0.03, rtol=1e-6)


def test_summary_and_report(erosion):
    found = erosion("LOSS", "RETIRE", LAND_USE=USE, FARM_CLASSES="1", SUMMARY="s.gpkg", REPORT="r.html", **USLE)
    rows = read_rows(found["SUMMARY"])
    assert [row["name"] for row in rows] == ["slight", "light", "moderate", "strong", "very strong", "severe"]
    for row in rows:
        own = found["INTENSITY"] == row["class"]
        areas = [own.sum(), (own & (USE == 1)).sum(), found["RETIRE"][own].sum()]
        assert [100 * row[name] for name in ("area_ha", "farmland_ha", "retire_ha")] == pytest.approx(areas, rel=1e-4)
        assert row["loss_t"] == pytest.approx(found["LOSS"][own].sum() / 1e4, rel=1e-4)
        assert row["mean_loss"] == (pytest.approx(found["LOSS"][own].mean(), rel=1e-4) if own.any() else None)
    assert f"Of 0.80 ha of farmland, {found['RETIRE'].sum() / 100:.2f} ha" in Path(found["REPORT"]).read_text("utf-8")


def test_outputs_describe_themselves(erosion, tmp_path):
    erosion(*RASTERS, LAND_USE=USE, FARM_CLASSES="1", REGION=2, **USLE)
    files = {name: gdal.Open(str(tmp_path / f"out_{name}.tif")) for name in RASTERS}
    bands = {name: dataset.GetRasterBand(1) for name, dataset in files.items()}
    assert [band.GetDescription() for band in bands.values()] == [name.lower() for name in RASTERS]
    assert bands["INTENSITY"].GetMetadataItem("TERRASIFT_ORDERED") == "YES"
    for name, expected in ("SLOPE", ["5,8,15,25,35", "°"]), ("COVER", ["30,45,60,75", "%"]):
        assert [bands[name].GetMetadataItem(key) for key in ("TERRASIFT_BREAKS", "TERRASIFT_UNIT")] == expected
    assert bands["LOSS"].GetMetadataItem("TERRASIFT_BREAKS") == "1000,2500,5000,8000,15000"
    layer = QgsRasterLayer(str(tmp_path / "out_INTENSITY.tif"))
    assert [(each.value, each.label) for each in layer.renderer().classes()][3] == (4, "strong")


def test_slope_equals_gdals(erosion, tmp_path):
    ours = erosion("SLOPE", DEM=hills((60, 70)))["SLOPE"]
    theirs = gdal.DEMProcessing("", str(tmp_path / "dem.tif"), "slope", format="MEM").ReadAsArray()
    assert ours.max() > 30
    np.testing.assert_allclose(ours[1:-1, 1:-1], theirs[1:-1, 1:-1], atol=2e-3)


FOOT = 1200 / 3937
GRIDS = {  # each has cells of 10 m on the ground
    "degrees": ("EPSG:4326", (10, 10 / 55_800, 0, 60.001, 0, -10 / 111_412)),
    "mercator": ("EPSG:3857", (0, 19.950, 0, 8_399_938, 0, -19.983)),
    "feet": ("EPSG:2264", (2e6, 10 / FOOT, 0, 7e5, 0, -10 / FOOT)),
    "rotated": ("EPSG:32650", (ORIGIN[0], 8, 6, ORIGIN[1], 6, -8)),
    "south-up": ("EPSG:32650", (ORIGIN[0], 10, 0, ORIGIN[1], 0, 10)),
    "no CRS": (None, TRANSFORM),
}


@pytest.mark.parametrize("name", GRIDS)
def test_slopes_and_areas_are_true_on_any_grid(erosion, name):
    crs, transform = GRIDS[name]
    expected = erosion("SLOPE", "LS", DEM=hills(SHAPE))
    found = erosion("SLOPE", "LS", DEM=hills(SHAPE), grid={"crs": crs, "transform": transform}, SUMMARY="s.gpkg")
    np.testing.assert_allclose(found["SLOPE"], expected["SLOPE"], rtol=1e-3)
    np.testing.assert_allclose(found["LS"], expected["LS"], rtol=2e-3)
    assert sum(row["area_ha"] for row in read_rows(found["SUMMARY"])) == pytest.approx(2.4, rel=1e-3)


def test_heights_in_feet(erosion, tmp_path):
    feet = plane(20) / FOOT
    stated = write_raster(tmp_path / "feet.tif", feet)
    with gdal.Open(str(stated), gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetUnitType("ft")
    vertical = {"crs": "EPSG:2264+6360", "transform": GRIDS["feet"][1]}
    for given in {"DEM": stated}, {"DEM": feet, "Z_FACTOR": 0.3048}, {"DEM": feet, "grid": vertical}:
        np.testing.assert_allclose(erosion("SLOPE", **given)["SLOPE"], 20, atol=0.01)


def test_zion_in_degrees_gives_the_slopes_of_its_projected_copy(erosion, data, tmp_path):
    dem, cover, utm = data / "zion" / "srtm.tif", tmp_path / "c.tif", tmp_path / "utm.tif"
    gdal.Translate(str(cover), str(dem), scaleParams=[[0, 3000, 0, 100]]).Close()
    ours = erosion("SLOPE", DEM=dem, COVER_INPUT=cover)["SLOPE"]
    # This projection keeps every cell, and its scale is true to 0.5% here.
    height, width = ours.shape
    same_cells = gdal.Warp("", str(dem), format="MEM", dstSRS="+proj=eqc +lat_ts=37.32", width=width, height=height)
    theirs = gdal.DEMProcessing("", same_cells, "slope", format="MEM").ReadAsArray()
    np.testing.assert_allclose(ours[1:-1, 1:-1], theirs[1:-1, 1:-1], rtol=0.005)
    # UTM needs new cells, so only the distribution can agree.
    resampled = {"xRes": 82, "yRes": 82, "resampleAlg": "lanczos", "outputType": gdal.GDT_Float32}
    gdal.Warp(str(utm), str(dem), dstSRS="EPSG:32612", **resampled).Close()
    projected = erosion("SLOPE", DEM=utm, COVER_INPUT=cover)["SLOPE"]
    assert np.nanmean(projected) == pytest.approx(ours.mean(), rel=0.01)


@pytest.mark.parametrize("grid", ["rotated", "degrees"])
def test_blocks_equal_the_whole(erosion, monkeypatch, grid):
    random, shape = np.random.default_rng(1), (150, 270)
    heights = hills(shape)
    heights[random.random(shape) < 0.002] = np.nan
    where = dict(zip(("crs", "transform"), GRIDS[grid], strict=True))
    given = {
        "DEM": heights,
        "IMAGE": np.stack([random.uniform(0.02, 0.1, shape), random.uniform(0.05, 0.4, shape)]),
        "LAND_USE": random.integers(1, 4, shape).astype(np.uint8),
    }
    given |= {"RED": 1, "NIR": 2, "FARM_CLASSES": "1", "grid": where, **USLE}
    whole = erosion(*RASTERS, threads=1, **given)
    cut = [Window(x, y, 30, 25) for y in range(0, 150, 25) for x in range(0, 270, 30)]
    write_blocks = mapping.write_blocks

    def as_workers_would(job, _, *rest):
        return write_blocks(pickle.loads(pickle.dumps(job)), cut, *rest)

    monkeypatch.setattr(mapping, "write_blocks", as_workers_would)
    pieces = erosion(*RASTERS, **given)
    for name in RASTERS:
        np.testing.assert_array_equal(pieces[name], whole[name])


def test_water_flows_in_from_outside_the_mask(erosion, tmp_path):
    whole = erosion("LS", **USLE)
    found = erosion("LS", MASK=write_features(tmp_path / "m.gpkg", [(box(0, 8, 12, 12), {"id": 1})]), **USLE)
    np.testing.assert_array_equal(found["LS"], np.where(ROWS >= 8, whole["LS"], np.nan))
    assert (found["INTENSITY"] == whole["INTENSITY"] * (ROWS >= 8)).all()


def test_blocks_outside_the_limits_are_nodata(erosion, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_PIXELS", 300 * 64)
    cloud = np.ones((600, 300), np.uint8)
    cloud[290:310, :100] = 0
    given = {"LAND_USE": cloud + 1, "FARM_CLASSES": "1"}
    found = erosion("SLOPE", "FARM", DEM=hills(cloud.shape), EXCLUDE=cloud, **given)
    for blank in found["INTENSITY"] == 0, np.isnan(found["SLOPE"]), found["FARM"] == 255:
        assert (blank == cloud).all()


def test_rule_mining_takes_the_outputs_as_they_are(erosion, run, tmp_path):
    shape = 150, 150
    use = np.where(np.indices(shape)[1] // 15 % 2, 1, 2)
    erosion("SLOPE", "COVER", "FARM", DEM=hills(shape), COVER_INPUT=np.full(shape, 80), LAND_USE=use, FARM_CLASSES="1")
    layers = [tmp_path / f"out_{name}.tif" for name in ("INTENSITY", "SLOPE", "COVER", "FARM")]
    rules = read_rows(run("minerules", LAYERS=layers, TARGET="intensity", OUTPUT="rules.gpkg")["OUTPUT"])
    certain = {(rule["antecedent"], rule["consequent"]) for rule in rules if rule["confidence"] == 1}
    assert {("farm=0", "intensity=slight"), ("slope≥15 & farm=1", "intensity≥strong")} <= certain


def test_water_and_gaps_are_left_out(erosion):
    heights, image, use = plane(20), np.stack([np.full(SHAPE, 0.11), np.full(SHAPE, 0.29)]), USE.astype(np.float32)
    heights[1, 6], image[:, 3, 6], image[:, 5, 6], image[1, 7, 6], use[9, 6] = -3.4e38, np.nan, 0, 0.02, np.nan
    image[1, 7, 0] = 0.02  # a flooded field
    k = np.where((ROWS == 11) & (COLUMNS == 6), -9999, 0.01)
    found = erosion(*RASTERS, DEM=heights, IMAGE=image, RED=1, NIR=2, LAND_USE=use, FARM_CLASSES="1", R=900, K_RASTER=k)
    for blank in found["INTENSITY"] == 0, np.isnan(found["LOSS"]), found["RETIRE"] == 255:
        assert np.argwhere(blank).tolist() == [[row, 6] for row in (1, 3, 5, 7, 9, 11)]
    assert np.argwhere(np.isnan(found["COVER"]))[:, 0].tolist() == [1, 3, 5, 7]
    assert np.argwhere(found["FARM"] == 255)[:, 0].tolist() == [1, 9]
    assert np.argwhere(np.isnan(found["SLOPE"])).tolist() == [[1, 6]]


def test_every_way_to_give_the_farmland(erosion, tmp_path):
    polygons = write_features(tmp_path / "f.gpkg", [(box(0, 0, 4, 20), {"id": 1})], to_crs="EPSG:4326")
    coarse = write_raster(tmp_path / "coarse.tif", USE[::2, ::2] * 7, (ORIGIN[0], 20, 0, ORIGIN[1], 0, -20))
    with gdal.Open(str(coarse), gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetMetadata({"CLASS_NAME_7": "Dry land", "CLASS_NAME_14": "林地"})
    alone = write_raster(tmp_path / "alone.tif", USE, nodata=2)
    ways = [{"FARMLAND": polygons}, {"LAND_USE": alone, "FARM_CLASSES": "1"}]
    for given in ways + [{"LAND_USE": coarse, "FARM_CLASSES": text} for text in ("5-8", "3, dry land")]:
        assert (erosion("FARM", **given)["FARM"] == (USE == 1)).all()


def test_factors_by_class_and_as_rasters(erosion, table):
    use = np.where(COLUMNS < 8, USE, 3)
    factors = table("Class;C;P\n1;;0,5\n2;0,02;\n9;1;1\n")
    r = 1000.0 + 10 * COLUMNS
    found = erosion("LOSS", "LS", LAND_USE=use, FARM_CLASSES="1", FACTORS=factors, R_RASTER=r, K=0.01, P=0.9)
    cp = np.array([0, 0.3 * 0.5, 0.02 * 0.9, 0.06703 * 0.9])[use]
    np.testing.assert_allclose(found["LOSS"], r * found["LS"] * cp, rtol=1e-4)


def test_rainforest_in_digital_numbers_is_closed_forest(erosion, data):
    folder = data / "rstoolbox_landsat5"
    found = erosion("COVER", DEM=folder / "dem.tif", IMAGE=folder / "image.tif", RED=3, NIR=4, REPORT="r.html")
    assert np.nanmedian(found["COVER"]) > 85
    assert 0.1 < np.isnan(found["COVER"]).mean() < 0.2  # the reservoir
    assert "digital numbers" in found.log


def test_green_fields_still_lose_soil(erosion, data):
    folder = data / "slovenia_s2"
    given = {"DEM": folder / "dem.tif", "IMAGE": folder / "s2_2015-07-11.tif", "LAND_USE": folder / "lulc.tif"}
    found = erosion("LOSS", "FARM", "LS", **given, RED=4, NIR=8, FARM_CLASSES="1", **USLE)
    farm = found["FARM"] == 1
    assert farm.sum() == 11
    np.testing.assert_allclose(found["LOSS"][farm], 300 * found["LS"][farm], rtol=1e-5)


def cells(size, crs="EPSG:32650", x=ORIGIN[0]):
    return {"grid": {"crs": crs, "transform": (x, size, 0, ORIGIN[1], 0, -size)}}


IMAGE = np.stack([np.full(SHAPE, 0.1), np.full(SHAPE, 0.3)])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"LOSS": "l.tif"}, "LOSS needs R and K"),
        ({"R": 1000}, "K is missing"),
        ({**USLE, "R_RASTER": plane(0)}, "either R or R_RASTER"),
        ({"COVER_INPUT": None}, "either IMAGE"),
        ({"IMAGE": IMAGE}, "RED and NIR must be"),
        ({"IMAGE": IMAGE, "RED": 1, "NIR": 5}, "no band 5"),
        ({"IMAGE": IMAGE, "RED": 2, "NIR": 1}, "not swapped"),
        ({"IMAGE": IMAGE, "RED": 1, "NIR": 2, "NDVI_SOIL": 0.9}, "must be lower"),
        ({"COVER_INPUT": np.full(SHAPE, 0.5)}, "not cover in percent"),
        ({"COVER_INPUT": np.full(SHAPE, 5000)}, "not cover in percent"),
        ({"LAND_USE": USE}, "FARM_CLASSES is not"),
        ({"FARM_CLASSES": "1"}, "LAND_USE is not"),
        ({"LAND_USE": USE, "FARM_CLASSES": "rice"}, "Choose from: 1, 2"),
        ({"LAND_USE": plane(20), "FARM_CLASSES": "1"}, "not classes"),
        ({"RETIRE": "r.tif"}, "needs to know the farmland"),
        ({"DEM": np.full(SHAPE, np.nan)}, "No cell of"),
        ({"DEM": np.where(USE == 1, 5, np.nan), "EXCLUDE": 2 - USE}, "No cell of"),
        ({"grid": {"crs": None, "transform": None}}, "has no CRS"),
        (cells(0.0003, None), "has no CRS"),
        ({**cells(0.1), **USLE}, "the limit is 512"),
        (cells(500, "ESRI:54008", 1e7), "skewed"),
    ],
)
def test_refusals(erosion, tmp_path, given, words):
    with pytest.raises(QgsProcessingException, match=words):
        erosion(**given)
    assert not list(tmp_path.glob("out_*"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("class,c\n1,0.1\n2,35\n", "row 3.*not between 0 and 1"),
        ("class,c\nrice,0.1\n", "none of the land-use classes"),
        ("class,c\n1,0.1\n1,0.2\n", "earlier row"),
        ("class,cover\n1,0.1\n", "no column c or p"),
    ],
)
def test_bad_factors_are_refused(erosion, table, text, words):
    with pytest.raises(QgsProcessingException, match=words):
        erosion(LAND_USE=USE, FACTORS=table(text), **USLE)


@pytest.mark.parametrize(
    ("given", "words"),
    [({"R": 100, "K": 0.3}, "US customary"), ({"LAND_USE": USE, "FARM_CLASSES": "8"}, "no land counts as farmland")],
)
def test_likely_slips_are_named(erosion, given, words):
    assert words in erosion(**given).log


def test_cancel_leaves_nothing(erosion, tmp_path):
    with pytest.raises(QgsProcessingException):
        erosion("SLOPE", feedback=Feedback(cancel_at=50))
    assert not list(tmp_path.glob("*out_*"))
