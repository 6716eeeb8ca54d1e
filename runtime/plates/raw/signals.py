"""The signals of many plates, from long tables, grids or instruments' exports, in one file or several."""

import re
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
from halfmax.files.table import as_list, listed
from halfmax.plates.grids import Block, read_blocks
from halfmax.plates.instruments import read_export
from halfmax.plates.raw.located import SIGNALS, Located, located, made_table, spelt_alike
from halfmax.plates.raw.maps import is_of_map
from halfmax.plates.readings import channels_called, from_channels, values_and_texts
from halfmax.plates.wells import as_path

MAX_WELLS = 5_000_000
_SIGNAL = "raw signal"
_ENDINGS = {".csv", ".tsv", ".txt", ".asc", ".xlsx", ".xls", ".xlsb", ".ods", ".parquet"}
# What a title says of the kind of reading. A number after the word plate is no wavelength.
_CHANNEL = re.compile(
    r"(?i)(?<!plate )(?<![\w#-])[2-9]\d\d(?:\s*nm)?\b|(?:od|abs|em|ex)[\s_]*\d{3}|(?:read|channel|label|cycle)\s*#?\d+"
    r"|\b(?:absorbance|luminescence|fluorescence|ratio|donor|acceptor|raw|corrected|blanked|normali[sz]ed|calculated)\b"
)


Titles = dict[str, list[str]]  # by plate, what else a map may know it by, the likeliest first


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


def _bare(plate: pl.Series, well: pl.Series, path: Path) -> Located:
    frame = pl.DataFrame({"plate": plate, "well": well})
    return Located(made_table(frame, path.name, Notation(typed=True)), plate, well, frame.columns)


def _plate_names(blocks: list[Block], path: Path) -> list[str]:
    """The least that tells a file's grids apart."""
    if len(blocks) == 1:
        return [path.stem]
    for names in ([own.caption for own in blocks], [own.sheet for own in blocks], [own.title for own in blocks]):
        if len(set(filter(None, names))) == len(blocks):
            return names
    return [str(number) for number in range(1, len(blocks) + 1)]


def _chosen_grids(blocks: list[Block], path: Path, wanted: str | None) -> list[Block]:
    """Each grid is a plate, so the same plate at another wavelength must not be among them."""
    titles = [f"{number}: {block.title}" for number, block in enumerate(blocks, 1)]
    if wanted is not None:
        chosen = set(channels_called(wanted, titles))
        if not chosen:
            raise InputError(f"{path.name}: `response` {wanted!r} matches none of its grids, {listed(titles)}.")
        return [block for block, title in zip(blocks, titles, strict=True) if title in chosen]
    if len({tuple(_CHANNEL.findall(block.title.lower())) for block in blocks}) > 1:
        raise InputError(
            f"{path.name}: the grids {listed(titles)} may be several readings of a plate. Choose by a word of their "
            "titles with `response`, or if each is a plate, title them Plate 1, Plate 2 and so on."
        )
    return blocks


def _from_grids(blocks: list[Block], path: Path, decimal: str | None) -> _Source:
    names = _plate_names(blocks, path)
    plate = pl.Series(names).gather(np.arange(len(blocks)).repeat([len(block.cells) for block in blocks]))
    well = pl.Series(list(chain.from_iterable(block.cells for block in blocks)))
    cells = pl.Series(list(chain.from_iterable(block.cells.values() for block in blocks)))
    notation = Notation.given(decimal, typed=not blocks[0].separator, separator=blocks[0].separator).seeing(cells)
    parsed = parse_numbers(cells, notation, place=lambda i: f"{path.name}, well {well[i]} of plate {plate[i]}")
    titles = {name: [block.caption, path.stem, block.sheet] for name, block in zip(names, blocks, strict=True)}
    return _Source(_bare(plate, well, path), values_and_texts(cells, parsed), titles)


def _from_export(path: Path, options: Mapping[str, Any]) -> _Source:
    readings = read_export(path, options["instrument"], options.get("encoding"))
    values = from_channels(readings, _wanted(options), None, "response")
    found = _bare(values["plate"].replace("", path.stem), spelt_alike(values["well"]), path)
    return _Source(found, values.select("value", "text"), {name: [path.stem] for name in values["plate"].unique()})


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
        yield plate.replace(names), {new: [old, *source.titles.get(old, [stem])] for old, new in names.items()}


def _together(sources: list[_Source], stems: list[str]) -> Signals:
    tables = [own.found.table for own in sources]
    for table in (table for table in tables if set(table.columns) != set(tables[0].columns)):
        raise InputError(f"{tables[0].name} and {table.name} differ in their columns. Make the files alike.")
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
        stems.append(path.stem if path else "1")
        blocks = read_blocks(path, sheet, options.get("encoding")) if path and "instrument" not in options else []
        readings = [block for block in blocks if not is_of_map(block)]
        if path and "instrument" in options:
            sources.append(_from_export(path, options))
        elif path and readings:
            beside += filter(is_of_map, blocks)
            sources.append(_from_grids(_chosen_grids(readings, path, _wanted(options)), path, options.get("decimal")))
        elif path and blocks:
            raise InputError(f"{path.name} holds a plate map but no signals. Give those first, and this as `layout`.")
        else:
            found = located(source, options, sheet)
            if len(files) == 1 and not has_map:
                check_size(len(found.table.rows))
                plate = pl.repeat(stems[0], len(found.table.rows), eager=True) if found.plate is None else found.plate
                return Signals(found._replace(plate=plate), signal_column(found, options), {}, [], True)
            sources.append(_from_table(found, options, stems[-1]))
        check_size(count := count + sources[-1].values.height)
    return _together(sources, stems)._replace(beside=beside)
