"""TerraSift: five published remote-sensing methods as QGIS Processing algorithms."""


def classFactory(iface: object) -> object:
    """QGIS's entry point. The import is inside, so that the package also loads where there is no QGIS."""
    from .plugin import Plugin

    return Plugin(iface)
