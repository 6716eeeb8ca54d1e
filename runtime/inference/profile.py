"""Profile likelihoods on dense grids, of one quantity or of two parameters."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from halfmax.errors import InputError
from halfmax.inference import cutoff
from halfmax.inference.curve_target import CurveTarget
from halfmax.inference.data import rows_of
from halfmax.inference.quantities import Quantity, parameter_quantity
from halfmax.inference.solution import Solution, check_size
from halfmax.inference.spans import span_of, working_budget
from halfmax.inference.target import Target
from halfmax.kernel.contract import DOMAINS, Array
from halfmax.lazy import cached_property
from halfmax.parallel import in_threads
from halfmax.solver.projected.problems import ESTIMATE, PROFILE

GRID_POINTS, CONTOUR_POINTS, GRID_LEVEL = 101, 41, 0.999  # of a default grid, and of the interval that it covers
_MARGIN = 0.05  # of that grid's width, added at each end
_PROBLEMS_A_CALL = 1 << 14
_FLAT = 1e-5  # a relative change in the sum of squares below what the solver resolves


@dataclass(frozen=True, repr=False)
class Profile:
    """The best fit with one quantity held at each of `values`. Arrays are (k,), or (curves, k) for many."""

    name: str
    values: Array
    sse: Array
    statistic: Array  # twice the fall in log-likelihood; inf outside the user's bounds
    _params: Callable[[], dict[str, Array]] = field(compare=False)

    @cached_property
    def params(self) -> dict[str, Array]:
        """The re-optimised parameters. Where the best curve is a limit, they are a point that stands for it."""
        return self._params()

    @cached_property
    def flat(self) -> np.ndarray:
        """Marks the stretches over which the data do not tell one value from the next."""
        with np.errstate(invalid="ignore"):
            level = (abs(np.diff(self.statistic)) < _FLAT) | (abs(np.diff(self.sse)) <= _FLAT * self.sse[..., 1:])
        padding = [(0, 0)] * (level.ndim - 1)
        return np.asarray(np.pad(level, [*padding, (1, 0)]) | np.pad(level, [*padding, (0, 1)]))

    def __repr__(self) -> str:
        return f"<Profile of {self.name}: sse and statistic of shape {self.sse.shape}, {_extent(self.values)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("name", "values", "sse", "statistic", "params")}


@dataclass(frozen=True, repr=False)
class Contour:
    """The best fit with two parameters held. Arrays are (j, k), or (curves, j, k), with the first along j."""

    names: tuple[str, str]
    values: tuple[Array, Array]
    sse: Array
    statistic: Array

    def __repr__(self) -> str:
        axes = " and ".join(f"{name} {_extent(own)}" for name, own in zip(self.names, self.values, strict=True))
        return f"<Contour: sse and statistic of shape {self.sse.shape}, with {axes}>"


def _extent(values: Array) -> str:
    return (
        f"from {np.fmin.reduce(values, None, initial=np.nan):.3g} to {np.fmax.reduce(values, None, initial=np.nan):.3g}"
    )


def held_fits(solution: Solution, quantity: Quantity, values: Array, with_parameters: bool = False) -> Array:
    """(curves, k) sums of squares, or (parameters, curves, k)."""
    leading = (len(solution.model.parameters),) * with_parameters
    result = np.full((*leading, solution.count, values.shape[1]), np.nan)
    budget = 4 * solution.noise_variance

    def fill(job: tuple[CurveTarget, int, int]) -> None:
        target, first, last = job
        part, accuracy = target.part, ESTIMATE if with_parameters else PROFILE
        # By value and then by curve, so that the curves of a design share each value's scan.
        value = rows_of(values, part.batch.rows)[:, first:last].T
        case = np.broadcast_to(target.cases, (len(value), target.cases.size))
        alike = slice(0, 1) if value.shape[1] == 1 and target.same_for_all else slice(None)
        z, (lowest, highest) = target.to_z(case[:, alike], value), target.range.far[:, alike]
        excluded = (value < target.allowed[0, alike]) | (value > target.allowed[1, alike])
        z = np.where(excluded & np.isnan(z), lowest, z)
        endless = np.isinf(z) & target.one_sided
        z = np.clip(z, lowest, highest) if not target.one_sided else np.where(endless, np.clip(z, lowest, highest), z)
        side = np.broadcast_to(np.sign(z) * endless, case.shape).ravel() if endless.any() else 0
        if z.shape == case.shape or with_parameters:
            case, z = case.ravel(), np.broadcast_to(z, case.shape).ravel()
            found = target.solve(case, z, side, None, True, accuracy)
            answer = target.parameters(case, z, found.position, side) if with_parameters else found.sse
        else:
            one = target.problems(case[:, 0], z[:, 0], 0)
            every = replace(one, curve=case.ravel(), targets=one.table.repeat(case.shape[1], axis=0))
            optima = part.batch.search(every, accuracy)
            answer = optima.sse.take(optima.leaders(case.size))
        answer = answer.reshape(*leading, len(value), -1)
        answer = np.where(excluded, np.nan if with_parameters else np.inf, answer) if excluded.any() else answer
        result[..., part.rows, first:last] = np.swapaxes(answer, -1, -2)

    jobs = []
    for part in solution.parts:
        target, step = quantity.make(part, working_budget(part, budget)), max(1, _PROBLEMS_A_CALL // part.sse.size)
        jobs += [(target, k, k + step) for k in range(0, values.shape[1], step)]
    in_threads(fill, jobs, solution.threads)
    return result


def grid_over(target: Target, ends: Array, points: int) -> Array:
    """(cases, points): over an interval, or where that is open, over the range in which the curve changes."""
    working, far = target.range[:2]
    low, high = target.to_z(target.cases, ends)
    centre = target.to_z(target.cases, target.estimate)
    centre, half = np.where(np.isfinite(centre), centre, working.mean(0)), (working[1] - working[0]) / 2
    outer = np.minimum(working[0] - half / 4, centre - half / 2), np.maximum(working[1] + half / 4, centre + half / 2)
    low, high = np.fmax(low, np.fmin(outer[0], high - half)), np.fmin(high, np.fmax(outer[1], low + half))
    margin = _MARGIN * (high - low)
    z = np.linspace(np.maximum(low - margin, far[0]), np.minimum(high + margin, far[1]), points)
    return np.asarray(np.clip(target.from_z(target.cases, z), *target.allowed).T)


def shapely_grid(solution: Solution, quantity: Quantity, points: int) -> Array:
    """(curves, points)."""
    check_size(solution.count, points)
    ends = span_of(solution, quantity, GRID_LEVEL).ends
    grid = np.full((solution.count, points), np.nan)
    for part in solution.parts:
        target = quantity.make(part, working_budget(part, solution.noise_variance))
        grid[part.rows] = grid_over(target, ends[:, part.rows], points)
    return grid


def _checked_values(solution: Solution, quantity: Quantity, values: ArrayLike | None, points: int) -> Array:
    if quantity.parameter is not None and solution.data.fixed[quantity.parameter]:
        raise InputError(f"{quantity.name} is fixed, so it has no profile. Fit again with it free.")
    if values is None:
        return shapely_grid(solution, quantity, points)
    table = solution.grid(values, f"The values of {quantity.name}")[0]
    domain = solution.model.spec.parameters[quantity.parameter].domain if quantity.parameter is not None else "real"
    low, high = DOMAINS["positive" if quantity.is_dose else domain]
    if not np.all((table >= low) & (table <= high)):
        raise InputError(f"The values of {quantity.name} must be numbers from {low:g} to {high:g}.")
    return table


def _shown(solution: Solution, table: Array) -> Array:
    return table[0] if solution.data.single or len(table) < solution.count else table


def profile(solution: Solution, quantity: Quantity, values: ArrayLike | None) -> Profile:
    if quantity.to_base and quantity.base:
        base = profile(
            solution,
            quantity.base,
            None if values is None else quantity.to_base(solution.grid(values, "The values")[0]),
        )
        return replace(base, name=quantity.name, values=quantity.from_base(base.values))
    table = _checked_values(solution, quantity, values, GRID_POINTS)
    sse = held_fits(solution, quantity, table)

    def parameters() -> dict[str, Array]:
        check_size(len(solution.model.parameters), *sse.shape)
        found = held_fits(solution, quantity, table, with_parameters=True)
        if quantity.parameter is not None:
            found[quantity.parameter] = table
        return solution.by_name(found)

    statistic = cutoff.statistic(solution, sse)
    return Profile(quantity.name, _shown(solution, table), solution.out(sse), solution.out(statistic), parameters)


def contour(solution: Solution, names: tuple[str, str], values: tuple[ArrayLike | None, ArrayLike | None]) -> Contour:
    """Each row is the second parameter's profile, with the first one fixed."""
    if names[0] == names[1]:
        raise InputError("A contour needs two different parameters.")
    quantities = [parameter_quantity(solution, name) for name in names]
    first, second = (_checked_values(solution, *pair, CONTOUR_POINTS) for pair in zip(quantities, values, strict=True))
    check_size(solution.count, first.shape[1], second.shape[1])
    if np.isinf(first).any():
        raise InputError(f"The values of {names[0]} must be finite. Only the second parameter can be at infinity.")
    data, index = solution.data, solution.model.index(names[0])
    sse = np.empty((solution.count, first.shape[1], second.shape[1]))
    for j, value in enumerate(first.T):
        lower, upper = (np.broadcast_arrays(end, value[:, None])[0].copy() for end in (data.lower, data.upper))
        excluded = ~((lower[:, index] <= value) & (value <= upper[:, index]))
        lower[:, index] = upper[:, index] = np.nan_to_num(value, nan=1.0)
        held = Solution(solution.model, replace(data, lower=lower, upper=upper), solution.start, solution.threads)
        sse[:, j] = np.where(excluded[:, None], np.inf, held_fits(held, parameter_quantity(held, names[1]), second))
    shown = _shown(solution, first), _shown(solution, second)
    return Contour(names, shown, solution.out(sse), solution.out(cutoff.statistic(solution, sse)))
