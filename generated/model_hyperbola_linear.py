# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""hyperbola-linear: saturable plus non-specific binding.

    y = A*x/(B + x) + C*x
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The expected response."""
    return x*(A*(1/(B + x)) + C)


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - A*x*(1/(B + x)) - C*x


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    for i in range(n):
        x = points[i]
        t0 = (1/(B + x))
        out[i] = t0*x
        out[n + i] = -t0**2*A*x
        out[2*n + i] = x


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = (1/(B + x))
        by_A = t0*x
        by_B = -t0**2*A*x
        by_C = x
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
        sum_2 += pull_*by_C
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    A = at[0]
    B = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = (1/(B + x))
        by_A = t0*x
        t1 = weight*by_A
        by_B = -t0**2*A*x
        by_C = x
        sum_0 += weight*by_A**2
        sum_1 += t1*by_B
        sum_2 += weight*by_B**2
        sum_3 += t1*by_C
        sum_4 += weight*by_B*by_C
        sum_5 += weight*by_C**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    A = at[0]
    B = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t0 = (1/(B + x))
        t1 = t0**2*x
        by_A = t0*x
        t2 = bend*by_A
        by_B = -t1*A
        by_C = x
        sum_0 += bend*by_A**2
        sum_1 += pull_*t1 + t2*by_B
        sum_2 += bend*by_B**2 - 2*pull_*t0**3*A*x
        sum_3 += t2*by_C
        sum_4 += bend*by_B*by_C
        sum_5 += bend*by_C**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def profile_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Schur complements: the information that is left for each parameter once the rest are free."""
    I_0_0 = at[0]
    I_1_0 = at[1]
    I_1_1 = at[2]
    I_2_0 = at[3]
    I_2_1 = at[4]
    I_2_2 = at[5]
    pivot = where(0.99999999999999*I_1_1 > 0.0, I_1_1, inf)
    ratio_0 = I_1_0/pivot
    ratio_2 = I_2_1/pivot
    S1_0_0 = I_0_0 - I_1_0*ratio_0
    S1_2_0 = I_2_0 - I_2_1*ratio_0
    S1_2_2 = -I_2_1*ratio_2 + I_2_2
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_0 = S1_2_0/pivot
    S1_0_0 = S1_0_0 - S1_2_0*ratio_0
    profile_0 = maximum(0, S1_0_0)
    pivot = where(0.99999999999999*I_0_0 > 0.0, I_0_0, inf)
    ratio_1 = I_1_0/pivot
    ratio_2 = I_2_0/pivot
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_1 = S1_2_1/pivot
    S2_1_1 = S1_1_1 - S1_2_1*ratio_1
    profile_1 = maximum(0, S2_1_1)
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_2 = S1_2_1/pivot
    S2_2_2 = -S1_2_1*ratio_2 + S1_2_2
    profile_2 = maximum(0, S2_2_2)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, C, the offset."""
    B = exp(at[0])
    for i in range(n):
        x = points[i]
        t0 = (1/(B + x))
        out[i] = t0*x
        out[n + i] = x
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[2]
    sum_0 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[3*n + i]
        t0 = B*kept_0**2*x
        t1 = t0*A
        slopes[i] = -t1
        sum_0 += pull[i]*(-t0)
        sum_2 += pull[i]*(t1*(2*B*kept_0 - 1))
    sums[0] = sum_0
    sums[1] = 0.0
    sums[2] = sum_2


def limit_0(x: Lanes, B: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a straight line plus a parabola."""
    return (
        x,
        x**2,
        0,
    )


def limit_1(x: Lanes, B: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a straight line, with a jump at x = 0."""
    return (
        x,
        1,
        0,
    )


SPEC = Spec(
    name='hyperbola-linear',
    formula='A*x/(B + x) + C*x',
    inputs=('x',),
    description='saturable plus non-specific binding',
    field_of_use='Binding and receptors',
    linear_axis=True,
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='maximum response'),
        Parameter(name='B', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose for half of A'),
        Parameter(name='C', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='non-specific slope'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    limits=(
        Limit('B', float('inf'), 'a straight line plus a parabola', 'a*x + b*x^2', limit_0),
        Limit('B', 0.0, 'a straight line, with a jump at x = 0', 'a*x + b', limit_1),
    ),
)
