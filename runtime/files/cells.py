"""The raw cells of a text file or workbook, as trimmed text. Large files come in parts, to bound memory."""

import csv
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TypeAlias

import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files.numbers import unmistakable
from halfmax.files.separators import find_padding, find_separator, unpadded

FilePath: TypeAlias = str | os.PathLike[str]

MAX_COLUMNS = 100_000
MAX_PART_CELLS = 100_000_000
MAX_DETECTED_BYTES = 32 * 2**20  # detecting an encoding holds several copies of the file
PART_CHARACTERS = 4 * 2**20
HEAD_ROWS = 200
_INVISIBLE = ["\0", "\u200b", "\ufeff"]
_NUMBER_AS_TEXT = r"^[\s\d.+−-]*(?:\d[,\s'’]\d|\.\d*0\s*$)"
_XLS = b"\xd0\xcf\x11\xe0"
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "workbook", _XLS: "workbook"}


@dataclass(frozen=True)
class Grid:
    """One sheet or file. Empty rows are kept, so that a position is the one that the user sees."""

    name: str
    head: list[list[str]]  # the first rows, each with as many cells as were written
    parts: Iterator[pl.DataFrame]  # all rows; columns are named "0", "1", …, and an empty cell is null
    separator: str = ""  # none in a workbook
    is_padded: bool = False  # whether cells are lined up with runs of spaces or tabs

    @property
    def sheet(self) -> str:
        """Its name in a workbook, or else empty."""
        return self.name.partition(", sheet ")[2].strip("'")

    @property
    def is_workbook(self) -> bool:
        return not self.separator


def read_cells(path: FilePath, *, sheet: str | int | None = None, encoding: str | None = None) -> pl.DataFrame:
    """Every cell of a text file or sheet (by default the first in use), as text or null. Cell B3 is `[2, 1]`."""
    for grid in open_grids(Path(path), sheet, encoding):
        return pl.concat(grid.parts, how="diagonal")
    raise InputError(f"{path} is empty. Export it again.")


def file_kind(path: Path) -> str:
    """One of "parquet", "workbook" and "text", by content: instruments often give text files the ending .xls."""
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}. Give the path of a CSV, TSV, Excel or Parquet file.")
    try:
        with path.open("rb") as file:
            return _SIGNATURES.get(file.read(4), "text")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Close it elsewhere, or check its rights.") from error


def open_grids(path: Path, sheet: str | int | None, encoding: str | None) -> Iterator[Grid]:
    """The chosen sheet, or else each one that is visible and in use. A text file is one sheet."""
    if file_kind(path) == "workbook":
        yield from _sheets(path, sheet)
    elif sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}. Leave out `sheet`.")
    else:
        yield from _text_grid(path, encoding)


def column_letters(index: int) -> str:
    """A spreadsheet's name for a column: 0 is A, 26 is AA."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _trim(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.select(pl.all().str.strip_chars()).select(pl.when(pl.all() != "").then(pl.all()))


def _sheets(path: Path, sheet: str | int | None) -> Iterator[Grid]:
    import fastexcel

    try:
        content = _with_errors_as_text(path)
        book = fastexcel.read_excel(content)
        for name in book.sheet_names if sheet is None else [_sheet_name(book.sheet_names, sheet)]:
            loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if not loaded.width or (sheet is None and loaded.visible != "visible"):
                continue
            # fastexcel rounds a number to nine decimals when it makes text of it, so 1e-12 would become 0.
            exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
            columns = [pl.repeat(None, exact.height, dtype=pl.String, eager=True)]
            columns *= loaded.available_columns()[0].absolute_index
            for text, number in zip(loaded.to_polars(), exact, strict=True):
                rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
                columns.append(number.cast(pl.String).zip_with(rounded, text))
            if any(column.str.contains(_NUMBER_AS_TEXT).any() for column in columns):
                # A cell can be read as a truth value if it is a number, but not if it is text.
                typed = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
                for index, kind in enumerate(typed, len(columns) - typed.width):
                    columns[index] = unmistakable(columns[index]).zip_with(kind.is_not_null(), columns[index])
            if content.startswith(_XLS):
                columns = _with_xls_errors(columns, content, name)
            cells = _trim(pl.DataFrame({str(index): column for index, column in enumerate(columns)}))
            head = [list(row) for row in cells.head(HEAD_ROWS).fill_null("").rows()]
            yield Grid(f"{path.name}, sheet {name!r}", head, iter([cells]))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot read {path} as a workbook ({cause}). Save it again, with no password.") from error


def _with_errors_as_text(path: Path) -> bytes:
    """fastexcel reads a cell such as #DIV/0! as empty. In .xlsx, only a type code sets it apart from text."""
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as book, zipfile.ZipFile(copy, "w") as retyped:
        for name in dict.fromkeys(book.namelist()):
            content = book.read(name)
            if name.endswith(".xml") and b' t="e"' in content:
                content = re.sub(rb' t="e"(?=[^<>]*>)', b' t="str"', content)
            retyped.writestr(name, content)
    return copy.getvalue()


def _with_xls_errors(columns: list[pl.Series], content: bytes, name: str) -> list[pl.Series]:
    """In .xls they cannot be retyped, but xlrd tells them from empty cells."""
    import xlrd

    try:
        sheet = xlrd.open_workbook(file_contents=content, on_demand=True, logfile=io.StringIO()).sheet_by_name(name)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise InputError(f"Cannot check the sheet {name!r} for error cells ({error}). Save it as .xlsx.") from error
    marked = list(columns)
    for index, column in enumerate(columns[: sheet.ncols]):
        if rows := [
            row for row, kind in enumerate(sheet.col_types(index)[: len(column)]) if kind == xlrd.XL_CELL_ERROR
        ]:
            texts = [xlrd.error_text_from_code.get(sheet.cell_value(row, index), "#ERROR") for row in rows]
            marked[index] = column.clone().scatter(rows, texts)
    return marked


def _sheet_name(names: list[str], sheet: str | int) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    choices = by_number | {name.casefold(): name for name in names if isinstance(sheet, str)}
    if str(sheet).casefold() not in choices:
        raise unknown_name("sheet", str(sheet), names)
    return choices[str(sheet).casefold()]


def _text_grid(path: Path, encoding: str | None) -> Iterator[Grid]:
    blocks = _blocks(path, encoding or _encoding(path))
    first = next(blocks, "")
    if not first.strip():
        return
    lines = [line[:100_000] for line in first.split("\n", HEAD_ROWS)[:HEAD_ROWS]]
    separator = find_separator(lines)
    if padding := find_padding(lines, separator):
        separator, first, blocks = "\t", unpadded(first, padding), (unpadded(block, padding) for block in blocks)
    elif separator != "\t" and f"{separator}\t" in first:  # a quote counts only after the separator, or spaces
        first, blocks = first.expandtabs(1), (block.expandtabs(1) for block in blocks)
    rows = islice(_rows(first, separator, path.name, 0), HEAD_ROWS)
    head = [[cell.strip() for cell in row] for row in rows]
    parts = _text_parts(chain([first], blocks), separator, max(map(len, head)), path.name)
    yield Grid(path.name, head, parts, separator, bool(padding))


def _encoding(path: Path) -> str:
    if path.stat().st_size > MAX_DETECTED_BYTES:
        return "utf-8"
    from charset_normalizer import from_bytes

    # A table has too few words to tell all code pages apart: unrestricted, a lone µ is taken for Chinese.
    matches = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None:
        raise InputError(f"{path} is not text in a usual encoding. Save it as CSV UTF-8, or give its `encoding`.")
    return match.encoding


def _blocks(path: Path, encoding: str) -> Iterator[str]:
    """Runs of whole rows, with every kind of line end turned into \\n."""
    try:
        with path.open(encoding=encoding) as file:
            while block := file.read(PART_CHARACTERS) + file.readline():
                lines, quotes = [block], block.count('"') if '"' in block else 0
                # An odd count is a cell that spans lines, or else a stray inch mark: so do not look far.
                while quotes % 2 and len(lines) < 1000 and (line := file.readline()):
                    lines.append(line)
                    quotes += line.count('"')
                block = "".join(lines)
                if "\0" in block and block.count("\0") * 4 > len(block):
                    raise UnicodeError("UTF-16 with no byte-order mark, or not text at all")
                for character in _INVISIBLE:
                    block = block.replace(character, "")
                yield block
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {path} as {encoding} text. Save it as CSV UTF-8, or give its `encoding`, such as utf-16-le."
        ) from error


def _rows(block: str, separator: str, name: str, rows_before: int) -> Iterator[list[str]]:
    # The closing NUL makes a row of its own, unless a quote left open swallows it.
    reader = csv.reader(chain(io.StringIO(block), ["\0"]), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if row == ["\0"]:
                return
            if row and row[-1].endswith("\0"):
                break
            rows_before += 1
            yield row
    except csv.Error:
        pass  # a cell beyond the csv module's size limit has the same cause
    raise InputError(f'{name}, row {rows_before + 1}: a quote (") is opened and never closed. Close or remove it.')


def _text_parts(blocks: Iterator[str], separator: str, width: int, name: str) -> Iterator[pl.DataFrame]:
    rows_before = 0
    for block in blocks:
        if len(block) * width > MAX_PART_CELLS:
            _check_size(block.count("\n"), width, name)
        cells = _regular_cells(block, separator, width)
        if cells is None:
            rows = list(_rows(block, separator, name, rows_before))
            _check_size(len(rows), max(map(len, rows)), name)
            columns = zip_longest([""] * width, *rows)
            cells = pl.DataFrame([pl.Series(str(i), column[1:], pl.String) for i, column in enumerate(columns)])
            cells = _trim(cells)
        elif not block.isascii() or any(mark in block for mark in '" \t' if mark != separator):
            cells = _trim(cells)  # only then, as it costs more than the parsing
        rows_before += cells.height
        yield cells


def _regular_cells(block: str, separator: str, width: int) -> pl.DataFrame | None:
    """Polars is far quicker than the csv module, but takes neither long rows nor loose quoting."""
    if f'{separator} "' in block:
        return None
    schema = {str(index): pl.String for index in range(width)}
    header = separator.join(schema) + "\n"
    try:
        return pl.read_csv((header + block).encode(), separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None


def _check_size(rows: int, width: int, name: str) -> None:
    if width > MAX_COLUMNS or rows * width > MAX_PART_CELLS:
        raise InputError(
            f"{name} has a row of {width:,} cells: over {MAX_COLUMNS:,}, or far more than its other rows. "
            "Mend that row, or use a long table with the columns curve, dose and response."
        )
