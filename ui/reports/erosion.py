"""The erosion report."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...geodata.legend import Legend
from ...methods.erosion.intensity import COVER_BREAKS, SLOPE_BREAKS, STEEP, STRONG, loss_breaks
from ...methods.erosion.settings import LEAST_C
from ...workflows.erosion.mapping import ErosionMaps
from ...workflows.erosion.tally import Tally
from ..charts import class_map, new_chart, side_legend
from ..language import tr
from ..page import Cell, Page, number


def erosion_report(result: ErosionMaps, pictures: np.ndarray) -> Page:
    """`pictures` are the intensity and, where farmland is known, the farmland to retire."""
    page = Page(tr("Soil erosion"), _finding(result.tally))
    _add_headlines(page, result)
    page.heading(tr("Intensity"))
    page.chart(_map(result, pictures[0], result.legend), tr("Erosion intensity. Water and missing data are blank."))
    _add_classes(page, result)
    if result.tally.farmland.any():
        _add_farmland(page, result, pictures[1])
    _add_slope_by_cover(page, result.tally)
    page.heading(tr("How it was worked out"))
    page.bullets(_method(result))
    return page


def _hectares(area: float) -> str:
    return format(area, ",.0f" if area >= 1000 else ",.1f" if area >= 10 else ".2f" if area >= 0.01 else ".1g")


def _share(share: float) -> str:
    return "< 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def _finding(tally: Tally) -> str:
    strong, farmland = tally.hectares[..., STRONG - 1 :].sum(), tally.farmland.sum()
    finding = tr(
        "Erosion is strong or worse on {strong} ha, {share} of the {mapped} ha mapped.",
        strong=_hectares(strong),
        share=_share(strong / tally.mapped),
        mapped=_hectares(tally.mapped),
    )
    if not farmland:
        return finding
    retire = tr(
        "Of {farmland} ha of farmland, {retire} ha is steep or eroded enough to retire.",
        farmland=_hectares(farmland),
        retire=_hectares(tally.hectares[tally.retiring].sum()),
    )
    return f"{finding} {retire}"


def _add_headlines(page: Page, result: ErosionMaps) -> None:
    tally = result.tally
    page.headline(tr("Eroded land"), _share(tally.hectares[..., 1:].sum() / tally.mapped), tr("light or worse"))
    page.headline(tr("Strong or worse"), _hectares(tally.hectares[..., STRONG - 1 :].sum()), tr("ha"))
    if result.catchment.r_and_k:
        page.headline(tr("Mean soil loss"), f"{100 * tally.tonnes.sum() / tally.mapped:,.0f}", tr("t/km²/a"))
        page.headline(tr("Total soil loss"), f"{tally.tonnes.sum():,.0f}", tr("tonnes a year"))
    if tally.farmland.any():
        page.headline(tr("Farmland to retire"), _hectares(tally.hectares[tally.retiring].sum()), tr("ha"))


def _spans(breaks: Sequence[int], unit: str = "") -> list[str]:
    between = [f"{low:,}–{high:,}{unit}" for low, high in pairwise(breaks)]
    return [f"< {breaks[0]:,}{unit}", *between, f"≥ {breaks[-1]:,}{unit}"]


def _area(hectares: float, detail: str = "") -> Cell:
    return Cell(_hectares(hectares), float(hectares), detail) if hectares else number(None)


def _add_classes(page: Page, result: ErosionMaps) -> None:
    legend, totals = result.legend, result.tally.by_intensity()
    columns = {
        tr("Intensity"): [Cell(name, swatch=colour) for name, colour in zip(legend.names, legend.colours, strict=True)],
        tr("Area (ha)"): [_area(each.area_ha) for each in totals],
        tr("Share"): [Cell(_share(each.share), each.share) for each in totals],
    }
    if result.tally.farmland.any():
        columns[tr("Farmland (ha)")] = [_area(each.farmland_ha) for each in totals]
        columns[tr("To retire (ha)")] = [_area(each.retire_ha) for each in totals]
    if result.catchment.r_and_k:
        spans = _spans(loss_breaks(result.settings.region))
        columns[tr("Range (t/km²/a)")] = [Cell(span, rank) for rank, span in enumerate(spans)]
        columns[tr("Soil loss (t/a)")] = [number(each.loss_t, ",.0f") for each in totals]
    page.table(list(columns), zip(*columns.values(), strict=True))


def _add_farmland(page: Page, result: ErosionMaps, picture: np.ndarray) -> None:
    tally = result.tally
    page.heading(tr("Farmland to retire"))
    if tally.hectares[tally.retiring].any():
        page.text(_reasons(tally))
        page.chart(_map(result, picture, result.retire_legend), tr("Where the farmland to retire lies"))
    else:
        page.text(tr("No farmland lies on slopes of 25° or more, or has strong erosion or worse."))
    page.chart(_farmland_chart(tally.farmland, result.legend), tr("Farmland by slope and intensity"))


def _reasons(tally: Tally) -> str:
    reasons = tr(
        "{steep} ha of farmland lies on slopes of 25° or more, and {eroded} ha is gentler but has strong erosion or "
        "worse.",
        steep=_hectares(tally.farmland[STEEP:].sum()),
        eroded=_hectares(tally.farmland[:STEEP, STRONG - 1 :].sum()),
    )
    if not tally.tonnes.sum() > 0:
        return reasons
    weight = tr(
        "That is {area} of the land, and it gives {loss} of the soil loss.",
        area=_share(tally.hectares[tally.retiring].sum() / tally.mapped),
        loss=_share(tally.tonnes[tally.retiring].sum() / tally.tonnes.sum()),
    )
    return f"{reasons} {weight}"


def _map(result: ErosionMaps, picture: np.ndarray, legend: Legend) -> Figure:
    figure = class_map(picture, legend)
    widths, lengths, _ = result.catchment.relief.ground.nodes
    figure.axes[0].set_aspect(float(np.median(lengths / widths)))  # cells in degrees are not square
    return figure


def _farmland_chart(farmland: np.ndarray, legend: Legend) -> Figure:
    figure, axes = new_chart(tr("Slope"), tr("Farmland (ha)"), height=3)
    colours = np.array(legend.colours) / 255
    for hectares, top, colour in zip(farmland.T, farmland.cumsum(axis=1).T, colours, strict=True):
        axes.bar(_spans(SLOPE_BREAKS, "°"), hectares, bottom=top - hectares, color=colour)
    axes.set_ylim(0, 1.05 * farmland.sum(axis=1).max())
    side_legend(axes, [Patch(color=colour) for colour in colours], list(legend.names))
    return figure


def _add_slope_by_cover(page: Page, tally: Tally) -> None:
    page.heading(tr("Slope and cover"))
    page.text(tr("Hectares of each kind of land, and the share of them where erosion is strong or worse."))
    kinds = [*(tr("Cover {range}", range=span) for span in _spans(COVER_BREAKS, "%")), tr("Farmland")]
    rows = [
        [kind, *(_area(cell.sum(), f"{cell[STRONG - 1 :].sum() / (cell.sum() or 1):.0%}") for cell in cells)]
        for kind, cells in zip(kinds, tally.hectares, strict=True)
        if cells.any()
    ]
    page.table([tr("Land"), *_spans(SLOPE_BREAKS, "°")], rows, sortable=False, over=tr("Slope"))


def _method(result: ErosionMaps) -> list[str]:
    catchment, settings, tally = result.catchment, result.settings, result.tally
    if catchment.r_and_k:
        lines = [
            tr(
                "Intensity classes the soil loss R·K·LS·C·P. That is a long-term mean of sheet and rill erosion, with "
                "no gullies, landslides or deposition."
            ),
            tr(
                "Slope lengths stop at {length:g} m. Unless a table gives it, C follows the cover down to {least:g}, "
                "and is {crop:g} on farmland.",
                length=settings.max_slope_length,
                least=LEAST_C,
                crop=settings.crop_c,
            ),
        ]
    else:
        lines = [tr("Intensity comes from a table of slope by cover. For soil loss in tonnes, give R and K.")]
    if ends := catchment.vegetation.ends:
        lines.append(
            tr("Cover rises from 0% at NDVI {soil:.3g} to 100% at {full:.3g}.", soil=ends.soil, full=ends.vegetation)
        )
    if not catchment.land.tells_farmland:
        lines.append(tr("No farmland was given, so fields count by their cover on one date, like any other land."))
    if tally.water:
        lines.append(tr("{area} ha of water was left out.", area=_hectares(tally.water)))
    if tally.unknown:
        lines.append(tr("{area} ha was left out for missing data.", area=_hectares(tally.unknown)))
    return lines
