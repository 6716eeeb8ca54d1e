"""A model: a generated module, whether it ships with halfmax or comes from a user's formula."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

from halfmax.errors import InputError, unknown_name
from halfmax.generated import ALIASES, MODULES
from halfmax.inference import formulas
from halfmax.kernel.contract import Spec
from halfmax.notation import dose_name, equations, has_states, right_side, variables

_NAMES = {name.casefold(): name for name in MODULES} | {alias.casefold(): name for alias, name in ALIASES.items()}


def _names(given: str | Iterable[object]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def _split(text: str, system: dict[str, dict[str, str]]) -> tuple[str, dict[str, dict[str, str]]]:
    """The formula among some equations, and the system with the rest added to it."""
    typed = equations(text)
    if len(streams := typed.pop("streams", {})) != 1 or typed.keys() - system.keys():
        raise InputError(
            'A curve has one response and no doses, as in "y = A; dA/dt = -k*A; A(0) = A0". Use a joint model.'
        )
    return streams.popitem()[1], {key: formulas.by_name(typed.get(key), key) | own for key, own in system.items()}


class Model:
    """A formula, derived and compiled on first use and kept in the user's cache.

    Every name in `formula` that is not one of the `inputs` (by default x, or X) is a parameter. `positive` ones stay
    above 0, and `fractions` between 0 and 1. `ordered` lists parameters, or expressions of them, from smallest to
    largest. `potency` is the dose for a fraction `p` of the effect, and makes EC50, EC90 and the like available.

    `states` gives differential equations for the formula to use: each state's derivative by the first input, which is
    time. `initial` has the states that are not 0 at time 0. A text may hold them all: "y = A; dA/dt = -k*A; A(0) = A0".
    """

    def __init__(
        self,
        formula: object,
        positive: str | Iterable[object] = (),
        inputs: str | Iterable[object] | None = None,
        ordered: Iterable[object] = (),
        fractions: str | Iterable[object] = (),
        potency: str | None = None,
        name: str | None = None,
        *,
        states: Mapping[str, object] | None = None,
        initial: Mapping[str, object] | None = None,
    ) -> None:
        system = {"states": formulas.by_name(states, "states"), "initial": formulas.by_name(initial, "initial")}
        if isinstance(formula, str) and has_states(formula):
            formula, system = _split(formula, system)
        text = right_side(formula) if isinstance(formula, str) else formulas.formula_text(formula)
        if system["initial"] and not system["states"]:
            raise InputError("`initial` describes states. Give their equations in `states`.")
        if inputs is None:
            used = set(variables(" + ".join([text, *system["states"].values()]))) - set(system["states"])
            inputs = next((own for own in ("x", "time", "t") if system["states"] and own in used), dose_name(text))
        fields: dict[str, Any] = {"name": name or " ".join(text.split()), "formula": text, "potency": potency}
        if system["states"]:
            fields |= system | {"name": name or f"equations for {', '.join(system['states'])}"}
        for key, given in (("positive", positive), ("inputs", inputs), ("ordered", ordered), ("fractions", fractions)):
            fields[key] = _names(given)
        self.__setstate__({"origin": fields})

    def __getstate__(self) -> dict[str, Any]:
        return {"origin": self.origin}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A built-in's name, or the fields of a declaration: all that another process needs to build the model.
        self.origin: str | dict[str, Any] = state["origin"]
        self.module: ModuleType = (
            import_module(f"halfmax.generated.{MODULES[self.origin]}")
            if isinstance(self.origin, str)
            else formulas.model_module(self.origin)
        )
        self.spec: Spec = self.module.SPEC
        self.name, self.formula, self.inputs = self.spec.name, self.spec.formula, self.spec.inputs
        self.parameters = tuple(parameter.name for parameter in self.spec.parameters)

    @classmethod
    def from_origin(cls, origin: str | dict[str, Any]) -> "Model":
        model = cls.__new__(cls)
        model.__setstate__({"origin": origin})
        return model

    @property
    def built_in(self) -> bool:
        return isinstance(self.origin, str)

    def index(self, parameter: str) -> int:
        if parameter not in self.parameters:
            raise unknown_name(f"{self.name} parameter", parameter, self.parameters)
        return self.parameters.index(parameter)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.module is other.module

    def __hash__(self) -> int:
        return hash(self.module)

    def __repr__(self) -> str:
        return f"<Model {self.name}: {self.formula}>" if self.name != self.formula else f"<Model {self.formula}>"


def is_formula(text: str) -> bool:
    return any(sign in text for sign in "+*/^(=")


@lru_cache(maxsize=256)
def _from_text(text: str) -> Model:
    if name := _NAMES.get(text.strip().casefold().replace("_", "-").replace(" ", "-")):
        return Model.from_origin(name)
    if not is_formula(text):
        # "logistic" and "Hill" are in what a model is, and not in its name.
        described = [
            name
            for name in MODULES
            if text.strip() and text.strip().casefold() in _from_text(name).spec.description.casefold()
        ]
        if described:
            raise InputError(f"No model is named {text!r}. Did you mean {' or '.join(map(repr, described[:3]))}?")
        raise unknown_name("model", text, MODULES)
    return Model(text)


def as_model(model: "str | Model") -> Model:
    """A built-in by its name in any letter case, or else a formula."""
    if isinstance(model, str):
        return _from_text(model)
    if not isinstance(model, Model):
        raise InputError(f"The model must be a name, a formula or an hm.Model, not {type(model).__name__}.")
    return model


def models() -> dict[str, Model]:
    """The built-in models."""
    return {name: as_model(name) for name in MODULES}
