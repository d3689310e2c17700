"""Reads [algorithm, parameters] as JSON, and prints the seconds that a second `processing.run` of it takes."""

import json
import os
import sys
import time

from qgis.core import QgsApplication

from terrasift.plugin import Plugin

if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    sys.path.append(os.path.join(application.pkgDataPath(), "python", "plugins"))
    import processing

    plugin = Plugin(None)
    plugin.initProcessing()
    name, parameters = json.load(sys.stdin)
    for _ in range(2):
        start = time.perf_counter()
        processing.run(name, parameters)
    print(time.perf_counter() - start, flush=True)
    os._exit(0)  # QGIS's own teardown needs every layer gone
