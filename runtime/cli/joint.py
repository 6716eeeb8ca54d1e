"""`halfmax joint` and `halfmax simulate-joint`."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from halfmax.cli import options, showing
from halfmax.cli.options import option
from halfmax.cli.progress import explaining_compilation, progress
from halfmax.errors import InputError, unknown_name
from halfmax.generated import NOISES

if TYPE_CHECKING:
    from halfmax.joint.model import JointModel
    from halfmax.results.joint_fit import JointFit

Texts = list[str] | None
ModelText = Annotated[
    str, option("Model", "--model", "MODEL", 'A name from `halfmax models`, or "C = A/V; dA/dt = ...".')
]
PerSubject = Annotated[
    Texts, option("Model", "--per-subject", "P,Q", "The parameters that each subject has to itself.")
]
Inputs = Annotated[Texts, option("Model", "--inputs", "NAME,NAME", "The names in the formulas that are columns.")]
Sigma = Annotated[Texts, option("Model", "--sigma", "STREAM=S", "A stream's noise. Repeatable.")]
Noise = Annotated[Texts, option("Model", "--noise", "[STREAM=]KIND", f"One of {', '.join(NOISES)}. Repeatable.")]
NoiseParams = Annotated[
    Texts, option("Model", "--noise-params", "STREAM.P=V", "A true parameter of the noise, such as C.cv=0.15.")
]
Loqs = Annotated[Texts, option("Model", "--loq", "STREAM=LIMIT", "Censor a stream's responses below this.")]
Uloqs = Annotated[Texts, option("Model", "--uloq", "STREAM=LIMIT", "And above this.")]
First = Annotated[Texts, option("Model", "--first", "STREAM", "The first stage. By default, the model's first stream.")]
Uncorrected = Annotated[bool, option("Model", "--no-correct-bias", None, "Give the plain estimates.")]
Columns = Annotated[Texts, option("Table", "--columns", "ROLE=COLUMN", "For subject, stream, y, weight or an input.")]
Streams = Annotated[Texts, option("Table", "--streams", "STREAM=LABEL", "A stream's label in the table. Repeatable.")]
Strategy = Annotated[str, option("Results", "--strategy", "NAME", "joint, two-stage, or both side by side.")]
Bootstrap = Annotated[int | None, option("Results", "--bootstrap", "N", "Repeat both stages this many times.")]
Resample = Annotated[str, option("Results", "--resample", "noise|subjects", "What the bootstrap draws anew.")]
Seed = Annotated[int, option("Results", "--seed", "N", "The same seed gives the same results.")]
Points = Annotated[Path | None, option("Results", "--points", "FILE", "Write the fitted values and residuals.")]
Intervals = Annotated[
    Texts, option("Results", "--interval", "NAME", "AUC, Cmax, half-life or an expression. Repeatable.")
]
Between = Annotated[str | None, option("Results", "--between", "T:T", "The times for AUC and Cmax, such as 0:24.")]
Predict = Annotated[Texts, option("Results", "--predict", "T,T", "Print each stream at these times, with its band.")]
Doses = Annotated[
    Path | None, option("Results", "--doses", "FILE", "Dosing records of a new regimen, for those three.")
]
Truth = Annotated[
    list[str], option("Model", "--truth", "P=V", "A true value, or P=V,V,... for each subject. Repeatable.")
]
KnownSigma = Annotated[bool, option("Model", "--known-sigma", None, "Tell the fits what each sigma is.")]
Replicates = Annotated[int, option("Results", "--replicates", "N", "How many studies to simulate.")]
STRATEGIES = "joint", "two-stage", "both"


def parse_joint_model(
    text: str, per_subject: Texts, positive: Texts, inputs: Texts, ordered: Texts = None
) -> "JointModel":
    from halfmax.joint.model import JointModel

    own = None if per_subject is None else options.names(per_subject)
    return JointModel(text, own, options.names(positive), options.names(inputs), options.names(ordered))


def _labels(flag: str, given: Texts) -> dict[str, str]:
    pairs = [tuple(part.strip() for part in text.partition("=")[::2]) for text in options.pairs(given)]
    if not all(name and label for name, label in pairs) or len(dict.fromkeys(name for name, _ in pairs)) < len(pairs):
        raise InputError(f"Write {flag} NAME=TEXT, with each name once.")
    return {name: label for name, label in pairs}


def _by_stream(model: "JointModel", flag: str, given: Texts, what: str) -> dict[str, float]:
    texts = given or []
    if len(model.streams) == 1:
        texts = [text if "=" in text else f"{model.streams[0]}={text}" for text in texts]
    if not all("=" in text for text in options.names(texts)):
        raise InputError(f"Give each stream's {what} by name, such as {flag} {model.streams[0]}=0.5.")
    return options.parse_values(flag, options.names(texts))


def _noises(model: "JointModel", given: Texts) -> dict[str, str]:
    """A kind with no stream is for all that are not named."""
    texts = options.names(given)
    if len(common := [text for text in texts if "=" not in text]) > 1:
        raise InputError(f"Give each stream's noise by name, such as --noise {model.streams[0]}={common[0]}.")
    named = _labels("--noise", [text for text in texts if "=" in text])
    return {name: kind for kind in common for name in model.streams} | named


def _noise_parameters(model: "JointModel", given: Texts) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {}
    for key, value in options.parse_values("--noise-params", options.names(given)).items():
        stream, _, name = key.rpartition(".")
        if not stream and len(model.streams) > 1:
            raise InputError(f"Name the stream too, as in --noise-params {model.streams[0]}.{name}={value:g}.")
        found.setdefault(stream or model.streams[0], {})[name] = value
    return found


def stream_arguments(model: "JointModel", given: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "sigma": _by_stream(model, "--sigma", given["sigma"], "noise"),
        "noise": _noises(model, given["noise"]),
        **{name: _labels(f"--{name}", given[name]) for name in ("columns", "streams")},
    }


def _arguments(given: Mapping[str, Any]) -> tuple["JointModel", dict[str, Any]]:
    model = parse_joint_model(*(given[name] for name in ("model", "per_subject", "positive", "inputs", "ordered")))
    return model, {
        "fixed": options.parse_values("--fix", given["fix"]),
        "bounds": options.parse_bounds(given["bound"]),
        **stream_arguments(model, given),
        "trials": options.parse_sigma(given["trials"]),
        "correct_bias": not given["no_correct_bias"],
        **{name: given[name] for name in ("exclude", "ignore", "sheet", "decimal", "encoding", "threads")},
    }


def _asked_lines(fit: "JointFit", given: Mapping[str, Any]) -> list[str]:
    """STREAM:NAME is an AUC, Cmax or half-life of a stream other than the first."""
    from halfmax.present.joint import band_lines, quantity_lines

    lines, level, between = [], given["level"], None
    if given["between"]:
        start, end = options.parse_range(given["between"], "--between ")
        between = start or 0.0, math.inf if end is None else end
    for stream, _, name in (text.rpartition(":") for text in given["interval"] or ()):
        asked = {"stream": stream or None, "doses": given["doses"], "between": between}
        found = quantity_lines(fit, name, level, **(asked if stream or fit._is_exposure(name) else {}))
        lines += [f"{stream}:" * bool(stream) + line for line in found]
    if times := [options.parse_number(text, "--predict") for text in options.names(given["predict"])]:
        lines += band_lines(fit, times, level, given["doses"])
    return [f"With the doses in {given['doses'].name}:", *lines] if given["doses"] else lines


def joint(
    file: options.File,
    model: ModelText,
    per_subject: PerSubject = None,
    inputs: Inputs = None,
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    start: options.Start = None,
    sigma: Sigma = None,
    noise: Noise = None,
    first: First = None,
    no_correct_bias: Uncorrected = False,
    strategy: Strategy = "joint",
    bootstrap: Bootstrap = None,
    resample: Resample = "noise",
    seed: Seed = 0,
    level: options.Level = 0.95,
    interval: Intervals = None,
    between: Between = None,
    predict: Predict = None,
    doses: Doses = None,
    out: options.Out = None,
    points: Points = None,
    report: options.Report = None,
    columns: Columns = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    streams: Streams = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
) -> None:
    """Fit PK and PD streams jointly, in two stages, or both ways side by side."""
    given = dict(locals())
    import halfmax as hm
    from halfmax.inference.cutoff import check_level

    if strategy not in STRATEGIES:
        raise unknown_name("strategy", strategy, STRATEGIES)
    if strategy == "joint" and (first or bootstrap is not None):
        raise InputError("--first and --bootstrap are for two stages. Add --strategy two-stage or --strategy both.")
    if strategy == "two-stage" and (interval or predict):
        raise InputError("--interval and --predict are for a joint fit. Use --strategy joint or --strategy both.")
    if (between and not interval) or (doses and not (interval or predict)):
        raise InputError("--between is for --interval, and --doses for that or --predict. Add what you want of them.")
    check_level(level)
    showing.check_files(given, "out", "points")
    chosen, arguments = _arguments(given)
    arguments["start"], early = options.parse_values("--start", start), options.names(first) or None
    arguments |= {name: options.parse_sigma(given[name]) for name in ("loq", "uloq")}
    fit: Any
    staged: Any
    with explaining_compilation():
        if strategy == "both":
            both = hm.compare_strategies(chosen, file, early, level=level, **arguments)
            result: object = both
            fit, staged, text, table = both.joint, both.two_stage, both.summary(), both.to_frame
        else:
            result = fit = staged = (
                hm.fit_joint(chosen, file, **arguments)
                if strategy == "joint"
                else hm.fit_two_stage(chosen, file, early, **arguments)
            )
            text, table = fit.summary(level), lambda: fit.to_frame(level)
        if strategy != "two-stage":
            text = showing.with_warnings(text, fit)
        more = [] if bootstrap is None else staged.bootstrap(bootstrap, seed, resample).summary(level).splitlines()
        more += _asked_lines(fit, given)
        showing.report(given, result, lines=more)
    showing.present("\n".join([text, *more]), fit.design.notes, given, out=table, points=fit.points)


def simulate_joint(
    file: options.File,
    model: ModelText,
    truth: Truth,
    sigma: Sigma = None,
    noise: Noise = None,
    noise_params: NoiseParams = None,
    loq: Loqs = None,
    uloq: Uloqs = None,
    known_sigma: KnownSigma = False,
    per_subject: PerSubject = None,
    inputs: Inputs = None,
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    first: First = None,
    no_correct_bias: Uncorrected = False,
    replicates: Replicates = 10_000,
    seed: Seed = 0,
    level: options.Level = 0.95,
    out: options.Out = None,
    columns: Columns = None,
    trials: options.Trials = None,
    streams: Streams = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Simulate the design in FILE many times, and report the coverage of two-stage and joint intervals."""
    given = dict(locals())
    import halfmax as hm

    showing.check_files(given, "out")
    chosen, arguments = _arguments(given)
    lists = {
        name: [options.parse_number(v, "--truth") for v in text.split(",")]
        for name, text in _labels("--truth", truth).items()
    }
    true: dict[str, Any] = {name: values if len(values) > 1 else values[0] for name, values in lists.items()}
    arguments |= {name: given[name] for name in ("known_sigma", "replicates", "level", "seed")}
    arguments |= {name: _by_stream(chosen, f"--{name}", given[name], "limit") for name in ("loq", "uloq")}
    arguments["noise_params"] = _noise_parameters(chosen, noise_params)
    with options.cluster(scheduler) as client, progress(replicates, "replicates") as advance:
        study = hm.simulate_joint(
            chosen, file, true, first=options.names(first) or None, client=client, advance=advance, **arguments
        )
    showing.present(str(study), (), given, out=study.to_frame)
