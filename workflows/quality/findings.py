"""What was found on a sheet, and where."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from osgeo import ogr

from ...errors import Message
from ...methods.ortho.scales import Measurement
from .outlines import outline
from .sheet import Sheet

MARKED_BELOW = 75  # a fault of a whole sheet or side is drawn once it is less than good


class Defect(NamedTuple):
    indicator: str
    detail: Message
    shape: ogr.Geometry  # in the sheet's CRS


@dataclass
class Findings:
    sheet: Sheet
    measurements: dict[str, Measurement] = field(default_factory=dict)
    defects: list[Defect] = field(default_factory=list)
    gain: float = 1.0  # grey levels to a unit of the sheet's values
    thumbnail: np.ndarray | None = None  # (rows, columns, 4) bytes, over the whole grid

    def record(self, indicator: str, found: Measurement, shape: ogr.Geometry | None = None) -> None:
        """Keep a measurement. A poor one marks `shape`, or the whole sheet."""
        self.measurements[indicator] = found
        if found.cloud and found.cloud.ex < MARKED_BELOW:
            self.defects.append(Defect(indicator, found.detail, shape or outline(self.sheet.grid)))
