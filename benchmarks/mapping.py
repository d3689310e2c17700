"""`applymodel` as a whole command, beside Orfeo ToolBox's classifiers trained on the same polygons."""

import numpy as np
from osgeo import gdal

from . import scenes
from .cases import applymodel
from .harness import CORES, generated, print_header, print_row, require, run, run_algorithm, scratch_folder

PIXELS = 64_000_000
# The name in Orfeo ToolBox, its options, and the target. The network gets as many units as our default model may have.
PEERS = {
    # Its default of 100 trees is many times slower, and no more accurate than TerraSift either.
    "random forest of 5 trees": ("rf", ["-classifier.rf.nbtrees", 5, "-classifier.rf.max", 8], 2),
    "neural network": ("ann", ["-classifier.ann.sizes", 42, "-classifier.ann.iter", 300], 10),
}


def orfeo(application, *arguments):
    program = require(f"otbcli_{application}", "otb-bin")
    # The system's GDAL, not this environment's
    clean = ["env", "-i", "PATH=/usr/bin:/bin", f"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS={CORES}"]
    return run(*clean, program, *arguments)


def percent_right(path):
    found, truth = (gdal.Open(str(each)).ReadAsArray() for each in (path, scenes.class_map(PIXELS)))
    if found.max() > scenes.CLASSES:  # Orfeo ToolBox 8.1 writes a network's labels as the bits of their floats
        found = found.view(np.float32)
    return 100 * np.mean(found == truth)


def peer_run(image, kind, options, output):
    scaling = []
    if kind == "ann":
        statistics = generated(
            "orfeo.xml", lambda path: orfeo("ComputeImagesStatistics", "-il", image, "-out.xml", path)
        )
        scaling = [statistics]

    def train(path):
        samples = "-io.vd", scenes.samples(PIXELS), "-sample.vfn", "class", "-sample.vtr", 0, "-sample.bm", 0
        files = "-io.il", image, "-io.out", path, *(["-io.imstat", *scaling] if scaling else [])
        orfeo("TrainImagesClassifier", *files, *samples, "-classifier", kind, *options)

    model = generated(f"orfeo-{kind}.txt", train)
    files = "-in", image, "-model", model, "-out", output, "uint32" if kind == "ann" else "uint8"
    return orfeo("ImageClassifier", *files, *(["-imstat", *scaling] if scaling else []))


def main():
    inputs, output = applymodel.inputs(PIXELS), scratch_folder() / "map.tif"
    own = run_algorithm("applymodel", inputs | {"OUTPUT": output}, repeats=3)
    work = f"applymodel, 64 M pixels × 7 bands ({percent_right(output):.1f}% right, {own.megabytes:.0f} MB)"
    print_header()
    for name, (kind, options, target) in PEERS.items():
        output = scratch_folder() / f"orfeo-{kind}.tif"
        peer = peer_run(inputs["INPUT"], kind, options, output)
        print_row(work, own.seconds, f"Orfeo ToolBox's {name} ({percent_right(output):.1f}%)", peer.seconds, target)
