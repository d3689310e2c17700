"""The accuracy report, and the parts of it that the classification report repeats."""

import math

import numpy as np

from ...methods.accuracy import Estimate
from ...workflows.accuracy import Check
from ...workflows.settings import AccuracySettings
from ..charts import class_map
from ..language import tr
from ..page import Cell, Page, number

_MAX_MATRIX = 40  # classes; a wider matrix is shown as its largest confusions


def accuracy_report(name: str, check: Check, settings: AccuracySettings, picture: np.ndarray) -> Page:
    overall = check.accuracy.overall
    finding = tr(
        "The map agrees with the reference on {share:.1%} (95% interval {low:.1%} to {high:.1%}), from {count:,} "
        "checked pixels.",
        share=overall.value,
        low=overall.low,
        high=overall.high,
        count=check.accuracy.matrix.sum(),
    )
    page = Page(tr("Accuracy of {name}", name=name), f"{finding} {weakest_class(check)}")
    add_headlines(page, check)
    if settings.stratified:
        page.text(tr("The sample is stratified, so each map class counts by its area."))
    else:
        page.text(tr("Every checked pixel counts alike. If the sample was drawn class by class, set STRATIFIED."))
    add_tables(page, check)
    _add_areas(page, check)
    page.heading(tr("Map"))
    page.chart(class_map(picture, check.legend), name)
    return page


def weakest_class(check: Check) -> str:
    found = [(each.value, name) for each, name in zip(check.accuracy.producers, check.legend.names, strict=True)]
    share, name = min(pair for pair in found if not math.isnan(pair[0]))
    return (
        tr("The weakest class is “{name}”, of which {share:.0%} is found.", name=name, share=share) if share < 1 else ""
    )


def add_headlines(page: Page, check: Check) -> None:
    overall, kappa = check.accuracy.overall, check.accuracy.kappa
    page.headline(tr("Overall accuracy"), f"{overall.value:.1%}", _interval(overall, ".1%"))
    page.headline(tr("Kappa"), number(kappa.value).text, _interval(kappa, ".3f"))
    page.headline(tr("Checked pixels"), f"{check.accuracy.matrix.sum():,}")


def add_tables(page: Page, check: Check) -> None:
    accuracy, names = check.accuracy, class_cells(check)
    page.heading(tr("Accuracy by class"))
    page.text(
        tr(
            "User's accuracy is how much of what the map calls a class really is that class. Producer's accuracy is "
            "how much of the real class the map finds. The 95% intervals allow for neighbouring pixels erring "
            "together."
        )
    )
    measures = zip(names, accuracy.users, accuracy.producers, accuracy.f1, accuracy.matrix.sum(axis=0), strict=True)
    page.table(
        [tr("Class"), tr("User's accuracy"), tr("Producer's accuracy"), "F1", tr("Reference pixels")],
        (
            [name, _cell(user, ".1%"), _cell(producer, ".1%"), _cell(f1, ".2f"), count]
            for name, user, producer, f1, count in measures
        ),
    )
    page.heading(tr("Error matrix"))
    if len(names) > _MAX_MATRIX:
        errors = accuracy.matrix * (1 - np.eye(len(names), dtype=int))
        worst = zip(*np.unravel_index(np.argsort(-errors, axis=None)[:200], errors.shape), strict=True)
        page.text(tr("With so many classes, only the largest confusions are listed."))
        rows = ([names[row], names[column], errors[row, column]] for row, column in worst if errors[row, column])
        page.table([tr("Map class"), tr("Reference class"), tr("Pixels")], rows)
        return
    matrix: list[list[object]] = [
        [names[row], *(_count(count, row == column) for column, count in enumerate(counts)), counts.sum()]
        for row, counts in enumerate(accuracy.matrix)
    ]
    matrix.append([tr("Total"), *accuracy.matrix.sum(axis=0), accuracy.matrix.sum()])
    page.table([tr("Map class"), *check.legend.names, tr("Total")], matrix, sortable=False, over=tr("Reference class"))


def class_cells(check: Check) -> list[Cell]:
    return [Cell(name, swatch=colour) for name, colour in zip(check.legend.names, check.legend.colours, strict=True)]


def _add_areas(page: Page, check: Check) -> None:
    if check.mapped_areas is None:
        return
    page.heading(tr("Areas adjusted for error"))
    page.text(tr("These estimates hold only if the reference is a probability sample, not places that someone chose."))
    unit = tr("ha") if check.in_hectares else tr("pixels")
    page.table(
        [tr("Class"), tr("Mapped ({unit})", unit=unit), tr("Adjusted ({unit})", unit=unit)],
        (
            [name, number(mapped, ",.1f"), _cell(adjusted, ",.1f")]
            for name, mapped, adjusted in zip(class_cells(check), check.mapped_areas, check.accuracy.areas, strict=True)
        ),
    )


def _count(count: int, agrees: bool) -> Cell:
    return number(count, ",.0f", mark="good" if agrees else "bad" if count else "")


def _cell(estimate: Estimate, spec: str) -> Cell:
    return number(estimate.value, spec, _interval(estimate, spec))


def _interval(estimate: Estimate, spec: str) -> str:
    return "" if math.isnan(estimate.value) else f"{estimate.low:{spec}} – {estimate.high:{spec}}"
