"""The report on association rules."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...workflows.rules.findings import ZONES, Findings
from ..charts import GREY, new_chart
from ..language import tr
from ..page import Cell, Page, number
from ..rule_maps import best_rule_map, rule_panels
from ..rule_text import RuleText, all_of, class_texts, extent_text, search_lines

_PUT_FORWARD = 8
_PANELS = 6
_TABLE_ROWS = 500
_POINTS = 5000


def rules_report(findings: Findings, text: RuleText) -> Page:
    study, best = findings.study, _put_forward(findings)
    title = tr("Association rules")
    if study.target is not None:
        title = tr("Rules for {name}", name=study.attributes[study.target].column.name)
    page = Page(title, text.sentence(best[0]) if best else _no_finding(findings))
    page.headline(
        tr("Reliable rules"), f"{findings.reliable.sum():,}", tr("of {count:,} listed", count=len(findings.rules))
    )
    mined = tr("Pixels mined") if study.sample.spacing else tr("Features mined")
    page.headline(mined, f"{study.total:,}", all_of(text.focus) if text.focus else "")
    page.headline(tr("Attributes"), str(len(study.attributes)))
    if best:
        page.heading(tr("The best rules"))
        page.bullets(tr("Rule {number}. {sentence}", number=index + 1, sentence=text.sentence(index)) for index in best)
        if study.sectors is not None:
            _add_maps(page, findings, text, best)
    if len(findings.rules):
        page.heading(tr("All listed rules"))
        caption = tr("Support against confidence, coloured by lift. Crosses are rules that chance could explain.")
        page.chart(_scatter(findings, best), caption)
        _add_table(page, findings, text)
    _add_method(page, findings)
    return page


def _put_forward(findings: Findings) -> list[int]:
    """The first reliable rules, without those that only turn an earlier one round or move its thresholds."""
    chosen: list[int] = []
    said: set[object] = set()
    for index in np.flatnonzero(findings.reliable)[: 20 * _PUT_FORWARD].tolist():
        rule = findings.rules.items[index]
        gists = {frozenset(rule.tolist()), (int(rule[0]), frozenset(findings.items.attribute[rule].tolist()))}
        if said.isdisjoint(gists):
            chosen.append(index)
            said |= gists
    return chosen[:_PUT_FORWARD]


def _no_finding(findings: Findings) -> str:
    settings = findings.settings
    if len(findings.rules):
        return tr(
            "No rule is reliable: unrelated layers with patches like these could overlap as much by chance. A larger "
            "area, or a TARGET, gives the test more power. The rules below describe this area only."
        )
    return tr(
        "No rule meets the thresholds. Lower MIN_SUPPORT (now {support:g}) or MIN_CONFIDENCE (now {confidence:g}), or "
        "set FOCUS to mine within a rare class.",
        support=settings.min_support,
        confidence=settings.min_confidence,
    )


def _add_maps(page: Page, findings: Findings, text: RuleText, best: list[int]) -> None:
    page.heading(tr("Where they hold"))
    caption = tr("Each rule on its own. Places in the sentences refer to this frame, which bounds what was mined.")
    page.chart(rule_panels(findings, text, best[:_PANELS]), caption)
    page.chart(best_rule_map(findings, text), tr("The best rule that applies at each place"))


def _scatter(findings: Findings, best: list[int]) -> Figure:
    rules, reliable = findings.rules[:_POINTS], findings.reliable[:_POINTS]
    figure, axes = new_chart(tr("Support"), tr("Confidence"))
    scale = {"vmin": rules.lift.min(), "vmax": rules.lift.max(), "cmap": "viridis"}
    for chosen, marker in (~reliable, "x"), (reliable, "o"):
        points = axes.scatter(
            rules.support[chosen], rules.confidence[chosen], 28, rules.lift[chosen], marker=marker, **scale
        )
    for index in best:
        place = rules.support[index], rules.confidence[index]
        axes.annotate(str(index + 1), place, (4, 3), textcoords="offset points", fontsize=8, color=GREY)
    axes.set_ylim(min(findings.settings.min_confidence, 0.9) - 0.02, 1.03)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.colorbar(points, label=tr("Lift"))
    return figure


def _add_table(page: Page, findings: Findings, text: RuleText) -> None:
    rules = findings.rules[:_TABLE_ROWS]
    if len(rules) < len(findings.rules):
        page.text(tr("These are the first {count}. The output table has them all.", count=len(rules)))
    rows = [
        [
            index + 1,
            text.antecedent(index),
            text.consequent(index),
            number(support, ".1%"),
            number(confidence, ".1%"),
            number(lift, ".2f"),
            Cell(extent_text(findings, rules.holds[index], findings.hectares[index]), support),
            number(findings.stability[index], ".0%"),
            Cell(tr("yes"), mark="good") if findings.reliable[index] else tr("no"),
        ]
        for index, (support, confidence, lift) in enumerate(
            zip(rules.support, rules.confidence, rules.lift, strict=True)
        )
    ]
    measures = tr("Support"), tr("Confidence"), tr("Lift"), tr("Holds on"), tr("Stability"), tr("Reliable")
    page.table([tr("Rule"), tr("If"), tr("Then"), *measures], rows)


def _add_method(page: Page, findings: Findings) -> None:
    page.heading(tr("How the rules were found"))
    page.text(" ".join(map(tr, search_lines(findings))))
    page.bullets(
        [
            tr("Support is the share of all that was mined where both sides of a rule hold."),
            tr("Confidence is how often the rule holds where its conditions do. Lift is that over the overall rate."),
            tr(
                "Stability is the share of blocks in which the rule reaches the least confidence, among those of the "
                "{count} where its conditions occur.",
                count=ZONES**2,
            ),
            tr(
                "A rule is reliable when each condition does better than shifted copies of its layer, allowing for the "
                "number of rules tried. That shows association, not cause: rules between a model's result and its own "
                "inputs summarise the model and do not confirm it."
            ),
        ]
    )
    rows = [[each.column.name, "; ".join(class_texts(each))] for each in findings.study.attributes]
    page.table([tr("Attribute"), tr("Classes")], rows, sortable=False)
