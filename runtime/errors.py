"""The errors that halfmax raises for a user's mistake. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Data, a name or an option that cannot be used."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """An error for a misspelt name, which suggests the nearest known one."""
    by_folded = {option.casefold(): option for option in known}
    near = get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean {by_folded[near[0]]!r}?" if near else ""
    choices = ", ".join(repr(option) if "," in option else option for option in by_folded.values())
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {choices}.")


def check_whole(value: object, name: str, least: int, most: int) -> int:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise InputError(f"`{name}` must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)
