"""A joint model: a generated module, and which of its parameters each subject has to itself."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

from halfmax.errors import InputError, unknown_name
from halfmax.generated import JOINT_MODULES, RESPONSES
from halfmax.inference import formulas
from halfmax.kernel.contract import JointSpec
from halfmax.notation import equations, has_states, variables

MAX_STREAMS = 10
TIME = "time"
_OF_DOSES = {"lag", "bioavailability"}
Names = str | Iterable[object]


def as_names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(map(str, given)))


def is_joint(text: str) -> bool:
    """Whether a text is a ready-made joint model's name, or equations that are not one curve's in x."""
    if has_states(text):
        return len(equations(text).get("streams", ())) > 1 or "x" not in variables(text)
    return _folded(text).partition("+")[0] in JOINT_MODULES or (";" in text and "=" in text)


def _folded(name: str) -> str:
    return "+".join(part.strip() for part in name.split("+")).casefold().replace("_", "-").replace(" ", "-")


def _module(origin: str | dict[str, Any]) -> ModuleType:
    if isinstance(origin, str) and origin in JOINT_MODULES:
        return import_module(f"halfmax.generated.{JOINT_MODULES[origin]}")
    return formulas.joint_module(origin)


def _ready_made(name: str, fields: dict[str, Any]) -> str | dict[str, Any]:
    """Its name, or with a lag or a bioavailability the fields of a declaration."""
    kinetics, plus, response = (origin := _folded(name)).partition("+")
    if kinetics not in JOINT_MODULES:
        raise unknown_name("joint model", name, JOINT_MODULES)
    if (plus or fields) and not _module(kinetics).SPEC.dynamics:
        raise InputError(f"{kinetics} has its own inputs and domains. Only `per_subject` can be changed.")
    if plus and response not in RESPONSES:
        raise unknown_name("response", response, RESPONSES)
    if not fields:
        return origin
    if not fields.keys() & _OF_DOSES or fields.keys() - {*_OF_DOSES, "positive", "fractions", "inputs"}:
        raise InputError(
            f"{origin} takes only `per_subject`, `lag` and `bioavailability`, and the domains of what those add. For "
            "more, write out its equations, which `halfmax models` lists."
        )
    known = asdict(formulas.joint_declaration(origin))
    return known | {key: known[key] + value if isinstance(value, tuple) else value for key, value in fields.items()}


def _with_typed(fields: dict[str, Any], text: str) -> dict[str, Any]:
    return fields | {key: formulas.by_name(own, key) | fields.get(key, {}) for key, own in equations(text).items()}


def _declared(name: str, streams: object, fields: dict[str, Any]) -> dict[str, Any]:
    if isinstance(streams, str):
        fields = _with_typed(fields, streams)
        streams = fields.pop("streams", None)
    if not (isinstance(streams, Mapping) and 0 < len(streams) <= MAX_STREAMS):
        raise InputError(f'Give from 1 to {MAX_STREAMS} streams, such as {{"C": "A", "Y": "Emax*A/(2 + A)"}}.')
    if "states" in fields:
        fields = fields | {"inputs": as_names([TIME, *fields.get("inputs", ())])}
    for field in sorted(fields.keys() & {"initial", "lag", "bioavailability"}) if "states" not in fields else ():
        raise InputError(f"`{field}` describes states. Give their equations in `states`.")
    lists = dict.fromkeys(("positive", "inputs", "ordered", "fractions"), ())
    return {"name": name, "streams": formulas.by_name(streams, "streams"), "definitions": {}, **lists, **fields}


class JointModel:
    """Several streams of observations, such as a concentration and an effect, whose formulas share parameters.

    streams: each stream's formula, as a mapping or as "C = ...; Y = ...", or else a ready-made model's name.
        A formula may use an earlier stream's name for its mean.
    per_subject: the parameters that each subject has to itself. The rest are shared.
    inputs: the names that are columns of the data, such as time and dose. Every other name is a parameter.
    positive, fractions, ordered: as for `Model`.
    definitions: formulas that the streams use by name and that are not observed.
    states: each state's derivative by `time`. Any formula may use the states, and these may use the streams.
    initial: the states that do not start at 0.
    lag, bioavailability: by state, the delay of each dose into it, and the share of that which arrives.
        In a text, the last five are "name := ...", "dA/dt = ...", "A(0) = ...", "lag(A) = ..." and "F(A) = ...".
    """

    def __init__(
        self,
        streams: str | Mapping[str, object],
        per_subject: Names | None = None,
        positive: Names = (),
        inputs: Names = (),
        ordered: Names = (),
        fractions: Names = (),
        definitions: Mapping[str, object] | None = None,
        name: str = "joint model",
        *,
        states: Mapping[str, object] | None = None,
        initial: Mapping[str, object] | None = None,
        lag: Mapping[str, object] | None = None,
        bioavailability: Mapping[str, object] | None = None,
    ) -> None:
        lists = {"positive": positive, "inputs": inputs, "ordered": ordered, "fractions": fractions}
        named = {"definitions": definitions, "states": states, "initial": initial, "lag": lag}
        fields: dict[str, Any] = {key: as_names(given) for key, given in lists.items()}
        fields |= {
            key: formulas.by_name(own, key) for key, own in (named | {"bioavailability": bioavailability}).items()
        }
        fields = {key: value for key, value in fields.items() if value}
        first, *rest = re.split("[;\n]", streams.strip()) if isinstance(streams, str) else ["="]
        if "=" in first:
            origin: str | dict[str, Any] = _declared(name, streams, fields)
        else:
            origin = _ready_made(first, _with_typed(fields, ";".join(rest)))
        self.__setstate__({"origin": origin, "per_subject": per_subject})

    def __getstate__(self) -> dict[str, Any]:
        return {"origin": self.origin, "per_subject": self.per_subject}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A ready-made model's name, or the fields of a declaration.
        self.origin: str | dict[str, Any] = state["origin"]
        module = _module(self.origin)
        self.spec: JointSpec = module.SPEC
        self.name, self.inputs = self.spec.name, self.spec.inputs
        self.streams = tuple(stream.name for stream in self.spec.streams)
        self.parameters = tuple(parameter.name for parameter in self.spec.parameters)
        own = module.PER_SUBJECT if state["per_subject"] is None else as_names(state["per_subject"])
        self.per_subject: tuple[str, ...] = tuple(sorted(own, key=self.index))

    @classmethod
    def from_origin(cls, origin: str | dict[str, Any], per_subject: Names) -> "JointModel":
        model = cls.__new__(cls)
        model.__setstate__({"origin": origin, "per_subject": per_subject})
        return model

    def for_any_doses(self) -> "JointModel | None":
        """The model itself, or for a ready-made closed form the equations that it solves, or else None."""
        if self.spec.dynamics:
            return self
        is_closed = isinstance(self.origin, str) and TIME in self.inputs
        return JointModel.from_origin(f"{self.origin}+doses", self.per_subject) if is_closed else None

    def without_usual_order(self) -> "JointModel | None":
        """A ready-made model without the order that only chooses between flip-flop solutions. None for any other."""
        if not (self.spec.dynamics and is_joint(self.name) and (self.spec.ordered or self.spec.inequalities)):
            return None
        return JointModel.from_origin(
            asdict(formulas.joint_declaration(self.origin)) | {"ordered": ()}, self.per_subject
        )

    @property
    def equations(self) -> str:
        """As they may be typed."""
        streams = [f"{stream.name} = {stream.formula}" for stream in self.spec.streams]
        return "; ".join(streams + ([self.spec.dynamics.equations] if self.spec.dynamics else []))

    def index(self, parameter: str) -> int:
        if parameter not in self.parameters:
            raise unknown_name("parameter", parameter, self.parameters)
        return self.parameters.index(parameter)

    def stream(self, name: str) -> int:
        if name not in self.streams:
            raise unknown_name("stream", name, self.streams)
        return self.streams.index(name)

    def __repr__(self) -> str:
        return f"<JointModel {self.equations}; per subject: {', '.join(self.per_subject) or 'none'}>"


_named = lru_cache(16)(JointModel)


def as_joint_model(model: "str | JointModel") -> JointModel:
    if not isinstance(model, str | JointModel):
        raise InputError(f"The model must be an hm.JointModel or a ready-made one's name, not {type(model).__name__}.")
    return _named(model) if isinstance(model, str) else model


def joint_models() -> dict[str, JointModel]:
    """The ready-made PK/PD models."""
    return {name: JointModel(name) for name in JOINT_MODULES}
