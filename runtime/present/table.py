"""A fit as a table with a row for each curve.

A screen's chunks each give a `draft`. Once all their tests are known, any run of drafted rows can be `finished`.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from halfmax.assess.activity import Significance, Tests, significance
from halfmax.assess.levelling import Levelling
from halfmax.calls import columns, decision
from halfmax.calls.activity import Effect, activity_fields, evidence, rests_on_one_well
from halfmax.calls.decision import Facts
from halfmax.calls.quote import Hull
from halfmax.calls.request import Request, has_potency, unsimulated
from halfmax.calls.retrial import Retrial
from halfmax.inference.cutoff import Cutoff, check_level
from halfmax.inference.model import Model
from halfmax.inference.quantities import area_doses
from halfmax.kernel.contract import DOMAINS
from halfmax.present.points import SENTENCES, set_aside
from halfmax.present.wording import RIVAL

if TYPE_CHECKING:
    from halfmax.results.fit import Fit
    from halfmax.results.interval import Interval

Columns = Iterator[tuple[str, Any]]
Record = TypeVar("Record", bound=tuple[Any, ...])

ROWS_AT_ONCE = 1 << 15  # which bounds the memory that deciding takes
_RECORDS = {"tests": Tests, "effect": Effect, "tested": Levelling, "retrial": Retrial}
_FLAG_COMMENTS = {
    "outlier": " One well is an outlier.",
    "patterned": " The model misses the points in a pattern.",
    "overdispersed": " The counts are overdispersed, so the intervals are too narrow: "
    "use beta-binomial noise for counts out of a total, or negative-binomial for others.",
}


def _ends(name: str, interval: "Interval", kinds: bool) -> Columns:
    yield f"{name}_lower", interval.lower
    yield f"{name}_upper", interval.upper
    if kinds:
        yield f"{name}_lower_kind", interval.lower_kind
        yield f"{name}_upper_kind", interval.upper_kind


def _parameters(fit: "Fit", level: float, intervals: bool, cutoff: Cutoff) -> Columns:
    for i, parameter in enumerate(fit.model.spec.parameters):
        name, (low, high) = parameter.name, DOMAINS[parameter.domain]
        yield name, fit.params[name]
        yield f"{name}_se", fit.se[name]
        if intervals:
            # An end on a user's bound would otherwise look like any other number.
            bounded = name in fit.free and bool(
                name == fit.data.capped or (fit.data.lower[:, i] > low).any() or (fit.data.upper[:, i] < high).any()
            )
            yield from _ends(name, fit.interval(name, level, cutoff=cutoff), bounded)


def _screening(fit: "Fit", request: Request) -> Columns:
    solution, level = fit.solution, request.level
    if request.intervals and has_potency(solution) and not fit.model.spec.ec50:
        potency = fit.interval("EC50", level, cutoff=request.cutoff)
        yield "EC50", potency.estimate
        yield from _ends("EC50", potency, kinds=False)
    yield "dose_min", solution.dose_range[0]
    yield "dose_max", solution.dose_range[1]
    top = solution.dose_range[1][:, None]
    yield "top_response", fit.predict(top)
    if request.intervals and fit.model.parameters:
        yield from _ends("top_response", fit.band(top, level, cutoff=unsimulated(request.cutoff)), kinds=False)
    yield "auc", fit.predict(area_doses(solution)).mean(-1)
    yield "rests_on_one_well", rests_on_one_well(solution, level)


def _benchmark(fit: "Fit", request: Request) -> Columns:
    if request.has_benchmark:
        found = fit.benchmark_dose(request.bmd, request.risk, request.level, cutoff=unsimulated(request.cutoff))
        yield from {"bmd": found.estimate, "bmdl": found.lower, "bmdu": found.upper}.items()


def _goodness(fit: "Fit") -> Columns:
    yield "r2", fit.r2
    yield "aic", fit.aic
    yield "aicc", fit.aicc
    yield "lack_of_fit_f", fit.goodness.lack_of_fit_f
    yield "lack_of_fit_p", fit.goodness.lack_of_fit_p
    yield "residual_flags", fit.goodness.flags
    yield from ((f"{name}_independence", share) for name, share in fit.independence.items())


def series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    column = np.ravel(values)
    return pl.Series(name, column.tolist(), pl.String) if column.dtype.kind in "OU" else pl.Series(name, column)


@lru_cache(maxsize=4096)  # a report asks for each cell
def own_column(model: Model, name: str) -> str:
    """A formula's parameter keeps its name, and a column of ours that would clash takes an underscore."""
    ends = "", "_se", "_lower", "_upper"
    return name + "_" * any(name == parameter + end for parameter in model.parameters for end in ends)


def _own(model: Model, found: Any) -> list[pl.Series]:
    return [series(own_column(model, name), values) for name, values in dict(found).items()]


def packed(name: str, record: Any) -> pl.Series:
    """A named tuple of arrays as one column."""
    return pl.DataFrame(record._asdict()).to_struct(name)


def unpacked(kind: type[Record], column: pl.Series) -> Record:
    return kind(*(field.to_numpy() for field in column.struct.unnest()))


def draft(fit: "Fit", request: Request) -> pl.DataFrame:
    """The column `details` holds the columns that are final. Any others hold the facts that the calls need."""
    check_level(request.level)
    model, one_input = fit.model, len(fit.model.inputs) == 1
    assessed = request.intervals or request.baseline is not None or bool(fit.data.controls)
    last = dict(_benchmark(fit, request)) | dict(_screening(fit, request) if one_input else ())
    last |= {"sse": fit.sse, "points": fit.n, "df": fit.df}
    last |= {f"noise_{name}": size for name, size in fit.noise_params.items()} or (
        {"dispersion": fit.goodness.dispersion} if fit.data.is_counts else {"residual_sd": fit.sigma}
    )
    last |= dict(_goodness(fit) if assessed else ()) | set_aside(fit) | {"reason": fit.reason}
    parameters = [series(*own) for own in _parameters(fit, request.level, request.intervals, request.cutoff)]
    details = pl.DataFrame([*_own(model, {"status": fit.status}), *parameters, *_own(model, last)]).to_struct("details")
    if not (request.named_doses or (one_input and (assessed or request.responses))):
        return details.to_frame()
    records = decision.facts(fit, request)._asdict()
    records |= records.pop("hulls")
    return pl.DataFrame([details, *(packed(*own) for own in records.items())])


def screen_tests(drafted: pl.DataFrame) -> pl.DataFrame:
    """What needs every curve of a screen: its column `tests` in, and a column `significance` out."""
    if "tests" not in drafted.columns:
        return pl.DataFrame()
    return packed("significance", significance(unpacked(Tests, drafted["tests"]))).to_frame()


def _comment(model: Model, details: pl.DataFrame, comments: np.ndarray, hidden: np.ndarray) -> pl.Series:
    status, reason, flags = (pl.col(own_column(model, name)) for name in ("status", "reason", "residual_flags"))
    parts = [pl.lit(series("comment", comments))]
    if own_column(model, "residual_flags") in details.columns:
        said = pl.lit(pl.Series(hidden))
        listed = own_column(model, "discounted") in details.columns
        for flag, text in _FLAG_COMMENTS.items():
            parts += [pl.when(~said, flags.str.contains(flag)).then(pl.lit(text))] * (flag != "outlier" or not listed)
    for name, opening in SENTENCES.items():
        if (column := own_column(model, name)) in details.columns:
            parts.append(pl.when(pl.col(column) != "").then(f" {opening}" + pl.col(column) + "."))
    parts.append(" " + reason.str.extract(f"({RIVAL}.*)"))
    unfitted = pl.when(status.is_in(["invalid", "failed"])).then("Not fitted. " + reason)
    return details.select(unfitted.otherwise(pl.concat_str(parts, ignore_nulls=True))).to_series()


def with_units(drafted: pl.DataFrame, units: pl.Series | None) -> pl.DataFrame:
    if units is None:
        return drafted
    moles = columns.molarities(units)
    return drafted.with_columns(unit=units, **({} if np.isnan(moles).all() else {"moles": moles}))


def finished(drafted: pl.DataFrame, model: Model, request: Request, units: pl.Series | None) -> pl.DataFrame:
    """Drafted rows with their `screen_tests`. `units` has each curve's dose unit, if any has one."""
    if "tests" not in drafted.columns:
        return drafted["details"].struct.unnest()
    drafted = with_units(drafted, units)
    return pl.concat(_with_calls(rows, model, request) for rows in [*drafted.iter_slices(ROWS_AT_ONCE)] or [drafted])


def _with_calls(drafted: pl.DataFrame, model: Model, request: Request) -> pl.DataFrame:
    """The calls lead where there is a dose to quote, or a full effect to judge by."""
    details = drafted["details"].struct.unnest()
    doses = decision.POTENCY, *request.responses, *request.named_doses
    hulls = {name: unpacked(Hull, drafted[name]) for name in doses if name in drafted}
    known = Facts(*(unpacked(kind, drafted[name]) for name, kind in _RECORDS.items()), hulls)  # type: ignore[call-arg]
    found = unpacked(Significance, drafted["significance"])
    calls = decision.decide(known, found, request.level)
    lead = dict(columns.leading(known, calls, *(drafted.get_column(name, default=None) for name in ("unit", "moles"))))
    lead["comment"] = _comment(model, details, decision.comments(known, calls), calls.hidden)
    if model.spec.interpolation:  # which has no intervals, but is asked for just these numbers
        lead |= {name: np.where(np.isnan(lead[name]), hull.estimate, lead[name]) for name, hull in hulls.items()}
    tests = vars(activity_fields(known.effect, found, calls.judged.verdict, request.level))
    rest = {name: values for name, values in tests.items() if name not in lead}
    one_well = details[own_column(model, "rests_on_one_well")] | pl.Series(calls.hidden | calls.judged.on_one_well)
    *body, reason = details.with_columns(one_well)
    if hulls or known.effect.has_full.any():
        return pl.DataFrame([*_own(model, lead), *body, *_own(model, rest), reason])
    return pl.DataFrame([*body, *_own(model, lead | rest), reason])


def first_rows(fit: "Fit", count: int) -> pl.DataFrame:
    """As the whole table would have them, at the cost of the other curves' tests alone."""
    request = Request()
    tests = evidence(fit.solution, request.baseline, request.level, request.min_effect).tests
    drafted = draft(fit[:count], request).with_columns(packed("significance", significance(tests)).head(count))
    return finished(drafted, fit.model, request, None)


def frame(fit: "Fit", request: Request) -> pl.DataFrame:
    drafted, unit = draft(fit, request), fit.data.dose_unit
    units = pl.repeat(unit, len(fit), eager=True) if unit else None
    results = finished(drafted.with_columns(screen_tests(drafted)), fit.model, request, units)
    return results.insert_column(0, *_own(fit.model, {"curve": np.arange(len(fit))}))
