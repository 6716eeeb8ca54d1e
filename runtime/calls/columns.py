"""Calls as the leading columns of a table."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from halfmax.calls.activity import VERDICTS
from halfmax.calls.decision import POTENCY, Calls, Facts
from halfmax.calls.quote import QUALIFIERS, Quote, reversed_scale
from halfmax.kernel.contract import Array
from halfmax.units import molarity, negative_log


def _words(vocabulary: np.ndarray, codes: np.ndarray) -> pl.Series:
    return pl.Series(vocabulary.tolist()).gather(codes)


def molarities(units: pl.Series) -> Array:
    known = {unit: molarity(unit) for unit in units.unique().drop_nulls()}
    return units.replace_strict(known, default=np.nan, return_dtype=pl.Float64).to_numpy()


def _quote(name: str, quote: Quote) -> Iterator[tuple[str, Any]]:
    yield f"{name}_qualifier", _words(QUALIFIERS, quote.qualifier)
    yield from {name: quote.value, f"{name}_lower": quote.lower, f"{name}_upper": quote.upper}.items()


def leading(known: Facts, calls: Calls, units: pl.Series | None, moles: pl.Series | None) -> Iterator[tuple[str, Any]]:
    """All but the comment. `moles` holds the `molarities` of `units`."""
    quotes = dict(calls.quotes)
    if potency := quotes.pop(POTENCY, None):
        yield from _quote(POTENCY, potency)
        if units is not None:
            yield "potency_unit", units
        if moles is not None:
            yield from list(_quote("pEC50", reversed_scale(potency, partial(negative_log, moles.to_numpy()))))[:2]
    yield "activity", _words(VERDICTS, calls.judged.verdict)
    yield "efficacy", known.effect.efficacy
    for name, quote in quotes.items():
        yield from _quote(name, quote)
