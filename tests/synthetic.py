"""Synthetic rasters and vector layers, written with GDAL alone."""

import numpy as np
from osgeo import gdal, gdal_array, ogr, osr

gdal.UseExceptions()

UTM = "EPSG:32650"
# 180 km from the central meridian, where UTM's scale is 1, so a pixel covers 100 m² of ground.
ORIGIN = (680_000.0, 3_400_000.0)
TRANSFORM = (ORIGIN[0], 10.0, 0.0, ORIGIN[1], 0.0, -10.0)


def reference(crs):
    result = osr.SpatialReference()
    result.SetFromUserInput(crs)
    result.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return result


def write_raster(path, values, transform=TRANSFORM, crs=UTM, nodata=None, names=(), options=(), scale=None, offset=0):
    values = np.asarray(values)
    values = values.reshape(-1, *values.shape[-2:])
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    size = values.shape[2], values.shape[1], len(values)
    with gdal.GetDriverByName("GTiff").Create(str(path), *size, kind, list(options)) as dataset:
        if transform:
            dataset.SetGeoTransform(transform)
        if crs:
            dataset.SetSpatialRef(reference(crs))
        for index, array in enumerate(values):
            band = dataset.GetRasterBand(index + 1)
            band.WriteArray(array)
            if nodata is not None:
                band.SetNoDataValue(nodata)
            if names:
                band.SetDescription(names[index])
            if scale:
                band.SetScale(scale)
                band.SetOffset(offset)
    return path


def write_features(path, rows, crs=UTM, to_crs=None, layer=None):
    """Rows are (WKT or None, {field: value}). A second call with another `layer` adds to a GeoPackage."""
    exists = layer and path.exists()
    store = ogr.Open(str(path), 1) if exists else ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    own = to_crs or crs
    table = store.CreateLayer(layer or path.stem, reference(own) if own else None, _geometry_type(rows))
    for name in rows[0][1]:
        example = next((fields[name] for _, fields in rows if fields[name] is not None), "")
        kind = {str: ogr.OFTString, float: ogr.OFTReal}.get(type(example), ogr.OFTInteger64)
        table.CreateField(ogr.FieldDefn(name, kind))
    table.StartTransaction()
    moving = osr.CoordinateTransformation(reference(crs), reference(to_crs)) if to_crs else None
    for wkt, fields in rows:
        feature = ogr.Feature(table.GetLayerDefn())
        if wkt:
            geometry = ogr.CreateGeometryFromWkt(wkt)
            if moving:
                geometry.Transform(moving)
            feature.SetGeometry(geometry)
        for name, value in fields.items():
            feature.SetField(name, value)
        table.CreateFeature(feature)
    table.CommitTransaction()
    store.Close()
    return path


def _geometry_type(rows):
    return next((ogr.CreateGeometryFromWkt(wkt).GetGeometryType() for wkt, _ in rows if wkt), ogr.wkbNone)


def box(column, row, width, height, transform=TRANSFORM):
    """A polygon given in pixels."""
    steps = (0, 0), (width, 0), (width, height), (0, height), (0, 0)
    corners = (gdal.ApplyGeoTransform(transform, column + across, row + down) for across, down in steps)
    return "POLYGON(({}))".format(",".join(f"{x} {y}" for x, y in corners))


def point(column, row, transform=TRANSFORM):
    """A pixel's centre."""
    return "POINT({} {})".format(*gdal.ApplyGeoTransform(transform, column + 0.5, row + 0.5))


def striped_scene(size=48, bands=4, seed=0, noise=8):
    """Three upright stripes of distinct spectra: (bands, size, size) int16, and each pixel's stripe (0, 1, 2)."""
    random = np.random.default_rng(seed)
    truth = np.tile(np.arange(size) * 3 // size, (size, 1))
    spectra = 400 + 150 * np.array([np.roll([0, 1, 2], band) for band in range(bands)]) + 10 * np.arange(bands)[:, None]
    return (spectra[:, truth] + random.normal(0, noise, (bands, size, size))).astype(np.int16), truth


def stripe_samples(labels=(1, 2, 3), size=48, transform=TRANSFORM):
    """Three small polygons in each stripe of `striped_scene`, with the field "class"."""
    return [
        (box(stripe * size // 3 + 3, row * size // 3 + 3, 5, 4, transform), {"class": label})
        for stripe, label in enumerate(labels)
        for row in range(3)
    ]
