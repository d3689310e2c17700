"""The Chinese catalogue is whole, reaches the user, and changes words but no result."""

import ast
import contextlib
import json
import re
import warnings

import pytest
from jobs import JOBS, assert_same, make_job
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from qgis.core import QgsProcessingException, QgsProcessingModelAlgorithm, QgsSettings
from running import read_rows

from scripts import translations
from terrasift.algorithms.catalogue import ALGORITHMS
from terrasift.algorithms.models import FOLDER, MODELS
from terrasift.methods.load.default_uses import DEFAULT_USES
from terrasift.methods.load.uses import Uses
from terrasift.ui import charts
from terrasift.ui.language import CATALOGUES, language, tr
from terrasift.ui.quality import INDICATOR_NAMES

CATALOGUE = translations.catalogue("zh-Hans")
HAN = re.compile("[\u4e00-\u9fff]")
PROSE = re.compile(r"\b[A-Za-z][a-z]+ [a-z]{2,} [a-z]{2,}\b")
WORDED = "sentence", "detail", "description", "name", "aliases"  # the columns that are there to be read


@contextlib.contextmanager
def locale(name):
    settings, wanted = QgsSettings(), {"locale/overrideFlag": True, "locale/userLocale": name}
    before = {key: settings.value(key) for key in wanted if settings.contains(key)}
    try:
        for key, value in wanted.items():
            settings.setValue(key, value)
        language.cache_clear()
        yield
    finally:
        for key in wanted:
            settings.remove(key)
        for key, value in before.items():
            settings.setValue(key, value)
        language.cache_clear()


@pytest.fixture
def chinese(provider):
    with locale("zh_CN"):
        yield


def labels_and_tips(algorithm):
    parameters = algorithm.parameterDefinitions()
    options = [text for each in parameters if each.type() == "enum" for text in each.options()]
    return [each.description() for each in parameters] + [each.help() for each in parameters if each.help()] + options


def test_every_text_is_translated_and_every_translation_is_used():
    english = translations.templates().keys()
    assert sorted(english - CATALOGUE.keys()) == []
    assert sorted(CATALOGUE.keys() - english) == []


def test_no_text_is_translated_twice():
    files = (CATALOGUES / "zh-Hans").glob("*.json")
    assert sum(len(json.loads(path.read_bytes(), object_pairs_hook=list)) for path in files) == len(CATALOGUE)


def test_translations_keep_fields_paragraphs_and_parameter_names(provider):
    names = {each.name() for algorithm in provider.algorithms() for each in algorithm.parameterDefinitions()}
    for english, text in CATALOGUE.items():
        assert translations.fields(text) == translations.fields(english), english
        assert text.count("\n") == english.count("\n"), english
        assert names.intersection(re.findall("[A-Z_]{3,}", english)) <= set(re.findall("[A-Z_]+", text)), english


def test_no_template_is_put_together_at_run_time():
    def built(node):
        formatted = isinstance(node, ast.Attribute) and node.attr in ("format", "join", "replace")
        return formatted or isinstance(node, ast.JoinedStr | ast.BinOp | ast.IfExp)

    calls = translations.first_arguments()
    glued = [
        f"{path}:{argument.lineno}"
        for path, argument in calls
        if built(argument) or (isinstance(argument, ast.Call) and built(argument.func))
    ]
    assert calls and glued == []


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.model3")), ids=lambda path: path.stem)
def test_the_catalogue_has_the_labels_and_tips_of_the_models(provider, path):
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(path))
    texts = labels_and_tips(model)
    assert texts and [text for text in texts if text not in CATALOGUE] == []


@pytest.mark.parametrize(("name", "tag"), [("zh_CN", "zh-Hans"), ("zh-Hans", "zh-Hans"), ("de_DE", "en")])
def test_the_language_follows_qgis(provider, name, tag):
    with locale(name):
        assert language() == tag


@pytest.mark.parametrize("kind", [*ALGORITHMS, *MODELS], ids=lambda kind: kind.identifier)
def test_the_toolbox_and_the_dialogs_are_chinese(chinese, kind):
    algorithm = kind()
    algorithm.initAlgorithm({})
    texts = [algorithm.displayName(), algorithm.group(), algorithm.shortHelpString(), *labels_and_tips(algorithm)]
    assert [text for text in texts if not HAN.search(text)] == []
    tags = algorithm.tags()
    assert any(map(HAN.search, tags)) and any(map(str.isascii, tags)) and not re.search("[，、]", "".join(tags))


def test_a_refusal_is_chinese(chinese, tmp_path):
    job = make_job("forecastload", tmp_path)
    job.inputs["INDICES"].write_text("code,basis,low,mid,high\nR2,floor,30,many,70\n")
    with pytest.raises(QgsProcessingException, match="mid 列的值“many”不是数字"):
        job.run(tmp_path)


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", JOBS)
def test_the_report_and_the_log_are_chinese_and_the_results_are_the_same(provider, tmp_path, name):
    job = make_job(name, tmp_path)
    with locale("en_GB"):
        english = job.outcome(tmp_path / "en")
    with locale("zh_CN"):
        found = job.outcome(tmp_path / "zh", report=True)
    assert_same(found, english, but=WORDED)
    assert not PROSE.findall(found.log)
    if "REPORT" in found.files:
        with open(found.files["REPORT"], encoding="utf-8") as file:
            page = file.read()
        words = re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", "\n", page, flags=re.DOTALL)
        assert '<html lang="zh-Hans">' in page and HAN.search(words) and not PROSE.findall(words)


@pytest.mark.parametrize(("written", "read"), [("zh_CN", "en_GB"), ("en_GB", "zh_CN")])
@pytest.mark.parametrize(
    ("name", "output", "parameter"),
    [("assessquality", "SCORE_SHEET", "SCORES"), ("forecastload", "INDEX_TABLE", "INDICES")],
)
def test_a_table_written_in_one_language_is_read_in_the_other(
    provider, tmp_path, name, output, parameter, written, read
):
    job, table = make_job(name, tmp_path).given(INDICES=None), tmp_path / "table.csv"
    with locale(written):
        first = job.outcome(tmp_path / "first", **{output: table})
    with locale(read):
        second = job.outcome(tmp_path / "second", **{parameter: table})
    assert_same(second, first, but=(*WORDED, output))


@pytest.mark.parametrize("read", ["zh_CN", "en_GB"])
def test_scores_may_name_indicators_as_the_chinese_report_does(run, tmp_path, read):
    scores = {key: 70 + place for place, key in enumerate(INDICATOR_NAMES)}
    rows = [f"sheet,{CATALOGUE[INDICATOR_NAMES[key].template]},{score}" for key, score in scores.items()]
    (tmp_path / "scores.csv").write_text("\n".join(["product,indicator,score", *rows]), encoding="utf-8")
    with locale(read):
        results = run("assessquality", SCORES=tmp_path / "scores.csv", OUTPUT="grades.gpkg", INDICATORS="each.gpkg")
    assert {row["indicator"]: row["ex"] for row in read_rows(results["INDICATORS"])} == scores


def test_each_chinese_name_of_a_land_use_finds_that_use(chinese):
    uses = Uses(DEFAULT_USES)
    assert [uses.find(tr(use.name)) for use in DEFAULT_USES] == list(range(len(DEFAULT_USES)))


def test_a_chart_draws_every_chinese_character():
    if not any(FT2Font(font.fname).get_char_index(ord("图")) for font in font_manager.fontManager.ttflist):
        pytest.skip("no Chinese font is installed")
    characters = "".join(sorted(set("".join(CATALOGUE.values())) - {"\n"}))
    figure, axes = charts.new_chart("支持度", "置信度")
    axes.bar(["微度", "剧烈"], [1, 2])
    axes.text(0, 1, characters, clip_on=True)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        charts.as_image(figure)
    assert [str(each.message) for each in caught if "Glyph" in str(each.message)] == []
