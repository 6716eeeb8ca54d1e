"""A relative potency from several runs, each of which was fitted and judged for itself."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import chdtr, chdtrc

from halfmax.analyses.group_data import POTENCY
from halfmax.analyses.judged import Potency, of_potencies, potency_lines
from halfmax.formatting import printable
from halfmax.inference.cutoff import critical_value
from halfmax.inference.status import Kind
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.present.notebook import potency_html
from halfmax.results.interval import Interval

COMBINATIONS = "unweighted", "weighted"
_LEAST_HOMOGENEITY_P = 0.05
_MISSES_LEFT = 0.75  # so a 95% interval covers from 95 to 96.25%
_FAR_Z, _Z_POINTS = 8.0, 4000
_MOST_LISTED = 12  # runs


class _Mean(NamedTuple):
    potency: float = np.nan
    potency_lower: float = np.nan
    potency_upper: float = np.nan
    gcv: float = np.nan  # between the runs, in percent
    homogeneity_p: float = np.nan
    reason: str = ""


def _least_reach(count: int, level: float) -> float:
    """In standard errors from the noise within runs.

    A few runs can agree by chance, and their t interval is then far narrower than that noise allows. So it has a floor,
    as high as can be while runs with no other scatter still miss `_MISSES_LEFT` as often as they should.
    """
    z, t = np.linspace(_FAR_Z, 0, _Z_POINTS), critical_value(count - 1, level)
    missed = np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2) * chdtr(count - 1, (count - 1) * (z / t) ** 2)
    floor = np.interp(_MISSES_LEFT * (1 - level), missed.cumsum() * (z[0] - z[1]), z)
    return float(min(floor, critical_value(None, level)))


def _mean(logs: Array, df: Array, level: float, weighted: bool) -> _Mean:
    """From each run's log potency and log ends, (3, runs), and the degrees of freedom of its noise."""
    count = df.size
    if count == 1:
        potency, lower, upper = np.exp(logs[:, 0]).tolist()
        return _Mean(potency, lower, upper, reason="from one run, so it leaves out the scatter between runs")
    variance = ((logs[2] - logs[1]) / (2 * critical_value(df, level))) ** 2
    middle, spread = np.average(logs[0], weights=1 / variance), logs[0].std(ddof=1)
    p = chdtrc(count - 1, ((logs[0] - middle) ** 2 / variance).sum())
    if weighted and p >= _LEAST_HOMOGENEITY_P:
        reach, reason = critical_value(df.sum(), level) / np.sqrt((1 / variance).sum()), ""
    else:
        middle, reason = logs[0].mean(), "unweighted, since the runs disagree" * weighted
        reach = max(critical_value(count - 1, level) * spread, _least_reach(count, level) * np.sqrt(variance.mean()))
        reach /= np.sqrt(count)
    potency, lower, upper = np.exp(middle + reach * np.array([0, -1, 1])).tolist()
    return _Mean(potency, lower, upper, 100 * np.expm1(spread), p, reason)


def _with_unused(mean: _Mean, unused: pl.DataFrame, used: int) -> _Mean:
    """A run that gives only a limit is not averaged, but it must not contradict those that are."""
    lower, upper = (pl.col(name).fill_nan(None) for name in ("potency_lower", "potency_upper"))
    for run in unused.filter((upper < mean.potency_lower) | (lower > mean.potency_upper))["run"]:
        return _Mean(reason=f"The limit from run {run} contradicts the other runs.")
    count = f"from {used} of {used + unused.height} runs" * (used > 1 and unused.height > 0)
    return mean._replace(reason="; ".join(filter(None, [count, mean.reason])))


@dataclass(frozen=True, repr=False)
class CombinedPotency:
    """Each sample's geometric mean potency, over the runs in which it is reportable."""

    runs: dict[Any, Potency]
    lost: dict[Any, str]  # the runs that could not be fitted, with the cause
    groups: list[Any]
    reference: Any
    level: float
    combine: str
    notes: tuple[str, ...]

    @cached_property
    def each_run(self) -> pl.DataFrame:
        """A row for each run and group."""
        return pl.concat(own.to_frame().select(pl.lit(run).alias("run"), pl.all()) for run, own in self.runs.items())

    @property
    def checks(self) -> pl.DataFrame:
        frames = (own.checks.select(pl.lit(run).alias("run"), pl.all()) for run, own in self.runs.items())
        return pl.concat(frames, how="vertical_relaxed")

    def _row(self, group: Any, rows: pl.DataFrame) -> dict[str, Any]:
        used, judged = rows.filter("reportable"), int(rows["suitable"].sum())
        if group == self.reference:
            mean = _Mean(1.0, 1.0, 1.0)
        elif 2 * used.height > judged:
            logs = np.log(used.select(POTENCY, "potency_lower", "potency_upper").to_numpy().T)
            mean = _mean(logs, used["df"].to_numpy(), self.level, self.combine == "weighted")
            mean = _with_unused(mean, rows.filter(~pl.col("reportable")), used.height)
        else:  # those few may have passed by chance
            passes = f"It is reportable in {used.height} of {judged} suitable runs, and must be in over half."
            mean = _Mean(reason=passes if judged else "None of its runs is suitable.")
        *numbers, reason = mean._asdict().items()
        counts = {"runs": rows.height, "runs_used": used.height if group != self.reference else judged}
        reportable = group != self.reference and not np.isnan(mean.potency)
        return {"group": group, **dict(numbers), **counts, "reportable": reportable, **dict([reason])}

    @cached_property
    def _frame(self) -> pl.DataFrame:
        sizes = [len(own.groups) for own in self.runs.values()]
        df = [own.fit.df if own.fit.problem.estimated[0] else np.inf for own in self.runs.values()]
        rows = self.each_run.with_columns(
            df=np.repeat(df, sizes).astype(float),
            suitable=np.repeat([own.suitable for own in self.runs.values()], sizes),
        )
        by_group = rows.partition_by("group", as_dict=True)
        return pl.DataFrame([self._row(group, by_group.get((group,), rows.clear())) for group in self.groups])

    def to_frame(self) -> pl.DataFrame:
        """A row for each group."""
        return self._frame

    @property
    def potency(self) -> Array:
        return self._frame[POTENCY].to_numpy()

    @property
    def reportable(self) -> np.ndarray:
        return self._frame["reportable"].to_numpy()

    @cached_property
    def interval(self) -> Interval:
        numbers = self._frame.select(POTENCY, "potency_lower", "potency_upper").to_numpy().T
        kinds = np.where(self.reportable, Kind.crossing, Kind.fixed)
        return of_potencies(self.level, "t", numbers, kinds, self._frame["reason"].to_list())

    def points(self) -> pl.DataFrame:
        """Those of each run's parallel curves."""
        return pl.concat(own.points().select(pl.lit(run).alias("run"), pl.all()) for run, own in self.runs.items())

    def _repr_html_(self) -> str:
        return potency_html(self)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.notes])

    def verdict(self) -> str:
        unsuitable = len(self.lost) + sum(not own.suitable for own in self.runs.values())
        lacking = self.each_run.filter(~pl.col("reportable"), pl.col("group") != self.reference).height
        count = f"Each of {len(self.runs) + len(self.lost):,} runs is fitted for itself"
        if unsuitable:
            return f"{count}. Not suitable: {unsuitable:,}."
        return count + (", and in some a sample has no potency." if lacking else ", and every sample passes.")

    def summary(self) -> str:
        how = f"the {self.combine} geometric mean of the runs, with {100 * self.level:g}% intervals"
        lines = [self.verdict(), f"Potency relative to {printable(self.reference)}, as {how}:"]
        lines += potency_lines(self.groups, self.reference, self.interval)
        lines += ["In each run:"]
        for run, own in list(self.runs.items())[:_MOST_LISTED]:
            lines += [
                f"  {printable(run)}:{line[1:]}" for line in potency_lines(own.groups, own.reference, own.interval)
            ]
            lines += [f"  {printable(run)}: {line}" for line in own.fit._goodness.warnings() if own.reportable.any()]
        lines += [f"  ... and {len(self.runs) - _MOST_LISTED:,} more runs"] * (len(self.runs) > _MOST_LISTED)
        return "\n".join(lines + [f"  {printable(run)}: not fitted. {cause}" for run, cause in self.lost.items()])
