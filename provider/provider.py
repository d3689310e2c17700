"""The Processing provider."""

from collections.abc import Iterable

from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..algorithms.catalogue import ALGORITHMS
from ..algorithms.models import MODELS
from ..ui.icons import icon_path
from ..ui.language import tr
from . import dependencies


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "terrasift"

    def name(self) -> str:
        return "TerraSift"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return icon_path("terrasift")

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
        if QgsApplication.processingRegistry().providerById(self.id()):
            self.load_models()

    def load_models(self) -> None:
        """A model finds its steps in the registry, so this has to wait until the provider is there."""
        for model in MODELS:
            self.addAlgorithm(model())

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def warningMessage(self) -> str:
        absent = dependencies.absent()
        return tr(absent) if absent else ""

    def require(self, packages: Iterable[str]) -> None:
        dependencies.require(packages)
