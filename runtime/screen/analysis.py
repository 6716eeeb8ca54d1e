"""What is asked of every curve in a table, and its answer for one chunk of curves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files import Batch, Curves
from halfmax.inference.fit import Fit
from halfmax.inference.fitting import fit
from halfmax.inference.model import Model

CHUNK_CURVES = 8192


class Chunk(NamedTuple):
    """Curves of like length, with all that a thread or another machine needs to fit them."""

    batch: Batch  # `batch.rows` are their rows in the table of results
    keys: pl.DataFrame
    missing: np.ndarray
    problems: pl.Series


def chunks(curves: Curves) -> Iterator[Chunk]:
    for batch in curves.batches(CHUNK_CURVES):
        yield Chunk(batch, curves.keys[batch.rows], curves.missing[batch.rows], curves.problems[batch.rows])


@dataclass(frozen=True)
class Analysis:
    model: Model
    options: Mapping[str, Any] = field(default_factory=dict)  # for `halfmax.fit`
    level: float = 0.95
    dose_at: Sequence[float] = ()
    intervals: bool = True

    def __post_init__(self) -> None:
        if len(self.model.inputs) > 1:
            raise InputError(f"A table gives one input, but this model has {len(self.model.inputs)}. Use hm.fit.")

    def fit(self, chunk: Chunk, threads: int = 1) -> Fit:
        """Always a batch. Whatever is wrong with a curve's data marks that curve alone."""
        _, x, y, weight, sigma = chunk.batch
        columns = {name: values for name, values in (("weights", weight), ("sigma", sigma)) if values is not None}
        options = {**self.options, **columns, "threads": threads}
        try:
            fitted = fit(self.model, x, y, **options)
        except InputError:
            # A fault in shared doses raises, but which curves share a chunk is an accident. Any other raises again.
            fitted = fit(self.model, np.broadcast_to(x, y.shape), y, **options)
        faults = fitted.data.faults
        faults.update({curve: text.replace("pass 10**x", "use `log_dose`") for curve, text in faults.items()})
        for curve, text in zip(chunk.problems.is_not_null().arg_true(), chunk.problems.drop_nulls(), strict=True):
            faults[curve] = text[0].upper() + text[1:]
        return fitted

    def frame(self, chunk: Chunk, fitted: Fit) -> pl.DataFrame:
        """The curves' names, and then their results."""
        results = fitted.to_frame(self.level, self.dose_at, self.intervals).drop(self.column("curve"))
        after_points = results.get_column_index(self.column("points")) + 1
        results.insert_column(after_points, pl.Series(self.column("missing"), chunk.missing))
        names = with_curve_column(chunk.keys)
        return names.rename(lambda name: _unlike(name, results.columns, names.columns)).hstack(results)

    def column(self, name: str) -> str:
        """A formula's parameter keeps its name, so a column of ours that would clash has an underscore."""
        return name + "_" * (name in self.model.parameters)


def with_curve_column(keys: pl.DataFrame) -> pl.DataFrame:
    """Whatever names the curves in the input, a script can rely on one column, `curve`."""
    if "curve" in keys.columns:
        return keys
    parts = [pl.lit(key).cast(pl.String) for key in keys if key.name != "dose_unit" or keys.width == 1]
    label = pl.select(pl.concat_str(parts, separator=" / ", ignore_nulls=True)) if len(parts) > 1 else keys
    return pl.DataFrame([label.to_series().alias("curve"), *keys])


def _unlike(name: str, results: list[str], keys: list[str]) -> str:
    if name in results:
        while name in results or name in keys:
            name += "_"
    return name
