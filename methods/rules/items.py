"""Items: the conditions that rules are made of. Each is one class of an attribute, or a run of its ordered classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

ANYTHING = 0  # the item that always holds, and so fills a short rule's spare places
LEFT_OUT = 255  # the code, in every attribute, of a row that is not mined


@dataclass(frozen=True)
class Items:
    """Sorted by attribute. A *column* is a class, numbered through all attributes."""

    sizes: np.ndarray  # classes of each attribute. A row with the code `size` has no item there
    attribute: np.ndarray  # of each item; −1 for ANYTHING
    low: np.ndarray  # its first class
    high: np.ndarray  # one past its last

    def __len__(self) -> int:
        return len(self.attribute)

    @staticmethod
    def of(codes: np.ndarray, sizes: Sequence[int], ranged: Sequence[bool]) -> Items:
        """The classes that occur and, for `ranged` attributes, the thresholds between them."""
        spans = [(-1, 0, 0)]
        for attribute, (own, size) in enumerate(zip(codes, sizes, strict=True)):
            present = [code for code in range(size) if code in own]
            spans += [(attribute, code, code + 1) for code in present]
            if ranged[attribute]:
                spans += [(attribute, code, size) for code in present[1:-1]]
                spans += [(attribute, 0, code + 1) for code in present[1:-1]]
        return Items(np.array(sizes), *np.array(spans).T.copy())

    @cached_property
    def first_item(self) -> np.ndarray:
        """Of each attribute, and one past the last."""
        return np.searchsorted(self.attribute, np.arange(len(self.sizes) + 1))

    @cached_property
    def first_column(self) -> np.ndarray:
        """Of each attribute, and one past the last. Each attribute ends with a column for rows without an item."""
        return np.append(0, np.cumsum(self.sizes + 1))

    @cached_property
    def column_items(self) -> np.ndarray:
        """The item that is each column's class alone, or ANYTHING where there is none."""
        single = np.flatnonzero(self.high - self.low == 1)
        found = np.zeros(self.first_column[-1], np.int64)
        found[self.first_column[self.attribute[single]] + self.low[single]] = single
        return found

    @cached_property
    def wider(self) -> np.ndarray:
        """(items, most): the ranges that hold each item, then ANYTHING."""
        lists: list[np.ndarray] = [np.empty(0)]
        for item in range(1, len(self)):
            own = np.arange(*self.first_item[self.attribute[item] :][:2])
            lists.append(own[(self.low[own] <= self.low[item]) & (self.high[own] >= self.high[item]) & (own != item)])
        table = np.zeros((len(self), max(map(len, lists))), np.int32)
        for row, found in zip(table, lists, strict=True):
            row[: len(found)] = found
        return table

    @cached_property
    def lots(self) -> np.ndarray:
        """A random number for each item. Their sum is a key for a set of items, in any order (Zobrist hashing)."""
        lots = np.random.default_rng(0).integers(0, 2**64, len(self), np.uint64)
        lots[ANYTHING] = 0
        return lots

    def keys(self, itemsets: np.ndarray) -> np.ndarray:
        keys = np.zeros(len(itemsets), np.uint64)
        for place in itemsets.T:
            keys += self.lots[place]
        return keys

    def from_columns(self, counts: np.ndarray, first: int = 0) -> np.ndarray:
        """Counts by column as counts by item, along the last axis, for the attributes from `first` on."""
        later = slice(self.first_item[first], None)
        start = self.first_column[self.attribute[later]] - self.first_column[first]
        sums = np.zeros((*counts.shape[:-1], counts.shape[-1] + 1), np.int64)
        np.cumsum(counts, axis=-1, out=sums[..., 1:])
        return sums.take(start + self.high[later], axis=-1) - sums.take(start + self.low[later], axis=-1)
