"""Read a long table of subjects and streams."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.accounting import Leftovers
from halfmax.files.censoring import NumberOrColumn, censoring_notes
from halfmax.files.doses import doses_in
from halfmax.files.dosing import DOSED_AGAIN, NOT_ONE_DOSE, Records, dosed_again, single_doses
from halfmax.files.exclusions import excluded_rows
from halfmax.files.inputs import input_notes
from halfmax.files.keys import lookalike_notes
from halfmax.files.numbers import Flags, Indices, Notation, Numbers
from halfmax.files.readings import Readings
from halfmax.files.responses import Stated, noise_of
from halfmax.files.sources import read_records
from halfmax.files.table import Columns, Table, as_list, listed
from halfmax.files.units import Units
from halfmax.formatting import with_unit
from halfmax.inference.data import LARGEST
from halfmax.joint.design import Design
from halfmax.joint.histories import Histories, histories
from halfmax.joint.model import TIME, JointModel
from halfmax.kernel.contract import Array
from halfmax.kernel.ode import history
from halfmax.lazy import cached_property
from halfmax.records.covariates import covariates_in
from halfmax.records.doses import DoseReader
from halfmax.records.labels import labels_in, streams_in
from halfmax.records.roles import ALIASES, Roles, expected_names, find_roles, with_one_subject


def read_design(
    model: JointModel,
    source: object,
    held: Collection[str] = (),
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    streams: Mapping[str, object] | None = None,
    exclude: Columns = None,
    ignore: Columns = None,
    trials: NumberOrColumn = None,
    loq: NumberOrColumn = None,
    uloq: NumberOrColumn = None,
    noise: str | Mapping[str, str] | None = None,
    responses: bool = True,
    covariates: bool = False,
    **how: Any,
) -> tuple[JointModel, Design]:
    """The model with its inputs, which include any parameter that is a column and is not `held`; and the design.

    `columns` names those for subject, stream, y, weight and the inputs, where their headers do not tell.
    `streams` gives each stream's label in the table. Without `responses` the table is a plan, and needs no y.
    `trials`, `loq`, `uloq` and `noise` are as for `read_curves`. The first three may be roles in `columns` instead,
    and `noise` may be a mapping by stream. With `covariates`, the columns that describe the subjects are kept.
    """
    if isinstance(source, pl.DataFrame) and source.height and not source.to_series().null_count():
        # With no empty rows to drop, reading it as any other source would take longer than a small fit.
        headers, notation = {name: name for name in source.columns}, Notation.given(how.get("decimal"), typed=True)
        table = Table(source, np.arange(1, source.height + 1), "The table", headers, {}, {}, notation)
    else:
        table = read_records(source, expect=expected_names(model, columns or {}), **how)
    table, declared = table.without(as_list(ignore)), model.inputs
    table, named = with_one_subject(table, columns or {})
    noises = noise if isinstance(noise, Mapping) else dict.fromkeys(model.streams, noise)
    for name in noises:
        model.stream(name)
    stated = Stated(trials, loq, uloq, [noise_of(noises.get(name)) for name in model.streams])
    find = partial(find_roles, table, columns=named, held=held, exclude=as_list(exclude), stated=stated)
    model, roles = find(model, responses=responses)
    if model.inputs and not model.spec.dynamics and not _Reader(table, roles, []).has_single_doses():
        model, roles = find(model.for_any_doses() or model, responses=responses)
    found = {name: column for name, column in roles.inputs.items() if name not in declared}
    reader = _Reader(table, roles, [*table.notes, *input_notes(found)])
    design = reader.design(model, streams or {}, responses)
    if covariates:
        described = {column for name, column in roles.inputs.items() if name not in (TIME, "x")}
        columns_left = [column for column in table.columns if column not in roles.used - described]
        design = replace(
            design, covariates=covariates_in(table, columns_left, reader.subjects[1], len(design.subjects))
        )
    if _settles_flip_flop(model, design) and (freed := model.without_usual_order()):
        note = "Doses by two routes tell absorption from elimination, so ka may be the slower."
        return freed, replace(design, notes=(*design.notes, note))
    return model, design


def _settles_flip_flop(model: JointModel, design: Design) -> bool:
    """Whether whoever has a volume of their own, and a dose into the first state, has one into another too."""
    if not (past := design.histories) or not past.table[:, history.STATE].any():
        return False
    subject = np.zeros(len(past.table), np.int64)
    subject[past.last - past.table[past.last, history.FIRST].astype(int)] = design.subject * ("V" in model.per_subject)
    subject = subject[np.arange(subject.size) - past.table[:, history.FIRST].astype(int)]
    dosed, is_first = past.table[:, history.AMOUNT] > 0, past.table[:, history.STATE] == 0
    return bool(np.isin(subject[dosed & is_first], subject[dosed & ~is_first]).all())


@dataclass
class _Reader:
    table: Table
    roles: Roles
    notes: list[str]

    @cached_property
    def subjects(self) -> tuple[np.ndarray, Indices]:
        size = len(self.table.rows)
        if self.roles.subject:
            return labels_in(self.table, self.roles.subject, np.ones(size, bool))
        return np.array([1]), np.zeros(size, np.int64)

    def has_single_doses(self) -> bool:
        """Whether the dosing records, if any, give each subject one dose at time 0, all by one route."""
        table, dosing = self.table, self.roles.dosing
        if not dosing.items or TIME not in self.roles.inputs:
            return True
        (names, subject), excluded = self.subjects, excluded_rows(table, self.roles.exclusions)
        doses, route = dosing.records(table, subject, excluded, for_formula=False).doses, table.find("cmt")
        times = table.parse(self.roles.inputs[TIME], units=True).values[doses]
        is_single = not np.isnan(single_doses(times, times, subject[doses], len(names))).any()
        by_one_route = not route or table.text(route, np.flatnonzero(doses)).n_unique() < 2
        return dosing.suits_formulas(table, subject, excluded) and (not doses.any() or (is_single and by_one_route))

    def design(self, model: JointModel, labels: Mapping[str, object], responses: bool) -> Design:
        table, roles, size, dynamics = self.table, self.roles, len(self.table.rows), model.spec.dynamics
        (names, subject), excluded = self.subjects, excluded_rows(table, roles.exclusions)
        for_formula = not dynamics.takes_doses if dynamics else bool(model.inputs)
        records = roles.dosing.records(table, subject, excluded, for_formula)
        skipped = excluded | records.unobserved
        weight = self._numbers(roles.weight, ~skipped) if roles.weight else np.ones(size)
        readings, stream = self._responses(model, labels, skipped | (weight == 0), responses)
        y = readings.values[0]
        observed = ~skipped & ~np.isnan(y) & (weight != 0)
        if not observed.any():
            raise InputError(f"{table.name} has no observations. Fill in the column {roles.y!r}.")
        self._check(roles.y, observed & (abs(y) > LARGEST), "is too large. Change its units")
        self._check(roles.weight, observed & ~(weight > 0), "must be a positive weight, or 0 to leave it out")
        if responses and roles.y in roles.units:
            y = self._in_one_unit(roles.y, observed, stream, y)

        inputs, past = [], None
        for (name, column), domain in zip(roles.inputs.items(), model.spec.input_domains, strict=True):
            read = observed & np.array([name in own.inputs for own in model.spec.streams])[stream]
            if column == roles.dosing.amount and for_formula:
                x = self._doses(self._in_one_unit(column, records.doses), records.doses, subject, names)[subject]
            else:
                x = self._in_one_unit(column, ~excluded if dynamics else read)
                if for_formula and roles.dosing.is_dose(table, column):
                    self._doses(np.ones(size), records.doses, subject, names)  # the records must agree on one dose
            if dynamics and column == roles.dosing.amount and not for_formula:
                x = np.where(records.doses | roles.dosing.repeats, x, np.nan)  # the latest dose holds
            inputs.append(x if dynamics else self._checked(name, domain, x, read))

        if dynamics:
            series = np.where(observed, stream, -1 - excluded)
            past, inputs = self._histories(model, records, names, subject, series, inputs)
        elif records.doses.any():
            self._check_one_occasion(records.doses, observed, subject, names)

        numbers = np.array([*inputs, y, weight])
        if not observed.all():
            subject, stream, numbers = subject[observed], stream[observed], numbers[:, observed]
        series, settings = subject * len(model.streams) + stream, numbers[:-2]
        places = pl.DataFrame({"series": series, "record": past.last, "time": settings[0]}) if past else None
        if places is not None and records.doses.any() and not places.is_duplicated().any():
            settings = 0 * settings  # samples that follow one another are one series, whatever else changes over time
        self._account(observed, series, settings)
        self._note(names, excluded, records.unobserved, ~skipped & ~observed)
        censored, trials = (
            None if own is None else own[0, observed].astype(float) for own in (readings.censored, readings.trials)
        )
        design = Design.sorted(names, len(model.streams), subject, stream, numbers, tuple(self.notes), censored, trials)
        if past:
            design = design.with_histories(past.of_points(design.row))
        for absent in (model.streams[r] for r in np.flatnonzero(design.n == 0)):
            raise InputError(f"{table.name} has no observations of {absent}. Add them, or leave that stream out.")
        first = [with_unit(name, table.units.get(column)) for name, column in roles.inputs.items()] or [""]
        unit = table.units.get(roles.y) if len(model.streams) == 1 else None
        return replace(design, labels=(first[0], *(with_unit(name, unit) for name in model.streams)))

    def _histories(
        self,
        model: JointModel,
        records: Records,
        names: np.ndarray,
        subject: Indices,
        series: Indices,
        inputs: list[Array],
    ) -> tuple[Histories, list[Array]]:
        """For the observations, with the inputs in force at each row. `series` is as `DoseReader.rows` takes it."""
        dynamics = model.spec.dynamics
        assert dynamics
        table, dosing, observed, size = self.table, self.roles.dosing, series >= 0, subject.size
        self._checked(TIME, "real", inputs[0], observed)
        self._check(self.roles.inputs[TIME], abs(inputs[0]) > LARGEST, "is too large. Change its units")
        amount = self._in_one_unit(dosing.amount, series > -2) if dosing.amount else np.zeros(size)
        reader = DoseReader(table, dosing, dynamics, self.roles.inputs[TIME])
        reader.check_samples(observed, np.maximum(series, 0))
        reader.check_unused(self.roles.used, records.doses, observed)
        rows, source = reader.rows(records, subject, series, inputs[0], amount, np.reshape(inputs[1:], (-1, size)).T)
        if dynamics.at_rest and not rows.fields[:, history.AMOUNT].any():
            raise table.error(
                "Found no doses, and without them every state stays at 0. Add a column amt, or `initial`."
            )
        found, in_force = histories(rows, len(names))
        last, covariates, used = np.zeros(size, np.int64), np.zeros((size, len(inputs) - 1)), np.zeros(size, bool)
        last[source], covariates[source], used[source] = found.last, in_force, True
        for name, domain, x in zip(model.inputs[1:], model.spec.input_domains[1:], covariates.T, strict=True):
            self._checked(name, domain, x, used)
        return found._replace(last=last[observed]), [np.nan_to_num(inputs[0]), *covariates.T]

    def _responses(
        self, model: JointModel, labels: Mapping[str, object], skipped: Flags, responses: bool
    ) -> tuple[Readings, Indices]:
        """With each row's stream. The responses of a plan are all 0."""
        table, roles, stream = self.table, self.roles, np.zeros(skipped.size, np.int64)
        readings = Readings.of(table, [roles.y], None if responses else Numbers(np.zeros(skipped.size)))
        beyond = roles.kind.censoring.read(readings, skipped) if responses else 0
        present = ~skipped & (~np.isnan(readings.values[0]) | readings.unread[0])
        if roles.stream and present.any():
            stream[present] = streams_in(table, roles.stream, model, labels, present)
        self.notes += dict.fromkeys(roles.kind.read_counts(readings, np.where(present, stream, -1)))
        readings.check(~skipped)
        # Streams seldom share a unit, and so one number is seldom the limit of two.
        for side, limit in roles.kind.censoring.limits.items():
            if isinstance(limit, float) and len(model.streams) > 1:
                beyond, sides = 0, readings.censored
                if sides is not None and np.unique(stream[(sides[0] == side) & (readings.values[0] == limit)]).size > 1:
                    raise InputError(
                        f"Several streams are censored at {limit:g}, which may be the limit of only one. Give each "
                        "row's limit in a column, LLOQ or ULOQ."
                    )
        self.notes += censoring_notes(readings.censored, beyond)
        return readings, stream

    def _check(self, column: str, wrong: Flags, problem: str) -> None:
        if wrong.any():
            raise InputError(f"{self.table.where(column, int(wrong.argmax()))} {problem}.")

    def _checked(self, name: str, domain: str, x: Array, read: Flags) -> Array:
        if x.min() > 0 and x.max() <= LARGEST:
            return x
        column = self.roles.inputs[name]
        self._check(column, read & ~(abs(x) <= LARGEST), f"is empty or too large. Each observation needs its {name}")
        self._check(column, read & (x < 0) & (domain != "real"), f"is negative, and {name} cannot be")
        self._check(column, read & (x == 0) & (domain == "positive"), "is 0, where this model has no value")
        return np.nan_to_num(x)

    def _numbers(self, column: str, needed: Flags, parsed: Numbers | None = None) -> Array:
        """NaN for an empty or starred cell, and for any text in a row that is not `needed`."""
        readings = Readings.of(self.table, [column], parsed)
        readings.check(needed)
        return np.asarray(readings.values[0])

    def _in_one_unit(
        self, column: str, needed: Flags, stream: Indices | None = None, values: Array | None = None
    ) -> Array:
        """In one for each `stream`, if that is given. `values` are the column's, if they have been read."""
        table, beside = self.table, self.roles.units.get(column)
        if not beside and table.frame[column].dtype.is_numeric():
            return self._numbers(column, needed)
        parsed = doses_in(table, column) if values is None else Numbers(values)
        units = Units(f"values of {column!r}", table.units.get(column, ""))
        units.add(needed.size, parsed.units, table.text(beside) if beside else None)
        values = np.where(needed, self._numbers(column, needed, parsed), np.nan)
        group = np.zeros(values.size, np.int64) if stream is None else stream
        _, clashes, said = units.convert(values[:, None], group, int(group.max()) + 1, wanted=units.default)
        for text in clashes["text"]:
            raise InputError(f"{self.table.name}: {text}")
        self.notes += said
        return values

    def _doses(self, amounts: Array, is_dose: Flags, subject: Indices, names: np.ndarray) -> Array:
        """Each subject's, from its dosing record."""
        table = self.table
        time, route = table.find("time", None, ALIASES["time"]), table.find("cmt")
        times = table.parse(time, units=True).values if time else np.zeros(amounts.size)
        doses = single_doses(amounts[is_dose], times[is_dose], subject[is_dose], len(names))
        for name in names[np.isnan(doses)][:1]:
            raise InputError(f"{table.name}: subject {name} {NOT_ONE_DOSE}")
        if route and table.text(route, np.flatnonzero(is_dose)).n_unique() > 1:
            raise InputError(
                f"{table.name}: the doses enter different compartments, but a formula has one route. Fit each route on "
                f"its own, or dismiss the column {route!r} with `ignore`."
            )
        return doses

    def _check_one_occasion(self, is_dose: Flags, observed: Flags, subject: Indices, names: np.ndarray) -> None:
        """Only a model in time cares. One in measured concentrations holds whatever the dosing."""
        for time in set(self.table.matching(["time", *ALIASES["time"]])) & set(self.roles.inputs.values()):
            times = self.table.parse(time, units=True).values
            wrong = dosed_again(times[is_dose], subject[is_dose], times[observed], subject[observed], len(names))
            for name in names[wrong][:1]:
                raise InputError(f"{self.table.name}: subject {name} {DOSED_AGAIN}")

    def _account(self, observed: Flags, series: Indices, inputs: Array) -> None:
        """A subject's observations of one stream stand for a curve, and each distinct set of inputs for a dose."""
        leftovers, settings = Leftovers(self.table, self.roles.used), None
        leftovers.add(self.table, observed)
        if leftovers.tracked and inputs.size:
            settings = pl.DataFrame({str(k): x for k, x in enumerate(inputs)}).hash_rows().to_numpy() + 1.0
        apart = f"For a subject each, name both with `columns`, as subject={self.roles.subject[:60] or 'ID'},NAME"
        self.notes += leftovers.settle(series, settings, what="one subject's series", apart=apart)

    def _note(self, names: np.ndarray, excluded: Flags, unobserved: Flags, empty: Flags) -> None:
        if names.dtype == object:
            self.notes += lookalike_notes(pl.Series("subject", names, pl.String).to_frame(), "subjects")
        counts = {
            f"Rows left out by the column {listed([own.column for own in self.roles.exclusions])}": excluded,
            "Rows that are doses or other events, and not observations": unobserved,
            "Rows with no response, or with weight 0": empty,
        }
        self.notes += [f"{what}: {count:,}." for what, rows in counts.items() if (count := np.count_nonzero(rows))]
