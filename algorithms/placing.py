"""Taking a layer's geometries into a grid's CRS."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGeometry,
    QgsRectangle,
    QgsUnitTypes,
)

from ..errors import Refusal
from ..geodata.grid import Grid, extent_text

_VAST = 10  # degrees across; the corners of a wider polygon may have no place in a local projection
_STEPS = 100  # vertices along the scene's width, where an edge that is straight in one CRS curves in the other


class Placer:
    """Moves vertices, as QGIS does, and keeps count of the geometries that have no place."""

    def __init__(self, crs: QgsCoordinateReferenceSystem, grid: Grid, context: QgsCoordinateTransformContext) -> None:
        self._grid = grid
        self._transform = QgsCoordinateTransform(crs, QgsCoordinateReferenceSystem.fromWkt(grid.crs), context)
        self._vast = _VAST * QgsUnitTypes.fromUnitToUnitFactor(Qgis.DistanceUnit.Degrees, crs.mapUnits())
        self._placed = False
        self._lost: list[QgsRectangle] = []

    def placed(self, geometry: QgsGeometry) -> QgsGeometry:
        """Empty where it has no place in the grid's CRS."""
        if geometry.isEmpty() or self._transform.isShortCircuited():
            return geometry
        box = geometry.boundingBox()
        try:
            if geometry.type() == Qgis.GeometryType.Polygon and max(box.width(), box.height()) > self._vast:
                geometry = self._near_grid(geometry)
            geometry.transform(self._transform)
            found = geometry.boundingBox().isFinite()
        except QgsCsException:
            found = False
        self._placed |= found
        if not found:
            self._lost.append(box)
        return geometry if found else QgsGeometry()

    def require_place(self, name: str) -> None:
        if self._placed or not self._lost:
            return
        extent = QgsRectangle(self._lost[0])
        for box in self._lost:
            extent.combineExtentWith(box)
        raise Refusal(
            "“{name}” (extent {extent}) has no place near the other input (extent {other_extent}). Its CRS, {crs}, "
            "may be wrong: set the right one in the layer's properties.",
            name=name,
            extent=extent_text(extent.toRectF().getCoords()),
            other_extent=extent_text(self._grid.bounds),
            crs=self._transform.sourceCrs().userFriendlyIdentifier(Qgis.CrsIdentifierType.ShortString),
        )

    def _near_grid(self, polygon: QgsGeometry) -> QgsGeometry:
        reach = self._transform.transformBoundingBox(QgsRectangle(*self._grid.bounds), Qgis.TransformDirection.Reverse)
        if max(reach.width(), reach.height()) > self._vast:
            return polygon
        reach.scale(2)
        near = polygon.intersection(QgsGeometry.fromRect(reach))
        return polygon if near.isEmpty() else near.densifyByDistance(reach.width() / _STEPS)
