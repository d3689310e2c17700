"""Mine association rules from rasters or from the fields of features."""
