import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)

from terrasift.algorithms import parameters
from terrasift.algorithms.run import started
from terrasift.algorithms.tables import Row, read_table
from terrasift.errors import Refusal

CLEAN = "code,name,share\n0701,居住,0.35\nB1,'=1+1,1200.5\n"
EXPECTED = [("0701", "居住", 0.35), ("B1", "=1+1", 1200.5)]


class TakesTable(QgsProcessingAlgorithm):
    def __init__(self):
        super().__init__()
        self.addParameter(parameters.features("TABLE", "", "", parameters.TABLE))


def read(table):
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    with started(TakesTable(), {"TABLE": table}, context, None) as run:
        rows = read_table(run, "TABLE", ["code", "share"]).rows
        return [(row.text("code"), row.text("name"), row.number("share", 0, 2000, share=True)) for row in rows]


def saved(folder, text, encoding="utf-8"):
    (folder / "table.csv").write_bytes(text.encode(encoding))
    return str(folder / "table.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\n,,\n\n"),
        "Load indices,,\n,,\n" + CLEAN,
        "Load indices,2024\ncode,share,name\n0701,0.35,居住\nB1,1200.5,'=1+1\n",
        "Load indices\n\n" + CLEAN.replace(",", ";"),
        ' Share (%),CODE,Name\n35 %, 0701 ,居住\n"1,200.5",B1,=1+1\n',
    ],
)
def test_a_table_as_people_save_it(qgis_app, tmp_path, text):
    assert read(saved(tmp_path, text)) == EXPECTED


def test_a_workbook(qgis_app, tmp_path):
    gdal.VectorTranslate(str(tmp_path / "table.xlsx"), saved(tmp_path, "Load indices,,\n" + CLEAN))
    assert read(str(tmp_path / "table.xlsx")) == EXPECTED


def test_delimited_text_keeps_leading_zeros(qgis_app, tmp_path):
    layer = QgsVectorLayer(f"file://{saved(tmp_path, CLEAN.replace('B1', '08'))}?type=csv", "table", "delimitedtext")
    assert [code for code, _, _ in read(layer)] == ["0701", "08"]


def test_another_encoding_is_refused_until_the_layer_is_told(qgis_app, tmp_path):
    layer = QgsVectorLayer(saved(tmp_path, CLEAN, "gbk"), "table")
    with pytest.raises(Refusal, match=r"reads as “0701, .*\ufffd.*encoding"):
        read(layer)
    layer.setProviderEncoding("GBK")
    assert read(layer) == EXPECTED


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("code,part\nA,1\n", "needs the columns code, share, but its first row reads: code, part"),
        ("code,share\nA,1\nB,-2\n", r"row 3 \(B, -2\), the share “-2” is not between 0 and 2000"),
        ("code,share\nA,much\n", "is not a number"),
        ('code,share\nA,"1,200"\n', "thousands or decimals"),
        ("code;share\nA;1.200\nB;0,5\n", "thousands or decimals"),
        ("code,share\n", "no row"),
    ],
)
def test_refusals(qgis_app, tmp_path, text, words):
    with pytest.raises(Refusal, match=words):
        read(saved(tmp_path, text))


@pytest.mark.parametrize("text", ["#ff0", "#FFFF00", "ffff00", "255,255,0", "rgb(255, 255, 0)", "255 255 0", "yellow"])
def test_colours(text):
    assert Row("legend", 2, {"color": text}, frozenset()).colour("color") == (255, 255, 0)


def test_delimited_text_keeps_rows_that_its_provider_drops(qgis_app, tmp_path):
    path = saved(tmp_path, CLEAN.replace("居住", '5" pipe'))
    assert read(QgsVectorLayer(f"file://{path}?type=csv", "table", "delimitedtext"))[0] == ("0701", '5" pipe', 0.35)


@pytest.mark.parametrize(
    ("text", "encoding", "options"),
    [
        (CLEAN.replace(",", ":"), "utf-8", "delimiter=:"),
        (CLEAN, "utf-16", "encoding=UTF-16"),
        (CLEAN, "gbk", "encoding=GBK"),
    ],
)
def test_what_a_delimited_layer_was_told_counts(qgis_app, tmp_path, text, encoding, options):
    address = f"file://{saved(tmp_path, text, encoding)}?type=csv&{options}"
    assert read(QgsVectorLayer(address, "table", "delimitedtext")) == EXPECTED


@pytest.mark.parametrize("header", ['code,"name\n(long)","share\n(%)"', '"code\n(GB)",name,share'])
def test_a_header_that_wraps(qgis_app, tmp_path, header):
    assert read(saved(tmp_path, CLEAN.replace("code,name,share", header))) == EXPECTED


def test_a_filter_a_selection_and_an_edit_count(qgis_app, qgis_new_project, tmp_path):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(saved(tmp_path, CLEAN), "table"))
    layer.setSubsetString("code = 'B1'")
    assert read(layer) == EXPECTED[1:]
    layer.setSubsetString("")
    layer.selectByIds([1])
    assert read(QgsProcessingFeatureSourceDefinition(layer.id(), True)) == EXPECTED[:1]
    layer.startEditing()
    layer.changeAttributeValue(1, 2, "7")
    assert read(layer)[0] == ("0701", "居住", 7)
    layer.rollBack()


def test_a_selection_never_loses_columns_under_a_title(qgis_app, qgis_new_project, tmp_path):
    path = saved(tmp_path, "Load indices,2024\ncode,share,name\n0701,0.35,居住\n")
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(path, "table"))
    layer.selectAll()
    with pytest.raises(Refusal, match="first row reads: Load indices"):
        read(QgsProcessingFeatureSourceDefinition(layer.id(), True))
