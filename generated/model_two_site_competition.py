# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""two-site-competition: competition at two sites.

    y = D + (A - D)*(B/(1 + x/C) + (1 - B)/(1 + x/G))
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, logistic_pair
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    t0 = C + x
    return A*(B*(1/(x*(1/C) + 1)) + (1 - B)*(1/(x*(1/G) + 1))) + D*x*(t0 - B*C + B*G)*(1/t0)*(1/(G + x))


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = C + x
    return y - A*(B*(1/(x*(1/C) + 1)) + (1 - B)*(1/(x*(1/G) + 1))) - D*x*(t0 - B*C + B*G)*(1/t0)*(1/(G + x))


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = B - 1
    t1 = x*(A - D)
    t2 = C + x
    t3 = (1/t2)
    t4 = (1/(G + x))
    t5 = t3*t4
    return (
        -t0*(1/(x*(1/G) + 1)) + B*(1/(x*(1/C) + 1)),
        t1*t5*(C - G),
        t1*t3**2*B,
        t5*x*(t2 - B*C + B*G),
        -t0*t1*t4**2,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = B - 1
    t1 = -t0*(1/(x*(1/G) + 1)) + B*(1/(x*(1/C) + 1))
    t2 = C + x
    t3 = (1/t2)
    t4 = (1/(G + x))
    t5 = t3*t4*x
    t6 = t5*(t2 - B*C + B*G)
    t7 = w*(-y + t1*A + t6*D)
    t8 = t7*(A - D)
    t9 = t8*x
    return summed(
        -t1*t7,
        -t5*t8*(C - G),
        -t3**2*t9*B,
        -t6*t7,
        t0*t4**2*t9,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = B - 1
    t1 = -t0*(1/(x*(1/G) + 1)) + B*(1/(x*(1/C) + 1))
    t2 = A - D
    t3 = C + x
    t4 = (1/t3)
    t5 = w*t1*x
    t6 = t4*t5
    t7 = (1/(G + x))
    t8 = C - G
    t9 = t7*t8
    t10 = w*x**2
    t11 = t2**2*t10
    t12 = t4**2
    t13 = t7**2
    t14 = t12*t13
    t15 = t11*t14
    t16 = t2*B
    t17 = t4**3
    t18 = t3 - B*C + B*G
    t19 = t7*t18
    t20 = t10*t14
    t21 = t0*t2
    t22 = t4*t7**3
    return symmetric(summed(
        w*t1**2,
        t2*t6*t9,
        t8**2*t15,
        t5*t12*t16,
        t9*t11*t17*B,
        t4**4*t11*B**2,
        t6*t19,
        t2*t8*t18*t20,
        t10*t16*t17*t19,
        t18**2*t20,
        -t5*t13*t21,
        -t0*t8*t11*t22,
        -t0*t15*B,
        -t10*t18*t21*t22,
        t0**2*t7**4*t11,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = B - 1
    t1 = -t0*(1/(x*(1/G) + 1)) + B*(1/(x*(1/C) + 1))
    t2 = C + x
    t3 = (1/t2)
    t4 = t3*x
    t5 = (1/(G + x))
    t6 = C - G
    t7 = t5*t6
    t8 = w*t4*t7
    t9 = A - D
    t10 = t1*t9
    t11 = t2 - B*C + B*G
    t12 = t5*t11
    t13 = t4*t12
    t14 = -y + t1*A + t13*D
    t15 = t8*t14
    t16 = x**2
    t17 = t9**2*t16
    t18 = t5**2
    t19 = w*t3**2
    t20 = t18*t19
    t21 = t19*B
    t22 = t10*x
    t23 = t14*x
    t24 = t21*t23
    t25 = w*t17
    t26 = t3**3*B
    t27 = t9*t23
    t28 = w*t26
    t29 = 2*t27
    t30 = t16*t20
    t31 = t9*t11
    t32 = w*t18
    t33 = t0*t32
    t34 = t23*t33
    t35 = t0*t5**3
    t36 = t3*t35
    return symmetric(summed(
        w*t1**2,
        t8*t10 + t15,
        t6**2*t17*t20,
        t21*t22 + t24,
        t7*t25*t26 + t19*t27,
        t3**4*t25*B**2 - t28*t29,
        w*t1*t13,
        t6*t30*t31 - t15,
        t9*t12*t16*t28 - t24,
        t11**2*t30,
        -t22*t33 - t34,
        -t6*t25*t36 - t27*t32,
        -t0*t17*t18*t21,
        -w*t16*t31*t36 + t34,
        w*t29*t35 + t0**2*t5**4*t25,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D, G))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = logistic_pair(at[0])[0]
    B_rest = logistic_pair(at[0])[1]
    C = exp(at[1])
    G = exp(at[2])
    for i in range(n):
        x = points[i]
        t0 = (1/(x*(1/C) + 1))
        t1 = (1/(x*(1/G) + 1))
        t2 = C + x
        t3 = (1/t2)
        t4 = (1/(G + x))
        out[i] = t0*B + t1*B_rest
        out[n + i] = t3*t4*x*(t2 - B*C + B*G)
        out[2*n + i] = 0
        out[3*n + i] = t3
        out[4*n + i] = t4
        out[5*n + i] = t0
        out[6*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = logistic_pair(at[0])[0]
    B_rest = logistic_pair(at[0])[1]
    C = exp(at[1])
    G = exp(at[2])
    A = at[6]
    D = at[7]
    t2 = B*B_rest
    t3 = -C + G
    t9 = (1/C)
    t12 = 1 - B
    t18 = (1/G)
    t27 = C*D
    t28 = A*B
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_9 = 0.0
    sum_10 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_14 = 0.0
    for i in range(n):
        x = points[i]
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        kept_2 = out[5*n + i]
        kept_3 = out[6*n + i]
        t0 = B_rest*kept_2
        t1 = B_rest*kept_3
        t4 = kept_1*x
        t5 = t4*kept_0
        t6 = t3*t5
        t7 = t2*t6
        t8 = kept_2**2
        t10 = t8*t9*x
        t11 = t10*B
        t13 = -B*C + B*G + C + x
        t14 = kept_0**2
        t15 = t4*t14
        t16 = t12*kept_0*kept_1*x - t13*t15
        t17 = t16*C
        t19 = kept_3**2
        t20 = t19*B_rest*x
        t21 = t18*t20
        t22 = t5*B
        t23 = kept_1**2
        t24 = t23*kept_0*x
        t25 = -t13*t24 + t22
        t26 = t25*G
        t29 = 2*x**2
        slopes[i] = t7*D + A*(t0*B - t1*B)
        slopes[n + i] = t11*A + t17*D
        slopes[2*n + i] = t21*A + t26*D
        sum_0 += pull[i]*(t2*(kept_2 - kept_3))
        sum_1 += pull[i]*(t11)
        sum_2 += pull[i]*(t21)
        sum_3 += pull[i]*(t7)
        sum_4 += pull[i]*(t17)
        sum_5 += pull[i]*(t26)
        sum_6 += pull[i]*(-t2*(t3*t22*D + A*(B*kept_2 - B*kept_3)) + B*B_rest*(t6*B_rest*D + A*(t0 - t1)))
        sum_9 += pull[i]*(t2*(t10*A + t27*(-t3*t15 - t5)))
        sum_10 += pull[i]*(C*(-t8*t9**2*t28*x + t9**3*t28*t29*kept_2**3 + t16*D + t27*(2*t4*t13*kept_0**3 - 2*t12*t15)))
        sum_12 += pull[i]*(-t2*t18*t19*A*x + B*B_rest*D*G*(-t3*t24 + t5))
        sum_13 += pull[i]*(t27*G*(-t12*t24 + t13*t14*t23*x - t15*B))
        sum_14 += pull[i]*(G*(t18**3*t29*A*B_rest*kept_3**3 - t18**2*t20*A + t25*D + D*G*(2*t13*kept_0*kept_1**3*x - 2*t24*B)))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[9] = sum_9
    sums[10] = sum_10
    sums[12] = sum_12
    sums[13] = sum_13
    sums[14] = sum_14


def limit_0(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as C → 0: one site plus a term in 1/x, with a jump at x = 0."""
    return (
        1,
        B*(1/(x*(1/G) + 1)) + (1/x),
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as G → ∞: one site plus a straight line."""
    t0 = C + x
    return (
        1,
        x*(t0 + B)*(1/t0),
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as G - C → 0: a hyperbola."""
    return (
        1,
        (1/(C + x)),
        0,
    )


def limit_3(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as B → 1: a hyperbola."""
    return (
        1,
        (1/(C + x)),
        0,
    )


def limit_4(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a hyperbola."""
    return (
        1,
        (1/(G + x)),
        0,
    )


SPEC = Spec(
    name='two-site-competition',
    formula='D + (A - D)*(B/(1 + x/C) + (1 - B)/(1 + x/G))',
    inputs=('x',),
    description='competition at two sites',
    field_of_use='Binding and receptors',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='fraction', linear=False, dimension=(0.0, 0.0), meaning='share of the tighter site'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning="tighter site's IC50"),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
        Parameter(name='G', domain='positive', linear=False, dimension=(1.0, 0.0), meaning="weaker site's IC50"),
    ),
    kernels=Kernels(columns, derivatives, kept=4),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    ordered=(('C', 'G'),),
    limits=(
        Limit('C', 0.0, 'one site plus a term in 1/x, with a jump at x = 0', 'a + b*(B/(1 + x/G) + 1/x)', limit_0),
        Limit('G', float('inf'), 'one site plus a straight line', 'a + b*x*(B + C + x)/(C + x)', limit_1),
        Limit('G - C', 0.0, 'a hyperbola', 'a + b/(C + x)', limit_2),
        Limit('B', 1.0, 'a hyperbola', 'a + b/(C + x)', limit_3),
        Limit('B', 0.0, 'a hyperbola', 'a + b/(G + x)', limit_4),
    ),
)
