"""A formula as it applies to one table, whose columns decide which of its names are inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

from halfmax.files.curves import curve_parts
from halfmax.files.inputs import may_be_wide, named_columns
from halfmax.files.names import RESPONSE
from halfmax.files.table import Table, as_list, listed
from halfmax.inference.model import Model, as_model, is_formula
from halfmax.notation import has_states, variables
from halfmax.pairing import PER_PARAMETER

_NO_DOSE = 'The formula has no x. Call the dose x, as in "A*(1 - exp(-k*x))", or by the name of its column.'
_OPENING = "curve", "dose", "response", "ignore", "sheet", "decimal", "encoding"


def first_part(source: object, reading: Mapping[str, Any]) -> Table:
    """Enough of a table to tell what its columns hold."""
    return next(curve_parts(source, **{name: reading[name] for name in _OPENING if name in reading}))


def for_table(
    model: str | Model,
    source: object,
    reading: Mapping[str, Any],
    fitting: Mapping[str, Any],
    positive: Sequence[str] = (),
    ordered: Sequence[str] = (),
) -> tuple[Model, dict[str, Any]]:
    """The model, whose first input is the dose, and the options that read its inputs.

    A name that `fitting` holds, bounds or starts, or that is `ordered`, stays a parameter.
    """
    if isinstance(model, str) and has_states(model):
        model = Model(model, positive, ordered=ordered)
    if isinstance(model, str) and is_formula(model):
        fields: dict[str, Any] = {"formula": model, "inputs": (), "positive": positive, "ordered": ordered}
    elif isinstance((model := as_model(model)).origin, dict):
        fields = model.origin
    elif len(model.inputs) > 1:
        fields = {"formula": " ".join(model.inputs), "inputs": model.inputs, "ordered": ()}
    else:
        return model, dict(reading)
    table = first_part(source, reading)
    if fields.get("states") and not reading.get("dose") and (times := table.matching(["time", "t"])):
        reading = {**reading, "dose": times[0]}
    held = {
        *variables(" + ".join(fields["ordered"])),
        *(name for option in PER_PARAMETER for name in fitting.get(option) or ()),
    }
    written = (*model.inputs, *model.parameters) if isinstance(model, Model) else variables(fields["formula"])
    names = [name for name in written if name in fields["inputs"] or name not in held]
    dose, columns = _inputs(table, names, fields["inputs"], reading)
    reading = {**reading, **({"dose": columns.pop(dose)} if dose in columns else {}), "inputs": columns}
    if isinstance(model, Model) and model.inputs == (dose, *columns):
        return model, reading
    if isinstance(model, Model) and model.built_in:
        raise table.error(f"In {model.name} the dose is x. Leave the column of {dose} out of `dose`.")
    domains = {key: [name for name in fields.get(key, ()) if name not in columns] for key in ("positive", "fractions")}
    fields = {**fields, **domains, "inputs": (dose, *columns)}
    return Model(**fields), reading


def _inputs(
    table: Table, names: list[str], declared: Sequence[str], reading: Mapping[str, Any]
) -> tuple[str, dict[str, str]]:
    """The dose's name, and by name the columns. The dose has none if it is to be found as usual."""
    response = as_list(reading.get("response"))
    others = [*response, *filter(None, map(reading.get, ("weights", "sigma")))]
    others += [reading["trials"]] if isinstance(reading.get("trials"), str) else []
    taken = [column for name in others for column in table.called(name)] + table.matching(RESPONSE) * (not response)
    columns = named_columns(table, [name for name in names if name != "x" or len(declared) > 1], taken)
    chosen = table.column("dose", reading["dose"]) if reading.get("dose") else None
    is_wide = may_be_wide(table, reading.get("layout"), response)

    possible = list(declared) or (["x"] if "x" in names else names)
    at_chosen = [name for name in possible if chosen and columns.get(name) == chosen]
    dose = next(iter(at_chosen or declared or (name for name in ("x", "X") if name in names)), None)
    is_inferred = dose is None
    if dose is None:
        if chosen or not columns:
            raise table.error(_NO_DOSE)
        by_place = sorted(columns, key=lambda name: table.columns.index(columns[name]))
        dose = by_place[0] if is_wide else max(by_place, key=lambda name: len(set(table.sample(columns[name]))))
    if chosen:
        columns.pop(dose, None)
    for name in (name for name in declared if name != dose and name not in columns):
        raise table.error(f"The model has the input {name}, but no column of numbers has that name. Rename one.")
    curves = [
        name for name in columns if is_wide and name not in (dose, *declared) and table.holds_readings(columns[name])
    ]
    if curves and is_inferred:
        raise table.error(
            f"{listed(curves)} may be inputs or curves. Name the `response`, or name the `dose` for curves."
        )
    return dose, {name: column for name, column in columns.items() if name not in curves}
