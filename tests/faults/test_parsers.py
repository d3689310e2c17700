"""The small parsers give the value that was written, or a refusal, whatever is typed."""

import contextlib
import math
import operator

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from terrasift.algorithms.run import parse_codes
from terrasift.algorithms.tables import Row, decimal_marks
from terrasift.errors import Refusal
from terrasift.workflows.rules.columns import Column, Span
from terrasift.workflows.rules.focus import parse_focus

OFTEN = settings(max_examples=150)
COLUMNS = [
    Column("slope", unit="°", spans=(Span(0, 25, "gentle"), Span(25, math.inf, "steep"))),
    Column("use (2020)", class_names={1: "R&D", 2: "耕地"}, classes=True, text=True),
    Column("cover", single=True),
]
SIGNS = [*"0123456789", *",.;-–−+eE%'’ #()[]&=<>≥!，．５٣²∞\0\n", "inf", "nan", "rgb", "ff", "999", "1e999", " and "]
typed = st.text(max_size=12) | st.lists(st.sampled_from(SIGNS), max_size=8).map("".join)


def cell(text, marks=""):
    return Row("table", 2, {"x": text}, frozenset(marks))


@OFTEN
@given(typed)
def test_a_code_list_is_finite_numbers_or_refused(text):
    try:
        assert all(map(math.isfinite, parse_codes("CODES", text)))
    except Refusal as refusal:
        assert str(refusal).startswith("CODES holds")


@given(
    st.lists(st.tuples(st.integers(0, 70_000), st.integers(0, 5))),
    st.sampled_from([",", ", ", ";", " ", "，", "、"]),
    st.sampled_from(["-", " - ", "–"]),
)
def test_a_code_list_reads_back(spans, between, dash):
    text = between.join(f"{first}{dash}{first + more}" if more else str(first) for first, more in spans)
    assert parse_codes("CODES", text) == [first + step for first, more in spans for step in range(more + 1)]


@OFTEN
@given(typed, st.sampled_from(["", ".", ",", ".,"]), st.booleans())
def test_a_number_is_in_range_or_refused_with_its_row(text, marks, share):
    try:
        assert -5 <= cell(text, marks).number("x", -5, 1e6, share) <= 1e6
    except Refusal as refusal:
        assert "row 2" in str(refusal)


@OFTEN
@given(st.integers(-(10**9), 10**9), st.integers(0, 4), st.sampled_from(".,"), st.sampled_from(["", " ", "’", "other"]))
@example(1200, 0, ",", "other")
@example(1200, 3, ",", "")
def test_a_number_reads_back_in_any_locale(digits, decimals, mark, thousands):
    value = digits / 10**decimals
    thousands = ".,".replace(mark, "") if thousands == "other" else thousands
    text = f"{value:,.{decimals}f}".translate({ord(","): thousands, ord("."): mark})
    try:
        assert cell(text, decimal_marks([text, f"0{mark}125"])).number("x") == value
    except Refusal as refusal:
        assert "thousands or decimals" in str(refusal)
        assert thousands in ".," and not decimals and 1000 <= abs(value) < 1e6


@OFTEN
@given(typed)
def test_a_colour_is_three_bytes_or_refused_with_its_row(text):
    try:
        assert len(bytes(cell(text).colour("x"))) == 3
    except Refusal as refusal:
        assert "row 2" in str(refusal)


@given(
    st.tuples(*[st.integers(0, 255)] * 3), st.sampled_from(["#%02x%02x%02x", "%02X%02X%02X", "%d,%d,%d", "%d %d %d"])
)
def test_a_colour_reads_back(colour, form):
    assert cell(form % colour).colour("x") == colour


@pytest.mark.parametrize("text", ["256,0,0", "#ffff0080", "255,255", "1,1,0,0.5", "transparent", "ff0ff"])
def test_a_doubtful_colour_is_refused(text):
    with pytest.raises(Refusal, match="is not a colour"):
        cell(text).colour("x")


@OFTEN
@given(st.sampled_from(["", "slope", "SLOPE ", "use (2020)", "cover", "ſlope"]), st.sampled_from(["", *"=<≥≠"]), typed)
@example("cover", "=", "1e999")
@example("cover", "=", "1e300")
@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_a_focus_selects_or_is_refused(name, sign, value):
    with contextlib.suppress(Refusal):
        for condition in parse_focus(name + sign + value, COLUMNS):
            assert not condition.holds(np.array([0, 1, 30, np.nan]))[-1]


COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, "≥": operator.ge}


@given(st.lists(st.tuples(st.sampled_from(list(COMPARISONS)), st.integers(-8, 8)), min_size=1, max_size=3))
def test_a_focus_means_what_python_does(conditions):
    values = np.arange(-9, 10) / 2
    found = parse_focus(" & ".join(f"slope {sign} {bound / 2}" for sign, bound in conditions), COLUMNS)
    expected = [COMPARISONS[sign](values, bound / 2).tolist() for sign, bound in conditions]
    assert [condition.holds(values).tolist() for condition in found] == expected
