"""What the words round a grid say: which plate it is, and which kind of reading."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from halfmax.errors import InputError
from halfmax.files.names import RESPONSE, words
from halfmax.files.table import listed
from halfmax.plates.grids import Block
from halfmax.plates.readings import channels_called

Titles = dict[str, list[str]]  # by plate, what else a map may know it by, the likeliest first

_VALUE = r"(?:\s*[:=#]\s*(.*)|[\s_-]*(\w{1,2}|\S*\d\S*))?"
_IDENTIFIERS = [
    re.compile(rf"(?i)(?:{key}){_VALUE}")
    for key in (r"(?:plate[ _]?)?barcode|plate[ _]?(?:id|name)|id1\b", r"plate(?:[ _]?(?:number|no\b\.?))?")
]
_KINDS = "|".join([*(name for name in RESPONSE if len(name) > 1), "ratio|donor|acceptor|raw|corrected|blanked"])
_KIND = re.compile(
    r"\b\d{3}\s*nm\b|(?:od|abs|em|ex)[\s_]*\d{3}|(?:read|channel|label|cycle)\s*#?\d+"
    rf"|%|\b(?:{_KINDS}|normali[sz]ed|calculated)\b"
)
_WAVELENGTH = re.compile(r"(?<![\w#-])[2-9]\d\d\b")
_PLATE_NUMBER = re.compile(r"(?i)plate[\W_]*(\d+)")
_DATE = re.compile(r"(?<!\d)(?:20\d\d[-_.]?[01]\d[-_.]?[0-3]\d|\d\d?[-./]\d\d?[-./]20\d\d)(?!\d)")
_UNNAMED_SHEET = re.compile(r"(?i)(?:sheet|tabelle|feuil|hoja|foglio|blad)\s*\d+")


def _identifier(block: Block, pattern: re.Pattern[str]) -> str:
    """From "Barcode: P1", or from the cell beside or below the word, whichever is nearest to the grid."""
    rows = [*block.preamble, [block.caption]]
    for row, below in reversed(list(zip(rows, [*rows[1:], []], strict=True))):
        filled = list(filter(None, row))
        for place, match in ((i, match) for i, cell in enumerate(row) if (match := pattern.fullmatch(cell))):
            is_label = len(filled) == 2 or match[0].endswith(":")
            beside = list(filter(None, row[place + 1 :])) if is_label else []
            under = below[place : place + 1] if len(filled) > 2 and len(row) == len(below) else []
            if found := match[1] or match[2] or next(iter(beside or under), ""):
                return found
    return ""


def plate_titles(blocks: list[Block]) -> list[list[str]]:
    """For each grid, the names that tell it from the others, the best first."""
    sheets = [block.sheet for block in blocks]
    kinds = [
        *([_identifier(block, pattern) for block in blocks] for pattern in _IDENTIFIERS),
        ["" if _UNNAMED_SHEET.fullmatch(sheet) else sheet for sheet in sheets],
        [block.caption for block in blocks],
        sheets,
        [block.title for block in blocks],
    ]
    telling = [names for names in kinds if len(set(filter(None, names))) == len(blocks)]
    return [[names[index] for names in telling] for index in range(len(blocks))]


def check_not_repeated(blocks: list[Block], path: Path) -> None:
    """Before grids are numbered by their order, which a plate that was read twice would upset."""
    named = Counter(own for block in blocks for own in set(_PLATE_NUMBER.findall(block.caption)))
    for number in (number for number, count in named.items() if count > 1):
        raise InputError(f"{path.name} has several grids of plate {number}. Keep one, or give each its own title.")


def _texts(blocks: list[Block]) -> list[str]:
    """Each title, with as many of the rows above as all the grids have, since the first also has the file's heading."""
    rows = min(len(block.preamble) for block in blocks)
    above = (block.preamble[len(block.preamble) - rows : -1] for block in blocks)
    return [
        " ".join([block.title, *(cell for row in own for cell in row if cell)])
        for block, own in zip(blocks, above, strict=True)
    ]


def _are_alike(blocks: list[Block], texts: Iterable[str]) -> bool:
    kinds = {frozenset(_KIND.findall(text.lower())) for text in texts}
    untold = (block.title for block in blocks if not any(_identifier(block, own) for own in _IDENTIFIERS))
    return len(kinds) == 1 and len({tuple(_WAVELENGTH.findall(_PLATE_NUMBER.sub("", own))) for own in untold}) < 2


def one_reading(blocks: list[Block], path: Path, wanted: str | None) -> list[Block]:
    """Each grid is a plate, so the same plate at another wavelength must not be among them."""
    texts = _texts(blocks)
    titles, long = ([f"{n}: {own}" for n, own in enumerate(each, 1)] for each in ([b.title for b in blocks], texts))
    choices = [list(range(len(blocks)))]
    if wanted is not None:
        names, called = next(
            ((own, set(found)) for own in (titles, long) if (found := channels_called(wanted, own))), ([], set())
        )
        if not called:
            raise InputError(f"{path.name}: `response` {wanted!r} matches none of its grids, {listed(titles)}.")
        chosen = [index for index, name in enumerate(names) if name in called]
        # "Raw" is also in "Corrected from raw data".
        choices = [chosen, [index for index in chosen if blocks[index].caption.lower().startswith(wanted.lower())]]
    for chosen in filter(None, choices):
        if _are_alike([blocks[index] for index in chosen], (texts[index] for index in chosen)):
            # A plate is named once, above its first reading.
            spans = (blocks[last + 1 : index + 1] for last, index in pairwise([-1, *chosen]))
            return [replace(span[-1], preamble=[row for own in span for row in own.preamble]) for span in spans]
    raise InputError(
        f"{path.name}: the grids {listed([titles[index] for index in choices[0]])} may be several readings of a plate. "
        "Choose with `response`, by a number or a word above them. If each is a plate, title them Plate 1, Plate 2 "
        "and so on."
    )


def finder(plates: Iterable[str], any_number: bool = False) -> Callable[[str], list[str]]:
    """Finds those of the longest name within a title. A bare number must be the title's only one, or follow "plate"."""

    def spelt(name: str) -> tuple[str, ...]:
        return tuple(
            ("0" if any_number else word.lstrip("0") or "0") if word.isdigit() else word for word in words(name)
        )

    by_words = defaultdict(list)
    for plate in plates:
        by_words[spelt(plate)].append(plate)

    def runs(title: str) -> Iterator[list[tuple[str, ...]]]:
        whole, undated = spelt(title), _DATE.sub(" ", title)
        yield [whole]
        for size in range(len(whole) - 1, 0, -1):
            parts = (whole[start : start + size] for start in range(len(whole) - size + 1))
            yield [part for part in parts if size > 1 or not part[0].isdigit()]
        if len(numbers := _PLATE_NUMBER.findall(undated) or re.findall(r"\d+", undated)) == 1:
            yield [spelt(numbers[0]), spelt(f"plate {numbers[0]}")]

    return lambda title: next(
        filter(None, ([plate for run in each for plate in by_words.get(run, ())] for each in runs(title))), []
    )
