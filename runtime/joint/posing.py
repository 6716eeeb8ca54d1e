"""From what the user fixes, bounds and knows to a checked problem."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from halfmax.errors import InputError
from halfmax.inference.data import LARGEST, Bounds, numbers
from halfmax.inference.noise import CONSTANT, likelihood_named
from halfmax.joint.design import Design
from halfmax.joint.likelihood import LikelihoodProblem
from halfmax.joint.model import JointModel, Names, as_names
from halfmax.joint.noise import Noise, as_fitted, check_likelihood_has_maximum, checked_responses, stream_noises
from halfmax.joint.problem import Problem
from halfmax.joint.traits import traits
from halfmax.kernel.contract import DOMAINS, Array
from halfmax.kernel.layout import LISTED
from halfmax.kernel.ode import history
from halfmax.pairing import by_name, is_labelled


def parameter_values(model: JointModel, subjects: int, given: Mapping[str, ArrayLike] | None, what: str) -> Array:
    """(subjects, parameters), with NaN where nothing is given."""
    values = np.full((subjects, len(model.parameters)), np.nan)
    for name, value in (given or {}).items():
        k, array = model.index(name), numbers(value, f"In `{what}`, {name}")
        own, domain = name in model.per_subject, model.spec.parameters[k].domain
        if array.shape != () and not (own and array.shape == (subjects,)):
            raise InputError(f"In `{what}`, {name} must be one number{f', or {subjects:,}: one each' * own}.")
        low, high = DOMAINS[domain]
        wrong = (array < low) | (array > high) | (abs(array) > LARGEST) | ((array == 0) & (domain == "positive"))
        if wrong.any() or np.isnan(array).all():
            raise InputError(f"In `{what}`, {name} must be a finite number between {low:g} and {high:g}.")
        values[:, k] = array
    return values


def _bounds(model: JointModel, given: Bounds) -> Array:
    ends = traits(model).domains.copy()
    for name, pair in given.items():
        k = model.index(name)
        if isinstance(pair, str) or np.shape(np.array(pair, object)) != (2,):
            raise InputError(f"The bounds of {name} must be a pair (lower, upper), with None for no bound.")
        lower, upper = numbers([np.nan if end is None else end for end in pair], f"The bounds of {name}")
        ends[:, k] = np.fmax(ends[0, k], lower), np.fmin(ends[1, k], upper)
        if ends[0, k] >= ends[1, k]:
            raise InputError(f"The bounds of {name} leave it no room. Widen them, or use `fixed`.")
    return ends


def stream_sigmas(model: JointModel, given: Mapping[str, float] | float | None) -> Array:
    given = by_name(given, "sigma") if is_labelled(given) else given
    if given is not None and not isinstance(given, Mapping):
        if len(model.streams) > 1:
            raise InputError(f"Give `sigma` for each stream by name, such as {model.streams[0]}=0.5.")
        given = {model.streams[0]: given}
    sigma = np.full(len(model.streams), np.nan)
    for name, value in (given or {}).items():
        size = numbers(value, f"The sigma of {name}")
        if size.ndim or not 1 / LARGEST < size < LARGEST:
            raise InputError(f"The sigma of {name} must be one positive, finite number. Leave it out to estimate it.")
        sigma[model.stream(name)] = size
    return sigma


def _scales(design: Design) -> Array:
    """An input's geometric mean, since doses and times spread over decades, and a response's root mean square."""
    inputs, amounts = list(design.inputs), []
    if past := design.histories:  # a rate shows in the time since a dose, however long the study
        inputs[0], amounts = past.since_dose(inputs[0]), [past.table[:, history.AMOUNT]]
    sizes = [np.exp(np.log(abs(x) + (x == 0)).sum() / max(np.count_nonzero(x != 0), 1)) for x in (*inputs, *amounts)]
    responses = (design.y[design.span(r)] for r in range(len(design.n)))
    sizes[len(inputs) : len(inputs)] = ((np.einsum("i,i", y, y) / y.size) ** 0.5 or 1.0 for y in responses)
    return np.array(sizes)


def pose(
    model: JointModel,
    design: Design,
    fixed: Mapping[str, ArrayLike] | None,
    bounds: Bounds | None,
    sigma: Mapping[str, float] | float | None,
    threads: int,
    noise: Noise = None,
    limits: Array | None = None,
) -> Problem:
    """A simulation gives `limits`, (2, points). Its design has true means, which need not be possible responses."""
    values, ends = parameter_values(model, len(design.subjects), fixed, "fixed"), _bounds(model, bounds or {})
    for name in set(fixed or ()) & set(bounds or ()):
        k = model.index(name)
        if ((values[:, k] < ends[0, k]) | (values[:, k] > ends[1, k])).any():
            raise InputError(f"{name} is fixed outside its bounds. Change one or the other.")
    common, known = (np.ones(len(model.streams), bool), np.isnan(values), values, ends), stream_sigmas(model, sigma)
    noises, censored = stream_noises(model, design, noise, known), np.asarray((design.measured < design.sizes).any(1))
    if limits is not None:
        censored = np.bincount(design.stream, np.isfinite(limits).any(0)) > 0
    if set(noises) == {CONSTANT} and not censored.any():
        return Problem(model, design, *common, known, _scales(design), threads)
    likelihoods = list(map(likelihood_named, noises))
    if len(model.parameters) + sum(len(own.parameters) for own in likelihoods) > LISTED:
        raise InputError(f"A model and its noise can have {LISTED} parameters in all. Use simpler `noise`.")
    known[[not own.parameters for own in likelihoods]] = 1
    design = as_fitted(checked_responses(model, design, noises) if limits is None else design, noises)
    problem = LikelihoodProblem(
        model,
        design,
        *common,
        known,
        _scales(design),
        threads,
        noise=noises,
        censored=tuple(map(bool, censored)),
        limits=limits,
    )
    if limits is None:
        check_likelihood_has_maximum(problem)
    return problem


def check_noise_is_estimable(problem: Problem) -> None:
    """A stream that can be fitted exactly would have sigma 0 and an infinite likelihood."""
    design, model = problem.design, problem.model
    for r in np.flatnonzero(problem.estimated).tolist():
        used, span = problem.uses[r] & problem.moving, design.span(r)
        own = problem.free[:, used & problem.own].sum(1)
        if np.maximum(design.measured[r] - own, 0).sum() > np.count_nonzero(used & ~problem.own):
            continue
        read = [name in model.spec.streams[r].inputs for name in model.inputs]
        places = np.column_stack(
            [design.subject[span], *design.settings[[*read, *[True] * bool(design.histories)], span]]
        )
        places = places if design.censored is None else places[design.censored[span] == 0]
        if len(np.unique(places, axis=0)) == len(places):
            given = f"Give it with `sigma`, such as {model.streams[r]}=0.5"
            remedy = given if problem.likelihoods[r].name == CONSTANT else "Add points"
            names = ", ".join(np.array(model.parameters)[used])
            raise InputError(
                f"{names} can fit the stream {model.streams[r]} exactly, so its noise cannot be estimated. "
                f"{remedy}, or share or fix more parameters."
            )


def split(problem: Problem, first: Names | None) -> tuple[Problem, Problem]:
    """The first stage has the streams `first` and their parameters, and the second has the rest of both."""
    model, early = problem.model, np.zeros(len(problem.sigma), bool)
    early[[model.stream(name) for name in as_names(model.streams[0] if first is None else first)]] = True
    taken = np.asarray(problem.uses[early].any(0))
    if not (problem.moving & taken).any() or not (problem.moving & ~taken).any():
        raise InputError("Each stage needs a stream and a free parameter. Set `first` to the one that is fitted alone.")
    return problem.only(early, taken), problem.only(~early, ~taken)
