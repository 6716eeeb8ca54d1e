# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""hyperbola: rectangular hyperbola, or binding to one site.

    y = A*x/(B + x)
"""

from math import inf
from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, log_dose, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The expected response."""
    return A*x*(1/(B + x))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - A*x*(1/(B + x))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    for i in range(n):
        x = points[i]
        t0 = (1/(B + x))
        out[i] = t0*x
        out[n + i] = -t0**2*A*x


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    sum_0 = 0.0
    sum_1 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t0 = (1/(B + x))
        by_A = t0*x
        by_B = -t0**2*A*x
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
        t0 = (1/(B + x))
        by_A = t0*x
        by_B = -t0**2*A*x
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
        t0 = (1/(B + x))
        t1 = t0**2*x
        by_A = t0*x
        by_B = -t1*A
        sum_0 += bend*by_A**2
        sum_1 += bend*by_A*by_B + pull_*t1
        sum_2 += bend*by_B**2 - 2*pull_*t0**3*A*x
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
    B = exp(at[0])
    for i in range(n):
        x = points[i]
        t0 = (1/(B + x))
        out[i] = t0*x
        out[n + i] = 0
        out[2*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[2]
    sum_0 = 0.0
    sum_1 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[2*n + i]
        t0 = B*kept_0**2*x
        t1 = t0*A
        slopes[i] = -t1
        sum_0 += pull[i]*(-t0)
        sum_1 += pull[i]*(t1*(2*B*kept_0 - 1))
    sums[0] = sum_0
    sums[1] = sum_1


def potency_value(odds: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(B) + log_dose(odds))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, the offset."""
    log_B = at[0]
    for i in range(n):
        log_odds = points[n + i]
        out[i] = 0
        out[n + i] = log_B + log_odds


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = 1
    sums[0] = 0.0
    sums[1] = 0.0


def combination_0_value(A: Lanes, B: Lanes) -> Lanes:
    """Its value."""
    return A*(1/B)


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, the offset."""
    B = exp(at[0])
    for i in range(n):
        out[i] = (1/B)
        out[n + i] = 0


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[2]
    t0 = (1/B)
    t1 = t0*A
    sum_0 = 0.0
    sum_1 = 0.0
    for i in range(n):
        slopes[i] = -t1
        sum_0 += pull[i]*(-t0)
        sum_1 += pull[i]*(t1)
    sums[0] = sum_0
    sums[1] = sum_1


def limit_0(x: Lanes, B: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a straight line through the origin."""
    return (
        x,
        0,
    )


def limit_1(x: Lanes, B: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a flat line, with a jump at x = 0."""
    return (
        1,
        0,
    )


SPEC = Spec(
    name='hyperbola',
    formula='A*x/(B + x)',
    inputs=('x',),
    description='rectangular hyperbola, or binding to one site',
    field_of_use='Binding and receptors',
    linear_axis=True,
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='maximum response'),
        Parameter(name='B', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose for half of A'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('nonnegative',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=0), potency_value, form='log', trends={'B': 1}),
    ec50='B',
    combinations={
        'A/B': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='linear', trends={'A': 1, 'B': 0}),
    },
    limits=(
        Limit('B', float('inf'), 'a straight line through the origin', 'a*x', limit_0),
        Limit('B', 0.0, 'a flat line, with a jump at x = 0', 'a', limit_1),
    ),
)
