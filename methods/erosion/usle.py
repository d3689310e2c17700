"""The factors of the Universal Soil Loss Equation, A = R·K·LS·C·P."""

import math

import numpy as np

from .settings import LEAST_C

UNIT_PLOT = 22.13  # metres
HECTARES_IN_KM2 = 100
_SINE_5, _SINE_10 = math.sin(math.radians(5)), math.sin(math.radians(10))


def steepness_factor(sine: np.ndarray) -> np.ndarray:
    """S, after McCool below 10° and Liu above."""
    steep = np.where(sine < _SINE_10, 16.8 * sine - 0.5, 21.91 * sine - 0.96)
    return np.where(sine < _SINE_5, 10.8 * sine + 0.03, steep)


def length_factor(sine: np.ndarray, upslope_cells: np.ndarray, strip: np.ndarray, cap: float) -> np.ndarray:
    """L of Desmet & Govers, written with the slope lengths at a cell's upper and lower edge so that they can be capped.

    With A_in = upslope_cells · D² and strip = D / x, those are A_in / (D·x) and (A_in + D²) / (D·x).
    """
    rill_ratio = sine / 0.0896 / (3 * _power(sine, 0.8) + 0.56)
    exponent = 1 + rill_ratio / (1 + rill_ratio)
    lower = np.minimum((upslope_cells.astype(strip.dtype) + 1) * strip, cap) / UNIT_PLOT
    span = np.minimum(strip / UNIT_PLOT, lower)
    return (_power(lower, exponent) - _power(lower - span, exponent)) / span


def _power(base: np.ndarray, exponent: np.ndarray | float) -> np.ndarray:
    """For positive exponents. numpy vectorises exp and log on more processors than it does powers."""
    with np.errstate(divide="ignore"):
        return np.exp(exponent * np.log(base))


def cover_factor(cover: np.ndarray) -> np.ndarray:
    """C of Cai, from cover in percent."""
    with np.errstate(divide="ignore"):
        return np.clip(0.6508 - 0.3436 / math.log(10) * np.log(cover), LEAST_C, 1)
