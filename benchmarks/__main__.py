"""Run the named benchmarks, or all of them, each in a process of its own."""

import argparse
import importlib
import re
import subprocess
import sys
from pathlib import Path

from .harness import Missing, fair_environment

FOLDER = Path(__file__).parent


def available() -> list[str]:
    """The modules that define `main()`. They are read, not imported, because their peers may be missing."""
    modules = sorted(FOLDER.glob("[!_]*.py"))
    return [path.stem for path in modules if re.search(r"^def main\(", path.read_text("utf-8"), re.MULTILINE)]


def run_here(name: str) -> None:
    sys.argv = [name]  # a benchmark may have options of its own
    try:
        importlib.import_module(f".{name}", __package__).main()
    except ModuleNotFoundError as error:
        sys.exit(f"{name}: {error}. Install the peers: scripts/run pip install -r benchmarks/requirements.txt")
    except Missing as error:
        sys.exit(f"{name}: {error}")


def run_apart(name: str) -> bool:
    print(f"\n## {name}\n", flush=True)
    command = [sys.executable, "-m", __package__, "--here", name]
    return subprocess.run(command, env=fair_environment()).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(available()))
    parser.add_argument("--here", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(available()):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}; choose from {', '.join(available())}")
    if arguments.here:
        run_here(arguments.here)
    elif failed := [name for name in arguments.names or available() if not run_apart(name)]:
        sys.exit(f"\nDid not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main()
