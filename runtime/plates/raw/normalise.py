"""`halfmax.read_plates`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import signature
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files import Curves, Table, read_curves
from halfmax.files.accounting import FEWEST_DOSES
from halfmax.files.exclusions import excluded_rows
from halfmax.files.keys import with_column
from halfmax.files.layout import LAYOUTS, Choices, Layout, find_layout
from halfmax.files.responses import Stated, noise_of
from halfmax.files.table import as_list
from halfmax.formatting import number
from halfmax.lazy import cached_property
from halfmax.plates.grids import positions
from halfmax.plates.raw import quality, summary
from halfmax.plates.raw.joining import Joined, read_wells
from halfmax.plates.raw.roles import FULL, NONE, SAMPLE, UNUSED, places_named, roles_of
from halfmax.present.notebook import frame_html

PLATE_OPTIONS = "plate", "well", "mask", "instrument", "min_z_prime"
_SETTLED = {*PLATE_OPTIONS, "layout", "ignore", "sheet", "decimal", "encoding"}  # before the curves are gathered
_QUALITY = ["plate", "status", "z_prime", "robust_z_prime", "signal_to_background", "no_effect_cv", "full_effect_cv"]
_QUALITY += [*quality.PATTERNS, "flags", "reason"]
_QUALITY += [f"{side}_{own}" for side in ("no_effect", "full_effect") for own in ("wells", "median", "mean", "sd")]
_MOST_NAMED = 5  # of a curve's plates


@dataclass(frozen=True, repr=False)
class Plates:
    """Screening plates, each normalised to its own controls."""

    quality: pl.DataFrame | None  # a row a plate. None, as is `controls`, where no control wells were named.
    controls: tuple[float, float] | None  # the normalised responses for no effect and full effect
    curves: Curves
    every_well: pl.DataFrame  # its plate, well, row, column, role, signal and response, and its curve's row
    _points: pl.DataFrame  # the plate, well and signal of each of the curves' points
    method: str = ""  # the one of the `notes` that says how they were normalised

    @property
    def notes(self) -> tuple[str, ...]:
        return self.curves.notes

    @cached_property
    def wells(self) -> pl.DataFrame:
        """A row for each well that is fitted, with its signal and its normalised response."""
        curves, unit = self.curves, self.curves.dose_unit
        frame = curves.keys[curves.point_curves]
        plate, well, signal = self._points
        numbers = {"dose" + f" ({unit})" * bool(unit): curves.dose, **curves.inputs, "response": curves.response}
        frame = frame.with_columns(plate) if "plate" in frame.columns else with_column(frame, plate)
        for column in (well, signal, *map(pl.Series, numbers, numbers.values())):
            frame = with_column(frame, column) if column.count() else frame
        if curves.censored is not None:
            frame = with_column(frame, pl.Series("response qualifier", ["<", "=", ">"])[curves.censored + 1])
        return frame.filter(~np.isnan(curves.response))

    def __repr__(self) -> str:
        return "\n".join([*summary.table(self.quality), *summary.counts(self.quality), *self.notes])

    def _repr_html_(self) -> str:
        shown = pl.DataFrame() if self.quality is None else self.quality[:, : _QUALITY.index("reason") + 1]
        return frame_html(summary.counts(self.quality), shown, self.notes)


def are_labels(controls: object) -> bool:
    """Whether `controls` names wells, and is not two responses."""
    return isinstance(controls, list | tuple) and len(controls) == 2 and any(isinstance(own, str) for own in controls)


def _labels(controls: Any) -> tuple[str, ...]:
    return tuple(map(str, controls)) if are_labels(controls) else ()


def is_raw(source: object, reading: Mapping[str, Any], controls: object) -> bool:
    layout = reading.get("layout")
    is_map = layout is not None and not (isinstance(layout, str) and layout in LAYOUTS)
    return is_map or are_labels(controls) or isinstance(source, list) or bool(reading.keys() & PLATE_OPTIONS)


def joined_wells(source: object, reading: Mapping[str, Any], controls: object) -> Joined:
    layout = reading.get("layout")
    if isinstance(layout, str) and layout in LAYOUTS:
        if layout != "long":
            raise InputError("Raw plates are a long table, or signals with a plate map. Leave out `layout`.")
        layout = None
    return read_wells(source, layout, reading, [well for name in _labels(controls) for well in places_named(name)])


def _layout(joined: Joined, reading: Mapping[str, Any]) -> Layout:
    get, stated = reading.get, Stated(None, reading.get("loq"), reading.get("uloq"))
    keys = None if get("curve") is None else as_list(get("curve"))
    named = keys, get("dose"), [joined.signal], get("inputs") or {}, get("weights"), get("sigma")
    return find_layout(
        joined.table,
        Choices(*named, as_list(get("exclude")), bool(get("log_dose")), "long", stated, as_list(get("apart"))),
    )


def _samples(joined: Joined, layout: Layout, wells: pl.DataFrame, may_pool: bool) -> tuple[Table, list[str], list[str]]:
    """The curves' wells, a column that keeps apart those with a dose series on each of several plates, and notes."""
    is_sample = wells["role"] == SAMPLE
    if not is_sample.any():
        raise joined.table.error("No well has a dose above 0, so there is no curve. Name the doses with `dose`.")
    table = joined.table.keeping(is_sample.to_numpy()).without(set(joined.columns) - set(layout.keys))
    samples = wells.filter(is_sample)
    series = samples.filter(pl.col("dose") > 0).group_by("curve", "whole").agg(pl.n_unique("dose"))
    repeated = series.filter(pl.col("dose") >= FEWEST_DOSES).filter(pl.col("curve").is_duplicated())["curve"].unique()
    if repeated.is_empty() or set(joined.columns) & set(layout.keys):
        return table, [], []
    count = f"Curves with a dose series on several plates: {len(repeated):,}."
    if may_pool:
        return table, [], [f"{count} Each is pooled. To keep the plates apart, add their column to `curve`."]
    plate = samples.select(pl.when(pl.col("curve").is_in(repeated.implode())).then("whole").alias("plate")).to_series()
    note = f"{count} Each plate's is fitted apart. To pool them, name the curves' columns with `curve`."
    return table.with_column(plate), ["plate"], [note]


def _with_shared_controls(wells: pl.DataFrame) -> pl.DataFrame:
    """Full-effect wells, such as those with no cells, serve each cell line on their plate that has none of its own."""
    role, plate = pl.col("role"), pl.col("plate")
    is_spare = (role == FULL) & ~role.is_in([NONE, SAMPLE]).any().over("plate") & (plate.n_unique().over("whole") > 1)
    lacking = wells.filter(~(role == FULL).any().over("plate")).select("whole", "plate").unique(maintain_order=True)
    lent = wells.filter(is_spare).drop("plate").join(lacking, "whole", maintain_order="left_right")
    return pl.concat([wells.filter(~is_spare), lent], how="diagonal")


def _scaled(curves: Curves, slope: np.ndarray, offset: np.ndarray, name: str) -> Curves:
    (places, withheld), size = curves.withheld, abs(slope)
    return replace(
        curves,
        response=curves.response * slope + offset,
        withheld=(places, withheld * slope[places] + offset[places]),
        sigma=None if curves.sigma is None else curves.sigma * size,
        weight=None if curves.weight is None else curves.weight / size**2,
        censored=None if curves.censored is None else np.where(slope < 0, -curves.censored, curves.censored),
        response_name=name,
    )


def _marks(curve: np.ndarray, plate: pl.Series, plates: pl.DataFrame) -> pl.DataFrame:
    """For each curve, what is known of its worst plate."""
    pairs = pl.DataFrame({"curve": curve, "plate": plate}).unique(maintain_order=True)
    name, status = pl.col("plate"), pl.col("status")
    return (
        pairs.join(plates, "plate", maintain_order="left")
        .with_columns(caution=pl.when(status == "failed").then(pl.format("Plate {} failed. {}", name, "reason")))
        .group_by("curve", maintain_order=True)
        .agg(
            plates=name.head(_MOST_NAMED).str.join(", ")
            + pl.when(pl.len() > _MOST_NAMED).then(pl.lit(", …")).otherwise(pl.lit("")),
            failed=(status == "failed").any(),
            plate_status=status.max(),
            z_prime=pl.col("z_prime").min(),
            plate_flags=pl.col("flags").min(),
            caution=pl.col("caution").min(),
        )
        .with_columns(plate_status=pl.when("failed").then(pl.lit("failed")).otherwise("plate_status"))
        .drop("curve", "failed")
    )


def _normalised(found: Plates, names: Sequence[str], min_z_prime: object) -> Plates:
    if not (isinstance(min_z_prime, Real) and min_z_prime < 1):
        raise InputError(f"`min_z_prime` must be a number under 1, such as 0.5, not {min_z_prime!r}.")
    wells, curves = _with_shared_controls(found.every_well), found.curves
    plates = quality.judged(quality.with_patterns(quality.control_levels(wells, names), wells), float(min_z_prime))
    none, full = (100.0, 0.0) if quality.signal_falls(plates) else (0.0, 100.0)
    slope = pl.when(pl.col("window") != 0).then((none - full) / pl.col("window"))
    scales = plates.select("plate", slope=slope, offset=none - slope * pl.col("no_effect_median"))
    wells = wells.join(scales, "plate", maintain_order="left")
    wells = wells.with_columns(response=pl.col("signal") * pl.col("slope") + pl.col("offset")).drop("slope", "offset")
    own = found._points.join(scales, "plate", maintain_order="left")
    curves = _scaled(curves, own["slope"].to_numpy(), own["offset"].to_numpy(), "% of control" if none else "% effect")
    marks = _marks(curves.point_curves, own["plate"], plates)
    levels = f"its {names[0]} wells' median is {number(none)} and its {names[1]} wells' is {number(full)}"
    method = f"Each plate is normalised so that {levels}."
    curves = replace(curves, marks=marks, notes=(*curves.notes, method))
    return Plates(plates.select(_QUALITY), (none, full), curves, wells, found._points, method)


def plates_of(joined: Joined, controls: object, reading: Mapping[str, Any]) -> Plates:
    """`reading` has the options of `read_curves` and `PLATE_OPTIONS`."""
    names = _labels(controls)
    if names and ("trials" in reading or ((noise := noise_of(reading.get("noise"))) and noise.is_counts)):
        raise InputError("Normalised signals are no counts. Leave out `trials` and that `noise`, or else `controls`.")
    table, layout = joined.table, _layout(joined, reading)
    wells, notes = roles_of(joined, layout, names, bool(reading.get("log_dose")))
    samples, apart, more = _samples(joined, layout, wells, bool(reading.keys() & {"curve", "apart"}))
    options = {name: value for name, value in reading.items() if name not in _SETTLED}
    options |= {"response": joined.signal, "apart": apart + as_list(reading.get("apart")), "layout": "long"}
    curves = read_curves(samples, **options, with_rows=True)
    assert curves.rows is not None
    signal, index = table.parse(joined.signal).values, np.searchsorted(table.rows, curves.rows)
    signal[excluded_rows(table, layout.exclusions) | np.isinf(signal)] = np.nan
    curve = np.full(wells.height, -1)
    curve[index] = curves.point_curves
    wells = wells.hstack(positions(wells["well"])).with_columns(signal=pl.Series(signal, nan_to_null=True), curve=curve)
    if lost := wells.filter(pl.col("role").is_in([NONE, FULL]))["signal"].null_count():
        more.append(f"Control wells that are left out, or have no number: {lost:,}.")
    points = wells.select("plate", "well", "signal")[index]
    curves = replace(curves, notes=(*curves.notes, *notes, *more), rows=None, response_name="signal")
    found = Plates(None, None, curves, wells.filter(pl.col("role") != UNUSED), points)
    return _normalised(found, names, reading.get("min_z_prime", quality.MIN_Z_PRIME)) if names else found


def read_plates(source: object, layout: object = None, *, controls: Sequence[str], **options: Any) -> Plates:
    """Normalise raw screening plates, and judge each by its controls. `fit_table` does the same, and then fits them.

    source: a long table, or grids or an instrument's export, as a file, a list of files or a folder.
    layout: the plate map, unless `source` says itself what is in each well.
    controls: the labels of the wells with no effect and with full effect, or their places, such as "A1:P2".
    options: `plate` and `well` name columns. `mask` leaves wells out of every plate, as in "A1,B3:B6". `instrument` is
        as for `assay`. A plate fails with a Z′ under `min_z_prime`, by default 0.4. The rest are those of
        `read_curves`.
    """
    known = [*PLATE_OPTIONS, *list(signature(read_curves).parameters)[1:]]
    for name in options.keys() - known:
        raise unknown_name("option", name, known)
    if not are_labels(controls):
        raise InputError(f'`controls` must name two kinds of well, such as ("DMSO", "blank"), not {controls!r}.')
    reading = {name: value for name, value in (options | {"layout": layout}).items() if value is not None}
    return plates_of(joined_wells(source, reading, controls), controls, reading)
