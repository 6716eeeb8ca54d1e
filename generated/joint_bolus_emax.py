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


def sums_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    precision = at[5]
    out[0] = 0.0
    for i in range(n):
        time = points[0*n + i]
        dose = points[1*n + i]
        y = points[2*n + i]
        w = points[3*n + i]
        t0 = ke*time
        t1 = dose*(1/V)*exp(-t0)
        t2 = t0*t1
        mu = t1
        residual = -mu + y
        weight = w*precision
        bend = w*precision
        pull_ = residual*weight
        by_V = -t1
        by_ke = -t2
        out[0] += residual**2*w
        out[1] += pull_*by_V
        out[2] += pull_*by_ke
        out[6] += weight*by_V**2
        out[7] += weight*by_V*by_ke
        out[8] += weight*by_ke**2
        out[21] += bend*by_V**2 - pull_*t1
        out[22] += bend*by_V*by_ke - pull_*t2
        out[23] += bend*by_ke**2 - pull_*ke*(t1*ke*time**2 - t1*time)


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
        out[i] = t1
        out[n + i] = -t1
        out[2*n + i] = -t2
        out[3*n + i] = t1
        out[4*n + i] = t2
        out[5*n + i] = ke*(t1*ke*time**2 - t1*time)


def mean_1(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 1."""
    t0 = ke*time
    return E0 + Emax*dose*logistic_pair(t0 + log_dose(EC50) + log_dose(V) - log_dose(dose))[0]*(1/EC50)*(1/V)*exp(-t0)


def sums_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    E0 = at[2]
    Emax = at[3]
    EC50 = at[4]
    precision = at[5]
    out[0] = 0.0
    for i in range(n):
        time = points[0*n + i]
        dose = points[1*n + i]
        y = points[2*n + i]
        w = points[3*n + i]
        t0 = (1/V)
        t1 = (1/EC50)
        t2 = ke*time
        t3 = logistic_pair(t2 + log_dose(EC50) + log_dose(V) - log_dose(dose))
        t4 = t3[0]
        t5 = exp(-t2)
        t6 = t5*dose
        t7 = t4*t6
        t8 = t1*t7
        t9 = t0*t8
        t10 = t9*Emax
        t11 = t0**2
        t12 = t8*t11
        t13 = t12*Emax
        t14 = t3[1]
        t15 = t13*t14
        t16 = -t13 + t15
        t17 = t10*time
        t18 = t14*t17 - t17
        t19 = t1**2
        t20 = t7*t19
        t21 = t0*t20
        t22 = t21*Emax
        t23 = t14*t22
        t24 = -t22 + t23
        t25 = t0**3
        t26 = t25*Emax
        t27 = 3*t14
        t28 = t4**2*t6*t14
        t29 = t1*t28
        t30 = t14**2
        t31 = 2*time
        t32 = t11*Emax
        t33 = time**2
        t34 = 2*t14
        t35 = t0*Emax
        t36 = t9*time
        t37 = t19*t28
        t38 = t1**3
        t39 = t35*t38
        mu = t10 + E0
        residual = -mu + y
        weight = w*precision
        bend = w*precision
        pull_ = residual*weight
        by_V = t16*V
        by_ke = t18*ke
        by_E0 = 1
        by_Emax = t9
        by_EC50 = t24*EC50
        out[0] += residual**2*w
        out[1] += pull_*by_V
        out[2] += pull_*by_ke
        out[3] += pull_*by_E0
        out[4] += pull_*by_Emax
        out[5] += pull_*by_EC50
        out[6] += weight*by_V**2
        out[7] += weight*by_V*by_ke
        out[8] += weight*by_ke**2
        out[9] += weight*by_E0*by_V
        out[10] += weight*by_E0*by_ke
        out[11] += weight*by_E0**2
        out[12] += weight*by_Emax*by_V
        out[13] += weight*by_Emax*by_ke
        out[14] += weight*by_E0*by_Emax
        out[15] += weight*by_Emax**2
        out[16] += weight*by_EC50*by_V
        out[17] += weight*by_EC50*by_ke
        out[18] += weight*by_E0*by_EC50
        out[19] += weight*by_EC50*by_Emax
        out[20] += weight*by_EC50**2
        out[21] += bend*by_V**2 - pull_*V*(t16 + V*(t1*t4*t5*t25*t30*Emax*dose + 2*t1*t4*t5*t25*Emax*dose - t8*t26*t27 - t26*t29))
        out[22] += bend*by_V*by_ke - pull_*V*ke*(t1*t4*t5*t11*t30*Emax*dose*time + t1*t4*t5*t11*Emax*dose*time - t15*t31 - t29*t32*time)
        out[23] += bend*by_ke**2 - pull_*ke*(t18 + ke*(t0*t1*t4*t5*t30*t33*Emax*dose + t0*t1*t4*t5*t33*Emax*dose - t10*t33*t34 - t29*t33*t35))
        out[24] += bend*by_E0*by_V
        out[25] += bend*by_E0*by_ke
        out[26] += bend*by_E0**2
        out[27] += bend*by_Emax*by_V - pull_*V*(t12*t14 - t12)
        out[28] += bend*by_Emax*by_ke - pull_*ke*(t14*t36 - t36)
        out[29] += bend*by_E0*by_Emax
        out[30] += bend*by_Emax**2
        out[31] += bend*by_EC50*by_V - pull_*EC50*V*(t4*t5*t11*t19*t30*Emax*dose + t4*t5*t11*t19*Emax*dose - t20*t32*t34 - t32*t37)
        out[32] += bend*by_EC50*by_ke - pull_*EC50*ke*(t0*t4*t5*t19*t30*Emax*dose*time + t0*t4*t5*t19*Emax*dose*time - t23*t31 - t35*t37*time)
        out[33] += bend*by_E0*by_EC50
        out[34] += bend*by_EC50*by_Emax - pull_*EC50*(t14*t21 - t21)
        out[35] += bend*by_EC50**2 - pull_*EC50*(t24 + EC50*(t0*t4*t5*t30*t38*Emax*dose + 2*t0*t4*t5*t38*Emax*dose - t7*t27*t39 - t28*t39))


def derivatives_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[0]
    ke = at[1]
    E0 = at[2]
    Emax = at[3]
    EC50 = at[4]
    t0 = (1/V)
    t1 = (1/EC50)
    t11 = t0**2
    t19 = t1**2
    t25 = t0**3
    t26 = t25*Emax
    t32 = t11*Emax
    t35 = t0*Emax
    t38 = t1**3
    t39 = t35*t38
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        t2 = ke*time
        t3 = logistic_pair(t2 + log_dose(EC50) + log_dose(V) - log_dose(dose))
        t4 = t3[0]
        t5 = exp(-t2)
        t6 = t5*dose
        t7 = t4*t6
        t8 = t1*t7
        t9 = t0*t8
        t10 = t9*Emax
        t12 = t8*t11
        t13 = t12*Emax
        t14 = t3[1]
        t15 = t13*t14
        t16 = -t13 + t15
        t17 = t10*time
        t18 = t14*t17 - t17
        t20 = t7*t19
        t21 = t0*t20
        t22 = t21*Emax
        t23 = t14*t22
        t24 = -t22 + t23
        t27 = 3*t14
        t28 = t4**2*t6*t14
        t29 = t1*t28
        t30 = t14**2
        t31 = 2*time
        t33 = time**2
        t34 = 2*t14
        t36 = t9*time
        t37 = t19*t28
        out[i] = t10 + E0
        out[n + i] = t16*V
        out[2*n + i] = t18*ke
        out[3*n + i] = 1
        out[4*n + i] = t9
        out[5*n + i] = t24*EC50
        out[6*n + i] = V*(t16 + V*(t1*t4*t5*t25*t30*Emax*dose + 2*t1*t4*t5*t25*Emax*dose - t8*t26*t27 - t26*t29))
        out[7*n + i] = V*ke*(t1*t4*t5*t11*t30*Emax*dose*time + t1*t4*t5*t11*Emax*dose*time - t15*t31 - t29*t32*time)
        out[8*n + i] = ke*(t18 + ke*(t0*t1*t4*t5*t30*t33*Emax*dose + t0*t1*t4*t5*t33*Emax*dose - t10*t33*t34 - t29*t33*t35))
        out[9*n + i] = 0
        out[10*n + i] = 0
        out[11*n + i] = 0
        out[12*n + i] = V*(t12*t14 - t12)
        out[13*n + i] = ke*(t14*t36 - t36)
        out[14*n + i] = 0
        out[15*n + i] = 0
        out[16*n + i] = EC50*V*(t4*t5*t11*t19*t30*Emax*dose + t4*t5*t11*t19*Emax*dose - t20*t32*t34 - t32*t37)
        out[17*n + i] = EC50*ke*(t0*t4*t5*t19*t30*Emax*dose*time + t0*t4*t5*t19*Emax*dose*time - t23*t31 - t35*t37*time)
        out[18*n + i] = 0
        out[19*n + i] = EC50*(t14*t21 - t21)
        out[20*n + i] = EC50*(t24 + EC50*(t0*t4*t5*t30*t38*Emax*dose + 2*t0*t4*t5*t38*Emax*dose - t7*t27*t39 - t28*t39))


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
