# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""bi-hyperbola: binding to two sites.

    y = A*x/(B + x) + C*x/(D + x)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    return x*(A*(1/(B + x)) + C*(1/(D + x)))


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A*x*(1/(B + x)) - C*x*(1/(D + x))


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/(B + x))
    t1 = (1/(D + x))
    return (
        t0*x,
        -t0**2*A*x,
        t1*x,
        -t1**2*C*x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/(B + x))
    t1 = t0*x
    t2 = (1/(D + x))
    t3 = t2*x
    t4 = w*(-y + t1*A + t3*C)
    t5 = t4*x
    return summed(
        -t1*t4,
        t0**2*t5*A,
        -t3*t4,
        t2**2*t5*C,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/(B + x))
    t1 = w*x**2
    t2 = t0**2*t1
    t3 = (1/(D + x))
    t4 = t2*A
    t5 = t3**2
    t6 = t1*t5
    return symmetric(summed(
        t2,
        -t0**3*t1*A,
        t0**4*t1*A**2,
        t0*t1*t3,
        -t3*t4,
        t6,
        -t0*t6*C,
        t4*t5*C,
        -t1*t3**3*C,
        t1*t3**4*C**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/(B + x))
    t1 = t0**2
    t2 = w*x**2
    t3 = t1*t2
    t4 = t0**3
    t5 = A*x
    t6 = (1/(D + x))
    t7 = C*x
    t8 = w*(-y + t0*t5 + t6*t7)
    t9 = t8*x
    t10 = 2*t8
    t11 = t3*A
    t12 = t6**2
    t13 = t2*t12
    t14 = t6**3
    return symmetric(summed(
        t3,
        -t1*t9 - t2*t4*A,
        t0**4*t2*A**2 + t4*t5*t10,
        t0*t2*t6,
        -t6*t11,
        t13,
        -t0*t13*C,
        t11*t12*C,
        -t2*t14*C - t9*t12,
        t2*t6**4*C**2 + t7*t10*t14,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, C, the offset."""
    B = exp(at[0])
    D = exp(at[1])
    for i in range(n):
        x = points[i]
        t0 = (1/(B + x))
        t1 = (1/(D + x))
        out[i] = t0*x
        out[n + i] = t1*x
        out[2*n + i] = 0
        out[3*n + i] = t0
        out[4*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    D = exp(at[1])
    A = at[4]
    C = at[5]
    sum_0 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_7 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        t0 = B*kept_0**2*x
        t1 = t0*A
        t2 = D*kept_1**2*x
        t3 = t2*C
        slopes[i] = -t1
        slopes[n + i] = -t3
        sum_0 += pull[i]*(-t0)
        sum_3 += pull[i]*(-t2)
        sum_4 += pull[i]*(t1*(2*B*kept_0 - 1))
        sum_7 += pull[i]*(t3*(2*D*kept_1 - 1))
    sums[0] = sum_0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = 0.0
    sums[7] = sum_7


def limit_0(x: Lanes, B: Lanes, D: Lanes) -> Lanes:
    """The columns and the offset as D - B → 0: the curve a*x/(B + x) + b*x/(B + x)^2."""
    t0 = (1/(B + x))
    return (
        t0*x,
        t0**2*x,
        0,
    )


def limit_1(x: Lanes, B: Lanes, D: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a hyperbola plus a constant, with a jump at x = 0."""
    return (
        x*(1/(D + x)),
        1,
        0,
    )


def limit_2(x: Lanes, B: Lanes, D: Lanes) -> Lanes:
    """The columns and the offset as D → ∞: a hyperbola plus a straight line."""
    return (
        x*(1/(B + x)),
        x,
        0,
    )


SPEC = Spec(
    name='bi-hyperbola',
    formula='A*x/(B + x) + C*x/(D + x)',
    inputs=('x',),
    description='binding to two sites',
    field_of_use='Binding and receptors',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning="tighter site's maximum"),
        Parameter(name='B', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its half dose'),
        Parameter(name='C', domain='real', linear=True, dimension=(0.0, 1.0), meaning="weaker site's maximum"),
        Parameter(name='D', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its half dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=2),
    input_domains=('nonnegative',),
    ordered=(('B', 'D'),),
    limits=(
        Limit('D - B', 0.0, 'the curve a*x/(B + x) + b*x/(B + x)^2', 'a*x/(B + x) + b*x/(B + x)^2', limit_0),
        Limit('B', 0.0, 'a hyperbola plus a constant, with a jump at x = 0', 'a*x/(D + x) + b', limit_1),
        Limit('D', float('inf'), 'a hyperbola plus a straight line', 'a*x/(B + x) + b*x', limit_2),
    ),
)
