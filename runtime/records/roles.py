"""Decide what each column of a table of subjects and streams is for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files.censoring import censoring_columns, with_owners
from halfmax.files.dosing import ITEMS, Dosing, find_dosing
from halfmax.files.exclusions import Exclusion, find_exclusions
from halfmax.files.inputs import named_columns
from halfmax.files.names import DOSE, RESPONSE
from halfmax.files.quantal import check_not_inputs, count_columns, find_counting, planned_counting
from halfmax.files.responses import RESPONSE_OPTIONS, Responses, Stated
from halfmax.files.table import Table, as_list, listed
from halfmax.files.units import unit_columns, unit_owners
from halfmax.joint.model import JointModel

ALIASES = {
    "subject": ["id", "subject id", "subj", "usubjid", "patient", "animal"],
    "stream": ["dvid", "endpoint", "analyte"],
    "y": RESPONSE,
    "dose": ["amt", "amount"],
    "x": DOSE,
    "time": ["t"],
}


class Roles(NamedTuple):
    """Columns, with "" for one that the table does without."""

    subject: str
    stream: str
    y: str
    weight: str
    inputs: dict[str, str]  # by name, in the model's order
    units: dict[str, str]  # by the column whose unit each holds
    exclusions: list[Exclusion]
    dosing: Dosing
    kind: Responses

    @property
    def used(self) -> set[str]:
        named = chain(self.inputs.values(), self.units.values(), self.dosing.items.values(), self.kind.columns)
        return {self.subject, self.stream, self.y, self.weight, *named, *(own.column for own in self.exclusions)}


def with_one_subject(table: Table, columns: Mapping[str, str | Sequence[str]]) -> tuple[Table, dict[str, str]]:
    """Several columns may name a subject together, as a list or with commas between. They become one."""
    named = {}
    for role, given in columns.items():
        names = as_list(given)
        if role == "subject" and len(names) == 1 and not table.called(names[0]):
            names = [name.strip() for name in names[0].split(",")]
        if len(names) != 1 and (role != "subject" or not names):
            raise InputError(f"In `columns`, give one column for {role}.")
        named[role] = " / ".join(names)
        if len(names) > 1:
            parts = [pl.lit(table.text(table.column(role, name))) for name in names]
            frame = table.frame.with_columns(pl.concat_str(parts, separator=" / ").alias(named[role]))
            table = replace(table, frame=frame, headers={**table.headers, named[role]: named[role]})
    return table, named


def expected_names(model: JointModel, columns: Mapping[str, str | Sequence[str]]) -> list[str]:
    roles = ["subject", "stream", "y", *model.inputs]
    return [
        *roles,
        *chain(*map(as_list, columns.values())),
        *(alias for role in roles for alias in ALIASES.get(role, ())),
    ]


def find_roles(
    table: Table,
    model: JointModel,
    columns: Mapping[str, str],
    held: Collection[str],
    exclude: Sequence[str],
    stated: Stated,
    *,
    responses: bool,
) -> tuple[JointModel, Roles]:
    """In the model that comes back, a shared parameter that is a column and is not `held` has become an input."""
    dynamics = model.spec.dynamics
    needs = {"subject": bool(model.per_subject) and not dynamics, "stream": len(model.streams) > 1, "y": responses}
    stated = stated._replace(**{role: columns[role] for role in RESPONSE_OPTIONS if role in columns})  # type: ignore[arg-type]
    asked, counts = stated.asked(table), list[str]()
    if responses and "y" not in columns and not table.matching(RESPONSE):
        counts = count_columns(table, table.columns, asked)
        columns = {**columns, "y": counts[0]} if len(counts) == 1 else columns
    if dynamics and needs["stream"] and "stream" not in columns and not table.matching(["stream", *ALIASES["stream"]]):
        raise table.error(
            f"The model observes {listed(model.streams)}, but no column says which each row is. Name one with "
            "`columns`, as stream=NAME, or write := for what is only defined."
        )
    subject, stream, y = (_find(table, columns, role, needed) for role, needed in needs.items())
    weight = _find(table, columns, "weight", True) if "weight" in columns else ""
    inputs = {name: _find(table, columns, name, True) for name in model.inputs}
    kept = {*model.per_subject, *held, *(model.origin["ordered"] if isinstance(model.origin, dict) else ())}
    taken = subject, stream, y, weight, *stated.columns(table)
    inputs |= named_columns(table, [name for name in model.parameters if name not in kept], {*taken, *inputs.values()})
    model = _with_inputs(model, [name for name in inputs if name not in model.inputs])
    known = [*needs, *model.inputs, "weight", *RESPONSE_OPTIONS, *((*ITEMS, "dose") if dynamics else ())]
    for role in set(columns) - set(known):
        raise unknown_name("role of a column", role, known)

    free = [column for column in table.columns if column not in taken]
    unused = [column for column in free if column not in inputs.values()]
    dosing = find_dosing(table, free, y, columns if dynamics and dynamics.takes_doses else None)
    owners = {
        column: column for column in (*inputs.values(), y, dosing.amount if dynamics else None) if column is not None
    }
    units = unit_owners(table, unit_columns(table, unused), owners, doses_first=False)
    marks = find_exclusions(table, unused, exclude)
    spare = [column for column in unused if column not in {own.column for own in marks}]
    censoring = censoring_columns(table, spare, stated.loq, stated.uloq)
    if responses:
        censoring, mixed = with_owners(table, censoring, [y]), len(model.streams) > 1
        counting = find_counting(table, [y], spare, asked, by_header=bool(counts), mixed=mixed)
        check_not_inputs(table, y, inputs.values(), counting)
    else:
        counting = planned_counting(table, spare, asked)
    if weight:  # it may be in the response's unit, or in none
        units.pop(y, None)
    return model, Roles(
        subject, stream, y, weight, inputs, units, marks, dosing, Responses(censoring, counting, stated.noises)
    )


def _find(table: Table, columns: Mapping[str, str], role: str, needed: bool) -> str:
    if role not in columns and role in table.headers:
        return role
    try:
        found = table.find(role, columns.get(role), ALIASES.get(role, ()))
    except InputError as error:
        raise InputError(str(error).replace(f"with `{role}`", f"with `columns`, as {role}=NAME")) from None
    if needed and found is None:
        raise table.error(f"Found no {role} column. Name it with `columns`, as {role}=NAME.")
    return found or ""


def _with_inputs(model: JointModel, names: list[str]) -> JointModel:
    if not names:
        return model
    if isinstance(model.origin, str):
        raise InputError(
            f"{names[0]} is a column of the table and a parameter of {model.name}. To fit it, dismiss the column with "
            "`ignore`. To read it, write the model's formulas out."
        )
    domains = {key: tuple(n for n in model.origin[key] if n not in names) for key in ("positive", "fractions")}
    return JointModel.from_origin(model.origin | domains | {"inputs": (*model.inputs, *names)}, model.per_subject)
