"""What every algorithm has in common: its place in the toolbox, and how a run starts and ends."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..errors import Cancelled, Message, Refusal
from ..ui.icons import icon_path
from ..ui.language import tr

if TYPE_CHECKING:
    from .run import Run

GROUPS = {
    "classification": Message("Classification"),
    "rules": Message("Association rules and erosion"),
    "plans": Message("Clusters, plans and load"),
    "quality": Message("Image quality"),
    "bands": Message("Band selection"),
    "terrasift": Message("Whole jobs (models)"),
}
_OPTIONAL_PACKAGES = {"REPORT": ("matplotlib", "jinja2"), "SCHEDULER": ("distributed",)}


class Listed:
    """An entry in the toolbox, in the user's language."""

    identifier: ClassVar[str]
    family: ClassVar[str]  # a key of GROUPS
    title: ClassVar[Message]
    summary: ClassVar[Message]  # what to give and what comes out; a blank line starts a paragraph
    keywords: ClassVar[Message]  # separated by commas

    def name(self) -> str:
        return self.identifier

    def displayName(self) -> str:
        return tr(self.title)

    def groupId(self) -> str:
        return self.family

    def group(self) -> str:
        return tr(GROUPS[self.family])

    def tags(self) -> list[str]:
        return [word.strip() for word in tr(self.keywords).split(",")]

    def shortHelpString(self) -> str:
        return tr(self.summary)

    def shortDescription(self) -> str:
        return tr(self.summary).split("\n")[0]

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return icon_path(self.family)

    def createInstance(self) -> Listed:
        return type(self)()


class Algorithm(Listed, QgsProcessingAlgorithm):
    """QGIS loads every subclass at its start, so one imports numpy, GDAL and its workflow only inside `process`."""

    packages: ClassVar[tuple[str, ...]] = ("numpy", "scipy", "numba")

    def declare(self) -> list[Any]:
        """Parameters, then outputs that are not destinations."""
        raise NotImplementedError

    def process(self, run: Run) -> None:
        raise NotImplementedError

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for definition in self.declare():
            if isinstance(definition, QgsProcessingOutputDefinition):
                self.addOutput(definition)
            else:
                self.addParameter(definition)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        try:
            optional = (name for key, names in _OPTIONAL_PACKAGES.items() if parameters.get(key) for name in names)
            self.provider().require([*self.packages, *optional])
            from .run import started

            with started(self, parameters, context, feedback) as run:
                self.process(run)
                return run.finish()
        except Refusal as refusal:
            problem = tr(refusal.message)
        except Cancelled:
            problem = tr("Cancelled. Nothing was written.")
        except MemoryError:
            problem = tr("The computer ran out of memory. Close other programs, or limit the work with a mask.")
        except OSError as error:
            problem = tr(
                "The results could not be written: {cause}. Free some disk space, close the file in other programs, or "
                "choose another folder. Earlier files are unharmed.",
                cause=error.strerror or error,
            )
        # Raised out here, or QGIS would show the cause's traceback.
        raise QgsProcessingException(problem)
