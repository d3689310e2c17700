import math
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from scipy import ndimage
from synthetic import write_raster

from terrasift.methods.erosion.terrain import gradient, reach, strip_length, upslope_cells
from terrasift.methods.erosion.usle import length_factor, steepness_factor


def sizes(shape, width=10, length=10):
    return np.full(shape, width, np.float32), np.full(shape, length, np.float32)


def rimmed(heights):
    return np.pad(heights.astype(np.float32), 1, constant_values=np.nan)


def hills(side, seed=0):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(side, side)), 4)
    return (100 + 8 * field / field.std()).astype(np.float32)


def test_a_plane_keeps_its_gradient_at_edges_and_beside_holes():
    rows, columns = np.indices((7, 8))
    heights = 0.3 * 10 * columns - 0.4 * 20 * rows
    heights[3, 3] = heights[0, 5] = np.nan
    along, down = gradient(rimmed(heights), *sizes(heights.shape, 10, 20))
    np.testing.assert_allclose(along, 0.3 + 0 * heights, rtol=1e-6)
    np.testing.assert_allclose(down, -0.4 + 0 * heights, rtol=1e-6)


def test_a_lone_cell_is_flat():
    assert np.ravel(gradient(rimmed(np.ones((1, 1))), *sizes((1, 1)))).tolist() == [0, 0]


def traced_upslope_cells(z, width, length):
    """Follows every cell's water all the way down."""
    counts = np.zeros(z.shape, int)
    for y, x in np.argwhere(~np.isnan(z)):
        while True:
            falls = [
                ((z[y, x] - z[y + dy, x + dx]) / math.hypot(dx * width, dy * length), y + dy, x + dx)
                for dy in (-1, 0, 1)
                for dx in (-1, 0, 1)
                if z[y + dy, x + dx] < z[y, x]
            ]
            if not falls:
                break
            _, y, x = max(falls)
            counts[y, x] += 1
    return counts


@given(st.integers(0, 10_000), st.sampled_from([(10, 10), (7, 12), (30, 9)]))
def test_flow_equals_tracing_each_cell(seed, cell):
    heights = hills(14, seed)
    heights[np.random.default_rng(seed).random(heights.shape) < 0.05] = np.nan
    z = rimmed(heights)
    assert (upslope_cells(z, *sizes(z.shape, *cell)) == traced_upslope_cells(z, *cell)).all()


@pytest.mark.parametrize(("along", "down", "strip"), [(1, 0, 10), (0, -2, 20), (0, 0, 20), (1, 1, 200 / 30 * 2**0.5)])
def test_strip_length(along, down, strip):
    assert strip_length(np.array([along]), np.array([down]), *sizes(1, 10, 20)) == pytest.approx(strip)


def test_terrain_beyond_the_reach_changes_no_length_factor():
    """A diagonal chain of cells is the worst case: each adds the least length."""
    strip, sine = np.array([10 / 2**0.5]), np.array([0.2])
    within, endless = (length_factor(sine, np.array([n]), strip, 122) for n in (reach(122, 10, 10), 10**6))
    assert within == endless > length_factor(sine, np.array([reach(122, 10, 10) - 3]), strip, 122)


def saga(folder, *arguments, **grids):
    """Runs a tool on arrays of 10 m cells, and gives the grid that it writes to out.sgrd."""
    if not shutil.which("saga_cmd"):
        pytest.skip("SAGA's saga_cmd is not installed")
    files = [f"-{name}={write_raster(folder / f'{name}.tif', grid, nodata=-1)}" for name, grid in grids.items()]
    subprocess.run(["saga_cmd", *arguments, *files], cwd=folder, check=True, capture_output=True)
    return gdal.Open(str(folder / "out.sdat")).ReadAsArray()


def test_contributing_area_equals_sagas_d8(tmp_path):
    heights = hills(80)
    heights = np.pad(heights, 1, constant_values=0)  # SAGA lets no edge cell drain inwards
    theirs = saga(tmp_path, "ta_hydrology", "0", "-METHOD=0", "-FLOW_UNIT=0", "-FLOW=out.sgrd", ELEVATION=heights)
    ours = upslope_cells(heights, *sizes(heights.shape))
    assert ours.max() > 200
    assert (ours + 1 == theirs)[1:-1, 1:-1].all()


def test_ls_equals_sagas_given_the_same_formula_and_area(tmp_path):
    """SAGA's tool takes x = 1, and keeps McCool's middle formula for S from 9% up."""
    z = rimmed(hills(80))
    angle = np.arctan(np.hypot(*gradient(z, *sizes((80, 80)))))
    cells = np.minimum(upslope_cells(z, *sizes(z.shape))[1:-1, 1:-1], 30)
    area = cells.astype(np.float32) * 100
    theirs = saga(tmp_path, "ta_hydrology", "22", "-METHOD=1", "-LS=out.sgrd", SLOPE=angle, AREA=area)
    sine = np.sin(angle)
    length = length_factor(sine, cells, sizes(cells.shape)[0], 1000)
    degrees = np.degrees(angle)
    same = (degrees < 5) | ((degrees > 5.15) & (degrees < 10))
    assert min((degrees < 5).sum(), (same & (degrees > 5)).sum(), (degrees > 10).sum()) > 500
    np.testing.assert_allclose((length * steepness_factor(sine))[same], theirs[same], rtol=1e-4)
    np.testing.assert_allclose((length * (16.8 * sine - 0.5))[degrees > 10], theirs[degrees > 10], rtol=1e-4)
