# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""one-phase-decay: exponential decay to a plateau.

    y = Plateau + (Y0 - Plateau)*exp(-k*x)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes) -> Lanes:
    """The expected response."""
    t0 = -k*x
    return -Plateau*expm1(t0) + Y0*exp(t0)


def residual(x: Lanes, y: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -k*x
    return y + Plateau*expm1(t0) - Y0*exp(t0)


def jacobian(x: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = -k*x
    t1 = exp(t0)
    return (
        t1,
        -expm1(t0),
        t1*x*(Plateau - Y0),
    )


def score(x: Lanes, y: Lanes, w: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = -k*x
    t1 = exp(t0)
    t2 = expm1(t0)
    t3 = w*(-y + t1*Y0 - t2*Plateau)
    t4 = t1*t3
    return summed(
        -t4,
        t2*t3,
        -t4*x*(Plateau - Y0),
    )


def expected_information(x: Lanes, w: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = k*x
    t1 = w*exp(-2*t0)
    t2 = -t0
    t3 = expm1(t2)
    t4 = w*t3*exp(t2)
    t5 = Plateau - Y0
    t6 = t5*x
    return symmetric(summed(
        t1,
        -t4,
        w*t3**2,
        t1*t6,
        -t4*t6,
        t1*t5**2*x**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = k*x
    t1 = w*exp(-2*t0)
    t2 = -t0
    t3 = expm1(t2)
    t4 = exp(t2)
    t5 = w*t4
    t6 = t3*t5
    t7 = Plateau - Y0
    t8 = t7*x
    t9 = t5*(-y - t3*Plateau + t4*Y0)
    t10 = -t9*x
    t11 = x**2
    return symmetric(summed(
        t1,
        -t6,
        w*t3**2,
        t1*t8 + t10,
        -t6*t8 - t10,
        t1*t7**2*t11 - t7*t9*t11,
    ))


def profile_information(x: Lanes, w: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, Y0, Plateau, k))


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
    parameters=(
        Parameter(name='Y0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at 0'),
        Parameter(name='Plateau', domain='real', linear=True, dimension=(0.0, 1.0), meaning='final response'),
        Parameter(name='k', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='rate'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('real',),
    shifted=('Y0', 'Plateau'),
    limits=(
        Limit('k', float('inf'), 'a spike at the lowest x', 'a + b*peak(-x)', limit_0),
        Limit('k', 0.0, 'a straight line', 'a + b*x', limit_1),
    ),
)
