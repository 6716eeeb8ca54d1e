"""Curves that share parameters, and parallel-line analysis: joint fits with one stream, and a subject a curve."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc

from halfmax.errors import InputError, unknown_name
from halfmax.files import read_curves
from halfmax.files.curves import TABLE_OPTIONS
from halfmax.formatting import number
from halfmax.inference import formulas
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import Bounds
from halfmax.inference.model import Model
from halfmax.inference.status import Status
from halfmax.joint.design import Design
from halfmax.joint.model import JointModel, Names, as_names
from halfmax.joint.stage import Stage
from halfmax.kernel.contract import Array
from halfmax.pairing import by_name, by_subject
from halfmax.present.notebook import potency_html
from halfmax.present.wording import interval_line
from halfmax.records.inputs import for_table
from halfmax.results.fit import Fit
from halfmax.results.fitting import fit_paired
from halfmax.results.interval import Interval
from halfmax.results.joint_fit import MOST_PROFILED_SUBJECTS, JointFit
from halfmax.results.question import Question
from halfmax.units import molarity

POTENCY = "potency"
_HINTING_GROUPS = 8
_MOST_TABLED = 100  # a table profiles every parameter of each group


class GroupFit(JointFit):
    """A group's own parameters are arrays, in the order of `groups`. `sse` and `sigma` are numbers."""

    _noun, _strategy, _most_tabled = "group", "shared", _MOST_TABLED

    @property
    def groups(self) -> list[Any]:
        return self.subjects

    def _by_stream(self, read: Callable[[Stage], Array]) -> Any:
        return float(read(self.stages[0])[0])

    @property
    def goodness(self) -> Any:
        return self._goodness[self.model.streams[0]]

    def predict(self, x: Any = None, stream: str | None = None) -> Array:
        """Each group's response at a dose, or (groups, k) at k doses."""
        mean = super().predict(x, stream)
        return 10**mean if self.question.options["log_response"] else mean


@dataclass(frozen=True)
class _Groups:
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


def _options(fixed: Any, bounds: Any, sigma: float | None, threads: int | None) -> dict[str, Any]:
    return {"fixed": by_name(fixed, "fixed"), "bounds": by_name(bounds, "bounds"), "sigma": sigma, "threads": threads}


def _read(
    model: str | Model,
    data: object,
    group: Any,
    weights: str | None,
    reading: dict[str, Any],
    options: dict[str, Any],
    parameters: Names = (),
) -> _Groups:
    """`parameters` are names that stay parameters, whatever the table's columns are called."""
    for name in set(reading) - set(TABLE_OPTIONS):
        raise unknown_name("option", name, [*TABLE_OPTIONS, *options])
    rule = weights if weights and weights.replace(" ", "").startswith("1/") else None
    try:
        reading = reading | {"curve": group, "weights": None if rule else weights}
        model, reading = for_table(model, data, reading, options | {"start": parameters})
        if model.spec.interpolation:
            raise InputError(f"Groups need a formula, which {model.name} is not. Use another model.")
        curves = read_curves(data, **reading, one_unit=True)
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
        found = fit_paired(model, batch.by_name(model.inputs), batch.y, weights=rule or batch.weight, **options)
        for row, fault in found.data.faults.items():
            raise InputError(f"Group {names[int(batch.rows[row])]} cannot be used. {fault}")
        place = curves.offsets[batch.rows, None] + np.arange(batch.y.shape[1])
        weight[place[found.data.present]] = np.broadcast_to(found.data.weight, batch.y.shape)[found.data.present]
        apart.append((batch.rows, found))
    used, subject = weight > 0, np.arange(len(names)).repeat(np.diff(curves.offsets))
    x = {name: own[used] for name, own in ({model.inputs[0]: curves.dose} | curves.inputs).items()}
    y, notes = curves.response[used], tuple(note.replace("`curve`", "`group`") for note in curves.notes)
    columns = np.array([*x.values(), np.log10(y) if model.spec.log_response else y, weight[used]])
    design = Design.sorted(names.to_numpy(), 1, subject[used], np.zeros(y.size, int), columns, notes)
    return _Groups(model, design, apart, fit_paired(model, x, y, weights=weight[used], **options), curves.dose_unit)


def _joint_model(model: Model, per_group: Names, potency: bool = False) -> JointModel:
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


def _question(groups: _Groups, model: JointModel, hints: Array, options: dict[str, Any], **more: Any) -> Question:
    """A parameter that the model takes from the data stays where the pooled fit, or the group's own, holds it."""
    held = {
        name: groups.values[:, model.index(name)] if name in model.per_subject else groups.pooled.params[name]
        for name in groups.model.spec.held_at
    }
    fixed = held | dict(options["fixed"] or {}) | more.pop("fixed", {})
    more |= {"fixed": fixed, "hints": hints, "log_response": groups.model.spec.log_response}
    potency, ec50 = formulas.declaration(groups.model.origin).potency, groups.model.spec.ec50
    if potency and model.parameters != groups.model.parameters:  # each group's doses are multiplied by its potency
        potency, ec50 = f"({potency})/{POTENCY}", None
    more["curve"] = potency, ec50, float(np.nan_to_num(molarity(groups.dose_unit), nan=1.0))
    return Question(model, groups.design, options | more)


def fit_groups(
    model: str | Model,
    data: object,
    shared: Names,
    *,
    group: Any = None,
    fixed: Mapping[str, ArrayLike] | None = None,
    bounds: Bounds | None = None,
    sigma: float | None = None,
    weights: str | None = None,
    start: Mapping[str, ArrayLike] | None = None,
    correct_bias: bool = True,
    threads: int | None = None,
    **reading: Any,
) -> GroupFit:
    """Fit a curve to each group, with the parameters `shared` the same for all and one sigma.

    data: a table of curves, as for `fit_table`. `group` names the columns that tell them apart.
    weights: a column of inverse variances, or a rule such as "1/y^2".
    reading: `dose`, `response`, `exclude`, `ignore`, `log_dose`, `layout`, `sheet`, `decimal` and `encoding`.
    """
    options, shared = _options(fixed, bounds, sigma, threads), as_names(shared)
    groups = _read(model, data, group, weights, reading, options, [*shared, *(by_name(start, "start") or ())])
    curve = groups.model
    common = np.isin(np.arange(len(curve.parameters)), [curve.index(name) for name in shared])
    common |= [name in (options["fixed"] or ()) for name in curve.parameters]
    joint = _joint_model(curve, np.array(curve.parameters)[~common].tolist())
    donors = [groups.pooled_values, *groups.values[:_HINTING_GROUPS]]
    pooled = np.broadcast_to(groups.pooled_values, groups.values.shape)
    own = np.where(np.isfinite(groups.values) & (groups.values != 0), groups.values, pooled)
    hints = np.array([pooled, *(np.where(common, donor, own) for donor in donors)])
    start = by_subject(groups.design.subjects, start, "start")
    return GroupFit(_question(groups, joint, hints, options, start=start, correct_bias=correct_bias))


@dataclass(frozen=True, repr=False)
class Potency:
    """A parallel-line analysis. A potency of 2 means that half the dose has the reference's effect."""

    fit: GroupFit  # the parallel curves
    reference: Any
    level: float
    # The test of parallelism against a separate curve for each group: F, or chi-square where sigma is known.
    statistic: float
    df: tuple[int, float]
    p: float
    separate_sse: float

    @property
    def groups(self) -> list[Any]:
        return self.fit.groups

    @property
    def parallel(self) -> bool:
        """Whether the test finds no departure, at 1 - level. That is no proof of parallelism."""
        return bool(self.p >= 1 - self.level)

    @property
    def potency(self) -> Array:
        return np.asarray(self.fit.params[POTENCY])

    @property
    def interval(self) -> Interval:
        """Each group's profile interval."""
        if len(self.groups) > MOST_PROFILED_SUBJECTS:
            raise InputError(
                f"Potencies are profiled for up to {MOST_PROFILED_SUBJECTS:,} groups, not {len(self.groups):,}, since "
                "each profile refits them all. Split the table, and give every part the reference."
            )
        return self.fit.interval(POTENCY, self.level)

    def to_frame(self) -> pl.DataFrame:
        """A row for each group."""
        found, status = self.interval, self.fit.subject_status
        columns = {
            "group": self.groups,
            "status": np.where(status == "ok", self.fit.status, status),
            POTENCY: self.potency,
        }
        columns |= {"potency_se": self.fit.se[POTENCY], "potency_lower": found.lower, "potency_upper": found.upper}
        columns |= {"parallelism_p": self.p, "parallel": self.parallel, "reason": found.reason.tolist()}
        return pl.DataFrame(columns)

    def _repr_html_(self) -> str:
        return potency_html(self)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.fit.design.notes])

    def summary(self) -> str:
        test = f"chi-square({self.df[0]})" if np.isinf(self.df[1]) else f"F({self.df[0]}, {self.df[1]})"
        verdict = (
            "No departure from parallelism was found"
            if self.parallel
            else "The curves are NOT parallel, so no one potency describes them"
        )
        opening = f"{verdict}: {test} = {number(self.statistic)}, p = {number(self.p)}."
        if np.isnan(self.p):
            opening = "Parallelism cannot be tested: separate curves have no more freedom, or leave no residuals."
        found = self.interval
        rows = zip(self.groups, found.estimate, found.lower, found.upper, found.qualifier, found.reason, strict=True)
        lines = [f"  {interval_line(str(name), *row)}" for name, *row in rows if name != self.reference]
        title = f"Potency relative to {self.reference}, with {100 * self.level:g}% profile intervals:"
        return "\n".join([opening, *filter(None, [self.fit.reason]), title, *lines])


def _reference_index(names: list[Any], reference: object) -> int:
    texts = [str(name) for name in names]
    for candidates, wanted in ((texts, str(reference)), ([t.casefold() for t in texts], str(reference).casefold())):
        if candidates.count(wanted) == 1:
            return candidates.index(wanted)
    raise unknown_name("reference", str(reference), texts[:30])


def _potency_hints(groups: _Groups, reference: int) -> Array:
    """The pooled curve and the reference's, with potencies of 1, from the doses' sizes, and from the EC50s."""
    design, ec50 = groups.design, groups.model.spec.ec50
    dosed = design.inputs[0] > 0
    sums = (
        np.bincount(design.subject[dosed], w, len(design.subjects)) for w in (np.log(design.inputs[0, dosed]), None)
    )
    with np.errstate(all="ignore"):
        sizes = [np.ones(len(design.subjects)), np.exp(np.divide(*sums))]
        sizes += [groups.values[:, groups.model.index(ec50)]] if ec50 else []
        potencies = [size[reference] / size for size in sizes]
    curves = [np.broadcast_to(curve, groups.values.shape) for curve in (groups.pooled_values, groups.values[reference])]
    return np.array([np.column_stack([curve, potency]) for curve in curves for potency in potencies])


def relative_potency(
    model: str | Model,
    data: object,
    reference: object,
    *,
    group: Any = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Bounds | None = None,
    sigma: float | None = None,
    weights: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    **reading: Any,
) -> Potency:
    """Fit every group as the reference's curve at a multiple of the dose, and test that against separate curves.

    With "semi-log" it is the parallel-line assay, and with "linear" the slope-ratio assay.
    The other arguments are those of `fit_groups`.
    """
    check_level(level)
    options = _options(fixed, bounds, sigma, threads)
    groups = _read(model, data, group, weights, reading, options)
    names = groups.design.subjects.tolist()
    index = _reference_index(names, reference)
    held = {POTENCY: np.where(np.arange(len(names)) == index, 1.0, np.nan)}
    joint, hints = _joint_model(groups.model, POTENCY, potency=True), _potency_hints(groups, index)
    parallel = GroupFit(_question(groups, joint, hints, options, fixed=held, correct_bias=False))

    # A group with few doses has no more freedom than it has doses.
    doses = np.bincount(np.unique(np.array([groups.design.subject, *groups.design.inputs]), axis=1)[0].astype(int))
    separate_df = int((groups.design.sizes[0] - np.minimum(doses, len(groups.pooled.free))).sum())
    fitted = (groups.each(lambda batch: batch.solution.status) < Status.failed).all()
    separate, extra = float(groups.each(lambda batch: batch.sse).sum()), parallel.df - separate_df
    rise, statistic, p = max(parallel.sse - separate, 0.0), np.nan, np.nan
    if fitted and extra > 0 and sigma is not None:
        statistic = rise / parallel.sigma**2
        p = float(chdtrc(extra, statistic))
    elif fitted and extra > 0 and separate_df > 0 and separate > parallel.stages[0].rounding[0]:
        statistic = rise / extra / (separate / separate_df)
        p = float(fdtrc(extra, separate_df, statistic))
    df = extra, separate_df if sigma is None else np.inf
    return Potency(parallel, names[index], level, float(statistic), df, p, separate)
