"""Which parameters vary among the subjects, and which of those are correlated."""

from collections.abc import Iterable
from typing import TypeAlias

from halfmax.errors import InputError

MOST_EFFECTS = 12
Random: TypeAlias = str | Iterable[str | Iterable[str]]
Blocks: TypeAlias = tuple[tuple[str, ...], ...]

_EXAMPLE = 'such as ["CL", "V"], or "ka, CL+V" for an effect of its own and a correlated pair'


def _split(text: str, mark: str) -> list[str]:
    return [part.strip() for part in text.split(mark) if part.strip()]


def blocks_of(random: Random) -> Blocks:
    """Effects within a block are correlated. A block is a list of names, or names with + between them."""
    try:
        blocks = [
            tuple(block)
            for own in ([random] if isinstance(random, str) else random)
            for block in ([_split(text, "+") for text in _split(own, ",")] if isinstance(own, str) else [own])
        ]
    except TypeError:
        raise InputError(f"`random` lists parameters' names, {_EXAMPLE}.") from None
    names = [str(name) for block in blocks for name in block]
    if not names:
        raise InputError(f"Say which parameters vary among the subjects with `random`, {_EXAMPLE}.")
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"`random` has {name} twice. Name each parameter once.")
    if len(names) > MOST_EFFECTS:
        raise InputError(f"A population can have {MOST_EFFECTS} random effects, not {len(names)}. Leave some out.")
    return tuple(tuple(map(str, block)) for block in blocks if block)


def omega_name(name: str) -> str:
    return f"omega[{name}]"


def correlation_name(first: str, second: str) -> str:
    return f"corr[{first},{second}]"
