"""From a design, the true parameters and the true noise to the problem that a simulation repeats."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from halfmax.errors import InputError, unknown_name
from halfmax.inference.data import LARGEST, Bounds, numbers
from halfmax.inference.noise import CONSTANT, censor, likelihood_named
from halfmax.joint.design import Design
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.model import JointModel, Names
from halfmax.joint.noise import Noise, stream_noises
from halfmax.joint.posing import pose, stream_sigmas
from halfmax.joint.problem import Problem
from halfmax.joint.state import State
from halfmax.kernel.contract import Array, Likelihood

Limit = Mapping[str, float] | float | None
NoiseParameters = Mapping[str, Any] | None

_SEARCHED, _COUNTS_SEARCHED = 230.0, 14.0  # in logarithms: how far from 1 an own parameter is looked for
_HALVINGS = 64
_ABSENT = 1e-10  # of its start: what stands for a part of the noise that is 0


class Scatter(NamedTuple):
    """What `simulate_joint` is told of the noise."""

    noise: Noise
    sigma: Mapping[str, float] | float | None
    parameters: NoiseParameters
    known_sigma: bool | Names
    limits: tuple[Limit, Limit]


def _own_parameters(own: Likelihood, stream: str, given: Mapping[str, object]) -> Array:
    """From those that users know, each of which rises or falls with one. 0 stands for a part that is absent."""
    for name in set(given) - set(own.parameters):
        raise unknown_name(f"parameter of {own.name} noise", name, own.parameters)
    wanted = numbers([given[name] for name in own.parameters], f"The `noise_params` of {stream}")
    if not own.parameters:
        return wanted
    reach = _COUNTS_SEARCHED if own.is_counts else _SEARCHED
    low, high = np.full((2, len(own.parameters)), [[-reach], [reach]])
    least, most = (np.array(own.reported(*np.exp(end))) for end in (low, high))
    with np.errstate(divide="ignore"):
        absent = wanted == np.array(own.reported(*np.zeros(low.size)))
    if (
        wanted.ndim > 1
        or not (absent | ((least < wanted) == (wanted < most)) & (wanted > 0)).all()
        or (absent.all() and not own.is_counts)
    ):
        raise InputError(f"The `noise_params` of {stream} are not possible under {own.name} noise. Correct them.")
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        above = (np.array(own.reported(*np.exp(middle))) > wanted) == (most > least)
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return np.where(absent, 0, np.exp(low))


def _stated(
    model: JointModel, likelihoods: list[Likelihood], sigma: Array, given: NoiseParameters
) -> list[dict[str, Any]]:
    """Each stream's parameters by name. One stream alone need not be named."""
    given = given or {}
    if len(model.streams) == 1 and model.streams[0] not in given:
        given = {model.streams[0]: given}
    found: list[dict[str, Any]] = [{} for _ in likelihoods]
    for name, own in given.items():
        if not isinstance(own, Mapping):
            raise InputError(
                f'Give `noise_params` by stream and by name, such as {{"{model.streams[0]}": {{"cv": 0.15}}}}.'
            )
        found[model.stream(name)] = dict(own)
    for r in np.flatnonzero(~np.isnan(sigma)):
        likelihood = likelihoods[r]
        if found[r] or likelihood.is_counts or len(likelihood.parameters) > 1:
            what = " and ".join(likelihood.parameters)
            remedy = f"Give its {what} in `noise_params` alone" if what else "Leave it out"
            raise InputError(f"{model.streams[r]} has {likelihood.name} noise, and takes no `sigma` here. {remedy}.")
        found[r] = {likelihood.parameters[0]: sigma[r]}
    return found


def _limits(model: JointModel, design: Design, given: tuple[Limit, Limit]) -> Array:
    """(2, points)."""
    ends = np.full((2, len(model.streams)), [[-np.inf], [np.inf]])
    for row, option, limit in zip(ends, ("loq", "uloq"), given, strict=True):
        if limit is not None and not isinstance(limit, Mapping) and len(model.streams) > 1:
            raise InputError(f"Give `{option}` for each stream by name, such as {model.streams[0]}=0.5.")
        named = limit if isinstance(limit, Mapping) else {} if limit is None else {model.streams[0]: limit}
        for name, value in named.items():
            if (size := numbers(value, f"The `{option}` of {name}")).ndim or not abs(size) < LARGEST:
                raise InputError(f"The `{option}` of {name} must be one finite number.")
            row[model.stream(name)] = size
    if (ends[0] >= ends[1]).any():
        raise InputError("A stream's `loq` must be below its `uloq`. Swap them.")
    return ends[:, design.stream]


def planned(
    model: JointModel,
    plan: Design,
    truth: Array,
    scatter: Scatter,
    fixed: Mapping[str, ArrayLike] | None,
    bounds: Bounds | None,
) -> tuple[Problem, State]:
    """The problem, whose responses are the true means, and the truth as a state of it."""
    sigma, limits = stream_sigmas(model, scatter.sigma), _limits(model, plan, scatter.limits)
    # Any point that has a limit may come to be censored.
    limited = replace(plan, censored=np.where(np.isfinite(limits).any(0), -1.0, 0.0))
    noises = stream_noises(model, limited, scatter.noise, sigma + np.nan)
    likelihoods = list(map(likelihood_named, noises))
    stated = _stated(model, likelihoods, sigma, scatter.parameters)
    missing = list(np.array(model.parameters)[np.isnan(truth).any(0)])
    for name, own, given in zip(model.streams, likelihoods, stated, strict=True):
        missing += [name if own.name == CONSTANT else f"the {p} of {name}" for p in own.parameters if p not in given]
    if missing:
        sizes = "`sigma`" if set(noises) == {CONSTANT} else "`sigma` or `noise_params`"
        raise InputError(f"`truth` needs every parameter and {sizes} every stream. Add {', '.join(missing)}.")
    parameters = list(map(_own_parameters, likelihoods, model.streams, stated))
    sigma = np.where(np.isnan(sigma), [own[0] if own.size else np.nan for own in parameters], sigma)

    told, constant = (
        scatter.known_sigma,
        [name for name, own in zip(model.streams, noises, strict=True) if own == CONSTANT],
    )
    told = constant if told is True else [told] if isinstance(told, str) else told or ()
    known = {str(name): sigma[model.stream(str(name))] for name in told}
    mean = pose(model, replace(plan, trials=None), fixed, bounds, None, 1).mean(truth[None])[0]
    if not np.isfinite(mean).all():
        raise InputError("The true mean is not finite at every point. Change the design or the truth.")
    y, side = censor(mean, *limits)
    for r, own in enumerate(likelihoods):
        (lowest, highest), span = own.domain, plan.span(r)
        if ((mean[span] < lowest) | (mean[span] > highest) | ((y[span] == lowest) & (not own.is_counts))).any():
            raise InputError(
                f"The true mean of {model.streams[r]} runs from {mean[span].min():g} to {mean[span].max():g}, which "
                f"{own.name} noise does not allow. Change the design or the truth."
            )
        if side[span].all():
            raise InputError(f"Every true mean of {model.streams[r]} is beyond its limits. Change them, or the truth.")
        y[span] *= plan.trials[span] if own.has_trials and plan.trials is not None else 1
    design = replace(plan, y=y, censored=side if np.isfinite(limits).any() else None)
    problem = pose(model, design, fixed, bounds, known, 1, scatter.noise, limits)
    if not isinstance(problem, LikelihoodProblem):
        return problem, problem.state(truth[None], sigma**-2.0)
    true = np.concatenate(parameters)
    true = np.where(true > 0, true, _ABSENT * problem.noise_starts[0])
    return problem, problem.state(truth[None], np.ones(sigma.size))._replace(noise=true[None])
