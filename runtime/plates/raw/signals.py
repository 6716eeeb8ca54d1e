"""The signals of many plates, from long tables, grids or instruments' exports, in one file or several."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files import Notation, parse_numbers
from halfmax.files.numbers import unmistakable
from halfmax.files.table import as_list
from halfmax.plates.grids import Block, read_blocks
from halfmax.plates.instruments import read_export
from halfmax.plates.raw.located import SIGNALS, Located, located, made_table, sheets_of_plates, spelt_alike
from halfmax.plates.raw.maps import is_of_map
from halfmax.plates.raw.titles import Titles, check_not_repeated, one_reading, plate_titles
from halfmax.plates.readings import from_channels, values_and_texts
from halfmax.plates.wells import as_path

MAX_WELLS = 5_000_000
_SIGNAL = "raw signal"
_ENDINGS = {".csv", ".tsv", ".txt", ".asc", ".xlsx", ".xls", ".xlsb", ".ods", ".parquet"}


class Signals(NamedTuple):
    found: Located
    column: str
    titles: Titles
    beside: list[Block]  # the grids of a plate map, in the same files
    is_as_given: bool  # whether it is one long table, whose rows a message can name


class _Source(NamedTuple):
    found: Located  # without the signals
    values: pl.DataFrame
    titles: Titles


def plate_files(source: object, layout: object) -> list[object]:
    """Each source of a list, with the tables in a folder in order of name. The plate map may lie among them."""
    found: list[object] = []
    for each in source if isinstance(source, list | tuple) else [source]:
        if not ((path := as_path(each)) and path.is_dir()):
            found.append(path or each)
            continue
        files = [own for own in path.iterdir() if own.suffix.lower() in _ENDINGS and own.name[0] not in ".~"]
        if not files:
            raise InputError(f"The folder {path} holds no table or grid. Give the files of the plates.")
        found += sorted(files, key=lambda file: (len(file.name), file.name))
    if len(found) > 1 and (path := as_path(layout)):
        found = [own for own in found if not (isinstance(own, Path) and own.resolve() == path.resolve())]
    return found


def check_size(wells: int) -> None:
    if wells > MAX_WELLS:
        raise InputError(f"There are over {MAX_WELLS:,} wells, which is the limit. Fit the plates in several lots.")


def _wanted(options: Mapping[str, Any]) -> str | None:
    if len(named := as_list(options.get("response"))) > 1:
        raise InputError("Raw plates have one signal for each well. Give `response` one name.")
    return next(iter(named), None)


def signal_column(found: Located, options: Mapping[str, Any]) -> str:
    return found.table.column("response", _wanted(options), SIGNALS)


def _portable(values: pl.DataFrame) -> pl.Series:
    """From `values_and_texts`: cells that read rightly beside those of a file with another decimal mark."""
    if not values["text"].count():
        return values["value"]
    return values["text"].fill_null(unmistakable(values["value"]))


def _bare(plate: pl.Series, well: pl.Series, path: Path, *notes: str) -> Located:
    frame = pl.DataFrame({"plate": plate, "well": well})
    return Located(replace(made_table(frame, path.name, Notation(typed=True)), notes=notes), plate, well, frame.columns)


def _from_grids(blocks: list[Block], path: Path, decimal: str | None) -> _Source:
    known, notes = plate_titles(blocks), []
    if len(blocks) == 1:
        known = [[*known[0], path.stem]]
    elif not known[0]:
        check_not_repeated(blocks, path)
        known = [[str(number)] for number in range(1, len(blocks) + 1)]
        notes.append(f"The grids of {path.name} have no names of their own, so they are plates 1, 2 and so on.")
    names = [path.stem] if len(blocks) == 1 else [own[0] for own in known]
    plate = pl.Series(names).gather(np.arange(len(blocks)).repeat([len(block.cells) for block in blocks]))
    well = pl.Series(list(chain.from_iterable(block.cells for block in blocks)))
    cells = pl.Series(list(chain.from_iterable(block.cells.values() for block in blocks)))
    notation = blocks[0].notation(decimal).seeing(cells)
    parsed = parse_numbers(cells, notation, place=lambda i: f"{path.name}, well {well[i]} of plate {plate[i]}")
    return _Source(
        _bare(plate, well, path, *notes), values_and_texts(cells, parsed), dict(zip(names, known, strict=True))
    )


def _from_export(path: Path, options: Mapping[str, Any]) -> _Source:
    readings = read_export(path, options["instrument"], options.get("encoding"))
    values = from_channels(readings, _wanted(options), None, "response")
    found = _bare(values["plate"].replace("", path.stem), spelt_alike(values["well"]), path)
    return _Source(found, values.select("value", "text"), {})


def _from_table(found: Located, options: Mapping[str, Any], stem: str) -> _Source:
    table, signal = found.table, signal_column(found, options)
    plate = pl.repeat(stem, len(table.rows), eager=True) if found.plate is None else found.plate
    values = values_and_texts(table.frame[signal], table.parse(signal))
    return _Source(found._replace(table=table.without([signal]), plate=plate), values, {})


def _named_apart(sources: list[_Source], stems: list[str]) -> Iterator[tuple[pl.Series, Titles]]:
    """Each file may have a Plate 1, and each folder a plate.csv."""
    plates = [cast(pl.Series, own.found.plate) for own in sources]
    uses, files = Counter(name for plate in plates for name in plate.unique()), Counter(stems)
    for number, (source, plate, stem) in enumerate(zip(sources, plates, stems, strict=True), 1):
        prefix = stem if files[stem] == 1 else f"file {number}"
        names = {name: name if uses[name] == 1 else f"{prefix} / {name}" for name in plate.unique()}
        yield plate.replace(names), {new: source.titles.get(old, [old, stem]) for old, new in names.items()}


def _together(sources: list[_Source], stems: list[str]) -> Signals:
    tables = [own.found.table for own in sources]
    for table in (table for table in tables if set(table.columns) != set(tables[0].columns)):
        raise InputError(f"{tables[0].name} and {table.name} differ in their columns. Make the files alike.")
    marked = {table.notation.mark: table.name for table in tables if table.notation.mark}
    if len(marked) > 1:
        raise InputError(f"{' and '.join(marked.values())} have different decimal marks. Save the files alike.")
    plates, titles = zip(*_named_apart(sources, stems), strict=True)
    frame, first = pl.concat([table.frame for table in tables], how="diagonal_relaxed"), sources[0].found
    signal = _portable(pl.concat(own.values for own in sources)).alias(_SIGNAL)
    name = first.table.name + f" and {len(tables) - 1:,} more" * (len(tables) > 1)
    notes = tuple(dict.fromkeys(note for table in tables for note in table.notes))
    table = replace(first.table, frame=frame, rows=np.arange(1, frame.height + 1), name=name, notes=notes)
    well = None if first.well is None else pl.concat(cast(pl.Series, own.found.well) for own in sources)
    found = Located(table.with_column(signal), pl.concat(plates), well, first.columns)
    return Signals(found, _SIGNAL, {name: own for each in titles for name, own in each.items()}, [], False)


def read_signals(files: list[object], options: Mapping[str, Any], has_map: bool) -> Signals:
    sources, stems, beside, count = list[_Source](), list[str](), list[Block](), 0
    for source in files:
        path, sheet = as_path(source), options.get("sheet")
        stem, before = path.stem if path else "1", len(sources)
        blocks = read_blocks(path, sheet, options.get("encoding")) if path and "instrument" not in options else []
        readings = [block for block in blocks if not is_of_map(block)]
        if path and "instrument" in options:
            sources.append(_from_export(path, options))
        elif path and readings:
            of_file = path.stem * (len(files) > 1)
            beside += [replace(block, sheet=block.sheet or of_file) for block in blocks if is_of_map(block)]
            sources.append(_from_grids(one_reading(readings, path, _wanted(options)), path, options.get("decimal")))
        elif path and blocks:
            raise InputError(f"{path.name} holds a plate map but no signals. Give those first, and this as `layout`.")
        elif path and (sheets := sheets_of_plates(path, options)):
            sources += [_from_table(located(table, options), options, name) for name, table in sheets.items()]
            stems += sheets
        else:
            found = located(source, options, sheet)
            if len(files) == 1 and not has_map:
                check_size(len(found.table.rows))
                plate = pl.repeat(stem, len(found.table.rows), eager=True) if found.plate is None else found.plate
                return Signals(found._replace(plate=plate), signal_column(found, options), {}, [], True)
            sources.append(_from_table(found, options, stem))
        stems += [stem] * (len(sources) - len(stems))
        check_size(count := count + sum(own.values.height for own in sources[before:]))
    return _together(sources, stems)._replace(beside=beside)
