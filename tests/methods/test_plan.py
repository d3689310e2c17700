import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import label

from terrasift.geodata import polygons
from terrasift.methods.fcm.clusters import Clusters
from terrasift.methods.plan import filters
from terrasift.methods.plan.cells import components, cut_cells, stitched
from terrasift.methods.plan.colours import cluster_colours, match_legend
from terrasift.methods.plan.lighting import flat_pixels, measure_lighting
from terrasift.methods.plan.reading import Reading
from terrasift.methods.plan.regions import Regions
from terrasift.methods.plan.sizes import Sizes
from terrasift.progress import Progress
from terrasift.workflows.plan.faces import straight_faces

COLOURS = np.array([(255, 255, 0), (255, 0, 0), (0, 200, 60), (150, 120, 255), (255, 130, 190)], float)
READING = Reading.of(Clusters(COLOURS, np.zeros(len(COLOURS))), [0, 0, 0], 0, Sizes(1000))


def patchwork(seed, side=60):
    fields = ndimage.gaussian_filter(np.random.default_rng(seed).random((len(COLOURS), side, side)), (0, 2, 2))
    return COLOURS[fields.argmax(0)].transpose(2, 0, 1).astype(np.uint8)


def cells_of(picture, block):
    side, halo = picture.shape[1], READING.halo
    padded, outside = np.pad(picture, ((0, 0), (halo, halo), (halo, halo))), ~np.pad(picture[0] >= 0, halo)
    corners = [(x, y) for y in range(0, side, block) for x in range(0, side, block)]
    parts = [np.s_[..., y : y + block + 2 * halo, x : x + block + 2 * halo] for x, y in corners]
    blocks = [cut_cells(padded[part].copy(), outside[part], outside[part] & False, READING) for part in parts]
    return stitched(blocks, corners, side, side, READING.black)


@pytest.mark.parametrize("radius", [1, 2, 5])
def test_window_filters_equal_scipys(radius):
    plane = np.random.default_rng(0).integers(0, 256, (30, 41), np.uint8)
    assert (filters.highest(plane, radius) == ndimage.maximum_filter(plane, 2 * radius + 1, mode="nearest")).all()
    assert (filters.closed(plane, radius) == ndimage.grey_closing(plane, 2 * radius + 1, mode="nearest")).all()


def test_components_equal_scikit_images():
    values = np.random.default_rng(0).integers(1, 4, (40, 50))
    assert (components(values)[0] + 1 == label(values, connectivity=1)).all()


@pytest.mark.parametrize("seed", range(3))
def test_blocks_give_the_cells_of_the_whole(seed):
    whole, blocks = (cells_of(patchwork(seed), block) for block in (60, 20))
    assert len(whole.sums) > 20
    one, other = (sorted(sums for sums in each.sums[:, 0].tolist() if sums[0]) for each in (whole, blocks))
    assert one == other


@given(st.integers(0, 10_000))
def test_straightened_faces_are_valid_and_tile_the_sheet(seed):
    cells = cells_of(patchwork(seed), 60)
    faces = list(straight_faces(cells.cracks, Regions(cells), Sizes(9000), Progress()).values())
    assert all(face.IsValid() for face in faces)
    assert sum(face.GetArea() for face in faces) == pytest.approx(3600)
    assert polygons.union(faces).GetArea() == pytest.approx(3600)


def test_uneven_light_and_yellowed_paper_are_undone():
    sheet = np.full((3, 200, 300), 255.0)
    sheet[:, 40:160, 30:130] = sheet[:, 40:160, 170:270] = np.array([200, 80, 40])[:, None, None]
    lamp = 1 - 0.3 * np.linspace(0, 1, 300) ** 2
    scan = (sheet * lamp * np.array([0.95, 0.92, 0.8])[:, None, None]).round().astype(np.uint8)
    evened = measure_lighting(scan, flat_pixels(scan)).evened(scan, 0, 0, 300, 200)
    assert np.quantile(np.abs(evened - sheet), 0.99) <= 4


def test_a_rare_colour_keeps_its_own_cluster():
    random = np.random.default_rng(0)
    colours = np.vstack([random.normal((200, 200, 40), 3, (100_000, 3)), random.normal((200, 170, 40), 3, (40, 3))])
    centres = cluster_colours(colours.T, np.ones(len(colours)), 12).centres
    assert centres == pytest.approx(np.array([(200, 200, 40), (200, 170, 40)]), abs=2)


def test_faded_colours_match_their_entries_and_a_stranger_matches_none():
    found = np.vstack([255 - 0.6 * (255 - COLOURS), (90, 160, 170)])
    assert match_legend(found, np.ones(6), COLOURS).tolist() == [0, 1, 2, 3, 4, -1]


def test_a_stranger_does_not_take_an_entry_that_is_absent():
    found = np.vstack([COLOURS[:4], (255, 130, 130)])
    assert match_legend(found, np.ones(5), COLOURS).tolist() == [0, 1, 2, 3, -1]
