"""The solved parts of a fit, gathered into arrays over all its curves. `Fit` is its public face."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from halfmax.errors import InputError
from halfmax.inference.branches import equivalence, fit_rows
from halfmax.inference.data import Data, input_arrays, numbers, rows_of
from halfmax.inference.equivalence import alike
from halfmax.inference.estimate import Part
from halfmax.inference.grouping import chunks
from halfmax.inference.model import Model
from halfmax.inference.noise import is_robust
from halfmax.inference.status import Status
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.parallel import in_threads
from halfmax.solver.projected.likelihood_batch import LikelihoodBatch

Result = TypeVar("Result")

MOST_GRID_POINTS = 250_000_000  # 2 GB for each array of results
EXACT, _EXACT_LIMIT = 1e-24, 1e-15  # shares of the total that an exact fit leaves. A limit has fewer digits.
_PREDICTED_AT_ONCE = 1 << 16  # which fit the processor's cache


def check_size(*sizes: int) -> None:
    if np.prod(sizes, dtype=float) > MOST_GRID_POINTS:
        shape = " x ".join(f"{size:,}" for size in sizes)
        raise InputError(
            f"{shape} results pass the limit of {MOST_GRID_POINTS:,}. Use fewer values, or fewer curves a call."
        )


class Solution:
    """Arrays of parameters are (parameters, curves). Nothing here is squeezed for a single curve."""

    def __init__(
        self, model: Model, data: Data, start: Mapping[int, Array], threads: int, parts: list[Part] | None = None
    ) -> None:
        self.model, self.data, self.start, self.threads, self.count = model, data, start, threads, len(data.y)
        self.kept: dict[Any, Any] = {}  # what intervals share, such as each curve's other optima

        solve = partial(fit_rows, model, data, start=start)
        runs = chunks(data) if model.spec.kernels and parts is None else []
        self.parts = parts or [part for own in in_threads(solve, runs, threads) for part in own]
        self.is_one_part = len(self.parts) == 1 and self.parts[0].is_rows(self.count)

    def each(self, work: Callable[[Part], Result]) -> list[Result]:
        return in_threads(work, self.parts, self.threads)

    def gather(self, read: Callable[[Part], Any], missing: Any = np.nan, leading: tuple[int, ...] = ()) -> Any:
        """One array from each part's, whose last axis is its curves."""
        whole = np.empty((*leading, self.count), type(missing))
        if self.is_one_part:
            whole[...] = read(self.parts[0])
            return whole
        if self.data.faults or not self.parts:
            whole.fill(missing)
        for part in self.parts:
            whole[..., part.rows] = read(part)
        return whole

    def out(self, array: Any) -> Any:
        """An array over the curves as users get it: for a single curve, without that axis."""
        if not self.data.single:
            return array
        return array[0].item() if array.ndim == 1 and array.dtype != object else array[0]

    def by_name(self, arrays: Any) -> dict[str, Any]:
        if self.data.single and isinstance(arrays, np.ndarray) and arrays.ndim == 2:
            return dict(zip(self.model.parameters, arrays[:, 0].tolist(), strict=True))
        return {name: self.out(array) for name, array in zip(self.model.parameters, arrays, strict=True)}

    @cached_property
    def values(self) -> Array:
        return np.asarray(self.gather(lambda part: part.values, leading=(len(self.model.parameters),)))

    @cached_property
    def ties(self) -> dict[int, Array]:
        """By curve, (parameters, solutions): what fits these doses exactly as well, by no symmetry of the formula."""
        return {row: values for part in self.parts for row, values in part.ties.items()}

    @cached_property
    def rival(self) -> Array:
        """An equivalent solution that is more than a relabelling, or NaN."""
        found = np.full(self.values.shape, np.nan)
        if self.model.spec.symmetries:
            found = equivalence(self.model, self.data, self.start, slice(None)).rival(self.values)
        for row, ties in self.ties.items():
            differs = ~alike(np.sort(abs(ties), axis=0), np.sort(abs(self.values[:, [row]]), axis=0)).all(0)
            found[:, row] = ties[:, differs.argmax()] if differs.any() else found[:, row]
        return found

    def equivalent(self, row: int) -> list[dict[str, float]]:
        if self.status[row] >= Status.failed or not (self.model.spec.symmetries or row in self.ties):
            return []
        rules = equivalence(self.model, self.data, self.start, np.array([row]))
        return rules.others(self.values[:, row], list(self.ties[row].T) if row in self.ties else [])

    @cached_property
    def sse(self) -> Array:
        return np.asarray(self.gather(lambda part: part.sse))

    @cached_property
    def status(self) -> Indices:
        return np.asarray(self.gather(lambda part: part.status, np.int8(Status.invalid)))

    @cached_property
    def n(self) -> Indices:
        return np.full(self.count, self.data.y.shape[1]) if self.data.complete else self.data.present.sum(1)

    @cached_property
    def measured(self) -> Indices:
        """The points that are not censored. Only they say how large the noise is."""
        return self.n if self.data.censored is None else self.data.measured.sum(1)

    @cached_property
    def df(self) -> Indices:
        return np.maximum(self.measured - self.data.free_count, 0)

    @cached_property
    def has_noise(self) -> Flags:
        """Whether the residuals can estimate the noise: there are some, and they are more than rounding."""

        def rounding(part: Part) -> Array:
            exactness = np.where(part.status == Status.ok.value, EXACT, _EXACT_LIMIT)
            return np.asarray(exactness * part.batch.total + part.batch.least_sse)

        found = (self.df > 0) & (self.sse > self.gather(rounding))
        if is_robust(self.data.noise):
            found &= ~self.gather(lambda part: cast(LikelihoodBatch, part.batch).is_exact(part.position), False)
        return np.asarray(found)

    @cached_property
    def noise_variance(self) -> Array:
        """Of a point of weight 1."""
        if self.data.sigma is not None:
            return self.data.sigma**2 * np.ones(self.count)
        if self.data.complete and self.data.censored is None:
            return self.sse / (max(self.data.y.shape[1] - self.data.free_count, 0) or np.nan)
        return self.sse / np.where(self.df > 0, self.df, np.nan)

    @cached_property
    def se(self) -> Array:
        variance = self.gather(lambda part: part.variance, leading=(len(self.model.parameters),))
        variance *= self.noise_variance
        return np.asarray(np.sqrt(variance, out=variance))

    def grid(self, values: ArrayLike, what: str) -> tuple[Array, bool]:
        """A number, (k,) or (curves, k) as a table with one row or a row a curve, and whether it was a number."""
        array = numbers(values, what)
        if array.ndim > 2 or (array.ndim == 2 and len(array) not in (1, self.count)):
            raise InputError(f"{what} have shape {array.shape}. Give a number, (k,), or ({self.count}, k).")
        check_size(self.count, array.shape[-1] if array.ndim else 1)
        return np.atleast_2d(array), array.ndim == 0

    def inputs(self, x: Any) -> tuple[list[Array], bool]:
        grids = [self.grid(values, "The doses") for values in input_arrays(self.model, x)]
        for (values, _), domain in zip(grids, self.model.spec.input_domains, strict=True):
            if domain != "real" and (values < 0).any():
                raise InputError("A dose is negative. If the doses are logarithms, pass 10**x.")
        try:
            return list(np.broadcast_arrays(*(values for values, _ in grids))), all(scalar for _, scalar in grids)
        except ValueError:
            raise InputError("The inputs have different numbers of points.") from None

    def predict(self, inputs: list[Array]) -> Array:
        """(curves, k), on the scale on which the model is fitted."""
        result = np.full((self.count, inputs[0].shape[1]), np.nan)

        def fill(part: Part) -> None:
            step = max(1, _PREDICTED_AT_ONCE // max(result.shape[1], 1))
            for first in range(0, part.sse.size, step):
                own = slice(first, first + step)
                result[part.batch.rows[own]] = part.predict(own, [rows_of(x, part.batch.rows[own]) for x in inputs])

        self.each(fill)
        for x, domain in zip(inputs, self.model.spec.input_domains, strict=True):
            if domain == "positive":
                result[np.broadcast_to(x == 0, result.shape)] = np.nan
        return result

    @property
    def is_confined(self) -> bool:
        """Whether a mean can lie on the edge of what is possible, where rounding may take it a little beyond."""
        return bool(self.data.likelihood and self.data.likelihood.reaches_domain)

    def response_scale(self, fitted: Array) -> Array:
        if self.data.likelihood and self.is_confined:
            return np.clip(fitted, *self.data.likelihood.domain)
        with np.errstate(over="ignore"):
            return 10**fitted if self.model.spec.log_response else fitted

    @cached_property
    def dose_range(self) -> Array:
        """(2, curves): the lowest and highest tested dose. Dose 0 is a control, and is left out if the axis is log."""
        x = np.where(self.data.present, self.data.x[:, 0], np.nan)
        if self.model.spec.input_domains[0] != "real":
            x[x == 0] = np.nan
        return np.array([np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1)])
