import numpy as np
import pytest
from synthetic import write_raster

from terrasift.geodata import sampling
from terrasift.geodata.labels import raster_labels
from terrasift.geodata.legend import legend_of_labels
from terrasift.geodata.source import Source
from terrasift.geodata.stack import open_stack


def drawn(work, folder, labels):
    image = write_raster(folder / "image.tif", np.arange(labels.size, dtype=np.float32).reshape(labels.shape))
    scene = open_stack([Source(str(image), "image")], work)
    source = Source(str(write_raster(folder / "labels.tif", labels, nodata=0)), "labels")
    return sampling.draw_samples(scene, raster_labels(source, scene, work), work, seed=0)


def test_a_patch_stays_in_one_block(work, tmp_path):
    labels = np.zeros((80, 80), np.uint8)
    labels[0:15, 5:20] = labels[60:80, 60:80] = 1
    labels[15:25, 5:20] = labels[40, 0] = labels[41, 1] = 2
    samples = drawn(work, tmp_path, labels)
    assert (samples.values[:, 0] == samples.pixels).all()
    assert sorted(np.bincount(samples.groups)) == sorted(np.bincount(samples.blocks)) == [2, 150, 225, 400]


def test_thinning_spares_rare_classes_and_weights_the_rest(work, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_SAMPLES", 2000)
    labels = np.ones((300, 300), np.uint8)
    labels[:10, :10] = 2
    samples = drawn(work, tmp_path, labels)
    assert np.bincount(samples.classes) == pytest.approx([2000, 100], rel=0.06)
    assert np.bincount(samples.classes, samples.weights) == pytest.approx([89_900, 100], rel=0.06)
    assert len(set(samples.blocks[samples.classes == 0])) == 64


@pytest.mark.parametrize(
    ("labels", "codes", "names", "places"),
    [
        (["water", " Water ", "耕地", "forest"], (1, 2, 3), ("forest", "water", "耕地"), [1, 1, 2, 0]),
        ([1.0, "1", "0", "70000.0"], (0, 1, 70000), ("0", "1", "70000"), [1, 1, 0, 2]),
        (["0701", "08"], (8, 701), ("08", "0701"), [1, 0]),
        (["01", "1"], (1, 2), ("01", "1"), [0, 1]),
    ],
)
def test_labels_become_classes(labels, codes, names, places):
    legend, found = legend_of_labels("samples", labels)
    assert (legend.codes, legend.names, found.tolist()) == (codes, names, places)
