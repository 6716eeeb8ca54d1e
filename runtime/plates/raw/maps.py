"""A plate map: a table with a row a well, or grids of names and doses."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files import Notation
from halfmax.files.layout import LAYOUTS
from halfmax.files.names import CURVE_TIERS, DOSE, UNIT, fold, spellings, split_unit, standard_unit
from halfmax.files.table import listed
from halfmax.plates.grids import Block, read_blocks
from halfmax.plates.raw.located import Located, located, made_table
from halfmax.plates.wells import as_path

_NAMES = {fold(name) + plural for name in chain(*CURVE_TIERS) for plural in ("", "s")}
_AMOUNT = rf"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?(?:\s*{UNIT})?"
_LABEL = rf"^(.*?[^\s_@:;=(\[,]),?[\s_@:;=(\[]+({_AMOUNT})[)\]]?$"
_FEWEST_NUMBERED = 3


def _heading(block: Block, known: set[str] | list[str]) -> str | None:
    """The grid's caption or sheet, if that is the name of a column."""
    return next((own for own in (block.caption, block.sheet) if not spellings(own).isdisjoint(known)), None)


def is_of_map(block: Block) -> bool:
    return not block.has_numbers or _heading(block, [*DOSE, *_NAMES]) is not None


def _holds_doses(block: Block) -> bool:
    cells = list(filter(None, block.cells.values()))
    amounts = sum(re.fullmatch(_AMOUNT, cell) is not None for cell in cells)
    return not _heading(block, _NAMES) and 2 * amounts > len(cells)


def _column(block: Block, name: str) -> pl.DataFrame:
    return pl.DataFrame({"well": list(block.cells), name: list(block.cells.values())}).filter(pl.col(name) != "")


def _with_doses(frame: pl.DataFrame, column: str, name: str) -> pl.DataFrame:
    """Cut from the end of labels such as "CPD01 10 µM"."""
    stem, dose = frame[column].str.extract_groups(_LABEL).struct.unnest()
    whole = dose.drop_nulls().unique().cast(pl.Int64, strict=False).to_list()
    if not whole or (None not in whole and len(whole) >= _FEWEST_NUMBERED and max(whole) <= len(whole)):
        raise InputError(
            f"{name} gives no doses. Write each after its name, like CPD01 10 µM, or add a grid with the title Dose."
        )
    return frame.with_columns(stem.fill_null(frame[column]).alias(column), dose=dose)


def from_grids(blocks: list[Block], name: str, decimal: str | None) -> Located:
    """Grids that are titled like columns describe one plate together. Other grids of names are a plate each."""
    doses = list(filter(_holds_doses, blocks))
    names = [block for block in blocks if block not in doses]
    headings = [_heading(block, _NAMES) for block in names]
    is_one = len(names) == 1 or (None not in headings and len(set(headings)) == len(names))
    titles = [""] if is_one else [block.caption or block.sheet for block in names]
    if not names or len(set(titles)) < len(titles) or len(doses) not in (0, 1, len(titles)):
        raise InputError(
            f"Cannot tell what the grids {listed([block.title for block in blocks])} of {name} hold. Title them "
            "Compound and Dose, or for a grid of names on each plate, with the plates' names."
        )
    columns = [heading or "compound" for heading in headings] if is_one else ["compound"]
    unit, frames = split_unit(_heading(doses[0], DOSE) or "")[1] if doses else None, []
    for index, title in enumerate(titles):
        grids = [*map(_column, names if is_one else [names[index]], columns)]
        grids += [_column(block, "dose") for block in doses[index % max(len(doses), 1) :][:1]]
        frame = grids[0]
        for grid in grids[1:]:
            frame = frame.join(grid, "well", "full", coalesce=True, maintain_order="left_right")
        frames.append(frame.with_columns(plate=pl.lit(title)))
    frame = pl.concat(frames)
    if (starred := frame[columns[0]].str.ends_with("*").fill_null(False)).any():
        frame = frame.with_columns(pl.col(columns[0]).str.strip_chars_end("* "), masked=starred)
    frame = frame if doses else _with_doses(frame, columns[0], name)
    table = made_table(frame.drop(["plate"] * is_one), name, Notation.given(decimal, typed=True))
    table = replace(table, units={"dose": standard_unit(unit)} if unit else {})
    return Located(table, None if is_one else frame["plate"], frame["well"], ["well", *["plate"] * (not is_one)])


def read_map(source: object, options: Mapping[str, Any]) -> Located:
    if path := as_path(source):
        if not (path.suffix or path.exists()):
            raise InputError(f"{unknown_name('layout', str(source), LAYOUTS)} Or give the file of a plate map.")
        if blocks := read_blocks(path, None, options.get("encoding")):
            return from_grids(blocks, path.name, options.get("decimal"))
    return located(source, options)
