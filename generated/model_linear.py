# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""linear: polynomial of degree 1.

    y = A + B*x
"""

from halfmax.kernel.contract import Kernels, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The expected response."""
    return A + B*x


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A - B*x


def jacobian(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    return (
        1,
        x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = w*(-y + A + B*x)
    return summed(
        -t0,
        -t0*x,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    return symmetric(summed(
        w,
        w*x,
        w*x**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    return symmetric(summed(
        w,
        w*x,
        w*x**2,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, B, the offset."""
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = x
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""


SPEC = Spec(
    name='linear',
    formula='A + B*x',
    inputs=('x',),
    description='polynomial of degree 1',
    field_of_use='General',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='intercept'),
        Parameter(name='B', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='slope'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('real',),
    shifted=('A',),
)
