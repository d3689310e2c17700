"""The mathematics: arrays in, arrays and dataclasses out. No QGIS, no GDAL, no files."""
