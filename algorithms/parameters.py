"""Short ways to declare parameters, and the groups that several algorithms share. Labels and tips come translated."""

from collections.abc import Sequence
from typing import Any, TypeVar

from qgis import core
from qgis.core import Qgis

from ..ui.language import tr

Definition = TypeVar("Definition", bound=core.QgsProcessingParameterDefinition)

POLYGONS = Qgis.ProcessingSourceType.VectorPolygon
POINTS = Qgis.ProcessingSourceType.VectorPoint
SHAPES = Qgis.ProcessingSourceType.VectorAnyGeometry
TABLE = Qgis.ProcessingSourceType.Vector


def tipped(definition: Definition, tip: str) -> Definition:
    definition.setHelp(tip)
    return definition


def advanced(*definitions: Definition) -> list[Definition]:
    for definition in definitions:
        definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return list(definitions)


def raster(name: str, label: str, tip: str, optional: bool = False) -> Any:
    return tipped(core.QgsProcessingParameterRasterLayer(name, label, optional=optional), tip)


def rasters(name: str, label: str, tip: str) -> Any:
    kind = Qgis.ProcessingSourceType.Raster
    return tipped(core.QgsProcessingParameterMultipleLayers(name, label, kind, optional=True), tip)


def band(name: str, label: str, tip: str, parent: str, several: bool = False) -> Any:
    return tipped(core.QgsProcessingParameterBand(name, label, None, parent, True, several), tip)


def features(name: str, label: str, tip: str, kind: Any = SHAPES, optional: bool = True) -> Any:
    """A vector layer; with `kind` TABLE, any table."""
    return tipped(core.QgsProcessingParameterFeatureSource(name, label, [kind], optional=optional), tip)


def field(name: str, label: str, tip: str, parent: str, default: str | None = None, several: bool = False) -> Any:
    definition = core.QgsProcessingParameterField(name, label, default, parent, allowMultiple=several, optional=True)
    return tipped(definition, tip)


def integer(name: str, label: str, tip: str, default: int | None, least: int = 0, most: int = 2**31 - 1) -> Any:
    """With no default, it is optional."""
    kind = Qgis.ProcessingNumberParameterType.Integer
    return tipped(core.QgsProcessingParameterNumber(name, label, kind, default, default is None, least, most), tip)


def number(name: str, label: str, tip: str, default: float | None, least: float = 0, most: float = 1e12) -> Any:
    """With no default, it is optional."""
    kind = Qgis.ProcessingNumberParameterType.Double
    return tipped(core.QgsProcessingParameterNumber(name, label, kind, default, default is None, least, most), tip)


def flag(name: str, label: str, tip: str, default: bool) -> Any:
    return tipped(core.QgsProcessingParameterBoolean(name, label, default), tip)


def choice(name: str, label: str, tip: str, options: Sequence[str]) -> Any:
    """The first option is the default."""
    return tipped(core.QgsProcessingParameterEnum(name, label, options, defaultValue=0), tip)


def text(name: str, label: str, tip: str) -> Any:
    return tipped(core.QgsProcessingParameterString(name, label, optional=True), tip)


def raster_output(name: str, label: str, tip: str, required: bool = False, usual: bool = False) -> Any:
    """The dialog makes a `usual` output unless told to skip it. Its label becomes the layer's name."""
    return tipped(core.QgsProcessingParameterRasterDestination(name, label, None, not required, required or usual), tip)


def table_output(
    name: str, label: str, tip: str, kind: Any = TABLE, required: bool = False, usual: bool = False
) -> Any:
    return tipped(core.QgsProcessingParameterFeatureSink(name, label, kind, None, not required, required or usual), tip)


def number_output(name: str, label: str) -> Any:
    return core.QgsProcessingOutputNumber(name, label)


def report() -> Any:
    definition = core.QgsProcessingParameterFileDestination("REPORT", tr("Report"), "HTML (*.html)", None, True, True)
    return tipped(definition, tr("One self-contained web page: the finding, charts, tables and the settings used."))


def seed() -> list[Any]:
    tip = tr("The same seed and inputs give the same result, whatever the number of threads.")
    return advanced(integer("SEED", tr("Random seed"), tip, 0))


def optimiser() -> Any:
    tip = tr("How the network's size, weight decay and starting weights are searched for.")
    return choice("OPTIMISER", tr("Optimiser"), tip, [tr("Immune genetic"), tr("Simple genetic"), tr("None")])


def scheduler() -> list[Any]:
    tip = tr("The address of your Dask scheduler, such as tcp://host:8786. Empty works on this computer's threads.")
    return advanced(text("SCHEDULER", tr("Dask scheduler"), tip))


def scene() -> list[Any]:
    """INPUT, BANDS and EXTRA."""
    bands_tip = tr("Empty uses every band. On the command line, separate them with semicolons: 3;17;42.")
    extra_tip = tr("More rasters to stack on the image, such as single-band files or a DEM. They are aligned to it.")
    return [
        raster("INPUT", tr("Image"), tr("The raster to work on. It sets the grid of the results.")),
        *advanced(band("BANDS", tr("Bands"), bands_tip, "INPUT", several=True)),
        *advanced(rasters("EXTRA", tr("Extra rasters"), extra_tip)),
    ]


def limits() -> list[Any]:
    """MASK, EXCLUDE and EXCLUDE_VALUES."""
    return advanced(
        features(
            "MASK", tr("Mask"), tr("Polygons that limit the work. Everything outside them is left out."), POLYGONS
        ),
        raster(
            "EXCLUDE",
            tr("Exclusion raster"),
            tr("A raster, such as a cloud mask, that marks pixels to leave out."),
            True,
        ),
        text(
            "EXCLUDE_VALUES",
            tr("Values to exclude"),
            tr("The exclusion raster's values to leave out, such as 2, 4 or 8-10. Empty leaves out every value but 0."),
        ),
    )


def samples() -> list[Any]:
    """SAMPLES and FIELD, or LABELS."""
    return [
        features("SAMPLES", tr("Samples"), tr("Points or polygons of known class, in any CRS.")),
        field("FIELD", tr("Class field"), tr("The samples' class: a whole number or text."), "SAMPLES"),
        raster("LABELS", tr("Label raster, instead of samples"), tr("Known classes, with nodata where unknown."), True),
    ]
