"""Compilation with Numba, cached where neither an upgrade nor a read-only install can go wrong.

Numba's own cache misses a change to a callee in another file, so the cache folder is named after a digest
of every source file that compiled code can call.
"""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fast-math would delete the tests for NaN and infinity.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_configuring = threading.RLock()


@cache
def cache_folder() -> Path:
    """Where this version of halfmax keeps compiled code and the modules made from users' formulas."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(
        path for part in ("kernel", "solver", "joint/compiled") for path in package.glob(f"{part}/*.py")
    ):
        digest.update(path.read_bytes())
    root = os.environ.get("HALFMAX_CACHE_DIR") or platformdirs.user_cache_dir("halfmax")
    return Path(root, digest.hexdigest()[:16])


@contextmanager
def _caching(function: Callable[..., Any]) -> Iterator[None]:
    """Numba reads its cache folder when a function is decorated, so other packages are left alone."""
    source = hashlib.sha256(Path(function.__code__.co_filename).read_bytes()).hexdigest()[:12]
    with _configuring:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder() / source)
        try:
            yield
        finally:
            numba.config.CACHE_DIR = theirs


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, allocates nothing and is cached on disk."""
    with _caching(function):
        return cast(Function, numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function))


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    compiled = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **OPTIONS)
    return cast(Function, compiled(function))


def interpreted(function: Function) -> Function:
    """The Python behind a compiled function, to run on NumPy arrays."""
    return cast(Function, cast(Any, function).py_func)


_callbacks: dict[Callable[..., Any], Any] = {}


def address(function: Callable[..., Any], signature: Any) -> int:
    """Compile a function on its own, so that code compiled earlier can call it by address."""
    if function not in _callbacks:
        with _caching(function):
            if function not in _callbacks:
                _callbacks[function] = numba.cfunc(signature, cache=True, **OPTIONS)(function)
    return int(_callbacks[function].address)
