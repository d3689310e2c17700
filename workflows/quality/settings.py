"""What a delivery is held against. The toolbox reads its defaults here, so this imports nothing heavy."""

from dataclasses import dataclass, field

from ...methods.cloud.scheme import PAPER_WEIGHTS, Synthesis, Weights

DEFAULT_RMSE_PIXELS = 3


@dataclass(frozen=True)
class QualitySettings:
    weights: Weights = field(default_factory=lambda: PAPER_WEIGHTS)
    synthesis: Synthesis = Synthesis.LINEAR
    crs: str = ""  # WKT
    resolution: float | None = None  # metres
    name_pattern: str = ""
    max_rmse: float | None = None  # metres
