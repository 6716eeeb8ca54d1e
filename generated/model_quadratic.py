# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""quadratic: polynomial of degree 2.

    y = A + B*x + C*x^2
"""

from halfmax.kernel.contract import Kernels, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The expected response."""
    return A + B*x + C*x**2


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A - B*x - C*x**2


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    return (
        1,
        x,
        x**2,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = x**2
    t1 = w*(-y + t0*C + A + B*x)
    return summed(
        -t1,
        -t1*x,
        -t0*t1,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = w*x**2
    return symmetric(summed(
        w,
        w*x,
        t0,
        t0,
        w*x**3,
        w*x**4,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = w*x**2
    return symmetric(summed(
        w,
        w*x,
        t0,
        t0,
        w*x**3,
        w*x**4,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, B, C, the offset."""
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = x
        out[2*n + i] = x**2
        out[3*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""


SPEC = Spec(
    name='quadratic',
    formula='A + B*x + C*x^2',
    inputs=('x',),
    description='polynomial of degree 2',
    field_of_use='General',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='intercept'),
        Parameter(name='B', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='slope'),
        Parameter(name='C', domain='real', linear=True, dimension=(-2.0, 1.0), meaning='quadratic term'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('real',),
    shifted=('A',),
)
