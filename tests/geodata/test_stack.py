import pickle

import numpy as np
import pytest
from osgeo import gdal
from synthetic import ORIGIN, TRANSFORM, UTM, reference, write_raster

from terrasift.errors import Refusal
from terrasift.geodata import blocks
from terrasift.geodata.grid import Window
from terrasift.geodata.ground import Ground
from terrasift.geodata.source import Source
from terrasift.geodata.stack import open_stack
from terrasift.geodata.survey import survey

RAMP = np.add.outer(np.arange(40) * 100.0, np.arange(60)).astype(np.float32)


def stacked(work, *paths, **options):
    return open_stack([Source(str(path), path.stem, **options) for path in paths], work)


def whole(stack):
    return stack.read(stack.grid.window)


@pytest.mark.parametrize(
    ("dtype", "hole", "tag"),
    [
        ("float32", np.nan, None),
        ("float32", np.inf, None),
        ("float32", -3.4028235e38, -3.4e38),
        ("float32", -9999.9, -9999.9),
        ("float32", -9.2e18, -9.2e18),
        ("float64", -1.79e308, None),
        ("int64", -(2**63), None),
        ("int32", 2**31 - 1, 2**31 - 1),
        ("uint16", 65535, 65535),
    ],
)
def test_missing_values_are_not_valid(work, tmp_path, dtype, hole, tag):
    values = RAMP.astype(dtype)
    values[3, 4] = hole
    found, valid = whole(stacked(work, write_raster(tmp_path / "a.tif", values, nodata=tag)))
    assert np.argwhere(~valid).tolist() == [[3, 4]]
    assert (found[0][valid] == RAMP[valid]).all()


@pytest.mark.parametrize("shift", [0, 3], ids=["aligned", "warped"])
@pytest.mark.parametrize("nodata", [0, 255])
def test_a_colour_is_missing_only_where_all_channels_are(work, tmp_path, nodata, shift):
    picture = np.tile(np.array([255, 212, 0], np.uint8)[:, None, None], (1, 40, 60))
    picture[:, :10] = nodata
    moved = (ORIGIN[0] - shift, *TRANSFORM[1:])
    paths = write_raster(tmp_path / "a.tif", RAMP), write_raster(tmp_path / "b.tif", picture, moved, nodata=nodata)
    values, valid = whole(stacked(work, *paths))
    assert not valid[:10].any() and valid[10:].all()
    assert (values[1:, 10:] == picture[:, 10:]).all()


@pytest.mark.parametrize("shift", [0, 3], ids=["aligned", "warped"])
def test_a_picture_may_have_a_black_and_a_white_collar(work, tmp_path, shift):
    picture = np.tile(np.array([255, 212, 0], np.uint8)[:, None, None], (1, 40, 60))
    picture[:, :5], picture[:, 5:10] = 0, 255
    path = write_raster(tmp_path / "b.tif", picture, (ORIGIN[0] - shift, *TRANSFORM[1:]), nodata=0)
    green = Source(str(path), "b", bands=(2,), extra_nodata=dict.fromkeys((1, 2, 3), ((255, 255),)))
    values, valid = whole(open_stack([green], work, stacked(work, write_raster(tmp_path / "a.tif", RAMP))))
    assert not valid[:10].any() and valid[10:].all() and (values[0, 10:] == 212).all()


@pytest.mark.parametrize(
    "name",
    [
        "awkward_rasterio/alpha.tif",
        "awkward_rasterio/RGBA.uint16.tif",
        "awkward_rasterio/RGB2.byte.tif",
        "awkward_riotiler/cog_rgb_mask.tif",
        "awkward_riotiler/cog_rgba.tif",
    ],
)
def test_alpha_and_masks_hide_pixels_and_are_no_feature(work, data, name):
    values, valid = whole(stacked(work, data / name))
    dataset = gdal.Open(str(data / name))
    assert len(values) == 3
    assert (valid == (dataset.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0)).all()
    assert not valid.all()


@pytest.mark.parametrize("kind", ["alpha", "mask"])
def test_alpha_and_masks_survive_warping(work, tmp_path, kind):
    picture = np.random.default_rng(0).integers(100, 200, (4, 40, 60), np.uint8)
    picture[:, :10], picture[3, 10:] = 0, 255
    path = write_raster(tmp_path / "b.tif", picture, (ORIGIN[0] - 3, *TRANSFORM[1:]), options=["ALPHA=YES"])
    if kind == "mask":
        gdal.Translate(str(path := tmp_path / "c.tif"), str(tmp_path / "b.tif"), bandList=[1, 2, 3], maskBand=4)
    values, valid = whole(stacked(work, write_raster(tmp_path / "a.tif", RAMP), path))
    assert not valid[:10].any() and valid[10:].all()
    assert values[1:, valid].min() >= 100


def test_scale_and_offset_are_applied(work, tmp_path):
    path = write_raster(tmp_path / "a.tif", RAMP.astype(np.int16), nodata=0, scale=0.01, offset=-5)
    values, valid = whole(stacked(work, path))
    assert np.argwhere(~valid).tolist() == [[0, 0]]
    np.testing.assert_allclose(values[0], RAMP * 0.01 - 5, atol=1e-5)


def test_a_coarser_raster_is_interpolated_without_blending_nodata(work, tmp_path):
    coarse = RAMP.reshape(20, 2, 30, 2).mean(axis=(1, 3))
    coarse[10, 10] = -9999
    other = write_raster(tmp_path / "b.tif", coarse, (ORIGIN[0], 20, 0, ORIGIN[1], 0, -20), nodata=-9999)
    values, valid = whole(stacked(work, write_raster(tmp_path / "a.tif", RAMP), other))
    assert np.argwhere(~valid).tolist() == [[20, 20], [20, 21], [21, 20], [21, 21]]
    np.testing.assert_allclose(values[1, 1:18, 1:-1], RAMP[1:18, 1:-1], atol=0.01)
    assert np.abs(values[1] - RAMP)[valid].max() < 200


def test_classes_in_another_crs_are_never_interpolated(work, tmp_path):
    classes = np.where(RAMP % 100 < 30, 10, 90).astype(np.uint8)
    gdal.Warp(str(tmp_path / "c.tif"), str(write_raster(tmp_path / "b.tif", classes, nodata=0)), dstSRS="EPSG:4326")
    values, valid = whole(stacked(work, write_raster(tmp_path / "a.tif", RAMP), tmp_path / "c.tif"))
    assert set(values[1][valid]) == {10, 90}
    assert (values[1] == classes)[valid].mean() > 0.98 and valid.mean() > 0.9


def test_a_raster_is_aligned_to_a_rotated_grid(work, tmp_path):
    turned = (ORIGIN[0] + 100, 8, 6, ORIGIN[1] - 200, 6, -8)
    first = write_raster(tmp_path / "a.tif", np.ones((10, 12), np.float32), turned)
    values, valid = whole(stacked(work, first, write_raster(tmp_path / "b.tif", RAMP)))
    rows, columns = np.mgrid[:10, :12] + 0.5
    east, south = (100 + 8 * columns + 6 * rows) / 10 - 0.5, (200 - 6 * columns + 8 * rows) / 10 - 0.5
    assert valid.all()
    np.testing.assert_allclose(values[1], 100 * south + east, atol=0.5)


def test_a_cropped_raster_is_read_in_place(work, tmp_path):
    crop = write_raster(tmp_path / "b.tif", RAMP[5:20, 7:30], (ORIGIN[0] + 70, 10, 0, ORIGIN[1] - 50, 0, -10))
    values, valid = whole(stacked(work, write_raster(tmp_path / "a.tif", RAMP), crop))
    assert valid.sum() == 15 * 23 and valid[5:20, 7:30].all()
    assert (values[1] == RAMP)[valid].all()


def test_control_points_place_a_raster(work, tmp_path):
    path = write_raster(tmp_path / "a.tif", RAMP, None, None)
    with gdal.Open(str(path), gdal.GA_Update) as dataset:
        corners = (0, 0), (60, 0), (0, 40), (60, 40)
        dataset.SetGCPs([gdal.GCP(*gdal.ApplyGeoTransform(TRANSFORM, *at), 0, *at) for at in corners], reference(UTM))
    stack = stacked(work, path)
    np.testing.assert_allclose(stack.grid.transform, TRANSFORM, atol=1e-6)
    assert (whole(stack).values[0] == RAMP).all()


def test_blocks_with_halos_equal_the_whole_after_warping(work, data):
    stack = pickle.loads(pickle.dumps(stacked(work, data / "zion/nlcd2011.tif", data / "zion/srtm.tif")))
    values = stack.read_bands(stack.grid.window.grown(2))
    for window in Window(-2, -2, 300, 77), Window(511, 600, 564, 761):
        np.testing.assert_array_equal(
            stack.read_bands(window), values[(..., *window.slices_in(stack.grid.window.grown(2)))]
        )


def test_rasters_that_do_not_overlap_are_refused_with_both_extents(work, tmp_path):
    far = write_raster(tmp_path / "far.tif", RAMP, (700_000, 10, 0, 3_400_000, 0, -10))
    with pytest.raises(Refusal, match=r"“far” \(extent 700000, .*“a” \(extent 680000, "):
        stacked(work, write_raster(tmp_path / "a.tif", RAMP), far)


def test_bands_of_one_name_are_kept_apart(work, tmp_path):
    path = write_raster(tmp_path / "a.tif", [RAMP, RAMP + 1], names=["red", "Red"])
    stack = stacked(work, path, path)
    assert [band.name for band in stack.bands] == ["red", "Red_2", "red_3", "Red_4"]
    assert whole(stack.subset([3, 0])).values[:, 0, 0].tolist() == [1, 0]


def test_nodata_from_the_layer_properties(work, tmp_path):
    path = write_raster(tmp_path / "a.tif", RAMP, nodata=100)
    valid = whole(stacked(work, path, extra_nodata={1: ((2, 4),)}, ignore_nodata=frozenset({1}))).valid
    assert RAMP[~valid].tolist() == [2, 3, 4]


def test_a_truncated_file_is_refused_by_name(work, tmp_path):
    path = write_raster(tmp_path / "cut.tif", np.tile(RAMP, (10, 10)))
    gdal.Translate(str(tmp_path / "short.tif"), str(path))
    (tmp_path / "short.tif").write_bytes((tmp_path / "short.tif").read_bytes()[:400_000])
    with pytest.raises(Refusal, match="“short” cannot be read"):
        whole(stacked(work, tmp_path / "short.tif"))


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "+proj=utm +zone=50 +datum=WGS84 +units=us-ft"])
def test_pixels_have_their_ground_size_in_any_crs(work, tmp_path, crs):
    gdal.Warp(str(tmp_path / "b.tif"), str(write_raster(tmp_path / "a.tif", np.ones((400, 600), np.uint8))), dstSRS=crs)
    stack = stacked(work, tmp_path / "b.tif")
    ground, window = Ground.of(stack.grid), stack.grid.window
    assert ground.areas(window)[whole(stack).values[0] == 1].sum(dtype=float) == pytest.approx(24e6, rel=2e-3)
    np.testing.assert_allclose(ground.widths(window) * ground.heights(window), ground.areas(window), rtol=1e-4)


def test_the_globe_has_its_area(work, data):
    grid = stacked(work, data / "awkward_riotiler/inverted_lat.tif").grid
    assert Ground.of(grid).areas(grid.window).sum(dtype=float) == pytest.approx(510_065_622e6, rel=1e-4)


def test_a_survey_does_not_depend_on_the_blocks(work, tmp_path, monkeypatch):
    stack = stacked(work, write_raster(tmp_path / "a.tif", RAMP))
    first = survey(stack, work, 300)
    monkeypatch.setattr(blocks, "BLOCK_PIXELS", 200)
    second = survey(stack, work, 300)
    assert len(stack.windows()) > 5 and len(first.pixels) == 300
    assert (first.pixels == second.pixels).all() and (second.values[:, 0] == RAMP.ravel()[second.pixels]).all()
