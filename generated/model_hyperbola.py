# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""hyperbola: rectangular hyperbola, or binding to one site.

    y = A*x/(B + x)
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The expected response."""
    return A*x*(1/(B + x))


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A*x*(1/(B + x))


def jacobian(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/(B + x))
    return (
        t0*x,
        -t0**2*A*x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/(B + x))
    t1 = w*(-y + t0*A*x)
    return summed(
        -t0*t1*x,
        t0**2*t1*A*x,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/(B + x))
    t1 = w*x**2
    return symmetric(summed(
        t0**2*t1,
        -t0**3*t1*A,
        t0**4*t1*A**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/(B + x))
    t1 = t0**2
    t2 = w*x**2
    t3 = t0**3
    t4 = w*(-y + t0*A*x)
    return symmetric(summed(
        t1*t2,
        -t1*t4*x - t2*t3*A,
        t0**4*t2*A**2 + 2*t3*t4*A*x,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B))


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
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='maximum response'),
        Parameter(name='B', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose for half of A'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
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
