"""Gather the parts of a table into curves, keeping of each part little more than its numbers."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from halfmax.errors import InputError
from halfmax.files.accounting import Leftovers
from halfmax.files.batches import Curves
from halfmax.files.censoring import censoring_notes
from halfmax.files.doses import doses_in
from halfmax.files.dosing import DOSED_AGAIN, NOT_ONE_DOSE, dosed_again, single_doses
from halfmax.files.exclusions import excluded_rows
from halfmax.files.inputs import input_notes
from halfmax.files.keys import Runs, distinct, lookalike_notes, with_column
from halfmax.files.layout import Layout, input_roles
from halfmax.files.names import DOSE, is_unit, spellings, split_unit, standard_unit
from halfmax.files.numbers import Flags, Floats, Indices, Numbers
from halfmax.files.readings import Readings, Sides
from halfmax.files.table import Table, listed
from halfmax.files.units import Units

_LARGEST_LOGARITHM = 308
_LONGEST_LEAP = 3  # decades, from one dose to the next


class Gathering:
    """A *group* is the rows with one name. It holds one curve, or in a wide table one for each series of columns."""

    def __init__(self, first: Table, roles: Layout, log_dose: bool, dose_unit: str | None, with_rows: bool) -> None:
        self.roles, self.log_dose, self.dose_unit = roles, log_dose, standard_unit(dose_unit or "")
        self.runs, self.leftovers = Runs(roles.keys), Leftovers(first, roles.used, across=bool(roles.across))
        self.leftovers.unused += roles.unused
        stated = re.sub(r"^log(10)?\W*", "", first.units.get(roles.dose or "", ""), flags=re.IGNORECASE)
        self.units = {"dose": Units("doses", stated or self.dose_unit)}
        self.inputs = input_roles(roles.inputs)
        self.units |= {role: Units(f"values of {own!r}", first.units.get(own, "")) for role, own in self.inputs.items()}
        # The inputs that stand for the one dose that a curve's dosing records must then give.
        self.dosed = [role for role, own in self.inputs.items() if roles.dosing.is_dose(first, own)]
        if "response" in roles.units:
            self.units["response"] = Units("responses", first.units.get(roles.responses[0], ""))
        # By role, (rows, 1) or (rows, response columns).
        self.values: dict[str, list[NDArray[Any]]] = {"row": []} if with_rows else {}
        self.left_out: list[Flags] = []  # (rows, response columns)
        self.faults: list[pl.DataFrame] = []  # run, response column (-1 for all), text
        self.dosings: list[tuple[Floats, Floats, Indices]] = []  # the amounts, times and runs of dosing records
        self.counted: list[Flags] = []  # the rows that are observations with a dose, and are not excluded
        self.censored: list[Sides] = []  # as `left_out`
        self.of_counts: list[str] = []  # notes, which are the same for every part
        self.excluded = self.starred = self.unobserved = self.beyond = 0

    def add(self, table: Table) -> None:
        roles, headings = self.roles, None
        if roles.across:
            table, headings = roles.across.read(table)
            if not table.frame.height:
                return
        runs, nameless = self.runs.add(table)
        problem = " has no curve name. Fill it in, or delete the row."
        self._add_faults(runs[nameless[:1]], None, table.row_names(nameless[:1]) + problem)
        if "row" in self.values:
            self.values["row"].append(table.rows[:, None])
        doses = self._doses(table, roles.dose) if roles.dose else None
        excluded = excluded_rows(table, roles.exclusions)
        records = roles.dosing.records(table, runs, excluded)
        skipped = excluded | records.unobserved
        self.excluded += int(excluded.sum())
        self.unobserved += int(records.unobserved.sum())
        self.counted.append(~skipped & ~np.isnan(doses.values) if doses else ~skipped)
        self.leftovers.add(table, self.counted[-1])

        beside = {role: table.text(column) for role, column in roles.units.items()}
        left_out = np.repeat(skipped[:, None], len(roles.responses), axis=1)
        if headings:
            self.values.setdefault("dose", []).append(self._undo_log(headings.doses))
            each = beside["dose"][np.arange(runs.size).repeat(len(roles.responses))] if "dose" in beside else None
            self.units["dose"].add(headings.doses.size, headings.units, each)
        elif doses and roles.dose:
            if roles.dosing.items:
                given = table.parse(roles.dosing.amount).values if roles.dosing.amount else np.ones(runs.size)
                self.dosings.append((given[records.doses], doses.values[records.doses], runs[records.doses]))
            self.units["dose"].add(runs.size, doses.units, beside.get("dose"))
            left_out |= self._add_values("dose", runs, Readings.of(table, [roles.dose], doses), skipped)
        if "response" in beside:
            self.units["response"].add(runs.size, beside["response"])
        left_out |= self._add_responses(table, runs, skipped)
        if headings:
            left_out |= headings.is_spare & np.isnan(self.values["response"][-1])
        for role, column in roles.factors.items():
            left_out |= self._add_values(role, runs, Readings.of(table, [column]), skipped)
        for role, column in self.inputs.items():
            amounts = doses_in(table, column)
            self.units[role].add(runs.size, amounts.units, beside.get(role))
            left_out |= self._add_values(role, runs, Readings.of(table, [column], amounts), skipped)
        self.left_out.append(left_out)

    def _doses(self, table: Table, column: str) -> Numbers:
        doses = doses_in(table, column, logarithms=self.log_dose)
        if doses.unreadable.size:
            names = {*DOSE, *chain.from_iterable(map(spellings, table.headers.values()))}
            cells = table.text(column, doses.unreadable)
            for first in (
                first for first in cells.arg_unique() if names & spellings(cells[first]) or is_unit(cells[first])
            ):
                raise InputError(
                    f"{table.name}, row {table.rows[doses.unreadable[first]]} is a second header, unlike the first. "
                    "Make the two alike, or give each block a file of its own."
                )
        if self.log_dose:
            for index in np.flatnonzero(np.isfinite(doses.values) & (doses.values > _LARGEST_LOGARITHM))[:1]:
                problem = f"{doses.values[index]:g} is too large for a logarithm. Leave out `log_dose`."
                raise InputError(f"{table.where(column, int(index))}: {problem}")
            others = doses.values[np.isfinite(doses.values) & (doses.values != 0)]
            for index in np.flatnonzero(doses.values == 0)[: bool(others.size and others.max() <= -_LONGEST_LEAP)]:
                raise InputError(
                    f"{table.where(column, int(index))}: a logarithm of 0 is a dose of 1, far above the rest. "
                    "For no dose, write -inf or Vehicle."
                )
        self._undo_log(doses.values)
        return doses

    def _undo_log(self, doses: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.power(10.0, doses, out=doses) if self.log_dose else doses

    def _add_faults(self, runs: Indices, columns: Indices | None, texts: pl.Series) -> None:
        schema = {"run": pl.Int64, "column": pl.Int64, "text": pl.String}
        which = np.full(runs.size, -1) if columns is None else columns
        self.faults.append(pl.DataFrame({"run": runs, "column": which, "text": texts}, schema=schema))

    def _add_responses(self, table: Table, runs: Indices, skipped: Flags) -> Flags:
        readings = Readings.of(table, self.roles.responses)
        self.beyond += self.roles.kind.censoring.read(readings, skipped)
        self.of_counts = self.roles.kind.read_counts(readings)
        measured = np.broadcast_to(np.int8(0), readings.values.shape)  # which takes no memory
        self.censored.append((measured if readings.censored is None else readings.censored).T)
        if readings.trials is not None:
            self.values.setdefault("trials", []).append(readings.trials.T)
        return self._add_values("response", runs, readings, skipped)

    def _add_values(self, role: str, runs: Indices, readings: Readings, skipped: Flags) -> Flags:
        """Gives the cells that a star leaves out."""
        if role != "response" and self.roles.series and not self.roles.keys:
            readings.check(~skipped)  # every curve needs it
        readings.values[:, skipped] = np.nan
        self.values.setdefault(role, []).append(readings.values.T)
        self.starred += int(np.count_nonzero(readings.starred))
        for fault in readings.faults:
            which, rows = np.nonzero(fault.wrong & ~skipped)
            first = np.unique(runs[rows] * len(readings.columns) + which, return_index=True)[1]
            which, rows = which[first], rows[first]
            for index in np.unique(which):
                here = rows[which == index]
                owner = np.full(here.size, index) if role == "response" else None
                self._add_faults(runs[here], owner, readings.messages(fault, index, here))
        return readings.starred.T

    def finish(self, notes: Sequence[str], *, may_pool: bool, one_unit: bool) -> Curves:
        roles = self.roles
        keys, group_of_run = self.runs.groups()
        group: NDArray[Any] = group_of_run.astype(np.int32).repeat(np.concatenate(self.runs.lengths))
        values: dict[str, NDArray[Any]] = {role: np.concatenate(self.values.pop(role)) for role in list(self.values)}
        if any(map(np.any, self.censored)):
            values["censored"] = np.concatenate(self.censored)
        said = self.of_counts + censoring_notes(values.get("censored"), self.beyond)
        notes = [*notes, *roles.notes, *self._notes(), *said, *lookalike_notes(keys, "names")]
        first_run = np.zeros(keys.height, np.int64)
        first_run[group_of_run[::-1]] = np.arange(group_of_run.size)[::-1]

        by_role = {}
        for role, own in reversed(self.units.items()):
            wanted = self.dose_unit if role == "dose" else ""
            always = one_unit or bool(wanted) or role in self.inputs
            by_role[role], clashes, said = own.convert(
                values[role], group, keys.height, wanted=wanted or own.default, always=always
            )
            self._add_faults(first_run[clashes["group"].to_numpy()], None, clashes["text"])
            notes += said
        units = by_role["dose"]
        known = units.drop_nulls().unique(maintain_order=True)
        for other in (other for other in known if self.dose_unit not in ("", other)):
            raise InputError(
                f"`dose_unit` is {self.dose_unit}, but the table says {other}. Leave it out, or correct the table."
            )
        if self.dosings:
            self._apply_dosings(values, group, group_of_run, first_run)
        notes += self._account(group, values, may_pool)

        names, series_of_column = distinct(pl.DataFrame({"curve": roles.series or [""] * len(roles.responses)}))
        count = keys.height * names.height
        groups = np.arange(count) // names.height
        if roles.series:
            series = names[np.arange(count) % names.height].to_series()
            keys = with_column(keys[groups], series.alias("series")) if roles.keys else series.to_frame()
        if len(known) > 1:
            keys = with_column(keys, units[groups].alias("dose_unit"))
            notes.append("The curves' doses are in different units: see the column dose_unit.")
        problems = self._problems(group_of_run, series_of_column, names.height, count)
        curve = group[:, None] * np.int32(names.height) + series_of_column.astype(np.int32)
        del group
        unit = self.dose_unit or (known[0] if len(known) == 1 else None)
        return self._curves(keys, curve, values, problems, unit, tuple(notes))

    def _apply_dosings(
        self, values: dict[str, Floats], group: Indices, group_of_run: Indices, first_run: Indices
    ) -> None:
        """Gives each curve its dose where a formula asks for it, or a fault where it has not had just one."""
        amounts, times, runs = map(np.concatenate, zip(*self.dosings, strict=True))
        dosed, count = group_of_run[runs], first_run.size
        if self.dosed:
            given = single_doses(amounts, times, dosed, count)
            values |= {role: given[group, None] for role in self.dosed if self.inputs[role] == self.roles.dosing.amount}
            wrong, problem = np.isnan(given), NOT_ONE_DOSE
        else:
            wrong, problem = dosed_again(times, dosed, values["dose"][:, 0], group, count), DOSED_AGAIN
        self._add_faults(first_run[wrong], None, pl.repeat(f"the curve {problem}", int(wrong.sum()), eager=True))

    def _notes(self) -> list[str]:
        roles = self.roles
        marks = listed([exclusion.column for exclusion in roles.exclusions])
        headers = roles.across.later_headers if roles.across else []
        counts = {
            f"Rows left out by the column {marks}": self.excluded,
            "Values left out for a star": self.starred,
            "Rows that are doses or other events, and not observations": self.unobserved,
            f"Further headers with doses of their own, from row {min(headers, default=0)} on": len(headers),
        }
        return input_notes(roles.inputs) + [f"{what}: {count:,}." for what, count in counts.items() if count]

    def _account(self, group: Indices, values: dict[str, Floats], may_pool: bool) -> list[str]:
        counted = np.concatenate(self.counted) if self.leftovers.tracked else slice(0)
        doses = None if self.roles.across else values["dose"][counted, 0]
        also = f", as well as {listed(self.roles.keys)}" * bool(self.roles.keys)
        apart = f"For a curve each, name every such column with `curve`{also}"
        return self.leftovers.settle(group[counted], doses, apart=apart, may_pool=may_pool)

    def _curves(
        self,
        keys: pl.DataFrame,
        curve: Indices,
        values: dict[str, Floats],
        problems: pl.Series,
        unit: str | None,
        notes: tuple[str, ...],
    ) -> Curves:
        """The points in the order of their curves. `curve` is (rows, response columns)."""
        roles, shape, curve = self.roles, curve.shape, curve.ravel()
        offsets = np.concatenate([[0], np.cumsum(np.bincount(curve, minlength=keys.height))])
        order = slice(None) if np.all(curve[1:] >= curve[:-1]) else np.argsort(curve, kind="stable")
        flat: dict[str, NDArray[Any]] = {}
        for role in list(values):
            block = values.pop(role)
            flat[role] = (block if block.shape == shape else block.repeat(shape[1])).ravel()[order]
        left_out = np.concatenate(self.left_out).ravel()[order]
        absent = np.logical_or.reduce([np.isnan(own) for own in flat.values()])
        if left_out.any():
            emptied = np.logical_and.reduceat(absent, offsets[:-1]) & np.logical_or.reduceat(left_out, offsets[:-1])
            emptied &= problems.is_null().to_numpy()
            problems.scatter(np.flatnonzero(emptied), "every point is left out or empty, so there is nothing to fit.")
        unusable = problems.is_not_null().to_numpy()
        missing = np.where(unusable, 0, np.add.reduceat(absent & ~left_out, offsets[:-1], dtype=np.int64))
        places = np.flatnonzero(np.repeat(unusable, np.diff(offsets)) & ~absent)
        withheld = places, flat["response"][places]
        flat["response"][absent] = flat["response"][places] = np.nan
        if "censored" in flat:
            flat["censored"][np.isnan(flat["response"])] = 0
        name = roles.responses[0] if len(roles.responses) == 1 and not roles.series else "response"
        return Curves(
            keys=keys,
            dose=flat["dose"],
            response=flat["response"],
            weight=flat.get("weight"),
            sigma=flat.get("sigma"),
            inputs={name: flat[role] for name, role in zip(roles.inputs, self.inputs, strict=True)},
            offsets=offsets,
            missing=missing,
            problems=problems,
            dose_unit=unit,
            dose_name="dose" if self.log_dose or roles.dose is None else split_unit(roles.dose)[0],
            response_name="proportion" if roles.kind.has_totals else name,
            notes=notes,
            withheld=withheld,
            trials=flat.get("trials"),
            censored=flat.get("censored"),
            rows=flat.get("row"),
        )

    def _problems(self, group_of_run: Indices, series_of_column: Indices, series: int, count: int) -> pl.Series:
        """Each curve's first fault."""
        problems = pl.repeat(None, count, dtype=pl.String, eager=True).alias("problem")
        faults = pl.concat(self.faults)
        one_column_a_series = pl.DataFrame({"column": np.unique(series_of_column, return_index=True)[1]})
        shared = faults.filter(pl.col("column") < 0).drop("column").join(one_column_a_series, how="cross")
        faults = pl.concat([faults.filter(pl.col("column") >= 0), shared], how="diagonal")
        faults = faults.sort("run", maintain_order=True)
        owners = group_of_run[faults["run"].to_numpy()] * series + series_of_column[faults["column"].to_numpy()]
        curves, first = np.unique(owners, return_index=True)
        return problems.scatter(curves, faults["text"][first])
