# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""one-phase-decay: exponential decay to a plateau.

    y = Plateau + (Y0 - Plateau)*exp(-k*x)
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, expm1, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes) -> Lanes:
    """The expected response."""
    t0 = -k*x
    return -Plateau*expm1(t0) + Y0*exp(t0)


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = -k*x
        out[i] = y + Plateau*expm1(t0) - Y0*exp(t0)


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    for i in range(n):
        x = points[i]
        t0 = -k*x
        t1 = exp(t0)
        out[i] = t1
        out[n + i] = -expm1(t0)
        out[2*n + i] = t1*x*(Plateau - Y0)


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = -k*x
        t1 = exp(t0)
        by_Y0 = t1
        by_Plateau = -expm1(t0)
        by_k = t1*x*(Plateau - Y0)
        sum_0 += pull_*by_Y0
        sum_1 += pull_*by_Plateau
        sum_2 += pull_*by_k
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t0 = -k*x
        t1 = exp(t0)
        by_Y0 = t1
        t2 = weight*by_Y0
        by_Plateau = -expm1(t0)
        by_k = t1*x*(Plateau - Y0)
        sum_0 += weight*by_Y0**2
        sum_1 += t2*by_Plateau
        sum_2 += weight*by_Plateau**2
        sum_3 += t2*by_k
        sum_4 += weight*by_Plateau*by_k
        sum_5 += weight*by_k**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    Y0 = at[0]
    Plateau = at[1]
    k = at[2]
    t2 = Plateau - Y0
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
        t0 = -k*x
        t1 = exp(t0)
        t3 = t1*x
        by_Y0 = t1
        t4 = bend*by_Y0
        t5 = pull_*t3
        by_Plateau = -expm1(t0)
        by_k = t2*t3
        sum_0 += bend*by_Y0**2
        sum_1 += t4*by_Plateau
        sum_2 += bend*by_Plateau**2
        sum_3 += t4*by_k + t5
        sum_4 += bend*by_Plateau*by_k - t5
        sum_5 += bend*by_k**2 + pull_*t1*t2*x**2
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
    """The columns of Y0, Plateau, the offset."""
    k = exp(at[0])
    for i in range(n):
        x = points[i]
        t0 = -k*x
        out[i] = exp(t0)
        out[n + i] = -expm1(t0)
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    k = exp(at[0])
    Y0 = at[2]
    Plateau = at[3]
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[i]
        t0 = k*x
        t1 = t0*kept_0
        t2 = t1*(Plateau - Y0)
        slopes[i] = t2
        sum_0 += pull[i]*(-t1)
        sum_1 += pull[i]*(t1)
        sum_2 += pull[i]*(-t2*(t0 - 1))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def limit_0(x: Lanes, k: Lanes) -> Lanes:
    """The columns and the offset as k → ∞: a spike at the lowest x."""
    return (
        1,
        where((-x) == (-x).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, k: Lanes) -> Lanes:
    """The columns and the offset as k → 0: a straight line."""
    return (
        1,
        x,
        0,
    )


SPEC = Spec(
    name='one-phase-decay',
    formula='Plateau + (Y0 - Plateau)*exp(-k*x)',
    inputs=('x',),
    description='exponential decay to a plateau',
    field_of_use='Growth and decay',
    linear_axis=True,
    parameters=(
        Parameter(name='Y0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at 0'),
        Parameter(name='Plateau', domain='real', linear=True, dimension=(0.0, 1.0), meaning='final response'),
        Parameter(name='k', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='rate'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('real',),
    shifted=('Y0', 'Plateau'),
    limits=(
        Limit('k', float('inf'), 'a spike at the lowest x', 'a + b*peak(-x)', limit_0),
        Limit('k', 0.0, 'a straight line', 'a + b*x', limit_1),
    ),
)
