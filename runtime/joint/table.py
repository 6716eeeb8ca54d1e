"""Read a long table of subjects and streams."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files.layout import DOSE, RESPONSE
from halfmax.files.names import fold
from halfmax.files.table import Table, listed, read_table
from halfmax.inference.data import LARGEST
from halfmax.joint.compiled.job import Flags
from halfmax.joint.design import Design
from halfmax.joint.model import JointModel
from halfmax.kernel.contract import Array
from halfmax.solver.plan import Indices

_ALIASES = {
    "subject": ["id", "subject id", "subj", "usubjid", "patient", "animal"],
    "stream": ["dvid", "endpoint", "analyte"],
    "y": ["dv", *RESPONSE],
    "dose": ["amt", "amount"],
    "x": DOSE,
    "time": ["t"],
}


def _numbers(table: Table, column: str) -> Array:
    """A lone full stop is a missing value, as NONMEM and SAS write it."""
    cells = table.frame[column]
    if cells.dtype.is_numeric() and not np.isinf(values := np.asarray(cells.to_numpy(), float)).any():
        return values
    if cells.dtype == pl.String:
        table = replace(table, frame=table.frame.with_columns(cells.replace(".", None)))
    return table.numbers(column)


def _distinct(column: pl.Series) -> tuple[np.ndarray, Indices]:
    """The values by first appearance, and which of them each row has."""
    if column.dtype == pl.String:
        names = column.unique(maintain_order=True)
        return names.to_numpy(), column.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    cells = column.to_numpy()
    small = cells.dtype.kind in "iu" and cells.min() >= 0 and cells.max() < 4 * cells.size  # then nothing is sorted
    codes, rows = cells if small else np.unique(cells, return_inverse=True)[1], np.arange(cells.size)
    first = np.full(int(codes.max()) + 1, cells.size)
    np.minimum.at(first, codes, rows)
    places = (first[codes] == rows).nonzero()[0]
    first[codes[places]] = rows[: places.size]
    return cells[places], first[codes]


def _labels(table: Table, column: str, needed: Flags) -> tuple[np.ndarray, Indices]:
    cells = table.frame[column] if needed.all() else table.frame[column].filter(needed)
    cells = (
        cells.fill_nan(None) if cells.dtype.is_float() else cells if cells.dtype.is_integer() else cells.cast(pl.String)
    )
    if cells.null_count():
        index = np.flatnonzero(needed)[cells.is_null().arg_true()[0]]
        raise InputError(f"{table.name}, {table.place(column, index)} is empty. Fill it in on every row.")
    return _distinct(cells)


def _key(label: object) -> str:
    return (f"{label:g}" if isinstance(label, float) else str(label)).strip()


def _streams(table: Table, column: str, model: JointModel, labels: Mapping[str, object], observed: Flags) -> Indices:
    for name in labels:
        model.stream(name)
    exact = {_key(labels.get(name, name)): r for r, name in enumerate(model.streams)}
    if len(exact) < len(model.streams):
        raise InputError("Two streams have the same label. Give each its own in `streams`.")
    if table.frame[column].dtype == pl.String and not table.frame[column].null_count():
        codes = sum((r + 1) * (table.frame[column] == label).to_numpy() for label, r in exact.items())
        if np.all(codes):  # as they usually are, every label is spelt as expected
            return np.asarray(np.array(codes)[observed] - 1)
    known = {label.casefold(): r for label, r in exact.items()} | exact
    names, which = _labels(table, column, observed)
    found = [known.get(_key(name), known.get(_key(name).casefold(), -1)) for name in names]
    if -1 in found:
        raise InputError(
            f"{table.name}: the column {column!r} has {listed(list(map(_key, names)))}, and the model's streams are "
            f"{listed(list(exact))}. Match them with `streams`, as {model.streams[0]}=LABEL, or delete the other rows."
        )
    return np.array(found)[which]


def _single_doses(table: Table, column: str, subject: Indices, events: Array, names: np.ndarray) -> Array:
    """Each row's dose, from its subject's dosing record."""
    rows = np.flatnonzero(events == 1)
    time = table.find("time", None, _ALIASES["time"])
    late = rows[_numbers(table, time)[rows] != 0] if time else rows[:0]
    counts = np.bincount(subject[rows], minlength=len(names))
    if late.size or (counts != 1).any():
        name = names[int(subject[late[0]] if late.size else (counts != 1).argmax())]
        raise InputError(
            f"{table.name}: subject {name} does not have exactly one dosing record (evid 1), at time 0. "
            "A formula takes one dose a subject, with times counted from it."
        )
    doses = np.empty(len(names))
    doses[subject[rows]] = _numbers(table, column)[rows]
    return doses[subject]


def _check(table: Table, column: str, wrong: Flags, problem: str) -> None:
    if wrong.any():
        raise InputError(f"{table.name}, {table.place(column, int(wrong.argmax()))} {problem}.")


def read_design(
    model: JointModel,
    source: object,
    columns: Mapping[str, str] | None = None,
    streams: Mapping[str, object] | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    responses: bool = True,
) -> Design:
    """`columns` names those for subject, stream, y, weight and the inputs, where their headers do not tell.

    `streams` gives each stream's label in the table. Without `responses` the table is a plan, and needs no y.
    """
    columns, roles = columns or {}, ["subject", "stream", "y", *model.inputs, "weight"]
    for role in set(columns) - set(roles):
        raise unknown_name("role of a column", role, roles)
    expect = [*roles, *columns.values(), *(alias for role in roles for alias in _ALIASES.get(role, ()))]
    if isinstance(source, pl.DataFrame) and source.height and not source.to_series().null_count():
        # With no empty rows to drop, reading it as any other source would take longer than a small fit.
        table = Table(
            source, np.arange(1, source.height + 1), "The table", {c: c for c in source.columns}, {}, {}, decimal
        )
    else:
        table = read_table(source, sheet=sheet, decimal=decimal, encoding=encoding, expect=expect)

    def find(role: str, needed: bool) -> str:
        if role not in columns and role in table.headers:
            return role
        found = table.find(role, columns.get(role), _ALIASES.get(role, ()))
        if needed and found is None:
            raise table.error(f"Found no {role} column. Name it with `columns`, as {role}=NAME.")
        return found or ""

    for name in set(model.parameters) & set(table.columns) - set(model.per_subject):
        raise InputError(
            f"{name} is a column of the table and a parameter of the model. List it in `inputs`, or rename it."
        )
    everything = np.ones(len(table.rows), bool)
    key, label = find("subject", bool(model.per_subject)), find("stream", len(model.streams) > 1)
    names, subject = _labels(table, key, everything) if key else (np.array([1]), np.zeros(everything.size, np.int64))
    response = find("y", responses)
    y = _numbers(table, response) if responses else np.zeros(everything.size)
    flags = {
        fold(column): np.nan_to_num(_numbers(table, column))
        for column in table.columns
        if fold(column) in ("evid", "mdv")
    }
    weight = _numbers(table, find("weight", True)) if "weight" in columns else np.ones(y.size)
    records = np.logical_or.reduce([~everything, *(flag != 0 for flag in flags.values())])
    observed = ~records & ~np.isnan(y) & (weight != 0)
    if not observed.any():
        raise InputError(f"{table.name} has no observations. Fill in the column {response!r}.")
    _check(table, response, observed & (abs(y) > LARGEST), "is too large. Change its units")
    _check(
        table, columns.get("weight", ""), observed & ~(weight > 0), "must be a positive weight, or 0 to leave it out"
    )
    stream = np.zeros(y.size, np.int64)
    if label:
        stream[observed] = _streams(table, label, model, streams or {}, observed)

    inputs = []
    for name, domain in zip(model.inputs, model.spec.input_domains, strict=True):
        column = find(name, True)
        dosing = "evid" in flags and fold(column) in ("amt", "amount") and flags["evid"].any()
        x = _single_doses(table, column, subject, flags["evid"], names) if dosing else _numbers(table, column)
        if x.min() > 0 and x.max() <= LARGEST:
            inputs.append(x)
            continue
        read = observed & np.array([name in s.inputs for s in model.spec.streams])[stream]
        _check(table, column, read & ~(abs(x) <= LARGEST), f"is empty or too large. Each observation needs its {name}")
        _check(table, column, read & (x < 0) & (domain != "real"), f"is negative, and {name} cannot be")
        _check(table, column, read & (x == 0) & (domain == "positive"), "is 0, where this model has no value")
        inputs.append(np.nan_to_num(x))

    others = np.count_nonzero(records)
    empty = y.size - others - np.count_nonzero(observed)
    notes = [
        *table.notes,
        *[f"{others:,} rows with evid or mdv set are not observations."] * bool(others),
        *[f"{empty:,} rows have no response or weight 0."] * bool(empty),
    ]
    numbers = np.array([*inputs, y, weight])
    if others or empty:
        subject, stream, numbers = subject[observed], stream[observed], numbers[:, observed]
    design = Design.sorted(names, len(model.streams), subject, stream, numbers, tuple(notes))
    for r in np.flatnonzero(design.n == 0):
        raise InputError(f"{table.name} has no observations of {model.streams[r]}. Add them, or leave that stream out.")
    return design
