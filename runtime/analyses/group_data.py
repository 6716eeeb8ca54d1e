"""From a table of curves to the question of a joint fit, in which each group is a subject."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files import Curves, read_curves
from halfmax.files.curves import TABLE_OPTIONS
from halfmax.files.responses import RESPONSE_OPTIONS
from halfmax.files.runs import PLATES, RUNS, run_columns
from halfmax.files.table import Columns, as_list
from halfmax.formatting import with_unit
from halfmax.inference import formulas
from halfmax.inference.model import Model
from halfmax.joint.design import Design
from halfmax.joint.histories import single_doses
from halfmax.joint.model import JointModel, Names
from halfmax.kernel.contract import Array, Indices
from halfmax.lazy import cached_property
from halfmax.pairing import by_name
from halfmax.records.inputs import first_part, for_table
from halfmax.results.fit import Fit
from halfmax.results.fitting import fit_paired
from halfmax.results.question import Question
from halfmax.units import molarity

POTENCY = "potency"
_CURVES_AT_ONCE = 50_000


@dataclass(frozen=True)
class Groups:
    """The curves, and each one's own global fit."""

    model: Model
    design: Design
    apart: list[tuple[np.ndarray, Fit]]  # batches, each with its rows
    pooled: Fit
    dose_unit: str | None
    options: dict[str, Any]

    def each(self, read: Callable[[Fit], Any]) -> Array:
        values = np.empty(len(self.design.subjects))
        for rows, batch in self.apart:
            values[rows] = read(batch)
        return values

    @cached_property
    def values(self) -> Array:
        """(groups, parameters)."""
        return np.array([self.each(lambda batch, n=name: batch.params[n]) for name in self.model.parameters]).T  # type: ignore[misc]

    @cached_property
    def pooled_values(self) -> Array:
        """At a limit, a finite point that stands for it."""
        params = self.pooled.params
        for name in (
            name for name in self.pooled.free if self.pooled.status == "limit" and params[name] in (0, np.inf)
        ):
            return np.array([values[0] for values in self.pooled.profile(name, [params[name]]).params.values()])
        return np.array(list(params.values()))

    @cached_property
    def finite_values(self) -> Array:
        """With the pooled fit's in place of those that have run off."""
        return np.where(np.isfinite(self.values) & (self.values != 0), self.values, self.pooled_values)


def curve_options(
    fixed: Any, bounds: Any, sigma: float | None, noise: str | None, threads: int | None
) -> dict[str, Any]:
    if not isinstance(noise, str | None):
        raise InputError('The groups have one noise model. Give `noise` as its name, such as "proportional".')
    return {
        "fixed": by_name(fixed, "fixed"),
        "bounds": by_name(bounds, "bounds"),
        "sigma": sigma,
        "noise": noise,
        "threads": threads,
    }


def index_of(names: list[Any], what: str, wanted: object) -> int:
    """As written, or else in any letter case."""
    texts = [str(name) for name in names]
    for candidates, own in ((texts, str(wanted)), ([text.casefold() for text in texts], str(wanted).casefold())):
        if candidates.count(own) == 1:
            return candidates.index(own)
    raise unknown_name(what, str(wanted), texts[:30])


def joined_names(keys: pl.DataFrame) -> pl.Series:
    return keys.to_series() if keys.width == 1 else keys.select(pl.concat_str(pl.all(), separator=", ")).to_series()


@dataclass(frozen=True)
class GroupTable:
    """The curves as they were read, with what is to be fitted to them."""

    model: Model
    curves: Curves
    names: pl.Series
    runs: pl.Series | None  # each curve's, where there are several
    rule: str | None  # for the weights
    options: dict[str, Any]

    def take(self, rows: Indices) -> "GroupTable":
        return replace(self, curves=self.curves.take(rows), names=self.names[rows], runs=None)

    def own_fits(self, rows: Indices) -> Fit:
        batch = self.curves.batch(rows)
        per_point: dict[str, Any] = batch.per_point | ({"weights": self.rule} if self.rule else {})
        return fit_paired(self.model, batch.by_name(self.model.inputs), batch.y, **per_point, **self.options)

    @cached_property
    def apart(self) -> list[tuple[Indices, Fit]]:
        return [(rows, self.own_fits(rows)) for rows in self.curves.groups(_CURVES_AT_ONCE)]

    @cached_property
    def faults(self) -> dict[int, str]:
        """By row, why a curve cannot be used."""
        found = {int(rows[own]): text for rows, fit in self.apart for own, text in fit.data.faults.items()}
        return found | {row: text[0].upper() + text[1:] for row, text in enumerate(self.curves.problems) if text}

    def check(self, row: int) -> None:
        if row in self.faults:
            raise InputError(f"Group {self.names[row]} cannot be used. {self.faults[row]}")

    def fitted(self) -> Groups:
        for row in sorted(self.faults):
            self.check(row)
        curves, weight = self.curves, np.zeros(self.curves.dose.size)
        for rows, found in self.apart:
            present = found.data.present
            place = curves.offsets[rows, None] + np.arange(present.shape[1])
            weight[place[present]] = np.broadcast_to(found.data.weight, present.shape)[present]
        return self._groups(weight, self.apart)

    def pooled(self) -> Groups:
        """Without the groups' own fits, so that one need have no measured response."""
        curves = self.curves
        for row in curves.problems.is_not_null().arg_true():
            self.check(row)
        weight = np.ones(curves.dose.size) if curves.weight is None else curves.weight
        try:
            return self._groups(np.where(np.isnan(curves.observed), 0, weight), [])
        except InputError:  # which names a place among all the points
            for row in sorted(self.faults):
                self.check(row)
            raise

    def _groups(self, weight: Array, apart: list[tuple[Indices, Fit]]) -> Groups:
        model, curves, names, options = self.model, self.curves, self.names, self.options
        used, subject = weight != 0, curves.point_curves
        x = {name: own[used] for name, own in ({model.inputs[0]: curves.dose} | curves.inputs).items()}
        y, (censored, trials) = (
            curves.response[used],
            (None if own is None else own[used].astype(float) for own in (curves.censored, curves.trials)),
        )
        weight = weight[used] if trials is None else np.ones(y.size)  # a curve's fit has its trials for weights
        columns = np.array([*x.values(), np.log10(y) if model.spec.log_response else y, weight])
        stream = np.zeros(y.size, int)
        design = Design.sorted(names.to_numpy(), 1, subject[used], stream, columns, curves.notes, censored, trials)
        design = replace(design, labels=(with_unit(curves.dose_name, curves.dose_unit), curves.response_name))
        weights = weight if self.rule is not None or curves.weight is not None else None
        pooled = fit_paired(model, x, y, weights=weights, trials=trials, censored=censored, **options)
        return Groups(model, design, apart, pooled, curves.dose_unit, options)


def read_groups(
    model: str | Model,
    data: object,
    options: dict[str, Any],
    reading: dict[str, Any],
    *,
    group: Columns,
    weights: str | None,
    parameters: Names = (),
    run: Columns = (),
    also: Sequence[str] = (),
) -> GroupTable:
    """`parameters` stay parameters, whatever the table's columns are called. A `run` of None is looked for.

    also: columns that name the groups, beside any that are found.
    """
    known = *TABLE_OPTIONS, *RESPONSE_OPTIONS, "dose_unit"
    for name in set(reading) - set(known):
        raise unknown_name("option", name, [*known, *options])
    rule = weights if weights and weights.replace(" ", "").startswith("1/") else None
    try:
        reading = reading | {"curve": group, "weights": None if rule else weights}
        model, reading = for_table(model, data, reading, options | {"start": parameters})
        if model.spec.interpolation:
            raise InputError(f"Groups need a formula, which {model.name} is not. Use another model.")
        runs = []
        if run != ():
            taken = [*as_list(group), *as_list(reading.get("dose")), *reading.get("inputs", {}).values()]
            runs = run_columns(first_part(data, reading), run, [RUNS + PLATES], taken)
        curves = read_curves(data, **reading, apart=[*runs, *also], noise=options["noise"], one_unit=True)
    except InputError as error:
        raise InputError(str(error).replace("`curve`", "`group`")) from None
    if "dose_unit" in curves.keys.columns:
        raise InputError("The groups' doses are in units that cannot be converted. Give them all one unit.")
    if len(curves) < 2 or curves.keys.width == len(runs):
        raise InputError("The table holds one curve. Name the column that tells the groups apart with `group`.")
    curves = replace(curves, notes=tuple(note.replace("`curve`", "`group`") for note in curves.notes))
    run_names = joined_names(curves.keys.select(runs)) if runs and curves.keys.n_unique(runs) > 1 else None
    return GroupTable(model, curves, joined_names(curves.keys.drop(runs)), run_names, rule, options)


def joint_model(model: Model, per_group: Names, potency: bool = False) -> JointModel:
    """With `potency`, each group's dose is multiplied by a parameter of that name."""
    declared = formulas.declaration(model.origin)
    fields = {name: getattr(declared, name) for name in ("name", "inputs", "positive", "fractions", "ordered", "dose")}
    formula, meanings, x = declared.formula, {p.name: p.meaning for p in model.spec.parameters}, model.inputs[0]
    if declared.states:
        if potency:
            raise InputError("A relative potency scales a dose, and this model's input is time. Use `fit_groups`.")
        fields |= {"states": declared.states, "initial": declared.initial}
    if potency:
        if POTENCY in (*meanings, *model.inputs):
            raise InputError(f"The formula has a name {POTENCY!r} of its own. Rename it.")
        formula = re.sub(rf"(?<![\w.]){re.escape(x)}(?!\w)", f"({POTENCY}*{x})", formula)
        meanings[POTENCY], fields["positive"] = "relative to the reference", (*declared.positive, POTENCY)
    stream = "y" + "_" * max(len(name) * name.startswith("y") for name in (*meanings, *model.inputs, *declared.states))
    return JointModel.from_origin({"streams": {stream: formula}, "meanings": meanings, **fields}, per_group)


def question_of(groups: Groups, model: JointModel, hints: Array, **more: Any) -> Question:
    """A parameter that the model takes from the data stays where the pooled fit, or the group's own, holds it."""
    options = groups.options
    held = {
        name: groups.values[:, model.index(name)] if name in model.per_subject else groups.pooled.params[name]
        for name in groups.model.spec.held_at
    }
    fixed = held | dict(options["fixed"] or {}) | more.pop("fixed", {})
    more |= {"fixed": fixed, "hints": hints, "log_response": groups.model.spec.log_response}
    more["axis"] = groups.model.spec.axis
    if (data := groups.pooled.data).is_counts:  # its plateaus are kept to what a mean can be
        ends = zip(groups.model.parameters, data.lower[0].tolist(), data.upper[0].tolist(), strict=True)
        more["bounds"] = {name: (lower, upper) for name, lower, upper in ends if lower < upper}
        more["confined"] = data.confined
    potency, ec50 = formulas.declaration(groups.model.origin).potency, groups.model.spec.ec50
    if potency and model.parameters != groups.model.parameters:  # each group's doses are multiplied by its potency
        potency, ec50 = f"({potency})/{POTENCY}", None
    more["curve"] = potency, ec50, float(np.nan_to_num(molarity(groups.dose_unit), nan=1.0))
    design = groups.design
    if model.spec.dynamics:
        design = design.with_histories(single_doses(np.zeros(len(design.subjects)), design.subject, design.inputs))
    question = Question(model, design, options | more)
    try:
        _ = question.problem
    except InputError as error:
        raise InputError(str(error).replace(f"of {model.streams[0]} for subject", "for group", 1)) from None
    return question
