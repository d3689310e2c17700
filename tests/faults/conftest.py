import functools

import pytest
from jobs import JOBS, make_job

pytest.register_assert_rewrite("aftermath")


@pytest.fixture(scope="session")
def clean(provider, tmp_path_factory):
    """`clean("erosion")` is that job's outcome with no fault."""

    @functools.cache
    def outcome(name):
        folder = tmp_path_factory.mktemp(name)
        return make_job(name, folder / "in").outcome(folder / "out")

    return outcome


@pytest.fixture(params=JOBS)
def name(request):
    return request.param


@pytest.fixture
def job(provider, name, tmp_path):
    return make_job(name, tmp_path / "in")
