"""Profile likelihoods on dense grids, of one quantity or of two parameters."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from halfmax.errors import InputError
from halfmax.inference import cutoff
from halfmax.inference.data import rows_of
from halfmax.inference.interval import interval, working_budget
from halfmax.inference.parallel import in_threads
from halfmax.inference.quantity import Quantity
from halfmax.inference.solution import Solution, check_size
from halfmax.inference.subjects import Subject, parameter_subject
from halfmax.kernel.contract import DOMAINS, Array
from halfmax.solver.problems import ESTIMATE, PROFILE

_GRID_POINTS, _CONTOUR_POINTS = 101, 41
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


def held_fits(solution: Solution, subject: Subject, values: Array, with_parameters: bool = False) -> Array:
    """(curves, k) sums of squares, or (parameters, curves, k)."""
    leading = (len(solution.model.parameters),) * with_parameters
    result = np.full((*leading, solution.count, values.shape[1]), np.nan)
    budget = 4 * solution.noise_variance

    def fill(job: tuple[Quantity, int, int]) -> None:
        quantity, first, last = job
        part, accuracy = quantity.part, ESTIMATE if with_parameters else PROFILE
        # By value and then by curve, so that the curves of a design share each value's scan.
        value = rows_of(values, part.batch.rows)[:, first:last].T
        case = np.broadcast_to(quantity.cases, (len(value), quantity.cases.size))
        alike = slice(0, 1) if value.shape[1] == 1 and quantity.same_for_all else slice(None)
        z, (lowest, highest) = quantity.to_z(case[:, alike], value), quantity.range.far[:, alike]
        excluded = (value < quantity.allowed[0, alike]) | (value > quantity.allowed[1, alike])
        z = np.where(excluded & np.isnan(z), lowest, z)
        endless = np.isinf(z) & quantity.one_sided
        z = np.clip(z, lowest, highest) if not quantity.one_sided else np.where(endless, np.clip(z, lowest, highest), z)
        side = np.broadcast_to(np.sign(z) * endless, case.shape).ravel() if endless.any() else 0
        if z.shape == case.shape or with_parameters:
            case, z = case.ravel(), np.broadcast_to(z, case.shape).ravel()
            found = quantity.solve(case, z, side, None, True, accuracy)
            answer = quantity.parameters(case, z, found.position, side) if with_parameters else found.sse
        else:
            one = quantity.problems(case[:, 0], z[:, 0], 0)
            every = replace(one, curve=case.ravel(), targets=one.table.repeat(case.shape[1], axis=0))
            optima = part.batch.search(every, accuracy)
            answer = optima.sse.take(optima.leaders(case.size))
        answer = answer.reshape(*leading, len(value), -1)
        answer = np.where(excluded, np.nan if with_parameters else np.inf, answer) if excluded.any() else answer
        result[..., part.rows, first:last] = np.swapaxes(answer, -1, -2)

    jobs = []
    for part in solution.parts:
        quantity, step = subject.make(part, working_budget(part, budget)), max(1, _PROBLEMS_A_CALL // part.sse.size)
        jobs += [(quantity, k, k + step) for k in range(0, values.shape[1], step)]
    in_threads(fill, jobs, solution.threads)
    return result


def shapely_grid(solution: Solution, subject: Subject, points: int) -> Array:
    """(curves, points): over the 99.9% interval, or where that is open, over the range in which the curve changes."""
    check_size(solution.count, points)
    ends = interval(solution, subject, 0.999, "profile", "auto").span.ends
    grid = np.full((solution.count, points), np.nan)
    for part in solution.parts:
        quantity = subject.make(part, working_budget(part, solution.noise_variance))
        working, far = quantity.range[:2]
        low, high = quantity.to_z(quantity.cases, ends[:, part.rows])
        centre = quantity.to_z(quantity.cases, quantity.estimate)
        centre, half = np.where(np.isfinite(centre), centre, working.mean(0)), (working[1] - working[0]) / 2
        outer = (
            np.minimum(working[0] - half / 4, centre - half / 2),
            np.maximum(working[1] + half / 4, centre + half / 2),
        )
        low, high = np.fmax(low, np.fmin(outer[0], high - half)), np.fmin(high, np.fmax(outer[1], low + half))
        margin = (high - low) / 20
        z = np.linspace(np.maximum(low - margin, far[0]), np.minimum(high + margin, far[1]), points)
        grid[part.rows] = np.clip(quantity.from_z(quantity.cases, z), *quantity.allowed).T
    return grid


def _checked_values(solution: Solution, subject: Subject, values: ArrayLike | None, points: int) -> Array:
    if subject.parameter is not None and solution.data.fixed[subject.parameter]:
        raise InputError(f"{subject.name} is fixed, so it has no profile. Fit again with it free.")
    if values is None:
        return shapely_grid(solution, subject, points)
    table = solution.grid(values, f"The values of {subject.name}")[0]
    domain = solution.model.spec.parameters[subject.parameter].domain if subject.parameter is not None else "real"
    low, high = DOMAINS["positive" if subject.is_dose else domain]
    if not np.all((table >= low) & (table <= high)):
        raise InputError(f"The values of {subject.name} must be numbers from {low:g} to {high:g}.")
    return table


def _shown(solution: Solution, table: Array) -> Array:
    return table[0] if solution.data.single or len(table) < solution.count else table


def profile(solution: Solution, subject: Subject, values: ArrayLike | None) -> Profile:
    if subject.to_base and subject.base:
        base = profile(
            solution, subject.base, None if values is None else subject.to_base(solution.grid(values, "The values")[0])
        )
        return replace(base, name=subject.name, values=subject.from_base(base.values))
    table = _checked_values(solution, subject, values, _GRID_POINTS)
    sse = held_fits(solution, subject, table)

    def parameters() -> dict[str, Array]:
        check_size(len(solution.model.parameters), *sse.shape)
        found = held_fits(solution, subject, table, with_parameters=True)
        if subject.parameter is not None:
            found[subject.parameter] = table
        return solution.by_name(found)

    statistic = cutoff.statistic(solution, sse)
    return Profile(subject.name, _shown(solution, table), solution.out(sse), solution.out(statistic), parameters)


def contour(solution: Solution, names: tuple[str, str], values: tuple[ArrayLike | None, ArrayLike | None]) -> Contour:
    """Each row is the second parameter's profile, with the first one fixed."""
    if names[0] == names[1]:
        raise InputError("A contour needs two different parameters.")
    subjects = [parameter_subject(solution, name) for name in names]
    first, second = (_checked_values(solution, *pair, _CONTOUR_POINTS) for pair in zip(subjects, values, strict=True))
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
        sse[:, j] = np.where(excluded[:, None], np.inf, held_fits(held, parameter_subject(held, names[1]), second))
    shown = _shown(solution, first), _shown(solution, second)
    return Contour(names, shown, solution.out(sse), solution.out(cutoff.statistic(solution, sse)))
