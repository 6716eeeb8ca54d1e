# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""two-phase-decay: fast and slow decay to a plateau.

    y = Plateau + Fast*exp(-kfast*x) + Slow*exp(-kslow*x)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Plateau: Lanes, Fast: Lanes, kfast: Lanes, Slow: Lanes, kslow: Lanes) -> Lanes:
    """The expected response."""
    return Fast*exp(-kfast*x) + Plateau + Slow*exp(-kslow*x)


def residual(x: Lanes, y: Lanes, Plateau: Lanes, Fast: Lanes, kfast: Lanes, Slow: Lanes, kslow: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - Fast*exp(-kfast*x) - Plateau - Slow*exp(-kslow*x)


def jacobian(x: Lanes, Plateau: Lanes, Fast: Lanes, kfast: Lanes, Slow: Lanes, kslow: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = exp(-kfast*x)
    t1 = exp(-kslow*x)
    return (
        1,
        t0,
        -t0*Fast*x,
        t1,
        -t1*Slow*x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, Plateau: Lanes, Fast: Lanes, kfast: Lanes, Slow: Lanes, kslow: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = exp(-kfast*x)
    t1 = t0*Fast
    t2 = exp(-kslow*x)
    t3 = t2*Slow
    t4 = w*(-y + t1 + t3 + Plateau)
    t5 = t4*x
    return summed(
        -t4,
        -t0*t4,
        t1*t5,
        -t2*t4,
        t3*t5,
    )


def expected_information(x: Lanes, w: Lanes, Plateau: Lanes, Fast: Lanes, kfast: Lanes, Slow: Lanes, kslow: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = kfast*x
    t1 = w*exp(-t0)
    t2 = w*exp(-2*t0)
    t3 = Fast*x
    t4 = x**2
    t5 = kslow*x
    t6 = exp(-t5)
    t7 = w*t6
    t8 = t1*t6
    t9 = w*exp(-2*t5)
    t10 = Slow*x
    return symmetric(summed(
        w,
        t1,
        t2,
        -t1*t3,
        -t2*t3,
        t2*t4*Fast**2,
        t7,
        t8,
        -t3*t8,
        t9,
        -t7*t10,
        -t8*t10,
        t4*t8*Fast*Slow,
        -t9*t10,
        t4*t9*Slow**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, Plateau: Lanes, Fast: Lanes, kfast: Lanes, Slow: Lanes, kslow: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = kfast*x
    t1 = exp(-t0)
    t2 = w*t1
    t3 = w*exp(-2*t0)
    t4 = Fast*x
    t5 = kslow*x
    t6 = exp(-t5)
    t7 = t6*Slow
    t8 = -y + t1*Fast + t7 + Plateau
    t9 = t8*x
    t10 = x**2
    t11 = t8*t10
    t12 = t2*Fast
    t13 = w*t6
    t14 = t2*t6
    t15 = w*exp(-2*t5)
    t16 = t7*x
    return symmetric(summed(
        w,
        t2,
        t3,
        -t2*t4,
        -t2*t9 - t3*t4,
        t3*t10*Fast**2 + t11*t12,
        t13,
        t14,
        -t4*t14,
        t15,
        -w*t16,
        -t2*t16,
        t7*t10*t12,
        -t9*t13 - t15*Slow*x,
        w*t7*t11 + t10*t15*Slow**2,
    ))


def profile_information(x: Lanes, w: Lanes, Plateau: Lanes, Fast: Lanes, kfast: Lanes, Slow: Lanes, kslow: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, Plateau, Fast, kfast, Slow, kslow))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Plateau, Fast, Slow, the offset."""
    kfast = exp(at[0])
    kslow = exp(at[1])
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = exp(-kfast*x)
        out[2*n + i] = exp(-kslow*x)
        out[3*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    kfast = exp(at[0])
    kslow = exp(at[1])
    Fast = at[5]
    Slow = at[6]
    sum_2 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_9 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[n + i]
        kept_1 = out[2*n + i]
        t0 = kfast*x
        t1 = t0*kept_0
        t2 = t1*Fast
        t3 = kslow*x
        t4 = t3*kept_1
        t5 = t4*Slow
        slopes[i] = -t2
        slopes[n + i] = -t5
        sum_2 += pull[i]*(-t1)
        sum_5 += pull[i]*(-t4)
        sum_6 += pull[i]*(t2*(t0 - 1))
        sum_9 += pull[i]*(t5*(t3 - 1))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = sum_5
    sums[6] = sum_6
    sums[8] = 0.0
    sums[9] = sum_9


def limit_0(x: Lanes, kfast: Lanes, kslow: Lanes) -> Lanes:
    """The columns and the offset as kfast - kslow → 0: the curve a + b*exp(-kslow*x) + c*x*exp(-kslow*x)."""
    t0 = exp(-kslow*x)
    return (
        1,
        t0,
        t0*x,
        0,
    )


def limit_1(x: Lanes, kfast: Lanes, kslow: Lanes) -> Lanes:
    """The columns and the offset as kfast → ∞: an exponential plus a spike at the lowest x."""
    return (
        1,
        exp(-kslow*x),
        where((-x) == (-x).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_2(x: Lanes, kfast: Lanes, kslow: Lanes) -> Lanes:
    """The columns and the offset as kslow → 0: an exponential plus a straight line."""
    return (
        1,
        exp(-kfast*x),
        x,
        0,
    )


SPEC = Spec(
    name='two-phase-decay',
    formula='Plateau + Fast*exp(-kfast*x) + Slow*exp(-kslow*x)',
    inputs=('x',),
    description='fast and slow decay to a plateau',
    field_of_use='Growth and decay',
    parameters=(
        Parameter(name='Plateau', domain='real', linear=True, dimension=(0.0, 1.0), meaning='final response'),
        Parameter(name='Fast', domain='real', linear=True, dimension=(0.0, 1.0), meaning='fast amplitude'),
        Parameter(name='kfast', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='fast rate'),
        Parameter(name='Slow', domain='real', linear=True, dimension=(0.0, 1.0), meaning='slow amplitude'),
        Parameter(name='kslow', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='slow rate'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('real',),
    shifted=('Plateau',),
    ordered=(('kslow', 'kfast'),),
    limits=(
        Limit('kfast - kslow', 0.0, 'the curve a + b*exp(-kslow*x) + c*x*exp(-kslow*x)', 'a + b*exp(-kslow*x) + c*x*exp(-kslow*x)', limit_0),
        Limit('kfast', float('inf'), 'an exponential plus a spike at the lowest x', 'a + b*exp(-kslow*x) + c*peak(-x)', limit_1),
        Limit('kslow', 0.0, 'an exponential plus a straight line', 'a + b*exp(-kfast*x) + c*x', limit_2),
    ),
)
