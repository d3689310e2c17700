"""Map a scene with a model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import Message, Refusal
from ..geodata.blocks import Work
from ..geodata.grid import Grid, Window
from ..geodata.legend import Legend
from ..geodata.stack import Block, Stack
from ..geodata.survey import Survey, name_blanking_bands, require_pixels, survey
from ..geodata.writer import Layout, write_blocks
from ..methods.network.neighbourhood import neighbourhood_features
from ..methods.network.network import Network
from ..methods.network.predict import predict
from .model import Model
from .settings import Unfamiliar

_CHECKED_PIXELS = 20_000


@dataclass(frozen=True)
class MapPaths:
    classes: Path
    confidence: Path | None = None
    probabilities: Path | None = None


def apply_model(model: Model, scene: Stack, unfamiliar: Unfamiliar, paths: MapPaths, work: Work) -> None:
    scene = model.pick_bands(scene)
    seen = _with_every_band(scene, survey(scene, work.part(0, 0.05), _CHECKED_PIXELS), work)
    share = model.familiarity.unfamiliar_share(seen.values, positions(seen, scene.grid, model.grid))
    if model.familiarity.is_unfamiliar(share):
        finding = Message(
            "{share:.0%} of the pixels of “{name}” are unlike anything in the training scene, where 1% is usual. "
            "It may be another date, sensor or unit, or cloudy.",
            share=share,
            name=scene.name,
        )
        if unfamiliar is Unfamiliar.STOP:
            raise Refusal(
                "{finding} The model would be confidently wrong. Train on this scene, or exclude its clouds and set "
                "UNFAMILIAR to “Match the training scene”.",
                finding=finding,
            )
        if unfamiliar is Unfamiliar.MATCH:
            model = replace(model, network=_matched(model, seen))
            message = Message("{finding} Its band means and spreads were matched; check the map.", finding=finding)
        else:
            message = Message("{finding} It was mapped as it is, as asked; check the map.", finding=finding)
        work.progress.warn(message)
    map_scene(model, scene, paths, work.part(0.05, 1))


def _with_every_band(scene: Stack, seen: Survey, work: Work) -> Survey:
    require_pixels(scene, seen)
    missing = np.isnan(seen.values)
    if empty := [band.name for band, gaps in zip(scene.bands, missing.T, strict=True) if gaps.all()]:
        raise Refusal(
            "The model needs bands of “{name}” that are empty: {names}. Give a complete scene, or train a model "
            "without them.",
            name=scene.name,
            names=", ".join(empty),
        )
    name_blanking_bands(scene.bands, missing, Message("To cover it, train a model without that."), work.progress)
    seen = seen.complete()
    require_pixels(scene, seen)
    return seen


def positions(seen: Survey, grid: Grid, training: Grid) -> np.ndarray:
    """Where the pixels lie, as fractions of the training scene's width and height."""
    return np.column_stack(grid.to_grid(training, *seen.centres(grid))) / (training.width, training.height)


def _matched(model: Model, seen: Survey) -> Network:
    """The network that sees values · gain + offset, with both folded into its scaling."""
    gain, offset = model.familiarity.matching(seen.values)
    if model.window > 1:  # a standard deviation takes the gain alone
        gain, offset = np.tile(gain, 3), np.concatenate([offset, offset, 0 * offset])
    return replace(model.network, centre=(model.network.centre - offset) / gain, spread=model.network.spread / gain)


def read_features(scene: Stack, size: int, window: Window) -> Block:
    if size == 1:
        return scene.read(window)
    grown = window.grown(size // 2)
    values, valid = scene.read(grown)
    return Block(neighbourhood_features(values, valid, size), valid[window.slices_in(grown)])


def map_scene(model: Model, scene: Stack, paths: MapPaths, work: Work) -> None:
    """`scene` has the model's bands, in its order."""
    legend = model.legend
    outputs = {"classes": (paths.classes, Layout.of_classes("class", legend))}
    if paths.confidence:
        outputs["confidence"] = paths.confidence, Layout(["confidence"])
    if paths.probabilities:
        outputs["probabilities"] = paths.probabilities, Layout(legend.names)
    depth = (model.window > 1) * model.network.inputs + bool(paths.probabilities) * len(legend)
    job = partial(_map_block, scene, model.network, model.window, legend, frozenset(outputs))
    write_blocks(job, scene.windows(depth), scene.grid, outputs, work)


def _map_block(
    scene: Stack, network: Network, size: int, legend: Legend, wanted: frozenset[str], window: Window
) -> dict[str, np.ndarray]:
    values, valid = read_features(scene, size, window)
    values, valid = values.reshape(len(values), -1), valid.ravel()
    sparse = 2 * np.count_nonzero(valid) < valid.size  # gathering costs less than predicting nodata
    found = predict(network, values[:, valid] if sparse else values, "confidence" in wanted, "probabilities" in wanted)
    arrays = {
        "classes": (np.array(legend.codes, legend.dtype).take(found.classes), legend.nodata),
        "confidence": (found.confidence, np.nan),
        "probabilities": (found.probabilities, np.nan),
    }
    blocks = {}
    for key, (array, nodata) in arrays.items():
        if array is None:
            continue
        blocks[key] = np.full((*array.shape[:-1], valid.size), nodata, array.dtype) if sparse else array
        if sparse:
            blocks[key][..., valid] = array
        elif not valid.all():
            np.copyto(array, nodata, where=~valid)
    return blocks
