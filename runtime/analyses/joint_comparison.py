"""What `halfmax.compare` must know of joint and group fits. It takes each at its greatest likelihood."""

import numpy as np
from scipy.special import chdtrc, fdtrc

from halfmax.assess.joint_criteria import misfit
from halfmax.inference.noise import CONSTANT
from halfmax.joint.design import Design
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.problem import Problem
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array
from halfmax.results.answer import Answer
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
    noises = {name: own.name for name, own in zip(fit.model.streams, fit.problem.likelihoods, strict=True)}
    notes += [f"{own} noise" + f" in {name}" * (len(noises) > 1) for name, own in noises.items() if own != CONSTANT]
    return f"{fit.model.name} with {', '.join(notes)}" if notes else fit.model.name


def _responses(design: Design) -> Array:
    return np.array([design.y, design.side])[:, design.row.argsort()]


def difference(one: Answer, other: Answer) -> str:
    """What keeps two fits from being compared, if anything."""
    a, b = one.design, other.design
    if bool(one.question.options.get("log_response")) != bool(other.question.options.get("log_response")):
        return "response scales"
    if not np.array_equal(a.n, b.n):
        return "data"
    if (one.problem.is_counts != other.problem.is_counts).any():
        return "kinds of noise"
    if not np.array_equal(_responses(a), _responses(b)):
        return "data"
    if not np.array_equal(a.weight[a.row.argsort()], b.weight[b.row.argsort()]):
        return "weights"
    first, second = (fit.problem.sigma[~fit.problem.is_counts] for fit in (one, other))
    return "" if np.array_equal(first, second, equal_nan=True) else "sigmas"


def _is_nested(small: Problem, large: Problem) -> bool:
    """Whether one shares, fixes or bounds what the other frees, in the same formulas on the same subjects."""
    if small.model.origin != large.model.origin or small.df <= large.df or small.likelihoods != large.likelihoods:
        return False
    if not all(
        np.array_equal(getattr(small.design, name), getattr(large.design, name)) for name in ("sizes", "settings")
    ):
        return False
    lower, upper = np.where(small.free, small.bounds[:, None], small.values)
    least, most = np.where(large.free, large.bounds[:, None], large.values)
    differs = small.own & (small.moving | (np.ptp(small.values, axis=0) > 0))
    return bool(((least <= lower) & (upper <= most)).all() and not (differs & ~large.own).any())


def ratio_test(problem: Problem, rise: float, extra: int, df: int) -> tuple[float, tuple[int, float], float]:
    """F, its degrees of freedom and p, from twice the log-likelihood that `extra` parameters gain.

    The rule is the one that gives an interval's cutoff, which is exact for one stream under constant noise.
    """
    if not problem.estimated.any():
        return rise / extra, (extra, np.inf), float(chdtrc(extra, rise))
    f = float(np.expm1(rise / problem.measured)) * df / extra
    return f, (extra, df), float(fdtrc(extra, df, f))


def nested_test(small: JointFit, large: JointFit) -> tuple[float, tuple[int, float], float, bool] | None:
    """F, its degrees of freedom, p, and whether that is approximate."""
    if not _is_nested(small.problem, large.problem):
        return None
    extra, rise = small.df - large.df, max(misfit(small.stages[0]) - misfit(large.stages[0]), 0.0)
    f, df, p = ratio_test(large.problem, rise, extra, large.df)
    inexact = isinstance(large.problem, LikelihoodProblem) or (len(large.model.streams) > 1 and np.isfinite(df[1]))
    return f, df, p, bool(inexact)
