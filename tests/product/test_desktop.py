import json
import shutil
from pathlib import Path

import pytest
from product import fresh_profile, succeed
from synthetic import stripe_samples, striped_scene, write_features, write_raster

OFFLINE = r"""
[core]
httpsfeedqgisorg\disabled=true
NewsFeed\httpsfeedqgisorg\disabled=true
[plugin-manager]
automatically-check-for-updates=false
"""


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="Xvfb is not installed")
def test_a_new_user_in_the_desktop(provider, dist, demo, tmp_path):
    scene = {
        "INPUT": write_raster(tmp_path / "scene.tif", striped_scene()[0]),
        "SAMPLES": write_features(tmp_path / "samples.gpkg", stripe_samples(("water", "耕地", "<b>town"))),
        "FIELD": "class",
        "CONFIDENCE": "TEMPORARY_OUTPUT",
    }
    sheet = {"INPUT": demo / "plans" / "sheet.jpg", "LEGEND": demo / "plans" / "legend.csv"}
    request = {"zip": next(dist.glob("*.zip")), "runs": [("classify", scene), ("plantoload", sheet)]}
    (tmp_path / "request.json").write_text(json.dumps(request, default=str), encoding="utf-8")
    environment = fresh_profile(tmp_path)[0] | {"QT_QPA_PLATFORM": "xcb", "TERRASIFT_DESKTOP": str(tmp_path)}
    (tmp_path / "profiles" / "default" / "QGIS").mkdir(parents=True)
    (tmp_path / "profiles" / "default" / "QGIS" / "QGIS3.ini").write_text(OFFLINE)
    desktop = "qgis", "--nologo", "--noversioncheck", "--code", Path(__file__).with_name("in_desktop.py")
    succeed("xvfb-run", "-a", "-s", "-screen 0 1600x1000x24", *desktop, env=environment, cwd=tmp_path)

    seen = json.loads((tmp_path / "seen.json").read_text("utf-8"))
    assert "error" not in seen, seen["error"]
    algorithms = sorted(provider.algorithms(), key=lambda each: each.name())
    assert len(algorithms) == 15
    assert seen["installed"] == seen["reloaded"] == [each.name() for each in algorithms] and not seen["unloaded"]
    assert all(each.displayName() in title for each, title in zip(algorithms, seen["dialogs"], strict=True))
    assert len(seen["models"]) == 5 and all(seen["models"].values())
    assert all(seen["tasks"])
    renderer, legend = seen["layers"]["classify"]["Class map"]
    assert renderer == "paletted" and legend[-3:] == ["<b>town", "water", "耕地"]
    assert seen["layers"]["classify"]["Confidence"][0] == "singlebandpseudocolor"
    assert seen["layers"]["plantoload"]["Parcel loads"][0] == "graduatedSymbol"
