# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""plateau-then-decay: exponential decay after a delay.

    y = Plateau + (Y0 - Plateau)*exp(-k*max(x - X0, 0))
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """The expected response."""
    t0 = -k*maximum(-X0 + x, 0)
    return -Plateau*expm1(t0) + Y0*exp(t0)


def residual(x: Lanes, y: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -k*maximum(-X0 + x, 0)
    return y + Plateau*expm1(t0) - Y0*exp(t0)


def jacobian(x: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = -X0 + x
    t1 = maximum(t0, 0)
    t2 = -t1*k
    t3 = exp(t2)
    t4 = t3*(Plateau - Y0)
    return (
        t3,
        -expm1(t2),
        t1*t4,
        -t4*k*where(t0 > 0.0, 1.0, 0.0),
    )


def score(x: Lanes, y: Lanes, w: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = -X0 + x
    t1 = maximum(t0, 0)
    t2 = -t1*k
    t3 = exp(t2)
    t4 = expm1(t2)
    t5 = w*(-y + t3*Y0 - t4*Plateau)
    t6 = t3*t5
    t7 = t6*(Plateau - Y0)
    return summed(
        -t6,
        t4*t5,
        -t1*t7,
        t7*k*where(t0 > 0.0, 1.0, 0.0),
    )


def expected_information(x: Lanes, w: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = -X0 + x
    t1 = maximum(t0, 0)
    t2 = t1*k
    t3 = w*exp(-2*t2)
    t4 = -t2
    t5 = expm1(t4)
    t6 = w*t5*exp(t4)
    t7 = Plateau - Y0
    t8 = t1*t7
    t9 = t3*t7**2
    t10 = where(t0 > 0.0, 1.0, 0.0)
    t11 = t7*t10*k
    return symmetric(summed(
        t3,
        -t6,
        w*t5**2,
        t3*t8,
        -t6*t8,
        t1**2*t9,
        -t3*t11,
        t6*t11,
        -t2*t9*t10,
        t9*t10**2*k**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = -X0 + x
    t1 = maximum(t0, 0)
    t2 = t1*k
    t3 = w*exp(-2*t2)
    t4 = -t2
    t5 = expm1(t4)
    t6 = exp(t4)
    t7 = w*t6
    t8 = t5*t7
    t9 = Plateau - Y0
    t10 = t1*t9
    t11 = -y - t5*Plateau + t6*Y0
    t12 = t7*t11
    t13 = -t1*t12
    t14 = t1**2
    t15 = t3*t9**2
    t16 = t9*t12
    t17 = where(t0 > 0.0, 1.0, 0.0)
    t18 = t17*k
    t19 = t9*t18
    t20 = -t12*t18
    t21 = t17**2*k**2
    return symmetric(summed(
        t3,
        -t8,
        w*t5**2,
        t3*t10 + t13,
        -t8*t10 - t13,
        t14*t15 - t14*t16,
        -t3*t19 - t20,
        t8*t19 + t20,
        w*t6*t9*t11*t17*(t2 - 1) - t2*t15*t17,
        t15*t21 - t16*t21,
    ))


def profile_information(x: Lanes, w: Lanes, Y0: Lanes, Plateau: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, Y0, Plateau, k, X0))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Y0, Plateau, the offset."""
    k = exp(at[0])
    X0_logit = at[1]
    for i in range(n):
        from_anchor = points[i] - at[3]
        t0 = -k*maximum(-X0_logit*(1/k) + from_anchor, 0)
        out[i] = exp(t0)
        out[n + i] = -expm1(t0)
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    k = exp(at[0])
    X0_logit = at[1]
    Y0 = at[4]
    Plateau = at[5]
    t0 = Plateau - Y0
    t1 = X0_logit*(1/k)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        from_anchor = points[i] - at[3]
        kept_0 = out[i]
        t2 = -t1 + from_anchor
        t3 = maximum(t2, 0)
        t4 = where(t2 > 0.0, 1.0, 0.0)
        t5 = t1*t4
        t6 = t3 + t5
        t7 = k*kept_0
        t8 = t6*t7
        t9 = t0*t8
        t10 = t4*kept_0
        t11 = t0*t10
        slopes[i] = t9
        slopes[n + i] = -t11
        sum_0 += pull[i]*(-t6*t7)
        sum_1 += pull[i]*(t10)
        sum_2 += pull[i]*(t8)
        sum_3 += pull[i]*(-t10)
        sum_4 += pull[i]*(-t9*(t3*k + t5*k - 1))
        sum_6 += pull[i]*(t6*t11*k)
        sum_7 += pull[i]*(-t0*t4**2*kept_0)
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def limit_0(x: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """The columns and the offset as k → ∞: a spike."""
    return (
        1,
        where((-maximum(-X0 + x, 0)) == (-maximum(-X0 + x, 0)).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, k: Lanes, X0: Lanes) -> Lanes:
    """The columns and the offset as k → 0: the curve a + b*max(x - X0, 0)."""
    return (
        1,
        maximum(-X0 + x, 0),
        0,
    )


SPEC = Spec(
    name='plateau-then-decay',
    formula='Plateau + (Y0 - Plateau)*exp(-k*max(x - X0, 0))',
    inputs=('x',),
    description='exponential decay after a delay',
    field_of_use='Growth and decay',
    parameters=(
        Parameter(name='Y0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response until X0'),
        Parameter(name='Plateau', domain='real', linear=True, dimension=(0.0, 1.0), meaning='final response'),
        Parameter(name='k', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='rate'),
        Parameter(name='X0', domain='real', linear=False, dimension=(1.0, 0.0), meaning='when the decay begins'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('real',),
    shifted=('Y0', 'Plateau'),
    transition=Transition(location='X0', steepness='k', power=1, logarithmic=False, reach=(40.0, 40.0), merging=(), tails='exponential'),
    places=('X0',),
    corners=('X0',),
    limits=(
        Limit('k', float('inf'), 'a spike', 'a + b*peak(-max(x - X0, 0))', limit_0),
        Limit('k', 0.0, 'the curve a + b*max(x - X0, 0)', 'a + b*max(x - X0, 0)', limit_1),
    ),
)
