"""Block map and reduce. Progress and cancel live here."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, TimeoutError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ..progress import Progress
from .faults import strict_gdal
from .grid import Grid, Window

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
        if height > TILE:
            height -= height % TILE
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
    threads: Executor  # always local, for work on arrays in memory
    blocks: Executor  # runs block jobs
    in_flight: int
    scratch: Path  # removed after the run

    def part(self, start: float, stop: float) -> Work:
        return replace(self, progress=self.progress.part(start, stop))

    def map(self, job: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """The job's results, in the items' order. A job is picklable: a `partial` of a module-level function."""
        pending: deque[Future[Result]] = deque()
        try:
            for done in range(len(items)):
                for item in items[done + len(pending) : done + self.in_flight]:
                    pending.append(self.blocks.submit(_run, job, item))
                result = self._wait(pending[0])
                pending.popleft()
                self.progress((done + 1) / len(items))
                yield result
        finally:
            for future in pending:
                future.cancel()

    def _wait(self, future: Future[Result]) -> Result:
        while True:
            try:
                return future.result(_CANCEL_POLL)
            except TimeoutError:
                if future.done() and future.exception():
                    raise
                self.progress.check()


def _run(job: Callable[[Item], Result], item: Item) -> Result:
    with strict_gdal():
        return job(item)


@contextmanager
def working(threads: int, progress: Progress | None = None) -> Iterator[Work]:
    threads = min(threads, MAX_THREADS)
    with TemporaryDirectory(prefix="terrasift-", ignore_cleanup_errors=True) as scratch, strict_gdal():
        pool = ThreadPoolExecutor(threads, "terrasift")
        try:
            yield Work(progress or Progress(), pool, pool, threads + 2, Path(scratch))
        finally:
            pool.shutdown(cancel_futures=True)
