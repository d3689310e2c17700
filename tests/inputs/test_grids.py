"""Grids, CRSs and areas."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from jobs import JOBS, ON_RASTERS, SIDE, assert_same
from osgeo import gdal, ogr, osr
from qgis.core import QgsRasterLayer
from qgis.PyQt.QtGui import QTransform
from running import read_rows
from synthetic import ORIGIN, TRANSFORM, UTM, box, point, reference, striped_scene, write_features, write_raster
from variants import (
    LIMITED,
    ON_PICTURES,
    ON_SAMPLES,
    PLACES,
    kinds,
    maps,
    over,
    pixels,
    rasters_of,
    rows_of,
    with_layer,
    with_raster,
)

FEET = "+proj=utm +zone=50 +datum=WGS84 +units=us-ft"
ESRI = reference(UTM).ExportToWkt(["FORMAT=WKT1_ESRI"])
STRIPES = np.uint8([10, 90, 50])[striped_scene()[1]]
SOUTH_EAST = np.minimum(*np.indices((SIDE, SIDE))) >= 36
FAR = (ORIGIN[0] + 20_000, *TRANSFORM[1:])


def masked(trial):
    """The job without its south-east corner, where it takes a mask."""
    if trial.name not in (*LIMITED, "minerules_features"):
        return trial.job
    rows = [(box(0, 0, 48, 36), {"id": 1}), (box(0, 30, 36, 18), {"id": 2})]
    return with_layer(trial.job, "MASK", trial.layer("mask", rows))


def in_degrees(old, new):
    return write_features(new, rows_of(old), to_crs="EPSG:4326")


def as_shapefile(old, new):
    """Its CRS is stored under ESRI's name."""
    gdal.VectorTranslate(str(new.with_suffix(".shp")), str(old))
    assert "WGS_1984_UTM_Zone_50N" in new.with_suffix(".prj").read_text()
    return new.with_suffix(".shp")


def in_undefined_crs(old, new):
    """As GDAL before 3.9 files a layer that has no CRS."""
    gdal.VectorTranslate(str(new), str(old))
    with closing(sqlite3.connect(new)) as store, store:
        for table in "gpkg_contents", "gpkg_geometry_columns":
            store.execute(f"UPDATE {table} SET srs_id = 0")
    return new


@over(*JOBS)
def test_layers_in_another_crs_give_the_same_result(trial):
    job = masked(trial)
    expected = trial.outcome(job)
    if trial.name in LIMITED:
        assert all((np.isnan(each[0]) == SOUTH_EAST).all() for each in maps(expected).values())
    for change in in_degrees, as_shapefile, *[in_undefined_crs] * bool(job.rasters):
        assert_same(trial.outcome(trial.layers(change, job)), expected, 1e-4, but=() if job.rasters else PLACES)


@over(*ON_RASTERS)
def test_a_raster_whose_crs_has_its_esri_name(trial):
    def renamed(old, new):
        gdal.Translate(str(new.with_suffix(".vrt")), str(old), outputSRS=ESRI)
        return new.with_suffix(".vrt")

    assert_same(trial.outcome(trial.first_raster(renamed)), trial.clean)


@over(*ON_RASTERS)
def test_a_crs_that_is_set_in_the_layers_properties_counts(trial):
    def corrected(old, new):
        layer = QgsRasterLayer(str(write_raster(new, pixels(old), crs="EPSG:3857")), new.stem)
        layer.setCrs(QgsRasterLayer(str(old)).crs())
        return layer

    assert_same(trial.outcome(trial.rasters(corrected)), trial.clean, but=["detail"])


def with_class_rasters(trial):
    """The job with every class raster that it can align to its first."""
    job = with_raster(trial.job, "EXCLUDE", trial.raster("clouds", 8 * SOUTH_EAST.astype(np.uint8) + 1))
    job = job.given(EXCLUDE_VALUES="9")
    if trial.name in ON_SAMPLES:
        job = with_raster(job.given(SAMPLES=None, FIELD=None), "LABELS", trial.raster("labels", STRIPES))
    if trial.name in ("classify", "bandsensitivity", "fuzzycluster"):
        job = with_raster(job.given(START=None), "EXTRA", [trial.raster("soil", STRIPES.T)])
    if trial.name == "erosion":
        job = job.given(COVER_INPUT=trial.raster("cover", STRIPES))
    return job


def finer(old, new):
    """With cells of a third, a margin, and an origin that is off the lattice."""
    values = np.pad(pixels(old).repeat(3, 1).repeat(3, 2), [(0, 0), (6, 6), (6, 6)], "edge")
    return write_raster(new, values, (ORIGIN[0] - 21, 10 / 3, 0, ORIGIN[1] + 19, 0, -10 / 3))


def finer_in_degrees(old, new):
    gdal.Warp(str(new), str(finer(old, new.with_name("finer.tif"))), dstSRS="EPSG:4326", dstNodata=255)
    return new


@over(*LIMITED)
def test_class_rasters_on_other_grids_are_aligned_to_the_first(trial):
    job = with_class_rasters(trial)
    expected = trial.outcome(job)
    assert all((np.isnan(each[0]) == SOUTH_EAST).all() for each in maps(expected).values())
    for change in finer, finer_in_degrees:
        assert_same(trial.outcome(trial.rasters(change, job, slice(1, None))), expected)


def aligned(trial, path):
    """The raster's values as the algorithm took them."""
    if trial.name == "erosion":
        return trial.outcome(trial.job.given(COVER_INPUT=path))["COVER"][0]
    return trial.outcome(trial.job.given(EXTRA=[path], COUNT=5))["REDUCED"][4]


@over("erosion", "bandsensitivity")
@pytest.mark.parametrize(
    ("hole", "tag"),
    [(-9999, -9999), (-9.2e18, -9.2e18), (-9.2e18, None), (-3.4028235e38, -3.4e38), (np.nan, 0), (np.inf, None)],
)
def test_nodata_is_never_blended_into_values(trial, hole, tag):
    coarse = np.tile(np.linspace(20.5, 66.5, 24, dtype=np.float32), (24, 1))
    coarse[6, 6] = hole
    found = aligned(trial, trial.raster("coarse", coarse, (ORIGIN[0], 20, 0, ORIGIN[1], 0, -20), nodata=tag))
    assert np.argwhere(np.isnan(found)).tolist() == [[12, 12], [12, 13], [13, 12], [13, 13]]
    assert np.nanmax(np.abs(found - (20 + np.arange(SIDE)))) <= 0.5


@over("bandsensitivity")
@pytest.mark.parametrize("classes", [5, 44])
def test_classes_are_not_blended_however_many_and_whatever_their_overviews(trial, classes):
    codes = 2 * np.random.default_rng(0).integers(classes, size=(120, 120), dtype=np.uint8) * np.uint8(1 + 9 // classes)
    values = 500 * codes.astype(np.int32).repeat(9, 0).repeat(9, 1) + codes.repeat(9, 0).repeat(9, 1) ** 2
    path = trial.raster("soil", values, (ORIGIN[0] - 4, 10, 0, ORIGIN[1] + 3, 0, -10))
    with gdal.Open(str(path), gdal.GA_Update) as dataset:
        dataset.BuildOverviews("AVERAGE", [2])
    assert (aligned(trial, path) == values[:SIDE, :SIDE]).all()


def transform_in(crs, side):
    """Places the same pixels on the same ground."""
    moving = osr.CoordinateTransformation(reference(UTM), reference(crs))
    corners = (0, 0), (side, 0), (0, side), (side, side)
    places = [moving.TransformPoint(*gdal.ApplyGeoTransform(TRANSFORM, *at))[:2] for at in corners]
    return gdal.GCPsToGeoTransform([gdal.GCP(*place, 0, *at) for place, at in zip(places, corners, strict=True)])


@over(*JOBS)
@kinds({"degrees": "EPSG:4326", "Web Mercator": "EPSG:3857", "feet": FEET})
def test_areas_and_slopes_are_true_in_any_unit(trial, kind):
    def placed(old, new):
        return write_raster(new, pixels(old), transform_in(kind, pixels(old).shape[1]), kind)

    job = trial.rasters(placed)
    if not job.rasters:
        job = trial.layers(lambda old, new: write_features(new, rows_of(old), to_crs=kind))
    # The blocks that test a rule against chance follow the layer's axes, and one rule here is on the margin.
    marginal = ["reliable", "sentence"] * (trial.name == "minerules_features")
    assert_same(trial.outcome(job), trial.clean, 2e-3, but=[*PLACES, *marginal])


def moved_to(transform):
    """From TRANSFORM's coordinates to those of the same pixel under another."""
    first, second = (QTransform(t[1], t[4], t[2], t[5], t[0], t[3]) for t in (TRANSFORM, transform))
    return first.inverted()[0] * second


def moving_layer(transform, crs=UTM):
    def moved(old, new):
        rows = read_rows(old)
        for row in rows:
            row["geometry"].transform(moved_to(transform))
        return write_features(new, [(row.pop("geometry").asWkt(), row) for row in rows if row.pop("fid")], crs)

    return moved


def by_control_points(path, transform):
    with gdal.Open(str(path), gdal.GA_Update) as dataset:
        corners = [(x * dataset.RasterXSize, y * dataset.RasterYSize) for x, y in np.ndindex(2, 2)]
        dataset.SetGCPs([gdal.GCP(*gdal.ApplyGeoTransform(transform, *at), 0, *at) for at in corners], reference(UTM))
    return path


def assert_lands(found, clean, transform):
    for name, path in found.files.items():
        if name in maps(found):
            np.testing.assert_allclose(gdal.Open(path).GetGeoTransform(), transform, atol=1e-6)
        elif isinstance(found.get(name), list) and found[name] and "x" in found[name][0]:
            rows = [row for row in read_rows(path) if row.get("indicator", "extent") == "extent"]  # the sheet's hole
            for row, other in zip(rows, read_rows(clean.files[name]), strict=True):
                other["geometry"].transform(moved_to(transform))
                assert row["geometry"].symDifference(other["geometry"]).area() < 1e-6 * row["geometry"].area()


TURNED = (ORIGIN[0], 8, 6, ORIGIN[1], 6, -8)
GRIDS = {
    "rotated": (TURNED, False),
    "south-up": ((ORIGIN[0], 10, 0, ORIGIN[1], 0, 10), False),
    "not square": ((ORIGIN[0], 20, 0, ORIGIN[1], 0, -5), False),
    "control points": (TURNED, True),
}


@over(*ON_RASTERS)
@kinds(GRIDS)
def test_outputs_land_where_the_input_does(trial, kind):
    transform, by_points = kind

    def placed(old, new):
        if by_points:
            return by_control_points(write_raster(new, pixels(old), None, None), transform)
        return write_raster(new, pixels(old), transform)

    found = trial.outcome(trial.layers(moving_layer(transform), trial.rasters(placed)))
    assert_lands(found, trial.clean, transform)
    if trial.name == "erosion" and transform[1] == 20:
        slopes = np.degrees(np.arctan(np.hypot(np.arange(1, SIDE - 1) / 8 / 20, 1 / 5)))
        np.testing.assert_allclose(found["SLOPE"][0, 9, 1:-1], slopes, 1e-4)
    elif trial.name == "assessquality":  # to which such grids are faults of the sheet
        assert found["OUTPUT"][0]["grade"] == "unqualified"
    else:
        assert_same(found, trial.clean, 1e-4, but=[*PLACES, "sentence"])


@over("erosion")
def test_a_dem_that_control_points_bend_has_no_false_steps(trial):
    path = trial.raster("dem", np.tile(np.arange(SIDE, dtype=np.float32) * 2.5, (SIDE, 1)), None, None)
    with gdal.Open(str(path), gdal.GA_Update) as dataset:
        nodes = [(24 * x, 24 * y) for x, y in np.ndindex(3, 3)]
        places = [gdal.ApplyGeoTransform(TURNED, x, y + (y == 24)) for x, y in nodes]
        dataset.SetGCPs([gdal.GCP(*place, 0, *at) for place, at in zip(places, nodes, strict=True)], reference(UTM))
    slopes = trial.outcome(trial.job.given(DEM=path))["SLOPE"]
    assert np.nanquantile(slopes, [0.25, 0.75]) == pytest.approx(np.degrees(np.arctan(0.25)), abs=0.1)


@over("classify")
def test_a_scene_with_only_rational_coefficients_lands_where_qgis_shows_it(trial):
    path = trial.raster("scene", pixels(trial.job.inputs["INPUT"]), None, None)
    t = transform_in("EPSG:4326", SIDE)
    longitude, latitude = gdal.ApplyGeoTransform(t, 24.5, 24.5)
    inverse = gdal.InvGeoTransform(t)
    terms = {"SAMP_NUM": [0, *inverse[1:3]], "LINE_NUM": [0, *inverse[4:]], "SAMP_DEN": [1], "LINE_DEN": [1]}
    rpc = {f"{key}_COEFF": " ".join(map(str, (own + [0] * 20)[:20])) for key, own in terms.items()}
    offsets = {"SAMP": 24, "LINE": 24, "LONG": longitude, "LAT": latitude, "HEIGHT": 0}
    rpc |= {f"{key}_OFF": str(value) for key, value in offsets.items()} | {f"{key}_SCALE": "1" for key in offsets}
    with gdal.Open(str(path), gdal.GA_Update) as dataset:
        dataset.SetMetadata(rpc, "RPC")
    found = trial.outcome(trial.job.given(INPUT=path))
    result, shown = QgsRasterLayer(found.files["OUTPUT"]), QgsRasterLayer(str(path))
    assert found["OVERALL_ACCURACY"] == 1 and result.crs().authid() == "EPSG:4326"
    assert result.extent().toString(6) == shown.extent().toString(6)


@over(*ON_RASTERS)
def test_with_no_crs_the_work_is_in_image_coordinates(trial):
    image = 0, 1, 0, 0, 0, -1
    job = trial.rasters(lambda old, new: write_raster(new, pixels(old), None, None))
    job = trial.layers(moving_layer(image, None), job)
    if trial.name == "erosion":
        assert "“dem” has no CRS, so the size of its cells in metres" in trial.refusal(job)
        return
    found = trial.outcome(job)
    assert_lands(found, trial.clean, image)
    assert_same(maps(found), maps(trial.clean))
    assert found.get("MATRIX") == trial.clean.get("MATRIX")
    rows = [row for table in found.values() if isinstance(table, list) for row in table]
    assert {row.get(key) for row in rows for key in ("area_ha", "area_m2", "mapped_area_ha")} <= {None}
    if trial.name == "accuracy":
        assert [row["mapped_area_pixels"] for row in found["BY_CLASS"]] == [718, 818, 768]


def assert_names_both_extents(text, name):
    extents = re.findall(r"“(.*?)” \(extent (\d+)", text)
    assert len(extents) == 2 and "does not overlap" in text and "CRS" in text, text
    assert extents[0][0] == name and abs(int(extents[0][1]) - FAR[0]) < 1000 and extents[1][1] == "680000"


@over(*LIMITED, *ON_PICTURES, "minerules_features")
def test_layers_that_do_not_overlap_are_refused_with_both_extents(trial):
    job = masked(trial)
    if trial.name == "erosion":
        job = with_layer(job.given(FARM_CLASSES=None), "FARMLAND", trial.layer("farms", [(box(0, 0, 9, 9), {"a": 1})]))
    if trial.name == "digitiseplan":
        swatch = trial.layer("swatches", [(point(30, 40, FAR), {"code": "R2"})])
        assert "point for R2 lies off “plan”" in trial.refusal(job.given(LEGEND=swatch))
    for name in set(job.layers) - {"FEATURES"}:
        far = moving_layer(FAR)(job.inputs[name], trial.path("far.gpkg"))
        if name == "SHEETS":  # a polygon that bears the sheet's name shows that the sheet is misplaced
            far = trial.layer("far", [(wkt, {"name": "other"}) for wkt, _ in rows_of(far)])
        assert_names_both_extents(trial.refusal(job.given(**{name: far})), "far")


@over(*LIMITED)
def test_rasters_that_do_not_overlap_are_refused_with_both_extents(trial):
    job = with_class_rasters(trial)
    for place, path in list(enumerate(rasters_of(job)))[1:]:
        far = trial.rasters(lambda old, new: write_raster(new, pixels(old), FAR), job, slice(place, place + 1))
        assert_names_both_extents(trial.refusal(far), path.stem)


@over(*LIMITED, "digitiseplan")
def test_metres_that_are_declared_as_degrees_are_refused_for_that(trial):
    job = masked(trial)
    for name in job.layers:
        wrong = trial.layer("wrong", rows_of(job.inputs[name]), crs="EPSG:4326")
        assert re.search(r"“wrong” \(extent 680\d+, .*CRS", trial.refusal(job.given(**{name: wrong})))


@over(*LIMITED)
def test_a_mask_far_larger_than_the_scene_keeps_its_course(trial):
    """A parallel is no straight line in UTM, and the far side of the globe has no place in it."""
    moving = osr.CoordinateTransformation(reference(UTM), reference("EPSG:4326"))
    latitude = moving.TransformPoint(*gdal.ApplyGeoTransform(TRANSFORM, 24, 36))[1]
    north = ogr.CreateGeometryFromWkt(f"POLYGON((-180 {latitude},180 {latitude},180 90,-180 90,-180 {latitude}))")
    found = trial.outcome(
        trial.job.given(MASK=trial.layer("north", [(north.ExportToWkt(), {"a": 1})], crs="EPSG:4326"))
    )
    assert_same(found, trial.outcome(trial.job.given(MASK=trial.layer("north", [(box(0, 0, 48, 36), {"a": 1})]))))
