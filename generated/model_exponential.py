# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""exponential: exponential approach to a plateau.

    y = A + B*(1 - exp(-x/C))
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, expm1, log_dose, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The expected response."""
    return A - B*expm1(-x*(1/C))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - A + B*expm1(-x*(1/C))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    B = at[1]
    C = at[2]
    t0 = (1/C)
    for i in range(n):
        x = points[i]
        t1 = -t0*x
        out[i] = 1
        out[n + i] = -expm1(t1)
        out[2*n + i] = -t0**2*B*x*exp(t1)


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    B = at[1]
    C = at[2]
    t0 = (1/C)
    by_A = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t1 = -t0*x
        by_B = -expm1(t1)
        by_C = -t0**2*B*x*exp(t1)
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
        sum_2 += pull_*by_C
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    B = at[1]
    C = at[2]
    t0 = (1/C)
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
        t1 = -t0*x
        t2 = weight*by_A
        by_B = -expm1(t1)
        by_C = -t0**2*B*x*exp(t1)
        sum_0 += weight*by_A**2
        sum_1 += t2*by_B
        sum_2 += weight*by_B**2
        sum_3 += t2*by_C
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
    B = at[1]
    C = at[2]
    t0 = (1/C)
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
        pull_ = points[2*n + i]
        t1 = -t0*x
        t2 = exp(t1)
        t3 = t0**2*t2*x
        t4 = bend*by_A
        by_B = -expm1(t1)
        by_C = -t3*B
        sum_0 += bend*by_A**2
        sum_1 += t4*by_B
        sum_2 += bend*by_B**2
        sum_3 += t4*by_C
        sum_4 += bend*by_B*by_C + pull_*t3
        sum_5 += bend*by_C**2 + pull_*t0**4*t2*B*x*(-2*C + x)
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
    """The columns of A, B, the offset."""
    C = exp(at[0])
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = -expm1(-x*(1/C))
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    C = exp(at[0])
    B = at[3]
    t0 = (1/C)
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        t1 = t0*x
        t2 = exp(-t1)
        t3 = t1*t2
        slopes[i] = -t3*B
        sum_1 += pull[i]*(-t3)
        sum_2 += pull[i]*(-t0**2*t2*B*C*x*(t1 - 1))
    sums[0] = 0.0
    sums[1] = sum_1
    sums[2] = sum_2


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(C) + log_dose(log_dose(odds + 1)))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, B, the offset."""
    log_C = at[0]
    for i in range(n):
        odds = points[i]
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = log_C + log_dose(log_dose(odds + 1))


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = 1
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0


def combination_0_value(A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Its value."""
    return B*(1/C)


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, B, the offset."""
    C = exp(at[0])
    for i in range(n):
        out[i] = 0
        out[n + i] = (1/C)
        out[2*n + i] = 0


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    C = exp(at[0])
    B = at[3]
    t0 = (1/C)
    t1 = t0*B
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        slopes[i] = -t1
        sum_1 += pull[i]*(-t0)
        sum_2 += pull[i]*(t1)
    sums[0] = 0.0
    sums[1] = sum_1
    sums[2] = sum_2


def limit_0(x: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a straight line."""
    return (
        1,
        x,
        0,
    )


def limit_1(x: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a spike at the lowest x."""
    return (
        1,
        where((-x) == (-x).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


SPEC = Spec(
    name='exponential',
    formula='A + B*(1 - exp(-x/C))',
    inputs=('x',),
    description='exponential approach to a plateau',
    field_of_use='Growth and decay',
    linear_axis=True,
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at 0'),
        Parameter(name='B', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest change from A'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='time constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('real',),
    shifted=('A',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=0), potency_value, form='log', trends={'C': 1}),
    combinations={
        'B/C': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='linear', trends={'B': 1, 'C': 0}),
    },
    limits=(
        Limit('C', float('inf'), 'a straight line', 'a + b*x', limit_0),
        Limit('C', 0.0, 'a spike at the lowest x', 'a + b*peak(-x)', limit_1),
    ),
)
