# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""oral-2cpt: two compartments, dosed by mouth.

    C = central/V
    ddepot/dt = -ka*depot
    dcentral/dt = ka*depot - CL/V*central - Q*(central/V - peripheral/V2)
    dperipheral/dt = Q*(central/V - peripheral/V2)
"""

from halfmax.kernel.contract import JointSpec, Kernels, Parameter, Stream, Inequality, Symmetries, Symmetry, Dynamics, System
from halfmax.kernel.elementary import exp, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows
from halfmax.kernel.ode.path import close_path, follow, open_path, solver


def prepare_0(n: int, given: Rows, constants: Rows, out: Rows) -> None:
    """What does not change between two records."""
    CL = given[0]
    V = given[1]
    Q = given[2]
    V2 = given[3]
    ka = given[4]
    t0 = (1/V)
    t1 = t0*CL
    t2 = t0*Q
    t3 = t0**2
    constants[1] = ka
    constants[2] = t1 + t2
    constants[3] = Q*(1/V2)
    constants[4] = t2
    constants[5] = t1
    constants[6] = V*(t3*CL + t3*Q)


def rates_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """The rates of depot, central, peripheral, and of their sensitivities."""
    ka = constants[1]
    c1 = constants[2]
    c2 = constants[3]
    c3 = constants[4]
    c4 = constants[5]
    c5 = constants[6]
    depot = vector[0]
    central = vector[1]
    peripheral = vector[2]
    central_by_CL = vector[3]
    peripheral_by_CL = vector[4]
    central_by_V = vector[5]
    peripheral_by_V = vector[6]
    central_by_Q = vector[7]
    peripheral_by_Q = vector[8]
    central_by_V2 = vector[9]
    peripheral_by_V2 = vector[10]
    depot_by_ka = vector[11]
    central_by_ka = vector[12]
    peripheral_by_ka = vector[13]
    t0 = depot*ka
    t1 = c2*peripheral
    t2 = c3*central
    t3 = t1 - t2
    t4 = c2*peripheral_by_CL
    t5 = c2*peripheral_by_V
    t6 = c2*peripheral_by_Q
    t7 = t1 - c2*peripheral_by_V2
    t8 = t0 + depot_by_ka*ka
    t9 = c2*peripheral_by_ka
    out[0] = -t0
    out[1] = t0 + t1 - c1*central
    out[2] = -t3
    out[3] = t4 - c1*central_by_CL - c4*central
    out[4] = -t4 + c3*central_by_CL
    out[5] = t5 - c1*central_by_V + c5*central
    out[6] = -t2 - t5 + c3*central_by_V
    out[7] = t1 - t2 + t6 - c1*central_by_Q
    out[8] = -t3 - t6 + c3*central_by_Q
    out[9] = -t7 - c1*central_by_V2
    out[10] = t7 + c3*central_by_V2
    out[11] = -t8
    out[12] = t8 + t9 - c1*central_by_ka
    out[13] = -t9 + c3*central_by_ka


def jacobian_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """Each rate's derivative by each state."""
    ka = constants[1]
    c1 = constants[2]
    c2 = constants[3]
    c3 = constants[4]
    out[0] = -ka
    out[3] = ka
    out[4] = -c1
    out[5] = c2
    out[7] = c3
    out[8] = -c2


system_0 = solver(System(states=(0, 1, 2), first=(1, 1, 1, 1, 0), covariates=0, constants=6, prepare=prepare_0, rates=rates_0, jacobian=jacobian_0, linear=True, lagged=False, sourced=(), nonnegative=(), draining=(), accumulating=0), "system_0")


def mean_0(time: Lanes, last_record: Lanes, accuracy: Lanes, CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, ka: Lanes) -> Lanes:
    """The mean of stream 0."""
    path = open_path(system_0())
    path[19] = CL
    path[20] = V
    path[21] = Q
    path[22] = V2
    path[23] = ka
    path[24] = time
    path[25] = last_record
    path[26] = accuracy
    follow(system_0(), path)
    central = path[1]
    return central*(1/V)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[1]
    precision = at[5]
    t0 = (1/V)
    path = open_path(system_0())
    path[19] = at[0]
    path[20] = at[1]
    path[21] = at[2]
    path[22] = at[3]
    path[23] = at[4]
    sum_0 = 0.0
    for i in range(n):
        path[24] = points[i]
        path[25] = points[n + i]
        path[26] = points[2*n + i]
        follow(system_0(), path)
        y = points[3*n + i]
        w = points[4*n + i]
        central = path[1]
        central_by_CL = path[3]
        central_by_V = path[5]
        central_by_Q = path[7]
        central_by_V2 = path[9]
        central_by_ka = path[12]
        t1 = t0*central
        weight = w*precision
        by_CL = t0*central_by_CL
        t2 = weight*by_CL**2
        t3 = weight*by_CL
        by_V = t0*central_by_V - t1
        t4 = t3*by_V
        t5 = weight*by_V**2
        by_Q = t0*central_by_Q
        t6 = t3*by_Q
        t7 = weight*by_V
        t8 = t7*by_Q
        t9 = weight*by_Q**2
        by_V2 = t0*central_by_V2
        t10 = t3*by_V2
        t11 = t7*by_V2
        t12 = weight*by_Q
        t13 = t12*by_V2
        t14 = weight*by_V2**2
        by_ka = t0*central_by_ka
        t15 = t3*by_ka
        t16 = t7*by_ka
        t17 = t12*by_ka
        t18 = weight*by_V2*by_ka
        t19 = weight*by_ka**2
        mu = t1
        residual = -mu + y
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_CL
        sums[2] += pull_*by_V
        sums[3] += pull_*by_Q
        sums[4] += pull_*by_V2
        sums[5] += pull_*by_ka
        sums[6] += t2
        sums[7] += t4
        sums[8] += t5
        sums[9] += t6
        sums[10] += t8
        sums[11] += t9
        sums[12] += t10
        sums[13] += t11
        sums[14] += t13
        sums[15] += t14
        sums[16] += t15
        sums[17] += t16
        sums[18] += t17
        sums[19] += t18
        sums[20] += t19
        sums[21] += t2
        sums[22] += t4
        sums[23] += t5
        sums[24] += t6
        sums[25] += t8
        sums[26] += t9
        sums[27] += t10
        sums[28] += t11
        sums[29] += t13
        sums[30] += t14
        sums[31] += t15
        sums[32] += t16
        sums[33] += t17
        sums[34] += t18
        sums[35] += t19
    close_path(path)
    sums[0] = sum_0


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[1]
    t0 = (1/V)
    path = open_path(system_0())
    path[19] = at[0]
    path[20] = at[1]
    path[21] = at[2]
    path[22] = at[3]
    path[23] = at[4]
    for i in range(n):
        path[24] = points[i]
        path[25] = points[n + i]
        path[26] = points[2*n + i]
        follow(system_0(), path)
        central = path[1]
        central_by_CL = path[3]
        central_by_V = path[5]
        central_by_Q = path[7]
        central_by_V2 = path[9]
        central_by_ka = path[12]
        t1 = t0*central
        out[i] = t1
        out[n + i] = t0*central_by_CL
        out[2*n + i] = t0*central_by_V - t1
        out[3*n + i] = t0*central_by_Q
        out[4*n + i] = t0*central_by_V2
        out[5*n + i] = t0*central_by_ka
        out[6*n + i] = 0
        out[7*n + i] = 0
        out[8*n + i] = 0
        out[9*n + i] = 0
        out[10*n + i] = 0
        out[11*n + i] = 0
        out[12*n + i] = 0
        out[13*n + i] = 0
        out[14*n + i] = 0
        out[15*n + i] = 0
        out[16*n + i] = 0
        out[17*n + i] = 0
        out[18*n + i] = 0
        out[19*n + i] = 0
        out[20*n + i] = 0
    close_path(path)


def order_0_margin(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, ka: Lanes) -> Lanes:
    """By how much the order holds, from -1 to 1."""
    t0 = CL*(1/V)
    return (-t0 + ka)*(1/(abs(t0) + abs(ka)))


def order_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of the offset."""
    log_CL = at[0]
    log_V = at[1]
    log_ka = at[4]
    for i in range(n):
        out[i] = -log_CL + log_V + log_ka


def order_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = -1
        slopes[n + i] = 1
        slopes[2*n + i] = 0
        slopes[3*n + i] = 0
        slopes[4*n + i] = 1
    sums[0] = 0.0
    sums[5] = 0.0
    sums[6] = 0.0
    sums[10] = 0.0
    sums[11] = 0.0
    sums[12] = 0.0
    sums[15] = 0.0
    sums[16] = 0.0
    sums[17] = 0.0
    sums[18] = 0.0
    sums[20] = 0.0
    sums[21] = 0.0
    sums[22] = 0.0
    sums[23] = 0.0
    sums[24] = 0.0


def image_0(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, ka: Lanes) -> Lanes:
    """The same curve: V → V*(CL/(2*V) + Q/(2*V2) + Q/(2*V) + sqrt(4*Q^2/(V*V2) + (CL/V + Q/V - Q/V2)^2)/2)/ka, Q → Q*(Q - V2*ka)*(CL/(2*V) + Q/(2*V2) + Q/(2*V) + sqrt(4*Q^2/(V*V2) + (CL/V + Q/V - Q/V2)^2)/2)/(ka*(Q - V2*(CL/(2*V) + Q/(2*V2) + Q/(2*V) + sqrt(4*Q^2/(V*V2) + (CL/V + Q/V - Q/V2)^2)/2))), V2 → V2*(Q - V2*ka)*(CL/(2*V) + Q/(2*V2) + Q/(2*V) + sqrt(4*Q^2/(V*V2) + (CL/V + Q/V - Q/V2)^2)/2)/(ka*(Q - V2*(CL/(2*V) + Q/(2*V2) + Q/(2*V) + sqrt(4*Q^2/(V*V2) + (CL/V + Q/V - Q/V2)^2)/2))), ka → CL/(2*V) + Q/(2*V2) + Q/(2*V) + sqrt(4*Q^2/(V*V2) + (CL/V + Q/V - Q/V2)^2)/2."""
    t0 = (1/V)
    t1 = t0*CL
    t2 = t0*Q
    t3 = (1/V2)
    t4 = t3*Q
    t5 = t1 + t2 + t4
    t6 = t1*t4
    t7 = sqrt(t5**2 - 4*t6)
    t8 = t1/2 + t2/2 + t4/2 + t7/2
    t9 = (1/ka)
    t10 = t8*t9
    t11 = 2*(1/(-t5 + t7))
    t12 = t8*V2
    t13 = t1*t11
    t14 = t13*Q
    t15 = (Q - V2*ka)*(1/(Q + where(t5 > 0.0, -t12, t14)))
    t16 = t9*t15
    return (
        CL,
        where(t5 > 0.0, t10*V, -t4*t9*t11*CL),
        where(t5 > 0.0, t10*t15*Q, -t3*t13*t16*Q**2),
        where(t5 > 0.0, t12*t16, -t14*t16),
        where(t5 > 0.0, t8, -t6*t11),
    )


def wall_0_margin(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, ka: Lanes) -> Lanes:
    """By how much the order holds, from -1 to 1."""
    t0 = (1/V)
    t1 = (1/V2)
    t2 = t1*Q
    t3 = t0*CL
    t4 = t0*Q
    t5 = t3 + t4
    t6 = t2/2 + t3/2 + t4/2
    t7 = t2 + t5
    t8 = t2*t3
    t9 = sqrt(t7**2 - 4*t8)
    return (-t6 + ka - sqrt(4*t0*t1*Q**2 + (-t2 + t5)**2)/2)*(1/(abs(ka) + abs(where(t7 > 0.0, t6 + t9/2, -2*t8*(1/(-t7 + t9))))))


def wall_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of the offset."""
    CL = exp(at[0])
    V = exp(at[1])
    Q = exp(at[2])
    V2 = exp(at[3])
    ka = exp(at[4])
    t0 = (1/V)
    t1 = t0*CL
    t2 = t0*Q
    t3 = Q*(1/V2)
    t4 = t1 + t2 + t3
    t5 = t1*t3
    t6 = sqrt(t4**2 - 4*t5)
    for i in range(n):
        out[i] = ka - where(t4 > 0.0, t1/2 + t2/2 + t3/2 + t6/2, -2*t5*(1/(-t4 + t6)))


def wall_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    CL = exp(at[0])
    V = exp(at[1])
    Q = exp(at[2])
    V2 = exp(at[3])
    ka = exp(at[4])
    t0 = (1/V)
    t1 = t0*CL
    t2 = t0*Q
    t3 = (1/V2)
    t4 = t3*Q
    t5 = t1 + t2 + t4
    t6 = t0/2
    t7 = 2*t3
    t8 = t2*t7
    t9 = -t0*t5 + t8
    t10 = -t9
    t11 = 4*t1
    t12 = -t4*t11 + t5**2
    t13 = (1/t12)
    t14 = sqrt(t13)
    t15 = t10*t14
    t16 = (1/(-t5 + sqrt(t12)))
    t17 = t16**2
    t18 = t0 - t15
    t19 = t17*t18
    t20 = 2*t4
    t21 = t1*t20
    t22 = where(t5 > 0.0, t6 + t15/2, -t8*t16 - t19*t21)
    t23 = t0**2
    t24 = t23*CL
    t25 = t23*Q
    t26 = 2*t24
    t27 = 2*t25 + t26
    t28 = -t27
    t29 = t5/2
    t30 = t4*t26 + t28*t29
    t31 = t14*t30
    t32 = t24 + t25
    t33 = -t31 - t32
    t34 = t17*t21
    t35 = where(t5 > 0.0, t14*t30/2 - t24/2 - t25/2, 2*t3*t16*t23*CL*Q - t33*t34)
    t36 = t1*t7
    t37 = 2*t0
    t38 = t7 + t37
    t39 = -t5*t38/2 + t36
    t40 = -t39
    t41 = t14*t40
    t42 = t0 + t3
    t43 = -t41 + t42
    t44 = t17*t43
    t45 = where(t5 > 0.0, t3/2 + t6 + t41/2, -t16*t36 - t21*t44)
    t46 = t3**2
    t47 = t46*Q
    t48 = 2*t47
    t49 = t1*t48 - t5*t47
    t50 = t14*t49
    t51 = -t47 - t50
    t52 = where(t5 > 0.0, t14*t49/2 - t47/2, 2*t0*t16*t46*CL*Q - t34*t51)
    t53 = t14*t23
    t54 = sqrt(t13)**3
    t55 = t9*t54
    t56 = t10*t55
    t57 = t16**3*t21
    t58 = t57*(2*t0 - 2*t15)
    t59 = -t23/2
    t60 = -t5*t23
    t61 = t14*(t6*t28 + t20*t23 + t60)
    t62 = t30*t55
    t63 = t8*t17
    t64 = t0**3
    t65 = t64*CL
    t66 = t64*Q
    t67 = 4*t65
    t68 = t4*t67
    t69 = -t32
    t70 = t69/2
    t71 = t14*(t28*t70 + t29*(4*t66 + t67) - t68)
    t72 = -t30*t54
    t73 = t30*t72
    t74 = t57*(-t27 - 2*t31)
    t75 = t3*t37
    t76 = t14*(t6*t38 - t75)
    t77 = t40*t55
    t78 = t14*(t7*t24 + t38*t70 + t60)
    t79 = t40*t72
    t80 = t17*t36
    t81 = t14*t38*t42
    t82 = t39*t54
    t83 = t40*t82
    t84 = t57*(t38 - 2*t41)
    t85 = t46/2
    t86 = t2*t14
    t87 = t49*t55
    t88 = t26*t47
    t89 = t14*(-t47*t69 - t88)
    t90 = t49*t72
    t91 = t14*(2*t0*t46*CL - t5*t46 - t42*t47)
    t92 = t49*t82
    t93 = t3**3
    t94 = t93*Q
    t95 = t11*t94
    t96 = t14*(t3**4*Q**2 + 2*t5*t94 - t95)
    t97 = -t49**2*t54
    sum_0 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_10 = 0.0
    sum_11 = 0.0
    sum_12 = 0.0
    sum_15 = 0.0
    sum_16 = 0.0
    sum_17 = 0.0
    sum_18 = 0.0
    sum_24 = 0.0
    for i in range(n):
        slopes[i] = -t22*CL
        slopes[n + i] = -t35*V
        slopes[2*n + i] = -t45*Q
        slopes[3*n + i] = -t52*V2
        slopes[4*n + i] = ka
        sum_0 += pull[i]*(CL*(-t22 - CL*where(t5 > 0.0, t53/2 + t56/2, -4*t2*t3*t19 - t18*t58 - t34*(-t53 - t56))))
        sum_5 += pull[i]*(-CL*V*where(t5 > 0.0, t59 + t61/2 + t62/2, 2*t3*t16*t23*Q + 2*t3*t17*t18*t23*CL*Q - t33*t58 - t33*t63 - t34*(-t23 - t61 - t62)))
        sum_6 += pull[i]*(V*(-t35 - V*where(t5 > 0.0, t65 + t66 + t71/2 + t73/2, 4*t3*t17*t23*t33*CL*Q - t16*t68 - t33*t74 - t34*(2*t65 + 2*t66 - t71 - t73))))
        sum_10 += pull[i]*(-CL*Q*where(t5 > 0.0, t76/2 + t77/2, -t16*t75 - t19*t36 - t34*(-t76 - t77) - t43*t58 - t43*t63))
        sum_11 += pull[i]*(-Q*V*where(t5 > 0.0, t59 + t78/2 + t79/2, 2*t3*t16*t23*CL + 2*t3*t17*t23*t43*CL*Q - t33*t80 - t34*(-t23 - t78 - t79) - t43*t74))
        sum_12 += pull[i]*(Q*(-t45 - Q*where(t5 > 0.0, t81/4 + t83/2, -t3*t11*t44 - t34*(-t81/2 - t83) - t43*t84)))
        sum_15 += pull[i]*(-CL*V2*where(t5 > 0.0, t85*t86 + t87/2, 2*t0*t16*t46*Q + 2*t0*t17*t18*t46*CL*Q - t34*(-t46*t86 - t87) - t51*t58 - t51*t63))
        sum_16 += pull[i]*(-V*V2*where(t5 > 0.0, t89/2 + t90/2, 2*t0*t17*t33*t46*CL*Q + 2*t3*t17*t23*t51*CL*Q - t16*t88 - t34*(-t89 - t90) - t51*t74))
        sum_17 += pull[i]*(-Q*V2*where(t5 > 0.0, -t85 + t91/2 + t92/2, 2*t0*t16*t46*CL + 2*t0*t17*t43*t46*CL*Q - t34*(-t46 - t91 - t92) - t51*t80 - t51*t84))
        sum_18 += pull[i]*(V2*(-t52 - V2*where(t5 > 0.0, t94 + t96/2 + t97/2, 4*t0*t17*t46*t51*CL*Q - t16*t95 - t34*(2*t93*Q - t96 - t97) - t51*t57*(-t48 - 2*t50))))
        sum_24 += pull[i]*(ka)
    sums[0] = sum_0
    sums[5] = sum_5
    sums[6] = sum_6
    sums[10] = sum_10
    sums[11] = sum_11
    sums[12] = sum_12
    sums[15] = sum_15
    sums[16] = sum_16
    sums[17] = sum_17
    sums[18] = sum_18
    sums[20] = 0.0
    sums[21] = 0.0
    sums[22] = 0.0
    sums[23] = 0.0
    sums[24] = sum_24


def oddity(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, ka: Lanes) -> Lanes:
    """The conventions that it breaks."""
    t0 = (1/V)
    t1 = t0*CL
    t2 = t0*Q
    t3 = (1/V2)
    t4 = t3*Q
    return 32768*where(t1/2 + t2/2 + t4/2 - ka + sqrt(4*t0*t3*Q**2 + (t1 + t2 - t4)**2)/2 > 0.0, 1.0, 0.0)


SPEC = JointSpec(
    name='oral-2cpt',
    description='two compartments, dosed by mouth',
    inputs=('time',),
    input_domains=('real',),
    ordered=(),
    parameters=(
        Parameter(name='CL', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance, over the fraction absorbed'),
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='central volume, over the fraction absorbed'),
        Parameter(name='Q', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance to the peripheral compartment'),
        Parameter(name='V2', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='peripheral volume'),
        Parameter(name='ka', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0), meaning='absorption rate'),
    ),
    streams=(
        Stream('C', 'central/V', ('CL', 'V', 'Q', 'V2', 'ka'), ('time',), (), mean_0, sums_0, derivatives_0),
    ),
    inequalities=(
        Inequality('CL/V', 'ka', order_0_margin, Kernels(order_0_columns, order_0_derivatives, kept=0)),
    ),
    symmetries=Symmetries((
        Symmetry(image_0, ('V', 'Q', 'V2', 'ka'), Inequality('CL/(2*V) + Q/(2*V2) + Q/(2*V) + sqrt(4*Q^2/(V*V2) + (CL/V + Q/V - Q/V2)^2)/2', 'ka', wall_0_margin, Kernels(wall_0_columns, wall_0_derivatives, kept=0)), closed=False, relabels=False),
    ), {}, oddity),
    dynamics=Dynamics(states=('depot', 'central', 'peripheral'), equations='ddepot/dt = -ka*depot; dcentral/dt = ka*depot - CL/V*central - Q*(central/V - peripheral/V2); dperipheral/dt = Q*(central/V - peripheral/V2)', takes_doses=True, at_rest=True, modified=(), factors=(1.0, 1.0, 1.0, 1.0, 1.0), lags=()),
)
PER_SUBJECT: tuple[str, ...] = ('CL', 'V', 'Q', 'V2', 'ka')
