"""Settings and standard values. The toolbox reads its defaults here, so this imports nothing heavy."""

from dataclasses import dataclass
from enum import Enum

# NDVI of bare soil and of a closed canopy, in reflectance
NDVI_SOIL = 0.05
NDVI_VEGETATION = 0.85
LEAST_C = 0.001  # Cai's formula reaches 0, but even a closed forest loses some soil


class Region(Enum):
    """The value is the soil loss tolerance T, in t/(km²·a)."""

    SOUTH = 500
    NORTH = 200
    LOESS_PLATEAU = 1000


@dataclass(frozen=True)
class ErosionSettings:
    region: Region = Region.SOUTH
    practice: float = 1.0  # P
    crop_c: float = 0.3
    max_slope_length: float = 122.0  # metres
    ndvi_soil: float | None = None  # None decides from the image, as for the next
    ndvi_vegetation: float | None = None
    z_factor: float | None = None  # metres in a unit of height; None asks the DEM
