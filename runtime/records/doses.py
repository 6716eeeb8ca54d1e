"""Read NONMEM's dosing records for a model with differential equations, and refuse those that it would get wrong."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.dosing import DOSE, RESET, RESET_AND_DOSE, Dosing, Records, find_dosing
from halfmax.files.numbers import Flags, Indices
from halfmax.files.sources import read_records
from halfmax.files.table import Table, listed
from halfmax.joint.histories import MAX_DOSES, Histories, Rows, histories
from halfmax.kernel.contract import Array, Dynamics
from halfmax.kernel.ode import history

_ROUTES = "adm", "route"  # columns that tell doses apart without naming a compartment
_ANOTHER_ROUTE = {"depot": ("iv", "intravenous", "bolus", "ivbolus"), "central": ("po", "oral")}  # by the first state
_OF_DOSES = re.compile(r"inf|dur|rate|tau|interval|lag|repeat")


@dataclass(frozen=True)
class DoseReader:
    table: Table
    dosing: Dosing
    dynamics: Dynamics
    time: str  # its column

    def _refuse(self, column: str, wrong: Flags, problem: str) -> None:
        if wrong.any():
            raise InputError(
                f"{self.table.where(self.dosing.items.get(column, column), int(wrong.argmax()))} {problem}."
            )

    def _item(self, item: str, dosed: Flags) -> Array:
        """0 where it is empty, and in any row but a dose's."""
        if item not in self.dosing.items:
            return np.zeros(dosed.size)
        return np.where(dosed, np.nan_to_num(self.table.numbers(self.dosing.items[item])), 0)

    def _states(self, dosed: Flags) -> Array:
        table, names = self.table, self.dynamics.states
        if "cmt" not in self.dosing.items:
            for column in table.matching(_ROUTES):
                routes = table.text(column).fill_null("").str.to_lowercase().str.replace_all(r"\W", "").to_numpy()
                wrong = (routes != routes[dosed.argmax()]) | np.isin(routes, _ANOTHER_ROUTE.get(names[0], ()))
                remedy = f"Add a column cmt with each dose's state: {listed(names)}"
                self._refuse(column, dosed & wrong, f"gives a route that may not lead into {names[0]}. {remedy}")
            return np.zeros(dosed.size)
        known = {name.casefold(): k for k, name in enumerate(names)} | {name: k for k, name in enumerate(names)}
        known |= {"": 0, ".": 0, "0": 0} | {f"{k + 1}{end}": k for k in range(len(names)) for end in ("", ".0", ",0")}
        cells, found = table.text(self.dosing.items["cmt"], np.flatnonzero(dosed)).fill_null(""), np.zeros(dosed.size)
        codes = {cell: known.get(cell, known.get(cell.casefold(), -1)) for cell in cells.unique()}
        found[dosed] = cells.replace_strict(codes, return_dtype=pl.Int64).to_numpy() if codes else 0
        choices = ", ".join(f"{k} or {name}" for k, name in enumerate(names, 1))
        self._refuse("cmt", found < 0, f"is no compartment of this model. Use one of: {choices}")
        return found

    def _rates(self, amount: Array, dosed: Flags) -> Array:
        rate = self._item("rate", dosed)
        self._refuse(
            "rate", rate < 0, "asks for a fitted rate or duration, which is not supported. Give the rate itself"
        )
        for item in ("dur", "tinf"):
            duration = self._item(item, dosed)
            self._refuse(item, duration < 0, "is negative. Give the infusion's duration, or 0 for a bolus")
            implied = amount / np.where(duration > 0, duration, np.inf)
            clash = (rate > 0) & (duration > 0) & ~np.isclose(rate, implied, rtol=1e-2, atol=0)
            self._refuse(item, clash, "does not agree with the dose's amount and rate. Keep either it or the rate")
            rate = np.where(duration > 0, implied, rate)
        return rate

    def fields(self, times: Array, amount: Array, dosed: Flags) -> Array:
        """Each row as a record, without its resets."""
        self._refuse("amt", dosed & ~(amount >= 0), "is empty or negative. Give each dose its amount")
        amount, more, interval, steady = (
            np.where(dosed, amount, 0),
            *(self._item(i, dosed) for i in ("addl", "ii", "ss")),
        )
        state, rate = self._states(dosed), self._rates(amount, dosed)
        self._refuse(
            "ss", ~np.isin(steady, (0, 1)), "must be 0 or 1. For a mixed regimen, list the doses that lead to it"
        )
        self._refuse("addl", (more < 0) | (more % 1 != 0), "must be a whole number of additional doses, or 0")
        self._refuse("ii", interval < 0, "is negative. Give the time between doses")
        constant = (steady > 0) & (amount == 0) & (rate > 0) & (interval == 0)
        self._refuse(
            "rate", (rate > 0) & (amount == 0) & ~constant, "is an infusion of nothing. Give the dose its amount"
        )
        self._refuse(
            "ss",
            constant & np.isin(state, self.dynamics.modified),
            "is a constant infusion into a state with a lag or bioavailability. Give it an amount and an interval",
        )
        for item, repeated in (("addl", more > 0), ("ss", (steady > 0) & ~constant)):
            self._refuse(item, repeated & (interval == 0), "needs the time between doses. Give that in a column ii")
        self._check_units()
        # An infusion that has always run is infusions end to end, of any length, and stops at its record.
        interval = np.where(constant, np.nanmax(abs(times), initial=0) or 1.0, interval)
        fields = np.zeros((dosed.size, history.FIELDS))
        columns = history.TIME, history.RESET, history.STATE, history.AMOUNT, history.RATE, history.INTERVAL
        fields[:, columns] = np.array(
            [times, steady, state, np.where(constant, rate * interval, amount), rate, interval]
        ).T
        fields[:, history.DOSES], fields[:, history.STEADY] = np.where(constant, 0, dosed + more), steady
        return fields

    def _check_units(self) -> None:
        units = self.table.units
        for column in (self.dosing.items[item] for item in ("ii", "dur", "tinf") if item in self.dosing.items):
            if column in units and units[column] != units.get(self.time, units[column]):
                raise self.table.error(
                    f"{column!r} is in {units[column]}, and time in {units[self.time]}. Use one unit."
                )

    def _clocks(self, subject: Indices, times: Array, resets: Flags, series: Indices, used: Flags) -> Indices:
        """Time may go back at a reset, which starts a new clock, or at the first sample of a further stream."""
        order = np.flatnonzero(used)[subject[used].argsort(kind="stable")]
        same = np.diff(subject[order], prepend=-1) == 0
        back = same & (np.diff(times[order], prepend=0) < 0)
        counted = (back & resets[order]).cumsum()
        clock = np.zeros(subject.size, np.int64)
        clock[order] = counted - np.maximum.accumulate(counted * ~same)
        if (wrong := back & ~resets[order]).any():
            block = (~same | (back & resets[order])).cumsum() * (series.max() + 2) + series[order]
            firsts = np.unique(block, return_index=True)[1]
            follows_samples = np.roll(series[order], 1)[firsts] >= 0
            wrong[firsts[(series[order][firsts] >= 0) & follows_samples]] = False
            remedy = "Sort each subject's rows by time, or mark the start of a new occasion with evid 4"
            self._refuse(self.time, np.isin(np.arange(subject.size), order[wrong]), f"runs backwards. {remedy}")
        return clock

    def _check_limits(self, rows: Rows, source: Indices) -> None:
        def refuse(wrong: Indices, problem: str) -> None:
            self._refuse(self.time, np.isin(np.arange(len(self.table.rows)), source[wrong]), problem)

        dosed = np.flatnonzero(rows.fields[:, history.AMOUNT] > 0)
        own, subject = rows.fields[dosed].T, rows.subject[dosed]
        if own[history.DOSES].sum() > MAX_DOSES:
            too_many = np.bincount(subject, own[history.DOSES])[subject] > MAX_DOSES
            refuse(dosed[too_many], f"is of a subject with over {MAX_DOSES:,} doses. Use a steady state, with ss")
        if dosed.size > history.MAX_OPEN:
            lasting = own[history.AMOUNT] / np.where(own[history.RATE] > 0, own[history.RATE], np.inf)
            ends = own[history.TIME] + (own[history.DOSES] - 1) * own[history.INTERVAL] + lasting
            order = np.lexsort([np.r_[own[history.TIME], ends], np.tile(rows.clock[dosed], 2), np.tile(subject, 2)])
            crowded = order[np.where(order < dosed.size, 1, -1).cumsum() > history.MAX_OPEN]
            refuse(
                dosed[crowded[:1]], f"overlaps {history.MAX_OPEN} other dosing records, which is the limit. Merge some"
            )

    def check_unused(self, used: Collection[str], dosed: Flags, observed: Flags) -> None:
        """A column that only doses fill, and whose name suggests their timing, would change the result."""
        for column in self.table.mentioning(_OF_DOSES, (own for own in self.table.columns if own not in used)):
            filled = np.nan_to_num(self.table.parse(column, units=True).values) != 0
            if not filled[observed].any():
                remedy = "Name its item with `columns`, as dur=NAME or ii=NAME, or dismiss it with `ignore`"
                self._refuse(column, filled & dosed, f"seems to describe a dose. {remedy}")

    def check_samples(self, observed: Flags, stream: Indices) -> None:
        """NONMEM tells streams apart by their compartment, so samples from two are not of one stream."""
        if "cmt" in self.dosing.items:
            cells = self.table.text(self.dosing.items["cmt"]).fill_null(".").to_numpy()
            named = observed & (cells != ".") & (cells != "0")
            first = np.zeros(stream.max() + 1, np.int64)
            first[stream[named][::-1]] = np.flatnonzero(named)[::-1]
            remedy = (
                "If that tells the streams apart, name it with `columns`, as stream=cmt. Otherwise remove those rows"
            )
            self._refuse("cmt", named & (cells != cells[first[stream]]), f"samples a second compartment. {remedy}")

    def rows(
        self, records: Records, subject: Indices, series: Indices, times: Array, amount: Array, covariates: Array
    ) -> tuple[Rows, Indices]:
        """With each one's row in the table. `series` is a sample's stream, -1 for any other row, and -2 if excluded."""
        live, none = series > -2, np.zeros(subject.size, bool)
        evid = self._item("evid", live)
        self._refuse("evid", ~np.isin(evid, range(RESET_AND_DOSE + 1)), "must be from 0 to 4, as NONMEM has them")
        if "evid" in self.dosing.items and self.dosing.amount:
            stray = live & (amount > 0) & ~np.isin(evid, (DOSE, RESET_AND_DOSE))
            if not (amount[series >= 0] > 0).all():  # where every sample has one, it repeats the dose
                self._refuse("amt", stray, "holds a dose, in a row whose evid is not 1 or 4. Correct one or the other")
        resets, dosed = np.isin(evid, (RESET, RESET_AND_DOSE)), records.doses if self.dynamics.takes_doses else none
        self._refuse(self.time, (dosed | resets) & ~np.isfinite(times), "is empty. Give each dose or reset its time")
        used = live & np.isfinite(times)
        source, clock = np.flatnonzero(used), np.zeros(subject.size, np.int64)
        if dosed.any() and not self.dosing.amount:
            raise self.table.error("Found no amt column for the doses. Name it with `columns`, as amt=NAME.")
        if dosed.any() or resets.any():
            clock = self._clocks(subject, times, resets, series, used)
        fields = self.fields(times, amount, dosed)
        fields[resets, history.RESET] = 1
        fields, is_event = fields[source], (dosed | resets)[source]
        if self.dosing.amount and self.dynamics.takes_doses and not dosed.any():
            # A row without a response is a missing sample, unless doses seem to have such rows, as from time 0.
            bare = used & (series == -1) & (amount > 0) & ("evid" not in self.dosing.items)
            bare &= np.isin(subject, subject[bare & (times == 0)]) | (self.table.spelling(self.dosing.amount) == "amt")
            remedy = (
                "If it is a further dose, mark the doses with 1 in a column evid. If it is a missing sample, delete it"
            )
            self._refuse("amt", bare & (times != 0), f"has an amount and no response. {remedy}")
            first, own = self._repeated_doses(subject, amount, used)
            source, fields, is_event = np.r_[first, source], np.vstack([own, fields]), np.r_[first >= 0, is_event]
        found = Rows(subject[source], clock[source], fields, covariates[source], is_event)
        self._check_limits(found, source)
        return found, source

    def _repeated_doses(self, subject: Indices, amount: Array, used: Flags) -> tuple[Indices, Array]:
        """Without dosing records, a subject's rows all describe its one regimen, which starts at time 0."""
        stated = used & ~np.isnan(amount)
        rows = np.flatnonzero(stated)
        self._refuse("amt", used & ~np.isin(subject, subject[rows]), "is empty. Give each subject its dose, or 0")
        _, first, which = np.unique(subject[rows], return_index=True, return_inverse=True)
        items = {item: column for item, column in self.dosing.items.items() if item != "cmt"}
        fields = DoseReader(self.table, self.dosing._replace(items=items), self.dynamics, self.time).fields(
            0 * amount, amount, stated
        )
        differs = np.zeros(subject.size, bool)
        differs[rows] = (fields[rows] != fields[rows[first]][which]).any(1)
        remedy = "Give each dose a row of its own, with evid 1, or each regimen a subject"
        self._refuse("amt", differs, f"has another regimen than its subject's first row. {remedy}")
        return rows[first], fields[rows[first]]


def read_regimen(source: object, dynamics: Dynamics, covariates: Sequence[str]) -> Histories:
    """One history, from a table of doses and any of the covariates. In a mapping, one value stands for every row."""
    if isinstance(source, Mapping):
        lengths = [len(own) for own in source.values() if np.ndim(own)]
        source = {name: own if np.ndim(own) else [own] * max(lengths, default=1) for name, own in source.items()}
    table = read_records(source, expect=["time", "amt", "dose"])
    dosing, time = find_dosing(table, table.columns, "", {}), table.find("time", None, ["t"])
    if not dynamics.takes_doses:
        raise InputError("This model has its dose as an input, and takes no `doses`. Give it with the times.")
    if not dosing.amount:
        raise table.error('`doses` needs an amount, as in {"amt": 100, "ii": 12, "addl": 5}.')
    given = {name: table.find(name) for name in covariates}
    if others := [own for own in table.columns if own not in (time, *dosing.items.values(), *given.values())]:
        known = ", ".join([*covariates, "time, amt, rate, dur, cmt, addl, ii, ss and evid"])
        raise table.error(f"`doses` has {listed(others)}. Keep to {known}.")
    if "ii" in dosing.items and not dosing.items.keys() & {"addl", "ss"}:
        raise table.error("`doses` has an interval, but not for how long. Add addl, the further doses, or ss = 1.")
    nobody = np.zeros(len(table.rows), np.int64)
    evid = table.numbers(dosing.items["evid"]) if "evid" in dosing.items else nobody + DOSE
    records = Records(nobody == 0, np.isin(evid, (DOSE, RESET_AND_DOSE)))
    times = table.numbers(time) if time else np.zeros(nobody.size)
    stated = np.reshape([table.numbers(own) if own else times + np.nan for own in given.values()], (-1, times.size)).T
    reader = DoseReader(table, dosing, dynamics, time or dosing.amount)
    found = histories(reader.rows(records, nobody, nobody - 1, times, table.numbers(dosing.amount), stated)[0], 1)[0]
    if found.whole[0] < 0:
        raise table.error("The times of `doses` start again. Predict each occasion on its own.")
    return found
