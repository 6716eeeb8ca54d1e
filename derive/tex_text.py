"""Names and prose in LaTeX. Whatever a user has typed stays text."""

import re
import unicodedata
from itertools import groupby

_GREEK = {
    unicodedata.lookup(f"GREEK {case} LETTER {name.replace('lambda', 'lamda').upper()}"): spelt
    for case, names in {
        "SMALL": "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
        "phi chi psi omega",
        "CAPITAL": "gamma delta theta lambda xi pi sigma upsilon phi psi omega",
    }.items()
    for name in names.split()
    for spelt in [name if case == "SMALL" else name.title()]
}
# The characters that LaTeX reads as commands, or that its default text font lacks.
_IN_MATH = (
    {sign: "\\" + sign for sign in "_#$%&{}"}
    | {sign: sign for sign in "<>|"}
    | {"^": r"{}^\wedge ", "\\": r"\backslash ", "~": r"\sim ", "→": r"\to ", "∞": r"\infty ", "±": r"\pm "}
    | {letter: f"\\{name} " for letter, name in _GREEK.items()}
)
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]|[ßæÆœŒøØłŁ–—‘’“”]")

_LETTER = "|".join([*_GREEK.values(), r"[^\W\d_]"])
_QUALIFIER = "(?i:max|min|fast|slow|off|out|cat|obs|app|el|eq|ss|lag|half|inf|deg|syn)"
# A letter, and what is read as its subscript. Constants called k or K take more kinds, as in KA and kon.
_SUBSCRIPTED = re.compile(rf"({_LETTER})(|[0-9]+|(?:[a-z]|{_QUALIFIER}|(?<=[kK])(?:[A-Z]|in|on))[0-9]?)")
_NUMBERED = re.compile("(.+?)([0-9]*)")


def for_pdflatex(latex: str) -> str:
    """A character that pdfLaTeX cannot set without further packages becomes its code point."""

    def settable(found: re.Match[str]) -> str:
        letter = found[0]
        known = _ACCENTED.fullmatch(unicodedata.normalize("NFD", letter)) and not "\u0180" <= letter < "\u2000"
        return letter if known else f"[U+{ord(letter):04X}]"

    return re.sub(r"[^\n -~]", settable, latex)


def _runs(text: str) -> list[tuple[bool, str]]:
    """Each stretch of the text, and whether it must be set as mathematics."""
    plain = " ".join(unicodedata.normalize("NFKC", text).split())
    runs = groupby(plain, key=_IN_MATH.__contains__)
    return [(is_math, "".join(_IN_MATH.get(letter, letter) for letter in run)) for is_math, run in runs]


def paragraph(text: str) -> str:
    return "".join(f"${run}$" if is_math else run for is_math, run in _runs(text))


def text_in_math(text: str) -> str:
    return "".join(run if is_math else rf"\text{{{run}}}" for is_math, run in _runs(text))


def upright(word: str) -> str:
    """One word, and not a product of letters."""
    if word.isascii():
        return word if word.isdigit() else r"\mathrm{" + word.replace("_", r"\_") + "}"
    return "{" + text_in_math(word) + "}"


def _letter(word: str) -> str:
    if (spelt := _GREEK.get(word, word)) in _GREEK.values():
        return "\\" + spelt
    return word if len(word) == 1 and word.isascii() else upright(word)


def name_parts(name: str) -> list[str]:
    """A name's stem and then its subscripts: E and max for Emax, or EC, 50 and 1 for EC50_1."""
    head, *rest = unicodedata.normalize("NFKC", name).split("_")
    if not (found := _SUBSCRIPTED.fullmatch(head) or _NUMBERED.fullmatch(head)) or "" in rest:
        return [upright(name)]
    stem, tail = found.groups()
    # A lower-case subscript is upright, so that the i of Ki is not taken for an index.
    subscripts = [upright(s) if len(s) == 1 and s.islower() else _letter(s) for s in (tail, *rest) if s]
    return [_letter(stem), *subscripts]
