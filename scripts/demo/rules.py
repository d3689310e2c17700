"""Erosion on a synthetic catchment, then the rules that summarise it."""

from pathlib import Path

from . import catchment, process

SIDE = 600
ATTRIBUTES = ("intensity", "slope", "cover", "farm")


def run(folder: Path) -> None:
    given = {
        name.upper(): catchment.save(folder / f"{name}.tif", values, SIDE)
        for name, values in catchment.layers(SIDE).items()
    }
    print("\nThe catchment is synthetic.")
    maps = {name.upper(): folder / f"{name}.tif" for name in (*ATTRIBUTES, "loss", "ls", "retire")}
    tables = {"SUMMARY": folder / "summary.csv", "REPORT": folder / "erosion.html"}
    process("erosion", **given, RED=1, NIR=2, FARM_CLASSES="farmland", R=1500, K=0.01, **maps, **tables)
    process(
        "minerules",
        LAYERS=[maps[name.upper()] for name in ATTRIBUTES],
        TARGET="intensity",
        OUTPUT=folder / "rules.gpkg",
        MAP=folder / "rules.tif",
        REPORT=folder / "rules.html",
    )
