"""Users' labels are never markup, a formula, a template or mathematics."""

import csv
import html
import zipfile
from xml.etree import ElementTree

import pytest
from jobs import JOBS
from osgeo import gdal
from qgis.core import QgsRasterLayer, QgsVectorLayer
from synthetic import stripe_samples, write_features

MARKUP = "<script>x</script>'\"&{0}$\\a^$"
FORMULA = "=1+1"
LABELS = MARKUP, FORMULA, "@SUM(A1)"


def replace_cells(path, changes):
    rows = [[changes.get(cell, cell) for cell in row] for row in csv.reader(path.read_text().splitlines())]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def labelled(job, folder):
    """The job with the labels wherever it takes text."""
    if "SAMPLES" in job.inputs:
        job = job.given(SAMPLES=write_features(folder / "named.gpkg", stripe_samples(LABELS)))
    if job.algorithm in ("accuracy", "fuzzycluster", "bandsensitivity"):
        with gdal.Open(str(job.inputs[job.rasters[0]]), gdal.GA_Update) as dataset:
            dataset.GetRasterBand(1).SetMetadata({f"CLASS_NAME_{n}": label for n, label in enumerate(LABELS, 1)})
            for number, label in zip(range(dataset.RasterCount), LABELS, strict=False):
                dataset.GetRasterBand(number + 1).SetDescription(label)
    if job.algorithm in ("erosion", "bandsensitivity"):  # whose reports may have labels in pictures alone
        job = job.given(**{job.rasters[0]: QgsRasterLayer(str(job.inputs[job.rasters[0]]), MARKUP)})
    if job.algorithm == "assessquality":
        sheet = str(job.inputs["RASTERS"][0])
        job = job.given(RASTERS=[QgsRasterLayer(sheet, MARKUP), QgsRasterLayer(sheet, FORMULA)])
    for table in job.tables:
        words = {"steep": MARKUP, "flat": FORMULA, "homes": MARKUP, "shops": FORMULA, "sheet": MARKUP}
        replace_cells(job.inputs[table], words)
    return job


@pytest.mark.parametrize("name", [name for name in JOBS if name != "applymodel"])
def test_in_reports_styles_and_csv(job, tmp_path):
    job, out = labelled(job, tmp_path), tmp_path / "out"
    layers = job.outputs(out)
    tables = {key: path.with_suffix(".csv") for key, path in layers.items() if path.suffix == ".gpkg"}
    results = job.run(out, report=True)
    page = (out / "report.html").read_text("utf-8")
    assert page.count("<script>") == 1 and MARKUP in html.unescape(page)
    for sidecar in *out.glob("*.qml"), *out.glob("*.xml"):
        assert not ElementTree.parse(sidecar).findall(".//script")
    if job.algorithm == "digitiseplan":
        layer = QgsVectorLayer(results["OUTPUT"])
        assert f"R2 {MARKUP}" in [category.label() for category in layer.renderer().categories()]

    job.run(out, **tables)
    cells = [cell for path in tables.values() for row in csv.reader(path.open(encoding="utf-8-sig")) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    if job.algorithm not in ("classify", "erosion", "minerules"):
        assert f"'{FORMULA}" in cells


@pytest.mark.parametrize("ending", [".xlsx", ".ods"])
@pytest.mark.parametrize("name", ["forecastload"])
def test_in_workbooks(job, tmp_path, ending):
    first = labelled(job, tmp_path).run(tmp_path, INDEX_TABLE=f"indices{ending}")
    with zipfile.ZipFile(first["INDEX_TABLE"]) as book:
        parts = [ElementTree.fromstring(book.read(part)) for part in book.namelist() if part.endswith(".xml")]
    nodes = [node for part in parts for node in part.iter()]
    assert {MARKUP, FORMULA} <= {node.text for node in nodes}
    assert not [node for node in nodes if node.tag.endswith("}f") or any("}formula" in key for key in node.attrib)]
    assert job.run(tmp_path, INDICES=first["INDEX_TABLE"])["TOTAL_MID_KW"] == first["TOTAL_MID_KW"]
