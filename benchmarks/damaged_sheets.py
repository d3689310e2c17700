"""Damage done to an orthoimage in steps, and the grades that it then gets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from osgeo import gdal, osr

from scripts.demo import landscape
from terrasift.geodata.blocks import Work
from terrasift.geodata.source import Source
from terrasift.workflows.quality.delivery import measure_delivery
from terrasift.workflows.quality.products import Product, grade_products
from terrasift.workflows.quality.settings import QualitySettings


@dataclass(frozen=True)
class Image:
    name: str
    pixels: np.ndarray  # (3, height, width) bytes
    nodata: int | None = None
    east: float = 0  # pixels from the origin
    south: float = 0
    size: float = landscape.PIXEL
    crs: str = landscape.CRS

    def painted(self, change: Callable[..., np.ndarray], *arguments: float) -> "Image":
        """The collar stays as it is, and does not bleed into the picture."""
        collar = (self.pixels == self.nodata).all(axis=0)
        filled = np.where(collar, self.pixels[:, ~collar].mean(axis=1)[:, None, None], self.pixels)
        return replace(self, pixels=np.where(collar, self.pixels, change(filled, *arguments)))

    def holed(self, share: float) -> "Image":
        pixels = self.pixels.copy()
        rows, columns = (slice(n // 3, n // 3 + round(n * share**0.5)) for n in pixels.shape[1:])
        pixels[:, rows, columns] = self.nodata or 0
        return replace(self, pixels=pixels)

    def halves(self, overlap: int) -> tuple["Image", "Image"]:
        start = (self.pixels.shape[2] - overlap) // 2
        west = replace(self, name="west", pixels=self.pixels[:, :, : start + overlap])
        return west, replace(self, name="east", pixels=self.pixels[:, :, start:], east=start)


def _beside(change: Callable[[Image, float], Image]) -> Callable[[Image, float], list[Image]]:
    """Damage to the eastern of two halves that overlap."""
    return lambda image, step: [change(image, step).halves(64)[1], image.halves(64)[0]]


def _brightened(pixels: np.ndarray, step: float) -> np.ndarray:
    return landscape.as_bytes(pixels + step)


# The indicator that should fall; the steps, of which the first does nothing and the last two are severe; the damage
DAMAGE: dict[str, tuple[str, tuple, Callable[..., list[Image]]]] = {
    "blur": ("sharpness", (0, 0.7, 1.5, 2.5, 4), lambda image, step: [image.painted(landscape.blurred, step)]),
    "haze": ("tone", (0, 0.2, 0.4, 0.6, 0.75), lambda image, step: [image.painted(landscape.hazy, step)]),
    "clipping": (
        "tone",
        (0, 0.04, 0.1, 0.2, 0.35),
        lambda image, step: [image.painted(landscape.overexposed, step) if step else image],
    ),
    **{
        f"{colour} cast": (
            "sharpness",
            (0, 0.12, 0.22, 0.35, 0.5),
            lambda image, step, channel=channel: [image.painted(landscape.tinted, step, channel)],
        )
        for channel, colour in enumerate(("red", "green", "blue"))
    },
    "hole": ("extent", (0, 0.001, 0.005, 0.03, 0.1), lambda image, step: [image.holed(step)]),
    "tone step": ("seams", (0, 5, 15, 35, 60), _beside(lambda image, step: image.painted(_brightened, step))),
    "shift": (
        "edge_match",
        (0, 0.5, 1.3, 4, 9),
        _beside(lambda image, step: image.painted(landscape.shifted, 0.6 * step, 0.8 * step)),
    ),
    "pixel size": (
        "resolution",
        (1, 1.03, 1.08, 1.5, 2),
        lambda image, step: [replace(image, size=step * landscape.PIXEL)],
    ),
    "CRS": ("crs", (landscape.CRS, "EPSG:32651"), lambda image, step: [replace(image, crs=step)]),
}


def graded(images: list[Image], folder: Path, work: Work) -> list[Product]:
    sources = []
    for image in images:
        transform = landscape.placed(image.east, image.south, image.size)
        path = landscape.save(folder / f"{image.name}.tif", image.pixels, transform, image.crs, image.nodata)
        sources.append(Source(str(path), image.name))
    settings = QualitySettings(crs=osr.GetUserInputAsWKT(landscape.CRS), resolution=landscape.PIXEL)
    return grade_products(measure_delivery(sources, settings, work).sheets, [], settings, work.progress)


def in_steps(image: Image, kind: str, folder: Path, work: Work) -> list[Product]:
    _, steps, damage = DAMAGE[kind]
    return [graded(damage(image, step), folder, work)[0] for step in steps]


def scores(product: Product) -> dict[str, float]:
    return {key: each.cloud.ex for key, each in product.indicators.items() if each.cloud}


def read_image(path: Path) -> Image:
    dataset = gdal.Open(str(path))
    return Image(path.stem, dataset.ReadAsArray()[:3], dataset.GetRasterBand(1).GetNoDataValue())


def orthoimages(data: Path) -> Iterator[Image]:
    return map(read_image, sorted(data.glob("ortho_*/*.tif")))
