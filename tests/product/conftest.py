import sys

import pytest
from product import CHECKOUT, as_developer, once, succeed


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """What `make demo` leaves in build/demo."""

    def make(folder):
        as_developer("python", "-m", "scripts.demo", "--folder", folder / "build" / "demo", cwd=CHECKOUT)

    return once(tmp_path_factory, "demo", make) / "build" / "demo"


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """What `make package` leaves in dist."""

    def make(folder):
        contacts = "--repository", "https://example.org/terrasift", "--email", "uploader@example.org"
        succeed(sys.executable, "-m", "scripts.package", "--folder", folder / "dist", *contacts, cwd=CHECKOUT)

    return once(tmp_path_factory, "package", make) / "dist"
