import numpy as np
import pytest

from terrasift.methods.erosion import intensity
from terrasift.methods.erosion.cover import cover_and_water, end_members
from terrasift.methods.erosion.settings import Region
from terrasift.methods.erosion.usle import cover_factor, length_factor, steepness_factor


def test_cover_factor():
    found = cover_factor(np.array([0, 1, 10, 30, 50, 78.3, 100], np.float32))
    np.testing.assert_allclose(found, [1, 0.6508, 0.3072, 0.1433, 0.0670, 0.001, 0.001], atol=5e-5)


def test_steepness_factor():
    found = steepness_factor(np.sin(np.radians([0, 3, 7, 30])))
    np.testing.assert_allclose(found, [0.03, 0.5952, 1.5474, 9.995], atol=1e-4)


def test_the_unit_plot_has_a_length_factor_of_one():
    assert length_factor(np.array([0.0896]), np.array([0]), np.array([22.13]), 122) == pytest.approx(1)


def test_a_cell_longer_than_the_cap_counts_as_one_capped_slope():
    # At 30°, β = 5.5804 / 2.2830 = 2.4443 and m = 0.70966.
    found = length_factor(np.array([0.5, 0.5]), np.array([0, 9]), np.array([1000.0, 1000.0]), 122)
    np.testing.assert_allclose(found, (122 / 22.13) ** 0.70966, rtol=1e-4)


@pytest.mark.parametrize(("region", "tolerance"), list(zip(Region, (500, 200, 1000), strict=True)))
def test_loss_classes_include_their_lower_bound(region, tolerance):
    bounds = np.array([tolerance, 2500, 5000, 8000, 15000])
    assert intensity.intensity_of_loss(bounds, region).tolist() == [2, 3, 4, 5, 6]
    assert intensity.intensity_of_loss(bounds - 0.1, region).tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("cover", "farm", "expected"),
    [
        (75, False, "111111"),
        (60, False, "122233"),
        (45, False, "122334"),
        (30, False, "123345"),
        (29.9, False, "133456"),
        (90, True, "123456"),
    ],
)
def test_slope_by_cover(cover, farm, expected):
    slope_classes = intensity.rank(np.array([4.9, 5, 8, 15, 25, 35]), intensity.SLOPE_BREAKS)
    kinds = intensity.land_kinds(np.full(6, cover), np.full(6, farm))
    assert "".join(map(str, intensity.intensity_of_table(kinds, slope_classes))) == expected


def scene(*pixels):
    return np.repeat(np.array(pixels, np.float32), 100, axis=0).T


@pytest.mark.parametrize(
    ("pixels", "full_cover"),
    [
        ([(0.04, 0.3), (0.2, 0.25)], 0.85),
        ([(400, 3000), (2000, 2500)], 0.85),
        ([(2500, 3200), (3000, 3500)], 0.85),  # a desert's reflectance
        ([(15, 85), (50, 60)], 0.7),
        ([(80, 100), (90, 100)], 0.35),  # a desert's digital numbers
        ([(8000, 24000), (12000, 14000)], 0.5),  # Landsat 8
        ([(1250, 3750), (3000, 3500)], 0.5),  # Sentinel-2 with its offset
    ],
)
def test_only_digital_numbers_give_their_own_vegetation_end(pixels, full_cover):
    assert end_members(*scene(*pixels), 0.05, None).vegetation == pytest.approx(full_cover)
    assert end_members(*scene(*pixels), 0.05, 0.6).vegetation == 0.6


@pytest.mark.parametrize(
    ("pixels", "bare"),
    [([(15, 85), (20, 70)], 0.05), ([(50, 62), (100, 60), (40, 12)], -0.25), ([(0.04, 0.3), (0.3, 0.2)], 0.05)],
)
def test_digital_numbers_can_only_lower_the_soil_end(pixels, bare):
    assert end_members(*scene(*pixels), None, None).soil == pytest.approx(bare)


def test_water_and_its_shore_are_told_from_bare_soil_and_shadow():
    forest, lake, shore, soil, shadow = (15, 85), (14, 11), (15, 20), (90, 80), (10, 20)
    ends = end_members(*scene(forest, forest, lake, soil), 0.05, None)
    line = np.array([forest, forest, lake, shore, forest, soil, shadow, forest], np.float32).T
    cover, water = cover_and_water(*np.repeat(line[:, None], 3, axis=1), ends)
    assert water[0].tolist() == [False, True, True, False, False, False]
    assert cover[0, [0, 4]] == pytest.approx([100, 0])
