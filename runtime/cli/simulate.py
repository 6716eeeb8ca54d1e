"""`halfmax simulate`."""

from typing import Annotated

from halfmax.cli import options
from halfmax.cli.options import option
from halfmax.cli.progress import progress
from halfmax.errors import InputError

MOST_POINTS = 100_000

Doses = Annotated[list[str], option("Experiment", "--doses", "X,X,...", "The doses, or with --dilution the top one.")]
Dilution = Annotated[
    str | None, option("Experiment", "--dilution", "FACTOR:COUNT", "A series, such as 3:10 for ten threefold steps.")
]
Wells = Annotated[int, option("Experiment", "--wells", "N", "Responses at each dose.")]
Truth = Annotated[
    list[str], option("Experiment", "--truth", "P=V,...", "Every parameter's true value, and any rho or size.")
]
Sigma = Annotated[float, option("Experiment", "--sigma", "S", "The constant part of the noise's SD.")]
Cv = Annotated[float, option("Experiment", "--cv", "SHARE", "The part in proportion to the mean, such as 0.1.")]
Trials = Annotated[int | None, option("Experiment", "--trials", "N", "In each well, for counts out of a total.")]
Limits = Annotated[
    str | None, option("Experiment", "--limits", "LOW:HIGH", "Responses beyond these are censored. One may be empty.")
]
KnownSigma = Annotated[bool, option("Model", "--known-sigma", None, "Tell the fits what sigma is.")]
Weights = Annotated[str | None, option("Model", "--weights", "RULE", "Such as 1/y^2.")]
Replicates = Annotated[int, option("Results", "--replicates", "N", "How many experiments to simulate.")]
Quantity = Annotated[
    list[str] | None, option("Results", "--quantity", "NAME", "Such as EC90. Repeatable. By default the parameters.")
]
Method = Annotated[
    list[str] | None,
    option("Results", "--method", "M,M", "Of profile, wald, chi2 and simulated. By default the first two."),
]
Seed = Annotated[int, option("Results", "--seed", "N", "The same seed gives the same results.")]


def _design(doses: list[str], dilution: str | None, wells: int) -> list[float]:
    values = [options.parse_number(text, "--doses") for text in options.names(doses)]
    factor, count = 1.0, 1.0
    if dilution:
        if dilution.count(":") != 1 or len(values) != 1:
            raise InputError("Write a series as its top dose, factor and count, such as --doses 10 --dilution 3:10.")
        factor, count = (options.parse_number(text, "--dilution") for text in dilution.split(":"))
        if not (factor > 1 and count >= 1 and count.is_integer()):
            raise InputError("In --dilution, the factor must exceed 1, and the count must be a whole number from 1 up.")
    if not 1 <= len(values) * count * wells <= MOST_POINTS:
        raise InputError(f"An experiment takes from 1 to {MOST_POINTS:,} points. Change --doses or --wells.")
    return [top * factor**-step for top in values for step in reversed(range(int(count))) for _ in range(wells)]


def simulate(
    doses: Doses,
    truth: Truth,
    dilution: Dilution = None,
    wells: Wells = 1,
    sigma: Sigma = 0,
    cv: Cv = 0,
    trials: Trials = None,
    limits: Limits = None,
    model: options.ModelText = "4pl",
    positive: options.Positive = None,
    ordered: options.Ordered = None,
    fix: options.Fix = None,
    bound: options.Bound = None,
    weights: Weights = None,
    noise: options.Noise = None,
    known_sigma: KnownSigma = False,
    replicates: Replicates = 10_000,
    quantity: Quantity = None,
    method: Method = None,
    level: options.Level = 0.95,
    seed: Seed = 0,
    out: options.Out = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Simulate an experiment many times, and report the bias, the spread and the intervals' coverage."""
    from halfmax.analyses import study
    from halfmax.files import check_output, write_table

    if out:
        check_output(out)
    with options.cluster(scheduler) as client, progress(replicates, "replicates") as advance:
        found = study.simulate(
            options.parse_model(model, positive, ordered),
            _design(doses, dilution, wells),
            options.parse_values("--truth", options.names(truth)),
            sigma,
            cv=cv,
            known_sigma=known_sigma,
            replicates=replicates,
            quantities=quantity or (),
            methods=options.names(method) or ("profile", "wald"),
            level=level,
            seed=seed,
            threads=threads,
            client=client,
            advance=advance,
            fixed=options.parse_values("--fix", fix),
            bounds=options.parse_bounds(bound),
            weights=weights,
            noise=noise,
            trials=trials,
            limits=None if limits is None else options.parse_range(limits, "--limits "),
        )
    print(found)
    if out:
        write_table(found.table, out)
        print(f"Wrote {out}")
