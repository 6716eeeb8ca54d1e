# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""quadratic: polynomial of degree 2.

    y = A + B*x + C*x^2
"""

from math import inf
from halfmax.kernel.contract import Kernels, Parameter, Spec, Statistics
from halfmax.kernel.elementary import maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The expected response."""
    return A + B*x + C*x**2


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - A - B*x - C*x**2


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = x
        out[2*n + i] = x**2


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    by_A = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        by_B = x
        by_C = x**2
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
        sum_2 += pull_*by_C
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    by_A = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = weight*by_A
        by_B = x
        by_C = x**2
        sum_0 += weight*by_A**2
        sum_1 += t0*by_B
        sum_2 += weight*by_B**2
        sum_3 += t0*by_C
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
    by_A = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        t0 = bend*by_A
        by_B = x
        by_C = x**2
        sum_0 += bend*by_A**2
        sum_1 += t0*by_B
        sum_2 += bend*by_B**2
        sum_3 += t0*by_C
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
    """The columns of A, B, C, the offset."""
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = x
        out[2*n + i] = x**2
        out[3*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""


SPEC = Spec(
    name='quadratic',
    formula='A + B*x + C*x^2',
    inputs=('x',),
    description='polynomial of degree 2',
    field_of_use='General',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='intercept'),
        Parameter(name='B', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='slope'),
        Parameter(name='C', domain='real', linear=True, dimension=(-2.0, 1.0), meaning='quadratic term'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('real',),
    shifted=('A',),
)
