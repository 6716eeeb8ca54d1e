# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""iv-3cpt: three compartments, dosed by bolus or infusion.

    C = central/V
    dcentral/dt = -CL/V*central - Q*(central/V - peripheral/V2) - Q3*(central/V - deep/V3)
    dperipheral/dt = Q*(central/V - peripheral/V2)
    ddeep/dt = Q3*(central/V - deep/V3)
"""

from halfmax.kernel.contract import JointSpec, Kernels, Parameter, Stream, Inequality, Symmetries, Symmetry, Dynamics, System
from halfmax.kernel.elementary import where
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
    t0 = (1/V)
    t1 = t0*CL
    t2 = t0*Q
    t3 = t0*Q3
    t4 = t0**2
    constants[1] = t1 + t2 + t3
    constants[2] = Q*(1/V2)
    constants[3] = Q3*(1/V3)
    constants[4] = t2
    constants[5] = t3
    constants[6] = t1
    constants[7] = V*(t4*CL + t4*Q + t4*Q3)


def rates_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """The rates of central, peripheral, deep, and of their sensitivities."""
    c0 = constants[1]
    c1 = constants[2]
    c2 = constants[3]
    c3 = constants[4]
    c4 = constants[5]
    c5 = constants[6]
    c6 = constants[7]
    central = vector[0]
    peripheral = vector[1]
    deep = vector[2]
    central_by_CL = vector[3]
    peripheral_by_CL = vector[4]
    deep_by_CL = vector[5]
    central_by_V = vector[6]
    peripheral_by_V = vector[7]
    deep_by_V = vector[8]
    central_by_Q = vector[9]
    peripheral_by_Q = vector[10]
    deep_by_Q = vector[11]
    central_by_V2 = vector[12]
    peripheral_by_V2 = vector[13]
    deep_by_V2 = vector[14]
    central_by_Q3 = vector[15]
    peripheral_by_Q3 = vector[16]
    deep_by_Q3 = vector[17]
    central_by_V3 = vector[18]
    peripheral_by_V3 = vector[19]
    deep_by_V3 = vector[20]
    t0 = c1*peripheral
    t1 = c2*deep
    t2 = c3*central
    t3 = t0 - t2
    t4 = c4*central
    t5 = t1 - t4
    t6 = c1*peripheral_by_CL
    t7 = c2*deep_by_CL
    t8 = c1*peripheral_by_V
    t9 = c2*deep_by_V
    t10 = c2*deep_by_Q
    t11 = t3 + c1*peripheral_by_Q
    t12 = c2*deep_by_V2
    t13 = t0 - c1*peripheral_by_V2
    t14 = c1*peripheral_by_Q3
    t15 = t5 + c2*deep_by_Q3
    t16 = c1*peripheral_by_V3
    t17 = t1 - c2*deep_by_V3
    out[0] = t0 + t1 - c0*central
    out[1] = -t3
    out[2] = -t5
    out[3] = t6 + t7 - c0*central_by_CL - c5*central
    out[4] = -t6 + c3*central_by_CL
    out[5] = -t7 + c4*central_by_CL
    out[6] = t8 + t9 - c0*central_by_V + c6*central
    out[7] = -t2 - t8 + c3*central_by_V
    out[8] = -t4 - t9 + c4*central_by_V
    out[9] = t10 + t11 - c0*central_by_Q
    out[10] = -t11 + c3*central_by_Q
    out[11] = -t10 + c4*central_by_Q
    out[12] = t12 - t13 - c0*central_by_V2
    out[13] = t13 + c3*central_by_V2
    out[14] = -t12 + c4*central_by_V2
    out[15] = t14 + t15 - c0*central_by_Q3
    out[16] = -t14 + c3*central_by_Q3
    out[17] = -t15 + c4*central_by_Q3
    out[18] = t16 - t17 - c0*central_by_V3
    out[19] = -t16 + c3*central_by_V3
    out[20] = t17 + c4*central_by_V3


def jacobian_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """Each rate's derivative by each state."""
    c0 = constants[1]
    c1 = constants[2]
    c2 = constants[3]
    c3 = constants[4]
    c4 = constants[5]
    out[0] = -c0
    out[1] = c1
    out[2] = c2
    out[3] = c3
    out[4] = -c1
    out[6] = c4
    out[8] = -c2


system_0 = solver(System(states=(0, 1, 2), first=(0, 0, 0, 0, 0, 0), covariates=0, constants=7, prepare=prepare_0, rates=rates_0, jacobian=jacobian_0, linear=True, lagged=False, sourced=(), nonnegative=(), draining=(), accumulating=0), "system_0")


def mean_0(time: Lanes, last_record: Lanes, accuracy: Lanes, CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes) -> Lanes:
    """The mean of stream 0."""
    path = open_path(system_0())
    path[27] = CL
    path[28] = V
    path[29] = Q
    path[30] = V2
    path[31] = Q3
    path[32] = V3
    path[33] = time
    path[34] = last_record
    path[35] = accuracy
    follow(system_0(), path)
    central = path[0]
    return central*(1/V)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[1]
    precision = at[6]
    t0 = (1/V)
    path = open_path(system_0())
    path[27] = at[0]
    path[28] = at[1]
    path[29] = at[2]
    path[30] = at[3]
    path[31] = at[4]
    path[32] = at[5]
    sum_0 = 0.0
    for i in range(n):
        path[33] = points[i]
        path[34] = points[n + i]
        path[35] = points[2*n + i]
        follow(system_0(), path)
        y = points[3*n + i]
        w = points[4*n + i]
        central = path[0]
        central_by_CL = path[3]
        central_by_V = path[6]
        central_by_Q = path[9]
        central_by_V2 = path[12]
        central_by_Q3 = path[15]
        central_by_V3 = path[18]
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
        t25 = weight*by_Q3*by_V3
        t26 = weight*by_V3**2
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
        sums[7] += t2
        sums[8] += t4
        sums[9] += t5
        sums[10] += t6
        sums[11] += t8
        sums[12] += t9
        sums[13] += t10
        sums[14] += t11
        sums[15] += t13
        sums[16] += t14
        sums[17] += t15
        sums[18] += t16
        sums[19] += t17
        sums[20] += t19
        sums[21] += t20
        sums[22] += t21
        sums[23] += t22
        sums[24] += t23
        sums[25] += t24
        sums[26] += t25
        sums[27] += t26
        sums[28] += t2
        sums[29] += t4
        sums[30] += t5
        sums[31] += t6
        sums[32] += t8
        sums[33] += t9
        sums[34] += t10
        sums[35] += t11
        sums[36] += t13
        sums[37] += t14
        sums[38] += t15
        sums[39] += t16
        sums[40] += t17
        sums[41] += t19
        sums[42] += t20
        sums[43] += t21
        sums[44] += t22
        sums[45] += t23
        sums[46] += t24
        sums[47] += t25
        sums[48] += t26
    close_path(path)
    sums[0] = sum_0


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[1]
    t0 = (1/V)
    path = open_path(system_0())
    path[27] = at[0]
    path[28] = at[1]
    path[29] = at[2]
    path[30] = at[3]
    path[31] = at[4]
    path[32] = at[5]
    for i in range(n):
        path[33] = points[i]
        path[34] = points[n + i]
        path[35] = points[2*n + i]
        follow(system_0(), path)
        central = path[0]
        central_by_CL = path[3]
        central_by_V = path[6]
        central_by_Q = path[9]
        central_by_V2 = path[12]
        central_by_Q3 = path[15]
        central_by_V3 = path[18]
        t1 = t0*central
        out[i] = t1
        out[n + i] = t0*central_by_CL
        out[2*n + i] = t0*central_by_V - t1
        out[3*n + i] = t0*central_by_Q
        out[4*n + i] = t0*central_by_V2
        out[5*n + i] = t0*central_by_Q3
        out[6*n + i] = t0*central_by_V3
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
        out[21*n + i] = 0
        out[22*n + i] = 0
        out[23*n + i] = 0
        out[24*n + i] = 0
        out[25*n + i] = 0
        out[26*n + i] = 0
        out[27*n + i] = 0
    close_path(path)


def image_0(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes) -> Lanes:
    """The same curve: Q → Q3, V2 → V3, Q3 → Q, V3 → V2."""
    return (
        CL,
        V,
        Q3,
        V3,
        Q,
        V2,
    )


def wall_0_margin(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes) -> Lanes:
    """By how much the order holds, from -1 to 1."""
    return (Q - Q3)*(1/(abs(Q) + abs(Q3)))


def wall_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of the offset."""
    log_Q = at[2]
    log_Q3 = at[4]
    for i in range(n):
        out[i] = log_Q - log_Q3


def wall_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = 0
        slopes[n + i] = 0
        slopes[2*n + i] = 1
        slopes[3*n + i] = 0
        slopes[4*n + i] = -1
        slopes[5*n + i] = 0
    sums[0] = 0.0
    sums[6] = 0.0
    sums[7] = 0.0
    sums[12] = 0.0
    sums[13] = 0.0
    sums[14] = 0.0
    sums[18] = 0.0
    sums[19] = 0.0
    sums[20] = 0.0
    sums[21] = 0.0
    sums[24] = 0.0
    sums[25] = 0.0
    sums[26] = 0.0
    sums[27] = 0.0
    sums[28] = 0.0
    sums[30] = 0.0
    sums[31] = 0.0
    sums[32] = 0.0
    sums[33] = 0.0
    sums[34] = 0.0
    sums[35] = 0.0


def oddity(CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes, Q3: Lanes, V3: Lanes) -> Lanes:
    """The conventions that it breaks."""
    return where(-Q + Q3 > 0.0, 1.0, 0.0)


SPEC = JointSpec(
    name='iv-3cpt',
    description='three compartments, dosed by bolus or infusion',
    inputs=('time',),
    input_domains=('real',),
    ordered=(),
    parameters=(
        Parameter(name='CL', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance'),
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='central volume'),
        Parameter(name='Q', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance to the peripheral compartment'),
        Parameter(name='V2', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='peripheral volume'),
        Parameter(name='Q3', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance to the third compartment'),
        Parameter(name='V3', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='its volume'),
    ),
    streams=(
        Stream('C', 'central/V', ('CL', 'V', 'Q', 'V2', 'Q3', 'V3'), ('time',), (), mean_0, sums_0, derivatives_0),
    ),
    symmetries=Symmetries((
        Symmetry(image_0, ('Q', 'V2', 'Q3', 'V3'), Inequality('Q3', 'Q', wall_0_margin, Kernels(wall_0_columns, wall_0_derivatives, kept=0)), closed=True, relabels=True),
    ), {}, oddity),
    dynamics=Dynamics(states=('central', 'peripheral', 'deep'), equations='dcentral/dt = -CL/V*central - Q*(central/V - peripheral/V2) - Q3*(central/V - deep/V3); dperipheral/dt = Q*(central/V - peripheral/V2); ddeep/dt = Q3*(central/V - deep/V3)', takes_doses=True, at_rest=True, modified=(), factors=(1.0, 1.0, 1.0, 1.0, 1.0, 1.0), lags=()),
)
PER_SUBJECT: tuple[str, ...] = ('CL', 'V', 'Q', 'V2', 'Q3', 'V3')
