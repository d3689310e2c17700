"""The whole `erosion` command against SAGA's tools for slope, flow and LS, which do less: no cover, loss or classes."""

import tempfile
from pathlib import Path

from . import harness
from .cases.erosion import inputs

CELLS = 25_000_000
TARGET = 2
OUTPUTS = {
    "intensity, slope and LS": ("INTENSITY", "SLOPE", "LS"),
    "all seven rasters": ("INTENSITY", "SLOPE", "LS", "LOSS", "COVER", "FARM", "RETIRE"),
}


def saga_seconds(dem: Path, folder: Path) -> float:
    """On all cores, with Horn's slope, D8 flow, and SAGA's own uncompressed format in and out."""
    saga = harness.require("saga_cmd", "saga")
    slope, aspect, area, ls = (folder / f"{name}.sgrd" for name in ("slope", "aspect", "area", "ls"))
    steps = [
        ["ta_morphometry", "0", f"-ELEVATION={dem}", f"-SLOPE={slope}", f"-ASPECT={aspect}", "-METHOD=2"],
        # The recursive tool: its top-down, parallel and field-based ones are slower.
        ["ta_hydrology", "1", f"-ELEVATION={dem}", f"-FLOW={area}", "-METHOD=0"],
        ["ta_hydrology", "22", f"-SLOPE={slope}", f"-AREA={area}", f"-LS={ls}", "-METHOD=1"],
    ]
    # SAGA has a GDAL of its own, which must not try to load this environment's plugins.
    command = saga, "--flags=q", f"--cores={harness.CORES}"
    return sum(harness.run(*command, *step, GDAL_DRIVER_PATH="disable").seconds for step in steps)


def main() -> None:
    given = inputs(CELLS)
    harness.print_header()
    with tempfile.TemporaryDirectory(dir=harness.scratch_folder()) as name:
        folder = Path(name)
        dem = folder / "dem.sgrd"
        harness.run("gdal_translate", "-of", "SAGA", given["DEM"], dem.with_suffix(".sdat"))
        saga = saga_seconds(dem, folder)
        for label, names in OUTPUTS.items():
            ours = harness.run_algorithm("erosion", given | {name: folder / f"{name}.tif" for name in names}, repeats=2)
            harness.print_row(f"erosion, {CELLS // 10**6} M cells, {label}", ours.seconds, "SAGA", saga, TARGET)
