"""Fixtures for every test. `scripts/run` puts the checkout on the path as `terrasift`, whatever its folder is called."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public test data, which the project may not ship."""
    folder = os.environ.get("TERRASIFT_DATA")
    if not folder:
        pytest.skip("TERRASIFT_DATA does not name the folder of public test data")
    return Path(folder).resolve()
