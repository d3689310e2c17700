"""What a new user does in the QGIS desktop. It runs there, and leaves seen.json and screenshots in its folder."""

import json
import os
import threading
import time
import traceback
from pathlib import Path

import processing
import pyplugin_installer
from processing.modeler.ModelerDialog import ModelerDialog
from qgis import utils
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QDockWidget, QTreeView

FOLDER = Path(os.environ["TERRASIFT_DESKTOP"])
REQUEST = json.loads((FOLDER / "request.json").read_text("utf-8"))
SEEN = {"dialogs": [], "models": {}, "layers": {}, "tasks": []}


def listed():
    provider = QgsApplication.processingRegistry().providerById("terrasift")
    return sorted(algorithm.name() for algorithm in provider.algorithms()) if provider else []


def photograph(window, name):
    window.show()
    QgsApplication.processEvents()
    window.grab().save(str(FOLDER / f"{name}.png"))


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition() and time.monotonic() < deadline:
        QgsApplication.processEvents()
        threading.Event().wait(0.02)


def open_dialogs():
    for name in listed():
        dialog = processing.createAlgorithmDialog(f"terrasift:{name}")
        dialog.resize(1000, 820)
        photograph(dialog, f"dialog-{name}")
        SEEN["dialogs"].append(dialog.windowTitle())
        dialog.close()


def open_models():
    for path in sorted(Path(QgsApplication.qgisSettingsDirPath(), "python/plugins/terrasift/models").iterdir()):
        dialog = ModelerDialog.create(QgsProcessingModelAlgorithm())
        dialog.loadModel(str(path))
        dialog.resize(1600, 900)
        photograph(dialog, f"model-{path.stem}")
        SEEN["models"][path.stem] = dialog.model().validate()[0] and len(dialog.model().childAlgorithms())
        dialog.close()


def run_from_dialog(name, parameters):
    project, finished = QgsProject.instance(), []
    project.clear()
    dialog = processing.createAlgorithmDialog(f"terrasift:{name}", parameters)
    dialog.algorithmFinished.connect(lambda successful, _: finished.append(successful))
    dialog.show()
    dialog.runAlgorithm()
    SEEN["tasks"].append(QgsApplication.taskManager().countActiveTasks())
    wait_for(lambda: finished)
    SEEN["layers"][name] = {
        layer.name(): [layer.renderer().type(), legend(layer)]
        for layer in project.mapLayers().values()
        if layer.isSpatial()
    }
    photograph(dialog, f"log-{name}")
    dialog.close()
    canvas = utils.iface.mapCanvas()
    canvas.zoomToFullExtent()
    rendered = []
    canvas.mapCanvasRefreshed.connect(lambda: rendered.append(True))
    canvas.refresh()
    wait_for(lambda: rendered)
    photograph(utils.iface.mainWindow(), f"results-{name}")


def legend(layer):
    view = utils.iface.layerTreeView().layerTreeModel()
    return [node.data(0) for node in view.layerLegendNodes(QgsProject.instance().layerTreeRoot().findLayer(layer))]


def show_toolbox():
    toolbox = utils.iface.mainWindow().findChild(QDockWidget, "ProcessingToolbox")
    toolbox.show()
    toolbox.searchBox.setText("TerraSift")
    toolbox.findChild(QTreeView).expandAll()


def visit():
    try:
        utils.iface.mainWindow().resize(1500, 900)
        pyplugin_installer.instance().installFromZipFile(REQUEST["zip"])
        SEEN["installed"] = listed()
        show_toolbox()
        open_dialogs()
        open_models()
        (first, *others) = REQUEST["runs"]
        run_from_dialog(*first)
        utils.unloadPlugin("terrasift")
        SEEN["unloaded"] = listed()
        utils.loadPlugin("terrasift")
        utils.startPlugin("terrasift")
        SEEN["reloaded"] = listed()
        for run in others:
            run_from_dialog(*run)
    except Exception:
        SEEN["error"] = traceback.format_exc()
    (FOLDER / "seen.json").write_text(json.dumps(SEEN, default=str), encoding="utf-8")
    QgsProject.instance().clear()
    utils.iface.actionExit().trigger()


QTimer.singleShot(0, visit)
