"""Inputs for the whole-command benchmark: a module an algorithm, with `inputs(pixels)` and perhaps `VARIANTS`."""
