from .. import scenes
from .classify import USUAL


def inputs(pixels):
    return {"INPUT": scenes.class_map(pixels), "SAMPLES": scenes.samples(pixels), "FIELD": "class"}


VARIANTS = {
    "a label raster": lambda: {"INPUT": scenes.class_map(USUAL), "LABELS": scenes.class_map(USUAL)},
    "100,000 polygons": lambda: inputs(USUAL) | {"SAMPLES": scenes.samples(USUAL, 100_000, 4)},
}
