from ..harness import generated, run_algorithm, scratch_folder
from . import classify


def inputs(pixels, **form):
    training = classify.inputs(pixels, **form)
    model = generated(
        f"model-{training['INPUT'].stem}.json",
        lambda path: run_algorithm("classify", training | {"OUTPUT": scratch_folder() / "map.tif", "MODEL": path}),
    )
    return {"INPUT": training["INPUT"], "MODEL": model}


VARIANTS = {
    "strips": lambda: inputs(classify.USUAL, options=()),
    "compressed": lambda: inputs(classify.USUAL, options=("TILED=YES", "COMPRESS=DEFLATE")),
    "compressed strips": lambda: inputs(classify.USUAL, options=("COMPRESS=LZW",)),
    "float": lambda: inputs(classify.USUAL, dtype="float32"),
    "200 bands, 1 M pixels": lambda: inputs(1_000_000, bands=200),
}
