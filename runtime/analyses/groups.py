"""Curves that share parameters: joint fits with one stream, and a subject a curve."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from halfmax.analyses.across import Lifted, lifted, names_groups
from halfmax.analyses.group_data import curve_options, index_of, joint_model, question_of, read_groups
from halfmax.errors import InputError
from halfmax.inference.data import Bounds
from halfmax.inference.model import Model
from halfmax.joint.model import Names, as_names
from halfmax.kernel.contract import Array
from halfmax.lazy import cached_property
from halfmax.pairing import by_name, by_subject
from halfmax.results.joint_fit import JointFit

_HINTING_GROUPS = 8
_MOST_TABLED = 100  # a table profiles every parameter of each group


class GroupFit(JointFit):
    """A group's own parameters are arrays, in the order of `groups`. Nothing is by stream, so `sigma` is a number."""

    _noun, _strategy, _most_tabled = "group", "shared", _MOST_TABLED

    @property
    def groups(self) -> list[Any]:
        return self.subjects

    def _of_streams(self, values: list[Any]) -> Any:
        return values[0]

    @property
    def goodness(self) -> Any:
        return self._goodness[self.model.streams[0]]

    def _of_one_group(self, name: str, subject: object) -> tuple[JointFit, str, object]:
        if not names_groups(name):
            return self, name, subject
        if subject is not None:
            raise InputError(f"{name} names its groups itself. Leave out `subject`.")
        if name not in self._lifted:
            self._lifted[name] = lifted(self, name, partial(index_of, self.groups, "group"))
        return self._lifted[name]

    @cached_property
    def _lifted(self) -> dict[str, Lifted]:
        return {}

    def predict(self, x: Any = None, stream: str | None = None, doses: object = None) -> Array:
        """Each group's response at a dose, or (groups, k) at k doses."""
        mean = super().predict(x, stream, doses)
        return 10**mean if self.question.options["log_response"] else mean


def fit_groups(
    model: str | Model,
    data: object,
    shared: Names,
    *,
    group: Any = None,
    fixed: Mapping[str, ArrayLike] | None = None,
    bounds: Bounds | None = None,
    sigma: float | None = None,
    weights: str | None = None,
    noise: str | None = None,
    start: Mapping[str, ArrayLike] | None = None,
    correct_bias: bool = True,
    threads: int | None = None,
    **reading: Any,
) -> GroupFit:
    """Fit a curve to each group, with the parameters `shared` the same for all and one noise.

    data: a table of curves, as for `fit_table`. `group` names the columns that tell them apart.
    weights: a column of inverse variances, or a rule such as "1/y^2".
    noise: a noise model's name, as for `fit`. Counts with totals are binomial by default.
    reading: `dose`, `response`, `trials`, `loq`, `uloq`, `exclude`, `ignore`, `log_dose`, `layout`, `sheet`, `decimal`
        and `encoding`.
    """
    options, shared = curve_options(fixed, bounds, sigma, noise, threads), as_names(shared)
    held = [*shared, *(by_name(start, "start") or ())]
    groups = read_groups(model, data, options, reading, group=group, weights=weights, parameters=held).fitted()
    curve = groups.model
    common = np.isin(np.arange(len(curve.parameters)), [curve.index(name) for name in shared])
    common |= [name in (options["fixed"] or ()) for name in curve.parameters]
    joint = joint_model(curve, np.array(curve.parameters)[~common].tolist())
    donors = [groups.pooled_values, *groups.values[:_HINTING_GROUPS]]
    pooled = np.broadcast_to(groups.pooled_values, groups.values.shape)
    hints = np.array([pooled, *(np.where(common, donor, groups.finite_values) for donor in donors)])
    start = by_subject(groups.design.subjects, start, "start")
    return GroupFit(question_of(groups, joint, hints, start=start, correct_bias=correct_bias))
