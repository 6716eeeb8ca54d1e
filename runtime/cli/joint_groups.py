"""`halfmax groups` and `halfmax potency`."""

from collections.abc import Mapping
from typing import Annotated, Any

from halfmax.cli import options
from halfmax.cli.joint import Points, Uncorrected, check_outputs, present, with_warnings
from halfmax.cli.options import option
from halfmax.cli.progress import explaining_compilation

Group = Annotated[list[str] | None, option("Table", "--group", "COLUMN", "Names the groups. Repeat for several.")]
Shared = Annotated[list[str], option("Model", "--shared", "P,Q", "The parameters that are the same in every group.")]
Reference = Annotated[str, option("Model", "--reference", "NAME", "The group whose potency is 1.")]
Sigma = Annotated[float | None, option("Model", "--sigma", "S", "The noise, if it is known.")]


def _arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    from halfmax.files.curves import TABLE_OPTIONS
    from halfmax.files.responses import RESPONSE_OPTIONS

    check_outputs(given["file"], given["out"], given["points"])
    reading = {name: given[name] or None for name in (*TABLE_OPTIONS, "weights")}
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
    shared: Shared,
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
    level: options.Level = 0.95,
    out: options.Out = None,
    points: Points = None,
    group: Group = None,
    dose: options.Dose = None,
    response: options.Response = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    log_dose: options.LogDose = False,
    layout: options.Layout = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
) -> None:
    """Fit a curve to each group, with some parameters shared by all."""
    given = dict(locals())
    import halfmax as hm

    arguments: dict[str, Any] = _arguments(given) | {
        "start": options.parse_values("--start", start),
        "correct_bias": not no_correct_bias,
    }
    with explaining_compilation():
        fit = hm.fit_groups(shared=options.names(shared), **arguments)
        text = with_warnings(fit.summary(level), fit)
    present(text, fit.design.notes, given, file, [(out, lambda: fit.to_frame(level)), (points, fit.points)])


def potency(
    file: options.File,
    reference: Reference,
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
    group: Group = None,
    dose: options.Dose = None,
    response: options.Response = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    log_dose: options.LogDose = False,
    layout: options.Layout = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
) -> None:
    """Test curves for parallelism, and give each one's potency relative to a reference."""
    given = dict(locals())
    import halfmax as hm

    with explaining_compilation():
        found = hm.relative_potency(reference=reference, level=level, **_arguments(given))
        text = with_warnings(found.summary(), found.fit)
    present(text, found.fit.design.notes, given, file, [(out, found.to_frame), (points, found.fit.points)])
