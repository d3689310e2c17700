"""Rasters and shapes through GDAL. No QGIS."""
