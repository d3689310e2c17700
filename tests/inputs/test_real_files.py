"""Other people's awkward files, through every algorithm that takes rasters."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from jobs import ON_RASTERS, read_values
from osgeo import gdal
from variants import maps, over

# A large file is cut to a window across the edge of its data, by a VRT, which keeps what makes it awkward.
FILES = {
    "awkward_rasterio/RGB.byte.tif": (48, 336, 64, 64),
    "awkward_rasterio/RGB2.byte.tif": (48, 336, 64, 64),
    "awkward_rasterio/RGBA.uint16.tif": (144, 144, 64, 64),
    "awkward_rasterio/all-nodata.tif": None,
    "awkward_rasterio/alpha.tif": (96, 1104, 64, 64),
    "awkward_rasterio/float_nan.tif": None,
    "awkward_rasterio/float_raster_with_nodata.tif": None,
    "awkward_rasterio/rotated.tif": None,
    "awkward_riotiler/cog_cmap.tif": (2400, 4352, 64, 64),
    "awkward_riotiler/cog_gcps_ovr.tif": (0, 0, 64, 64),
    "awkward_riotiler/cog_nodata_nan.tif": (288, 384, 64, 64),
    "awkward_riotiler/cog_rgb_mask.tif": (0, 144, 64, 64),
    "awkward_riotiler/cog_rgba.tif": (0, 144, 64, 64),
    "awkward_riotiler/cog_scale.tif": (192, 192, 64, 64),
    "awkward_riotiler/inverted_lat.tif": None,
}
EMPTY = "all-nodata", "inverted_lat"
CONSTANT = "RGBA.uint16", "cog_cmap", "cog_gcps_ovr"
FRACTIONAL = "float_nan", "float_raster_with_nodata", "cog_nodata_nan"
ONE_BAND = *FRACTIONAL, "rotated", "cog_cmap", "cog_gcps_ovr", "inverted_lat"
PHOTOGRAPHS = "RGB.byte", "RGB2.byte", "alpha", "cog_rgb_mask", "cog_rgba"
NOTHING_TO_FIT = {EMPTY: "no valid pixel", CONSTANT: "constant or empty"}
REFUSALS = {
    "classify": NOTHING_TO_FIT,
    "fuzzycluster": NOTHING_TO_FIT,
    "bandsensitivity": {ONE_BAND: "fewer than two bands"} | NOTHING_TO_FIT,
    "accuracy": {EMPTY: "lies on valid data", (*FRACTIONAL, "cog_scale"): "fractional", PHOTOGRAPHS: "colour picture"},
    "erosion": {EMPTY: "is land with data"},
}
# The rest show no flat fill, so whether they give parcels is of no interest.
PLANS = "cog_cmap", "all-nodata"
REFUSALS["digitiseplan"] = {EMPTY: "No parcel was found"}
CASES = [
    (name, file)
    for name in ON_RASTERS
    for file in FILES
    if name != "applymodel" and (name != "digitiseplan" or Path(file).stem in PLANS)  # a model goes with classify
]


def opened(trial, path, window):
    """A copy, because QGIS writes statistics beside what it opens."""
    copy = trial.path(path.name)
    if window:
        gdal.Translate(str(copy := copy.with_suffix(".vrt")), str(path), srcWin=window)
        return copy
    return shutil.copyfile(path, copy)


def shown(path):
    """The values and the grid, by GDAL's own masks."""
    dataset = gdal.Open(str(path))
    if dataset.GetGCPCount():
        warped = gdal.AutoCreateWarpedVRT(dataset)
        gdal.Translate(str(path := path.with_suffix(".warped.tif")), warped)
        warped.Close()
        dataset = gdal.Open(str(path))
    values = read_values(path)[:3]
    return values, ~np.isnan(values).all(axis=0), dataset.GetGeoTransform(), dataset.GetProjection()


def job_on(trial, path):
    """Two classes, the darker and the brighter half, go with the file where the algorithm needs more."""
    values, valid, *grid = shown(path)
    level = np.nan_to_num(values[-1])
    halves = (1 + (level > np.median(level[valid] if valid.any() else 0))).astype(np.uint8)
    halves[0, 0], halves[-1, -1] = 1, 2
    classes, rows = trial.raster("halves", halves, *grid), trial.raster("rows", np.indices(level.shape)[0] % 2, *grid)
    inputs = {
        "classify": {"INPUT": path, "SAMPLES": None, "LABELS": classes},
        "bandsensitivity": {"INPUT": path, "SAMPLES": None, "LABELS": classes},
        "accuracy": {"INPUT": path, "SAMPLES": None, "LABELS": path},
        "fuzzycluster": {"INPUT": path, "CLUSTERS": 2, "START": None},
        "erosion": {"DEM": path, "COVER_INPUT": classes, "LAND_USE": classes, "R": None, "K": None, "FACTORS": None},
        "minerules": {"LAYERS": [path, classes, rows], "CLASSES": None},
        "digitiseplan": {"INPUT": path, "BOUNDARY": None},
        "assessquality": {"RASTERS": [path], "SHEETS": None, "SCORES": None},
    }
    return trial.job.given(**inputs[trial.name])


@pytest.mark.parametrize(("name", "file"), CASES)
def test_the_result_lies_on_the_files_data_or_the_refusal_says_why(trial, data, file):
    path = opened(trial, data / file, FILES[file])
    _, valid, transform, _ = shown(path)
    job, skipped = job_on(trial, path), {"LOSS": None, "LS": None} if trial.name == "erosion" else {}
    if cause := next((cause for stems, cause in REFUSALS.get(trial.name, {}).items() if path.stem in stems), None):
        refusal = trial.refusal(job, **skipped)
        assert cause in refusal and f"“{path.name.split('.')[0]}”" in refusal
        return

    found = trial.outcome(job, **skipped)
    if trial.name == "minerules" and path.stem in EMPTY + CONSTANT:
        assert "left out because they are constant or empty" in found.log
        valid = np.ones_like(valid)
    for name, values in maps(found).items():
        assert gdal.Open(found.files[name]).GetGeoTransform() == pytest.approx(transform)
        covered = ~np.isnan(values[0])
        assert (covered == valid).mean() >= (0.95 if trial.name == "digitiseplan" else 1)
    if trial.name == "classify":
        applied = trial.outcome(type(job)("applymodel", {"INPUT": path, "MODEL": found.files["MODEL"]}))
        np.testing.assert_array_equal(applied["OUTPUT"], found["OUTPUT"])
    if trial.name == "accuracy":
        assert sum(row["reference_pixels"] for row in found["BY_CLASS"]) == valid.sum()
    if trial.name == "assessquality":
        x, y = np.transpose(
            [gdal.ApplyGeoTransform(transform, *at) for at in np.array([*np.ndindex(2, 2)], float) * valid.shape[::-1]]
        )
        extent = x.min(), y.min(), x.max(), y.max()
        assert [found["OUTPUT"][0][key] for key in ("x", "y", "right", "top")] == pytest.approx(extent)


@over("fuzzycluster")
def test_four_real_tiles_in_a_vrt_equal_their_mosaic(trial, data):
    folder, window = data / "awkward_rasterio", (368, 368, 64, 64)
    gdal.BuildVRT(str(tiles := trial.path("RGB.byte.vrt")), [str(folder / f"rgb{n}.tif") for n in range(1, 5)])
    results = [trial.outcome(job_on(trial, opened(trial, path, window))) for path in (tiles, folder / "RGB.byte.tif")]
    np.testing.assert_array_equal(*(each["MEMBERSHIP"] for each in results))
