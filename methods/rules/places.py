"""Rules on the ground: their counts and areas in one zone, and the best rule at each place."""

import numpy as np

from ...kernel import kernel
from .bitmaps import WORD, conjoin, lowest_one, ones, overlap, pack
from .items import Items

_EVEN = 1e-4  # a word whose rows' areas differ by less than this share is weighed as one


def measure(codes: np.ndarray, areas: np.ndarray, items: Items, rules: np.ndarray) -> np.ndarray:
    """(4, rules): the rows where each applies, where it holds and that have its consequent; the area where it holds."""
    found = np.zeros((4, len(rules)))
    _measure(
        _pack_used(codes, items, rules), np.ascontiguousarray(rules), np.ascontiguousarray(areas, np.float32), found
    )
    return found


def best_rules(codes: np.ndarray, items: Items, rules: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the number from 1 of the first rule that applies, or 0, and whether it holds."""
    numbers, holding = np.zeros(codes.shape[1], np.int32), np.zeros(codes.shape[1], np.uint8)
    if len(rules):
        _first_match(_pack_used(codes, items, rules), np.ascontiguousarray(rules), numbers, holding)
    return numbers, holding


def _pack_used(codes: np.ndarray, items: Items, rules: np.ndarray) -> np.ndarray:
    return pack(codes, items, np.flatnonzero(np.bincount(np.append(0, rules))))


@kernel
def _measure(bits: np.ndarray, rules: np.ndarray, areas: np.ndarray, found: np.ndarray) -> None:
    rows, even = np.empty(bits.shape[1], np.uint64), np.empty(bits.shape[1])
    for word in range(len(even)):
        own = areas[word * WORD : (word + 1) * WORD]
        total, uneven = 0.0, False
        for row in range(len(own)):
            total += own[row]
            uneven |= abs(own[row] - own[0]) > _EVEN * own[0]
        even[word] = -1 if uneven else total / len(own)
    for index in range(len(rules)):
        outcome = bits[rules[index, 0]]
        conjoin(bits, rules[index, 1:], rows)
        area = 0.0
        for word in range(len(rows)):
            hits = rows[word] & outcome[word]
            if even[word] >= 0:
                area += even[word] * ones(hits)
                continue
            while hits:
                area += areas[word * WORD + lowest_one(hits)]
                hits &= hits - np.uint64(1)
        found[0, index], found[1, index] = overlap(rows, rows), overlap(rows, outcome)
        found[2, index], found[3, index] = overlap(outcome, outcome), area


@kernel
def _first_match(bits: np.ndarray, rules: np.ndarray, numbers: np.ndarray, holding: np.ndarray) -> None:
    for word in range(bits.shape[1]):
        unmatched = bits[0, word]
        for index in range(len(rules)):
            matched = unmatched
            for place in range(1, rules.shape[1]):
                matched &= bits[rules[index, place], word]
            unmatched ^= matched
            while matched:
                row = lowest_one(matched)
                numbers[word * WORD + row] = index + 1
                holding[word * WORD + row] = (bits[rules[index, 0], word] >> np.uint64(row)) & np.uint64(1)
                matched &= matched - np.uint64(1)
            if not unmatched:
                break
