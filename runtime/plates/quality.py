"""How far to trust a concentration: the range of quantification, the controls, and flags."""

import numpy as np
import polars as pl

from halfmax.results.fit import Fit

FLAGS = {
    "masked": "left out on request",
    "no_signal": "no reading that is a number",
    "no_curve": "the plate has no usable standard curve",
    "failed_control": "a control that was not recovered within the tolerance",
    "too_low": "past the low end of the curve or of the reader, so it has no concentration",
    "too_high": "past the high end of the curve or of the reader, so it has no concentration",
    "failed_plate": "the plate's controls failed, so repeat the plate",
    "extrapolated_low": "below the lowest standard",
    "extrapolated_high": "above the highest standard",
    "ambiguous": "the curve turns, and gives this signal more than once",
    "incomplete": "a replicate is text such as OVER, so the mean of the rest may be biased",
    "no_range": "no two neighbouring standards were recovered well",
    "below_lloq": "below the range of quantification",
    "above_uloq": "above the range of quantification",
    "high_cv": "the replicates disagree",
    "nonlinear": "its dilutions disagree, as with a matrix or hook effect",
}
_ROUNDING = 1e-9
# What readers write for a signal beyond their range.
_OVER = r"(?i)^\s*#?(?:ov(?:er|r)?(?:[ _-]?(?:flo?w|range|load))?|sat(?:urated)?|high|\+{2,}|>=?\s*[\d.,]*)[!.]?\s*$"
_UNDER = r"(?i)^\s*#?(?:under(?:[ _-]?(?:flow|range))?|low|<=?\s*[\d.,]*)[!.]?\s*$"


def off_scale(text: pl.Expr) -> pl.Expr:
    """1 for a reading above the reader's range, -1 for one below it, and otherwise 0."""
    return (text.str.contains(_OVER).cast(pl.Int8) - text.str.contains(_UNDER).cast(pl.Int8)).fill_null(0)


def curve_ends(groups: pl.DataFrame, fit: Fit) -> pl.DataFrame:
    """For each plate: its lowest and highest standard, the curve there, and the signals where the curve turns back."""
    nominal = pl.col("nominal").filter(pl.col("on_curve") & (pl.col("n") > 0))
    ends = groups.group_by("plate_index").agg(lowest=nominal.min(), highest=nominal.max()).sort("plate_index")
    lowest, highest = (ends[end].fill_null(1).to_numpy()[:, None] for end in ("lowest", "highest"))
    steps = np.linspace(0, 1, 201) ** 4  # closer together where serial dilutions are
    curve = fit.predict(np.minimum(lowest + (highest - lowest) * steps, highest))
    rise = curve[:, -1:] - curve[:, :1]
    backward = np.diff(curve) * rise < -_ROUNDING * rise**2
    turned = np.where(np.hstack([backward, backward]), np.hstack([curve[:, :-1], curve[:, 1:]]), np.nan)
    return ends.with_columns(
        pl.Series(name, values, nan_to_null=True)
        for name, values in {
            "at_lowest": curve[:, 0],
            "at_highest": curve[:, -1],
            "turn_from": np.fmin.reduce(turned, axis=1),
            "turn_to": np.fmax.reduce(turned, axis=1),
        }.items()
    )


def quantification_range(groups: pl.DataFrame, tolerance: float) -> pl.DataFrame:
    """`lloq` and `uloq`: the ends of each plate's longest run of standards whose recovery and CV are in tolerance."""
    precise = (pl.col("n") == 1) | (pl.col("cv") <= tolerance)
    passes = ((pl.col("recovery") - 100).abs() <= tolerance) & precise
    standards = groups.filter(pl.col("on_curve"), pl.col("n") > 0, pl.col("nominal") > 0).sort("plate_index", "nominal")
    runs = (
        standards.with_columns(passes=passes.fill_null(False))
        .with_columns(run=pl.struct("plate_index", "passes").rle_id())
        .filter("passes")
        .group_by("plate_index", "run", maintain_order=True)
        .agg(pl.len(), lloq=pl.col("nominal").min(), uloq=pl.col("nominal").max())
    )
    longest = runs.filter(pl.col("len") > 1).sort("len", descending=True, maintain_order=True)
    return longest.unique("plate_index", keep="first").select("plate_index", "lloq", "uloq")


def failed_control(tolerance: float) -> pl.Expr:
    """For groups, with whether their plate is `usable`. Null for all but the controls that can be judged."""
    standards = pl.col("nominal").filter(pl.col("on_curve"), pl.col("n") > 0, pl.col("nominal") > 0)
    ends = standards.min().over("plate_index"), standards.max().over("plate_index")
    # One that belongs outside the standards, and is found there, cannot be expected to come out well.
    covered = (pl.col("nominal") / pl.col("dilution")).is_between(*ends) | pl.col("in_well").is_between(*ends)
    judged = (pl.col("role") == "control") & (pl.col("nominal") > 0) & covered & ~pl.col("masked") & pl.col("usable")
    return pl.when(judged).then(((pl.col("recovery") - 100).abs() > tolerance).fill_null(True))


def acceptance(groups: pl.DataFrame) -> pl.DataFrame:
    """For each plate that has controls to judge: how many, how many failed, and whether it is accepted.

    Two thirds of them must pass, and half of those at each concentration, as in the ICH M10 guideline.
    """
    failed = pl.col("failed_control")
    return (
        groups.drop_nulls("failed_control")
        .with_columns(level_fails=failed.mean().over("plate_index", "nominal") > 1 / 2)
        .group_by("plate_index")
        .agg(
            controls=pl.len().cast(pl.Int64),
            controls_failed=failed.sum().cast(pl.Int64),
            accepted=(3 * failed.sum() <= pl.len()) & ~pl.col("level_fails").any(),
        )
    )


def flag(**own: pl.Expr) -> pl.Expr:
    """The first of `FLAGS` that applies, for a frame with its plate's columns. `own` adds a caller's conditions."""
    signal, found = pl.col("signal"), pl.col("in_well")
    nearer_low_end = (signal - pl.col("at_lowest")).abs() < (signal - pl.col("at_highest")).abs()
    beyond = pl.col("off_scale") * (pl.col("at_highest") - pl.col("at_lowest"))
    # The standards set the range of quantification, so it does not judge them.
    judged = pl.col("role").is_in(["unknown", "control"])
    conditions = own | {
        "no_signal": signal.is_null() & (pl.col("off_scale") == 0),
        "no_curve": ~pl.col("usable"),
        "failed_control": pl.col("failed_control"),
        "too_low": found.is_null() & nearer_low_end.fill_null(beyond < 0),
        "too_high": found.is_null(),
        "failed_plate": judged & ~pl.col("accepted"),
        "extrapolated_low": found < pl.col("lowest") * (1 - _ROUNDING),
        "extrapolated_high": found > pl.col("highest") * (1 + _ROUNDING),
        "ambiguous": signal.is_between(pl.col("turn_from"), pl.col("turn_to")),
        "no_range": judged & pl.col("lloq").is_null(),
        "below_lloq": judged & (found < pl.col("lloq")),
        "above_uloq": judged & (found > pl.col("uloq")),
    }
    return pl.coalesce(pl.when(conditions[name]).then(pl.lit(name)) for name in FLAGS if name in conditions)
