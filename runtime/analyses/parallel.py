"""Curves that differ only by a factor in the dose, and the test of that against a separate curve for each."""

from typing import NamedTuple

import numpy as np

from halfmax.analyses.group_data import POTENCY, Groups, joint_model, question_of
from halfmax.analyses.groups import GroupFit
from halfmax.analyses.joint_comparison import ratio_test
from halfmax.assess.joint_criteria import least_sse
from halfmax.inference.status import Status
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.stage import likeliest
from halfmax.kernel.contract import Array


class Parallel(NamedTuple):
    fit: GroupFit
    statistic: float  # F, or chi-square where no noise is estimated
    df: tuple[int, float]
    p: float
    separate_sse: float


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


def _parallelism(groups: Groups, parallel: GroupFit) -> tuple[float, tuple[int, float], float, float]:
    """The statistic, its degrees of freedom, p, and the SSE of separate curves."""
    design, problem, options = groups.design, parallel.problem, groups.options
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
        question = question_of(groups, model, np.array([groups.finite_values, values[:, :-1]]))
        sse = float(least_sse(likeliest(question.problem, question.hints, None))[0])
    if problem.is_counts[0] or not estimated:
        rise = (parallel.sse - sse) / parallel.sigma**2
    else:
        rise = problem.measured * np.log(parallel.sse / sse)
    f, freedom, p = ratio_test(problem, max(rise, 0.0), extra, df)
    return f if estimated else f * extra, freedom, p, sse


def parallel_curves(groups: Groups, reference: int) -> Parallel:
    held = {POTENCY: np.where(np.arange(len(groups.design.subjects)) == reference, 1.0, np.nan)}
    joint, hints = joint_model(groups.model, POTENCY, potency=True), _potency_hints(groups, reference)
    fit = GroupFit(question_of(groups, joint, hints, fixed=held, correct_bias=False))
    return Parallel(fit, *_parallelism(groups, fit))
