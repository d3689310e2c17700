"""The one way to compile with numba: `@kernel`.

numba's own `cache=True` returns old numbers after a called kernel in another file changes, fails once the package is
imported under another name, and raises where nothing is writable. This cache is keyed on the package name and on every
source that a kernel can reach, and treats a missing, damaged or unwritable file as "compile again".
"""

import contextlib
import functools
import gzip
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from numba.extending import is_jitted
from numba.misc.appdirs import user_cache_dir

from .progress import compiling

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything but the no-NaN and no-infinity promises, which real rasters break.
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: bool = False, inline: bool = False) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, fastmath: bool = False, inline: bool = False) -> Any:
    """Compile on first use, releasing the GIL. `fastmath` lets sums be reordered, and so vectorised."""

    def decorate(plain: Function) -> Function:
        dispatcher = numba.njit(
            nogil=True,
            error_model="numpy",
            fastmath=FAST_MATH if fastmath else False,
            inline="always" if inline else "never",
            # Left as a call, it would sum in one order when freshly compiled and in another when read from the cache.
            forceinline=fastmath,
        )(plain)
        dispatcher._cache = _Cache(plain)
        return cast(Function, dispatcher)

    return decorate(function) if function else decorate


def cache_folder() -> Path:
    return Path(os.environ.get("TERRASIFT_CACHE") or user_cache_dir("terrasift", False))


class _Cache(caching.NullCache):
    """One gzip file for each signature: its checksum shows damage, and two runs at once share no index."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, sig: object, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # all that finished code needs; numba would load its whole compiler here
        try:
            stored = serialize.loads(gzip.decompress(self._path(sig, target_context.codegen()).read_bytes()))
            return compiler.CompileResult._rebuild(target_context, *stored)
        except Exception:  # whatever is wrong with the file, compiling cures it
            compiling()
            return None

    def save_overload(self, sig: object, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses of this process
            return
        path = self._path(sig, result.codegen)
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            path.write_bytes(gzip.compress(serialize.dumps(result._reduce()), 1))

    def _path(self, sig: object, codegen: Any) -> Path:
        function = self._function
        sources = [_digest(folder) for folder in sorted(_reachable_folders(function.__globals__, set()))]
        key = (function.__module__, sources, sig, codegen.magic_tuple(), numba.__version__, sys.version)
        return cache_folder() / f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.gz"


def _reachable_folders(namespace: dict[str, Any], seen: set[str]) -> set[Path]:
    """The folder of a module, and of each module whose kernels it imports by name."""
    seen.add(namespace["__file__"])
    folders = {Path(__file__).parent, Path(namespace["__file__"]).parent}
    for value in list(namespace.values()):
        if is_jitted(value) and value.py_func.__globals__["__file__"] not in seen:
            folders |= _reachable_folders(value.py_func.__globals__, seen)
    return folders


@functools.cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()
