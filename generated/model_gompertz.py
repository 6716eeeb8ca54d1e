# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""gompertz: Gompertz growth.

    y = Y0 + (Ymax - Y0)*exp(-exp(-k*(x - Ti)))
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, finite_or_zero, maximum, minimum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, Y0: Lanes, Ymax: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """The expected response."""
    t0 = -exp(-k*(-Ti + x))
    return -Y0*expm1(t0) + Ymax*exp(t0)


def residual(x: Lanes, y: Lanes, Y0: Lanes, Ymax: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = -exp(-k*(-Ti + x))
    return y + Y0*expm1(t0) - Ymax*exp(t0)


def jacobian(x: Lanes, Y0: Lanes, Ymax: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = Ti - x
    t1 = exp(t0*k)
    t2 = -t1
    t3 = exp(t2)
    t4 = Y0 - Ymax
    t5 = t1*t3
    return (
        -expm1(t2),
        t3,
        -t4*finite_or_zero(-t0*t5),
        -t4*finite_or_zero(-t5*k),
    )


def score(x: Lanes, y: Lanes, w: Lanes, Y0: Lanes, Ymax: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = Ti - x
    t1 = exp(t0*k)
    t2 = -t1
    t3 = expm1(t2)
    t4 = exp(t2)
    t5 = w*(-y - t3*Y0 + t4*Ymax)
    t6 = t1*t4
    t7 = t5*(Y0 - Ymax)
    return summed(
        t3*t5,
        -t4*t5,
        t7*finite_or_zero(-t0*t6),
        t7*finite_or_zero(-t6*k),
    )


def expected_information(x: Lanes, w: Lanes, Y0: Lanes, Ymax: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = Ti - x
    t1 = exp(t0*k)
    t2 = -t1
    t3 = expm1(t2)
    t4 = exp(t2)
    t5 = w*t3
    t6 = Y0 - Ymax
    t7 = t1*t4
    t8 = finite_or_zero(-t0*t7)
    t9 = t6*t8
    t10 = w*t4
    t11 = w*t6**2
    t12 = finite_or_zero(-t7*k)
    t13 = t6*t12
    return symmetric(summed(
        w*t3**2,
        -t4*t5,
        w*exp(-2*t1),
        t5*t9,
        -t9*t10,
        t8**2*t11,
        t5*t13,
        -t10*t13,
        t8*t11*t12,
        t11*t12**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, Y0: Lanes, Ymax: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = Ti - x
    t1 = -t0*k
    t2 = exp(-t1)
    t3 = -t2
    t4 = expm1(t3)
    t5 = exp(t3)
    t6 = w*t4
    t7 = t2*t5
    t8 = t0*t7
    t9 = finite_or_zero(-t8)
    t10 = Y0 - Ymax
    t11 = t9*t10
    t12 = w*(-y - t4*Y0 + t5*Ymax)
    t13 = -t9*t12
    t14 = w*t5
    t15 = w*t10**2
    t16 = t0**2
    t17 = exp(-2*t1)
    t18 = t10*t12
    t19 = finite_or_zero(-t7*k)
    t20 = t10*t19
    t21 = -t12*t19
    t22 = k**2
    return symmetric(summed(
        w*t4**2,
        -t5*t6,
        w*exp(-2*t2),
        t6*t11 + t13,
        -t11*t14 - t13,
        t9**2*t15 - t18*finite_or_zero(t5*t16*t17 - t7*t16),
        t6*t20 + t21,
        -t14*t20 - t21,
        t9*t15*t19 - t18*finite_or_zero(t0*t5*t17*k - t7 - t8*k),
        t15*t19**2 - t18*finite_or_zero(t5*t17*t22 - t7*t22),
    ))


def profile_information(x: Lanes, w: Lanes, Y0: Lanes, Ymax: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, Y0, Ymax, k, Ti))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Y0, Ymax, the offset."""
    k = exp(at[0])
    Ti_logit = at[1]
    nearest_from_anchor = at[8] - at[3]
    for i in range(n):
        from_anchor = points[i] - at[3]
        t0 = exp(Ti_logit - from_anchor*k)
        t1 = -t0
        out[i] = -expm1(t1)
        out[n + i] = exp(maximum(minimum(-t0 + exp(Ti_logit - k*nearest_from_anchor) - 200, 0), t1))
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    k = exp(at[0])
    Ti_logit = at[1]
    Y0 = at[4]
    Ymax = at[5]
    nearest_from_anchor = at[8] - at[3]
    t4 = exp(Ti_logit - k*nearest_from_anchor)
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        from_anchor = points[i] - at[3]
        kept_0 = out[3*n + i]
        kept_1 = out[n + i]
        t0 = exp(-kept_0)
        t1 = from_anchor*kept_0
        t2 = t0*t1
        t3 = finite_or_zero(t2)
        t5 = -t4 + kept_0
        t6 = -t5 - 200
        t7 = where(kept_0 + minimum(t6, 0) > 0.0, 1.0, 0.0)
        t8 = 1 - t7
        t9 = 1 - where(t6 > 0.0, 1.0, 0.0)
        t10 = t1*t8 + t7*t9*(t1 - t4*nearest_from_anchor)
        t11 = t10*kept_1
        t12 = finite_or_zero(t11)
        t13 = t3*Y0 - t12*Ymax
        t14 = t0*kept_0
        t15 = finite_or_zero(-t14)
        t16 = t8*kept_0
        t17 = -t5*t7*t9 - t16
        t18 = t17*kept_1
        t19 = finite_or_zero(t18)
        t20 = from_anchor**2
        t21 = exp(2*Ti_logit - 2*from_anchor*k)
        slopes[i] = -t13*k
        slopes[n + i] = -t15*Y0 + t19*Ymax
        sum_0 += pull[i]*(-t3*k)
        sum_1 += pull[i]*(-t15)
        sum_2 += pull[i]*(t12*k)
        sum_3 += pull[i]*(t19)
        sum_4 += pull[i]*(k*(-t13 - Y0*k*finite_or_zero(t0*t20*t21 - t14*t20) + Ymax*k*finite_or_zero(t10**2*kept_1 + kept_1*(t7*t9*(t4*nearest_from_anchor**2 - t20*kept_0) - t16*t20))))
        sum_6 += pull[i]*(k*(-Y0*finite_or_zero(-t0*t21*from_anchor + t2) + Ymax*finite_or_zero(t11*t17 + t11)))
        sum_7 += pull[i]*(-Y0*finite_or_zero(t0*t21 - t14) + Ymax*finite_or_zero(t17**2*kept_1 + t18))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def limit_0(x: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """The columns and the offset as k → ∞: a step, with a jump at x = 0."""
    t0 = Ti - x
    return (
        where(t0 > 0.0, 1.0, 0.0),
        where(-t0 > 0.0, 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, k: Lanes, Ti: Lanes) -> Lanes:
    """The columns and the offset as k → 0: a straight line."""
    return (
        1,
        x,
        0,
    )


SPEC = Spec(
    name='gompertz',
    formula='Y0 + (Ymax - Y0)*exp(-exp(-k*(x - Ti)))',
    inputs=('x',),
    description='Gompertz growth',
    field_of_use='Growth and decay',
    parameters=(
        Parameter(name='Y0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='level before growth'),
        Parameter(name='Ymax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='final level'),
        Parameter(name='k', domain='positive', linear=False, dimension=(-1.0, 0.0), meaning='rate'),
        Parameter(name='Ti', domain='real', linear=False, dimension=(1.0, 0.0), meaning='time of fastest growth'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('real',),
    shifted=('Y0', 'Ymax'),
    transition=Transition(location='Ti', steepness='k', power=1, logarithmic=False, reach=(40.0, 17.0), merging=(), tails='double-exponential'),
    places=('Ti',),
    limits=(
        Limit('k', float('inf'), 'a step, with a jump at x = 0', 'a*step(Ti - x) + b*step(x - Ti)', limit_0),
        Limit('k', 0.0, 'a straight line', 'a + b*x', limit_1),
    ),
)
