from pathlib import Path

from . import indian_pines, process


def run(folder: Path) -> None:
    cube, training, test = indian_pines.write(folder)
    process("classify", INPUT=cube, LABELS=training, VALIDATION_LABELS=test, **_outputs(folder))


def run_on(folder: Path, image: Path, samples: Path, field: str) -> None:
    process("classify", INPUT=image.resolve(), SAMPLES=samples.resolve(), FIELD=field, **_outputs(folder))


def _outputs(folder: Path) -> dict[str, Path]:
    return {"OUTPUT": folder / "map.tif", "MODEL": folder / "model.json", "REPORT": folder / "report.html"}
