"""Tests of residuals for lack of fit, pattern, uneven spread and outliers, for curves and for a joint fit's streams."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc, fdtrc, ndtr, stdtr

from halfmax.formatting import number
from halfmax.inference.noise import CONSTANT, dispersed, is_counts, is_robust, likelihood_named
from halfmax.kernel.contract import Array, Flags, Indices

FLAG_RATE = 0.01  # how often a sound curve raises each flag
FLAGS = "patterned", "uneven spread", "outlier", "overdispersed"
_FLAG_TEXTS = np.array(
    [", ".join(flag for flag, on in zip(FLAGS, own, strict=True) if on) for own in product((0, 1), repeat=len(FLAGS))],
    object,
)
_LEAST_PURE_DF = 3  # with fewer, neighbouring residuals show a pattern better than replicates do
NO_SLACK = 1e-8  # one minus the leverage of a point that the fit passes through whatever its value


@dataclass(frozen=True, repr=False)
class ResidualTests:
    """A test that the data are too few for gives NaN."""

    standardised_residuals: Any
    lack_of_fit_f: Any
    lack_of_fit_df: tuple[Any, Any]
    lack_of_fit_p: Any
    pattern_p: Any
    spread_p: Any
    outlier_p: Any  # for the most extreme point, allowing for the number of points
    patterned: Any
    uneven_spread: Any
    outliers: Any  # marks points. They stay in the fit, though a robust one has discounted them.
    # Where counts have no dispersion of their own: their variance as a multiple of the likelihood's, and its test.
    dispersion: Any
    dispersion_p: Any
    overdispersed: Any
    flags: Any  # those four in words
    noise: str
    aicc_reason: Any  # why AICc is NaN, where it is

    def _for_spread(self) -> str:
        return "a noise model or weights" if self.noise == CONSTANT else "another noise model"

    def _outlier_places(self) -> str:
        return "point " + ", ".join(map(str, np.flatnonzero(self.outliers) + 1))

    def _lack_of_fit_lines(self) -> list[str]:
        ratio = f"F{self.lack_of_fit_df} = {number(self.lack_of_fit_f)}"
        return [f"Lack of fit: {ratio}, p = {self.lack_of_fit_p:.2g}"] * (not np.isnan(self.lack_of_fit_p))

    def _outlier_sentence(self) -> str:
        if is_robust(self.noise):
            return f"The fit has discounted {self._outlier_places()}."
        return f"Outlier at {self._outlier_places()} (p = {self.outlier_p:.2g}). It stays in the fit."

    def dispersion_sentence(self) -> str:
        if not self.overdispersed:
            return ""
        return (
            f"The counts vary {self.dispersion:.2g} times as much as {self.noise} noise allows "
            f"(p = {self.dispersion_p:.2g}), so the intervals are too narrow: "
            f"try {dispersed(self.noise)} noise, or another model."
        )

    def warnings(self) -> list[str]:
        """One curve's or one stream's flags as sentences."""
        sentences = (
            (self.patterned, f"The residuals are patterned (p = {self.pattern_p:.2g}): try another model."),
            (
                self.uneven_spread,
                f"The residuals' spread is uneven (p = {self.spread_p:.2g}): try {self._for_spread()}.",
            ),
            (self.outliers.any(), self._outlier_sentence()),
            (self.overdispersed, self.dispersion_sentence()),
        )
        return [sentence for raised, sentence in sentences if raised]

    def _lines(self) -> list[str]:
        flags = self.warnings() or ["The residuals raise no flag."] * (not np.isnan(self.standardised_residuals).all())
        return self._lack_of_fit_lines() + flags


class Projection(NamedTuple):
    """Curves as rows, scaled by the root of the weights. Missing points are 0.

    A joint fit's stream is one row, with each point's `subject`. Each of the first `own` directions then stands for
    one for every subject, as they do not overlap, and so the work is linear in the subjects.
    """

    residuals: Array
    basis: Array  # (parameters, curves, points): the directions in which the fit can move, orthonormal or 0
    present: Flags
    subject: Indices | None = None
    own: int = 0


class LackOfFit(NamedTuple):
    """The misfit of the dose means, against the scatter of replicates."""

    f: Array
    df: Indices
    pure_df: Indices

    @classmethod
    def of(cls, sse: Array, df: Indices, pure: Array, pure_df: Indices) -> "LackOfFit":
        df = np.maximum(df - pure_df, 0)
        with np.errstate(all="ignore"):
            ratio = np.maximum(sse - pure, 0) / df / (pure / pure_df)
        return cls(np.where((df > 0) & (pure > 0), ratio, np.nan), df, pure_df)

    @property
    def replicated(self) -> Flags:
        return np.asarray((self.pure_df >= _LEAST_PURE_DF) & ~np.isnan(self.f))


def _share_below(own: Projection, apply: Callable[[Array], Array], trace: Array, trace_of_square: Array) -> Array:
    """P(r'Ar / r'r is below what was seen), for a symmetric A with eigenvalues in [0, 1] that `apply` multiplies by.

    It is the beta distribution with the ratio's exact mean and variance, as Durbin and Watson proposed.
    """
    moved = apply(own.basis)
    inner = own.basis.transpose(1, 0, 2) @ moved.transpose(1, 2, 0)
    first = trace - np.einsum("cjj->c", inner)
    if own.subject is not None:
        for j, k in product(range(len(moved)), repeat=2):
            if min(j, k) < own.own:
                inner[0, j, k] = np.linalg.norm(np.bincount(own.subject, own.basis[j, 0] * moved[k, 0]))
    second = trace_of_square - 2 * np.vecdot(moved, moved).sum(0) + np.einsum("cjk,cjk->c", inner, inner)
    df = own.present.sum(1) - np.vecdot(own.basis, own.basis).sum(0)
    with np.errstate(all="ignore"):
        mean, variance = first / df, 2 * (df * second - first**2) / (df**2 * (df + 2))
        size = np.where((df > 2.5) & (variance > 1e-12), mean * (1 - mean) / variance - 1, np.nan)
        seen = np.vecdot(own.residuals, apply(own.residuals)) / np.vecdot(own.residuals, own.residuals)
    return np.asarray(betainc(mean * size, (1 - mean) * size, seen.clip(0, 1)))


def serial_test(own: Projection, dose: Array | Indices) -> Array:
    """Whether residuals at neighbouring doses are too alike. A stream's `dose` must keep its subjects in order."""
    order = np.argsort(np.where(own.present, dose, np.inf), axis=1, kind="stable")
    order += order.shape[1] * np.arange(len(order))[:, None]
    basis = own.basis.reshape(len(own.basis), order.size).take(order, axis=1)
    own = Projection(own.residuals.take(order), basis, own.present.take(order), *own[3:])
    linked = own.present[:, 1:] & (True if own.subject is None else np.diff(own.subject) == 0)
    quarter = linked / 4

    def roughness(values: Array) -> Array:
        steps, found = (values[..., 1:] - values[..., :-1]) * quarter, np.zeros(values.shape)
        found[..., 1:] = steps
        found[..., :-1] -= steps
        return found

    gaps, neighbouring = linked.sum(1), (linked[:, 1:] & linked[:, :-1]).sum(1)
    return _share_below(own, roughness, gaps / 2, (4 * gaps + 2 * neighbouring) / 16)


def spread_test(own: Projection, fitted: Array) -> Array:
    """Whether the squared residuals rise or fall with the fitted response."""
    fitted = np.where(own.present, fitted, np.nan)
    height = fitted - np.fmin.reduce(fitted, axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        height = np.nan_to_num(height / np.fmax.reduce(height, axis=1, keepdims=True))
    below = _share_below(own, lambda values: values * height, height.sum(1), np.vecdot(height, height))
    return np.asarray(2 * np.minimum(below, 1 - below))


def _outlier_p(standardised: Array, n: Indices, df: Array | Indices | None) -> Array:
    """Bonferroni's probability for a residual, judged by the noise of the other points unless that is known."""
    if df is None:
        return np.asarray(np.minimum(2 * n[:, None] * ndtr(-abs(standardised)), 1))
    left = df[:, None] - 1
    with np.errstate(all="ignore"):
        deleted = abs(standardised) * np.sqrt(left / np.maximum(df[:, None] - standardised**2, 0))
    return np.asarray(np.minimum(2 * n[:, None] * stdtr(left, -deleted), 1))


def dispersion_test(noise: str, pearson: Array, deviance: Array, df: Array | Indices) -> Array:
    """The dispersion and its p, for counts that have none of their own.

    Pearson's statistic misleads where a count is rare, and the deviance where trials are few, so both must be large.
    """
    if not is_counts(noise) or likelihood_named(noise).parameters:
        return np.full((2, len(df)), np.nan)
    df = np.where((df > 0) & (pearson > 0), df, np.nan)
    return np.array([pearson / df, chdtrc(df, np.minimum(pearson, deviance))])


class Judged(NamedTuple):
    """Curves as rows."""

    standardised: Array
    tests: Array  # the p of the serial test and of the spread's
    n: Indices
    df: Array | Indices | None  # with which the noise is estimated
    noise: str
    discounted: Flags


def verdicts(own: Judged, lack: LackOfFit, dispersion: Array, out: Callable[[Any], Any]) -> dict[str, Any]:
    """The fields of `ResidualTests`, but for `aicc_reason`."""
    standardised, lack_p = own.standardised, fdtrc(lack.df, lack.pure_df, lack.f)
    pattern_p, spread_p = np.where(lack.replicated, lack_p, own.tests[0]), own.tests[1]
    outlier_p = _outlier_p(np.fmax.reduce(abs(standardised), axis=1, keepdims=True), own.n, own.df)[:, 0]
    patterned, uneven, wild, overdispersed = (p < FLAG_RATE for p in (pattern_p, spread_p, outlier_p, dispersion[1]))
    outliers = np.zeros(standardised.shape, bool)
    if is_robust(own.noise):  # heavy tails expect outliers, so there is no test
        outliers, wild, outlier_p = own.discounted, own.discounted.any(1), outlier_p + np.nan
    elif wild.any():
        outliers = _outlier_p(np.where(wild[:, None], standardised, np.nan), own.n, own.df) < FLAG_RATE
    fields = {
        **{"standardised_residuals": standardised, "lack_of_fit_f": lack.f, "lack_of_fit_p": lack_p},
        **{"pattern_p": pattern_p, "spread_p": spread_p, "outlier_p": outlier_p},
        **{"patterned": patterned, "uneven_spread": uneven, "outliers": outliers},
        **{"dispersion": dispersion[0], "dispersion_p": dispersion[1], "overdispersed": overdispersed},
        "flags": _FLAG_TEXTS[8 * patterned + 4 * uneven + 2 * wild + overdispersed],
    }
    named = {name: out(values) for name, values in fields.items()}
    return named | {"lack_of_fit_df": (out(lack.df), out(lack.pure_df)), "noise": own.noise}
