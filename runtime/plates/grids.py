"""Well names, and the plate-shaped blocks of cells in a sheet or text file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, takewhile
from pathlib import Path
from statistics import median

import polars as pl

from halfmax.errors import InputError
from halfmax.files.cells import HEAD_ROWS, column_letters, file_kind, open_grids
from halfmax.files.header import is_number
from halfmax.files.numbers import Notation

MAX_GRID_ROWS = 5_000  # a longer sheet is a long table, unless a grid begins in its first rows
WELL = r"^([A-Z]{1,2})[\s:_-]*0*([1-9][0-9]?)$"
SHAPES = ((8, 12), (16, 24), (32, 48))
_SAMPLE_WELLS = 96
_PREAMBLE_ROWS = 60
_ROW_OF = {column_letters(row): row for row in range(32)}
_COLUMN = re.compile(r"\d{1,2}(?:[.,]\d*)?(?:[eE]\+?0*[01])?")  # it may be formatted like the readings

Cells = list[list[str]]


@dataclass(frozen=True)
class Block:
    sheet: str  # its name, in a workbook
    caption: str  # the text just above the grid
    cells: dict[str, str]  # by well, with "" for an empty one
    separator: str = ""  # its file's, which a workbook does not have
    preamble: Sequence[list[str]] = ()  # the rows between it and the grid above

    @property
    def title(self) -> str:
        return f"{self.sheet} {self.caption}".strip()

    def notation(self, decimal: str | None) -> Notation:
        return Notation.given(decimal, typed=not self.separator, separator=self.separator)

    @property
    def has_numbers(self) -> bool:
        """Whether it holds readings, rather than labels."""
        filled = list(filter(None, self.cells.values()))
        filled = filled[:: max(len(filled) // _SAMPLE_WELLS, 1) | 1]  # an odd stride meets every column
        return 2 * sum(map(is_number, filled)) > len(filled)


def well_names(names: pl.Series) -> pl.Series:
    """One spelling for "a01" and "A1". Other names stay as they are."""
    text = names.cast(pl.String).str.strip_chars()
    upper = text.str.to_uppercase()
    return upper.str.replace(WELL, "${1}${2}").zip_with(upper.str.contains(WELL).fill_null(False), text)


def positions(wells: pl.Series) -> pl.DataFrame:
    """The `row` and `column` of each of `well_names`, from 0. Null for a name that is no place on a plate."""
    letters, digits = wells.str.extract_groups(WELL).struct.unnest()
    row = letters.replace_strict(_ROW_OF, default=None, return_dtype=pl.Int32)
    return pl.select(row=row, column=pl.when(row.is_not_null()).then(digits.cast(pl.Int32) - 1))


def wells_named(text: str) -> list[str]:
    """A well, or the rectangle "A1:B3"."""
    corners = well_names(pl.Series(re.split(r"(?<=\d)\s*[:-]", text, maxsplit=1))).to_list()
    matches = [match for name in corners if (match := re.match(WELL, name)) and match[1] in _ROW_OF]
    if len(matches) < len(corners):
        return [text.strip()]
    rows, columns = [_ROW_OF[match[1]] for match in matches], [int(match[2]) for match in matches]
    return [
        f"{column_letters(row)}{column}"
        for row in range(min(rows), max(rows) + 1)
        for column in range(min(columns), max(columns) + 1)
    ]


def _numbered(row: list[str]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each run of column numbers in a row, and its place. Some columns may have been left out, or every other one."""
    values = [float(cell.replace(",", ".")) if _COLUMN.fullmatch(cell) else 0 for cell in row]
    numbers = [int(value) if 0 < value <= SHAPES[-1][1] and value % 1 == 0 else 0 for value in values]
    start = 0
    for end in range(1, len(row) + 1):
        if end == len(row) or not 0 < numbers[end - 1] < numbers[end]:
            if end - start > 1 and median(b - a for a, b in pairwise(numbers[start:end])) <= 2:
                yield start, tuple(numbers[start:end])
            start = end


def _lettered(cells: list[str], columns: int) -> tuple[int, ...]:
    """The rows that the first cells name. After a gap they must be on the plate, as an N below the rows is not."""
    height, found = next(rows for rows, width in SHAPES if columns <= width), list[int]()
    for row in (_ROW_OF.get(cell.upper(), -1) for cell in cells):
        if row < 0 or (found and row != found[-1] + 1 and not found[-1] < row < height):
            break
        found.append(row)
    return tuple(found)


@lru_cache(maxsize=16)
def _names(rows: tuple[int, ...], columns: tuple[int, ...]) -> list[str]:
    return [f"{column_letters(row)}{column}" for row in rows for column in columns]


def _labelled(rows: Cells, sheet: str) -> Iterator[Block]:
    margins = dict[int, list[int]]()  # by row, where it has the letters of grids that have been found
    for top, header in enumerate(rows[:-2]):
        if top in margins and not any(cell in ("1", "01") for cell in header):
            continue
        for start, numbers in _numbered(header):
            # The letters stand to the left of the numbers, unless the corner cell was left out.
            for margin in (start - 1, start - 2) if start else (0,):
                body = rows[top + 1 : top + 1 + len(_ROW_OF)]
                letters = _lettered([row[margin] for row in body], numbers[-1]) if margin >= 0 else ()
                if len(letters) < 2 or margin in margins.get(top, ()):  # two readings may happen to be 12 and 13
                    continue
                for row_index in range(top + 1, top + 1 + len(letters)):
                    margins.setdefault(row_index, []).append(margin)
                left, width, body = start or 1, len(numbers), body[: len(letters)]
                texts = (cell for row in body for cell in (row[left : left + width] + [""] * width)[:width])
                cells = dict(zip(_names(letters, numbers), texts, strict=True))
                above = rows[top - 1][margin : left + width] if top else []
                above = [] if above and above[0].upper() in _ROW_OF else above
                nearest = range(top - 1, max(top - _PREAMBLE_ROWS, -1), -1)
                preamble = rows[top - len(list(takewhile(lambda index: index not in margins, nearest))) : top]
                yield Block(sheet, " ".join(filter(None, [*above, *header[margin:start]])), cells, preamble=preamble)
                break


def _bare(rows: Cells, sheet: str) -> Iterator[Block]:
    """Without both letters and numbers to go by, only a whole plate and nothing else."""
    if rows and any((len(rows) - 1, len(own)) in SHAPES for _, own in _numbered(rows[0]) if own[-1] == len(own)):
        rows = rows[1:]
    columns = [column for column in zip(*rows, strict=True) if any(column)]
    if columns and [_ROW_OF.get(cell.upper()) for cell in columns[0]] == list(range(len(rows))):
        columns = columns[1:]
    # An empty column between others would shift the wells.
    used = [index for index, column in enumerate(zip(*rows, strict=True)) if any(column)][-len(columns) :]
    if (len(rows), len(columns)) in SHAPES and used[-1] - used[0] < len(columns):
        cells = {
            f"{column_letters(row)}{number}": cell
            for number, column in enumerate(columns, 1)
            for row, cell in enumerate(column)
        }
        if sum(is_number(column[0]) for column in columns) > len(columns) / 2:  # else it is a table's header
            yield Block(sheet, "", cells)


def _filled(cells: pl.DataFrame) -> Cells:
    return [list(row) for row in cells.fill_null("").rows() if any(row)]


def _turned(rows: Cells) -> Cells:
    return [list(column) for column in zip(*rows, strict=True) if any(column)]


def read_blocks(path: Path, sheet: str | int | None, encoding: str | None) -> list[Block]:
    """Every filled grid in a file, whichever way round it lies. A long table has none."""
    blocks: list[Block] = []
    for grid in open_grids(path, sheet, encoding) if file_kind(path) != "parquet" else ():
        first, name = next(grid.parts), grid.sheet
        if first.height > MAX_GRID_ROWS and not any(_labelled(_filled(first.head(HEAD_ROWS)), name)):
            continue
        rows = _filled(pl.concat([first, *grid.parts], how="diagonal"))
        found = list(_labelled(rows, name)) or list(_labelled(_turned(rows), name)) or list(_bare(rows, name))
        for block in found:
            if grid.is_padded and "" in block.cells.values():
                raise InputError(
                    f"{grid.name} has only spaces or tabs between its wells, and some rows are short, so it is unclear "
                    "which wells are empty. Save it as CSV."
                )
            blocks.append(replace(block, separator=grid.separator))
    return [block for block in blocks if any(block.cells.values())]
