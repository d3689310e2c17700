"""A full disk, a file that was cut short, and places that must not or cannot be written."""

import contextlib
import os
import resource
from pathlib import Path

import pytest
from aftermath import contents, earlier_outputs, refused
from jobs import JOBS, ON_RASTERS, assert_same, make_job
from osgeo import gdal
from running import Feedback, read_rows

from terrasift.geodata.staging import Staging

WITH_LAYERS = [name for name in JOBS if name not in ("applymodel", "fuzzycluster", "erosion", "minerules")]
UNWRITTEN = "could not be written.*Earlier files are unharmed"


@contextlib.contextmanager
def disk_full_at(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def first(value):
    return value[0] if isinstance(value, list) else value


def cut_short(path, share):
    os.truncate(path, int(path.stat().st_size * share))


def test_a_full_disk(job, clean, name, tmp_path):
    largest = max(os.path.getsize(path) for path in clean(name).files.values() if os.path.isfile(str(path)))
    out = earlier_outputs(job, tmp_path / "out")
    for size in 2000, largest * 2 // 3, largest - 1:
        with refused(UNWRITTEN, tmp_path), disk_full_at(size):
            job.run(out)


@pytest.mark.parametrize("ending", [".shp", ".csv", ".xlsx", ".geojson", ".fgb"])
@pytest.mark.parametrize("name", ["forecastload"])
def test_a_full_disk_under_any_file_of_any_format(job, tmp_path, ending):
    given = {"OUTPUT": f"loads{ending}", "SUMMARY": None, "INDEX_TABLE": None}
    assert len(read_rows(job.run(tmp_path / "out", **given)["OUTPUT"])) == 4
    for size in {path.stat().st_size for path in (tmp_path / "out").iterdir()}:
        with refused(UNWRITTEN, tmp_path), disk_full_at(size - 1):
            job.run(tmp_path / "out", **given)


@pytest.mark.parametrize(("name", "size"), [("applymodel", 12_000), ("forecastload", 90_000)])
def test_a_disk_that_has_room_again_by_the_end(job, clean, name, tmp_path, monkeypatch, size):
    clean(name)
    monkeypatch.setattr(Staging, "require_room", lambda _: None)
    with refused(UNWRITTEN, earlier_outputs(job, tmp_path / "out")), disk_full_at(size):
        job.run(tmp_path / "out")


@pytest.mark.parametrize("name", ON_RASTERS)
def test_a_raster_that_was_cut_short(job, tmp_path):
    out = earlier_outputs(job, tmp_path / "out")
    for parameter in job.rasters:
        path = first(job.inputs[parameter])
        whole = path.read_bytes()
        gdal.Translate(str(tmp_path / "copy.tif"), str(path))  # with its directory first, so that it still opens
        path.write_bytes((tmp_path / "copy.tif").read_bytes()[:-200])
        with refused(f"“{path.stem}” cannot be read.*cut short", tmp_path):
            job.run(out)
        path.write_bytes(whole)


@pytest.mark.parametrize("ending", [".shp", ".dbf"])
@pytest.mark.parametrize("name", WITH_LAYERS)
def test_a_shapefile_that_was_cut_short(job, tmp_path, ending):
    path = tmp_path / "in" / "short.shp"
    gdal.VectorTranslate(str(path), str(job.inputs[job.layers[0]]))
    cut_short(path.with_suffix(ending), 0.95)
    with refused("“short” cannot be read.*cut short", earlier_outputs(job, tmp_path / "out"), tmp_path):
        job.run(tmp_path / "out", **{job.layers[0]: path})


def test_an_output_on_an_input_is_refused(job, tmp_path):
    outputs = job.outputs(tmp_path / "out", report=True)
    (tmp_path / "out").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "in")
    for parameter, value in job.inputs.items():
        if isinstance(path := first(value), Path):
            output = next((key for key, own in outputs.items() if own.suffix == path.suffix), [*outputs][-1])
            with refused(f"{output} would overwrite “{path.name}”, which is also {parameter}", tmp_path):
                job.run(tmp_path / "out", **{output: tmp_path / "link" / path.name})


@pytest.mark.parametrize("name", ["forecastload"])
def test_an_output_on_part_of_an_input_or_on_another_output_is_refused(job, tmp_path):
    gdal.VectorTranslate(str(tmp_path / "plots.shp"), str(job.inputs["PARCELS"]))
    for given, output in ("plots.shp", "plots.dbf"), ("plots.dbf", "plots.shp"):
        with refused("which is also PARCELS", tmp_path):
            job.run(tmp_path, PARCELS=tmp_path / given, AREA_FIELD="far", SUMMARY=output)
    with refused("which is also PARCELS", tmp_path):
        job.run(tmp_path, OUTPUT=f"ogr:dbname='{job.inputs['PARCELS']}' table=\"parcels\" (geom)")
    with refused("which is also OUTPUT", tmp_path):
        job.run(tmp_path, OUTPUT="both.gpkg", SUMMARY="both.gpkg")


@pytest.mark.parametrize("name", ["applymodel"])
def test_an_output_on_a_file_behind_a_vrt_is_refused(job, tmp_path):
    inner, outer = tmp_path / "inner.vrt", tmp_path / "outer.vrt"  # QGIS may store its statistics in these
    gdal.BuildVRT(str(inner), [str(job.inputs["INPUT"])]).Close()
    gdal.BuildVRT(str(outer), [str(inner)]).Close()
    with refused("would overwrite “scene.tif”, which is also INPUT", tmp_path / "in"):
        job.run(tmp_path, INPUT=outer, OUTPUT=job.inputs["INPUT"])


@pytest.mark.parametrize("name", ["applymodel"])
def test_no_output_is_replaced_unless_all_can_be(job, tmp_path):
    out, feedback = earlier_outputs(job, tmp_path / "out"), Feedback()
    (out / "probabilities.tif").unlink()
    feedback.progressChanged.connect(lambda _: (out / "probabilities.tif").mkdir(exist_ok=True))
    with pytest.raises(Exception, match=r"probabilities\.tif is a folder"):
        job.run(out, feedback=feedback)
    assert set(contents(out).values()) == {b"an earlier result", False}


def test_chinese_paths_with_spaces(name, clean, tmp_path):
    folder = tmp_path / "土地 利用 ü [1] 50%"
    job = make_job(name, folder / "in")
    outputs = {key: path.with_stem(f"{path.stem} 图 ü") for key, path in job.outputs(folder).items()}
    assert_same(job.outcome(folder, **outputs), clean(name))
    assert not list(folder.glob(".*"))
