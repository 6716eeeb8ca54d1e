"""What each well is for: a control, a point of a curve, or neither."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.accounting import FEWEST_DOSES, is_bookkeeping, is_remark
from halfmax.files.doses import doses_in
from halfmax.files.keys import distinct
from halfmax.files.layout import Layout
from halfmax.files.names import CURVE_TIERS
from halfmax.files.table import listed
from halfmax.plates.grids import wells_named
from halfmax.plates.raw.joining import Joined

NONE, FULL, SAMPLE, UNUSED = "no effect", "full effect", "sample", "unused"
_SYSTEMS = [
    f"{name} {end}"
    for name in ("cell line", "cell type", "cells", "cell", "target", "strain")
    for end in ("", "id", "name")
]
_MOST_LABELS = 12  # in a message


class Roles(NamedTuple):
    """A row a well: its `role`, its `dose` as written, and numbers for its `curve` and for its set of controls."""

    frame: pl.DataFrame
    notes: list[str]


def places_named(control: str) -> list[str]:
    """The wells of "A1:P2+A24:H24"."""
    return [well for text in control.split("+") for well in wells_named(text)]


def _folded(labels: pl.Series) -> pl.Series:
    distinct = labels.unique()
    folded = distinct.str.normalize("NFKC").str.to_lowercase().str.strip_chars(" .")
    return labels.replace_strict(distinct, folded, return_dtype=pl.String)


def _labelled(joined: Joined, layout: Layout, names: Sequence[str]) -> list[pl.Series]:
    """Each control's wells, by a label in any column or else by their places."""
    table, wells = joined.table, joined.wells["well"]
    columns = [column for column in table.columns if column not in (joined.signal, *joined.columns)]
    texts = [_folded(table.text(column)) for column in columns if not is_remark(table.headers[column])]
    matches = [[text.eq_missing(name) for text in texts] for name in _folded(pl.Series(names))]
    both = [all(own.any() for own in pair) for pair in zip(*matches, strict=True)]
    found = []
    for name, each in zip(names, matches, strict=True):
        # A column of solvents also says DMSO, but for more wells, and never names the other control.
        ranked = sorted(range(len(each)), key=lambda i: (not each[i].any(), not both[i], each[i].sum()))
        found.append(each[ranked[0]] if each[ranked[0]].any() else wells.is_in(places_named(name)).fill_null(False))
        if not found[-1].any():
            counts = [table.text(key).drop_nulls().value_counts(sort=True) for key in layout.keys]
            labels = [label for own in counts for label in own[: _MOST_LABELS // len(counts), 0]]
            raise InputError(
                f"{table.name}: no well is labelled {name!r}. Give `controls` the labels of the wells with no effect "
                "and full effect, or their places, such as A1:P2."
                + f" Common labels are {listed(labels)}."
                * bool(labels)
            )
    if (found[0] & found[1]).any():
        raise InputError(f"Some wells are both {names[0]!r} and {names[1]!r}. Give `controls` two different kinds.")
    return found


def _without_series(wells: pl.DataFrame, name: str) -> pl.Series:
    """A control compound may also be titrated. Its `control` wells are then those with no dose."""
    control, dose = pl.col("control"), pl.col("dose")
    dosed = control & (dose > 0).fill_null(False)
    judged = wells.with_columns(
        series=dose.filter(dosed).n_unique().over("plate") >= FEWEST_DOSES, plain=(control & ~dosed).any().over("plate")
    )
    for plate in judged.filter(pl.col("series") & ~pl.col("plain"))["plate"][:1]:
        raise InputError(
            f"On the plate {plate!r}, {name!r} is a dose series and cannot be a control. Give the control wells "
            "another label, or give `controls` their places, such as A23:P24."
        )
    return judged.select(control & ~(pl.col("series") & dosed)).to_series()


def _parts_controls(wells: pl.DataFrame, is_system: bool) -> bool:
    """Whether no-effect wells are labelled, by `part`, as belonging to some of the samples."""
    controls, samples = (wells.filter(role=role).select("plate", "part", "curve") for role in (NONE, SAMPLE))
    if controls["part"].null_count():
        return False
    if is_system:
        return samples["part"].is_in(controls["part"].unique().implode()).any()
    # Any other column must give every sample controls, and be more than another name for the curve.
    enough = controls.group_by("plate", "part").len().filter(pl.col("len") > 1)
    is_served = samples.join(enough, ["plate", "part"], "anti").is_empty()
    return is_served and not samples["part"].n_unique() == samples["curve"].n_unique() == samples.n_unique(
        ["part", "curve"]
    )


def _own_controls(joined: Joined, layout: Layout, wells: pl.DataFrame) -> tuple[pl.Series, list[str]]:
    """Each well's plate, with its cell line or the like where a plate holds several that have their own controls."""
    table, role, notes = joined.table, pl.col("role"), []
    systems = table.matching(_SYSTEMS)
    taken = {*(layout.used - {*layout.keys}), *joined.columns}
    taken.update(table.matching(list(chain(*CURVE_TIERS))))
    others = (column for column in table.columns if column not in {*taken, *systems})
    for column in [*systems, *(own for own in others if not is_bookkeeping(table, own, dates=False))]:
        parted = wells.with_columns(part=pl.when(role != UNUSED).then(table.text(column)))
        part, plate = pl.col("part"), pl.col("plate")
        several = (part.filter(role != FULL).drop_nulls().n_unique().over("plate") > 1) & part.is_not_null()
        if _parts_controls(parted, column in systems) and parted.select(several.any()).item():
            wells = parted.with_columns(plate=pl.when(several).then(plate + " / " + part).otherwise(plate))
            notes.append(f"Each {table.headers[column]!r} has control wells of its own, and is normalised to those.")
    return wells["plate"], notes


def roles_of(joined: Joined, layout: Layout, names: Sequence[str], log_dose: bool) -> Roles:
    table, keys = joined.table, [key for key in layout.keys if key not in joined.columns]
    assert layout.dose
    doses = doses_in(table, layout.dose, logarithms=log_dose)
    with np.errstate(over="ignore"):
        dose = 10**doses.values if log_dose else doses.values
    is_dosed = dose > 0
    is_dosed[doses.unreadable] = True  # the reader will say what is wrong with it
    curve = distinct(table.frame.select(keys))[1] if keys else np.zeros(dose.size, np.int64)
    wells = joined.wells.with_columns(dose=pl.Series(dose, nan_to_null=True), dosed=is_dosed, curve=curve)
    role = pl.lit(None, pl.String)
    if names:
        for kind, name, labelled in zip((NONE, FULL), names, _labelled(joined, layout, names), strict=True):
            role = (
                pl.when(_without_series(wells.with_columns(control=labelled), name)).then(pl.lit(kind)).otherwise(role)
            )
    is_named = pl.repeat(True, wells.height, eager=True)
    if keys:
        is_named = table.frame.select(pl.any_horizontal(pl.col(keys).is_not_null())).to_series()
    in_curve = (pl.col("dosed") & pl.col("role").is_null()).any().over("curve") & (pl.col("dosed") | is_named)
    wells = wells.with_columns(role=role).with_columns(
        pl.col("role").fill_null(pl.when(in_curve).then(pl.lit(SAMPLE)).otherwise(pl.lit(UNUSED)))
    )
    notes, unused = [], (wells["role"] == UNUSED) & is_named
    if keys and unused.any():
        labels = table.frame.filter(unused).select(pl.concat_str(keys, separator=" / ", ignore_nulls=True)).to_series()
        shown = listed(labels.unique(maintain_order=True)[:_MOST_LABELS].to_list())
        remedy = " To normalise by them, name them with `controls`." * (not names)
        notes.append(f"Wells with no dose, which are not used: {unused.sum():,} ({shown}).{remedy}")
    own, more = _own_controls(joined, layout, wells) if names else (wells["plate"], [])
    return Roles(wells.drop("dosed").with_columns(whole=wells["plate"], plate=own), notes + more)
