"""A joint model: a generated module, and which of its parameters each subject has to itself."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from importlib import import_module
from typing import Any

from halfmax.errors import InputError, unknown_name
from halfmax.generated import JOINT_MODULES
from halfmax.inference import formulas
from halfmax.kernel.contract import JointSpec
from halfmax.notation import right_side

MAX_STREAMS = 10
Names = str | Iterable[object]


def as_names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(map(str, given)))


def _texts(given: Mapping[str, object]) -> dict[str, str]:
    return {
        str(name): right_side(text) if isinstance(text, str) else formulas.formula_text(text)
        for name, text in given.items()
    }


def _equations(text: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for line in filter(str.strip, text.replace("\n", ";").split(";")):
        name, _, formula = (part.strip() for part in line.partition("="))
        if not (name and formula) or name in found:
            raise InputError(f'Cannot read {line.strip()!r}. Name each stream once, as in "C = A; Y = Emax*A/(2 + A)".')
        found[name] = formula
    return found


def is_joint(text: str) -> bool:
    """Whether a text is a ready-made joint model's name, or several equations."""
    return _folded(text) in JOINT_MODULES or (";" in text and "=" in text)


def _folded(name: str) -> str:
    return name.strip().casefold().replace("_", "-").replace(" ", "-")


class JointModel:
    """Several streams of observations, such as a concentration and an effect, whose formulas share parameters.

    streams: each stream's formula, as a mapping or as "C = ...; Y = ...", or else a ready-made model's name.
        A formula may use an earlier stream's name for its mean.
    per_subject: the parameters that each subject has to itself. The rest are shared.
    inputs: the names that are columns of the data, such as time and dose. Every other name is a parameter.
    positive, fractions, ordered: as for `Model`.
    definitions: formulas that the streams use by name and that are not observed.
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
    ) -> None:
        lists = {"positive": positive, "inputs": inputs, "ordered": ordered, "fractions": fractions}
        fields: dict[str, Any] = {key: as_names(given) for key, given in lists.items()}
        origin: str | dict[str, Any]
        if isinstance(streams, str) and "=" not in streams:
            if (origin := _folded(streams)) not in JOINT_MODULES:
                raise unknown_name("joint model", streams, JOINT_MODULES)
            if definitions or any(fields.values()):
                raise InputError(f"{origin} has its own inputs and domains. Only `per_subject` can be changed.")
        else:
            streams = _equations(streams) if isinstance(streams, str) else streams
            if not (isinstance(streams, Mapping) and 0 < len(streams) <= MAX_STREAMS):
                raise InputError(f'Give from 1 to {MAX_STREAMS} streams, such as {{"C": "A", "Y": "Emax*A/(2 + A)"}}.')
            origin = {"name": name, "streams": _texts(streams), "definitions": _texts(definitions or {}), **fields}
        self.__setstate__({"origin": origin, "per_subject": per_subject})

    def __getstate__(self) -> dict[str, Any]:
        return {"origin": self.origin, "per_subject": self.per_subject}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A ready-made model's name, or the fields of a declaration.
        self.origin: str | dict[str, Any] = state["origin"]
        if isinstance(self.origin, str):
            module = import_module(f"halfmax.generated.{JOINT_MODULES[self.origin]}")
        else:
            module = formulas.joint_module(self.origin)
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

    def index(self, parameter: str) -> int:
        if parameter not in self.parameters:
            raise unknown_name("parameter", parameter, self.parameters)
        return self.parameters.index(parameter)

    def stream(self, name: str) -> int:
        if name not in self.streams:
            raise unknown_name("stream", name, self.streams)
        return self.streams.index(name)

    def __repr__(self) -> str:
        equations = "; ".join(f"{stream.name} = {stream.formula}" for stream in self.spec.streams)
        return f"<JointModel {equations}; per subject: {', '.join(self.per_subject) or 'none'}>"


_named = lru_cache(16)(JointModel)


def as_joint_model(model: "str | JointModel") -> JointModel:
    if not isinstance(model, str | JointModel):
        raise InputError(f"The model must be an hm.JointModel or a ready-made one's name, not {type(model).__name__}.")
    return _named(model) if isinstance(model, str) else model


def joint_models() -> dict[str, JointModel]:
    """The ready-made PK/PD models."""
    return {name: JointModel(name) for name in JOINT_MODULES}
