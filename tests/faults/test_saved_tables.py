"""Every table input, as spreadsheets and people save it."""

import csv
import io
import re

import pytest
from aftermath import refused
from jobs import assert_same
from osgeo import gdal

every_table = pytest.mark.parametrize(
    ("name", "table"),
    [
        ("fuzzycluster", "START"),
        ("erosion", "FACTORS"),
        ("minerules", "CLASSES"),
        ("forecastload", "INDICES"),
        ("digitiseplan", "LEGEND"),
        ("assessquality", "SCORES"),
        ("assessquality", "WEIGHTS"),
    ],
)


def rows_of(path):
    return list(csv.reader(path.read_text("utf-8").splitlines()))


def as_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def european(rows):
    """With a byte-order mark, CRLF, semicolons, decimal commas and empty rows."""
    rows = [[re.sub(r"(?<=\d)\.(?=\d)", ",", cell) for cell in row] for row in rows]
    return "\ufeff" + as_text([*rows[:2], [""] * len(rows[0]), *rows[2:], []], delimiter=";")


def typed_by_hand(rows):
    """A title, a header in capitals, stray spaces, and the rows in another order of columns."""
    if rows[0][0] != "cluster":  # whose columns stand for unnamed bands by their order
        rows = [row[::-1] for row in rows]
    return "Table 3, revised\n\n" + "\n".join(map(", ".join, [map(str.upper, rows[0]), *rows[1:]]))


def with_hint(rows):
    return "sep=;\n" + as_text(rows, delimiter=";", quoting=csv.QUOTE_ALL)


def with_last_separators(rows):
    return as_text([rows[0], *([*row, ""] for row in rows[1:])], delimiter="\t")


@every_table
@pytest.mark.parametrize("form", [european, typed_by_hand, with_hint, with_last_separators])
def test_a_csv_as_people_save_it(job, clean, name, table, tmp_path, form):
    path = job.inputs[table]
    path.write_bytes(form(rows_of(path)).encode())
    assert_same(job.outcome(tmp_path), clean(name))


@every_table
def test_a_workbook_with_a_title(job, clean, name, table, tmp_path):
    path = job.inputs[table]
    rows = rows_of(path)
    path.write_text(as_text([["Table 3", *[""] * (len(rows[0]) - 1)], *rows]))
    gdal.VectorTranslate(str(tmp_path / "book.xlsx"), str(path)).Close()
    assert_same(job.outcome(tmp_path, **{table: tmp_path / "book.xlsx"}), clean(name))


def last_row(change):
    return lambda text: (text[: text.rindex("\n", 0, -1) + 1] + change(text.splitlines()[-1]) + "\n").encode()


FAULTS = {
    "a cell cut in two": (last_row(lambda row: row + ",5"), r"Row \d of “\w+” has \d cells .*but the header has \d"),
    "NUL": (last_row(lambda row: row.replace(",", "\0,", 1)), r"Line \d of “\w+” holds a NUL"),
    "an open quote": (last_row(lambda row: '"' + row), "quotation mark that is never closed"),
    "UTF-16": (lambda text: text.encode("utf-16"), "its encoding is UTF-16"),
    "GBK": (lambda text: text.replace("\n", "备注\n", 2).encode("gbk"), "\ufffd.*set the layer's encoding|\ufffd.*Set"),
}


@every_table
def test_a_csv_that_would_be_misread_is_refused(job, table, tmp_path):
    path, text = job.inputs[table], job.inputs[table].read_text()
    for damage, words in FAULTS.values():
        path.write_bytes(damage(text))
        with refused(words, tmp_path):
            job.run(tmp_path)


@pytest.mark.parametrize(
    ("name", "layer", "given"),
    [
        ("forecastload", "PARCELS", {"AREA_FIELD": "area"}),
        ("minerules_features", "FEATURES", {"FIELDS": ["code", "far"], "CLASSES": None}),
    ],
)
@pytest.mark.parametrize("fault", ["a cell cut in two", "NUL", "an open quote"])
def test_so_is_a_csv_of_features(job, tmp_path, layer, given, fault):
    damage, words = FAULTS[fault]
    (tmp_path / "plots.csv").write_bytes(damage("code,area,far\nR2,100,1\nB1,200,2\n"))
    with refused(words, tmp_path):
        job.run(tmp_path, **{layer: tmp_path / "plots.csv"}, **given)


def edited(job, table, changes):
    text = job.inputs[table].read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    job.inputs[table].write_text(text, "utf-8")
    return job


@pytest.mark.parametrize(
    ("name", "table", "changes"),
    [
        ("assessquality", "WEIGHTS", {"0.6": "60%", "0.4": "40 %", "0.25": "25％", "0.5": "50%", "0.75": "75%"}),
        ("assessquality", "WEIGHTS", {"0.6": "60", "0.4": "40", "0.25": "25", "0.5": "50", "0.75": "75"}),
        ("assessquality", "WEIGHTS", {"image,0.6,tone": "Image.,0.6,tone"}),
        ("erosion", "FACTORS", {"0.25": "25%", "0.02": "2E-02"}),
        ("forecastload", "INDICES", {"0.4": "40%", "low": "Low (W/m²)", "mid": "mid [W/m2]", "high": "high（W/㎡）"}),
        ("digitiseplan", "LEGEND", {"color": "Colour", "#ffd400": '"255,212,0"', "#ff0000": "#F00"}),
        ("fuzzycluster", "START", {"blue,green,red,nir": "450,550,650,850"}),
    ],
)
def test_other_spellings(job, clean, name, table, changes, tmp_path):
    assert_same(edited(job, table, changes).outcome(tmp_path), clean(name))


@pytest.mark.parametrize(
    ("name", "table", "changes", "words"),
    [
        ("assessquality", "SCORES", {"82.5": "850"}, "row 2 .*the score “850” is not between 0 and 100"),
        ("assessquality", "SCORES", {"sheet,tone": "\nsheet,tune"}, "row 4 .*the indicator “tune” is not one of"),
        ("assessquality", "WEIGHTS", {"0.75": "-0.75"}, "row 5 .*the weight “-0.75” is not between"),
        ("forecastload", "INDICES", {"1.5": "-1.5"}, "row 2 .*the far “-1.5” is not between 0 and 50"),
        ("forecastload", "INDICES", {"mid": "mid (kW/ha)"}, "“mid \\(kW/ha\\)” .*must be in W/m²"),
        ("erosion", "FACTORS", {"0.25": "25"}, "row 2 .*the c “25” is not between 0 and 1"),
        ("erosion", "FACTORS", {"class,c,p": "class,c,c"}, "two columns named c"),
        ("minerules", "CLASSES", {"25,40": "20,40"}, "row 4 .*overlaps an earlier one"),
        ("digitiseplan", "LEGEND", {"#ff0000": "255,0,0"}, "Row 3 .*Put quotation marks round"),
        ("fuzzycluster", "START", {"410": "#DIV/0!"}, "row 3 .*is not a number"),
    ],
)
def test_a_wrong_cell_is_refused_with_its_row(job, table, changes, words, tmp_path):
    edited(job, table, changes)
    with refused(words, tmp_path):
        job.run(tmp_path)
