# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""bi-exponential: sum of a fast and a slow decay.

    y = A*exp(-B*x) + C*exp(-D*x)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    return A*exp(-B*x) + C*exp(-D*x)


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A*exp(-B*x) - C*exp(-D*x)


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = exp(-B*x)
    t1 = exp(-D*x)
    return (
        t0,
        -t0*A*x,
        t1,
        -t1*C*x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = exp(-B*x)
    t1 = t0*A
    t2 = exp(-D*x)
    t3 = t2*C
    t4 = w*(-y + t1 + t3)
    t5 = t4*x
    return summed(
        -t0*t4,
        t1*t5,
        -t2*t4,
        t3*t5,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = B*x
    t1 = w*exp(-2*t0)
    t2 = A*x
    t3 = x**2
    t4 = D*x
    t5 = w*exp(-t0)*exp(-t4)
    t6 = w*exp(-2*t4)
    t7 = C*x
    return symmetric(summed(
        t1,
        -t1*t2,
        t1*t3*A**2,
        t5,
        -t2*t5,
        t6,
        -t5*t7,
        t3*t5*A*C,
        -t6*t7,
        t3*t6*C**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = B*x
    t1 = w*exp(-2*t0)
    t2 = exp(-t0)
    t3 = w*t2
    t4 = t2*A
    t5 = D*x
    t6 = exp(-t5)
    t7 = t6*C
    t8 = -y + t4 + t7
    t9 = t8*x
    t10 = x**2
    t11 = w*t8*t10
    t12 = w*t6
    t13 = w*exp(-2*t5)
    return symmetric(summed(
        t1,
        -t1*A*x - t3*t9,
        t1*t10*A**2 + t4*t11,
        t3*t6,
        -t4*t12*x,
        t13,
        -t3*t7*x,
        w*t4*t7*t10,
        -t9*t12 - t13*C*x,
        t7*t11 + t10*t13*C**2,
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
        out[i] = exp(-B*x)
        out[n + i] = exp(-D*x)
        out[2*n + i] = 0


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
        kept_0 = out[i]
        kept_1 = out[n + i]
        t0 = B*x
        t1 = t0*kept_0
        t2 = t1*A
        t3 = D*x
        t4 = t3*kept_1
        t5 = t4*C
        slopes[i] = -t2
        slopes[n + i] = -t5
        sum_0 += pull[i]*(-t1)
        sum_3 += pull[i]*(-t4)
        sum_4 += pull[i]*(t2*(t0 - 1))
        sum_7 += pull[i]*(t5*(t3 - 1))
    sums[0] = sum_0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = 0.0
    sums[7] = sum_7


def limit_0(x: Lanes, B: Lanes, D: Lanes) -> Lanes:
    """The columns and the offset as B - D → 0: the curve a*exp(-D*x) + b*x*exp(-D*x)."""
    t0 = exp(-D*x)
    return (
        t0,
        t0*x,
        0,
    )


def limit_1(x: Lanes, B: Lanes, D: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: an exponential plus a spike at the lowest x."""
    return (
        exp(-D*x),
        where((-x) == (-x).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_2(x: Lanes, B: Lanes, D: Lanes) -> Lanes:
    """The columns and the offset as D → 0: an exponential plus a constant."""
    return (
        exp(-B*x),
        1,
        0,
    )


SPEC = Spec(
    name='bi-exponential',
    formula='A*exp(-B*x) + C*exp(-D*x)',
    inputs=('x',),
    description='sum of a fast and a slow decay',
    field_of_use='Growth and decay',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='fast amplitude'),
        Parameter(name='B', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='fast rate'),
        Parameter(name='C', domain='real', linear=True, dimension=(0.0, 1.0), meaning='slow amplitude'),
        Parameter(name='D', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='slow rate'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('real',),
    ordered=(('D', 'B'),),
    limits=(
        Limit('B - D', 0.0, 'the curve a*exp(-D*x) + b*x*exp(-D*x)', 'a*exp(-D*x) + b*x*exp(-D*x)', limit_0),
        Limit('B', float('inf'), 'an exponential plus a spike at the lowest x', 'a*exp(-D*x) + b*peak(-x)', limit_1),
        Limit('D', 0.0, 'an exponential plus a constant', 'a*exp(-B*x) + b', limit_2),
    ),
)
