"""What can be read from a formula's text without parsing it, which would load SymPy for one that is already derived."""

import re
from collections.abc import Mapping

_VARIABLE = re.compile(r"(?<![\w.])(?!pi\b)[^\W\d]\w*\b(?!\s*\()")
_LEFT_SIDE = re.compile(r"\s*(?!(?:log\w*|ln|sqrt)\s*\()[^\W\d]\w*\s*(?:\([\w\s,]*\)\s*)?=(?!=)\s*")
_LIBRARY = re.compile(r"(?<![\w.])(?:np|numpy|math|(?:scipy\.)?special)\.(e\b)?")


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
