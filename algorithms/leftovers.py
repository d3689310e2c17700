"""A killed run leaves its working folders behind. A later run that works beside them clears them."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from qgis.PyQt.QtCore import QLockFile

_LOCK = "terrasift.lock"


class Claims:
    """Each folder holds a lock that names its computer and process.

    A folder is cleared only if it has such a lock and that process, on this computer, has ended. Age proves nothing:
    a run may take days, and another computer's may be writing to the same share.
    """

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._locks: list[QLockFile] = []

    def add(self, folder: Path) -> None:
        self._locks.append(_lock(folder))
        for other in folder.parent.glob(f"{self._prefix}*"):
            if other != folder and os.path.isfile(other / _LOCK) and _lock(other).isLocked():
                shutil.rmtree(other, ignore_errors=True)

    def release(self) -> None:
        """Before the folders are removed, which Windows refuses while a file in them is open."""
        for lock in self._locks:
            lock.unlock()


def _lock(folder: Path) -> QLockFile:
    """Taken if it can be, and held for as long as the object lives."""
    lock = QLockFile(str(folder / _LOCK))
    lock.setStaleLockTime(0)
    lock.tryLock(0)
    return lock
