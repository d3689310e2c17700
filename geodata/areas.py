"""How much land each class of a map covers."""

from collections import Counter
from functools import partial

import numpy as np

from .blocks import Work
from .grid import Window
from .ground import Ground
from .labels import class_codes
from .legend import require_few_classes
from .stack import Stack


def class_areas(class_map: Stack, work: Work) -> dict[int, float]:
    """Hectares by code, or pixels where the map has no CRS."""
    ground = Ground.of(class_map.grid)
    areas: Counter[int] = Counter()
    for found in work.map(partial(_block_areas, class_map, ground), class_map.windows(extra_depth=4)):
        areas.update(found)
        require_few_classes(class_map.name, len(areas))
    return dict(areas)


def _block_areas(class_map: Stack, ground: Ground | None, window: Window) -> dict[int, float]:
    (values,), valid = class_map.read(window, np.float64)
    codes, places = class_codes(class_map.name, values[valid])
    areas = np.bincount(places, ground.areas(window)[valid]) / 1e4 if ground else np.bincount(places)
    return dict(zip(codes.tolist(), areas.tolist(), strict=True))
