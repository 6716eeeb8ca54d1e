"""How people spell column names and units."""

import re
import unicodedata

_AMOUNT = r"(?:[fpnuµμmk]?(?:mol|g|l)|[mk]?i?u|cells|cfu|pfu|copies)"
UNIT = rf"(?i:[fpnuµμm]?m|{_AMOUNT}(?:/(?:[uµμmd]?l|kg|g|m2|well))?(?:/day)?|%|pp[mb]|gy|h|hr|min|s)"
_BRACKETED = re.compile(r"(.*?\S)\s*[(\[]([^()\[\]]*)[)\]]")
_SUFFIXED = re.compile(rf"(.+?)(?:[\s_.,/]+in)?[\s_.,/]+({UNIT})")
_REPLICATE = re.compile(r"(?:rep|repl|replicate|r|y|response|trial)\d+")


def fold(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def split_unit(header: str) -> tuple[str, str | None]:
    """The name and unit in a header such as "Dose (µM)" or "conc_nM"."""
    match = len(header) < 200 and (_BRACKETED.fullmatch(header) or _SUFFIXED.fullmatch(header))
    return (match[1], match[2].strip() or None) if match else (header, None)


def spellings(header: str) -> set[str]:
    """The folded names that a header answers to: with its unit and without."""
    return {fold(header), fold(split_unit(header)[0])} - {""}


def standard_unit(unit: str) -> str:
    """One spelling for uM, µM, μM and µmol/l. Nothing is converted."""
    unit = re.sub(r"^[uμ](?=[mMgl])", "µ", unit.strip("()[] "))
    unit = re.sub(r"(?<=/)([mdµ]?)l$", r"\1L", unit)
    return re.sub(r"^([fpnµm]?)mol/L$|^([fpnµ])m$", r"\1\2M", unit)


def is_unit(cell: str) -> bool:
    """Whether a cell is a known unit, or anything in brackets."""
    return re.fullmatch(rf"{UNIT}|\(\D*\)|\[\D*\]|(?i:units?)", cell) is not None


def is_replicate(header: str) -> bool:
    """Whether a header numbers a replicate, as "Rep 2" and "Y2" do."""
    return any(_REPLICATE.fullmatch(name) for name in spellings(header))
