"""A real Dask scheduler and worker processes on loopback, in which QGIS cannot be imported."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import distributed


class LoopbackCluster:
    def __init__(self, folder, workers, package=True):
        self.folder, self.workers = folder, []
        (folder / "qgis.py").write_text("raise ImportError('A worker has no QGIS')")
        paths = [folder, Path(__file__).parent, *([os.environ["QGIS_PLUGINPATH"]] if package else [])]
        self._environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
        card = folder / "scheduler.json"
        options = "--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", card
        self.scheduler = self._start("scheduler", *options)
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        self.address = json.loads(card.read_text())["address"]
        for _ in range(workers):
            options = "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0", "--local-directory", folder
            self.workers.append(self._start("worker", self.address, *options))
        with self.client() as client:
            wait_until(lambda: len(client.nthreads()) == workers)

    def client(self):
        return distributed.Client(self.address, set_as_default=False)

    def tasks_done(self):
        with self.client() as client:
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host", "127.0.0.1", "--no-dashboard"]
        with (self.folder / f"{role}.log").open("a") as log:
            return subprocess.Popen([*command, *options], env=self._environment, cwd=self.folder, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in *self.workers, self.scheduler:
            process.kill()
            process.wait()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def slow_square(folder, number):
    """A block job that leaves a trace of itself."""
    (Path(folder) / f"{number}.started").touch()
    time.sleep(0.1)
    return number**2


def read_here_only(process, number):
    """A block job whose file only one process can read."""
    if os.getpid() != process:
        raise FileNotFoundError(number)
    return -number
