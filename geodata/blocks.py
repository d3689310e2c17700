"""Block map and reduce. Progress and cancel live here."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeVar

from ..errors import Message, Refusal
from ..progress import Progress
from .faults import strict_gdal
from .grid import Grid, Window

if TYPE_CHECKING:
    from .cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

TILE = 256  # the side of an output's tiles
BLOCK_VALUES = 1 << 22  # 16 MB of float32
BLOCK_PIXELS = 1 << 20
MAX_THREADS = 12  # each holds a block and its temporaries, and memory is bounded
_CANCEL_POLL = 0.1  # seconds


def windows(grid: Grid, depth: int = 1, stored: tuple[int, int] = (TILE, TILE)) -> list[Window]:
    """Cut a grid into blocks of `depth` values a pixel, row by row, along the tiles or strips it is `stored` in."""
    pixels = min(BLOCK_PIXELS, max(1, BLOCK_VALUES // depth))
    tile_width, tile_height = stored
    if tile_width >= grid.width:
        width, height = grid.width, max(1, pixels // grid.width)
        # Blocks end where an output's tiles do, or the writer could never flush them.
        height = height - height % TILE if height > TILE else 1 << (height.bit_length() - 1)
    else:
        # A tile is decoded whole, so a block is not cut smaller unless memory forces it.
        pixels = max(pixels, min(tile_width * tile_height, 4 * BLOCK_VALUES // depth))
        height = _whole_tiles(math.isqrt(pixels), tile_height)
        width = _whole_tiles(pixels // height, tile_width)
    return [
        Window(x, y, min(width, grid.width - x), min(height, grid.height - y))
        for y in range(0, grid.height, height)
        for x in range(0, grid.width, width)
    ]


def _whole_tiles(length: int, tile: int) -> int:
    return length - length % tile if length >= tile else -(-tile // -(-tile // max(1, length)))


@dataclass(frozen=True)
class Work:
    """What a run works with."""

    progress: Progress
    threads: Executor  # also for work on arrays in memory, which never goes to a cluster
    in_flight: int
    scratch: Path  # removed after the run
    cluster: Cluster | None = None

    def part(self, start: float, stop: float) -> Work:
        return replace(self, progress=self.progress.part(start, stop))

    def map(self, job: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """The job's results, in the items' order. A job is picklable: a `partial` of a module-level function."""
        done = 0
        if self.cluster:
            # The user's rasters were checked at the start. What a worker cannot read now is one of this run's
            # temporary files, or is damaged: either way, this computer gives the right answer.
            with suppress(_Unreadable), self.cluster.faults():
                for result in self._map(self.cluster, self.cluster.in_flight, partial(_run_afar, job), items, 0):
                    done += 1
                    yield result
            if done < len(items):
                self.progress.note(Message("The Dask workers cannot read this step's files, so it runs here."))
        yield from replace(self, cluster=None)._map(self.threads, self.in_flight, partial(_run, job), items, done)

    def _map(
        self, executor: Executor | Cluster, limit: int, job: Callable[[Item], Result], items: Sequence[Item], first: int
    ) -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        try:
            for done in range(first, len(items)):
                for item in items[done + len(pending) : done + limit]:
                    pending.append(executor.submit(partial(job, item)))
                result = self._wait(pending[0])
                pending.popleft()
                self.progress((done + 1) / len(items))
                yield result
        finally:
            for future in pending:
                future.cancel()

    def _wait(self, future: Future[Result]) -> Result:
        while not wait([future], _CANCEL_POLL).done:
            self.progress.check()
            if self.cluster:
                self.cluster.check()
        return future.result()


class _Unreadable(Exception):
    """A job failed on a worker in a way that it may not here."""


def _run(job: Callable[[Item], Result], item: Item) -> Result:
    with strict_gdal():
        return job(item)


def _run_afar(job: Callable[[Item], Result], item: Item) -> Result:
    try:
        return _run(job, item)
    except (Refusal, OSError, RuntimeError) as error:
        raise _Unreadable(str(error)) from None


@contextmanager
def working(threads: int, progress: Progress | None = None, scheduler: str = "") -> Iterator[Work]:
    threads = min(threads, MAX_THREADS)
    with ExitStack() as held:
        scratch = held.enter_context(TemporaryDirectory(prefix="terrasift-", ignore_cleanup_errors=True))
        held.enter_context(strict_gdal())
        pool = ThreadPoolExecutor(threads, "terrasift")
        held.callback(pool.shutdown, cancel_futures=True)
        cluster = None
        if scheduler:
            from .cluster import connected  # Dask is optional

            cluster = held.enter_context(connected(scheduler))
        yield Work(progress or Progress(), pool, threads + 2, Path(scratch), cluster)
