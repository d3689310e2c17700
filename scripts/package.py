"""`make package`: a wheel, and a ZIP of the same files for QGIS's plugin manager."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
BESIDE_THE_CODE = "LICENSE", "README.md", "README.zh-CN.md", "CHANGELOG.md", "CITATION.cff"


def build_wheel(folder: Path) -> Path:
    """By way of a source archive, so that nothing stale from an earlier build gets in."""
    with tempfile.TemporaryDirectory() as built:
        command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", built, str(CHECKOUT)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=built)
        return Path(shutil.copy(next(Path(built).glob("*.whl")), folder))


def build_zip(wheel: Path, contacts: dict[str, str]) -> Path:
    path = wheel.with_name("-".join(wheel.name.split("-")[:2]) + ".zip")
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as plugin:
        for name in source.namelist():
            content = source.read(name)
            if name == "terrasift/metadata.txt":
                content += "".join(f"{key}={value}\n" for key, value in contacts.items()).encode()
            if name.startswith("terrasift/"):
                plugin.writestr(name, content)
        for name in BESIDE_THE_CODE:
            plugin.write(CHECKOUT / name, f"terrasift/{name}")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="make package")
    parser.add_argument("--folder", type=Path, default=CHECKOUT / "dist")
    parser.add_argument("--repository", help="the web address where you publish this code")
    parser.add_argument("--email", help="the uploader's address")
    given = parser.parse_args()
    contacts = {"email": given.email} if given.email else {}
    if given.repository:
        contacts |= {"repository": given.repository, "homepage": given.repository}
        contacts["tracker"] = given.repository.rstrip("/") + "/issues"
    given.folder.mkdir(parents=True, exist_ok=True)
    wheel = build_wheel(given.folder.resolve())
    print(wheel, build_zip(wheel, contacts), sep="\n")
    if not (given.email and given.repository):
        print("The ZIP installs as it is. To upload it to the QGIS plugin repository, add REPOSITORY=… and EMAIL=….")


if __name__ == "__main__":
    main()
