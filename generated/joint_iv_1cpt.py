# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""iv-1cpt: one compartment, dosed by bolus or infusion.

    C = central/V
    dcentral/dt = -CL/V*central
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream, Dynamics, System
from halfmax.kernel.lanes import Lanes, Rows
from halfmax.kernel.ode.path import close_path, follow, open_path, solver


def prepare_0(n: int, given: Rows, constants: Rows, out: Rows) -> None:
    """What does not change between two records."""
    CL = given[0]
    V = given[1]
    constants[1] = CL*(1/V)


def rates_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """The rates of central, and of their sensitivities."""
    c0 = constants[1]
    central = vector[0]
    central_by_CL = vector[1]
    central_by_V = vector[2]
    t0 = c0*central
    out[0] = -t0
    out[1] = -t0 - c0*central_by_CL
    out[2] = t0 - c0*central_by_V


def jacobian_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """Each rate's derivative by each state."""
    c0 = constants[1]
    out[0] = -c0


system_0 = solver(System(states=(0,), first=(0, 0), covariates=0, constants=1, prepare=prepare_0, rates=rates_0, jacobian=jacobian_0, linear=True, lagged=False, sourced=(), nonnegative=(), draining=(), accumulating=0), "system_0")


def mean_0(time: Lanes, last_record: Lanes, accuracy: Lanes, CL: Lanes, V: Lanes) -> Lanes:
    """The mean of stream 0."""
    path = open_path(system_0())
    path[5] = CL
    path[6] = V
    path[7] = time
    path[8] = last_record
    path[9] = accuracy
    follow(system_0(), path)
    central = path[0]
    return central*(1/V)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[1]
    precision = at[2]
    t0 = (1/V)
    path = open_path(system_0())
    path[5] = at[0]
    path[6] = at[1]
    sum_0 = 0.0
    for i in range(n):
        path[7] = points[i]
        path[8] = points[n + i]
        path[9] = points[2*n + i]
        follow(system_0(), path)
        y = points[3*n + i]
        w = points[4*n + i]
        central = path[0]
        central_by_CL = path[1]
        central_by_V = path[2]
        t1 = t0*central
        weight = w*precision
        by_CL = t0*central_by_CL
        t2 = weight*by_CL**2
        by_V = t0*central_by_V - t1
        t3 = weight*by_CL*by_V
        t4 = weight*by_V**2
        mu = t1
        residual = -mu + y
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_CL
        sums[2] += pull_*by_V
        sums[3] += t2
        sums[4] += t3
        sums[5] += t4
        sums[6] += t2
        sums[7] += t3
        sums[8] += t4
    close_path(path)
    sums[0] = sum_0


def derivatives_0(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The mean, its slopes and its second derivatives."""
    V = at[1]
    t0 = (1/V)
    path = open_path(system_0())
    path[5] = at[0]
    path[6] = at[1]
    for i in range(n):
        path[7] = points[i]
        path[8] = points[n + i]
        path[9] = points[2*n + i]
        follow(system_0(), path)
        central = path[0]
        central_by_CL = path[1]
        central_by_V = path[2]
        t1 = t0*central
        out[i] = t1
        out[n + i] = t0*central_by_CL
        out[2*n + i] = t0*central_by_V - t1
        out[3*n + i] = 0
        out[4*n + i] = 0
        out[5*n + i] = 0
    close_path(path)


SPEC = JointSpec(
    name='iv-1cpt',
    description='one compartment, dosed by bolus or infusion',
    inputs=('time',),
    input_domains=('real',),
    ordered=(),
    parameters=(
        Parameter(name='CL', domain='positive', linear=False, dimension=(-1.0, -1.0, 1.0), meaning='clearance'),
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='central volume'),
    ),
    streams=(
        Stream('C', 'central/V', ('CL', 'V'), ('time',), (), mean_0, sums_0, derivatives_0),
    ),
    dynamics=Dynamics(states=('central',), equations='dcentral/dt = -CL/V*central', takes_doses=True, at_rest=True, modified=(), factors=(1.0, 1.0), lags=()),
)
PER_SUBJECT: tuple[str, ...] = ('CL', 'V')
