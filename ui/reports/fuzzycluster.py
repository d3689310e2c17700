"""The clustering report."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...methods.fcm.choice import DEEP_ENOUGH, ENOUGH_EXPLAINED, Choice
from ...workflows.fuzzycluster import Clustering
from ..charts import BLUE, GREY, ORANGE, class_map, new_chart, shortened
from ..language import tr
from ..page import Cell, Page, number

_TABLED_BANDS = 8


def cluster_report(result: Clustering, picture: np.ndarray) -> Page:
    points, count = result.sample, len(result.clusters)
    found = result.clusters.assign(points.values, top=True)
    left = np.average(found.distance + result.clusters.radii[found.labels] ** 2, weights=points.weights)
    explained = max(0, 1 - left / (points.variance or 1))
    finding = tr("The image falls into {count} clusters.", count=count)
    page = Page(
        tr("Clusters of {name}", name=result.scene.pixels.stack.name),
        f"{finding} {_reason(result.choice)}" if result.choice else finding,
    )
    page.headline(tr("Number of clusters"), str(count))
    page.headline(tr("Variance explained"), f"{explained:.1%}")
    page.headline(tr("Mean top membership"), f"{np.average(found.top, weights=points.weights):.2f}")
    page.heading(tr("Map"))
    page.chart(class_map(picture, result.legend), tr("Each pixel's cluster"))
    masses, tops = (np.bincount(found.labels, each, count) for each in (points.weights, points.weights * found.top))
    _add_clusters(page, result, tops / np.where(masses > 0, masses, np.nan))
    if result.choice and len(result.choice.trials) > 1:
        _add_choice(page, result.choice)
    page.heading(tr("The fit"))
    page.text(
        tr(
            "{seen:,} of {pixels:,} pixels were fitted on, as {points:,} distinct colours. Iterations on those: "
            "{iterations}.",
            seen=len(points),
            pixels=int(result.pixels.sum()),
            points=result.colours,
            iterations=len(result.clusters.moves),
        )
    )
    return page


def _reason(choice: Choice) -> str:
    if choice.count == choice.apart:
        return tr("That is the most that stand apart, with few pixels between any two.")
    return tr("They shade into each other, and more would explain little more.")


def _add_clusters(page: Page, result: Clustering, tops: np.ndarray) -> None:
    legend, placed = result.legend, bool(result.scene.pixels.stack.grid.crs)
    used = result.scene.used
    names, centres = [result.scene.names[band] for band in used], result.centres[:, used]
    shown = len(used) if len(used) <= _TABLED_BANDS else 0
    areas, shares = result.hectares if placed else result.pixels, result.pixels / result.pixels.sum()
    page.heading(tr("Clusters"))
    page.table(
        [tr("Cluster"), tr("Area (ha)") if placed else tr("Pixels"), tr("Share"), tr("Membership"), *names[:shown]],
        (
            [
                Cell(str(code), code, swatch=colour),
                number(area, ",.2f" if placed else ",.0f"),
                number(share, ".1%"),
                number(top, ".2f"),
                *(number(value, ",.4g" if abs(value) < 1000 else ",.0f") for value in centre[:shown]),
            ]
            for code, colour, area, share, top, centre in zip(
                legend.codes, legend.colours, areas, shares, tops, centres, strict=True
            )
        ),
    )
    if len(used) > 3:
        page.chart(_spectra(result, names, centres), tr("The centres, in the map's colours"))


def _spectra(result: Clustering, names: list[str], centres: np.ndarray) -> Figure:
    figure, axes = new_chart(tr("Band"), tr("Value"))
    numbers = np.add(result.scene.used, 1)
    for centre, colour in zip(centres, result.legend.colours, strict=True):
        axes.plot(numbers, centre, color=np.divide(colour, 255))
    if len(names) <= _TABLED_BANDS:
        axes.set_xticks(numbers, [shortened(name, 14) for name in names])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _add_choice(page: Page, choice: Choice) -> None:
    page.heading(tr("Why this number"))
    page.text(
        tr(
            "Every number up to {most} was tried on a thumbnail. Clusters stand apart if, between any two, the density "
            "of pixels dips by {depth:.0%} or more. The choice is the most that stand apart, but at least enough to "
            "explain {share:.0%} as much of the variance as any number does, noise aside.",
            most=max(choice.trials),
            depth=DEEP_ENOUGH,
            share=ENOUGH_EXPLAINED,
        )
    )
    figure, axes = new_chart(tr("Number of clusters"))
    counts, trials = list(choice.trials), choice.trials.values()
    axes.bar(counts, [trial.valley for trial in trials], color=ORANGE, label=tr("Shallowest dip"))
    axes.plot(counts, [trial.explained for trial in trials], "o-", color=BLUE, ms=4, label=tr("Variance explained"))
    axes.axhline(DEEP_ENOUGH, color=ORANGE, linestyle=":")
    axes.axhline(ENOUGH_EXPLAINED * max(trial.explained for trial in trials), color=BLUE, linestyle=":")
    axes.axvline(choice.count, color=GREY, linestyle="--", label=tr("Chosen"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="center right")
    page.chart(figure, tr("Both measures for each number of clusters. Dotted lines mark what is enough."))
