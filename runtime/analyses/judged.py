"""One run of a relative potency assay: each sample is judged against the reference, and those that pass are fitted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.analyses import criteria
from halfmax.analyses.criteria import DATA, EQUIVALENCE, PARALLELISM, SUITABILITY, Check, Limits
from halfmax.analyses.group_data import POTENCY, GroupTable, index_of
from halfmax.analyses.groups import GroupFit
from halfmax.analyses.parallel import Parallel, parallel_curves
from halfmax.errors import InputError
from halfmax.files.table import listed
from halfmax.formatting import number, printable
from halfmax.inference.spans import plain_span
from halfmax.kernel.contract import Array, Flags, Indices
from halfmax.lazy import cached_property
from halfmax.present.joint import noise_notes
from halfmax.present.joint_wording import remarks
from halfmax.present.notebook import potency_html
from halfmax.present.wording import interval_line
from halfmax.results.fit import Fit
from halfmax.results.interval import Context, Interval
from halfmax.results.joint_fit import MOST_PROFILED_SUBJECTS

_OPENINGS = {
    DATA: "Its data cannot be used",
    SUITABILITY: "The assay is not suitable",
    PARALLELISM: "It is NOT parallel to the reference",
    EQUIVALENCE: "It is not shown to be parallel to the reference",
}
_CHECKS = ["group", "kind", "name", "value", "lower", "upper", "least", "most", "passed", "words"]


class Rules(NamedTuple):
    reference: object
    level: float
    margins: Limits
    suitability: Limits


def of_potencies(level: float, method: str, numbers: Array, kinds: Indices, reasons: list[str]) -> Interval:
    """`numbers` has rows for the estimates and the two ends."""
    context = Context(np.asarray, lambda side: {}, lambda: np.array(reasons, object))
    return Interval.of(POTENCY, level, method, plain_span(0, numbers[0], numbers[1:], kinds), context)


def potency_lines(groups: list[Any], reference: Any, found: Interval) -> Iterator[str]:
    rows = zip(groups, found.estimate, found.lower, found.upper, found.qualifier, found.reason, strict=True)
    for name, estimate, *rest in (row for row in rows if row[0] != reference):
        shown = printable(name)
        yield (
            f"  {shown}: no potency. {rest[-1]}" if np.isnan(estimate) else f"  {interval_line(shown, estimate, *rest)}"
        )


@dataclass(frozen=True, repr=False)
class Potency:
    """A parallel-line analysis. A potency of 2 means that half the dose has the reference's effect."""

    fit: GroupFit  # the parallel curves of the reference and the samples that pass, or if none does, of all
    reference: Any
    level: float
    # The test of all the groups at once against a separate curve for each: F, or χ² where no noise is estimated.
    statistic: float
    df: tuple[int, float]
    p: float
    separate_sse: float
    groups: list[Any]
    criteria: tuple[Check, ...]
    separate: Fit | None  # each group's own curve

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first format has only the test of all the groups."""
        vars(self).update(state)
        if "criteria" not in state:
            whole = Parallel(self.fit, self.statistic, self.df, self.p, self.separate_sse)
            samples = (name for name in self.fit.groups if name != self.reference)
            checks = tuple(_parallelism(name, whole, 1 - self.level) for name in samples)
            vars(self).update(groups=self.fit.groups, criteria=checks, separate=None)

    @property
    def parallel(self) -> bool:
        """Whether every sample passes its test of parallelism. Without margins, that is no proof of it."""
        return all(own.passed for own in self.criteria if own.kind in (PARALLELISM, EQUIVALENCE))

    @property
    def suitable(self) -> bool:
        return all(own.passed for own in self.criteria if own.kind == SUITABILITY)

    @property
    def checks(self) -> pl.DataFrame:
        """A row for each criterion and group."""
        return pl.DataFrame({name: [getattr(own, name) for own in self.criteria] for name in _CHECKS})

    @cached_property
    def failures(self) -> list[str]:
        """For each group, why it has no potency, if so."""
        failed = defaultdict[Any, list[Check]](list)
        for check in (own for own in self.criteria if not own.passed):
            failed[None if check.kind == SUITABILITY else check.group].append(check)
        each = ([] if name == self.reference else failed[None] or failed[name] for name in self.groups)
        return [f"{_OPENINGS[own[0].kind]}: {'; '.join(check.words for check in own)}." if own else "" for own in each]

    def _of_passed(self, values: Any, otherwise: Any) -> np.ndarray:
        """From the groups of `fit`, along the last axis, to all."""
        place = {name: index for index, name in enumerate(self.fit.groups)}
        taken = np.asarray(values)[..., [place.get(name, 0) for name in self.groups]]
        return np.where(list(map(bool, self.failures)), otherwise, taken)

    @property
    def potency(self) -> Array:
        """NaN for a group that fails."""
        return self._of_passed(self.fit.params[POTENCY], np.nan)

    @cached_property
    def interval(self) -> Interval:
        """Each group's profile interval."""
        found = self.fit.interval(POTENCY, self.level)
        if not any(self.failures):
            return found
        numbers, kinds = self._of_passed([found.estimate, *found], np.nan), self._of_passed(found.span.kinds, 0)
        reasons = self._of_passed(found.reason, np.array(self.failures, object)).tolist()
        return of_potencies(self.level, "profile", numbers, kinds, reasons)

    @property
    def reportable(self) -> Flags:
        """For each group, whether it is a sample that passes, with a closed interval."""
        return np.asarray((self.interval.lower_kind == "crossing") & (self.interval.upper_kind == "crossing"))

    def to_frame(self) -> pl.DataFrame:
        """A row for each group."""
        found, status = self.interval, self.fit.subject_status
        # What is amiss with one sample's potency alone is no fault of the others.
        of_all = "ok" if self.fit.subject_reasons and not remarks(self.fit) else self.fit.status
        judged = [own for own in self.criteria if own.kind in (PARALLELISM, EQUIVALENCE)]
        p = {own.group: own.value for own in judged if own.kind == PARALLELISM} | {self.reference: self.p}
        skewed = {own.group for own in self.criteria if own.kind != SUITABILITY and not own.passed}
        columns = {
            "group": self.groups,
            "status": self._of_passed(np.where(status == "ok", of_all, status), "rejected").tolist(),
            POTENCY: self.potency,
            "potency_se": self._of_passed(self.fit.se[POTENCY], np.nan),
            "potency_lower": found.lower,
            "potency_upper": found.upper,
            "parallelism_p": [p.get(name, np.nan) for name in self.groups],
            "parallel": [name not in skewed for name in self.groups],
            "reportable": self.reportable,
            "reason": found.reason.tolist(),
        }
        return pl.DataFrame(columns)

    def points(self) -> pl.DataFrame:
        """Those of the parallel curves."""
        return self.fit.points()

    @property
    def notes(self) -> tuple[str, ...]:
        return self.fit.design.notes

    def _repr_html_(self) -> str:
        return potency_html(self)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.notes])

    def verdict(self) -> str:
        kinds, samples = {own.kind for own in self.criteria}, len(self.groups) - 1
        if not self.suitable:
            return "The assay is NOT suitable, so it gives no potency."
        if failed := sum(map(bool, self.failures)):
            return f"Samples that fail, and have no potency: {failed:,} of {samples:,}."
        if EQUIVALENCE in kinds:
            return "Every sample is parallel to the reference, within the margins."
        if np.isnan(self.p):
            return "Parallelism cannot be tested: separate curves have no more freedom, or leave no residuals."
        if untested := [own.group for own in self.criteria if own.is_untested]:
            return f"Parallelism cannot be tested, and is only assumed, for {listed(list(map(str, untested)))}."
        return "No departure from parallelism was found. To show that there is none that matters, give `margins`."

    def summary(self) -> str:
        title = f"Potency relative to {printable(self.reference)}, with {100 * self.level:g}% profile intervals:"
        lines = [self.verdict(), title, *potency_lines(self.groups, self.reference, self.interval)]
        if self.reportable.any() or not any(self.failures):
            lines += [*filter(None, [self.fit.reason]), *noise_notes(self.fit)]
        return "\n".join(lines)


def _parallelism(group: Any, pair: Parallel, least_p: float, decides: bool = True) -> Check:
    test = f"chi-square({pair.df[0]})" if np.isinf(pair.df[1]) else f"F({pair.df[0]}, {pair.df[1]})"
    words = "it cannot be tested" if np.isnan(pair.p) else f"{test} = {number(pair.statistic)}, p = {number(pair.p)}"
    least = least_p if decides else -np.inf
    return Check(
        group,
        PARALLELISM,
        "p",
        not pair.p < least,
        words + ", though the margins decide" * (not decides),
        pair.p,
        least=least,
    )


def _controls(names: list[Any], fit: GroupFit, passed: list[Any], limits: Limits) -> Iterator[Check]:
    """A control sample must pass its own tests, and have its known potency."""
    potencies = dict(zip(fit.groups, fit.params[POTENCY].tolist(), strict=True))
    for name, match in ((name, criteria.OF_CONTROL.fullmatch(name)) for name in limits):
        if match:
            group = names[index_of(names, "control sample", match[1].strip())]
            value = potencies[group] if group in passed else np.nan
            yield criteria.within_limits(group, name, value, limits[name], f"the potency of the control {group}")


def judge_run(table: GroupTable, rules: Rules) -> Potency:
    names = table.names.to_list()
    if len(names) > MOST_PROFILED_SUBJECTS:
        raise InputError(
            f"Potencies are profiled for up to {MOST_PROFILED_SUBJECTS:,} groups, not {len(names):,}, since each "
            "profile refits them all. Split the table, and give every part the reference."
        )
    reference = index_of(names, "reference", rules.reference)
    if len(names) < 2:
        raise InputError("There is no sample beside the reference. Add one, or if the runs are one, use `ignore`.")
    samples = [row for row in range(len(names)) if row != reference and row not in table.faults]
    for row in [reference] if samples else [reference, *table.faults]:
        table.check(row)

    @cache
    def with_reference(*rows: int) -> Parallel:
        chosen = sorted([reference, *rows])
        return parallel_curves(table.take(np.array(chosen)).fitted(), chosen.index(reference))

    separate = table.own_fits(np.arange(len(names)))
    checks = [*criteria.of_reference(separate[reference], names[reference], rules.suitability, rules.level)]
    checks += [
        Check(names[row], DATA, DATA, False, text[0].lower() + text[1:].rstrip("."))
        for row, text in table.faults.items()
    ]
    # Each sample has its share of the chance of a false failure, so that an assay of many is as safe as one of one.
    least_p = (1 - rules.level) / len(samples)
    checks += [_parallelism(names[row], with_reference(row), least_p, not rules.margins) for row in samples]
    pairs = np.array([samples, [reference] * len(samples)])
    if rules.margins:
        checks += criteria.directions(separate, pairs, names, rules.level)
        checks += criteria.equivalence(table.own_fits, pairs, names, rules.margins, rules.level)
    failed = {own.group for own in checks if not own.passed}
    passed = [row for row in samples if names[row] not in failed]
    fit = with_reference(*(passed or samples)).fit
    checks += _controls(names, fit, [names[row] for row in passed], rules.suitability)
    return Potency(fit, names[reference], rules.level, *with_reference(*samples)[1:], names, tuple(checks), separate)
