from pathlib import Path

from . import indian_pines, process


def run(folder: Path) -> None:
    cube, training, test = indian_pines.write(folder)
    outputs = {"OUTPUT": folder / "bands.csv", "REDUCED": folder / "reduced.tif", "REPORT": folder / "report.html"}
    selected = process("bandsensitivity", INPUT=cube, LABELS=training, **outputs)["SELECTED"]
    outputs = {"OUTPUT": folder / "map.tif", "REPORT": folder / "map.html"}
    process("classify", INPUT=cube, BANDS=selected, LABELS=training, VALIDATION_LABELS=test, **outputs)
