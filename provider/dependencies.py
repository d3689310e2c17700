"""What to tell a user whose QGIS lacks a Python package."""

import importlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from ..errors import Message, Refusal

PACKAGES = ("numpy", "scipy", "numba", "matplotlib", "jinja2")


def absent() -> Message | None:
    """Looks without importing, so it is quick enough for QGIS's start."""
    names = [name for name in PACKAGES if importlib.util.find_spec(name) is None]
    if not names:
        return None
    return Message(
        "TerraSift needs the Python package {names}. {advice}", names=", ".join(names), advice=_advice(names)
    )


def require(names: Iterable[str]) -> None:
    for name in names:
        try:
            importlib.import_module(name)
        except Exception as error:  # a package built for another NumPy or LLVM may raise anything
            raise Refusal(
                "TerraSift needs the Python package {name}, which does not load ({cause}). {advice}",
                name=name,
                cause=error,
                advice=_advice([name]),
            ) from error


def _advice(names: list[str]) -> Message:
    if Path(sys.prefix, "conda-meta").is_dir():
        command = f'conda install --prefix "{sys.prefix}" --channel conda-forge {" ".join(names)}'
    else:
        command = f'"{_interpreter()}" -m pip install --upgrade {" ".join([*_pip_options(), *names])}'
    return Message(
        "Run this in a terminal (on Windows, the OSGeo4W Shell), then restart QGIS: {command}", command=command
    )


def _pip_options() -> list[str]:
    options = ["--user"] if sys.prefix == sys.base_prefix else []
    if options and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists():
        options.append("--break-system-packages")
    if importlib.util.find_spec("numpy"):  # QGIS and GDAL are built against this very numpy
        options.append(f"numpy=={importlib.import_module('numpy').__version__}")
    return options


def _interpreter() -> Path:
    """On Windows and macOS, sys.executable is QGIS itself."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    places = [
        Path(sys.prefix, "python.exe"),
        Path(sys.prefix, "bin", version),
        Path(sys.executable).with_name("python"),
    ]
    return next((place for place in places if place.exists()), Path(version))
