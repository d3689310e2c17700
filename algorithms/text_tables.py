"""The lines of a CSV that its layer hides.

A provider takes the first line for the header. It drops the cells beyond that line's, and all that follows a NUL or an
open quote, without a word. So OGR is given a copy between two lines of ours: a first one that is wider than the header,
and a last one that shows the end was reached.
"""

from __future__ import annotations

import codecs
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsFeature, QgsFeatureRequest, QgsProviderRegistry, QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ..errors import Refusal
from ..progress import Progress

_END = "end-of-table"
_HEADER = 2  # its feature id in the copy


@dataclass(frozen=True)
class TextFile:
    name: str
    encoding: str
    mark: bytes  # of byte order, or empty
    lines: list[bytes]

    @staticmethod
    def behind(layer: QgsVectorLayer | None) -> TextFile | None:
        """None for any other kind of layer, and for UTF-16 that the layer was told of, which OGR cannot read."""
        if layer is None or not (layer.providerType() == "delimitedtext" or layer.storageType() == "CSV"):
            return None
        path = Path(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())["path"])
        told = QUrlQuery(QUrl.fromEncoded(layer.source().encode())).queryItemValue("encoding")
        encoding = told or layer.dataProvider().encoding()
        if not path.is_file() or path.suffix.lower() in (".zip", ".gz") or told.upper().startswith("UTF-16"):
            return None
        data = path.read_bytes()
        if b"\0" in data:
            raise Refusal(
                "Line {line} of “{table}” holds a NUL character, so the file is damaged or its encoding is UTF-16. "
                "Save it again as CSV in UTF-8.",
                table=layer.name(),
                line=len(data[: data.index(b"\0") + 1].splitlines()),
            )
        mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        return TextFile(layer.name(), encoding, mark, data.removeprefix(mark).splitlines())

    def read(
        self, skipped: int, copy: Path, progress: Progress, is_header: Callable[[list[str]], bool]
    ) -> tuple[list[str], list[list[str]]] | None:
        """The header and the rows, if the header comes after `skipped` lines."""
        layer, header = self._opened(skipped, copy)
        if not (header and is_header(header)):
            return None
        rows = self._rows(layer, QgsFeatureRequest(), skipped, progress)
        filled = {len(row) for row in rows.values() if "".join(row).strip()}
        # A separator may end every row. Where it ends only some, one of their cells may have been cut in two.
        self._require_even(header, rows, even_if_empty=len(filled) > 1)
        return header, list(rows.values())

    def require_whole(self, copy: Path, progress: Progress) -> None:
        """For a layer that is read through its provider. Only doubtful rows come to Python."""
        layer, header = self._opened(0, copy)
        if header:
            doubtful = f"field_{len(header) + 1} <> '' OR field_1 = '{_END}'"
            rows = self._rows(layer, QgsFeatureRequest().setFilterExpression(doubtful), 0, progress)
            self._require_even(header, rows, even_if_empty=False)

    def _opened(self, skipped: int, copy: Path) -> tuple[QgsVectorLayer, list[str]]:
        """With the line after those skipped; or with no cells, where that line cannot be a whole header."""
        lines = [line or b" " for line in self.lines[skipped:]]  # blank lines count, as they do in a spreadsheet
        wide = self.mark + 2 * b"".join(lines[:1]).replace(b'"', b"")
        copy.write_bytes(b"\n".join([wide, *lines, _END.encode(), b""]))
        layer = QgsVectorLayer(f"{copy}|option:HEADERS=NO", self.name, "ogr", QgsVectorLayer.LayerOptions(False))
        layer.setProviderEncoding(self.encoding)
        header = _cells(layer.getFeature(_HEADER))
        return layer, header if len(header) < layer.fields().count() else []

    def _rows(
        self, layer: QgsVectorLayer, request: QgsFeatureRequest, skipped: int, progress: Progress
    ) -> dict[int, list[str]]:
        """Those under the header, by their number in the user's file."""
        rows = {}
        for feature in layer.getFeatures(request):
            progress.check()
            if feature.id() > _HEADER:
                rows[skipped + feature.id() - 1] = _cells(feature)
        if not rows or rows.popitem()[1] != [_END]:
            raise Refusal(
                "“{table}” has a quotation mark that is never closed, so the file may be cut short. Close or remove "
                "the mark, or copy the file again.",
                table=self.name,
            )
        return rows

    def _require_even(self, header: list[str], rows: dict[int, list[str]], even_if_empty: bool) -> None:
        for place, row in rows.items():
            if len(row) > len(header) and "".join(row if even_if_empty else row[len(header) :]).strip():
                raise Refusal(
                    "Row {row} of “{table}” has {count} cells ({cells}), but the header has {columns}. Put quotation "
                    "marks round a cell that holds a comma, or give the last column a name.",
                    table=self.name,
                    row=place,
                    count=len(row),
                    cells=" | ".join(row)[:80],
                    columns=len(header),
                )


def _cells(feature: QgsFeature) -> list[str]:
    """An empty cell is an empty string; one that the line does not have is NULL."""
    return [cell for cell in feature.attributes() if isinstance(cell, str)]
