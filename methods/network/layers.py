"""The inner loop of a layer, which prediction and back-propagation share."""

import math
from typing import Any

import numpy as np

from ...kernel import kernel
from .lanes import load, multiply_add

UNITS = 4  # units of a layer whose sums are in registers together


@kernel(inline=True)
def add_inputs(sums: Any, weights: np.ndarray, unit: int, source: np.ndarray, start: int) -> Any:
    """The Lanes `sums` of UNITS units, plus their weighted rows of `source`. They share each load."""
    a, b, c, d = sums
    first, second, third, fourth = np.uintp(unit), np.uintp(unit + 1), np.uintp(unit + 2), np.uintp(unit + 3)
    for row in range(len(source)):
        lanes = load(source, row, start)
        a = multiply_add(lanes, weights[first, row], a)
        b = multiply_add(lanes, weights[second, row], b)
        c = multiply_add(lanes, weights[third, row], c)
        d = multiply_add(lanes, weights[fourth, row], d)
    return a, b, c, d


def aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line, where wide loads are twice as fast."""
    size = math.prod(shape)
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)
