"""From a table of curves to the question of a joint fit, in which each group is a subject."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files import read_curves
from halfmax.files.curves import TABLE_OPTIONS
from halfmax.files.responses import RESPONSE_OPTIONS
from halfmax.inference import formulas
from halfmax.inference.model import Model
from halfmax.joint.design import Design
from halfmax.joint.model import JointModel, Names
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.pairing import by_name
from halfmax.records.inputs import for_table
from halfmax.results.fit import Fit
from halfmax.results.fitting import fit_paired
from halfmax.results.question import Question
from halfmax.units import molarity

POTENCY = "potency"


@dataclass(frozen=True)
class Groups:
    """The curves, and each one's own global fit."""

    model: Model
    design: Design
    apart: list[tuple[np.ndarray, Fit]]  # batches, each with its rows
    pooled: Fit
    dose_unit: str | None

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


def read_groups(
    model: str | Model,
    data: object,
    group: Any,
    weights: str | None,
    reading: dict[str, Any],
    options: dict[str, Any],
    parameters: Names = (),
) -> Groups:
    """`parameters` are names that stay parameters, whatever the table's columns are called."""
    for name in set(reading) - {*TABLE_OPTIONS, *RESPONSE_OPTIONS}:
        raise unknown_name("option", name, [*TABLE_OPTIONS, *RESPONSE_OPTIONS, *options])
    rule = weights if weights and weights.replace(" ", "").startswith("1/") else None
    try:
        reading = reading | {"curve": group, "weights": None if rule else weights}
        model, reading = for_table(model, data, reading, options | {"start": parameters})
        if model.spec.interpolation:
            raise InputError(f"Groups need a formula, which {model.name} is not. Use another model.")
        curves = read_curves(data, **reading, noise=options["noise"], one_unit=True)
    except InputError as error:
        raise InputError(str(error).replace("`curve`", "`group`")) from None
    keys = curves.keys.drop("dose_unit", strict=False)
    names = keys.to_series() if keys.width == 1 else keys.select(pl.concat_str(pl.all(), separator=", ")).to_series()
    if "dose_unit" in curves.keys.columns:
        raise InputError("The groups' doses are in units that cannot be converted. Give them all one unit.")
    if len(names) < 2:
        raise InputError("The table holds one curve. Name the column that tells the groups apart with `group`.")
    for name, problem in zip(names, curves.problems, strict=True):
        if problem:
            raise InputError(f"In group {name}, {problem}")
    apart, weight = [], np.zeros(curves.dose.size)
    for batch in curves.batches():
        per_point: dict[str, Any] = batch.per_point | ({"weights": rule} if rule else {})
        found = fit_paired(model, batch.by_name(model.inputs), batch.y, **per_point, **options)
        for row, fault in found.data.faults.items():
            raise InputError(f"Group {names[int(batch.rows[row])]} cannot be used. {fault}")
        place = curves.offsets[batch.rows, None] + np.arange(batch.y.shape[1])
        weight[place[found.data.present]] = np.broadcast_to(found.data.weight, batch.y.shape)[found.data.present]
        apart.append((batch.rows, found))
    used, subject = weight > 0, np.arange(len(names)).repeat(np.diff(curves.offsets))
    x = {name: own[used] for name, own in ({model.inputs[0]: curves.dose} | curves.inputs).items()}
    y, notes = curves.response[used], tuple(note.replace("`curve`", "`group`") for note in curves.notes)
    censored, trials = (None if own is None else own[used].astype(float) for own in (curves.censored, curves.trials))
    weight = weight[used] if trials is None else np.ones(y.size)  # a curve's fit has its trials for weights
    columns = np.array([*x.values(), np.log10(y) if model.spec.log_response else y, weight])
    stream = np.zeros(y.size, int)
    design = Design.sorted(names.to_numpy(), 1, subject[used], stream, columns, notes, censored, trials)
    weighted = rule is not None or curves.weight is not None
    pooled = fit_paired(model, x, y, weights=weight if weighted else None, trials=trials, censored=censored, **options)
    return Groups(model, design, apart, pooled, curves.dose_unit)


def joint_model(model: Model, per_group: Names, potency: bool = False) -> JointModel:
    """With `potency`, each group's dose is multiplied by a parameter of that name."""
    declared = formulas.declaration(model.origin)
    fields = {name: getattr(declared, name) for name in ("name", "inputs", "positive", "fractions", "ordered", "dose")}
    formula, meanings, x = declared.formula, {p.name: p.meaning for p in model.spec.parameters}, model.inputs[0]
    if potency:
        if POTENCY in (*meanings, *model.inputs):
            raise InputError(f"The formula has a name {POTENCY!r} of its own. Rename it.")
        formula = re.sub(rf"(?<![\w.]){re.escape(x)}(?!\w)", f"({POTENCY}*{x})", formula)
        meanings[POTENCY], fields["positive"] = "relative to the reference", (*declared.positive, POTENCY)
    stream = "y" + "_" * max(len(name) * name.startswith("y") for name in (*meanings, *model.inputs))
    return JointModel.from_origin({"streams": {stream: formula}, "meanings": meanings, **fields}, per_group)


def question_of(groups: Groups, model: JointModel, hints: Array, options: dict[str, Any], **more: Any) -> Question:
    """A parameter that the model takes from the data stays where the pooled fit, or the group's own, holds it."""
    held = {
        name: groups.values[:, model.index(name)] if name in model.per_subject else groups.pooled.params[name]
        for name in groups.model.spec.held_at
    }
    fixed = held | dict(options["fixed"] or {}) | more.pop("fixed", {})
    more |= {"fixed": fixed, "hints": hints, "log_response": groups.model.spec.log_response}
    if (data := groups.pooled.data).is_counts:  # its plateaus are kept to what a mean can be
        ends = zip(groups.model.parameters, data.lower[0].tolist(), data.upper[0].tolist(), strict=True)
        more["bounds"] = {name: (lower, upper) for name, lower, upper in ends if lower < upper}
        more["confined"] = data.confined
    potency, ec50 = formulas.declaration(groups.model.origin).potency, groups.model.spec.ec50
    if potency and model.parameters != groups.model.parameters:  # each group's doses are multiplied by its potency
        potency, ec50 = f"({potency})/{POTENCY}", None
    more["curve"] = potency, ec50, float(np.nan_to_num(molarity(groups.dose_unit), nan=1.0))
    question = Question(model, groups.design, options | more)
    try:
        _ = question.problem
    except InputError as error:
        raise InputError(str(error).replace(f"of {model.streams[0]} for subject", "for group", 1)) from None
    return question
