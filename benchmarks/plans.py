"""`digitiseplan`: its speed beside scikit-fuzzy's clustering alone, and its parcels against the true ones."""

from pathlib import Path

import numpy as np
import skfuzzy
from osgeo import gdal

from scripts.demo.synthetic_plan import STYLES, true_parcels, write_legend, write_sheet
from terrasift.geodata.faults import strict_gdal

from .harness import best_time, data_folder, print_header, print_row, run_algorithm, scratch_folder
from .parcel_scores import Parcels, read_parcels, score

_PEER_PIXELS = 1_000_000  # scikit-fuzzy needs some 8 GB for the whole scan, so its time is scaled up from these
_PEER_ITERATIONS = 30
_PDF_PIXEL = 0.0254 / 150 * 3937  # metres, as QGIS shows plan_sheet's PDF


def speed() -> None:
    sheets = data_folder() / "plan_sheet"
    parameters = {"INPUT": sheets / "scan.jpg", "LEGEND": sheets / "legend.csv", "OUTPUT": _output()}
    ours = run_algorithm("digitiseplan", parameters, repeats=3)
    with strict_gdal():
        pixels = gdal.Open(str(sheets / "scan.jpg")).ReadAsArray().reshape(3, -1)
    sample = pixels[:, :: pixels.shape[1] // _PEER_PIXELS].astype(np.float32)
    one, four = (best_time(lambda count=count: skfuzzy.cmeans(sample, 10, 2, 0, count, seed=0), 2) for count in (1, 4))
    peer = (four - one) / 3 * _PEER_ITERATIONS * pixels.shape[1] / sample.shape[1]
    print_header()
    print_row("digitiseplan, whole command, 12 M-pixel scan", ours.seconds, "scikit-fuzzy, extrapolated,", peer, 25)


def quality() -> None:
    print("\n| Sheet | Parcels | Right | False | Worst class area |\n|---|---|---|---|---|")
    for name, style in STYLES.items():
        sheet = write_sheet(scratch_folder() / ("plan.jpg" if style.wear else "plan.tif"), style)
        _print_score(name, sheet, write_legend(scratch_folder() / "plan.csv", style), true_parcels(style))
    sheets = data_folder() / "plan_sheet"
    truth, legend = read_parcels(sheets / "truth.gpkg"), sheets / "legend.csv"
    for name in "clean.tif", "scan.jpg":
        _print_score(f"plan_sheet/{name}", sheets / name, legend, truth)
    placed = (231164, _PDF_PIXEL, 0, 903274, 0, _PDF_PIXEL)
    _print_score("plan_sheet/sheet.pdf", sheets / "sheet.pdf", legend, truth, placed)


def _output() -> Path:
    return scratch_folder() / "parcels.gpkg"


def _print_score(name: str, sheet: Path, legend: Path, truth: Parcels, *transform: tuple[float, ...]) -> None:
    run_algorithm("digitiseplan", {"INPUT": sheet, "LEGEND": legend, "OUTPUT": _output()})
    found = score(read_parcels(_output(), *transform), truth)
    print(f"| {name} | {len(truth)} | {found.right:.1%} | {found.false:.1%} | {found.area_error:.1%} |", flush=True)


def main() -> None:
    speed()
    quality()
