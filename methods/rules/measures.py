"""Rules with their counts, and the measures that follow from those."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import Refusal
from ...kernel import kernel
from .items import ANYTHING
from .settings import MOST_RULES, RuleSettings

JUST = 1 - 1e-12  # a rule that just reaches a minimum passes, whatever the rounding


@dataclass(frozen=True)
class Rules:
    items: np.ndarray  # (rules, length) int32: the consequent Y, then the antecedent X in rising order
    applies: np.ndarray  # transactions with X
    holds: np.ndarray  # with X and Y
    outcomes: np.ndarray  # with Y
    total: int

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, chosen: np.ndarray | slice) -> Rules:
        return Rules(self.items[chosen], self.applies[chosen], self.holds[chosen], self.outcomes[chosen], self.total)

    @staticmethod
    def joined(parts: Sequence[Rules]) -> Rules:
        columns = zip(*((part.items, part.applies, part.holds, part.outcomes) for part in parts), strict=True)
        items, applies, holds, outcomes = map(np.concatenate, columns)
        return Rules(items, applies, holds, outcomes, parts[0].total)

    @staticmethod
    def none(length: int, total: int) -> Rules:
        empty = np.zeros(0, np.int64)
        return Rules(np.zeros((0, length), np.int32), empty, empty, empty, total)

    @property
    def lengths(self) -> np.ndarray:
        return np.count_nonzero(self.items != ANYTHING, axis=1)

    @property
    def support(self) -> np.ndarray:
        return self.holds / self.total

    @property
    def confidence(self) -> np.ndarray:
        return self.holds / np.maximum(self.applies, 1)

    @property
    def prior(self) -> np.ndarray:
        return self.outcomes / self.total

    @property
    def lift(self) -> np.ndarray:
        return self.confidence * self.total / np.maximum(self.outcomes, 1)

    @property
    def leverage(self) -> np.ndarray:
        return self.support - self.applies / self.total * self.prior

    @property
    def conviction(self) -> np.ndarray:
        doubt = 1 - self.confidence
        return np.divide(1 - self.prior, doubt, out=np.full(len(self), np.inf), where=doubt > 0)

    @property
    def information(self) -> np.ndarray:
        """What X tells of Y, in nats: their mutual information, negative where X speaks against Y."""
        found = np.empty(len(self))
        _each_evidence(self.total, self.applies, self.outcomes, self.holds, found)
        return found / (2 * self.total)

    def fitness(self, settings: RuleSettings) -> np.ndarray:
        """The paper's: 1 or more when every minimum is met."""
        shares = [self.holds / least_count(settings, self.total)]
        for measure, least in (self.confidence, settings.min_confidence), (self.lift, settings.min_lift):
            if least:
                shares.append(measure / least)
        return np.minimum.reduce(shares)

    def passing(self, settings: RuleSettings) -> Rules:
        return self[self.fitness(settings) >= JUST]

    def ranking(self) -> np.ndarray:
        """Best first. Equals go by length, lift, confidence and items, so that every search gives one order."""
        measures = (-np.round(measure, 11) for measure in (self.confidence, self.lift))
        return np.lexsort((*self.items.T[::-1], *measures, self.lengths, -np.round(self.information, 13)))


def least_count(settings: RuleSettings, total: int) -> int:
    return max(1, math.ceil(settings.min_support * total * JUST))


def in_order(rules: np.ndarray) -> np.ndarray:
    """The one way to write each rule."""
    return np.hstack([rules[:, :1], np.sort(rules[:, 1:], axis=1)])


def too_many_rules() -> Refusal:
    return Refusal(
        "These thresholds would give more than {limit:,} rules. Turn PRUNE on, name a TARGET, raise MIN_SUPPORT or "
        "MIN_CONFIDENCE, or lower MAX_LENGTH.",
        limit=MOST_RULES,
    )


@kernel
def evidence(total: int, applies: int, outcomes: int, holds: int) -> float:
    """The likelihood-ratio statistic G of a 2 × 2 table, with the sign of the association."""
    found = 0.0
    for seen, row, column in (
        (holds, applies, outcomes),
        (applies - holds, applies, total - outcomes),
        (outcomes - holds, total - applies, outcomes),
        (total - applies - outcomes + holds, total - applies, total - outcomes),
    ):
        if seen > 0:
            found += 2 * seen * math.log(float(seen) * total / (float(row) * column))
    return found if float(holds) * total >= float(applies) * outcomes else -found


@kernel
def _each_evidence(total: int, applies: np.ndarray, outcomes: np.ndarray, holds: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(out)):
        out[index] = evidence(total, applies[index], outcomes[index], holds[index])
