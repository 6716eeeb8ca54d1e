"""The result of `halfmax.fit_population`."""

from typing import Any

import numpy as np
import polars as pl

from halfmax.errors import InputError, check_whole, unknown_name
from halfmax.inference.cutoff import Cutoff, check_level, critical_value
from halfmax.inference.spans import Span, only_case, plain_span
from halfmax.inference.status import Kind
from halfmax.joint.posing import split
from halfmax.joint.problem import Problem
from halfmax.joint.quantities import Curve
from halfmax.joint.responses import predicted
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.population import profile, quantities, simulation
from halfmax.population.estimate import Estimate, estimate, in_two_stages
from halfmax.population.posing import chart_of, checked
from halfmax.population.predictive import PERCENTILES, Check, predictive_check
from halfmax.population.quantities import Quantity
from halfmax.population.subjects import Subjects
from halfmax.population.variation import correlation_name, omega_name
from halfmax.present import population as present
from halfmax.present.joint_wording import bound_of, interval_reasons
from halfmax.results.answer import Answer
from halfmax.results.interval import Context, Interval
from halfmax.results.question import Question

# Beyond these, tables have Wald intervals wherever there is a standard error. The second is about 20 seconds' work.
MOST_PROFILED_SUBJECTS, _MOST_PROFILED_WORK = 1_000, 4_000_000
MOST_REPLICATES = 10_000


def _solve(question: Question) -> Estimate:
    options, problem = question.options, question.problem
    chart = checked(chart_of(problem, options["random"], options["omegas"]))
    hints, start = (None if own is None else own[..., 0, :] for own in (question.hints, question.start))
    if options["first"] is None:
        return estimate(chart, problem, hints, start)
    return in_two_stages(chart, split(problem, options["first"]), hints, start)


class PopulationFit(Answer):
    """The population's results are numbers. The subjects' are arrays, in the order of `subjects`."""

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self._estimate = _solve(question)
        self._chart, self._each = self._estimate.chart, Subjects(self._estimate)
        self._named, self._intervals = quantities.named(self._chart), dict[tuple[Any, ...], Interval]()
        self.blocks, self.random = self._chart.blocks, self._chart.random
        self._strategy = "two-stage" if self._estimate.earlier else "joint"
        self.loglik = float(self._estimate.constant - self._estimate.point.deviance / 2)
        self.integration_error = self._estimate.integration_error
        self.k = int(self._estimate.free.sum())
        self.aic = 2 * self.k - 2 * self.loglik
        self.bic = self.k * float(np.log(np.count_nonzero(self.design.sizes.any(0)))) - 2 * self.loglik
        self.covariates: dict[str, np.ndarray] = self.design.covariates or {}

    @cached_property
    def _values(self) -> dict[str, float]:
        return {name: profile.reported(self._estimate, own) for name, own in self._named.items()}

    @cached_property
    def params(self) -> dict[str, float]:
        """The typical values. One that runs off is 0 or ±inf, and one that the data leave undetermined is NaN."""
        return {name: self._values[name] for name in self.model.parameters}

    @cached_property
    def omega(self) -> dict[str, float]:
        """Each effect's SD: of the logarithm of a positive parameter, the logit of a fraction, or else the value."""
        return {name: self._values[omega_name(name)] for name in self.random}

    @cached_property
    def correlation(self) -> dict[tuple[str, str], float]:
        """Of each pair of effects within a block."""
        pairs = ((a, b) for block in self.blocks for place, b in enumerate(block) for a in block[:place])
        return {pair: self._values[correlation_name(*pair)] for pair in pairs}

    @cached_property
    def noise(self) -> dict[str, str]:
        return {stream: own.name for stream, own in zip(self.model.streams, self.problem.likelihoods, strict=True)}

    @cached_property
    def noise_params(self) -> dict[str, dict[str, float]]:
        """By stream: its "sigma" under constant noise, or such as its "cv"."""
        found: dict[str, dict[str, float]] = {stream: {} for stream in self.model.streams}
        for name, r in zip(quantities.noise_names(self._chart), self._chart.problem.noise_stream, strict=True):
            found[self.model.streams[r]][name.partition("[")[0]] = self._values[name]
        return found

    def _errors(self, covariance: Array) -> dict[str, float]:
        return {name: profile.standard_error(self._estimate, own, covariance) for name, own in self._named.items()}

    @cached_property
    def se(self) -> dict[str, float]:
        """Of the typical values, of "omega[CL]" and "corr[CL,V]", and of the noise. NaN unless free and regular."""
        return self._errors(self._estimate.covariance)

    @cached_property
    def conditional_se(self) -> dict[str, float]:
        """In two stages: those of the second that take the first's population as exact. They are too small."""
        return self._errors(self._estimate.conditional)

    @cached_property
    def second(self) -> tuple[str, ...]:
        """In two stages: the typical values and omegas of the second."""
        free, names = self._chart.free, (*self.model.parameters, *map(omega_name, self.random))
        return tuple(name for name in names if (profile.depends_on(self._estimate, self._named[name]) & free).any())

    @cached_property
    def status(self) -> str:
        """As for a curve. An omega of 0 makes it "limit"."""
        return present.status(self).name

    @cached_property
    def reason(self) -> str:
        return present.reason(self)

    def _quantity(self, name: object) -> Quantity:
        curve, known = Curve(*self.question.options.get("curve", ())), self._estimate
        return quantities.quantity_of(self._chart, curve, name, known.point.position, known.free)

    def _span(self, quantity: Quantity, level: float, method: str, cutoff: Cutoff) -> tuple[Span, str]:
        """With the method that gave it. In two stages, what has no standard error is profiled within its own."""
        known, value = self._estimate, profile.reported(self._estimate, quantity)
        used = profile.depends_on(known, quantity)
        if self.status == "failed" or not (used & known.free).any():
            ends = np.full((2, 1), np.nan if (used & known.free).any() else value)
            return plain_span(self._chart.size, np.array([value]), ends, Kind.fixed), method
        rise, multiplier = profile.cutoffs(known, quantity, level, cutoff)
        if method == "profile":
            return profile.profile_span(known, quantity, value, rise), method
        error = profile.z_error(known, quantity, known.conditional if method == "conditional" else known.covariance)
        span = profile.wald_span(known, quantity, value, multiplier * error)
        if not (known.earlier and np.isnan(error) and quantity.name in self._named):
            return span, method
        stage = known if (used & known.chart.free).any() else known.earlier[0]
        found = profile.profile_span(stage, quantities.named(stage.chart)[quantity.name], value, rise)
        return found._replace(witnesses=span.witnesses), "profile"

    def interval(self, name: str, level: float = 0.95, method: str | None = None, cutoff: Cutoff = "auto") -> Interval:
        """For a typical value, "omega[CL]", "corr[CL,V]", a noise such as "sigma", or an expression of them.

        method: "profile", the default, or "wald". Two stages have "wald", and "conditional" without the first's error.
        cutoff: "auto" (by F, on Satterthwaite's degrees of freedom), "chi2", or a value of the profile statistic.
        """
        methods = ["wald", "conditional"] if self._estimate.earlier else ["profile", "wald"]
        if (method := method or methods[0]) not in methods:
            raise unknown_name("method", method, methods)
        check_level(level)
        quantity = self._quantity(name)
        if (key := (quantity.name, level, method, str(cutoff))) not in self._intervals:
            (span, method), known = self._span(quantity, level, method, cutoff), self._named.values()
            why = "the fit failed" if self.status == "failed" else "it has no standard error" * (method != "profile")

            def by_name(position: Array) -> dict[str, Any]:
                return {own.name: float(own.value(position[:, 0])) for own in known}

            reasons = interval_reasons(span, np.array([""], object), why, bound_of(self, quantity.name))
            context = Context(only_case, by_name, lambda: present.in_own_words(quantity, reasons))
            self._intervals[key] = Interval.of(quantity.name, level, method, span, context)
        return self._intervals[key]

    @cached_property
    def _is_large(self) -> bool:
        if len(self.subjects) > MOST_PROFILED_SUBJECTS:
            return True
        return self._estimate.coarser[0].marginal.work * self.k > _MOST_PROFILED_WORK

    def _tabled(self, name: str, level: float) -> Interval:
        return self.interval(name, level, "wald" if self._is_large and not np.isnan(self.se[name]) else None)

    def _by_effect(self, array: Array) -> dict[str, Array]:
        return {name: column.copy() for name, column in zip(self.random, array.T, strict=True)}

    @cached_property
    def eta(self) -> dict[str, Array]:
        """Each subject's likeliest effects, on the scale of `omega`."""
        return self._by_effect(self._each.eta)

    @cached_property
    def individual(self) -> dict[str, Array]:
        """Each subject's value of each parameter that varies."""
        return self._by_effect(self._each.values[:, self._chart.place])

    @cached_property
    def shrinkage(self) -> dict[str, float]:
        """Of each effect: 0 where the subjects' own data determine it, and 1 where they say nothing."""
        return dict(zip(self.random, self._each.shrinkage.tolist(), strict=True))

    def individuals(self, level: float = 0.95) -> pl.DataFrame:
        """A row for each subject, with P, P_se, P_lower, P_upper and P_eta for each effect, and the covariates."""
        each, place = self._each, self._chart.place
        ends = [each.values_with(each.eta + side * critical_value(None, level) * each.error) for side in (-1, 1)]
        columns: dict[str, Any] = {"subject": self.subjects, "n": self.design.sizes.sum(0)}
        parts = each.values[:, place], each.se, *(end[:, place] for end in ends), each.eta
        endings = "", "_se", "_lower", "_upper", "_eta"
        more = [
            (name + ending, own[:, j])
            for j, name in enumerate(self.random)
            for ending, own in zip(endings, parts, strict=True)
        ]
        for name, values in [*more, *((name, own.tolist()) for name, own in self.covariates.items())]:
            columns[name + "_" * (name in columns)] = values
        return pl.DataFrame(columns)

    def points(self) -> pl.DataFrame:
        """A row for each observation, with the typical subject's prediction, the subject's own, and their residuals."""
        each = self._each
        return self._points(population=each.population, individual=each.fitted, cwres=each.cwres, iwres=each.iwres)

    def _for(self, doses: object) -> Problem:
        return self.problem if doses is None else self.question.for_any_doses().problem

    def _shown(self, response: Array) -> Array:
        return 10**response if self.question.options.get("log_response") else response

    def predict(
        self, x: Any = None, stream: str | None = None, doses: object = None, *, typical: bool = False
    ) -> Array:
        """As `JointFit.predict`. With `typical`, each subject has its own doses and covariates, but no effects."""
        problem, values = self._for(doses), self._each.typical if typical else self._each.values
        return self._shown(predicted(problem, values, x, self._stream(stream), self._regimen(doses, problem.model)))

    def _population(self, seed: int) -> simulation.Population:
        random = np.random.default_rng(check_whole(seed, "seed", 0, 2**63))
        return simulation.Population(self._chart, self._estimate.point.position, random)

    def simulate(
        self,
        x: Any = None,
        stream: str | None = None,
        doses: object = None,
        *,
        subjects: int | None = None,
        seed: int = 0,
    ) -> pl.DataFrame:
        """New subjects, by default as many as were fitted: a row a response, with its `mean` and the subject's values.

        x, doses: as for `predict`. What they leave out, each new subject takes from one of the study's.
        """
        population = self._population(seed)
        count = None if subjects is None else check_whole(subjects, "subjects", 1, simulation.MOST_SIMULATED)
        problem, streams = self._for(doses), list(map(self.model.stream, [stream] if stream else self.model.streams))
        if x is not None:
            found = population.at_inputs(problem, count, x, streams, self._regimen(doses, problem.model))
        elif doses is None:
            found = population.of_design(count)
        else:
            raise InputError("New `doses` need times to be sampled at. Give them as `x`.")
        known = {
            name: own for name, own in zip(problem.model.inputs, found.inputs, strict=True) if not np.isnan(own).all()
        }
        columns = {"subject": found.subject + 1, "stream": pl.Series(self.model.streams)[found.stream], **known}
        columns |= {"y": self._shown(found.y), "mean": self._shown(found.mean)}
        if not np.isnan(found.trials).all():
            columns |= {
                "y": np.where(np.isnan(found.trials), found.y, np.rint(found.y * found.trials)),
                "trials": found.trials,
            }
        for name, k in zip(self.random, self._chart.place, strict=True):
            columns[f"{name}_individual"] = found.values[found.subject, k]
        return pl.DataFrame(columns).filter(np.isin(found.stream, streams)).sort("subject", maintain_order=True)

    def _check(self, stream: int, replicates: int, level: float, corrected: bool, seed: int) -> Check:
        check_level(level)
        population = self._population(seed)
        replicates = check_whole(replicates, "replicates", 20, MOST_REPLICATES)
        return predictive_check(population, stream, replicates, level, corrected, self._shown)

    def vpc(
        self,
        stream: str | None = None,
        *,
        replicates: int = 500,
        level: float = 0.95,
        corrected: bool = False,
        seed: int = 0,
    ) -> pl.DataFrame:
        """A visual predictive check's numbers: in each bin, percentiles of the data beside those of simulated studies.

        corrected: scale each response to its bin's median prediction, for subjects whose doses or covariates differ.
        """
        found = self._check(self._stream(stream), replicates, level, corrected, seed)
        rows, bins = found.observed.shape
        columns = {"x": found.middle, "n": found.size}
        columns = {name: np.tile(own, rows) for name, own in columns.items()} | {
            "percentile": np.repeat(PERCENTILES, bins)
        }
        names = "observed", "lower", "simulated", "upper"
        return pl.DataFrame(
            columns | {n: own.ravel() for n, own in zip(names, (found.observed, *found.simulated), strict=True)}
        )

    def to_frame(self, level: float = 0.95) -> pl.DataFrame:
        """A row for each typical value, omega, correlation and size of noise."""
        return present.frame(self, level)

    def summary(self, level: float = 0.95) -> str:
        return present.summary(self, level)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.design.notes])

    def _repr_html_(self) -> str:
        return present.html(self)
