"""Killed processes, runs side by side, and computers that lack something."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from aftermath import contents, earlier_outputs, refused
from jobs import JOBS, assert_same, make_job, read_results
from qgis.core import QgsApplication, QgsProcessingContext
from running import Feedback, Results

import terrasift

HOST = Path(__file__).with_name("host.py")


def request(job, folder):
    return job.algorithm, json.loads(json.dumps(job.inputs | job.outputs(folder), default=str))


def outcome(results):
    return read_results(Results(results))


def hidden(folder):
    return sorted(folder.glob(".terrasift-*"))


def start_host(folder, mode, jobs, **variables):
    (folder / "requests.json").write_text(json.dumps([request(job, folder / name) for name, job in jobs.items()]))
    command = [sys.executable, str(HOST), mode, str(folder)]
    return subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True)


@pytest.fixture
def jobs(clean, tmp_path):
    """With their kernels compiled."""
    return {name: make_job(name, tmp_path / "in" / name) for name in JOBS if clean(name)}


def test_a_killed_process(jobs, clean, tmp_path, monkeypatch):
    """All the algorithms stand just before their end, in one process. Others work beside them; then it is killed."""
    (scratch := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    earlier = contents(*(earlier_outputs(job, tmp_path / name) for name, job in jobs.items()))
    with start_host(tmp_path, "stall", jobs, TMPDIR=str(scratch)) as host:
        try:
            assert host.stdout.readline() == "stalled\n"
            in_use = hidden(tmp_path / "erosion"), sorted(scratch.glob("terrasift-*"))
            assert (len(in_use[0]), len(in_use[1])) == (8, len(jobs))
            jobs["accuracy"].run(tmp_path / "erosion")
            assert (hidden(tmp_path / "erosion"), sorted(scratch.glob("terrasift-*"))) == in_use
        finally:
            host.kill()
    assert host.returncode == -signal.SIGKILL
    assert {path: path.read_bytes() for path in earlier} == earlier

    for name, job in jobs.items():
        assert hidden(tmp_path / name)
        assert_same(job.outcome(tmp_path / name), clean(name))
        assert not hidden(tmp_path / name)
    assert not list(scratch.glob("terrasift-*"))


@pytest.mark.parametrize("name", ["accuracy"])
def test_folders_of_another_computer_or_with_no_lock_are_left(job, tmp_path):
    for folder in ".terrasift-notes", ".terrasift-remote":
        (tmp_path / folder).mkdir()
    (tmp_path / ".terrasift-remote" / "terrasift.lock").write_text("4194303\nqgis\nelsewhere\nits-id\nits-boot\n")
    job.run(tmp_path)
    assert [path.name for path in hidden(tmp_path)] == [".terrasift-notes", ".terrasift-remote"]


def test_two_runs_at_once(job, clean, name, tmp_path):
    """On two threads, as the toolbox runs them, with the same inputs and the same folder."""
    algorithm = QgsApplication.processingRegistry().algorithmById(f"terrasift:{job.algorithm}")
    inputs, together = request(job, tmp_path)[1], threading.Barrier(2, timeout=60)
    outputs = job.outputs(tmp_path)

    def twin(letter):
        own = {key: str(path.with_stem(path.stem + letter)) for key, path in outputs.items()}
        context, feedback = QgsProcessingContext(), Feedback()
        together.wait()
        results, succeeded = algorithm.run(inputs | own, context, feedback)
        assert succeeded, feedback.lines
        return results

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(twin, "ab"))
    for results in found:
        assert_same(outcome(results), clean(name))


def test_a_read_only_plugin_with_no_stderr(jobs, clean, tmp_path):
    """QGIS on Windows has no standard streams. No permission binds root, so the copy is also checked for changes."""
    plugin, checkout = tmp_path / "插件 ü" / "terrasift", Path(terrasift.__file__).resolve().parent
    shutil.copytree(checkout, plugin, ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "dist", "tests"))
    folders, before = [plugin, *filter(Path.is_dir, plugin.rglob("*"))], contents(plugin)
    for folder in folders:
        folder.chmod(0o555)
    paths = os.pathsep.join([str(plugin.parent), os.environ["PYTHONPATH"]])
    with start_host(tmp_path, "silent", jobs, PYTHONPATH=paths, PYTHONDONTWRITEBYTECODE="1") as host:
        assert host.wait() == 0
    for folder in folders:
        folder.chmod(0o755)
    assert contents(plugin) == before
    loaded, *found = json.loads((tmp_path / "results.json").read_text())
    assert Path(loaded).parent == plugin
    for name, results in zip(jobs, found, strict=True):
        assert_same(outcome(results), clean(name))


def test_without_numba(jobs, clean, tmp_path):
    """The plugin loads. What needs numba says how to get it, and the rest works."""
    with start_host(tmp_path, "no numba", jobs) as host:
        assert host.wait() == 0
    _, *found = json.loads((tmp_path / "results.json").read_text())
    for name, results in zip(jobs, found, strict=True):
        if name in ("accuracy", "forecastload"):
            assert_same(outcome(results), clean(name))
        else:
            assert "needs the Python package numba" in results and sys.prefix in results
            assert "Traceback" not in results


@pytest.mark.parametrize("fault", ["ImportError", "OSError", "SystemError", "AttributeError", "ValueError"])
@pytest.mark.parametrize("name", ["fuzzycluster"])
def test_a_broken_numba(job, tmp_path, monkeypatch, fault):
    (tmp_path / "numba.py").write_text(f"raise {fault}('built for another NumPy')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    with refused(r"numba, which does not load \(built for another NumPy\).*install .*numba$", tmp_path / "out"):
        job.run(tmp_path / "out")


def test_the_advice_names_this_python_and_keeps_its_numpy(provider, tmp_path, monkeypatch):
    (tmp_path / "python.exe").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setitem(sys.modules, "numba", None)
    command = f'"{tmp_path / "python.exe"}" -m pip install --upgrade numpy=={np.__version__} numba'
    assert provider.warningMessage().endswith(command)
