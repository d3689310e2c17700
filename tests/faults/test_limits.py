"""Each limit holds at its real value, and a run beyond it is refused before its work starts."""

import contextlib
import html
import sqlite3
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from aftermath import refused
from jobs import JOBS, SIDE
from osgeo import gdal
from running import Feedback, read_raster, read_rows
from synthetic import TRANSFORM, UTM, point, write_features, write_raster

from terrasift.algorithms import load_parcels, rule_inputs, tables
from terrasift.geodata import blocks, legend, picture, sampling, stack
from terrasift.methods.accuracy import Tally, assess
from terrasift.methods.fcm.settings import MAX_CLUSTERS
from terrasift.methods.plan.colours import MAX_COLOURS
from terrasift.methods.rules.settings import MOST_RULES
from terrasift.workflows.plan import digitise
from terrasift.workflows.quality import sheet
from terrasift.workflows.rules.columns import MAX_ATTRIBUTES

LABELLED = ["classify", "accuracy", "bandsensitivity"]


def refused_early(job, folder, words, before=25, **changes):
    feedback = Feedback()
    (folder / "out").mkdir(exist_ok=True)
    with refused(words, folder / "out"):
        job.run(folder / "out", feedback=feedback, **changes)
    assert feedback.progress() < before


def blank(path, side, bands, kind=gdal.GDT_Byte):
    """A raster of any size that takes no space."""
    with gdal.GetDriverByName("VRT").Create(str(path), side, side, bands, kind) as dataset:
        dataset.SetGeoTransform(TRANSFORM)
        dataset.SetProjection(UTM)
    return path


@pytest.mark.parametrize("name", ["classify", "applymodel", "bandsensitivity", "fuzzycluster", "minerules"])
def test_too_many_bands(job, tmp_path):
    cube = blank(tmp_path / "cube.vrt", SIDE, stack.MAX_BANDS + 1)
    given = {"LAYERS": [cube]} if job.algorithm == "minerules" else {"INPUT": cube}
    refused_early(job, tmp_path, "1001 bands; the limit is 1000. Choose fewer", **given)


@pytest.mark.parametrize("name", LABELLED)
def test_measurements_are_no_labels(job, tmp_path):
    heights = np.arange(SIDE**2).reshape(SIDE, SIDE)
    for values, words in (heights.astype(np.int16), "more than 1000 different"), (heights / 7, "not classes|whole"):
        labels = write_raster(tmp_path / "heights.tif", values)
        refused_early(job, tmp_path, f"“heights”.*({words})", SAMPLES=None, LABELS=labels)
    names = [(point(index % SIDE, index // SIDE), {"class": f"plot {index}"}) for index in range(1001)]
    plots = write_features(tmp_path / "plots.gpkg", names)
    refused_early(job, tmp_path, "“plots” has more than 1000 different values", SAMPLES=plots)


@pytest.mark.parametrize("name", ["accuracy"])
def test_the_most_classes(job, tmp_path):
    classes = write_raster(tmp_path / "many.tif", (np.arange(1000, dtype=np.int16) + 1).reshape(25, 40))
    results = job.run(tmp_path, INPUT=classes, SAMPLES=None, LABELS=classes, MATRIX="TEMPORARY_OUTPUT", BY_CLASS=None)
    assert (results["OVERALL_ACCURACY"], results["MATRIX"].featureCount()) == (1, legend.MAX_CLASSES)


@pytest.mark.parametrize("name", ["classify", "bandsensitivity"])
def test_many_samples_are_thinned_and_a_rare_class_is_kept(job, tmp_path):
    classes = np.ones((400, 400), np.uint8)
    classes[:, 200:], classes[50:53, 50:53], classes[300:303, 90:93] = 2, 3, 3
    values = np.array([[0, 100, 200, 44], [0, 100, 200, 0]])[:, classes] + np.random.default_rng(0).normal(
        0, 3, (2, 400, 400)
    )
    scene, labels = write_raster(tmp_path / "big.tif", values), write_raster(tmp_path / "labels.tif", classes)
    results = job.run(tmp_path, INPUT=scene, SAMPLES=None, LABELS=labels)
    assert "160,000 labelled pixels were thinned" in results.log
    if job.algorithm == "classify":
        assert (read_raster(results["OUTPUT"]) == classes).all()
    else:
        assert "3" in read_rows(results["OUTPUT"])[0]


@pytest.mark.parametrize("name", ["fuzzycluster"])
def test_too_many_clusters(job, tmp_path):
    refused_early(job, tmp_path, "Incorrect parameter value for CLUSTERS", START=None, CLUSTERS=MAX_CLUSTERS + 1)
    job.inputs["START"].write_text("cluster,a,b,c,d\n" + "".join(f"{n},{n},1,1,1\n" for n in range(256)))
    refused_early(job, tmp_path, "“start” has 256 rows.* 255 at most", CLUSTERS=0)


@pytest.mark.parametrize("name", ["minerules"])
def test_too_many_attributes_or_rules(job, tmp_path):
    flags = np.random.default_rng(0).integers(1, 3, (MAX_ATTRIBUTES + 1, 8, 8), np.uint8)
    job = job.given(CLASSES=None)
    refused_early(job, tmp_path, "from 2 to 250 attributes", LAYERS=[write_raster(tmp_path / "wide.tif", flags)])
    loose = {
        "MIN_CONFIDENCE": 0,
        "MIN_LIFT": 0,
        "PRUNE": False,
        "LAYERS": [write_raster(tmp_path / "a.tif", flags[:30])],
    }
    refused_early(job, tmp_path, "more than 1,000,000 rules. Turn PRUNE on", before=70, **loose)


@pytest.mark.parametrize("name", ["minerules", "minerules_features"])
def test_thresholds_that_leave_no_rule_or_one(job, tmp_path):
    none = job.run(tmp_path, report=True, MIN_SUPPORT=0.99)
    assert read_rows(none["OUTPUT"]) == [] and "MIN_SUPPORT" in Path(none["REPORT"]).read_text("utf-8")
    one = job.run(tmp_path, report=True, MAX_RULES=1)
    (rule,) = read_rows(one["OUTPUT"])
    assert html.escape(rule["sentence"]) in Path(one["REPORT"]).read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "side", "words"),
    [("digitiseplan", 22_400, "the limit is 500,000,000"), ("assessquality", 44_800, "one sheet is 2,000,000,000")],
)
def test_too_large_a_sheet(job, tmp_path, side, words):
    huge = blank(tmp_path / "huge.vrt", side, 3)
    refused_early(job, tmp_path, words, **({"RASTERS": [huge]} if "RASTERS" in job.inputs else {"INPUT": huge}))


@pytest.mark.parametrize("name", ["digitiseplan"])
def test_too_long_a_legend(job, tmp_path):
    job.inputs["LEGEND"].write_text("code,color\n" + "".join(f"U{n},#00{n:02x}00\n" for n in range(MAX_COLOURS + 1)))
    refused_early(job, tmp_path, "“legend” has 201 entries")


@pytest.fixture(scope="module")
def long_table(qgis_app, tmp_path_factory):
    """A table of 20 fields that declares a million rows and one."""
    path = tmp_path_factory.mktemp("long") / "long.gpkg"
    write_features(path, [(None, {"code": "R2", "far": 1.0, **{f"f{n}": 1 for n in range(18)}})])
    with contextlib.closing(sqlite3.connect(path)) as store, store:  # the count that readers go by
        store.execute("UPDATE gpkg_ogr_contents SET feature_count = 1000001")
    return path


@pytest.mark.parametrize("name", [name for name in JOBS if name not in (*LABELLED, "applymodel")])
def test_too_long_a_table(job, long_table, tmp_path):
    for table in job.tables:
        refused_early(job, tmp_path, "“long” has more than 1,000,000 rows", **{table: long_table})
    if job.algorithm == "forecastload":
        refused_early(job, tmp_path, "more than 1,000,000 parcels", PARCELS=long_table)
    if "FEATURES" in job.inputs:
        fields = ["code", "far", *(f"f{n}" for n in range(18))]
        refused_early(job, tmp_path, "over 20,000,000 values", FEATURES=long_table, FIELDS=fields)


def test_counts_above_two_to_the_31_stay_exact():
    """Ten thousand blocks of a million pixels, each with an overall accuracy of 0.8 and a kappa of 0.6."""
    block = [-1] * 4, [0, 0, 1, 1], [0, 1, 0, 1], [400_001, 100_000, 100_000, 399_999]
    accuracy = assess(Tally(*np.tile(block, 10_000)).merged(), 2)
    assert accuracy.matrix.tolist() == [[4_000_010_000, 10**9], [10**9, 3_999_990_000]]
    assert (accuracy.overall.value, accuracy.kappa.value) == pytest.approx((0.8, 0.6))


@pytest.mark.parametrize("name", ["accuracy", "applymodel", "erosion"])
def test_memory_does_not_grow_with_the_raster(job, clean, name, tmp_path, monkeypatch):
    """NumPy's peak, as a raster of many small blocks grows by 3 million pixels."""
    clean(name)
    monkeypatch.setattr(blocks, "BLOCK_PIXELS", 1 << 16)
    peaks = []
    for side in 1024, 2048:
        corners = [TRANSFORM[0], TRANSFORM[3], TRANSFORM[0] + 10 * side, TRANSFORM[3] - 10 * side]
        given = {key: tmp_path / f"{key}-{side}.vrt" for key in job.rasters}
        for key, path in given.items():
            gdal.Translate(str(path), str(job.inputs[key]), width=side, height=side, outputBounds=corners).Close()
        tracemalloc.start()
        job.run(tmp_path, threads=1, **given, **dict.fromkeys([*job.outputs(tmp_path)][1:]))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 3e6


def test_the_manual_states_the_limits():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
    limits = {
        "Bands": stack.MAX_BANDS,
        "Classes": legend.MAX_CLASSES,
        "Labelled pixels": sampling.MAX_SAMPLES,
        "Clusters": MAX_CLUSTERS,
        "Attributes": MAX_ATTRIBUTES,
        "Rules": MOST_RULES,
        "Values from features": rule_inputs.MAX_VALUES,
        "Pixels of a plan": picture.MAX_PIXELS,
        "Patches of a plan": digitise.MAX_CELLS,
        "Legend entries": MAX_COLOURS,
        "Parcels": load_parcels.MAX_PARCELS,
        "Pixels of an orthoimage": sheet.MAX_PIXELS,
        "Rows of a table": tables.MAX_ROWS,
    }
    assert [name for name, limit in limits.items() if f"| {name} | {limit:,} |" not in page] == []
