"""A plate map: a table with a row a well, or grids of names and doses."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files import Notation
from halfmax.files.header import is_number
from halfmax.files.layout import LAYOUTS
from halfmax.files.names import CURVE_TIERS, DOSE, UNIT, fold, spellings, split_unit, standard_unit
from halfmax.files.table import listed
from halfmax.plates.grids import Block, read_blocks
from halfmax.plates.raw.located import Located, located, made_table
from halfmax.plates.raw.titles import finder, plate_titles
from halfmax.plates.wells import as_path

_NAMES = {fold(name) + plural: name.strip() for name in chain(*CURVE_TIERS) for plural in ("", "s")}
_DOSES = dict.fromkeys(DOSE, "dose")
_MAP_WORDS = re.compile(r"(?i)[\s_-]*(?:plate[ _]?(?=map|layout))?(?<![a-z])(?:layout|map)(?![a-z])")
_CONCENTRATION = re.compile(r"(?i)(?<![^\W_])(?:[fpnuµμm]m|[fpnuµμm]?(?:g|mol)/[uµμmd]?l)(?![^\W_])")
_AMOUNT = rf"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?(?:\s*{UNIT})?"
_LABEL = rf"^(.*?[^\s_@:;=(\[,]),?[\s_@:;=(\[]+({_AMOUNT})[)\]]?$"
_FEWEST_NUMBERED = 3
_FEWEST_LABELS = 3  # two controls and a compound. Fewer are a reader's marks, such as OVER.


def _plain(block: Block) -> Block:
    return replace(
        block, caption=_MAP_WORDS.sub("", block.caption).strip(), sheet=_MAP_WORDS.sub("", block.sheet).strip()
    )


def _heading(block: Block, known: Mapping[str, str]) -> str | None:
    """The column that the grid's caption or sheet names."""
    plain = _plain(block)
    return next(
        (known[own] for title in (plain.caption, plain.sheet) for own in spellings(title) if own in known), None
    )


def _unit(block: Block) -> str | None:
    titles = block.caption, block.sheet
    found = [split_unit(title)[1] for title in titles if not spellings(title).isdisjoint(DOSE)]
    unit = next(filter(None, [*found, *chain(*map(_CONCENTRATION.findall, titles))]), None)
    return unit and standard_unit(unit)


def is_of_map(block: Block) -> bool:
    if _heading(block, _DOSES | _NAMES):
        return True
    return (
        not block.has_numbers and sum(not is_number(cell) for cell in {*block.cells.values()} - {""}) >= _FEWEST_LABELS
    )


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


def _doses_for(plates: list[str], doses: list[Block]) -> list[Block]:
    """One grid for all, or each plate's by its name, or else by their order. Empty where that is in doubt."""
    if len(doses) == 1:
        return doses * len(plates)
    named = [next(filter(None, map(finder(plates), titles)), []) for titles in plate_titles(doses)]
    if not any(named):
        return doses if len(doses) == len(plates) else []
    return [doses[named.index([plate])] for plate in plates] if sorted(named) == sorted([own] for own in plates) else []


def _dose_column(block: Block, with_unit: bool) -> pl.DataFrame:
    dose, unit = pl.col("dose"), _unit(block)
    own = pl.when(dose.str.contains(r"\d$")).then(dose + f" {unit}").otherwise(dose) if with_unit and unit else dose
    return _column(block, "dose").with_columns(own)


def from_grids(blocks: list[Block], name: str, decimal: str | None) -> Located:
    """Grids that are titled like columns describe one plate together. Other grids of names are a plate each."""
    doses = list(filter(_holds_doses, blocks))
    names = [block for block in blocks if block not in doses]
    headings = [_heading(block, _NAMES) for block in names]
    is_one = len(names) == 1 or (None not in headings and len(set(headings)) == len(names))
    titles = [""] if is_one else [own[0] for own in plate_titles(list(map(_plain, names))) if own]
    paired = _doses_for(titles, doses) if doses else []
    if not (names and titles) or (doses and not paired):
        raise InputError(
            f"Cannot tell what the grids {listed([block.title for block in blocks])} of {name} hold. Title them "
            "Compound and Dose, or for a grid of names on each plate, with the plates' names."
        )
    columns = [heading or "compound" for heading in headings] if is_one else ["compound"]
    units, frames = set(filter(None, map(_unit, doses))), []
    for index, title in enumerate(titles):
        grids = [*map(_column, names if is_one else [names[index]], columns)]
        grids += [_dose_column(block, len(units) > 1) for block in paired[index : index + 1]]
        frame = grids[0]
        for grid in grids[1:]:
            frame = frame.join(grid, "well", "full", coalesce=True, maintain_order="left_right")
        frames.append(frame.with_columns(plate=pl.lit(title)))
    frame = pl.concat(frames)
    if (starred := frame[columns[0]].str.ends_with("*").fill_null(False)).any():
        frame = frame.with_columns(pl.col(columns[0]).str.strip_chars_end("* "), masked=starred)
    frame = frame if doses else _with_doses(frame, columns[0], name)
    table = made_table(frame.drop(["plate"] * is_one), name, Notation.given(decimal, typed=True))
    table = replace(table, units={"dose": units.pop()} if len(units) == 1 else {})
    return Located(table, None if is_one else frame["plate"], frame["well"], ["well", *["plate"] * (not is_one)])


def read_map(source: object, options: Mapping[str, Any], holds_signals: bool) -> Located:
    if path := as_path(source):
        if not (path.suffix or path.exists()):
            raise InputError(f"{unknown_name('layout', str(source), LAYOUTS)} Or give the file of a plate map.")
        blocks = read_blocks(path, None, options.get("encoding"))
        if blocks := list(filter(is_of_map, blocks)) if holds_signals else blocks:
            return from_grids(blocks, path.name, options.get("decimal"))
    return located(source, options)
