"""The demo's reports, in headless Chromium."""

import html
import json
import os
import re
import shutil

import pytest
from product import succeed

WATCH = """<script>
const seen = {errors: [], sorted: 0, unsorted: []};
addEventListener("error", (event) => seen.errors.push(event.message ?? event.target.outerHTML.slice(0, 80)), true);
addEventListener("load", () => {
  for (const table of document.querySelectorAll("table.sortable")) {
    table.querySelectorAll("th[scope]").forEach((header, column) => {
      for (const sign of [1, -1]) {
        header.click();
        const values = [...table.tBodies[0].rows].map((row) => parseFloat(row.cells[column].dataset.value));
        const numbers = values.filter(Number.isFinite);
        if (numbers.some((value, row) => sign * (value - numbers[row - 1]) < 0)) seen.unsorted.push(header.textContent);
        else if (new Set(numbers).size > 1) seen.sorted += 1;
      }
    });
  }
  seen.requests = performance.getEntriesByType("resource").map((entry) => entry.name);
  seen.pictures = [...document.images].map((image) => image.naturalWidth);
  document.documentElement.textContent = "SEEN" + JSON.stringify(seen) + "SEEN";
});
</script>"""
OPTIONS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync "
    "--disable-component-update --dump-dom"
)


def opened(report, folder):
    page = folder / "page.html"
    page.write_text(report.read_text("utf-8").replace("<title>", WATCH + "<title>", 1), encoding="utf-8")
    options = [*OPTIONS.split(), "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder / 'browser'}"]
    document = succeed("chromium", *options, *["--no-sandbox"] * (os.geteuid() == 0), page.as_uri())
    return json.loads(html.unescape(re.search("SEEN({.*})SEEN", document)[1]))


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_reports_work_offline_and_their_tables_sort(demo, tmp_path):
    reports = sorted(demo.rglob("*.html"))
    assert len(reports) >= 8
    for report in reports:
        assert not re.search(r'(?:src|href)="(?!data:|#)|url\(|@import', report.read_text("utf-8")), report
        seen = opened(report, tmp_path)
        assert (seen["errors"], seen["requests"], seen["unsorted"]) == ([], [], []), report
        assert seen["sorted"] and seen["pictures"] and all(seen["pictures"]), report
