"""What each well holds: its sample, role, nominal concentration and dilution, and whether it is masked."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files import Table, parse_numbers
from halfmax.files.names import UNIT, standard_unit
from halfmax.files.table import listed
from halfmax.plates.grids import Block, well_names

COLUMNS = {
    "plate": ("plate id", "plate name", "barcode"),
    "well": ("well id", "wells", "position", "well position"),
    "sample": ("sample id", "sample name", "name", "id", "label", "content"),
    "role": ("type", "sample type", "well type"),
    "nominal": ("concentration", "conc", "nominal concentration", "standard concentration", "dose"),
    "dilution": ("dilution factor", "dil"),
    "masked": ("mask", "exclude", "excluded", "omit"),
}
_STANDARD = "standards?|stds?|calibrators?|cal"
_ROLES = {
    "standard": _STANDARD,
    "blank": "blanks?|blk|background",
    "control": "controls?|ctrl|qc",
    "unknown": "unknowns?|unk|samples?|spl|test",
    "empty": "empty|unused|-",
}
_NAMED_STANDARD = rf"(?i)^(?:{_STANDARD})(?:[\s_:=-]*([.,]?\d.*)|[\s_:=-]+[a-z])?$"
_NAMED_CONTROL = r"(?i)(?:^|[^a-z])(?:[lmh]?qc|controls?|ctrl)(?:$|[^a-z])"
_DILUTED = r"^(.*?\S)\s+\(?(1\s*[:/]\s*\d[\d.,]*)\)?$"
_YES, _NO = ("1", "1.0", "true", "yes", "y", "x", "masked"), ("", "0", "0.0", "false", "no", "n")


class Layout(NamedTuple):
    frame: pl.DataFrame  # plate and well (null if not given), sample, role, nominal, dilution, masked
    unit: str | None


class _Cells:
    """The columns that describe wells, as text, with a way to say where a cell is."""

    def __init__(self, table: Table, chosen: dict[str, str | None]) -> None:
        self.table = table
        self.columns = {role: table.find(role, chosen.get(role), aliases) for role, aliases in COLUMNS.items()}

    def __getitem__(self, role: str) -> pl.Series:
        column = self.columns[role]
        if column is None:
            return pl.repeat(None, self.table.frame.height, dtype=pl.String, eager=True)
        return self.table.frame[column].cast(pl.String).str.strip_chars().replace(["", "NaN"], None)

    def place(self, index: int) -> str:
        well = self["well"][index]
        return f"{self.table.name}, " + (f"well {well}" if well else f"row {self.table.rows[index]}")

    def refuse(self, wrong: pl.Series | np.ndarray, texts: pl.Series, problem: str) -> None:
        for index in pl.Series(wrong).arg_true()[:1]:
            raise InputError(f"{self.place(index)}: {(texts[index] or '')[:60]!r} {problem}")

    def numbers(self, texts: pl.Series, problem: str, units: bool = False) -> tuple[pl.Series, pl.Series | None]:
        table = self.table
        parsed = parse_numbers(
            texts,
            place=self.place,
            decimal=table.decimal,
            nearby_marks=table.marks,
            typed=table.typed,
            units=units,
        )
        wrong = np.isinf(parsed.values) | (parsed.values < 0)
        wrong[parsed.unreadable] = True
        self.refuse(wrong, texts, problem)
        return pl.Series(parsed.values, nan_to_null=True), parsed.units


def is_layout(block: Block) -> bool:
    """Whether a grid names standards. Its other labels may all be numbers."""
    return any(re.match(_NAMED_STANDARD, cell) for cell in block.cells.values())


def from_block(block: Block, name: str, decimal: str | None, standards: Sequence[float] | None) -> Layout:
    frame = pl.DataFrame({"well": list(block.cells), "sample": list(block.cells.values())})
    frame = frame.with_columns(role=pl.when(pl.col("sample") == "").then(pl.lit("empty")))
    headers = {column: column for column in frame.columns}
    table = Table(frame, np.arange(1, frame.height + 1), name, headers, {}, {}, decimal, typed=False)
    return from_table(table, {}, standards)


def from_table(table: Table, chosen: dict[str, str | None], standards: Sequence[float] | None) -> Layout:
    """A row for each of the table's. A column outranks what a sample's label says."""
    cells = _Cells(table, chosen)
    label = (
        cells["sample"].str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars_end("* ").replace("", None)
    )
    sample = label.str.extract(_DILUTED, 1).fill_null(label)
    nominal, units = cells.numbers(cells["nominal"], "is not a concentration. Correct or empty the cell.", units=True)
    role = _roles(cells, sample, nominal)
    unstated = (role == "standard") & nominal.is_null()
    if unstated.any():
        stated = pl.select(pl.when(unstated).then(sample)).to_series()
        from_labels, label_units = _labelled_standards(cells, stated, unstated, standards)
        nominal, units = nominal.fill_null(from_labels), label_units if units is None else units
    elif standards is not None:
        raise InputError("`standards` gives the concentrations of STD1, STD2 and so on, but no well is in need of one.")
    written = cells["dilution"].fill_null(label.str.extract(_DILUTED, 2))
    dilution = _dilutions(cells, written)
    cells.refuse(
        (role == "standard") & (dilution != 1),
        written,
        "is a dilution of a standard. Give the standard's concentration in the well, and no dilution.",
    )
    frame = pl.select(
        plate=cells["plate"],
        well=well_names(cells["well"]),
        sample=sample,
        role=role,
        nominal=nominal,
        dilution=dilution,
        masked=_masked(cells) | cells["sample"].str.ends_with("*").fill_null(False),
    )
    return Layout(frame, _unit(table, units, table.units.get(cells.columns["nominal"] or "")))


def _roles(cells: _Cells, sample: pl.Series, nominal: pl.Series) -> pl.Series:
    def spelt(texts: pl.Series, roles: Sequence[str]) -> pl.Expr:
        return pl.coalesce(
            pl.when(texts.str.contains(rf"(?i)^(?:{_ROLES[role]})[\s_-]*\d*$")).then(pl.lit(role)) for role in roles
        )

    stated = pl.select(spelt(cells["role"], list(_ROLES))).to_series()
    problem = f"is not a role. Use one of {', '.join(_ROLES)}."
    cells.refuse(stated.is_null() & cells["role"].is_not_null(), cells["role"], problem)
    return pl.select(
        pl.coalesce(
            stated,
            spelt(sample, ["blank", "empty"]),
            pl.when(sample.str.contains(_NAMED_CONTROL)).then(pl.lit("control")),
            pl.when(sample.str.contains(_NAMED_STANDARD) | nominal.is_not_null()).then(pl.lit("standard")),
            pl.lit("unknown"),
        )
    ).to_series()


def _labelled_standards(
    cells: _Cells, labels: pl.Series, wanted: pl.Series, standards: Sequence[float] | None
) -> tuple[pl.Series, pl.Series | None]:
    """The number in "STD 250" is a concentration, or with `standards`, a place in that list."""
    texts = labels.str.extract(_NAMED_STANDARD, 1)
    problem = "is a standard with no concentration. Write it like STD 250, or fill a column called nominal."
    cells.refuse(
        wanted & ~texts.str.contains(rf"^[\d.,\s]+(?:[eE][+-]?\d+)?\s*(?:{UNIT})?$").fill_null(False), labels, problem
    )
    numbers, units = cells.numbers(texts, problem, units=True)
    distinct = numbers.drop_nulls().unique().sort()
    if standards is not None:
        places = [float(place) for place in range(1, len(standards) + 1)]
        cells.refuse(
            ~numbers.is_in(places), labels, f"is not one of the {len(places)} in `standards`, which start at 1."
        )
        if not all(0 <= value < np.inf for value in standards):
            raise InputError("The concentrations in `standards` must be finite, and not negative.")
        return numbers.replace_strict(places, list(map(float, standards))), None
    if units is None and len(distinct) > 2 and distinct[0] in (0, 1) and (distinct.diff().drop_nulls() == 1).all():
        raise InputError(
            f"{cells.table.name}: the standards seem to be numbered, up to {distinct[-1]:g}. "
            "List their concentrations in that order with `standards`, or write each like STD 250 pg/mL."
        )
    return numbers, units


def _dilutions(cells: _Cells, written: pl.Series) -> pl.Series:
    """Ten-fold is 10, 10x, 1:10 or 1/10."""
    ratio = r"^(.*?)\s*[:/]\s*(.*)$"
    problem = "is not a dilution. Write ten-fold as 10 or 1:10, and a sample concentrated two-fold as 2:1."
    parts, _ = cells.numbers(written.str.extract(ratio, 1), problem)
    whole, _ = cells.numbers(written.str.extract(ratio, 2).fill_null(written.str.strip_chars("xX× ")), problem)
    cells.refuse((parts == 0) | (whole == 0) | (parts.is_null() & (whole < 1)), written, problem)
    return whole.fill_null(1) / parts.fill_null(1)


def _masked(cells: _Cells) -> pl.Series:
    words = cells["masked"].fill_null("").str.to_lowercase()
    cells.refuse(~words.is_in(_YES + _NO), cells["masked"], "does not say whether it is masked. Use yes or no.")
    return words.is_in(_YES)


def _unit(table: Table, own: pl.Series | None, in_header: str | None) -> str | None:
    written = [] if own is None else own.drop_nulls().unique().to_list()
    units = sorted({standard_unit(unit) for unit in [*written, in_header] if unit})
    if len(units) > 1:
        raise InputError(f"{table.name}: the concentrations are in {listed(units)}. Convert them to one unit.")
    return units[0] if units else None
