"""The ready-made models under models/, one for each paper's whole job. The modeler opens and edits their files."""

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm

from ..errors import Message
from ..ui.language import tr
from .base import Listed

FOLDER = Path(__file__).parents[1] / "models"


class Model(Listed, QgsProcessingModelAlgorithm):
    family = "terrasift"
    keywords = Message("model, workflow, whole job")

    def __init__(self) -> None:
        super().__init__()
        self.fromFile(str(FOLDER / f"{self.identifier}.model3"))
        for definition in self.parameterDefinitions():
            definition.setDescription(tr(definition.description()))
            if definition.type() == "enum":
                definition.setOptions([tr(option) for option in definition.options()])
            if not definition.isDestination():  # its tip comes from the step, translated
                definition.setHelp(tr(definition.help()))


class SceneToRules(Model):
    identifier = "scenetorules"
    title = Message("Scene and DEM → erosion rules")
    summary = Message(
        "Maps soil erosion, and finds the conditions under which it is strong.\n\n"
        "Give a DEM, an image with its red and near-infrared bands, and a land-use map with its farmland classes. You "
        "get erosion intensity, the farmland to retire, and a short list of rules with their map and report."
    )


class SceneToAccuracy(Model):
    identifier = "scenetoaccuracy"
    title = Message("Scene → map → accuracy")
    summary = Message(
        "Classifies an image, and checks the map on independent samples.\n\n"
        "Give an image, training samples and validation samples with the same class field. You get the class map, the "
        "model, the error matrix and the accuracy report."
    )


class PlanToLoad(Model):
    identifier = "plantoload"
    title = Message("Plan → parcels → load")
    summary = Message(
        "Turns a land-use plan into parcels, and forecasts their electric load.\n\n"
        "Give the sheet, its legend and, if it has no georeference, its scale or pixel size. You get the parcels with "
        "their loads, the load by use and a report."
    )


class DeliveryToGrades(Model):
    identifier = "deliverytogrades"
    title = Message("Delivery → grades")
    summary = Message(
        "Grades a delivery of orthoimage sheets against its specification.\n\n"
        "Give the sheets, the CRS and pixel size that were ordered and, once you have filled it in, the score sheet. "
        "You get the graded footprints, the defects, the score sheet and a report for the supplier."
    )


class CubeToMap(Model):
    identifier = "cubetomap"
    title = Message("Cube → bands → map")
    summary = Message(
        "Selects the bands that carry your classes, and classifies with those alone.\n\n"
        "Give a cube, and samples with a class field or a label raster. You get the bands' sensitivities with their "
        "report, the class map and the model."
    )


MODELS: list[type[Model]] = [SceneToAccuracy, SceneToRules, PlanToLoad, DeliveryToGrades, CubeToMap]
