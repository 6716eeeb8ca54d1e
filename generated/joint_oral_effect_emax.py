# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""oral-effect-emax: one-compartment oral PK, and an Emax effect through an effect compartment.

    Ce = dose/V*ka*ke0*(exp(-ke*time)/((ka - ke)*(ke0 - ke)) + exp(-ka*time)/((ke - ka)*(ke0 - ka)) + exp(-ke0*time)/((ke - ke0)*(ka - ke0)))
    C = dose/V*ka*(exp(-ke*time) - exp(-ka*time))/(ka - ke)
    Y = E0 + Emax*Ce/(EC50 + Ce)
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream
from halfmax.kernel.elementary import exp_difference
from halfmax.kernel.lanes import Lanes, Rows


def mean_0(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, ka: Lanes, ke0: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 0."""
    t0 = ka*time
    return t0*dose*exp_difference((-t0, -ke*time))*(1/V)


def sums_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    ka = at[2]
    precision = at[7]
    out[0] = 0.0
    for i in range(n):
        time = points[0*n + i]
        dose = points[1*n + i]
        y = points[2*n + i]
        w = points[3*n + i]
        t0 = ka*time
        t1 = -t0
        t2 = -ke*time
        t3 = exp_difference((t1, t2))
        t4 = (1/V)
        t5 = t4*dose
        t6 = t0*t3*t5
        t7 = ka*ke
        t8 = time**2
        t9 = t5*t8
        t10 = t9*exp_difference((t1, t2, t2))
        t11 = t7*t10
        t12 = exp_difference((t1, t1, t2))
        t13 = t12*ka
        t14 = t9*t13
        t15 = t5*time**3
        t16 = t3*time
        t17 = t4**2*dose
        t18 = t15*ka
        mu = t6
        residual = -mu + y
        weight = w*precision
        bend = w*precision
        pull_ = residual*weight
        by_V = -t6
        by_ke = -t11
        by_ka = ka*(t3*t4*dose*time - t14)
        out[0] += residual**2*w
        out[1] += pull_*by_V
        out[2] += pull_*by_ke
        out[3] += pull_*by_ka
        out[8] += weight*by_V**2
        out[9] += weight*by_V*by_ke
        out[10] += weight*by_ke**2
        out[11] += weight*by_V*by_ka
        out[12] += weight*by_ka*by_ke
        out[13] += weight*by_ka**2
        out[36] += bend*by_V**2 - pull_*t6
        out[37] += bend*by_V*by_ke - pull_*t11
        out[38] += bend*by_ke**2 - pull_*ke*(2*t7*t15*exp_difference((t1, t2, t2, t2)) - t10*ka)
        out[39] += bend*by_V*by_ka - pull_*V*ka*(t8*t13*t17 - t16*t17)
        out[40] += bend*by_ka*by_ke - pull_*t7*(-t10 + t18*exp_difference((t1, t1, t2, t2)))
        out[41] += bend*by_ka**2 - pull_*ka*(t5*t16 - t14 + ka*(-2*t9*t12 + 2*t18*exp_difference((t1, t1, t1, t2))))


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[0]
    ke = at[1]
    ka = at[2]
    t4 = (1/V)
    t7 = ka*ke
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        t0 = ka*time
        t1 = -t0
        t2 = -ke*time
        t3 = exp_difference((t1, t2))
        t5 = t4*dose
        t6 = t0*t3*t5
        t8 = time**2
        t9 = t5*t8
        t10 = t9*exp_difference((t1, t2, t2))
        t11 = t7*t10
        t12 = exp_difference((t1, t1, t2))
        t13 = t12*ka
        t14 = t9*t13
        t15 = t5*time**3
        t16 = t3*time
        t17 = t4**2*dose
        t18 = t15*ka
        out[i] = t6
        out[n + i] = -t6
        out[2*n + i] = -t11
        out[3*n + i] = ka*(t3*t4*dose*time - t14)
        out[4*n + i] = t6
        out[5*n + i] = t11
        out[6*n + i] = ke*(2*t7*t15*exp_difference((t1, t2, t2, t2)) - t10*ka)
        out[7*n + i] = V*ka*(t8*t13*t17 - t16*t17)
        out[8*n + i] = t7*(-t10 + t18*exp_difference((t1, t1, t2, t2)))
        out[9*n + i] = ka*(t5*t16 - t14 + ka*(-2*t9*t12 + 2*t18*exp_difference((t1, t1, t1, t2))))


def mean_1(time: Lanes, dose: Lanes, V: Lanes, ke: Lanes, ka: Lanes, ke0: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes) -> Lanes:
    """The mean of stream 1."""
    t0 = dose*ka*ke0*time**2*exp_difference((-ka*time, -ke*time, -ke0*time))*(1/V)
    return t0*Emax*(1/(t0 + EC50)) + E0


def sums_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[0]
    ke = at[1]
    ka = at[2]
    ke0 = at[3]
    E0 = at[4]
    Emax = at[5]
    EC50 = at[6]
    precision = at[7]
    out[0] = 0.0
    for i in range(n):
        time = points[0*n + i]
        dose = points[1*n + i]
        y = points[2*n + i]
        w = points[3*n + i]
        t0 = ka*ke0
        t1 = (1/V)
        t2 = t1*dose
        t3 = time**2
        t4 = -ka*time
        t5 = -ke*time
        t6 = -ke0*time
        t7 = exp_difference((t4, t5, t6))
        t8 = t3*t7
        t9 = t2*t8
        t10 = t0*t9
        t11 = (1/(t10 + EC50))
        t12 = t11*Emax
        t13 = t1**2
        t14 = t13*dose
        t15 = t8*t14
        t16 = t0*t12
        t17 = t1**3
        t18 = ka**2
        t19 = dose**2
        t20 = ke0**2
        t21 = t11**2
        t22 = t19*t20*t21
        t23 = t18*t22
        t24 = t17*t23
        t25 = time**4
        t26 = t7**2
        t27 = t25*t26
        t28 = t24*t27
        t29 = -t15*t16 + t28*Emax
        t30 = exp_difference((t4, t5, t5, t6))
        t31 = time**3
        t32 = t2*t31
        t33 = t30*t32
        t34 = t7*time**5
        t35 = t13*t23
        t36 = t30*t35
        t37 = t34*t36
        t38 = -t16*t33 + t37*Emax
        t39 = t9*ke0
        t40 = exp_difference((t4, t4, t5, t6))
        t41 = t0*t40
        t42 = t32*t41
        t43 = -t39 + t42
        t44 = t21*Emax
        t45 = t10*t44
        t46 = t12*t39 - t12*t42 + t43*t45
        t47 = t9*ka
        t48 = exp_difference((t4, t5, t6, t6))
        t49 = t32*t48
        t50 = t0*t49
        t51 = -t47 + t50
        t52 = t12*t47 - t12*t50 + t45*t51
        t53 = 2*t17
        t54 = t1**4
        t55 = t27*Emax
        t56 = Emax*time**6
        t57 = t11**3
        t58 = 2*t57
        t59 = dose**3*ka**3*ke0**3
        t60 = t58*t59
        t61 = t14*t31
        t62 = t0*t61
        t63 = t34*Emax
        t64 = t24*t63
        t65 = exp_difference((t4, t5, t5, t5, t6))
        t66 = t0*t2*t25
        t67 = 2*t66
        t68 = t30**2
        t69 = 2*t35*t56
        t70 = t57*Emax
        t71 = t41*t61
        t72 = t17*t55
        t73 = t22*ka
        t74 = t43*t44
        t75 = t0*t74
        t76 = t18*t19
        t77 = t20*t58*t76
        t78 = t72*t77
        t79 = t30*ke0
        t80 = t66*exp_difference((t4, t4, t5, t5, t6))
        t81 = t13*t63
        t82 = t30*t81
        t83 = t36*t56
        t84 = t77*t82
        t85 = t67*exp_difference((t4, t4, t4, t5, t6))
        t86 = 2*t39
        t87 = 2*t42
        t88 = t10*t70
        t89 = t88*(-t86 + t87)
        t90 = t48*t62
        t91 = t21*t76
        t92 = t44*t51
        t93 = t0*t92
        t94 = t32*ka
        t95 = t66*exp_difference((t4, t5, t5, t6, t6))
        t96 = t66*exp_difference((t4, t4, t5, t6, t6))
        t97 = t44*t47
        t98 = t39*t44
        t99 = t67*exp_difference((t4, t5, t6, t6, t6))
        t100 = 2*t47
        t101 = 2*t50
        t102 = t88*(-t100 + t101)
        t103 = t0*t11
        t104 = t10*t21
        mu = t10*t12 + E0
        residual = -mu + y
        weight = w*precision
        bend = w*precision
        pull_ = residual*weight
        by_V = t29*V
        by_ke = t38*ke
        by_ka = t46*ka
        by_ke0 = t52*ke0
        by_E0 = 1
        by_Emax = t10*t11
        by_EC50 = -t45*EC50
        out[0] += residual**2*w
        out[1] += pull_*by_V
        out[2] += pull_*by_ke
        out[3] += pull_*by_ka
        out[4] += pull_*by_ke0
        out[5] += pull_*by_E0
        out[6] += pull_*by_Emax
        out[7] += pull_*by_EC50
        out[8] += weight*by_V**2
        out[9] += weight*by_V*by_ke
        out[10] += weight*by_ke**2
        out[11] += weight*by_V*by_ka
        out[12] += weight*by_ka*by_ke
        out[13] += weight*by_ka**2
        out[14] += weight*by_V*by_ke0
        out[15] += weight*by_ke*by_ke0
        out[16] += weight*by_ka*by_ke0
        out[17] += weight*by_ke0**2
        out[18] += weight*by_E0*by_V
        out[19] += weight*by_E0*by_ke
        out[20] += weight*by_E0*by_ka
        out[21] += weight*by_E0*by_ke0
        out[22] += weight*by_E0**2
        out[23] += weight*by_Emax*by_V
        out[24] += weight*by_Emax*by_ke
        out[25] += weight*by_Emax*by_ka
        out[26] += weight*by_Emax*by_ke0
        out[27] += weight*by_E0*by_Emax
        out[28] += weight*by_Emax**2
        out[29] += weight*by_EC50*by_V
        out[30] += weight*by_EC50*by_ke
        out[31] += weight*by_EC50*by_ka
        out[32] += weight*by_EC50*by_ke0
        out[33] += weight*by_E0*by_EC50
        out[34] += weight*by_EC50*by_Emax
        out[35] += weight*by_EC50**2
        out[36] += bend*by_V**2 - pull_*V*(t29 + V*(t1**5*t7**3*t56*t60 + t8*t16*t53*dose - 4*t23*t54*t55))
        out[37] += bend*by_V*by_ke - pull_*V*ke*(t12*t30*t62 + t26*t30*t54*t60*Emax*time**7 - 3*t30*t64)
        out[38] += bend*by_ke**2 - pull_*ke*(t38 + ke*(t7*t53*t59*t68*t70*time**8 - t7*t65*t69 + t12*t65*t67 - t68*t69))
        out[39] += bend*by_V*by_ka - pull_*V*ka*(-t12*t15*ke0 + t12*t71 - t15*t75 - t40*t64 + t43*t78 + t45*(t3*t7*t13*dose*ke0 - t71) + t72*t73)
        out[40] += bend*by_ka*by_ke - pull_*ka*ke*(-t12*t32*t79 + t12*t80 - t33*t75 - t40*t83 + t43*t84 + t45*(t1*t30*t31*dose*ke0 - t80) + t73*t82)
        out[41] += bend*by_ka**2 - pull_*ka*(t46 + ka*(-2*t12*t32*t40*ke0 + t12*t85 + t43*t89 + t45*(2*t1*t31*t40*dose*ke0 - t85) + t74*t86 - t74*t87))
        out[42] += bend*by_V*by_ke0 - pull_*V*ke0*(-t12*t15*ka + t12*t90 - t15*t93 + t45*(t3*t7*t13*dose*ka - t90) - t48*t64 + t51*t78 + t72*t91*ke0)
        out[43] += bend*by_ke*by_ke0 - pull_*ke*ke0*(-t12*t30*t94 + t12*t95 - t33*t93 + t45*(t1*t30*t31*dose*ka - t95) - t48*t83 + t51*t84 + t79*t81*t91)
        out[44] += bend*by_ka*by_ke0 - pull_*t0*(t9*t12 - t12*t40*t94 - t12*t49*ke0 + t12*t96 - t42*t92 + t43*t97 + t45*(t1*t31*t40*dose*ka + t1*t31*t48*dose*ke0 - t9 - t96) - t50*t74 + t51*t89 + t51*t98)
        out[45] += bend*by_ke0**2 - pull_*ke0*(t52 + ke0*(-2*t12*t48*t94 + t12*t99 + t45*(2*t1*t31*t48*dose*ka - t99) + t51*t102 + t92*t100 - t92*t101))
        out[46] += bend*by_E0*by_V
        out[47] += bend*by_E0*by_ke
        out[48] += bend*by_E0*by_ka
        out[49] += bend*by_E0*by_ke0
        out[50] += bend*by_E0**2
        out[51] += bend*by_Emax*by_V - pull_*V*(-t15*t103 + t28)
        out[52] += bend*by_Emax*by_ke - pull_*ke*(-t33*t103 + t37)
        out[53] += bend*by_Emax*by_ka - pull_*ka*(t11*t39 - t11*t42 + t43*t104)
        out[54] += bend*by_Emax*by_ke0 - pull_*ke0*(t11*t47 - t11*t50 + t51*t104)
        out[55] += bend*by_E0*by_Emax
        out[56] += bend*by_Emax**2
        out[57] += bend*by_EC50*by_V - pull_*V*(t3*t7*t13*t21*EC50*Emax*dose*ka*ke0 - t78*EC50)
        out[58] += bend*by_EC50*by_ke - pull_*ke*(t1*t21*t30*t31*EC50*Emax*dose*ka*ke0 - t84*EC50)
        out[59] += bend*by_EC50*by_ka - pull_*ka*(t1*t21*t31*t40*EC50*Emax*dose*ka*ke0 - t89*EC50 - t98*EC50)
        out[60] += bend*by_EC50*by_ke0 - pull_*ke0*(t1*t21*t31*t48*EC50*Emax*dose*ka*ke0 - t97*EC50 - t102*EC50)
        out[61] += bend*by_E0*by_EC50
        out[62] += bend*by_EC50*by_Emax + pull_*t104*EC50
        out[63] += bend*by_EC50**2 - pull_*EC50*(t10*t58*EC50*Emax - t45)


def derivatives_1(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[0]
    ke = at[1]
    ka = at[2]
    ke0 = at[3]
    E0 = at[4]
    Emax = at[5]
    EC50 = at[6]
    t0 = ka*ke0
    t1 = (1/V)
    t13 = t1**2
    t17 = t1**3
    t18 = ka**2
    t20 = ke0**2
    t53 = 2*t17
    t54 = t1**4
    for i in range(n):
        time = points[i]
        dose = points[n + i]
        t2 = t1*dose
        t3 = time**2
        t4 = -ka*time
        t5 = -ke*time
        t6 = -ke0*time
        t7 = exp_difference((t4, t5, t6))
        t8 = t3*t7
        t9 = t2*t8
        t10 = t0*t9
        t11 = (1/(t10 + EC50))
        t12 = t11*Emax
        t14 = t13*dose
        t15 = t8*t14
        t16 = t0*t12
        t19 = dose**2
        t21 = t11**2
        t22 = t19*t20*t21
        t23 = t18*t22
        t24 = t17*t23
        t25 = time**4
        t26 = t7**2
        t27 = t25*t26
        t28 = t24*t27
        t29 = -t15*t16 + t28*Emax
        t30 = exp_difference((t4, t5, t5, t6))
        t31 = time**3
        t32 = t2*t31
        t33 = t30*t32
        t34 = t7*time**5
        t35 = t13*t23
        t36 = t30*t35
        t37 = t34*t36
        t38 = -t16*t33 + t37*Emax
        t39 = t9*ke0
        t40 = exp_difference((t4, t4, t5, t6))
        t41 = t0*t40
        t42 = t32*t41
        t43 = -t39 + t42
        t44 = t21*Emax
        t45 = t10*t44
        t46 = t12*t39 - t12*t42 + t43*t45
        t47 = t9*ka
        t48 = exp_difference((t4, t5, t6, t6))
        t49 = t32*t48
        t50 = t0*t49
        t51 = -t47 + t50
        t52 = t12*t47 - t12*t50 + t45*t51
        t55 = t27*Emax
        t56 = Emax*time**6
        t57 = t11**3
        t58 = 2*t57
        t59 = dose**3*ka**3*ke0**3
        t60 = t58*t59
        t61 = t14*t31
        t62 = t0*t61
        t63 = t34*Emax
        t64 = t24*t63
        t65 = exp_difference((t4, t5, t5, t5, t6))
        t66 = t0*t2*t25
        t67 = 2*t66
        t68 = t30**2
        t69 = 2*t35*t56
        t70 = t57*Emax
        t71 = t41*t61
        t72 = t17*t55
        t73 = t22*ka
        t74 = t43*t44
        t75 = t0*t74
        t76 = t18*t19
        t77 = t20*t58*t76
        t78 = t72*t77
        t79 = t30*ke0
        t80 = t66*exp_difference((t4, t4, t5, t5, t6))
        t81 = t13*t63
        t82 = t30*t81
        t83 = t36*t56
        t84 = t77*t82
        t85 = t67*exp_difference((t4, t4, t4, t5, t6))
        t86 = 2*t39
        t87 = 2*t42
        t88 = t10*t70
        t89 = t88*(-t86 + t87)
        t90 = t48*t62
        t91 = t21*t76
        t92 = t44*t51
        t93 = t0*t92
        t94 = t32*ka
        t95 = t66*exp_difference((t4, t5, t5, t6, t6))
        t96 = t66*exp_difference((t4, t4, t5, t6, t6))
        t97 = t44*t47
        t98 = t39*t44
        t99 = t67*exp_difference((t4, t5, t6, t6, t6))
        t100 = 2*t47
        t101 = 2*t50
        t102 = t88*(-t100 + t101)
        t103 = t0*t11
        t104 = t10*t21
        out[i] = t10*t12 + E0
        out[n + i] = t29*V
        out[2*n + i] = t38*ke
        out[3*n + i] = t46*ka
        out[4*n + i] = t52*ke0
        out[5*n + i] = 1
        out[6*n + i] = t10*t11
        out[7*n + i] = -t45*EC50
        out[8*n + i] = V*(t29 + V*(t1**5*t7**3*t56*t60 + t8*t16*t53*dose - 4*t23*t54*t55))
        out[9*n + i] = V*ke*(t12*t30*t62 + t26*t30*t54*t60*Emax*time**7 - 3*t30*t64)
        out[10*n + i] = ke*(t38 + ke*(t7*t53*t59*t68*t70*time**8 - t7*t65*t69 + t12*t65*t67 - t68*t69))
        out[11*n + i] = V*ka*(-t12*t15*ke0 + t12*t71 - t15*t75 - t40*t64 + t43*t78 + t45*(t3*t7*t13*dose*ke0 - t71) + t72*t73)
        out[12*n + i] = ka*ke*(-t12*t32*t79 + t12*t80 - t33*t75 - t40*t83 + t43*t84 + t45*(t1*t30*t31*dose*ke0 - t80) + t73*t82)
        out[13*n + i] = ka*(t46 + ka*(-2*t12*t32*t40*ke0 + t12*t85 + t43*t89 + t45*(2*t1*t31*t40*dose*ke0 - t85) + t74*t86 - t74*t87))
        out[14*n + i] = V*ke0*(-t12*t15*ka + t12*t90 - t15*t93 + t45*(t3*t7*t13*dose*ka - t90) - t48*t64 + t51*t78 + t72*t91*ke0)
        out[15*n + i] = ke*ke0*(-t12*t30*t94 + t12*t95 - t33*t93 + t45*(t1*t30*t31*dose*ka - t95) - t48*t83 + t51*t84 + t79*t81*t91)
        out[16*n + i] = t0*(t9*t12 - t12*t40*t94 - t12*t49*ke0 + t12*t96 - t42*t92 + t43*t97 + t45*(t1*t31*t40*dose*ka + t1*t31*t48*dose*ke0 - t9 - t96) - t50*t74 + t51*t89 + t51*t98)
        out[17*n + i] = ke0*(t52 + ke0*(-2*t12*t48*t94 + t12*t99 + t45*(2*t1*t31*t48*dose*ka - t99) + t51*t102 + t92*t100 - t92*t101))
        out[18*n + i] = 0
        out[19*n + i] = 0
        out[20*n + i] = 0
        out[21*n + i] = 0
        out[22*n + i] = 0
        out[23*n + i] = V*(-t15*t103 + t28)
        out[24*n + i] = ke*(-t33*t103 + t37)
        out[25*n + i] = ka*(t11*t39 - t11*t42 + t43*t104)
        out[26*n + i] = ke0*(t11*t47 - t11*t50 + t51*t104)
        out[27*n + i] = 0
        out[28*n + i] = 0
        out[29*n + i] = V*(t3*t7*t13*t21*EC50*Emax*dose*ka*ke0 - t78*EC50)
        out[30*n + i] = ke*(t1*t21*t30*t31*EC50*Emax*dose*ka*ke0 - t84*EC50)
        out[31*n + i] = ka*(t1*t21*t31*t40*EC50*Emax*dose*ka*ke0 - t89*EC50 - t98*EC50)
        out[32*n + i] = ke0*(t1*t21*t31*t48*EC50*Emax*dose*ka*ke0 - t97*EC50 - t102*EC50)
        out[33*n + i] = 0
        out[34*n + i] = -t104*EC50
        out[35*n + i] = EC50*(t10*t58*EC50*Emax - t45)


SPEC = JointSpec(
    name='oral-effect-emax',
    description='one-compartment oral PK, and an Emax effect through an effect compartment',
    inputs=('time', 'dose'),
    input_domains=('nonnegative', 'nonnegative'),
    ordered=(('ke', 'ka'),),
    parameters=(
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, 1.0, -1.0, 0.0), meaning='volume of distribution, over the fraction absorbed'),
        Parameter(name='ke', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0, 0.0), meaning='elimination rate'),
        Parameter(name='ka', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0, 0.0), meaning='absorption rate'),
        Parameter(name='ke0', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0, 0.0), meaning='rate at which the effect compartment equilibrates'),
        Parameter(name='E0', domain='real', linear=False, dimension=(0.0, 0.0, 0.0, 1.0), meaning='effect with no drug'),
        Parameter(name='Emax', domain='real', linear=False, dimension=(0.0, 0.0, 0.0, 1.0), meaning='greatest change from E0'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(0.0, 0.0, 1.0, 0.0), meaning='concentration for half of Emax'),
    ),
    streams=(
        Stream('C', 'dose/V*ka*(exp(-ke*time) - exp(-ka*time))/(ka - ke)', ('V', 'ke', 'ka'), ('time', 'dose'), (), mean_0, sums_0, derivatives_0),
        Stream('Y', 'E0 + Emax*Ce/(EC50 + Ce)', ('V', 'ke', 'ka', 'ke0', 'E0', 'Emax', 'EC50'), ('time', 'dose'), ('E0', 'Emax'), mean_1, sums_1, derivatives_1),
    ),
)
PER_SUBJECT: tuple[str, ...] = ('V', 'ke', 'ka')
