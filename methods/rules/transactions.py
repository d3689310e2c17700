"""Equal transactions collapse to distinct rows with counts, so that no search touches pixels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kernel import kernel
from .keys import KeyIndex

_DIRECT_CELLS = 1 << 22  # up to this many possible rows, each has a counter of its own
_TILE = 2048


class Transactions(NamedTuple):
    codes: np.ndarray  # (attributes, rows) uint8: each row's class in each attribute
    counts: np.ndarray  # (rows,) int64

    @property
    def total(self) -> int:
        return int(self.counts.sum())


def collapse(codes: np.ndarray, counts: np.ndarray | None = None) -> Transactions:
    codes = np.ascontiguousarray(codes)
    radices = codes.max(axis=1, initial=0).astype(np.int64) + 1
    if math.prod(radices.tolist()) <= min(_DIRECT_CELLS, 8 * codes.shape[1]):
        strides = np.append(np.cumprod(radices[:0:-1])[::-1], 1)
        sums = np.bincount(_row_keys(codes, strides.astype(np.uint64)).view(np.int64), counts)
        cells = np.flatnonzero(sums > 0)
        rows = np.empty((len(codes), len(cells)), np.uint8)
        _decode(cells, radices, rows)
        return Transactions(rows, sums[cells].astype(np.int64))
    factors = np.random.default_rng(0).integers(0, 2**64, len(codes), np.uint64) | np.uint64(1)
    index = KeyIndex()
    numbers = index.add(_row_keys(codes, factors))
    example = np.empty(index.size, np.int64)
    example[numbers] = np.arange(len(numbers))
    return Transactions(codes.take(example, axis=1), np.bincount(numbers, counts).astype(np.int64))


def merge(parts: Sequence[Transactions]) -> Transactions:
    if len(parts) == 1:
        return parts[0]
    return collapse(np.hstack([part.codes for part in parts]), np.concatenate([part.counts for part in parts]))


def _row_keys(codes: np.ndarray, factors: np.ndarray) -> np.ndarray:
    keys = np.zeros(codes.shape[1], np.uint64)
    _add_products(codes, factors, keys)
    return keys


@kernel
def _add_products(codes: np.ndarray, factors: np.ndarray, keys: np.ndarray) -> None:
    for start in range(0, len(keys), _TILE):
        tile = keys[start : start + _TILE]
        for attribute in range(len(codes)):
            own, factor = codes[attribute, start : start + _TILE], factors[attribute]
            for row in range(len(tile)):
                tile[row] += own[row] * factor


@kernel
def _decode(cells: np.ndarray, radices: np.ndarray, rows: np.ndarray) -> None:
    """The digits of rising numbers. Adding each step to the last one's digits saves nearly every division."""
    digits = np.zeros(len(radices), np.int64)
    for row in range(len(cells)):
        carry = cells[row] - (cells[row - 1] if row else 0)
        for attribute in range(len(radices) - 1, -1, -1):
            digit = digits[attribute] + carry
            carry = 0
            if digit >= radices[attribute]:
                carry, digit = divmod(digit, radices[attribute])
            digits[attribute] = digit
            rows[attribute, row] = digit
