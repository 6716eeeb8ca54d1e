# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""semi-log: line in log dose.

    y = A + B*log10(x)
"""

from halfmax.kernel.contract import Kernels, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import log_dose
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The expected response."""
    return A + B*log_dose(x)/2.302585092994046


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A - B*log_dose(x)/2.302585092994046


def jacobian(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    return (
        1,
        log_dose(x)/2.302585092994046,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = log_dose(x)/2.302585092994046
    t1 = w*(-y + t0*B + A)
    return summed(
        -t1,
        -t0*t1,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = log_dose(x)
    t1 = 2.302585092994046
    return symmetric(summed(
        w,
        w*t0/t1,
        w*t0**2/t1**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(x)
    t1 = 2.302585092994046
    return symmetric(summed(
        w,
        w*t0/t1,
        w*t0**2/t1**2,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, B, the offset."""
    for i in range(n):
        log_x = points[n + i]
        out[i] = 1
        out[n + i] = log_x/2.302585092994046
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""


SPEC = Spec(
    name='semi-log',
    formula='A + B*log10(x)',
    inputs=('x',),
    description='line in log dose',
    field_of_use='General',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 1'),
        Parameter(name='B', domain='real', linear=True, dimension=(0.0, 1.0), meaning='change a decade'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('positive',),
    shifted=('A',),
)
