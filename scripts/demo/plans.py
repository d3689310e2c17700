from pathlib import Path

from . import process
from .synthetic_plan import Style, write_legend, write_sheet

STYLE = Style(wear=1, hatching="lines", seed=4)


def run(folder: Path) -> None:
    print("\nThe plan is synthetic.")
    sheet, legend = write_sheet(folder / "sheet.jpg", STYLE), write_legend(folder / "legend.csv", STYLE)
    parcels = folder / "parcels.gpkg"
    outputs = {"OUTPUT": parcels, "COLOURS": folder / "colours.csv", "REPORT": folder / "parcels.html"}
    process("digitiseplan", INPUT=sheet, LEGEND=legend, **outputs)
    process("forecastload", PARCELS=parcels, OUTPUT=folder / "load.gpkg", REPORT=folder / "load.html")
