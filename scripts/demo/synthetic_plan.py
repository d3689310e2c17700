"""A synthetic land-use plan with known parcels, drawn in many styles. The demo, tests and benchmarks share it."""

import csv
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle
from osgeo import gdal, ogr, osr
from scipy import ndimage

from terrasift.geodata.faults import strict_gdal
from terrasift.geodata.polygons import polygon, polygons_in, rings_of, union

WIDTH, HEIGHT = 1600, 1200  # metres
CORNER = 500_000, 4_400_000  # the lower left one, in UTM zone 50
SCALE = 4000
_INCHES = 1 / SCALE / 0.0254  # on the page, for a metre
_STRIP = 1024  # rows that are drawn at once

USES = {
    "R2": "Housing",
    "B1": "Retail",
    "B2": "Offices",
    "A3": "Education",
    "A5": "Medical",
    "M1": "Light industry",
    "W1": "Warehouses",
    "G1": "Park",
    "U1": "Utilities",
    "E1": "Water",
}
BRIGHT = "#ffe93d #e8262a #f28c28 #f08cd2 #ff9e9e #8a6642 #8f6fd6 #3fbf4a #2a6f8f #8fd3f5"
PASTEL = "#fbf3b9 #f4b6b0 #f8d2a4 #e9c4e4 #fbdcdc #cdbba7 #c5bfe6 #bfe3b4 #a9c3cf #cdeafa"
DEEP = "#c9a400 #8f1d21 #b85c00 #a23b8c #d1606a #4f3a28 #46307e #1f6b35 #16424f #2f78c4"
GREYS = "#dcdcdc #505050 #787878 #b4b4b4 #c8c8c8 #646464 #8c8c8c #a0a0a0"


@dataclass(frozen=True)
class Style:
    """Widths are metres on the ground, four to a millimetre on the page."""

    pixels: int = 2400  # across
    colours: str = BRIGHT
    block: float = 130  # from street to street
    street: float = 14
    outline: float = 1.2
    outline_colour: str = "black"
    lettering: float = 9
    lettering_colour: str = "black"
    label_frame: str = ""  # "circle" or "square", on white
    centre_lines: bool = False  # red, down each street
    boundary: str = "dashed"  # or "solid", "dashdot", "none"
    boundary_colour: str = "#e8262a"
    boundary_on_parcels: bool = False  # rather than down the middle of the street
    surroundings: bool = False  # coloured parcels beyond the boundary
    base_map: bool = False  # buildings and contours show through the fills
    relief: bool = False  # so does grey shading
    hatch_spacing: float = 9
    hatching: str = ""  # over three uses: "lines", "cross" or "white"; or "bare", which is lines of the use's colour
    wear: float = 0  # 1 is an ordinary scan, and 2 a poor one
    seed: int = 0

    @property
    def legend(self) -> dict[str, str]:
        return dict(zip(USES, self.colours.split(), strict=False))


@dataclass(frozen=True)
class District:
    parcels: list[tuple[str, ogr.Geometry]]
    beyond: list[tuple[str, ogr.Geometry]]
    boundary: ogr.Geometry
    blocks: list[ogr.Geometry]


def district(style: Style) -> District:
    random = np.random.default_rng(style.seed)
    reach = int(750 / style.block) + 1
    nodes = np.moveaxis(np.mgrid[-reach : reach + 1, -reach : reach + 1], 0, -1) * style.block
    nodes = nodes + random.uniform(-0.2, 0.2, nodes.shape) * style.block
    turn = random.uniform(0, 1.5)
    nodes = nodes @ np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) + (670, 570)
    codes, parcels, beyond, blocks = list(style.legend), [], [], []
    for row, column in np.ndindex(2 * reach, 2 * reach):
        corners = nodes[row + np.array([0, 0, 1, 1, 0]), column + np.array([0, 1, 1, 0, 0])]
        offsets = np.abs(corners - (670, 570)) / (610, 510)
        inside = np.hypot(*offsets.T).max() < (0.85 if style.surroundings else 1)
        blocks += [polygon([corners])] if inside else []
        if offsets.max() < 1:
            for lot in _lots(corners, style.street, random):
                code = codes[0] if random.random() < 0.25 else codes[random.integers(len(codes))]
                (parcels if inside else beyond).append((code, lot))
    boundary = union(blocks).Buffer(-style.street / 2 if style.boundary_on_parcels else 0)
    return District(parcels, beyond, boundary, blocks)


def _lots(corners: np.ndarray, street: float, random: np.random.Generator) -> list[ogr.Geometry]:
    block = polygon([corners]).Buffer(-street / 2)
    a, b, c, d = np.roll(corners[:4], random.integers(2), axis=0)
    cuts = [(0, 1), (0, random.uniform(0.35, 0.65), 1), (0, 0.36, 0.64, 1)][random.integers(3)]
    strips = (
        [a + (b - a) * low, a + (b - a) * high, d + (c - d) * high, d + (c - d) * low] for low, high in pairwise(cuts)
    )
    return [block.Intersection(polygon([np.array([*strip, strip[0]])])) for strip in strips]


def write_sheet(path: Path, style: Style) -> Path:
    """A GeoTIFF, a JPEG with its georeference beside it, or a PDF with none."""
    figure = _drawing(style)
    if path.suffix == ".pdf":
        figure.savefig(path)
        return path
    size, rows = WIDTH / style.pixels, style.pixels * HEIGHT // WIDTH
    plain = path.with_suffix(".plain.tif") if path.suffix == ".jpg" else path
    with strict_gdal():
        options = ["TILED=YES", "PHOTOMETRIC=RGB", *([] if style.wear else ["COMPRESS=DEFLATE", "ZLEVEL=1"])]
        raster = gdal.GetDriverByName("GTiff").Create(str(plain), style.pixels, rows, 3, gdal.GDT_Byte, options)
        raster.SetGeoTransform((CORNER[0], size, 0, CORNER[1] + HEIGHT, 0, -size))
        raster.SetSpatialRef(_crs())
        for top in range(0, rows, _STRIP):
            raster.WriteArray(_strip(figure, style, top, min(_STRIP, rows - top)), 0, top)
            raster.FlushCache()
        if plain != path:
            gdal.Translate(str(path), raster, creationOptions=[f"QUALITY={round(92 - 18 * style.wear)}"])
        raster.Close()
    if plain != path:
        plain.unlink()
    return path


def write_legend(path: Path, style: Style) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(code, USES[code], colour) for code, colour in style.legend.items()]
        csv.writer(file).writerows([("code", "name", "color"), *rows])
    return path


def true_parcels(style: Style) -> list[tuple[str, ogr.Geometry]]:
    return [(code, polygon([rings_of(lot)[0] + CORNER])) for code, lot in district(style).parcels]


def _crs() -> osr.SpatialReference:
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(32650)
    return crs


def _drawing(style: Style) -> Figure:
    land, points = district(style), 72 * _INCHES
    figure = Figure((WIDTH * _INCHES, HEIGHT * _INCHES))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(0, HEIGHT))
    axes.set_axis_off()
    if style.base_map:
        _draw_base_map(axes, points)
    if style.relief:
        shading = ndimage.gaussian_filter(np.random.default_rng(style.seed).normal(size=(210, 250)), 9)
        axes.imshow(shading / shading.std(), "gray", vmin=-7, vmax=2.5, extent=(40, 1300, 40, 1090), aspect="auto")
    shown = land.parcels + (land.beyond if style.surroundings else [])
    rings = [rings_of(lot)[0] for _, lot in shown]
    for number, ((code, lot), ring) in enumerate(zip(shown, rings, strict=True), 1):
        _fill(axes, ring, code, style, points)
        if style.lettering:
            text = {"size": style.lettering * points, "color": style.lettering_colour, "ha": "center", "va": "center"}
            if style.label_frame:
                text["bbox"] = {"boxstyle": f"{style.label_frame},pad=0.15", "fc": "white", "lw": 0.7 * points}
            axes.text(*lot.Centroid().GetPoint_2D(), f"K-{number:02}\n{code}", zorder=5, **text)
    lines = {"facecolors": "none", "snap": False, "zorder": 4}
    axes.add_collection(PolyCollection(rings, edgecolors=style.outline_colour, lw=style.outline * points, **lines))
    around = [rings_of(lot)[0] for _, lot in land.beyond]
    axes.add_collection(PolyCollection(around, edgecolors="#c0c0c0", lw=0.6 * points, **lines | {"zorder": 0}))
    for block in land.blocks if style.centre_lines else ():
        axes.plot(*rings_of(block)[0].T, color="#e02020", lw=0.6 * points, ls=(0, (14, 4, 2, 4)))
    stroke = {"color": style.boundary_colour, "lw": 3.5 * points, "ls": style.boundary, "zorder": 6}
    for part in polygons_in(land.boundary):
        axes.plot(*rings_of(part)[0].T, **stroke)

    axes.add_patch(Rectangle((15, 15), WIDTH - 30, HEIGHT - 30, fill=False, lw=3 * points))
    axes.text(670, 1130, "Synthetic district: land-use plan", size=36 * points, ha="center", weight="bold")
    for row, code in enumerate(style.legend):
        swatch = np.add([(0, 0), (60, 0), (60, 34), (0, 34)], (1340, 800 - 55 * row))
        _fill(axes, swatch, code, style, points)
        axes.add_patch(Polygon(swatch, fill=False, lw=points, zorder=4))
        axes.text(1412, 810 - 55 * row, f"{code} {USES[code]}", size=16 * points)
    axes.plot((1340, 1400), (220, 220), **stroke)
    axes.plot((1340, 1540), (120, 120), color="black", lw=8 * points, solid_capstyle="butt")
    axes.text(1440, 135, "200 m", size=16 * points, ha="center")
    return figure


def _fill(axes, ring: np.ndarray, code: str, style: Style, points: float) -> None:
    hatching = style.hatching if code in ("B2", "M1", "G1") else ""
    colour = to_rgb(style.legend[code])
    opacity = 0 if hatching == "bare" else 0.7 if style.base_map or style.relief else 1
    patch = axes.add_patch(Polygon(ring, facecolor=(*colour, opacity), lw=0, zorder=2, snap=False))
    if hatching:
        starts = np.arange(-HEIGHT, WIDTH + HEIGHT, style.hatch_spacing)
        slopes = (1, -1) if hatching == "cross" else (1,)
        lines = [[(start, 0), (start + slope * HEIGHT, HEIGHT)] for slope in slopes for start in starts]
        ink, width = {"white": ("white", 1.5), "bare": (colour, 2)}.get(hatching, ("#202020", 0.8))
        axes.add_collection(LineCollection(lines, colors=[ink], lw=width * points, zorder=3)).set_clip_path(patch)


def _draw_base_map(axes, points: float) -> None:
    random = np.random.default_rng(1)
    places = np.mgrid[50:1260:42, 50:1070:38].reshape(2, -1).T
    places = places[random.random(len(places)) < 0.6]
    boxes = places[:, None] + random.uniform(12, 32, (len(places), 1, 2)) * [(0, 0), (1, 0.2), (0.8, 1.2), (-0.2, 1)]
    axes.add_collection(PolyCollection(boxes, facecolors="#cfcfcf", edgecolors="#808080", lw=0.6 * points, zorder=1))
    x = np.linspace(40, 1300, 200)
    contours = [np.column_stack([x, y + 30 * np.sin(x / 90 + y / 200)]) for y in range(80, 1070, 45)]
    axes.add_collection(LineCollection(contours, colors="#707070", lw=0.6 * points, zorder=1))


def _strip(figure: Figure, style: Style, top: int, rows: int) -> np.ndarray:
    size, halo = WIDTH / style.pixels, 16
    figure.set_dpi(1 / size / _INCHES)
    figure.set_size_inches(np.array([style.pixels + 1e-3, rows + 2 * halo + 1e-3]) / figure.dpi)
    figure.axes[0].set_ylim(HEIGHT - (top + rows + halo) * size, HEIGHT - (top - halo) * size)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    picture = np.moveaxis(np.asarray(canvas.buffer_rgba())[..., :3], 2, 0)
    return np.ascontiguousarray((_scanned(picture, style, top - halo) if style.wear else picture)[:, halo:-halo])


def _scanned(picture: np.ndarray, style: Style, top: int) -> np.ndarray:
    """Faded ink on yellowed paper under an uneven lamp, blurred and noisy."""
    wear, random = style.wear, np.random.default_rng([style.seed, top + _STRIP])
    x = np.arange(style.pixels, dtype=np.float32) / style.pixels
    y = (np.arange(picture.shape[1], dtype=np.float32)[:, None] + top) / style.pixels
    lamp = 1 - wear * (0.2 * (x - 0.35) ** 2 + 0.25 * (y - 0.3) ** 2 + 0.012 * np.sin(7 * x))
    result = np.empty(picture.shape, np.uint8)
    for channel, yellowing in enumerate((0.03, 0.045, 0.09)):
        plane = ndimage.gaussian_filter(picture[channel].astype(np.float32), 0.4 + 0.4 * wear, truncate=3)
        plane = (255 - (255 - plane) * (1 - 0.07 * wear)) * lamp * (1 - yellowing * wear)
        result[channel] = np.clip(plane + 4 * wear * random.standard_normal(plane.shape, np.float32), 0, 255)
    return result


STYLES = {
    "clean": Style(),
    "scan": Style(wear=1, seed=1),
    "poor scan": Style(wear=2, seed=2),
    "pastel, solid blue boundary": Style(colours=PASTEL, boundary="solid", boundary_colour="#1040d0", wear=1, seed=3),
    "deep colours, white lettering": Style(colours=DEEP, lettering_colour="white", boundary="dashdot", seed=4),
    "grey, black boundary": Style(colours=GREYS, boundary_colour="black", seed=5),
    "base map": Style(base_map=True, seed=6),
    "base map, scanned": Style(base_map=True, wear=1, seed=7),
    "hatched": Style(hatching="lines", seed=8),
    "cross-hatched, scanned": Style(hatching="cross", wear=1, seed=9),
    "white hatching": Style(hatching="white", seed=10),
    "hatching with no fill": Style(hatching="bare", seed=11),
    "coloured surroundings": Style(surroundings=True, boundary_colour="#d010c0", wear=1, seed=12),
    "boundary over the parcels": Style(boundary_on_parcels=True, surroundings=True, seed=13),
    "no boundary, blue lettering": Style(boundary="none", lettering_colour="#1030c0", lettering=12, seed=14),
    "small parcels": Style(block=70, street=8, lettering=6, outline=0.8, pixels=3200, wear=1, seed=15),
    "coarse picture": Style(pixels=1200, wear=0.5, seed=16),
    "heavy outlines": Style(outline=3, lettering=14, block=170, wear=1, seed=17),
    "thin grey outlines": Style(outline=0.6, outline_colour="#505050", seed=18),
    "boxed labels, centre lines": Style(label_frame="square", lettering=7, centre_lines=True, wear=1, seed=19),
    "ringed labels": Style(label_frame="circle", lettering=7, block=160, seed=20),
    "hatched, scanned": Style(hatching="lines", wear=1, pixels=3200, seed=21),
    "shaded relief": Style(relief=True, seed=22),
    "wide hatching": Style(hatching="lines", hatch_spacing=22, seed=23),
}
