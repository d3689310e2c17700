"""Samples and their labels."""

import re
from pathlib import Path

import numpy as np
import pytest
from jobs import SIDE, assert_same
from osgeo import gdal, ogr
from synthetic import TRANSFORM, box, point, stripe_samples, striped_scene, write_features, write_raster
from variants import LIMITED, ON_SAMPLES, kinds, maps, over, pixels, rows_of

TRUTH = striped_scene()[1]
NAMES = ["bare soil", "water", "耕地"]  # in the order in which text classes are numbered


def sampled(trial, rows, **options):
    return trial.job.given(SAMPLES=trial.layer("samples", rows, **options))


def labelled(labels):
    """The usual nine polygons, three to a stripe."""
    return [(wkt, {"class": label}) for (wkt, _), label in zip(stripe_samples(), labels, strict=True)]


def named_map(trial, names):
    path = trial.raster("map", pixels(trial.job.inputs["INPUT"]))
    with gdal.Open(str(path), gdal.GA_Update) as dataset:
        dataset.GetRasterBand(1).SetCategoryNames(["", *names])
    return path


def class_names(trial, found):
    if trial.name == "accuracy":
        return [row["name"] for row in found["BY_CLASS"]]
    if trial.name == "bandsensitivity":
        return list(found["OUTPUT"][0])[7:]
    dataset = gdal.Open(found.files["PROBABILITIES"])
    return [dataset.GetRasterBand(number + 1).GetDescription() for number in range(dataset.RasterCount)]


def figures(found):
    """The outcome without the classes' names and codes."""
    plain = {name: value for name, value in found.items() if not (name == "OUTPUT" and name in maps(found))}
    for name, rows in plain.items():
        if isinstance(rows, list):
            plain[name] = [
                dict(enumerate(row[key] for key in row if key not in ("name", "class", "map_class"))) for row in rows
            ]
    return plain


def used(trial, found):
    """How many pixels counted."""
    if trial.name == "accuracy":
        return sum(row["reference_pixels"] for row in found["BY_CLASS"])
    return int(found.log.split(" pixels of ")[0].split()[-1].replace(",", ""))


@over(*ON_SAMPLES)
def test_text_labels_are_one_class_each_whatever_their_spaces_and_case(trial):
    job = sampled(
        trial,
        labelled(["bare soil", "Bare  Soil", "bare soil ", "water", " water", "WATER", "耕地", "耕地\u3000", "耕地"]),
    )
    found = trial.outcome(job.given(INPUT=named_map(trial, NAMES)) if trial.name == "accuracy" else job)
    assert class_names(trial, found) == NAMES
    assert_same(figures(found), figures(trial.clean))


@over(*ON_SAMPLES)
@kinds({"real": [1.0] * 3 + [2.0] * 3 + [3.0] * 3, "text": ["1", "1.0", " 1", "2.00", "2", "2", "3", "３", "3"]})
def test_numbers_are_one_class_however_they_are_stored(trial, kind):
    assert_same(trial.outcome(sampled(trial, labelled(kind))), trial.clean)


@over("minerules_features", "forecastload")
def test_attributes_are_one_class_whatever_their_spaces_and_case(trial):
    def untidy(old, new):
        rows = rows_of(old)
        for place, (_, fields) in enumerate(rows):
            if "farm" in fields:
                fields["farm"] = [f"{fields['farm']}", f" {fields['farm']}.0"][place % 2]
            elif place:
                fields["code"] = f" {fields['code'].lower()}\u3000"
        return write_features(new, rows)

    assert_same(trial.outcome(trial.layers(untidy)), trial.clean, but=["farm", "code", "parcel_codes"])


@over(*ON_SAMPLES)
@pytest.mark.parametrize("codes", [(0, 1, 255), (-5, 0, 70000), (7, 2**24 + 1, 110_101_001_001)])
@pytest.mark.parametrize("as_raster", [False, True])
def test_any_whole_number_is_a_class(trial, codes, as_raster):
    job, codes = sampled(trial, stripe_samples(codes)), np.array(codes)
    if as_raster:
        job = job.given(SAMPLES=None, LABELS=trial.raster("labels", codes[TRUTH]))
    if trial.name == "accuracy":
        job = job.given(INPUT=trial.raster("map", codes[TRUTH].astype(float)))
    found = trial.outcome(job)
    assert class_names(trial, found) == list(map(str, codes)) and found.get("OVERALL_ACCURACY", 1) == 1
    if trial.name == "classify":
        assert (found["OUTPUT"] == codes[TRUTH]).all()


@over("erosion", "minerules")
def test_class_0_and_large_codes_in_class_rasters(trial):
    def recoded(old, new):
        return write_raster(new, np.int32([0, 0, 70000])[pixels(old)])

    job = trial.rasters(recoded, chosen=slice(2, 3))
    if trial.name == "erosion":
        (trial.root / "factors.csv").write_text("class,c,p\n0,0.25,0.5\n70000,0.02,1\n")
        job = job.given(FARM_CLASSES="0", FACTORS=trial.root / "factors.csv")
    found = trial.outcome(job)
    assert_same(found, trial.clean, but=["antecedent", "consequent", "sentence"])
    assert trial.name == "erosion" or found["OUTPUT"][0]["consequent"] == "eroded=70000"


@over(*ON_SAMPLES)
def test_300_classes(trial):
    codes = np.arange(300).reshape(15, 20).repeat(2, axis=1)
    image = codes if trial.name == "accuracy" else np.array([codes % 7, codes // 7 % 7, codes // 49])
    given = {
        "INPUT": trial.raster("image", image.astype(np.int16)),
        "LABELS": trial.raster("labels", codes.astype(np.int16)),
    }
    found = trial.outcome(trial.job.given(**given, SAMPLES=None))
    assert class_names(trial, found) == list(map(str, range(300)))
    if trial.name == "classify":
        assert gdal.Open(found.files["OUTPUT"]).ReadAsArray().dtype == np.uint16
        assert (found["OUTPUT"] == codes).mean() > 0.95


@over(*ON_SAMPLES)
def test_useless_samples_are_skipped_and_counted(trial):
    useless = [(box(9, 9, 3, 3), None), (box(9, 9, 3, 3), "  "), (None, "1"), ("POLYGON EMPTY", "2")]
    useless += [(box(100, 3, 5, 4), "1"), (box(-9, 3, 5, 4), "3")]
    found = trial.outcome(sampled(trial, stripe_samples("123") + [(wkt, {"class": label}) for wkt, label in useless]))
    assert "empty class or geometry: 4" in found.log and "off the image: 2" in found.log
    assert_same(found, trial.clean)


def with_a_spike(wkt):
    """Invalid, but the same land."""
    ring = ogr.CreateGeometryFromWkt(wkt).Boundary().GetPoints()
    (x, y), (other_x, other_y) = ring[0], ring[2]
    return "POLYGON(({}))".format(",".join(f"{x} {y}" for x, y in [*ring, (2 * x - other_x, 2 * y - other_y), ring[0]]))


@over(*LIMITED, "minerules_features", "forecastload", "digitiseplan", "assessquality")
def test_invalid_polygons_are_repaired_and_counted(trial):
    def spoilt(old, new):
        (wkt, fields), *others = rows_of(old)
        return write_features(new, [(with_a_spike(wkt), fields), *others])

    job = trial.layers(spoilt)
    if not job.layers:
        job = job.given(MASK=trial.layer("mask", [(with_a_spike(box(0, 0, SIDE, SIDE)), {"id": 1}), (None, {"id": 2})]))
    found = trial.outcome(job)
    assert "repaired: 1" in found.log
    assert_same(found, trial.clean)


@over(*ON_SAMPLES)
def test_a_bow_tie_keeps_both_its_halves(trial):
    corners = [gdal.ApplyGeoTransform(TRANSFORM, *at) for at in [(0, 10), (12, 16), (12, 10), (0, 16), (0, 10)]]
    tie = "POLYGON(({}))".format(",".join(f"{x} {y}" for x, y in corners))
    assert used(trial, trial.outcome(sampled(trial, [*stripe_samples(), (tie, {"class": 1})]))) == 180 + 36


@over(*ON_SAMPLES)
@pytest.mark.parametrize("form", ["MULTIPOLYGON", "POLYGONZM", "CURVEPOLYGON", "GEOMETRYCOLLECTION"])
def test_other_geometry_types(trial, form):
    gdal.VectorTranslate(str(path := trial.path("samples.gpkg")), str(trial.job.inputs["SAMPLES"]), geometryType=form)
    assert_same(trial.outcome(trial.job.given(SAMPLES=path)), trial.clean)


@over(*ON_SAMPLES)
def test_points_and_polygons_smaller_than_a_pixel_give_their_pixel(trial):
    places = [(column, row) for column in range(2, SIDE, 5) for row in range(2, SIDE, 9)]
    shapes = {"points": lambda x, y: point(x, y), "specks": lambda x, y: box(x + 0.1, y + 0.1, 0.2, 0.2)}
    for shape in shapes.values():
        found = trial.outcome(sampled(trial, [(shape(x, y), {"class": int(TRUTH[y, x]) + 1}) for x, y in places]))
        assert used(trial, found) == 60
        assert found.get("OVERALL_ACCURACY", 1) == pytest.approx(58 / 60 if trial.name == "accuracy" else 1)


@over(*ON_SAMPLES)
def test_a_class_with_one_polygon_is_used(trial):
    found = trial.outcome(sampled(trial, stripe_samples()[:7]))
    assert used(trial, found) == 140 and class_names(trial, found) == ["1", "2", "3"]
    if trial.name != "accuracy":
        assert any("cannot be validated" in line and ": 3." in line for line in found.log.splitlines())
    if trial.name == "classify":
        assert (found["OUTPUT"] == TRUTH + 1).all()


@over(*ON_SAMPLES)
def test_pixels_under_two_classes_are_left_out(trial):
    rival, twin = (box(3, 19, 2, 4), {"class": 2}), (box(4, 35, 2, 2), {"class": 1})
    found = trial.outcome(sampled(trial, [*stripe_samples(), rival, twin]))
    assert used(trial, found) == 180 - 8 and "share them: 8" in found.log


@over(*ON_SAMPLES)
def test_one_class_only(trial):
    job = sampled(trial, stripe_samples([1, 1, 1]))
    if trial.name == "accuracy":  # checking one class, such as known water, is a fair question
        assert trial.outcome(job)["BY_CLASS"][0]["producers_accuracy"] == pytest.approx(50 / 180)
    else:
        assert "Only one class of “samples”, “1”" in trial.refusal(job)


def without(trial, gone):
    return trial.first_raster(lambda old, new: write_raster(new, np.where(gone, np.nan, pixels(old))))


@over(*ON_SAMPLES)
def test_no_sample_on_valid_data_is_refused(trial):
    refusal = trial.refusal(without(trial, np.indices(TRUTH.shape)[0] > 1))
    assert "No sample of “samples” lies on valid data of" in refusal and "nodata" in refusal


@over(*ON_SAMPLES)
def test_a_class_with_no_valid_pixel_is_named_in_the_log_and_the_report(trial):
    job = without(trial, TRUTH == 2).given(SAMPLES=trial.layer("samples", stripe_samples([1, 2, 4711])))
    found = trial.outcome(job, report=True)
    for text in found.log, Path(found.files["REPORT"]).read_text(encoding="utf-8"):
        assert re.search("with no sample on valid data, [a-z ]+: 4711", text)
    assert used(trial, found) == 120


@over("accuracy")
def test_the_matrix_has_the_classes_of_both_sides(trial):
    job = sampled(trial, stripe_samples(["Water", "marsh", "FOREST"]))
    found = trial.outcome(job.given(INPUT=named_map(trial, ["water", "grass", "forest"])))
    assert [list(row.values()) for row in found["MATRIX"]] == [
        ["water", 50, 0, 0, 0],
        ["grass", 10, 0, 0, 60],
        ["forest", 0, 0, 60, 0],
        ["marsh", 0, 0, 0, 0],
    ]


@over("classify")
@kinds({"some are words": (["10", "20", "30a"], 2), "leading zeros": (["01", "1", "2"], 3)})
def test_validation_matches_classes_whose_names_are_digits(trial, kind):
    labels, count = kind
    checks = [(point(16 * stripe + 9, 9), {"class": label}) for stripe, label in enumerate(labels[:count])]
    job = sampled(trial, stripe_samples(labels)).given(VALIDATION=trial.layer("checks", checks))
    assert trial.outcome(job)["OVERALL_ACCURACY"] == 1
