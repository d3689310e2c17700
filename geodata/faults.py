"""GDAL's errors as exceptions, on this thread alone: QGIS and other plugins share the process."""

from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal, ogr, osr

from ..errors import Refusal

_OPTIONS = {
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE",  # a truncated JPEG is otherwise filled with grey
    "GDAL_VRT_WARP_USE_DATASET_RASTERIO": "NO",  # warp in the VRT's own tiles, so that blocks equal the whole
}


@contextmanager
def strict_gdal() -> Iterator[None]:
    with gdal.ExceptionMgr(), ogr.ExceptionMgr(), osr.ExceptionMgr(), gdal.config_options(_OPTIONS):
        yield


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        with strict_gdal():
            yield
    except RuntimeError as error:
        raise Refusal(
            "“{name}” cannot be read: {cause}. The file may be damaged or cut short; copy or export it again.",
            name=name,
            cause=str(error).splitlines()[0].rstrip("."),
        ) from error


@contextmanager
def writing() -> Iterator[None]:
    try:
        with strict_gdal():
            yield
    except RuntimeError as error:
        raise OSError(str(error).splitlines()[0]) from error
