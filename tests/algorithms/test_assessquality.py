import csv
import re

import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import QgsGeometry, QgsProcessingException
from running import Feedback, read_rows
from synthetic import box, point, write_features, write_raster

from scripts.demo import landscape, quality

GRID = landscape.placed(0, 0)


@pytest.fixture
def image():
    return landscape.landscape(512, 640).copy()


@pytest.fixture
def sheet(tmp_path):
    def write(name, pixels, column=0, row=0, **options):
        return landscape.save(tmp_path / f"{name}.tif", pixels, landscape.placed(column, row), **options)

    return write


@pytest.fixture
def table(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def assess(run):
    def assessed(**parameters):
        results = run(
            "assessquality", **dict.fromkeys(("OUTPUT", "INDICATORS", "DEFECTS"), "TEMPORARY_OUTPUT") | parameters
        )
        results.grades = {row["product"]: row for row in read_rows(results["OUTPUT"])}
        results.of = {(row["product"], row["indicator"]): row for row in read_rows(results["INDICATORS"])}
        results.defects = read_rows(results["DEFECTS"])
        return results

    return assessed


def likeness(shape, wkt):
    other = QgsGeometry.fromWkt(wkt)
    return shape.intersection(other).area() / shape.combine(other).area()


def test_long_and_wide_scores_agree_in_both_languages(assess, table, tmp_path):
    long = "product,indicator,score\n甲,tone,80\n甲,Tone ,90\n甲,数据的现势性,良\n"
    long += "<b>,crs,不合格\n<b>,Edge Grey,excellent\n"
    wide = 'Product,inspector,"影像色调是否均匀，反差是否适中",currency,crs,edge_grey\n'
    wide += "甲,1,80,good,,\n甲,2,90,,,\n<b>,1,,,30,优\n"
    found = assess(SCORES=table("long.csv", long), REPORT="report.html")
    assert found.grades == assess(SCORES=table("wide.csv", wide)).grades
    first = found.grades["甲"]
    assert (first["ex"], first["grade"], first["provisional"], first["assessed"]) == (84, "good", True, 0.115)
    assert (found.grades["<b>"]["grade"], found.grades["<b>"]["veto"]) == ("unqualified", "crs")
    assert (found.of["甲", "seams"]["source"], found.of["甲", "seams"]["ex"]) == ("unassessed", None)
    assert "<b>" not in (tmp_path / "report.html").read_text("utf-8")


def test_own_weights_may_be_percentages_and_add_an_indicator(assess, table):
    weights = table("w.csv", "group,group_weight,indicator,weight\na,75%,tone,60\n,,glare,40\nb,25%,crs,100\n")
    found = assess(SCORES=table("s.csv", "product,tone,glare,crs,margin\np,90,70,100,10\n"), WEIGHTS=weights)
    assert (found.grades["p"]["ex"], found.grades["p"]["provisional"]) == (86.5, False)
    assert "WEIGHTS leaves them out: margin" in found.log


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("product,indicator,score\np,tone,80\np,crs,850\n", "row 3.*850.*between 0 and 100"),
        ("product,indicator,score\np,tonne,80\n", "row 2.*tonne.*is not one of"),
        ("product,indicator,score\np,tone,superb\n", "superb.*neither a number"),
        ("product,tone,sharpnes\np,80,20\n", "sharpnes.*not an indicator"),
        ("product,indicator,score\np,tone,\n", "No indicator"),
    ],
)
def test_bad_scores_are_refused(assess, table, text, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        assess(SCORES=table("scores.csv", text))


def test_nothing_to_grade_is_refused(assess):
    with pytest.raises(QgsProcessingException, match="nothing to grade"):
        assess()


def test_each_fault_of_the_demo_is_charged_to_its_own_sheet(assess, tmp_path):
    sheets = quality.write_sheets(tmp_path)
    found = assess(RASTERS=sheets, REPORT="report.html")
    faults = {("A2", "sharpness"), ("A3", "seams"), ("B1", "extent"), ("B3", "edge_match")}
    assert {(row["product"], row["indicator"]) for row in found.defects} == faults
    assert {key for key, row in found.of.items() if (row["ex"] or 100) < 90} == faults
    assert {name: row["veto"] for name, row in found.grades.items() if row["veto"]} == {
        "B1": "extent",
        "B3": "edge_match",
    }
    assert found.of["A3", "seams"]["value"] == pytest.approx(16, abs=0.2)
    assert found.of["B3", "edge_match"]["value"] == pytest.approx(np.hypot(2.6, 1.2), abs=0.1)
    assert likeness(found.grades["A1"]["geometry"], box(0, 0, 512, 512, GRID)) == pytest.approx(1)
    assert "Unqualified: 2 of 6" in (tmp_path / "report.html").read_text("utf-8")
    np.testing.assert_equal(assess(RASTERS=sheets, threads=1).of, found.of)


@pytest.mark.parametrize(
    ("indicator", "damage"),
    [
        ("sharpness", lambda image: landscape.blurred(image, 3)),
        ("sharpness", lambda image: landscape.tinted(image, 0.4)),
        ("tone", lambda image: landscape.hazy(image, 0.7)),
        ("tone", lambda image: landscape.as_bytes(image * 3.0)),
        ("extent", np.zeros_like),
    ],
    ids=["blur", "cast", "haze", "clipping", "hole"],
)
def test_local_damage_is_outlined(assess, sheet, image, indicator, damage):
    image[:, 150:330, 200:400] = damage(image)[:, 150:330, 200:400]
    (defect,) = assess(RASTERS=[sheet("a", image, nodata=None)]).defects
    assert defect["indicator"] == indicator
    assert likeness(defect["geometry"], box(200, 150, 200, 180, GRID)) > 0.6


def test_the_score_sheet_comes_back(assess, sheet, image, tmp_path):
    rasters, path = [sheet("=a", landscape.blurred(image, 3))], tmp_path / "sheet.csv"
    first = assess(RASTERS=rasters, SCORE_SHEET="sheet.csv")
    assert first.grades["=a"]["veto"] == "sharpness"
    assert assess(SCORES=path).grades["=a"]["ex"] == first.grades["=a"]["ex"]
    assert not assess(RASTERS=[sheet("=a", image)], SCORES=path).grades["=a"]["veto"]  # delivered again

    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    with (tmp_path / "filled.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(
            row | {"score": 80} if row["indicator"] == "sharpness" or not row["score"] else row for row in rows
        )
    second = assess(RASTERS=[sheet("=a", landscape.blurred(image, 3))], SCORES=tmp_path / "filled.csv")
    assert [second.grades["=a"][key] for key in ("veto", "provisional", "assessed")] == ["", False, 1]
    assert [second.of["=a", key]["source"] for key in ("sharpness", "tone")] == ["inspector", "measured"]


def test_the_specification_is_held_against_the_header(assess, sheet, image, tmp_path):
    gauss = osr.SpatialReference()
    gauss.ImportFromEPSG(4547)
    esri = gauss.ExportToWkt(["FORMAT=WKT1_ESRI"]).replace("CGCS2000_3_Degree_GK_CM_114E", "Local_name")
    rasters = [
        sheet("DOM_1", image, crs=esri),
        sheet("DOM_2", image, 5000, crs="EPSG:4548"),
        sheet("copy", image, 9000, crs="EPSG:4547"),
        landscape.save(tmp_path / "DOM_3.tif", image, landscape.placed(0, 5000, 0.6), "EPSG:4547"),
    ]
    for pattern in "DOM_*.tif", r"DOM_\d":
        found = assess(RASTERS=rasters, TARGET_CRS="EPSG:4547", RESOLUTION=0.5, NAME_PATTERN=pattern)
        assert [row["veto"] for row in found.grades.values()] == ["", "crs", "format", "resolution"]
    unspecified = assess(RASTERS=rasters)
    assert unspecified.of["DOM_2", "crs"]["source"] == "unassessed"
    assert "different CRSs" in unspecified.log


def test_sheets_are_held_against_their_index(assess, sheet, image, tmp_path):
    polygons = [(box(x, 0, 320, 512, GRID), {"sheet": name}) for name, x in (("one", 0), ("two", 320), ("three", 640))]
    index = write_features(tmp_path / "index.gpkg", polygons, to_crs="EPSG:4326")
    found = assess(RASTERS=[sheet("a", image[:, :, :320]), sheet("b", image[:, :461, 320:], 320)], SHEETS=index)
    assert [found.of[name, "extent"]["value"] for name in "ab"] == pytest.approx([0, 0.1], abs=0.005)
    short, absent = found.defects
    assert likeness(short["geometry"], box(320, 461, 320, 51, GRID)) > 0.95
    assert absent["product"] == "three"


def test_check_points(assess, sheet, image, tmp_path):
    def points(errors, swapped=False):
        rows = []
        for i, error in enumerate(errors):
            x, y = gdal.ApplyGeoTransform(GRID, 20.5 + 30 * i, 100.5)
            surveyed = x + 0.6 * error, y - 0.8 * error
            rows.append((point(20 + 30 * i, 100, GRID), dict(zip("yx" if swapped else "xy", surveyed, strict=True))))
        path = write_features(tmp_path / f"points{sum(errors)}{swapped}.gpkg", rows)
        return assess(RASTERS=[sheet("a", image)], CHECKPOINTS=path, X_FIELD="x", Y_FIELD="y", MAX_RMSE=2)

    position = points([1] * 20).of["a", "position"]
    assert (position["value"], position["ex"]) == pytest.approx((1, 88.57))
    gross = points([0.2] * 18 + [4.5] * 2)
    assert (gross.grades["a"]["veto"], len(gross.defects)) == ("position", 2)
    with pytest.raises(QgsProcessingException, match="X_FIELD must hold eastings"):
        points([1], swapped=True)


@pytest.mark.parametrize(
    "warp", [{}, {"dstSRS": "EPSG:4326"}, {"xRes": 1, "yRes": 1}], ids=["same", "degrees", "coarse"]
)
def test_position_against_a_reference(assess, sheet, image, tmp_path, warp):
    reference = tmp_path / "reference.tif"
    gdal.Warp(str(reference), str(sheet("truth", image)), resampleAlg="cubic", errorThreshold=0, **warp)
    found = assess(RASTERS=[sheet("a", image, 2.4, -3.2)], REFERENCE=reference, MAX_RMSE=1.5)
    assert found.of["a", "position"]["value"] == pytest.approx(2, abs=0.1)
    assert found.grades["a"]["veto"] == "position"


def test_a_reference_elsewhere_is_refused(assess, sheet, image):
    with pytest.raises(QgsProcessingException, match="does not overlap"):
        assess(RASTERS=[sheet("a", image)], REFERENCE=sheet("far", image, 9000))


@pytest.mark.parametrize("overlap", [0, 10, 64, 300])
@pytest.mark.parametrize("upright", [True, False])
def test_a_seam_tells_its_step_and_direction(assess, sheet, image, overlap, upright):
    brighter = landscape.as_bytes(image + 20.0)
    if upright:
        rasters = [sheet("a", image[:, :, : 170 + overlap]), sheet("b", brighter[:, :, 170:], 170 + 1.5, -2.25)]
    else:
        rasters = [sheet("a", image[:, : 170 + overlap]), sheet("b", brighter[:, 170:], 1.5, 170 - 2.25)]
    for order, sign in (rasters, 1), (rasters[::-1], -1):
        found = assess(RASTERS=order)
        assert found.of["a", "seams"]["value"] == pytest.approx(20, abs=2)
        assert re.match("“b” is .* brighter than “a”", found.of["a", "seams"]["detail"])
        shift = re.search(r"\((\S+) east, (\S+) north", found.of["a", "edge_match"]["detail"]).groups()
        assert list(map(float, shift)) == pytest.approx([1.5 * sign, 2.25 * sign], abs=0.15)


def test_a_shift_larger_than_a_patch_is_found(assess, sheet, image):
    found = assess(RASTERS=[sheet("a", image[:, :, :460]), sheet("b", image[:, :, 180:], 180, 80)])
    assert found.of["a", "edge_match"]["value"] == pytest.approx(80, abs=0.2)


def test_two_dates_of_one_footprint_are_not_neighbours(assess, sheet, image):
    found = assess(RASTERS=[sheet("a", image), sheet("b", landscape.as_bytes(image + 40.0), 1)])
    assert found.of["a", "seams"]["source"] == "unassessed"


def test_other_data_types_score_alike(assess, sheet, image, tmp_path):
    soft = landscape.blurred(image, 1.6)
    rasters = [
        sheet("bytes", soft),
        sheet("words", soft.astype(np.uint16) * 16),
        sheet("floats", soft.astype(np.float32) / 255),
        write_raster(tmp_path / "south_up.tif", soft[:, ::-1], (GRID[0], 0.5, 0, GRID[3] - 256, 0, 0.5)),
    ]
    found = assess(RASTERS=rasters)
    sharpness = [found.of[name, "sharpness"]["ex"] for name in found.grades]
    assert sharpness == pytest.approx([sharpness[0]] * 4, abs=2)
    assert sharpness[0] < 90


def test_empty_flat_tiny_and_unplaced_sheets_fail_without_an_error(assess, sheet, image, tmp_path):
    rasters = [
        sheet("empty", np.zeros((3, 90, 90), np.uint8)),
        sheet("flat", np.full((1, 90, 90), 7, np.uint8), 90),
        sheet("tiny", image[:, :2, :3], 500),
        write_raster(tmp_path / "unplaced.tif", image, None, None),
    ]
    found = assess(RASTERS=rasters, REPORT="report.html")
    assert [row["veto"] for row in found.grades.values()] == ["extent", "tone", "", "format, crs"]
    assert found.of["tiny", "tone"]["source"] == "unassessed"


def test_cancel_leaves_nothing(run, sheet, image, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("assessquality", Feedback(cancel_at=30), RASTERS=[sheet("a", image)], OUTPUT="grades.gpkg")
    assert not (tmp_path / "grades.gpkg").exists()


def test_untouched_orthoimages_pass_alone(assess, data):
    paths = sorted(data.glob("ortho_*/*.tif"))
    assert len(paths) == 7
    for path in paths:
        assert assess(RASTERS=[path]).grades[path.stem]["grade"] in ("excellent", "good")


def test_the_seams_of_real_frames(assess, data):
    defects = assess(RASTERS=sorted(data.glob("ortho_ngi/*.tif"))).defects
    pattern = r"“ngi_rgb_byte_(\d)” is (\S+) grey levels brighter than “ngi_rgb_byte_(\d)”"
    seams = (re.match(pattern, row["detail"]).groups() for row in defects if row["indicator"] == "seams")
    steps = {one + other: float(step) for one, step, other in seams}
    assert steps.keys() == {"12", "14", "23", "43"}
    assert (min(steps.values()), max(steps.values())) == pytest.approx((10, 44), abs=1)


def test_another_year_serves_as_a_reference(assess, data):
    earlier, later = sorted(data.glob("ortho_naip/*.tif"))
    assert assess(RASTERS=[later], REFERENCE=earlier).of[later.stem, "position"]["value"] < 10  # two pixels


def test_every_spelling_of_a_sheet_counts_for_it(assess, sheet, image, table):
    sheets = [sheet("J50-1-11", image), sheet("J50-11-1", image, 5000)]
    rows = "j50_1_11.,currency,40\nJ50-1-11.tif,currency,50\nJ50-1-11,margin,90\nJ50-111,margin,80\n"
    results = assess(RASTERS=sheets, SCORES=table("scores.csv", "product,indicator,score\n" + rows))
    assert results.of["J50-1-11", "currency"]["ex"] == 45 and results.of["J50-1-11", "margin"]["ex"] == 90
    assert [row["veto"] for row in results.grades.values()] == ["currency", "", ""]
    assert "not among the rasters' names: J50-111." in results.log
