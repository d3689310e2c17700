"""`make demo`: each method through `qgis_process`. A module here has `run(folder)`."""

import json
import subprocess
import sys
from pathlib import Path


def process(algorithm: str, **parameters: object) -> dict[str, object]:
    """Run one algorithm, and say where its results are."""
    print(f"\nqgis_process run terrasift:{algorithm}", flush=True)
    inputs = json.dumps({"inputs": parameters}, default=str)
    command = ["qgis_process", "run", f"terrasift:{algorithm}", "-"]
    done = subprocess.run(command, input=inputs, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr or done.stdout)
    results = json.loads(done.stdout)["results"]
    for name, value in results.items():
        print(f"  {name}: {value:,.6g}" if isinstance(value, float) else f"  {name}: {value}")
    return results


def subfolder(folder: Path, name: str) -> Path:
    (folder / name).mkdir(parents=True, exist_ok=True)
    return folder / name
