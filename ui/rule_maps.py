"""Pictures of where rules hold, drawn from the sample."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..methods.rules.layouts import Sample
from ..methods.rules.places import best_rules
from ..workflows.rules.findings import Findings, Study
from .charts import BLUE, ORANGE, WIDTH, new_map, shortened
from .language import tr
from .rule_text import NO_RULE, OTHER_RULE, RuleText, rule_legend

_CELLS = 400  # along a picture's longer side, at most
_SPARSE_CELLS = 150  # where little is valid, so that scattered pixels stay visible
_MARKERS = 20_000
_IN_LEGEND = 12


def rule_panels(findings: Findings, text: RuleText, chosen: list[int]) -> Figure:
    sample, columns = findings.study.sample, min(3, max(2, len(chosen)))
    rows, (height, width) = -(-len(chosen) // columns), _shape(sample)
    panel = np.clip(WIDTH / columns * height / width, 1, 3.5) + 0.55
    figure = Figure((WIDTH, rows * panel + 0.4), layout="constrained")
    colours = np.vstack([np.divide(NO_RULE, 255), to_rgba_array([ORANGE, BLUE])[:, :3]])
    for place, index in enumerate(chosen, 1):
        axes = figure.add_subplot(rows, columns, place)
        applies, holds = best_rules(sample.codes, findings.items, findings.rules.items[index : index + 1])
        _draw(axes, findings.study, applies + holds, colours)
        axes.set_title(textwrap.fill(shortened(f"{index + 1}: {text.formula(index)}", 100), 42), fontsize=8.5)
    labels = [tr("Conditions not met"), tr("Conditions met, but it fails"), tr("The rule holds")]
    patches = [Patch(color=colour) for colour in colours]
    figure.legend(patches[::-1], labels[::-1], loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def best_rule_map(findings: Findings, text: RuleText) -> Figure:
    sample, legend = findings.study.sample, rule_legend(findings, text)
    numbers, _ = best_rules(sample.codes, findings.items, findings.rules.items)
    counts = np.bincount(numbers, minlength=len(legend))
    counts[1:][~findings.reliable[: len(counts) - 1]] = 0
    shown = np.sort(1 + np.argsort(-counts[1 : len(legend)], kind="stable")[:_IN_LEGEND])
    shown = shown[counts[shown] > 0]
    kinds = np.where(np.isin(numbers, shown), np.searchsorted(shown, numbers), len(shown) + (numbers == 0))
    colours = np.array([*(legend.colours[code] for code in shown), OTHER_RULE, NO_RULE]) / 255
    labels = [*(legend.names[code] for code in shown), tr("Other rules"), tr("No rule")]
    figure, (axes,) = new_map(_shape(sample))
    _draw(axes, findings.study, kinds, colours)
    present = np.unique(kinds)
    patches = [Patch(color=colours[kind], label=textwrap.fill(shortened(labels[kind], 90), 45)) for kind in present]
    axes.legend(handles=patches, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)
    return figure


def _shape(sample: Sample) -> tuple[int, int]:
    height, width = (np.nanmax(along) - np.nanmin(along) for along in (sample.y, sample.x))
    return height or 1, width or 1


def _draw(axes: Axes, study: Study, kinds: np.ndarray, colours: np.ndarray) -> None:
    """Features as dots; pixels as an image with a cell for each square of the sample, or for several."""
    sample = study.sample
    axes.set_axis_off()
    if not sample.spacing:
        some = slice(None, None, 1 + len(kinds) // _MARKERS)
        size = np.clip(8000 / len(kinds[some]), 1, 30)
        axes.scatter(sample.x[some], sample.y[some], size, colours[kinds[some]], linewidths=0)
        axes.set_aspect("equal")
        return
    height, width = _shape(sample)
    cells = _CELLS if len(kinds) * sample.spacing**2 > 0.05 * height * width else _SPARSE_CELLS
    side = sample.spacing * int(np.ceil(max(height, width) / cells / sample.spacing))
    rows, columns = (along // side for along in (sample.y, sample.x))
    rows, columns = rows - rows.min(), columns - columns.min()
    image = np.zeros((rows.max() + 1, columns.max() + 1, 4), np.uint8)
    image[rows, columns] = np.round(255 * to_rgba_array(colours))[kinds]
    axes.imshow(image[::-1] if study.south_up else image, interpolation="nearest")
