"""Numba's compiler, cut down to what compiled code here needs. That is most of what a first run waits for.

By default Numba optimises every function and makes machine code of it, and then does so again in each of its callers.
An `inner` function is only translated, so that LLVM works once, on the function that Python calls.
"""

import gc
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from numba import types
from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fast-math would delete the tests for NaN and infinity.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}

_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Passes(PassManager):  # type: ignore[misc]
    _ENFORCING = False  # which would work out every variable's lifetime again after each pass


class _Optimised(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Optimised only as a whole, once all that it calls is linked in."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.callees: list[Any] = []  # what it knows by a symbol, each as a function that links it and its arguments

    def add_ir_module(self, module: Any) -> None:
        # Loops are short, and those over lanes are vectorised already. Unrolling costs time, to compile and to run.
        for function in module.functions:
            if not function.is_declaration:
                function.attributes.add("optsize")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)


class _Translated(_Optimised):
    """LLVM's instructions, to be linked into a caller as they are."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Without the passes for closures, generators, exceptions, array expressions and reference counts."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """Numba makes millions of objects that last, and looking through them for garbage takes a tenth of the time."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()

    def define_pipelines(self) -> list[Any]:
        state, passes = self.state, _Passes("halfmax")
        kind = _Translated if state.flags.forceinline else _Optimised
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        for own in _PASSES:
            passes.add_pass(own)
        passes.finalize()
        return [passes]


@cache
def _translated(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, {**OPTIONS, "nopython": True, "forceinline": True})
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    typing, target = cpu_target.typing_context, cpu_target.target_context
    return Pipeline(typing, target, None, arguments, None, flags, {}).compile_extra(function)


def teach(function: Callable[..., Any], typer: Callable[..., Any], lower: Callable[..., Any]) -> None:
    """Teach Numba `function`: `typer` maps argument types to a signature or None, and `lower` writes the IR."""
    known = set()

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function
        metadata = {"target": "cpu"}  # noqa: RUF012 - so that it is tried before all that Numba has for an operator

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            found = None if keywords else typer(*arguments)
            if found is not None and found.args not in known:
                known.add(found.args)
                lower_builtin(function, *found.args)(lower)
            return found

    infer_global(function, types.Function(Template))


def compile_as(function: Function, body: Callable[..., Any]) -> Function:
    """In compiled code, a call of `function` is replaced by `body`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = _translated(body, tuple(signature.args))
        context.add_linking_libs([found.library])
        for callee in found.library.callees:
            context.active_code_library.callees.append(callee)
        return context.call_internal(builder, found.fndesc, signature, values)

    teach(function, lambda *kinds: _translated(body, tuple(map(types.unliteral, kinds))).signature, lower)
    return function


def inner(function: Function) -> Function:
    """Let compiled code call a function. For Python it stays as it is."""
    return compile_as(function, function)
