"""`halfmax.assay`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.keys import lookalike_notes
from halfmax.files.table import Columns, as_list
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import Bounds, numbers
from halfmax.inference.model import Model, as_model
from halfmax.pairing import by_name
from halfmax.parallel import thread_count
from halfmax.plates import quality, summary
from halfmax.plates.calibration import Calibration, Method, weighting_named
from halfmax.plates.dilutions import across_dilutions
from halfmax.plates.wells import Reader, places
from halfmax.present.notebook import assay_html
from halfmax.results.fit import Fit

_DESCRIPTION = ["sample", "role", "nominal", "dilution"]
_SAMPLES = ["plate", *_DESCRIPTION, "concentration", "lower", "upper", "flag", "cv", "recovery", "n", "wells"]
_SAMPLES += ["signal", "signal_cv", "noise", "lloq", "uloq"]
_WELLS = ["plate", "well", *_DESCRIPTION, "signal", "concentration", "flag", "recovery"]
_PLATES = ["plate", "status", "accepted", "controls", "controls_failed", "lloq", "uloq", "blank", "weights", "means"]
_PLATES += ["r2", "lack_of_fit_p", "reason"]


@dataclass(frozen=True, repr=False)
class Assay:
    """Polars frames with a row for each sample, well and plate, and the standard curves as a batch of fits."""

    samples: pl.DataFrame
    wells: pl.DataFrame
    plates: pl.DataFrame
    fit: Fit
    level: float
    unit: str | None
    notes: tuple[str, ...]
    combined: pl.DataFrame = field(default_factory=pl.DataFrame)  # a row for each sample, across its dilutions

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first format has no `combined`."""
        vars(self).update({"combined": pl.DataFrame()} | state)

    @property
    def has_series(self) -> bool:
        """Whether any sample was read at several dilutions."""
        return bool(self.combined.height and (self.combined["dilutions"] > 1).any())

    def summary(self) -> str:
        return "\n".join(summary.lines(self))

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *self.notes])

    def _repr_html_(self) -> str:
        return assay_html(self, summary.counts(self))


def assay(
    readings: object,
    layout: object = None,
    *,
    model: str | Model = "4pl",
    weights: str = "fitted",
    means: bool = False,
    fixed: Mapping[str, float] | None = None,
    bounds: Bounds | None = None,
    level: float = 0.95,
    tolerance: float = 20.0,
    signal: str | int | None = None,
    reference: str | int | None = None,
    keep_blank: bool = False,
    mask: str | Sequence[str] = (),
    standards: Sequence[float] | None = None,
    plate: Columns = None,
    sample: Columns = None,
    nominal: str | None = None,
    dilution: str | None = None,
    role: str | None = None,
    well: str | None = None,
    exclude: Columns = None,
    ignore: Columns = None,
    instrument: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    threads: int | None = None,
) -> Assay:
    """Concentrations from each plate's standard curve, with intervals and flags.

    readings: a file with a grid or an instrument's export, or a long table as a file or frame.
    layout: a file with a grid of labels, or a table with a row a well. Not needed if `readings` holds it.
    weights: "fitted" (a variance function, from the replicates), "none", "1/y", "1/y^2" or "1/SD^2".
    means: fit the standards' means, and not their wells.
    tolerance: the error in recovery and the CV, in percent, allowed in the range of quantification. It is also the
        error allowed in a control, and between a sample's dilutions.
    signal, reference: the reading to use and one to subtract: a column, a wavelength, or a grid's number or title.
    keep_blank: do not subtract the mean of each plate's blanks.
    mask: wells to leave out, such as "A1,B3:B6".
    standards: the concentrations of the wells labelled STD1, STD2 and so on.
    plate, sample, nominal, dilution, role, well: a table's columns, where their names are not the usual ones. Several
        may name a plate or a sample together.
    exclude, ignore: columns that mark wells to mask, and columns to do without.
    instrument: "auto", or a name such as "softmax", to read an export through allotropy.
    """
    check_level(level)
    if not tolerance > 0:
        raise InputError("`tolerance` must be a positive percentage, such as 20.")
    options = {"fixed": by_name(fixed, "fixed"), "bounds": by_name(bounds, "bounds")}
    method = Method(as_model(model), weighting_named(weights), means, options, thread_count(threads))
    if method.model.spec.log_response and method.weights in ("1/y", "1/y^2"):
        raise InputError("This model fits log y, which allows for growing noise. Set `weights` to fitted or none.")
    columns = {"plate": plate, "well": well, "sample": sample, "role": role, "nominal": nominal, "dilution": dilution}
    reader = Reader(
        None if signal is None else str(signal),
        None if reference is None else str(reference),
        {option: as_list(names) for option, names in (columns | {"exclude": exclude, "ignore": ignore}).items()},
        None if standards is None else numbers(standards, "`standards`").ravel().tolist(),
        instrument,
        sheet,
        decimal,
        encoding,
    )
    wells, unit, notes = reader.read(readings, layout, mask)
    wells = _prepared(wells, keep_blank, method.model)
    groups = _groups(wells)
    calibration = Calibration(wells, groups, method)
    samples, each_well, plates = _results(wells, groups, calibration, level, tolerance)
    if not calibration.usable.any():
        raise InputError(f"There is no standard curve. {plates['reason'][0]}")
    notes += _notes(wells, plates.with_columns(from_misfit=calibration.from_misfit), method)
    in_well = (samples["concentration"] / samples["dilution"]).to_numpy()
    samples, combined = across_dilutions(samples, tolerance, partial(calibration.shared_errors, in_well))
    return Assay(samples, each_well, plates, calibration.fit, level, unit, tuple(notes), combined)


def _prepared(wells: pl.DataFrame, keep_blank: bool, model: Model) -> pl.DataFrame:
    """With the blank subtracted, and each well's plate and group of replicates numbered in order of appearance."""
    role, nominal = pl.col("role"), pl.col("nominal")
    used = ~pl.col("masked") & pl.col("value").is_not_null()
    blank = pl.col("value").filter(used & (role == "blank") & (not keep_blank)).mean().over("plate").fill_null(0)
    on_curve = role == "standard"
    if model.spec.input_domains[0] == "positive":
        on_curve &= nominal > 0
    name = pl.when(role.is_in(["unknown", "control"])).then("sample")  # standards and blanks pool, whatever their names

    def number(*keys: str | pl.Expr) -> pl.Expr:
        return pl.col("row").min().over(*keys).rank("dense").cast(pl.Int64) - 1

    return wells.with_row_index("row").with_columns(
        used=used,
        off_scale=quality.off_scale(pl.col("text")),
        blank=blank,
        signal=pl.col("value") - blank,
        on_curve=on_curve.fill_null(False),
        plate_index=number("plate"),
        group=number("plate", name, "role", "nominal", "dilution"),
    )


def _groups(wells: pl.DataFrame) -> pl.DataFrame:
    signal = pl.col("signal").filter("used")
    return wells.group_by("group", maintain_order=True).agg(
        pl.col("plate", "plate_index", *_DESCRIPTION, "on_curve", "blank").first(),
        pl.col("masked").all(),
        n=pl.col("used").sum().cast(pl.Int64),
        wells=pl.col("well").str.join(" "),
        signal=signal.mean(),
        signal_sd=signal.std(),
        off_scale=pl.col("off_scale").filter(~pl.col("masked")).sum().sign(),
        incomplete=(pl.col("text").is_not_null() & ~pl.col("masked")).any(),
    )


def _column(values: np.ndarray) -> pl.Series:
    return pl.Series(values, nan_to_null=True)


def _plates(groups: pl.DataFrame, calibration: Calibration) -> pl.DataFrame:
    fit, method = calibration.fit, calibration.method
    unlearnt = "none" if method.weights == "fitted" else method.weights
    too_few = "There are too few standards for this model. Add some, fix a parameter, or use a simpler `model`."
    return (
        groups.unique("plate_index", keep="first", maintain_order=True)
        .select("plate", "plate_index", "blank")
        .with_columns(
            status=pl.Series(fit.status),
            reason=pl.Series(np.where(fit.status == "not_identified", too_few, fit.reason).tolist()).replace("", None),
            weights=pl.Series(np.where(calibration.learnt, "fitted", unlearnt)),
            means=method.means,
            r2=_column(fit.r2),
            lack_of_fit_p=_column(calibration.lack_of_fit),
            usable=calibration.usable,
        )
        .join(quality.curve_ends(groups, fit), "plate_index", maintain_order="left")
    )


def _judged(groups: pl.DataFrame, plates: pl.DataFrame, tolerance: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """With whether each control failed, and whether each plate is accepted."""
    with_curves = groups.join(plates.select("plate_index", "usable"), "plate_index", maintain_order="left")
    groups = groups.with_columns(with_curves.select(failed_control=quality.failed_control(tolerance)))
    words = f"The plate failed: {{}} of its {{}} controls were not recovered within {tolerance:g}%."
    failure = pl.concat_str(pl.format(words, "controls_failed", "controls"), "reason", separator=" ", ignore_nulls=True)
    return groups, plates.join(quality.acceptance(groups), "plate_index", "left", maintain_order="left").with_columns(
        pl.col("controls", "controls_failed").fill_null(0),
        reason=pl.when(~pl.col("accepted")).then(failure).otherwise("reason"),
    )


def _results(
    wells: pl.DataFrame, groups: pl.DataFrame, calibration: Calibration, level: float, tolerance: float
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The tables of samples, wells and plates."""
    both = pl.concat([frame.select("plate_index", "signal") for frame in (wells, groups)])
    found = _column(calibration.concentrations(both["plate_index"].to_numpy(), both["signal"].to_numpy()))
    concentration = pl.col("in_well") * pl.col("dilution")
    recovery = pl.when(pl.col("nominal") > 0).then(100 * concentration / pl.col("nominal"))
    wells = wells.with_columns(in_well=found[: wells.height]).with_columns(
        concentration=concentration, recovery=recovery
    )
    own = pl.col("in_well").filter("used")
    spread = wells.group_by("group", maintain_order=True).agg(
        cv=pl.when((own.null_count() == 0) & (own.mean() > 0)).then(100 * own.std() / own.mean())
    )
    lower, upper = calibration.intervals(groups["role"].is_in(["unknown", "control"]).to_numpy(), level)
    groups = groups.with_columns(spread["cv"], in_well=found[wells.height :]).with_columns(
        concentration=concentration,
        recovery=recovery,
        lower=_column(lower) * pl.col("dilution"),
        upper=_column(upper) * pl.col("dilution"),
        signal_cv=pl.when(pl.col("signal") > 0, pl.col("role") != "blank").then(
            100 * pl.col("signal_sd") / pl.col("signal")
        ),
        noise=_column(calibration.noise),
    )
    plates = _plates(groups, calibration).join(
        quality.quantification_range(groups, tolerance), "plate_index", "left", maintain_order="left"
    )
    groups, plates = _judged(groups, plates, tolerance)
    wells = wells.with_columns(groups["failed_control"][wells["group"]])

    def flagged(frame: pl.DataFrame, **conditions: pl.Expr) -> pl.DataFrame:
        joined = frame.join(plates.drop("plate", "blank", "reason"), "plate_index", maintain_order="left")
        return joined.with_columns(flag=quality.flag(masked=pl.col("masked"), **conditions))

    samples = flagged(groups, incomplete=pl.col("incomplete"), high_cv=pl.col("cv") > tolerance)
    table = plates.select(_PLATES)
    parameters = (
        _column(values).alias(f"{name}_parameter" if name in table.columns else name)
        for name, values in calibration.fit.params.items()
    )
    return samples.select(_SAMPLES), flagged(wells).select(_WELLS), table.with_columns(parameters)


def _notes(wells: pl.DataFrame, plates: pl.DataFrame, method: Method) -> list[str]:
    """What was left out or assumed, which the user should hear of wherever the tables go."""
    notes = []
    unread = wells.filter(~pl.col("masked"), ~pl.col("used"))
    if (text := unread.drop_nulls("text")).height:
        notes.append(f"Wells left out for text such as {text['text'][0]!r}: {text.height:,} ({places(text)}).")
    if (empty := unread.filter(pl.col("text").is_null())).height:
        notes.append(f"Wells left out for having no reading: {empty.height:,} ({places(empty)}).")
    names = wells.filter(pl.col("role").is_in(["unknown", "control"]))["plate_index", "sample"].unique(
        maintain_order=True
    )
    notes += lookalike_notes(names, "samples")
    if ((wells["role"] == "standard") & ~wells["on_curve"]).any():
        notes.append(f"{method.model.name} has no value at concentration 0, so that standard was not fitted.")
    failed = pl.col("status").is_in(["not_identified", "failed", "invalid"])
    cautions = {
        "There is no standard curve{}. {}": failed,
        "The controls failed{}, so the samples there are flagged and should not be reported.": ~pl.col("accepted"),
        "There are too few replicates{}, so the noise is learnt from how the standards miss the curve. "
        "Duplicates would narrow the intervals.": pl.col("from_misfit"),
        "There are too few wells to learn how noise grows{}, so it is taken to be constant. "
        "If it grows with the signal, set `weights` to 1/y^2.": ~failed & (pl.col("weights") != method.weights),
        "The curve misses the standards by more than their replicates explain{}, so the intervals may be too narrow. "
        "Look at the recoveries, and try another `model`.": pl.col("lack_of_fit_p") < 0.001,
    }
    for words, applies in cautions.items():
        if (own := plates.filter(applies)).height:
            others = f" and {own.height - 1:,} more" * (own.height > 1)
            notes.append(words.format(f" on plate {own['plate'][0]!r}{others}" * (plates.height > 1), own["reason"][0]))
    return notes
