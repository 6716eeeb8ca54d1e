# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""bolus-effect-emax: one-compartment bolus PK, and an Emax effect through an effect compartment.

    Ce = dose/V*ke0*(exp(-ke*time) - exp(-ke0*time))/(ke0 - ke)
    C = dose/V*exp(-ke*time)
    Y = E0 + Emax*Ce/(EC50 + Ce)
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream
from halfmax.kernel.elementary import exp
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
        residual = y - mu
        weight = w*precision
        pull_ = residual*weight
        by_V = -t1
        by_ke = -t2
        out[0] += w*residual**2
        out[1] += by_V*pull_
        out[2] += by_ke*pull_
        out[7] += by_V**2*weight
        out[8] += by_V*by_ke*weight
        out[9] += by_ke**2*weight
        out[28] += -t1*pull_ + by_V**2*weight
        out[29] += -t2*pull_ + by_V*by_ke*weight
        out[30] += by_ke**2*weight - ke*pull_*(t1*ke*time**2 - t1*time)


def mean_1(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, ke0: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 1."""
    t0 = dose*ke0*(-exp(-ke0*time) + exp(-ke*time))*(1/V)*(1/(-ke + ke0))
    return t0*Emax*(1/(t0 + EC50)) + E0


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
        t0 = (1/V)
        t1 = (1/(-ke + ke0))
        t2 = ke0*time
        t3 = exp(-t2)
        t4 = exp(-ke*time)
        t5 = -t3 + t4
        t6 = t5*dose
        t7 = t1*t6
        t8 = t0*t7
        t9 = t8*ke0
        t10 = (1/(t9 + EC50))
        t11 = t9*t10
        t12 = t0**2
        t13 = t7*t12
        t14 = t10*Emax
        t15 = t13*t14
        t16 = t1**2
        t17 = dose**2
        t18 = ke0**2
        t19 = t5**2
        t20 = t0**3
        t21 = t10**2
        t22 = t17*t18*t19*t20*t21
        t23 = t16*t22
        t24 = -t15*ke0 + t23*Emax
        t25 = t1*dose
        t26 = t0*t25
        t27 = t2*t26
        t28 = t4*t27
        t29 = t6*t16
        t30 = t0*t29
        t31 = t30*ke0
        t32 = t14*t31
        t33 = -t31
        t34 = t28 + t33
        t35 = t21*Emax
        t36 = t9*t35
        t37 = -t14*t28 + t32 + t34*t36
        t38 = t3*t27
        t39 = t8*t10
        t40 = -t8 - t33 - t38
        t41 = t14*t38 - t32 + t36*t40 + t39*Emax
        t42 = t20*ke0
        t43 = t16*t17*t19*t35
        t44 = t1**3
        t45 = t44*Emax
        t46 = t10**3
        t47 = 2*t46
        t48 = t2*t4
        t49 = t12*t25
        t50 = t48*t49
        t51 = t12*t29*ke0
        t52 = t14*t51
        t53 = t22*t45
        t54 = t4*time
        t55 = t16*t17*t18*t20
        t56 = t5*t35*t55
        t57 = t13*ke0
        t58 = t35*t57
        t59 = -t51
        t60 = t34*Emax
        t61 = t19*t47*t55
        t62 = t26*ke0*time**2
        t63 = t4*t62
        t64 = 2*t0
        t65 = t16*dose
        t66 = t64*t65
        t67 = t6*t44*t64*ke0
        t68 = t14*t67
        t69 = 2*t28
        t70 = t34*t35
        t71 = 2*t31
        t72 = -t71
        t73 = t9*t46
        t74 = t73*(t69 + t72)
        t75 = t2*t3
        t76 = t49*t75
        t77 = t3*time
        t78 = t40*Emax
        t79 = t0*t65
        t80 = t48*t79
        t81 = t75*t79
        t82 = t8*t35
        t83 = t31*t35
        t84 = t35*t40
        t85 = -t67
        t86 = 2*t26*t77
        t87 = t66*t75
        t88 = t3*t62
        t89 = 2*t30
        t90 = 2*t38
        t91 = 2*t8
        t92 = t73*(-t72 - t90 - t91)
        t93 = t10*t31
        t94 = t9*t21
        t95 = EC50*Emax
        t96 = t83*EC50
        mu = t11*Emax + E0
        residual = y - mu
        weight = w*precision
        pull_ = residual*weight
        by_V = t24*V
        by_ke = t37*ke
        by_ke0 = t41*ke0
        by_E0 = 1
        by_Emax = t11
        by_EC50 = -t36*EC50
        out[0] += w*residual**2
        out[1] += by_V*pull_
        out[2] += by_ke*pull_
        out[3] += by_ke0*pull_
        out[4] += by_E0*pull_
        out[5] += by_Emax*pull_
        out[6] += by_EC50*pull_
        out[7] += by_V**2*weight
        out[8] += by_V*by_ke*weight
        out[9] += by_ke**2*weight
        out[10] += by_V*by_ke0*weight
        out[11] += by_ke*by_ke0*weight
        out[12] += by_ke0**2*weight
        out[13] += by_E0*by_V*weight
        out[14] += by_E0*by_ke*weight
        out[15] += by_E0*by_ke0*weight
        out[16] += by_E0**2*weight
        out[17] += by_Emax*by_V*weight
        out[18] += by_Emax*by_ke*weight
        out[19] += by_Emax*by_ke0*weight
        out[20] += by_E0*by_Emax*weight
        out[21] += by_Emax**2*weight
        out[22] += by_EC50*by_V*weight
        out[23] += by_EC50*by_ke*weight
        out[24] += by_EC50*by_ke0*weight
        out[25] += by_E0*by_EC50*weight
        out[26] += by_EC50*by_Emax*weight
        out[27] += by_EC50**2*weight
        out[28] += -V*pull_*(t24 + V*(t0**5*t5**3*t45*t47*dose**3*ke0**3 - 4*t0**4*t18*t43 + 2*t7*t14*t42)) + by_V**2*weight
        out[29] += -V*ke*pull_*(t14*t50 - t34*t58 + t36*(-t50 - t59) - t52 + t53 - t54*t56 + t60*t61) + by_V*by_ke*weight
        out[30] += by_ke**2*weight - ke*pull_*(t37 + ke*(-t14*t48*t66 + t14*t63 + t36*(2*t0*t4*t16*dose*ke0*time - t63 - t67) + t60*t74 + t68 - t69*t70 + t70*t71))
        out[31] += -V*ke0*pull_*(-t14*t76 - t15 + t36*(t13 + t59 + t76) - t40*t58 + t42*t43 + t52 - t53 + t56*t77 + t61*t78) + by_V*by_ke0*weight
        out[32] += by_ke*by_ke0*weight - ke*ke0*pull_*(-t14*t26*t54 + t14*t30 + t14*t80 + t14*t81 - t28*t84 + t34*t82 - t34*t83 + t36*(t0*t1*t4*dose*time - t30 - t80 - t81 - t85) + t38*t70 + t40*t83 - t68 + t74*t78)
        out[33] += by_ke0**2*weight - ke0*pull_*(t41 + ke0*(t14*t86 - t14*t87 - t14*t88 - t14*t89 + t36*(t85 - t86 + t87 + t88 + t89) + t68 - t71*t84 + t78*t92 + t84*t90 + t84*t91))
        out[34] += by_E0*by_V*weight
        out[35] += by_E0*by_ke*weight
        out[36] += by_E0*by_ke0*weight
        out[37] += by_E0**2*weight
        out[38] += -V*pull_*(-t10*t57 + t23) + by_Emax*by_V*weight
        out[39] += by_Emax*by_ke*weight - ke*pull_*(-t10*t28 + t34*t94 + t93)
        out[40] += by_Emax*by_ke0*weight - ke0*pull_*(t10*t38 + t39 + t40*t94 - t93)
        out[41] += by_E0*by_Emax*weight
        out[42] += by_Emax**2*weight
        out[43] += -V*pull_*(t1*t5*t12*t21*EC50*Emax*dose*ke0 - t61*t95) + by_EC50*by_V*weight
        out[44] += by_EC50*by_ke*weight - ke*pull_*(t0*t1*t4*t21*EC50*Emax*dose*ke0*time - t74*t95 - t96)
        out[45] += by_EC50*by_ke0*weight - ke0*pull_*(-t35*t38*EC50 - t82*EC50 - t92*t95 + t96)
        out[46] += by_E0*by_EC50*weight
        out[47] += t94*EC50*pull_ + by_EC50*by_Emax*weight
        out[48] += -EC50*pull_*(t9*t47*t95 - t36) + by_EC50**2*weight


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
        Stream('C', 'dose/V*exp(-ke*time)', ('V', 'ke'), ('time', 'dose'), (), mean_0, sums_0),
        Stream('Y', 'E0 + Emax*Ce/(EC50 + Ce)', ('V', 'ke', 'ke0', 'E0', 'Emax', 'EC50'), ('time', 'dose'), ('E0', 'Emax'), mean_1, sums_1),
    ),
)
PER_SUBJECT: tuple[str, ...] = ('V', 'ke')
