"""The result of `halfmax.fit`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from halfmax.assess import criteria, diagnostics, goodness
from halfmax.assess.points import discounted
from halfmax.calls.activity import MIN_EFFECT, Activity, activity
from halfmax.calls.request import Request
from halfmax.errors import InputError
from halfmax.inference import information, likelihood, quantities
from halfmax.inference.controls import Controls
from halfmax.inference.cutoff import Cutoff
from halfmax.inference.data import Data
from halfmax.inference.model import Model
from halfmax.inference.profile import Contour, Profile, contour, profile
from halfmax.inference.quantities import Quantity
from halfmax.inference.solution import Solution
from halfmax.inference.spans import plain_span, usual_span
from halfmax.inference.splines import Splines
from halfmax.inference.status import STATUS_NAMES
from halfmax.kernel import statistics
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.present import wording
from halfmax.present.notebook import fit_html
from halfmax.present.summary import summary
from halfmax.results.benchmark import BenchmarkDose, benchmark_dose
from halfmax.results.interval import Interval, curve_interval, interval

if TYPE_CHECKING:
    import polars as pl

_PICKLE_FORMAT = 3  # each adds fields to the data, whose defaults stand for them in an earlier one


class Fit:
    """One curve's results are numbers, and a batch's are arrays with a value for each curve."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.model, self.data = solution, solution.model, solution.data
        self.noise = self.data.noise  # "constant", or the noise model
        self.weighting = self.data.weighting  # "none", "given", or a rule such as "1/y^2"

    @cached_property
    def params(self) -> dict[str, Any]:
        """The estimates. One that runs off is 0 or ±inf, and one that the data leave undetermined is NaN."""
        return self.solution.by_name(self.solution.values.copy())

    @cached_property
    def se(self) -> dict[str, Any]:
        """Standard errors from the expected information. NaN unless the estimate is free, finite and off its bounds."""
        return self.solution.by_name(self.solution.se.copy())

    @cached_property
    def equivalent(self) -> Any:
        """Other parameters with the same curve, which the intervals leave out: a list of dicts for each curve."""
        return self.solution.out(np.fromiter(map(self.solution.equivalent, range(len(self))), object, len(self)))

    @cached_property
    def free(self) -> tuple[str, ...]:
        """The parameters that are not fixed."""
        return tuple(name for name, fixed in zip(self.model.parameters, self.data.fixed, strict=True) if not fixed)

    @cached_property
    def sse(self) -> Any:
        """The weighted sum of squared residuals, or under a noise model its equivalent. For counts, the deviance."""
        return self.solution.out(self.solution.sse.copy())

    @cached_property
    def n(self) -> Any:
        """The number of points that were fitted."""
        return self.solution.out(self.solution.n.copy())

    @cached_property
    def df(self) -> Any:
        return self.solution.out(self.solution.df.copy())

    @cached_property
    def sigma(self) -> Any:
        """The noise of a point of weight 1: as given, or else estimated as sqrt(sse/df). For counts it is 1."""
        return self.solution.out(likelihood.sigma(self.solution))

    @cached_property
    def noise_params(self) -> dict[str, Any]:
        """The noise model's maximum-likelihood estimates, such as "cv". Empty under constant noise."""
        return {name: self.solution.out(values) for name, values in likelihood.parameters(self.solution).items()}

    @cached_property
    def loglik(self) -> Any:
        """The greatest log-likelihood, with all its constants, of the responses in their own units."""
        return self.solution.out(likelihood.log_likelihood(self.solution))

    @cached_property
    def status(self) -> Any:
        """One of "ok", "limit", "bound", "not_identified", "failed" and "invalid"."""
        return self.solution.out(STATUS_NAMES[self.solution.status])

    @cached_property
    def reason(self) -> Any:
        """The status in words, where there is something to say."""
        return self.solution.out(wording.status_reasons(self.solution))

    @cached_property
    def limit(self) -> Any:
        """Where the status is "limit", the limiting curve and the parameters that lead to it."""
        return self.solution.out(wording.limit_names(self.solution))

    @cached_property
    def score(self) -> dict[str, Any]:
        """The log-likelihood's gradient at the estimates."""
        return self.solution.by_name(information.score(self.solution).T)

    def _information(self, observed: bool = False) -> np.ndarray:
        return information.information(self.solution, observed)

    @cached_property
    def information(self) -> Any:
        """The expected (Fisher) information, with a row and a column for each of `free`."""
        return self.solution.out(information.free_block(self.solution, self._information()))

    @cached_property
    def observed_information(self) -> Any:
        return self.solution.out(information.free_block(self.solution, self._information(observed=True)))

    @cached_property
    def profile_information(self) -> dict[str, Any]:
        """For each free parameter, the information that is left once the others are estimated: 1/se²."""
        complements = statistics.profile_information(self.model.spec, self._information(), ~self.data.fixed).T
        return {name: self.solution.out(values) for name, values in zip(self.free, complements, strict=True)}

    @cached_property
    def residuals(self) -> Any:
        """Observed minus fitted, in the shape of y, on the scale on which the model is fitted."""
        return self.solution.out(criteria.residuals(self.solution))

    @cached_property
    def discounted(self) -> Any:
        """Marks the points to which a robust fit gives under a fifth of their weight, in the shape of y."""
        return self.solution.out(discounted(self.solution, criteria.fitted(self.solution)))

    @cached_property
    def left_out(self) -> Any:
        """Marks the points that `outliers` took out of the fit, in the shape of y."""
        taken = self.data.left_out
        return self.solution.out(np.zeros(self.data.y.shape, bool) if taken is None else ~np.isnan(taken))

    @cached_property
    def r2(self) -> Any:
        return self.solution.out(criteria.r_squared(self.solution))

    @cached_property
    def aic(self) -> Any:
        return self.solution.out(criteria.aic(self.solution))

    @cached_property
    def aicc(self) -> Any:
        """NaN where it is undefined, and `goodness.aicc_reason` says why."""
        return self.solution.out(criteria.aicc(self.solution))

    @cached_property
    def independence(self) -> dict[str, Any]:
        """For each free parameter: 1 if no other can stand in for it, and 0 if it is redundant."""
        return dict(zip(self.free, map(self.solution.out, goodness.independence(self.solution)), strict=True))

    @cached_property
    def independence_bars(self) -> dict[str, Any]:
        """From 0 to 10, on a log scale."""
        return {name: self.solution.out(goodness.bars(np.ravel(own))) for name, own in self.independence.items()}

    @cached_property
    def goodness(self) -> goodness.Goodness:
        """Standardised residuals, the lack-of-fit test, and flags for patterns, uneven spread and outliers."""
        return goodness.goodness(self.solution)

    def predict(self, x: Any) -> Any:
        """The fitted response at a dose, at (k,) doses, or at (curves, k). At a limit, the limiting curve's."""
        inputs, scalar = self.solution.inputs(x)
        fitted = self.solution.response_scale(self.solution.predict(inputs))
        return self.solution.out(fitted[:, 0] if scalar else fitted)

    def interval(self, name: str, level: float = 0.95, method: str = "profile", cutoff: Cutoff = "auto") -> Interval:
        """For a parameter, a potency ("EC50", "EC90", "pEC50"), "AUC", or an expression of the parameters.

        "LC50", "LD10" and "BMD10" are the doses for that percentage of extra risk, with two-sided limits like the rest.
        `cutoff` is "auto" (by F where sigma is estimated), "chi2", "simulated", or a value of the profile statistic.
        """
        return interval(self.solution, quantities.quantity_of(self.solution, name), level, method, cutoff)

    def band(self, x: Any, level: float = 0.95, method: str = "profile", cutoff: Cutoff = "auto") -> Interval:
        """The interval of the mean response at each dose. Doses are given as to `predict`."""
        return interval(self.solution, quantities.band_quantity(self.solution, x), level, method, cutoff)

    def invert(
        self, response: ArrayLike, level: float = 0.95, weight: ArrayLike | None = None, cutoff: Cutoff = "auto"
    ) -> Interval:
        """The dose that gives a response (a number, (k,) or (curves, k)), with its profile interval.

        Without `weight` the response is exact, as for an absolute IC50. For a new reading give its weight, on the
        scale of the fit's own: 1 for one unweighted well, or 3 for the mean of three. Its noise is then included.
        """
        dose = quantities.dose_quantity(self.solution, response, weight)
        return curve_interval(self.solution, dose, level, "profile", usual_span(self.solution, dose, level, cutoff))

    def benchmark_dose(
        self,
        bmr: float | None = None,
        risk: str | None = None,
        level: float = 0.95,
        direction: str | None = None,
        cutoff: Cutoff = "auto",
    ) -> BenchmarkDose:
        """The BMD, with the BMDL and BMDU as `lower` and `upper`. Each limit is one-sided at `level`.

        bmr: the benchmark response. By default 0.1, or 1 SD.
        risk: how that is measured from the response at dose 0. It is "extra" (the default with trials or controls),
            "added", "relative" (otherwise the default), "absolute" or "sd".
        direction: "rising" or "falling", if not that of the fitted curve.
        """
        return benchmark_dose(self.solution, bmr, risk, level, direction, cutoff)

    def profile(self, name: str, values: ArrayLike | None = None) -> Profile:
        """The best fit with a quantity held at each value. Without values, a grid that shows the profile's shape."""
        return profile(self.solution, quantities.quantity_of(self.solution, name), values)

    def contour(
        self, first: str, second: str, first_values: ArrayLike | None = None, second_values: ArrayLike | None = None
    ) -> Contour:
        """The best fit with two parameters held at each pair of values."""
        return contour(self.solution, (first, second), (first_values, second_values))

    def combinations(self, level: float = 0.95) -> dict[str, Interval]:
        """Combinations of parameters, such as Emax/EC50, that data can pin down while their parts run off."""
        known = self.model.spec.combinations
        return {text: self.interval(text, level) for text in known if len(set(known[text].trends) & set(self.free)) > 1}

    def diagnose(self, level: float = 0.95) -> diagnostics.Diagnostics:
        return diagnostics.diagnose(self.solution, level)

    def activity(
        self, baseline: ArrayLike | None = None, level: float = 0.95, min_effect: float = MIN_EFFECT
    ) -> Activity:
        """Tests against a flat line and against the no-effect response, at a false-discovery rate of 1 - level.

        `min_effect` is the least effect that counts, in percent of the full one.
        """
        return activity(self.solution, baseline, level, min_effect)

    def to_frame(
        self,
        level: float = 0.95,
        dose_at: Sequence[float] = (),
        intervals: bool = True,
        baseline: ArrayLike | None = None,
        cutoff: Cutoff = "auto",
        min_effect: float = MIN_EFFECT,
        quantities: str | Sequence[str] = (),
        bmd: float | None = None,
        risk: str | None = None,
    ) -> "pl.DataFrame":
        """A Polars frame with a row for each curve. `dose_at` adds the dose for each of those responses.

        quantities: more doses to quote, such as "LC50" and "EC90".
        bmd, risk: as `bmr` and `risk` of `benchmark_dose`, for the columns bmd, bmdl and bmdu.
        """
        from halfmax.present.table import frame  # Polars is slow to import

        return frame(self, Request(level, dose_at, intervals, baseline, cutoff, min_effect, quantities, bmd, risk))

    def __len__(self) -> int:
        return self.solution.count

    def __getitem__(self, index: Any) -> "Fit":
        """One curve's fit, or with a slice, a mask or a list of curves, a smaller batch's."""
        rows = np.atleast_1d(np.arange(len(self))[index])
        start = {i: value[rows % value.size] for i, value in self.solution.start.items()}
        data = self.data.take(rows, single=np.ndim(index) == 0 and not isinstance(index, slice))
        return solve(self.model, data, start, self.solution.threads)

    def __repr__(self) -> str:
        return summary(self, Request())

    def _repr_html_(self) -> str:
        return fit_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the question and not the solver's state, so that any later version can open it."""
        return restore, (
            _PICKLE_FORMAT,
            self.model.origin,
            vars(self.data) | {"controls": self.data.controls and tuple(self.data.controls)},
            dict(self.solution.start),
            self.solution.threads,
        )


class Interpolation(Fit):
    solution: Splines

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            f"{self.model.name} has no parameters, so only predict and invert apply. Fit a formula instead."
        )

    interval = benchmark_dose = band = profile = contour = diagnose = _information = _refuse

    @cached_property
    def score(self) -> dict[str, Any]:
        return {}

    def invert(
        self, response: ArrayLike, level: float = 0.95, weight: ArrayLike | None = None, cutoff: Cutoff = "auto"
    ) -> Interval:
        readings, scalar = self.solution.grid(response, "The responses")
        doses = self.solution.doses(readings)
        doses = doses[:, 0] if scalar else doses
        notes = np.where(np.isnan(doses), "the mean responses never reach this one", "").astype(object)
        span = plain_span(0, doses, np.full((2, *doses.shape), np.nan))
        return curve_interval(
            self.solution, Quantity("dose", self._refuse), level, "interpolation", span._replace(notes=lambda: notes)
        )


def solve(model: Model, data: Data, start: Mapping[int, Array], threads: int) -> Fit:
    if model.spec.interpolation:
        return Interpolation(Splines(model, data, threads))
    return Fit(Solution(model, data, start, threads))


def restore(version: int, origin: Any, data: dict[str, Any], start: dict[int, Any], threads: int) -> Fit:
    if version > _PICKLE_FORMAT:
        raise InputError("This fit was saved by a newer halfmax. Upgrade to open it.")
    controls = data.pop("controls", None)
    return solve(Model.from_origin(origin), Data(**data, controls=controls and Controls(*controls)), start, threads)
