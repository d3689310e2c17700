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
        raise unreadable(name, str(error).splitlines()[0].rstrip(".")) from error


def unreadable(name: str, cause: str) -> Refusal:
    return Refusal(
        "“{name}” cannot be read: {cause}. The file may be damaged or cut short; copy or export it again.",
        name=name,
        cause=cause,
    )


@contextmanager
def writing() -> Iterator[None]:
    try:
        with strict_gdal():
            yield
    except RuntimeError as error:
        raise OSError(str(error).splitlines()[0]) from error


@contextmanager
def failures_heard() -> Iterator[list[str]]:
    """GDAL and QGIS return success from some calls in which a read or a write failed, and only log the failure."""
    failures: list[str] = []

    def hear(level: int, number: int, text: str) -> None:
        if level >= gdal.CE_Failure:
            failures.append(text.partition("\n")[0].rstrip(". "))

    with gdal.ExceptionMgr(useExceptions=False):
        gdal.PushErrorHandler(hear)
        try:
            yield failures
        finally:
            gdal.PopErrorHandler()


@contextmanager
def flushing() -> Iterator[None]:
    with failures_heard() as failures:
        yield
    if failures:
        raise OSError(failures[0])
