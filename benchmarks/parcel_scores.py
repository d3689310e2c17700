"""Digitised parcels against the true ones. Both are lists of a code and a polygon."""

from dataclasses import dataclass
from pathlib import Path

from osgeo import ogr

from terrasift.geodata.faults import strict_gdal
from terrasift.geodata.polygons import polygons_in, transformed

Parcels = list[tuple[str | None, ogr.Geometry]]


@dataclass(frozen=True)
class Score:
    right: float  # the share of true parcels that are one polygon with their code and an IoU of 0.9
    false: float  # the share of polygons that are no such parcel
    area_error: float  # of the worst class


def read_parcels(path: Path, transform: tuple[float, ...] = (0, 1, 0, 0, 0, 1)) -> Parcels:
    with strict_gdal():
        store = ogr.Open(str(path))
        return [(each["code"], transformed(polygons_in(each.geometry())[0], transform)) for each in store.GetLayer(0)]


def score(found: Parcels, truth: Parcels) -> Score:
    right = sum(any(code == other and _same(shape, drawn) for other, drawn in found) for code, shape in truth)
    errors = [abs(_area(found, code) / _area(truth, code) - 1) for code in {code for code, _ in truth}]
    return Score(right / len(truth), 1 - right / len(found), max(errors))


def _same(one: ogr.Geometry, other: ogr.Geometry) -> bool:
    return one.Intersects(other) and one.Intersection(other).GetArea() >= 0.9 * one.Union(other).GetArea()


def _area(parcels: Parcels, code: str) -> float:
    return sum(shape.GetArea() for own, shape in parcels if own == code)
