# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""cubic: polynomial of degree 3.

    y = A + B*x + C*x^2 + D*x^3
"""

from halfmax.kernel.contract import Kernels, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    return A + B*x + C*x**2 + D*x**3


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A - B*x - C*x**2 - D*x**3


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    return (
        1,
        x,
        x**2,
        x**3,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = x**2
    t1 = x**3
    t2 = w*(-y + t0*C + t1*D + A + B*x)
    return summed(
        -t2,
        -t2*x,
        -t0*t2,
        -t1*t2,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = w*x**2
    t1 = w*x**3
    t2 = w*x**4
    return symmetric(summed(
        w,
        w*x,
        t0,
        t0,
        t1,
        t2,
        t1,
        t2,
        w*x**5,
        w*x**6,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = w*x**2
    t1 = w*x**3
    t2 = w*x**4
    return symmetric(summed(
        w,
        w*x,
        t0,
        t0,
        t1,
        t2,
        t1,
        t2,
        w*x**5,
        w*x**6,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, B, C, D, the offset."""
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = x
        out[2*n + i] = x**2
        out[3*n + i] = x**3
        out[4*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""


SPEC = Spec(
    name='cubic',
    formula='A + B*x + C*x^2 + D*x^3',
    inputs=('x',),
    description='polynomial of degree 3',
    field_of_use='General',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='intercept'),
        Parameter(name='B', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='slope'),
        Parameter(name='C', domain='real', linear=True, dimension=(-2.0, 1.0), meaning='quadratic term'),
        Parameter(name='D', domain='real', linear=True, dimension=(-3.0, 1.0), meaning='cubic term'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('real',),
    shifted=('A',),
)
