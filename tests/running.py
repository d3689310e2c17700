"""Running algorithms as QGIS does, and reading what they wrote."""

from pathlib import Path

from osgeo import gdal
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingFeedback, QgsProject, QgsVectorLayer


class Feedback(QgsProcessingFeedback):
    """Keeps the log, and can cancel once progress reaches a percentage."""

    def __init__(self, cancel_at=None):
        super().__init__()
        self.lines = []
        if cancel_at is not None:
            self.progressChanged.connect(lambda percent: percent >= cancel_at and self.cancel(), 1)  # direct

    def pushInfo(self, line):
        self.lines.append(line)

    pushWarning = pushInfo

    def reportError(self, line, fatalError=False):
        self.lines.append(line)


class Results(dict):
    log = ""


def run_algorithm(folder, name, feedback=None, threads=2, **parameters):
    import processing

    algorithm = QgsApplication.processingRegistry().algorithmById(f"terrasift:{name}")
    for definition in algorithm.destinationParameterDefinitions():
        value = parameters.get(definition.name())
        if isinstance(value, str) and value != "TEMPORARY_OUTPUT" and ":" not in value:
            parameters[definition.name()] = folder / value
    feedback, context = feedback or Feedback(), QgsProcessingContext()
    context.setProject(QgsProject.instance())
    context.setMaximumThreads(threads)
    plain = {key: _plain(value) for key, value in parameters.items()}
    try:
        results = Results(processing.run(f"terrasift:{name}", plain, feedback=feedback, context=context))
    finally:
        # A refusal keeps the context alive, and GDAL crashes at exit if a VRT with a mask is still open.
        context.temporaryLayerStore().removeAllMapLayers()
    results.log = "\n".join(feedback.lines)
    assert "Traceback" not in results.log
    return results


def _plain(value):
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return str(value) if isinstance(value, Path) else value


def read_raster(path):
    return gdal.Open(str(path)).ReadAsArray()


def read_rows(layer):
    """A table's rows as dictionaries, with None for NULL and the geometry under "geometry"."""
    layer = layer if isinstance(layer, QgsVectorLayer) else QgsVectorLayer(str(layer))
    assert layer.isValid()
    rows = []
    for feature in layer.getFeatures():
        values = [None if hasattr(value, "isNull") and value.isNull() else value for value in feature.attributes()]
        rows.append(dict(zip(layer.fields().names(), values, strict=True)))
        if layer.isSpatial():
            rows[-1]["geometry"] = feature.geometry()
    return rows
