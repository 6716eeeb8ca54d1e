"""The ready-made PK/PD models that are differential equations. To add one, declare it here and run `halfmax generate`.

Each PK model has a generated module. One with a response, such as "oral-1cpt+effect", is derived when first used.
"""

from dataclasses import replace
from typing import NamedTuple

from halfmax.derive.joint import JointDeclaration
from halfmax.derive.joint_catalogue import JOINT_CATALOGUE

_MEANINGS = {
    "CL": "clearance",
    "Vmax": "greatest rate of elimination",
    "Km": "concentration for half of Vmax",
    "V": "central volume",
    "Q": "clearance to the peripheral compartment",
    "V2": "peripheral volume",
    "Q3": "clearance to the third compartment",
    "V3": "its volume",
    "ka": "absorption rate",
    "ke0": "rate at which the effect compartment equilibrates",
    "E0": "effect with no drug",
    "kout": "rate at which the response is lost",
    "Emax": "greatest change from E0",
    "Smax": "greatest stimulation, as a multiple of the usual rate",
    "Imax": "greatest inhibition, as a fraction",
    "EC50": "concentration for half the greatest effect",
    "IC50": "concentration for half of Imax",
}
_PERIPHERAL = ("peripheral", "Q", "V2"), ("deep", "Q3", "V3")
# By name: its description, the rate of elimination and its parameters, and the number of peripheral compartments.
_DISPOSITIONS = {
    "1cpt": ("one compartment", "CL/V*central", ("CL",), 0),
    "2cpt": ("two compartments", "CL/V*central", ("CL",), 1),
    "3cpt": ("three compartments", "CL/V*central", ("CL",), 2),
    "mm": ("one compartment with Michaelis-Menten elimination", "Vmax*C/(Km + C)", ("Vmax", "Km"), 0),
}


class Response(NamedTuple):
    description: str
    formula: str
    parameters: tuple[str, ...]
    states: dict[str, str]


def _indirect(verb: str, process: str) -> Response:
    own = ("Imax", "IC50") if verb == "inhibits" else ("Smax", "EC50")
    factor = "(1 {} {}*C/({} + C))".format("-" if verb == "inhibits" else "+", *own)
    rate = f"kout*(E0*{factor} - R)" if process == "production" else f"kout*(E0 - {factor}*R)"
    return Response(f"an indirect response, whose {process} the drug {verb}", "R", ("E0", "kout", *own), {"R": rate})


RESPONSES = {
    "direct": Response("a direct Emax effect", "E0 + Emax*C/(EC50 + C)", ("E0", "Emax", "EC50"), {}),
    "effect": Response(
        "an Emax effect through an effect compartment",
        "E0 + Emax*Ce/(EC50 + Ce)",
        ("ke0", "E0", "Emax", "EC50"),
        {"Ce": "ke0*(C - Ce)"},
    ),
    # Numbered as by Dayneka, Garg and Jusko (1993).
    "indirect-1": _indirect("inhibits", "production"),
    "indirect-2": _indirect("inhibits", "loss"),
    "indirect-3": _indirect("stimulates", "production"),
    "indirect-4": _indirect("stimulates", "loss"),
}


def _with_depot(states: dict[str, str]) -> dict[str, str]:
    return {"depot": "-ka*depot", **states, "central": f"ka*depot {states['central'].replace('-', '- ', 1)}"}


def _kinetics(route: str, disposition: str) -> JointDeclaration:
    description, elimination, own, count = _DISPOSITIONS[disposition]
    exchanges = {state: f"{q}*(central/V - {state}/{v})" for state, q, v in _PERIPHERAL[:count]}
    states, oral = {"central": " - ".join([f"-{elimination}", *exchanges.values()]), **exchanges}, route == "oral"
    names = (*own, "V", *(name for _, *pair in _PERIPHERAL[:count] for name in pair), *["ka"] * oral)
    return JointDeclaration(
        f"{route}-{disposition}",
        {"C": "central/V"},
        f"{description}, dosed " + ("by mouth" if oral else "by bolus or infusion"),
        meanings={
            name: _MEANINGS[name] + ", over the fraction absorbed" * (oral and name in ("CL", "V")) for name in names
        },
        inputs=("time",),
        per_subject=names,
        positive=names,
        ordered=("CL/V", "ka") if oral and "CL" in own else (),
        states=_with_depot(states) if oral else states,
    )


DYNAMIC_CATALOGUE = tuple(_kinetics(route, disposition) for route in ("iv", "oral") for disposition in _DISPOSITIONS)


def _with_response(kinetics: JointDeclaration, name: str) -> JointDeclaration:
    response = RESPONSES[name]
    is_indirect, signed = "R" in response.states, ("Imax", "Emax")
    return replace(
        kinetics,
        name=f"{kinetics.name}+{name}",
        streams=kinetics.streams | {"Y": response.formula},
        description=f"{kinetics.description}, and {response.description}",
        meanings=kinetics.meanings | {own: _MEANINGS[own] for own in response.parameters},
        positive=kinetics.positive
        + tuple(p for p in response.parameters if p not in signed and (is_indirect or p != "E0")),
        fractions=("Imax",) * ("Imax" in response.parameters),
        states=kinetics.states | response.states,
        initial={"R": "E0"} if is_indirect else {},
    )


def _for_any_doses(closed: JointDeclaration) -> JointDeclaration:
    """A closed form for one dose, as the equations that it solves."""
    response, states = RESPONSES["effect" if closed.definitions else "direct"], {"central": "-ke*central"}
    return replace(
        closed,
        streams={"C": "central/V", "Y": response.formula},
        definitions={},
        inputs=("time",),
        dose=False,
        states=(_with_depot(states) if "ka" in closed.positive else states) | response.states,
    )


def ready_made(name: str) -> JointDeclaration:
    """After a plus comes a response, or for a closed form "doses"."""
    first, _, second = name.partition("+")
    found = next(own for own in (*JOINT_CATALOGUE, *DYNAMIC_CATALOGUE) if own.name == first)
    if not second:
        return found
    return _for_any_doses(found) if second == "doses" else _with_response(found, second)
