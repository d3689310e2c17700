"""Outputs are written under another name, and take their own only when the whole run has succeeded."""

from __future__ import annotations

import glob
import os
import shutil
import tempfile
from pathlib import Path

from ..errors import Refusal

PREFIX = ".terrasift-"
_STEM = "partial"
_DISK_BLOCK = 4096
# Left beside a new file, these would describe the old one.
_AFTER_NAME = (".aux.xml", ".ovr", ".msk", ".vat.dbf", ".vat.cpg", "-wal", "-shm")
_AFTER_STEM = {".shp": (".qix", ".sbn", ".sbx", ".prj"), ".csv": (".csvt",)}
STYLE = ".qml"


class Staging:
    def __init__(self) -> None:
        self._staged: dict[Path, Path] = {}

    def stage(self, target: Path) -> Path:
        """Where to write `target` and its sidecars: a hidden folder beside it, since renaming needs one file system."""
        try:
            _require_replaceable(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            folder = tempfile.mkdtemp(prefix=PREFIX, dir=target.parent)
        except OSError as error:
            raise Refusal(
                "“{path}” cannot be written: {cause}. Close it in other programs, or choose another place for it.",
                path=target,
                cause=error.strerror,
            ) from error
        self._staged[target] = Path(folder, _STEM + target.suffix)
        return self._staged[target]

    def require_room(self) -> None:
        """Some of QGIS's writers say nothing on a full disk."""
        for target, staged in self._staged.items():
            for path in filter(Path.is_file, staged.parent.glob(f"{_STEM}*")):
                try:
                    require_growth(path)
                except OSError as error:
                    raise Refusal(
                        "“{path}” could not be written: {cause}. Free some disk space, or choose another folder. "
                        "Earlier files are unharmed.",
                        path=target,
                        cause=error.strerror,
                    ) from error

    def commit(self) -> None:
        written = {target: staged for target, staged in self._staged.items() if staged.exists()}
        for target in written:
            _require_replaceable(target)
        for target, staged in written.items():
            _move(staged, target)

    def discard(self) -> None:
        for staged in self._staged.values():
            shutil.rmtree(staged.parent, ignore_errors=True)


def require_growth(path: Path) -> None:
    """A file that a full disk cut short cannot grow."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(bytes(_DISK_BLOCK))
    finally:
        os.truncate(path, size)


def _require_replaceable(target: Path) -> None:
    if target.is_dir():
        raise IsADirectoryError(0, f"{target.name} is a folder")
    if target.exists():
        os.replace(target, target)  # changes nothing, but fails on Windows while another program has the file open


def _move(staged: Path, target: Path) -> None:
    stale = [target.with_name(target.name + ending) for ending in _AFTER_NAME]
    stale += [target.with_suffix(ending) for ending in _AFTER_STEM.get(target.suffix.lower(), ())]
    parts = staged.parent.glob(f"{_STEM}*")
    sidecars = {path: target.with_name(target.stem + path.name.removeprefix(_STEM)) for path in parts}
    if _owns_style(target, set(sidecars.values())):
        stale.append(target.with_suffix(STYLE))
    else:
        sidecars.pop(staged.with_suffix(STYLE), None)
    os.replace(staged, sidecars.pop(staged))
    for path in stale:
        path.unlink(missing_ok=True)
    for path, place in sidecars.items():
        os.replace(path, place)


def _owns_style(target: Path, own: set[Path]) -> bool:
    """scene.qml serves scene.tif and scene.jpg alike, so an existing one may be another file's."""
    style = target.with_suffix(STYLE)
    namesakes = {path for path in target.parent.glob(f"{glob.escape(target.stem)}.*") if path.stem == target.stem}
    others = {path for path in namesakes - own - {style} if path.suffix not in (".html", ".json")}
    return target.suffix not in (".html", ".json") and not (style.exists() and others)
