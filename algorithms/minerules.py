from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import Message, Refusal
from ..methods.rules.settings import LONGEST_RULE, MAX_BINS, MOST_PRUNED_RULES, Binning, RuleSettings, Search
from ..ui.language import tr
from . import parameters as p
from .base import Algorithm

if TYPE_CHECKING:
    from ..ui.rule_text import RuleText
    from ..workflows.rules.findings import Findings
    from .run import Run


class MineRules(Algorithm):
    identifier = "minerules"
    family = "rules"
    title = Message("Mine association rules")
    keywords = Message("association rules, data mining, support, confidence, lift, genetic algorithm, soil erosion")
    summary = Message(
        "Finds what goes with what in a stack of rasters, or in the fields of a layer.\n\n"
        "You get a short list of rules in plain sentences, such as “where slope is 25° or higher and farm is 1, "
        "intensity is severe”, each with its area, its place and whether chance could explain it.\n\n"
        "Class rasters keep their classes, and continuous ones are cut into ranges. Name a target to explain one "
        "attribute, and set a focus to look within a rare class."
    )
    packages = ("numpy", "numba")

    def declare(self) -> list[Any]:
        return [*_inputs(), *_thresholds(), *_search(), *p.limits(), *p.seed(), *p.scheduler(), *_outputs()]

    def process(self, run: Run) -> None:
        from ..ui.rule_text import search_lines
        from .rule_outputs import rule_table

        if run.given("LAYERS") == run.given("FEATURES"):
            raise Refusal("Give either LAYERS, or FEATURES with its FIELDS, and not both.")
        findings, text = (_mine_rasters if run.given("LAYERS") else _mine_features)(run, _settings(run))

        count, reliable = len(findings.rules), int(findings.reliable.sum())
        for line in search_lines(findings):
            run.work.progress.note(line)
        run.work.progress.note(
            Message("Rules listed: {count:,}. Reliable: {reliable:,}.", count=count, reliable=reliable)
        )
        run.outputs.table("OUTPUT", rule_table(findings, text))
        if run.outputs.wanted("REPORT"):
            from ..ui.reports.minerules import rules_report

            run.report(rules_report(findings, text))


def _mine_rasters(run: Run, settings: RuleSettings) -> tuple[Findings, RuleText]:
    from ..geodata.stack import open_stack
    from ..ui.rule_text import RuleText, rule_legend
    from ..workflows.rules.columns import Column
    from ..workflows.rules.rasters import mine_rasters, write_map
    from . import layers
    from .rule_inputs import with_classes
    from .rule_outputs import map_style

    stack = layers.limited(run, open_stack(layers.raster_sources(run, "LAYERS"), run.work))
    columns = with_classes(run, [Column.of_band(band) for band in stack.bands])
    findings, scene = mine_rasters(stack, columns, settings, run.work.part(0, 0.75))
    text = RuleText(findings)
    if path := run.outputs.path("MAP"):
        legend = rule_legend(findings, text)
        write_map(scene, findings, legend, path, run.work.part(0.75, 0.95))
        run.outputs.style("MAP", map_style(legend))
    if run.outputs.wanted("MATCHES"):
        run.work.progress.note(Message("MATCHES is made from features only. For rasters, ask for MAP."))
    return findings, text


def _mine_features(run: Run, settings: RuleSettings) -> tuple[Findings, RuleText]:
    from ..ui.rule_text import RuleText, rule_legend
    from ..workflows.rules.records import mine_records
    from .rule_inputs import records
    from .rule_outputs import write_matches

    findings, codes = mine_records(records(run), settings, run.work.part(0.2, 0.9))
    text = RuleText(findings)
    if run.outputs.wanted("MATCHES"):
        write_matches(run, findings, codes, rule_legend(findings, text))
    if run.outputs.wanted("MAP"):
        run.work.progress.note(Message("MAP is made from rasters only. For features, ask for MATCHES."))
    return findings, text


def _settings(run: Run) -> RuleSettings:
    return RuleSettings(
        bins=run.integer("BINS"),
        binning=run.choice("BINNING", Binning),
        target=run.text("TARGET"),
        focus=run.text("FOCUS"),
        min_support=run.number("MIN_SUPPORT"),
        min_confidence=run.number("MIN_CONFIDENCE"),
        min_lift=run.number("MIN_LIFT"),
        max_length=run.integer("MAX_LENGTH"),
        ranges=run.flag("RANGES"),
        prune=run.flag("PRUNE"),
        min_improvement=run.number("MIN_IMPROVEMENT"),
        max_rules=run.integer("MAX_RULES"),
        search=run.choice("SEARCH", Search),
        population=run.integer("POPULATION"),
        generations=run.integer("GENERATIONS"),
        seed=run.integer("SEED"),
    )


def _inputs() -> list[Any]:
    return [
        p.rasters("LAYERS", tr("Rasters"), tr("Each band is an attribute. The first raster sets the grid.")),
        p.features(
            "FEATURES", tr("Features, instead of rasters"), tr("A layer or table. Each feature counts once."), p.TABLE
        ),
        p.field("FIELDS", tr("Fields"), tr("The features' attributes to mine."), "FEATURES", several=True),
        p.text(
            "TARGET",
            tr("Target"),
            tr("The attribute to predict, by its band description, layer name or field name. Empty allows any."),
        ),
        p.text(
            "FOCUS",
            tr("Focus"),
            tr("Mine only where this holds, such as farm=1 or slope>=25 & cover<30. Support is counted within it."),
        ),
        *p.advanced(
            p.features(
                "CLASSES",
                tr("Table of classes"),
                tr("Your own ranges, in the columns attribute, from, to and label. An empty bound is open."),
                p.TABLE,
            ),
            p.integer(
                "BINS",
                tr("Number of classes"),
                tr("For continuous attributes that have neither rows in the table nor standard breaks."),
                RuleSettings.bins,
                2,
                MAX_BINS,
            ),
            p.choice(
                "BINNING",
                tr("Class breaks"),
                tr("How such attributes are cut into classes."),
                [tr("Quantile"), tr("Equal interval"), tr("Natural breaks")],
            ),
            p.flag(
                "RANGES",
                tr("Threshold conditions"),
                tr("Ordered attributes also give conditions such as slope≥25."),
                RuleSettings.ranges,
            ),
        ),
    ]


def _thresholds() -> list[Any]:
    usual = RuleSettings()
    return [
        p.number(
            "MIN_SUPPORT",
            tr("Least support"),
            tr("The share of pixels or features, from 0 to 1, on which a rule must hold."),
            usual.min_support,
            0,
            1,
        ),
        p.number(
            "MIN_CONFIDENCE",
            tr("Least confidence"),
            tr("How often, from 0 to 1, a rule must hold where its conditions do."),
            usual.min_confidence,
            0,
            1,
        ),
        *p.advanced(
            p.number(
                "MIN_LIFT",
                tr("Least lift"),
                tr("A rule's confidence over the overall rate of its outcome."),
                usual.min_lift,
            ),
            p.integer(
                "MAX_LENGTH",
                tr("Longest rule"),
                tr("Items in a rule, the consequent included."),
                usual.max_length,
                2,
                LONGEST_RULE,
            ),
            p.flag(
                "PRUNE",
                tr("Prune"),
                tr("Leave out rules that add little to a more general or a better one."),
                usual.prune,
            ),
            p.number(
                "MIN_IMPROVEMENT",
                tr("Least improvement"),
                tr("When pruning, the confidence that each condition must add. Near certainty, less will do."),
                usual.min_improvement,
                0,
                1,
            ),
            p.integer(
                "MAX_RULES",
                tr("Most rules"),
                tr("When pruning, the length of the list."),
                usual.max_rules,
                1,
                MOST_PRUNED_RULES,
            ),
        ),
    ]


def _search() -> list[Any]:
    searches = [tr("Automatic"), tr("Adaptive dual-population"), tr("Traditional dual-population"), tr("Exhaustive")]
    return p.advanced(
        p.choice(
            "SEARCH",
            tr("Search"),
            tr("Automatic counts every combination where that is quick, and evolves rules where it is not."),
            searches,
        ),
        p.integer(
            "POPULATION",
            tr("Population"),
            tr("Rules in each of the two populations."),
            RuleSettings.population,
            10,
            5000,
        ),
        p.integer(
            "GENERATIONS",
            tr("Generations"),
            tr("How long an evolutionary search runs."),
            RuleSettings.generations,
            1,
            10_000,
        ),
    )


def _outputs() -> list[Any]:
    return [
        p.table_output(
            "OUTPUT", tr("Rules"), tr("Best first, each with its measures and its sentence."), required=True
        ),
        p.raster_output(
            "MAP",
            tr("Rule map"),
            tr("From rasters. Band 1: the best rule at each pixel, or 0. Band 2: whether it holds there."),
            usual=True,
        ),
        p.table_output(
            "MATCHES",
            tr("Features with their rule"),
            tr("From features. Each gets its best rule, or 0, and whether it holds."),
            p.SHAPES,
        ),
        p.report(),
    ]
