"""Units: which of them measure the same thing, and how they compare in size."""

import math
import re
import unicodedata
from fractions import Fraction
from functools import lru_cache

import numpy as np

from halfmax.errors import InputError
from halfmax.kernel.contract import Array

_POWERS = {"k": 3, "": 0, "d": -1, "c": -2, "m": -3, "u": -6, "μ": -6, "mc": -6, "n": -9, "p": -12, "f": -15}
_POWERS |= {"milli": -3, "micro": -6, "nano": -9, "pico": -12, "femto": -15}
_PREFIXED = re.compile(rf"({'|'.join(_POWERS)})(molar|mol|m|g|l|iu|u|gy)")
_SECONDS = {"s|sec|seconds?": 1, "mins?|minutes?": 60, "h|hrs?|hours?": 3600, "d|days?": 86_400}
TIME, _MOLAR = "s", "mol/l"


def unit_named(unit: object) -> str:
    if not (isinstance(unit, str) and unit.strip()):
        raise InputError(f"`dose_unit` must be a unit such as nM, not {unit!r}.")
    return unit.strip()


@lru_cache(maxsize=1024)
def measure(unit: str) -> tuple[str, Fraction]:
    """What a unit measures, and its size: µg/mL is a thousandth of "g/l". An unknown one measures only itself."""
    written = unicodedata.normalize("NFKC", unit).replace(" ", "")
    # Letter case is ignored except where it tells molar from metres, and mega from milli.
    if written in ("m", "mm", "Mm", "MM", "MU", "MIU"):
        return written, Fraction(1)
    kinds, size = list[str](), Fraction(1)
    for term in written.casefold().split("/"):
        kind, own = term, Fraction(1)
        if match := _PREFIXED.fullmatch(term):
            kind, own = _MOLAR if match[2] in ("m", "molar") else match[2], Fraction(10) ** _POWERS[match[1]]
        for names, seconds in _SECONDS.items():
            if re.fullmatch(names, term):
                kind, own = TIME, Fraction(seconds)
        size = size / own if kinds else own
        kinds.append(kind)
    return "/".join(kinds), size


def molarity(unit: str | None) -> float:
    """Moles a litre in one of this unit, or NaN if it is not a molar concentration."""
    kind, size = measure(unit or "")
    return float(size) if kind == _MOLAR else math.nan


def negative_log(moles: Array | float, dose: Array) -> Array:
    """A p-potency, for doses whose unit has this molarity."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(-np.log10(dose) - np.log10(moles))
