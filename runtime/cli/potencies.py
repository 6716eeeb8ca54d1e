"""`halfmax shift` and `halfmax runs`."""

from pathlib import Path
from typing import Annotated

from halfmax.cli import options
from halfmax.cli.options import option
from halfmax.cli.progress import explaining_compilation
from halfmax.cli.showing import check_files, present
from halfmax.errors import InputError

Reference = Annotated[
    str | None, option("Results", "--reference", "NAME", "The curve, compound or cell line to compare the others with.")
]
Quantity = Annotated[str, option("Results", "--quantity", "NAME", "The dose to use, such as EC90 or LC50.")]
Shifts = Annotated[Path | None, option("Results", "--shifts", "FILE", "Also write the fold shifts from --reference.")]


def shift(
    files: options.Files,
    reference: Reference = None,
    quantity: Quantity = "EC50",
    model: options.ModelText = "4pl",
    controls: options.Controls = None,
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    sigma: options.Sigma = None,
    weights: options.Weights = None,
    noise: options.Noise = None,
    level: options.Level = 0.95,
    out: options.Out = None,
    curve: options.Curve = None,
    dose: options.Dose = None,
    response: options.Response = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    log_dose: options.LogDose = False,
    dose_unit: options.DoseUnit = None,
    layout: options.LayoutOrMap = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    plate: options.Plate = None,
    well: options.Well = None,
    mask: options.Mask = None,
    instrument: options.Instrument = None,
    min_z_prime: options.MinZPrime = None,
    threads: options.Threads = None,
) -> None:
    """Is the potency different? Give fold shifts between curves, which need not be parallel, and test them.

    Without --reference, every pair is compared.
    """
    given = dict(locals())
    from halfmax.calls.request import Request
    from halfmax.screen.shift import shift_of

    check_files(given, "out")
    with explaining_compilation():
        found = shift_of(options.source_of(files), options.asked(given, Request(level)), reference, quantity, threads)
    present(found.summary(), found.notes, given, out=found.to_frame)


def runs(
    files: options.Files,
    run: options.Run = None,
    reference: Reference = None,
    quantity: Quantity = "EC50",
    model: options.ModelText = "4pl",
    controls: options.Controls = None,
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    sigma: options.Sigma = None,
    weights: options.Weights = None,
    noise: options.Noise = None,
    level: options.Level = 0.95,
    out: options.Out = None,
    each_run: options.EachRun = None,
    shifts: Shifts = None,
    curve: options.Curve = None,
    dose: options.Dose = None,
    response: options.Response = None,
    trials: options.Trials = None,
    loq: options.Loq = None,
    uloq: options.Uloq = None,
    exclude: options.Exclude = None,
    ignore: options.Ignore = None,
    log_dose: options.LogDose = False,
    dose_unit: options.DoseUnit = None,
    layout: options.LayoutOrMap = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    plate: options.Plate = None,
    well: options.Well = None,
    mask: options.Mask = None,
    instrument: options.Instrument = None,
    min_z_prime: options.MinZPrime = None,
    threads: options.Threads = None,
) -> None:
    """Give each compound's geometric mean potency over repeated runs, and the minimum significant ratio.

    FILE holds the curves, or their potencies. Those that are > or < a limit count as censored.
    """
    given = dict(locals())
    import polars as pl

    from halfmax.calls.request import Request
    from halfmax.screen.runs import runs_of

    if shifts and reference is None:
        raise InputError("--shifts compares each compound with one of them. Name that with --reference.")
    check_files(given, "out", "each_run", "shifts")
    with explaining_compilation():
        asked = options.asked(given, Request(level))
        found = runs_of(options.source_of(files), asked, run or None, reference, quantity, threads)
    tables = {"out": found.to_frame, "each_run": lambda: found.runs, "shifts": lambda: pl.DataFrame(found.shifts)}
    present(found.summary(), found.notes, given, **tables)
