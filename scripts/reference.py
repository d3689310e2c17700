"""`make reference`: docs/parameters.md, from the algorithms themselves."""

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication

from terrasift.algorithms.catalogue import ALGORITHMS

PAGE = Path(__file__).parents[1] / "docs" / "parameters.md"
INTRODUCTION = """# Parameters

`make reference` writes this page from the algorithms. Names in **bold** are required; *advanced* ones are folded away
in the dialog. Shares are fractions from 0 to 1, areas are true ground areas, lengths are metres, and bands and pages
count from 1. An output that you do not name is skipped and costs nothing."""
KINDS = {
    "source": "layer",
    "multilayer": "rasters",
    "enum": "choice",
    "string": "text",
    "boolean": "yes or no",
    "crs": "CRS",
    "sink": "layer",
    "rasterDestination": "GeoTIFF",
    "fileDestination": "file",
}


def reference() -> str:
    return "\n\n".join([INTRODUCTION, *(_section(algorithm().create()) for algorithm in ALGORITHMS)]) + "\n"


def _section(algorithm: Any) -> str:
    definitions = algorithm.parameterDefinitions()
    inputs = [_row(each, _default(each)) for each in definitions if not each.isDestination()]
    outputs = [_row(each) for each in definitions if each.isDestination()]
    outputs += [
        f"| `{each.name()}` | value | {each.description()}. |"
        for each in algorithm.outputDefinitions()
        if not algorithm.parameterDefinition(each.name())
    ]
    return "\n\n".join(
        [
            f"## `terrasift:{algorithm.name()}`: {algorithm.displayName()}",
            algorithm.shortHelpString(),
            "\n".join(["| Input | Kind | Default | Meaning |", "|---|---|---|---|", *inputs]),
            "\n".join(["| Output | Kind | Meaning |", "|---|---|---|", *outputs]),
        ]
    )


def _row(definition: Any, *default: str) -> str:
    flags, flag = definition.flags(), Qgis.ProcessingParameterFlag
    name = f"`{definition.name()}`"
    if not flags & flag.Optional and definition.defaultValue() is None:
        name = f"**{name}**"
    kind = KINDS.get(definition.type(), definition.type()) + (", *advanced*" if flags & flag.Advanced else "")
    meaning = f"{definition.description()}. {definition.help()}"
    if definition.type() == "enum":
        meaning += " " + "; ".join(f"{index}: {option}" for index, option in enumerate(definition.options())) + "."
    return "| " + " | ".join([name, kind, *default, meaning.replace("|", "\\|")]) + " |"


def _default(definition: Any) -> str:
    value = definition.defaultValue()
    return "" if value is None else f"`{str(value).lower() if isinstance(value, bool) else value}`"


if __name__ == "__main__":
    application = QgsApplication([], False)
    PAGE.write_text(reference(), encoding="utf-8")
