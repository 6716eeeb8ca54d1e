# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""oral-mm: one compartment with Michaelis-Menten elimination, dosed by mouth.

    C = central/V
    ddepot/dt = -ka*depot
    dcentral/dt = ka*depot - Vmax*C/(Km + C)
"""

from halfmax.kernel.contract import JointSpec, Parameter, Stream, Dynamics, System
from halfmax.kernel.lanes import Lanes, Rows
from halfmax.kernel.ode.path import close_path, follow, open_path, solver


def prepare_0(n: int, given: Rows, constants: Rows, out: Rows) -> None:
    """What does not change between two records."""
    Vmax = given[0]
    Km = given[1]
    V = given[2]
    ka = given[3]
    t0 = (1/V)
    t1 = t0*Vmax
    constants[1] = ka
    constants[2] = t1
    constants[3] = Km
    constants[4] = t0
    constants[5] = t0**2*Vmax
    constants[6] = t1*Km


def rates_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """The rates of depot, central, and of their sensitivities."""
    ka = constants[1]
    c1 = constants[2]
    Km = constants[3]
    c3 = constants[4]
    c4 = constants[5]
    c5 = constants[6]
    depot = vector[0]
    central = vector[1]
    central_by_Vmax = vector[2]
    central_by_Km = vector[3]
    central_by_V = vector[4]
    depot_by_ka = vector[5]
    central_by_ka = vector[6]
    t0 = depot*ka
    t1 = -t0
    t2 = (1/(Km + c3*central))
    t3 = t2*c1
    t4 = t3*central
    t5 = t2**2
    t6 = -t3 + t5*c4*central
    t7 = t0 + depot_by_ka*ka
    out[0] = t1
    out[1] = -t1 - t4
    out[2] = -t4 + t6*central_by_Vmax
    out[3] = t5*c5*central + t6*central_by_Km
    out[4] = t4 - t5*c4*central**2 + t6*central_by_V
    out[5] = -t7
    out[6] = t6*central_by_ka + t7


def jacobian_0(n: int, constants: Rows, vector: Rows, out: Rows) -> None:
    """Each rate's derivative by each state."""
    ka = constants[1]
    c1 = constants[2]
    Km = constants[3]
    c3 = constants[4]
    c4 = constants[5]
    central = vector[1]
    t0 = (1/(Km + c3*central))
    out[0] = -ka
    out[2] = ka
    out[3] = t0**2*c4*central - t0*c1


system_0 = solver(System(states=(0, 1), first=(1, 1, 1, 0), covariates=0, constants=6, prepare=prepare_0, rates=rates_0, jacobian=jacobian_0, linear=False, lagged=False, sourced=(), nonnegative=(0, 1), draining=(0,), accumulating=0), "system_0")


def mean_0(time: Lanes, last_record: Lanes, accuracy: Lanes, Vmax: Lanes, Km: Lanes, V: Lanes, ka: Lanes) -> Lanes:
    """The mean of stream 0."""
    path = open_path(system_0())
    path[11] = Vmax
    path[12] = Km
    path[13] = V
    path[14] = ka
    path[15] = time
    path[16] = last_record
    path[17] = accuracy
    follow(system_0(), path)
    central = path[1]
    return central*(1/V)


def sums_0(n: int, points: Rows, at: Rows, sums: Rows) -> None:
    """The RSS, the score, and the expected and observed information."""
    V = at[2]
    precision = at[4]
    t0 = (1/V)
    path = open_path(system_0())
    path[11] = at[0]
    path[12] = at[1]
    path[13] = at[2]
    path[14] = at[3]
    sum_0 = 0.0
    for i in range(n):
        path[15] = points[i]
        path[16] = points[n + i]
        path[17] = points[2*n + i]
        follow(system_0(), path)
        y = points[3*n + i]
        w = points[4*n + i]
        central = path[1]
        central_by_Vmax = path[2]
        central_by_Km = path[3]
        central_by_V = path[4]
        central_by_ka = path[6]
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
        t7 = weight*by_Km
        t8 = t7*by_V
        t9 = weight*by_V**2
        by_ka = t0*central_by_ka
        t10 = t3*by_ka
        t11 = t7*by_ka
        t12 = weight*by_V*by_ka
        t13 = weight*by_ka**2
        mu = t1
        residual = -mu + y
        pull_ = residual*weight
        sum_0 += residual**2*w
        sums[1] += pull_*by_Vmax
        sums[2] += pull_*by_Km
        sums[3] += pull_*by_V
        sums[4] += pull_*by_ka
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
    V = at[2]
    t0 = (1/V)
    path = open_path(system_0())
    path[11] = at[0]
    path[12] = at[1]
    path[13] = at[2]
    path[14] = at[3]
    for i in range(n):
        path[15] = points[i]
        path[16] = points[n + i]
        path[17] = points[2*n + i]
        follow(system_0(), path)
        central = path[1]
        central_by_Vmax = path[2]
        central_by_Km = path[3]
        central_by_V = path[4]
        central_by_ka = path[6]
        t1 = t0*central
        out[i] = t1
        out[n + i] = t0*central_by_Vmax
        out[2*n + i] = t0*central_by_Km
        out[3*n + i] = t0*central_by_V - t1
        out[4*n + i] = t0*central_by_ka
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
    name='oral-mm',
    description='one compartment with Michaelis-Menten elimination, dosed by mouth',
    inputs=('time',),
    input_domains=('real',),
    ordered=(),
    parameters=(
        Parameter(name='Vmax', domain='positive', linear=False, dimension=(-1.0, 0.0, 1.0), meaning='greatest rate of elimination'),
        Parameter(name='Km', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='concentration for half of Vmax'),
        Parameter(name='V', domain='positive', linear=False, dimension=(0.0, -1.0, 1.0), meaning='central volume, over the fraction absorbed'),
        Parameter(name='ka', domain='positive', linear=False, dimension=(-1.0, 0.0, 0.0), meaning='absorption rate'),
    ),
    streams=(
        Stream('C', 'central/V', ('Vmax', 'Km', 'V', 'ka'), ('time',), (), mean_0, sums_0, derivatives_0),
    ),
    dynamics=Dynamics(states=('depot', 'central'), equations='ddepot/dt = -ka*depot; dcentral/dt = ka*depot - Vmax*C/(Km + C)', takes_doses=True, at_rest=True, modified=(), factors=(1.0, 1.0, 1.0, 1.0), lags=()),
)
PER_SUBJECT: tuple[str, ...] = ('Vmax', 'Km', 'V', 'ka')
