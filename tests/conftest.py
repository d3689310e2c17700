"""Fixtures for every test. `scripts/run` puts the checkout on the path as `terrasift`, whatever its name."""

import functools
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from running import run_algorithm

from terrasift.geodata.blocks import working

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public test data, which the project may not ship."""
    folder = os.environ.get("TERRASIFT_DATA")
    if not folder:
        pytest.skip("TERRASIFT_DATA does not name the folder of public test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def provider(qgis_app, qgis_processing):
    from terrasift.plugin import Plugin

    plugin = Plugin(None)
    plugin.initProcessing()
    yield plugin.provider
    plugin.unload()


@pytest.fixture
def run(provider, tmp_path):
    """`run("classify", INPUT=…, OUTPUT="map.tif")`, with relative destinations in the test's own folder."""
    return functools.partial(run_algorithm, tmp_path)


@pytest.fixture
def work():
    with working(2) as started:
        yield started
