"""A trained classifier with all that applying it needs, and its file: versioned JSON, which holds no code."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Refusal
from ..geodata.grid import Grid, spatial_reference
from ..geodata.legend import MAX_CLASSES, Legend
from ..geodata.source import Band
from ..geodata.stack import Stack
from ..methods.network.familiarity import CELLS, Familiarity
from ..methods.network.network import Network
from .settings import MAX_WINDOW

FORMAT = "terrasift-model"
VERSION = 1
_MAX_BYTES = 1 << 28
_SINGLE = np.finfo(np.float32)  # pixels are classified in this precision


@dataclass(frozen=True)
class ModelBand:
    name: str  # empty where the band had none of its own
    in_rasters: int  # its place, from 0, among all bands of the training rasters
    in_chosen: int  # and among those that the user chose


@dataclass(frozen=True)
class Model:
    bands: tuple[ModelBand, ...]  # those that the network uses
    raster_bands: int
    chosen_bands: int
    window: int
    legend: Legend
    network: Network
    familiarity: Familiarity
    grid: Grid  # of the training scene

    def pick_bands(self, scene: Stack) -> Stack:
        """The scene's bands in the network's order. It may have all the training rasters' bands, or the chosen ones."""
        count, chose = len(scene.bands), [band.number for band in scene.bands] != [n for _, n in _all_bands(scene)]
        layouts = [
            (self.raster_bands, [band.in_rasters for band in self.bands]),
            (self.chosen_bands, [band.in_chosen for band in self.bands]),
            (len(self.bands), list(range(len(self.bands)))),
        ]
        places = next((places for size, places in layouts[chose:] if size == count), None)
        if places is None:
            raise Refusal(
                "“{name}” has {count} bands, but the model was trained on {trained}, and uses {used} of them. "
                "Give a raster with the same bands, and the same extra rasters.",
                name=scene.name,
                count=count,
                trained=self.raster_bands,
                used=len(self.bands),
            )
        given, wanted = [_own_name(band).casefold() for band in scene.bands], [b.name.casefold() for b in self.bands]
        for index, name in enumerate(wanted):
            if name and given.count(name) == 1 == wanted.count(name):
                places[index] = given.index(name)
        if len(set(places)) < len(places):
            raise Refusal(
                "The bands of “{name}” ({given}) are not those that the model uses ({wanted}). "
                "Give a raster with the same bands.",
                name=scene.name,
                given=", ".join(band.name for band in scene.bands),
                wanted=", ".join(band.name or "?" for band in self.bands),
            )
        return scene.subset(places)


def model_bands(scene: Stack, used: list[int]) -> tuple[tuple[ModelBand, ...], int]:
    """What a model remembers of the bands it uses, and how many bands the scene's rasters have."""
    everything = _all_bands(scene)
    given = [(index, band.number) for index, reader in enumerate(scene.readers) for band in reader.bands]
    bands = tuple(ModelBand(_own_name(scene.bands[index]), everything.index(given[index]), index) for index in used)
    return bands, len(everything)


def _all_bands(scene: Stack) -> list[tuple[int, int]]:
    return [
        (index, number)
        for index, reader in enumerate(scene.readers)
        for number in range(1, max(reader.bands[0].count, *(band.number for band in reader.bands)) + 1)
    ]


def _own_name(band: Band) -> str:
    return band.description or (band.layer if band.count == 1 else "")


def save_model(model: Model, path: Path) -> None:
    stored = {"format": FORMAT, "version": VERSION, **asdict(model)}
    path.write_text(json.dumps(stored, ensure_ascii=False, default=lambda array: array.tolist()), encoding="utf-8")


def load_model(path: Path) -> Model:
    try:
        _require(path.stat().st_size < _MAX_BYTES)
        stored = json.loads(path.read_bytes())
        _require(stored["format"] == FORMAT)
        if _whole(stored["version"], 1) > VERSION:
            raise Refusal(
                "The model “{path}” comes from a later TerraSift (format {version}). Update the plugin to open it.",
                path=path.name,
                version=stored["version"],
            )
        return _parse(stored)
    except OSError as error:
        raise Refusal(
            "The model “{path}” cannot be read: {cause}. Check the path.", path=path, cause=error.strerror
        ) from error
    except (ValueError, KeyError, TypeError, IndexError, OverflowError, RuntimeError) as error:
        raise Refusal(
            "“{path}” is damaged or is not a TerraSift model. Choose a model that “Classify” saved, or train it again.",
            path=path.name,
        ) from error


def _parse(stored: dict[str, Any]) -> Model:
    rasters, chosen = _whole(stored["raster_bands"], 1), _whole(stored["chosen_bands"], 1)
    bands = tuple(
        ModelBand(
            _text(band["name"]), _whole(band["in_rasters"], 0, rasters - 1), _whole(band["in_chosen"], 0, chosen - 1)
        )
        for band in stored["bands"]
    )
    window = _whole(stored["window"], 1, MAX_WINDOW)
    _require(window % 2 == 1 and len(bands) > 0)
    legend = _legend(stored["legend"])
    network = _network(stored["network"], len(bands) * (1 if window == 1 else 3), len(legend))
    familiarity = _familiarity(stored["familiarity"], len(bands))
    return Model(bands, rasters, chosen, window, legend, network, familiarity, _grid(stored["grid"]))


def _legend(stored: dict[str, Any]) -> Legend:
    codes = tuple(_whole(code, -(10**15), 10**15) for code in stored["codes"])
    names = tuple(map(_text, stored["names"]))
    colours = tuple((_whole(r, 0, 255), _whole(g, 0, 255), _whole(b, 0, 255)) for r, g, b in stored["colours"])
    _require(2 <= len(codes) == len(names) == len(colours) <= MAX_CLASSES and list(codes) == sorted(set(codes)))
    return Legend(codes, names, colours, bool(stored["text"]))


def _network(stored: dict[str, Any], inputs: int, classes: int) -> Network:
    hidden = len(stored["hidden_bias"])
    shapes = {
        "centre": (inputs,),
        "spread": (inputs,),
        "hidden_weights": (hidden, inputs),
        "hidden_bias": (hidden,),
        "output_weights": (classes, hidden),
        "output_bias": (classes,),
    }
    network = Network(**_arrays(stored, shapes))
    _require(bool((network.spread >= _SINGLE.tiny).all()))
    return network


def _familiarity(stored: dict[str, Any], bands: int) -> Familiarity:
    classes, components = np.shape(stored["class_means"])
    shapes = {
        "means": (bands,),
        "spreads": (bands,),
        "components": (bands, components),
        "residual_variance": (),
        "class_means": (classes, components),
        "class_whitening": (classes, components, components),
        "usual_distance": (),
        "largest_distances": (CELLS, CELLS),
    }
    familiarity = Familiarity(**_arrays(stored, shapes))
    scales = np.append(familiarity.spreads[familiarity.spreads != 0], familiarity.residual_variance)
    _require(bool((scales >= _SINGLE.tiny).all()))
    return familiarity


def _grid(stored: dict[str, Any]) -> Grid:
    t = tuple(_arrays(stored, {"transform": (6,)})["transform"].tolist())
    _require(abs(t[1] * t[5] - t[2] * t[4]) >= _SINGLE.tiny)
    if crs := _text(stored["crs"]):
        spatial_reference(crs)  # parses WKT alone, so a model cannot name a file or an address
    return Grid(_whole(stored["width"], 1), _whole(stored["height"], 1), t, crs)


def _arrays(stored: dict[str, Any], shapes: dict[str, Any]) -> dict[str, Any]:
    arrays = {name: np.array(stored[name], float) for name in shapes}
    _require(all(array.shape == shapes[name] and (abs(array) <= _SINGLE.max).all() for name, array in arrays.items()))
    return {name: array[()] for name, array in arrays.items()}


def _whole(value: object, least: int, most: int = 2**31) -> int:
    if type(value) is not int or not least <= value <= most:
        raise ValueError(value)
    return value


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value.encode().decode()  # JSON can hold half a surrogate pair


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
