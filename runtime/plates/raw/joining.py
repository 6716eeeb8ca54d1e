"""Signals and their plate map as one table, with a row a well."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files import Table
from halfmax.files.names import DOSE, LOG_DOSE, fold
from halfmax.files.table import as_list, listed
from halfmax.plates.grids import WELL
from halfmax.plates.raw import maps
from halfmax.plates.raw.located import Located, WellTable
from halfmax.plates.raw.signals import check_size, plate_files, read_signals
from halfmax.plates.raw.titles import Titles, finder
from halfmax.plates.wells import as_path, check_each_well_once, masked_wells, places


class Joined(NamedTuple):
    table: Table
    signal: str  # its column
    wells: pl.DataFrame  # each row's `plate`, and its `well` or null
    columns: list[str]  # of the table, that say the same


def _as_mapped(titles: Titles, mapped: list[str], name: str) -> dict[str, str]:
    """Each plate's name in the map, which stands within its title or its file's name."""
    within, exact, found = finder(mapped), set(mapped), dict[str, str]()
    for plate, others in titles.items():
        matches = [plate] if plate in exact else next(filter(None, map(within, others)), [])
        # One plate and a map of one belong together, unless they are P2 and P1.
        if len(titles) == len(mapped) == 1 and not any(map(finder(mapped, any_number=True), others)):
            matches = mapped
        if len(set(matches)) != 1:
            raise InputError(f"The plate {plate!r} is not in {name}, which has {listed(mapped)}. Name them alike.")
        if found.setdefault(matches[0], plate) != plate:
            raise InputError(
                f"Both {found[matches[0]]!r} and {plate!r} are the plate {matches[0]!r} of {name}. Give each its own "
                "name there, or if they are two readings of it, choose one with `response`."
            )
    return {plate: mapped_name for mapped_name, plate in found.items()}


def _index(found: Located, name: str) -> pl.DataFrame:
    if found.well is None:
        raise found.table.error("Found no well column. Name it with `well`.")
    frame = pl.DataFrame({"plate": "" if found.plate is None else found.plate, "well": found.well})
    check_each_well_once(frame)
    return frame.with_row_index(name)


def _pairs(
    signals: Located, titles: Titles, layout: Located, controls: Sequence[str]
) -> tuple[pl.DataFrame, list[str]]:
    """The `plate` and `well`, and their rows `read` and `mapped`. A map that names no plate serves for all.

    `controls` are wells that need not be in the map.
    """
    read, mapped, notes = _index(signals, "read"), _index(layout, "mapped"), []
    plates, names = (own["plate"].unique(maintain_order=True) for own in (read, mapped))
    if layout.plate is None:
        check_size(len(plates) * mapped.height)
        mapped = plates.to_frame().join(mapped.drop("plate"), how="cross", maintain_order="left_right")
    else:
        renamed = _as_mapped({own: titles[own] for own in plates}, names.to_list(), layout.table.name)
        read = read.with_columns(pl.col("plate").replace(renamed))
        if (absent := names.filter(~names.is_in(list(renamed.values())))).len():
            notes.append(f"Plates of the map that have no signals: {absent.len():,} ({listed(absent[:6].to_list())}).")
            mapped = mapped.filter(~pl.col("plate").is_in(absent.implode()))
    pairs = mapped.join(read, ["plate", "well"], maintain_order="left")
    if pairs.is_empty():
        raise InputError(
            f"No well of the map was read. It begins with {places(mapped.head(1))}, and the signals with "
            f"{places(read.head(1))}. Name the wells alike in both."
        )
    read = read.filter(signals.table.frame[:, -1].is_not_null())
    unmapped = read.filter(pl.col("well").is_in(controls)).join(pairs, ["plate", "well"], "anti", maintain_order="left")
    pairs = pl.concat([pairs, unmapped], how="diagonal")
    for wells, what in ((read, "were read but are not in the map"), (mapped, "are in the map but were not read")):
        if (rest := wells.join(pairs, ["plate", "well"], "anti", maintain_order="left")).height:
            notes.append(f"Wells that {what}: {rest.height:,} ({places(rest)}).")
    return pairs, notes


def _merged(signals: Located, signal: str, titles: Titles, layout: Located, controls: Sequence[str]) -> Joined:
    pairs, notes = _pairs(signals, titles, layout, controls)
    read, mapped = signals.table, layout.table
    known = set(map(fold, mapped.headers.values()))
    own = [column for column in read.columns if column == signal or fold(read.headers[column]) not in known]
    if both := [column for column in read.columns if column not in {*own, *signals.columns}]:
        notes.append(f"The signals and the map both have {listed(both)}. The map's are used.")
    table = replace(
        mapped,
        frame=mapped.frame.select(pl.all().gather(pairs["mapped"])).with_columns(read.frame.select(own)[pairs["read"]]),
        name=f"{read.name} with {mapped.name}",
        headers={**mapped.headers, **{column: read.headers[column] for column in own}},
        known=mapped.notation,
        notes=(*read.notes, *mapped.notes, *notes),
    )
    columns = [column for column in dict.fromkeys(layout.columns + signals.columns) if column in table.headers]
    return Joined(table, signal, pairs.select("plate", "well"), columns)


def _by_well(joined: Joined) -> Joined:
    table, rows = joined.table, np.arange(1, joined.wells.height + 1)
    known = replace(table.known, typed=True) if table.frame[joined.signal].dtype == pl.String else table.known
    described = table.name, table.headers, table.units
    return joined._replace(table=WellTable(table.frame, rows, *described, {}, known, table.notes, wells=joined.wells))


def _masked(joined: Joined, mask: list[str]) -> Joined:
    """As a column of exclusions, which the reader knows by its name."""
    wells, name = joined.wells["well"], "mask"
    while name in joined.table.headers:
        name += "_"
    marks = wells.is_in(masked_wells(mask, wells)).fill_null(False)
    return joined._replace(table=joined.table.with_column(marks.alias(name)))


def read_wells(source: object, layout: object, options: Mapping[str, Any], controls: Sequence[str]) -> Joined:
    """`controls` are the wells that were named as such by their places."""
    files = plate_files(source, layout)
    signals = read_signals(files, options, has_map=layout is not None)
    found = signals.found
    if layout is not None or signals.beside:
        if layout is None:
            described = maps.from_grids(signals.beside, found.table.name, options.get("decimal"))
        else:
            is_shared = any(isinstance(own, Path) and own == as_path(layout) for own in files)
            described = maps.read_map(layout, options, is_shared)
            if signals.beside and not is_shared:
                note = f"Grids that hold no signals, and are not used: {listed([own.title for own in signals.beside])}."
                found = found._replace(table=replace(found.table, notes=(*found.table.notes, note)))
        joined = _by_well(_merged(found, signals.column, signals.titles, described, controls))
    elif set(found.table.columns) <= {signals.column, *found.columns} and not found.table.matching(DOSE + LOG_DOSE):
        raise InputError(f"{found.table.name} holds signals alone. Say what is in each well with `layout`.")
    else:
        wells = pl.DataFrame({"plate": found.plate, "well": found.well}).cast(pl.String)
        # Where the wells are no places on a plate, they may only number the replicates.
        check_each_well_once(wells.filter(pl.col("well").str.contains(WELL)))
        joined = Joined(found.table, signals.column, wells, found.columns)
        joined = joined if signals.is_as_given else _by_well(joined)
    for option in ("plate", "well"):
        for name in as_list(options.get(option)):
            joined.table.column(option, name)
    return _masked(joined, mask) if (mask := as_list(options.get("mask"))) else joined
