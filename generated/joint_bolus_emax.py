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
        residual = y - mu
        weight = w*precision
        pull_ = residual*weight
        by_V = -t1
        by_ke = -t2
        out[0] += w*residual**2
        out[1] += by_V*pull_
        out[2] += by_ke*pull_
        out[6] += by_V**2*weight
        out[7] += by_V*by_ke*weight
        out[8] += by_ke**2*weight
        out[21] += -t1*pull_ + by_V**2*weight
        out[22] += -t2*pull_ + by_V*by_ke*weight
        out[23] += by_ke**2*weight - ke*pull_*(t1*ke*time**2 - t1*time)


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
        residual = y - mu
        weight = w*precision
        pull_ = residual*weight
        by_V = t16*V
        by_ke = t18*ke
        by_E0 = 1
        by_Emax = t9
        by_EC50 = t24*EC50
        out[0] += w*residual**2
        out[1] += by_V*pull_
        out[2] += by_ke*pull_
        out[3] += by_E0*pull_
        out[4] += by_Emax*pull_
        out[5] += by_EC50*pull_
        out[6] += by_V**2*weight
        out[7] += by_V*by_ke*weight
        out[8] += by_ke**2*weight
        out[9] += by_E0*by_V*weight
        out[10] += by_E0*by_ke*weight
        out[11] += by_E0**2*weight
        out[12] += by_Emax*by_V*weight
        out[13] += by_Emax*by_ke*weight
        out[14] += by_E0*by_Emax*weight
        out[15] += by_Emax**2*weight
        out[16] += by_EC50*by_V*weight
        out[17] += by_EC50*by_ke*weight
        out[18] += by_E0*by_EC50*weight
        out[19] += by_EC50*by_Emax*weight
        out[20] += by_EC50**2*weight
        out[21] += -V*pull_*(t16 + V*(t1*t4*t5*t25*t30*Emax*dose + 2*t1*t4*t5*t25*Emax*dose - t8*t26*t27 - t26*t29)) + by_V**2*weight
        out[22] += -V*ke*pull_*(t1*t4*t5*t11*t30*Emax*dose*time + t1*t4*t5*t11*Emax*dose*time - t15*t31 - t29*t32*time) + by_V*by_ke*weight
        out[23] += by_ke**2*weight - ke*pull_*(t18 + ke*(t0*t1*t4*t5*t30*t33*Emax*dose + t0*t1*t4*t5*t33*Emax*dose - t10*t33*t34 - t29*t33*t35))
        out[24] += by_E0*by_V*weight
        out[25] += by_E0*by_ke*weight
        out[26] += by_E0**2*weight
        out[27] += -V*pull_*(t12*t14 - t12) + by_Emax*by_V*weight
        out[28] += by_Emax*by_ke*weight - ke*pull_*(t14*t36 - t36)
        out[29] += by_E0*by_Emax*weight
        out[30] += by_Emax**2*weight
        out[31] += -EC50*V*pull_*(t4*t5*t11*t19*t30*Emax*dose + t4*t5*t11*t19*Emax*dose - t20*t32*t34 - t32*t37) + by_EC50*by_V*weight
        out[32] += -EC50*ke*pull_*(t0*t4*t5*t19*t30*Emax*dose*time + t0*t4*t5*t19*Emax*dose*time - t23*t31 - t35*t37*time) + by_EC50*by_ke*weight
        out[33] += by_E0*by_EC50*weight
        out[34] += -EC50*pull_*(t14*t21 - t21) + by_EC50*by_Emax*weight
        out[35] += -EC50*pull_*(t24 + EC50*(t0*t4*t5*t30*t38*Emax*dose + 2*t0*t4*t5*t38*Emax*dose - t7*t27*t39 - t28*t39)) + by_EC50**2*weight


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
        Stream('C', 'dose/V*exp(-ke*time)', ('V', 'ke'), ('time', 'dose'), (), mean_0, sums_0),
        Stream('Y', 'E0 + Emax*C/(EC50 + C)', ('V', 'ke', 'E0', 'Emax', 'EC50'), ('time', 'dose'), ('E0', 'Emax'), mean_1, sums_1),
    ),
)
PER_SUBJECT: tuple[str, ...] = ('V', 'ke')
