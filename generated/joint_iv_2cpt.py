# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""iv-2cpt: two compartments, dosed by bolus or infusion.

    C = central/V
    dcentral/dt = -CL/V*central - Q*(central/V - peripheral/V2)
    dperipheral/dt = Q*(central/V - peripheral/V2)
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream, Dynamics, System
from halfmax.kernel.lanes import Lanes, Rows
from halfmax.kernel.ode.path import close_path, follow, open_path, solver


def prepare_0(n: int, given: Rows, constants: Rows, out: Rows) -> None:
    """What does not change between two records."""
    CL = given[0]
    V = given[1]
    Q = given[2]
    V2 = given[3]
    t0 = (1/V)
    t1 = t0*CL
    t2 = t0*Q
    t3 = t0**2
    constants[1] = t1 + t2
    constants[2] = Q*(1/V2)
    constants[3] = t2
    constants[4] = t1
    constants[5] = V*(t3*CL + t3*Q)


def rates_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """The rates of central, peripheral, and of their sensitivities."""
    c0 = constants[1]
    c1 = constants[2]
    c2 = constants[3]
    c3 = constants[4]
    c4 = constants[5]
    central = vector[0]
    peripheral = vector[1]
    central_by_CL = vector[2]
    peripheral_by_CL = vector[3]
    central_by_V = vector[4]
    peripheral_by_V = vector[5]
    central_by_Q = vector[6]
    peripheral_by_Q = vector[7]
    central_by_V2 = vector[8]
    peripheral_by_V2 = vector[9]
    t0 = c1*peripheral
    t1 = -t0
    t2 = c2*central
    t3 = t0 - t2
    t4 = c1*peripheral_by_CL
    t5 = c1*peripheral_by_V
    t6 = c1*peripheral_by_Q
    t7 = t0 - c1*peripheral_by_V2
    out[0] = -t1 - c0*central
    out[1] = -t3
    out[2] = t4 - c0*central_by_CL - c3*central
    out[3] = -t4 + c2*central_by_CL
    out[4] = t5 - c0*central_by_V + c4*central
    out[5] = -t2 - t5 + c2*central_by_V
    out[6] = -t1 - t2 + t6 - c0*central_by_Q
    out[7] = -t3 - t6 + c2*central_by_Q
    out[8] = -t7 - c0*central_by_V2
    out[9] = t7 + c2*central_by_V2


def jacobian_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """Each rate's derivative by each state."""
    c0 = constants[1]
    c1 = constants[2]
    c2 = constants[3]
    out[0] = -c0
    out[1] = c1
    out[2] = c2
    out[3] = -c1


system_0 = solver(System(states=(0, 1), first=(0, 0, 0, 0), covariates=0, constants=5, prepare=prepare_0, rates=rates_0, jacobian=jacobian_0, linear=True, lagged=False, sourced=(), nonnegative=(), draining=(), accumulating=0), "system_0")


def mean_0(time: Lanes, last_record: Lanes, accuracy: Lanes, CL: Lanes, V: Lanes, Q: Lanes, V2: Lanes) -> Lanes:
    """The mean of stream 0."""
    path = open_path(system_0())
    path[14] = CL
    path[15] = V
    path[16] = Q
    path[17] = V2
    path[18] = time
    path[19] = last_record
    path[20] = accuracy
    follow(system_0(), path)
    central = path[0]
    return central*(1/V)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[1]
    precision = at[4]
    t0 = (1/V)
    path = open_path(system_0())
    path[14] = at[0]
    path[15] = at[1]
    path[16] = at[2]
    path[17] = at[3]
    sum_0 = 0.0
    for i in range(n):
        path[18] = points[i]
        path[19] = points[n + i]
        path[20] = points[2*n + i]
        follow(system_0(), path)
        y = points[3*n + i]
        w = points[4*n + i]
        central = path[0]
        central_by_CL = path[2]
        central_by_V = path[4]
        central_by_Q = path[6]
        central_by_V2 = path[8]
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
        t12 = weight*by_Q*by_V2
        t13 = weight*by_V2**2
        mu = t1
        residual = -mu + y
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_CL
        sums[2] += pull_*by_V
        sums[3] += pull_*by_Q
        sums[4] += pull_*by_V2
        sums[5] += t2
        sums[6] += t4
        sums[7] += t5
        sums[8] += t6
        sums[9] += t8
        sums[10] += t9
        sums[11] += t10
        sums[12] += t11
        sums[13] += t12
        sums[14] += t13
        sums[15] += t2
        sums[16] += t4
        sums[17] += t5
        sums[18] += t6
        sums[19] += t8
        sums[20] += t9
        sums[21] += t10
        sums[22] += t11
        sums[23] += t12
        sums[24] += t13
    close_path(path)
    sums[0] = sum_0


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[1]
    t0 = (1/V)
    path = open_path(system_0())
    path[14] = at[0]
    path[15] = at[1]
    path[16] = at[2]
    path[17] = at[3]
    for i in range(n):
        path[18] = points[i]
        path[19] = points[n + i]
        path[20] = points[2*n + i]
        follow(system_0(), path)
        central = path[0]
        central_by_CL = path[2]
        central_by_V = path[4]
        central_by_Q = path[6]
        central_by_V2 = path[8]
        t1 = t0*central
        out[i] = t1
        out[n + i] = t0*central_by_CL
        out[2*n + i] = t0*central_by_V - t1
        out[3*n + i] = t0*central_by_Q
        out[4*n + i] = t0*central_by_V2
        out[5*n + i] = 0
        out[6*n + i] = 0
        out[7*n + i] = 0
        out[8*n + i] = 0
        out[9*n + i] = 0
        out[10*n + i] = 0
        out[11*n + i] = 0
        out[12*n + i] = 0
        out[13*n + i] = 0
        out[14*n + i] = 0
    close_path(path)


SPEC = JointSpec(
    name='iv-2cpt',
    description='two compartments, dosed by bolus or infusion',
    inputs=('time',),
    input_domains=('real',),
    ordered=(),
    parameters=(
        Parameter(name='CL', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance'),
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='central volume'),
        Parameter(name='Q', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance to the peripheral compartment'),
        Parameter(name='V2', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='peripheral volume'),
    ),
    streams=(
        Stream('C', 'central/V', ('CL', 'V', 'Q', 'V2'), ('time',), (), mean_0, sums_0, derivatives_0),
    ),
    dynamics=Dynamics(states=('central', 'peripheral'), equations='dcentral/dt = -CL/V*central - Q*(central/V - peripheral/V2); dperipheral/dt = Q*(central/V - peripheral/V2)', takes_doses=True, at_rest=True, modified=(), factors=(1.0, 1.0, 1.0, 1.0), lags=()),
)
PER_SUBJECT: tuple[str, ...] = ('CL', 'V', 'Q', 'V2')
