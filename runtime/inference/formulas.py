"""Modules generated on demand, for users' formulas and expressions. This is the runtime's one door to `derive`."""

import hashlib
import importlib.util
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from halfmax.kernel.compiler import cache_folder
from halfmax.kernel.contract import Expression

_deriving = threading.RLock()


@cache
def _generator_digest() -> bytes:
    package = importlib.util.find_spec("halfmax.derive")
    assert package and package.origin
    sources = sorted(Path(package.origin).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


def generated_module(key: object, write: Callable[[], str]) -> ModuleType:
    """The module that `write` gives, kept in the user's cache under the repr of `key`.

    Processes may race: each writes the same bytes to a file of its own and renames it into place.
    """
    name = "halfmax_formula_" + hashlib.sha256(_generator_digest() + repr(key).encode()).hexdigest()[:24]
    with _deriving:
        if name not in sys.modules:
            path = cache_folder() / "formulas" / f"{name}.py"
            if not path.exists():
                source = write()
                path.parent.mkdir(parents=True, exist_ok=True)
                with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
                    file.write(source)
                Path(file.name).replace(path)
            spec = importlib.util.spec_from_file_location(name, path)
            assert spec and spec.loader
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            sys.modules[name] = module
        return sys.modules[name]


def declaration(origin: str | dict[str, Any]) -> Any:
    """The declaration of a built-in model's name, or of a formula's fields."""
    from halfmax.derive.catalogue import CATALOGUE
    from halfmax.derive.declaration import Declaration

    if isinstance(origin, str):
        return next(entry for entry in CATALOGUE if entry.name == origin)
    return Declaration(**origin)


def model_module(fields: dict[str, Any]) -> ModuleType:
    def write() -> str:
        from halfmax.derive.emit import model_source

        return model_source(declaration(fields))

    return generated_module(fields, write)


def joint_module(fields: dict[str, Any]) -> ModuleType:
    def write() -> str:
        from halfmax.derive.joint import JointDeclaration, joint_source

        return joint_source(JointDeclaration(**fields))

    return generated_module(("joint", fields), write)


def expression(origin: str | dict[str, Any], text: str) -> Expression:
    def write() -> str:
        from halfmax.derive.emit import quantity_source

        return quantity_source(declaration(origin), text)

    found: Expression = generated_module((origin, text), write).EXPRESSION
    return found


def formula_text(formula: object) -> str:
    """A SymPy expression as text, so that it takes the same checks as a typed one."""
    from halfmax.derive.parse import unparse

    return unparse(formula)
