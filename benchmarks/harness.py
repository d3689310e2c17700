"""What all benchmarks share: timing, running commands, folders, and the table of results."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


class Missing(Exception):
    """A peer or a data set is not there. The text says how to get it."""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # peak resident memory
    output: str

    @property
    def results(self) -> dict:
        """The outputs of an algorithm that `qgis_process` ran."""
        return json.loads(self.output)["results"]


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several calls, in seconds. From two calls on, that leaves compiling out."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def fair_environment() -> dict[str, str]:
    """This process's variables, without those that hold a peer's BLAS back or make Python compile at every start."""
    unfair = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"
    return {name: value for name, value in os.environ.items() if name not in unfair}


def require(program: str, package: str) -> str:
    """The path of a program that a Debian package provides."""
    path = shutil.which(program)
    if not path:
        raise Missing(f"{program} is not installed (Debian: apt install {package})")
    return path


def run(*command: object, one_core: bool = False, repeats: int = 1, stdin: str = "", **variables: str) -> Run:
    """The quickest of several runs of a command, with further environment `variables`. A failure raises."""
    pinning = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if one_core else []
    runs = [_run_once([*pinning, *map(str, command)], stdin, fair_environment() | variables) for _ in range(repeats)]
    return min(runs, key=lambda each: each.seconds)


def run_algorithm(name: str, parameters: dict[str, object], one_core: bool = False, repeats: int = 1) -> Run:
    """`qgis_process run terrasift:NAME`. A value may be a path or a list; a name may carry another provider."""
    identifier = name if ":" in name else f"terrasift:{name}"
    inputs = json.dumps({"inputs": parameters}, default=str)
    return run("qgis_process", "run", identifier, "-", stdin=inputs, one_core=one_core, repeats=repeats)


def _run_once(command: list[str], stdin: str, environment: dict[str, str]) -> Run:
    # GNU time, because a direct child would report this process's peak memory when its own is lower.
    with tempfile.NamedTemporaryFile("r") as peak:
        measured = [require("time", "time"), "--format=%M", f"--output={peak.name}", *command]
        start = time.perf_counter()
        done = subprocess.run(measured, input=stdin, env=environment, capture_output=True, text=True, errors="replace")
        seconds = time.perf_counter() - start
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}")
        return Run(seconds, int(peak.read()) * 1024 / 1e6, done.stdout)


def data_folder() -> Path:
    if not os.environ.get("TERRASIFT_DATA"):
        raise Missing("TERRASIFT_DATA does not name the folder of public test data")
    return Path(os.environ["TERRASIFT_DATA"]).resolve()


def scratch_folder() -> Path:
    """Where generated scenes stay between runs: TERRASIFT_SCRATCH, or a folder among the temporary files."""
    folder = Path(os.environ.get("TERRASIFT_SCRATCH") or Path(tempfile.gettempdir()) / "terrasift-benchmarks")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def generated(name: str, write: Callable[[Path], object]) -> Path:
    """A file in the scratch folder, written on first use. An interrupted write is not kept under its name."""
    path = scratch_folder() / name
    if not path.exists():
        partial = path.with_name(f"partial-{path.name}")
        partial.unlink(missing_ok=True)
        write(partial)
        partial.replace(path)
    return path


def print_header() -> None:
    print("| Work | TerraSift | Peer | Ratio | Target |\n|---|---|---|---|---|", flush=True)


def print_row(work: str, seconds: float, peer: str, peer_seconds: float, target: float | None = None) -> None:
    """One comparison. The ratio is how many times as fast as the peer we are."""
    ratio = peer_seconds / seconds
    verdict = "" if target is None else f"{target:g}×, {'met' if ratio >= target else 'missed'}"
    print(f"| {work} | {seconds:.3g} s | {peer} {peer_seconds:.3g} s | {ratio:.1f}× | {verdict} |", flush=True)
