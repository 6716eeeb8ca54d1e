# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""quartic: polynomial of degree 4.

    y = A + B*x + C*x^2 + D*x^3 + G*x^4
"""

from math import inf
from halfmax.kernel.contract import Kernels, Parameter, Spec, Statistics
from halfmax.kernel.elementary import maximum, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    return A + B*x + C*x**2 + D*x**3 + G*x**4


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
        out[i] = y - A - B*x - C*x**2 - D*x**3 - G*x**4


def jacobian(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The mean's slope by each parameter."""
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = x
        out[2*n + i] = x**2
        out[3*n + i] = x**3
        out[4*n + i] = x**4


def score(n: int, points: Rows, at: Rows, out: Rows, sums: Rows) -> None:
    """The log-likelihood's gradient."""
    by_A = 1
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    for i in range(n):
        x = points[i]
        pull_ = points[n + i]
        by_B = x
        by_C = x**2
        by_D = x**3
        by_G = x**4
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
    by_A = 1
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
        t0 = weight*by_A
        by_B = x
        t1 = weight*by_B
        by_C = x**2
        t2 = weight*by_C
        by_D = x**3
        by_G = x**4
        sum_0 += weight*by_A**2
        sum_1 += t0*by_B
        sum_2 += weight*by_B**2
        sum_3 += t0*by_C
        sum_4 += t1*by_C
        sum_5 += weight*by_C**2
        sum_6 += t0*by_D
        sum_7 += t1*by_D
        sum_8 += t2*by_D
        sum_9 += weight*by_D**2
        sum_10 += t0*by_G
        sum_11 += t1*by_G
        sum_12 += t2*by_G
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
    by_A = 1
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
        t0 = bend*by_A
        by_B = x
        t1 = bend*by_B
        by_C = x**2
        t2 = bend*by_C
        by_D = x**3
        by_G = x**4
        sum_0 += bend*by_A**2
        sum_1 += t0*by_B
        sum_2 += bend*by_B**2
        sum_3 += t0*by_C
        sum_4 += t1*by_C
        sum_5 += bend*by_C**2
        sum_6 += t0*by_D
        sum_7 += t1*by_D
        sum_8 += t2*by_D
        sum_9 += bend*by_D**2
        sum_10 += t0*by_G
        sum_11 += t1*by_G
        sum_12 += t2*by_G
        sum_13 += bend*by_D*by_G
        sum_14 += bend*by_G**2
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
    """The columns of A, B, C, D, G, the offset."""
    for i in range(n):
        x = points[i]
        out[i] = 1
        out[n + i] = x
        out[2*n + i] = x**2
        out[3*n + i] = x**3
        out[4*n + i] = x**4
        out[5*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""


SPEC = Spec(
    name='quartic',
    formula='A + B*x + C*x^2 + D*x^3 + G*x^4',
    inputs=('x',),
    description='polynomial of degree 4',
    field_of_use='General',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='intercept'),
        Parameter(name='B', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='slope'),
        Parameter(name='C', domain='real', linear=True, dimension=(-2.0, 1.0), meaning='quadratic term'),
        Parameter(name='D', domain='real', linear=True, dimension=(-3.0, 1.0), meaning='cubic term'),
        Parameter(name='G', domain='real', linear=True, dimension=(-4.0, 1.0), meaning='quartic term'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    statistics=Statistics(residual, jacobian, score, expected_information, observed_information, profile_information),
    input_domains=('real',),
    shifted=('A',),
)
