"""The band sensitivity report."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator, PercentFormatter, ScalarFormatter

from ...workflows.bandsensitivity import BandStudy
from ..charts import BLUE, GREY, RED, WIDTH, new_chart, shortened, side_legend
from ..language import tr
from ..page import Cell, Page, number

_MOST_CLASSES = 20  # in a chart
_GAP = 3  # times the usual step between bands: a line is not drawn across it
_STEADY = 0.95


def bands_report(study: BandStudy, measure: str) -> Page:
    selection = study.selection
    count, total = len(selection.bands), len(study.used)
    page = Page(tr("Bands of {name}", name=study.scene.name), _finding(study))
    page.headline(tr("Bands kept"), f"{count} / {total}")
    page.headline(
        tr("Held-out accuracy"),
        f"{selection.accuracy_with(count):.1%}",
        tr("{share:.1%} with all bands", share=selection.accuracy_with(total)),
    )
    page.headline(tr("Rank agreement between seeds"), f"{study.ranking.stability:.2f}", tr("Spearman, estimated"))

    page.heading(tr("Sensitivity along the spectrum"))
    page.chart(spectrum_chart(study), tr("Each band's share of the sensitivity, over the classes' mean spectra"))
    page.text(
        tr(
            "Measure: {measure}. Shading is one standard deviation between {runs} runs. The selected bands need not be "
            "the most sensitive: a band is kept for what it adds to the others.",
            measure=measure,
            runs=len(study.ranking.runs),
        )
    )
    if study.ranking.stability < _STEADY:
        page.text(tr("Bands of similar sensitivity will change places with another seed. More RUNS steady the ranks."))
    _add_curve(page, study)
    _add_classes(page, study)
    _add_bands(page, study)
    return page


def _finding(study: BandStudy) -> str:
    selection = study.selection
    count, total = len(selection.bands), len(study.used)
    finding = tr(
        "With {count} of {total} bands, the network is right on {share:.1%} of held-out samples; with all of them, on "
        "{all:.1%}.",
        count=count,
        total=total,
        share=selection.accuracy_with(count),
        all=selection.accuracy_with(total),
    )
    if count == selection.enough:
        return finding
    return finding + " " + tr("The fewest bands that keep the accuracy: {count}.", count=selection.enough)


def spectrum_chart(study: BandStudy) -> Figure:
    ranking, chosen = study.ranking, study.selection.bands
    places, label = _places(study)
    figure = Figure((WIDTH, 5.4), layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    for axes in above, below:
        axes.spines[["top", "right"]].set_visible(False)
        axes.vlines(places[chosen], 0, 1, RED, linewidth=0.7, alpha=0.5, transform=axes.get_xaxis_transform())

    along, middle = _broken(places, ranking.overall)
    spread = _broken(places, ranking.spread)[1]
    above.fill_between(along, middle - spread, middle + spread, color=BLUE, alpha=0.25, linewidth=0)
    (line,) = above.plot(along, middle, ".-", color=BLUE, linewidth=1.2, markersize=2)
    marks = above.scatter(places[chosen], ranking.overall[chosen], 28, RED, zorder=3)
    above.set(ylabel=tr("Sensitivity"), ylim=(min(0.0, float(np.nanmin(middle - spread))), None))
    above.yaxis.set_major_formatter(PercentFormatter(1))

    shown, means = _largest_classes(study), study.pixels.class_means(study.pixels.values.T)
    colours = np.divide(study.legend.colours, 255)
    spectra = [below.plot(*_broken(places, means[:, k]), color=colours[k], linewidth=1)[0] for k in shown]
    below.set(xlabel=label, ylabel=tr("Class mean"))
    below.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 2.5, 5, 10]))

    figure.align_ylabels()
    names = [tr("Sensitivity"), tr("Selected band"), *(study.legend.names[k] for k in shown)]
    side_legend(above, [line, marks, *spectra], names)
    above.get_legend().set_in_layout(False)  # or it would push the panels apart
    figure.set_layout_engine("constrained", rect=(0, 0, 0.76, 1))
    return figure


def _places(study: BandStudy) -> tuple[np.ndarray, str]:
    wavelengths = [study.scene.bands[band].wavelength for band in study.used]
    if None in wavelengths or not np.isfinite(np.array(wavelengths, float)).all():
        return study.numbers[study.used].astype(float), tr("Band")
    return np.array(wavelengths, float), tr("Wavelength (nm)")


def _broken(places: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In order along the axis, with NaN where a run of a hyperspectral image's bands is missing."""
    order = np.argsort(places, kind="stable")
    steps = np.diff(places[order])
    gaps = np.flatnonzero((steps > _GAP * np.median(steps)) & (len(places) > 30)) + 1
    return np.insert(places[order], gaps, np.nan), np.insert(values[order], gaps, np.nan)


def _largest_classes(study: BandStudy) -> np.ndarray:
    return np.sort(np.argsort(-study.pixels.class_weights(), kind="stable")[:_MOST_CLASSES])


def _add_curve(page: Page, study: BandStudy) -> None:
    selection, count = study.selection, len(study.selection.bands)
    counts, accuracy = selection.counts, selection.accuracy
    figure, axes = new_chart(tr("Number of bands"), tr("Held-out accuracy"), height=3)
    low, high = np.clip([accuracy - selection.error, accuracy + selection.error], 0, 1)
    axes.fill_between(counts, low, high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(counts, accuracy, ".-", color=BLUE)
    axes.axhline(accuracy[-1], color=GREY, linestyle="--", label=tr("All bands"))
    axes.scatter(count, selection.accuracy_with(count), 60, RED, zorder=3, label=tr("The selection"))
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(FixedLocator([1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000]))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="lower right")
    page.heading(tr("How many bands are enough"))
    page.chart(figure, tr("Accuracy against the number of bands, with one standard error"))
    page.text(
        tr(
            "The samples were split into {folds} folds of {units}. Each fold was classified with bands and weights "
            "chosen without it; the selection was then made on everything. Use the curve to compare counts: it comes "
            "from small, quickly trained networks, and “Classify” measures the accuracy of its own map.",
            folds=selection.folds,
            units=tr("whole polygons") if study.in_polygons else tr("spatial blocks"),
        )
    )


def _add_classes(page: Page, study: BandStudy) -> None:
    shown, numbers = _largest_classes(study), study.numbers[study.used]
    values = study.ranking.by_class[:, shown].T
    figure, axes = new_chart(tr("Band"), height=1.2 + 0.22 * len(shown))
    reach = float(np.abs(values).max()) or 1.0
    colours, lowest = ("RdBu_r", -reach) if values.min() < -reach / 4 else ("viridis", 0)
    picture = axes.imshow(values, colours, aspect="auto", interpolation="nearest", vmin=lowest, vmax=reach)
    figure.colorbar(picture, format=PercentFormatter(1), label=tr("Sensitivity"))
    axes.grid(False)
    axes.set_yticks(range(len(shown)), [shortened(study.legend.names[k]) for k in shown], fontsize=9)
    ticks = np.arange(0, len(numbers), -(-len(numbers) // 15))
    axes.set_xticks(ticks, [str(each) for each in numbers[ticks]])
    page.heading(tr("By class"))
    page.chart(figure, tr("Each band's share of each class's sensitivity"))
    if len(shown) < len(study.legend):
        page.text(tr("The charts show the {count} largest classes. The output table has them all.", count=len(shown)))


def _add_bands(page: Page, study: BandStudy) -> None:
    ranking, numbers, rows = study.ranking, study.numbers, []
    overall, spread, ranks, by_class = ranking.overall, ranking.spread, ranking.ranks, np.abs(ranking.by_class)
    for place in study.selection.bands:
        band, keenest = study.scene.bands[study.used[place]], int(by_class[place].argmax())
        rows.append(
            [
                numbers[study.used[place]],
                band.name,
                number(band.wavelength, ",.0f"),
                number(overall[place], ".2%", f"± {spread[place]:.2%}"),
                ranks[place],
                Cell(study.legend.names[keenest], swatch=study.legend.colours[keenest]),
                *([] if study.p_values is None else [number(study.p_values[place], ".2f")]),
            ]
        )
    columns = [tr("Band"), tr("Name"), tr("Wavelength (nm)"), tr("Sensitivity"), tr("Rank"), tr("Matters most to")]
    page.heading(tr("The selected bands"))
    page.table(columns if study.p_values is None else [*columns, tr("p-value")], rows)
    if study.selected:
        page.text(tr("For the BANDS of “Classify”: {bands}", bands=study.selected))
