"""Text in the user's language."""

import functools
import json
from pathlib import Path

from qgis.core import QgsApplication

from ..errors import Message

CATALOGUES = Path(__file__).parents[1] / "i18n"


@functools.cache  # QGIS changes its language only on a restart
def language() -> str:
    """The tag of the language in use: one that has a catalogue, else English."""
    locale = QgsApplication.locale().replace("-", "_")
    return "zh-Hans" if locale in ("zh", "zh_CN", "zh_SG") or locale.startswith("zh_Hans") else "en"


def tr(text: str | Message, /, **values: object) -> str:
    """A template, translated and filled in. Users' text belongs in `values`, never in the template."""
    if isinstance(text, Message):
        return tr(text.template, **text.values)
    template = _catalogue(language()).get(text, text)
    return template.format(**{key: tr(value) if isinstance(value, Message) else value for key, value in values.items()})


@functools.cache
def _catalogue(tag: str) -> dict[str, str]:
    files = sorted((CATALOGUES / tag).glob("*.json"))
    return {english: text for path in files for english, text in json.loads(path.read_bytes()).items()}
