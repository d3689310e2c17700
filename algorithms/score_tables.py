"""The inspector's tables coming in: scores and weights."""

from __future__ import annotations

import re

from ..errors import Message, Refusal
from ..geodata.legend import label_key
from ..methods.cloud.scheme import (
    CHINESE_NAMES,
    GRADE_WORDS,
    PAPER_WEIGHTS,
    SHORT_CHINESE_NAMES,
    Group,
    Weights,
    shares,
)
from ..workflows.quality.products import Scores
from .run import Run
from .tables import Row, Sheet, column_key, read_table

# Columns that a wide table may have beside its indicators, though they hold numbers or grades
_BYSTANDERS = re.compile(
    r"f?id|objectid|no\.?|row|.*(inspector|expert|judge|rater).*|date|year|total|grade|序号|专家|检查员"
)


def read_weights(run: Run) -> Weights:
    if not run.given("WEIGHTS"):
        return PAPER_WEIGHTS
    sheet = read_table(run, "WEIGHTS", ["group", "group_weight", "indicator", "weight"])
    known = _spellings(PAPER_WEIGHTS)
    weights: Weights = {}
    name = ""
    for row in sheet.rows:
        name = label_key(row.text("group")).rstrip(".。:") or name  # merged cells fill only their first row
        if name not in weights:
            weights[name] = Group(row.number("group_weight", 0, 1e6, share=True), {})
        elif row.optional_number("group_weight", 0, 1e6, share=True) not in (None, weights[name].weight):
            raise row.refusal("group_weight", Message("differs from the weight that this group has above"))
        indicator = known.get(_key(row.text("indicator")), column_key(row.text("indicator")))
        if not indicator or any(indicator in group.indicators for group in weights.values()):
            raise row.refusal("indicator", Message("is empty or listed twice"))
        weights[name].indicators[indicator] = row.number("weight", 0, 1e6, share=True)
        if indicator not in CHINESE_NAMES and not run.given("SCORES"):
            raise _unknown(row)
    if not shares(weights):
        raise Refusal("Every weight in “{table}” is 0. Give some indicator a weight.", table=sheet.name)
    return weights


def read_scores(run: Run, weights: Weights) -> list[Scores]:
    if not run.given("SCORES"):
        return []
    sheet, known = read_table(run, "SCORES", ["product"]), _spellings(weights)
    long = "indicator" in sheet.headers and "score" in sheet.headers
    columns = {} if long else _indicator_columns(sheet, known)
    products: dict[str, Scores] = {}
    mentioned = set(columns.values())
    for row in sheet.rows:
        run.work.progress.check()
        if not row.text("product"):
            raise row.refusal("product", Message("is empty"))
        scores = products.setdefault(label_key(row.text("product")), Scores(row.text("product")))
        if long:
            if _key(row.text("indicator")) not in known:
                raise _unknown(row)
            columns = {"score": known[_key(row.text("indicator"))]}
            mentioned.add(columns["score"])
        for column, indicator in columns.items():
            if row.is_empty(column):
                continue
            score = _score(row, column)
            if long and score == row.optional_number("measured_score"):
                scores.carried[indicator] = score
            else:
                scores.judged.setdefault(indicator, []).append(score)
    if strays := [key for key in shares(weights) if key not in CHINESE_NAMES and key not in mentioned]:
        raise Refusal(
            "WEIGHTS lists the indicator “{indicator}”, which is neither one of the paper's nor in SCORES. Correct its "
            "spelling, or score it.",
            indicator=strays[0],
        )
    return list(products.values())


def _score(row: Row, column: str) -> float:
    word = label_key(row.text(column))
    if word in GRADE_WORDS:
        return GRADE_WORDS[word]
    if not any(character.isdigit() for character in word):
        raise row.refusal(column, Message("is neither a number nor excellent, good, qualified or unqualified"))
    return row.number(column, 0, 100)


def _indicator_columns(sheet: Sheet, known: dict[str, str]) -> dict[str, str]:
    columns = {column: known[_key(column)] for column in sheet.headers if _key(column) in known}
    if not columns:
        raise Refusal(
            "“{table}” needs the columns indicator and score, or a column for each indicator, such as tone. It has: "
            "{found}.",
            table=sheet.name,
            found=", ".join(sheet.headers.values()),
        )
    for column, header in sheet.headers.items():
        if column not in (*columns, "product") and not _BYSTANDERS.fullmatch(column) and _holds_scores(sheet, column):
            raise Refusal(
                "The column “{column}” of “{table}” holds scores, but is not an indicator. Remove it, or name it one "
                "of: {indicators}.",
                column=header,
                table=sheet.name,
                indicators=", ".join(dict.fromkeys(known.values())),
            )
    return columns


def _holds_scores(sheet: Sheet, column: str) -> bool:
    cells = [label_key(row.text(column)) for row in sheet.rows if not row.is_empty(column)]
    return bool(cells) and all(cell in GRADE_WORDS or re.fullmatch(r"\d{1,3}([.,]\d+)?", cell) for cell in cells)


def _spellings(weights: Weights) -> dict[str, str]:
    """Indicators by every name that they go by. The user's weights may add some of their own."""
    own = [indicator for group in weights.values() for indicator in group.indicators]
    short = {_key(name): key for key, name in SHORT_CHINESE_NAMES.items()}
    full = {_key(name): key for key, name in CHINESE_NAMES.items()}
    return {_key(key): key for key in (*CHINESE_NAMES, *own)} | short | full


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", column_key(name)).replace("gray", "grey")


def _unknown(row: Row) -> Refusal:
    return row.refusal("indicator", Message("is not one of {indicators}", indicators=", ".join(CHINESE_NAMES)))
