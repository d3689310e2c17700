"""The public labelled sets as arrays, for the benchmarks of training."""

from dataclasses import dataclass

import numpy as np
from osgeo import gdal, ogr
from scipy import ndimage

from terrasift.methods.network.predict import predict
from terrasift.methods.network.training import train
from terrasift.progress import Progress

from .harness import data_folder

gdal.UseExceptions()

POLYGONS = {
    "rstoolbox_landsat5": ("image.tif", "training.gpkg", "class"),
    "nc_landsat7": ("image.tif", "polygons.gpkg", "id"),
    "opengeo_landsat7": ("image_1999.tif", "training.gpkg", "id"),
}
RASTERS = {
    "slovenia_s2": ("s2_2015-07-11.tif", "lulc.tif"),
    "statlog_landsat": ("image.tif", "train.tif"),
    "indian_pines": ("cube.tif", "train.tif"),
}
BLOCK = 16  # pixels along the side of a spatial block


@dataclass(frozen=True)
class Labelled:
    values: np.ndarray
    classes: np.ndarray
    groups: np.ndarray  # polygons, or connected patches of one class
    blocks: np.ndarray  # polygons, or one class within one square

    @property
    def class_count(self):
        return int(self.classes.max()) + 1

    def train(self, settings, pool):
        return train(self.values, self.classes, self.groups, self.class_count, settings, Progress(), pool)

    def accuracy(self, network):
        """In percent."""
        return 100 * np.mean(predict(network, np.ascontiguousarray(self.values.T)).classes == self.classes)


def load(name, labels=None):
    """One set; `labels` names another label raster of its folder."""
    folder = data_folder() / name
    image = gdal.Open(str(folder / (POLYGONS | RASTERS)[name][0]))
    if name in POLYGONS:
        codes, groups = _burn(image, folder / POLYGONS[name][1], POLYGONS[name][2])
        blocks = groups
    else:
        codes = gdal.Open(str(folder / (labels or RASTERS[name][1]))).ReadAsArray().astype(np.int64)
        groups = sum(ndimage.label(codes == code)[0] for code in np.unique(codes)) * 256 + codes
        rows, columns = np.indices(codes.shape) // BLOCK
        blocks = (rows * codes.shape[1] + columns) * 256 + codes
    masks = [image.GetRasterBand(band + 1).GetMaskBand().ReadAsArray() for band in range(image.RasterCount)]
    chosen = (codes > 0) & np.all(masks, axis=0)
    classes = np.unique(codes[chosen], return_inverse=True)[1].astype(np.int32)
    values = np.ascontiguousarray(image.ReadAsArray()[:, chosen].T, np.float32)
    return Labelled(values, classes, groups[chosen].astype(np.int64), blocks[chosen].astype(np.int64))


def _burn(image, path, field):
    source = ogr.Open(str(path))
    layer = source.GetLayer()
    names = {feature.GetFID(): feature[field] for feature in layer}
    codes, groups = np.zeros((2, image.RasterYSize, image.RasterXSize), np.int64)
    for fid, name in names.items():
        grid = gdal.GetDriverByName("MEM").Create("", image.RasterXSize, image.RasterYSize)
        grid.SetGeoTransform(image.GetGeoTransform())
        grid.SetProjection(image.GetProjection())
        layer.SetAttributeFilter(f"{layer.GetFIDColumn()} = {fid}")
        gdal.RasterizeLayer(grid, [1], layer, burn_values=[1])
        inside = grid.ReadAsArray() > 0
        codes[inside], groups[inside] = sorted(set(names.values())).index(name) + 1, fid
    return codes, groups
