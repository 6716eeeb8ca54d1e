"""What can be read from a formula's text without parsing it, which would load SymPy for one that is already derived."""

import re
from collections.abc import Mapping

from halfmax.errors import InputError

_VARIABLE = re.compile(r"(?<![\w.])(?!pi\b)[^\W\d]\w*\b(?!\s*\()")
_LEFT_SIDE = re.compile(r"\s*(?!(?:log\w*|ln|sqrt)\s*\()[^\W\d]\w*\s*(?:\([\w\s,]*\)\s*)?=(?!=)\s*")
_LIBRARY = re.compile(r"(?<![\w.])(?:np|numpy|math|(?:scipy\.)?special)\.(e\b)?")
_NAME = r"([^\W\d]\w*)"
# What the left side of an equation may be, and the field of a declaration that it fills.
_FORMS = {
    rf"d{_NAME}/dt": "states",
    rf"d/dt\({_NAME}\)": "states",
    rf"{_NAME}['′]": "states",
    rf"{_NAME}\(0\)": "initial",
    rf"a?lag\({_NAME}\)": "lag",
    rf"[Ff]\({_NAME}\)": "bioavailability",
    rf"{_NAME}:": "definitions",
    r"(.+)": "streams",
}


def equations(text: str) -> dict[str, dict[str, str]]:
    """By field and then by name, from equations with a semicolon or a line's end between them."""
    found: dict[str, dict[str, str]] = {}
    for line in filter(str.strip, text.replace("\n", ";").split(";")):
        left, _, formula = (part.strip() for part in line.partition("="))
        matches = (
            (field, re.fullmatch(form, left if field == "streams" else "".join(left.split())))
            for form, field in _FORMS.items()
        )
        field, name = next(((field, match[1]) for field, match in matches if match), ("", ""))
        if not (name and formula) or name in found.get(field, ()):
            raise InputError(f'Cannot read {line.strip()!r}. State each thing once, as in "C = A/V; dA/dt = -k*A".')
        if field == "streams" and not name.isidentifier() and (has_states(text) or re.search("/ *d|['′]", name)):
            raise InputError(
                f"Cannot read {left!r}. A left side is a name, or dA/dt, A(0), lag(A) or F(A) for a state A."
            )
        found.setdefault(field, {})[name] = formula
    return found


def has_states(text: str) -> bool:
    return bool(re.search(r"(?:/\s*dt\b[^=;\n]*|['′]\s*)=", text))


def right_side(text: str) -> str:
    """A formula as it was copied from Prism or from Python, without its `Y =` or `np.`."""
    if left := _LEFT_SIDE.match(text):
        text = text[left.end() :]
    return _LIBRARY.sub(lambda match: "exp(1)" if match[1] else "", text)


def variables(formula: str) -> list[str]:
    """In order of first appearance."""
    return list(dict.fromkeys(_VARIABLE.findall(right_side(formula))))


def renamed(formula: str, names: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda match: names.get(match[0], match[0]), formula)


def dose_name(formula: str) -> str:
    """x, or X in a formula that has only that."""
    names = variables(formula)
    return "X" if "X" in names and "x" not in names else "x"
