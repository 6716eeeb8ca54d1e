# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""oral-emax: one-compartment oral PK, and an Emax effect.

    C = dose/V*ka*(exp(-ke*time) - exp(-ka*time))/(ka - ke)
    Y = E0 + Emax*C/(EC50 + C)
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream
from halfmax.kernel.elementary import exp_confluent
from halfmax.kernel.lanes import Lanes, Rows


def mean_0(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, ka: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 0."""
    t0 = ka*time
    return t0*dose*exp_confluent(-t0, -ke*time, 1, 1)*(1/V)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    ka = at[2]
    precision = at[6]
    t9 = ka**2
    sum_0 = 0.0
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        y = points[2*n + i]
        w = points[3*n + i]
        t0 = ka*time
        t1 = -t0
        t2 = -ke*time
        t3 = dose*(1/V)
        t4 = t0*t3*exp_confluent(t1, t2, 1, 1)
        t5 = -t4
        t6 = t3*time**2
        t7 = t6*ka*ke*exp_confluent(t1, t2, 1, 2)
        t8 = -t7
        t10 = t6*t9*exp_confluent(t1, t2, 2, 1)
        t11 = t5 + t10
        by_V = t5
        t12 = by_V**2
        weight = w*precision
        t13 = weight*by_V
        by_ke = t8
        t14 = by_ke**2
        by_ka = -t11
        t15 = by_ka**2
        t16 = t3*time**3
        t17 = 2*t16
        mu = t4
        residual = -mu + y
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_V
        sums[2] += pull_*by_ke
        sums[3] += pull_*by_ka
        sums[7] += weight*t12
        sums[8] += t13*by_ke
        sums[9] += weight*t14
        sums[10] += t13*by_ka
        sums[11] += weight*by_ka*by_ke
        sums[12] += weight*t15
        sums[28] += -pull_*t4 + weight*t12
        sums[29] += -pull_*t7 + weight*by_V*by_ke
        sums[30] += -pull_*(t8 + t17*ka*ke**2*exp_confluent(t1, t2, 1, 3)) + weight*t14
        sums[31] += -pull_*t11 + weight*by_V*by_ka
        sums[32] += -pull_*(t8 + t9*t16*ke*exp_confluent(t1, t2, 2, 2)) + weight*by_ka*by_ke
        sums[33] += -pull_*(t4 - 3*t10 + t17*ka**3*exp_confluent(t1, t2, 3, 1)) + weight*t15
    sums[0] = sum_0


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[0]
    ke = at[1]
    ka = at[2]
    t9 = ka**2
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        t0 = ka*time
        t1 = -t0
        t2 = -ke*time
        t3 = dose*(1/V)
        t4 = t0*t3*exp_confluent(t1, t2, 1, 1)
        t5 = -t4
        t6 = t3*time**2
        t7 = t6*ka*ke*exp_confluent(t1, t2, 1, 2)
        t8 = -t7
        t10 = t6*t9*exp_confluent(t1, t2, 2, 1)
        t11 = t5 + t10
        t12 = t3*time**3
        t13 = 2*t12
        out[i] = t4
        out[n + i] = t5
        out[2*n + i] = t8
        out[3*n + i] = -t11
        out[4*n + i] = t4
        out[5*n + i] = t7
        out[6*n + i] = t8 + t13*ka*ke**2*exp_confluent(t1, t2, 1, 3)
        out[7*n + i] = t11
        out[8*n + i] = t8 + t9*t12*ke*exp_confluent(t1, t2, 2, 2)
        out[9*n + i] = t4 - 3*t10 + t13*ka**3*exp_confluent(t1, t2, 3, 1)


def mean_1(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, ka: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 1."""
    t0 = ka*time
    t1 = t0*dose*exp_confluent(-t0, -ke*time, 1, 1)
    return t1*Emax*(1/(t1 + EC50*V)) + E0


def sums_1(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    ka = at[2]
    E0 = at[3]
    Emax = at[4]
    EC50 = at[5]
    precision = at[6]
    t0 = EC50*V
    t11 = t0*Emax
    t22 = ka**2
    by_E0 = 1
    t61 = 2*Emax
    t70 = ke**2
    t71 = t61*t70
    t76 = ka**3
    t77 = t76*Emax
    sum_0 = 0.0
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        y = points[2*n + i]
        w = points[3*n + i]
        t1 = ka*time
        t2 = -t1
        t3 = ke*time
        t4 = -t3
        t5 = exp_confluent(t2, t4, 1, 1)
        t6 = t5*dose
        t7 = t1*t6
        t8 = (1/(t0 + t7))
        t9 = t7*t8
        t10 = t9*Emax
        t12 = t8**2
        t13 = t7*t12
        t14 = t11*t13
        t15 = -t14
        t16 = exp_confluent(t2, t4, 1, 2)
        t17 = time**2
        t18 = t17*dose
        t19 = t16*t18*ke
        t20 = t8*t19*ka
        t21 = dose**2
        t23 = t12*t22
        t24 = t21*t23
        t25 = t5*t24
        t26 = time**3
        t27 = t16*ke
        t28 = t26*t27
        t29 = t25*t28
        t30 = -t20*Emax + t29*Emax
        t31 = exp_confluent(t2, t4, 2, 1)
        t32 = t18*t31
        t33 = t8*t22
        t34 = t32*t33
        t35 = t34*Emax
        t36 = t6*time
        t37 = t12*t36
        t38 = t32*ka
        t39 = -t36 + t38
        t40 = t22*t39
        t41 = t37*t40
        t42 = t41*Emax
        by_V = t15
        t43 = by_V**2
        weight = w*precision
        t44 = weight*by_V
        by_ke = t30
        t45 = by_ke**2
        t46 = weight*by_ke
        by_ka = t10 - t35 + t42
        t47 = by_ka**2
        t48 = t44*by_E0
        t49 = t46*by_E0
        t50 = weight*by_ka
        t51 = t50*by_E0
        t52 = weight*by_E0**2
        by_Emax = t9
        t53 = t44*by_Emax
        t54 = weight*by_E0
        t55 = t54*by_Emax
        t56 = weight*by_Emax**2
        by_EC50 = t15
        t57 = t54*by_EC50
        t58 = weight*by_EC50*by_Emax
        t59 = by_EC50**2
        t60 = t8**3
        mu = t10 + E0
        residual = -mu + y
        pull_ = residual*weight
        t62 = pull_*(t7*t60*t61*EC50**2*V**2 + t15)
        t63 = t11*t60
        t64 = t22*t63
        t65 = 2*t5
        t66 = t21*t28*t65
        t67 = pull_*(t12*t16*t17*EC50*Emax*V*dose*ka*ke - t64*t66)
        t68 = t16**2
        t69 = time**4
        t72 = t69*t71
        t73 = exp_confluent(t2, t4, 1, 3)
        t74 = t26*dose
        t75 = t74*ka
        t78 = t60*t77
        t79 = 2*t36
        t80 = -t12*t17*t22*t31*EC50*Emax*V*dose + t14
        t81 = exp_confluent(t2, t4, 2, 2)
        t82 = t74*Emax
        t83 = t12*t77
        t84 = t39*t78
        t85 = 2*exp_confluent(t2, t4, 3, 1)
        t86 = t36*(2*t38 - t79)
        t87 = pull_*t0*t13
        sum_0 += residual**2*w
        sums[1] += pull_*by_V
        sums[2] += pull_*by_ke
        sums[3] += pull_*by_ka
        sums[4] += pull_*by_E0
        sums[5] += pull_*by_Emax
        sums[6] += pull_*by_EC50
        sums[7] += weight*t43
        sums[8] += t44*by_ke
        sums[9] += weight*t45
        sums[10] += t44*by_ka
        sums[11] += t46*by_ka
        sums[12] += weight*t47
        sums[13] += t48
        sums[14] += t49
        sums[15] += t51
        sums[16] += t52
        sums[17] += t53
        sums[18] += t46*by_Emax
        sums[19] += t50*by_Emax
        sums[20] += t55
        sums[21] += t56
        sums[22] += t44*by_EC50
        sums[23] += t46*by_EC50
        sums[24] += t50*by_EC50
        sums[25] += t57
        sums[26] += t58
        sums[27] += weight*t59
        sums[28] += weight*t43 - t62
        sums[29] += weight*by_V*by_ke - t67
        sums[30] += -pull_*(t8*t71*t73*t75 - t24*t68*t72 - t25*t72*t73 + t30 + t65*t68*t70*t78*dose**3*time**5) + weight*t45
        sums[31] += -pull_*(-t40*t63*t79 - t80) + weight*by_V*by_ka
        sums[32] += -pull_*(t3*t6*t23*Emax*(t16*t17*dose - t75*t81) - t12*t19*t40*Emax - t21*t27*t31*t69*t83 + t30 + t33*t81*t82*ke + t66*t84) + weight*by_ka*by_ke
        sums[33] += -pull_*(t8*t76*t82*t85 + t10 - 2*t32*t39*t83 - 3*t35 + t37*t77*(2*t17*t31*dose - t75*t85) + 3*t42 + t84*t86) + weight*t47
        sums[34] += t48
        sums[35] += t49
        sums[36] += t51
        sums[37] += t52
        sums[38] += t53 + t87
        sums[39] += -pull_*(-t20 + t29) + weight*by_Emax*by_ke
        sums[40] += -pull_*(t9 - t34 + t41) + weight*by_Emax*by_ka
        sums[41] += t55
        sums[42] += t56
        sums[43] += weight*by_EC50*by_V - t62
        sums[44] += weight*by_EC50*by_ke - t67
        sums[45] += -pull_*(-t64*t86 - t80) + weight*by_EC50*by_ka
        sums[46] += t57
        sums[47] += t58 + t87
        sums[48] += weight*t59 - t62
    sums[0] = sum_0


def derivatives_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[0]
    ke = at[1]
    ka = at[2]
    E0 = at[3]
    Emax = at[4]
    EC50 = at[5]
    t0 = EC50*V
    t21 = ka**2
    t43 = 2*Emax
    t50 = ke**2
    t51 = t43*t50
    t56 = ka**3
    t57 = t56*Emax
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        t1 = ka*time
        t2 = -t1
        t3 = ke*time
        t4 = -t3
        t5 = exp_confluent(t2, t4, 1, 1)
        t6 = t5*dose
        t7 = t1*t6
        t8 = (1/(t0 + t7))
        t9 = t7*t8
        t10 = t9*Emax
        t11 = t8**2
        t12 = t0*t7*t11
        t13 = t12*Emax
        t14 = -t13
        t15 = exp_confluent(t2, t4, 1, 2)
        t16 = time**2
        t17 = t16*dose
        t18 = t15*t17*ke
        t19 = t8*t18*ka
        t20 = dose**2
        t22 = t11*t21
        t23 = t20*t22
        t24 = t5*t23
        t25 = time**3
        t26 = t15*ke
        t27 = t25*t26
        t28 = t24*t27
        t29 = -t19*Emax + t28*Emax
        t30 = exp_confluent(t2, t4, 2, 1)
        t31 = t17*t30
        t32 = t8*t21
        t33 = t31*t32
        t34 = t33*Emax
        t35 = t6*time
        t36 = t11*t35
        t37 = t31*ka
        t38 = -t35 + t37
        t39 = t21*t38
        t40 = t36*t39
        t41 = t40*Emax
        t42 = t8**3
        t44 = t42*t43
        t45 = t7*t44*EC50**2*V**2 + t14
        t46 = t20*t27
        t47 = -t0*t5*t21*t44*t46 + t11*t15*t16*EC50*Emax*V*dose*ka*ke
        t48 = t15**2
        t49 = time**4
        t52 = t49*t51
        t53 = exp_confluent(t2, t4, 1, 3)
        t54 = t25*dose
        t55 = t54*ka
        t58 = t42*t57
        t59 = 2*t5
        t60 = 2*t35
        t61 = t39*Emax
        t62 = t0*t42
        t63 = -t11*t16*t21*t30*EC50*Emax*V*dose + t13
        t64 = exp_confluent(t2, t4, 2, 2)
        t65 = t54*Emax
        t66 = t11*t57
        t67 = t38*t58
        t68 = 2*exp_confluent(t2, t4, 3, 1)
        t69 = t35*(2*t37 - t60)
        t70 = -t12
        out[i] = t10 + E0
        out[n + i] = t14
        out[2*n + i] = t29
        out[3*n + i] = t10 - t34 + t41
        out[4*n + i] = 1
        out[5*n + i] = t9
        out[6*n + i] = t14
        out[7*n + i] = t45
        out[8*n + i] = t47
        out[9*n + i] = t8*t51*t53*t55 - t23*t48*t52 - t24*t52*t53 + t29 + t48*t50*t58*t59*dose**3*time**5
        out[10*n + i] = -t60*t61*t62 - t63
        out[11*n + i] = t3*t6*t22*Emax*(t15*t16*dose - t55*t64) - t11*t18*t61 - t20*t26*t30*t49*t66 + t29 + t32*t64*t65*ke + t46*t59*t67
        out[12*n + i] = t8*t56*t65*t68 + t10 - 2*t31*t38*t66 - 3*t34 + t36*t57*(2*t16*t30*dose - t55*t68) + 3*t41 + t67*t69
        out[13*n + i] = 0
        out[14*n + i] = 0
        out[15*n + i] = 0
        out[16*n + i] = 0
        out[17*n + i] = t70
        out[18*n + i] = -t19 + t28
        out[19*n + i] = t9 - t33 + t40
        out[20*n + i] = 0
        out[21*n + i] = 0
        out[22*n + i] = t45
        out[23*n + i] = t47
        out[24*n + i] = -t21*t62*t69*Emax - t63
        out[25*n + i] = 0
        out[26*n + i] = t70
        out[27*n + i] = t45


SPEC = JointSpec(
    name='oral-emax',
    description='one-compartment oral PK, and an Emax effect',
    inputs=('time', 'dose'),
    input_domains=('nonnegative', 'nonnegative'),
    ordered=(('ke', 'ka'),),
    parameters=(
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, 1.0, -1.0, 0.0), meaning='volume of distribution, over the fraction absorbed'),
        Parameter(name='ke', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0, 0.0), meaning='elimination rate'),
        Parameter(name='ka', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0, 0.0), meaning='absorption rate'),
        Parameter(name='E0', domain='real', linear=False, dimension=(0.0, 0.0, 0.0, 1.0), meaning='effect with no drug'),
        Parameter(name='Emax', domain='real', linear=False, dimension=(0.0, 0.0, 0.0, 1.0), meaning='greatest change from E0'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(0.0, 0.0, 1.0, 0.0), meaning='concentration for half of Emax'),
    ),
    streams=(
        Stream('C', 'dose/V*ka*(exp(-ke*time) - exp(-ka*time))/(ka - ke)', ('V', 'ke', 'ka'), ('time', 'dose'), (), mean_0, sums_0, derivatives_0),
        Stream('Y', 'E0 + Emax*C/(EC50 + C)', ('V', 'ke', 'ka', 'E0', 'Emax', 'EC50'), ('time', 'dose'), ('E0', 'Emax'), mean_1, sums_1, derivatives_1),
    ),
)
PER_SUBJECT: tuple[str, ...] = ('V', 'ke', 'ka')
