"""Check a class map against reference samples."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import Message, Refusal
from ..geodata.areas import class_areas
from ..geodata.blocks import Work
from ..geodata.labels import Labels, Piece, RasterPiece, class_codes, no_samples
from ..geodata.legend import Legend, label_key, require_few_classes
from ..geodata.sampling import values_at
from ..geodata.stack import Stack
from ..methods.accuracy import Accuracy, Tally, assess
from .settings import AccuracySettings

_CLUSTERS_A_SIDE = 16  # of a reference raster, whose neighbouring pixels err together


@dataclass(frozen=True)
class Check:
    legend: Legend  # the map's classes, and those that only the reference has
    accuracy: Accuracy
    mapped_areas: np.ndarray | None  # hectares, or pixels where the map has no CRS
    in_hectares: bool = False


def check_map(
    class_map: Stack,
    reference: Labels,
    settings: AccuracySettings,
    work: Work,
    with_areas: bool = False,
    trained_on: np.ndarray | None = None,
) -> Check:
    """Pixels in `trained_on` are no check, and are left out."""
    by_name = _matched_by_name(class_map, reference)
    job = partial(_tally_piece, class_map, trained_on, settings.stratified)
    parts = list(work.part(0, 0.5).map(job, reference.pieces))
    if reused := sum(reused for _, reused in parts):
        work.progress.warn(
            Message("Validation pixels left out because they are training pixels too: {count:,}.", count=reused)
        )
    tallies = [tally for tally, _ in parts if tally]
    if not tallies and reused:
        raise Refusal(
            "Every sample of “{name}” is a training sample too. Give independent samples, or leave the validation "
            "empty.",
            name=reference.name,
        )
    if not tallies:
        raise no_samples(reference.name, class_map.name)
    tally = Tally(*map(np.concatenate, zip(*tallies, strict=True))).merged()
    _name_absent(reference, tally, work)

    areas = class_areas(class_map, work.part(0.5, 1)) if with_areas or settings.stratified else {}
    own = Legend.of_band(class_map.bands[0], sorted({*areas, *np.unique(tally.mapped).tolist()}))
    require_few_classes(class_map.name, len(own))
    legend, map_places, reference_places = _joint_legend(class_map, own, reference.legend, by_name)
    mapped = map_places[np.searchsorted(own.codes, tally.mapped)]
    tally = tally._replace(mapped=mapped, reference=reference_places[tally.reference]).merged()
    if settings.points:
        tally = tally.drawn(settings.points, settings.seed)
    mapped_areas = np.bincount(map_places, [areas[code] for code in own.codes], len(legend)) if areas else None
    accuracy = assess(tally, len(legend), mapped_areas, settings.stratified)
    _name_unchecked(legend, accuracy, mapped_areas, work)
    return Check(legend, accuracy, mapped_areas, bool(class_map.grid.crs))


def _tally_piece(
    class_map: Stack, trained_on: np.ndarray | None, independent: bool, piece: Piece
) -> tuple[Tally | None, int]:
    marks, grid = piece.marks(), class_map.grid
    reused = np.isin(marks.pixels, trained_on) if trained_on is not None else np.zeros(0, bool)
    if reused.any():
        marks = marks.where(~reused)
    marks, values = values_at(partial(class_map.read, dtype=np.float64), grid, marks)
    if not len(values):
        return None, int(reused.sum())
    codes, mapped = class_codes(class_map.name, values[:, 0])
    cluster = marks.polygons.astype(np.int64)
    if isinstance(piece, RasterPiece) and not independent:
        side = -(-max(grid.width, grid.height) // _CLUSTERS_A_SIDE)
        rows, columns = np.divmod(marks.pixels, grid.width)
        cluster = rows // side * _CLUSTERS_A_SIDE + columns // side
    shape = (int(cluster.max()) + 2, len(codes), int(marks.classes.max()) + 1)
    keys = ((cluster + 1) * shape[1] + mapped) * shape[2] + marks.classes
    entries, pixels = np.unique(keys, return_counts=True)
    cluster, mapped, reference = np.unravel_index(entries, shape)
    return Tally(cluster - 1, codes[mapped], reference, pixels), int(reused.sum())


def _matched_by_name(class_map: Stack, reference: Labels) -> bool:
    """Names count where both sides have them; codes where both are plain numbers."""
    own = class_map.bands[0].class_names.items()
    names = {label_key(name) for code, name in own if not re.fullmatch(f"0*{code}", name)}
    shared = any(label_key(name) in names for name in reference.legend.names)
    if reference.legend.text and not shared:
        raise Refusal(
            "The classes of “{reference}” are text, such as “{example}”, and “{name}” has no class of such a name. "
            "Choose a field that holds the map's class numbers, or name the map's classes in its style.",
            reference=reference.name,
            example=reference.legend.names[0],
            name=class_map.name,
        )
    return shared


def _joint_legend(
    class_map: Stack, own: Legend, reference: Legend, by_name: bool
) -> tuple[Legend, np.ndarray, np.ndarray]:
    """Every class of either side, and where each side's classes lie in that list."""
    known = class_map.bands[0].class_names
    own_codes, reference_codes = list(own.codes), list(reference.codes)
    if by_name:
        named = dict(zip(own.codes, own.names, strict=True)) | known
        codes = {label_key(name): code for code, name in sorted(named.items(), reverse=True)}
        for name in reference.names:
            codes.setdefault(label_key(name), max(*named, *codes.values()) + 1)
        own_codes, reference_codes = ([codes[label_key(name)] for name in side.names] for side in (own, reference))
    names = dict(zip(reference_codes, reference.names, strict=True))
    joint = Legend.of_band(class_map.bands[0], sorted({*own_codes, *reference_codes}), names)
    return joint, np.searchsorted(joint.codes, own_codes), np.searchsorted(joint.codes, reference_codes)


def _name_absent(reference: Labels, tally: Tally, work: Work) -> None:
    absent = np.setdiff1d(np.arange(len(reference.legend)), tally.reference)
    if len(absent):
        work.progress.warn(
            Message(
                "Classes of “{name}” with no sample on valid data, which cannot be checked: {names}.",
                name=reference.name,
                names=", ".join(reference.legend.names[index] for index in absent),
            )
        )


def _name_unchecked(legend: Legend, accuracy: Accuracy, mapped_areas: np.ndarray | None, work: Work) -> None:
    if mapped_areas is None:
        return
    unchecked = np.flatnonzero((mapped_areas > 0) & (accuracy.matrix.sum(axis=1) == 0))
    if len(unchecked):
        work.progress.warn(
            Message(
                "No sample lies on these map classes, so nothing is known of their accuracy, and the adjusted areas "
                "treat their land like the rest: {names}.",
                names=", ".join(legend.names[index] for index in unchecked),
            )
        )
