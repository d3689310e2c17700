"""Every algorithm as a whole: through `qgis_process` and `processing.run`, at three sizes and on varied inputs."""

import argparse
import importlib
import json
import pkgutil
import shutil
import sys
import tempfile
from pathlib import Path

from qgis.core import Qgis

from terrasift.algorithms.catalogue import ALGORITHMS

from . import cases
from .harness import run, run_algorithm, scratch_folder

SIZES = {"small": 250_000, "usual": 12_000_000, "large": 120_000_000}
ENDINGS = {"REPORT": ".html", "MODEL": ".json"}
LOADING = """
import os, sys, time
from qgis.core import QgsApplication
application = QgsApplication([], False)
sys.path.append(os.path.join(application.pkgDataPath(), "python", "plugins"))
import processing  # as QGIS has, before any plugin
start = time.perf_counter()
from terrasift.plugin import Plugin
plugin = Plugin(None)
plugin.initProcessing()
print(time.perf_counter() - start, flush=True)
os._exit(0)
"""


def destinations(name, folder, every):
    """The first output alone, or all of them."""
    algorithm = next(each for each in ALGORITHMS if each.identifier == name)()
    found = [each for each in algorithm.declare() if getattr(each, "isDestination", bool)()]
    chosen = [each for each in found if every or not each.flags() & Qgis.ProcessingParameterFlag.Optional]
    return {
        each.name(): folder / (each.name() + ENDINGS.get(each.name(), ".gpkg" if each.type() == "sink" else ".tif"))
        for each in chosen
    }


def in_process(name, parameters, one_core=False):
    """Seconds for `processing.run` in a QGIS that has run the algorithm before."""
    request = json.dumps([f"terrasift:{name}", parameters], default=str)
    return float(
        run(sys.executable, "-m", "benchmarks.in_process", stdin=request, one_core=one_core).output.split()[-1]
    )


def measure(name, label, inputs, folder, full):
    least, every = (inputs | destinations(name, folder, each) for each in (False, True))
    command = run_algorithm(name, least, repeats=2 if full else 1)
    cells = [f"{command.seconds:.2f} s", f"{command.megabytes:.0f} MB", "", "", "", ""]
    if label in SIZES:
        whole = run_algorithm(name, every)
        cells[2:4] = f"{whole.seconds:.2f} s", f"{whole.megabytes:.0f} MB"
        seconds = in_process(name, least)
        cells[4] = f"{seconds:.2f} s"
        if label == "large":
            cells[5] = f"{in_process(name, least, one_core=True) / seconds:.1f}×"
    print(f"| {name} | {label} | {' | '.join(cells)} |", flush=True)


def main():
    names = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--inputs", nargs="+", default=[*SIZES, "variants"], choices=[*SIZES, "variants"])
    arguments = parser.parse_args()
    empty = run("qgis_process", "help", "native:buffer", repeats=3)
    print(f"An empty `qgis_process` call takes {empty.seconds:.2f} s and {empty.megabytes:.0f} MB.")
    loading = min(float(run(sys.executable, "-c", LOADING).output) for _ in range(3))
    print(f"Loading the plugin takes {1000 * loading:.0f} ms.\n")
    print("| Algorithm | Input | Command | Peak | With every output | Peak | `processing.run` | Second core |")
    print("|---" * 8 + "|")
    for name in arguments.names:
        case = importlib.import_module(f"{cases.__name__}.{name}")
        folder = Path(tempfile.mkdtemp(dir=scratch_folder()))
        run_algorithm(name, case.inputs(SIZES["small"]) | destinations(name, folder, True))  # compiles
        for label, pixels in SIZES.items():
            if label in arguments.inputs:
                measure(name, label, case.inputs(pixels), folder, full=label != "large")
        for label, inputs in getattr(case, "VARIANTS", {}).items():
            if "variants" in arguments.inputs:
                measure(name, label, inputs(), folder, full=False)
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
