"""`halfmax.relative_potency`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from halfmax.analyses.combined import COMBINATIONS, CombinedPotency
from halfmax.analyses.criteria import limits_of, margins_of
from halfmax.analyses.group_data import GroupTable, curve_options, index_of, read_groups
from halfmax.analyses.judged import Potency, Rules, judge_run
from halfmax.errors import InputError, unknown_name
from halfmax.files.keys import distinct
from halfmax.files.table import Columns
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import Bounds
from halfmax.inference.model import Model


def _each_run(table: GroupTable, rules: Rules, combine: str) -> CombinedPotency:
    assert table.runs is not None
    if table.runs.null_count():
        raise InputError("Some rows name no run. Fill its name down to every row.")
    groups, (names, which) = table.names.unique(maintain_order=True).to_list(), distinct(table.runs.to_frame())
    reference = groups[index_of(groups, "reference", rules.reference)]
    runs, lost = dict[Any, Potency](), dict[Any, str]()
    rows = np.split(np.argsort(which, kind="stable"), np.bincount(which).cumsum()[:-1])
    for run, own in zip(names.to_series(), map(table.take, rows), strict=True):
        try:
            if reference not in own.names:
                raise InputError(f"It has no {reference}. To pool the runs, dismiss their column with `ignore`.")
            runs[run] = judge_run(own, rules._replace(reference=reference))
        except InputError as error:
            lost[run] = str(error)
    for run, cause in lost.items() if not runs else ():
        raise InputError(f"No run can be fitted. The first is {run}. {cause}")
    return CombinedPotency(runs, lost, groups, reference, rules.level, combine, table.curves.notes)


def relative_potency(
    model: str | Model,
    data: object,
    reference: object,
    *,
    margins: Bounds | None = None,
    suitability: Bounds | None = None,
    group: Columns = None,
    run: Columns = None,
    combine: str = "unweighted",
    fixed: Mapping[str, float] | None = None,
    bounds: Bounds | None = None,
    sigma: float | None = None,
    weights: str | None = None,
    noise: str | None = None,
    level: float = 0.95,
    threads: int | None = None,
    **reading: Any,
) -> Potency | CombinedPotency:
    """Fit each sample as the reference's curve at a multiple of the dose, if it is parallel to that.

    With "semi-log" it is the parallel-line assay, and with "linear" the slope-ratio assay.
    margins: for tests of equivalence, such as {"B": (0.8, 1.25)}. Limits about 1 are for the ratio of a sample's
        parameter or expression to the reference's, and limits about 0 for the difference. Without, an F test decides.
    suitability: limits for the reference's own curve, on a parameter, an expression, "r2", "sigma" or "lack_of_fit_p".
        "potency[QC]" limits that of a control sample.
    run: the columns that name the plates or runs, if they are not called so. Each is fitted for itself, and the result
        is then their combination: "unweighted" or "weighted", as `combine` says.
    The other arguments are those of `fit_groups`.
    """
    check_level(level)
    if combine not in COMBINATIONS:
        raise unknown_name("way to `combine`", combine, COMBINATIONS)
    rules = Rules(reference, level, margins_of(margins), limits_of(suitability, "suitability"))
    options = curve_options(fixed, bounds, sigma, noise, threads)
    table = read_groups(model, data, options, reading, group=group, weights=weights, run=run)
    return judge_run(table, rules) if table.runs is None else _each_run(table, rules, combine)
