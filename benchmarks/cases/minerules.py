"""Eight related layers of five classes in patches, or as many fields."""

import math
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr, osr

from ..harness import generated

LAYERS, CLASSES, PATCH, ROWS = 8, 5, 8, 256
UTM = 32650


def _classes(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    common, noise = (
        random.integers(0, CLASSES, shape, np.uint8),
        random.integers(0, CLASSES, (LAYERS, *shape), np.uint8),
    )
    return np.where(random.random(noise.shape) < 0.6, common, noise)


def _write_raster(side: int, path: Path) -> None:
    random, options = np.random.default_rng(0), ["TILED=YES", "INTERLEAVE=BAND", "PHOTOMETRIC=MINISBLACK"]
    with (
        gdal.ExceptionMgr(),
        gdal.GetDriverByName("GTiff").Create(str(path), side, side, LAYERS, gdal.GDT_Byte, options) as out,
    ):
        out.SetGeoTransform((500_000, 10, 0, 3_400_000, 0, -10))
        out.SetProjection(f"EPSG:{UTM}")
        for top in range(0, side, ROWS):
            patches = _classes(random, (ROWS // PATCH, -(-side // PATCH)))
            out.WriteArray(patches.repeat(PATCH, 1).repeat(PATCH, 2)[:, : side - top, :side], 0, top)
            out.FlushCache()


def _write_points(count: int, path: Path) -> None:
    random, reference = np.random.default_rng(0), osr.SpatialReference(epsg=UTM)
    with ogr.ExceptionMgr(), ogr.GetDriverByName("GPKG").CreateDataSource(str(path)) as store:
        layer = store.CreateLayer("points", reference, ogr.wkbPoint)
        for index in range(LAYERS):
            layer.CreateField(ogr.FieldDefn(f"field{index}", ogr.OFTInteger))
        layer.StartTransaction()
        for values, (x, y) in zip(_classes(random, (count,)).T.tolist(), random.random((count, 2)) * 1e4, strict=True):
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POINT({500_000 + x} {3_400_000 + y})"))
            for index, value in enumerate(values):
                feature.SetField(index, value)
            layer.CreateFeature(feature)
        layer.CommitTransaction()


def inputs(pixels: int) -> dict:
    side = math.isqrt(pixels)
    return {"LAYERS": [generated(f"rules-{side}.tif", partial(_write_raster, side))]}


def features(pixels: int) -> dict:
    count = pixels // 1200
    path = generated(f"rules-{count}.gpkg", partial(_write_points, count))
    return {"FEATURES": path, "FIELDS": [f"field{index}" for index in range(LAYERS)]}


VARIANTS = {"100,000 features": partial(features, 120_000_000)}
