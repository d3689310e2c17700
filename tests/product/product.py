"""What the tests of the shipped product share."""

import fcntl
import json
import os
import re
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def once(tmp_path_factory, name, make):
    """A folder that one of the test processes fills, and all of them use."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    folder, done = root / name, root / f"{name}.done"
    with (root / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            folder.mkdir(exist_ok=True)
            make(folder)
            done.touch()
    return folder


def succeed(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def as_developer(*command, **options):
    """In the checkout's own profile, which pytest-qgis hides."""
    environment = {name: value for name, value in os.environ.items() if name != "QGIS_OPTIONS_PATH"}
    return succeed(CHECKOUT / "scripts" / "run", *command, env=environment, **options)


def fresh_profile(folder):
    """The environment of a QGIS that knows nothing of the checkout, and its plugin folder."""
    environment = {name: value for name, value in os.environ.items() if name != "QGIS_PLUGINPATH"}
    paths = [path for path in os.environ["PYTHONPATH"].split(os.pathsep) if path != os.environ["QGIS_PLUGINPATH"]]
    environment |= {"PYTHONPATH": os.pathsep.join(paths), "QGIS_CUSTOM_CONFIG_PATH": str(folder)}
    environment.pop("QGIS_OPTIONS_PATH", None)
    return environment, folder / "profiles" / "default" / "python" / "plugins"


def qgis_process(algorithm, inputs, **options):
    request = json.dumps({"inputs": inputs}, default=str)
    return json.loads(succeed("qgis_process", "run", f"terrasift:{algorithm}", "-", input=request, **options))[
        "results"
    ]


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
