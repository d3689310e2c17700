"""The provider's icon, and one for each group of algorithms."""

from pathlib import Path


def icon_path(name: str) -> str:
    return str(Path(__file__).with_name(f"{name}.svg"))
