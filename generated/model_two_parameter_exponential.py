# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""two-parameter-exponential: exponential growth or decay.

    y = A*exp(B*x)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, sinh, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The expected response."""
    return A*exp(B*x)


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A*exp(B*x)


def jacobian(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = exp(B*x)
    return (
        t0,
        t0*A*x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = exp(B*x)
    t1 = w*(-y + t0*A)
    return summed(
        -t0*t1,
        -t0*t1*A*x,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = w*exp(2*B*x)
    return symmetric(summed(
        t0,
        t0*A*x,
        t0*A**2*x**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = B*x
    t1 = w*exp(2*t0)
    t2 = exp(t0)
    t3 = w*(-y + t2*A)
    t4 = x**2
    return symmetric(summed(
        t1,
        t1*A*x + t2*t3*x,
        t1*t4*A**2 + t2*t3*t4*A,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, the offset."""
    B = at[1]*sinh(at[0])
    for i in range(n):
        x = points[i]
        out[i] = exp(B*x)
        out[n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = at[1]*sinh(at[0])
    B_rate = 0.5*at[1]*(exp(at[0]) + exp(-at[0]))
    A = at[2]
    sum_0 = 0.0
    sum_1 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[i]
        t0 = kept_0*x
        t1 = t0*B_rate
        slopes[i] = t1*A
        sum_0 += pull[i]*(t1)
        sum_1 += pull[i]*(t0*A*(B + B_rate**2*x))
    sums[0] = sum_0
    sums[1] = sum_1


def limit_0(x: Lanes, B: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a spike at the highest x."""
    return (
        where(x == x.max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, B: Lanes) -> Lanes:
    """The columns and the offset as B → -∞: a spike at the lowest x."""
    return (
        where((-x) == (-x).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


SPEC = Spec(
    name='two-parameter-exponential',
    formula='A*exp(B*x)',
    inputs=('x',),
    description='exponential growth or decay',
    field_of_use='Growth and decay',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at 0'),
        Parameter(name='B', domain='real', linear=False, dimension=(-1.0, 0.0), meaning='rate'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('real',),
    limits=(
        Limit('B', float('inf'), 'a spike at the highest x', 'a*peak(x)', limit_0),
        Limit('B', float('-inf'), 'a spike at the lowest x', 'a*peak(-x)', limit_1),
    ),
)
