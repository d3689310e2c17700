"""The counting core that every search uses. All its counts are exact."""

from __future__ import annotations

import itertools
import math
from functools import cached_property

import numpy as np

from ...kernel import kernel
from .bitmaps import WORD, conjoin, ones, pack
from .items import ANYTHING, Items
from .transactions import Transactions

_TABLE_CELLS = 1 << 21
# Work is measured in words ANDed and counted. These are what other steps cost beside that.
_ROW_WORK = 3
_CELL_WORK = 10


class Counter:
    """A rule is a row of item numbers: its consequent, then its antecedent."""

    def __init__(self, transactions: Transactions, items: Items) -> None:
        self.transactions, self.items = transactions, items
        self.total = transactions.total

    @cached_property
    def _weighted(self) -> tuple[np.ndarray, np.ndarray]:
        """Bitmaps, and the power of two that weighs each word. A row stands once for each set bit of its count."""
        codes, counts = self.transactions
        planes = [
            pack(codes.compress((counts & (1 << power)) > 0, axis=1), self.items)
            for power in range(int(counts.max()).bit_length())
        ]
        return np.hstack(planes), np.repeat(np.arange(len(planes)), [plane.shape[1] for plane in planes])

    @cached_property
    def words(self) -> int:
        counts = self.transactions.counts
        sample = counts[:: 1 + len(counts) // 4096]
        return math.ceil(np.unpackbits(sample.copy().view(np.uint8)).sum() / len(sample) * len(counts) / WORD)

    @cached_property
    def supports(self) -> np.ndarray:
        """The count of each item."""
        return np.append(self.total, self.with_later_items(np.zeros((1, 0), np.int32), 0))

    def count(self, rules: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often each rule applies, and how often it holds."""
        counts = np.empty((2, len(rules)), np.int64)
        _count_rules(*self._weighted, np.ascontiguousarray(rules, np.int32), counts)
        return counts[0], counts[1]

    def with_each_item(self, itemsets: np.ndarray, first: int = 0) -> np.ndarray:
        """(itemsets, items): the count of each itemset with each item of the attributes from `first` on."""
        columns = self.items.column_items[self.items.first_column[first] :]
        counts = np.zeros((len(itemsets), len(columns)), np.int64)
        _count_columns(*self._weighted, np.ascontiguousarray(itemsets, np.int32), columns, counts)
        return self.items.from_columns(counts, first)

    def with_later_items(self, family: np.ndarray, first: int) -> np.ndarray:
        """The same for itemsets on the same attributes, which one contingency table may serve more cheaply."""
        by_table, by_bitmaps = self.work(self.items.attribute[family[:1]], np.array([len(family)]), np.array([first]))
        return self._from_table(family, first) if by_table[0] < by_bitmaps[0] else self.with_each_item(family, first)

    def work(self, attributes: np.ndarray, members: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What `with_later_items` costs for each of several families, by a table and by bitmaps."""
        items, length = self.items, attributes.shape[1]
        columns, later = items.first_column[-1] - items.first_column[first], len(items.sizes) - first
        cells = np.prod(items.sizes[attributes] + 2.0, axis=1) * columns
        by_table = _ROW_WORK * len(self.transactions.counts) * (later + length / 2)
        by_table = by_table + _CELL_WORK * (cells * length + 2**length * (members * columns + 3000))
        by_bitmaps = members * (columns - later + length) * (self.words + 20.0)
        return np.where(cells <= _TABLE_CELLS, by_table, np.inf), by_bitmaps

    def _from_table(self, family: np.ndarray, first: int) -> np.ndarray:
        items = self.items
        attributes = items.attribute[family[0]]
        starts = items.first_column[first:] - items.first_column[first]
        table = np.zeros((*(items.sizes[attributes] + 2), starts[-1]), np.int64)
        strides = np.array(table.strides[:-1], np.int64) // table.itemsize
        _tabulate(*self.transactions, attributes, strides, starts[:-1], table.reshape(-1))
        for axis in range(len(attributes)):
            np.cumsum(table, axis=axis, out=table)
        # In a summed table, a box's count is the alternating sum of its corners.
        ends = items.high[family].T, items.low[family].T
        counts = np.zeros((len(family), starts[-1]), np.int64)
        for corner in itertools.product((0, 1), repeat=len(attributes)):
            part = table[tuple(ends[end][axis] for axis, end in enumerate(corner))]
            (np.subtract if sum(corner) % 2 else np.add)(counts, part, out=counts)
        return items.from_columns(counts, first)


@kernel
def _weigh(one: np.ndarray, other: np.ndarray, powers: np.ndarray) -> int:
    total = 0
    for word in range(len(one)):
        total += ones(one[word] & other[word]) << powers[word]
    return total


@kernel
def _count_rules(bits: np.ndarray, powers: np.ndarray, rules: np.ndarray, counts: np.ndarray) -> None:
    rows = np.empty(len(powers), np.uint64)
    for index in range(len(rules)):
        conjoin(bits, rules[index, 1:], rows)
        counts[0, index] = _weigh(rows, rows, powers)
        counts[1, index] = _weigh(rows, bits[rules[index, 0]], powers)


@kernel
def _count_columns(
    bits: np.ndarray, powers: np.ndarray, itemsets: np.ndarray, columns: np.ndarray, counts: np.ndarray
) -> None:
    rows = np.empty(len(powers), np.uint64)
    for index in range(len(itemsets)):
        conjoin(bits, itemsets[index], rows)
        for column in range(len(columns)):
            if columns[column] != ANYTHING:
                counts[index, column] = _weigh(rows, bits[columns[column]], powers)


@kernel
def _tabulate(
    codes: np.ndarray,
    counts: np.ndarray,
    attributes: np.ndarray,
    strides: np.ndarray,
    starts: np.ndarray,
    table: np.ndarray,
) -> None:
    """Cross `attributes` with each of the last attributes. The first cell of each axis stays empty, for summing."""
    cells = np.empty(2048, np.uint32)
    for start in range(0, len(counts), len(cells)):
        weights = counts[start : start + len(cells)]
        for row in range(len(weights)):
            cells[row] = 0
        for axis in range(len(attributes)):
            own, stride = codes[attributes[axis], start:], np.uint32(strides[axis])
            for row in range(len(weights)):
                cells[row] += own[row] * stride + stride
        for later in range(len(starts)):
            own, part = codes[len(codes) - len(starts) + later, start:], table[starts[later] :]
            for row in range(len(weights)):
                part[cells[row] + own[row]] += weights[row]
