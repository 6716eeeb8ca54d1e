"""`halfmax population`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from halfmax.cli import joint, options, showing
from halfmax.cli.joint import Texts
from halfmax.cli.options import option
from halfmax.cli.progress import explaining_compilation
from halfmax.errors import InputError, unknown_name

ModelText = Annotated[
    str, option("Model", "--model", "MODEL", "A curve or PK/PD model from `halfmax models`, a formula, or equations.")
]
Random = Annotated[
    Texts, option("Model", "--random", "P,Q+R", "The parameters that vary among subjects. + correlates them.")
]
Fractions = Annotated[Texts, option("Model", "--fractions", "P,Q", "A formula's parameters that lie between 0 and 1.")]
Subject = Annotated[Texts, option("Table", "--subject", "COLUMN", "Names the subjects, runs or plates. Repeatable.")]
Intervals = Annotated[
    Texts, option("Results", "--interval", "NAME", "An expression of typical values and omegas. Repeatable.")
]
Out = Annotated[Path | None, option("Results", "--out", "FILE", "Write the population's estimates.")]
Individuals = Annotated[Path | None, option("Results", "--individuals", "FILE", "Write each subject's estimates.")]
Points = Annotated[Path | None, option("Results", "--points", "FILE", "Write the predictions and residuals.")]
Simulate = Annotated[Path | None, option("Simulation", "--simulate", "FILE", "Write the responses of new subjects.")]
NewSubjects = Annotated[
    int | None, option("Simulation", "--subjects", "N", "How many. By default, as many as were fitted.")
]
At = Annotated[Texts, option("Simulation", "--at", "T,T", "Their times or doses. By default, the study's.")]
Doses = Annotated[Path | None, option("Simulation", "--doses", "FILE", "Dosing records of a new regimen.")]
Seed = Annotated[int, option("Simulation", "--seed", "N", "The same seed gives the same subjects.")]
_OF_CURVES, _OF_STREAMS = ("dose", "response", "log_dose", "layout"), ("columns", "streams", "inputs", "first")


def _refuse(given: Mapping[str, Any], names: tuple[str, ...], remedy: str) -> None:
    for name in filter(given.get, names):
        raise InputError(f"`{name}` is for {remedy}")


def _arguments(given: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    import halfmax as hm
    from halfmax.joint.model import is_joint
    from halfmax.records.inputs import for_table

    domains: dict[str, Any] = {name: options.names(given[name]) for name in ("positive", "ordered", "fractions")}
    found = {name: options.parse_sigma(given[name]) for name in ("trials", "loq", "uloq")}
    found |= {name: given[name] for name in ("exclude", "ignore", "sheet", "decimal", "encoding")}
    fitting: dict[str, Any] = {
        "fixed": options.parse_values("--fix", given["fix"]),
        "bounds": options.parse_bounds(given["bound"]),
    }
    fitting |= {"start": options.parse_values("--start", given["start"])}
    text = given["model"]
    if is_joint(text) or ("=" in text and any(map(given.get, _OF_STREAMS))):
        _refuse(given, _OF_CURVES, "a curve's model. Name this one's columns with `columns`, as y=NAME.")
        model = hm.JointModel(text, None, inputs=options.names(given["inputs"]), **domains)
        return model, found | fitting | joint.stream_arguments(model, given)
    _refuse(given, _OF_STREAMS, 'a model with streams, such as "C = ...". For a curve, use `dose` and `response`.')
    if len(noise := options.names(given["noise"])) > 1 or len(sigma := options.names(given["sigma"])) > 1:
        raise InputError("A curve has one noise. Give `noise` and `sigma` once each, with no stream.")
    found |= {name: given[name] or None for name in _OF_CURVES}
    curve = options.model_or_formula(given)
    if isinstance(curve, str):
        held = fitting | {
            "start": [*fitting["start"], *options.names([own.replace("+", ",") for own in given["random"] or ()])]
        }
        origin = for_table(curve, given["file"], found, held, domains["positive"], domains["ordered"])[0].origin
        assert isinstance(origin, dict)
        curve = hm.Model.from_origin(origin | {"fractions": tuple(domains["fractions"])})
    known = options.parse_number(sigma[0], "--sigma") if sigma else None
    return curve, found | fitting | {"noise": next(iter(noise), None), "sigma": known}


def population(
    file: options.File,
    model: ModelText,
    random: Random = None,
    inputs: joint.Inputs = None,
    positive: options.Positive = None,
    fractions: Fractions = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    start: options.Start = None,
    sigma: joint.Sigma = None,
    noise: joint.Noise = None,
    first: joint.First = None,
    strategy: joint.Strategy = "joint",
    level: options.Level = 0.95,
    interval: Intervals = None,
    out: Out = None,
    individuals: Individuals = None,
    points: Points = None,
    report: options.Report = None,
    simulate: Simulate = None,
    subjects: NewSubjects = None,
    at: At = None,
    doses: Doses = None,
    seed: Seed = 0,
    subject: Subject = None,
    columns: joint.Columns = None,
    streams: joint.Streams = None,
    dose: options.Dose = None,
    response: options.Response = None,
    log_dose: options.LogDose = False,
    layout: options.Layout = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
) -> None:
    """Fit a mixed-effects model: typical values, and how subjects, runs or plates vary about them."""
    given = dict(locals())
    import halfmax as hm
    from halfmax.inference.cutoff import check_level

    if strategy not in joint.STRATEGIES:
        raise unknown_name("strategy", strategy, joint.STRATEGIES)
    if strategy == "joint" and first:
        raise InputError("--first is for two stages. Add --strategy two-stage or --strategy both.")
    if not simulate:
        _refuse(given, ("subjects", "at", "doses"), "a simulation. Name its file with `simulate`.")
    check_level(level)
    showing.check_files(given, "out", "individuals", "points", "simulate")
    times = [options.parse_number(text, "--at") for text in options.names(at)] or None
    with explaining_compilation():
        chosen, arguments = _arguments(given)
        arguments |= {"random": random, "subject": subject, "threads": threads}
        if strategy != "joint" and not isinstance(chosen, hm.JointModel):
            raise InputError("Two stages need a model with several streams. Leave out --strategy.")
        early = None if strategy == "joint" else options.names(first) or chosen.streams[0]
        both = hm.compare_strategies(chosen, file, early, level=level, **arguments) if strategy == "both" else None
        fit: Any = both.joint if both else hm.fit_population(chosen, file, first=early, **arguments)
        lines = [fit.summary(level), *(str(fit.interval(name, level)) for name in interval or ())]
        lines += ["", both.summary()] if both else []
        simulated: Any = fit.simulate(times, doses=doses, subjects=subjects, seed=seed) if simulate else None
        showing.report(given, both or fit, interval or ())
    tables = {
        "out": lambda: both.to_frame() if both else fit.to_frame(level),
        "individuals": lambda: fit.individuals(level),
    }
    showing.present("\n".join(lines), fit.design.notes, given, **tables, points=fit.points, simulate=lambda: simulated)
