"""What a user may choose about training. QGIS loads this at its start, so it imports nothing heavy."""

from dataclasses import dataclass
from enum import Enum


class Optimiser(Enum):
    IMMUNE = 0
    SIMPLE = 1
    NONE = 2


@dataclass(frozen=True)
class SearchSettings:
    optimiser: Optimiser = Optimiser.IMMUNE
    population: int = 8
    generations: int = 6
    max_hidden: int = 50  # of one network; a committee holds several
    seed: int = 0
