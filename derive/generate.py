"""Keep generated/ and the manual's table of models in step with the catalogue."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from halfmax.derive.catalogue import CATALOGUE
from halfmax.derive.declaration import Declaration
from halfmax.derive.dynamic_catalogue import DYNAMIC_CATALOGUE, RESPONSES
from halfmax.derive.emit import BANNER, model_source
from halfmax.derive.joint import joint_source
from halfmax.derive.joint_catalogue import JOINT_CATALOGUE
from halfmax.derive.likelihoods import NOISES
from halfmax.derive.noise_source import likelihood_source
from halfmax.errors import InputError

ROOT = Path(__file__).parent.parent
PAGE = "docs/models.md"
TABLE_START, TABLE_END = "<!-- `halfmax generate` writes this table. -->", "<!-- End of the table. -->"


def module_name(name: str, kind: str = "model") -> str:
    return f"{kind}_" + re.sub(r"\W", "_", name.lower())


def sources(catalogue: Iterable[Declaration]) -> dict[str, str]:
    """The text of every file that belongs in the folder."""
    files: dict[str, str] = {}
    index, aliases = [], []
    for declaration in catalogue:
        name = module_name(declaration.name)
        if f"{name}.py" in files:
            raise InputError(f"Two models are called {declaration.name!r}. Rename one.")
        files[f"{name}.py"] = model_source(declaration, budgeted=False)
        index.append(f"    {declaration.name!r}: {name!r},")
        aliases += [f"    {alias!r}: {declaration.name!r}," for alias in declaration.aliases]
    summary = '"""The built-in models: one module each, mathematics only."""'
    tables = ["MODULES: dict[str, str] = {", *index, "}", "ALIASES: dict[str, str] = {", *aliases, "}"]
    noises = {noise.name: module_name(noise.name, "noise") for noise in NOISES}
    files |= {f"{noises[noise.name]}.py": likelihood_source(noise) for noise in NOISES}
    tables += ["NOISES: dict[str, str] = {", *(f"    {k!r}: {v!r}," for k, v in noises.items()), "}"]
    ready = (*JOINT_CATALOGUE, *DYNAMIC_CATALOGUE)
    joints = {joint.name: module_name(joint.name, "joint") for joint in ready}
    files |= {f"{joints[joint.name]}.py": joint_source(joint, budgeted=False) for joint in ready}
    tables += ["JOINT_MODULES: dict[str, str] = {", *(f"    {k!r}: {v!r}," for k, v in joints.items()), "}"]
    tables += ["RESPONSES: dict[str, str] = {", *(f"    {k!r}: {v.description!r}," for k, v in RESPONSES.items()), "}"]
    return files | {"__init__.py": "\n".join([BANNER, summary, "", *tables, ""])}


def _table_row(declaration: Declaration) -> str:
    def joined(parts: Iterable[str], separator: str = "; ") -> str:
        return separator.join(filter(None, parts))

    left = "log10(y)" if declaration.log_response else "y"
    domains = [
        f"{', '.join(declaration.positive)} > 0" if declaration.positive else "",
        *(f"0 ≤ {name} ≤ 1" for name in declaration.fractions),
        " ≤ ".join(declaration.ordered),
    ]
    cells = [
        joined((f"`{name}`" for name in (declaration.name, *declaration.aliases)), ", "),
        declaration.description,
        f"`{left} = {declaration.formula}`" if declaration.formula else "",
        joined(f"{name}: {meaning}" for name, meaning in declaration.meanings.items()),
        joined(domains),
    ]
    return f"| {' | '.join(cells)} |"


def with_table(page: str, catalogue: Iterable[Declaration]) -> str:
    """The manual's page, with a table of each field's models between its markers."""
    before, start, rest = page.partition(TABLE_START)
    _, end, after = rest.partition(TABLE_END)
    if not (start and end):
        raise InputError(f"{PAGE} has lost the markers of its table. Put back {TABLE_START} and {TABLE_END}.")
    lines, head = [], ["| Model | What it is | Equation | Parameters | Constraints |", "|---|---|---|---|---|"]
    for field, models in groupby(catalogue, key=lambda declaration: declaration.field_of_use):
        lines += ["", f"## {field or 'Other'}", "", *head, *map(_table_row, models)]
    return "\n".join([before + start, *lines, "", end + after])


def generate(root: Path = ROOT, catalogue: Sequence[Declaration] = CATALOGUE, check: bool = False) -> list[str]:
    """Write what differs and remove orphans, or with `check` only look. Returns a line for each difference."""
    wanted = {root / "generated" / name: text for name, text in sources(catalogue).items()}
    if (page := root / PAGE).exists():  # an installed package has no manual
        wanted[page] = with_table(page.read_text(encoding="utf-8"), catalogue)
    differences = []
    for path, text in wanted.items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            differences.append(f"{path.name} is {'out of date' if path.exists() else 'missing'}")
            if not check:
                path.write_text(text, encoding="utf-8", newline="\n")
    for path in sorted((root / "generated").glob("*.py")):
        if path not in wanted:
            differences.append(f"{path.name} has no declaration")
            if not check:
                path.unlink()
    return differences
