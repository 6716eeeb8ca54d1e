"""`halfmax.fold_shift`: whether the potencies of curves differ, with no curve held parallel to another."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from halfmax.analyses.contrast import Contrast, contrast
from halfmax.calls.activity import ACTIVE
from halfmax.calls.request import Request
from halfmax.calls.wording import quoted
from halfmax.errors import InputError
from halfmax.files import Curves
from halfmax.files.runs import OCCASIONS, run_columns
from halfmax.inference.model import Model
from halfmax.kernel.contract import Indices
from halfmax.parallel import thread_count
from halfmax.present.notebook import frame_html
from halfmax.records.inputs import first_part
from halfmax.results.fit import Fit
from halfmax.screen import pairs
from halfmax.screen.analysis import chunk_of
from halfmax.screen.opening import Asked, Opened, open_screen
from halfmax.screen.overview import advice
from halfmax.screen.pipeline import Screen, fit_screen, split_options


@dataclass(frozen=True, repr=False)
class FoldShift:
    """A fold shift of 3 means that a curve needs three times the reference's dose."""

    table: pl.DataFrame  # a row for each comparison
    curves: pl.DataFrame  # each curve's own results, as from `fit_table`
    quantity: str
    level: float
    notes: tuple[str, ...]

    def to_frame(self) -> pl.DataFrame:
        return self.table

    def _opening(self) -> list[str]:
        title = f"Fold shift in {self.quantity}. Above 1, a curve needs more dose than its reference."
        return [title, pairs.shift_verdict(self.table, self.level)]

    def summary(self) -> str:
        return "\n".join([*self._opening(), *pairs.shift_lines(self.table, self.level)])

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.notes])

    def _repr_html_(self) -> str:
        return frame_html(self._opening(), pl.DataFrame(pairs.shift_cells(self.table, self.level)), self.notes)


def potency_request(quantity: str, level: float) -> tuple[Request, str]:
    """With the name of the quantity's column."""
    request = Request(level, quantities=[quantity])
    try:
        return request, next(iter(request.named_doses), "potency")
    except InputError as error:
        raise InputError(str(error).replace("`quantities`", "`quantity`")) from None


def called_screen(opened: Opened, column: str, threads: int | None) -> Screen:
    analysis, curves = opened.analysis, opened.curves
    analysis.check_one_input("quantity")
    if "dose_unit" in curves.keys.columns:
        raise InputError("The curves' doses are in units that cannot be converted. Give them all one unit.")
    screen = fit_screen(curves, analysis, threads=threads)
    if analysis.column(f"{column}_qualifier") not in screen.results.columns:
        raise InputError(f"{analysis.model.name} has no EC50 here, or it is fixed. Use a `model` such as 4pl.")
    return screen


def _sides(opened: Opened, screen: Screen, quantity: str, column: str) -> pairs.Sides:
    """From the curves' calls. One on a failed plate has no limits."""
    analysis, curves, limits, testable, reasons = opened.analysis, opened.curves, [], [], []
    cautions = [None] * len(curves) if curves.cautions is None else curves.cautions
    for name, caution, row in zip(
        pairs.names_of(screen.keys), cautions, screen.results.iter_rows(named=True), strict=True
    ):
        call, activity = analysis.call(row, column), row[analysis.column("activity")]
        limits.append((np.nan, np.nan) if caution or activity not in (*ACTIVE, "inactive") else call[2:])
        testable.append(activity in ACTIVE)
        if row[analysis.column("status")] in ("invalid", "failed"):
            reasons.append(f"{name} was not fitted. {row[analysis.column('reason')]}")
        elif caution or not testable[-1]:
            reasons.append(f"{name}: {caution}" if caution else f"{name} is {activity}.")
        else:
            reasons.append(f"{name}: {quoted(quantity, *call, curves.dose_unit)}." * bool(np.isnan(call[2:]).any()))
    return pairs.Sides(np.array(limits).T, np.array(testable), reasons)


def _with_directions(table: pl.DataFrame, curves: Curves, chosen: Indices) -> pl.DataFrame:
    """An agonist and an inhibitor each have an EC50, but their ratio is hardly a shift."""
    points = pl.DataFrame({"curve": curves.point_curves, "x": curves.dose, "y": curves.observed}).drop_nans()
    trends = points.group_by("curve").agg(pl.cov(pl.col("x").rank(), "y"))
    trend = np.zeros(len(curves))
    trend[trends["curve"].to_numpy()] = trends[:, 1].to_numpy()
    opposed = pl.Series(trend[chosen].prod(0) < 0) & table["p"].is_not_nan()
    return table.with_columns(
        ("The curves run opposite ways. " + table["reason"])
        .str.strip_chars()
        .zip_with(opposed, table["reason"])
        .alias("reason")
    )


def _pooled_runs(opened: Opened) -> list[str]:
    if opened.plates:
        return []
    table = first_part(opened.source, opened.reading)
    dates = run_columns(table, None, [OCCASIONS], opened.curves.keys.columns)
    remedy = "If those are separate runs, `halfmax runs` allows for the scatter between them."
    return [f"Wells of every {own!r} are pooled. {remedy}" for own in dates if table.frame[own].n_unique() > 1]


def shift_of(source: object, asked: Asked, reference: object, quantity: str, threads: int | None) -> FoldShift:
    request, column = potency_request(quantity, asked.request.level)
    opened = open_screen(source, asked._replace(reading={**asked.reading, "one_unit": True}, request=request))
    curves, keys = opened.curves, opened.curves.keys
    if curves.marks is not None and "plate" in keys.columns:  # a reference on every plate serves that plate's curves
        keys = keys.with_columns(pl.col("plate").cast(pl.String).fill_null(curves.marks["plates"]))
    chosen, screen = pairs.pairs_of(keys, reference), called_screen(opened, column, threads)

    def fit_of(rows: Indices) -> Fit:
        return opened.analysis.fit(chunk_of(curves, rows), thread_count(threads))

    def compare(some: Indices, levels: list[float]) -> Contrast:
        return contrast(fit_of, some, quantity, levels, is_ratio=True, tested=True)

    table = pairs.shifts(keys, chosen, _sides(opened, screen, quantity, column), request.level, compare)
    notes = *curves.notes, *opened.warnings, *advice(screen.results, opened.analysis), *_pooled_runs(opened)
    return FoldShift(_with_directions(table, curves, chosen), screen.table, quantity, request.level, notes)


def fold_shift(
    model: str | Model,
    data: object,
    reference: object = None,
    *,
    quantity: str = "EC50",
    level: float = 0.95,
    threads: int | None = None,
    **options: Any,
) -> FoldShift:
    """Each curve's potency over the reference's, with a profile interval and a test that allows for their number.

    data, options: as for `fit_table`.
    reference: a curve's name. Where several columns name the curves it may be a cell of one, such as a cell line, and
        curves are then compared where the other columns agree. By default, every pair is compared.
    quantity: the dose to compare, such as "EC90" or "LC50".
    """
    return shift_of(data, Asked(model, *split_options(options), Request(level)), reference, quantity, threads)
