"""The report on a delivery, written to be handed to its supplier."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...methods.cloud.grading import Verdict
from ...methods.cloud.scheme import GRADES, PASS_MARK
from ...progress import Progress
from ...workflows.quality.products import Product, listed
from ..language import tr
from ..page import Cell, Page, number
from ..quality import GRADE_COLOURS, GRADE_NAMES, SOURCE_NAMES, indicator_name
from . import assessquality_charts as charts

if TYPE_CHECKING:
    from ...workflows.quality.delivery import Delivery

Graded = list[tuple[Product, Verdict]]

_MOST_ROWS = 2000
_MOST_CLOUDS, _MOST_PICTURES = 6, 12


def quality_report(products: Sequence[Product], delivery: Delivery | None, progress: Progress) -> Page:
    graded = [(product, product.verdict) for product in products if product.verdict]
    graded.sort(key=lambda pair: (GRADES[pair[1].grade], pair[1].cloud.ex))
    page = Page(tr("Quality of the delivery"), _finding(graded))
    counts = Counter(verdict.grade for _, verdict in graded)
    for grade, name in GRADE_NAMES.items():
        page.headline(tr(name), f"{counts[grade]:,}")
    assessed = sum(verdict.assessed for _, verdict in graded) / len(graded)
    page.headline(tr("assessed"), f"{assessed:.0%}", tr("of the weight"))

    _failures(page, graded)
    _grades(page, graded, delivery)
    progress.check()
    _costs(page, graded)
    progress.check()
    if delivery:
        _defects(page, graded)
    progress.check()
    _indicators(page, graded)
    return page


def _finding(graded: Graded) -> str:
    failed = [product.name for product, verdict in graded if verdict.veto]
    if len(graded) == 1:
        product, verdict = graded[0]
        sentences = [tr("“{name}” is {grade}.", name=product.name, grade=GRADE_NAMES[verdict.grade])]
    elif failed:
        values = {"count": len(failed), "total": len(graded), "names": listed(failed)}
        sentences = [tr("Unqualified: {count} of {total} products ({names}).", **values)]
    else:
        sentences = [tr("All {total} products pass.", total=len(graded))]
    if any(verdict.provisional for _, verdict in graded):
        sentences.append(tr("A pass is provisional until every indicator has been assessed."))
    return " ".join(sentences)


def _failures(page: Page, graded: Graded) -> None:
    rows = []
    for product, verdict in graded:
        for key in verdict.veto:
            source, cloud, found, _ = product.indicators[key]
            reason = tr(found.detail) if found and source == "measured" else tr("As in the table of scores.")
            rows.append([product.name, indicator_name(key), number(cloud.ex if cloud else None, ".1f"), reason])
    if rows:
        page.heading(tr("What must be put right"))
        page.text(tr("Any indicator below 60 makes its product unqualified, however good the rest is."))
        _table(page, [tr("Product"), tr("Indicator"), tr("Score"), tr("Reason")], rows)


def _grades(page: Page, graded: Graded, delivery: Delivery | None) -> None:
    page.heading(tr("Grades"))
    if delivery and (figure := charts.footprints(graded, delivery)):
        page.chart(figure, tr("The sheets by grade."))
    columns = [tr("Product"), tr("Grade"), "Ex", "En", "He", *map(tr, GRADE_NAMES.values()), tr("Assessed")]
    rows = [
        [
            product.name,
            Cell(
                tr(GRADE_NAMES[verdict.grade]),
                detail=tr("provisional") if verdict.provisional else "",
                swatch=GRADE_COLOURS[verdict.grade],
            ),
            *(number(value, ".1f") for value in verdict.cloud),
            *(number(share, ".0%") for share in (*verdict.probabilities.values(), verdict.assessed)),
        ]
        for product, verdict in graded
    ]
    _table(page, columns, rows)
    page.text(
        tr(
            "Ex is the expected score, En its spread and He the doubt about that spread. The percentages are the "
            "probability of each grade; for a product that an indicator fails, they are those of its worst indicator."
        )
    )
    page.chart(
        charts.clouds(graded[:_MOST_CLOUDS]),
        tr("The drops of each product's cloud over the four grade clouds, for the lowest grades first."),
    )


def _costs(page: Page, graded: Graded) -> None:
    costs: dict[str, float] = {}
    for _, verdict in graded:
        for key, cost in verdict.costs.items():
            costs[key] = costs.get(key, 0) + cost / len(graded)
    if costs := {key: cost for key, cost in costs.items() if cost >= 0.005}:
        page.heading(tr("What costs most"))
        page.chart(charts.costs(costs), tr("The points that each indicator takes from a product's 100, on average."))


def _defects(page: Page, graded: Graded) -> None:
    marked = [
        (product.findings, verdict) for product, verdict in graded if product.findings and product.findings.defects
    ]
    page.heading(tr("Defects"))
    if not marked:
        page.text(tr("Measurement found none."))
        return
    page.chart(charts.defects(marked[:_MOST_PICTURES]), tr("Where the defects lie, for the lowest grades first."))
    rows = [
        [findings.sheet.name, indicator_name(indicator), tr(detail), charts.centre(shape, findings.sheet.grid)]
        for findings, _ in marked
        for indicator, detail, shape in findings.defects
    ]
    _table(page, [tr("Product"), tr("Indicator"), tr("Defect"), tr("Centre, in the sheet's CRS")], rows)


def _indicators(page: Page, graded: Graded) -> None:
    page.heading(tr("Indicators"))
    lacking = Counter(key for product, _ in graded for key, each in product.indicators.items() if not each.cloud)
    if lacking:
        names = ", ".join(f"{indicator_name(key)} ({count})" for key, count in lacking.items())
        page.text(tr("Unassessed, with the number of products: {names}.", names=names))
    rows = [
        [
            product.name,
            indicator_name(key),
            number(cloud.ex, ".1f", f"± {cloud.en:.1f}", "bad" if cloud.ex < PASS_MARK else ""),
            tr(SOURCE_NAMES[source]),
            tr(found.detail) if found else "",
        ]
        for product, _ in graded
        for key, (source, cloud, found, _) in product.indicators.items()
        if cloud
    ]
    _table(page, [tr("Product"), tr("Indicator"), tr("Score"), tr("Source"), tr("Measurement")], rows)


def _table(page: Page, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    page.table(columns, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        page.text(tr("These are the first {shown:,} of {total:,} rows.", shown=_MOST_ROWS, total=len(rows)))
