"""What must never change a result."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from jobs import JOBS, ON_RASTERS, SIDE, Job, assert_same
from osgeo import gdal
from synthetic import ORIGIN, box, point, striped_scene, write_features, write_raster
from variants import LIMITED, ON_SAMPLES, ON_SCENES, maps, over, pixels, rasters_of, rows_of

from terrasift.geodata import blocks
from terrasift.geodata.grid import Window
from terrasift.geodata.source import Source
from terrasift.geodata.stack import open_stack
from terrasift.workflows.plan import digitise
from terrasift.workflows.plan import sheet as plan_sheet
from terrasift.workflows.quality import sheet as ortho_sheet

few = settings(max_examples=2, phases=[Phase.generate])  # each example runs the algorithm twice
seeds = st.integers(0, 2**32 - 1)
TILES = ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16"]


def roughened(trial, seed):
    """The job with noise and gaps in its first raster, so that no result is a foregone conclusion."""
    random = np.random.default_rng(seed)

    def change(old, new):
        values = pixels(old)
        if values.dtype == np.uint8 and len(values) == 1:
            values = np.where(random.random(values.shape) < 0.2, values[:, :, ::-1], values)
        elif values.dtype == np.uint8:
            values = np.clip(values + random.normal(0, 2, values.shape), 0, 255).astype(np.uint8)
        else:
            values = (values + random.normal(0, 0.3 * values.std(), values.shape)).astype(values.dtype)
        values[:, random.random(values.shape[1:]) < 0.002] = 0
        return write_raster(new, values, nodata=0, options=TILES * (seed % 2))

    job = trial.first_raster(change)
    return job.given(UNFAMILIAR=2) if trial.name == "applymodel" else job


def with_options(trial, job):
    """Those that make a block depend on its neighbours."""
    if trial.name == "classify":
        job = job.given(WINDOW=3)
    if trial.name in LIMITED:
        job = job.given(MASK=trial.layer("mask", [(box(1.3, 0.7, 45, 44), {"id": 1})]))
    return job


@over(*ON_RASTERS)
@few
@given(seed=seeds, size=st.integers(200, 700))
def test_blocks_equal_the_whole(trial, seed, size):
    job = with_options(trial, roughened(trial, seed))
    if trial.name == "assessquality":  # which is scanned in tiles of 256 pixels
        job = trial.first_raster(lambda old, new: write_raster(new, np.tile(pixels(old), (4, 4)), options=TILES), job)
    whole = trial.outcome(job)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_PIXELS", size)
        patch.setattr(ortho_sheet, "BLOCK_PIXELS", 256**2)
        # Only the pass that cuts a plan: the one before it judges the noise block by block, at a fixed size.
        patch.setattr(digitise, "blocks_of", lambda grid: blocks.windows(grid, blocks.BLOCK_VALUES // size, (16, 16)))
        assert_same(trial.outcome(job), whole)


@over(*JOBS)
@few
@given(seed=seeds, threads=st.integers(2, 5))
def test_the_thread_count_changes_nothing(trial, seed, threads):
    job = with_options(trial, roughened(trial, seed))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_PIXELS", 800)
        patch.setattr(plan_sheet, "_BLOCK", (80, 80))
        assert_same(trial.outcome(job, threads=threads), trial.outcome(job, threads=1), tolerance=0)


@over(*ON_RASTERS)
@few
@given(seed=seeds, margins=st.tuples(*[st.integers(1, 40)] * 4))
def test_padding_with_nodata_changes_nothing(trial, seed, margins):
    left, top, right, bottom = margins

    def padded(old, new):
        values = np.pad(pixels(old), [(0, 0), (top, bottom), (left, right)])
        return write_raster(new, values, (ORIGIN[0] - 10 * left, 10, 0, ORIGIN[1] + 10 * top, 0, -10), nodata=0)

    job = trial.job if trial.name == "digitiseplan" else roughened(trial, seed)
    found, expected = trial.outcome(trial.first_raster(padded, job)), trial.outcome(job)
    for name, values in maps(found).items():
        found[name] = values[:, top:-bottom, left:-right]
        assert np.isfinite(found[name]).sum() == np.isfinite(values).sum()
    if trial.name == "assessquality":  # a collar is part of a sheet, and is measured
        found, expected = (
            {"OUTPUT": [{key: each["OUTPUT"][0][key] for key in ("grade", "veto")}]} for each in (found, expected)
        )
    assert_same(found, expected, 1e-5)


@over(*ON_SAMPLES, "minerules_features", "forecastload")
@few
@given(seed=seeds)
def test_the_order_of_the_features_changes_nothing(trial, seed):
    job = roughened(trial, seed)
    rows = rows_of(job.inputs[job.layers[0]])
    if trial.name in ON_SAMPLES:  # with overlaps, and a point
        rows += [(box(5, 5, 9, 4), {"class": 1}), (box(6, 20, 4, 4), {"class": 2}), (point(40, 46), {"class": 3})]
    order = np.random.default_rng(seed).permutation(len(rows))
    expected = trial.outcome(trial.layers(lambda old, new: write_features(new, rows), job))
    found = trial.outcome(trial.layers(lambda old, new: write_features(new, [rows[at] for at in order]), job))
    if own := {"minerules_features": "MATCHES", "forecastload": "OUTPUT"}.get(trial.name):
        expected[own] = [expected[own][at] for at in order]
    assert_same(found, expected)


@over(*ON_SCENES)
@few
@given(order=st.permutations(range(4)).filter(lambda order: order != sorted(order)))
def test_the_order_of_the_bands_changes_nothing(trial, order):
    """A network starts from other weights, so there only the map and the ranking of a useless band must hold."""
    values, names = striped_scene()[0], np.array(["blue", "green", "red", "nir"])
    if trial.name == "bandsensitivity":
        values[3] = np.random.default_rng(0).normal(500, 100, (SIDE, SIDE))
    job = trial.job.given(INPUT=trial.raster("scene", values, names=list(names)))
    if trial.name == "applymodel":
        job = job.given(MODEL=trained(trial, job.inputs["INPUT"]).files["MODEL"])
    expected = trial.outcome(job)
    found = trial.outcome(job.given(INPUT=trial.raster("scene", values[order], names=list(names[order]))))
    if trial.name == "bandsensitivity":
        for each in found, expected:
            assert [(row["rank"], row["selected"]) for row in each["OUTPUT"] if row["name"] == "nir"] == [(4, False)]
    else:
        assert_same(found, expected, 1e-4, but=["CONFIDENCE", "PROBABILITIES"] * (trial.name == "classify"))


@over("minerules")
@few
@given(seed=seeds, order=st.permutations(range(3)).filter(lambda order: order != sorted(order)))
def test_the_order_of_the_layers_changes_no_rule(trial, seed, order):
    def rules(layers):
        rows = trial.outcome(job.given(LAYERS=layers))["OUTPUT"]
        return {(*sorted(row["antecedent"].split(" & ")), row["consequent"]): row["support"] for row in rows}

    job = roughened(trial, seed)
    assert rules([rasters_of(job)[at] for at in order]) == rules(rasters_of(job))


def trained(trial, scene, **inputs):
    labels = trial.raster("labels", np.where(np.indices((SIDE, SIDE))[0] % 8, 0, striped_scene()[1] + 1), nodata=0)
    return trial.outcome(Job("classify", {"INPUT": scene, "LABELS": labels, "OPTIMISER": 2, **inputs}))


@over("applymodel")
@settings(few, max_examples=8)
@given(seed=seeds, bands=st.lists(st.integers(1, 5), min_size=1, unique=True), window=st.sampled_from([1, 3]))
def test_a_saved_model_predicts_the_same(trial, seed, bands, window):
    scene = trial.raster("scene", striped_scene(bands=5, seed=seed, noise=100)[0], scale=1e-4, offset=-0.1)
    expected = trained(trial, scene, BANDS=bands, WINDOW=window)
    found = trial.outcome(trial.job.given(INPUT=scene, MODEL=expected.files["MODEL"]))
    assert_same(found, maps(expected), tolerance=0)


@given(
    cell=st.floats(4, 25),
    turn=st.floats(-0.6, 0.6),
    crs=st.sampled_from(["EPSG:32650", "EPSG:4326"]),
    window=st.builds(Window, st.integers(-3, 150), st.integers(-3, 60), st.integers(1, 99), st.integers(1, 50)),
)
def test_any_window_of_an_aligned_raster_equals_that_part_of_the_whole(work, tmp_path, cell, turn, crs, window):
    values = np.random.default_rng(0).normal(size=(90, 90)).astype(np.float32)
    other = write_raster(
        tmp_path / "b.tif", values, (ORIGIN[0] + 333, cell, turn * cell, ORIGIN[1], turn * cell, -cell)
    )
    gdal.Translate(str(tmp_path / "c.tif"), gdal.Warp("", str(other), format="MEM", dstSRS=crs, dstNodata=-9))
    first = open_stack([Source(str(write_raster(tmp_path / "a.tif", np.zeros((70, 160), np.uint8))), "a")], work)
    stack, everything = open_stack([Source(str(tmp_path / "c.tif"), "c")], work, first), Window(-3, -3, 260, 120)
    whole = stack.read_bands(everything)
    assert np.isfinite(whole).any()
    np.testing.assert_array_equal(stack.read_bands(window), whole[(..., *window.slices_in(everything))])
