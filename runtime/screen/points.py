"""A screen's residuals, with a row for each point."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from halfmax.assess import criteria
from halfmax.files import Curves
from halfmax.parallel import Client
from halfmax.present.table import series
from halfmax.screen.analysis import Analysis, Chunk, named
from halfmax.screen.choice import stacked

_QUALIFIERS = np.array(["<", "=", ">"])  # by side, in a form that can be read in again


def _answer(analysis: Analysis, chunk: Chunk) -> tuple[np.ndarray, pl.DataFrame]:
    fit, (rows, x, y, *_) = analysis.fit(chunk), chunk.batch
    shown, trials, censored = ~np.isnan(y), chunk.batch.trials, chunk.batch.censored
    shown[:, 0] |= ~shown.any(1)  # a curve with nothing to fit keeps a row, for its reason
    columns = {
        "status": fit.status[:, None],
        "dose": x,
        **{f"input_{name}": values for name, values in chunk.batch.inputs.items()},
        **({} if censored is None else {"response_qualifier": _QUALIFIERS[censored + 1]}),
        "response": y if trials is None else y / trials,
        **({} if trials is None else {"count": y, "trials": np.where(trials > 0, trials, np.nan)}),
        "weight": criteria.weights(fit.solution),
        "fitted": fit.solution.response_scale(criteria.fitted(fit.solution)),
        "residual": fit.residuals,
        "standardised_residual": fit.goodness.standardised_residuals,
        "outlier": fit.goodness.outliers,
        **({"left_out": fit.left_out} if "outliers" in analysis.options else {}),
        "reason": np.where(np.isnan(fit.sse), fit.reason, "")[:, None],
    }
    frame = pl.DataFrame([series(name, np.broadcast_to(values, y.shape)[shown]) for name, values in columns.items()])
    curve = shown.nonzero()[0]
    return rows[curve], named(chunk.keys[curve], frame)


def residual_table(
    curves: Curves, analysis: Analysis, threads: int | None, client: Client | None, advance: Callable[[int], None]
) -> pl.DataFrame:
    return stacked(partial(_answer, analysis), curves, threads, client, advance)
