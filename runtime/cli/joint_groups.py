"""`halfmax groups` and `halfmax potency`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from halfmax.cli import options, showing
from halfmax.cli.joint import Points, Uncorrected
from halfmax.cli.options import option
from halfmax.cli.progress import explaining_compilation

Group = Annotated[list[str] | None, option("Table", "--group", "COLUMN", "Names the groups. Repeat for several.")]
Shared = Annotated[
    list[str] | None, option("Model", "--shared", "P,Q", "The parameters that are the same in every group.")
]
Reference = Annotated[str, option("Model", "--reference", "NAME", "The group whose potency is 1.")]
Intervals = Annotated[
    list[str] | None, option("Results", "--interval", "EXPRESSION", 'Such as EC90 or "C[A375]/C[SW620]". Repeatable.')
]
Margin = Annotated[
    list[str] | None,
    option("Model", "--margin", "P=LO:HI", "For a sample's ratio to, or difference from, the reference's P."),
]
Suitability = Annotated[
    list[str] | None,
    option("Model", "--suitability", "P=LO:HI", "Limits for the reference's P, r2 or sigma, or potency[QC]."),
]
Combine = Annotated[str, option("Results", "--combine", "HOW", "The runs' mean: unweighted or weighted.")]
Checks = Annotated[Path | None, option("Results", "--checks", "FILE", "Also write each criterion and its result.")]
Sigma = Annotated[float | None, option("Model", "--sigma", "S", "The noise, if it is known.")]


def _arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    from halfmax.files.curves import TABLE_OPTIONS
    from halfmax.files.responses import RESPONSE_OPTIONS

    reading = {name: given[name] or None for name in (*TABLE_OPTIONS, "weights", "dose_unit")}
    reading |= {name: options.parse_sigma(given[name]) for name in RESPONSE_OPTIONS}
    fitting = {"fixed": options.parse_values("--fix", given["fix"]), "bounds": options.parse_bounds(given["bound"])}
    held = fitting | {
        "start": [*options.parse_values("--start", given.get("start")), *options.names(given.get("shared"))]
    }
    model, read = options.table_model(given, given["file"], reading | {"curve": given["group"]}, held)
    plain = {"group": given["group"] or None, **{name: given[name] for name in ("sigma", "noise", "threads")}}
    return {"model": model, "data": given["file"], **reading, "dose": read["dose"], **fitting, **plain}


def groups(
    file: options.File,
    shared: Shared = None,
    model: options.ModelText = "4pl",
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    start: options.Start = None,
    sigma: Sigma = None,
    weights: options.Weights = None,
    noise: options.Noise = None,
    no_correct_bias: Uncorrected = False,
    interval: Intervals = None,
    level: options.Level = 0.95,
    out: options.Out = None,
    points: Points = None,
    report: options.Report = None,
    group: Group = None,
    dose: options.Dose = None,
    response: options.Response = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    log_dose: options.LogDose = False,
    dose_unit: options.DoseUnit = None,
    layout: options.Layout = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
) -> None:
    """Fit a curve to each group, with some parameters shared by all."""
    given = dict(locals())
    import halfmax as hm
    from halfmax.present.joint import frame, noise_notes, quantity_lines

    showing.check_files(given, "out", "points")
    arguments: dict[str, Any] = _arguments(given) | {
        "start": options.parse_values("--start", start),
        "correct_bias": not no_correct_bias,
    }
    with explaining_compilation():
        fit = hm.fit_groups(shared=options.names(shared), **arguments)
        more = [f"  {line}" for name in interval or () for line in quantity_lines(fit, name, level)]
        warnings = noise_notes(fit)  # which belong below the further intervals
        lines = [line for line in fit.summary(level).splitlines() if line not in warnings]
        text = showing.with_warnings("\n".join([*lines, *more]), fit)
        showing.report(given, fit, interval or ())
    showing.present(text, fit.design.notes, given, out=lambda: frame(fit, level, interval or ()), points=fit.points)


def potency(
    file: options.File,
    reference: Reference,
    margin: Margin = None,
    suitability: Suitability = None,
    run: options.Run = None,
    combine: Combine = "unweighted",
    each_run: options.EachRun = None,
    checks: Checks = None,
    model: options.ModelText = "4pl",
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    sigma: Sigma = None,
    weights: options.Weights = None,
    noise: options.Noise = None,
    level: options.Level = 0.95,
    out: options.Out = None,
    points: Points = None,
    report: options.Report = None,
    group: Group = None,
    dose: options.Dose = None,
    response: options.Response = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    log_dose: options.LogDose = False,
    dose_unit: options.DoseUnit = None,
    layout: options.Layout = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
) -> None:
    """Give each sample's potency relative to a reference, if the curves are parallel and the assay is suitable.

    Several plates or runs are each fitted for themselves, and then combined.
    """
    given = dict(locals())
    import halfmax as hm
    from halfmax.analyses.judged import Potency

    showing.check_files(given, "out", "points", "each_run", "checks")
    rules = {"margins": options.parse_limits("--margin", margin), "run": run or None, "combine": combine}
    arguments: dict[str, Any] = (
        _arguments(given) | rules | {"suitability": options.parse_limits("--suitability", suitability)}
    )
    with explaining_compilation():
        found = hm.relative_potency(reference=reference, level=level, **arguments)
        text = found.summary()
        if isinstance(found, Potency) and found.reportable.any():
            text = showing.with_warnings(text, found.fit)
        showing.report(given, found)
    each = found.to_frame if isinstance(found, Potency) else lambda: found.each_run
    showing.present(
        text, found.notes, given, out=found.to_frame, points=found.points, each_run=each, checks=lambda: found.checks
    )
