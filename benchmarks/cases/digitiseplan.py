"""Inputs of `digitiseplan`: the demo's synthetic sheet, scanned at a resolution that gives so many pixels."""

import math

from scripts.demo.synthetic_plan import HEIGHT, WIDTH, Style, write_legend, write_sheet

from ..harness import generated


def inputs(pixels: int) -> dict:
    across = 4 * round(math.sqrt(pixels * WIDTH / HEIGHT) / 4)
    # A small picture can show only a few large parcels.
    style = Style(pixels=across, wear=1, block=110) if across > 1500 else Style(pixels=across, block=220, outline=3)
    return {
        "INPUT": generated(f"plan-{across}.tif", lambda path: write_sheet(path, style)),
        "LEGEND": generated("plan-legend.csv", lambda path: write_legend(path, style)),
    }
