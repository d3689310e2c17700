"""Synthetic multispectral scenes of square fields, with sample polygons, in the forms that users store them in."""

import math

import numpy as np
from osgeo import gdal, gdal_array, ogr, osr

from .harness import generated

gdal.UseExceptions()

CLASSES = 8
FIELD = 64  # pixels along a field's side
TRANSFORM = (500_000.0, 10.0, 0.0, 3_500_000.0, 0.0, -10.0)
CRS = "EPSG:32650"
TILED = ("TILED=YES",)


def side_of(pixels):
    return round(math.sqrt(pixels))


def field_classes(side):
    fields = -(-side // FIELD)
    return np.random.default_rng(0).integers(CLASSES, size=(fields, fields), dtype=np.uint8)


def scene(pixels, bands=7, dtype="uint16", options=TILED):
    """Each class has a spectrum, each field strays from it, and each pixel from its field: classes overlap a little."""

    def write(path):
        side, random = side_of(pixels), np.random.default_rng(1)
        classes = field_classes(side)
        spectra = random.uniform(1000, 2500, (bands, CLASSES))
        noise = random.normal(0, 170, (bands, FIELD, 2 * side)).astype(np.int16)
        with _create(path, side, bands, dtype, options) as dataset:
            for row, strip in enumerate(classes):
                means = (spectra[:, strip] + random.normal(0, 90, (bands, len(strip)))).astype(np.int16)
                start, height = random.integers(side), min(FIELD, side - row * FIELD)
                values = means.repeat(FIELD, axis=1)[:, None, :side] + noise[:, :height, start : start + side]
                dataset.WriteArray(np.maximum(values, 1).astype(dtype), 0, row * FIELD)

    return generated(f"scene-{pixels}-{bands}-{dtype}-{'-'.join(options)}.tif", write)


def class_map(pixels):
    def write(path):
        side = side_of(pixels)
        with _create(path, side, 1, "uint8", (*TILED, "COMPRESS=DEFLATE")) as dataset:
            dataset.WriteArray((field_classes(side) + 1).repeat(FIELD, 0).repeat(FIELD, 1)[:side, :side])

    return generated(f"classes-{pixels}.tif", write)


def in_degrees(pixels):
    """One band over the same ground, which has to be warped back."""
    source = scene(pixels, 1)
    return generated(
        f"degrees-{pixels}.tif",
        lambda path: gdal.Warp(str(path), str(source), dstSRS="EPSG:4326", creationOptions=list(TILED), dstNodata=0),
    )


def samples(pixels, count=48, size=10):
    """Squares of `size` pixels, each inside one field, with its class in "class"."""

    def write(path):
        side, across = side_of(pixels), FIELD // size
        classes, fields = field_classes(side), side // FIELD
        places = np.random.default_rng(2).choice((fields * across) ** 2, count, replace=False)
        with ogr.GetDriverByName("GPKG").CreateDataSource(str(path)) as store:
            layer = store.CreateLayer("samples", _reference(), ogr.wkbPolygon)
            layer.CreateField(ogr.FieldDefn("class", ogr.OFTInteger))
            layer.StartTransaction()
            for place in places.tolist():
                (row, down), (column, along) = (divmod(each, across) for each in divmod(place, fields * across))
                left, top = column * FIELD + along * size, row * FIELD + down * size
                steps = (0, 0), (size, 0), (size, size), (0, size), (0, 0)
                ring = ",".join("{} {}".format(*gdal.ApplyGeoTransform(TRANSFORM, left + x, top + y)) for x, y in steps)
                feature = ogr.Feature(layer.GetLayerDefn())
                feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POLYGON(({ring}))"))
                feature.SetField(0, int(classes[row, column]) + 1)
                layer.CreateFeature(feature)
            layer.CommitTransaction()

    return generated(f"samples-{pixels}-{count}-{size}.gpkg", write)


def _reference():
    reference = osr.SpatialReference()
    reference.SetFromUserInput(CRS)
    return reference


def _create(path, side, bands, dtype, options):
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(np.dtype(dtype))
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), side, side, bands, kind, [*options, "BIGTIFF=IF_SAFER"])
    dataset.SetGeoTransform(TRANSFORM)
    dataset.SetSpatialRef(_reference())
    return dataset
