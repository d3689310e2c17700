"""What can be measured of an orthoimage's quality, and how each measure becomes a score."""
