import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingParameterBand,
    QgsRasterLayer,
)
from running import Feedback, read_raster, read_rows
from synthetic import box, point, stripe_samples, write_features, write_raster

from terrasift.geodata.source import Source
from terrasift.geodata.stack import open_stack
from terrasift.workflows.bandsensitivity_raster import write_reduced

# Three upright stripes. Band 2 picks out the first and band 5 the second; the rest is noise.
TRUTH = np.tile(np.arange(48) // 16, (48, 1))
VALUES = np.random.default_rng(0).normal(1000, 20, (6, 48, 48)).astype(np.int16)
VALUES[1] += 300 * (TRUTH == 0)
VALUES[4] += 300 * (TRUTH == 1)
VALUES[4, :, :16] += np.random.default_rng(1).integers(300, size=(48, 16), dtype=np.int16)
LAUNCHER = Path(__file__).resolve().parents[2] / "scripts" / "run"  # pytest-qgis hides the usual profile
QUICK = {"RUNS": 2, "OPTIMISER": 2}


@pytest.fixture
def inputs(tmp_path):
    image = write_raster(tmp_path / "image.tif", VALUES)
    return {"INPUT": image, "SAMPLES": write_features(tmp_path / "samples.gpkg", stripe_samples()), "FIELD": "class"}


@pytest.fixture
def study(run, inputs):
    return lambda **parameters: run("bandsensitivity", **inputs | {"OUTPUT": "bands.gpkg"} | QUICK | parameters)


def test_every_output(run, tmp_path):
    values = VALUES.copy()
    values[1, 0, 0] = -99
    image = write_raster(tmp_path / "土地 ü.tif", values, nodata=-99, names=list("abcdef"), scale=1e-4, offset=-0.1)
    with gdal.Open(str(image), gdal.GA_Update) as dataset:
        for number in range(1, 7):
            dataset.GetRasterBand(number).SetMetadata({"wavelength": f"0.{number + 3}", "wavelength_units": "um"})
    samples = write_features(tmp_path / "samples.gpkg", stripe_samples(["<script>$x", "rank", "耕地"]))
    outputs = {"OUTPUT": "bands.gpkg", "REDUCED": "reduced.tif", "REPORT": "report.html"}
    results = run("bandsensitivity", INPUT=image, SAMPLES=samples, FIELD="class", **outputs)

    assert results["SELECTED"] == "2;5" and 0.8 < results["STABILITY"] <= 1
    rows = read_rows(results["OUTPUT"])
    fixed = ["band", "name", "wavelength", "sensitivity", "spread", "rank", "selected"]
    assert list(rows[0])[1:] == [*fixed, "<script>$x", "rank_2", "耕地"]
    chosen = [(row["band"], row["name"], row["wavelength"]) for row in rows if row["selected"]]
    assert chosen == [(2, "b", 500), (5, "e", 800)]
    assert {rows[1]["rank"], rows[4]["rank"]} == {1, 2} and all(row["spread"] > 0 for row in rows)
    assert sum(row["sensitivity"] for row in rows) == pytest.approx(1)
    assert rows[1]["<script>$x"] > rows[4]["<script>$x"] and rows[4]["耕地"] > rows[4]["<script>$x"]

    reduced = gdal.Open(results["REDUCED"])
    band = reduced.GetRasterBand(2)
    assert reduced.ReadAsArray().dtype == np.int16 and (reduced.ReadAsArray() == values[[1, 4]]).all()
    assert (band.GetDescription(), band.GetScale(), band.GetOffset(), band.GetNoDataValue()) == ("e", 1e-4, -0.1, -99)
    assert band.GetMetadata().items() >= {"wavelength": "0.8", "wavelength_units": "um"}.items()
    layer = QgsRasterLayer(results["REDUCED"])
    assert (layer.renderer().redBand(), layer.renderer().blueBand()) == (2, 1)
    page = Path(results["REPORT"]).read_text(encoding="utf-8")
    assert "With 2 of 6 bands" in page and "<script>$x" not in page


@pytest.mark.parametrize("method", range(7))
def test_every_measure_puts_the_useful_bands_first(study, method):
    rows = read_rows(study(METHOD=method)["OUTPUT"])
    assert {row["band"] for row in rows if row["rank"] <= 2} == {2, 5}
    assert ("p_value" in rows[0]) == (method == 3)


def test_the_result_does_not_depend_on_the_threads(study):
    one, other = (study(threads=count, OUTPUT=f"{count}.csv", OPTIMISER=0)["OUTPUT"] for count in (1, 3))
    assert Path(one).read_bytes() == Path(other).read_bytes()


def test_numbers_are_those_of_the_file_and_constant_bands_are_named(study, tmp_path):
    values = VALUES.copy()
    values[2], values[3] = 7, 7
    values[3, 0, 0] = 8  # varies in the scene, but not among the samples
    results = study(INPUT=write_raster(tmp_path / "flat.tif", values), BANDS=[5, 3, 4, 6, 2])
    rows = read_rows(results["OUTPUT"])
    assert results["SELECTED"] == "5;2" and "flat_3" in results.log and "flat_4" in results.log
    assert [row["band"] for row in rows] == [5, 3, 4, 6, 2]
    assert [row["band"] for row in rows if row["sensitivity"] is None] == [3, 4]


def test_a_chosen_extra_band_is_in_the_raster_and_named(study, tmp_path):
    image, extra = write_raster(tmp_path / "few.tif", VALUES[:4]), write_raster(tmp_path / "dem.tif", VALUES[4] / 8)
    results = study(INPUT=image, EXTRA=[extra], REDUCED="reduced.tif")
    assert results["SELECTED"] == "2" and "extra bands were chosen: dem" in results.log
    assert [row["band"] for row in read_rows(results["OUTPUT"]) if row["selected"]] == [2, 5]
    assert (read_raster(results["REDUCED"]) == [VALUES[1], VALUES[4] / 8]).all()


def test_a_mask_blanks_a_raster_that_has_no_nodata_value(study, tmp_path):
    mask = write_features(tmp_path / "mask.gpkg", [(box(0, 0, 48, 40), {"id": 1})])
    reduced = gdal.Open(study(MASK=mask, REDUCED="reduced.tif")["REDUCED"])
    found = reduced.ReadAsArray()
    assert (found[:, :40] == VALUES[[1, 4], :40]).all()
    assert (found[:, 40:] == reduced.GetRasterBand(1).GetNoDataValue()).all()


def test_pure_colours_stay_valid_in_the_reduced_raster(tmp_path, work):
    picture = np.array([[[255, 255]], [[212, 255]], [[0, 255]]], np.uint8)
    scene = open_stack([Source(str(write_raster(tmp_path / "rgb.tif", picture, nodata=255)), "rgb")], work)
    write_reduced(scene, [0], tmp_path / "red.tif", work)
    reduced = gdal.Open(str(tmp_path / "red.tif"))
    assert reduced.ReadAsArray()[0, 0] == 255
    assert reduced.GetRasterBand(1).GetMaskBand().ReadAsArray().tolist() == [[255, 0]]


def test_one_polygon_a_class_works_and_says_so(study, tmp_path):
    results = study(SAMPLES=write_features(tmp_path / "three.gpkg", stripe_samples()[::3]))
    assert results["SELECTED"] == "2;5" and "samples in one place only" in results.log


@pytest.mark.parametrize("method", [0, 3, 6])
def test_the_fewest_samples_that_can_be_held_out(study, tmp_path, method):
    points = [(point(column, row), {"class": column}) for column, row in ((2, 2), (2, 30), (20, 2))]
    results = study(SAMPLES=write_features(tmp_path / "points.gpkg", points), METHOD=method, COUNT=1)
    assert all(np.isfinite(row["sensitivity"]) for row in read_rows(results["OUTPUT"]))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"COUNT": 7}, "has 6 usable bands"), ({"BANDS": [2]}, "fewer than two bands"), ({"RUNS": 1}, "RUNS is 1")],
)
def test_refusals(study, parameters, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        study(**parameters)


def test_one_pixel_a_class_is_refused(study, tmp_path):
    points = [(point(column, 2), {"class": column}) for column in (2, 20)]
    with pytest.raises(QgsProcessingException, match="one pixel for each class"):
        study(SAMPLES=write_features(tmp_path / "points.gpkg", points))


@pytest.mark.parametrize("percent", [10, 55])
def test_cancel_leaves_no_output(study, tmp_path, percent):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        study(feedback=Feedback(percent), REDUCED="reduced.tif")
    statistics = {"image.tif.aux.xml"}  # QGIS's own, from opening the layer
    assert {path.name for path in tmp_path.iterdir()} - statistics == {"image.tif", "samples.gpkg"}


def bands_in_model(path):
    return [band["in_rasters"] + 1 for band in json.loads(path.read_bytes())["bands"]]


def test_selected_feeds_classify_in_a_model(provider, inputs, tmp_path):
    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("Select, then classify")
    steps = {
        "bandsensitivity": QUICK | {"OUTPUT": "TEMPORARY_OUTPUT"},
        "classify": {"OPTIMISER": 2, "OUTPUT": tmp_path / "map.tif", "MODEL": tmp_path / "model.json"},
    }
    for name, values in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"terrasift:{name}")
        child.setChildId(name)
        for key, value in (inputs | values).items():
            child.addParameterSources(key, [source.fromStaticValue(str(value) if isinstance(value, Path) else value)])
        if name == "classify":
            child.addParameterSources("BANDS", [source.fromChildOutput("bandsensitivity", "SELECTED")])
        model.addChildAlgorithm(child)
    if Qgis.versionInt() >= 34400:  # earlier versions work out what to offer inside the modeler's widget
        offered = model.availableSourcesForChild("classify", QgsProcessingParameterBand("BANDS", allowMultiple=True))
        assert "SELECTED" in [each.outputName() for each in offered]
    _, finished = model.run({}, QgsProcessingContext(), Feedback())
    assert finished and bands_in_model(tmp_path / "model.json") == [2, 5]


def test_selected_feeds_classify_on_the_command_line(inputs, tmp_path):
    def command(name, **parameters):
        words = [f"--{key}={value}" for key, value in (inputs | parameters).items()]
        done = subprocess.run(
            [LAUNCHER, "qgis_process", "--json", "run", f"terrasift:{name}", *words], capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["results"]

    selected = command("bandsensitivity", OUTPUT=tmp_path / "bands.csv", **QUICK)["SELECTED"]
    command("classify", BANDS=selected, OPTIMISER=2, OUTPUT=tmp_path / "map.tif", MODEL=tmp_path / "model.json")
    assert bands_in_model(tmp_path / "model.json") == [2, 5]
