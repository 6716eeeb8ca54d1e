# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""bolus-emax: one-compartment bolus PK, and an Emax effect.

    C = dose/V*exp(-ke*time)
    Y = E0 + Emax*C/(EC50 + C)
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream
from halfmax.kernel.elementary import exp, log_dose, logistic_pair
from halfmax.kernel.lanes import Lanes, Rows


def mean_0(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 0."""
    return dose*(1/V)*exp(-ke*time)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    precision = at[5]
    sum_0 = 0.0
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        y = points[2*n + i]
        w = points[3*n + i]
        t0 = ke*time
        t1 = dose*(1/V)*exp(-t0)
        t2 = -t0*t1
        by_V = -t1
        t3 = by_V**2
        by_ke = t2
        t4 = by_ke**2
        mu = t1
        residual = -mu + y
        weight = w*precision
        pull_ = residual*weight
        t5 = pull_*t1
        sum_0 += residual**2*w
        sums[1] += pull_*by_V
        sums[2] += pull_*by_ke
        sums[6] += weight*t3
        sums[7] += weight*by_V*by_ke
        sums[8] += weight*t4
        sums[21] += weight*t3 - t5
        sums[22] += weight*by_V*by_ke - t0*t5
        sums[23] += -pull_*(t1*ke**2*time**2 + t2) + weight*t4
    sums[0] = sum_0


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[0]
    ke = at[1]
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        t0 = ke*time
        t1 = dose*(1/V)*exp(-t0)
        t2 = t0*t1
        t3 = -t2
        out[i] = t1
        out[n + i] = -t1
        out[2*n + i] = t3
        out[3*n + i] = t1
        out[4*n + i] = t2
        out[5*n + i] = t1*ke**2*time**2 + t3


def mean_1(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 1."""
    return E0 + Emax*logistic_pair(ke*time + log_dose(EC50) + log_dose(V) - log_dose(dose))[1]


def sums_1(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    E0 = at[2]
    Emax = at[3]
    EC50 = at[4]
    precision = at[5]
    by_E0 = 1
    t28 = ke**2
    sum_0 = 0.0
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        y = points[2*n + i]
        w = points[3*n + i]
        t0 = ke*time
        t1 = logistic_pair(t0 + log_dose(EC50) + log_dose(V) - log_dose(dose))
        t2 = t1[1]
        t3 = t2*Emax
        t4 = t1[0]
        t5 = t3*t4
        t6 = -t5
        t7 = t0*t5
        by_V = t6
        t8 = by_V**2
        weight = w*precision
        t9 = weight*by_V
        by_ke = -t7
        t10 = by_ke**2
        t11 = t9*by_E0
        t12 = weight*by_ke
        t13 = t12*by_E0
        t14 = weight*by_E0**2
        by_Emax = t2
        t15 = t9*by_Emax
        t16 = t12*by_Emax
        t17 = weight*by_E0
        t18 = t17*by_Emax
        t19 = weight*by_Emax**2
        by_EC50 = t6
        t20 = t17*by_EC50
        t21 = weight*by_EC50*by_Emax
        t22 = by_EC50**2
        t23 = t4**2
        t24 = t3*t23
        t25 = t2**2*t4*Emax
        mu = t3 + E0
        residual = -mu + y
        pull_ = residual*weight
        t26 = pull_*(t24 - t25)
        t27 = pull_*(t0*t24 - t0*t25)
        t29 = time**2
        t30 = pull_*t2*t4
        sum_0 += residual**2*w
        sums[1] += pull_*by_V
        sums[2] += pull_*by_ke
        sums[3] += pull_*by_E0
        sums[4] += pull_*by_Emax
        sums[5] += pull_*by_EC50
        sums[6] += weight*t8
        sums[7] += t9*by_ke
        sums[8] += weight*t10
        sums[9] += t11
        sums[10] += t13
        sums[11] += t14
        sums[12] += t15
        sums[13] += t16
        sums[14] += t18
        sums[15] += t19
        sums[16] += t9*by_EC50
        sums[17] += t12*by_EC50
        sums[18] += t20
        sums[19] += t21
        sums[20] += weight*t22
        sums[21] += weight*t8 - t26
        sums[22] += weight*by_V*by_ke - t27
        sums[23] += -pull_*(t2*t23*t28*t29*Emax - t7 - t25*t28*t29) + weight*t10
        sums[24] += t11
        sums[25] += t13
        sums[26] += t14
        sums[27] += t15 + t30
        sums[28] += t0*t30 + t16
        sums[29] += t18
        sums[30] += t19
        sums[31] += weight*by_EC50*by_V - t26
        sums[32] += weight*by_EC50*by_ke - t27
        sums[33] += t20
        sums[34] += t21 + t30
        sums[35] += weight*t22 - t26
    sums[0] = sum_0


def derivatives_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[0]
    ke = at[1]
    E0 = at[2]
    Emax = at[3]
    EC50 = at[4]
    t13 = ke**2
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        t0 = ke*time
        t1 = logistic_pair(t0 + log_dose(EC50) + log_dose(V) - log_dose(dose))
        t2 = t1[1]
        t3 = t2*Emax
        t4 = t1[0]
        t5 = t3*t4
        t6 = -t5
        t7 = t0*t5
        t8 = t4**2
        t9 = t3*t8
        t10 = t2**2*t4*Emax
        t11 = t9 - t10
        t12 = t0*t9 - t0*t10
        t14 = time**2
        t15 = t2*t4
        t16 = -t15
        out[i] = t3 + E0
        out[n + i] = t6
        out[2*n + i] = -t7
        out[3*n + i] = 1
        out[4*n + i] = t2
        out[5*n + i] = t6
        out[6*n + i] = t11
        out[7*n + i] = t12
        out[8*n + i] = t2*t8*t13*t14*Emax - t7 - t10*t13*t14
        out[9*n + i] = 0
        out[10*n + i] = 0
        out[11*n + i] = 0
        out[12*n + i] = t16
        out[13*n + i] = -t0*t15
        out[14*n + i] = 0
        out[15*n + i] = 0
        out[16*n + i] = t11
        out[17*n + i] = t12
        out[18*n + i] = 0
        out[19*n + i] = t16
        out[20*n + i] = t11


SPEC = JointSpec(
    name='bolus-emax',
    description='one-compartment bolus PK, and an Emax effect',
    inputs=('time', 'dose'),
    input_domains=('nonnegative', 'nonnegative'),
    ordered=(),
    parameters=(
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, 1.0, -1.0, 0.0), meaning='volume of distribution, over the fraction absorbed'),
        Parameter(name='ke', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0, 0.0), meaning='elimination rate'),
        Parameter(name='E0', domain='real', linear=False, dimension=(0.0, 0.0, 0.0, 1.0), meaning='effect with no drug'),
        Parameter(name='Emax', domain='real', linear=False, dimension=(0.0, 0.0, 0.0, 1.0), meaning='greatest change from E0'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(0.0, 0.0, 1.0, 0.0), meaning='concentration for half of Emax'),
    ),
    streams=(
        Stream('C', 'dose/V*exp(-ke*time)', ('V', 'ke'), ('time', 'dose'), (), mean_0, sums_0, derivatives_0),
        Stream('Y', 'E0 + Emax*C/(EC50 + C)', ('V', 'ke', 'E0', 'Emax', 'EC50'), ('time', 'dose'), ('E0', 'Emax'), mean_1, sums_1, derivatives_1),
    ),
)
PER_SUBJECT: tuple[str, ...] = ('V', 'ke')
