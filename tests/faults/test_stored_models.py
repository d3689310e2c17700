"""Models that earlier releases wrote, which must go on giving the same maps. Never write these files again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import gdal
from running import read_raster

from terrasift.errors import Refusal
from terrasift.geodata.source import Source
from terrasift.geodata.stack import open_stack
from terrasift.workflows.mapping import MapPaths, apply_model
from terrasift.workflows.model import load_model
from terrasift.workflows.settings import Unfamiliar

STORED = Path(__file__).parents[1] / "stored"
CLASSES = {"0.1.0-pixels": ["0", "7", "70000"], "0.1.0-window": ["forest", "water", "耕地"]}
WRITTEN = (STORED / "0.1.0-window.json").read_bytes()
ODD = [None, 0, -1, 2**31, 10**400, 1e-320, 1e300, float("nan"), "", "\ud800", [], [[1]], {}]


@pytest.mark.parametrize("name", CLASSES)
def test_a_stored_model_gives_its_map(run, tmp_path, name):
    scene = shutil.copy(STORED / "scene.tif", tmp_path)  # QGIS leaves its statistics beside a raster
    results = run("applymodel", INPUT=str(scene), MODEL=STORED / f"{name}.json", OUTPUT="a.tif", CONFIDENCE="b.tif")
    assert (read_raster(results["OUTPUT"]) == np.loadtxt(STORED / f"{name}-classes.txt")).all()
    assert read_raster(results["CONFIDENCE"]) == pytest.approx(np.loadtxt(STORED / f"{name}-confidence.txt"), abs=1e-3)
    with gdal.Open(results["OUTPUT"]) as dataset:
        legend = dataset.GetRasterBand(1).GetDefaultRAT()
        assert [legend.GetValueAsString(row, 1) for row in range(legend.GetRowCount())] == CLASSES[name]


@pytest.mark.parametrize(
    "content",
    [b"", b"null", b"[]", b"[" * 100_000, b"cos\ngetcwd\n(tR.", WRITTEN[:-1], WRITTEN.replace(b"0.", b"NaN", 1)],
    ids=["empty", "null", "list", "deep", "pickle", "cut short", "not a number"],
)
def test_a_foreign_file_is_refused(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(Refusal, match=r"“model\.json” is damaged or is not a TerraSift model"):
        load_model(tmp_path / "model.json")


def test_a_model_that_an_editor_saved_again_opens(tmp_path):
    text = json.dumps(json.loads(WRITTEN), indent=2, sort_keys=True, ensure_ascii=False)
    (tmp_path / "model.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert load_model(tmp_path / "model.json").legend.names == ("forest", "water", "耕地")


def places(node, path=()):
    """Every key, and the first item of every list."""
    keys = node if isinstance(node, dict) else [0] if isinstance(node, list) else []
    for key in keys:
        yield (*path, key)
        yield from places(node[key], (*path, key))


def refuses_or_maps(path, work):
    scene = open_stack([Source(str(STORED / "scene.tif"), "scene")], work)
    paths = MapPaths(path.with_name("map.tif"), path.with_name("confidence.tif"))
    try:
        model = load_model(path)
        apply_model(model, scene, Unfamiliar.MATCH, paths, work)
    except Refusal as refusal:
        assert path.name in str(refusal) or "“scene”" in str(refusal)
    else:
        assert set(np.unique(read_raster(paths.classes))) <= set(model.legend.codes)
        assert (read_raster(paths.confidence) >= 0.33).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("value", ODD, ids=lambda value: ascii(value)[:8])
def test_any_value_in_any_place_is_refused_or_gives_a_map(tmp_path, work, value):
    for *parents, last in places(json.loads(WRITTEN)):
        node = stored = json.loads(WRITTEN)
        for key in parents:
            node = node[key]
        node[last] = value
        (tmp_path / "model.json").write_text(json.dumps(stored))
        refuses_or_maps(tmp_path / "model.json", work)


@settings(max_examples=40)
@given(st.integers(0, len(WRITTEN)), st.integers(0, 40), st.binary(max_size=4) | st.from_regex(rb"[-e.,\]0-9]{1,4}\Z"))
def test_damaged_bytes_are_refused_or_give_a_map(tmp_path, work, start, length, instead):
    (tmp_path / "model.json").write_bytes(WRITTEN[:start] + instead + WRITTEN[start + length :])
    refuses_or_maps(tmp_path / "model.json", work)
