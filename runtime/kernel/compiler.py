"""Compilation with Numba, into halfmax's own cache.

Numba's cache misses a change to a callee in another file, cannot recover from a damaged file, and falls back to
folders that no upgrade clears.
"""

import linecache
import pickle
import threading
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from halfmax.kernel import cache
from halfmax.kernel.pipeline import OPTIONS, Function, Pipeline


class _Stored(NullCache):  # type: ignore[misc]
    """What Numba asks for one function's compiled code: a file for each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        linecache.checkcache(function.__code__.co_filename)
        self.source = linecache.getlines(function.__code__.co_filename)  # now, since the file may be edited later

    def _name(self, signature: Any, codegen: Any) -> str:
        function = self.function
        closure = dumps([cell.cell_contents for cell in function.__closure__ or ()])
        place = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        return f"{function.__name__}-{cache.digest(place, self.source, closure, str(signature), codegen.magic_tuple())}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        content = cache.load(self._name(signature, context.codegen()))
        return None if content is None else CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses that hold in this process alone
            cache.save(self._name(signature, compiled.codegen), dumps(compiled._reduce()))


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, allocates nothing and is cached on disk."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, pipeline_class=Pipeline, **OPTIONS)(function)
    compiled._cache = _Stored(function)
    return cast(Function, compiled)


_callbacks: dict[Callable[..., Any], Any] = {}
_compiling = threading.Lock()


def address(function: Callable[..., Any], signature: Any) -> int:
    """Compile a function on its own, so that code compiled earlier can call it by address."""
    if function not in _callbacks:
        with _compiling:
            if function not in _callbacks:
                callback = CFunc(function, (signature.args, signature.return_type), {}, dict(OPTIONS), Pipeline)
                callback._cache = _Stored(function)
                callback.compile()
                _callbacks[function] = callback
    return int(_callbacks[function].address)
