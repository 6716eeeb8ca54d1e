# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""log-log: power law, fitted as a line in log dose and log response.

    log10(y) = A + B*log10(x)
"""

from math import inf
from halfmax.kernel.contract import Kernels, Parameter, Spec, Statistics
from halfmax.kernel.elementary import log_dose, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes) -> Lanes:
    """The expected response."""
    return A + B*log_dose(x)/2.302585092994046


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        out[i] = y - A - B*log_dose(x)/2.302585092994046


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = log_dose(x)/2.302585092994046


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    by_A = 1
    sum_0 = 0.0
    sum_1 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        by_B = log_dose(x)/2.302585092994046
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
    sums[0] = sum_0
    sums[1] = sum_1


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    by_A = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        by_B = log_dose(x)/2.302585092994046
        sum_0 += weight*by_A**2
        sum_1 += weight*by_A*by_B
        sum_2 += weight*by_B**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    by_A = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        by_B = log_dose(x)/2.302585092994046
        sum_0 += bend*by_A**2
        sum_1 += bend*by_A*by_B
        sum_2 += bend*by_B**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2


def profile_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Schur complements: the information that is left for each parameter once the rest are free."""
    I_0_0 = at[0]
    I_1_0 = at[1]
    I_1_1 = at[2]
    pivot = where(0.99999999999999*I_1_1 > 0.0, I_1_1, inf)
    ratio_0 = I_1_0/pivot
    S1_0_0 = I_0_0 - I_1_0*ratio_0
    profile_0 = maximum(0, S1_0_0)
    pivot = where(0.99999999999999*I_0_0 > 0.0, I_0_0, inf)
    ratio_1 = I_1_0/pivot
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    profile_1 = maximum(0, S1_1_1)
    sums[0] = profile_0
    sums[1] = profile_1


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
    name='log-log',
    formula='A + B*log10(x)',
    inputs=('x',),
    description='power law, fitted as a line in log dose and log response',
    field_of_use='General',
    log_response=True,
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='log10 response at dose 1'),
        Parameter(name='B', domain='real', linear=True, dimension=(0.0, 1.0), meaning='exponent'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('positive',),
    shifted=('A',),
)
