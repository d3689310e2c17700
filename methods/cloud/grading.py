"""From the indicators' clouds to a product's cloud, its grade, and the probability of each grade."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .generators import Cloud
from .scheme import GRADES, PASS_MARK, Synthesis, Weights, shares

FLANK = 2.5  # points from a plateau's end to the boundary between two grades
FLANK_EN = FLANK / np.sqrt(2 * np.log(2))  # so that neighbouring grades cross there, at membership 0.5
_DIGITS = 9  # a weighted mean of sixties must be sixty
_DEVIATES = np.linspace(-4, 4, 81)
_DENSITY = np.exp(-(_DEVIATES**2) / 2) / np.exp(-(_DEVIATES**2) / 2).sum()


@dataclass(frozen=True)
class Verdict:
    cloud: Cloud
    grade: str
    probabilities: dict[str, float]
    assessed: float  # share of the weight
    provisional: bool
    veto: tuple[str, ...]
    costs: dict[str, float]  # the points that each indicator takes from 100


def synthesise(clouds: Sequence[Cloud], weights: Sequence[float], synthesis: Synthesis) -> tuple[Cloud, np.ndarray]:
    """The parent cloud, and each child's share in its Ex."""
    ex, en, he = np.array(clouds, float).T
    linear = np.array(weights) / sum(weights)
    by_entropy = synthesis is Synthesis.ENTROPY_WEIGHTED and linear @ en > 0
    say = linear * en / (linear @ en) if by_entropy else linear
    return Cloud(round(float(say @ ex), _DIGITS), float(linear @ en), float(say @ he)), say


def grade_of(score: float) -> str:
    return next(grade for grade, lowest in GRADES.items() if round(score, _DIGITS) >= lowest)


def memberships(scores: np.ndarray) -> np.ndarray:
    """(grades, …): the trapezoidal grade clouds, 1 on a plateau with normal flanks, and open at both ends."""
    bounds = [np.inf, *list(GRADES.values())[:-1], -np.inf]
    beyond = [scores - np.clip(scores, low + FLANK, high - FLANK) for high, low in pairwise(bounds)]
    return np.exp(-np.square(beyond) / (2 * FLANK_EN**2))


def probabilities(cloud: Cloud) -> dict[str, float]:
    """Each grade's mean share in the membership of the cloud's drops, by quadrature, so that no seed matters."""
    entropies, chances = cloud.en + cloud.he * _DEVIATES[::8], _DENSITY[::8] / _DENSITY[::8].sum()
    belonging = memberships(cloud.ex + np.outer(entropies, _DEVIATES))
    return dict(zip(GRADES, (belonging / belonging.sum(axis=0) @ _DENSITY @ chances).tolist(), strict=True))


def grade_product(clouds: Mapping[str, Cloud], weights: Weights, synthesis: Synthesis) -> Verdict | None:
    """None if nothing that has weight was assessed. Weights are renormalised at both levels over what was."""
    share = shares(weights)
    clouds = {indicator: clouds[indicator] for indicator in share if indicator in clouds}
    if not clouds:
        return None
    parents, group_weights, within = [], [], []
    for group in weights.values():
        if members := [indicator for indicator in group.indicators if indicator in clouds]:
            parent, say = synthesise([clouds[i] for i in members], [group.indicators[i] for i in members], synthesis)
            parents.append(parent)
            group_weights.append(group.weight)
            within.append(dict(zip(members, say, strict=True)))
    cloud, between = synthesise(parents, group_weights, synthesis)
    costs = {
        indicator: float(outer * inner * (100 - clouds[indicator].ex))
        for outer, members_say in zip(between, within, strict=True)
        for indicator, inner in members_say.items()
    }
    veto = tuple(indicator for indicator, own in clouds.items() if round(own.ex, _DIGITS) < PASS_MARK)
    # Under a veto the worst indicator decides, so the doubt that remains is the doubt about it.
    deciding = min(clouds[indicator] for indicator in veto) if veto else cloud
    assessed = round(sum(share[indicator] for indicator in clouds), _DIGITS)
    provisional = not veto and len(clouds) < len(share)
    return Verdict(cloud, grade_of(deciding.ex), probabilities(deciding), assessed, provisional, veto, costs)
