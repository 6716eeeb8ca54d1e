# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""bell-shaped: two logistic phases, such as a rise and then a fall.

    y = M + (A - M)/(1 + (x/C1)^B1) + (D - M)/(1 + (C2/x)^B2)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, log_dose, logistic_pair, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = -log_dose(x)
    t1 = B1*(-t0 - log_dose(C1))
    t2 = logistic_pair(t1)
    t3 = t2[1]
    t4 = B2*(t0 + log_dose(C2))
    t5 = logistic_pair(t4)
    t6 = t5[1]
    t7 = t1 + t4
    return t3*A + t6*D + M*where(t7 > 0.0, -t2[0]*t5[0]*expm1(-t7), t3*t6*expm1(t7))


def residual(x: Lanes, y: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -log_dose(x)
    t1 = B1*(-t0 - log_dose(C1))
    t2 = logistic_pair(t1)
    t3 = t2[1]
    t4 = B2*(t0 + log_dose(C2))
    t5 = logistic_pair(t4)
    t6 = t5[1]
    t7 = t1 + t4
    return y - t3*A - t6*D - M*where(t7 > 0.0, -t2[0]*t5[0]*expm1(-t7), t3*t6*expm1(t7))


def jacobian(x: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = -t1
    t3 = t2*B1
    t4 = logistic_pair(t3)
    t5 = t4[1]
    t6 = t0 + log_dose(C2)
    t7 = t6*B2
    t8 = t3 + t7
    t9 = -t8
    t10 = t4[0]
    t11 = logistic_pair(t7)
    t12 = t11[0]
    t13 = t10*t12
    t14 = t13*expm1(t9)
    t15 = t11[1]
    t16 = t5*t15
    t17 = t16*expm1(t8)
    t18 = t1*t10
    t19 = t5*A
    t20 = exp(t9)
    t21 = t13*t20
    t22 = t5*t14
    t23 = exp(t8)
    t24 = t16*t23
    t25 = (1/C1)
    t26 = t10*B1
    t27 = t25*B1
    t28 = -t6
    t29 = t12*t28
    t30 = t15*D
    t31 = t14*t15
    t32 = (1/C2)
    t33 = t12*B2
    return (
        t5,
        where(t8 > 0.0, -t14, t17),
        t18*t19 + M*where(t8 > 0.0, -t1*t21 - t2*t22, t2*t24 + t17*t18),
        t25*(t19*t26 + C1*M*where(t8 > 0.0, -t21*t27 + t22*t27, t17*t25*t26 - t24*t27)),
        t29*t30 + M*where(t8 > 0.0, -t6*t31 - t21*t28, t6*t24 + t17*t29),
        t32*(-t30*t33 + C2*M*where(t8 > 0.0, t10*t12*t20*t32*B2 - t31*t32*B2, t5*t15*t23*t32*B2 - t17*t32*t33)),
        t15,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = -t1
    t3 = t2*B1
    t4 = logistic_pair(t3)
    t5 = t4[1]
    t6 = t5*A
    t7 = t0 + log_dose(C2)
    t8 = t7*B2
    t9 = logistic_pair(t8)
    t10 = t9[1]
    t11 = t10*D
    t12 = t3 + t8
    t13 = -t12
    t14 = t4[0]
    t15 = t9[0]
    t16 = t14*t15
    t17 = t16*expm1(t13)
    t18 = t5*t10
    t19 = t18*expm1(t12)
    t20 = where(t12 > 0.0, -t17, t19)
    t21 = w*(-y + t6 + t11 + t20*M)
    t22 = t6*t14
    t23 = exp(t13)
    t24 = t16*t23
    t25 = t5*t17
    t26 = exp(t12)
    t27 = t18*t26
    t28 = t14*t19
    t29 = (1/C1)
    t30 = t29*B1
    t31 = -t7
    t32 = t11*t15
    t33 = t10*t17
    t34 = t15*t19
    t35 = (1/C2)
    t36 = t35*B2
    return summed(
        -t5*t21,
        -t20*t21,
        -t21*(t1*t22 + M*where(t12 > 0.0, -t1*t24 - t2*t25, t1*t28 + t2*t27)),
        -t21*t29*(t22*B1 + C1*M*where(t12 > 0.0, -t24*t30 + t25*t30, -t27*t30 + t28*t30)),
        -t21*(t31*t32 + M*where(t12 > 0.0, -t7*t33 - t24*t31, t7*t27 + t31*t34)),
        -t21*t35*(-t32*B2 + C2*M*where(t12 > 0.0, t14*t15*t23*t35*B2 - t33*t36, t5*t10*t26*t35*B2 - t34*t36)),
        -t10*t21,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = -t1
    t3 = t2*B1
    t4 = logistic_pair(t3)
    t5 = t4[1]
    t6 = t0 + log_dose(C2)
    t7 = t6*B2
    t8 = t3 + t7
    t9 = -t8
    t10 = t4[0]
    t11 = logistic_pair(t7)
    t12 = t11[0]
    t13 = t10*t12
    t14 = t13*expm1(t9)
    t15 = t11[1]
    t16 = t5*t15
    t17 = t16*expm1(t8)
    t18 = where(t8 > 0.0, -t14, t17)
    t19 = w*t5
    t20 = t1*t10
    t21 = t5*A
    t22 = exp(t9)
    t23 = t13*t22
    t24 = t5*t14
    t25 = exp(t8)
    t26 = t16*t25
    t27 = t20*t21 + M*where(t8 > 0.0, -t1*t23 - t2*t24, t2*t26 + t17*t20)
    t28 = w*t18
    t29 = t10*B1
    t30 = (1/C1)
    t31 = t30*B1
    t32 = t21*t29 + C1*M*where(t8 > 0.0, -t23*t31 + t24*t31, t17*t29*t30 - t26*t31)
    t33 = t30*t32
    t34 = w*t27
    t35 = -t6
    t36 = t12*t35
    t37 = t15*D
    t38 = t14*t15
    t39 = t36*t37 + M*where(t8 > 0.0, -t6*t38 - t23*t35, t6*t26 + t17*t36)
    t40 = w*t39
    t41 = t12*B2
    t42 = (1/C2)
    t43 = -t37*t41 + C2*M*where(t8 > 0.0, t10*t12*t22*t42*B2 - t38*t42*B2, t5*t15*t25*t42*B2 - t17*t41*t42)
    t44 = t42*t43
    t45 = w*t15
    return symmetric(summed(
        w*t5**2,
        t18*t19,
        w*t18**2,
        t19*t27,
        t27*t28,
        w*t27**2,
        t19*t33,
        t28*t33,
        t33*t34,
        w*t30**2*t32**2,
        t19*t39,
        t28*t39,
        t34*t39,
        t33*t40,
        w*t39**2,
        t19*t44,
        t28*t44,
        t34*t44,
        w*t33*t44,
        t40*t44,
        w*t42**2*t43**2,
        w*t16,
        t15*t28,
        t15*t34,
        t33*t45,
        t15*t40,
        t44*t45,
        w*t15**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = -log_dose(x)
    t1 = t0 + log_dose(C1)
    t2 = -t1
    t3 = t2*B1
    t4 = logistic_pair(t3)
    t5 = t4[1]
    t6 = t5**2
    t7 = t0 + log_dose(C2)
    t8 = t7*B2
    t9 = t3 + t8
    t10 = -t9
    t11 = expm1(t10)
    t12 = t4[0]
    t13 = logistic_pair(t8)
    t14 = t13[0]
    t15 = t12*t14
    t16 = t11*t15
    t17 = expm1(t9)
    t18 = t13[1]
    t19 = t5*t18
    t20 = t17*t19
    t21 = where(t9 > 0.0, -t16, t20)
    t22 = w*t5
    t23 = t1*t12
    t24 = t5*A
    t25 = t18*D
    t26 = -y + t21*M + t24 + t25
    t27 = t22*t26
    t28 = t12*t24
    t29 = exp(t10)
    t30 = t15*t29
    t31 = t1*t30
    t32 = t5*t16
    t33 = exp(t9)
    t34 = t19*t33
    t35 = t2*t34
    t36 = where(t9 > 0.0, -t2*t32 - t31, t20*t23 + t35)
    t37 = t1*t28 + t36*M
    t38 = w*t26
    t39 = w*t21
    t40 = t1**2
    t41 = t12**2
    t42 = t24*t41
    t43 = t6*t12
    t44 = t43*A
    t45 = t1*t2
    t46 = t2**2
    t47 = t6*t16
    t48 = t2*t5
    t49 = t5*t11*t14*t41
    t50 = t20*t41
    t51 = t17*t18*t43
    t52 = (1/C1)
    t53 = t12*t52
    t54 = t28*B1
    t55 = t30*t52
    t56 = t55*B1
    t57 = t32*t52
    t58 = t34*t52
    t59 = t58*B1
    t60 = t20*t53
    t61 = where(t9 > 0.0, -t56 + t57*B1, -t59 + t60*B1)
    t62 = C1*M
    t63 = t54 + t61*t62
    t64 = t52*t63
    t65 = w*t37
    t66 = t1*B1
    t67 = t52*B1
    t68 = t31*t67
    t69 = t3*t52
    t70 = t52*t66
    t71 = t3*t58
    t72 = t52**2
    t73 = B1**2
    t74 = t30*t72
    t75 = t73*t74
    t76 = t72*B1
    t77 = t72*t73
    t78 = t34*t72
    t79 = t73*t78
    t80 = -t7
    t81 = t14*t25
    t82 = t30*t80
    t83 = t16*t18
    t84 = t7*t34
    t85 = t14*t20
    t86 = where(t9 > 0.0, -t7*t83 - t82, t80*t85 + t84)
    t87 = t80*t81 + t86*M
    t88 = t7*t18
    t89 = t16*t19
    t90 = t7*t89
    t91 = t14*t80
    t92 = t15*t20
    t93 = t80*t92
    t94 = t38*M
    t95 = w*t87
    t96 = t56*t80
    t97 = t7*t59
    t98 = t80**2
    t99 = t14**2
    t100 = t25*t99
    t101 = t18**2
    t102 = t14*t101
    t103 = t102*D
    t104 = t7*t80
    t105 = t7**2
    t106 = t16*t101
    t107 = t11*t12*t18*t99
    t108 = t20*t99
    t109 = t5*t17*t102
    t110 = t81*B2
    t111 = (1/C2)
    t112 = t83*t111
    t113 = t85*t111
    t114 = where(t9 > 0.0, t12*t14*t29*t111*B2 - t112*B2, t5*t18*t33*t111*B2 - t113*B2)
    t115 = -t110 + t114*C2*M
    t116 = t111*t115
    t117 = t111*B2
    t118 = t89*t117
    t119 = t92*t117
    t120 = t56*t117
    t121 = t80*B2
    t122 = t111*t121
    t123 = t8*t111
    t124 = t38*t111
    t125 = t111**2
    t126 = B2**2
    t127 = t30*t125
    t128 = t126*t127
    t129 = t125*B2
    t130 = t125*t126
    t131 = t34*t125
    t132 = t126*t131
    return symmetric(summed(
        w*t6,
        t21*t22,
        w*t21**2,
        t22*t37 + t23*t27,
        t36*t38 + t37*t39,
        w*t37**2 + t38*(t40*t42 + t44*t45 + M*where(t9 > 0.0, -t30*t40 - 2*t31*t48 - t45*t49 - t46*t47, 2*t23*t35 + t34*t46 + t40*t50 + t45*t51)),
        t22*t64 + t27*t53*B1,
        t38*t61 + t39*t64,
        t38*t52*(t3*t44 + t28 + t42*t66 + t62*where(t9 > 0.0, -t3*t5*t55 + t5*t68 + t47*t69 + t49*t70 - t55 + t57 - t68, t12*t71 - t23*t59 + t50*t70 + t51*t69 - t58 + t60 - t71)) + t64*t65,
        w*t63**2*t72 + t38*t72*(t42*t73 - t44*t73 - t54 + C1**2*M*where(t9 > 0.0, 2*t5*t75 - t32*t76 - t47*t77 + t49*t77 + t74*B1 - t75, -t12*t20*t76 - 2*t12*t79 + t50*t77 - t51*t77 + t78*B1 + t79)),
        t22*t87,
        t38*t86 + t39*t87,
        t65*t87 + t94*where(t9 > 0.0, -t2*t90 - t31*t80 - t31*t88 - t48*t82, t1*t93 + t7*t35 + t23*t84 + t35*t91),
        t64*t95 + t94*where(t9 > 0.0, t5*t96 - t56*t88 + t67*t90 - t96, t12*t97 - t59*t91 + t67*t93 - t97),
        w*t87**2 + t38*(t98*t100 + t103*t104 + M*where(t9 > 0.0, -t30*t98 - 2*t82*t88 - t104*t107 - t105*t106, t34*t105 + 2*t84*t91 + t98*t108 + t104*t109)),
        t22*t116,
        t38*t114 + t39*t116,
        t65*t116 + t94*where(t9 > 0.0, t1*t12*t14*t29*t111*B2 + t2*t5*t12*t14*t29*t111*B2 - t2*t118 - t18*t31*t117, t1*t5*t12*t18*t33*t111*B2 - t1*t119 + t2*t5*t18*t33*t111*B2 - t14*t35*t117),
        w*t64*t116 + t94*where(t9 > 0.0, -t5*t120 - t18*t120 + t67*t118 + t120, t5*t12*t18*t33*t52*t111*B1*B2 + t5*t14*t18*t33*t52*t111*B1*B2 - t59*t117 - t67*t119),
        t95*t116 + t124*(-t8*t103 - t81 - t100*t121 + C2*M*where(t9 > 0.0, t7*t12*t14*t18*t29*t111*B2 + t12*t14*t29*t80*t111*B2 + t12*t14*t29*t111 - t18*t82*t117 - t106*t123 - t107*t122 - t112, t5*t7*t18*t33*t111*B2 + t5*t14*t18*t33*t80*t111*B2 + t5*t18*t33*t111 - t8*t14*t34*t111 - t108*t122 - t109*t123 - t113)),
        w*t115**2*t125 + t38*t125*(t100*t126 - t103*t126 + t110 + C2**2*M*where(t9 > 0.0, 2*t18*t128 + t83*t129 - t106*t130 + t107*t130 - t127*B2 - t128, -2*t14*t132 + t85*t129 + t108*t130 - t109*t130 - t131*B2 + t132)),
        w*t19,
        t18*t39,
        t18*t65,
        w*t18*t64,
        -t14*t38*t88 + t18*t95,
        w*t18*t111*t115 - t14*t18*t124*B2,
        w*t101,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, M: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes, D: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, M, B1, C1, B2, C2, D))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, M, D, the offset."""
    B1 = exp(at[0])
    log_C1 = at[1]
    B2 = exp(at[2])
    log_C2 = at[3]
    for i in range(n):
        log_x = points[n + i]
        t0 = -log_x
        t1 = B1*(-t0 - log_C1)
        t2 = logistic_pair(t1)
        t3 = t2[1]
        t4 = B2*(t0 + log_C2)
        t5 = t1 + t4
        t6 = t2[0]
        t7 = logistic_pair(t4)
        t8 = t7[0]
        t9 = expm1(-t5)
        t10 = t7[1]
        t11 = expm1(t5)
        out[i] = t3
        out[n + i] = where(t5 > 0.0, -t6*t8*t9, t3*t10*t11)
        out[2*n + i] = t10
        out[3*n + i] = 0
        out[4*n + i] = t6
        out[5*n + i] = t8
        out[6*n + i] = t9
        out[7*n + i] = t11


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B1 = exp(at[0])
    log_C1 = at[1]
    B2 = exp(at[2])
    log_C2 = at[3]
    A = at[8]
    M = at[9]
    D = at[10]
    t63 = B1*M
    t67 = B1**2
    t68 = t67*A
    t69 = 2*t67
    t83 = B2*M
    t103 = B2**2
    t104 = t103*D
    t105 = 2*t103
    sum_0 = 0.0
    sum_1 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    sum_10 = 0.0
    sum_11 = 0.0
    sum_12 = 0.0
    sum_16 = 0.0
    sum_17 = 0.0
    sum_20 = 0.0
    sum_21 = 0.0
    sum_22 = 0.0
    sum_24 = 0.0
    sum_25 = 0.0
    sum_26 = 0.0
    sum_27 = 0.0
    for i in range(n):
        log_x = points[n + i]
        kept_0 = out[4*n + i]
        kept_1 = out[i]
        kept_2 = out[5*n + i]
        kept_3 = out[2*n + i]
        kept_4 = out[6*n + i]
        kept_5 = out[7*n + i]
        t0 = -log_x
        t1 = t0 + log_C1
        t2 = kept_0*kept_1
        t3 = t2*B1
        t4 = t3*A
        t5 = -t1
        t6 = t5*B1
        t7 = t0 + log_C2
        t8 = t7*B2
        t9 = t6 + t8
        t10 = kept_2*kept_4
        t11 = t2*t10
        t12 = exp(-t9)
        t13 = kept_0*kept_2
        t14 = t12*t13
        t15 = t1*t14
        t16 = kept_3*kept_5
        t17 = t2*t16
        t18 = exp(t9)
        t19 = kept_1*kept_3
        t20 = t18*t19
        t21 = t5*t20
        t22 = where(t9 > 0.0, -t5*t11 - t15, t1*t17 + t21)
        t23 = t22*B1
        t24 = t14*B1
        t25 = t20*B1
        t26 = where(t9 > 0.0, t3*t10 - t24, t3*t16 - t25)
        t27 = -t7
        t28 = kept_2*kept_3
        t29 = t28*B2
        t30 = t29*D
        t31 = kept_0*kept_4
        t32 = t28*t31
        t33 = kept_1*kept_5
        t34 = t28*t33
        t35 = where(t9 > 0.0, -t7*t32 - t14*t27, t7*t20 + t27*t34)
        t36 = t35*B2
        t37 = where(t9 > 0.0, t12*B2*kept_0*kept_2 - t29*t31, t18*B2*kept_1*kept_3 - t29*t33)
        t38 = t1*t3
        t39 = t27*t29
        t40 = t2*A
        t41 = t1**2
        t42 = kept_0**2
        t43 = t42*kept_1
        t44 = t43*B1
        t45 = t44*A
        t46 = kept_1**2
        t47 = t46*kept_0
        t48 = t6*t47
        t49 = t48*A
        t50 = t5**2
        t51 = t13*kept_4
        t52 = t46*t51
        t53 = t10*t43
        t54 = t1*t5
        t55 = t12*kept_2
        t56 = t2*t55
        t57 = 2*t54
        t58 = t19*kept_5
        t59 = t42*t58
        t60 = t16*t47
        t61 = t18*kept_3
        t62 = t2*t61
        t64 = -t14
        t65 = t2*t6
        t66 = -t20
        t70 = t2*t28
        t71 = t7*kept_4
        t72 = t5*t27
        t73 = t1*t7
        t74 = t12*kept_0
        t75 = t28*t74
        t76 = t27*kept_5
        t77 = t18*kept_1
        t78 = t28*t77
        t79 = t3*t28
        t80 = t3*t55
        t81 = t7*t75
        t82 = t27*t78
        t84 = t28*D
        t85 = t27**2
        t86 = kept_2**2
        t87 = t86*kept_3
        t88 = t87*B2
        t89 = t88*D
        t90 = kept_3**2
        t91 = t90*kept_2
        t92 = t8*t91
        t93 = t92*D
        t94 = t7**2
        t95 = t51*t90
        t96 = t31*t87
        t97 = t7*t27
        t98 = t58*t86
        t99 = t33*t91
        t100 = t2*t29
        t101 = t29*t74
        t102 = t3*t29
        slopes[i] = t1*t4 + t23*M
        slopes[n + i] = t4 + t26*M
        slopes[2*n + i] = t27*t30 + t36*M
        slopes[3*n + i] = -t30 + t37*M
        sum_0 += pull[i]*(t38)
        sum_1 += pull[i]*(t3)
        sum_4 += pull[i]*(t23)
        sum_5 += pull[i]*(t26)
        sum_6 += pull[i]*(t36)
        sum_7 += pull[i]*(t37)
        sum_10 += pull[i]*(t39)
        sum_11 += pull[i]*(-t29)
        sum_12 += pull[i]*(B1*(t1*t40 + t1*t49 + t22*M + t41*t45 + t63*where(t9 > 0.0, -t14*t41 - t50*t52 - t53*t54 - t56*t57, t20*t50 + t41*t59 + t54*t60 + t57*t62)))
        sum_16 += pull[i]*(B1*(t1*t45 + t40 + t49 + M*where(t9 > 0.0, t1*t10*t44 + t6*t52 + t11 - t15*B1 + t38*t55 - t55*t65 + t64, t1*t59*B1 - t6*t20 + t16*t48 + t17 - t38*t61 + t61*t65 + t66)))
        sum_17 += pull[i]*(t43*t68 - t47*t68 + M*where(t9 > 0.0, -t14*t67 - t52*t67 + t53*t67 + t56*t69, t20*t67 + t59*t67 - t60*t67 - t62*t69))
        sum_20 += pull[i]*(t63*B2*where(t9 > 0.0, -t5*t70*t71 - t15*t27 - t56*t72 - t73*t75, t1*t70*t76 + t7*t21 + t62*t73 + t72*t78))
        sum_21 += pull[i]*(t83*where(t9 > 0.0, -t24*t27 + t27*t80 + t71*t79 - t81*B1, t3*t7*t61 - t7*t25 + t76*t79 - t82*B1))
        sum_22 += pull[i]*(B2*(t27*t84 + t27*t93 + t35*M + t83*where(t9 > 0.0, -t14*t85 - 2*t27*t81 - t94*t95 - t96*t97, 2*t7*t82 + t20*t94 + t85*t98 + t97*t99) + t85*t89))
        sum_24 += pull[i]*(t63*where(t9 > 0.0, t1*t12*B2*kept_0*kept_2 - t1*t101 + t5*t12*B2*kept_0*kept_1*kept_2 - t5*t100*kept_4, t1*t18*B2*kept_0*kept_1*kept_3 - t1*t100*kept_5 + t5*t18*B2*kept_1*kept_3 - t5*t29*t77))
        sum_25 += pull[i]*(M*where(t9 > 0.0, t24*B2 - t80*B2 - t101*B1 + t102*kept_4, t18*B1*B2*kept_0*kept_1*kept_3 + t18*B1*B2*kept_1*kept_2*kept_3 - t25*B2 - t102*kept_5))
        sum_26 += pull[i]*(B2*(-t27*t89 - t84 - t93 + M*where(t9 > 0.0, t7*t12*B2*kept_0*kept_2*kept_3 - t8*t95 + t12*t27*B2*kept_0*kept_2 - t27*t31*t88 - t32 - t39*t74 - t64, t7*t18*B2*kept_1*kept_3 - t8*t78 + t18*t27*B2*kept_1*kept_2*kept_3 - t27*t98*B2 - t33*t92 - t34 - t66)))
        sum_27 += pull[i]*(t87*t104 - t91*t104 + M*where(t9 > 0.0, -t14*t103 + t75*t105 - t95*t103 + t96*t103, t20*t103 - t78*t105 + t98*t103 - t99*t103))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[7] = sum_7
    sums[8] = 0.0
    sums[9] = 0.0
    sums[10] = sum_10
    sums[11] = sum_11
    sums[12] = sum_12
    sums[16] = sum_16
    sums[17] = sum_17
    sums[20] = sum_20
    sums[21] = sum_21
    sums[22] = sum_22
    sums[24] = sum_24
    sums[25] = sum_25
    sums[26] = sum_26
    sums[27] = sum_27


def limit_0(x: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as C2 - C1 → 0: the curve a/(1 + x^B1/C1^B1) + b*(C1^B1*x^B2 - C1^B2*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2)) + c/(1 + C1^B2/x^B2), with a jump at x = 0."""
    t0 = log_dose(C1)
    t1 = log_dose(x)
    t2 = t0 - t1
    t3 = exp(t0*B1)*exp(t1*B2)
    t4 = exp(t0*B2)*exp(t1*B1)
    t5 = B1 + B2
    return (
        logistic_pair(-t2*B1)[1],
        (t3 - t4)*(1/(t3 + t4 + exp(t0*t5) + exp(t1*t5))),
        logistic_pair(t2*B2)[1],
        0,
    )


def limit_1(x: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as C1 → 0: the curve a/(1 + C2^B2/x^B2) + b/x^B1 + c*(1 - 1/(1 + C2^B2/x^B2)), with a jump at x = 0."""
    t0 = log_dose(x)
    t1 = logistic_pair(B2*(-t0 + log_dose(C2)))
    return (
        t1[1],
        exp(-t0*B1),
        t1[0],
        0,
    )


def limit_2(x: Lanes, B1: Lanes, C1: Lanes, B2: Lanes, C2: Lanes) -> Lanes:
    """The columns and the offset as C2 → ∞: the curve a/(1 + x^B1/C1^B1) + b*(1 - 1/(1 + x^B1/C1^B1)) + c*x^B2, with a jump at x = 0."""
    t0 = log_dose(x)
    t1 = logistic_pair(B1*(t0 - log_dose(C1)))
    return (
        t1[1],
        t1[0],
        exp(t0*B2),
        0,
    )


SPEC = Spec(
    name='bell-shaped',
    formula='M + (A - M)/(1 + (x/C1)^B1) + (D - M)/(1 + (C2/x)^B2)',
    inputs=('x',),
    description='two logistic phases, such as a rise and then a fall',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='M', domain='real', linear=True, dimension=(0.0, 1.0), meaning='plateau between the phases'),
        Parameter(name='B1', domain='positive', linear=False, dimension=(0.0, 0.0), meaning="first phase's slope"),
        Parameter(name='C1', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its EC50'),
        Parameter(name='B2', domain='positive', linear=False, dimension=(0.0, 0.0), meaning="second phase's slope"),
        Parameter(name='C2', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='its EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=4),
    input_domains=('nonnegative',),
    ordered=(('C1', 'C2'),),
    raised=('C1', 'C2'),
    limits=(
        Limit('C2 - C1', 0.0, 'the curve a/(1 + x^B1/C1^B1) + b*(C1^B1*x^B2 - C1^B2*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2)) + c/(1 + C1^B2/x^B2), with a jump at x = 0', 'a/(1 + x^B1/C1^B1) + b*(C1^B1*x^B2 - C1^B2*x^B1)/(C1^B1*x^B2 + C1^B2*x^B1 + C1^(B1 + B2) + x^(B1 + B2)) + c/(1 + C1^B2/x^B2)', limit_0),
        Limit('C1', 0.0, 'the curve a/(1 + C2^B2/x^B2) + b/x^B1 + c*(1 - 1/(1 + C2^B2/x^B2)), with a jump at x = 0', 'a/(1 + C2^B2/x^B2) + b/x^B1 + c*(1 - 1/(1 + C2^B2/x^B2))', limit_1),
        Limit('C2', float('inf'), 'the curve a/(1 + x^B1/C1^B1) + b*(1 - 1/(1 + x^B1/C1^B1)) + c*x^B2, with a jump at x = 0', 'a/(1 + x^B1/C1^B1) + b*(1 - 1/(1 + x^B1/C1^B1)) + c*x^B2', limit_2),
    ),
)
