# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""iv-mm: one compartment with Michaelis-Menten elimination, dosed by bolus or infusion.

    C = central/V
    dcentral/dt = -Vmax*C/(Km + C)
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream, Dynamics, System
from halfmax.kernel.lanes import Lanes, Rows
from halfmax.kernel.ode.path import close_path, follow, open_path, solver


def prepare_0(n: int, given: Rows, constants: Rows, out: Rows) -> None:
    """What does not change between two records."""
    Vmax = given[0]
    Km = given[1]
    V = given[2]
    t0 = (1/V)
    t1 = t0*Vmax
    constants[1] = t1
    constants[2] = Km
    constants[3] = t0
    constants[4] = t0**2*Vmax
    constants[5] = t1*Km


def rates_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """The rates of central, and of their sensitivities."""
    c0 = constants[1]
    Km = constants[2]
    c2 = constants[3]
    c3 = constants[4]
    c4 = constants[5]
    central = vector[0]
    central_by_Vmax = vector[1]
    central_by_Km = vector[2]
    central_by_V = vector[3]
    t0 = (1/(Km + c2*central))
    t1 = t0*c0
    t2 = t1*central
    t3 = t0**2
    t4 = -t1 + t3*c3*central
    out[0] = -t2
    out[1] = -t2 + t4*central_by_Vmax
    out[2] = t3*c4*central + t4*central_by_Km
    out[3] = t2 - t3*c3*central**2 + t4*central_by_V


def jacobian_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """Each rate's derivative by each state."""
    c0 = constants[1]
    Km = constants[2]
    c2 = constants[3]
    c3 = constants[4]
    central = vector[0]
    t0 = (1/(Km + c2*central))
    out[0] = t0**2*c3*central - t0*c0


system_0 = solver(System(states=(0,), first=(0, 0, 0), covariates=0, constants=5, prepare=prepare_0, rates=rates_0, jacobian=jacobian_0, linear=False, lagged=False, sourced=(), nonnegative=(0,), draining=(), accumulating=0), "system_0")


def mean_0(time: Lanes, last_record: Lanes, accuracy: Lanes, Vmax: Lanes, Km: Lanes, V: Lanes) -> Lanes:
    """The mean of stream 0."""
    path = open_path(system_0())
    path[7] = Vmax
    path[8] = Km
    path[9] = V
    path[10] = time
    path[11] = last_record
    path[12] = accuracy
    follow(system_0(), path)
    central = path[0]
    return central*(1/V)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[2]
    precision = at[3]
    t0 = (1/V)
    path = open_path(system_0())
    path[7] = at[0]
    path[8] = at[1]
    path[9] = at[2]
    sum_0 = 0.0
    for i in range(n):
        path[10] = points[i]
        path[11] = points[n + i]
        path[12] = points[2*n + i]
        follow(system_0(), path)
        y = points[3*n + i]
        w = points[4*n + i]
        central = path[0]
        central_by_Vmax = path[1]
        central_by_Km = path[2]
        central_by_V = path[3]
        t1 = t0*central
        weight = w*precision
        by_Vmax = t0*central_by_Vmax
        t2 = weight*by_Vmax**2
        t3 = weight*by_Vmax
        by_Km = t0*central_by_Km
        t4 = t3*by_Km
        t5 = weight*by_Km**2
        by_V = t0*central_by_V - t1
        t6 = t3*by_V
        t7 = weight*by_Km*by_V
        t8 = weight*by_V**2
        mu = t1
        residual = -mu + y
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_Vmax
        sums[2] += pull_*by_Km
        sums[3] += pull_*by_V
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
    V = at[2]
    t0 = (1/V)
    path = open_path(system_0())
    path[7] = at[0]
    path[8] = at[1]
    path[9] = at[2]
    for i in range(n):
        path[10] = points[i]
        path[11] = points[n + i]
        path[12] = points[2*n + i]
        follow(system_0(), path)
        central = path[0]
        central_by_Vmax = path[1]
        central_by_Km = path[2]
        central_by_V = path[3]
        t1 = t0*central
        out[i] = t1
        out[n + i] = t0*central_by_Vmax
        out[2*n + i] = t0*central_by_Km
        out[3*n + i] = t0*central_by_V - t1
        out[4*n + i] = 0
        out[5*n + i] = 0
        out[6*n + i] = 0
        out[7*n + i] = 0
        out[8*n + i] = 0
        out[9*n + i] = 0
    close_path(path)


SPEC = JointSpec(
    name='iv-mm',
    description='one compartment with Michaelis-Menten elimination, dosed by bolus or infusion',
    inputs=('time',),
    input_domains=('real',),
    ordered=(),
    parameters=(
        Parameter(name='Vmax', domain='positive', linear=False, dimension=(-1.0, 0.0, 1.0), meaning='greatest rate of elimination'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='concentration for half of Vmax'),
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='central volume'),
    ),
    streams=(
        Stream('C', 'central/V', ('Vmax', 'Km', 'V'), ('time',), (), mean_0, sums_0, derivatives_0),
    ),
    dynamics=Dynamics(states=('central',), equations='dcentral/dt = -Vmax*C/(Km + C)', takes_doses=True, at_rest=True, modified=(), factors=(1.0, 1.0, 1.0), lags=()),
)
PER_SUBJECT: tuple[str, ...] = ('Vmax', 'Km', 'V')
