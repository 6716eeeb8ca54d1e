"""One result for each sample on a plate, across its dilutions, and whether those agree."""

from collections.abc import Callable

import numpy as np
import polars as pl

from halfmax.files.numbers import Floats, Indices
from halfmax.plates.quality import FLAGS

_SAMPLE = ["plate", "sample", "role", "nominal"]
_LOW, _HIGH = ["too_low", "extrapolated_low", "below_lloq"], ["too_high", "extrapolated_high", "above_uloq"]
_COLUMNS = [*_SAMPLE, "concentration", "lower", "upper", "flag", "linearity", "dilution_cv", "dilutions", "used"]


def _pooled(usable: pl.DataFrame, shared: Floats) -> pl.DataFrame:
    """The geometric mean, weighted by the intervals. `shared` is as from `Calibration.shared_errors`.

    Each side of its interval adds up those sides of the dilutions' own, allowing for the one curve that they share.
    """
    found, series = pl.col("concentration").log(), "series"
    sides = {"lower": found - pl.col("lower").log(), "upper": pl.col("upper").log() - found}
    precision = (1 / (sides["lower"] + sides["upper"]) ** 2).fill_nan(0).fill_null(0)
    weight = pl.when(precision.sum().over(series) > 0).then(precision).otherwise(1.0)
    parts = [pl.col(f"part {k}") for k in range(shared.shape[1])]
    rows = usable.with_columns(
        *(pl.Series(f"part {k}", own) for k, own in enumerate(shared.T)),
        own=np.sqrt(np.maximum(1 - (shared**2).sum(1), 0)),
        weight=weight,
    ).with_columns(pl.col("weight") / pl.col("weight").sum().over(series))

    def reach(side: pl.Expr) -> pl.Expr:
        error = pl.when(pl.col("weight") > 0).then(pl.col("weight") * side).otherwise(0.0)
        squares = ((error * pl.col("own")) ** 2).sum() + sum((error * part).sum() ** 2 for part in parts)
        return pl.when(side.count() > 0).then(squares.sqrt().fill_nan(np.inf))

    middle = (pl.col("weight") * found).sum()
    recovery = 100 * pl.col("concentration") / pl.col("concentration").sort_by("dilution").first()
    return rows.group_by(series).agg(
        pooled=middle.exp(),
        pooled_lower=(middle - reach(sides["lower"])).exp(),
        pooled_upper=(middle + reach(sides["upper"])).exp(),
        linearity=recovery.sort_by((recovery - 100).abs()).last(),
        dilution_cv=100 * pl.col("concentration").std() / pl.col("concentration").mean(),
    )


def across_dilutions(
    samples: pl.DataFrame, tolerance: float, shared_errors: Callable[[Indices], Floats]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table of samples, with the flag "nonlinear" where it applies, and a table with a row for each series."""
    flag, dilution, usable, share = pl.col("flag"), pl.col("dilution"), pl.col("usable"), tolerance / 100
    rows = (
        samples.with_row_index("row")
        .filter(pl.col("role").is_in(["unknown", "control"]))
        .with_columns(series=pl.min("row").over(_SAMPLE), usable=flag.is_null())
    )
    several = rows.filter(usable).filter(pl.len().over("series") > 1)
    shared = shared_errors(several["row"].to_numpy()) if several.height else np.empty((0, 0))
    # With no dilution in range, the one with the mildest flag stands for the sample, and of those the nearest.
    mildness = flag.replace_strict(list(FLAGS), range(len(FLAGS)), return_dtype=pl.Int64).fill_null(len(FLAGS))
    nearness = pl.when(flag.is_in(_HIGH)).then(dilution).otherwise(-dilution)
    best = (
        rows.with_columns(
            dilutions=pl.len().over("series").cast(pl.Int64),
            used=usable.sum().over("series").cast(pl.Int64),
            # A dilution that is out of range still sets a limit, which is how a hook effect shows.
            least=(pl.col("uloq") * dilution).filter(flag.is_in(_HIGH)).max().over("series"),
            most=(pl.col("lloq") * dilution).filter(flag.is_in(_LOW)).min().over("series"),
        )
        .sort("series", mildness, nearness)
        .unique("series", keep="last", maintain_order=True)
        .join(_pooled(several, shared), "series", "left", maintain_order="left")
        .with_columns(
            concentration=pl.coalesce("pooled", "concentration"),
            lower=pl.coalesce("pooled_lower", "lower"),
            upper=pl.coalesce("pooled_upper", "upper"),
        )
    )
    found = pl.col("concentration")
    disagree = pl.any_horizontal(
        (pl.col("linearity") - 100).abs() > tolerance,
        pl.col("least") > found * (1 + share),
        pl.col("most") < found * (1 - share),
    )
    is_linear = ~((usable & disagree) | (pl.col("least") > pl.col("most") * (1 + share))).fill_null(False)
    best = best.with_columns(
        pl.when(is_linear).then(pl.col("concentration", "lower", "upper")),
        flag=pl.when(is_linear).then(flag).otherwise(pl.lit("nonlinear")),
    )
    flagged = rows.filter(usable).join(best.filter(flag == "nonlinear"), "series", "semi")["row"]
    return samples.with_columns(samples["flag"].clone().scatter(flagged, "nonlinear")), best.select(_COLUMNS)
