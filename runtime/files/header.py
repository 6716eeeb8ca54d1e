"""Find the row of column names among titles, export details and units."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median_high

from halfmax.files.names import MEAN, OF_SPREAD, SPREAD, fold, is_replicate, is_unit, spellings, words

_STARTS_AS_NUMBER = re.compile(r"(?:[<>≤≥]=?\s*)?[-+−]?[.,]?\d")
_NUMBER = re.compile(rf"{_STARTS_AS_NUMBER.pattern}[\d.,\s]*(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Header:
    row: int
    names: list[str]
    units: list[str]  # the row of units below the names, or blanks
    groups: list[str]  # the row just above the names, or blanks
    first_data_row: int
    matches: int  # how many expected names it holds


def is_number(cell: str) -> bool:
    """Whether a cell looks like a reading. This finds the layout only; values come from `parse_numbers`."""
    return _NUMBER.fullmatch(cell) is not None


def find_header(head: list[list[str]], expected: Collection[str]) -> Header | None:
    """The row with most of the `expected` (folded) names, or else the fullest row of words above the numbers."""
    filled = {index: count for index, row in enumerate(head) if (count := sum(map(bool, row)))}
    if not filled:
        return None
    usual = median_high(filled.values())
    numeric = {index for index in filled if any(map(is_number, head[index]))}
    data_start = min((index for index in numeric if filled[index] >= usual), default=min(filled))
    matches = {
        index: sum(not spellings(cell).isdisjoint(expected) for cell in head[index] if cell)
        for index in filled
        if (index <= data_start or index not in numeric) and not (index - 1 in filled and _is_statistics(head[index]))
    }

    def merit(index: int) -> tuple[int, ...]:
        if matches[index] and filled[index] >= min(usual, 2):
            return 2, matches[index], filled[index], -index
        is_wordy = index not in numeric and filled[index] > usual / 2 and not _is_subheader(head[index])
        return index <= data_start, is_wordy, filled[index], index

    row = max(matches, key=merit)
    if row + 1 < len(head) and _is_statistics(head[row + 1]):
        return Header(row, *_with_statistics(head[row], head[row + 1]), row + 2, matches[row])
    if not matches[row] and row == data_start > 0:
        above, numbers_only = head[row - 1], all(is_number(cell) for cell in head[row] if cell)
        # Names with gaps after them, for replicates, fill too few cells to have won.
        gapped = numbers_only and filled.get(row - 1, 0) > 1 and bool(above[0]) and row - 1 not in numeric
        row -= gapped or _has_empty_corner(above, head[row])
    names = head[row]
    if all(is_number(cell) for cell in names if cell) and not _has_empty_corner(names, [*head, []][row + 1]):
        return None
    below = head[row + 1] if row + 1 < len(head) else []
    has_subheader = _is_subheader(below)

    def aligned(cells: list[str]) -> list[str]:
        return (cells + [""] * len(names))[: len(names)]

    units = [cell.strip("-–— :") if has_subheader and not is_replicate(cell) else "" for cell in below]
    groups = head[row - 1] if row else []
    return Header(row, names, aligned(units), aligned(groups), row + 1 + has_subheader, matches[row])


def _has_empty_corner(row: list[str], below: list[str]) -> bool:
    """Doses across the top, perhaps with a control, and names down the side."""
    first = next((index for index, cell in enumerate(below) if cell), len(row))
    numbers = sum(bool(_STARTS_AS_NUMBER.match(cell)) for cell in row)
    return first < len(row) and not any(row[: first + 1]) and numbers >= max(3, sum(map(bool, row)) - 1)


def _is_subheader(row: list[str]) -> bool:
    """Units, or replicate numbers, in a row of their own."""
    cells = [cell for cell in row if cell]
    if not cells or any(map(_STARTS_AS_NUMBER.match, cells)):
        return False
    # A leading "S" or "M" alone proves nothing: it may name a curve.
    if any(map(is_unit, cells[1:] if len(row[0]) == 1 else cells)):
        return True
    return all(is_unit(cell) or is_replicate(cell) or not cell.strip("-–— :") for cell in cells)


def _is_statistics(row: list[str]) -> bool:
    """Mean, SD and N under each name, as Prism writes them."""
    if MEAN.isdisjoint(map(str.casefold, row)):
        return False
    found = {word for cell in row if not is_unit(cell) for word in words(cell) or filter(None, [cell])}
    return bool(found - MEAN) and found <= MEAN | SPREAD | OF_SPREAD | {"n"}


def _with_statistics(names: list[str], below: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Names such as "A", "A SD" and "A N", with their units and no groups."""
    joined, units, name = [], [], ""
    for own, cell in zip_longest(names, below, fillvalue=""):
        name = own or name
        joined.append(own if not cell or is_unit(cell) else name if fold(cell) in MEAN else f"{name} {cell}")
        units.append(cell if is_unit(cell) else "")
    return joined, units, [""] * len(joined)
