import csv
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsGeometry, QgsProcessingException
from running import Feedback, read_raster, read_rows
from synthetic import box, point, write_features, write_raster

from benchmarks.parcel_scores import read_parcels, score
from scripts.demo.synthetic_plan import SCALE, STYLES, Style, true_parcels, write_legend, write_sheet
from terrasift.geodata.polygons import rings_of

YELLOW, RED, BLUE = (255, 255, 0), (255, 0, 0), (40, 90, 200)
# Code, colour, and the column, row, width and height to the middle of the outline.
LOTS = [("R2", YELLOW, 20, 20, 80, 60), ("R2", YELLOW, 100, 20, 60, 60), ("B1", RED, 20, 110, 140, 70)]
LOTS += [("U1", BLUE, 200, 20, 70, 160)]
PIXELS = [("B1", 9800), ("R2", 3600), ("R2", 4800), ("U1", 11200)]


def lots():
    picture = np.full((3, 200, 300), 255, np.uint8)
    for _, colour, x, y, width, height in LOTS:
        picture[:, y - 1 : y + height + 1, x - 1 : x + width + 1] = 0
        picture[:, y + 1 : y + height - 1, x + 1 : x + width - 1] = np.array(colour)[:, None, None]
        picture[:, y + 20 : y + 30, x + 20 : x + 40 : 3] = 0  # lettering
    return picture


def save(path, values, driver="GTiff", options=(), palette=()):
    kind = gdal.GDT_UInt16 if values.dtype == np.uint16 else gdal.GDT_Byte
    raster = gdal.GetDriverByName("MEM").Create("", values.shape[2], values.shape[1], len(values), kind)
    raster.WriteArray(values)
    for ink in range(4 * ("PHOTOMETRIC=CMYK" in options)):  # or the copy is tagged as having no colours
        raster.GetRasterBand(ink + 1).SetColorInterpretation(gdal.GCI_CyanBand + ink)
    if len(palette):
        table = gdal.ColorTable()
        for value, colour in enumerate(palette):
            table.SetColorEntry(value, tuple(map(int, colour)))
        raster.GetRasterBand(1).SetColorTable(table)
    gdal.GetDriverByName(driver).CreateCopy(str(path), raster, options=list(options)).Close()
    return path


@pytest.fixture
def legend(tmp_path):
    path = tmp_path / "legend.csv"
    path.write_text('code,name,color\nR2,Housing,#ff0\nB1,<script>,"255,0,0"\nU1,Utilities,#285AC8\n')
    return path


@pytest.fixture
def sheet(tmp_path):
    return write_raster(tmp_path / "sheet.tif", lots())


def areas(results, pixel=1):
    return sorted((row["code"] or "", round(row["area_m2"] / pixel**2, -2)) for row in read_rows(results["OUTPUT"]))


def assert_good(found, truth):
    result = score(found, truth)
    assert result.right >= 0.98
    assert result.false <= 0.02
    assert result.area_error <= 0.02


@pytest.mark.parametrize(
    "name",
    ["poor scan", "grey, black boundary", "base map", "hatched", "hatching with no fill", "coloured surroundings",
     "no boundary, blue lettering", "shaded relief", "wide hatching"],
)  # fmt: skip
def test_synthetic_sheets(run, tmp_path, name):
    style = STYLES[name]
    sheet = write_sheet(tmp_path / ("sheet.jpg" if style.wear else "sheet.tif"), style)
    results = run("digitiseplan", INPUT=sheet, LEGEND=write_legend(tmp_path / "l.csv", style), OUTPUT="parcels.gpkg")
    assert_good(read_parcels(results["OUTPUT"]), true_parcels(style))


def test_a_pdf_gives_straight_parcels_and_the_streets_between(run, tmp_path):
    style = Style(block=200)
    sheet, legend = write_sheet(tmp_path / "sheet.pdf", style), write_legend(tmp_path / "l.csv", style)
    outputs = {"OUTPUT": "parcels.gpkg", "REMAINDER": "streets.gpkg"}
    results = run("digitiseplan", INPUT=sheet, LEGEND=legend, SCALE=SCALE, DPI=120, **outputs)
    truth, rows = true_parcels(style), read_rows(results["OUTPUT"])
    metres = 0.0254 / 150 * SCALE
    found = read_parcels(results["OUTPUT"], (500_000, metres, 0, 4_401_200, 0, metres))
    assert_good(found, truth)
    assert sum(row["area_m2"] for row in rows) == pytest.approx(sum(lot.GetArea() for _, lot in truth), rel=0.005)
    assert np.mean([len(rings_of(shape)[0]) - 1 for _, shape in found]) < 4.5
    shapes = [row["geometry"] for row in rows + read_rows(results["REMAINDER"])]
    whole = QgsGeometry.unaryUnion(shapes)
    assert all(shape.isGeosValid() for shape in shapes)
    assert whole.area() == pytest.approx(sum(shape.area() for shape in shapes), rel=1e-9)
    assert not whole.isMultipart()


@pytest.mark.parametrize("form", ["rgb", "16-bit", "12-bit", "paletted", "rgba", "cmyk", "cmyk-16"])
def test_pictures_are_read_as_on_screen(run, tmp_path, legend, form):
    picture, path = lots(), tmp_path / "sheet.tif"
    palette, indices = np.unique(picture.reshape(3, -1).T, axis=0, return_inverse=True)
    ink = (picture == 0).all(0)
    inks = np.vstack([(255 - picture) * ~ink, 255 * ink[None]]).astype(np.uint8)
    paper = (picture == 255).all(0)
    {
        "rgb": lambda: save(path, picture),
        "16-bit": lambda: save(path, picture.astype(np.uint16) * 257),
        "12-bit": lambda: save(path, picture.astype(np.uint16) * 16),
        "paletted": lambda: save(path, indices.reshape(1, 200, 300).astype(np.uint8), palette=palette),
        "rgba": lambda: save(
            path,
            np.vstack([picture * ~paper, 255 * ~paper[None]]).astype(np.uint8),
            options=["PHOTOMETRIC=RGB", "ALPHA=YES"],
        ),
        "cmyk": lambda: save(path, inks, options=["PHOTOMETRIC=CMYK"]),
        "cmyk-16": lambda: save(path, inks.astype(np.uint16) * 257, options=["PHOTOMETRIC=CMYK"]),
    }[form]()
    assert areas(run("digitiseplan", INPUT=path, LEGEND=legend, PIXEL_SIZE=2, OUTPUT="p.gpkg"), 2) == PIXELS


def test_a_grey_picture_with_no_legend_or_scale(run, tmp_path):
    grey = save(tmp_path / "grey.png", lots().mean(0, keepdims=True).astype(np.uint8), "PNG")
    results = run("digitiseplan", INPUT=grey, OUTPUT="p.gpkg")
    rows = read_rows(results["OUTPUT"])
    assert sorted(row["code"] for row in rows) == ["#555555", "#6e6e6e", "#aaaaaa", "#aaaaaa"]
    assert {row["area_m2"] for row in rows} == {None}
    assert rows[0]["geometry"].boundingBox().center().y() == pytest.approx(-50, abs=0.5)
    assert "areas are left empty" in results.log


def test_an_unknown_colour_is_reported_and_can_be_named(run, tmp_path, sheet):
    legend = tmp_path / "short.csv"
    legend.write_text("code,name,color\nR2,Housing,#ff0\nB1,<script>,red\nW1,Warehouses,#7050c8\n")
    outputs = {"OUTPUT": "p.gpkg", "COLOURS": "colours.csv", "CLASSES": "uses.tif", "REPORT": "report.html"}
    results = run("digitiseplan", INPUT=sheet, LEGEND=legend, **outputs)
    assert [(row["name"], row["color"]) for row in read_rows(results["OUTPUT"]) if not row["code"]] == [
        ("unknown", "#285ac8")
    ]
    assert "#285ac8" in results.log
    assert np.bincount(read_raster(results["CLASSES"]).ravel())[1:] == pytest.approx([8400, 9800, 11200], rel=0.01)
    assert "&lt;script&gt;" in (tmp_path / "report.html").read_text()

    colours = tmp_path / "colours.csv"
    legend.write_text(colours.read_text().replace(",,#285ac8", "U1,,#285ac8"))
    named = run("digitiseplan", INPUT=sheet, LEGEND=legend, OUTPUT="named.gpkg")
    assert sorted(row["code"] for row in read_rows(named["OUTPUT"])) == ["B1", "R2", "R2", "U1"]


def test_points_as_legend_and_a_boundary_in_another_crs(run, tmp_path, sheet):
    points = [(point(x + 25, y + 25), {"code": code}) for code, _, x, y, _, _ in LOTS[1:]]
    swatches = write_features(tmp_path / "points.gpkg", points, to_crs="EPSG:4326")
    boundary = write_features(tmp_path / "boundary.gpkg", [(box(0, 0, 130, 200), {"id": 1})], to_crs="EPSG:4326")
    results = run("digitiseplan", INPUT=sheet, LEGEND=swatches, BOUNDARY=boundary, OUTPUT="p.gpkg")
    pixel = gdal.Open(str(sheet)).GetGeoTransform()[1]
    assert areas(results, pixel) == [("B1", 7700), ("R2", 1800), ("R2", 4800)]


def test_min_area_leaves_out_smaller_parcels(run, tmp_path, legend):
    sheet = save(tmp_path / "sheet.tif", lots())
    results = run("digitiseplan", INPUT=sheet, LEGEND=legend, SCALE=10_000, DPI=254, MIN_AREA=4000, OUTPUT="p.gpkg")
    assert areas(results) == [each for each in PIXELS if each[1] > 4000]


def test_a_later_page_of_a_pdf(run, tmp_path):
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with PdfPages(tmp_path / "plan.pdf") as pages:
        for colour in "red", "blue":
            figure = Figure((3, 2))
            figure.add_axes((0.2, 0.2, 0.5, 0.5), facecolor=colour, xticks=[], yticks=[])
            pages.savefig(figure)
    (row,) = read_rows(run("digitiseplan", INPUT=tmp_path / "plan.pdf", PAGE=2, SCALE=1000, OUTPUT="p.gpkg")["OUTPUT"])
    assert (row["code"], row["area_m2"]) == ("#0000ff", pytest.approx(1.5 * 25.4**2, rel=0.01))


def test_threads_change_nothing(run, tmp_path):
    sheet = write_sheet(tmp_path / "sheet.jpg", replace(STYLES["scan"], pixels=1000))
    one, two = (read_rows(run("digitiseplan", threads=n, INPUT=sheet, OUTPUT=f"{n}.gpkg")["OUTPUT"]) for n in (1, 2))
    assert [row["geometry"].asWkt() for row in one] == [row["geometry"].asWkt() for row in two]


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"SCALE": 2000}, "Give DPI"),
        ({"SCALE": 2000, "PIXEL_SIZE": 1}, "not both"),
        ({"MIN_AREA": 10}, "has no scale"),
        ({"PAGE": 2}, "has only 1"),
        ({"PIXEL_SIZE": 1, "MIN_AREA": 1e6}, "No parcel"),
    ],
)
def test_refusals(run, tmp_path, parameters, words):
    with pytest.raises(QgsProcessingException, match=words):
        run("digitiseplan", INPUT=save(tmp_path / "sheet.tif", lots()), OUTPUT="p.gpkg", **parameters)


@pytest.mark.parametrize("shape", [(3, 100, 100), (3, 1, 1), (1, 2, 500)])
def test_a_blank_sheet_is_refused(run, tmp_path, shape):
    with pytest.raises(QgsProcessingException, match="No parcel"):
        run("digitiseplan", INPUT=save(tmp_path / "blank.tif", np.full(shape, 255, np.uint8)), OUTPUT="p.gpkg")


def test_cancel_leaves_nothing(run, tmp_path, sheet):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("digitiseplan", Feedback(cancel_at=30), INPUT=sheet, OUTPUT="p.gpkg")
    assert not (tmp_path / "p.gpkg").exists()


@pytest.mark.parametrize("name", ["clean.tif", "scan.jpg", "sheet.pdf"])
def test_plan_sheet_and_its_load(run, data, name):
    sheets, is_pdf = data / "plan_sheet", name.endswith("pdf")
    scale = {"SCALE": 3937} if is_pdf else {}
    parcels = run("digitiseplan", INPUT=sheets / name, LEGEND=sheets / "legend.csv", OUTPUT="p.gpkg", **scale)["OUTPUT"]
    placed = [(231164, 2 / 3, 0, 903274, 0, 2 / 3)] if is_pdf else []
    assert_good(read_parcels(parcels, *placed), read_parcels(sheets / "truth.gpkg"))
    found, true = (run("forecastload", PARCELS=each, OUTPUT="load.gpkg") for each in (parcels, sheets / "truth.gpkg"))
    assert found["TOTAL_MID_KW"] == pytest.approx(true["TOTAL_MID_KW"], rel=0.01)


def test_beijing_from_its_colours_to_a_load(run, data, tmp_path):
    swatches = {"R": (250, 245, 0), "B": (255, 145, 98), "U": (190, 112, 220), "G2": (97, 205, 93)}
    swatches |= {"G1": (62, 135, 40), "E2": (195, 230, 105), "03": (48, 80, 48), "E1": (123, 175, 245)}
    sheet = {"INPUT": data / "plan_beijing" / "beijing_fig24_landuse.jpg", "PIXEL_SIZE": 30_000 / 215}
    found = read_rows(run("digitiseplan", OUTPUT="p.gpkg", COLOURS="colours.gpkg", **sheet)["COLOURS"])
    colours = np.array([list(bytes.fromhex(row["color"][1:])) for row in found])
    codes = [min(swatches, key=lambda code: np.linalg.norm(colour - swatches[code])) for colour in colours]
    assert sorted(codes) == sorted(swatches)
    with (tmp_path / "named.csv").open("w") as file:
        csv.writer(file).writerows([("code", "color"), *zip(codes, (row["color"] for row in found), strict=True)])
    parcels = run("digitiseplan", LEGEND=tmp_path / "named.csv", OUTPUT="p.gpkg", **sheet)["OUTPUT"]
    rows = read_rows(parcels)
    assert all(row["code"] for row in rows)
    assert sum(row["area_m2"] for row in rows) == pytest.approx(16_410e6, rel=0.08)  # the municipality's area
    assert run("forecastload", PARCELS=parcels, OUTPUT="load.gpkg")["TOTAL_MID_KW"] > 1e6
