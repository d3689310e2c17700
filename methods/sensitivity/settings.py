"""What a user may choose about band sensitivity. QGIS loads this at its start, so it imports nothing heavy."""

from dataclasses import dataclass
from enum import Enum

from ..network.settings import SearchSettings


class Measure(Enum):
    PERTURBATION = 0
    GARSON = 1
    TCHABAN = 2
    OLDEN = 3
    DIMOPOULOS = 4  # squared partial derivatives
    RUCK = 5  # absolute ones
    PERMUTATION = 6


@dataclass(frozen=True)
class SensitivitySettings:
    measure: Measure = Measure.PERTURBATION
    count: int = 0  # 0 is the fewest bands that keep the accuracy
    runs: int = 0  # 0 is until the ranks are steady
    search: SearchSettings = SearchSettings(population=6, generations=3)  # noqa: RUF009 - it is frozen
