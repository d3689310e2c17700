"""The English text of the product, and what the catalogues under i18n/ lack or no longer need."""

import ast
import json
import string
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
SOURCE_FOLDERS = "algorithms", "geodata", "methods", "provider", "ui", "workflows"
_SPEAKERS = {"tr", "Message", "Refusal"}


def first_arguments() -> list[tuple[Path, ast.expr]]:
    """What each call of tr, Message and Refusal is given as its template."""
    paths = [*CHECKOUT.glob("*.py"), *(path for name in SOURCE_FOLDERS for path in (CHECKOUT / name).rglob("*.py"))]
    return [
        (path.relative_to(CHECKOUT), node.args[0])
        for path in sorted(paths)
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in _SPEAKERS and node.args
    ]


def templates() -> dict[str, Path]:
    """Each template, and the first file that has it."""
    found: dict[str, Path] = {}
    for path, argument in first_arguments():
        if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
            found.setdefault(argument.value, path)
    return found


def catalogue(tag: str) -> dict[str, str]:
    files = sorted((CHECKOUT / "i18n" / tag).glob("*.json"))
    return {english: text for path in files for english, text in json.loads(path.read_bytes()).items()}


def fields(template: str) -> set[tuple[str, str]]:
    """The names and formats of a template's values, which a translation must keep."""
    return {(name, spec or "") for _, name, spec, _ in string.Formatter().parse(template) if name is not None}


if __name__ == "__main__":
    english = templates()
    for folder in sorted((CHECKOUT / "i18n").iterdir()):
        translated = catalogue(folder.name)
        for text in english.keys() - translated.keys():
            print(f"{folder.name} lacks, from {english[text]}: {json.dumps(text, ensure_ascii=False)}")
        for text in translated.keys() - english.keys():
            print(f"{folder.name} no longer needs: {json.dumps(text, ensure_ascii=False)}")
