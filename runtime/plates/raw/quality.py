"""Each plate's quality: the window between its controls, their noise, and patterns across the plate.

Frames of wells have a `plate`, a `role`, a `signal`, and a `row` and `column` that may be null.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import stdtr

from halfmax.errors import InputError
from halfmax.files.table import listed
from halfmax.plates.grids import SHAPES
from halfmax.plates.raw.roles import FULL, NONE, SAMPLE

MIN_Z_PRIME = 0.4
PATTERNS = {
    "edge_effect": "edge effect",
    "row_drift": "drift down the rows",
    "column_drift": "drift across the columns",
}
_LEAST_PATTERN, _PATTERN_P = 10.0, 0.001  # percent of the window, and the chance of seeing it in noise
_FEWEST_A_SIDE = 3  # wells
_LEAST_LEVER = 0.2  # of the plate, between the two sides' middles. From less, a drift cannot be carried across it.
_MAD_TO_SD = 1.4826
_SIDES = {"no_effect": NONE, "full_effect": FULL}


def _of_control(name: str, role: str) -> dict[str, pl.Expr]:
    own = pl.col("signal").filter(pl.col("role") == role).drop_nulls()
    return {
        f"{name}_wells": own.len().cast(pl.Int64),
        f"{name}_median": own.median(),
        f"{name}_mean": own.mean(),
        f"{name}_sd": own.std(),
        f"{name}_cv": pl.when(own.mean() > 0).then(100 * own.std() / own.mean()),
        f"{name}_mad": pl.when(own.len() > 1).then(_MAD_TO_SD * (own - own.median()).abs().median()),
    }


def _z_prime(centre: str, spread: str) -> pl.Expr:
    window = (pl.col(f"no_effect_{centre}") - pl.col(f"full_effect_{centre}")).abs()
    return (1 - 3 * (pl.col(f"no_effect_{spread}") + pl.col(f"full_effect_{spread}")) / window).fill_nan(-np.inf)


def control_levels(wells: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """A row a plate. Its `window` is the no-effect median less the full-effect one."""
    statistics = {name: own for side in _SIDES.items() for name, own in _of_control(*side).items()}
    plates = wells.group_by("plate", maintain_order=True).agg(**statistics)
    for side, name in zip(_SIDES, names, strict=True):
        if bare := plates.filter(pl.col(f"{side}_wells") == 0)["plate"].to_list():
            raise InputError(
                f"No {name!r} well has a signal on the plate{'s' * (len(bare) > 1)} {listed(bare)}, so there is "
                "nothing to normalise to. Label the control wells on every plate, or take such plates out."
            )
    means = pl.col("no_effect_mean"), pl.col("full_effect_mean")
    lower = pl.min_horizontal(means)
    return plates.with_columns(
        window=pl.col("no_effect_median") - pl.col("full_effect_median"),
        z_prime=_z_prime("mean", "sd"),
        robust_z_prime=_z_prime("median", "mad"),
        signal_to_background=pl.when(lower > 0).then(pl.max_horizontal(means) / lower),
    )


def _contrast(wells: pl.DataFrame, place: str) -> pl.DataFrame:
    """For each plate that can show it: the `size` of a change from place 0 to place 1, and its `p`.

    The wells are halved by their place, and the halves' medians are compared.
    """
    at, signal = pl.col(place), pl.col("signal")
    sides = wells.with_columns(far=at > (at.min() + at.max()).over("plate") / 2).group_by("plate", "far")
    sides_found = sides.agg(at.mean(), n=pl.len(), level=signal.median(), squares=signal.var() * (pl.len() - 1))
    both = sides_found.filter(~pl.col("far")).join(sides_found.filter("far"), "plate", suffix="_far")
    n, n_far, lever = pl.col("n"), pl.col("n_far"), pl.col(f"{place}_far") - at
    rise, df = pl.col("level_far") - pl.col("level"), n + n_far - 2
    error = ((pl.col("squares") + pl.col("squares_far")) / df * (1 / n + 1 / n_far) * np.pi / 2).sqrt()
    found = both.filter(pl.min_horizontal(n, n_far) >= _FEWEST_A_SIDE, lever >= _LEAST_LEVER).select(
        "plate", size=rise / lever, t=(rise.abs() / error).fill_nan(0), df=df.cast(pl.Float64)
    )
    return found.select("plate", "size", p=2 * stdtr(found["df"].to_numpy(), -found["t"].to_numpy()))


def _with_places(wells: pl.DataFrame) -> pl.DataFrame:
    """From 0 to 1 across the wells in use. The edge is their outermost ring, or on 1,536 wells the outer two."""
    wells, rings = wells.drop_nulls(["row", "signal"]), 1 + (pl.col("row").max() >= SHAPES[1][0]).cast(pl.Int32)
    ends = {axis: (pl.col(axis).min().over("plate"), pl.col(axis).max().over("plate")) for axis in ("row", "column")}
    inset = pl.min_horizontal(
        side for axis, (low, high) in ends.items() for side in (pl.col(axis) - low, high - pl.col(axis))
    )
    shares = {f"{axis}_drift": ((pl.col(axis) - low) / (high - low)).fill_nan(0) for axis, (low, high) in ends.items()}
    return wells.with_columns(edge_effect=(inset < rings.over("plate")).cast(pl.Float64), **shares)


def with_patterns(plates: pl.DataFrame, wells: pl.DataFrame) -> pl.DataFrame:
    """Each of `PATTERNS` in percent of the window, and `flags` for those that are large and beyond the noise.

    They are read from the no-effect wells, or where those are too close together, from the curves' lowest doses.
    """
    dose, role = pl.col("dose"), pl.col("role")
    wells = _with_places(wells)
    samples = wells.filter(role == SAMPLE)
    quiet, flags = (wells.filter(role == NONE), samples.filter(dose == dose.min().over("curve"))), []
    for name, words in PATTERNS.items():
        found = pl.concat(_contrast(own, name) for own in quiet).unique("plate", keep="first")
        share = pl.when(pl.col("window") != 0).then(100 * pl.col("size") / pl.col("window").abs())
        joined = plates.join(found, "plate", "left", maintain_order="left").with_columns(share.alias(name))
        plates = plates.with_columns(joined[name])
        flags.append(pl.when((joined[name].abs() >= _LEAST_PATTERN) & (joined["p"] < _PATTERN_P)).then(pl.lit(words)))
    return plates.with_columns(flags=pl.concat_str(flags, separator=", ", ignore_nulls=True).replace("", None))


def judged(plates: pl.DataFrame, min_z_prime: float) -> pl.DataFrame:
    """With a `status`, and the `reason` for any but "passed"."""
    window, z, robust = pl.col("window"), pl.col("z_prime"), pl.col("robust_z_prime")

    few = pl.format(" Its robust Z′ is {}, so a few control wells may be to blame.", robust.round(2))
    shown = pl.when(z.round(2) < min_z_prime).then(z.round(2)).otherwise(z.round(5))
    noisy = pl.format(f"Its Z′ is {{}}, under {min_z_prime:g}.", shown)
    turned = "Its controls are the other way round from other plates', as if it had been turned or mislabelled."
    reason = (
        pl.when(window == 0)
        .then(pl.lit("Its two controls read the same, so its wells cannot be normalised."))
        .when(z < min_z_prime)
        .then(pl.concat_str(noisy, pl.when(robust >= min_z_prime).then(few), ignore_nulls=True))
        .when(window * _majority(z < min_z_prime) <= 0)
        .then(pl.lit(turned))
    )
    failed, alone = pl.col("reason").is_not_null(), pl.lit("One control has a single well, so there is no Z′.")
    status = (
        pl.when(failed).then(pl.lit("failed")).when(z.is_null()).then(pl.lit("unjudged")).otherwise(pl.lit("passed"))
    )
    return plates.with_columns(reason=reason).with_columns(
        status=status, reason=pl.coalesce("reason", pl.when(z.is_null()).then(alone))
    )


def _majority(noisy: pl.Expr) -> pl.Expr:
    """The sign of most sound plates' windows, or 0 for a tie."""
    return pl.col("window").sign().filter(~noisy.fill_null(False)).sum().sign()


def signal_falls(plates: pl.DataFrame) -> bool:
    """Whether the full effect is a lower signal, on most of the plates that did not fail, or else on most of all."""
    signs = plates["window"].sign()
    return bool((signs.filter(plates["status"] != "failed").sum() or signs.sum()) >= 0)
