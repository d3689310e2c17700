"""How loads are shown, on the map and in the report alike. The classes are fixed, so that two forecasts compare."""

from qgis.core import QgsVectorLayer

from ..methods.load.uses import Use
from .language import tr
from .styles import Style, graduated

BOUNDS = (5, 15, 30, 50, 100, 200)  # W for each m² of land, which is also MW/km²
COLOURS = ("#ffffcc", "#ffeda0", "#fed976", "#feb24c", "#fc6e32", "#d41020", "#800026")  # after ColorBrewer's YlOrRd
NO_LOAD = "#c8ccd0"


def density_labels() -> list[str]:
    """One for each of COLOURS, then one for NO_LOAD."""
    spans = [f"{low}–{high} W/m²" for low, high in zip((0, *BOUNDS), BOUNDS, strict=False)]
    return [*spans, f"≥ {BOUNDS[-1]} W/m²", tr("No forecast")]


def density_style(field: str) -> Style:
    def apply(layer: QgsVectorLayer) -> None:
        *labels, no_load = density_labels()
        classes = list(zip((0, *BOUNDS), (*BOUNDS, 1e12), labels, COLOURS, strict=True))
        # QGIS takes the first class that holds a value, and a bound belongs to the class above it.
        graduated(f'coalesce("{field}", -1)', [*reversed(classes), (-1, -1, no_load, NO_LOAD)])(layer)

    return apply


def use_name(use: Use) -> str:
    return use.name if isinstance(use.name, str) else tr(use.name)
