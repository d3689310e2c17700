"""The Indian Pines scene, as the tensorly package ships it."""

from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array
from tensorly.datasets import load_indian_pines

CREDIT = "AVIRIS Indian Pines: Baumgardner, Biehl & Landgrebe, doi:10.4231/R7RX991C, CC BY 3.0"
CLASSES = (
    "alfalfa, corn no-till, corn min-till, corn, grass pasture, grass trees, grass pasture mowed, hay windrowed, oats, "
    "soybean no-till, soybean min-till, soybean clean, wheat, woods, buildings and drives, stone and steel towers"
)


def write(folder: Path) -> tuple[Path, Path, Path]:
    """The cube, a random tenth of each class for training, and the rest for testing."""
    gdal.UseExceptions()
    scene = load_indian_pines()
    truth = np.asarray(scene.ticks[0])
    random, training = np.random.default_rng(0), np.zeros_like(truth)
    for code in range(1, truth.max() + 1):
        pixels = np.flatnonzero(truth == code)
        training.flat[random.choice(pixels, max(3, len(pixels) // 10), replace=False)] = code
    paths = folder / "cube.tif", folder / "train.tif", folder / "test.tif"
    cube = _save(paths[0], np.asarray(scene.tensor, np.uint16).transpose(2, 0, 1))
    for number, wavelength in enumerate(scene.ticks[1], 1):
        cube.GetRasterBand(number).SetMetadata({"wavelength": str(wavelength), "wavelength_units": "Nanometers"})
    for path, labels in zip(paths[1:], (training, truth - training), strict=True):
        dataset = _save(path, labels.astype(np.uint8))
        dataset.GetRasterBand(1).SetNoDataValue(0)
        dataset.GetRasterBand(1).SetCategoryNames(["", *CLASSES.split(", ")])
    print(CREDIT)
    return paths


def _save(path: Path, values: np.ndarray) -> gdal.Dataset:
    return gdal_array.SaveArray(np.ascontiguousarray(values), str(path))
