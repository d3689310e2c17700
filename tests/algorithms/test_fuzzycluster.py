from pathlib import Path

import numpy as np
import pytest
import skfuzzy
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from running import Feedback, read_raster, read_rows
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from synthetic import box, write_features, write_raster

from terrasift.geodata import blocks
from terrasift.workflows import fuzzycluster_pixels

COLOURS = np.array([(60, 110, 70), (190, 80, 70), (70, 100, 190), (200, 190, 90)])  # from dark to bright
TRUTH = np.add.outer(np.arange(120) // 30, np.arange(120) // 20) % 4


def picture(deviation=4, specks=0, truth=TRUTH, colours=COLOURS):
    random = np.random.default_rng(0)
    values = colours.T[:, truth] + random.normal(0, deviation, (colours.shape[1], *truth.shape))
    lots = random.random(truth.shape)
    values[:, lots < specks] = 255 * (lots[lots < specks] < specks / 2)
    return np.rint(values).clip(0, 255).astype(np.uint8)


def wrong(results, truth=TRUTH):
    counts = np.zeros((256, truth.max() + 1))
    np.add.at(counts, (read_raster(results["OUTPUT"]), truth), 1)
    return 1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / truth.size


def centres(results):
    return np.array([list(row.values())[3:] for row in read_rows(results["CENTRES"])], float)


@pytest.fixture
def cluster(run, tmp_path):
    def clustered(values, raster=None, **parameters):
        image = values if isinstance(values, Path) else write_raster(tmp_path / "image.tif", values, **raster or {})
        return run("fuzzycluster", **{"INPUT": image, "OUTPUT": "map.tif", "CENTRES": "centres.gpkg"} | parameters)

    return clustered


def test_every_output(cluster):
    results = cluster(picture(), {"names": ["red", "green", "<b>"]}, MEMBERSHIP="m.tif", REPORT="r.html")
    assert (read_raster(results["OUTPUT"]) == TRUTH + 1).all()
    memberships = read_raster(results["MEMBERSHIP"])
    np.testing.assert_allclose(memberships.sum(axis=0), 1, atol=1e-5)
    assert (memberships.argmax(axis=0) == TRUTH).all()
    rows = read_rows(results["CENTRES"])
    assert list(rows[0]) == ["fid", "cluster", "area_ha", "red", "green", "<b>"]
    assert [row["area_ha"] for row in rows] == pytest.approx(np.bincount(TRUTH.ravel()) / 100, rel=1e-4)
    np.testing.assert_allclose(centres(results), COLOURS, atol=0.3)
    layer = QgsRasterLayer(results["OUTPUT"])
    shown = [each.color.getRgb()[:3] for each in layer.renderer().classes()]
    assert shown == list(map(tuple, COLOURS))
    report = Path(results["REPORT"]).read_text()
    assert "falls into 4 clusters" in report and "Why this number" in report and "&lt;b&gt;" in report


def test_classic_from_a_given_start_is_scikit_fuzzy(cluster, tmp_path):
    values, start = picture(30), COLOURS[::-1] + 15.5
    table = tmp_path / "start.csv"
    table.write_text("cluster,a,b,c\n" + "".join("{},{},{},{}\n".format(n + 1, *row) for n, row in enumerate(start)))
    results = cluster(values, VARIANT=1, START=table, TOLERANCE=0, MAX_ITERATIONS=6, MEMBERSHIP="m.tif")
    flat = values.reshape(3, -1).astype(float)
    nearness = cdist(start, flat.T) ** -2
    expected, memberships, *_ = skfuzzy.cmeans(flat, 4, 2, 0, 6, init=nearness / nearness.sum(0))
    np.testing.assert_allclose(centres(results), expected, atol=1e-3)
    np.testing.assert_allclose(read_raster(results["MEMBERSHIP"]).reshape(4, -1), memberships, atol=1e-5)
    with pytest.raises(QgsProcessingException, match="CLUSTERS must be 0"):
        cluster(values, START=table, CLUSTERS=3)
    with pytest.raises(QgsProcessingException, match="a column for each band"):
        cluster(values[:2], START=table)


@pytest.mark.parametrize(("deviation", "specks"), [(30, 0), (60, 0), (0, 0.1), (20, 0.05)])
def test_improved_halves_the_wrong_pixels(cluster, deviation, specks):
    values = picture(deviation, specks)
    classic = wrong(cluster(values, CLUSTERS=4, VARIANT=1))
    assert classic > 0.02
    assert wrong(cluster(values, CLUSTERS=4)) < classic / 2


def test_specks_are_not_chosen_as_clusters(cluster):
    assert len(centres(cluster(picture(10, 0.05)))) == 4


def test_borders_do_not_blend_into_the_middle_class(cluster):
    truth = np.tile(np.repeat([0, 2, 0, 1, 2], 8), (40, 1))
    assert wrong(cluster(picture(2, truth=truth, colours=np.array([[40], [80], [220]])), ALPHA=8), truth) == 0


@pytest.mark.parametrize("variant", [0, 1])
def test_more_clusters_than_colours(cluster, variant):
    results = cluster(picture(0), CLUSTERS=9, VARIANT=variant, MEMBERSHIP="m.tif")
    assert (centres(results) == COLOURS).all()
    assert np.isfinite(read_raster(results["MEMBERSHIP"])).all()
    assert "only 4 distinct colours" in results.log


@pytest.mark.parametrize(("variant", "count"), [(0, 0), (0, 25), (1, 25)])
def test_25_clusters_scattered_at_random(cluster, variant, count):
    colours = np.array([(30 + 45 * (n // 5), 30 + 45 * (n % 5)) for n in range(25)])
    truth = np.random.default_rng(1).integers(0, 25, (80, 80))
    assert wrong(cluster(picture(3, truth=truth, colours=colours), VARIANT=variant, CLUSTERS=count), truth) == 0


def test_missing_pixels_and_idle_bands(cluster, tmp_path):
    values = np.concatenate([picture(), np.full((1, 120, 120), 7), np.full((1, 120, 120), np.nan)]).astype(np.float32)
    values[0, 10:14, 10:14], values[1, 50, 50] = np.nan, np.inf
    mask = write_features(tmp_path / "mask.gpkg", [(box(0, 0, 100, 120), {"id": 1})])
    results = cluster(values, {"names": "abcde"}, MASK=mask, MEMBERSHIP="m.tif")
    expected = np.where(np.isfinite(values[:3]).all(axis=0) & (np.arange(120) < 100), TRUTH + 1, 0)
    assert (read_raster(results["OUTPUT"]) == expected).all()
    assert (np.isnan(read_raster(results["MEMBERSHIP"])) == (expected == 0)).all()
    np.testing.assert_array_equal(centres(results)[0, 3:], [7, np.nan])
    assert "constant or empty: d, e" in results.log


@pytest.mark.parametrize(("gain", "offset"), [(1e-25, 0), (1e13, 0), (1, 1e6)])
def test_any_unit(cluster, gain, offset):
    results = cluster(picture() * float(gain) + offset, CLUSTERS=4)
    np.testing.assert_allclose((centres(results) - offset) / gain, COLOURS, atol=0.5)


def test_a_band_in_other_units_is_not_drowned(cluster):
    values = picture(colours=np.array([(50, 50), (50, 200), (200, 50), (200, 200)])) * np.array([[[10.0]], [[0.003]]])
    assert wrong(cluster(values, CLUSTERS=4)) == 0
    assert wrong(cluster(values, CLUSTERS=4, SCALING=1)) > 0.2


def test_a_palette_is_read_as_colours(cluster, tmp_path):
    path = write_raster(tmp_path / "paletted.tif", TRUTH.astype(np.uint8), transform=None, crs=None)
    palette = gdal.ColorTable()
    for index, colour in enumerate([(0, 0, 0), (250, 250, 0), (4, 4, 4), (255, 255, 0)]):
        palette.SetColorEntry(index, colour)
    with gdal.Open(str(path), gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetColorTable(palette)
    results = cluster(path, CLUSTERS=2, REPORT="r.html")
    assert (read_raster(results["OUTPUT"]) == TRUTH % 2 + 1).all()
    assert read_rows(results["CENTRES"])[0]["area_ha"] is None


def test_a_tiny_class_on_a_large_flat_scene(cluster):
    values = np.full((2000, 2000), 200, np.uint8)
    values[1000:1005, 700:705] = 20
    assert (read_raster(cluster(values)["OUTPUT"]) == 1 + (values == 200)).all()


def test_threads_and_blocks_change_nothing_in_a_sampled_scene(cluster, monkeypatch):
    monkeypatch.setattr(fuzzycluster_pixels, "MOST_POINTS", 4000)
    whole = cluster(picture(25), CLUSTERS=4, MEMBERSHIP="whole.tif", threads=1)
    assert np.abs(centres(whole) - COLOURS).max() < 4
    monkeypatch.setattr(blocks, "BLOCK_PIXELS", 1000)
    cut = cluster(picture(25), CLUSTERS=4, MEMBERSHIP="cut.tif", threads=3)
    np.testing.assert_allclose(read_raster(cut["MEMBERSHIP"]), read_raster(whole["MEMBERSHIP"]), atol=1e-5)


def test_a_small_mask_on_a_large_scene_is_fitted_in_full(cluster, monkeypatch, tmp_path):
    mask = write_features(tmp_path / "mask.gpkg", [(box(15, 25, 10, 10), {"id": 1})])
    exact = centres(cluster(picture(), CLUSTERS=3, MASK=mask))
    monkeypatch.setattr(fuzzycluster_pixels, "MOST_POINTS", 400)
    assert (centres(cluster(picture(), CLUSTERS=3, MASK=mask)) == exact).all()


@pytest.mark.parametrize("shape", [(1, 5), (5, 1)])
def test_one_step_on_five_pixels(cluster, tmp_path, shape):
    (tmp_path / "start.csv").write_text("cluster,x\n1,1.5\n2,8.5\n")
    values = np.array([0, 1, 4, 9, 10], np.int16).reshape(shape)
    results = cluster(values, VARIANT=1, START=tmp_path / "start.csv", MAX_ITERATIONS=1)
    np.testing.assert_allclose(centres(results)[:, 0], [1.32570, 9.32894], atol=6e-6)
    assert read_raster(cluster(values, CLUSTERS=2)["OUTPUT"]).ravel().tolist() == [1, 1, 1, 2, 2]


@pytest.mark.parametrize(("value", "cause"), [(5, "constant"), (np.nan, "no valid pixel")])
def test_nothing_to_cluster(cluster, value, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        cluster(np.full((9, 9), value, np.float32))


@pytest.mark.parametrize("percent", [5, 45, 70])
def test_cancel_leaves_nothing(cluster, tmp_path, percent):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        cluster(picture(), feedback=Feedback(percent))
    assert not (tmp_path / "map.tif").exists()


def test_a_scanned_plan_gives_its_nine_uses_with_ink_and_paper(cluster, data):
    found = centres(cluster(data / "plan_sheet/scan.jpg"))
    rows = read_rows(data / "plan_sheet/legend.csv")
    printed = np.array([list(bytes.fromhex(row["color"][1:])) for row in rows] + [[0, 0, 0], [255, 255, 255]])
    assert len(found) == 11
    assert len(set(cdist(0.9 * printed, found).argmin(axis=1))) == 11
