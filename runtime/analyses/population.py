"""`halfmax.fit_population`: from a table of subjects, or of curves, to its question."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from halfmax.analyses import group_data
from halfmax.errors import InputError
from halfmax.files.runs import PLATES, RUNS, run_columns
from halfmax.files.table import Columns, as_list, listed
from halfmax.inference.data import Bounds
from halfmax.inference.model import Model
from halfmax.joint.model import JointModel, Names, as_joint_model, as_names, is_joint
from halfmax.joint.noise import Noise
from halfmax.pairing import by_name
from halfmax.population.posing import omega_of
from halfmax.population.variation import Random, blocks_of
from halfmax.records.covariates import covariates_in
from halfmax.records.inputs import first_part
from halfmax.records.roles import ALIASES
from halfmax.results.population_fit import PopulationFit
from halfmax.results.question import Question, ask


def _of_subjects(
    model: JointModel, data: object, subject: Columns, reading: dict[str, Any], **options: Any
) -> Question:
    if subject:
        reading = reading | {"columns": {**(reading.get("columns") or {}), "subject": subject}}
    return ask(JointModel.from_origin(model.origin, ()), data, reading, **options)


def _covariates(table: group_data.GroupTable, data: object, reading: dict[str, Any]) -> dict[str, np.ndarray]:
    """From the first part of a long table."""
    part, keys = first_part(data, reading), table.curves.keys
    if not set(keys.columns) <= set(part.columns):
        return {}
    known = keys.cast(pl.String).with_row_index("subject_")
    labels = pl.DataFrame([part.text(column) for column in keys.columns])
    subject = labels.join(known, keys.columns, "left", maintain_order="left")["subject_"].cast(pl.Int64).fill_null(-1)
    used = table.curves.dose_name, table.curves.response_name
    columns = [own for own in part.columns if not any(own in part.called(name) for name in used)]
    columns = [own for own in columns if own not in keys.columns or keys[own].n_unique() < keys.height]
    return covariates_in(part, columns, subject.to_numpy(), keys.height)


def _of_curves(model: str | Model, data: object, subject: Columns, reading: dict[str, Any], **options: Any) -> Question:
    common = group_data.curve_options(*(options.pop(name) for name in ("fixed", "bounds", "sigma", "noise", "threads")))
    held = [*(name for block in options["random"] for name in block), *(by_name(options["start"], "start") or ())]
    tiers = [["subject", *ALIASES["subject"]], RUNS + PLATES]
    found = [] if subject else run_columns(first_part(data, reading), None, tiers, reading.get("dose"))
    weights = reading.pop("weights", None)
    if weights and weights.replace(" ", "").startswith("1/"):
        raise InputError(f"The weights {weights} would bias a population. Set `noise` to proportional or combined.")
    try:
        table = group_data.read_groups(
            model, data, common, reading, group=subject, weights=weights, parameters=held, also=found
        )
    except InputError as error:
        raise InputError(str(error).replace("`group`", "`subject`").replace("the groups", "the subjects")) from None
    keys = table.curves.keys
    if found and keys.n_unique(found) < keys.height:
        others = [own for own in keys.columns if own not in found]
        raise InputError(
            f"Each {listed(found)} has several curves, which differ in {listed(others)}. Fit each of those on its own, "
            "or name the columns that make one subject with `subject`."
        )
    table = replace(table, names=group_data.joined_names(keys.select(found or as_list(keys.columns))))
    groups = table.pooled()
    notes = tuple(note.replace("`group`", "`subject`") for note in groups.design.notes)
    design = replace(groups.design, notes=notes, covariates=_covariates(table, data, reading))
    joint, count = group_data.joint_model(groups.model, ()), len(design.subjects)
    hints = np.broadcast_to(groups.pooled_values, (1, count, len(joint.parameters)))
    return group_data.question_of(replace(groups, design=design), joint, hints, **options)


def _check_covariates_are_numbers(question: Question) -> None:
    """Otherwise one would be fitted as a parameter."""
    texts = {name.casefold(): name for name, own in (question.design.covariates or {}).items() if own.dtype == object}
    kept = {*(question.options["fixed"] or ()), *(name for block in question.options["random"] for name in block)}
    for name in (name for name in question.model.parameters if name.casefold() in texts and name not in kept):
        raise InputError(
            f"The formula has {name}, but the column {texts[name.casefold()]!r} holds words. Write them as 0 and 1, or "
            f"to fit {name} as a parameter, dismiss the column with `ignore`."
        )


def fit_population(
    model: str | Model | JointModel,
    data: object,
    random: Random | None = None,
    *,
    subject: Columns = None,
    noise: Noise = None,
    fixed: Mapping[str, ArrayLike] | None = None,
    bounds: Bounds | None = None,
    sigma: Mapping[str, float] | float | None = None,
    start: Mapping[str, ArrayLike] | None = None,
    first: Names | None = None,
    threads: int | None = None,
    **reading: Any,
) -> PopulationFit:
    """Fit a mixed-effects model by maximum marginal likelihood.

    model: a curve's model or a joint one, or the name or text of either. Covariates are names in its formulas.
    random: the parameters that vary among the subjects, by default a joint model's `per_subject`. Those in an inner
        list, or with + between them, are correlated.
    subject: the column or columns that name the subjects, runs or plates, where their headers do not tell.
    fixed, bounds, start: of typical values. `fixed` may also hold an omega, as in {"omega[ka]": 0.5}.
    first: the streams of a first stage, whose population is then held while the rest is fitted.
    reading: as for `fit_joint` with a joint model, and as for `fit_groups` with a curve's.
    """
    if not isinstance(model, str | Model | JointModel):
        raise InputError(
            f"The model must be a name, a formula, an hm.Model or an hm.JointModel, not {type(model).__name__}."
        )
    joint = (
        as_joint_model(model) if isinstance(model, JointModel) or (isinstance(model, str) and is_joint(model)) else None
    )
    given = dict(by_name(fixed, "fixed") or {})
    options = {
        "random": blocks_of((joint.per_subject if joint else ()) if random is None else random),
        "omegas": {name: given.pop(key) for key in list(given) if (name := omega_of(key))},
        "first": None if first is None else as_names(first),
        **{"fixed": given, "bounds": bounds, "sigma": sigma, "noise": noise, "start": start, "threads": threads},
    }
    if joint:
        question = _of_subjects(joint, data, subject, reading, **options)
    else:
        assert not isinstance(model, JointModel)
        question = _of_curves(model, data, subject, reading, **options)
    _check_covariates_are_numbers(question)
    return PopulationFit(question)
