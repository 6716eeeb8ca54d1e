# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""gaussian: bell curve.

    y = A*exp(-(x - B)^2/(2*C^2))
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, maximum, minimum, sinh, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The expected response."""
    return A*exp(-(-B + x)**2*(1/C)**2/2)


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - A*exp(-(-B + x)**2*(1/C)**2/2)


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/C)
    t1 = t0**2
    t2 = -B + x
    t3 = t2**2
    t4 = exp(-t1*t3/2)
    t5 = t4*A
    return (
        t4,
        t1*t2*t5,
        t0**3*t3*t5,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/C)
    t1 = t0**2
    t2 = -B + x
    t3 = t2**2
    t4 = exp(-t1*t3/2)
    t5 = w*(-y + t4*A)
    t6 = t4*t5*A
    return summed(
        -t4*t5,
        -t1*t2*t6,
        -t0**3*t3*t6,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/C)
    t1 = t0**2
    t2 = -B + x
    t3 = t2**2
    t4 = w*exp(-t1*t3)
    t5 = t4*A
    t6 = t4*A**2
    return symmetric(summed(
        t4,
        t1*t2*t5,
        t0**4*t3*t6,
        t0**3*t3*t5,
        t0**5*t2**3*t6,
        t0**6*t2**4*t6,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/C)
    t1 = t0**2
    t2 = B - x
    t3 = -t2
    t4 = t3**2
    t5 = t1*t4
    t6 = w*exp(-t5)
    t7 = t1*t3
    t8 = t6*A
    t9 = exp(-t5/2)
    t10 = w*(-y + t9*A)
    t11 = t9*t10
    t12 = t0**4
    t13 = t6*A**2
    t14 = t9*t10*A
    t15 = t0**3*t4
    t16 = t0**5
    t17 = C**2
    t18 = B**2 - 2*B*x + x**2
    t19 = t0**6
    return symmetric(summed(
        t6,
        t7*t8 + t7*t11,
        t4*t12*t13 + t12*t14*(-t2 - C)*(-B + C + x),
        t8*t15 + t11*t15,
        t3**3*t13*t16 + t3*t14*t16*(-2*t17 + t18),
        t3**4*t13*t19 + t4*t14*t19*(-3*t17 + t18),
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, the offset."""
    B_logit = sinh(at[0])
    C = exp(at[1])
    nearest_from_anchor = at[6] - at[2]
    t0 = (1/C)**2/2
    for i in range(n):
        from_anchor = points[i] - at[2]
        from_nearest = points[i] - at[6]
        out[i] = exp(maximum(minimum(t0*from_nearest*(2*B_logit*C - from_nearest - 2*nearest_from_anchor) - 200, 0), -t0*(B_logit*C - from_anchor)**2))
        out[n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B_logit = sinh(at[0])
    B_logit_rate = 0.5*(exp(at[0]) + exp(-at[0]))
    C = exp(at[1])
    A = at[4]
    nearest_from_anchor = at[6] - at[2]
    t0 = (1/C)
    t3 = t0**2
    t4 = t3/2
    t15 = t0**3
    t24 = t0**4
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    for i in range(n):
        from_anchor = points[i] - at[2]
        from_nearest = points[i] - at[6]
        kept_0 = out[i]
        t1 = B_logit*C - from_anchor
        t2 = t1**2
        t5 = 2*B_logit*C - from_nearest - 2*nearest_from_anchor
        t6 = t5*from_nearest
        t7 = t4*t6 - 200
        t8 = where(t2*t4 + minimum(t7, 0) > 0.0, 1.0, 0.0)
        t9 = t8 - 1
        t10 = -t9
        t11 = t8*(1 - where(t7 > 0.0, 1.0, 0.0))
        t12 = -t0*t1*t10 + t0*t11*from_nearest
        t13 = B_logit_rate*kept_0
        t14 = t12*t13
        t16 = t3*from_nearest
        t17 = t10*(-t1*t3*B_logit + t2*t15) + t11*(-t6*t15 + t16*B_logit)
        t18 = t17*kept_0
        t19 = t18*C
        t20 = t19*A
        t21 = A*kept_0
        t22 = t13*A
        t23 = t21*C
        slopes[i] = t14*A
        slopes[n + i] = t20
        sum_0 += pull[i]*(t14)
        sum_1 += pull[i]*(t19)
        sum_2 += pull[i]*(t12*t21*B_logit + B_logit_rate*(t9*t22 + t12**2*t22))
        sum_4 += pull[i]*(B_logit_rate*(t12*t20 + t23*(t10*(-t0*B_logit + t1*t3) - t11*t16)))
        sum_5 += pull[i]*(C*(t17**2*t23 + t18*A + t23*(t10*(4*t1*t15*B_logit - 3*t2*t24 - t3*B_logit**2) + t11*(3*t5*t24*from_nearest - 4*t15*B_logit*from_nearest))))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[4] = sum_4
    sums[5] = sum_5


def limit_0(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a spike."""
    return (
        where((-(-B + x)**2) == (-(-B + x)**2).max(-1, keepdims=True), 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: an exponential."""
    return (
        exp(x*(1/C)),
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as B → -∞: an exponential."""
    return (
        exp(-x*(1/C)),
        0,
    )


def limit_3(x: Lanes, B: Lanes, C: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a flat line."""
    return (
        1,
        0,
    )


SPEC = Spec(
    name='gaussian',
    formula='A*exp(-(x - B)^2/(2*C^2))',
    inputs=('x',),
    description='bell curve',
    field_of_use='General',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='height'),
        Parameter(name='B', domain='real', linear=False, dimension=(1.0, 0.0), meaning='centre'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='width'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('real',),
    transition=Transition(location='B', steepness='C', power=-1, logarithmic=False, reach=(1000000.0, 1000000.0), merging=(), tails='normal'),
    places=('B',),
    limits=(
        Limit('C', 0.0, 'a spike', 'a*peak(-(x - B)^2)', limit_0),
        Limit('B', float('inf'), 'an exponential', 'a*exp(x/C)', limit_1),
        Limit('B', float('-inf'), 'an exponential', 'a*exp(-x/C)', limit_2),
        Limit('C', float('inf'), 'a flat line', 'a', limit_3),
    ),
)
