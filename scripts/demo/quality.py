"""A synthetic delivery of six sheets, four of them with a fault, and two made-up sets of scores for each."""

import csv
from pathlib import Path

import numpy as np

from . import landscape, process

SIDE, OVERLAP = 512, 48
_BY_EYE = "currency", "control", "position", "annotation", "margin", "metadata", "logbook", "deliverables"


def run(folder: Path) -> None:
    print("\nA synthetic delivery: the landscape, its faults and the scores are generated.")
    sheets = write_sheets(folder)
    process(
        "assessquality",
        RASTERS=sheets,
        SCORES=write_scores(folder / "scores.csv", [path.stem for path in sheets]),
        TARGET_CRS=landscape.CRS,
        RESOLUTION=landscape.PIXEL,
        OUTPUT=folder / "grades.gpkg",
        DEFECTS=folder / "defects.gpkg",
        SCORE_SHEET=folder / "score_sheet.csv",
        REPORT=folder / "report.html",
    )


def write_sheets(folder: Path) -> list[Path]:
    step = SIDE - OVERLAP
    ground = landscape.landscape(step + SIDE, 2 * step + SIDE)
    corners = {f"{'AB'[row]}{column + 1}": (column * step, row * step) for row in range(2) for column in range(3)}
    images = {name: ground[:, y : y + SIDE, x : x + SIDE].copy() for name, (x, y) in corners.items()}
    images["A2"][:, 150:350, 130:330] = landscape.blurred(images["A2"], 4)[:, 150:350, 130:330]
    images["A3"] = landscape.as_bytes(images["A3"] + 16.0)
    images["B1"][:, 260:340, 120:230] = 0
    images["B3"] = landscape.shifted(images["B3"], 2.6, -1.2)
    return [landscape.save(folder / f"{name}.tif", images[name], landscape.placed(*corners[name])) for name in corners]


def write_scores(path: Path, products: list[str]) -> Path:
    random = np.random.default_rng(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["product", *_BY_EYE])
        for product, level in zip(products, (93, 80, 72, 86, 90, 84), strict=True):
            table.writerows([product, *random.integers(level - 7, level + 8, len(_BY_EYE))] for _ in range(2))
    return path
