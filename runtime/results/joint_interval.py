"""An `Interval` of a joint fit."""

import numpy as np

from halfmax.inference.spans import Span
from halfmax.inference.status import Kind
from halfmax.present.wording import with_notes

_END_PHRASES = {
    Kind.open: "no {} limit: the data do not rule out {} values",
    Kind.bound: "the {} end is your bound, not a limit set by the data",
    Kind.unresolved: "the {} end could not be found",
}


def joint_reasons(span: Span, why_unresolved: str) -> np.ndarray:
    def sentence(*kinds: Kind) -> str:
        if kinds == (Kind.unresolved, Kind.unresolved) and why_unresolved:
            return why_unresolved
        if kinds == (Kind.open, Kind.open):
            return "no limit on either side: the data do not determine it"
        sides = zip(kinds, (("lower", "smaller"), ("upper", "larger")), strict=True)
        return "; ".join(_END_PHRASES[kind].format(*words) for kind, words in sides if kind in _END_PHRASES)

    reasons = np.array([[sentence(low, high) for high in Kind] for low in Kind], object)[tuple(span.kinds)]
    return with_notes(span.notes(), reasons) if span.notes else reasons
