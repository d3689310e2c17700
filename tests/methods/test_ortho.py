import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import blur_effect

from scripts.demo import landscape
from terrasift.methods.ortho.appearance import Appearance, Rendering
from terrasift.methods.ortho.blanks import Blanks
from terrasift.methods.ortho.coverage import holes
from terrasift.methods.ortho.joins import join
from terrasift.methods.ortho.matching import phase_correlate
from terrasift.methods.ortho.scan import Scan, cuts, scan_block
from terrasift.methods.ortho.summary import summarise

BLACK = Blanks(True, 0)


@pytest.fixture
def image():
    return landscape.landscape(512, 640).copy()


def scanned(image, blanks=BLACK, sides=(True,) * 4):
    return scan_block(image.astype(np.float32, order="C"), (image != blanks.nodata).any(axis=0), blanks, 4, sides)


@pytest.mark.parametrize("sigma", [0, 1, 3])
def test_blur_is_scikit_images(image, sigma):
    tile = landscape.blurred(image, sigma)[:, :256, :256]
    _, gradient, lost = scanned(tile).gradients.sum(axis=(2, 3)).T
    expected = blur_effect(tile.mean(axis=0), reduce_func=None)[::-1]
    assert 1 - lost / gradient == pytest.approx(expected, abs=0.01)  # it counts four more pixels at each edge


def test_blocks_equal_the_whole(image):
    image[:, 230:290, 240:300] = 0
    whole, joined = scanned(image), Scan.empty(512, 640, 4)
    for top, bottom in cuts(512, 256):
        for left, right in cuts(640, 256):
            sides = left == 0, right == 640, top == 0, bottom == 512
            joined.insert(scanned(image[:, top:bottom, left:right], sides=sides), top, left)
    for (one, _), (other, _) in zip(whole.arrays(), joined.arrays(), strict=True):
        np.testing.assert_array_equal(one, other)
    assert whole.present.sum() == 512 * 640 - 3600


def test_the_summary_is_numpys(image):
    _, (whole, *regions) = summarise(scanned(image), 1.0, True)
    sample = image[:, 2::4, 2::4].astype(float)
    assert whole.levels(0.005, 0.5, 0.995) == pytest.approx(
        np.quantile(sample.mean(axis=0), [0.005, 0.5, 0.995]), abs=0.4
    )
    assert whole.colour(0, 1) == pytest.approx(sample.mean(axis=(1, 2)))
    assert sum(region.size for region in regions) == sample[0].size
    ramp = np.broadcast_to(np.linspace(50, 150, 640), (3, 512, 640))
    assert summarise(scanned(ramp), 1.0, True)[1][0].drift == pytest.approx(1, abs=0.01)


def test_a_lake_is_not_blur(image):
    image[:, :, 200:] = np.random.default_rng(0).normal([[[60]], [[76]], [[84]]], 0.4, (3, 512, 440)).round()
    appearance = Appearance(scanned(image), Rendering.BYTES)
    assert appearance.measurements()["sharpness"].cloud.ex > 85
    assert not appearance.blurred.any()


def test_glare_is_no_hole_where_white_is_nodata(image):
    y, x = np.mgrid[:512, :640]
    glare = landscape.as_bytes(image + 400 * np.exp(-((x - 120) ** 2 + (y - 120) ** 2) / 3000))
    assert (glare == 255).all(axis=0).sum() > 5000
    glare[:, 300:340, 300:350] = 255
    assert scanned(glare, Blanks(True, 255, 255.0)).present.sum() == 512 * 640 - 2000


def test_a_dark_fringe_lowers_the_border_grey(image):
    def border(gain):
        framed = landscape.as_bytes(image * np.pad(np.ones((500, 628)), 6, constant_values=gain))
        collared = np.pad(framed, ((0, 0), (9, 40), (70, 3)))
        return Appearance(scanned(collared), Rendering.BYTES).measurements()["edge_grey"].cloud.ex

    assert border(1) > 95 > border(0.75) > 60 > border(0.4)


def test_holes_and_cuts_are_gaps_and_a_collar_is_not():
    y, x = np.mgrid[:120, :160]
    collar = (x < 15 + 4 * np.sin(y / 9)) | (x + y > 240)
    gaps = ((abs(x - 60) < 5) & (abs(y - 30) < 5)) | (abs(x - 100) < 2)
    found = holes(collar | gaps)
    assert not holes(collar).any()
    assert not (found & collar).any()
    assert found.sum() >= 0.95 * gaps.sum()


@pytest.mark.parametrize("shift", [(0, 0), (0.3, -0.5), (-2.75, 1.1), (17.4, -9.6)])
def test_a_shift_is_found_whatever_the_tone(image, shift):
    grey = image.mean(axis=0)
    moved = 0.6 * ndimage.shift(grey, shift[::-1]) + 40
    moved[100:130, 100:160] = np.nan
    assert phase_correlate(grey[100:228, 100:228], moved[100:228, 100:228]) == pytest.approx(shift, abs=0.1)


def test_unrelated_and_flat_pictures_do_not_match(image):
    grey = image.mean(axis=0)
    assert not any(phase_correlate(grey[:128, x : x + 128], grey[300:428, x : x + 128]) for x in range(0, 512, 64))
    assert phase_correlate(np.ones((64, 64)), grey[:64, :64]) is None
    assert join(grey[:40], grey[300:340]) is None


@pytest.mark.parametrize("rows", [0, 1, 4, 12])
def test_a_join_tells_repeated_rows_and_the_shift_along_it(image, rows):
    grey = image.mean(axis=0)
    moved = ndimage.shift(grey, (0, 2.4), mode="nearest")
    assert join(grey[160:200], moved[200 - rows : 240 - rows]) == pytest.approx((rows, 2.4), abs=0.2)
