"""Each job from files to files. No QGIS, so that a Dask worker can import it."""
