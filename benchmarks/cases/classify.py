from .. import scenes

USUAL = 12_000_000


def inputs(pixels, **form):
    return {"INPUT": scenes.scene(pixels, **form), "SAMPLES": scenes.samples(pixels), "FIELD": "class"}


VARIANTS = {
    "200 bands, 1 M pixels": lambda: inputs(1_000_000, bands=200),
    "an extra layer in degrees": lambda: inputs(USUAL) | {"EXTRA": [scenes.in_degrees(USUAL)]},
    "100,000 polygons": lambda: inputs(USUAL) | {"SAMPLES": scenes.samples(USUAL, 100_000, 4)},
    "WINDOW 5": lambda: inputs(USUAL) | {"WINDOW": 5},
}
