"""What can be asked of a population: a typical value, an omega, a correlation, a noise, or an expression of them."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from halfmax.errors import InputError, unknown_name
from halfmax.inference import formulas
from halfmax.inference.noise import CONSTANT
from halfmax.inference.quantities import POTENCY_NAME
from halfmax.joint.quantities import Curve, written_out
from halfmax.joint.responses import EXPOSURES
from halfmax.joint.traits import traits
from halfmax.kernel.contract import Array
from halfmax.notation import variables
from halfmax.population.chart import Chart
from halfmax.population.variation import correlation_name, omega_name

Function = Callable[[Array], Array]
_EVERYWHERE, _UPWARDS = (-np.inf, np.inf), (0.0, np.inf)
_LEAST_OMEGA, _MOST_Z, _NEARLY_ONE = 0.1, 3.5, 1 - 1e-12  # in its coordinate; a correlation of 0.998; and one of 1
_BRACKETED = re.compile(r"(\w+)\s*\[([^\[\]]*)\]|(omega|ω|corr)\s*\(([^()]*)\)", re.IGNORECASE)


class Quantity(NamedTuple):
    """A monotone function of z, which is one of the chart's coordinates or else a function of them."""

    name: str
    z: Function  # of positions, along the last axis
    from_z: Function
    edges: tuple[float, float]  # of z
    coordinate: int | None = None
    is_positive: bool = False
    reach: tuple[float, float] = _EVERYWHERE  # of z, beyond which it is too nearly singular to be held
    effects: tuple[int, ...] = ()  # without any one of which it is at its lower edge or, if they are two, is anything

    def value(self, position: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.from_z(self.z(position))


def _coordinate(chart: Chart, name: str, k: int, shown: Function = np.asarray) -> Quantity:
    def from_z(z: Array) -> Array:
        with np.errstate(all="ignore"):
            return shown(np.exp(z) if chart.is_log[k] else chart.unit[k] * np.sinh(z))

    if chart.is_spread[k]:
        return Quantity(name, lambda x: abs(x[..., k]), from_z, _UPWARDS, k, True)
    ends = np.zeros((2, chart.size))
    ends[:, chart.typical] = chart.problem.bounds
    lower, upper = chart.position(ends)[:, k].tolist()
    known = traits(chart.problem.model)
    return Quantity(name, lambda x: x[..., k], from_z, (lower, upper), k, bool(known.positive[k] | known.fraction[k]))


def _omega(chart: Chart, effect: int) -> Quantity:
    row = chart.row(effect)
    alone = _coordinate(chart, omega_name(chart.random[effect]), int(row[-1]))
    if row.size == 1:
        return alone

    def z(position: Array) -> Array:
        return np.asarray(np.arcsinh(np.linalg.norm(np.sinh(position[..., row]), axis=-1)))

    return alone._replace(z=z, coordinate=None, reach=(_LEAST_OMEGA, np.inf), effects=(effect,))


def _correlation(chart: Chart, a: int, b: int) -> Quantity:
    """On Fisher's scale."""

    def z(position: Array) -> Array:
        factor = chart.cholesky(chart.values(position))
        one, other = factor[..., a, :], factor[..., b, :]
        with np.errstate(invalid="ignore"):
            correlation = (one * other).sum(-1) / np.sqrt((one**2).sum(-1) * (other**2).sum(-1))
            return np.asarray(np.arctanh(np.clip(correlation, -_NEARLY_ONE, _NEARLY_ONE)))

    edge, name = float(np.arctanh(_NEARLY_ONE)), correlation_name(chart.random[a], chart.random[b])
    return Quantity(
        name, z, lambda z: np.tanh(z) / np.tanh(edge), (-edge, edge), None, False, (-_MOST_Z, _MOST_Z), (a, b)
    )


def noise_names(chart: Chart) -> list[str]:
    streams = chart.problem.model.streams
    return [
        ("sigma" if own.name == CONSTANT else name)
        + f"[{stream}]" * (len(streams) > 1 or name in chart.problem.model.parameters)
        for stream, own in zip(streams, chart.problem.likelihoods, strict=True)
        for name in own.parameters
    ]


def _noise(chart: Chart, name: str, index: int) -> Quantity:
    """Each that users know is a function of one of the kernel's own."""
    stream = chart.problem.noise_stream
    own, place = chart.problem.likelihoods[stream[index]], index - int(np.searchsorted(stream, stream[index]))
    return _coordinate(
        chart, name, chart.noise.start + index, lambda size: own.reported(*[size] * len(own.parameters))[place]
    )


def named(chart: Chart) -> dict[str, Quantity]:
    """All that the fit estimates, in the order in which it is shown."""
    found = [_coordinate(chart, name, k) for k, name in enumerate(chart.problem.model.parameters)]
    found += [_omega(chart, j) for j in range(chart.place.size)]
    found += [_correlation(chart, b, a) for a, b in zip(*chart.entries, strict=True) if a != b]
    found += [_noise(chart, name, index) for index, name in enumerate(noise_names(chart))]
    return {quantity.name: quantity for quantity in found}


def _identifier(name: str) -> str:
    return re.sub(r"\W+", "_", name).removesuffix("_") if "[" in name else name


def _plain_text(known: dict[str, Quantity], text: str) -> str:
    """With omega_CL for omega[CL], as a formula can have it."""

    def identifier(match: re.Match[str]) -> str:
        kind, inside = (match[1] or match[3]).casefold().replace("ω", "omega"), match[2] or match[4] or ""
        names = [name.strip() for name in inside.split(",")]
        for own in (f"{kind}[{','.join(order)}]" for order in (names, names[::-1])):
            if own in known:
                return _identifier(own)
        raise unknown_name("quantity", match[0], known)

    return _BRACKETED.sub(identifier, text)


def _of_function(name: str, value: Function, is_positive: bool, position: Array) -> Quantity:
    def z(position: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(np.log(value(position)) if logarithmic else np.arcsinh(value(position) / unit))

    with np.errstate(all="ignore"):
        near = abs(value(position + np.vstack([np.zeros(position.size), np.eye(position.size)])))
    logarithmic, unit = is_positive and near[0] > 0, np.max(near[np.isfinite(near)], initial=0) or 1.0
    if logarithmic:
        return Quantity(name, z, np.exp, _EVERYWHERE, None, True)
    return Quantity(name, z, lambda z: np.asarray(unit * np.sinh(z)), _UPWARDS if is_positive else _EVERYWHERE)


def _expression(known: dict[str, Quantity], name: str, text: str, position: Array, free: np.ndarray) -> Quantity:
    by_identifier = {_identifier(own): quantity for own, quantity in known.items()}
    for own in (own for own in variables(text) if own not in by_identifier):
        raise unknown_name("parameter", own, known)
    if not (used := {own: by_identifier[own] for own in variables(text)}):
        raise InputError(f"{name!r} does not depend on the parameters, which are {', '.join(known)}.")
    positive = tuple(own for own, quantity in used.items() if quantity.is_positive)
    module = formulas.joint_quantity({"name": "", "streams": {"y_": "*".join(used)}, "positive": positive}, text)
    moving = [own for own, quantity in used.items() if quantity.coordinate is None or free[quantity.coordinate]]
    if len(moving) == 1 and module.TRENDS.get(moving[0]):
        base, values = used[moving[0]], {own: quantity.value(position) for own, quantity in used.items()}

        def from_z(z: Array) -> Array:
            with np.errstate(all="ignore"):
                return np.asarray(module.value(*(values | {moving[0]: base.from_z(z)}).values()))

        return base._replace(name=name, from_z=from_z)

    def value(x: Array) -> Array:
        return np.asarray(module.value(*(quantity.value(x) for quantity in used.values())) + 0 * x[..., 0])

    return _of_function(name, value, module.POSITIVE, position)


def _half_life(chart: Chart, name: str, position: Array) -> Quantity:
    """Of the first stream."""
    model = chart.problem.model.for_any_doses()
    if EXPOSURES[name.casefold()] != "half-life" or model is None:
        raise InputError(f"For a typical {name}, write it as an expression, such as 100/CL. For the spread, simulate.")
    module = formulas.joint_quantity(model.origin, model.streams[0], "half-life")
    if module.INPUTS:
        raise InputError(f"The half-life changes with {module.INPUTS[0]}. Ask for an expression of the parameters.")

    def value(x: Array) -> Array:
        typical = np.moveaxis(chart.values(x)[..., chart.typical], -1, 0)
        return np.asarray(module.value(*np.zeros(len(model.inputs) + 2), *typical))

    return _of_function(name, value, True, position)


def quantity_of(chart: Chart, curve: Curve, name: object, position: Array, free: np.ndarray) -> Quantity:
    """An expression is of the typical values, and its scale suits the estimate at `position`."""
    if not isinstance(name, str) or not name.strip():
        raise InputError(f'Name a parameter or an expression as text, such as "CL" or "omega[CL]", not {name!r}.')
    known, name = named(chart), name.strip()
    text = _plain_text(known, name)
    for own, quantity in known.items():
        if text == _identifier(own) or (text in ("EC50", "ED50") and text not in known and own == curve.ec50):
            return quantity._replace(name=name if own == curve.ec50 else own)
    if name.casefold() in EXPOSURES:
        return _half_life(chart, name, position)
    if POTENCY_NAME.search(text):
        text = written_out(chart.problem, curve, text)
    return _expression(known, name, text, position, free)
