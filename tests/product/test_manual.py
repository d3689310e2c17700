"""The commands and links in the README and the docs."""

import re
import shutil
import sys

import pytest
from product import CHECKOUT, as_developer, code_blocks, succeed

from scripts import reference

PAGES = sorted(str(path.relative_to(CHECKOUT)) for path in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])


def examples(page):
    return [block for block in code_blocks(page, "sh") if "qgis_process run" in block]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) or code_blocks(page, "python")])
def test_the_examples_run(demo, tmp_path, page):
    shutil.copytree(demo, tmp_path / "build" / "demo")
    (tmp_path / "scripts").symlink_to(CHECKOUT / "scripts")
    for block in examples(page):
        assert "Results" in as_developer("bash", "-ec", block, cwd=tmp_path)
    if blocks := code_blocks(page, "python"):
        assert succeed(sys.executable, "-c", "\n".join(blocks), cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_links_make_targets_and_benchmarks_exist(page):
    text = (CHECKOUT / page).read_text("utf-8")
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert ((CHECKOUT / page).parent / link).exists(), link
    for target in re.findall(r"(?:^|`)make (\w+)", text, re.MULTILINE):
        succeed("make", "--dry-run", target, cwd=CHECKOUT)
    for names in re.findall(r'ONLY=("[\w ]+"|\w+)', text):
        assert all((CHECKOUT / "benchmarks" / f"{name}.py").exists() for name in names.strip('"').split()), names


def test_the_parameter_reference_is_current(qgis_app):
    assert reference.PAGE.read_text("utf-8") == reference.reference(), "run `make reference`"
