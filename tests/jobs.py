"""A tiny job for each algorithm, on synthetic files, and its results as values that can be compared.

job = make_job("erosion", tmp_path / "in")            # needs the `provider` fixture
clean = job.outcome(tmp_path / "clean")
assert_same(job.given(DEM=other).outcome(tmp_path / "other"), clean)
"""

import functools
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsApplication
from running import read_rows, run_algorithm
from scipy.ndimage import gaussian_filter
from synthetic import box, stripe_samples, striped_scene, write_features, write_raster

SIDE = 48  # of every raster but the plan and the orthoimage
PLAN_COLOURS = {"R2": (255, 212, 0), "B1": (255, 0, 0), "G1": (0, 176, 80)}
_ENDINGS = {"rasterDestination": ".tif", "sink": ".gpkg"}
_FILES = {"REPORT": ".html", "MODEL": ".json"}


@dataclass(frozen=True)
class Job:
    algorithm: str
    inputs: dict  # a file is a Path, and several rasters are a list of them
    rasters: tuple = ()  # the names of the inputs of each kind; the first raster sets the grid
    layers: tuple = ()
    tables: tuple = ()  # CSV files
    skipped: tuple = ()  # outputs that these inputs cannot give

    def given(self, **changes):
        """The job with other inputs. None takes one away."""
        return replace(
            self, inputs={name: value for name, value in (self.inputs | changes).items() if value is not None}
        )

    def outputs(self, folder, report=False):
        """A path for every output. The report costs more than all the rest, so it comes only on request."""
        algorithm = QgsApplication.processingRegistry().algorithmById(f"terrasift:{self.algorithm}")
        return {
            each.name(): folder / (each.name().lower() + (_ENDINGS.get(each.type()) or _FILES[each.name()]))
            for each in algorithm.destinationParameterDefinitions()
            if each.name() not in self.skipped and (report or each.name() != "REPORT")
        }

    def run(self, folder, report=False, feedback=None, threads=2, **changes):
        """QGIS's results, with the log. `changes` may name inputs and outputs."""
        folder.mkdir(parents=True, exist_ok=True)
        parameters = self.inputs | self.outputs(folder, report) | changes
        return run_algorithm(folder, self.algorithm, feedback, threads, **parameters)

    def outcome(self, folder, **options):
        return read_results(self.run(folder, **options))


class Outcome(dict):
    """By output: a raster as floats with NaN for nodata, a table as rows, or the value itself."""

    log = ""
    files = None


def read_results(results):
    """The report and the model are left out, since they name the inputs. Their paths are in `files`."""
    outcome = Outcome({name: _read(value) for name, value in results.items() if name not in _FILES})
    outcome.log, outcome.files = results.log, dict(results)
    return outcome


def _read(value):
    if str(value).endswith(".tif"):
        return read_values(value)
    if ".gpkg" in str(value):
        return [_plain(row) for row in read_rows(value)]
    return value


def read_values(path):
    with gdal.Open(str(path)) as dataset:
        bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        stored = [np.where(band.GetMaskBand().ReadAsArray(), band.ReadAsArray(), np.nan) for band in bands]
        return np.array(
            [each * (band.GetScale() or 1) + (band.GetOffset() or 0) for each, band in zip(stored, bands, strict=True)]
        )


def _plain(row):
    row.pop("fid", None)
    if shape := row.pop("geometry", None):
        row["x"], row["y"], row["right"], row["top"] = shape.boundingBox().toRectF().getCoords()
        row["shape_area"] = shape.area()
    return row


def assert_same(found, expected, tolerance=1e-6, but=()):
    """`but` names outputs and columns that may differ."""
    assert found.keys() - set(but) == expected.keys() - set(but)
    for name in expected.keys() - set(but):
        if isinstance(expected[name], np.ndarray):
            np.testing.assert_allclose(found[name], expected[name], tolerance, tolerance, err_msg=name)
        elif isinstance(expected[name], list):
            rows = [
                [{key: row[key] for key in row if key not in but} for row in each[name]] for each in (found, expected)
            ]
            assert len(rows[0]) == len(rows[1]), (name, *rows)
            for row, other in zip(*rows, strict=True):
                assert row == pytest.approx(other, tolerance, tolerance), (name, row, other)
        else:
            assert found[name] == pytest.approx(expected[name], tolerance, tolerance), name


def _table(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def _scene(folder):
    return write_raster(folder / "scene.tif", striped_scene()[0])


def _samples(folder):
    return {"SAMPLES": write_features(folder / "samples.gpkg", stripe_samples()), "FIELD": "class"}


def _classify(folder):
    return Job("classify", {"INPUT": _scene(folder), **_samples(folder), "OPTIMISER": 2}, ("INPUT",), ("SAMPLES",))


@functools.cache
def _model():
    with tempfile.TemporaryDirectory() as folder:
        return Path(_classify(Path(folder)).run(Path(folder))["MODEL"]).read_text(encoding="utf-8")


def _applymodel(folder):
    return Job("applymodel", {"INPUT": _scene(folder), "MODEL": _table(folder / "model.json", _model())}, ("INPUT",))


def _accuracy(folder):
    classes = (striped_scene()[1] + 1).astype(np.uint8)
    classes[:5, :10] = 2  # 10 of the 180 sample pixels
    return Job(
        "accuracy", {"INPUT": write_raster(folder / "map.tif", classes), **_samples(folder)}, ("INPUT",), ("SAMPLES",)
    )


def _bandsensitivity(folder):
    inputs = {"INPUT": _scene(folder), **_samples(folder), "RUNS": 2, "OPTIMISER": 2}
    return Job("bandsensitivity", inputs, ("INPUT",), ("SAMPLES",))


def _fuzzycluster(folder):
    rows = "1,400,710,570,430\n2,550,410,720,580\n3,700,560,420,730\n"
    start = _table(folder / "start.csv", "cluster,blue,green,red,nir\n" + rows)
    return Job("fuzzycluster", {"INPUT": _scene(folder), "CLUSTERS": 3, "START": start}, ("INPUT",), (), ("START",))


def _erosion(folder):
    """A valley side that steepens eastwards, with farmland on its northern half."""
    rows, columns = np.indices((SIDE, SIDE))
    inputs = {
        "DEM": write_raster(folder / "dem.tif", (100 + columns**2 / 16 + rows).astype(np.float32)),
        "COVER_INPUT": write_raster(folder / "cover.tif", (3 + 2 * rows).astype(np.uint8)),
        "LAND_USE": write_raster(folder / "use.tif", (1 + rows // 24).astype(np.uint8)),
        "FACTORS": _table(folder / "factors.csv", "class,c,p\n1,0.25,0.5\n2,0.02,1\n"),
    }
    settings = {"FARM_CLASSES": "1", "R": 4000, "K": 0.03}
    return Job("erosion", inputs | settings, ("DEM", "COVER_INPUT", "LAND_USE"), (), ("FACTORS",))


def _rule_attributes(side):
    """Steep farmland is eroded, and a tenth of the rest."""
    random = np.random.default_rng(0)
    slope, farm = random.integers(0, 160, (side, side)) / 4, random.integers(1, 3, (side, side))
    eroded = ((slope >= 25) & (farm == 2)) | (random.random((side, side)) < 0.1)
    return {"slope": slope.astype(np.float32), "farm": farm.astype(np.uint8), "eroded": (eroded + 1).astype(np.uint8)}


def _rule_classes(folder):
    return _table(
        folder / "classes.csv", "attribute,from,to,label\nslope,0,12.5,flat\nslope,12.5,25,sloping\nslope,25,40,steep\n"
    )


def _minerules(folder):
    layers = [write_raster(folder / f"{name}.tif", values) for name, values in _rule_attributes(SIDE).items()]
    inputs = {"LAYERS": layers, "CLASSES": _rule_classes(folder)}
    return Job("minerules", inputs, ("LAYERS",), (), ("CLASSES",), ("MATCHES",))


def _minerules_features(folder):
    attributes = _rule_attributes(12)
    plots = [
        (box(4 * column, 4 * row, 4, 4), {name: values[row, column].item() for name, values in attributes.items()})
        for row, column in np.ndindex(12, 12)
    ]
    inputs = {"FEATURES": write_features(folder / "plots.gpkg", plots), "FIELDS": list(attributes)}
    return Job("minerules", inputs | {"CLASSES": _rule_classes(folder)}, (), ("FEATURES",), ("CLASSES",), ("MAP",))


def _forecastload(folder):
    uses = ("R2", 2.0), ("B1", 3.5), ("G1", None), ("R2", 1.0)
    parcels = [(box(12 * place, 0, 10, 10), {"code": code, "far": far}) for place, (code, far) in enumerate(uses)]
    rows = "R2,homes,floor,30,50,70,0.4,1.5\nB1,shops,floor,60,100,150,0.8,2\nG1,parks,land,1,2,3,1,\n"
    inputs = {
        "PARCELS": write_features(folder / "parcels.gpkg", parcels),
        "FAR_FIELD": "far",
        "INDICES": _table(folder / "indices.csv", "code,name,basis,low,mid,high,coincidence,far\n" + rows),
    }
    return Job("forecastload", inputs, (), ("PARCELS",), ("INDICES",))


def _digitiseplan(folder):
    """Six parcels of 32 by 44 pixels on white paper."""
    sheet, colours = np.full((3, 144, 144), 255, np.uint8), list(PLAN_COLOURS.values())
    for row, column in np.ndindex(2, 3):
        top, left = 24 + 52 * row, 16 + 40 * column
        sheet[:, top : top + 44, left : left + 32] = np.reshape(colours[(row + column) % 3], (3, 1, 1))
    inputs = {
        "INPUT": write_raster(folder / "plan.tif", sheet),
        "LEGEND": _table(
            folder / "legend.csv", "code,name,color\nR2,homes,#ffd400\nB1,shops,#ff0000\nG1,parks,#00b050\n"
        ),
        "BOUNDARY": write_features(folder / "boundary.gpkg", [(box(8, 16, 128, 112), {"name": "plan"})]),
    }
    return Job("digitiseplan", inputs, ("INPUT",), ("BOUNDARY",), ("LEGEND",))


def _assessquality(folder):
    """One sheet of sharp-edged fields, with a hole."""
    random = np.random.default_rng(0)
    fields = np.kron(random.uniform(40, 200, (12, 12)), np.ones((12, 12))) + random.normal(0, 4, (3, 144, 144))
    sheet = gaussian_filter(fields, (0, 0.6, 0.6)).astype(np.uint8)
    sheet[:, 60:80, 60:90] = 0
    weights = "image,0.6,tone,0.25\nimage,0.6,sharpness,0.5\nimage,0.6,resolution,0.25\n"
    weights += "data,0.4,extent,0.75\ndata,0.4,currency,0.25\n"
    inputs = {
        "RASTERS": [write_raster(folder / "sheet.tif", sheet)],
        "SHEETS": write_features(folder / "index.gpkg", [(box(0, 0, 144, 144), {"name": "sheet"})]),
        "SCORES": _table(folder / "scores.csv", "product,indicator,score\nsheet,currency,82.5\nsheet,tone,91\n"),
        "WEIGHTS": _table(folder / "weights.csv", "group,group_weight,indicator,weight\n" + weights),
        "RESOLUTION": 10,
    }
    return Job("assessquality", inputs, ("RASTERS",), ("SHEETS",), ("SCORES", "WEIGHTS"))


_MAKERS = {
    "classify": _classify,
    "applymodel": _applymodel,
    "accuracy": _accuracy,
    "bandsensitivity": _bandsensitivity,
    "fuzzycluster": _fuzzycluster,
    "erosion": _erosion,
    "minerules": _minerules,
    "minerules_features": _minerules_features,
    "forecastload": _forecastload,
    "digitiseplan": _digitiseplan,
    "assessquality": _assessquality,
}
JOBS = tuple(_MAKERS)  # the ten algorithms, and rule mining once more on features
ON_RASTERS = tuple(name for name in JOBS if name not in ("minerules_features", "forecastload"))


def make_job(name, folder):
    """Writes the inputs of one of JOBS into the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    return _MAKERS[name](folder)
