"""Number a table's subjects and streams."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files.numbers import Flags, Indices
from halfmax.files.table import Table, listed
from halfmax.joint.model import JointModel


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


def labels_in(table: Table, column: str, needed: Flags) -> tuple[np.ndarray, Indices]:
    cells = table.frame[column] if needed.all() else table.frame[column].filter(needed)
    cells = (
        cells.fill_nan(None) if cells.dtype.is_float() else cells if cells.dtype.is_integer() else cells.cast(pl.String)
    )
    if cells.null_count():
        index = np.flatnonzero(needed)[cells.is_null().arg_true()[0]]
        raise InputError(f"{table.where(column, index)} is empty. Fill it in on every row.")
    return _distinct(cells)


def _key(label: object) -> str:
    return (f"{label:g}" if isinstance(label, float) else str(label)).strip()


def streams_in(table: Table, column: str, model: JointModel, labels: Mapping[str, object], observed: Flags) -> Indices:
    for name in labels:
        model.stream(name)
    exact = {_key(labels.get(name, name)): r for r, name in enumerate(model.streams)}
    if len(exact) < len(model.streams):
        raise InputError("Two streams have the same label. Give each its own in `streams`.")
    if table.frame[column].dtype == pl.String:
        codes = np.array(sum((r + 1) * table.frame[column].eq_missing(label).to_numpy() for label, r in exact.items()))
        if codes[observed].all():  # as they usually are, every label is spelt as expected
            return np.asarray(codes[observed] - 1)
    known = {label.casefold(): r for label, r in exact.items()} | exact
    names, which = labels_in(table, column, observed)
    found = [known.get(_key(name), known.get(_key(name).casefold(), -1)) for name in names]
    if -1 in found:
        raise InputError(
            f"{table.name}: the column {column!r} has {listed(list(map(_key, names)))}, and the model's streams are "
            f"{listed(list(exact))}. Match them with `streams`, as {model.streams[0]}=LABEL, or delete the other rows."
        )
    return np.array(found)[which]
