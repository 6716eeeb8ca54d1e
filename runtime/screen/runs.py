"""`halfmax.repeated_runs`: each compound's potency over its runs, taken as log-normal and perhaps censored."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from halfmax.analyses.contrast import Contrast, contrast
from halfmax.calls.request import Request
from halfmax.calls.wording import with_limits
from halfmax.errors import InputError
from halfmax.files.keys import distinct, lookalike_notes
from halfmax.files.potencies import RUN_TIERS, Potencies, holds_potencies, read_potencies
from halfmax.files.runs import run_columns
from halfmax.files.table import Columns, Table
from halfmax.formatting import number, with_unit
from halfmax.inference.cutoff import check_level
from halfmax.inference.model import Model, as_model
from halfmax.kernel.contract import Array, Indices
from halfmax.plates.raw.normalise import is_raw
from halfmax.present.notebook import frame_html
from halfmax.records.inputs import first_part
from halfmax.results.fit import Fit
from halfmax.results.fitting import fit_paired
from halfmax.screen import pairs
from halfmax.screen.analysis import named
from halfmax.screen.opening import Asked, open_screen
from halfmax.screen.overview import advice
from halfmax.screen.pipeline import split_options
from halfmax.screen.shift import called_screen, potency_request

_MSR_SDS = 2 * np.sqrt(2)  # two SDs of the difference between two runs
_SIDES = {"<": -1, ">": 1}
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True, repr=False)
class Runs:
    table: pl.DataFrame  # a row for each compound
    runs: pl.DataFrame  # and for each of its runs
    shifts: pl.DataFrame | None  # against the reference, if there is one
    msr: float  # of the assay, from the scatter of all the compounds
    quantity: str
    unit: str | None
    level: float
    notes: tuple[str, ...]

    def to_frame(self) -> pl.DataFrame:
        return self.table

    def _cells(self, most: int) -> Iterator[dict[str, str]]:
        for row in self.table.head(most).iter_rows(named=True):
            qualifier, *call = (row[f"potency{end}"] for end in ("_qualifier", "", "_lower", "_upper"))
            alone = "unknown" if qualifier == "unknown" else f"{qualifier} {number(call[0])}".removeprefix("= ")
            kinds = {"above": ">", "below": "<", "unused": "unused"}
            others = ", ".join(f"{row[name]} {kind}" for name, kind in kinds.items() if row[name])
            yield {
                "compound": str(row["curve"]),
                "runs": str(row["runs"]) + f" ({others})" * bool(others),
                with_unit(self.quantity, self.unit): alone if np.isnan(call[1]) else with_limits(*call),
                "MSR": "" if np.isnan(row["msr"]) else number(row["msr"]),
                "note": row["reason"],
            }

    def _opening(self) -> list[str]:
        lines = [f"Geometric means over the runs, with {100 * self.level:g}% intervals."]
        msr = f"Minimum significant ratio: {number(self.msr)}. Two single results must differ by more to count."
        return lines + [msr] * (not np.isnan(self.msr))

    def _shifts(self) -> list[str]:
        if self.shifts is None:
            return []
        return ["", pairs.shift_verdict(self.shifts, self.level), *pairs.shift_lines(self.shifts, self.level)]

    def summary(self) -> str:
        rows = pairs.printed(list(self._cells(pairs.LISTED_ROWS)), self.table.height)
        return "\n".join([*self._opening(), *rows, *self._shifts()])

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.notes])

    def _repr_html_(self) -> str:
        page = frame_html(self._opening(), pl.DataFrame(self._cells(self.table.height)), self.notes)
        if self.shifts is None:
            return page
        cells = pl.DataFrame(pairs.shift_cells(self.shifts, self.level))
        return page + frame_html([pairs.shift_verdict(self.shifts, self.level)], cells)


def _fitted(source: object, asked: Asked, run: Columns, quantity: str, threads: int | None) -> Potencies:
    def columns(table: Table) -> list[str]:
        if not (found := run_columns(table, run, RUN_TIERS, asked.reading.get("curve"))):
            raise table.error("Found no column of runs. Give each run its own rows, and name that column with `run`.")
        return found

    request, column = potency_request(quantity, asked.request.level)
    reading = {**asked.reading, "one_unit": True}
    opened = open_screen(source, asked._replace(reading=reading, request=request, apart=columns))
    results = called_screen(opened, column, threads).results
    runs, name = opened.reading["apart"], opened.analysis.column
    keys, failed = (
        opened.curves.keys,
        results.get_column(name("plate_status"), default=results[name("status")].clear(results.height)),
    )
    return Potencies(
        keys.drop(runs) if keys.width > len(runs) else pl.DataFrame({"curve": ["all"] * keys.height}),
        pairs.names_of(keys.select(runs)),
        results[name(f"{column}_qualifier")],
        results[name(column)],
        failed.eq_missing("failed"),
        opened.curves.dose_unit,
        (*opened.curves.notes, *opened.warnings, *advice(results, opened.analysis)),
    )


def _one_a_run(found: Potencies) -> Potencies:
    """Replicates within a run say nothing of the scatter between runs, so they are averaged."""
    columns = {"qualifier": found.qualifier, "potency": found.potency, "failed": found.failed, "run": found.run}
    rows = pl.DataFrame({"compound": distinct(found.keys)[1], **columns}).with_row_index("row")
    qualifier, row = pl.col("qualifier"), pl.col("row")
    used = (qualifier != "unknown") & ~pl.col("failed")
    above, below = ((qualifier.filter(used) == sign).any() for sign in "><")
    signs = {"unknown": ~used.any() | (above & below), ">": above, "<": below, "=": pl.lit(True)}
    runs = rows.group_by("compound", "run", pl.when(pl.col("run").is_null()).then(row), maintain_order=True).agg(
        first=row.first(),
        qualifier=pl.coalesce(pl.when(case).then(pl.lit(sign)) for sign, case in signs.items()),
        potency=pl.col("potency").filter(used).log().mean().exp().fill_null(np.nan),
        failed=pl.col("failed").all(),
    )
    if runs.height == rows.height:
        return found
    notes = *found.notes, "A compound's results within one run are averaged, and count as one."
    return Potencies(
        found.keys[runs["first"]], runs["run"], runs["qualifier"], runs["potency"], runs["failed"], found.unit, notes
    )


def _means(used: pl.DataFrame, threads: int | None, compounds: Indices) -> Fit:
    """A level line through each one's log potencies. `compounds` ascend."""
    own = used.filter(pl.col("compound").is_in(pl.Series(compounds).implode()))
    place = np.searchsorted(compounds, own["compound"].to_numpy()), own["place"].to_numpy()
    shape = compounds.size, place[1].max() + 1
    logs, sides = np.full(shape, np.nan), np.zeros(shape)
    logs[place], sides[place] = own["log"].to_numpy(), own["side"].to_numpy()
    options = {"fixed": {"B": 0}, "censored": sides if sides.any() else None, "threads": threads}
    return fit_paired(as_model("linear"), np.zeros(shape[1]), logs, **options)  # type: ignore[arg-type]


def _estimates(used: pl.DataFrame, counts: pl.DataFrame, level: float, threads: int | None) -> Array:
    """(4, compounds): the mean log potency, its ends, and the SD. It takes two measured runs to know the scatter."""
    found, sizes = np.full((4, counts.height), np.nan), (counts["runs"] - counts["unused"]).to_numpy()
    kinds = 2 * np.ceil(np.log2(np.maximum(sizes, 1))) + (counts["measured"].to_numpy() < sizes)
    kinds[counts["measured"].to_numpy() < 2] = -1
    for kind in np.unique(kinds[kinds >= 0]):
        alike = np.flatnonzero(kinds == kind)
        for rows in np.array_split(alike, -(-sizes[alike].sum() // _CELLS_AT_ONCE)):
            fit = _means(used, threads, rows)
            found[:, rows] = fit.params["A"], *fit.interval("A", level), fit.sigma
    return found


def _table(counts: pl.DataFrame, estimates: Array) -> pl.DataFrame:
    """Where the scatter is unknown, the mean of the values and limits is a limit, or a value with no interval."""
    mean, lower, upper, sd = (pl.Series(own, nan_to_null=True) for own in estimates)
    above, below, known = pl.col("above") > 0, pl.col("below") > 0, pl.lit(lower.is_not_null() & upper.is_not_null())
    cases = [
        (known, "=", ""),
        (pl.col("plain").is_null(), "unknown", "No run gives a potency or a limit."),
        (above & below, "unknown", "Its runs give limits on both sides, and too few are measured."),
        (above, ">", "Too few runs are measured for more than a limit."),
        (below, "<", "Too few runs are measured for more than a limit."),
        (pl.col("measured") > 1, "=", "Its runs are all alike, so there is no interval."),
        (pl.lit(True), "=", "One run gives no interval."),
    ]
    qualifier, reason = (pl.coalesce(pl.when(case[0]).then(pl.lit(case[own])) for case in cases) for own in (1, 2))
    return counts.select(
        qualifier.alias("potency_qualifier"),
        (10 ** pl.when(known).then(mean).when(qualifier != "unknown").then("plain")).alias("potency"),
        (10 ** pl.when(known).then(lower)).alias("potency_lower"),
        (10 ** pl.when(known).then(upper)).alias("potency_upper"),
        (10 ** (_MSR_SDS * pl.when(known).then(sd))).alias("msr"),
        pl.when(known).then(sd).alias("log10_sd"),
        *("runs", "measured", "above", "below", "unused"),
        reason=reason,
    ).with_columns(pl.col(pl.Float64).fill_null(np.nan))


def _shifts(
    keys: pl.DataFrame, table: pl.DataFrame, means: partial[Fit], reference: object, level: float
) -> pl.DataFrame:
    def compare(some: Indices, levels: list[float]) -> Contrast:
        found = contrast(means, some, "A", levels, is_ratio=False, tested=True)
        return Contrast(10**found.estimate, 10**found.ends, found.p)

    qualifier, value, lower, upper = (
        table[f"potency{end}"].to_numpy() for end in ("_qualifier", "", "_lower", "_upper")
    )
    limits, known = np.where([qualifier == ">", qualifier == "<"], value, [lower, upper]), ~np.isnan(lower)
    reasons = [f"{name} has no interval." * (not own) for name, own in zip(pairs.names_of(keys), known, strict=True)]
    return pairs.shifts(keys, pairs.pairs_of(keys, reference), pairs.Sides(limits, known, reasons), level, compare)


def runs_of(source: object, asked: Asked, run: Columns, reference: object, quantity: str, threads: int | None) -> Runs:
    check_level(level := asked.request.level)
    if is_raw(source, asked.reading, asked.fitting.get("controls")) or not holds_potencies(
        first_part(source, asked.reading), quantity
    ):
        found = _fitted(source, asked, run, quantity, threads)
    else:
        found = _one_a_run(read_potencies(source, run, quantity, asked.reading))
        quantity = "potency" if quantity == "EC50" else quantity
    (keys, compound), side = distinct(found.keys), found.qualifier.replace_strict(_SIDES, default=0)
    is_used = (found.qualifier != "unknown") & ~found.failed
    if not is_used.any():
        raise InputError("No run gives a potency or a limit. See why with `halfmax fit`, and give it `controls`.")
    rows = pl.DataFrame({"compound": compound, "log": found.potency.log10(), "side": side, "used": is_used})
    used, own = (
        rows.filter("used").with_columns(place=pl.int_range(pl.len()).over("compound")),
        pl.col("side").filter("used"),
    )
    counts = (
        rows.group_by("compound", maintain_order=True)
        .agg(
            runs=pl.len(),
            measured=(own == 0).sum(),
            above=(own > 0).sum(),
            below=(own < 0).sum(),
            unused=(~pl.col("used")).sum(),
            plain=pl.col("log").filter("used").mean(),
        )
        .cast({pl.UInt32: pl.Int64})
    )
    table = _table(counts, _estimates(used, counts, level, threads))
    table = (
        table
        if found.unit is None
        else table.insert_column(4, pl.repeat(found.unit, table.height, eager=True).alias("potency_unit"))
    )
    scattered = table.filter(pl.col("log10_sd").is_not_nan())
    df = (scattered["measured"] - 1).to_numpy()
    msr = 10 ** (_MSR_SDS * np.sqrt(df @ scattered["log10_sd"].to_numpy() ** 2 / df.sum())) if df.size else np.nan
    each = {"run": found.run, "potency_qualifier": found.qualifier, "potency": found.potency, "used": is_used}
    shifts = None if reference is None else _shifts(keys, table, partial(_means, used, threads), reference, level)
    notes = [*found.notes, *lookalike_notes(keys, "compounds")]
    notes += [f"Runs on a failed plate, which are not used: {found.failed.sum():,}."] * found.failed.any()
    return Runs(
        named(keys, table),
        named(found.keys, pl.DataFrame(each)),
        shifts,
        float(msr),
        quantity,
        found.unit,
        level,
        tuple(dict.fromkeys(notes)),
    )


def repeated_runs(
    data: object,
    model: str | Model = "4pl",
    *,
    run: Columns = None,
    reference: object = None,
    quantity: str = "EC50",
    level: float = 0.95,
    threads: int | None = None,
    **options: Any,
) -> Runs:
    """Each compound's geometric mean potency over its runs, with its interval and the minimum significant ratio.

    data, options: curves, as for `fit_table`. Or a table of potencies, such as that gives.
    run: the columns that name the runs, if they are not called run, experiment, day, date or plate.
    reference: as for `fold_shift`, to compare the means.
    quantity: the dose to take from each curve, such as "EC90".
    """
    return runs_of(data, Asked(model, *split_options(options), Request(level)), run, reference, quantity, threads)
