"""Pair the values that a user passes as the user means them: pandas objects by label, and a column as one curve.

pandas is never imported. Its objects are known by their attributes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from halfmax.errors import InputError

PER_PARAMETER = "fixed", "bounds", "start"  # the options that map parameters' names to values


def is_labelled(values: object) -> bool:
    return hasattr(values, "iloc")


def by_name(given: Any, what: str) -> Any:
    """An option that maps names to values, as a mapping. A Series is one too."""
    if given is None or isinstance(given, Mapping):
        return given
    if not (is_labelled(given) and given.ndim == 1 and all(isinstance(name, str) for name in given.index)):
        raise InputError(f"`{what}` must map parameters' names to values, as a dict does.")
    return dict(given.items())


def in_order_of(labels: Any, values: Any, what: str, axis: int = 0) -> Any:
    """`values` in the order of `labels`, if it has the same ones. With labels of its own, it is paired by position."""
    if labels is None or not is_labelled(values):
        return values
    own = values.axes[axis]
    if len(own) != len(labels) or own.equals(labels) or own.nlevels != labels.nlevels:
        return values
    shared = own.isin(labels)
    if shared.all() and own.is_unique:
        return values.take(own.get_indexer(labels), axis=axis)
    if shared.any() and not (_only_counts(own) or _only_counts(labels)):
        raise InputError(
            f"The index of {what} does not match that of the values that it goes with. Take both from the same rows, "
            "or pass .to_numpy() to pair them by position."
        )
    return values


def _only_counts(labels: Any) -> bool:
    return bool(labels.dtype.kind == "i" and (labels == np.arange(len(labels))).all())


def _shape(values: Any) -> tuple[int, ...]:
    """Without converting a long list, or failing on a ragged one."""
    if isinstance(values, list | tuple):
        return len(values), *(_shape(values[0]) if values else ())
    return getattr(values, "shape", ())


def _flat(values: Any, points: int) -> Any:
    """A column of this length as a row."""
    if points == 1 or _shape(values) != (points, 1):
        return values
    if is_labelled(values):
        return values.iloc[:, 0]
    if isinstance(values, list | tuple):
        return [row[0] for row in values] if all(_shape(row) == (1,) for row in values) else values
    return np.ma.asarray(values if isinstance(values, np.ndarray) else np.asarray(values))[:, 0]


def paired(y: Any, by_point: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The responses, and the inputs, weights and sigma by name, all in one order."""
    if all(own is None or (type(own) is np.ndarray and own.shape[1:] != (1,)) for own in (y, *by_point.values())):
        return y, by_point
    shape = _shape(y)
    if len(shape) == 2 and shape[1] == 1 and any(_shape(own) in (shape, shape[:1]) for own in by_point.values()):
        y = _flat(y, shape[0])
        shape = _shape(y)
    if len(shape) == 1:
        by_point = {name: _flat(own, shape[0]) for name, own in by_point.items()}
    leader = next(filter(is_labelled, (y, *by_point.values())), None)
    if leader is None:
        return y, by_point

    def ordered(name: str, own: Any) -> Any:
        # Beside a frame, whose columns may be named after the doses, an index of 0, 1, 2… says nothing.
        if not is_labelled(own) or (own.ndim < leader.ndim and _only_counts(own.index)):
            return own
        if own.ndim == leader.ndim == 2:
            own = in_order_of(leader.index, own, name)
        return in_order_of(leader.axes[-1], own, name, own.ndim - 1)

    return y, {name: ordered(name, own) for name, own in by_point.items()}


def by_subject(subjects: Any, given: Any, what: str) -> Any:
    """An option of a joint fit, with any Series that is labelled by subject in the order of `subjects`."""

    def ordered(value: Any) -> Any:
        if not is_labelled(value) or value.ndim > 1:
            return value
        labels, wanted = value.index.map(str), list(map(str, subjects))
        return value.iloc[labels.get_indexer(wanted)] if sorted(labels) == sorted(wanted) else value

    given = by_name(given, what)
    return given and {name: ordered(value) for name, value in given.items()}


def by_curve(y: Any, given: Any, what: str) -> Any:
    """`fixed`, `bounds` or `start`, with any Series of a value a curve in the order of the rows of `y`."""
    given = by_name(given, what)
    if not given or not is_labelled(y) or y.ndim == 1:
        return given

    def ordered(value: Any) -> Any:
        is_pair = what == "bounds" and isinstance(value, tuple | list)
        return [in_order_of(y.index, end, what) for end in value] if is_pair else in_order_of(y.index, value, what)

    return {name: ordered(value) for name, value in given.items()}
