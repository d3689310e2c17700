"""Outlines as arcs between junctions. Two neighbours share each arc, so straightening opens no gap between them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ...kernel import kernel
from .cells import Cracks


@dataclass(frozen=True)
class Arcs:
    corners: np.ndarray  # (n, 2) x and y of every pixel corner along the arcs, one arc after another
    shifts: np.ndarray  # of the crack that starts at each corner
    starts: np.ndarray  # (arcs + 1,)
    right: np.ndarray  # the region on that hand, with y running down
    left: np.ndarray
    nodes: np.ndarray  # (arcs, 2): the junctions at which each starts and ends

    def __len__(self) -> int:
        return len(self.right)

    def by_region(self) -> dict[int, list[int]]:
        """Each region's arcs; ~n is arc n run backwards."""
        found = defaultdict(list)
        for arc, (right, left) in enumerate(zip(self.right.tolist(), self.left.tolist(), strict=True)):
            found[right].append(arc)
            found[left].append(~arc)
        return found


def trace_arcs(cracks: Cracks, owner: np.ndarray) -> Arcs:
    cracks = cracks.subset(owner[cracks.before] != owner[cracks.after])
    before, after = owner[cracks.before], owner[cracks.after]
    tips = np.empty((len(before), 2), np.int64)  # tip 2n is where crack n starts, and 2n + 1 where it ends
    tips[:, 0] = cracks.y.astype(np.int64) << 32 | cracks.x
    tips[:, 1] = tips[:, 0] + np.where(cracks.upright, 1 << 32, 1)
    places = tips.ravel()
    path, starts = _chains(_partners(places))
    first = path[starts[:-1]]
    along = np.insert(places[path], starts[1:], places[path[starts[1:] - 1] ^ 1])
    shifts = np.insert(cracks.shift[path >> 1], starts[1:], 0)
    starts = starts + np.arange(len(starts))
    before_on_right = cracks.upright[first >> 1] ^ (first & 1).astype(bool)
    sides = before[first >> 1], after[first >> 1]
    ends = np.column_stack([along[starts[:-1]], along[starts[1:] - 1]])
    return Arcs(
        np.column_stack([(along & 0xFFFFFFFF).astype(np.int32), (along >> 32).astype(np.int32)]),
        shifts,
        starts,
        np.where(before_on_right, *sides),
        np.where(before_on_right, *sides[::-1]),
        np.unique(ends.ravel(), return_inverse=True)[1].reshape(-1, 2),
    )


def _partners(places: np.ndarray) -> np.ndarray:
    """For each tip, the only other one in its place; −1 at a junction."""
    order = np.argsort(places, kind="stable")
    equal = np.pad(np.diff(places[order]) == 0, 1)
    twos = np.flatnonzero(equal[1:-1] & ~equal[:-2] & ~equal[2:])
    partners = np.full(len(places), -1, np.int32)
    partners[order[twos]], partners[order[twos + 1]] = order[twos + 1], order[twos]
    return partners


def _chains(partners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    path, opens = np.empty(len(partners) // 2, np.int32), np.zeros(len(partners) // 2, bool)
    _walk(partners, path, opens, np.zeros(len(path), bool))
    return path, np.append(np.flatnonzero(opens), len(path))


@kernel
def _walk(partners: np.ndarray, path: np.ndarray, opens: np.ndarray, walked: np.ndarray) -> None:
    """List the tips by which cracks are entered: first from junction to junction, then round what is left."""
    count = 0
    for loops in range(2):
        for start in range(len(partners)):
            if walked[start >> 1] or (loops == 0 and partners[start] >= 0):
                continue
            opens[count] = True
            tip = start
            while tip >= 0 and not walked[tip >> 1]:
                walked[tip >> 1] = True
                path[count] = tip
                count += 1
                tip = partners[tip ^ 1]


def rings(arcs: list[int], nodes: list[list[int]]) -> list[list[int]]:
    """A region's arcs in closed rings. A ring that would touch itself is cut there, into a shell and a hole."""
    leaving = defaultdict(list)
    for arc in arcs:
        leaving[nodes[arc][0] if arc >= 0 else nodes[~arc][1]].append(arc)
    found = []
    for node in list(leaving):
        trail: list[int] = []
        reached = {node: 0}
        while leaving[node]:
            arc = leaving[node].pop()
            trail.append(arc)
            node = nodes[arc][1] if arc >= 0 else nodes[~arc][0]
            if node in reached:
                found.append(trail[reached[node] :])
                del trail[reached[node] :]
                while len(reached) > len(trail) + 1:
                    reached.popitem()
            else:
                reached[node] = len(trail)
    return found
