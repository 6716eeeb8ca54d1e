# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""oral-3cpt: three compartments, dosed by mouth.

    C = central/V
    ddepot/dt = -ka*depot
    dcentral/dt = ka*depot - CL/V*central - Q*(central/V - peripheral/V2) - Q3*(central/V - deep/V3)
    dperipheral/dt = Q*(central/V - peripheral/V2)
    ddeep/dt = Q3*(central/V - deep/V3)
"""

from halfmax.kernel.contract import JointSpec, Kernels, Parameter, Stream, Inequality, Symmetries, Symmetry, Dynamics, System
from halfmax.kernel.elementary import atan, cos, exp, log_dose, sin, sqrt, where
from halfmax.kernel.lanes import Lanes, Rows
from halfmax.kernel.ode.path import close_path, follow, open_path, solver


def prepare_0(n: int, given: Rows, constants: Rows, out: Rows) -> None:
    """What does not change between two records."""
    CL = given[0]
    V = given[1]
    Q = given[2]
    V2 = given[3]
    Q3 = given[4]
    V3 = given[5]
    ka = given[6]
    t0 = (1/V)
    t1 = t0*CL
    t2 = t0*Q
    t3 = t0*Q3
    t4 = t0**2
    constants[1] = ka
    constants[2] = t1 + t2 + t3
    constants[3] = Q*(1/V2)
    constants[4] = Q3*(1/V3)
    constants[5] = t2
    constants[6] = t3
    constants[7] = t1
    constants[8] = V*(t4*CL + t4*Q + t4*Q3)


def rates_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """The rates of depot, central, peripheral, deep, and of their sensitivities."""
    ka = constants[1]
    c1 = constants[2]
    c2 = constants[3]
    c3 = constants[4]
    c4 = constants[5]
    c5 = constants[6]
    c6 = constants[7]
    c7 = constants[8]
    depot = vector[0]
    central = vector[1]
    peripheral = vector[2]
    deep = vector[3]
    central_by_CL = vector[4]
    peripheral_by_CL = vector[5]
    deep_by_CL = vector[6]
    central_by_V = vector[7]
    peripheral_by_V = vector[8]
    deep_by_V = vector[9]
    central_by_Q = vector[10]
    peripheral_by_Q = vector[11]
    deep_by_Q = vector[12]
    central_by_V2 = vector[13]
    peripheral_by_V2 = vector[14]
    deep_by_V2 = vector[15]
    central_by_Q3 = vector[16]
    peripheral_by_Q3 = vector[17]
    deep_by_Q3 = vector[18]
    central_by_V3 = vector[19]
    peripheral_by_V3 = vector[20]
    deep_by_V3 = vector[21]
    depot_by_ka = vector[22]
    central_by_ka = vector[23]
    peripheral_by_ka = vector[24]
    deep_by_ka = vector[25]
    t0 = depot*ka
    t1 = c2*peripheral
    t2 = c3*deep
    t3 = c4*central
    t4 = t1 - t3
    t5 = c5*central
    t6 = t2 - t5
    t7 = c2*peripheral_by_CL
    t8 = c3*deep_by_CL
    t9 = c2*peripheral_by_V
    t10 = c3*deep_by_V
    t11 = c3*deep_by_Q
    t12 = t4 + c2*peripheral_by_Q
    t13 = c3*deep_by_V2
    t14 = t1 - c2*peripheral_by_V2
    t15 = c2*peripheral_by_Q3
    t16 = t6 + c3*deep_by_Q3
    t17 = c2*peripheral_by_V3
    t18 = t2 - c3*deep_by_V3
    t19 = t0 + depot_by_ka*ka
    t20 = c2*peripheral_by_ka
    t21 = c3*deep_by_ka
    out[0] = -t0
    out[1] = t0 + t1 + t2 - c1*central
    out[2] = -t4
    out[3] = -t6
    out[4] = t7 + t8 - c1*central_by_CL - c6*central
    out[5] = -t7 + c4*central_by_CL
    out[6] = -t8 + c5*central_by_CL
    out[7] = t9 + t10 - c1*central_by_V + c7*central
    out[8] = -t3 - t9 + c4*central_by_V
    out[9] = -t5 - t10 + c5*central_by_V
    out[10] = t11 + t12 - c1*central_by_Q
    out[11] = -t12 + c4*central_by_Q
    out[12] = -t11 + c5*central_by_Q
    out[13] = t13 - t14 - c1*central_by_V2
    out[14] = t14 + c4*central_by_V2
    out[15] = -t13 + c5*central_by_V2
    out[16] = t15 + t16 - c1*central_by_Q3
    out[17] = -t15 + c4*central_by_Q3
    out[18] = -t16 + c5*central_by_Q3
    out[19] = t17 - t18 - c1*central_by_V3
    out[20] = -t17 + c4*central_by_V3
    out[21] = t18 + c5*central_by_V3
    out[22] = -t19
    out[23] = t19 + t20 + t21 - c1*central_by_ka
    out[24] = -t20 + c4*central_by_ka
    out[25] = -t21 + c5*central_by_ka


def jacobian_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """Each rate's derivative by each state."""
    ka = constants[1]
    c1 = constants[2]
    c2 = constants[3]
    c3 = constants[4]
    c4 = constants[5]
    c5 = constants[6]
    out[0] = -ka
    out[4] = ka
    out[5] = -c1
    out[6] = c2
    out[7] = c3
    out[9] = c4
    out[10] = -c2
    out[13] = c5
    out[15] = -c3


system_0 = solver(System(states=(0, 1, 2, 3), first=(1, 1, 1, 1, 1, 1, 0), covariates=0, constants=8, prepare=prepare_0, rates=rates_0, jacobian=jacobian_0, linear=True, lagged=False, sourced=(), nonnegative=(), draining=(), accumulating=0), "system_0")


def mean_0(time: Lanes, last_record: Lanes, accuracy: Lanes, CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes, ka: Lanes) -> Lanes:
    """The mean of stream 0."""
    path = open_path(system_0())
    path[33] = CL
    path[34] = V
    path[35] = Q
    path[36] = V2
    path[37] = Q3
    path[38] = V3
    path[39] = ka
    path[40] = time
    path[41] = last_record
    path[42] = accuracy
    follow(system_0(), path)
    central = path[1]
    return central*(1/V)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[1]
    precision = at[7]
    t0 = (1/V)
    path = open_path(system_0())
    path[33] = at[0]
    path[34] = at[1]
    path[35] = at[2]
    path[36] = at[3]
    path[37] = at[4]
    path[38] = at[5]
    path[39] = at[6]
    sum_0 = 0.0
    for i in range(n):
        path[40] = points[i]
        path[41] = points[n + i]
        path[42] = points[2*n + i]
        follow(system_0(), path)
        y = points[3*n + i]
        w = points[4*n + i]
        central = path[1]
        central_by_CL = path[4]
        central_by_V = path[7]
        central_by_Q = path[10]
        central_by_V2 = path[13]
        central_by_Q3 = path[16]
        central_by_V3 = path[19]
        central_by_ka = path[23]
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
        by_Q3 = t0*central_by_Q3
        t15 = t3*by_Q3
        t16 = t7*by_Q3
        t17 = t12*by_Q3
        t18 = weight*by_V2
        t19 = t18*by_Q3
        t20 = weight*by_Q3**2
        by_V3 = t0*central_by_V3
        t21 = t3*by_V3
        t22 = t7*by_V3
        t23 = t12*by_V3
        t24 = t18*by_V3
        t25 = weight*by_Q3
        t26 = t25*by_V3
        t27 = weight*by_V3**2
        by_ka = t0*central_by_ka
        t28 = t3*by_ka
        t29 = t7*by_ka
        t30 = t12*by_ka
        t31 = t18*by_ka
        t32 = t25*by_ka
        t33 = weight*by_V3*by_ka
        t34 = weight*by_ka**2
        mu = t1
        residual = -mu + y
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_CL
        sums[2] += pull_*by_V
        sums[3] += pull_*by_Q
        sums[4] += pull_*by_V2
        sums[5] += pull_*by_Q3
        sums[6] += pull_*by_V3
        sums[7] += pull_*by_ka
        sums[8] += t2
        sums[9] += t4
        sums[10] += t5
        sums[11] += t6
        sums[12] += t8
        sums[13] += t9
        sums[14] += t10
        sums[15] += t11
        sums[16] += t13
        sums[17] += t14
        sums[18] += t15
        sums[19] += t16
        sums[20] += t17
        sums[21] += t19
        sums[22] += t20
        sums[23] += t21
        sums[24] += t22
        sums[25] += t23
        sums[26] += t24
        sums[27] += t26
        sums[28] += t27
        sums[29] += t28
        sums[30] += t29
        sums[31] += t30
        sums[32] += t31
        sums[33] += t32
        sums[34] += t33
        sums[35] += t34
        sums[36] += t2
        sums[37] += t4
        sums[38] += t5
        sums[39] += t6
        sums[40] += t8
        sums[41] += t9
        sums[42] += t10
        sums[43] += t11
        sums[44] += t13
        sums[45] += t14
        sums[46] += t15
        sums[47] += t16
        sums[48] += t17
        sums[49] += t19
        sums[50] += t20
        sums[51] += t21
        sums[52] += t22
        sums[53] += t23
        sums[54] += t24
        sums[55] += t26
        sums[56] += t27
        sums[57] += t28
        sums[58] += t29
        sums[59] += t30
        sums[60] += t31
        sums[61] += t32
        sums[62] += t33
        sums[63] += t34
    close_path(path)
    sums[0] = sum_0


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[1]
    t0 = (1/V)
    path = open_path(system_0())
    path[33] = at[0]
    path[34] = at[1]
    path[35] = at[2]
    path[36] = at[3]
    path[37] = at[4]
    path[38] = at[5]
    path[39] = at[6]
    for i in range(n):
        path[40] = points[i]
        path[41] = points[n + i]
        path[42] = points[2*n + i]
        follow(system_0(), path)
        central = path[1]
        central_by_CL = path[4]
        central_by_V = path[7]
        central_by_Q = path[10]
        central_by_V2 = path[13]
        central_by_Q3 = path[16]
        central_by_V3 = path[19]
        central_by_ka = path[23]
        t1 = t0*central
        out[i] = t1
        out[n + i] = t0*central_by_CL
        out[2*n + i] = t0*central_by_V - t1
        out[3*n + i] = t0*central_by_Q
        out[4*n + i] = t0*central_by_V2
        out[5*n + i] = t0*central_by_Q3
        out[6*n + i] = t0*central_by_V3
        out[7*n + i] = t0*central_by_ka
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
        out[21*n + i] = 0
        out[22*n + i] = 0
        out[23*n + i] = 0
        out[24*n + i] = 0
        out[25*n + i] = 0
        out[26*n + i] = 0
        out[27*n + i] = 0
        out[28*n + i] = 0
        out[29*n + i] = 0
        out[30*n + i] = 0
        out[31*n + i] = 0
        out[32*n + i] = 0
        out[33*n + i] = 0
        out[34*n + i] = 0
        out[35*n + i] = 0
    close_path(path)


def order_0_margin(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes, ka: Lanes) -> Lanes:
    """By how much the order holds, from -1 to 1."""
    t0 = CL*(1/V)
    return (-t0 + ka)*(1/(abs(t0) + abs(ka)))


def order_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of the offset."""
    log_CL = at[0]
    log_V = at[1]
    log_ka = at[6]
    for i in range(n):
        out[i] = -log_CL + log_V + log_ka


def order_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = -1
        slopes[n + i] = 1
        slopes[2*n + i] = 0
        slopes[3*n + i] = 0
        slopes[4*n + i] = 0
        slopes[5*n + i] = 0
        slopes[6*n + i] = 1
    sums[0] = 0.0
    sums[7] = 0.0
    sums[8] = 0.0
    sums[14] = 0.0
    sums[15] = 0.0
    sums[16] = 0.0
    sums[21] = 0.0
    sums[22] = 0.0
    sums[23] = 0.0
    sums[24] = 0.0
    sums[28] = 0.0
    sums[29] = 0.0
    sums[30] = 0.0
    sums[31] = 0.0
    sums[32] = 0.0
    sums[35] = 0.0
    sums[36] = 0.0
    sums[37] = 0.0
    sums[38] = 0.0
    sums[39] = 0.0
    sums[40] = 0.0
    sums[42] = 0.0
    sums[43] = 0.0
    sums[44] = 0.0
    sums[45] = 0.0
    sums[46] = 0.0
    sums[47] = 0.0
    sums[48] = 0.0


def image_0(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes, ka: Lanes) -> Lanes:
    """The same curve, with other values of V, Q, V2, Q3, V3, ka."""
    t0 = (1/V)
    t1 = t0*CL
    t2 = (1/V2)
    t3 = t2*Q
    t4 = Q3*(1/V3)
    t5 = t0*Q
    t6 = t1*t3 + t1*t4 + t2*t5*Q3 + t3*t4 + t4*t5
    t7 = (1/CL)
    t8 = (1/Q)
    t9 = (1/Q3)
    t10 = t7*t8*t9*V*V2*V3
    t11 = t10/3
    t12 = t0*Q3 + t1 + t3 + t4 + t5
    t13 = t7**2*t8**2*t9**2*V**2*V2**2*V3**2
    t14 = t6**2*t13/9 - t11*t12
    t15 = (t6**3*t7**3*t8**3*t9**3*V**3*V2**3*V3**3/27 - t6*t12*t13/6 + t10/2)*exp(-3*log_dose(t14)/2)
    t16 = (1/(t6*t11 - 2*sqrt(t14)*cos(2*atan(sqrt((1/(t15 + 1))*abs(1 - t15)))/3 + 1.0471975511965979)))
    t17 = (1/ka)
    t18 = t16*t17
    t19 = t16*V2
    t20 = (Q - V2*ka)*(1/(-t19 + Q))
    t21 = t16*V3
    t22 = (Q3 - V3*ka)*(1/(-t21 + Q3))
    return (
        CL,
        t18*V,
        t18*t20*Q,
        t17*t19*t20,
        t18*t22*Q3,
        t17*t21*t22,
        t16,
    )


def wall_0_margin(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes, ka: Lanes) -> Lanes:
    """By how much the order holds, from -1 to 1."""
    t0 = (1/V)
    t1 = t0*CL
    t2 = (1/V2)
    t3 = t2*Q
    t4 = Q3*(1/V3)
    t5 = t0*Q
    t6 = t1*t3 + t1*t4 + t2*t5*Q3 + t3*t4 + t4*t5
    t7 = (1/CL)
    t8 = (1/Q)
    t9 = (1/Q3)
    t10 = t7*t8*t9*V*V2*V3
    t11 = t10/3
    t12 = t0*Q3 + t1 + t3 + t4 + t5
    t13 = t7**2*t8**2*t9**2*V**2*V2**2*V3**2
    t14 = t6**2*t13/9 - t11*t12
    t15 = (t6**3*t7**3*t8**3*t9**3*V**3*V2**3*V3**3/27 - t6*t12*t13/6 + t10/2)*exp(-3*log_dose(t14)/2)
    t16 = (1/(t6*t11 - 2*sqrt(t14)*cos(2*atan(sqrt((1/(t15 + 1))*abs(1 - t15)))/3 + 1.0471975511965979)))
    return (-t16 + ka)*(1/(abs(t16) + abs(ka)))


def image_1(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes, ka: Lanes) -> Lanes:
    """The same curve, with other values of V, Q, V2, Q3, V3, ka."""
    t0 = (1/V)
    t1 = t0*CL
    t2 = (1/V2)
    t3 = t2*Q
    t4 = Q3*(1/V3)
    t5 = t0*Q
    t6 = t1*t3 + t1*t4 + t2*t5*Q3 + t3*t4 + t4*t5
    t7 = (1/CL)
    t8 = (1/Q)
    t9 = (1/Q3)
    t10 = t7*t8*t9*V*V2*V3
    t11 = t10/3
    t12 = t0*Q3 + t1 + t3 + t4 + t5
    t13 = t7**2*t8**2*t9**2*V**2*V2**2*V3**2
    t14 = t6**2*t13/9 - t11*t12
    t15 = (t6**3*t7**3*t8**3*t9**3*V**3*V2**3*V3**3/27 - t6*t12*t13/6 + t10/2)*exp(-3*log_dose(t14)/2)
    t16 = (1/(t6*t11 - 2*sqrt(t14)*sin(2*atan(sqrt((1/(t15 + 1))*abs(1 - t15)))/3 + 0.5235987755982989)))
    t17 = (1/ka)
    t18 = t16*t17
    t19 = t16*V2
    t20 = (Q - V2*ka)*(1/(-t19 + Q))
    t21 = t16*V3
    t22 = (Q3 - V3*ka)*(1/(-t21 + Q3))
    return (
        CL,
        t18*V,
        t18*t20*Q,
        t17*t19*t20,
        t18*t22*Q3,
        t17*t21*t22,
        t16,
    )


def wall_1_margin(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes, ka: Lanes) -> Lanes:
    """By how much the order holds, from -1 to 1."""
    t0 = (1/V)
    t1 = t0*CL
    t2 = (1/V2)
    t3 = t2*Q
    t4 = Q3*(1/V3)
    t5 = t0*Q
    t6 = t1*t3 + t1*t4 + t2*t5*Q3 + t3*t4 + t4*t5
    t7 = (1/CL)
    t8 = (1/Q)
    t9 = (1/Q3)
    t10 = t7*t8*t9*V*V2*V3
    t11 = t10/3
    t12 = t0*Q3 + t1 + t3 + t4 + t5
    t13 = t7**2*t8**2*t9**2*V**2*V2**2*V3**2
    t14 = t6**2*t13/9 - t11*t12
    t15 = (t6**3*t7**3*t8**3*t9**3*V**3*V2**3*V3**3/27 - t6*t12*t13/6 + t10/2)*exp(-3*log_dose(t14)/2)
    t16 = (1/(t6*t11 - 2*sqrt(t14)*sin(2*atan(sqrt((1/(t15 + 1))*abs(1 - t15)))/3 + 0.5235987755982989)))
    return (-t16 + ka)*(1/(abs(t16) + abs(ka)))


def image_2(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes, ka: Lanes) -> Lanes:
    """The same curve: Q → Q3, V2 → V3, Q3 → Q, V3 → V2."""
    return (
        CL,
        V,
        Q3,
        V3,
        Q,
        V2,
        ka,
    )


def wall_2_margin(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes, ka: Lanes) -> Lanes:
    """By how much the order holds, from -1 to 1."""
    return (Q - Q3)*(1/(abs(Q) + abs(Q3)))


def wall_2_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of the offset."""
    log_Q = at[2]
    log_Q3 = at[4]
    for i in range(n):
        out[i] = log_Q - log_Q3


def wall_2_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = 0
        slopes[n + i] = 0
        slopes[2*n + i] = 1
        slopes[3*n + i] = 0
        slopes[4*n + i] = -1
        slopes[5*n + i] = 0
        slopes[6*n + i] = 0
    sums[0] = 0.0
    sums[7] = 0.0
    sums[8] = 0.0
    sums[14] = 0.0
    sums[15] = 0.0
    sums[16] = 0.0
    sums[21] = 0.0
    sums[22] = 0.0
    sums[23] = 0.0
    sums[24] = 0.0
    sums[28] = 0.0
    sums[29] = 0.0
    sums[30] = 0.0
    sums[31] = 0.0
    sums[32] = 0.0
    sums[35] = 0.0
    sums[36] = 0.0
    sums[37] = 0.0
    sums[38] = 0.0
    sums[39] = 0.0
    sums[40] = 0.0
    sums[42] = 0.0
    sums[43] = 0.0
    sums[44] = 0.0
    sums[45] = 0.0
    sums[46] = 0.0
    sums[47] = 0.0
    sums[48] = 0.0


def oddity(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes, ka: Lanes) -> Lanes:
    """The conventions that it breaks."""
    t0 = (1/V)
    t1 = t0*CL
    t2 = (1/V2)
    t3 = t2*Q
    t4 = Q3*(1/V3)
    t5 = t0*Q
    t6 = t1*t3 + t1*t4 + t2*t5*Q3 + t3*t4 + t4*t5
    t7 = (1/CL)
    t8 = (1/Q)
    t9 = (1/Q3)
    t10 = t7*t8*t9*V*V2*V3
    t11 = t10/3
    t12 = t6*t11
    t13 = t0*Q3 + t1 + t3 + t4 + t5
    t14 = t7**2*t8**2*t9**2*V**2*V2**2*V3**2
    t15 = t6**2*t14/9 - t11*t13
    t16 = (t6**3*t7**3*t8**3*t9**3*V**3*V2**3*V3**3/27 - t6*t13*t14/6 + t10/2)*exp(-3*log_dose(t15)/2)
    t17 = 2*atan(sqrt((1/(t16 + 1))*abs(1 - t16)))/3
    t18 = 2*sqrt(t15)
    return where(-Q + Q3 > 0.0, 1.0, 0.0) + 32768*where(-ka + (1/(t12 - t18*sin(t17 + 0.5235987755982989))) > 0.0, 1.0, 0.0) + 32768*where(-ka + (1/(t12 - t18*cos(t17 + 1.0471975511965979))) > 0.0, 1.0, 0.0)


SPEC = JointSpec(
    name='oral-3cpt',
    description='three compartments, dosed by mouth',
    inputs=('time',),
    input_domains=('real',),
    ordered=(),
    parameters=(
        Parameter(name='CL', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance, over the fraction absorbed'),
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='central volume, over the fraction absorbed'),
        Parameter(name='Q', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance to the peripheral compartment'),
        Parameter(name='V2', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='peripheral volume'),
        Parameter(name='Q3', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance to the third compartment'),
        Parameter(name='V3', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='its volume'),
        Parameter(name='ka', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0), meaning='absorption rate'),
    ),
    streams=(
        Stream('C', 'central/V', ('CL', 'V', 'Q', 'V2', 'Q3', 'V3', 'ka'), ('time',), (), mean_0, sums_0, derivatives_0),
    ),
    inequalities=(
        Inequality('CL/V', 'ka', order_0_margin, Kernels(order_0_columns, order_0_derivatives, kept=0)),
    ),
    symmetries=Symmetries((
        Symmetry(image_0, ('V', 'Q', 'V2', 'Q3', 'V3', 'ka'), Inequality('1/(V*V2*V3*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))/(3*CL*Q*Q3) - 2*sqrt(V^2*V2^2*V3^2*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^2/(9*CL^2*Q^2*Q3^2) - V*V2*V3*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)/(3*CL*Q*Q3))*cos(pi/3 + 2*atan(sqrt(abs(1 - (V*V2*V3/(2*CL*Q*Q3) + V^3*V2^3*V3^3*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^3/(27*CL^3*Q^3*Q3^3) - V^2*V2^2*V3^2*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))/(6*CL^2*Q^2*Q3^2))/(V^2*V2^2*V3^2*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^2/(9*CL^2*Q^2*Q3^2) - V*V2*V3*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)/(3*CL*Q*Q3))^(3/2))/(1 + (V*V2*V3/(2*CL*Q*Q3) + V^3*V2^3*V3^3*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^3/(27*CL^3*Q^3*Q3^3) - V^2*V2^2*V3^2*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))/(6*CL^2*Q^2*Q3^2))/(V^2*V2^2*V3^2*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^2/(9*CL^2*Q^2*Q3^2) - V*V2*V3*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)/(3*CL*Q*Q3))^(3/2))))/3))', 'ka', wall_0_margin), closed=False, relabels=False),
        Symmetry(image_1, ('V', 'Q', 'V2', 'Q3', 'V3', 'ka'), Inequality('1/(V*V2*V3*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))/(3*CL*Q*Q3) - 2*sqrt(V^2*V2^2*V3^2*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^2/(9*CL^2*Q^2*Q3^2) - V*V2*V3*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)/(3*CL*Q*Q3))*sin(pi/6 + 2*atan(sqrt(abs(1 - (V*V2*V3/(2*CL*Q*Q3) + V^3*V2^3*V3^3*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^3/(27*CL^3*Q^3*Q3^3) - V^2*V2^2*V3^2*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))/(6*CL^2*Q^2*Q3^2))/(V^2*V2^2*V3^2*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^2/(9*CL^2*Q^2*Q3^2) - V*V2*V3*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)/(3*CL*Q*Q3))^(3/2))/(1 + (V*V2*V3/(2*CL*Q*Q3) + V^3*V2^3*V3^3*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^3/(27*CL^3*Q^3*Q3^3) - V^2*V2^2*V3^2*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))/(6*CL^2*Q^2*Q3^2))/(V^2*V2^2*V3^2*(CL*Q/(V*V2) + CL*Q3/(V*V3) + Q*Q3/(V2*V3) + Q*Q3/(V*V3) + Q*Q3/(V*V2))^2/(9*CL^2*Q^2*Q3^2) - V*V2*V3*(CL/V + Q/V2 + Q/V + Q3/V3 + Q3/V)/(3*CL*Q*Q3))^(3/2))))/3))', 'ka', wall_1_margin), closed=False, relabels=False),
        Symmetry(image_2, ('Q', 'V2', 'Q3', 'V3'), Inequality('Q3', 'Q', wall_2_margin, Kernels(wall_2_columns, wall_2_derivatives, kept=0)), closed=True, relabels=True),
    ), {}, oddity),
    dynamics=Dynamics(states=('depot', 'central', 'peripheral', 'deep'), equations='ddepot/dt = -ka*depot; dcentral/dt = ka*depot - CL/V*central - Q*(central/V - peripheral/V2) - Q3*(central/V - deep/V3); dperipheral/dt = Q*(central/V - peripheral/V2); ddeep/dt = Q3*(central/V - deep/V3)', takes_doses=True, at_rest=True, modified=(), factors=(1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0), lags=()),
)
PER_SUBJECT: tuple[str, ...] = ('CL', 'V', 'Q', 'V2', 'Q3', 'V3', 'ka')
