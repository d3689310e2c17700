"""The image measures beside scikit-image, and how the grades answer to damage.

`python -m benchmarks.quality speed` and `python -m benchmarks.quality damage` run one part.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import skimage
from osgeo import gdal
from skimage.registration import phase_cross_correlation

from scripts.demo import landscape
from terrasift.geodata.blocks import Work, working
from terrasift.methods.ortho.appearance import Appearance, Rendering
from terrasift.methods.ortho.blanks import Blanks
from terrasift.methods.ortho.coverage import holes, missing_pixels
from terrasift.methods.ortho.matching import phase_correlate
from terrasift.methods.ortho.scan import Scan, sampling_step, scan_block

from . import damaged_sheets as damaged
from .harness import CORES, best_time, data_folder, print_header, print_row

SIDE, BLOCK, PATCH = 4096, 512, 128
_CORNERS = [(y, x) for y in range(0, SIDE, BLOCK) for x in range(0, SIDE, BLOCK)]
_STEP = sampling_step(SIDE**2)


def main() -> None:
    gdal.UseExceptions()
    parts = sys.argv[1:] or ["speed", "damage"]
    if "speed" in parts:
        with ThreadPoolExecutor(CORES) as pool:
            _speed(pool)
    if "damage" in parts:
        with working(CORES) as work:
            images = list(damaged.orthoimages(data_folder()))
            _untouched(images, work)
            _in_steps("Orthoimages", images, work)
            _in_steps("Other pictures", _other_pictures(), work)
            _shifts(images, work)


def _speed(pool: ThreadPoolExecutor) -> None:
    image = np.pad(landscape.landscape(1024, 1024), ((0, 0), (0, SIDE - 1024), (0, SIDE - 1024)), "symmetric")
    image[:, 700:900, 1000:1300] = 0
    grey = image[1].astype(np.float32)
    pairs = [(grey[y:, x:][:PATCH, :PATCH], grey[y + 2 :, x + 1 :][:PATCH, :PATCH]) for y, x in _CORNERS[:60]]
    window = skimage.filters.window("hann", (PATCH, PATCH)).astype(np.float32)

    def theirs(pair: tuple[np.ndarray, np.ndarray]) -> object:
        return phase_cross_correlation(*((each - each.mean()) * window for each in pair), upsample_factor=20)

    sheet = best_time(lambda: _our_measures(image, pool)), best_time(lambda: _their_measures(image, pool))
    seams = (
        best_time(lambda: list(pool.map(lambda pair: phase_correlate(*pair), pairs))),
        best_time(lambda: list(pool.map(theirs, pairs))),
    )
    print_header()
    print_row("Blur, tone, colour, border and holes of 16.8 M pixels", sheet[0], "scikit-image", sheet[1])
    print_row("Shifts at the 60 patches of its two seams", seams[0], "scikit-image", seams[1])
    print_row("Image measures in all", sheet[0] + seams[0], "scikit-image", sheet[1] + seams[1], 5)


def _our_measures(image: np.ndarray, pool: ThreadPoolExecutor) -> object:
    def block(corner: tuple[int, int]) -> Scan:
        y, x = corner
        values, sides = image[:, y : y + BLOCK, x : x + BLOCK], (x == 0, x + BLOCK == SIDE, y == 0, y + BLOCK == SIDE)
        return scan_block(values.astype(np.float32), values.any(axis=0), Blanks(True, 0), _STEP, sides)

    scan = Scan.empty(SIDE, SIDE, _STEP)
    for corner, part in zip(_CORNERS, pool.map(block, _CORNERS), strict=True):
        scan.insert(part, *corner)
    appearance = Appearance(scan, Rendering.BYTES)
    return appearance.measurements(), appearance.local_defects(), holes(missing_pixels(scan, SIDE, SIDE) > 0)


def _their_measures(image: np.ndarray, pool: ThreadPoolExecutor) -> object:
    """In float32 blocks on all cores, with tone and colour from the same thin sample, and no map of local defects."""

    def block(corner: tuple[int, int]) -> tuple[float, np.ndarray]:
        values = image[:, corner[0] :, corner[1] :][:, :BLOCK, :BLOCK]
        lacking = ~values.any(axis=0).reshape(-1, _STEP, BLOCK).all(axis=1).reshape(-1, BLOCK // _STEP, _STEP).all(2)
        return skimage.measure.blur_effect(values.mean(axis=0, dtype=np.float32)), lacking

    blurs, lacking = zip(*pool.map(block, _CORNERS), strict=True)
    count = SIDE // BLOCK
    gaps = skimage.segmentation.clear_border(np.block([list(lacking[i::count]) for i in range(count)]))
    sample = image[:, ::_STEP, ::_STEP].astype(np.float32)
    grey = sample.mean(axis=0)
    low, dark, bright, high = np.percentile(grey, [0.5, 5, 95, 99.5])
    tints = [sample[:, chosen].mean(axis=1) for chosen in (grey <= dark, grey > 0, grey >= bright)]
    drift = [np.polyfit(np.arange(len(grey)), grey.mean(axis=axis), 1) for axis in (0, 1)]
    border = [np.rot90(image, turn, (1, 2))[:, [0, 1, 2, 24, 25, 26]].mean(axis=(0, 2)) for turn in range(4)]
    clipped = skimage.exposure.histogram(image[1, ::_STEP, ::_STEP])
    return blurs, skimage.measure.label(gaps), low, high, tints, drift, border, clipped


def _other_pictures() -> list[damaged.Image]:
    """Further scenes from above, and photographs of textures and things. A grey one is tinted as if it were colour."""
    data = data_folder()
    scenes = [
        damaged.read_image(data / path)
        for path in ("awkward_riotiler/cog_rgb_mask.tif", "awkward_rasterio/RGB.byte.tif")
    ]
    landsat = damaged.read_image(data / "nc_landsat7/image.tif")
    scenes.append(damaged.Image("landsat", landscape.as_bytes(landsat.pixels[::-1]), 0))
    photographs = {
        name: getattr(skimage.data, name)() for name in ("grass", "gravel", "brick", "moon", "camera", "rocket")
    }
    return scenes + [
        damaged.Image(name, np.broadcast_to(np.atleast_3d(pixels).transpose(2, 0, 1), (3, *pixels.shape[:2])))
        for name, pixels in photographs.items()
    ]


def _untouched(images: list[damaged.Image], work: Work) -> None:
    whole = [damaged.graded([image], work.scratch, work)[0] for image in images]
    pieces = [
        damaged.graded([replace(image, pixels=image.pixels[:, y : y + 256, x : x + 256])], work.scratch, work)[0]
        for image in images
        for y in range(0, image.pixels.shape[1] - 255, 256)
        for x in range(0, image.pixels.shape[2] - 255, 256)
    ]
    for name, products in ("orthoimages", whole), ("256-pixel pieces of them", pieces):
        lowest = min(min(damaged.scores(product).values()) for product in products)
        failed = sum(bool(product.verdict.veto) for product in products)
        print(f"\nUntouched {name}: {failed} of {len(products)} unqualified; the lowest indicator is {lowest:.1f}.")


def _in_steps(title: str, images: list[damaged.Image], work: Work) -> None:
    print(f"\n| {title} | Untouched fail | Steps that lower it | Severe fail | Others move: median, most |")
    print("|---|---|---|---|---|")
    for kind, (indicator, _, _) in damaged.DAMAGE.items():
        sound, falls, failed, moves = [], [], [], []
        for image in images:
            products = damaged.in_steps(image, kind, work.scratch, work)
            first, *rest = found = [damaged.scores(product) for product in products]
            sound.append(bool(products[0].verdict.veto))
            falls += list(np.diff([each.get(indicator, np.nan) for each in found]) < 0)
            failed += [bool(product.verdict.veto) for product in products[1:][-2:]]
            moves += [
                max(abs(each[key] - first[key]) for key in each.keys() & first.keys() - {indicator}) for each in rest
            ]
        counts = " | ".join(f"{sum(each)} of {len(each)}" for each in (sound, falls, failed))
        print(f"| {kind} | {counts} | {np.median(moves):.1f}, {max(moves):.1f} |", flush=True)


def _shifts(images: list[damaged.Image], work: Work) -> None:
    print("\n| Overlap, pixels | What is shifted | Measured | Error, median and most |\n|---|---|---|---|")
    random = np.random.default_rng(0)
    for overlap, resampled in (128, True), (32, True), (16, True), (0, False), (0, True):
        errors = []
        for image in images * 2:
            east, south = random.uniform(-4, 4, 2)
            ours, theirs = image.halves(overlap)
            if resampled:
                east *= bool(overlap)  # ground that is lost between two sheets leaves nothing to match
                theirs = image.painted(landscape.shifted, east, south).halves(overlap)[1]
            else:
                theirs = replace(theirs, east=theirs.east + east, south=south)
            found = damaged.graded([ours, theirs], work.scratch, work)[0].indicators["edge_match"].measurement
            errors += [abs(found.value - np.hypot(east, south))] if found else []
        what = "the georeference" if not resampled else "the picture" if overlap else "the picture, along the join"
        print(
            f"| {overlap} | {what} | {len(errors)} of {2 * len(images)} | {np.median(errors):.2f}, {max(errors):.2f} |"
        )


if __name__ == "__main__":
    main()
