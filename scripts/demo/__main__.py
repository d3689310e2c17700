import argparse
from pathlib import Path

from . import bands, classification, clustering, plans, quality, rules, subfolder

METHODS = [classification, clustering, plans, rules, quality, bands]

parser = argparse.ArgumentParser(prog="make demo")
parser.add_argument("--image", type=Path)
parser.add_argument("--samples", type=Path)
parser.add_argument("--field")
parser.add_argument("--folder", type=Path, default=Path("build/demo"))
given = parser.parse_args()
own = given.image, given.samples, given.field
if all(own):
    classification.run_on(subfolder(given.folder.resolve(), "own"), *own)
elif any(own):
    parser.error("give IMAGE, SAMPLES and FIELD together")
else:
    for method in METHODS:
        method.run(subfolder(given.folder.resolve(), method.__name__.rpartition(".")[2]))
print(f"\nOpen the .tif and .gpkg files in QGIS, and the .html reports in a browser: {given.folder.resolve()}")
