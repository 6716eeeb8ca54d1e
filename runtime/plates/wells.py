"""Readings and a layout, from whatever files hold them, as one table with a row a well."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files import Table
from halfmax.files.accounting import DILUTION, Leftovers
from halfmax.files.names import words
from halfmax.files.sources import read_records
from halfmax.files.table import as_list, listed
from halfmax.plates import layout as layouts
from halfmax.plates import readings
from halfmax.plates.columns import A_DILUTION, COLUMNS, Cells, Chosen
from halfmax.plates.grids import Block, read_blocks, well_names, wells_named
from halfmax.plates.instruments import read_export

MAX_WELLS = 1_000_000
_EXPORT = "For an instrument's own export, set `instrument` to auto."
_EXPECTED = ["signal", *readings.SIGNAL_NAMES, *COLUMNS, *(name for own in COLUMNS.values() for name in own)]


class Wells(NamedTuple):
    frame: pl.DataFrame  # a layout's columns, with each well's `value`, and the `text` that stood in place of one
    unit: str | None
    notes: list[str]


@dataclass(frozen=True)
class Reader:
    """The options that say how to read. See `halfmax.assay`."""

    signal: str | None
    reference: str | None
    columns: Mapping[str, list[str]]  # by role, and for `exclude` and `ignore`
    standards: Sequence[float] | None
    instrument: str | None
    sheet: str | int | None
    decimal: str | None
    encoding: str | None
    found: set[str] = field(default_factory=set)  # the names in `columns` that some table has

    def read(self, source: object, layout: object, mask: str | Sequence[str]) -> Wells:
        path = as_path(source)
        notes: list[str] = []
        blocks = read_blocks(path, self.sheet, self.encoding) if path and not self.instrument else []
        if sum(not layouts.is_layout(block) for block in blocks) > 1:  # one alone is the readings, whatever its title
            _check_no_dilutions(blocks, path)
        numeric = [block for block in blocks if block.has_numbers and not layouts.is_layout(block)]
        if path and (numeric or self.instrument):
            values = readings.from_channels(self._channels(path, numeric), self.signal, self.reference)
            if layout is None and not any(map(layouts.is_layout, blocks)):
                raise InputError(f"{path.name} holds readings. Say what is in each well with `layout`.")
            frame, unit, more = self._join(values, path if layout is None else layout, notes)
        else:
            try:
                frame, unit, more = self._long(source, layout, notes)
            except InputError as error:
                if path and any(map(layouts.is_layout, blocks)):
                    swapped = (
                        f"{path.name} holds a layout but no readings. Give the readings first, and this as `layout`."
                    )
                    raise InputError(swapped) from error
                if path and path.suffix.lower() == ".txt" and _EXPORT not in str(error):
                    raise InputError(f"{error} {_EXPORT}") from error
                raise
        for option, names in self.columns.items():
            for name in (name for name in names if name not in self.found):
                raise InputError(f"There is no column {name!r} for `{option}`. Check its spelling, or leave it out.")
        return Wells(_finished(frame, mask), unit, notes + more)

    def _long(self, source: object, layout: object, notes: list[str]) -> layouts.Layout:
        table = self._table(source, self.sheet, notes)
        values, taken = readings.from_columns(table, self.signal, self.reference)
        if self.reference is None and (unused := table.matching(["reference"])):
            notes.append("The column reference was not subtracted. To subtract it, name it with `reference`.")
            taken += unused
        cells = Cells(table, self._chosen(table, taken, is_alone=layout is None))
        if layout is None:
            found = layouts.from_table(cells, self.standards)
            numbered = "row " + pl.Series(table.rows).cast(pl.String)
            filled = pl.col("plate").fill_null(""), pl.col("well").fill_null(numbered)
            return found._replace(frame=found.frame.hstack(values).with_columns(filled))
        _check_has_wells(cells)
        if (~cells["dilution"].is_in(["1"])).any():
            raise InputError(
                f"{table.name} has the column {cells.columns['dilution'][0]!r}, but dilutions are read from the "
                "`layout`. Give them there, and dismiss this column with `ignore`."
            )
        # Each well is here once, so that a column can only mark wells, and cannot part replicates.
        leftovers, counted = Leftovers(table, cells.used), ~cells.excluded.to_numpy()
        leftovers.add(table, counted)
        wells = np.flatnonzero(counted)
        leftovers.settle(wells, None, marks_within=np.zeros_like(wells), apart="")
        described = {"plate": cells["plate"].fill_null(""), "well": cells["well"], "excluded": cells.excluded}
        return self._join(values.with_columns(**described), layout, notes)

    def _channels(self, path: Path, blocks: list[Block]) -> pl.DataFrame:
        if self.instrument:
            return read_export(path, self.instrument, self.encoding)
        return readings.from_blocks(blocks, path.name, self.decimal)

    def _table(self, source: object, sheet: str | int | None, notes: list[str]) -> Table:
        expect = [*_EXPECTED, *filter(None, [self.signal]), *chain(*self.columns.values())]
        table = read_records(source, sheet=sheet, decimal=self.decimal, encoding=self.encoding, expect=expect)
        if not table.matching(expect):
            raise table.error(
                "Found neither a grid, with rows A, B… and columns 1, 2…, nor a table with columns such as well, "
                f"sample, nominal and signal. {_EXPORT}"
            )
        _check_size(table.frame.height)
        notes += table.notes
        return table.without(self._names(table, "ignore"))

    def _names(self, table: Table, option: str) -> list[str]:
        """Those that this table has. With two tables, a column may be in either."""
        names = [name for name in self.columns[option] if table.called(name)]
        self.found.update(names)
        return names

    def _chosen(self, table: Table, taken: Sequence[str] = (), *, is_alone: bool = False) -> Chosen:
        roles = {role: self._names(table, role) for role in COLUMNS}
        return Chosen(
            {role: self.columns[role] for role in COLUMNS} if is_alone else roles, self._names(table, "exclude"), taken
        )

    def _layout(self, source: object, notes: list[str]) -> layouts.Layout:
        if path := as_path(source):
            grids = read_blocks(path, None, self.encoding)
            _check_no_dilutions(grids, path)
            blocks = list(filter(layouts.is_layout, grids)) or [block for block in grids if not block.has_numbers]
            if len(blocks) > 1:
                raise InputError(f"{path.name} holds {len(blocks)} layouts. Give `layout` a file with only one.")
            if blocks:
                return layouts.from_block(blocks[0], path.name, self.decimal, self.standards)
        table = self._table(source, None, notes)
        cells = Cells(table, self._chosen(table))
        _check_has_wells(cells)
        return layouts.from_table(cells, self.standards)

    def _join(self, values: pl.DataFrame, source: object, notes: list[str]) -> layouts.Layout:
        """A layout that names no plates, or names one for the only plate, serves for every plate."""
        values = values.with_columns(well=well_names(values["well"]))
        plates = values["plate"].unique(maintain_order=True)
        frame, unit, more = self._layout(source, notes)
        if frame["plate"].n_unique() == 1 and (len(plates) == 1 or frame["plate"][0] is None):
            _check_size(len(plates) * frame.height)
            frame = plates.to_frame().join(frame.drop("plate"), how="cross", maintain_order="left_right")
        joined = frame.join(values.with_columns(read=True), ["plate", "well"], "left", maintain_order="left")
        if joined["read"].is_null().all():
            raise InputError(
                f"No well of the layout was read. It begins with {places(frame.head(1))}, "
                f"and the readings with {places(values.head(1))}. Name plates and wells alike in both."
            )
        unplaced = values.drop_nulls("value").join(frame, ["plate", "well"], "anti", maintain_order="left")
        if unplaced.height:
            notes.append(f"Wells that were read but are not in the layout: {unplaced.height:,} ({places(unplaced)}).")
        if "excluded" in joined.columns:
            joined = joined.with_columns(pl.col("masked") | pl.col("excluded").fill_null(False)).drop("excluded")
        return layouts.Layout(joined.drop("read"), unit, more)


def _check_no_dilutions(blocks: list[Block], path: Path | None) -> None:
    for block in (block for block in blocks if not layouts.is_layout(block)):
        cells = set(block.cells.values()) - {"", "1"}
        if any(map(DILUTION.fullmatch, words(block.title))) or (cells and all(map(A_DILUTION.fullmatch, cells))):
            raise InputError(
                f"{path} seems to have a grid of dilutions ({block.title or min(cells)!r}). Write each in its well's "
                "label, like P06 1:10, and remove that grid. If it holds something else, give it another title."
            )


def _check_has_wells(cells: Cells) -> None:
    if not cells.columns["well"]:
        raise cells.table.error("Found no well column. Name it with `well`.")


def as_path(source: object) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def _check_size(wells: int) -> None:
    if wells > MAX_WELLS:
        raise InputError(f"{wells:,} wells are over the limit of {MAX_WELLS:,}. Split the table by plate.")


def places(wells: pl.DataFrame) -> str:
    """The first few wells, for a message."""
    names = [f"{well} of {plate}" if plate else str(well) for plate, well in wells[:6, ["plate", "well"]].rows()]
    return ", ".join(names) + ", …" * (wells.height > 6)


def check_each_well_once(wells: pl.DataFrame) -> None:
    repeated = wells.filter(wells.select("plate", "well").is_duplicated())
    if repeated.height:
        raise InputError(
            f"Well {places(repeated.head(1))} appears more than once. If there are several plates, name their "
            "column with `plate`. If there are several readings of a well, give each its own column."
        )


def masked_wells(mask: str | Sequence[str], wells: pl.Series) -> list[str]:
    """From text such as "A1,B3:B6"."""
    masked = [well for text in as_list(mask) for name in text.split(",") if name.strip() for well in wells_named(name)]
    if absent := sorted(set(masked) - set(wells.unique())):
        raise InputError(f"`mask` names {listed(absent)}, which the plate does not have. Write it like A1,B3:B6.")
    return masked


def _finished(frame: pl.DataFrame, mask: str | Sequence[str]) -> pl.DataFrame:
    """Checked and masked, without the empty wells, and with a name for every sample."""
    check_each_well_once(frame)
    masked = masked_wells(mask, frame["well"])
    role, nominal = pl.col("role"), pl.col("nominal")
    if not (frame["role"] == "standard").any():
        raise InputError(
            "No well is a standard. Label them like STD 250, or give their concentrations in a column, and "
            "name it with `nominal`."
        )
    unnamed = (
        pl.when(role == "standard").then("STD " + nominal.cast(pl.String).str.strip_suffix(".0"))
        .when(role == "blank").then(role)
        .otherwise("well")
    )  # fmt: skip
    return frame.filter(role != "empty").with_columns(
        pl.col("sample").fill_null(unnamed), pl.col("masked") | pl.col("well").is_in(masked)
    )
