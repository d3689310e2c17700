"""What must hold after a fault."""

import contextlib
import re

import pytest
from qgis.core import QgsProcessingException


def contents(*folders):
    """Every file and folder, but for the statistics and journals that QGIS leaves beside what it opens."""
    paths = (path for folder in folders for path in folder.rglob("*"))
    own = (path for path in paths if not re.search(r"in/[^/]*\.aux\.xml$|-wal$|-shm$", path.as_posix()))
    return {path: path.is_file() and path.read_bytes() for path in own}


def earlier_outputs(job, folder, **options):
    folder.mkdir(exist_ok=True)
    for path in job.outputs(folder, **options).values():
        path.write_bytes(b"an earlier result")
    return folder


@contextlib.contextmanager
def refused(words, *folders):
    """The run fails with these words and no traceback, and changes nothing in the folders."""
    before = contents(*folders)
    with pytest.raises(QgsProcessingException, match=words) as caught:
        yield
    assert "Traceback" not in str(caught.value)
    assert contents(*folders) == before
