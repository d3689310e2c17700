"""The lines of a CSV that its layer hides.

A provider takes the first line for the header. It drops the cells beyond that line's, and all that follows a NUL or an
open quote, without a word. So OGR is given a copy between two lines of ours: a first one that is wider than the header,
and a last one that shows the end was reached.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsFeature, QgsProviderRegistry, QgsVectorLayer

from ..errors import Refusal
from ..progress import Progress

_END = "end-of-table"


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
        encoding = layer.dataProvider().encoding()
        if not path.is_file() or path.suffix.lower() in (".zip", ".gz") or "UTF-16" in layer.source().upper():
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

    def rows(self, skipped: int, copy: Path, progress: Progress) -> Iterator[list[str]]:
        """The header, after `skipped` lines, then each row. Nothing where that line cannot be the whole header."""
        lines = [line or b" " for line in self.lines[skipped:]]  # blank lines count, as they do in a spreadsheet
        wide = self.mark + 2 * lines[0].replace(b'"', b"")
        copy.write_bytes(b"\n".join([wide, *lines, _END.encode(), b""]))
        layer = QgsVectorLayer(f"{copy}|option:HEADERS=NO", self.name, "ogr", QgsVectorLayer.LayerOptions(False))
        layer.setProviderEncoding(self.encoding)
        rows = map(_cells, layer.getFeatures())
        widest, header = next(rows, []), next(rows, [])
        if not header or len(header) >= len(widest):
            return
        yield header
        place = skipped + 1
        for row in rows:
            progress.check()
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                break
            place += 1
            yield row
        raise Refusal(
            "Row {row} of “{table}” opens a quotation mark that is never closed, so the file may be cut short. Close "
            "or remove it.",
            table=self.name,
            row=place + 1,
        )


def _cells(feature: QgsFeature) -> list[str]:
    """An empty cell is an empty string; one that the line does not have is NULL."""
    return [cell for cell in feature.attributes() if isinstance(cell, str)]


def require_even(table: str, header: list[str], rows: list[list[str]], first_row: int) -> None:
    """A separator may end every row, but a row with more cells than that has had one cut in two."""
    widths = {len(row) for row in rows if "".join(row).strip()}
    for place, row in enumerate(rows, first_row):
        spare = row[len(header) :]
        if "".join(spare).strip() or (spare and len(widths) > 1 and "".join(row).strip()):
            raise Refusal(
                "Row {row} of “{table}” has {count} cells ({cells}), but the header has {columns}. Put quotation marks "
                'round a cell that holds a comma, such as "0,5", or give the last column a name.',
                table=table,
                row=place,
                count=len(row),
                cells=" | ".join(row)[:80],
                columns=len(header),
            )
