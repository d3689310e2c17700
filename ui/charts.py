"""The look that all charts share. Figures are made without pyplot or rcParams, which belong to the whole process."""

from __future__ import annotations

import base64
import functools
import io
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Text

from ..geodata.legend import Legend

# Okabe & Ito's colours. For a continuous scale, use viridis.
BLUE, ORANGE, GREEN, RED, PURPLE, GREY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#8a949c"
WIDTH = 9.0  # inches
_DPI = 110
_MAX_LEGEND = 30
_CHINESE_FONTS = (
    "Microsoft YaHei",
    "PingFang",
    "Hiragino Sans GB",
    "Noto Sans CJK",
    "Source Han Sans",
    "WenQuanYi",
    "SimHei",
)


def new_chart(x_label: str = "", y_label: str = "", height: float = 3.4) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, height), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6eaed")
    axes.set_axisbelow(True)
    return figure, axes


def new_map(shape: tuple[int, ...], panels: int = 1) -> tuple[Figure, list[Axes]]:
    """Bare axes, side by side, for pictures of `shape` (rows, columns)."""
    height = min(6.5, max(2.0, 0.8 * WIDTH / panels * shape[0] / shape[1]))
    figure = Figure((WIDTH, height), layout="compressed")
    row = list(figure.subplots(1, panels, squeeze=False)[0])
    for axes in row:
        axes.set_axis_off()
    return figure, row


def draw_classes(axes: Axes, codes: np.ndarray, legend: Legend) -> None:
    """A class raster, NaN where it is empty, with its legend at the right."""
    places = np.minimum(np.searchsorted(legend.codes, codes), len(legend) - 1)
    colours = np.array(legend.colours, np.uint8)
    opacity = 255 * (np.array(legend.codes)[places] == codes).astype(np.uint8)
    axes.imshow(np.dstack([colours[places], opacity]), interpolation="nearest")
    if len(legend) <= _MAX_LEGEND:
        side_legend(axes, [Patch(color=colour / 255) for colour in colours], list(legend.names))


def side_legend(axes: Axes, handles: list[Any], labels: list[str]) -> None:
    # Texts are set afterwards because matplotlib hides a label that starts with an underscore.
    placed = axes.legend(
        handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9
    )
    for text, label in zip(placed.get_texts(), labels, strict=True):
        text.set_text(shortened(label))


def shortened(label: str, length: int = 40) -> str:
    return label if len(label) <= length else label[: length - 1] + "…"


def class_map(codes: np.ndarray, legend: Legend) -> Figure:
    figure, (axes,) = new_map(codes.shape)
    draw_classes(axes, codes, legend)
    return figure


def as_image(figure: Figure) -> str:
    """A data URI. Users' text is never read as mathematics, and falls back to a Chinese font."""
    for axes in figure.axes:
        axes.get_xticklabels()  # ticks are made lazily
        axes.get_yticklabels()
    for text in figure.findobj(Text):
        text.set_fontfamily(_fonts())
        if not text.get_text().startswith("$\\mathdefault"):  # a logarithmic axis's own labels
            text.set_parse_math(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=_DPI, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


@functools.cache
def _fonts() -> list[str]:
    installed = sorted({font.name for font in font_manager.fontManager.ttflist})
    return ["DejaVu Sans", *[name for family in _CHINESE_FONTS for name in installed if name.startswith(family)][:1]]
