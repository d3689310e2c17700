"""A QGIS of its own, in some bad state, that runs the requests in a folder: `host.py MODE FOLDER`."""

import json
import os
import sys
import threading
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback


class Stalling(QgsProcessingFeedback):
    """Never returns once every output is written and none has its name."""

    def __init__(self):
        super().__init__()
        self.stalled = threading.Event()

    def isCanceled(self):
        if sys._getframe(4).f_code.co_name == "finish":
            self.stalled.set()
            threading.Event().wait()
        return False


def run(name, parameters, feedback):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"terrasift:{name}")
    try:
        return algorithm.run(parameters, QgsProcessingContext(), feedback, {}, False)[0]
    except QgsProcessingException as error:
        return str(error)


def main(mode, folder):
    if mode == "silent":
        sys.stdout = sys.stderr = None
    if mode == "no numba":
        sys.modules["numba"] = None
    application = QgsApplication([], False)
    application.initQgis()
    import terrasift

    plugin = terrasift.classFactory(None)
    plugin.initProcessing()
    requests = json.loads((folder / "requests.json").read_text())
    if mode == "stall":
        for request in requests:
            feedback = Stalling()
            thread = threading.Thread(target=run, args=(*request, feedback), daemon=True)
            thread.start()
            while not feedback.stalled.wait(0.05):
                if not thread.is_alive():
                    os._exit(1)
        print("stalled", flush=True)
        threading.Event().wait(600)
    else:
        results = [run(*request, QgsProcessingFeedback()) for request in requests]
        (folder / "results.json").write_text(json.dumps([terrasift.__file__, *results]))
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
