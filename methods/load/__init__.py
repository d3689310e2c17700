"""Electric load from land use, by the load-density method."""
