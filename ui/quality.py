"""What grades and indicators are called, and their colours."""

from ..errors import Message
from .language import tr

GRADE_NAMES = {
    "excellent": Message("excellent"),
    "good": Message("good"),
    "qualified": Message("qualified"),
    "unqualified": Message("unqualified"),
}
GRADE_COLOURS = {
    "excellent": (0, 114, 178),
    "good": (0, 158, 115),
    "qualified": (240, 200, 66),
    "unqualified": (213, 94, 0),
}
SOURCE_NAMES = {
    "inspector": Message("inspector"),
    "measured": Message("measured"),
    "unassessed": Message("unassessed"),
}
INDICATOR_NAMES = {
    "resolution": Message("Pixel size"),
    "tone": Message("Tone and contrast"),
    "sharpness": Message("Sharpness and colour"),
    "edge_grey": Message("Border grey"),
    "seams": Message("Tone across seams"),
    "format": Message("File name and format"),
    "currency": Message("Currency of the data"),
    "crs": Message("Coordinate system"),
    "control": Message("Corner and control points"),
    "extent": Message("Extent and holes"),
    "position": Message("Position"),
    "edge_match": Message("Edge match"),
    "annotation": Message("Annotation"),
    "margin": Message("Map margin"),
    "metadata": Message("Metadata"),
    "logbook": Message("Logbook"),
    "deliverables": Message("Completeness of deliverables"),
}
DEFECT_COLOURS = {
    "tone": "#e69f00",
    "sharpness": "#cc79a7",
    "edge_grey": "#f0e442",
    "seams": "#56b4e9",
    "edge_match": "#0072b2",
    "extent": "#ff2a2a",
    "position": "#009e73",
    "crs": "#7b3294",
    "resolution": "#8c510a",
    "format": "#555555",
}


def indicator_name(indicator: str) -> str:
    """One of the user's own goes by its id."""
    return tr(INDICATOR_NAMES[indicator]) if indicator in INDICATOR_NAMES else indicator
