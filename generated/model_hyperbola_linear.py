# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""hyperbola-linear: saturable plus non-specific binding.

    y = A*x/(B + x) + C*x
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The expected response."""
    return x*(A*(1/(B + x)) + C)


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A*x*(1/(B + x)) - C*x


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/(B + x))
    return (
        t0*x,
        -t0**2*A*x,
        x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/(B + x))
    t1 = t0*x
    t2 = w*(-y + t1*A + C*x)
    t3 = t2*x
    return summed(
        -t1*t2,
        t0**2*t3*A,
        -t3,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/(B + x))
    t1 = w*x**2
    t2 = t0**2*t1
    return symmetric(summed(
        t2,
        -t0**3*t1*A,
        t0**4*t1*A**2,
        t0*t1,
        -t2*A,
        t1,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/(B + x))
    t1 = t0**2
    t2 = w*x**2
    t3 = t1*t2
    t4 = t0**3
    t5 = A*x
    t6 = w*(-y + t0*t5 + C*x)
    return symmetric(summed(
        t3,
        -t1*t6*x - t2*t4*A,
        t0**4*t2*A**2 + 2*t4*t5*t6,
        t0*t2,
        -t3*A,
        t2,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, C, the offset."""
    B = exp(at[0])
    for i in range(n):
        x = points[i]
        t0 = (1/(B + x))
        out[i] = t0*x
        out[n + i] = x
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[2]
    sum_0 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[3*n + i]
        t0 = B*kept_0**2*x
        t1 = t0*A
        slopes[i] = -t1
        sum_0 += pull[i]*(-t0)
        sum_2 += pull[i]*(t1*(2*B*kept_0 - 1))
    sums[0] = sum_0
    sums[1] = 0.0
    sums[2] = sum_2


def limit_0(x: Lanes, B: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a straight line plus a parabola."""
    return (
        x,
        x**2,
        0,
    )


def limit_1(x: Lanes, B: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a straight line, with a jump at x = 0."""
    return (
        x,
        1,
        0,
    )


SPEC = Spec(
    name='hyperbola-linear',
    formula='A*x/(B + x) + C*x',
    inputs=('x',),
    description='saturable plus non-specific binding',
    field_of_use='Binding and receptors',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='maximum response'),
        Parameter(name='B', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose for half of A'),
        Parameter(name='C', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='non-specific slope'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    limits=(
        Limit('B', float('inf'), 'a straight line plus a parabola', 'a*x + b*x^2', limit_0),
        Limit('B', 0.0, 'a straight line, with a jump at x = 0', 'a*x + b', limit_1),
    ),
)
