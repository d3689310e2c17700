"""Changing a job's files. A changed file keeps its name, in a new folder, since results quote the names."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from jobs import ON_RASTERS, SIDE, Job, Outcome
from osgeo import gdal, ogr
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsRasterRange
from synthetic import write_features, write_raster

ON_SCENES = "classify", "applymodel", "bandsensitivity", "fuzzycluster"
ON_SAMPLES = "classify", "accuracy", "bandsensitivity"
ON_PICTURES = "digitiseplan", "assessquality"
LIMITED = tuple(name for name in ON_RASTERS if name not in ON_PICTURES)  # these take MASK and EXCLUDE
PLACES = "x", "y", "right", "top", "shape_area"  # the columns that `jobs` makes of a geometry


def over(*names):
    return pytest.mark.parametrize("name", names)


def kinds(table):
    return pytest.mark.parametrize("kind", table.values(), ids=table.keys())


@dataclass
class Trial:
    name: str
    job: Job
    clean: Outcome
    root: Path
    count: object

    def path(self, name):
        folder = self.root / str(next(self.count))
        folder.mkdir()
        return folder / name

    def outcome(self, job, **options):
        return job.outcome(self.path("out"), **options)

    def refusal(self, job, **options):
        with pytest.raises(QgsProcessingException) as caught:
            self.outcome(job, **options)
        assert "Traceback" not in str(caught.value) and "errors executing" not in str(caught.value)
        return str(caught.value)

    def raster(self, name, values, *arguments, **options):
        return write_raster(self.path(f"{name}.tif"), values, *arguments, **options)

    def layer(self, name, rows, **options):
        return write_features(self.path(f"{name}.gpkg"), rows, **options)

    def rasters(self, change, job=None, chosen=slice(None)):
        """`change(old path, new path)` makes what replaces each of the chosen rasters."""
        job = job or self.job
        changed = {path: change(path, self.path(path.name)) for path in rasters_of(job)[chosen]}
        inputs = {name: job.inputs[name] for name in job.rasters}
        for name, value in inputs.items():
            inputs[name] = [changed.get(p, p) for p in value] if isinstance(value, list) else changed.get(value, value)
        return job.given(**inputs)

    def first_raster(self, change, job=None):
        return self.rasters(change, job, slice(1))

    def layers(self, change, job=None):
        job = job or self.job
        return job.given(**{name: change(job.inputs[name], self.path(job.inputs[name].name)) for name in job.layers})


def rasters_of(job):
    given = (job.inputs[name] for name in job.rasters)
    return [path for value in given for path in (value if isinstance(value, list) else [value])]


def with_raster(job, name, path):
    return replace(job.given(**{name: path}), rasters=(*job.rasters, name))


def with_layer(job, name, path):
    return replace(job.given(**{name: path}), layers=(*job.layers, name))


def pixels(path):
    with gdal.Open(str(path)) as dataset:
        return dataset.ReadAsArray().reshape(-1, dataset.RasterYSize, dataset.RasterXSize)


def rows_of(path):
    """As `write_features` takes them."""
    with ogr.Open(str(path)) as store:
        return [(feature.GetGeometryRef().ExportToWkt(), feature.items()) for feature in store.GetLayer(0)]


def maps(outcome):
    return {name: value for name, value in outcome.items() if isinstance(value, np.ndarray)}


def corner(side=SIDE):
    """A part of the north-west that cuts two sample polygons, and covers one parcel of the plan."""
    part = np.zeros((side, side), bool)
    part[side // 8 : side * 23 // 48, side // 12 : side * 17 // 48] = True
    return part


def with_nodata_property(path, value):
    """The layer, with an additional nodata value as its properties dialog sets it."""
    layer = QgsRasterLayer(str(path), path.stem)
    for band in range(layer.bandCount()):
        layer.dataProvider().setUserNoDataValue(band + 1, [QgsRasterRange(value, value)])
    return layer


def with_roles(path, *roles):
    with gdal.Open(str(path), gdal.GA_Update) as dataset:
        for number, role in enumerate(roles, 1):
            dataset.GetRasterBand(number).SetColorInterpretation(gdal.GetColorInterpretationByName(role))
    return path
