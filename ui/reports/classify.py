"""The classification report."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...workflows.classify import Classification
from ..charts import BLUE, GREY, ORANGE, class_map, new_chart
from ..language import tr
from ..page import Cell, Page, number
from .accuracy import add_headlines, add_tables, weakest_class


def classify_report(result: Classification, picture: np.ndarray, areas: dict[int, float]) -> Page:
    legend = result.model.legend
    page = Page(tr("Classification of {name}", name=result.class_map.name), _finding(result))
    if result.check:
        add_headlines(page, result.check)
    page.headline(tr("Classes"), str(len(legend)))
    page.heading(tr("Map"))
    page.chart(class_map(picture, legend), tr("The classes, as mapped"))
    _add_classes(page, result, areas)
    if result.check:
        add_tables(page, result.check)
    page.heading(tr("How the accuracy was measured"))
    page.text(_split(result))
    _add_network(page, result)
    return page


def _finding(result: Classification) -> str:
    if not result.check:
        return tr("The map's accuracy is unknown, because each class has samples in one place only.")
    overall = result.check.accuracy.overall
    finding = tr(
        "The map is right on {share:.1%} of {kind} (95% interval {low:.1%} to {high:.1%}).",
        share=overall.value,
        kind=tr("held-out training pixels") if result.folds else tr("independent validation pixels"),
        low=overall.low,
        high=overall.high,
    )
    return f"{finding} {weakest_class(result.check)}"


def _add_classes(page: Page, result: Classification, areas: dict[int, float]) -> None:
    legend, samples = result.model.legend, result.samples
    rows = []
    for index, (code, name, colour) in enumerate(zip(legend.codes, legend.names, legend.colours, strict=True)):
        own, area = samples.classes == index, areas.get(code, 0)
        share = number(area / sum(areas.values()), ".1%")
        blocks = len(np.unique(samples.blocks[own]))
        rows.append([Cell(name, swatch=colour), number(code, "d"), number(area, ",.1f"), share, own.sum(), blocks])
    unit = tr("ha") if result.class_map.grid.crs else tr("pixels")
    units = tr("Blocks") if samples.block_side else tr("Polygons")
    page.table(
        [tr("Class"), tr("Code"), tr("Mapped ({unit})", unit=unit), tr("Share"), tr("Training pixels"), units], rows
    )


def _split(result: Classification) -> str:
    if not result.check:
        return tr("Nothing could be held out. Add samples in other places, or give VALIDATION.")
    if not result.folds:
        return tr(
            "The finished map was compared with the validation samples. The search and the weights never saw them."
        )
    side = result.samples.block_side
    return tr(
        "The samples were split into {folds} folds of {units}. Each fold was mapped by a network whose search and "
        "weights never saw it; the final network was then fitted on everything. Training samples are usually purer "
        "than the rest of a scene, so this figure flatters the map. For one that covers the whole map, give random "
        "points as VALIDATION.",
        folds=result.folds,
        units=tr("spatial blocks, {side} pixels wide", side=side) if side else tr("whole polygons"),
    )


def _add_network(page: Page, result: Classification) -> None:
    training, names = result.training, result.band_names
    page.heading(tr("The network"))
    page.text(
        tr(
            "Inputs: {inputs}. Hidden units: {hidden}. Networks in the committee: {members}. Weight decay: "
            "{decay:.2g}.",
            inputs=training.network.inputs,
            hidden=training.network.hidden,
            members=training.members,
            decay=training.decay,
        )
    )
    if muted := [name for index, name in enumerate(names) if index in training.muted]:
        page.text(tr("The search muted these bands: {names}.", names=", ".join(muted)))
    if training.history:
        caption = tr(
            "The search's progress, on samples that it held out itself. It selects on them, so they read high."
        )
        page.chart(_progress(result), caption)


def _progress(result: Classification) -> Figure:
    history = result.training.history
    figure, axes = new_chart(tr("Generation"), tr("Held-out accuracy"), height=2.8)
    axes.plot([each.best for each in history], color=BLUE, label=tr("Best antibody"))
    axes.plot([each.mean for each in history], color=GREY, linestyle="--", label=tr("Population mean"))
    if vaccinated := [(index, each.mean) for index, each in enumerate(history) if each.vaccinated]:
        axes.scatter(*np.transpose(vaccinated), color=ORANGE, zorder=3, label=tr("Vaccination"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return figure
