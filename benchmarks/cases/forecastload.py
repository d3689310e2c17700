"""A grid of parcels, half of them with a plot ratio."""

import math
from pathlib import Path

import numpy as np
from osgeo import ogr, osr

from ..harness import generated

CODES = ("R2", "R21", "B1", "A3", "M1", "W1", "G1", "S1")


def inputs(pixels: int) -> dict:
    count = pixels // 1200
    return {"PARCELS": generated(f"forecastload-{count}.gpkg", lambda path: _write(path, count)), "FAR_FIELD": "far"}


def _write(path: Path, count: int) -> None:
    ogr.UseExceptions()
    random = np.random.default_rng(0)
    codes, ratios = random.choice(CODES, count).tolist(), random.uniform(-3, 3, count).round(2).tolist()
    with ogr.GetDriverByName("GPKG").CreateDataSource(str(path)) as store:
        layer = store.CreateLayer("parcels", osr.SpatialReference(osr.GetUserInputAsWKT("EPSG:32650")), ogr.wkbPolygon)
        layer.CreateFields([ogr.FieldDefn("code", ogr.OFTString), ogr.FieldDefn("far", ogr.OFTReal)])
        layer.StartTransaction()
        for place, (code, ratio) in enumerate(zip(codes, ratios, strict=True)):
            row, column = divmod(place, math.isqrt(count))
            x, y = 500_000 + 100 * column, 3_400_000 + 100 * row
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetField("code", code)
            feature.SetField("far", ratio if ratio > 0.3 else None)
            ring = f"{x} {y},{x + 90} {y},{x + 90} {y + 80},{x} {y + 80},{x} {y}"
            feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POLYGON(({ring}))"))
            layer.CreateFeature(feature)
        layer.CommitTransaction()
