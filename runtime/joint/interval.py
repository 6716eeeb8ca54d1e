"""An `Interval` of a joint fit."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from halfmax.inference.crossing import Kind
from halfmax.inference.interval import Interval
from halfmax.inference.wording import with_notes
from halfmax.kernel.contract import Array

_END_PHRASES = {
    Kind.open: "no {} limit: the data do not rule out {} values",
    Kind.bound: "the {} end is your bound, not a limit set by the data",
    Kind.unresolved: "the {} end could not be found",
}


class Shape(NamedTuple):
    """Stands in for a curve's solution in an `Interval`."""

    single: bool
    by_name: Callable[[Array], dict[str, Any]]
    why_unresolved: str

    def out(self, array: Any) -> Any:
        return array if not self.single else array[0] if array.dtype == object else array[0].item()


class JointInterval(Interval):
    """Fields are numbers for a shared parameter, and arrays over the subjects for their own."""

    call = unit = None

    @cached_property
    def reason(self) -> Any:
        shape: Any = self._solution

        def sentence(*kinds: Kind) -> str:
            if kinds == (Kind.unresolved, Kind.unresolved) and shape.why_unresolved:
                return str(shape.why_unresolved)
            if kinds == (Kind.open, Kind.open):
                return "no limit on either side: the data do not determine it"
            sides = zip(kinds, (("lower", "smaller"), ("upper", "larger")), strict=True)
            return "; ".join(_END_PHRASES[kind].format(*words) for kind, words in sides if kind in _END_PHRASES)

        reasons = np.array([[sentence(low, high) for high in Kind] for low in Kind], object)[tuple(self.span.kinds)]
        return shape.out(with_notes(self.span.notes(), reasons) if self.span.notes else reasons)
