"""`halfmax assay`."""

import sys
from inspect import signature
from pathlib import Path
from typing import Annotated

import typer

from halfmax.cli import options, showing
from halfmax.cli.application import with_flags
from halfmax.cli.options import option
from halfmax.cli.progress import explaining_compilation, note
from halfmax.errors import InputError

File = Annotated[Path, typer.Argument(metavar="FILE", help="A grid of readings, a long table, or an export.")]
Layout = Annotated[Path | None, option("Plate", "--layout", "FILE", "A grid of labels, or a table with a row a well.")]
Standards = Annotated[
    str | None, option("Plate", "--standards", "C1,C2", "The concentrations of STD1, STD2 and so on.")
]
Signal = Annotated[
    str | None, option("Plate", "--signal", "NAME", "The reading to use: a column, a wavelength, or a grid's number.")
]
Reference = Annotated[str | None, option("Plate", "--reference", "NAME", "A reading to subtract, such as 620.")]
KeepBlank = Annotated[bool, option("Plate", "--keep-blank", None, "Do not subtract the blanks' mean.")]
Plate = Annotated[list[str] | None, option("Table", "--plate", "COLUMN", "Names the plates or runs. Repeatable.")]
Sample = Annotated[list[str] | None, option("Table", "--sample", "COLUMN", "Names the samples. Repeatable.")]
Dilution = Annotated[str | None, option("Table", "--dilution", "COLUMN", "Holds the dilutions, such as 10 or 1:10.")]
Role = Annotated[str | None, option("Table", "--role", "COLUMN", "Says standard, blank, control or unknown.")]
Well = Annotated[str | None, option("Table", "--well", "COLUMN", "Names the wells.")]
Nominal = Annotated[str | None, option("Table", "--nominal", "COLUMN", "Holds the standards' concentrations.")]
Weights = Annotated[str, option("Model", "--weights", "W", "fitted (from the replicates), none, 1/y, 1/y^2 or 1/SD^2.")]
Means = Annotated[bool, option("Model", "--means", None, "Fit the standards' means, and not their wells.")]
WellsOut = Annotated[Path | None, option("Results", "--wells", "FILE", "Also write a row for each well.")]
PlatesOut = Annotated[Path | None, option("Results", "--curves", "FILE", "Also write a row for each standard curve.")]
Combined = Annotated[
    Path | None, option("Results", "--combined", "FILE", "Also write one result for each sample, across dilutions.")
]
Tolerance = Annotated[
    float, option("Results", "--tolerance", "PERCENT", "The bias allowed in controls, and with the CV in standards.")
]


def assay(
    file: File,
    layout: Layout = None,
    standards: Standards = None,
    mask: options.Mask = None,
    signal: Signal = None,
    reference: Reference = None,
    keep_blank: KeepBlank = False,
    instrument: options.Instrument = None,
    model: options.ModelText = "4pl",
    weights: Weights = "fitted",
    means: Means = False,
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    out: options.Out = None,
    wells: WellsOut = None,
    curves: PlatesOut = None,
    combined: Combined = None,
    report: options.Report = None,
    level: options.Level = 0.95,
    tolerance: Tolerance = 20.0,
    plate: Plate = None,
    sample: Sample = None,
    nominal: Nominal = None,
    dilution: Dilution = None,
    role: Role = None,
    well: Well = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
) -> None:
    """Read concentrations from a plate's standard curve, with intervals and flags.

    It gives a row a sample and dilution. Without --out, it prints a summary on a terminal, and CSV into a pipe.
    """
    given = dict(locals())
    from halfmax.files import write_csv, write_table
    from halfmax.plates import analysis, summary

    showing.check_files(given, "out", "wells", "curves", "combined")
    with explaining_compilation():
        result = analysis.assay(
            file,
            layout,
            model=options.parse_model(model, positive, ordered),
            weights=weights,
            means=means,
            fixed=options.parse_values("--fix", fix),
            bounds=options.parse_bounds(bound),
            level=level,
            tolerance=tolerance,
            signal=signal,
            reference=reference,
            keep_blank=keep_blank,
            mask=mask or (),
            standards=_concentrations(standards) if standards else None,
            plate=plate,
            sample=sample,
            nominal=nominal,
            dilution=dilution,
            role=role,
            well=well,
            exclude=exclude,
            ignore=ignore,
            instrument=instrument,
            sheet=sheet,
            decimal=decimal,
            encoding=encoding,
            threads=threads,
        )
        showing.report(given, result)
    more = {"combined": result.combined} if result.has_series else {}
    for target, table in (
        (out, result.samples),
        (wells, result.wells),
        (curves, result.plates),
        (combined, result.combined),
    ):
        if target:
            write_table(table, target, more=more if target is out else None)
    if sys.stdout.isatty():
        print(result.summary())
    elif out:
        print(*summary.counts(result), sep="\n")
    else:
        write_csv(result.samples, sys.stdout)
    sys.stdout.flush()
    advice = ["For one result a sample, add `combined`."] * (
        result.has_series and not (combined or report or sys.stdout.isatty())
    )
    for line in (*result.notes, *advice, *(f"Wrote {path}" for path in (out, wells, curves, combined, report) if path)):
        note(with_flags(line, signature(assay).parameters))


def _concentrations(text: str) -> list[float]:
    try:
        return [float(value) for value in text.split(",")]
    except ValueError:
        raise InputError(f"Cannot read --standards {text}. Write it like 1000,250,62.5, with decimal points.") from None
