"""A synthetic orthoimage of farmland, and the ways in which a sheet of it can be damaged."""

import functools
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array
from scipy import ndimage

CRS, PIXEL, ORIGIN = "EPSG:32650", 0.5, (680_000.0, 3_400_000.0)
_CROPS = np.array([(104, 124, 84), (126, 138, 98), (158, 146, 118), (88, 112, 78), (142, 128, 106), (146, 150, 110)])


@functools.cache
def landscape(height: int, width: int, seed: int = 0) -> np.ndarray:
    """(3, height, width) bytes: fields, tracks, woods with their shadows, and ponds."""
    random = np.random.default_rng(seed)

    def noise(grain: float) -> np.ndarray:
        thinning = max(1, int(grain / 3))
        rough = random.standard_normal((height // thinning + 2, width // thinning + 2), np.float32)
        smooth = ndimage.gaussian_filter(rough, grain / thinning)
        smooth = ndimage.zoom(smooth, thinning, order=1) if thinning > 1 else smooth
        return smooth[:height, :width] / smooth.std()

    y, x = np.mgrid[:height, :width].astype(np.float32)
    along, across = (0.96 * x + 0.28 * y + 9 * noise(90)) / 130, (0.96 * y - 0.28 * x + 9 * noise(90)) / 85
    crops = random.integers(len(_CROPS), size=(64, 64))[along.astype(int) % 64, np.floor(across).astype(int) % 64]
    image = _CROPS[crops].transpose(2, 0, 1) + 3 * noise(12) + 4 * noise(1.5)
    image[:, (along % 1 < 0.012) | (across % 1 < 0.015)] *= 0.75
    image[:, (along % 3 < 0.035) | (across % 4 < 0.05)] = np.array([[196], [190], [178]])
    water = noise(40) > 1.9
    trees = (noise(2.2) + 0.9 * noise(30) > 1.5) & ~water
    image[:, np.roll(trees, (3, 3), (0, 1))] = np.array([[34], [40], [44]])
    image[:, trees] = np.array([[66], [92], [60]]) + 12 * noise(0.9)[trees]
    image += 4 * noise(0.6)
    image[:, water] = np.array([[58], [76], [84]])
    return as_bytes(ndimage.gaussian_filter(image, (0, 0.5, 0.5)) + random.normal(0, 0.8, image.shape))


def as_bytes(image: np.ndarray) -> np.ndarray:
    return np.clip(np.round(image), 0, 255).astype(np.uint8)


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return as_bytes(ndimage.gaussian_filter(image.astype(np.float32), (0, sigma, sigma)))


def hazy(image: np.ndarray, veil: float) -> np.ndarray:
    return as_bytes((1 - veil) * image + veil * 225)


def overexposed(image: np.ndarray, share: float) -> np.ndarray:
    """Brightened until this share of the pixels is white in at least two channels."""
    middle = np.median(image, axis=0)
    return as_bytes(image * (255 / np.quantile(middle[middle > 0], 1 - share)))


def tinted(image: np.ndarray, strength: float, channel: int = 0) -> np.ndarray:
    """One channel gains what the other two lose."""
    gains = np.full(3, 1 - strength / 2)
    gains[channel] = 1 + strength
    return as_bytes(image * gains[:, None, None])


def shifted(image: np.ndarray, east: float, south: float) -> np.ndarray:
    return as_bytes([ndimage.shift(band.astype(np.float32), (south, east), mode="nearest") for band in image])


def placed(column: float, row: float, pixel: float = PIXEL) -> tuple[float, ...]:
    """The transform of a sheet that starts at this pixel of the landscape."""
    return ORIGIN[0] + column * PIXEL, pixel, 0, ORIGIN[1] - row * PIXEL, 0, -pixel


def save(path: Path, image: np.ndarray, transform: tuple[float, ...], crs: str = CRS, nodata: int | None = 0) -> Path:
    with gdal.ExceptionMgr():
        dataset = gdal_array.OpenArray(np.ascontiguousarray(image))
        dataset.SetGeoTransform(transform)
        gdal.Translate(str(path), dataset, outputSRS=crs, noData=nodata, creationOptions=["TILED=YES"])
    return path
