"""64-bit keys, numbered in the order in which they first came."""

import numpy as np

from ...kernel import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class KeyIndex:
    def __init__(self) -> None:
        self.size = 0
        self._keys = np.empty(0, np.uint64)
        self._slots = np.zeros(2, np.int32)  # open addressing: a key's number plus 1, or 0

    def add(self, keys: np.ndarray) -> np.ndarray:
        """Each key's number. New keys take the next ones."""
        if self.size + len(keys) > len(self._keys):
            self._grow(self.size + len(keys))
        numbers = np.empty(len(keys), np.int64)
        self.size = _look_up(self._slots, self._keys, self.size, keys, numbers, True)
        return numbers

    def admit(self, keys: np.ndarray) -> np.ndarray:
        """Add the keys, and say where among them each new one first stands."""
        before = self.size
        highest = np.maximum.accumulate(np.append(before - 1, self.add(keys)))
        return np.flatnonzero(np.diff(highest))

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's number, or −1. Safe from several threads."""
        numbers = np.empty(len(keys), np.int64)
        _look_up(self._slots, self._keys, self.size, keys, numbers, False)
        return numbers

    def _grow(self, needed: int) -> None:
        """A third of the slots stay empty, since only an empty one ends the look for a missing key."""
        known, slots = self._keys[: self.size], 1 << (needed * 3 // 2 + 8).bit_length()
        self._keys, self._slots, self.size = np.empty(-(-slots * 2 // 3), np.uint64), np.zeros(slots, np.int32), 0
        self.add(known)


@kernel
def _look_up(slots: np.ndarray, known: np.ndarray, size: int, keys: np.ndarray, numbers: np.ndarray, add: bool) -> int:
    last = len(slots) - 1
    for index in range(len(keys)):
        key = keys[index]
        slot = np.int64((key * GOLDEN) >> np.uint64(33)) & last
        while slots[slot] and known[slots[slot] - 1] != key:
            slot = (slot + 1) & last
        if add and not slots[slot]:
            known[size] = key
            size += 1
            slots[slot] = size
        numbers[index] = slots[slot] - 1
    return size
