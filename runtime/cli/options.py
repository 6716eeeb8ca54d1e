"""Options that several commands take, and what turns their text into arguments."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from halfmax.errors import InputError
from halfmax.generated import NOISES

if TYPE_CHECKING:
    from halfmax.calls.request import Request
    from halfmax.inference.model import Model
    from halfmax.screen.opening import Asked


def option(panel: str, name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel)


File = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV, Excel or Parquet table.")]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE", help="A CSV, TSV, Excel or Parquet table, or the files of raw plates.")
]

Curve = Annotated[list[str] | None, option("Table", "--curve", "COLUMN", "Names the curves. Repeat for several.")]
Dose = Annotated[str | None, option("Table", "--dose", "COLUMN", "Holds the doses.")]
Response = Annotated[
    list[str] | None, option("Table", "--response", "COLUMN", "Holds the responses. Repeat for replicates.")
]
Run = Annotated[list[str] | None, option("Table", "--run", "COLUMN", "Names the runs or plates. Repeatable.")]
Exclude = Annotated[list[str] | None, option("Table", "--exclude", "COLUMN", "Marks rows to leave out. Repeatable.")]
Ignore = Annotated[list[str] | None, option("Table", "--ignore", "COLUMN", "Do without this column. Repeatable.")]
LogDose = Annotated[bool, option("Table", "--log-dose", None, "The doses are base-10 logarithms.")]
Layout = Annotated[
    str | None, option("Table", "--layout", "long|wide|rows", "A row a point, a column a curve, or a row a curve.")
]
Sheet = Annotated[str | None, option("Table", "--sheet", "NAME", "A workbook's sheet, by name or number.")]
Decimal = Annotated[str | None, option("Table", "--decimal", "MARK", "The decimal mark, where 1,234 is ambiguous.")]
Encoding = Annotated[str | None, option("Table", "--encoding", "NAME", "A text file's encoding, such as cp1251.")]
Trials = Annotated[
    str | None, option("Table", "--trials", "N", "The totals that the responses are counts of: a column or a number.")
]
Loq = Annotated[str | None, option("Table", "--loq", "LIMIT", "The limit that BLQ stands for: a number or a column.")]
Uloq = Annotated[str | None, option("Table", "--uloq", "LIMIT", "The same for ALQ and OVRFLW.")]
DoseUnit = Annotated[
    str | None, option("Table", "--dose-unit", "UNIT", "Such as nM, if the table does not say. It gives a molar pEC50.")
]

LayoutOrMap = Annotated[
    str | None,
    option("Table", "--layout", "MAP", "A plate map's file. Or long, wide (a column a curve) or rows (a row a curve)."),
]
Plate = Annotated[list[str] | None, option("Plate", "--plate", "COLUMN", "Names the plates. Repeatable.")]
Well = Annotated[str | None, option("Plate", "--well", "COLUMN", "Names the wells.")]
Mask = Annotated[list[str] | None, option("Plate", "--mask", "A1,B3:B6", "Wells to leave out of every plate.")]
Instrument = Annotated[
    str | None, option("Plate", "--instrument", "NAME", "FILE is an export: auto, softmax, gen5, skanit and others.")
]
MinZPrime = Annotated[float | None, option("Plate", "--min-z-prime", "Z", "A plate fails under this. By default 0.4.")]

Controls = Annotated[
    str | None,
    option(
        "Model", "--controls", "NONE,FULL", "No effect and full effect: responses, as 100,0, or wells, as DMSO,blank."
    ),
]
ModelText = Annotated[str, option("Model", "--model", "MODEL", "A name from `halfmax models`, or a formula.")]
Positive = Annotated[list[str] | None, option("Model", "--positive", "P,Q", "A formula's parameters that exceed 0.")]
Ordered = Annotated[list[str] | None, option("Model", "--ordered", "P,Q", "Parameters or expressions, smallest first.")]
Fix = Annotated[list[str] | None, option("Model", "--fix", "P=V", "Hold a parameter at a value. Repeatable.")]
Bound = Annotated[
    list[str] | None, option("Model", "--bound", "P=LO:HI", "Bound a parameter. An end may be empty. Repeatable.")
]
Start = Annotated[list[str] | None, option("Model", "--start", "P=V", "One more place to search from. Repeatable.")]
Sigma = Annotated[str | None, option("Model", "--sigma", "S", "The noise, if it is known: a number or a column.")]
Weights = Annotated[
    str | None, option("Model", "--weights", "W", "A column of inverse variances, or a rule such as 1/y^2.")
]
Noise = Annotated[
    str | None,
    option("Model", "--noise", "KIND", f"One of {', '.join(NOISES)}. By default constant, or binomial with totals."),
]
Outliers = Annotated[
    float | None,
    option("Model", "--outliers", "RATE", "Leave out the outliers found at this false-discovery rate, such as 0.01."),
]

Out = Annotated[Path | None, option("Results", "--out", "FILE", "Write a .csv, .tsv, .xlsx or .parquet file.")]
Report = Annotated[
    Path | None, option("Results", "--report", "FILE", "Write an .html page, with pictures, to hand on.")
]
EachRun = Annotated[Path | None, option("Results", "--each-run", "FILE", "Also write the potency in each run.")]
Level = Annotated[float, option("Results", "--level", "L", "The confidence level.")]
Cutoff = Annotated[
    str,
    option(
        "Results",
        "--cutoff",
        "RULE",
        "For profile intervals: auto, chi2, a number or simulated. Simulated is slow, and is for parameters and the"
        " EC50 only: --dose-at, top_response and bands then use auto.",
    ),
]

Threads = Annotated[int | None, option("Speed", "--threads", "N", "By default, the usable cores.")]
Scheduler = Annotated[str | None, option("Speed", "--scheduler", "ADDRESS", "Work on this Dask cluster.")]


def names(given: list[str] | None) -> list[str]:
    """From an option that may be repeated, or hold several names with commas between."""
    return [name.strip() for text in given or () for name in text.split(",") if name.strip()]


def pairs(given: list[str] | None) -> list[str]:
    """The same for NAME=VALUE. Only a comma before another name parts two, so that A=0,5 is not read as A=0."""
    return [pair for text in given or () for pair in re.split(r",(?=\s*[^\W\d]\w*(?:\[\w+\])?\s*=)", text)]


def is_ready_made(text: str) -> bool:
    """Whether a model is a PK/PD one, by its name."""
    from halfmax.generated import JOINT_MODULES

    return re.split("[+;]", text)[0].strip().casefold() in JOINT_MODULES


def parse_model(text: str, positive: list[str] | None = None, ordered: list[str] | None = None) -> "Model":
    from halfmax.inference.model import Model, as_model, is_formula
    from halfmax.notation import dose_name, has_states, variables

    if is_ready_made(text):
        raise InputError(f"{text} is a PK/PD model. Fit it with: halfmax joint FILE --model {text}")
    if is_formula(text):
        if has_states(text) or dose_name(text) in variables(text):
            return Model(text, positive=names(positive), ordered=names(ordered))
        raise InputError('The formula has no x. Call the dose x, as in "A*(1 - exp(-k*x))".')
    if positive or ordered:
        raise InputError(f"--positive and --ordered are for formulas. To restrict {as_model(text).name}, use --bound.")
    return as_model(text)


def model_or_formula(given: Mapping[str, Any]) -> "str | Model":
    """A formula stays text, since the table's columns say which of its names are inputs."""
    from halfmax.inference.model import is_formula

    text = given["model"]
    return (
        text
        if is_formula(text) and not is_ready_made(text)
        else parse_model(text, given["positive"], given.get("ordered"))
    )


def asked(given: Mapping[str, Any], request: "Request") -> "Asked":
    """From the arguments of a command that takes raw plates too."""
    from halfmax.screen.opening import Asked

    model = model_or_formula(given)
    return Asked(model, *table_options(given), request, names(given["positive"]), names(given["ordered"]))


def source_of(files: list[Path]) -> Path | list[Path]:
    return files if files[1:] else files[0]


def table_model(
    given: Mapping[str, Any], file: Path, reading: Mapping[str, Any], fitting: Mapping[str, Any]
) -> tuple["Model", dict[str, Any]]:
    """From a command's arguments by name: its model, and `reading` with the columns that a formula names."""
    from halfmax.records.inputs import for_table

    model = model_or_formula(given)
    return for_table(model, file, reading, fitting, names(given["positive"]), names(given.get("ordered")))


def _assignments(flag: str, given: list[str] | None, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in pairs(given):
        name, equals, value = (piece.strip() for piece in text.partition("="))
        if not (name and equals):
            raise InputError(f"Cannot read {flag} {text}. Write it like {flag} {example}.")
        if name in found:
            raise InputError(f"{flag} is given twice for {name}. Keep one.")
        found[name] = value
    return found


def parse_number(text: str, where: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise InputError(f"In {where}, {text!r} is not a number. Use a decimal point, and no unit.") from None


def parse_values(flag: str, given: list[str] | None) -> dict[str, float]:
    """For `--fix` and `--start`."""
    return {
        name: parse_number(text, f"{flag} {name}={text}") for name, text in _assignments(flag, given, "A=0").items()
    }


def parse_range(text: str, before: str) -> tuple[float | None, float | None]:
    """`before` is what the user typed ahead of it."""
    where, right = before + text, re.sub(r"^--\S+ (?=.*=$)", "", before)
    if text.count(":") != 1:
        raise InputError(f"Cannot read {where}. Write {right}LO:HI, and leave an end empty for no bound.")
    lower, upper = (parse_number(end, where) if end.strip() else None for end in text.split(":"))
    if lower is not None and upper is not None and lower > upper:
        raise InputError(f"In {where}, the lower end comes first. Write {right}{upper:g}:{lower:g}.")
    return lower, upper


def parse_bounds(given: list[str] | None) -> dict[str, tuple[float | None, float | None]]:
    found = _assignments("--bound", given, "B=0.5:4")
    return {name: parse_range(text, f"--bound {name}=") for name, text in found.items()}


def parse_limits(flag: str, given: list[str] | None) -> dict[str, tuple[float | None, float | None]]:
    """The same for expressions, such as D/A=5:."""
    found = _assignments(flag, [own for text in given or () for own in re.split(r",(?=[^,:]*=)", text)], "B=0.8:1.25")
    return {name: parse_range(text, f"{flag} {name}=") for name, text in found.items()}


def parse_controls(text: str | None, has_wells: bool) -> list[float] | list[str] | None:
    """Two responses, or the labels of two kinds of well. 100% is a label only where an option speaks of wells."""
    if text is None:
        return None
    if text.count(",") != 1:
        raise InputError(f"Cannot read --controls {text}. Give no effect and full effect, like 100,0 or DMSO,blank.")
    if (has_wells and "%" in text) or not any(
        re.fullmatch(r"[^a-zA-Z]*\d[^a-zA-Z]*(?:[eE][+-]?\d+)?|nan|inf|", own.strip()) for own in text.split(",")
    ):
        return [label.strip() for label in text.split(",")]
    return [parse_number(level, f"--controls {text}") for level in text.split(",")]


def parse_sigma(text: str | None) -> float | str | None:
    """A number, or else a column's name."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def parse_cutoff(text: str) -> float | str:
    found = parse_sigma(text.strip().casefold())
    return "auto" if found is None else found


def table_options(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """From a command's arguments by name: those for reading its table, and those for `halfmax.fit`."""
    from halfmax.files.curves import TABLE_OPTIONS
    from halfmax.files.responses import RESPONSE_OPTIONS
    from halfmax.plates.raw.normalise import PLATE_OPTIONS
    from halfmax.screen.pipeline import split_options

    return split_options(
        {name: given[name] or None for name in ("curve", "weights", *TABLE_OPTIONS)}
        | ({} if given.get("outliers") is None else {"outliers": given["outliers"]})
        | {name: parse_sigma(given.get(name)) for name in RESPONSE_OPTIONS}
        | {name: given[name] for name in PLATE_OPTIONS if given.get(name) not in (None, [], ())}
        | {
            "fixed": parse_values("--fix", given["fix"]),
            "bounds": parse_bounds(given["bound"]),
            "start": parse_values("--start", given.get("start")),
            "sigma": parse_sigma(given["sigma"]),
            "noise": given.get("noise"),
            "controls": parse_controls(given.get("controls"), any(map(given.get, ("layout", "plate", "well")))),
            "dose_unit": given.get("dose_unit"),
        }
    )


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    """A Dask client for `--scheduler`, or None without it."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}. Check that it is running.") from None
    with client:
        yield client
