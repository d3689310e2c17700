"""From a DEM, an image and a land-use map to erosion maps."""
