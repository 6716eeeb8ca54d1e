"""All of a search space that the doses' values do not change. It is worked out once, since fits come in loops."""

from functools import lru_cache

import numpy as np

from halfmax.kernel.contract import DOMAINS, Array, Kernels, Spec
from halfmax.solver.coordinates import FRACTION, IDENTITY, NEGATIVE, POSITIVE, REAL
from halfmax.solver.projected import survey
from halfmax.solver.projected.plan import Shape, design_blocks, places

LONG = 256  # a curve with more distinct points than this is scanned in bins, and spread across the lanes
_TRANSFORMS = {"positive": POSITIVE, "negative": NEGATIVE, "fraction": FRACTION, "real": REAL}


class Frame:
    """A `limited` parameter can meet a finite bound."""

    def __init__(self, spec: Spec, points: int, fixed: tuple[bool, ...], limited: tuple[bool, ...]) -> None:
        assert spec.kernels
        self.spec, self.fixed, self.limited = spec, np.array(fixed, bool), np.array(limited, bool)
        self.nonlinear = [i for i, parameter in enumerate(spec.parameters) if not parameter.linear]
        self.linear = [i for i, parameter in enumerate(spec.parameters) if parameter.linear]
        self.fixed_nonlinear = [i for i in self.nonlinear if fixed[i]]
        self.with_bounds = [i for i, is_limited in enumerate(limited) if is_limited]
        self.free_linear = sum(not fixed[i] for i in self.linear)
        self.is_restrained = any(fixed[i] or limited[i] for i in self.linear)
        self.shape = shape = self._shape(spec.kernels, points)
        self.columns = places(design_blocks(shape, shape.padded))
        # Whether the grid is too coarse for its scores to rule a basin out.
        self.multimodal = shape.nonlinear - shape.transforms.count(IDENTITY) > 3 or REAL in shape.transforms
        self.multimodal |= bool(spec.oscillates or spec.corners)
        # Whether the scan can miss a narrow ridge. It does not in one coordinate, or for a logistic in log dose.
        own = spec.transition
        logistic = own and own.logarithmic and own.tails == "exponential" and not own.merging
        self.has_ridges = shape.nonlinear - len(self.fixed_nonlinear) > (2 if logistic else 1)
        # The scales whose edges a descent may pass.
        scales = {k for k, own in enumerate(shape.transforms) if own == POSITIVE} - {shape.location, shape.steepness}
        self.raised = [k for k in scales if spec.parameters[self.nonlinear[k]].name in spec.raised]
        self.recipe = self._recipe()

    def _shape(self, kernels: Kernels, points: int) -> Shape:
        spec = self.spec
        index = {spec.parameters[i].name: k for k, i in enumerate(self.nonlinear)}
        transition, domains = spec.transition, {parameter.name: parameter.domain for parameter in spec.parameters}
        unscaled = transition.location if transition and not transition.logarithmic else None
        return Shape(
            kernels,
            points,
            len(spec.inputs),
            len(self.nonlinear),
            tuple(IDENTITY if name == unscaled else _TRANSFORMS[domains[name]] for name in index),
            (*self.nonlinear, *self.linear),
            tuple(float(spec.parameters[i].name in spec.shifted) for i in self.linear),
            bool(self.limited[self.linear].any()),
            tuple((index[smaller], index[larger]) for smaller, larger in spec.ordered),
            index[transition.location] if transition else -1,
            index[transition.steepness] if transition else -1,
            transition.power if transition else 1,
            not unscaled,
            transition.reach if transition else (0.0, 0.0),
            bool(transition and transition.tails == "normal"),
            tuple(order.kernels for order in spec.inequalities if order.kernels),
            tuple(index[name] for name in spec.corners if points <= LONG and domains[name] in ("real", "positive")),
            across=points > LONG,
        )

    def is_place(self, k: int) -> bool:
        """Whether coordinate k is a place among the doses, other than a transition's."""
        return k != self.shape.location and self.spec.parameters[self.nonlinear[k]].name in self.spec.places

    def _recipe(self) -> survey.Recipe:
        shape, parameters = self.shape, [self.spec.parameters[i] for i in self.nonlinear]
        kinds = [
            survey.SCALE if own.domain != "real" else survey.PLACE if self.is_place(k) else survey.SIGNED
            for k, own in enumerate(parameters)
        ]
        if shape.location >= 0:
            kinds[shape.location], kinds[shape.steepness] = survey.LOCATION, survey.STEEPNESS
        powers = np.array(
            [np.multiply(own.dimension, -1 if own.domain == "negative" else 1) for own in parameters], float
        )
        logs = np.log(self.spec.dynamics.factors)[self.nonlinear] if self.spec.dynamics else np.zeros(len(kinds))
        arrays = np.array(kinds, np.int64), powers.reshape(-1, shape.inputs + 1), logs, np.array(self.linear, np.int64)
        return survey.Recipe(*arrays, shape.padded, shape.logarithmic, shape.power, self.free_linear > 1)


_frame = lru_cache(maxsize=1024)(Frame)


def _freedom(spec: Spec, lower: Array, upper: Array) -> tuple[tuple[bool, ...], tuple[bool, ...]]:
    """What is fixed, and what is limited. A nonlinear parameter never meets the edge of its own domain."""
    fixed = (lower == upper).all(0)
    edges = np.array([DOMAINS["real" if p.linear else p.domain] for p in spec.parameters])
    limited = ((lower > edges[:, 0]) | (upper < edges[:, 1])).any(0) & ~fixed
    return tuple(fixed.tolist()), tuple(limited.tolist())


@lru_cache(maxsize=1024)
def _shared_frame(spec: Spec, points: int, lower: bytes, upper: bytes) -> Frame:
    return _frame(spec, points, *_freedom(spec, np.frombuffer(lower)[None], np.frombuffer(upper)[None]))


def frame_of(spec: Spec, points: int, lower: Array, upper: Array) -> Frame:
    """The bounds are (designs or 1, parameters)."""
    if len(lower) == len(upper) == 1:
        return _shared_frame(spec, points, lower.tobytes(), upper.tobytes())
    return _frame(spec, points, *_freedom(spec, lower, upper))
