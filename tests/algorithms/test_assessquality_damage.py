from dataclasses import replace

import numpy as np
import pytest

from benchmarks.damaged_sheets import DAMAGE, Image, in_steps, read_image, scores
from scripts.demo import landscape


@pytest.fixture(params=["synthetic", "ortho_ngi/ngi_rgb_byte_3.tif", "ortho_naip/naip_20200831.tif"])
def image(request):
    if request.param == "synthetic":
        return Image("synthetic", landscape.landscape(512, 640)[:, :384, :384], 0)
    whole = read_image(request.getfixturevalue("data") / request.param)
    return replace(whole, pixels=whole.pixels[:, 200:584, :384])


@pytest.mark.parametrize("kind", [kind for kind in DAMAGE if kind not in ("green cast", "blue cast")])
def test_the_right_indicator_falls_with_each_step_and_severe_damage_fails(image, kind, work):
    indicator = DAMAGE[kind][0]
    products = in_steps(image, kind, work.scratch, work)
    found = [scores(product) for product in products]
    assert (np.diff([each[indicator] for each in found]) < 0).all()
    assert not products[0].verdict.veto
    assert all(indicator in product.verdict.veto for product in products[1:][-2:])
    # Grey added to a whole sheet is a veil over it, so its own tone answers as it does to haze.
    free = dict.fromkeys([indicator, "tone"] if kind == "tone step" else [indicator], 0)
    for each in found[1:]:
        assert each | free == pytest.approx(found[0] | free, abs=6)
