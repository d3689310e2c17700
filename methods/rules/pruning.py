"""The first step of pruning: a rule must really improve on every more general rule."""

import itertools
from collections.abc import Callable

import numpy as np

from ...kernel import kernel
from .items import ANYTHING, Items
from .measures import JUST, Rules
from .settings import RuleSettings

Count = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@kernel
def confidence_to_beat(general: float, improvement: float) -> float:
    """Near certainty there is no room for the whole improvement: halving the errors will do, down to a fifth of it."""
    return (general + max(min(improvement, (1 - general) / 2), improvement / 5)) * JUST + 2e-12 * (improvement == 0)


def improves(confidence: np.ndarray, general: np.ndarray, settings: RuleSettings) -> np.ndarray:
    found = np.empty(len(general), bool)
    _each_improves(confidence, general, float(settings.min_improvement), found)
    return found


def productive(rules: Rules, items: Items, count: Count, settings: RuleSettings) -> Rules:
    """Those that beat the rules with some of their conditions dropped, or with one of them widened."""

    def beating(rules: Rules, chosen: np.ndarray, general: np.ndarray, widened: bool = False) -> Rules:
        applies, holds = count(general)
        kept = np.ones(len(rules), bool)
        kept[chosen] = improves(rules.confidence[chosen], holds / np.maximum(applies, 1), settings)
        if widened:  # a wider range that only adds rows where the rule fails is worse, however few they are
            halfway = (rules.confidence + rules.prior)[chosen] / 2
            kept[chosen] |= holds - rules.holds[chosen] < halfway * (applies - rules.applies[chosen])
        return rules[kept]

    rules = rules[improves(rules.confidence, rules.prior, settings)]
    places = range(1, rules.items.shape[1])
    for size in range(1, len(places)):
        for dropped in itertools.combinations(places, size):
            # Spare places come first, so the rules that fill the first of these fill them all.
            if len(chosen := np.flatnonzero(rules.items[:, dropped[0]] != ANYTHING)):
                rules = beating(rules, chosen, np.delete(rules.items[chosen], dropped, axis=1))
    for wider, place in itertools.product(items.wider.T, places):
        if len(chosen := np.flatnonzero(wider[rules.items[:, place]] != ANYTHING)):
            general = rules.items[chosen]
            general[:, place] = wider[general[:, place]]
            rules = beating(rules, chosen, general, widened=True)
    return rules


@kernel
def _each_improves(confidence: np.ndarray, general: np.ndarray, improvement: float, found: np.ndarray) -> None:
    for index in range(len(found)):
        found[index] = confidence[index] >= confidence_to_beat(general[index], improvement)
