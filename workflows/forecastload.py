"""Forecast the parcels' load, refusing what would make it wrong and naming what it leaves out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ..errors import Message, Refusal
from ..methods.load.forecast import Basis, Forecast, Parcels, forecast
from ..methods.load.uses import Use, Uses
from ..progress import Progress

_LISTED = 12


def forecast_load(layer: str, parcels: Parcels, table: Sequence[Use], progress: Progress) -> Forecast:
    result = forecast(parcels, table, _find_uses(layer, parcels, Uses(table), progress))
    without_load = (result.uses >= 0) & (result.bases == Basis.NONE)
    if lacking := {table[row].code for row in result.uses[without_load & ~np.isnan(parcels.land)]}:
        raise Refusal(
            "No plot ratio is known for these uses: {codes}. Fill in the far column of INDICES, or give FAR_FIELD or "
            "FLOOR_AREA_FIELD.",
            codes=_listed(lacking),
        )
    if without_load.any() and not np.isfinite(parcels.land).any():
        raise Refusal(
            "The ground area of the parcels in “{name}” is unknown. Give polygons with the right CRS, or square metres "
            "in AREA_FIELD. For a digitised plan, digitise it again with SCALE or PIXEL_SIZE.",
            name=layer,
        )
    _name_omissions(result, int(without_load.sum()), progress)
    return result


def _find_uses(layer: str, parcels: Parcels, uses: Uses, progress: Progress) -> np.ndarray:
    labels = list(zip(parcels.codes, parcels.names, strict=True))
    rows = {(code, name): uses.find(code, name) if code else -1 for code, name in dict.fromkeys(labels)}
    if unknown := {code for (code, _), row in rows.items() if row is None}:
        if numbers := set(filter(uses.lost_zero, unknown)):
            raise Refusal(
                "The codes {codes} of “{name}” differ from the index table's by a leading zero, so one of the two "
                "columns was read as numbers. Store the codes as text.",
                codes=_listed(numbers),
                name=layer,
            )
        raise Refusal(
            "These codes of “{name}” match no use in the index table: {codes}. Correct them, or give INDICES with a "
            "row for each. The table has: {known}.",
            name=layer,
            codes=_listed(unknown),
            known=_listed((use.code for use in uses.uses), 40),
        )
    found = {code: uses.uses[row].code for (code, _), row in rows.items() if row is not None and row >= 0}
    if not found:
        raise Refusal("No parcel of “{name}” has a code. Check CODE_FIELD, the filter and the selection.", name=layer)
    if others := [f"{code} → {use}" for code, use in found.items() if code.casefold() != use.casefold()]:
        progress.note(Message("Codes matched to a parent or by name: {matches}.", matches=_listed(others)))
    return np.array([rows[label] for label in labels])


def _name_omissions(result: Forecast, without_area: int, progress: Progress) -> None:
    if uncoded := int((result.uses < 0).sum()):
        progress.warn(
            Message(
                "Parcels with no code, which get no load: {count:,}. They cover {area:,.0f} m².",
                count=uncoded,
                area=result.uncoded_area,
            )
        )
    if without_area:
        progress.warn(Message("Parcels with no area, which get no load: {count:,}.", count=without_area))
    if empty := int(((result.bases > Basis.LAND) & (result.areas == 0)).sum()):
        progress.warn(
            Message(
                "Parcels with a floor area or plot ratio of 0, and so a load of 0: {count:,}. Where the value is "
                "unknown, leave it empty.",
                count=empty,
            )
        )


def _listed(codes: Iterable[str], most: int = _LISTED) -> str:
    ordered = sorted(codes)
    return ", ".join(ordered[:most] + ["…"] * (len(ordered) > most))
