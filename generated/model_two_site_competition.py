# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""two-site-competition: competition at two sites.

    y = D + (A - D)*(B/(1 + x/C) + (1 - B)/(1 + x/G))
"""

from math import inf
from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, Statistics
from halfmax.kernel.elementary import exp, logistic_pair, maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    t0 = C + x
    return A*(B*(1/(x*(1/C) + 1)) + (1 - B)*(1/(x*(1/G) + 1))) + D*x*(t0 - B*C + B*G)*(1/t0)*(1/(G + x))


def residual(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Observed minus expected."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    for i in range(n):
        x = points[i]
        y = points[n + i]
        t0 = C + x
        out[i] = y - A*(B*(1/(x*(1/C) + 1)) + (1 - B)*(1/(x*(1/G) + 1))) - D*x*(t0 - B*C + B*G)*(1/t0)*(1/(G + x))


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    t0 = B - 1
    for i in range(n):
        x = points[i]
        t1 = x*(A - D)
        t2 = C + x
        t3 = (1/t2)
        t4 = (1/(G + x))
        t5 = t3*t4
        out[i] = -t0*(1/(x*(1/G) + 1)) + B*(1/(x*(1/C) + 1))
        out[n + i] = t1*t5*(C - G)
        out[2*n + i] = t1*t3**2*B
        out[3*n + i] = t5*x*(t2 - B*C + B*G)
        out[4*n + i] = -t0*t1*t4**2


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    t0 = B - 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        t1 = x*(A - D)
        t2 = C + x
        t3 = (1/t2)
        t4 = (1/(G + x))
        t5 = t3*t4
        by_A = -t0*(1/(x*(1/G) + 1)) + B*(1/(x*(1/C) + 1))
        by_B = t1*t5*(C - G)
        by_C = t1*t3**2*B
        by_D = t5*x*(t2 - B*C + B*G)
        by_G = -t0*t1*t4**2
        sum_0 += pull_*by_A
        sum_1 += pull_*by_B
        sum_2 += pull_*by_C
        sum_3 += pull_*by_D
        sum_4 += pull_*by_G
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4


def expected_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Fisher's information, as a lower triangle."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    t0 = B - 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    sum_8 = 0.0
    sum_9 = 0.0
    sum_10 = 0.0
    sum_11 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_14 = 0.0
    for i in range(n):
        x = points[i]
        weight = points[n + i]
        t1 = x*(A - D)
        t2 = C + x
        t3 = (1/t2)
        t4 = (1/(G + x))
        t5 = t3*t4
        by_A = -t0*(1/(x*(1/G) + 1)) + B*(1/(x*(1/C) + 1))
        t6 = weight*by_A
        by_B = t1*t5*(C - G)
        t7 = weight*by_B
        by_C = t1*t3**2*B
        t8 = weight*by_C
        by_D = t5*x*(t2 - B*C + B*G)
        by_G = -t0*t1*t4**2
        sum_0 += weight*by_A**2
        sum_1 += t6*by_B
        sum_2 += weight*by_B**2
        sum_3 += t6*by_C
        sum_4 += t7*by_C
        sum_5 += weight*by_C**2
        sum_6 += t6*by_D
        sum_7 += t7*by_D
        sum_8 += t8*by_D
        sum_9 += weight*by_D**2
        sum_10 += t6*by_G
        sum_11 += t7*by_G
        sum_12 += t8*by_G
        sum_13 += weight*by_D*by_G
        sum_14 += weight*by_G**2
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[7] = sum_7
    sums[8] = sum_8
    sums[9] = sum_9
    sums[10] = sum_10
    sums[11] = sum_11
    sums[12] = sum_12
    sums[13] = sum_13
    sums[14] = sum_14


def observed_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Minus the log-likelihood's Hessian, likewise."""
    A = at[0]
    B = at[1]
    C = at[2]
    D = at[3]
    G = at[4]
    t0 = B - 1
    t1 = C - G
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    sum_8 = 0.0
    sum_9 = 0.0
    sum_10 = 0.0
    sum_11 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_14 = 0.0
    for i in range(n):
        x = points[i]
        bend = points[n + i]
        pull_ = points[2*n + i]
        t2 = x*(A - D)
        t3 = C + x
        t4 = (1/t3)
        t5 = (1/(G + x))
        t6 = t4*t5
        t7 = t4**2
        t8 = t7*B
        t9 = t6*x
        t10 = t5**2
        t11 = t0*t10
        by_A = -t0*(1/(x*(1/G) + 1)) + B*(1/(x*(1/C) + 1))
        t12 = bend*by_A
        t13 = pull_*t1*t9
        t14 = pull_*x
        t15 = t8*t14
        by_B = t1*t2*t6
        t16 = bend*by_B
        t17 = pull_*t2
        t18 = 2*t17
        by_C = t2*t8
        t19 = bend*by_C
        t20 = t11*t14
        by_D = t9*(t3 - B*C + B*G)
        by_G = -t2*t11
        sum_0 += bend*by_A**2
        sum_1 += t12*by_B - t13
        sum_2 += bend*by_B**2
        sum_3 += t12*by_C - t15
        sum_4 += -t7*t17 + t16*by_C
        sum_5 += bend*by_C**2 + t4**3*t18*B
        sum_6 += t12*by_D
        sum_7 += t13 + t16*by_D
        sum_8 += t15 + t19*by_D
        sum_9 += bend*by_D**2
        sum_10 += t12*by_G + t20
        sum_11 += t10*t17 + t16*by_G
        sum_12 += t19*by_G
        sum_13 += bend*by_D*by_G - t20
        sum_14 += bend*by_G**2 - t0*t5**3*t18
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[7] = sum_7
    sums[8] = sum_8
    sums[9] = sum_9
    sums[10] = sum_10
    sums[11] = sum_11
    sums[12] = sum_12
    sums[13] = sum_13
    sums[14] = sum_14


def profile_information(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """Schur complements: the information that is left for each parameter once the rest are free."""
    I_0_0 = at[0]
    I_1_0 = at[1]
    I_1_1 = at[2]
    I_2_0 = at[3]
    I_2_1 = at[4]
    I_2_2 = at[5]
    I_3_0 = at[6]
    I_3_1 = at[7]
    I_3_2 = at[8]
    I_3_3 = at[9]
    I_4_0 = at[10]
    I_4_1 = at[11]
    I_4_2 = at[12]
    I_4_3 = at[13]
    I_4_4 = at[14]
    pivot = where(0.99999999999999*I_2_2 > 0.0, I_2_2, inf)
    ratio_0 = I_2_0/pivot
    ratio_1 = I_2_1/pivot
    ratio_3 = I_3_2/pivot
    ratio_4 = I_4_2/pivot
    S1_0_0 = I_0_0 - I_2_0*ratio_0
    S1_1_0 = I_1_0 - I_2_1*ratio_0
    S1_1_1 = I_1_1 - I_2_1*ratio_1
    S1_3_0 = I_3_0 - I_3_2*ratio_0
    S1_3_1 = I_3_1 - I_3_2*ratio_1
    S1_3_3 = -I_3_2*ratio_3 + I_3_3
    S1_4_0 = I_4_0 - I_4_2*ratio_0
    S1_4_1 = I_4_1 - I_4_2*ratio_1
    S1_4_3 = -I_4_2*ratio_3 + I_4_3
    S1_4_4 = -I_4_2*ratio_4 + I_4_4
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_0 = S1_3_0/pivot
    ratio_1 = S1_3_1/pivot
    ratio_4 = S1_4_3/pivot
    S1_0_0 = S1_0_0 - S1_3_0*ratio_0
    S1_1_0 = S1_1_0 - S1_3_1*ratio_0
    S1_1_1 = S1_1_1 - S1_3_1*ratio_1
    S1_4_0 = S1_4_0 - S1_4_3*ratio_0
    S1_4_1 = S1_4_1 - S1_4_3*ratio_1
    S1_4_4 = -S1_4_3*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S1_4_4 > 0.0, S1_4_4, inf)
    ratio_0 = S1_4_0/pivot
    ratio_1 = S1_4_1/pivot
    S1_0_0 = S1_0_0 - S1_4_0*ratio_0
    S1_1_0 = S1_1_0 - S1_4_1*ratio_0
    S1_1_1 = S1_1_1 - S1_4_1*ratio_1
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_0 = S1_1_0/pivot
    S2_0_0 = S1_0_0 - S1_1_0*ratio_0
    profile_0 = maximum(0, S2_0_0)
    pivot = where(-1e-14*I_0_0 + S1_0_0 > 0.0, S1_0_0, inf)
    ratio_1 = S1_1_0/pivot
    S2_1_1 = -S1_1_0*ratio_1 + S1_1_1
    profile_1 = maximum(0, S2_1_1)
    pivot = where(0.99999999999999*I_0_0 > 0.0, I_0_0, inf)
    ratio_2 = I_2_0/pivot
    ratio_3 = I_3_0/pivot
    ratio_4 = I_4_0/pivot
    ratio_1 = I_1_0/pivot
    S1_2_2 = -I_2_0*ratio_2 + I_2_2
    S1_2_1 = -I_2_0*ratio_1 + I_2_1
    S1_3_2 = -I_3_0*ratio_2 + I_3_2
    S1_3_3 = -I_3_0*ratio_3 + I_3_3
    S1_3_1 = -I_3_0*ratio_1 + I_3_1
    S1_4_2 = -I_4_0*ratio_2 + I_4_2
    S1_4_3 = -I_4_0*ratio_3 + I_4_3
    S1_4_4 = -I_4_0*ratio_4 + I_4_4
    S1_4_1 = -I_4_0*ratio_1 + I_4_1
    S1_1_1 = -I_1_0*ratio_1 + I_1_1
    pivot = where(-1e-14*I_1_1 + S1_1_1 > 0.0, S1_1_1, inf)
    ratio_2 = S1_2_1/pivot
    ratio_3 = S1_3_1/pivot
    ratio_4 = S1_4_1/pivot
    S1_2_2 = -S1_2_1*ratio_2 + S1_2_2
    S1_3_2 = -S1_3_1*ratio_2 + S1_3_2
    S1_3_3 = -S1_3_1*ratio_3 + S1_3_3
    S1_4_2 = -S1_4_1*ratio_2 + S1_4_2
    S1_4_3 = -S1_4_1*ratio_3 + S1_4_3
    S1_4_4 = -S1_4_1*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_3_3 + S1_3_3 > 0.0, S1_3_3, inf)
    ratio_2 = S1_3_2/pivot
    ratio_4 = S1_4_3/pivot
    S2_2_2 = S1_2_2 - S1_3_2*ratio_2
    S2_4_2 = S1_4_2 - S1_4_3*ratio_2
    S2_4_4 = -S1_4_3*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S2_4_4 > 0.0, S2_4_4, inf)
    ratio_2 = S2_4_2/pivot
    S2_2_2 = S2_2_2 - S2_4_2*ratio_2
    profile_2 = maximum(0, S2_2_2)
    pivot = where(-1e-14*I_2_2 + S1_2_2 > 0.0, S1_2_2, inf)
    ratio_3 = S1_3_2/pivot
    ratio_4 = S1_4_2/pivot
    S2_3_3 = -S1_3_2*ratio_3 + S1_3_3
    S2_4_3 = -S1_4_2*ratio_3 + S1_4_3
    S2_4_4 = -S1_4_2*ratio_4 + S1_4_4
    pivot = where(-1e-14*I_4_4 + S2_4_4 > 0.0, S2_4_4, inf)
    ratio_3 = S2_4_3/pivot
    S3_3_3 = S2_3_3 - S2_4_3*ratio_3
    profile_3 = maximum(0, S3_3_3)
    pivot = where(-1e-14*I_3_3 + S2_3_3 > 0.0, S2_3_3, inf)
    ratio_4 = S2_4_3/pivot
    S3_4_4 = -S2_4_3*ratio_4 + S2_4_4
    profile_4 = maximum(0, S3_4_4)
    sums[0] = profile_0
    sums[1] = profile_1
    sums[2] = profile_2
    sums[3] = profile_3
    sums[4] = profile_4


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
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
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
