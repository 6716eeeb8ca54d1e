"""What is asked of every curve in a table, and its answer for one chunk of curves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.calls.activity import check_min_effect
from halfmax.calls.request import Request
from halfmax.errors import InputError, unknown_name
from halfmax.files import Batch, Curves, read_curves
from halfmax.files.numbers import Floats, Indices
from halfmax.inference import controls
from halfmax.inference.cutoff import check_level
from halfmax.inference.model import Model
from halfmax.inference.noise import CONSTANT, check_observations, check_options, noise_named
from halfmax.lazy import cached_property
from halfmax.pairing import PER_PARAMETER
from halfmax.present import table
from halfmax.results.fit import Fit
from halfmax.results.fitting import fit_paired

_CHUNK_CURVES = 4096
_FEWEST_TO_DOUBT = 3  # curves. One or two may well be at full effect throughout.


class Chunk(NamedTuple):
    """Curves of like length, with all that a thread or another machine needs to fit them."""

    batch: Batch  # `batch.rows` are their rows in the table of results
    keys: pl.DataFrame
    missing: np.ndarray
    problems: pl.Series
    readable: Floats  # as `batch.y`, with the sound points of the curves that have a problem


def chunk_rows(curves: Curves) -> list[Indices]:
    """These depend on the table alone, so results do not depend on what runs them."""
    return curves.groups(_CHUNK_CURVES)


def chunk_of(curves: Curves, rows: Indices) -> Chunk:
    batch = curves.batch(rows)
    return Chunk(batch, curves.keys[rows], curves.missing[rows], curves.problems[rows], curves.readable(batch))


@dataclass(frozen=True)
class Analysis:
    model: Model
    options: Mapping[str, Any] = field(default_factory=dict)  # for `halfmax.fit`
    request: Request = field(default_factory=Request)

    def __post_init__(self) -> None:
        """Mistakes that need no data show before a large file is read."""
        check_level(self.request.level)
        check_min_effect(self.request.min_effect)
        for name, given in self.options.items():
            for value in given.values() if name in PER_PARAMETER and isinstance(given, Mapping) else [given]:
                ends = value if name == "bounds" and isinstance(value, tuple | list) else [value]
                if name in (*PER_PARAMETER, "sigma", "weights") and any(map(np.ndim, ends)):
                    raise InputError(f"With a table, `{name}` cannot hold an array. For that, use hm.fit.")
        for name in (name for option in PER_PARAMETER for name in self.options.get(option, ())):
            if name not in self.model.parameters:
                # Someone who types Top or Bottom needs to learn which letter that is.
                meanings = "".join(f"\n  {p.name}: {p.meaning}" for p in self.model.spec.parameters if p.meaning)
                raise InputError(
                    f"{unknown_name(f'{self.model.name} parameter', name, self.model.parameters)}{meanings}"
                )
        asked = {
            "controls": "controls" in self.options,
            "dose_at": bool(self.request.responses),
            "quantities": bool(self.request.named_doses),
            "bmd": self.request.has_benchmark,
            "baseline": self.request.baseline is not None,
        }
        for name in filter(asked.get, asked):
            self.check_one_input(name)
        if "controls" in self.options:
            controls.checked(self.options["controls"], self.model)

    def check_one_input(self, option: str) -> None:
        if len(self.model.inputs) > 1:
            inputs = ", ".join(self.model.inputs)
            raise InputError(f"`{option}` needs a curve in one input, but the formula has {inputs}. Leave it out.")

    def check_suits(self, curves: Curves) -> None:
        """The user may not have asked for counts, and so needs to hear how to do without them."""
        is_weighted = (
            curves.weight is not None or curves.sigma is not None or self.options.keys() & {"weights", "sigma"}
        )
        if curves.trials is not None and is_weighted:
            raise InputError(
                "The responses are counts with totals, which take no `weights` or `sigma`. Leave those out, or to fit "
                "the proportions as measurements, set `noise` to constant."
            )

    def read(self, source: object, reading: Mapping[str, Any]) -> Curves:
        return self.checked(read_curves(source, **reading))

    def checked(self, curves: Curves) -> Curves:
        """With a note if the curves as a whole do not start near the controls' no effect."""
        self.check_suits(curves)
        if "controls" not in self.options or len(curves) < _FEWEST_TO_DOUBT:
            return curves
        levels = controls.checked(self.options["controls"], self.model)
        lowest = np.fmin.reduceat(curves.dose, curves.offsets[:-1])
        starts = curves.observed[(curves.dose == lowest.repeat(np.diff(curves.offsets))) & ~np.isnan(curves.response)]
        if not (starts.size and controls.far_from_no_effect(levels, typical := np.median(starts))):
            return curves
        note = (
            f"The curves typically start at {typical:.3g}, but no effect is {levels.none:g}. {controls.CHECK_CONTROLS}."
        )
        return replace(curves, notes=(*curves.notes, note))

    def fit(self, chunk: Chunk, threads: int = 1, dose_unit: str | None = None) -> Fit:
        """Always a batch. Whatever is wrong with a curve's data marks that curve alone."""
        x, y, problems = chunk.batch.by_name(self.model.inputs), chunk.batch.y, chunk.problems
        options = {**self.options, **chunk.batch.per_point, "threads": threads, "dose_unit": dose_unit}
        if "censored" in options and (refusal := self._against_censoring):
            has_limits = options.pop("censored").any(1)
            y, problems = (
                np.where(has_limits[:, None], np.nan, y),
                problems.clone().scatter(has_limits.nonzero()[0], refusal),
            )
        try:
            fitted = fit_paired(self.model, x, y, **options)
        except InputError:
            # A fault in shared doses raises, but which curves share a chunk is an accident. Any other raises again.
            fitted = fit_paired(
                self.model, {name: np.broadcast_to(own, y.shape) for name, own in x.items()}, y, **options
            )
        faults = fitted.data.faults
        faults.update({curve: text.replace("pass 10**x", "use `log_dose`") for curve, text in faults.items()})
        for curve, text in zip(problems.is_not_null().arg_true(), problems.drop_nulls(), strict=True):
            faults[curve] = text[0].upper() + text[1:]
        return fitted

    @cached_property
    def _against_censoring(self) -> str:
        """Why this model or noise takes no censored values, if so. That need not stop the curves that have none."""
        noise = noise_named(self.options.get("noise", CONSTANT))
        try:
            check_observations(noise, trials=False, censored=True)
            check_options(noise, self.model.spec, None, None, censored=True)
        except InputError as error:
            return f"the curve has a censored value, but {error}"
        return ""

    def draft(self, chunk: Chunk, fitted: Fit) -> pl.DataFrame:
        return table.draft(fitted, self.request).with_columns(missing=chunk.missing)

    def finish(self, drafted: pl.DataFrame, units: pl.Series | None) -> pl.DataFrame:
        """The results, from drafted rows that have their `screen_tests`."""
        results = table.finished(drafted, self.model, self.request, units)
        after_points = results.get_column_index(self.column("points")) + 1
        return results.insert_column(after_points, drafted["missing"].alias(self.column("missing")))

    def marked(self, results: pl.DataFrame, marks: pl.DataFrame | None) -> pl.DataFrame:
        """With what the reader knows of each curve, as `Curves.marks` has it, just before the comment."""
        if marks is None:
            return results
        comment = self.column("comment")
        place, own = results.get_column_index(comment), marks.drop("caution").rename(self.column)
        cautioned = pl.concat_str(pl.lit(marks["caution"]), comment, separator=" ", ignore_nulls=True)
        columns = results.with_columns(cautioned.alias(comment)).get_columns()
        return pl.DataFrame([*columns[:place], *own, *columns[place:]])

    @cached_property
    def has_full_effect(self) -> bool:
        """Whether controls, or two fixed plateaus, say what it is. Efficacies are then percentages of it."""
        fixed = {
            name: own for name, own in self.options.get("fixed", {}).items() if name not in self.model.spec.held_at
        }
        ends = {end.held(fixed) if end else None for end in controls.plateaus(self.model)}
        return "controls" in self.options or (len(ends) == 2 and None not in ends)

    def call(self, row: Mapping[str, Any], name: str) -> tuple[str, float, float, float]:
        """The qualifier, value and limits of one dose in a row of the results."""
        qualifier, value, lower, upper = (
            row[self.column(name + end)] for end in ("_qualifier", "", "_lower", "_upper")
        )
        return qualifier, value, lower, upper

    @cached_property
    def _columns(self) -> dict[str, str]:
        return {}

    def column(self, name: str) -> str:
        if name not in self._columns:  # a report asks some forty times a curve
            self._columns[name] = table.own_column(self.model, name)
        return self._columns[name]


def with_curve_column(keys: pl.DataFrame) -> pl.DataFrame:
    """Whatever names the curves in the input, a script can rely on one column, `curve`."""
    if "curve" in keys.columns:
        return keys
    parts = [pl.lit(key).cast(pl.String) for key in keys if key.name != "dose_unit" or keys.width == 1]
    label = pl.select(pl.concat_str(parts, separator=" / ", ignore_nulls=True)) if len(parts) > 1 else keys
    return pl.DataFrame([label.to_series().alias("curve"), *keys])


def named(keys: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    names = with_curve_column(keys)
    return names.rename(lambda name: _unlike(name, results.columns, names.columns)).hstack(results)


def _unlike(name: str, results: list[str], keys: list[str]) -> str:
    if name in results:
        while name in results or name in keys:
            name += "_"
    return name
