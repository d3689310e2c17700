"""The ZIP, the wheel and a git install, outside the checkout and in a fresh profile."""

import configparser
import re
import sys
import zipfile

import numpy as np
import pytest
from product import CHECKOUT, code_blocks, fresh_profile, qgis_process, succeed
from running import read_raster, read_rows
from synthetic import stripe_samples, striped_scene, write_features, write_raster

from scripts.package import BESIDE_THE_CODE

NOT_SHIPPED = "tests/", "benchmarks/", "scripts/", "docs/"


@pytest.fixture(scope="module")
def archive(dist):
    with zipfile.ZipFile(next(dist.glob("*.zip"))) as opened:
        yield opened


@pytest.fixture(scope="module")
def installed(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    environment, plugins = fresh_profile(folder)
    archive.extractall(plugins)
    succeed("qgis_process", "plugins", "enable", "terrasift", env=environment, cwd=folder)
    return lambda name, **inputs: qgis_process(name, inputs, env=environment, cwd=folder)


def test_the_zip_meets_the_plugin_repositorys_rules(archive, dist, tmp_path):
    names = archive.namelist()
    assert next(dist.glob("*.zip")).stat().st_size < 25e6
    assert all(name.startswith("terrasift/") and "/." not in name and "__pycache__" not in name for name in names)
    assert not [name for name in names if b"\0" in archive.read(name)]
    metadata = configparser.ConfigParser()
    metadata.read_string(archive.read("terrasift/metadata.txt").decode())
    general = metadata["general"]
    required = "name description about version qgisMinimumVersion author email repository tracker homepage"
    assert all(general[key] for key in required.split())
    assert {"terrasift/LICENSE", "terrasift/__init__.py", f"terrasift/{general['icon']}"} <= set(names)
    archive.extractall(tmp_path)
    succeed("bandit", "--quiet", "--recursive", tmp_path)


def test_the_zip_holds_all_the_source_and_nothing_else(archive):
    tracked = succeed("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines()
    code = [name for name in tracked if ("/" in name or name.endswith(".py")) and (CHECKOUT / name).exists()]
    expected = {name for name in code if not name.startswith((*NOT_SHIPPED, "."))}
    shipped = {name.removeprefix("terrasift/") for name in archive.namelist()}
    assert shipped == expected | {"metadata.txt", "py.typed", *BESIDE_THE_CODE}


@pytest.mark.parametrize("name", ["metadata.txt", "pyproject.toml", "CITATION.cff", "CHANGELOG.md"])
def test_one_version_everywhere(dist, name):
    stated = re.search(r'^(?:version ?[=:]|##) ?"?(\d[\d.]+)', (CHECKOUT / name).read_text("utf-8"), re.MULTILINE)
    assert (dist / f"terrasift-{stated[1]}.zip").exists()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_manuals_pip_commands_install_the_plugin(dist, tmp_path, source):
    (commands,) = [block for block in code_blocks("docs/install.md", "sh") if f"# from {source}" in block.lower()]
    environment, plugins = fresh_profile(tmp_path)
    environment |= {"PLUGINS": str(plugins), "CLONE": str(CHECKOUT), "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    succeed("bash", "-ec", commands, env=environment, cwd=dist.parent)
    scene, truth = striped_scene()
    inputs = {"INPUT": write_raster(tmp_path / "scene.tif", scene), "FIELD": "class", "OUTPUT": tmp_path / "map.tif"}
    inputs["SAMPLES"] = write_features(tmp_path / "samples.gpkg", stripe_samples())
    qgis_process("classify", inputs | {"REPORT": tmp_path / "report.html"}, env=environment, cwd=tmp_path)
    assert (read_raster(tmp_path / "map.tif") == truth + 1).all()


def test_loading_the_plugin_imports_nothing_heavy():
    script = """
import os, sys
from qgis.core import QgsApplication
application, before = QgsApplication([], False), set(sys.modules)
from terrasift.plugin import Plugin
Plugin(None).initProcessing()
print(*set(sys.modules) - before, flush=True)
os._exit(0)
"""
    loaded = set(succeed(sys.executable, "-c", script).split())
    assert "terrasift.algorithms.classify" in loaded
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names <= {"terrasift", "qgis", "PyQt5"}


def test_scene_to_accuracy(installed, tmp_path):
    scene, truth = striped_scene()
    results = installed(
        "scenetoaccuracy",
        INPUT=write_raster(tmp_path / "scene.tif", scene),
        SAMPLES=write_features(tmp_path / "samples.gpkg", stripe_samples()[::2]),
        VALIDATION=write_features(tmp_path / "checks.gpkg", stripe_samples()[1::2]),
        FIELD="class",
        class_map=tmp_path / "map.tif",
        accuracy_by_class=tmp_path / "classes.csv",
        error_matrix=tmp_path / "matrix.csv",
    )
    assert (read_raster(results["class_map"]) == truth + 1).all()
    assert [row["reference_pixels"] for row in read_rows(results["accuracy_by_class"])] == ["20", "40", "20"]


def test_scene_to_rules(installed, demo, tmp_path):
    given = {name.upper(): demo / "rules" / f"{name}.tif" for name in ("dem", "image", "land_use")}
    outputs = {"erosion_intensity": tmp_path / "intensity.tif", "rules": tmp_path / "rules.gpkg"}
    installed("scenetorules", **given, RED=1, NIR=2, FARM_CLASSES="farmland", R=1500, K=0.01, **outputs)
    assert read_rows(tmp_path / "rules.gpkg") == read_rows(demo / "rules" / "rules.gpkg") != []


def test_plan_to_load(installed, demo, tmp_path):
    sheet = {"INPUT": demo / "plans" / "sheet.jpg", "LEGEND": demo / "plans" / "legend.csv"}
    installed("plantoload", **sheet, parcel_loads=tmp_path / "load.gpkg")
    own, apart = ([row["load_mid_kw"] for row in read_rows(f / "load.gpkg")] for f in (tmp_path, demo / "plans"))
    assert own == pytest.approx(apart) and sum(own) > 0


def test_delivery_to_grades(installed, demo, tmp_path):
    sheets, scores = sorted((demo / "quality").glob("*.tif")), demo / "quality" / "scores.csv"
    installed("deliverytogrades", RASTERS=sheets, SCORES=scores, grades=tmp_path / "grades.gpkg")
    own, apart = ([row["veto"] for row in read_rows(folder / "grades.gpkg")] for folder in (tmp_path, demo / "quality"))
    assert own == apart and any(own) and not all(own)


def test_cube_to_map(installed, tmp_path):
    scene, truth = striped_scene(bands=2)
    noise = np.random.default_rng(0).normal(400, 100, (4, *truth.shape)).astype(np.int16)
    results = installed(
        "cubetomap",
        INPUT=write_raster(tmp_path / "cube.tif", np.concatenate([noise, scene])),
        SAMPLES=write_features(tmp_path / "samples.gpkg", stripe_samples()),
        FIELD="class",
        COUNT=2,
        band_sensitivity=tmp_path / "bands.csv",
        class_map=tmp_path / "map.tif",
        model=tmp_path / "model.json",
    )
    assert re.findall(r'"in_rasters": (\d)', (tmp_path / "model.json").read_text()) == ["4", "5"]
    assert (read_raster(results["class_map"]) == truth + 1).all()
