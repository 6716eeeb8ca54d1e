"""Weights by the rules of plate software, which take them from the observed responses."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from halfmax.errors import InputError
from halfmax.kernel.contract import Array

# Where points are unusable, the values to quote, and what to say.
Suspect = tuple[NDArray[np.bool_], Array, str]

_SPELLINGS = {
    "1/y": r"1/y|y\^-1",
    "1/y^2": r"1/(y\^?2|y\*?y)|y\^-2",
    "1/SD^2": r"1/((sd|s|std|stdev|stddev)\^?2|var|variance)",
}
_REMEDY = 'Use other weights, or noise="combined"'


def rule_named(text: str) -> str | None:
    """The rule that `text` spells, such as "1/y^2" for "1/Y²" or "1 / y**2"."""
    plain = re.sub(r"[\s()]", "", unicodedata.normalize("NFKC", text).casefold()).replace("**", "^")
    return next((rule for rule, spelling in _SPELLINGS.items() if re.fullmatch(spelling, plain)), None)


def _replicate_variance(x: Array, y: Array) -> Array:
    """At each point, the sample variance of the responses at its inputs. NaN where there is only one."""
    order = np.lexsort(x.transpose(1, 0, 2)[::-1])
    ranked = np.take_along_axis(x, order[:, None], axis=2)
    group = np.zeros_like(order)
    np.put_along_axis(group, order[:, 1:], (ranked[..., 1:] != ranked[..., :-1]).any(1).cumsum(1), axis=1)
    group = group + y.shape[1] * np.arange(len(y))[:, None]
    present = ~np.isnan(y)

    def totals(terms: Array) -> Array:
        return np.asarray(np.bincount(group[present], terms[present], y.size)[group])

    # Measured from one of their own, equal replicates have a variance of exactly 0.
    origin = np.zeros(y.size)
    origin[group[present]] = y[present]
    count, offset = totals(np.ones(y.shape)), y - origin[group]
    return totals((offset - totals(offset) / count) ** 2) / (count - 1)


def by_rule(text: str, x: Array, y: Array, log_response: bool) -> tuple[str, Array, list[Suspect]]:
    """The rule's name, its weights, and the points at which it has none. `x` is (curves or 1, inputs, points)."""
    rule = rule_named(text)
    if rule is None:
        raise InputError(f"Unknown weights {text!r}. Use {', '.join(_SPELLINGS)}, or give a number for each point.")
    if log_response and rule != "1/SD^2":
        raise InputError(f"This model fits log y, which allows for growing noise. Leave out the weights {rule}.")
    with np.errstate(all="ignore"):
        if rule == "1/SD^2":
            variance, dose = _replicate_variance(x, np.log10(y) if log_response else y), x[:, 0] + np.zeros(y.shape)
            undefined = [
                (np.isnan(variance), dose, "the weight 1/SD^2 is undefined, as dose {} has no replicate"),
                (variance == 0, dose, "the weight 1/SD^2 is undefined, as the replicates at dose {} are equal"),
            ]
        else:
            variance = y if rule == "1/y" else y * y
            undefined = [(variance <= 0, y, f"the weight {rule} is undefined for the response {{}}")]
        weight = 1 / np.where((variance > 0) & (variance < np.inf), variance, 1.0)
    return rule, weight, [(wrong, values, f"{problem}. {_REMEDY}") for wrong, values, problem in undefined]
