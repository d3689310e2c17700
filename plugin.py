"""What QGIS loads. It works with no GUI and no numba."""

from qgis.core import QgsApplication

from .provider.provider import Provider


class Plugin:
    def __init__(self, iface: object) -> None:
        self.iface = iface
        self.provider: Provider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self.provider.load_models()
            self.provider.algorithmsLoaded.emit()

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
