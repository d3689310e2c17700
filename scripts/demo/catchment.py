"""A synthetic catchment: hills, a lake, fields that climb the valley sides, and patchy scrub."""

from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array
from scipy import ndimage

CELL = 10.0  # metres
CLASSES = ("", "farmland", "forest", "scrub", "water")
FARMLAND, FOREST, SCRUB, WATER = 1, 2, 3, 4


def layers(side: int) -> dict[str, np.ndarray]:
    """The DEM, the image (red and near infrared, reflectance × 10,000) and the land use. They repeat seamlessly."""
    random = np.random.default_rng(7)

    def noise(scale: float) -> np.ndarray:
        spectrum = ndimage.fourier_gaussian(np.fft.rfft2(random.normal(size=(side, side))), scale, side)
        field = np.fft.irfft2(spectrum, (side, side))
        return (field - field.mean()) / field.std()

    ridges = np.hypot(noise(38), 0.12)
    heights = 600 + 130 * ridges + 45 * noise(60) + ridges * (7 * noise(9) + 0.8 * noise(3))
    lake = np.percentile(heights, 2)
    heights = np.maximum(heights, lake)
    cover = np.clip(0.58 + 0.25 * noise(18) + 0.05 * noise(2), 0.02, 1)
    use = np.where(cover > 0.7, FOREST, SCRUB).astype(np.uint8)
    use[ridges + 0.3 * noise(8) < 0.4] = FARMLAND
    use[heights == lake] = WATER
    ndvi = np.where(use == WATER, -0.3, 0.05 + 0.8 * cover)
    brightness = np.where(use == WATER, 300, 1900) * (1 + 0.05 * noise(1))
    image = np.array([brightness * (1 - ndvi), brightness * (1 + ndvi)]).astype(np.uint16)
    return {"dem": heights.astype(np.float32)[None], "image": image, "land_use": use[None]}


def save(path: Path, values: np.ndarray, side: int, options: tuple[str, ...] = ("TILED=YES",)) -> Path:
    """One of the layers, repeated to fill `side` cells each way."""
    gdal.UseExceptions()
    kind, period = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype), values.shape[1]
    with gdal.GetDriverByName("GTiff").Create(str(path), side, side, len(values), kind, list(options)) as dataset:
        dataset.SetGeoTransform((660_000, CELL, 0, 3_400_000, 0, -CELL))
        dataset.SetProjection("EPSG:32648")
        strip = values.take(np.arange(side), axis=2, mode="wrap")
        for top in range(0, side, period):
            dataset.WriteArray(strip[:, : side - top], 0, top)
            dataset.FlushCache()
        if values.dtype == np.uint8:
            dataset.GetRasterBand(1).SetMetadata({f"CLASS_NAME_{n}": name for n, name in enumerate(CLASSES) if name})
    return path
