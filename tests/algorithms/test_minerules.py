import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from running import Feedback, read_raster, read_rows
from scipy.ndimage import gaussian_filter
from synthetic import box, write_features, write_raster

from terrasift.geodata import blocks, survey
from terrasift.geodata.attributes import BREAKS_KEY, ORDERED_KEY, UNIT_KEY
from terrasift.workflows.rules import census

SIDE = 240


def smooth(random, side=SIDE):
    """Uniform on 0 to 1."""
    field = gaussian_filter(random.normal(size=(side, side)), 2)
    return (field.argsort(axis=None).argsort().reshape(side, side) / field.size).astype(np.float32)


def tagged(path, values, **metadata):
    with gdal.Open(str(write_raster(path, values, nodata=255)), gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetMetadata(metadata)
    return path


def catchment(folder, side=SIDE, farm=None):
    """Erosion is severe on nine tenths of the farmland of 25° or more, and random elsewhere."""
    random = np.random.default_rng(0)
    slope, cover = 40 * smooth(random, side), 100 * smooth(random, side)
    farm = (smooth(random, side) < 0.4 if farm is None else farm).astype(np.uint8)
    erosion = random.choice(np.uint8([1, 2, 3]), slope.shape, p=[0.48, 0.48, 0.04])
    erosion[(slope >= 25) & (farm == 1) & (random.random(slope.shape) < 0.9)] = 3
    names = {f"CLASS_NAME_{code}": name for code, name in enumerate(["slight", "<b>moderate", "severe"], 1)}
    paths = [
        tagged(folder / "slope.tif", slope, **{BREAKS_KEY: "5,8,15,25,35", UNIT_KEY: "°"}),
        tagged(folder / "cover.tif", cover),
        tagged(folder / "farm.tif", farm),
        tagged(folder / "erosion.tif", erosion, **names, **{ORDERED_KEY: "YES"}),
    ]
    return paths, slope, farm == 1, erosion == 3


def mined(run, **parameters):
    return read_rows(run("minerules", **{"OUTPUT": "rules.gpkg", **parameters})["OUTPUT"])


def sides(row):
    return row["antecedent"], row["consequent"]


def test_a_planted_rule_comes_first_with_exact_measures_and_a_map(run, tmp_path):
    layers, slope, farm, severe = catchment(tmp_path)
    rows = mined(run, LAYERS=layers, MAP="map.tif", REPORT="report.html")
    best, applies = rows[0], (slope >= 25) & farm
    holds, confidence = applies & severe, severe[applies].mean()
    assert sides(best) == ("slope≥25 & farm=1", "erosion=severe") and best["reliable"] and best["stability"] == 1
    assert [best[name] for name in ("support", "confidence", "lift", "leverage", "conviction")] == pytest.approx(
        [
            holds.mean(),
            confidence,
            confidence / severe.mean(),
            holds.mean() - applies.mean() * severe.mean(),
            (1 - severe.mean()) / (1 - confidence),
        ],
        rel=1e-12,
    )
    assert best["area_ha"] == pytest.approx(holds.sum() / 100, rel=1e-4)
    assert best["sentence"].startswith("Where slope is 25° or higher and farm is 1, erosion is severe on 90% of")
    assert [row["rule"] for row in rows] == list(range(1, len(rows) + 1)) and len(rows) < 25
    assert not any("cover" in row["antecedent"] + row["consequent"] for row in rows if row["reliable"])
    rule, holding = read_raster(tmp_path / "map.tif")
    assert ((rule == 1) == applies).all() and (holding[applies] == severe[applies]).all()
    layer = QgsRasterLayer(str(tmp_path / "map.tif"))
    assert layer.renderer().classes()[1].label.startswith("1: slope≥25")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert best["sentence"] in page and "list is complete" in page and "<b>moderate" not in page


def test_focus_finds_rules_about_rare_farmland(run, tmp_path):
    farm = np.zeros((600, 600), bool)
    for row, column in np.random.default_rng(1).integers(0, 597, (40, 2)):
        farm[row : row + 3, column : column + 3] = True
    layers, slope, farm, severe = catchment(tmp_path, 600, farm)
    assert not any(row["consequent"] == "erosion=severe" for row in mined(run, LAYERS=layers, TARGET="erosion"))
    rows = mined(run, LAYERS=layers, TARGET="Erosion", FOCUS="farm = 1", MAP="map.tif", REPORT="report.html")
    assert {sides(row) for row in rows[:2]} == {("slope≥25", "erosion=severe"), ("slope<25", "erosion<severe")}
    best = rows[0]
    assert best["reliable"] and best["support"] == pytest.approx((severe & (slope >= 25))[farm].mean())
    assert best["sentence"].startswith("Where farm is 1 and slope is 25° or higher")
    assert ((read_raster(tmp_path / "map.tif")[0] != 255) == farm).all()


@pytest.mark.parametrize(
    ("focus", "inside"),
    [
        ("slope>=15 & erosion != severe", lambda slope, severe: (slope >= 15) & ~severe),
        ("slope=10–30°", lambda slope, severe: (slope >= 10) & (slope < 30)),
        ("erosion<=<b>moderate and slope>3", lambda slope, severe: ~severe & (slope > 3)),
        ("erosion=1,2", lambda slope, severe: ~severe),
    ],
)
def test_forms_of_focus(run, tmp_path, focus, inside):
    layers, slope, _, severe = catchment(tmp_path, 60)
    mined(run, LAYERS=layers, FOCUS=focus, MAP="map.tif")
    assert ((read_raster(tmp_path / "map.tif")[0] != 255) == inside(slope, severe)).all()


def test_blocks_and_threads_change_nothing(run, tmp_path, monkeypatch):
    layers = catchment(tmp_path)[0]
    whole = mined(run, LAYERS=layers, MAP="whole.tif", SEARCH=1, GENERATIONS=12)
    monkeypatch.setattr(blocks, "BLOCK_PIXELS", 9000)
    cut = mined(run, LAYERS=layers, MAP="cut.tif", SEARCH=1, GENERATIONS=12, threads=1)
    assert len(whole) > 3 and cut == [row | {"area_ha": pytest.approx(row["area_ha"], rel=1e-5)} for row in whole]
    assert (read_raster(tmp_path / "whole.tif") == read_raster(tmp_path / "cut.tif")).all()


def test_measures_stay_exact_when_only_a_sample_is_searched(run, tmp_path, monkeypatch):
    layers, slope, farm, severe = catchment(tmp_path, 500)
    monkeypatch.setattr(census, "_MOST_ROWS", 10)
    results = run("minerules", LAYERS=layers, OUTPUT="rules.gpkg")
    assert "too varied" in results.log and "is complete" not in results.log
    assert read_rows(results["OUTPUT"])[0]["support"] == pytest.approx(((slope >= 25) & farm & severe).mean(), 1e-12)


def test_a_class_that_the_survey_misses_is_counted(run, tmp_path, monkeypatch):
    codes = np.zeros((2, 50, 50), np.int32)
    codes[:, 7, 9] = 70000, 3
    monkeypatch.setattr(survey, "_READ_VALUES", 100)
    layer = write_raster(tmp_path / "both.tif", codes, names=["use", "soil"])
    assert ("use=70000", "soil=3") in map(sides, mined(run, LAYERS=[layer], MIN_SUPPORT=0, PRUNE=False))


def test_places_areas_in_degrees_and_nodata(run, tmp_path):
    values = np.zeros((2, 60, 60), np.float32)
    values[:, 40:, 40:] = 1
    values[0, 0, 0] = np.nan
    south_up = write_raster(tmp_path / "two.tif", values, (10, 0.5, 0, 30, 0, 0.5), "EPSG:4326", names=["a", "b"])
    row = next(row for row in mined(run, LAYERS=[south_up]) if sides(row) == ("a=1", "b=1"))
    on_a_sphere = 6371e3**2 * np.radians(10) * (np.sin(np.radians(60)) - np.sin(np.radians(50))) / 1e4
    assert row["area_ha"] == pytest.approx(on_a_sphere, rel=0.01) and row["support"] == pytest.approx(400 / 3599)
    assert row["sentence"].endswith("mostly in the north-east.")


def test_stability_is_the_share_of_blocks_where_a_rule_holds(run, tmp_path):
    values = np.zeros((2, 60, 60), np.uint8)
    values[0, :20], values[1, :20, :50] = 1, 1
    rows = mined(run, LAYERS=[write_raster(tmp_path / "two.tif", values, crs=None, names=["a", "b"])], PRUNE=False)
    row = next(row for row in rows if sides(row) == ("a=1", "b=1"))
    assert row["stability"] == pytest.approx(10 / 12) and row["area_ha"] is None and "1,000 pixels" in row["sentence"]


def test_the_users_classes(run, tmp_path):
    ndvi, use = np.tile(np.float32([0.1, 0.3, 0.7, 0.9]), (8, 2)), np.tile(np.int32([1, 2, 3, 1]), (8, 2))
    layers = [write_raster(tmp_path / "ndvi.tif", ndvi), write_raster(tmp_path / "use.tif", use)]
    table = tmp_path / "classes.csv"
    table.write_text(
        "Attribute;From;To;Label\nNDVI;;0,3;bare\nndvi;0,3;0,7;\nndvi;0,7;;dense\nuse;1;1;a\nuse;2;2;b\nuse;3;3;b\n"
    )
    rows = {sides(row): row["support"] for row in mined(run, LAYERS=layers, CLASSES=table, PRUNE=False)}
    assert rows == {
        ("ndvi=bare", "use=a"): 0.25,
        ("ndvi=0.3–0.7", "use=b"): 0.25,
        ("ndvi≥0.3", "use=b"): 0.5,
        ("use=b", "ndvi≥0.3"): 0.5,
    }
    table.write_text("attribute,from,to,label\nndvi,0,0.5,low\nndvi,0.4,1,high\n")
    with pytest.raises(QgsProcessingException, match=r"row 3.*overlaps"):
        mined(run, LAYERS=layers, CLASSES=table)


def test_features(run, tmp_path):
    random, rows = np.random.default_rng(0), []
    for index in range(400):
        use = str(random.choice(["耕地", "Forest", " forest", "=1+1"]))
        fields = {"use": use, "loss": (50.0 if use == "耕地" else 0) + random.random(), "soil": index % 3 or None}
        rows.append((box(index % 20 * 5, index // 20 * 5, 1 + index % 4, 2), fields))
    layer = write_features(tmp_path / "parcels.gpkg", rows, to_crs="EPSG:3857")
    outputs = {"MATCHES": "matches.gpkg", "MAP": "map.tif", "REPORT": "report.html"}
    table = tmp_path / "classes.csv"
    table.write_text("attribute,from,to\nloss,,10\nloss,10,\n")
    found = mined(run, FEATURES=layer, FIELDS=["use", "loss", "soil"], CLASSES=table, TARGET="loss", **outputs)
    farms = [index for index, (_, fields) in enumerate(rows) if fields["use"] == "耕地"]
    best = found[0]
    assert sides(best) == ("use=耕地", "loss≥10") and best["reliable"] and best["support"] == len(farms) / 400
    assert best["area_ha"] == pytest.approx(sum(2 * (1 + index % 4) for index in farms) / 100, rel=1e-3)
    assert sum("forest" in row["antecedent"].lower() for row in found) == 1
    matches = read_rows(tmp_path / "matches.gpkg")
    assert [index for index, row in enumerate(matches) if row["rule"] == 1 and row["holds"]] == farms
    assert not (tmp_path / "map.tif").exists()
    mask = write_features(tmp_path / "mask.gpkg", [(box(0, 0, 100, 49), {"id": 1})])
    north = mined(run, FEATURES=layer, FIELDS=["use", "loss"], CLASSES=table, TARGET="loss", MASK=mask)
    assert north[0]["support"] == sum(index < 200 for index in farms) / 200


def test_a_plain_table_with_numbers_as_text(run, tmp_path):
    table = tmp_path / "plots.csv"
    table.write_text("code;depth\n" + "0701;1,5\n0702;12,5\n" * 30 + "0702;\n")
    found = mined(run, FEATURES=table, FIELDS=["code", "depth"], REPORT="report.html")
    row = next(row for row in found if sides(row) == ("code=0702", "depth≥12.5"))
    assert row["confidence"] == 30 / 31 and row["reliable"] and row["sentence"].endswith("That is 30 features.")


def test_no_rule_gives_an_empty_table_and_advice(run, tmp_path):
    assert not mined(run, LAYERS=catchment(tmp_path, 60)[0], MIN_SUPPORT=0.99, MAP="map.tif", REPORT="report.html")
    assert "Lower MIN_SUPPORT" in (tmp_path / "report.html").read_text("utf-8")
    assert not read_raster(tmp_path / "map.tif")[0].any()


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"TARGET": "rain"}, "Choose one of: slope, cover, farm, erosion"),
        ({"FOCUS": "rain=1"}, "not a condition on an attribute"),
        ({"FOCUS": "erosion=awful"}, "named classes are: slight"),
        ({"FOCUS": "farm=7"}, "Nothing meets the FOCUS"),
        ({"LAYERS": []}, "either LAYERS, or FEATURES"),
    ],
)
def test_refusals(run, tmp_path, parameters, words):
    with pytest.raises(QgsProcessingException, match=words):
        mined(run, **{"LAYERS": catchment(tmp_path, 30)[0], **parameters})


@pytest.mark.parametrize("percent", [10, 40, 60, 80])
def test_cancel_leaves_nothing(run, tmp_path, percent):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        mined(run, LAYERS=catchment(tmp_path, 60)[0], MAP="map.tif", feedback=Feedback(percent))
    assert not list(tmp_path.glob("rules*")) and not list(tmp_path.glob("map*"))


@pytest.mark.parametrize(
    ("folder", "image", "red", "nir"),
    [("slovenia_s2", "s2_2015-07-11.tif", 4, 8), ("rstoolbox_landsat5", "image.tif", 3, 4)],
)
def test_erosion_feeds_minerules_with_no_settings(run, data, tmp_path, folder, image, red, nir):
    maps = {name: f"{name[0]}.tif" for name in ("INTENSITY", "SLOPE", "COVER")}
    made = run("erosion", DEM=data / folder / "dem.tif", IMAGE=data / folder / image, RED=red, NIR=nir, **maps)
    rows = mined(run, LAYERS=[made[name] for name in maps], MAP="map.tif", REPORT="report.html")
    assert 3 <= len(rows) <= 40 and rows[0]["reliable"] and all(" ha, " in row["sentence"] for row in rows)
    # The slope-by-cover table says so, whatever the scene.
    forest = next(row for row in rows if sides(row) == ("cover≥75", "intensity=slight"))
    cover, intensity = read_raster(made["COVER"]), read_raster(made["INTENSITY"])
    assert forest["confidence"] == 1 and forest["support"] == pytest.approx((cover[intensity > 0] >= 75).mean())
