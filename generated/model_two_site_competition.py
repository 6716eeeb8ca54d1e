# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""two-site-competition: competition at two sites.

    y = D + (A - D)*(B/(1 + x/C) + (1 - B)/(1 + x/G))
"""

from halfmax.kernel.contract import Kernels, Parameter, Spec, schur_complements, summed, symmetric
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
    t0 = (1/C)
    t1 = (1/(t0*x + 1))
    t2 = 1 - B
    t3 = (1/G)
    t4 = (1/(t3*x + 1))
    t5 = C + x
    t6 = (1/t5)
    t7 = (1/(G + x))
    t8 = t6*t7*x
    t9 = t8*D
    t10 = A*x
    t11 = t5 - B*C + B*G
    t12 = t11*D*x
    return (
        t1*B + t2*t4,
        t9*(-C + G) + A*(t1 - t4),
        t0**2*t1**2*t10*B + t2*t9 - t6**2*t7*t12,
        t8*t11,
        t2*t3**2*t4**2*t10 - t6*t7**2*t12 + t9*B,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/C)
    t1 = (1/(t0*x + 1))
    t2 = 1 - B
    t3 = (1/G)
    t4 = (1/(t3*x + 1))
    t5 = t1*B + t2*t4
    t6 = C + x
    t7 = t6 - B*C + B*G
    t8 = (1/t6)
    t9 = (1/(G + x))
    t10 = t8*t9*D*x
    t11 = w*(-y + t5*A + t7*t10)
    t12 = A*x
    t13 = t7*D*x
    return summed(
        -t5*t11,
        -t11*(t10*(-C + G) + A*(t1 - t4)),
        -t11*(t0**2*t1**2*t12*B + t2*t10 - t8**2*t9*t13),
        -t7*t8*t9*t11*x,
        -t11*(t2*t3**2*t4**2*t12 - t8*t9**2*t13 + t10*B),
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/C)
    t1 = (1/(t0*x + 1))
    t2 = 1 - B
    t3 = (1/G)
    t4 = (1/(t3*x + 1))
    t5 = t1*B + t2*t4
    t6 = C + x
    t7 = (1/t6)
    t8 = (1/(G + x))
    t9 = t8*D*x
    t10 = t7*t9
    t11 = t10*(-C + G) + A*(t1 - t4)
    t12 = w*t5
    t13 = A*x
    t14 = t7**2
    t15 = t6 - B*C + B*G
    t16 = t0**2*t1**2*t13*B + t2*t10 - t9*t14*t15
    t17 = w*t11
    t18 = t7*t15*x
    t19 = t8*t18
    t20 = w*t16
    t21 = t8**2
    t22 = t2*t3**2*t4**2*t13 + t10*B - t18*t21*D
    return symmetric(summed(
        w*t5**2,
        t11*t12,
        w*t11**2,
        t12*t16,
        t16*t17,
        w*t16**2,
        t12*t19,
        t17*t19,
        t19*t20,
        w*t14*t15**2*t21*x**2,
        t12*t22,
        t17*t22,
        t20*t22,
        w*t19*t22,
        w*t22**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/C)
    t1 = (1/(t0*x + 1))
    t2 = 1 - B
    t3 = (1/G)
    t4 = (1/(t3*x + 1))
    t5 = t1*B + t2*t4
    t6 = -C + G
    t7 = C + x
    t8 = (1/t7)
    t9 = (1/(G + x))
    t10 = t9*x
    t11 = t8*t10
    t12 = t11*D
    t13 = t1 - t4
    t14 = t6*t12 + t13*A
    t15 = w*t5
    t16 = t7 - B*C + B*G
    t17 = w*(-y + t5*A + t12*t16)
    t18 = t0**2
    t19 = t1**2
    t20 = t18*t19
    t21 = t17*x
    t22 = A*x
    t23 = t8**2
    t24 = t10*t23
    t25 = t16*t24
    t26 = t2*t12 + t20*t22*B - t25*D
    t27 = w*t14
    t28 = t6*D
    t29 = 2*B
    t30 = t24*D
    t31 = 2*t2
    t32 = x**2
    t33 = t32*A
    t34 = t16*D
    t35 = t11*t16
    t36 = w*t26
    t37 = t9**2
    t38 = t4**2
    t39 = t3**2*t38
    t40 = t22*t39
    t41 = t8*t37*x
    t42 = t16*t41
    t43 = t2*t40 + t12*B - t42*D
    t44 = t41*D
    return symmetric(summed(
        w*t5**2,
        t13*t17 + t14*t15,
        w*t14**2,
        t15*t26 + t20*t21*B,
        t17*(-t12 + t18*t19*A*x - t24*t28) + t26*t27,
        w*t26**2 + t17*(t0**4*t1**3*t29*t33 - t0**3*t19*t22*t29 + 2*t8**3*t10*t34 - t30*t31),
        t15*t35,
        t6*t11*t17 + t27*t35,
        t17*(t2*t11 - t25) + t35*t36,
        w*t16**2*t23*t32*t37,
        t2*t21*t39 + t15*t43,
        t17*(t12 - t28*t41 - t40) + t27*t43,
        t17*(-t2*t44 + t16*t23*t37*D*x - t30*B) + t36*t43,
        w*t35*t43 + t17*(t11*B - t42),
        w*t43**2 + t17*(t3**4*t4**3*t31*t33 - t3**3*t22*t31*t38 + 2*t8*t9**3*t34*x - t29*t44),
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
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = 0.0
    sums[6] = 0.0
    sums[9] = 0.0
    sums[10] = 0.0
    sums[12] = 0.0
    sums[13] = 0.0
    sums[14] = 0.0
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
        sums[0] += pull[i]*(t2*(kept_2 - kept_3))
        sums[1] += pull[i]*(t11)
        sums[2] += pull[i]*(t21)
        sums[3] += pull[i]*(t7)
        sums[4] += pull[i]*(t17)
        sums[5] += pull[i]*(t26)
        sums[6] += pull[i]*(-t2*(t3*t22*D + A*(B*kept_2 - B*kept_3)) + B*B_rest*(t6*B_rest*D + A*(t0 - t1)))
        sums[9] += pull[i]*(t2*(t10*A + t27*(-t3*t15 - t5)))
        sums[10] += pull[i]*(C*(-t8*t9**2*t28*x + t9**3*t28*t29*kept_2**3 + t16*D + t27*(2*t4*t13*kept_0**3 - 2*t12*t15)))
        sums[12] += pull[i]*(-t2*t18*t19*A*x + B*B_rest*D*G*(-t3*t24 + t5))
        sums[13] += pull[i]*(t27*G*(-t12*t24 + t13*t14*t23*x - t15*B))
        sums[14] += pull[i]*(G*(t18**3*t29*A*B_rest*kept_3**3 - t18**2*t20*A + t25*D + D*G*(2*t13*kept_0*kept_1**3*x - 2*t24*B)))


SPEC = Spec(
    name='two-site-competition',
    formula='D + (A - D)*(B/(1 + x/C) + (1 - B)/(1 + x/G))',
    inputs=('x',),
    description='competition at two sites',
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
)
