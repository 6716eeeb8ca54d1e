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


def sums_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    A = at[0]
    precision = at[3]
    out[0] = 0.0
    for i in range(n):
        y = points[0*n + i]
        w = points[1*n + i]
        mu = A
        residual = -mu + y
        weight = w*precision
        bend = w*precision
        pull_ = residual*weight
        by_A = A
        out[0] += residual**2*w
        out[1] += pull_*by_A
        out[4] += weight*by_A**2
        out[10] += bend*by_A**2 - pull_*A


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


def sums_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    A = at[0]
    Emax = at[1]
    EC50 = at[2]
    precision = at[3]
    out[0] = 0.0
    for i in range(n):
        y = points[0*n + i]
        w = points[1*n + i]
        t0 = (1/(A + EC50))
        t1 = t0*Emax
        t2 = t1*A
        t3 = t0**2*Emax
        t4 = t3*A
        t5 = A*(t0*Emax - t4)
        t6 = -t4*EC50
        t7 = -t4
        t8 = 2*t0**3*A*Emax
        t9 = t8*EC50
        mu = t2
        residual = -mu + y
        weight = w*precision
        bend = w*precision
        pull_ = residual*weight
        by_A = t5
        by_Emax = t2
        by_EC50 = t6
        out[0] += residual**2*w
        out[1] += pull_*by_A
        out[2] += pull_*by_Emax
        out[3] += pull_*by_EC50
        out[4] += weight*by_A**2
        out[5] += weight*by_A*by_Emax
        out[6] += weight*by_Emax**2
        out[7] += weight*by_A*by_EC50
        out[8] += weight*by_EC50*by_Emax
        out[9] += weight*by_EC50**2
        out[10] += bend*by_A**2 - pull_*A*(t1 + t7 + A*(-2*t3 + t8))
        out[11] += bend*by_A*by_Emax - pull_*t5
        out[12] += bend*by_Emax**2 - pull_*t2
        out[13] += bend*by_A*by_EC50 - pull_*A*(-t3*EC50 + t9)
        out[14] += bend*by_EC50*by_Emax - pull_*t6
        out[15] += bend*by_EC50**2 - pull_*EC50*(t7 + t9)


def derivatives_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    A = at[0]
    Emax = at[1]
    EC50 = at[2]
    t0 = (1/(A + EC50))
    t1 = t0*Emax
    t2 = t1*A
    t3 = t0**2*Emax
    t4 = t3*A
    t5 = A*(t0*Emax - t4)
    t6 = -t4*EC50
    t7 = -t4
    t8 = 2*t0**3*A*Emax
    t9 = t8*EC50
    for i in range(n):
        out[i] = t2
        out[n + i] = t5
        out[2*n + i] = t2
        out[3*n + i] = t6
        out[4*n + i] = A*(t1 + t7 + A*(-2*t3 + t8))
        out[5*n + i] = t5
        out[6*n + i] = t2
        out[7*n + i] = A*(-t3*EC50 + t9)
        out[8*n + i] = t6
        out[9*n + i] = EC50*(t7 + t9)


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
