"""Keep generated/ in step with the catalogue."""

import re
from collections.abc import Iterable
from pathlib import Path

from halfmax.derive.catalogue import CATALOGUE
from halfmax.derive.declaration import Declaration
from halfmax.derive.emit import BANNER, model_source
from halfmax.errors import InputError

FOLDER = Path(__file__).parent.parent / "generated"


def module_name(model: str) -> str:
    return "model_" + re.sub(r"\W", "_", model.lower())


def sources(catalogue: Iterable[Declaration]) -> dict[str, str]:
    """The text of every file that belongs in the folder."""
    files: dict[str, str] = {}
    index, aliases = [], []
    for declaration in catalogue:
        name = module_name(declaration.name)
        if f"{name}.py" in files:
            raise InputError(f"Two models are called {declaration.name!r}. Rename one.")
        files[f"{name}.py"] = model_source(declaration)
        index.append(f"    {declaration.name!r}: {name!r},")
        aliases += [f"    {alias!r}: {declaration.name!r}," for alias in declaration.aliases]
    summary = '"""The built-in models: one module each, mathematics only."""'
    tables = ["MODULES: dict[str, str] = {", *index, "}", "ALIASES: dict[str, str] = {", *aliases, "}"]
    return files | {"__init__.py": "\n".join([BANNER, summary, "", *tables, ""])}


def generate(folder: Path = FOLDER, catalogue: Iterable[Declaration] = CATALOGUE, check: bool = False) -> list[str]:
    """Write what differs and remove orphans, or with `check` only look. Returns a line for each difference."""
    wanted = sources(catalogue)
    differences = []
    for name, text in wanted.items():
        path = folder / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            differences.append(f"{name} is {'out of date' if path.exists() else 'missing'}")
            if not check:
                path.write_text(text, encoding="utf-8", newline="\n")
    for path in sorted(folder.glob("*.py")):
        if path.name not in wanted:
            differences.append(f"{path.name} has no declaration")
            if not check:
                path.unlink()
    return differences
