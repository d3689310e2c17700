"""Each parcel's load is its floor or land area × its use's index × that use's coincidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .plot_ratios import borrow
from .uses import Use, code_key

LOW, MID, HIGH = range(3)


class Basis(IntEnum):
    """Where the area that a parcel's load rests on comes from."""

    NONE = 0
    LAND = 1
    FLOOR_AREA = 2
    PLOT_RATIO = 3
    NEARBY_RATIO = 4
    TABLE_RATIO = 5


@dataclass(frozen=True)
class Parcels:
    """A value for each parcel; NaN or empty text where it has none."""

    codes: Sequence[str]
    names: Sequence[str]
    land: np.ndarray  # m²
    floor: np.ndarray  # m²
    plot_ratios: np.ndarray
    recorded: np.ndarray  # kW
    places: np.ndarray  # (parcels, axes), in one unit of length


@dataclass(frozen=True)
class UseTotal:
    use: Use
    codes: tuple[str, ...]  # of its parcels
    parcels: int
    land: float
    floor: float  # NaN for a use that is reckoned by land area, as are the last three without recorded loads
    loads: np.ndarray  # low, middle and high kW, before the factor on the totals
    recorded: float
    forecast_of_recorded: float
    recorded_index: float  # the W/m² that would give the recorded load


@dataclass(frozen=True)
class Forecast:
    parcels: Parcels
    table: Sequence[Use]
    uses: np.ndarray  # each parcel's row of the table, or −1
    bases: np.ndarray  # Basis
    areas: np.ndarray  # the floor or land area that the index applies to
    loads: np.ndarray  # (parcels, 3) kW, NaN where the basis is NONE

    @property
    def sums(self) -> np.ndarray:
        return np.nansum(self.loads, axis=0)

    @property
    def totals(self) -> np.ndarray:
        return self.coincidence * self.sums

    @property
    def densities(self) -> np.ndarray:
        """Middle load, in W for each m² of land."""
        return 1000 * self.loads[:, MID] / np.where(self.parcels.land > 0, self.parcels.land, np.nan)

    @property
    def leading_share(self) -> float:
        """Of the middle load, for the group of uses that has most."""
        groups = np.unique([code_key(use.group) for use in self.table], return_inverse=True)[1]
        return max(self.share(groups[self.uses] == group) for group in np.unique(groups[self.uses]))

    @property
    def coincidence(self) -> float:
        """The factor on the totals: the more mixed a district, the less its peaks coincide."""
        share = round(self.leading_share, 9)
        return 0.9 if share > 0.8 else 0.85 if share >= 0.6 else 0.8

    @property
    def assumed_share(self) -> float:
        return self.share(self.bases >= Basis.NEARBY_RATIO)

    @property
    def uncoded_area(self) -> float:
        return float(np.nansum(self.parcels.land[self.uses < 0]))

    @property
    def checked(self) -> np.ndarray:
        """The parcels that have both a forecast and a recorded load."""
        return (self.bases != Basis.NONE) & ~np.isnan(self.parcels.recorded)

    @property
    def error(self) -> float:
        """Of the checked parcels' middle load, as a share of their recorded load."""
        return _ratio(self.loads[self.checked, MID].sum(), self.parcels.recorded[self.checked].sum()) - 1

    def share(self, chosen: np.ndarray) -> float:
        """Of the middle load."""
        return float(np.nansum(self.loads[chosen, MID]) / (np.nansum(self.loads[:, MID]) or 1))

    def by_use(self) -> list[UseTotal]:
        """The heaviest first."""
        totals = [self._use_total(row) for row in np.unique(self.uses[self.uses >= 0])]
        return sorted(totals, key=lambda total: -total.loads[MID])

    def _use_total(self, row: int) -> UseTotal:
        use, own = self.table[row], np.flatnonzero(self.uses == row)
        checked = own[self.checked[own]]
        recorded = self.parcels.recorded[checked].sum() if len(checked) else np.nan
        return UseTotal(
            use,
            tuple(sorted({self.parcels.codes[parcel] for parcel in own.tolist()})),
            len(own),
            np.nansum(self.parcels.land[own]),
            np.nansum(self.areas[own]) if use.by_floor else np.nan,
            np.nansum(self.loads[own], axis=0),
            recorded,
            self.loads[checked, MID].sum() if len(checked) else np.nan,
            _ratio(1000 * recorded, self.areas[checked].sum() * use.coincidence),
        )


def forecast(parcels: Parcels, table: Sequence[Use], uses: np.ndarray) -> Forecast:
    areas, bases = _floor_areas(parcels, table, uses)
    by_land = ~np.array([use.by_floor for use in table])[uses]
    areas[by_land], bases[by_land] = parcels.land[by_land], Basis.LAND
    areas[uses < 0] = np.nan
    bases[np.isnan(areas)] = Basis.NONE
    kilowatts = np.array([np.multiply(use.indices, use.coincidence / 1000) for use in table])
    return Forecast(parcels, table, uses, bases, areas, areas[:, None] * kilowatts[uses])


def _floor_areas(parcels: Parcels, table: Sequence[Use], uses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the first source that has one."""
    land = parcels.land
    ratios = np.where(np.isnan(parcels.floor), parcels.plot_ratios, parcels.floor / np.where(land > 0, land, np.nan))
    wanting = np.isnan(ratios) & (uses >= 0) & np.array([use.by_floor for use in table])[uses]
    numbers: dict[str, int] = {}
    spellings = {code: numbers.setdefault(code_key(code), len(numbers)) for code in dict.fromkeys(parcels.codes)}
    same_code = borrow(ratios, wanting, np.array([spellings[code] for code in parcels.codes]), parcels.places)
    same_use = borrow(ratios, wanting & np.isnan(same_code), uses, parcels.places)
    sources = (
        (Basis.FLOOR_AREA, parcels.floor),
        (Basis.PLOT_RATIO, land * parcels.plot_ratios),
        (Basis.NEARBY_RATIO, land * same_code),
        (Basis.NEARBY_RATIO, land * same_use),
        (Basis.TABLE_RATIO, land * np.array([use.plot_ratio for use in table], float)[uses]),
    )
    known = [~np.isnan(areas) for _, areas in sources]
    return np.select(known, [areas for _, areas in sources], np.nan), np.select(known, [basis for basis, _ in sources])


def _ratio(amount: float, whole: float) -> float:
    return float(amount / whole) if whole > 0 else np.nan
