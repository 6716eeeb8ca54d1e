"""The noise models by name, and what each asks of the data."""

import re
from dataclasses import replace
from functools import cache
from importlib import import_module

import numpy as np

from halfmax.errors import InputError, unknown_name
from halfmax.generated import NOISES
from halfmax.inference.weights import Suspect
from halfmax.kernel.contract import Array, Likelihood, Spec

CONSTANT, BINOMIAL, ROBUST = "constant", "binomial", "robust"
NAMES = tuple(NOISES)
MOST_COUNT = 1e12  # past it, rounding is a notable part of a deviance


def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def noise_named(text: object) -> str:
    for name in NOISES:
        if _spelling(name) == _spelling(str(text)):
            return name
    raise unknown_name("noise model", str(text), NOISES)


@cache
def likelihood_named(name: str, censored: bool = False) -> Likelihood:
    found: Likelihood = import_module(f"halfmax.generated.{NOISES[name]}").LIKELIHOOD
    return replace(found, terms=found.censored_terms) if censored and found.censored_terms else found


def is_counts(name: str) -> bool:
    return name != CONSTANT and likelihood_named(name).is_counts


def is_robust(name: str) -> bool:
    return name != CONSTANT and likelihood_named(name).family == "scaled"


def has_trials(name: str) -> bool:
    return name != CONSTANT and likelihood_named(name).has_trials


def dispersed(name: str) -> str:
    """The noise model for the same counts that has a dispersion of its own."""
    domain = likelihood_named(name).domain
    return next(
        own.name for own in map(likelihood_named, NOISES) if own.is_counts and own.parameters and own.domain == domain
    )


def check_observations(name: str, trials: bool, censored: bool) -> None:
    """Whether a noise model goes with having trials and limits."""
    if has_trials(name) and not trials:
        raise InputError(f"{name} noise needs `trials`: how many were tested, of which each response is the count.")
    if trials and not has_trials(name):
        choices = " or ".join(filter(has_trials, NOISES))
        raise InputError(f"`trials` go with {choices} noise, not with {name}. Leave out one or the other.")
    if censored and not likelihood_named(name).censored_terms:
        choices = ", ".join(own for own in NOISES if likelihood_named(own).censored_terms)
        raise InputError(f"{name} noise cannot take censored values. Use one of {choices}.")


def check_options(name: str, spec: Spec, sigma: object, weights: object, censored: bool) -> None:
    if spec.interpolation and (name != CONSTANT or censored):
        what = "censored values" if censored else "noise model"
        raise InputError(f"{spec.name} interpolates, so it takes no {what}. Use a model with parameters.")
    if name == CONSTANT:
        return
    if spec.log_response and not is_robust(name):
        raise InputError(f"{spec.name} fits log y, so its noise is log-normal already. Leave out `noise`.")
    if is_counts(name) and (sigma is not None or weights is not None):
        raise InputError(f"Under {name} noise each count has its own variance. Leave out `sigma` and `weights`.")
    if sigma is not None:
        raise InputError(f"The size of {name} noise is estimated from the data. Leave out `sigma` or `noise`.")
    if isinstance(weights, str) and likelihood_named(name).family == "normal":
        raise InputError(f"The weights {weights} and {name} noise would allow for the same thing twice. Keep one.")


def _not_whole(values: Array) -> np.ndarray:
    """One that has been through a proportion may be off by rounding."""
    with np.errstate(invalid="ignore"):
        return np.asarray(abs(values - np.rint(values)) > 1e-9 + 1e-15 * abs(values))


def unusable(name: str, y: Array, trials: Array | None = None) -> list[Suspect]:
    """`y` is as users give it, and so a count where there are trials."""
    if name == CONSTANT or likelihood_named(name).domain[0] < 0:
        return []
    if not is_counts(name):
        return [(y <= 0, y, f'{name} noise needs positive responses, not {{}}. Censor it, or use noise="combined"')]
    remedy = (
        "Give the number of successes, and not their proportion" if trials is not None else "Use another noise model"
    )
    found = [
        ((y < 0) | (y > MOST_COUNT), y, f"the count {{}} is not from 0 to {MOST_COUNT:g}. Correct it"),
        (_not_whole(y), y, f"the count {{}} is not a whole number. {remedy}"),
    ]
    if trials is not None:
        wrong = _not_whole(trials) | ~((trials >= 0) & (trials <= MOST_COUNT))
        found.append((wrong, trials, f"the number of trials is {{}}, and not a whole number from 0 to {MOST_COUNT:g}"))
        found.append((y > trials, y, "the count {} is above its number of trials. Correct one or the other"))
    return found


def censor(y: Array, below: Array | float, above: Array | float) -> tuple[Array, Array]:
    """Responses as an instrument with these limits reports them, and the side on which each truly lies."""
    return np.clip(y, below, above), 1.0 * (y > above) - (y < below)


def limits(y: Array, censored: Array) -> tuple[Array, Array]:
    """For each curve, as columns: the highest limit that a response fell below, and the lowest that one passed."""
    below, above = (side * np.where(censored == side, side * y, np.inf).min(1, keepdims=True) for side in (-1, 1))
    return below, above
