"""The noise models by name, and what each asks of the data."""

import re
from importlib import import_module

from halfmax.errors import InputError, unknown_name
from halfmax.generated import NOISES
from halfmax.inference.weights import Suspect
from halfmax.kernel.contract import Array, Likelihood, Spec

CONSTANT = "constant"


def _spelling(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def noise_named(text: object) -> str:
    for name in (CONSTANT, *NOISES):
        if _spelling(name) == _spelling(str(text)):
            return name
    raise unknown_name("noise model", str(text), [CONSTANT, *NOISES])


def likelihood_named(name: str) -> Likelihood:
    found: Likelihood = import_module(f"halfmax.generated.{NOISES[name]}").LIKELIHOOD
    return found


def noise_size(name: str) -> int:
    """How many parameters the noise has."""
    return 1 if name == CONSTANT else len(likelihood_named(name).parameters)


def check_options(name: str, spec: Spec, sigma: object, weights: object) -> None:
    if name == CONSTANT:
        return
    if spec.interpolation:
        raise InputError(f"{spec.name} interpolates, so it takes no noise model. Use a model with parameters.")
    if spec.log_response:
        raise InputError(f"{spec.name} fits log y, so its noise is log-normal already. Leave out `noise`.")
    if sigma is not None:
        raise InputError(f"The size of {name} noise is estimated from the data. Leave out `sigma` or `noise`.")
    if isinstance(weights, str):
        raise InputError(f"The weights {weights} and {name} noise would allow for the same thing twice. Keep one.")


def unusable(name: str, y: Array) -> list[Suspect]:
    if name == CONSTANT or not likelihood_named(name).positive:
        return []
    return [(y <= 0, y, f'{name} noise needs positive responses, not {{}}. Use noise="combined"')]
