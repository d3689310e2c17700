"""The kernel cache, in fresh processes on a copy of the decorator."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CALLER = """
from ..inner.step import step
from ..kernel import kernel

@kernel
def twice(x):
    return 2 * step(x)
"""
STEP = """
from ..kernel import kernel

@kernel
def step(x):
    return x + {}
"""
SCRIPT = """
from {0}.outer.caller import twice
from {0} import progress
heard = progress.Listener()
heard.compiling = lambda: print("compiled", end=" ")
progress.running.add(heard)
print(twice(1))
"""


@pytest.fixture
def package(tmp_path):
    for name in "inner", "outer":
        (tmp_path / "first" / name).mkdir(parents=True)
    for name in "kernel.py", "progress.py", "errors.py":
        shutil.copy(Path(__file__).parents[1] / name, tmp_path / "first")
    (tmp_path / "first/outer/caller.py").write_text(CALLER)
    (tmp_path / "first/inner/step.py").write_text(STEP.format(1))
    return tmp_path


def answer(folder, name="first", cache="cache"):
    """Whether it compiled, and its result."""
    environment = os.environ | {"TERRASIFT_CACHE": str(folder / cache)}
    command = [sys.executable, "-B", "-c", SCRIPT.format(name)]
    words = subprocess.check_output(command, cwd=folder, env=environment, text=True).split()
    return "compiled" in words, int(words[-1])


def test_the_cache_serves_only_what_is_current_and_whole(package):
    assert answer(package) == (True, 4)
    assert answer(package) == (False, 4)

    for path in (package / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:-20] + bytes(20))
    assert answer(package) == (True, 4)

    (package / "first/inner/step.py").write_text(STEP.format(2))
    assert answer(package) == (True, 6)

    (package / "first").rename(package / "second")
    assert answer(package, "second") == (True, 6)


def test_a_cache_that_cannot_be_written(package):
    (package / "file").touch()
    assert answer(package, cache="file/cache") == (True, 4)
