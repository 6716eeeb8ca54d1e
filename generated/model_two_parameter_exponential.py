# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""two-parameter-exponential: exponential growth or decay.

    y = A*exp(B*x)
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, maximum, sinh, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The expected response."""
    return A*exp(B*x)


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - A*exp(B*x)


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    for i in range(n):
        x = points[i]
        t0 = exp(B*x)
        out[i] = t0
        out[n + i] = t0*A*x


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = exp(B*x)
        by_A = t0
        by_B = t0*A*x
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
    sums[0] = sum_0
    sums[1] = sum_1


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    A = at[0]
    B = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = exp(B*x)
        by_A = t0
        by_B = t0*A*x
        sum_0 += weight*by_A**2
        sum_1 += weight*by_A*by_B
        sum_2 += weight*by_B**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    A = at[0]
    B = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t0 = exp(B*x)
        t1 = t0*x
        by_A = t0
        by_B = t1*A
        sum_0 += bend*by_A**2
        sum_1 += bend*by_A*by_B - pull_*t1
        sum_2 += bend*by_B**2 - pull_*t0*A*x**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def profile_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Schur complements: the information that is left for each parameter once the rest are free."""
    I_0_0 = at[0]
    I_1_0 = at[1]
    I_1_1 = at[2]
    pivot = where(0.99999999999999*I_1_1 > 0.0, I_1_1, inf)
    ratio_0 = I_1_0/pivot
    S1_0_0 = I_0_0 - I_1_0*ratio_0
    profile_0 = maximum(0, S1_0_0)
    pivot = where(0.99999999999999*I_0_0 > 0.0, I_0_0, inf)
    ratio_1 = I_1_0/pivot
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    profile_1 = maximum(0, S1_1_1)
    sums[0] = profile_0
    sums[1] = profile_1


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
    linear_axis=True,
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at 0'),
        Parameter(name='B', domain='real', linear=False, dimension=(-1.0, 0.0), meaning='rate'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('real',),
    limits=(
        Limit('B', float('inf'), 'a spike at the highest x', 'a*peak(x)', limit_0),
        Limit('B', float('-inf'), 'a spike at the lowest x', 'a*peak(-x)', limit_1),
    ),
)
