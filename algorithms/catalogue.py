"""Every algorithm that the provider offers."""

from .accuracy import Accuracy
from .applymodel import ApplyModel
from .assessquality import AssessQuality
from .bandsensitivity import BandSensitivity
from .base import Algorithm
from .classify import Classify
from .digitiseplan import DigitisePlan
from .erosion import Erosion
from .forecastload import ForecastLoad
from .fuzzycluster import FuzzyCluster
from .minerules import MineRules

ALGORITHMS: list[type[Algorithm]] = [
    Classify,
    ApplyModel,
    Accuracy,
    MineRules,
    Erosion,
    FuzzyCluster,
    ForecastLoad,
    DigitisePlan,
    AssessQuality,
    BandSensitivity,
]
