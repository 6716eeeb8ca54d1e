"""`halfmax joint` and `halfmax simulate-joint`."""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from halfmax.cli import options
from halfmax.cli.application import with_flags
from halfmax.cli.options import option
from halfmax.cli.progress import explaining_compilation, note, progress
from halfmax.errors import InputError, unknown_name

if TYPE_CHECKING:
    import polars as pl

    from halfmax.joint.model import JointModel
    from halfmax.results.joint_fit import JointFit

Texts = list[str] | None
ModelText = Annotated[str, option("Model", "--model", "MODEL", 'A name from `halfmax models`, or "C = ...; Y = ...".')]
PerSubject = Annotated[
    Texts, option("Model", "--per-subject", "P,Q", "The parameters that each subject has to itself.")
]
Inputs = Annotated[Texts, option("Model", "--inputs", "NAME,NAME", "The names in the formulas that are columns.")]
Sigma = Annotated[Texts, option("Model", "--sigma", "STREAM=S", "A stream's noise. Repeatable.")]
First = Annotated[Texts, option("Model", "--first", "STREAM", "The first stage. By default, the model's first stream.")]
Uncorrected = Annotated[bool, option("Model", "--no-correct-bias", None, "Give the plain estimates.")]
Columns = Annotated[Texts, option("Table", "--columns", "ROLE=COLUMN", "For subject, stream, y, weight or an input.")]
Streams = Annotated[Texts, option("Table", "--streams", "STREAM=LABEL", "A stream's label in the table. Repeatable.")]
Strategy = Annotated[str, option("Results", "--strategy", "NAME", "joint, two-stage, or both side by side.")]
Bootstrap = Annotated[int | None, option("Results", "--bootstrap", "N", "Repeat both stages this many times.")]
Resample = Annotated[str, option("Results", "--resample", "noise|subjects", "What the bootstrap draws anew.")]
Seed = Annotated[int, option("Results", "--seed", "N", "The same seed gives the same results.")]
Points = Annotated[Path | None, option("Results", "--points", "FILE", "Write the fitted values and residuals.")]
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


def _arguments(given: Mapping[str, Any]) -> tuple["JointModel", dict[str, Any]]:
    model = parse_joint_model(*(given[name] for name in ("model", "per_subject", "positive", "inputs", "ordered")))
    sigma = given["sigma"] or []
    if len(model.streams) == 1:
        sigma = [text if "=" in text else f"{model.streams[0]}={text}" for text in sigma]
    if not all("=" in text for text in options.names(sigma)):
        raise InputError(f"Give each stream's noise by name, such as --sigma {model.streams[0]}=0.5.")
    return model, {
        "fixed": options.parse_values("--fix", given["fix"]),
        "bounds": options.parse_bounds(given["bound"]),
        "sigma": options.parse_values("--sigma", options.names(sigma)),
        "correct_bias": not given["no_correct_bias"],
        **{name: _labels(f"--{name}", given[name]) for name in ("columns", "streams")},
        **{name: given[name] for name in ("exclude", "ignore", "sheet", "decimal", "encoding", "threads")},
    }


def check_outputs(source: Path, *paths: Path | None) -> None:
    from halfmax.files import check_output

    named = [path.resolve() for path in paths if path]
    if len(set(named)) < len(named):
        raise InputError("--out and --points name the same file. Give each its own.")
    for path in filter(None, paths):
        check_output(path, source=source)


def with_warnings(text: str, fit: "JointFit") -> str:
    return "\n".join([text, *fit._goodness.warnings()])


def present(
    text: str,
    notes: Iterable[str],
    flags: Collection[str],
    source: Path,
    tables: Iterable[tuple[Path | None, Callable[[], "pl.DataFrame"]]],
) -> None:
    from halfmax.files import write_table

    for line in notes:
        note(with_flags(line, flags))
    print(with_flags(text, flags))
    sys.stdout.flush()
    for path, table in tables:
        if path:
            write_table(table(), path, source=source)
            print(f"Wrote {path}")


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
    first: First = None,
    no_correct_bias: Uncorrected = False,
    strategy: Strategy = "joint",
    bootstrap: Bootstrap = None,
    resample: Resample = "noise",
    seed: Seed = 0,
    level: options.Level = 0.95,
    out: options.Out = None,
    points: Points = None,
    columns: Columns = None,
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
    check_level(level)
    check_outputs(file, out, points)
    chosen, arguments = _arguments(given)
    arguments["start"], early = options.parse_values("--start", start), options.names(first) or None
    fit: Any
    staged: Any
    with explaining_compilation():
        if strategy == "both":
            both = hm.compare_strategies(chosen, file, early, level=level, **arguments)
            fit, staged, text, table = both.joint, both.two_stage, both.summary(), both.to_frame
        else:
            fit = staged = (
                hm.fit_joint(chosen, file, **arguments)
                if strategy == "joint"
                else hm.fit_two_stage(chosen, file, early, **arguments)
            )
            text, table = fit.summary(level), lambda: fit.to_frame(level)
        if strategy != "two-stage":
            text = with_warnings(text, fit)
        if bootstrap is not None:
            text += "\n" + staged.bootstrap(bootstrap, seed, resample).summary(level)
    present(text, fit.design.notes, given, file, [(out, table), (points, fit.points)])


def simulate_joint(
    file: options.File,
    model: ModelText,
    truth: Truth,
    sigma: Sigma = None,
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

    check_outputs(file, out)
    chosen, arguments = _arguments(given)
    lists = {
        name: [options.parse_number(v, "--truth") for v in text.split(",")]
        for name, text in _labels("--truth", truth).items()
    }
    true: dict[str, Any] = {name: values if len(values) > 1 else values[0] for name, values in lists.items()}
    arguments |= {name: given[name] for name in ("known_sigma", "replicates", "level", "seed")}
    with options.cluster(scheduler) as client, progress(replicates, "replicates") as advance:
        study = hm.simulate_joint(
            chosen, file, true, first=options.names(first) or None, client=client, advance=advance, **arguments
        )
    present(str(study), (), given, file, [(out, study.to_frame)])
