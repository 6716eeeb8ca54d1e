"""From a user's source and options to the curves and what is asked of them, whether a table or raw plates."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from halfmax.calls.request import Request
from halfmax.errors import InputError
from halfmax.files import Curves, Table
from halfmax.inference.model import Model
from halfmax.plates.raw.normalise import Plates, are_labels, is_raw, joined_wells, plates_of
from halfmax.plates.raw.signals import plate_files
from halfmax.plates.raw.summary import counts
from halfmax.records.inputs import first_part, for_table
from halfmax.screen.analysis import Analysis


class Asked(NamedTuple):
    """`reading` and `fitting` are from `split_options`. `positive` and `ordered` go with a model that is a formula."""

    model: str | Model
    reading: Mapping[str, Any]
    fitting: Mapping[str, Any]
    request: Request = Request()
    positive: Sequence[str] = ()
    ordered: Sequence[str] = ()
    apart: Callable[[Table], list[str]] | None = None  # finds further columns that name the curves


class Opened(NamedTuple):
    source: object
    reading: Mapping[str, Any]
    analysis: Analysis
    curves: Curves
    plates: Plates | None

    @property
    def inputs(self) -> list[object]:
        """The files that no output may replace."""
        layout = self.reading.get("layout")
        return [*(plate_files(self.source, layout) if self.plates else [self.source]), layout]

    @property
    def warnings(self) -> list[str]:
        """Of the plates that did not pass, or are flagged."""
        return [f"Plates: {line.strip()}." for line in counts(self.plates.quality if self.plates else None)[1:]]

    def check_size(self, option: str, most_curves: int, most_points: int) -> None:
        sizes = (len(self.curves), most_curves, "curves"), (self.curves.dose.size, most_points, "points")
        for count, most, what in (size for size in sizes if size[0] > size[1]):
            raise InputError(
                f"`{option}` holds at most {most:,} {what}, not {count:,}. "
                "Fit them without it, and draw the curves that matter."
            )


def open_screen(source: object, asked: Asked) -> Opened:
    model, reading, fitting, request, positive, ordered, apart = asked
    controls = fitting.get("controls")
    if not is_raw(source, reading, controls):
        reading = {**reading, "apart": apart(first_part(source, reading))} if apart else reading
        model, reading = for_table(model, source, reading, fitting, positive, ordered)
        analysis = Analysis(model, fitting, request)
        return Opened(source, reading, analysis, analysis.read(source, reading), None)
    joined = joined_wells(source, reading, controls)
    reading = {**reading, "apart": apart(joined.table)} if apart else reading
    # Only a formula's inputs are looked for here, and the table has been opened already.
    in_table = {name: reading[name] for name in ("curve", "dose", "weights", "sigma") if name in reading}
    model, found = for_table(model, joined.table, in_table | {"response": joined.signal}, fitting, positive, ordered)
    plates = plates_of(joined, controls, {**reading, **found})
    analysis = Analysis(model, {**fitting, "controls": plates.controls} if are_labels(controls) else fitting, request)
    return Opened(source, reading, analysis, analysis.checked(plates.curves), plates)
