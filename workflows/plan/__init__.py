"""From a plan's picture to its parcels. Shapes are in columns and rows of the picture until they are handed out."""
