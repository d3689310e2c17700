"""Settings of the classification jobs. The toolbox reads its defaults here, so this imports nothing heavy."""

from dataclasses import dataclass, field
from enum import Enum

from ..methods.network.settings import SearchSettings

MAX_WINDOW = 31


@dataclass(frozen=True)
class ClassifySettings:
    window: int = 1
    search: SearchSettings = field(default_factory=SearchSettings)


class Unfamiliar(Enum):
    STOP = 0
    MATCH = 1
    USE = 2


@dataclass(frozen=True)
class AccuracySettings:
    points: int = 0
    stratified: bool = False
    seed: int = 0
