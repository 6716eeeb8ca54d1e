# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""exposure-emax: an exposure measured with error, and an Emax effect from zero.

    C = A
    Y = Emax*A/(EC50 + A)
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream
from halfmax.kernel.lanes import Lanes, Rows


def mean_0(A: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 0."""
    return A


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    A = at[0]
    precision = at[3]
    by_A = A
    t0 = by_A**2
    mu = A
    sum_0 = 0.0
    for i in range(n):
        y = points[i]
        w = points[n + i]
        residual = -mu + y
        weight = w*precision
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_A
        sums[4] += weight*t0
        sums[10] += -pull_*A + weight*t0
    sums[0] = sum_0


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    A = at[0]
    for i in range(n):
        out[i] = A
        out[n + i] = A
        out[2*n + i] = A


def mean_1(A: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 1."""
    return A*Emax*(1/(A + EC50))


def sums_1(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    A = at[0]
    Emax = at[1]
    EC50 = at[2]
    precision = at[3]
    t0 = (1/(A + EC50))
    t1 = A*Emax
    t2 = t0*t1
    t3 = t0**2
    t4 = A**2*Emax
    t5 = t3*t4
    t6 = t0*A*Emax - t5
    t7 = t1*t3*EC50
    t8 = -t7
    by_A = t6
    t9 = by_A**2
    by_Emax = t2
    t11 = by_Emax**2
    by_EC50 = t8
    t13 = by_EC50**2
    t14 = 2*t0**3
    mu = t2
    sum_0 = 0.0
    for i in range(n):
        y = points[i]
        w = points[n + i]
        weight = w*precision
        t10 = weight*by_A
        t12 = weight*by_EC50*by_Emax
        residual = -mu + y
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_A
        sums[2] += pull_*by_Emax
        sums[3] += pull_*by_EC50
        sums[4] += weight*t9
        sums[5] += t10*by_Emax
        sums[6] += weight*t11
        sums[7] += t10*by_EC50
        sums[8] += t12
        sums[9] += weight*t13
        sums[10] += -pull_*(t2 - 3*t5 + t14*A**3*Emax) + weight*t9
        sums[11] += -pull_*t6 + weight*by_A*by_Emax
        sums[12] += -pull_*t2 + weight*t11
        sums[13] += -pull_*(t4*t14*EC50 + t8) + weight*by_A*by_EC50
        sums[14] += pull_*t7 + t12
        sums[15] += -pull_*(t1*t14*EC50**2 + t8) + weight*t13
    sums[0] = sum_0


def derivatives_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    A = at[0]
    Emax = at[1]
    EC50 = at[2]
    t0 = (1/(A + EC50))
    t1 = A*Emax
    t2 = t0*t1
    t3 = t0**2
    t4 = A**2*Emax
    t5 = t3*t4
    t6 = t0*A*Emax - t5
    t7 = -t1*t3*EC50
    t8 = 2*t0**3
    for i in range(n):
        out[i] = t2
        out[n + i] = t6
        out[2*n + i] = t2
        out[3*n + i] = t7
        out[4*n + i] = t2 - 3*t5 + t8*A**3*Emax
        out[5*n + i] = t6
        out[6*n + i] = t2
        out[7*n + i] = t4*t8*EC50 + t7
        out[8*n + i] = t7
        out[9*n + i] = t1*t8*EC50**2 + t7


SPEC = JointSpec(
    name='exposure-emax',
    description='an exposure measured with error, and an Emax effect from zero',
    inputs=(),
    input_domains=(),
    ordered=(),
    parameters=(
        Parameter(name='A', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='true exposure'),
        Parameter(name='Emax', domain='positive', linear=False, dimension=(0.0, 1.0), meaning='greatest effect'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='exposure for half of Emax'),
    ),
    streams=(
        Stream('C', 'A', ('A',), (), ('A',), mean_0, sums_0, derivatives_0),
        Stream('Y', 'Emax*A/(EC50 + A)', ('A', 'Emax', 'EC50'), (), ('Emax',), mean_1, sums_1, derivatives_1),
    ),
)
PER_SUBJECT: tuple[str, ...] = ('A',)
