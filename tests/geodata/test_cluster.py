import os
import socket
from functools import partial

import pytest
from cluster import LoopbackCluster, read_here_only, slow_square, wait_until
from jobs import ON_RASTERS, assert_same, make_job
from qgis.core import QgsProcessingException
from running import read_raster
from synthetic import stripe_samples, striped_scene, write_features, write_raster

from terrasift.errors import Cancelled, Refusal
from terrasift.geodata.blocks import working
from terrasift.progress import Listener, Progress


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with LoopbackCluster(tmp_path_factory.mktemp("dask"), workers=2) as started:
        yield started


@pytest.fixture
def job(tmp_path):
    return {
        "INPUT": write_raster(tmp_path / "scene.tif", striped_scene()[0]),
        "SAMPLES": write_features(tmp_path / "samples.gpkg", stripe_samples()),
        "FIELD": "class",
    }


@pytest.mark.parametrize("name", ON_RASTERS)
def test_results_equal_the_threaded_ones(provider, dask, tmp_path, name):
    job, before = make_job(name, tmp_path / "in"), dask.tasks_done()
    afar = job.outcome(tmp_path / "afar", SCHEDULER=dask.address)
    assert_same(afar, job.outcome(tmp_path / "here"), tolerance=0)
    assert dask.tasks_done() > before and "runs here" not in afar.log


def test_a_relative_path_is_found_from_the_workers_folder(run, dask, job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = dask.tasks_done()
    result = run("classify", **job | {"INPUT": "scene.tif"}, OUTPUT="map.tif", SCHEDULER=dask.address)
    assert (read_raster(result["OUTPUT"]) == striped_scene()[1] + 1).all()
    assert dask.tasks_done() > before and "runs here" not in result.log


def test_an_input_that_workers_cannot_see(run, dask, job):
    job["INPUT"] = write_raster("/vsimem/private.tif", striped_scene()[0])
    with pytest.raises(QgsProcessingException, match="does not see the same “private”"):
        run("classify", **job, OUTPUT="map.tif", SCHEDULER=dask.address)


def test_a_step_on_private_files_runs_here(dask):
    with working(2, scheduler=dask.address) as work:
        assert list(work.map(partial(read_here_only, os.getpid()), range(20))) == [-number for number in range(20)]


def test_cancel_drops_the_queued_blocks(dask, tmp_path):
    class Impatient(Listener):
        def cancelled(self):
            return any(tmp_path.iterdir())

    with pytest.raises(Cancelled), working(2, Progress(Impatient()), dask.address) as work:
        list(work.map(partial(slow_square, tmp_path), range(500)))
    with dask.client() as client:
        wait_until(lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
    assert len(list(tmp_path.iterdir())) <= work.cluster.in_flight


def test_workers_and_then_the_scheduler_die(tmp_path, monkeypatch):
    job = partial(slow_square, tmp_path)
    with LoopbackCluster(tmp_path, workers=2) as dask, working(2, scheduler=dask.address) as work:
        squares = work.map(job, range(20))
        first = next(squares)
        dask.workers[0].kill()
        assert [first, *squares] == [number**2 for number in range(20)]

        monkeypatch.setattr("terrasift.geodata.cluster.RESTART_SECONDS", 2)
        dask.workers[1].kill()
        with pytest.raises(Refusal, match="has no workers"):
            list(work.map(job, range(20)))
        with pytest.raises(Refusal, match="has no workers"), working(2, scheduler=dask.address):
            pass

        dask.scheduler.kill()
        with pytest.raises(Refusal, match="was lost"):
            list(work.map(job, range(20)))


def test_a_cluster_without_the_package(tmp_path):
    with (
        LoopbackCluster(tmp_path, workers=1, package=False) as dask,
        pytest.raises(Refusal, match="this very version of TerraSift"),
        working(2, scheduler=dask.address),
    ):
        pass


def test_an_unreachable_scheduler(run, job):
    with socket.socket() as deaf:  # bound, so that nothing else has the port, but not listening
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(QgsProcessingException, match="No Dask scheduler answers"):
            run("classify", **job, OUTPUT="map.tif", SCHEDULER=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize("address", ["threads", "8786", "my cluster"])
def test_what_is_not_an_address(run, job, address):
    with pytest.raises(QgsProcessingException, match="is not an address"):
        run("classify", **job, OUTPUT="map.tif", SCHEDULER=address)
