from . import classify

inputs = classify.inputs

VARIANTS = {"200 bands, 1 M pixels": lambda: inputs(1_000_000, bands=200) | {"COUNT": 20}}
