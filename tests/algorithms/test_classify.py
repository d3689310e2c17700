import json

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from running import Feedback, read_raster
from synthetic import box, point, stripe_samples, striped_scene, write_features, write_raster

VALUES, TRUTH = striped_scene()


@pytest.fixture
def classify(run, tmp_path):
    def classified(samples=None, image=None, **parameters):
        given = {
            "INPUT": image or write_raster(tmp_path / "image.tif", VALUES),
            "SAMPLES": write_features(tmp_path / "samples.gpkg", samples or stripe_samples()),
            "FIELD": "class",
            "OUTPUT": "map.tif",
        }
        return run("classify", **given | parameters)

    return classified


@pytest.mark.parametrize("optimiser", [0, 1, 2])
def test_every_output(classify, optimiser):
    outputs = {"CONFIDENCE": "c.tif", "PROBABILITIES": "p.tif", "MODEL": "m.json", "REPORT": "r.html"}
    results = classify(stripe_samples(["water", "forest", "耕地"]), OPTIMISER=optimiser, **outputs)
    assert (read_raster(results["OUTPUT"]) == np.array([2, 1, 3])[TRUTH]).all()
    assert results["OVERALL_ACCURACY"] == results["KAPPA"] == 1
    probabilities = read_raster(results["PROBABILITIES"])
    np.testing.assert_allclose(probabilities.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_allclose(probabilities.max(axis=0), read_raster(results["CONFIDENCE"]), atol=1e-6)
    layer = QgsRasterLayer(results["OUTPUT"])
    assert [(each.value, each.label) for each in layer.renderer().classes()] == [
        (1, "forest"),
        (2, "water"),
        (3, "耕地"),
    ]
    assert QgsRasterLayer(results["CONFIDENCE"]).renderer().type() == "singlebandpseudocolor"
    with open(results["REPORT"], encoding="utf-8") as page:
        assert "right on 100.0% of held-out training pixels" in page.read()


@pytest.mark.parametrize("codes", [(0, 1, 2), (0, 255, 7), (5, 70000, -3), (0, 1, 110_101_001_001)])
def test_integer_classes_keep_their_values(classify, tmp_path, codes):
    values = VALUES.copy()
    values[:, 0, 0] = -1
    path = classify(stripe_samples(codes), write_raster(tmp_path / "image.tif", values, nodata=-1))["OUTPUT"]
    dataset = gdal.Open(path)
    found, nodata = dataset.ReadAsArray(), dataset.GetRasterBand(1).GetNoDataValue()
    assert found[0, 0] == nodata and nodata not in codes
    assert (found == np.array(codes)[TRUTH]).ravel()[1:].all()


def test_accuracy_is_near_chance_on_random_labels(classify, tmp_path):
    random = np.random.default_rng(1)
    # Each polygon has a spectrum of its own, so a split by pixel would score 100%.
    values = np.kron(random.normal(0, 1, (6, 10, 10)), np.ones((1, 6, 6))) + random.normal(0, 0.02, (6, 60, 60))
    labels = random.permutation(100) % 4
    samples = [(box(at % 10 * 6, at // 10 * 6, 5, 5), {"class": int(label)}) for at, label in enumerate(labels)]
    results = classify(samples, write_raster(tmp_path / "image.tif", values.astype(np.float32)))
    assert results["OVERALL_ACCURACY"] < 0.4


def test_validation_samples_give_the_figure_and_training_pixels_do_not(classify, tmp_path):
    checks = [(point(0, 0), 1), (point(20, 0), 2), (point(40, 0), 3), (point(41, 0), 1), (point(4, 4), 1)]
    validation = write_features(tmp_path / "check.gpkg", [(place, {"class": code}) for place, code in checks])
    results = classify(VALIDATION=validation)
    assert results["OVERALL_ACCURACY"] == 3 / 4
    assert "training pixels too: 1" in results.log


def test_odd_samples_are_used_or_counted(classify):
    samples = [
        *stripe_samples()[:6],
        (box(40.1, 10.1, 0.2, 0.2), {"class": 3}),  # holds no pixel's centre
        (box(3, 3, 2, 2), {"class": 2}),  # over a sample of class 1
        (box(900, 900, 2, 2), {"class": 1}),
        (box(20, 40, 2, 2), {"class": None}),
        (None, {"class": 1}),
    ]
    results = classify(samples)
    for line in "Training on 117 pixels", "share them: 4", "off the image: 1", "or geometry: 2", "be held out: 3":
        assert line in results.log
    assert (read_raster(results["OUTPUT"]) == TRUTH + 1).all()


def test_the_neighbourhood_tells_textures_apart(classify, tmp_path):
    texture = np.random.default_rng(0).normal(0, 1, TRUTH.shape) * np.array([1, 5, 25])[TRUTH]
    image = write_raster(tmp_path / "image.tif", texture.astype(np.float32))
    plain, windowed = (
        (read_raster(classify(image=image, WINDOW=size)["OUTPUT"]) == TRUTH + 1).mean() for size in (1, 5)
    )
    assert plain < 0.8 < windowed


def test_threads_change_nothing(classify, tmp_path):
    image = write_raster(tmp_path / "image.tif", striped_scene(noise=150)[0])
    for threads in 1, 3:
        classify(image=image, threads=threads, MODEL=f"{threads}.json")
    assert json.loads((tmp_path / "1.json").read_text()) == json.loads((tmp_path / "3.json").read_text())


def test_cancel_leaves_the_earlier_map(classify, tmp_path):
    (tmp_path / "map.tif").write_text("earlier")
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        classify(feedback=Feedback(cancel_at=85))
    assert (tmp_path / "map.tif").read_text() == "earlier"
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"samples": stripe_samples([1, 1, 1])}, "Only one class"),
        ({"BANDS": "1,2"}, "semicolon"),
        ({"BANDS": [1, 9]}, "has no band 9"),
        ({"WINDOW": 4}, "odd number"),
        ({"FIELD": "kind"}, "no such field. Choose one of: fid, class"),
        ({"OUTPUT": "image.tif"}, "would overwrite"),
        ({"SAMPLES": None}, "Give either SAMPLES"),
    ],
)
def test_refusals(classify, parameters, words):
    with pytest.raises(QgsProcessingException, match=words):
        classify(**parameters)


def test_a_real_scene_with_a_blanking_band_and_an_empty_class(run, data):
    folder = data / "nc_landsat7"
    given = {"INPUT": folder / "image.tif", "SAMPLES": folder / "polygons.gpkg", "VALIDATION": folder / "points.gpkg"}
    results = run("classify", **given, FIELD="label", OUTPUT="map.tif")
    assert "Band 6 of “image”" in results.log and "left out: agriculture" in results.log
    assert 0.45 < results["OVERALL_ACCURACY"] < 0.65
