"""Modules generated on demand, for users' formulas and expressions. This is the runtime's one door to `derive`."""

import hashlib
import importlib.util
import linecache
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

from halfmax.errors import InputError
from halfmax.kernel.cache import digest, load, save
from halfmax.kernel.contract import Expression
from halfmax.notation import right_side

_deriving = threading.RLock()


@cache
def _generator_digest() -> bytes:
    package = importlib.util.find_spec("halfmax.derive")
    assert package and package.origin
    sources = sorted(Path(package.origin).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


def generated_module(key: object, write: Callable[[], str]) -> ModuleType:
    """The module whose source `write` gives, which is kept in the user's cache under the repr of `key`.

    It runs from memory, so that it needs no file, and holds none that another process might replace.
    """
    name = "halfmax_formula_" + digest(_generator_digest(), key)
    with _deriving:
        if name not in sys.modules:
            if (stored := load(name)) is None:
                save(name, stored := write().encode())
            source, module, place = stored.decode(), ModuleType(name), f"<{name}>.py"
            linecache.cache[place] = len(source), None, source.splitlines(keepends=True), place
            exec(compile(source, place, "exec"), vars(module))
            sys.modules[name] = module
        return sys.modules[name]


def declaration(origin: str | dict[str, Any]) -> Any:
    """The declaration of a built-in model's name, of a formula's fields, or of a branch of either."""
    from halfmax.derive.catalogue import CATALOGUE
    from halfmax.derive.declaration import Declaration

    if isinstance(origin, str):
        return next(entry for entry in CATALOGUE if entry.name == origin)
    if "whole" in origin:
        return replace(declaration(origin["whole"]), branch=origin["branch"])
    return Declaration(**origin)


def model_module(fields: dict[str, Any]) -> ModuleType:
    def write() -> str:
        from halfmax.derive.emit import model_source

        return model_source(declaration(fields))

    return generated_module(fields, write)


def joint_declaration(origin: str | dict[str, Any]) -> Any:
    """The declaration of a ready-made joint model's name, or of its fields."""
    from halfmax.derive.dynamic_catalogue import ready_made
    from halfmax.derive.joint import JointDeclaration

    return ready_made(origin) if isinstance(origin, str) else JointDeclaration(**origin)


def joint_module(origin: str | dict[str, Any]) -> ModuleType:
    def write() -> str:
        from halfmax.derive.joint import joint_source

        return joint_source(joint_declaration(origin), budgeted=not isinstance(origin, str))

    return generated_module(("joint", origin), write)


def joint_quantity(origin: str | dict[str, Any], text: str, kind: Any = "expression") -> ModuleType:
    """`kind` is a `halfmax.derive.joint_quantity.Kind`."""

    def write() -> str:
        from halfmax.derive.joint_quantity import joint_quantity_source

        return joint_quantity_source(joint_declaration(origin), text, kind)

    return generated_module(("joint", origin, text, kind), write)


def expression(origin: str | dict[str, Any], text: str) -> Expression:
    def write() -> str:
        from halfmax.derive.emit import quantity_source

        return quantity_source(declaration(origin), text)

    found: Expression = generated_module((origin, text), write).EXPRESSION
    return found


def by_name(given: object, what: str) -> dict[str, str]:
    """Formulas by name, each as text."""
    if not isinstance(given, Mapping | None):
        raise InputError(f'Give `{what}` as a mapping of names to formulas, such as {{"A": "-k*A"}}.')
    return {
        str(name): right_side(str(own)) if isinstance(own, str | Real) else formula_text(own)
        for name, own in (given or {}).items()
    }


def formula_text(formula: object) -> str:
    """A SymPy expression as text, so that it takes the same checks as a typed one."""
    from halfmax.derive.parse import unparse

    return unparse(formula)
