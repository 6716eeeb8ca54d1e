"""`halfmax compare`."""

import sys
from inspect import signature
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from halfmax.cli import options
from halfmax.cli.application import with_flags
from halfmax.cli.options import option
from halfmax.cli.progress import note, progress
from halfmax.errors import InputError, unknown_name

if TYPE_CHECKING:
    from halfmax.screen.analysis import Analysis

Models = Annotated[
    list[str] | None,
    option(
        "Model",
        "--model",
        "MODEL",
        'A name, a formula, or such as "4pl with B=1, combined noise". Repeat. By default 4pl and 5pl.',
    ),
]


def _candidates(
    texts: list[str], positive: list[str], file: Path, reading: dict[str, Any], fitting: dict[str, Any]
) -> dict[str, "Analysis"]:
    """An option that names a parameter applies to each model that has it. `reading` gains the formulas' inputs."""
    from halfmax.inference.model import is_formula
    from halfmax.notation import variables
    from halfmax.screen.analysis import Analysis

    candidates, known = {}, list[str]()
    lists = ([text] if " with " in text or is_formula(text) else options.names([text]) for text in texts)
    for text in chain.from_iterable(lists):
        name, _, held = text.partition(" with ")
        items = options.names([held])
        noises = [item for item in items if item.endswith("noise")]
        if len(noises) > 1:
            raise InputError(f"--model {text} names two noise models. Give each a --model of its own.")
        noise = {"noise": noises[0].removesuffix("noise")} if noises else {}
        fixed = options.parse_values("with", [item for item in items if item not in noises])
        given = {"model": name, "positive": [own for own in positive if is_formula(name) and own in variables(name)]}
        model, read = options.table_model(given, file, reading, fitting | {"fixed": fitting["fixed"] | fixed})
        reading |= read | {"inputs": reading.get("inputs", {}) | read.get("inputs", {})}
        own = {key: {p: v for p, v in fitting[key].items() if p in model.parameters} for key in ("fixed", "bounds")}
        own["fixed"] |= fixed
        candidates[model.name + f" with {held.strip()}" * bool(held)] = Analysis(model, fitting | own | noise)
        known += *model.parameters, *model.inputs[1:]
    for name in {*positive, *fitting["fixed"], *fitting["bounds"]} - set(known):
        raise unknown_name("parameter", name, known)
    if len(candidates) < 2:
        raise InputError("Give two or more different models, such as --model 4pl --model 5pl.")
    return candidates


def compare(
    file: options.File,
    model: Models = None,
    positive: options.Positive = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    sigma: options.Sigma = None,
    weights: options.Weights = None,
    noise: options.Noise = None,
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
    layout: options.Layout = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Rank models by AICc on every curve of a table, with the F test for nested pairs.

    Without --out, it prints a summary on a terminal, and CSV into a pipe.
    """
    from halfmax.analyses.comparison import tally
    from halfmax.files import check_output, write_csv, write_table
    from halfmax.screen.choice import compare_one, compare_screen, read_for_all

    reading, fitting = options.table_options(locals())
    candidates = _candidates(model or ["4pl", "5pl"], options.names(positive), file, reading, fitting)
    curves = read_for_all(file, reading, candidates)
    for line in curves.notes:
        note(with_flags(line, signature(compare).parameters))
    if out:
        check_output(out, source=file, rows=len(curves) * len(candidates))
    with options.cluster(scheduler) as client, progress(len(curves)) as advance:
        table = compare_screen(curves, candidates, threads, client, advance)
    winners = table.filter("best")["model"]
    if winners.is_empty():
        raise InputError("No curve can be ranked. The first says: " * (len(curves) > 1) + table["conclusion"][0])
    if missing := int(curves.missing.sum()):
        note(f"Points left out for an empty cell: {missing:,}.")
    if out:
        write_table(table, out, source=file)
    elif not sys.stdout.isatty():
        return write_csv(table, sys.stdout)
    if len(curves) == 1:
        print(compare_one(curves, candidates))
    else:
        print(*tally({name: int((winners == name).sum()) for name in candidates}, len(curves)), sep="\n")
    if out or len(curves) > 1:
        print(f"Wrote {out}" if out else "For every curve's figures, add --out comparison.csv.")
