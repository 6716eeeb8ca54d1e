"""What `halfmax.compare` must know of joint and group fits. It takes each at its greatest likelihood."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from halfmax.assess.joint_criteria import misfit
from halfmax.joint.problem import Problem, traits
from halfmax.results.joint_fit import JointFit


def label(fit: JointFit, others: list[JointFit]) -> str:
    """The model's name, with what tells it from the other fits of that model."""

    def role(fit: JointFit, name: str) -> str:
        problem, k = fit.problem, fit.model.index(name)
        if name not in fit.free:
            return f"{name}={problem.values[0, k]:g}" if np.ptp(problem.values[:, k]) == 0 else f"{name} fixed"
        bounded = (problem.bounds[:, k] != traits(fit.model).domains[:, k]).any()
        return (f"{name} per {fit._noun}" if problem.own[k] else f"{name} shared") + " and bounded" * bool(bounded)

    alike = [other for other in others if other.model.origin == fit.model.origin]
    notes = [role(fit, name) for name in fit.model.parameters if len({role(other, name) for other in alike}) > 1]
    return f"{fit.model.name} with {', '.join(notes)}" if notes else fit.model.name


def difference(one: JointFit, other: JointFit) -> str:
    """What keeps two fits from being compared, if anything."""
    a, b = one.design, other.design
    if bool(one.question.options.get("log_response")) != bool(other.question.options.get("log_response")):
        return "response scales"
    if not (np.array_equal(a.n, b.n) and np.array_equal(a.y[a.row.argsort()], b.y[b.row.argsort()])):
        return "data"
    if not np.array_equal(a.weight[a.row.argsort()], b.weight[b.row.argsort()]):
        return "weights"
    return "" if np.array_equal(one.problem.sigma, other.problem.sigma, equal_nan=True) else "sigmas"


def _is_nested(small: Problem, large: Problem) -> bool:
    """Whether one shares, fixes or bounds what the other frees, in the same formulas on the same subjects."""
    if small.model.origin != large.model.origin or small.df <= large.df:
        return False
    if not all(
        np.array_equal(getattr(small.design, name), getattr(large.design, name)) for name in ("sizes", "inputs")
    ):
        return False
    lower, upper = np.where(small.free, small.bounds[:, None], small.values)
    least, most = np.where(large.free, large.bounds[:, None], large.values)
    differs = small.own & (small.moving | (np.ptp(small.values, axis=0) > 0))
    return bool(((least <= lower) & (upper <= most)).all() and not (differs & ~large.own).any())


def nested_test(small: JointFit, large: JointFit) -> tuple[float, tuple[int, float], float, bool] | None:
    """F, its degrees of freedom, p, and whether that is approximate.

    The likelihood ratio becomes F by the rule that gives an interval's cutoff, which is exact for one stream.
    """
    if not _is_nested(small.problem, large.problem):
        return None
    extra, rise = small.df - large.df, max(misfit(small.stages[0]) - misfit(large.stages[0]), 0.0)
    if not large.problem.estimated.any():
        return rise / extra, (extra, np.inf), float(chdtrc(extra, rise)), False
    f = float(np.expm1(rise / large.n)) * large.df / extra
    return f, (extra, large.df), float(fdtrc(extra, large.df, f)), len(large.model.streams) > 1
