# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""oral-1cpt: one compartment, dosed by mouth.

    C = central/V
    ddepot/dt = -ka*depot
    dcentral/dt = ka*depot - CL/V*central
"""

from halfmax.kernel.contract import JointSpec, Kernels, Parameter, Stream, Inequality, Dynamics, System
from halfmax.kernel.lanes import Lanes, Rows
from halfmax.kernel.ode.path import close_path, follow, open_path, solver


def prepare_0(n: int, given: Rows, constants: Rows, out: Rows) -> None:
    """What does not change between two records."""
    CL = given[0]
    V = given[1]
    ka = given[2]
    constants[1] = ka
    constants[2] = CL*(1/V)


def rates_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """The rates of depot, central, and of their sensitivities."""
    ka = constants[1]
    c1 = constants[2]
    depot = vector[0]
    central = vector[1]
    central_by_CL = vector[2]
    central_by_V = vector[3]
    depot_by_ka = vector[4]
    central_by_ka = vector[5]
    t0 = depot*ka
    t1 = -t0
    t2 = c1*central
    t3 = t0 + depot_by_ka*ka
    out[0] = t1
    out[1] = -t1 - t2
    out[2] = -t2 - c1*central_by_CL
    out[3] = t2 - c1*central_by_V
    out[4] = -t3
    out[5] = t3 - c1*central_by_ka


def jacobian_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """Each rate's derivative by each state."""
    ka = constants[1]
    c1 = constants[2]
    out[0] = -ka
    out[2] = ka
    out[3] = -c1


system_0 = solver(System(states=(0, 1), first=(1, 1, 0), covariates=0, constants=2, prepare=prepare_0, rates=rates_0, jacobian=jacobian_0, linear=True, lagged=False, sourced=(), nonnegative=(), draining=(), accumulating=0), "system_0")


def mean_0(time: Lanes, last_record: Lanes, accuracy: Lanes, CL: Lanes, V: Lanes, ka: Lanes) -> Lanes:
    """The mean of stream 0."""
    path = open_path(system_0())
    path[9] = CL
    path[10] = V
    path[11] = ka
    path[12] = time
    path[13] = last_record
    path[14] = accuracy
    follow(system_0(), path)
    central = path[1]
    return central*(1/V)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[1]
    precision = at[3]
    t0 = (1/V)
    path = open_path(system_0())
    path[9] = at[0]
    path[10] = at[1]
    path[11] = at[2]
    sum_0 = 0.0
    for i in range(n):
        path[12] = points[i]
        path[13] = points[n + i]
        path[14] = points[2*n + i]
        follow(system_0(), path)
        y = points[3*n + i]
        w = points[4*n + i]
        central = path[1]
        central_by_CL = path[2]
        central_by_V = path[3]
        central_by_ka = path[5]
        t1 = t0*central
        weight = w*precision
        by_CL = t0*central_by_CL
        t2 = weight*by_CL**2
        t3 = weight*by_CL
        by_V = t0*central_by_V - t1
        t4 = t3*by_V
        t5 = weight*by_V**2
        by_ka = t0*central_by_ka
        t6 = t3*by_ka
        t7 = weight*by_V*by_ka
        t8 = weight*by_ka**2
        mu = t1
        residual = -mu + y
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_CL
        sums[2] += pull_*by_V
        sums[3] += pull_*by_ka
        sums[4] += t2
        sums[5] += t4
        sums[6] += t5
        sums[7] += t6
        sums[8] += t7
        sums[9] += t8
        sums[10] += t2
        sums[11] += t4
        sums[12] += t5
        sums[13] += t6
        sums[14] += t7
        sums[15] += t8
    close_path(path)
    sums[0] = sum_0


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[1]
    t0 = (1/V)
    path = open_path(system_0())
    path[9] = at[0]
    path[10] = at[1]
    path[11] = at[2]
    for i in range(n):
        path[12] = points[i]
        path[13] = points[n + i]
        path[14] = points[2*n + i]
        follow(system_0(), path)
        central = path[1]
        central_by_CL = path[2]
        central_by_V = path[3]
        central_by_ka = path[5]
        t1 = t0*central
        out[i] = t1
        out[n + i] = t0*central_by_CL
        out[2*n + i] = t0*central_by_V - t1
        out[3*n + i] = t0*central_by_ka
        out[4*n + i] = 0
        out[5*n + i] = 0
        out[6*n + i] = 0
        out[7*n + i] = 0
        out[8*n + i] = 0
        out[9*n + i] = 0
    close_path(path)


def order_0_margin(CL: Lanes, V: Lanes, ka: Lanes) -> Lanes:
    """By how much the order holds, from -1 to 1."""
    t0 = CL*(1/V)
    return (-t0 + ka)*(1/(abs(t0) + abs(ka)))


def order_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of the offset."""
    log_CL = at[0]
    log_V = at[1]
    log_ka = at[2]
    for i in range(n):
        out[i] = -log_CL + log_V + log_ka


def order_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    for i in range(n):
        slopes[i] = -1
        slopes[n + i] = 1
        slopes[2*n + i] = 1
    sums[0] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[6] = 0.0
    sums[7] = 0.0
    sums[8] = 0.0


SPEC = JointSpec(
    name='oral-1cpt',
    description='one compartment, dosed by mouth',
    inputs=('time',),
    input_domains=('real',),
    ordered=(),
    parameters=(
        Parameter(name='CL', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance, over the fraction absorbed'),
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='central volume, over the fraction absorbed'),
        Parameter(name='ka', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0), meaning='absorption rate'),
    ),
    streams=(
        Stream('C', 'central/V', ('CL', 'V', 'ka'), ('time',), (), mean_0, sums_0, derivatives_0),
    ),
    inequalities=(
        Inequality('CL/V', 'ka', order_0_margin, Kernels(order_0_columns, order_0_derivatives, kept=0)),
    ),
    dynamics=Dynamics(states=('depot', 'central'), equations='ddepot/dt = -ka*depot; dcentral/dt = ka*depot - CL/V*central', takes_doses=True, at_rest=True, modified=(), factors=(1.0, 1.0, 1.0), lags=()),
)
PER_SUBJECT: tuple[str, ...] = ('CL', 'V', 'ka')
