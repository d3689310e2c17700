"""A bit for each row and item: a condition is an AND of words, and its count is their population count."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from ...kernel import kernel
from .items import ANYTHING, LEFT_OUT, Items

WORD = 64


def pack(codes: np.ndarray, items: Items, needed: Iterable[int] | None = None) -> np.ndarray:
    """(items, words) for `codes` of (attributes, rows). Only the `needed` items are filled in."""
    rows = codes.shape[1]
    bits = np.zeros((len(items), -(-rows // WORD)), np.uint64)
    for item in range(len(items)) if needed is None else needed:
        own, low, high = codes[items.attribute[item]], int(items.low[item]), int(items.high[item])
        if item == ANYTHING:
            holds = own != LEFT_OUT
        else:  # a code under `low` wraps round to a high one
            holds = own == low if high == low + 1 else own - np.uint8(low) < high - low
        bits[item].view(np.uint8)[: -(-rows // 8)] = np.packbits(holds, bitorder="little")
    return bits


@intrinsic
def ones(typing_context: Any, word: Any) -> Any:
    """The number of set bits, in a kernel."""
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_one(typing_context: Any, word: Any) -> Any:
    """The place of the lowest set bit, in a kernel."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


@kernel
def conjoin(bits: np.ndarray, itemset: np.ndarray, out: np.ndarray) -> None:
    """The rows that have every item."""
    everything = bits[ANYTHING]
    for word in range(len(out)):
        out[word] = everything[word]
    for item in itemset:
        if item != ANYTHING:
            own = bits[item]
            for word in range(len(out)):
                out[word] &= own[word]


@kernel
def overlap(one: np.ndarray, other: np.ndarray) -> int:
    total = 0
    for word in range(len(one)):
        total += ones(one[word] & other[word])
    return total
