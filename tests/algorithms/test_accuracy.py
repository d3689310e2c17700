import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from running import read_rows
from scipy.stats import binomtest
from sklearn import metrics
from synthetic import ORIGIN, box, point, write_features, write_raster

OUTPUTS = {"MATRIX": "matrix.gpkg", "BY_CLASS": "classes.gpkg"}


def column(rows, name):
    return [np.nan if row[name] is None else row[name] for row in rows]


def test_measures_match_scikit_learn(run, tmp_path):
    random = np.random.default_rng(0)
    truth = random.choice([0, 3, 5, 9], (50, 70)).astype(np.uint8)
    mapped = np.where(random.random(truth.shape) < 0.7, truth, 3).astype(np.uint8)
    mapped[mapped == 9] = 7  # each side has a class of its own
    given = {"INPUT": write_raster(tmp_path / "a.tif", mapped), "LABELS": write_raster(tmp_path / "b.tif", truth)}
    results = run("accuracy", **given, **OUTPUTS, REPORT="report.html")
    truth, mapped, codes = truth.ravel(), mapped.ravel(), [0, 3, 5, 7, 9]
    assert results["OVERALL_ACCURACY"] == pytest.approx(metrics.accuracy_score(truth, mapped))
    assert results["KAPPA"] == pytest.approx(metrics.cohen_kappa_score(truth, mapped))
    matrix = [[row[str(code)] for code in codes] for row in read_rows(results["MATRIX"])]
    assert matrix == metrics.confusion_matrix(truth, mapped).T.tolist()
    expected = metrics.precision_recall_fscore_support(truth, mapped, zero_division=np.nan)
    for name, values in zip(["users_accuracy", "producers_accuracy", "f1", "reference_pixels"], expected, strict=True):
        np.testing.assert_allclose(column(read_rows(results["BY_CLASS"]), name), values)
    drawn = read_rows(run("accuracy", **given, POINTS=400, MATRIX="drawn.gpkg")["MATRIX"])
    assert sum(row[str(code)] for row in drawn for code in codes) == 400


def test_olofssons_example(run, tmp_path):
    counts = [(66, 0, 5, 4), (0, 55, 8, 12), (1, 0, 153, 11), (2, 1, 9, 313)]
    rows = np.array([200_000, 150_000, 3_200_000, 6_450_000]) // 2500
    mapped = np.repeat(np.arange(1, 5, dtype=np.uint8), rows)[:, None].repeat(2500, axis=1)
    grid = (ORIGIN[0] - 37_500, 30, 0, ORIGIN[1], 0, -30)
    points = [
        (point(at, int(top), grid), {"class": int(true)})
        for top, stratum in zip(np.cumsum(rows) - 1, counts, strict=True)
        for at, true in enumerate(np.repeat([1, 2, 3, 4], stratum))
    ]
    given = {
        "INPUT": write_raster(tmp_path / "a.tif", mapped, grid),
        "SAMPLES": write_features(tmp_path / "b.gpkg", points),
    }
    results = run("accuracy", **given, FIELD="class", STRATIFIED=True, **OUTPUTS)
    first = read_rows(results["BY_CLASS"])[0]
    assert results["OVERALL_ACCURACY"] == pytest.approx(0.9465, abs=5e-5)
    assert first["adjusted_area_ha"] == pytest.approx(21_158, abs=2)
    assert first["adjusted_area_ha_high"] - first["adjusted_area_ha"] == pytest.approx(6_158, abs=2)


def test_points_get_wilsons_interval_and_polygons_a_wider_one(run, tmp_path):
    mapped = np.ones((10, 40), np.uint8)
    mapped[:, 30:] = 2
    layouts = {
        "points": [point(x, y) for x in range(40) for y in range(10)],
        "polygons": [box(x, 0, 5, 10) for x in range(0, 40, 5)],
    }
    found = {}
    for name, shapes in layouts.items():
        samples = write_features(tmp_path / f"{name}.gpkg", [(shape, {"class": 1}) for shape in shapes])
        results = run(
            "accuracy", INPUT=write_raster(tmp_path / "a.tif", mapped), SAMPLES=samples, FIELD="class", **OUTPUTS
        )
        row = read_rows(results["BY_CLASS"])[0]
        found[name] = row["producers_accuracy_low"], row["producers_accuracy_high"]
    assert found["points"] == pytest.approx(tuple(binomtest(300, 400).proportion_ci(method="wilson")), abs=1e-4)
    assert found["polygons"][0] < 0.45 and found["polygons"][1] > 0.9


def test_text_matches_by_name_and_stays_text(run, tmp_path):
    path = write_raster(tmp_path / "a.tif", np.array([[1, 2, 2, 1]], np.uint8))
    names = ["water", "Forest ", "=1+1", "<script>"]
    samples = write_features(tmp_path / "b.gpkg", [(point(at, 0), {"class": name}) for at, name in enumerate(names)])
    given = {"SAMPLES": samples, "FIELD": "class", "MATRIX": "matrix.csv"}
    with pytest.raises(QgsProcessingException, match="has no class of such a name"):
        run("accuracy", INPUT=path, **given)
    with gdal.Open(str(named := write_raster(tmp_path / "c.tif", np.array([[1, 2, 2, 1]], np.uint8)))) as dataset:
        dataset.GetRasterBand(1).SetCategoryNames(["", "Water", "forest"])
    results = run("accuracy", INPUT=named, **given, REPORT="report.html")
    assert results["OVERALL_ACCURACY"] == 0.5
    assert column(read_rows(results["MATRIX"]), "map_class") == ["Water", "forest", "<script>", "'=1+1"]
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<script>") == 1  # the page's own
