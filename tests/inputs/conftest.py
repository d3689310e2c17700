import functools
import itertools

import pytest
from jobs import make_job
from variants import Trial


@pytest.fixture(scope="session")
def clean(provider, tmp_path_factory):
    """`clean(name)` gives the job and its outcome, made once."""

    @functools.cache
    def made(name):
        folder = tmp_path_factory.mktemp(name)
        job = make_job(name, folder)
        return job, job.outcome(folder / "out")

    return made


@pytest.fixture
def trial(clean, name, tmp_path):
    """For tests that are parametrised by the job's `name`."""
    return Trial(name, *clean(name), tmp_path, itertools.count())
