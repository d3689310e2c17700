"""The user's Dask cluster. Its workers need this package and GDAL, but no QGIS."""

from __future__ import annotations

import functools
import hashlib
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import distributed
from osgeo import gdal

from ..errors import Refusal
from .faults import strict_gdal
from .source import Source

Result = TypeVar("Result")

CONNECT_SECONDS = 3
RESTART_SECONDS = 20  # how long a running job waits for workers to come back
MAX_IN_FLIGHT = 32  # their results wait in this process's memory
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}/?")
_SHARED_CODE = ("geodata", "methods", "workflows")


class Cluster:
    def __init__(self, client: distributed.Client, address: str) -> None:
        self._client, self._address = client, address
        self._executor = client.get_executor(pure=False)
        self._last_asked = self._last_staffed = time.monotonic()
        threads = sum(client.nthreads().values())
        if not threads:
            raise self._no_workers()
        self.in_flight = min(2 * threads + 2, MAX_IN_FLIGHT)
        self._require_same_code()

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        with self.faults():
            return self._executor.submit(job)

    def check(self) -> None:
        """With no workers, a job would wait for ever."""
        now = time.monotonic()
        if now - self._last_asked < 1:
            return
        if self._client.status != "running":
            raise self._lost()
        self._last_asked = now
        try:
            staffed = self._client.nthreads(callback_timeout=RESTART_SECONDS)
        except OSError as error:
            raise self._lost() from error
        if staffed:
            self._last_staffed = now
        elif now - self._last_staffed > RESTART_SECONDS:
            raise self._no_workers()

    @contextmanager
    def faults(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            raise Refusal(
                "Workers of the Dask scheduler at {address} keep dying on one block. Give each more memory, or clear "
                "SCHEDULER to work on this computer.",
                address=self._address,
            ) from error
        except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError) as error:
            raise self._lost() from error

    def require_sight(self, source: Source) -> None:
        """Refuse a raster that a worker cannot open, or that is another file there."""
        own = _fingerprint(source)
        for worker, seen in self._client.run(_fingerprint, source, on_error="return").items():
            if seen != own:
                raise Refusal(
                    "The Dask worker {worker} does not see the same “{name}” as this computer. Put the raster where "
                    "every worker finds it under the same path, or clear SCHEDULER to work on this computer.",
                    worker=worker,
                    name=source.name,
                )

    def _require_same_code(self) -> None:
        try:
            found = [self._client.run_on_scheduler(_code), *self._client.run(_code).values()]
        except Exception as error:  # whatever importing this package raised there
            found = [error]
        if any(each != _code() for each in found):
            raise Refusal(
                "The Dask scheduler at {address} and its workers need GDAL and this very version of TerraSift. Install "
                "them there and restart the cluster, or clear SCHEDULER to work on this computer.",
                address=self._address,
            )

    def _no_workers(self) -> Refusal:
        return Refusal(
            "The Dask scheduler at {address} has no workers. Start some with “dask worker {address}”, or clear "
            "SCHEDULER to work on this computer.",
            address=self._address,
        )

    def _lost(self) -> Refusal:
        return Refusal(
            "The connection to the Dask scheduler at {address} was lost. Check that it is running, and run again.",
            address=self._address,
        )


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    if not _ADDRESS.fullmatch(address):
        raise Refusal(
            "SCHEDULER is “{address}”, which is not an address such as tcp://host:8786. Correct it, or clear it to "
            "work on this computer.",
            address=address,
        )
    try:
        client = distributed.Client(address, set_as_default=False, timeout=CONNECT_SECONDS)
    except (OSError, RuntimeError, TypeError, ValueError, OverflowError) as error:
        raise Refusal(
            "No Dask scheduler answers at {address} ({cause}). Check the address and that it is running, or clear "
            "SCHEDULER to work on this computer.",
            address=address,
            cause=error,
        ) from error
    try:
        yield Cluster(client, address)
    finally:
        client.close(timeout=CONNECT_SECONDS)


@functools.cache
def _code() -> str:
    root = Path(__file__).parents[1]
    paths = sorted((path for folder in _SHARED_CODE for path in (root / folder).rglob("*.py")), key=Path.as_posix)
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()


def _fingerprint(source: Source) -> list[Any]:
    with strict_gdal():
        dataset = source.open()
        # QGIS writes statistics to the .aux.xml whenever it likes.
        files = [path for path in dataset.GetFileList() or () if not path.endswith(".aux.xml")]
        sizes = [status.size for path in files if (status := gdal.VSIStatL(path))]
        return [dataset.RasterXSize, dataset.RasterYSize, dataset.RasterCount, *dataset.GetGeoTransform(), *sizes]
