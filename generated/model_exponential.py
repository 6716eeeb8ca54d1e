# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""exponential: exponential approach to a plateau.

    y = A + B*(1 - exp(-x/C))
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, log_dose, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The expected response."""
    return A - B*expm1(-x*(1/C))


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A + B*expm1(-x*(1/C))


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/C)
    t1 = -t0*x
    return (
        1,
        -expm1(t1),
        -t0**2*B*x*exp(t1),
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/C)
    t1 = -t0*x
    t2 = expm1(t1)
    t3 = y + t2*B - A
    t4 = -w*t3
    return summed(
        w*t3,
        t2*t4,
        t0**2*t4*B*x*exp(t1),
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/C)
    t1 = t0*x
    t2 = -t1
    t3 = expm1(t2)
    t4 = w*t3
    t5 = t0**2*B*x*exp(t2)
    return symmetric(summed(
        w,
        -t4,
        w*t3**2,
        -w*t5,
        t4*t5,
        w*t0**4*B**2*x**2*exp(-2*t1),
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/C)
    t1 = t0*x
    t2 = -t1
    t3 = expm1(t2)
    t4 = w*t3
    t5 = t0**2
    t6 = exp(t2)
    t7 = w*t5*t6*x
    t8 = t6*B*x
    t9 = -y - t3*B + A
    t10 = w*t0**4
    return symmetric(summed(
        w,
        -t4,
        w*t3**2,
        -t7*B,
        t4*t5*t8 - t7*t9,
        -t8*t9*t10*(-2*C + x) + t10*B**2*x**2*exp(-2*t1),
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C))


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
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at 0'),
        Parameter(name='B', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest change from A'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='time constant'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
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
