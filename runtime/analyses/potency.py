"""`halfmax.relative_potency`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from halfmax.analyses.combined import COMBINATIONS, CombinedPotency
from halfmax.analyses.criteria import limits_of, margins_of
from halfmax.analyses.group_data import GroupTable, curve_options, index_of, read_groups
from halfmax.analyses.judged import Potency, Rules, judge_run
from halfmax.errors import InputError, unknown_name
from halfmax.files.accounting import DILUTION
from halfmax.files.keys import distinct
from halfmax.files.names import words
from halfmax.files.runs import OCCASIONS, run_columns
from halfmax.files.table import Columns
from halfmax.inference.cutoff import check_level
from halfmax.inference.data import Bounds
from halfmax.inference.model import Model
from halfmax.records.inputs import first_part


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


def _each_run_has_every_group(table: GroupTable) -> bool:
    """Otherwise a date may only say when a sample was made, or a row written."""
    return table.runs is not None and len(table.names) == table.names.n_unique() * table.runs.n_unique()


def _by_strength(table: GroupTable) -> GroupTable:
    """A higher dilution is a lower dose."""
    curves, dosed = table.curves, table.curves.dose > 0
    if not (any(map(DILUTION.fullmatch, words(curves.dose_name))) and (curves.dose[dosed] >= 1).all()):
        return table
    dose, name = np.divide(1, curves.dose, out=curves.dose.copy(), where=dosed), f"1/{curves.dose_name}"
    notes = *curves.notes, f"The dose is taken as {name}."
    return replace(table, curves=replace(curves, dose=dose, dose_name=name, notes=notes))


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
    options = curve_options(fixed, bounds, sigma, noise, threads)
    rules = Rules(reference, level, margins_of(margins, options["fixed"] or ()), limits_of(suitability, "suitability"))
    read = partial(read_groups, model, data, options, reading, group=group, weights=weights)
    table = read(run=run)
    if (
        run is None
        and table.runs is None
        and (dates := run_columns(first_part(data, reading), None, [OCCASIONS], group))
    ):
        table = dated if _each_run_has_every_group(dated := read(run=dates)) else table
    table = _by_strength(table)
    return judge_run(table, rules) if table.runs is None else _each_run(table, rules, combine)
