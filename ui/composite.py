"""A colour composite, for a raster whose first three bands may be near neighbours."""

from collections.abc import Sequence

from qgis.core import QgsContrastEnhancement, QgsMultiBandColorRenderer, QgsRasterLayer

from .styles import Style


def composite(bands: Sequence[int], ranges: Sequence[Sequence[float]]) -> Style:
    """Three bands, from 1, as red, green and blue, each stretched between a low and a high value."""

    def apply(layer: QgsRasterLayer) -> None:
        renderer = QgsMultiBandColorRenderer(layer.dataProvider(), *bands)
        setters = (
            renderer.setRedContrastEnhancement,
            renderer.setGreenContrastEnhancement,
            renderer.setBlueContrastEnhancement,
        )
        for enhance, band, (low, high) in zip(setters, bands, ranges, strict=True):
            stretch = QgsContrastEnhancement(layer.dataProvider().dataType(band))
            stretch.setMinimumValue(low)
            stretch.setMaximumValue(high)
            stretch.setContrastEnhancementAlgorithm(
                QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
            )
            enhance(stretch)
        layer.setRenderer(renderer)

    return apply
