"""Layer styles. A class raster needs none: its attribute table is its legend."""

from collections.abc import Callable, Sequence

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsColorRampShader,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsMapLayer,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSingleBandPseudoColorRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

Style = Callable[[QgsMapLayer], None]
Paint = str | tuple[int, int, int]  # #rrggbb, or red, green and blue

VIRIDIS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")


def ramp(low: float, high: float, colours: Sequence[Paint] = VIRIDIS) -> Style:
    """A raster's first band, in colours spaced evenly from `low` to `high`."""

    def apply(layer: QgsRasterLayer) -> None:
        stops = [QgsGradientStop(index / (len(colours) - 1), _colour(each)) for index, each in enumerate(colours)]
        gradient = QgsGradientColorRamp(stops[0].color, stops[-1].color, False, stops[1:-1])
        shading = QgsColorRampShader(low, high, gradient, Qgis.ShaderInterpolationMethod.Linear)
        values = [low + (high - low) * stop.offset for stop in stops]
        items = zip(values, stops, strict=True)
        shading.setColorRampItemList([QgsColorRampShader.ColorRampItem(v, stop.color, f"{v:.4g}") for v, stop in items])
        shader = QgsRasterShader(low, high)
        shader.setRasterShaderFunction(shading)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
        renderer.setClassificationMin(low)
        renderer.setClassificationMax(high)
        layer.setRenderer(renderer)

    return apply


def categories(field: str, entries: Sequence[tuple[object, str, Paint]], opacity: float = 1.0) -> Style:
    """Polygons by the value of a field; an entry is a value, its label and its colour."""

    def apply(layer: QgsVectorLayer) -> None:
        classes = [QgsRendererCategory(value, _fill(colour, opacity), label) for value, label, colour in entries]
        layer.setRenderer(QgsCategorizedSymbolRenderer(field, classes))

    return apply


def graduated(expression: str, entries: Sequence[tuple[float, float, str, Paint]]) -> Style:
    """Polygons by a number; an entry is a lower and an upper bound, a label and a colour."""

    def apply(layer: QgsVectorLayer) -> None:
        ranges = [QgsRendererRange(low, high, _fill(colour), label) for low, high, label, colour in entries]
        layer.setRenderer(QgsGraduatedSymbolRenderer(expression, ranges))

    return apply


def _fill(colour: Paint, opacity: float = 1.0) -> QgsFillSymbol:
    symbol = QgsFillSymbol.createSimple({"outline_color": "#404040", "outline_width": "0.15"})
    paint = _colour(colour)
    paint.setAlphaF(opacity)
    symbol.setColor(paint)
    return symbol


def _colour(paint: Paint) -> QColor:
    return QColor(paint) if isinstance(paint, str) else QColor(*map(int, paint))
