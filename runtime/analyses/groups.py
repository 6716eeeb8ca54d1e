"""Curves that share parameters, and parallel-line analysis: joint fits with one stream, and a subject a curve."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from halfmax.analyses.group_data import POTENCY, Groups, curve_options, joint_model, question_of, read_groups
from halfmax.analyses.joint_comparison import ratio_test
from halfmax.assess.joint_criteria import least_sse
from halfmax.errors import InputError, unknown_name
from halfmax.formatting import number
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import Bounds
from halfmax.inference.model import Model
from halfmax.inference.status import Status
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.model import Names, as_names
from halfmax.joint.stage import likeliest
from halfmax.kernel.contract import Array
from halfmax.pairing import by_name, by_subject
from halfmax.present.joint import noise_notes
from halfmax.present.notebook import potency_html
from halfmax.present.wording import interval_line
from halfmax.results.interval import Interval
from halfmax.results.joint_fit import MOST_PROFILED_SUBJECTS, JointFit

_HINTING_GROUPS = 8
_MOST_TABLED = 100  # a table profiles every parameter of each group


class GroupFit(JointFit):
    """A group's own parameters are arrays, in the order of `groups`. Nothing is by stream, so `sigma` is a number."""

    _noun, _strategy, _most_tabled = "group", "shared", _MOST_TABLED

    @property
    def groups(self) -> list[Any]:
        return self.subjects

    def _of_streams(self, values: list[Any]) -> Any:
        return values[0]

    @property
    def goodness(self) -> Any:
        return self._goodness[self.model.streams[0]]

    def predict(self, x: Any = None, stream: str | None = None) -> Array:
        """Each group's response at a dose, or (groups, k) at k doses."""
        mean = super().predict(x, stream)
        return 10**mean if self.question.options["log_response"] else mean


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
    noise: str | None = None,
    start: Mapping[str, ArrayLike] | None = None,
    correct_bias: bool = True,
    threads: int | None = None,
    **reading: Any,
) -> GroupFit:
    """Fit a curve to each group, with the parameters `shared` the same for all and one noise.

    data: a table of curves, as for `fit_table`. `group` names the columns that tell them apart.
    weights: a column of inverse variances, or a rule such as "1/y^2".
    noise: a noise model's name, as for `fit`. Counts with totals are binomial by default.
    reading: `dose`, `response`, `trials`, `loq`, `uloq`, `exclude`, `ignore`, `log_dose`, `layout`, `sheet`, `decimal`
        and `encoding`.
    """
    options, shared = curve_options(fixed, bounds, sigma, noise, threads), as_names(shared)
    groups = read_groups(model, data, group, weights, reading, options, [*shared, *(by_name(start, "start") or ())])
    curve = groups.model
    common = np.isin(np.arange(len(curve.parameters)), [curve.index(name) for name in shared])
    common |= [name in (options["fixed"] or ()) for name in curve.parameters]
    joint = joint_model(curve, np.array(curve.parameters)[~common].tolist())
    donors = [groups.pooled_values, *groups.values[:_HINTING_GROUPS]]
    pooled = np.broadcast_to(groups.pooled_values, groups.values.shape)
    hints = np.array([pooled, *(np.where(common, donor, groups.finite_values) for donor in donors)])
    start = by_subject(groups.design.subjects, start, "start")
    return GroupFit(question_of(groups, joint, hints, options, start=start, correct_bias=correct_bias))


@dataclass(frozen=True, repr=False)
class Potency:
    """A parallel-line analysis. A potency of 2 means that half the dose has the reference's effect."""

    fit: GroupFit  # the parallel curves
    reference: Any
    level: float
    # The test of parallelism against a separate curve for each group: F, or chi-square where no noise is estimated.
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
        return "\n".join([opening, *filter(None, [self.fit.reason]), title, *lines, *noise_notes(self.fit)])


def _reference_index(names: list[Any], reference: object) -> int:
    texts = [str(name) for name in names]
    for candidates, wanted in ((texts, str(reference)), ([t.casefold() for t in texts], str(reference).casefold())):
        if candidates.count(wanted) == 1:
            return candidates.index(wanted)
    raise unknown_name("reference", str(reference), texts[:30])


def _potency_hints(groups: Groups, reference: int) -> Array:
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
    noise: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    **reading: Any,
) -> Potency:
    """Fit every group as the reference's curve at a multiple of the dose, and test that against separate curves.

    With "semi-log" it is the parallel-line assay, and with "linear" the slope-ratio assay.
    The other arguments are those of `fit_groups`.
    """
    check_level(level)
    options = curve_options(fixed, bounds, sigma, noise, threads)
    groups = read_groups(model, data, group, weights, reading, options)
    names = groups.design.subjects.tolist()
    index = _reference_index(names, reference)
    held = {POTENCY: np.where(np.arange(len(names)) == index, 1.0, np.nan)}
    joint, hints = joint_model(groups.model, POTENCY, potency=True), _potency_hints(groups, index)
    parallel = GroupFit(question_of(groups, joint, hints, options, fixed=held, correct_bias=False))
    return Potency(parallel, names[index], level, *_parallelism(groups, parallel, options))


def _parallelism(
    groups: Groups, parallel: GroupFit, options: dict[str, Any]
) -> tuple[float, tuple[int, float], float, float]:
    """The statistic, its degrees of freedom, p, and the SSE of separate curves."""
    design, problem = groups.design, parallel.problem
    # A group with few doses has no more freedom than it has doses.
    doses = np.bincount(np.unique(np.array([design.subject, *design.inputs]), axis=1)[0].astype(int))
    df = int((design.measured[0] - np.minimum(doses, len(groups.pooled.free))).sum())
    extra, estimated = parallel.df - df, bool(problem.estimated[0])
    sse = float(groups.each(lambda batch: batch.sse).sum())
    fitted = (groups.each(lambda batch: batch.solution.status) < Status.failed).all()
    noisy = df > 0 and sse > parallel.stages[0].rounding[0]
    if not (fitted and extra > 0 and (noisy or not estimated)):
        return np.nan, (extra, df if estimated else np.inf), np.nan, sse
    if estimated and isinstance(problem, LikelihoodProblem):  # each curve's own fit has a noise of its own
        model = joint_model(
            groups.model, [name for name in groups.model.parameters if name not in (options["fixed"] or ())]
        )
        values = parallel.stages[0].pool.values[0]
        question = question_of(groups, model, np.array([groups.finite_values, values[:, :-1]]), options)
        sse = float(least_sse(likeliest(question.problem, question.hints, None))[0])
    if problem.is_counts[0] or not estimated:
        rise = (parallel.sse - sse) / parallel.sigma**2
    else:
        rise = problem.measured * np.log(parallel.sse / sse)
    f, freedom, p = ratio_test(problem, max(rise, 0.0), extra, df)
    return f if estimated else f * extra, freedom, p, sse
