"""Build environment.yml with py-rattler, on a machine that has no conda.

Usage: environment.py PREFIX [QGIS_VERSION]. Writes PREFIX/activate.sh when the environment is whole.
"""

from __future__ import annotations

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import rattler
import yaml
from rattler.shell import ActivationVariables, PathModificationBehavior, Shell, activate

SPECIFICATION = Path(__file__).parents[1] / "environment.yml"


async def build(prefix: Path, qgis: str | None) -> None:
    wanted = yaml.safe_load(SPECIFICATION.read_text(encoding="utf-8"))
    *conda, pip = wanted["dependencies"]
    if qgis:  # with whichever Python that version was built for
        conda = [f"qgis={qgis}", *(name for name in conda if not name.startswith(("qgis=", "python=")))]
    records = await rattler.solve(wanted["channels"], conda, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())
    subprocess.run([prefix / "bin" / "python", "-m", "pip", "install", "--quiet", *pip["pip"]], check=True)
    os.environ["PATH"] = ""  # or today's would be written into the script
    variables = ActivationVariables(path_modification_behavior=PathModificationBehavior.Prepend)
    (prefix / "activate.sh").write_text(activate(prefix, variables, Shell.bash).script, encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(build(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None))
