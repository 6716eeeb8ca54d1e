"""A screen's curves in the order in which a chemist would read them."""

import numpy as np
import polars as pl

from halfmax.calls.activity import ACTIVE, VERDICTS
from halfmax.calls.columns import molarities
from halfmax.calls.quote import QUALIFIERS, Qualifier
from halfmax.screen.analysis import Analysis
from halfmax.screen.pipeline import Screen

_STRONG = 0.95  # the quantile of active curves' efficacies that stands for a full effect
_SLIGHT = 1 / 3  # of that


def dose_columns(results: pl.DataFrame, analysis: Analysis) -> list[str]:
    """The potency, if there is one, and then the dose for each response."""
    names = "potency", *analysis.request.responses
    return [name for name in names if analysis.column(f"{name}_qualifier") in results.columns]


def rank_order(results: pl.DataFrame, analysis: Analysis, units: pl.Series | None) -> list[int]:
    """Active curves that have a dose to quote, from the most potent, and then the rest by activity and efficacy.

    Without controls a slight trend is active too, so effects that are slight beside the screen's strong ones wait.
    Curves from a failed plate come last.
    With no dose to rank by, the order is that of the input.
    """
    if not (doses := dose_columns(results, analysis)):
        return list(range(results.height))
    names = f"{doses[0]}_qualifier", doses[0], "activity", "efficacy"
    qualifier, value, activity, efficacy = (results[analysis.column(name)] for name in names)
    size, quoted = efficacy.abs().fill_nan(0), qualifier.is_in(QUALIFIERS[: Qualifier.above].tolist())
    strong = 0 if analysis.has_full_effect else size.filter(activity.is_in(ACTIVE)).quantile(_STRONG) or 0
    units = pl.repeat("", results.height, eager=True) if units is None else units
    moles = molarities(units)
    keys = {
        "failed": results.get_column(analysis.column("plate_status"), default=units.clear(len(units))) == "failed",
        "activity": activity.replace(ACTIVE, "active").cast(pl.Enum(VERDICTS.tolist())),
        "unquoted": ~quoted,
        "slight": quoted & (size < _SLIGHT * strong),
        "unit": pl.select(pl.when(quoted & pl.Series(np.isnan(moles))).then(units)).to_series(),
        "dose": np.where(quoted, value.to_numpy() * np.nan_to_num(moles, nan=1), 0),
        "size": -size,
    }
    return pl.DataFrame(keys).select(pl.arg_sort_by(list(keys), maintain_order=True)).to_series().to_list()


def ranked_calls(screen: Screen, analysis: Analysis, units: pl.Series | None) -> pl.DataFrame | None:
    """The names and the calls alone, where those lead the table."""
    calls = screen.results.get_column_index(analysis.column("status"))
    return screen.table[rank_order(screen.results, analysis, units), : calls - screen.results.width] if calls else None
