"""How each measure becomes a score. No standard maps these; docs/quality.md says how they were set."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import Message
from ..cloud.generators import Cloud, backward
from ..cloud.scheme import PASS_MARK

Scale = dict[float, float]  # scores at rising values, joined by straight lines and level beyond the ends

# Each falls gently over the range of sound imagery, so that slight damage shows and the scenery hardly does.
CONTRAST: Scale = {0.08: 0, 0.27: 60, 0.35: 86, 0.45: 96, 0.7: 100}
RAW_CONTRAST: Scale = {0.02: 0, 0.1: 60, 0.2: 90, 0.5: 100}  # radiance and reflectance carry the atmosphere's veil
RANGE: Scale = {10: 0, 40: 60, 70: 95, 100: 100}
CLIPPED: Scale = {0: 100, 0.02: 96, 0.05: 86, 0.12: 60, 0.6: 0}
DRIFT: Scale = {0.3: 100, 0.8: 96, 1.6: 72}  # a coast drifts too, so drift alone fails no sheet
BLUR: Scale = {0.2: 100, 0.35: 96, 0.45: 82, 0.53: 60, 0.9: 0}
CAST: Scale = {0: 100, 0.12: 96, 0.18: 84, 0.25: 60, 0.8: 0}
BLURRED_SHARE: Scale = {0: 100, 0.03: 92, 0.2: 60, 1: 20}
HAZY_SHARE: Scale = {0: 100, 0.05: 95, 0.4: 65}  # sand and snow are pale too
TINTED_SHARE: Scale = {0: 100, 0.1: 94, 0.5: 80}  # and the sea is blue
BORDER: Scale = {3: 100, 15: 96, 45: 60, 130: 0}
WORST_SIDE: Scale = {10: 100, 30: 96, 90: 60, 200: 0}
UNTAGGED: Scale = {0: 100, 0.01: 90, 0.1: 75}
GAPS: Scale = {0: 100, 0.001: 90, 0.01: 60, 0.1: 20, 0.5: 0}
PIXEL_SIZE: Scale = {0.01: 100, 0.1: 60, 0.5: 20, 2: 0}
TONE_STEP: Scale = {1: 100, 5: 94, 10: 84, 25: 60, 80: 0}
COLOUR_STEP: Scale = {3: 100, 10: 94, 35: 60, 100: 0}
SHIFT: Scale = {0.1: 100, 1: 85, 2: 60, 6: 20, 20: 0}

GROSS_ERROR, GROSS_SHARE = 2.0, 0.05  # times the limit; of the check points


class Reading(NamedTuple):
    score: float
    value: float
    unit: str
    detail: Message


class Measurement(NamedTuple):
    cloud: Cloud | None  # None where there is a value but nothing to hold it against
    value: float
    unit: str
    detail: Message


def score(scale: Scale, value: float) -> float:
    return float(np.interp(value, list(scale), list(scale.values())))


def combined(scores: Sequence[float]) -> float:
    """Deductions add in quadrature: the worst dominates, and each still tells."""
    return max(0.0, 100 - math.hypot(*(100 - each for each in scores)))


def measurement(readings: Sequence[Reading], parts: Sequence[float] = ()) -> Measurement:
    """Ex is the whole sheet's score, En and He come from the scores of its `parts`, and the worst reading speaks."""
    _, en, he = backward(parts) if len(parts) else Cloud(0)
    worst = min(readings, key=lambda reading: reading.score)
    ex = round(combined([reading.score for reading in readings]), 2)
    return Measurement(Cloud(ex, en, he), worst.value, worst.unit, worst.detail)


def rmse_score(rmse: float, limit: float) -> float:
    return float(np.clip(PASS_MARK + 40 * (limit - rmse) / (0.7 * limit), 0, 100))


def position(errors: np.ndarray, limit: float) -> Measurement:
    """From the errors at check points. A few gross ones stay out of the RMSE; more fail the sheet."""
    gross = errors > GROSS_ERROR * limit
    failed = gross.mean() > GROSS_SHARE
    counted = errors if failed else errors[~gross]
    rmse = float(np.sqrt(np.mean(counted**2)))
    points = min(rmse_score(rmse, limit), PASS_MARK * (1 - gross.mean()) if failed else 100)
    detail = Message(
        "RMSE {rmse:.3g} m against a limit of {limit:.3g} m; gross errors at {gross} of {count} points.",
        rmse=rmse,
        limit=limit,
        gross=int(gross.sum()),
        count=len(errors),
    )
    return measurement([Reading(points, rmse, "m", detail)], [rmse_score(error, limit) for error in counted])
