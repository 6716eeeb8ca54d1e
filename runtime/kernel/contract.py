"""What a generated module tells the runtime about its model, and how its kernels are called.

A model's mean is `offset + sum(linear[j] * column[j])`, where the offset and the columns depend on the inputs and on
the K nonlinear parameters. The solver sees those through *coordinates*, in which a step of 1 is a large change:

    positive parameter    exp(coordinate)
    negative              -exp(-coordinate)
    fraction              logistic(coordinate)
    real                  anchor * sinh(coordinate), with the anchor a typical size
    transition's location anchor + coordinate / steepness, with the anchor the nearest dose. With normal tails,
                          sinh(coordinate) takes the coordinate's place

Both kernels work on `n` points in every lane. A block of rows is laid out one quantity after another, so quantity q
of point i is row `q * n + i`.

    columns(n, x, at, out)
        x     each input, followed by its logarithm
        at    K coordinates, K anchors, the L linear parameters, L earlier values of them to linearise about, and
              then the place in the range of the doses that is nearest to a transition
        out   L columns, the offset, then `kept` intermediate values for the other kernel

    derivatives(n, x, at, out, pull, slopes, sums)
        pull    weight times residual, for each point
        slopes  written: the mean's derivative by each coordinate
        sums    written: sum(pull * d column[j] / d coordinate[k]) at row j*K + k, then
                sum(pull * d2 mean / d coordinate[k] d coordinate[l]) at row L*K + k*K + l, for l <= k

Where a transition is so far from the doses that a column would be below exp(-FADED) at all of them, the column is
scaled up to that. Its shape, which is all that the fit sees, stays exact.

A derived quantity, such as an EC90, is a pair of the same kernels, evaluated at a point of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Domain = Literal["real", "positive", "negative", "fraction"]
Tails = Literal["exponential", "double-exponential", "normal"]

DOMAINS = {"real": (-np.inf, np.inf), "positive": (0.0, np.inf), "negative": (-np.inf, 0.0), "fraction": (0.0, 1.0)}
MAX_PARAMETERS = 20
FADED = 200


@dataclass(frozen=True)
class Parameter:
    name: str
    domain: Domain
    linear: bool
    # Its units, as a power of each input's and then of the response's. They tell the scan where to look.
    dimension: tuple[float, ...]
    meaning: str = ""


@dataclass(frozen=True)
class Transition:
    """A feature that sits at `location` on the first input's axis, and sharpens as `power` times the coordinate of
    `steepness` grows.
    """

    location: str
    steepness: str
    power: int = 1
    logarithmic: bool = True
    # How many widths below and above the doses the feature can go before the columns stop changing or lose accuracy.
    reach: tuple[float, float] = (40.0, 40.0)
    # Steepnesses at which columns merge, so that linear parameters can run off there. No even grid would find them.
    merging: tuple[float, ...] = ()
    # Past a tail that falls faster than an exponential, a limit is reached only as the transition widens too.
    tails: Tails = "exponential"


class Kernels(NamedTuple):
    columns: Callable[..., None]
    derivatives: Callable[..., None]
    kept: int


class Statistics(NamedTuple):
    """A curve's calculus, by each of its P parameters on its own scale. `halfmax.kernel.statistics` runs these.

    They know no likelihood, but take its derivatives by the mean at each point: the log-likelihood's slope (pull),
    minus its second derivative (bend), and the expectation of that (weight). Under normal errors of a fixed variance,
    bend and weight are its inverse, and pull is weight times residual.

    kernel(n, points, at, out, sums)
        points  each input, and then what the kernel takes for each point
        at      the parameters
        out     written for each point
        sums    written. A symmetric matrix is its lower triangle, row by row
    """

    residual: Callable[..., None]  # takes y, and writes `out`
    jacobian: Callable[..., None]  # writes P quantities of `out`
    score: Callable[..., None]  # takes pull, and writes `sums`
    expected_information: Callable[..., None]  # takes weight, and writes `sums`
    observed_information: Callable[..., None]  # takes bend and pull, and writes `sums`
    # Reads no points, and has an information matrix I as `at`. For each parameter p, with n all the others, `sums` is
    # I[p,p] - I[p,n] I[n,n]^-1 I[n,p], and at least 0. One that is redundant with others takes no more away.
    profile_information: Callable[..., None]


@dataclass(frozen=True)
class Limit:
    """The curve that remains when a parameter runs to an edge of its domain and the linear ones follow."""

    parameter: str
    edge: float
    name: str
    formula: str
    # The limiting columns, as a function of the inputs and all the nonlinear parameters.
    columns: Callable[..., tuple[Array, ...]]


@dataclass(frozen=True)
class Expression:
    """A function of the parameters, written so that the solver can hold it at a value."""

    kernels: Kernels
    value: Callable[..., Array]
    # "linear": the kernels give it, and it is linear in the linear parameters. "log": they give its logarithm, and it
    # involves none of them. "implicit": they give something that is 0 where it equals their input.
    form: Literal["linear", "log", "implicit"]
    # For each parameter that it depends on: 1 if it always rises with that one, -1 if it falls, and 0 if unknown.
    trends: dict[str, int]


@dataclass(frozen=True)
class Inequality:
    """An order between two expressions of the nonlinear parameters."""

    smaller: str
    larger: str
    margin: Callable[..., Array]  # of all the parameters: larger - smaller, as a share of their sizes
    kernels: Kernels | None = None  # whose offset is positive where it holds


@dataclass(frozen=True)
class Symmetry:
    """A change of the parameters that leaves the curve as it is, and that is its own inverse but for a period."""

    image: Callable[..., tuple[Array, ...]]  # of all the parameters
    moved: tuple[str, ...]
    # It reverses this inequality, which holds for the conventional solution. One with 0 as `smaller` is a sign.
    wall: Inequality | None
    closed: bool  # whether every image lies within the parameters' domains and order
    relabels: bool  # whether it does no more than swap terms or plateaus, or change signs


@dataclass(frozen=True)
class Symmetries:
    generators: tuple[Symmetry, ...]
    periods: dict[str, Callable[..., Array]]  # for each phase, its period as a function of the parameters
    oddity: Callable[..., Array]  # of the parameters: least for the conventional one of equivalent solutions


@dataclass(frozen=True, eq=False)
class System:
    """The differential equations behind one mean, for `halfmax.kernel.ode`. A state comes after those that it needs.

    A *vector* has the states, and then for each parameter a column of their sensitivities: their derivatives by it, or
    by its logarithm if it is positive. A column leaves out the states before its `first`, whose sensitivity is 0.

    prepare(0, given, constants, out)
        given      the parameters, and then the covariates
        constants  written, from row 1: whatever the other two kernels need that depends on those alone
        out        written where it is not the default: the initial vector; the constant terms of linear equations, as a
                   vector; each state's bioavailability, and then each column of its sensitivities; and its lag likewise

    rates(0, constants, y, out)
        The vector's derivative by time, which is row 0 of `constants`, but for those constant terms and any infusion.

    jacobian(0, constants, y, out)
        The entries that are not 0 of the states' rates' derivatives by the states, row by row.
    """

    states: tuple[int, ...]  # their numbers in the model
    first: tuple[int, ...]
    covariates: int
    constants: int
    prepare: Callable[..., None]
    rates: Callable[..., None]
    jacobian: Callable[..., None]
    linear: bool  # in the states, with rates that do not depend on time
    lagged: bool = False
    sourced: tuple[int, ...] = ()  # the places of the states that have a constant term
    nonnegative: tuple[int, ...] = ()
    draining: tuple[int, ...] = ()  # those that nothing but a dose fills, and that empty at a constant rate
    accumulating: int = 0  # the last states, which only add up, and so are neither reset nor steady


@dataclass(frozen=True)
class Dynamics:
    """What a model with differential equations says of them. Its first input is time, and the rest are covariates.

    Its kernels have no second derivatives, and give 0 for them. They give NaN where the solution fails. In a joint
    model two more quantities follow each point's inputs: the address of its last record, and the accuracy. A covariate
    that is NaN is then the one in the records.
    """

    states: tuple[str, ...]
    equations: str  # as they may be typed
    takes_doses: bool  # not if an input gives the dose, as a state's initial value
    at_rest: bool  # whether every state stays at 0 without doses
    modified: tuple[int, ...]  # the states whose doses have a lag or a bioavailability
    factors: tuple[float, ...]  # by which typed numbers make each parameter larger than its dimension implies
    lags: tuple[int, ...]  # the parameters that are times in a lag


@dataclass(frozen=True, eq=False)
class Spec:
    name: str
    formula: str
    inputs: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    kernels: Kernels | None
    statistics: Statistics | None = None
    description: str = ""
    aliases: tuple[str, ...] = ()
    field_of_use: str = ""
    linear_axis: bool = False  # whether that field draws it on one
    # For each input: "positive" and "nonnegative" ones are doses, whose logarithm the model may take.
    input_domains: tuple[Literal["real", "nonnegative", "positive"], ...] = ("real",)
    # The linear parameters whose columns add up to 1, so that together they absorb a shift of the response.
    shifted: tuple[str, ...] = ()
    transition: Transition | None = None
    # Pairs (smaller, larger) that tell interchangeable terms apart.
    ordered: tuple[tuple[str, str], ...] = ()
    inequalities: tuple[Inequality, ...] = ()  # the rest of the order
    symmetries: Symmetries | None = None
    # Parameters that are a place among the doses, and those at which the curve has a corner or a jump.
    places: tuple[str, ...] = ()
    corners: tuple[str, ...] = ()
    # Parameters that are raised to a fitted power, so that under a small one they still matter far from the doses.
    raised: tuple[str, ...] = ()
    oscillates: bool = False  # at a frequency that is fitted, so that the optima are many and narrow
    # The dose that gives a fraction of the effect (given as odds), and any parameter that is the EC50.
    potency: Expression | None = None
    ec50: str | None = None
    # A built-in with the same curves and a better location to search by. While its kernels stand in for the model's
    # own, `midpoint` is its potency, which at odds of 1 gives the parameter that the location stands for.
    twin: str = ""
    midpoint: Expression | None = None
    # Combinations that the data can pin down while their parts run off.
    combinations: dict[str, Expression] = field(default_factory=dict)
    limits: tuple[Limit, ...] = ()
    log_response: bool = False
    # Parameters that are held at the mean response of the "lowest" or "highest" dose.
    held_at: dict[str, str] = field(default_factory=dict)
    # In place of a formula: the degree of the spline through the mean responses.
    interpolation: int | None = None
    dynamics: Dynamics | None = None

    @property
    def axis(self) -> str:
        """How its first input is usually drawn: "log", "linear", or "" where the model does not say."""
        return "linear" if self.linear_axis else "log" * (self.input_domains[0] != "real")


@dataclass(frozen=True)
class Stream:
    """One kind of observation in a joint model. Its mean takes the inputs and then all K parameters.

    sums(n, points, at, sums)
        points  each input, the response and the weight, laid out as for the other kernels
        at      the parameters on their own scales, then the stream's precision (1/sigma^2)
        sums    written: the weighted RSS, at row 0. Added to, from row 1: the score, and the lower triangles of the
                expected and of the observed information, all by the logarithm of each positive parameter.
                The precision is read first, so it may share row 0

    derivatives(n, points, at, out)
        Knows no noise: any likelihood's `terms` joins it by the chain rule. `sums` is its shortcut for constant noise.
        points  each input
        at      the K parameters on their own scales
        out     written for each point: the mean, its slope by each of the stream's own `parameters`, and the lower
                triangle, row by row, of its second derivatives. They are by the same coordinates as those of `sums`
    """

    name: str
    formula: str
    parameters: tuple[str, ...]
    inputs: tuple[str, ...]
    linear: tuple[str, ...]  # parameters in which the mean is jointly linear, so that they need one start only
    mean: Callable[..., Array]
    sums: Callable[..., None]
    derivatives: Callable[..., None]


@dataclass(frozen=True)
class JointSpec:
    """A parameter's dimension has a power for each input, then for each stream's response, and with `dynamics` one for
    the amount of a dose.
    """

    name: str
    description: str
    inputs: tuple[str, ...]
    input_domains: tuple[Literal["real", "nonnegative", "positive"], ...]
    parameters: tuple[Parameter, ...]
    streams: tuple[Stream, ...]
    ordered: tuple[tuple[str, str], ...]
    inequalities: tuple[Inequality, ...] = ()
    symmetries: Symmetries | None = None
    dynamics: Dynamics | None = None


@dataclass(frozen=True)
class Likelihood:
    """How responses scatter about their mean mu, with M parameters of its own, which scale as an SD does.

    terms(n, data, mean, own, out, sums)
        data    for each point, 4 quantities: how many measured responses it pools (0 for padding); their total weight
                w, or the trials; their weighted mean y on the errors' scale, which with trials is a proportion; and
                their weighted sum of squares about that. `censored_terms` has a fifth, the side of y on which the
                truth lies: -1, 1, or 0 if it was measured. Only a normal `terms` pools more than one response
        mean    mu at each point
        own     the M parameters' values. Derivatives are by their logarithms, so one that is 0 has none
        out     written for each point, 3 + 2*M quantities: the log-likelihood's slope by mu; the observed
                information's row for mu (by mu, and then by each parameter); and the same row of the expected
        sums    written, 2 + M + M*(M + 1) rows: the misfit and sum(count*log(squared scale)), which add up to the
                deviance; the M scores; the lower triangle, row by row, of the parameters' observed information; and
                that of their expected

    For counts the misfit is the whole deviance, from a mean that is the response itself. Otherwise the deviance is
    minus twice the log-likelihood on the errors' scale, less log(2*pi/w) for each measured response.

    It also runs uncompiled on arrays, with n = 1 and lists for rows. Each of `sums` is then an array of terms.
    """

    name: str
    family: Literal["normal", "scaled", "counts"]  # the class in `halfmax.derive.noise` that declared it
    parameters: tuple[str, ...]  # the names of `reported`
    dimensions: tuple[float, ...]  # for each parameter, its power of the response's unit
    starts: tuple[tuple[float, ...], ...]  # of the parameters, in units of the curve's largest response to that power
    domain: tuple[float, float]  # of the responses and the mean
    variance: Callable[..., Array]  # (mu, w, *own): of a response, in its own units
    to_scale: Callable[..., tuple[Array, Array]]  # (mu): the scale of the errors, and its slope
    reported: Callable[..., tuple[Array, ...]]  # (*own): the parameters as users know them
    draw: Callable[..., Array]  # (generator, mu, w, *own): responses in the shape of mu
    terms: Callable[..., None]
    censored_terms: Callable[..., None] | None = None
    saturated: Callable[..., Array] | None = None  # (y, w): a count's log-likelihood at a deviance of 0

    @property
    def is_counts(self) -> bool:
        return self.family == "counts"

    @property
    def has_trials(self) -> bool:
        return self.is_counts and self.domain[1] == 1

    @property
    def is_censored(self) -> bool:
        return self.terms is self.censored_terms

    @property
    def reaches_domain(self) -> bool:
        """Whether the best mean can lie on an end of its domain."""
        return self.is_counts or (self.is_censored and self.domain[0] == 0)

    @property
    def pools(self) -> bool:
        return self.family == "normal" and not self.is_censored


def symmetric(lower: Array) -> Array:
    """A stack of symmetric matrices from their lower triangles, given row by row."""
    size = int((2 * lower.shape[-1]) ** 0.5)
    row, column = np.tril_indices(size)
    matrix = np.empty((*lower.shape[:-1], size, size))
    matrix[..., row, column] = matrix[..., column, row] = lower
    return matrix
