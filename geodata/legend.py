"""Classes with their codes, names and colours."""

from __future__ import annotations

import colorsys
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import Refusal
from .source import Band, Colour

MAX_CLASSES = 1000

# Okabe & Ito's and Paul Tol's colours, which colour-blind readers can tell apart.
_DISTINCT = "e69f00 56b4e9 009e73 f0e442 0072b2 d55e00 cc79a7 999933 882255 44aa99 332288 ddcc77 117733 aa4499 bbbbbb"
# Readers expect water to be blue and forest green.
_CUSTOMARY = {
    "0072b2": r"\b(water|lake|river|sea)|水体|水域|河|湖",
    "117733": r"\b(forest|wood|tree)|林",
    "d55e00": r"\b(urban|built|developed|settlement|artificial)|建设|建筑|城镇|居民",
    "f0e442": r"\b(crop|agricultur|farm|cultivated)|耕地|农田",
    "999933": r"\b(grass|herbaceous|pasture|meadow)|草",
    "ddcc77": r"\b(bar(e|ren)|soil|sand|sediment)|裸",
}


@dataclass(frozen=True)
class Legend:
    codes: tuple[int, ...]  # rising
    names: tuple[str, ...]
    colours: tuple[Colour, ...]
    text: bool = False  # the classes are their names, and the codes only number them

    def __len__(self) -> int:
        return len(self.codes)

    @staticmethod
    def of(codes: Iterable[int], names: Iterable[str], text: bool = False) -> Legend:
        names = tuple(names)
        return Legend(tuple(codes), names, class_colours(names), text)

    @staticmethod
    def of_band(band: Band, codes: Sequence[int], other_names: dict[int, str] | None = None) -> Legend:
        known = (other_names or {}) | {code: name for code, name in band.class_names.items() if name != str(code)}
        names = tuple(known.get(code, str(code)) for code in codes)
        colours = zip(codes, class_colours(names), strict=True)
        return Legend(tuple(codes), names, tuple(band.palette.get(code, colour) for code, colour in colours))

    def subset(self, indices: Iterable[int]) -> Legend:
        chosen = [(self.codes[index], self.names[index], self.colours[index]) for index in indices]
        codes, names, colours = zip(*chosen, strict=True)
        return Legend(codes, names, colours, self.text)

    @property
    def dtype(self) -> np.dtype:
        """The smallest type that holds every code and `nodata`."""
        for dtype in np.uint8, np.uint16, np.int32:
            if np.iinfo(dtype).min <= min(self.codes) and max(self.codes) + (0 in self.codes) <= np.iinfo(dtype).max:
                return np.dtype(dtype)
        return np.dtype(np.float64)

    @property
    def nodata(self) -> int:
        if 0 not in self.codes:
            return 0
        return int(np.iinfo(self.dtype).max) if self.dtype.kind != "f" else max(self.codes) + 1


def class_colours(names: Sequence[str]) -> tuple[Colour, ...]:
    customary = dict(_CUSTOMARY)
    chosen = []
    for name in names:
        colour = next((colour for colour, words in customary.items() if re.search(words, name.casefold())), "")
        customary.pop(colour, None)
        chosen.append(colour)
    spare = (colour for colour in _DISTINCT.split() if colour not in chosen)
    return tuple(_rgb(colour or next(spare, ""), index) for index, colour in enumerate(chosen))


def _rgb(digits: str, index: int) -> Colour:
    # Beyond the list, golden-ratio steps of hue keep neighbours apart.
    shares = colorsys.hsv_to_rgb(index * 0.618034 % 1, 0.35 + 0.2 * (index % 3), 0.95 - 0.15 * (index % 4))
    red, green, blue = bytes.fromhex(digits) or (round(255 * share) for share in shares)
    return red, green, blue


def spelling(label: object) -> str:
    """A label as text: stray spaces go, 1.0 is 1, and an empty value is the empty string."""
    if label is None or (isinstance(label, float) and not math.isfinite(label)):
        return ""
    if isinstance(label, bool) or (isinstance(label, float) and label.is_integer()):
        label = int(label)
    return re.sub(r"^(-?\d+)\.0*$", r"\1", " ".join(str(label).split()))


def label_key(label: object) -> str:
    """What two labels of one class have in common."""
    return spelling(unicodedata.normalize("NFKC", spelling(label))).casefold()


def legend_of_labels(layer: str, labels: Sequence[object]) -> tuple[Legend, np.ndarray]:
    """The classes among non-empty labels, and each label's place in them. A class is named as most often spelt."""
    counts = Counter(spelling(label) for label in labels)
    keys = {written: label_key(written) for written in counts}
    names: dict[str, str] = {}
    for written in sorted(counts, key=lambda written: (-counts[written], written.swapcase())):
        names.setdefault(keys[written], written)
    require_few_classes(layer, len(names))
    # 01 beside 1 are two codes of a hierarchy, not one number.
    numeric = all(re.fullmatch(r"-?[0-9]{1,15}", key) for key in names) and len(set(map(int, names))) == len(names)
    order = sorted(names, key=int) if numeric else sorted(names)
    codes = map(int, order) if numeric else range(1, len(order) + 1)
    place = {key: index for index, key in enumerate(order)}
    indices = np.array([place[keys[spelling(label)]] for label in labels], np.int32)
    return Legend.of(codes, (names[key] for key in order), text=not numeric), indices


def require_few_classes(layer: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise Refusal(
            "“{name}” has more than {limit} different values, so they are not classes. "
            "Choose the field or raster that holds the classes, or reclassify it first.",
            name=layer,
            limit=MAX_CLASSES,
        )
