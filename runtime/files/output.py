"""Write results as CSV, TSV, Excel or Parquet. Frames may come in parts, and only one is held at a time."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import polars as pl

from halfmax.errors import InputError
from halfmax.files.atomic import atomic_write, check_writable
from halfmax.files.cells import FilePath

Frames: TypeAlias = pl.DataFrame | Iterable[pl.DataFrame]
About: TypeAlias = Sequence[tuple[str, str]]

ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet")
MAX_EXCEL_ROWS = 1_048_575  # below the header
MAX_EXCEL_COLUMNS = 16_384
MAX_EXCEL_CHARACTERS = 32_767
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^(?:=|[+-](?:[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?)?)$"  # a sign alone, or a signed number


def check_output(path: FilePath, *, source: object = None, rows: int = 0) -> None:
    """Raise, before any long work, if a table of `rows` rows cannot be written to `path`."""
    ending = Path(path).suffix.lower()
    check_writable(path, source=source)
    if ending not in ENDINGS:
        raise InputError(f"Cannot tell which format to give {path}. End its name with one of {', '.join(ENDINGS)}.")
    if ending == ".xlsx":
        _check_excel_limit(rows, MAX_EXCEL_ROWS, "rows")


def check_outputs(source: object, **paths: FilePath | None) -> None:
    """The same for the tables that options name, each of which needs a file of its own."""
    named: dict[Path, str] = {}
    for option, path in paths.items():
        if path:
            check_output(path, source=source)
            if (other := named.setdefault(Path(path).expanduser().resolve(), option)) != option:
                raise InputError(f"`{other}` and `{option}` name the same file. Give each a file of its own.")


def write_table(
    frames: Frames,
    path: FilePath,
    *,
    source: object = None,
    about: About = (),
    calls: pl.DataFrame | None = None,
    more: Mapping[str, pl.DataFrame] | None = None,
) -> None:
    """Write a frame, or frames with the same columns, whole or not at all, and never over `source`.

    about: pairs of a name and its meaning, which a workbook gets as its last sheet.
    calls: a shorter table, which a workbook gets as its first.
    more: further tables, which a workbook gets as sheets of those names.
    """
    check_output(path, source=source, rows=frames.height if isinstance(frames, pl.DataFrame) else 0)
    ending = Path(path).suffix.lower()
    with atomic_write(path, source=source) as scratch:
        if ending == ".parquet":
            try:
                _write_parquet(_parts(frames), scratch)
            except pl.exceptions.ComputeError as error:  # as Polars reports a full disk
                raise OSError(str(error).splitlines()[0]) from error
        elif ending == ".xlsx":
            sheets = {} if calls is None else {"calls": _parts(calls)}
            sheets |= {"results": _parts(frames)} | {name: _parts(own) for name, own in (more or {}).items()}
            _write_excel(sheets, scratch, about)
        else:
            with scratch.open("w", encoding="utf-8", newline="") as stream:
                write_csv(frames, stream, separator="\t" if ending == ".tsv" else ",")


def write_csv(frames: Frames, stream: TextIO, *, separator: str = ",") -> None:
    """Write to an open text stream. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    for index, part in enumerate(_parts(frames)):
        if index == 0:
            names = _defused(pl.Series(part.columns))
            stream.write(pl.DataFrame([names]).transpose().write_csv(include_header=False, separator=separator))
        texts = (pl.String, pl.Categorical, pl.Enum)
        for rows in part.iter_slices(20_000):
            piece = rows.with_columns(_defused(column.cast(pl.String)) for column in rows if column.dtype in texts)
            stream.write(piece.write_csv(include_header=False, separator=separator))


def _defused(text: pl.Series) -> pl.Series:
    risky = (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(risky, text).alias(text.name)


def _parts(frames: Frames) -> Iterator[pl.DataFrame]:
    columns = None
    for part in [frames] if isinstance(frames, pl.DataFrame) else frames:
        if columns not in (None, part.columns):
            raise ValueError(f"Every part must have the columns {columns}, not {part.columns}.")
        columns = part.columns
        yield part
    if columns is None:
        raise InputError("There is no table to write. Give at least one frame.")


def _write_parquet(parts: Iterator[pl.DataFrame], path: Path) -> None:
    # Polars cannot append to a Parquet file, but it can stream several into one.
    pieces = []
    for index, part in enumerate(parts):
        pieces.append(path.with_name(f"{index}.part"))
        part.write_parquet(pieces[-1], row_group_size=20_000)
    if len(pieces) == 1:
        pieces[0].replace(path)
    else:
        scans = [pl.scan_parquet(piece, glob=False) for piece in pieces]
        pl.concat(scans, how="vertical_relaxed").sink_parquet(path, row_group_size=20_000)


def _check_excel_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"Excel holds at most {limit:,} {what}, not {count:,}. Write .csv or .parquet instead.")


def _write_sheet(book: Any, name: str, parts: Iterator[pl.DataFrame]) -> None:
    first = next(parts)
    _check_excel_limit(first.width, MAX_EXCEL_COLUMNS, "columns")
    sheet = book.add_worksheet(name)
    bold, right = book.add_format({"bold": True, "bottom": 1}), book.add_format({"align": "right"})
    row = 0
    for index, column in enumerate(first):
        longest = max(map(len, column.head(1000).drop_nulls()), default=0) if column.dtype == pl.String else 0
        sheet.set_column(index, index, min(max(len(column.name) + 4, longest + 2, 12), 50))
        sheet.write_string(0, index, column.name, bold)
    for part in chain([first], parts):
        _check_excel_limit(row + part.height, MAX_EXCEL_ROWS, "rows")
        for cells in part.iter_rows():
            row += 1
            for index, cell in enumerate(cells):
                if isinstance(cell, float):
                    if math.isfinite(cell):
                        sheet.write_number(row, index, cell)
                    elif math.isinf(cell):  # Excel has no infinity, and a huge number would pass for an estimate
                        sheet.write_string(row, index, "∞" if cell > 0 else "−∞", right)
                elif isinstance(cell, bool):
                    sheet.write_boolean(row, index, cell)
                elif isinstance(cell, int) and abs(cell) < 10**15:  # Excel rounds longer identifiers
                    sheet.write_number(row, index, cell)
                elif cell is not None:
                    _check_excel_limit(len(str(cell)), MAX_EXCEL_CHARACTERS, "characters in a cell")
                    sheet.write_string(row, index, str(cell))
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, row, first.width - 1)


def _write_excel(sheets: dict[str, Iterator[pl.DataFrame]], path: Path, about: About) -> None:
    import xlsxwriter

    book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    try:
        for name, parts in sheets.items():
            _write_sheet(book, name, parts)
        if about:
            legend, strong = book.add_worksheet("about"), book.add_format({"bold": True})
            legend.set_column(0, 0, 28)
            legend.set_column(1, 1, 110)
            for row, (name, meaning) in enumerate(about):
                legend.write_string(row, 0, name, strong)
                legend.write_string(row, 1, meaning)
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from error
    finally:
        for own in book.worksheets():
            own.row_data_fh.close()  # or Windows could not remove the scratch folder after a failure
