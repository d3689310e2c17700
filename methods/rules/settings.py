"""What a user may choose about rule mining. QGIS loads this at its start, so it imports nothing heavy."""

from dataclasses import dataclass
from enum import Enum

MAX_BINS = 20
LONGEST_RULE = 10
MOST_RULES = 1_000_000  # without pruning
MOST_PRUNED_RULES = 1000


class Binning(Enum):
    QUANTILE = 0
    EQUAL_INTERVAL = 1
    NATURAL_BREAKS = 2


class Search(Enum):
    AUTOMATIC = 0
    ADAPTIVE = 1
    TRADITIONAL = 2
    EXHAUSTIVE = 3


@dataclass(frozen=True)
class RuleSettings:
    bins: int = 5
    binning: Binning = Binning.QUANTILE
    target: str = ""
    focus: str = ""
    min_support: float = 0.01
    min_confidence: float = 0.6
    min_lift: float = 1.0
    max_length: int = 4
    ranges: bool = True
    prune: bool = True
    min_improvement: float = 0.05
    max_rules: int = 100
    search: Search = Search.AUTOMATIC
    population: int = 100  # in each of the two
    generations: int = 200
    seed: int = 0
