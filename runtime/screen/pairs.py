"""Which curves or compounds are compared, and the table of their fold shifts."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from halfmax.analyses.contrast import Contrast, holm
from halfmax.calls.quote import QUALIFIERS, WIDEST_FOLD, Qualifier
from halfmax.calls.wording import quoted
from halfmax.errors import InputError, unknown_name
from halfmax.files.keys import distinct
from halfmax.formatting import aligned, filled_headings, printable
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.screen.analysis import named, with_curve_column

MAX_PAIRS = 100_000
LISTED_ROWS = 20


def names_of(keys: pl.DataFrame) -> pl.Series:
    return with_curve_column(keys)["curve"].cast(pl.String).fill_null("")


def _reference_rows(keys: pl.DataFrame, reference: object) -> tuple[list[str], Flags]:
    """The columns that the reference's name leaves open, and the rows that have it."""
    wanted, texts = str(reference).strip(), [*keys.cast(pl.String), names_of(keys)]
    for folded in (False, True):
        for text, others in zip(texts, [*(keys.drop(own).columns for own in keys.columns), []], strict=True):
            rows = (text.str.to_lowercase() == wanted.lower() if folded else text == wanted).fill_null(False)
            if rows.any():
                return others, rows.to_numpy()
    raise unknown_name(
        "reference", wanted, [own for text in texts[:-1] for own in text.drop_nulls().unique(maintain_order=True)[:15]]
    )


def pairs_of(keys: pl.DataFrame, reference: object) -> Indices:
    """(2, pairs): a row, and the one that it is held against or -1. With no `reference`, each against each earlier one.

    Where several columns name the rows, each is held against the reference that agrees with it in all the others.
    """
    if keys.height < 2:
        raise InputError("There is only one curve, and so nothing to compare. Name the curves' column with `curve`.")
    if (count := keys.height * (keys.height - 1) // 2 if reference is None else keys.height) > MAX_PAIRS:
        remedy = "Name a `reference`" if reference is None else "Split the table"
        raise InputError(f"That makes {count:,} comparisons, and the limit is {MAX_PAIRS:,}. {remedy}.")
    if reference is None:
        return np.array(np.triu_indices(keys.height, 1)[::-1])
    others, is_reference = _reference_rows(keys, reference)
    within = distinct(keys.select(others))[1] if others else np.zeros(keys.height, int)
    partner, rows = np.full(keys.height, -1), np.flatnonzero(~is_reference)
    partner[within[is_reference]] = np.flatnonzero(is_reference)
    if (partner[within[rows]] < 0).all():
        raise InputError(
            f"Nothing else has the {' and '.join(others) or 'names'} of {reference}, so there is no pair to compare. "
            "Name the curves' columns with `curve`, or for repeated runs use `halfmax runs`."
        )
    return np.array([rows, partner[within[rows]]])


class Sides(NamedTuple):
    """What is known of each row's own potency."""

    limits: Array  # (2, rows): those that may be quoted, or NaN
    testable: Flags  # whether they come from a likelihood, and not by convention, as an inactive curve's does
    reasons: list[str]  # why it lacks either


def _call(estimate: Array, lower: Array, upper: Array) -> tuple[Indices, Array]:
    low, high = lower > 0, upper < np.inf
    with np.errstate(invalid="ignore"):
        tight = low & high & (upper <= WIDEST_FOLD * lower) & (lower < estimate) & (estimate < upper)
        cases, values = [tight, low & high, high, low], [estimate, np.sqrt(lower * upper), upper, lower]
    return np.select(cases, range(len(cases)), Qualifier.unknown), np.select(cases, values, np.nan)


def shifts(
    keys: pl.DataFrame, pairs: Indices, sides: Sides, level: float, compare: Callable[[Indices, list[float]], Contrast]
) -> pl.DataFrame:
    """A row a pair. `compare` gives the ratios of some pairs at some levels."""
    (first, second), count = pairs, pairs.shape[1]
    # A ratio's lower end rests on the first's lower limit and the second's upper one.
    plain = np.where(second >= 0, sides.limits[:, first] / sides.limits[::-1, second], np.nan)
    limited = ~np.isnan(plain)
    tested = limited.any(0) & sides.testable[pairs].all(0)
    levels = [level, 1 - (1 - level) / tested.sum()] if tested.sum() > 1 else [level]
    estimate, ends, p = np.full(count, np.nan), np.array([plain] * len(levels)), np.full(count, np.nan)
    estimate[tested], ends[..., tested], p[tested] = compare(pairs[:, tested], levels)
    # A difference that only an end beyond the doses would show rests on extrapolation.
    p[(~limited & np.array([ends[0, 0] > 1, ends[0, 1] < 1])).any(0)] = 1
    ends = np.where(limited | ~limited.any(0), ends, np.array([[0], [np.inf]]))
    (qualifier, fold), adjusted, names = _call(estimate, *ends[0]), holm(p), names_of(keys)
    reasons = (
        " ".join(filter(None, [sides.reasons[own], sides.reasons[other]])) if other >= 0 else "It has no reference."
        for own, other in pairs.T.tolist()
    )
    columns = {
        "reference": names[np.maximum(second, 0)].set(pl.Series(second < 0), None),
        "fold_qualifier": QUALIFIERS[qualifier].tolist(),
        "fold": fold,
        **dict(zip(("fold_lower", "fold_upper"), ends[0], strict=True)),
        "p": p,
        "p_adjusted": adjusted,
        "different": adjusted < 1 - level,
        **dict(zip(("adjusted_lower", "adjusted_upper"), np.where(tested, ends[-1], np.nan), strict=True)),
        "reason": list(reasons),
    }
    return named(keys[first], pl.DataFrame(columns))


def shift_cells(table: pl.DataFrame, level: float) -> Iterator[dict[str, str]]:
    """By heading, for each row of `shifts`."""
    several = table["p"].is_not_nan().sum() > 1
    for row in table.iter_rows(named=True):
        p, adjusted = ("" if np.isnan(row[name]) else f"{row[name]:.2g}" for name in ("p", "p_adjusted"))
        call = quoted("", *(row[f"fold{end}"] for end in ("_qualifier", "", "_lower", "_upper")))
        yield {
            "curve": str(row["curve"]),
            "against": row["reference"] or "",
            f"fold shift ({100 * level:g}% interval)": call.strip().removeprefix("= ").removeprefix("is "),
            "p": p,
            **({"adjusted p": adjusted} if several else {}),
            "different": ("yes" if row["different"] else "not shown") * bool(p),
            "note": row["reason"],
        }


def printed(rows: list[dict[str, str]], total: int) -> list[str]:
    """A table without its empty columns. A note is too long to be cut as a name is."""
    headings = filled_headings(rows)
    lines = [[" ".join(map(printable, row[name].split())) for name in headings] for row in rows]
    return aligned([headings, *lines]) + [f"... and {total - len(rows):,} more"] * (total > len(rows))


def shift_lines(table: pl.DataFrame, level: float) -> list[str]:
    """Those most surely different come first, where not all are listed."""
    shown = table if table.height <= LISTED_ROWS else table.sort("p").head(LISTED_ROWS)
    return printed(list(shift_cells(shown, level)), table.height)


def shift_verdict(table: pl.DataFrame, level: float) -> str:
    tested = int(table["p"].is_not_nan().sum())
    adjusted = ", by Holm's method" * (tested > 1)
    found = f"Different at the {100 * (1 - level):.3g}% level{adjusted}: {table['different'].sum():,} of {tested:,}."
    return found + f" Not testable: {table.height - tested:,}." * (tested < table.height)
