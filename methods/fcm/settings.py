"""What a user may choose about clustering. QGIS loads this at its start, so it imports nothing heavy."""

from dataclasses import dataclass, replace
from enum import Enum

MAX_CLUSTERS = 255
MOST_CHOSEN = 30


@dataclass(frozen=True)
class FitSettings:
    fuzziness: float = 2.0
    radius: bool = True
    separation: float = 0.7  # from 0 to 1
    tolerance: float = 1e-5  # of a centre's move, as a share of the points' spread
    max_iterations: int = 100

    def classic(self) -> "FitSettings":
        return replace(self, radius=False, separation=0.0)


class Variant(Enum):
    IMPROVED = 0
    CLASSIC = 1


class Scaling(Enum):
    AUTOMATIC = 0
    NONE = 1
    STANDARDISE = 2


@dataclass(frozen=True)
class ClusterSettings:
    clusters: int = 0  # 0 chooses
    variant: Variant = Variant.IMPROVED
    alpha: float = 0.85
    scaling: Scaling = Scaling.AUTOMATIC
    fit: FitSettings = FitSettings()
    seed: int = 0
