"""What a sheet's header shows: its CRS, its pixel size and its format."""

from __future__ import annotations

import fnmatch
import math
import re
from pathlib import PurePath

from ...errors import Message, Refusal
from ...geodata.grid import IMAGE_TRANSFORM, spatial_reference
from ...methods.ortho import scales
from ...methods.ortho.scales import Measurement, Reading, measurement, score
from .findings import Findings
from .settings import QualitySettings
from .sheet import Sheet

_SAME_CRS = ["CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", "IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES"]
_MISNAMED, _UNRECTIFIED, _PALETTED, _FRAGILE = 50, 40, 70, 80  # scores
_SIDECAR_FORMATS = {"JPEG", "PNG", "GIF", "BMP", "WEBP", "VRT"}


def check_header(findings: Findings, settings: QualitySettings, names: list[re.Pattern[str]]) -> None:
    sheet = findings.sheet
    found = {
        "crs": _crs(sheet, settings.crs),
        "resolution": _resolution(sheet, settings.resolution),
        "format": _format(sheet, settings.name_pattern, names),
    }
    for indicator, each in found.items():
        if each:
            findings.record(indicator, each)


def name_patterns(text: str) -> list[re.Pattern[str]]:
    """The text as wildcards, and as a regular expression if it is one."""
    if not text:
        return []
    wildcards = re.compile(fnmatch.translate(text))
    try:
        return [wildcards, re.compile(text)]
    except re.error as error:
        if re.search(r"[\\(){}^$|+]|\[[^\]]*$", text):
            raise Refusal(
                "NAME_PATTERN “{pattern}” is not a regular expression: {cause}. Correct it, or use wildcards such as "
                "DOM_*.tif.",
                pattern=text,
                cause=error.msg,
            ) from error
        return [wildcards]


def same_crs(one: str, other: str) -> bool:
    """Heights, axis order and an ESRI spelling make no difference."""
    if one == other or not (one and other):
        return one == other
    references = [spatial_reference(crs) for crs in (one, other)]
    for reference in references:
        reference.StripVertical()
    if references[0].IsSame(references[1], _SAME_CRS):
        return True
    # ESRI's dialect has no axis order, and Gauss–Krüger zones are registered northing first.
    first, second = (spatial_reference(each.ExportToWkt(["FORMAT=WKT1_ESRI"])) for each in references)
    return bool(first.IsSame(second, _SAME_CRS))


def crs_name(crs: str) -> str:
    reference = spatial_reference(crs)
    code = reference.GetAuthorityCode(None)
    return f"{reference.GetName()} ({reference.GetAuthorityName(None)}:{code})" if code else str(reference.GetName())


def _crs(sheet: Sheet, target: str) -> Measurement:
    if not sheet.grid.crs:
        return measurement([Reading(0, math.nan, "", Message("The sheet has no CRS."))])
    own = crs_name(sheet.grid.crs)
    if not target:
        return Measurement(None, math.nan, "", Message("The CRS is {crs}; none was specified.", crs=own))
    if same_crs(sheet.grid.crs, target):
        return measurement([Reading(100, math.nan, "", Message("The CRS is {crs}, as specified.", crs=own))])
    detail = Message("The CRS is {crs}, not {target}.", crs=own, target=crs_name(target))
    return measurement([Reading(0, math.nan, "", detail)])


def _resolution(sheet: Sheet, target: float | None) -> Measurement | None:
    if not sheet.pixel_size:
        return None
    if not target:
        size = max(sheet.pixel_size)
        return Measurement(None, size, "m", Message("Pixels are {size:.4g} m; no size was specified.", size=size))
    error, size = max((max(size / target, target / size) - 1, size) for size in sheet.pixel_size)
    detail = Message("Pixels are {size:.4g} m, and {target:.4g} m was specified.", size=size, target=target)
    return measurement([Reading(score(scales.PIXEL_SIZE, error), size, "m", detail)])


def _format(sheet: Sheet, pattern: str, names: list[re.Pattern[str]]) -> Measurement:
    spellings = sheet.file_name, PurePath(sheet.file_name).stem
    faults = [
        (
            bool(names) and not any(name.fullmatch(spelling) for name in names for spelling in spellings),
            _MISNAMED,
            Message("The file name “{name}” does not match {pattern}.", name=sheet.file_name, pattern=pattern),
        ),
        (
            sheet.by_points or sheet.grid.transform == IMAGE_TRANSFORM,
            _UNRECTIFIED,
            Message("The file is not rectified to a map grid."),
        ),
        (bool(sheet.palette), _PALETTED, Message("The colours are reduced to a palette.")),
        (
            sheet.driver in _SIDECAR_FORMATS,
            _FRAGILE,
            Message("The format, {driver}, depends on other files for its position or pixels.", driver=sheet.driver),
        ),
    ]
    readings = [Reading(points, math.nan, "", detail) for present, points, detail in faults if present]
    sound = Message("The file reads to its end as {driver} and is georeferenced.", driver=sheet.driver)
    return measurement(readings or [Reading(100, math.nan, "", sound)])
