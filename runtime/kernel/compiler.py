"""Compilation with Numba, into halfmax's own cache.

Numba's cache misses a change to a callee in another file, cannot recover from a damaged file, and falls back to
folders that no upgrade clears.
"""

import linecache
import pickle
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any, cast

import numba
from llvmlite.binding import add_symbol
from numba.core import cgutils
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from halfmax.kernel import cache
from halfmax.kernel.pipeline import OPTIONS, Function, Pipeline, teach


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
        if (content := cache.load(self._name(signature, context.codegen()))) is None:
            return None
        callees, compiled = pickle.loads(content)
        for link, *callee in callees:
            link(*callee)
        return CompileResult._rebuild(context, *compiled)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses that hold in this process alone
            content = dumps((compiled.library.callees, compiled._reduce()))
            cache.save(self._name(signature, compiled.codegen), content)


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, allocates nothing and is cached on disk."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, pipeline_class=Pipeline, **OPTIONS)(function)
    compiled._cache = _Stored(function)
    return cast(Function, compiled)


def _link(module: str, name: str, kinds: tuple[Any, ...]) -> tuple[str, Any]:
    """Compile or load an entry. Returns a symbol for it that is the same in every process, and its signature."""
    function, symbol = getattr(import_module(module), name), f"halfmax_{name}_{cache.digest(module, str(kinds))}"
    function.compile(kinds)
    found = function.overloads[kinds]
    add_symbol(symbol, found.library.get_pointer_to_function(found.fndesc.llvm_func_name))
    return symbol, found.signature


def linked(function: Function) -> Function:
    """An `entry` for another to call. It keeps its own machine code, and so is not compiled a second time."""
    place = function.__module__, function.__name__

    def stand_in(*arguments: Any) -> Any:
        return function(*arguments)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.active_code_library.callees.append((_link, *place, signature.args))
        convention, types = context.call_conv, (signature.return_type, signature.args)
        symbol = _link(*place, signature.args)[0]
        callee = cgutils.get_or_insert_function(builder.module, convention.get_function_type(*types), symbol)
        status, result = convention.call_function(builder, callee, *types, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    teach(stand_in, lambda *kinds: _link(*place, kinds)[1], lower)
    return cast(Function, stand_in)


def _link_record(module: str, name: str) -> tuple[str, Any]:
    records, symbol = getattr(import_module(module), name)(), f"halfmax_{name}_{cache.digest(module)}"
    add_symbol(symbol, records.ctypes.data)
    return symbol, numba.from_dtype(records.dtype)


def linked_record(records: Callable[[], Any], module: str, name: str) -> Callable[[], Any]:
    """`records` gives an array of one record that lives as long as the process, and is called `name` in the module.

    Compiled code that calls it gets that record, by a symbol, so that the record may hold this process's addresses.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.active_code_library.callees.append((_link_record, module, name))
        symbol, kind = _link_record(module, name)[0], context.get_value_type(signature.return_type).pointee
        return builder.module.globals.get(symbol) or cgutils.add_global_variable(builder.module, kind, symbol)

    teach(records, lambda: _link_record(module, name)[1](), lower)
    return records


_callbacks: dict[Callable[..., Any], Any] = {}
_compiling = threading.RLock()  # a kernel of a system compiles those that it calls


def address(function: Callable[..., Any], signature: Any) -> int:
    """Compile a function on its own, so that code compiled earlier can call it by address."""
    if function not in _callbacks:
        with _compiling:
            if function not in _callbacks:
                options = OPTIONS | {"forceinline": False}  # which it would inherit from an `inner` function that asks
                callback = CFunc(function, (signature.args, signature.return_type), {}, options, Pipeline)
                callback._cache = _Stored(function)
                callback.compile()
                _callbacks[function] = callback
    return int(_callbacks[function].address)
