import json

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from running import read_raster, run_algorithm
from synthetic import stripe_samples, striped_scene, write_features, write_raster

VALUES, _ = striped_scene(noise=90)
NAMES = ["blue", "green", "red", "nir"]


@pytest.fixture(scope="module")
def trained(provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    image = write_raster(folder / "image.tif", VALUES, names=NAMES)
    samples = write_features(folder / "samples.gpkg", stripe_samples())
    given = {"INPUT": image, "BANDS": [4, 1, 2], "SAMPLES": samples, "FIELD": "class"}
    return run_algorithm(folder, "classify", **given, OUTPUT="map.tif", MODEL="model.json")


@pytest.mark.parametrize(
    "copy",
    [
        {"values": VALUES, "names": NAMES},
        {"values": VALUES},
        {"values": VALUES[::-1], "names": NAMES[::-1]},
        {"values": VALUES[[3, 0, 1]]},
        {"values": VALUES * 2 + 6, "scale": 0.5, "offset": -3},
    ],
    ids=["same", "unnamed", "reordered", "only the chosen bands", "scaled"],
)
def test_the_model_finds_its_bands(run, tmp_path, trained, copy):
    results = run(
        "applymodel", INPUT=write_raster(tmp_path / "a.tif", **copy), MODEL=trained["MODEL"], OUTPUT="map.tif"
    )
    assert (read_raster(results["OUTPUT"]) == read_raster(trained["OUTPUT"])).all()


def test_other_bands_are_refused(run, tmp_path, trained):
    with pytest.raises(QgsProcessingException, match="has 2 bands, but the model was trained on 4"):
        run("applymodel", INPUT=write_raster(tmp_path / "a.tif", VALUES[:2]), MODEL=trained["MODEL"], OUTPUT="map.tif")
    shifted = write_raster(tmp_path / "b.tif", VALUES, names=["green", "red", "nir", "swir"])
    with pytest.raises(QgsProcessingException, match="are not those that the model uses"):
        run("applymodel", INPUT=shifted, MODEL=trained["MODEL"], OUTPUT="map.tif")


def test_matching_undoes_a_change_of_units(run, tmp_path, trained):
    given = {
        "INPUT": write_raster(tmp_path / "a.tif", VALUES * 0.01 + 7),
        "MODEL": trained["MODEL"],
        "OUTPUT": "map.tif",
    }
    with pytest.raises(QgsProcessingException, match="unlike anything in the training scene"):
        run("applymodel", **given)
    assert (read_raster(run("applymodel", **given, UNFAMILIAR=1)["OUTPUT"]) == read_raster(trained["OUTPUT"])).all()
    assert len(np.unique(read_raster(run("applymodel", **given, UNFAMILIAR=2)["OUTPUT"]))) == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [({"version": 2}, "later TerraSift"), ({"format": "other"}, "not a TerraSift model"), ({"window": 3}, "damaged")],
)
def test_a_bad_model_is_refused(run, tmp_path, trained, change, words):
    with open(trained["MODEL"], encoding="utf-8") as file:
        (tmp_path / "bad.json").write_text(json.dumps(json.load(file) | change))
    with pytest.raises(QgsProcessingException, match=words):
        run("applymodel", INPUT=write_raster(tmp_path / "a.tif", VALUES), MODEL=tmp_path / "bad.json", OUTPUT="map.tif")


def test_another_year_stops_unless_matched_and_a_window_is_familiar(run, data, tmp_path):
    folder = data / "opengeo_landsat7"
    samples = {"SAMPLES": folder / "training.gpkg", "FIELD": "class"}
    first = run("classify", INPUT=folder / "image_1999.tif", **samples, OUTPUT="1999.tif", MODEL="model.json")
    later = {"INPUT": folder / "image_2002.tif", "MODEL": first["MODEL"], "OUTPUT": "2002.tif"}
    with pytest.raises(QgsProcessingException, match="another date"):
        run("applymodel", **later)
    matched = run("applymodel", **later, UNFAMILIAR=1, EXCLUDE=folder / "fmask_2002.tif", EXCLUDE_VALUES="2, 4")
    assert run("accuracy", INPUT=matched["OUTPUT"], **samples, MATRIX="TEMPORARY_OUTPUT")["OVERALL_ACCURACY"] >= 0.6

    for x, y, side in (0, 0, 3), (101, 37, 20), (200, 190, 50), (17, 140, 1):
        gdal.Translate(str(tmp_path / f"{x}.tif"), str(folder / "image_1999.tif"), srcWin=[x, y, side, side])
        part = run("applymodel", INPUT=tmp_path / f"{x}.tif", MODEL=first["MODEL"], OUTPUT="window.tif")
        assert (read_raster(part["OUTPUT"]) == read_raster(first["OUTPUT"])[y : y + side, x : x + side]).all()
