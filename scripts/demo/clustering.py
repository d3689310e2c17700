from pathlib import Path

import numpy as np
from osgeo import gdal, osr

from benchmarks.noisy import fields, picture, wrong_share

from . import process


def run(folder: Path) -> None:
    truth, image = fields(300, width=45), folder / "synthetic_noisy.tif"
    _write(image, picture(truth, deviation=35))
    outputs = {"MEMBERSHIP": folder / "memberships.tif", "CENTRES": folder / "centres.csv"}
    process("fuzzycluster", INPUT=image, OUTPUT=folder / "improved.tif", REPORT=folder / "report.html", **outputs)
    process("fuzzycluster", INPUT=image, OUTPUT=folder / "classic.tif", VARIANT=1, CLUSTERS=int(truth.max()) + 1)
    for variant in "classic", "improved":
        print(
            f"  Wrong pixels, {variant}: {wrong_share(gdal.Open(folder / f'{variant}.tif').ReadAsArray(), truth):.1%}"
        )


def _write(path: Path, values: np.ndarray) -> None:
    gdal.UseExceptions()
    with gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[:0:-1], len(values), gdal.GDT_Byte) as image:
        image.SetGeoTransform((500_000, 10, 0, 3_400_000, 0, -10))
        image.SetProjection(osr.GetUserInputAsWKT("EPSG:32650"))
        image.WriteArray(values)
