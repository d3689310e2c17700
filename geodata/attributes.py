"""Band metadata by which a raster tells rule mining how its values are to be read."""

# "YES" on a class raster whose codes are a ranking, so that "or worse" has a meaning.
ORDERED_KEY = "TERRASIFT_ORDERED"
# The standard inner class breaks of a continuous raster, separated by commas: "5,8,15,25,35".
BREAKS_KEY = "TERRASIFT_BREAKS"
# The unit to print after a value, such as "°" or "%".
UNIT_KEY = "TERRASIFT_UNIT"
