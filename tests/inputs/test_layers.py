"""Layers that are not one plain file, and what QGIS filters out of them."""

import numpy as np
import pytest
from jobs import JOBS, ON_RASTERS, assert_same
from osgeo import gdal
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterDataProvider,
    QgsRasterLayer,
    QgsVectorLayer,
)
from synthetic import box, write_features, write_raster
from variants import LIMITED, kinds, over, pixels, rows_of, with_layer


def as_vrt(old, new):
    gdal.BuildVRT(str(new.with_suffix(".vrt")), [str(old)])
    return new.with_suffix(".vrt")


def as_subdataset(old, new):
    write_raster(new, np.ones((5, 5), np.uint8))
    gdal.GetDriverByName("GTiff").CreateCopy(str(new), gdal.Open(str(old)), options=["APPEND_SUBDATASET=YES"])
    return QgsRasterLayer(f"GTIFF_DIR:2:{new}", new.stem)


def in_memory(old, new):
    gdal.Translate(f"/vsimem{new}", str(old))
    return QgsRasterLayer(f"/vsimem{new}", new.stem)


@over(*ON_RASTERS)
@kinds({"VRT": as_vrt, "subdataset": as_subdataset, "in memory": in_memory})
def test_rasters_that_are_no_plain_file(trial, kind):
    assert_same(trial.outcome(trial.rasters(kind)), trial.clean)


def second_in_geopackage(old, new):
    path, values = new.with_suffix(".gpkg"), pixels(old)
    kind = gdal.GDT_Float32 if len(values) == 1 else gdal.GDT_Byte
    for table, source in ("decoy", write_raster(new, values[:, ::-1])), (new.stem, old):
        options = [f"RASTER_TABLE={table}", "APPEND_SUBDATASET=YES", *["TILE_FORMAT=PNG"] * (len(values) > 1)]
        gdal.Translate(str(path), str(source), format="GPKG", outputType=kind, creationOptions=options)
    return QgsRasterLayer(f"GPKG:{path}:{new.stem}", new.stem)


def in_netcdf(old, new):
    gdal.Translate(str(new.with_suffix(".nc")), str(write_raster(new, [pixels(old)[0, ::-1], pixels(old)[0]])))
    return QgsRasterLayer(f'NETCDF:"{new.with_suffix(".nc")}":Band2', new.stem)


def calculated(old, new):
    """The raster calculator's on-the-fly layer, which GDAL cannot open."""
    source, given = QgsRasterLayer(str(old)), QgsRasterDataProvider.VirtualRasterInputLayers()
    given.name, given.uri, given.provider = "a", str(old), "gdal"
    recipe = QgsRasterDataProvider.VirtualRasterParameters()
    recipe.crs, recipe.extent, recipe.width, recipe.height = (
        source.crs(),
        source.extent(),
        source.width(),
        source.height(),
    )
    recipe.formula, recipe.rInputLayers = '"a@1"', [given]
    return QgsRasterLayer(QgsRasterDataProvider.encodeVirtualRasterProviderUri(recipe), new.stem, "virtualraster")


@over("accuracy", "erosion", "minerules")
@kinds({"GeoPackage": second_in_geopackage, "netCDF": in_netcdf, "calculated": calculated})
def test_single_bands_in_containers(trial, kind):
    assert_same(trial.outcome(trial.rasters(kind)), trial.clean)


@over("digitiseplan", "assessquality")
def test_a_picture_as_the_second_layer_of_a_geopackage(trial):
    assert_same(trial.outcome(trial.rasters(second_in_geopackage)), trial.clean)


def as_scratch_layer(old, new):
    layer = QgsVectorLayer(str(old), old.stem).materialize(QgsFeatureRequest())
    assert layer.providerType() == "memory"
    return layer


def as_second_layer(old, new):
    write_features(new, [(box(0, 0, 3, 3), {"other": 1})], layer="decoy")
    return f"{write_features(new, rows_of(old), layer=old.stem)}|layername={old.stem}"


def with_strays(old, new):
    """A feature over the whole scene, which would change every result, and then the true ones."""
    rows = rows_of(old)
    layer = QgsVectorLayer(str(write_features(new, [(box(-1, -1, 200, 200), rows[-1][1]), *rows])), new.stem)
    QgsProject.instance().addMapLayer(layer)
    return layer


def filtered(old, new):
    layer = with_strays(old, new)
    layer.setSubsetString("fid > 1")
    return layer


def selected(old, new):
    layer = with_strays(old, new)
    layer.selectByExpression("fid > 1")
    return QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)


@over(*JOBS)
def test_scratch_layers_second_layers_filters_and_selections(trial, qgis_new_project):
    job = trial.job
    if trial.name in LIMITED:
        job = with_layer(job, "MASK", trial.layer("mask", [(box(0, 0, 48, 36), {"id": 1})]))
    expected = trial.outcome(job)
    for change in as_scratch_layer, as_second_layer, filtered, selected:
        assert_same(trial.outcome(trial.layers(change, job)), expected)


@over("classify", "accuracy", "bandsensitivity", "minerules_features", "forecastload", "digitiseplan", "assessquality")
def test_a_filter_that_leaves_nothing_is_refused(trial, qgis_new_project):
    def emptied(old, new):
        layer = with_strays(old, new)
        layer.setSubsetString("fid < 0")
        return layer

    refusal = trial.refusal(trial.layers(emptied))
    assert f"“{trial.job.inputs[trial.job.layers[0]].stem}”" in refusal and "filter" in refusal


@over("accuracy")
@pytest.mark.parametrize("name_of_field", ["class", "CLASS"])
def test_edits_that_are_not_yet_saved_count(trial, name_of_field):
    layer = QgsVectorLayer(str(trial.layer("samples", rows_of(trial.job.inputs["SAMPLES"]))), "samples")
    layer.startEditing()
    layer.deleteFeature(1)  # the one polygon that the map gets wrong
    assert trial.outcome(trial.job.given(SAMPLES=layer, FIELD=name_of_field))["OVERALL_ACCURACY"] == 1
    layer.rollBack()
