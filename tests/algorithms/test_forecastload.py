from pathlib import Path

import pytest
from qgis.core import QgsExpressionContextUtils, QgsProcessingException, QgsRenderContext, QgsVectorLayer
from running import Feedback, read_rows
from synthetic import box, write_features

INDICES = """code,name,basis,low,mid,high,coincidence,far
R,homes,floor,30,50,70,0.4,1.5
B1,shops,floor,60,100,150,0.8,2
G,parks,land,1,2,3,1,
0701,flats,floor,20,40,60,0.5,1
"""
LOADS = "load_low_kw", "load_mid_kw", "load_high_kw"
TOTALS = "TOTAL_LOW_KW", "TOTAL_MID_KW", "TOTAL_HIGH_KW"


def hectares(*parcels):
    """Plots of one hectare in a row; each is its code, or its fields."""
    fields = [each if isinstance(each, dict) else {"code": each} for each in parcels]
    return [(box(10 * place, 0, 10, 10), each) for place, each in enumerate(fields)]


def column(results, name, output="OUTPUT"):
    return [row[name] for row in read_rows(results[output])]


def close(expected):
    return pytest.approx(expected, rel=5e-5)


@pytest.fixture
def forecast(run, tmp_path):
    def forecasted(parcels, indices=INDICES, layer=None, **parameters):
        if isinstance(parcels, list):
            parcels = write_features(tmp_path / "parcels.gpkg", parcels, **layer or {})
        if indices:
            parameters["INDICES"] = tmp_path / "indices.csv"
            parameters["INDICES"].write_text(indices)
        return run("forecastload", **{"PARCELS": parcels, "OUTPUT": "loads.gpkg"} | parameters)

    return forecasted


def test_by_hand(forecast):
    given = [("R21", 30_000.0, 9.0, 500.0), ("R21", None, None, None), ("b1 ", None, None, 2000.0)]
    given += [("0701", None, 2.5, None), ("G1", None, 4.0, None), (None, None, None, 7.0)]
    parcels = hectares(*(dict(zip(("code", "floor", "far", "kw"), each, strict=True)) for each in given))
    fields = {"FLOOR_AREA_FIELD": "floor", "FAR_FIELD": "far", "KNOWN_FIELD": "kw"}
    results = forecast(parcels, SUMMARY="summary.gpkg", REPORT="report.html", **fields)
    rows = read_rows(results["OUTPUT"])
    # 30,000 m² × 50 × 0.4, twice; 20,000 m² × 100 × 0.8; 25,000 m² × 40 × 0.5; 10,000 m² × 2
    expected = [(360, 600, 840), (360, 600, 840), (960, 1600, 2400), (250, 500, 750), (10, 20, 30), (None,) * 3]
    assert [tuple(row[name] for name in LOADS) for row in rows] == list(map(close, expected))
    assert column(results, "load_basis") == [*["floor"] * 4, "land", "none"]
    assert column(results, "load_from") == ["floor_area", "nearby_ratio", "table_ratio", "plot_ratio", "land", "none"]
    assert [results[name] for name in TOTALS] == close([0.8 * 1940, 0.8 * 3320, 0.8 * 4860])
    assert results["ASSUMED_SHARE"] == close(2200 / 3320)
    assert results["UNCODED_AREA_M2"] == close(10_000)
    assert results["RECORDED_ERROR"] == pytest.approx(2200 / 2500 - 1, abs=1e-4)
    assert column(results, "code", "SUMMARY") == ["B1", "R", "0701", "G"]
    assert column(results, "load_mid_kw", "SUMMARY") == close([1600, 1200, 500, 20])
    assert column(results, "recorded_index", "SUMMARY") == close([125, 500 / 12, None, None])
    report = Path(results["REPORT"]).read_text()
    assert '"finding">66% of the load rests on assumed' in report and "10,000 m²" in report and "-12.0%" in report


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "+proj=utm +zone=50 +datum=WGS84 +units=us-ft"])
def test_any_crs_gives_the_same_load(forecast, crs):
    parcels = hectares({"code": "R", "far": 1.0}, {"code": "R", "far": None}, {"code": "G", "far": None})
    parcels.append((box(10, 10, 10, 10), {"code": "R", "far": 3.0}))
    results = forecast(parcels, layer={"to_crs": crs}, FAR_FIELD="far", REPORT="report.html")
    assert column(results, "load_mid_kw") == pytest.approx([200, 400, 20, 600], rel=3e-3)
    assert column(results, "load_area")[2] == close(10_000)


@pytest.mark.parametrize(("share", "factor"), [(81, 0.9), (80, 0.85), (60, 0.85), (59, 0.8)])
def test_factor_on_the_totals(forecast, share, factor):
    table = "code,basis,low,mid,high,coincidence\nX,land,1,1,1,1\nY,land,1,1,1,1\n"
    parcels = [(None, {"code": "X1", "m2": share - 1}), (None, {"code": "X2", "m2": 1})]
    results = forecast([*parcels, (None, {"code": "Y", "m2": 100 - share})], table, AREA_FIELD="m2", REPORT="r.html")
    assert (results["COINCIDENCE"], results["TOTAL_MID_KW"]) == close((factor, factor / 10))


def test_plot_ratio_comes_from_near_parcels_of_the_same_use(forecast):
    parcels = hectares({"code": "R2", "far": 2.0}, {"code": "R2", "far": None}, {"code": "B1", "far": 8.0})
    parcels += [(box(2000, 0, 10, 10), {"code": "R2", "far": 6.0}), (box(2010, 0, 10, 10), {"code": "R3", "far": None})]
    areas = column(forecast(parcels, FAR_FIELD="far"), "load_area")
    assert [areas[1], areas[4]] == pytest.approx([20_000, 60_000], rel=1e-3)


def test_built_in_table_knows_codes_and_names_and_can_be_given_back(forecast):
    codes = {"R21": "R2", "R": "R", "070102": "R", "1401": "G1", "居住用地": "R", "Industrial land": "M", "road": "S"}
    parcels = hectares(*({"code": code, "name": ""} for code in codes), {"code": "#00f", "name": "水域"})
    first = forecast(parcels, None, INDEX_TABLE="table.csv")
    assert column(first, "load_use") == [*codes.values(), "E1"]
    assert first["COINCIDENCE"] == 0.85  # R and R2 are one kind, with 72% of the load
    again = forecast(Path(first["OUTPUT"]), Path(first["INDEX_TABLE"]).read_text(), OUTPUT="again.gpkg")
    assert again["TOTAL_MID_KW"] == first["TOTAL_MID_KW"]
    assert list(read_rows(again["OUTPUT"])[0]) == list(read_rows(first["OUTPUT"])[0])


@pytest.mark.parametrize("code", ["Z9", "RB", "R2/B1", "Reserve", "#ffff00", "101"])
def test_an_unknown_code_stops_the_run(forecast, tmp_path, code):
    with pytest.raises(QgsProcessingException, match=code):
        forecast(hectares("R", code), None)
    assert not (tmp_path / "loads.gpkg").exists()


def test_a_code_read_as_a_number(forecast):
    with pytest.raises(QgsProcessingException, match="read as numbers"):
        forecast(hectares({"code": 701}))


def test_with_no_crs_the_area_is_area_m2(forecast):
    results = forecast(hectares({"code": "G", "area_m2": 500.0}), layer={"crs": None}, REPORT="report.html")
    assert column(results, "load_mid_kw") == [1]
    with pytest.raises(QgsProcessingException, match="SCALE or PIXEL_SIZE"):
        forecast(hectares({"code": "G", "area_m2": None}), layer={"crs": None})


def test_invalid_and_empty_geometries(forecast):
    bow_tie = "POLYGON((680000 3400000,680100 3400100,680100 3400000,680000 3400100,680000 3400000))"
    results = forecast([(bow_tie, {"code": "G"}), *hectares("G"), (None, {"code": "G"})], REPORT="report.html")
    assert column(results, "load_mid_kw") == close([10, 20, None])
    assert "no area, which get no load: 1" in results.log


def test_a_spreadsheet_of_parcels_and_an_untidy_table(forecast, tmp_path):
    (tmp_path / "plots.csv").write_text("fid;code;area_m2;far\na;R2;1000;1,5\nb;G;2000;\n")
    untidy = "Indices 2030\nMID;Low;High;Code;Basis;Coincidence\n50;30;70;R;Floor;40%\n\n2,5;1;3;G;land;1\n"
    results = forecast(tmp_path / "plots.csv", untidy, FAR_FIELD="far")
    assert column(results, "load_mid_kw") == close([30, 5])
    assert column(results, "source_fid") == ["a", "b"]
    (tmp_path / "points.csv").write_text("code;area_m2;far\nR2;3.000;1,5\n")
    with pytest.raises(QgsProcessingException, match="thousands or decimals"):
        forecast(tmp_path / "points.csv", FAR_FIELD="far")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.4,1.5", "0.4,-1.5", "row 2.*far"),
        ("0.4,1.5", "40,1.5", "row 2.*coincidence"),
        ("0.4,1.5", "0.4,", "No plot ratio is known for these uses: R"),
        ("60,100", "160,100", "row 3.*between low and high"),
        ("land", "lawn", "row 4.*neither floor nor land"),
        ("0701", "r", "row 5.*earlier row"),
    ],
)
def test_a_bad_table_is_refused(forecast, old, new, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        forecast(hectares("R"), INDICES.replace(old, new))


def test_bad_parcels_are_refused(forecast):
    with pytest.raises(QgsProcessingException, match=r"row 2.*far “-2”"):
        forecast(hectares({"code": "R", "far": 1.0}, {"code": "R", "far": -2.0}), FAR_FIELD="far")
    with pytest.raises(QgsProcessingException, match="no such field"):
        forecast(hectares({"use": "R"}))
    with pytest.raises(QgsProcessingException, match="has a code"):
        forecast(hectares(""))


def test_loads_open_coloured_by_density(forecast):
    layer = QgsVectorLayer(forecast(hectares("G", "R", "B1", ""))["OUTPUT"])
    renderer, context = layer.renderer(), QgsRenderContext()
    context.expressionContext().appendScope(QgsExpressionContextUtils.layerScope(layer))
    labels = {each.symbol().color().name(): each.label() for each in renderer.ranges()}
    renderer.startRender(context, layer.fields())
    shown = []
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        shown.append(labels[renderer.symbolForFeature(feature, context).color().name()])
    renderer.stopRender(context)
    assert shown == ["0–5 W/m²", "30–50 W/m²", "100–200 W/m²", "No forecast"]


def test_cancel_leaves_nothing(forecast, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        forecast(hectares("R"), feedback=Feedback(40))
    assert not (tmp_path / "loads.gpkg").exists()


def test_the_true_parcels_of_a_plan(forecast, data):
    results = forecast(data / "plan_sheet/truth.gpkg", None, OUTPUT="TEMPORARY_OUTPUT")
    rows = read_rows(results["OUTPUT"])
    assert len(rows) == 114
    homes = [row for row in rows if row["code"] == "R2"]
    assert [row["load_mid_kw"] for row in homes] == pytest.approx([row["area_m2"] * 0.036 for row in homes], rel=2e-4)
