# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""bolus-effect-emax: one-compartment bolus PK, and an Emax effect through an effect compartment.

    Ce = dose/V*ke0*(exp(-ke*time) - exp(-ke0*time))/(ke0 - ke)
    C = dose/V*exp(-ke*time)
    Y = E0 + Emax*Ce/(EC50 + Ce)
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream
from halfmax.kernel.elementary import exp, exp_difference
from halfmax.kernel.lanes import Lanes, Rows


def mean_0(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, ke0: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 0."""
    return dose*(1/V)*exp(-ke*time)


def sums_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    precision = at[6]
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
        out[7] += weight*by_V**2
        out[8] += weight*by_V*by_ke
        out[9] += weight*by_ke**2
        out[28] += bend*by_V**2 - pull_*t1
        out[29] += bend*by_V*by_ke - pull_*t2
        out[30] += bend*by_ke**2 - pull_*ke*(t1*ke*time**2 - t1*time)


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


def mean_1(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, ke0: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 1."""
    t0 = ke0*time
    t1 = t0*dose*exp_difference((-ke*time, -t0))
    return t1*Emax*(1/(t1 + EC50*V)) + E0


def sums_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    ke0 = at[2]
    E0 = at[3]
    Emax = at[4]
    EC50 = at[5]
    precision = at[6]
    out[0] = 0.0
    for i in range(n):
        time = points[0*n + i]
        dose = points[1*n + i]
        y = points[2*n + i]
        w = points[3*n + i]
        t0 = EC50*V
        t1 = ke0*time
        t2 = -ke*time
        t3 = -t1
        t4 = exp_difference((t2, t3))
        t5 = t4*dose
        t6 = t1*t5
        t7 = (1/(t0 + t6))
        t8 = t6*t7
        t9 = t7**2
        t10 = t9*Emax
        t11 = t6*t10
        t12 = -t0*t11
        t13 = exp_difference((t2, t2, t3))
        t14 = time**2
        t15 = t14*dose
        t16 = t13*t15
        t17 = t7*t16
        t18 = t17*Emax
        t19 = time**3
        t20 = dose**2
        t21 = t20*ke0**2
        t22 = t4*t13
        t23 = t19*t21*t22
        t24 = t10*t23 - t18*ke0
        t25 = t5*time
        t26 = t7*t25
        t27 = exp_difference((t2, t3, t3))
        t28 = t15*t27
        t29 = t28*ke0
        t30 = t7*t29
        t31 = -t25 + t29
        t32 = t6*t31
        t33 = t10*t32 + t26*Emax - t30*Emax
        t34 = t10*EC50
        t35 = t7**3*Emax
        t36 = 2*t35
        t37 = t6*t36
        t38 = V*(-t6*t34 + t37*EC50**2*V)
        t39 = t23*t36
        t40 = exp_difference((t2, t2, t2, t3))
        t41 = t19*ke0
        t42 = t41*dose
        t43 = 2*t42
        t44 = t7*Emax
        t45 = 2*t13**2
        t46 = t10*t21*time**4
        t47 = t32*t35
        t48 = t42*exp_difference((t2, t2, t3, t3))
        t49 = t10*t31
        t50 = t43*exp_difference((t2, t3, t3, t3))
        t51 = 2*t25
        t52 = 2*t29
        t53 = -t51 + t52
        t54 = t0*t6
        t55 = -t9*t54
        mu = t8*Emax + E0
        residual = -mu + y
        weight = w*precision
        bend = w*precision
        pull_ = residual*weight
        by_V = t12
        by_ke = t24*ke
        by_ke0 = t33*ke0
        by_E0 = 1
        by_Emax = t8
        by_EC50 = t12
        out[0] += residual**2*w
        out[1] += pull_*by_V
        out[2] += pull_*by_ke
        out[3] += pull_*by_ke0
        out[4] += pull_*by_E0
        out[5] += pull_*by_Emax
        out[6] += pull_*by_EC50
        out[7] += weight*by_V**2
        out[8] += weight*by_V*by_ke
        out[9] += weight*by_ke**2
        out[10] += weight*by_V*by_ke0
        out[11] += weight*by_ke*by_ke0
        out[12] += weight*by_ke0**2
        out[13] += weight*by_E0*by_V
        out[14] += weight*by_E0*by_ke
        out[15] += weight*by_E0*by_ke0
        out[16] += weight*by_E0**2
        out[17] += weight*by_Emax*by_V
        out[18] += weight*by_Emax*by_ke
        out[19] += weight*by_Emax*by_ke0
        out[20] += weight*by_E0*by_Emax
        out[21] += weight*by_Emax**2
        out[22] += weight*by_EC50*by_V
        out[23] += weight*by_EC50*by_ke
        out[24] += weight*by_EC50*by_ke0
        out[25] += weight*by_E0*by_EC50
        out[26] += weight*by_EC50*by_Emax
        out[27] += weight*by_EC50**2
        out[28] += bend*by_V**2 - pull_*t38
        out[29] += bend*by_V*by_ke - pull_*V*ke*(t9*t13*t14*EC50*Emax*dose*ke0 - t39*EC50)
        out[30] += bend*by_ke**2 - pull_*ke*(t24 + ke*(t4*t35*t45*dose**3*ke0**3*time**5 - 2*t4*t40*t46 + t40*t43*t44 - t45*t46))
        out[31] += bend*by_V*by_ke0 - pull_*V*ke0*(t9*t14*t27*EC50*Emax*dose*ke0 - t25*t34 - 2*t47*EC50)
        out[32] += bend*by_ke*by_ke0 - pull_*ke*ke0*(t10*t20*t22*t41 + t11*(t13*t14*dose - t48) - t13*t27*t46 - t16*t49*ke0 - t18 + t31*t39 + t44*t48)
        out[33] += bend*by_ke0**2 - pull_*ke0*(t33 + ke0*(t11*(2*t14*t27*dose - t50) - 2*t28*t44 + t44*t50 + t47*t53 + t49*t51 - t49*t52))
        out[34] += bend*by_E0*by_V
        out[35] += bend*by_E0*by_ke
        out[36] += bend*by_E0*by_ke0
        out[37] += bend*by_E0**2
        out[38] += bend*by_Emax*by_V - pull_*t55
        out[39] += bend*by_Emax*by_ke - pull_*ke*(t9*t23 - t17*ke0)
        out[40] += bend*by_Emax*by_ke0 - pull_*ke0*(t9*t32 + t26 - t30)
        out[41] += bend*by_E0*by_Emax
        out[42] += bend*by_Emax**2
        out[43] += bend*by_EC50*by_V - pull_*t38
        out[44] += bend*by_EC50*by_ke - pull_*ke*(-t0*t39 + t9*t13*t14*EC50*Emax*V*dose*ke0)
        out[45] += bend*by_EC50*by_ke0 - pull_*ke0*(-t0*t10*t25 + t9*t14*t27*EC50*Emax*V*dose*ke0 - t35*t53*t54)
        out[46] += bend*by_E0*by_EC50
        out[47] += bend*by_EC50*by_Emax - pull_*t55
        out[48] += bend*by_EC50**2 - pull_*EC50*(-t11*V + t37*EC50*V**2)


def derivatives_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[0]
    ke = at[1]
    ke0 = at[2]
    E0 = at[3]
    Emax = at[4]
    EC50 = at[5]
    t0 = EC50*V
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        t1 = ke0*time
        t2 = -ke*time
        t3 = -t1
        t4 = exp_difference((t2, t3))
        t5 = t4*dose
        t6 = t1*t5
        t7 = (1/(t0 + t6))
        t8 = t6*t7
        t9 = t7**2
        t10 = t9*Emax
        t11 = t6*t10
        t12 = -t0*t11
        t13 = exp_difference((t2, t2, t3))
        t14 = time**2
        t15 = t14*dose
        t16 = t13*t15
        t17 = t7*t16
        t18 = t17*Emax
        t19 = time**3
        t20 = dose**2
        t21 = t20*ke0**2
        t22 = t4*t13
        t23 = t19*t21*t22
        t24 = t10*t23 - t18*ke0
        t25 = t5*time
        t26 = t7*t25
        t27 = exp_difference((t2, t3, t3))
        t28 = t15*t27
        t29 = t28*ke0
        t30 = t7*t29
        t31 = -t25 + t29
        t32 = t6*t31
        t33 = t10*t32 + t26*Emax - t30*Emax
        t34 = t10*EC50
        t35 = t7**3*Emax
        t36 = 2*t35
        t37 = t6*t36
        t38 = V*(-t6*t34 + t37*EC50**2*V)
        t39 = t23*t36
        t40 = exp_difference((t2, t2, t2, t3))
        t41 = t19*ke0
        t42 = t41*dose
        t43 = 2*t42
        t44 = t7*Emax
        t45 = 2*t13**2
        t46 = t10*t21*time**4
        t47 = t32*t35
        t48 = t42*exp_difference((t2, t2, t3, t3))
        t49 = t10*t31
        t50 = t43*exp_difference((t2, t3, t3, t3))
        t51 = 2*t25
        t52 = 2*t29
        t53 = -t51 + t52
        t54 = t0*t6
        t55 = -t9*t54
        out[i] = t8*Emax + E0
        out[n + i] = t12
        out[2*n + i] = t24*ke
        out[3*n + i] = t33*ke0
        out[4*n + i] = 1
        out[5*n + i] = t8
        out[6*n + i] = t12
        out[7*n + i] = t38
        out[8*n + i] = V*ke*(t9*t13*t14*EC50*Emax*dose*ke0 - t39*EC50)
        out[9*n + i] = ke*(t24 + ke*(t4*t35*t45*dose**3*ke0**3*time**5 - 2*t4*t40*t46 + t40*t43*t44 - t45*t46))
        out[10*n + i] = V*ke0*(t9*t14*t27*EC50*Emax*dose*ke0 - t25*t34 - 2*t47*EC50)
        out[11*n + i] = ke*ke0*(t10*t20*t22*t41 + t11*(t13*t14*dose - t48) - t13*t27*t46 - t16*t49*ke0 - t18 + t31*t39 + t44*t48)
        out[12*n + i] = ke0*(t33 + ke0*(t11*(2*t14*t27*dose - t50) - 2*t28*t44 + t44*t50 + t47*t53 + t49*t51 - t49*t52))
        out[13*n + i] = 0
        out[14*n + i] = 0
        out[15*n + i] = 0
        out[16*n + i] = 0
        out[17*n + i] = t55
        out[18*n + i] = ke*(t9*t23 - t17*ke0)
        out[19*n + i] = ke0*(t9*t32 + t26 - t30)
        out[20*n + i] = 0
        out[21*n + i] = 0
        out[22*n + i] = t38
        out[23*n + i] = ke*(-t0*t39 + t9*t13*t14*EC50*Emax*V*dose*ke0)
        out[24*n + i] = ke0*(-t0*t10*t25 + t9*t14*t27*EC50*Emax*V*dose*ke0 - t35*t53*t54)
        out[25*n + i] = 0
        out[26*n + i] = t55
        out[27*n + i] = EC50*(-t11*V + t37*EC50*V**2)


SPEC = JointSpec(
    name='bolus-effect-emax',
    description='one-compartment bolus PK, and an Emax effect through an effect compartment',
    inputs=('time', 'dose'),
    input_domains=('nonnegative', 'nonnegative'),
    ordered=(),
    parameters=(
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, 1.0, -1.0, 0.0), meaning='volume of distribution, over the fraction absorbed'),
        Parameter(name='ke', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0, 0.0), meaning='elimination rate'),
        Parameter(name='ke0', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0, 0.0), meaning='rate at which the effect compartment equilibrates'),
        Parameter(name='E0', domain='real', linear=False, dimension=(0.0, 0.0, 0.0, 1.0), meaning='effect with no drug'),
        Parameter(name='Emax', domain='real', linear=False, dimension=(0.0, 0.0, 0.0, 1.0), meaning='greatest change from E0'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(0.0, 0.0, 1.0, 0.0), meaning='concentration for half of Emax'),
    ),
    streams=(
        Stream('C', 'dose/V*exp(-ke*time)', ('V', 'ke'), ('time', 'dose'), (), mean_0, sums_0, derivatives_0),
        Stream('Y', 'E0 + Emax*Ce/(EC50 + Ce)', ('V', 'ke', 'ke0', 'E0', 'Emax', 'EC50'), ('time', 'dose'), ('E0', 'Emax'), mean_1, sums_1, derivatives_1),
    ),
)
PER_SUBJECT: tuple[str, ...] = ('V', 'ke')
