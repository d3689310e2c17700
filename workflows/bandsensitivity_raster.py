"""The reduced raster: some of a scene's bands, with the numbers that their files store."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..geodata.blocks import Work
from ..geodata.grid import Window
from ..geodata.stack import Stack
from ..geodata.writer import Layout, write_blocks


def write_reduced(scene: Stack, chosen: Sequence[int], path: Path, work: Work) -> None:
    kept = scene.subset(chosen)
    dtype, nodata = _storage(kept)
    layout = Layout(
        [band.name for band in kept.bands],
        dtype,
        nodata,
        metadata=[band.metadata for band in kept.bands],
        scales=[band.scale for band in kept.bands],
        offsets=[band.offset for band in kept.bands],
    )
    # The whole scene's windows: where a file interleaves its bands, GDAL decodes them all to read a few.
    job = partial(_copy_block, _unscaled(kept), dtype, nodata)
    write_blocks(job, scene.windows(), scene.grid, {"bands": (path, layout)}, work)


def _storage(stack: Stack) -> tuple[np.dtype, float | None]:
    """The bands' own type and nodata value. A GeoTIFF has one of each, so mixed or masked bands may need wider ones."""
    dtype = np.result_type(*(band.dtype for reader in stack.readers for band in reader.bands))
    tags = {band.nodata for band in stack.bands}
    shared = tags.pop() if len(tags) == 1 else None
    # In a colour picture, one channel may hold the nodata value where the pixel is valid.
    if shared is not None and _holds(dtype, shared) and not any(reader.colour for reader in stack.readers):
        return dtype, shared
    if dtype.kind == "f":
        return dtype, np.nan
    if dtype.itemsize < 8 and not _may_have_gaps(stack):
        return dtype, None
    if dtype.itemsize > 2:
        return np.dtype(np.float64), np.nan
    wider = np.dtype(f"i{2 * dtype.itemsize}")
    return wider, float(np.iinfo(wider).min)


def _holds(dtype: np.dtype, value: float) -> bool:
    return dtype.kind == "f" or (
        dtype.itemsize < 8 and value % 1 == 0 and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    )


def _may_have_gaps(stack: Stack) -> bool:
    return bool(stack.mask or stack.exclude) or any(
        any(reader.nodata) or any(reader.masked) or reader.colour or reader.alpha or reader.extent != stack.grid.window
        for reader in stack.readers
    )


def _unscaled(stack: Stack) -> Stack:
    readers = (
        replace(reader, bands=tuple(replace(band, scale=1.0, offset=0.0) for band in reader.bands))
        for reader in stack.readers
    )
    return replace(stack, readers=tuple(readers))


def _copy_block(stack: Stack, dtype: np.dtype, nodata: float | None, window: Window) -> dict[str, np.ndarray]:
    values = stack.read_bands(window, np.result_type(dtype, np.float32))
    if nodata is not None:
        np.copyto(values, nodata, where=np.isnan(values))
    return {"bands": values.astype(dtype, copy=False)}
