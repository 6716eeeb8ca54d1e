# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""brain-cousens: logistic with hormesis.

    y = D + (A - D + G*x)/(1 + (x/C)^B)
"""

from halfmax.kernel.contract import Kernels, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose, logistic_pair
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    t1 = t0[1]
    return t1*A + t1*G*x + D*t0[0]


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    t1 = t0[1]
    return y - t1*A - t1*G*x - D*t0[0]


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = t1[0]
    t4 = t2*t3*(A - D + G*x)
    return (
        t2,
        t0*t4,
        t4*B*(1/C),
        t3,
        t2*x,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = t1[0]
    t4 = G*x
    t5 = w*(-y + t2*t4 + t2*A + t3*D)
    t6 = t2*t5
    t7 = t3*t6*(t4 + A - D)
    return summed(
        -t6,
        -t0*t7,
        -t7*B*(1/C),
        -t3*t5,
        -t6*x,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = log_dose(C) - log_dose(x)
    t1 = -t0
    t2 = logistic_pair(t1*B)
    t3 = t2[1]
    t4 = w*t3**2
    t5 = G*x
    t6 = t5 + A - D
    t7 = t0*t6
    t8 = t2[0]
    t9 = t4*t8
    t10 = t8**2
    t11 = t4*t6**2*t10
    t12 = (1/C)
    t13 = t12*B
    t14 = t6*t13
    t15 = t3*t8
    t16 = t13*t15
    t17 = t15*D
    t18 = t0*t15
    t19 = w*t15
    t20 = w*t10
    t21 = t3*t20
    t22 = t4*x
    t23 = t8*t22
    return symmetric(summed(
        t4,
        t7*t9,
        t0**2*t11,
        t9*t14,
        w*(t1*t17 + t5*t18 + t18*A)*(t5*t16 - t13*t17 + t16*A),
        t11*t12**2*B**2,
        t19,
        t7*t21,
        t14*t21,
        t20,
        t22,
        t7*t23,
        t14*t23,
        t19*x,
        t4*x**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(C) - log_dose(x)
    t1 = -t0
    t2 = t1*B
    t3 = logistic_pair(t2)
    t4 = t3[1]
    t5 = t4**2
    t6 = w*t5
    t7 = t4*D
    t8 = t4*A
    t9 = G*x
    t10 = t4*t9
    t11 = t3[0]
    t12 = t11*D
    t13 = -y + t12
    t14 = -t7 + 2*t8 + 2*t10 + t13
    t15 = w*t4*t11
    t16 = t0*t15
    t17 = t8*t11
    t18 = t4*t12
    t19 = t10*t11
    t20 = t0*t17 + t0*t19 + t1*t18
    t21 = t11**2
    t22 = t0**2*t21
    t23 = t5*t12
    t24 = t0*t1
    t25 = t11*A
    t26 = t5*t25
    t27 = t7*t21
    t28 = t9*t11
    t29 = t5*t28
    t30 = w*(t8 + t10 + t13)
    t31 = (1/C)
    t32 = t31*B
    t33 = t15*t32
    t34 = t17*t31
    t35 = t18*t31
    t36 = t19*t31
    t37 = t34*B - t35*B + t36*B
    t38 = t2*t31
    t39 = t0*t32
    t40 = t31**2
    t41 = t40*B
    t42 = B**2
    t43 = t40*t42
    t44 = y - t8 - t10 - 2*t12 + t25 + t28
    t45 = t15*x
    t46 = t14*t45
    return symmetric(summed(
        t6,
        t14*t16,
        w*t20**2 + t30*(t1**2*t23 + t8*t22 + t10*t22 + t24*t26 + t24*t27 + t24*t29),
        t14*t33,
        w*t20*t37 + t30*(t8*t21*t39 + t10*t21*t39 - t23*t38 + t26*t38 - t27*t39 + t29*t38 + t34 - t35 + t36),
        w*t37**2 + t30*(t4*t11*t40*B*D + t4*t21*t40*t42*A + t4*t21*t40*t42*G*x + t5*t11*t40*t42*D - t17*t41 - t19*t41 - t26*t43 - t27*t43 - t29*t43),
        t15,
        t16*t44,
        t33*t44,
        w*t21,
        t6*x,
        t0*t46,
        t32*t46,
        t45,
        t6*x**2,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D, G))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, G, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    for i in range(n):
        x = points[i]
        from_anchor = points[n + i] - at[3]
        t0 = logistic_pair(B*from_anchor - C_logit)
        t1 = t0[1]
        out[i] = t1
        out[n + i] = t0[0]
        out[2*n + i] = t1*x
        out[3*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[4]
    D = at[5]
    G = at[6]
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = 0.0
    sums[6] = 0.0
    sums[8] = 0.0
    sums[9] = 0.0
    for i in range(n):
        x = points[i]
        from_anchor = points[n + i] - at[3]
        kept_0 = out[n + i]
        kept_1 = out[i]
        t0 = kept_0*kept_1
        t1 = t0*(A - D + G*x)
        t2 = B*from_anchor
        t3 = t1*t2
        t4 = t0*t2
        t5 = t0*x
        t6 = t1*(kept_0 - kept_1)
        slopes[i] = -t3
        slopes[n + i] = t1
        sums[0] += pull[i]*(-t4)
        sums[1] += pull[i]*(t0)
        sums[2] += pull[i]*(t4)
        sums[3] += pull[i]*(-t0)
        sums[4] += pull[i]*(-t2*t5)
        sums[5] += pull[i]*(t5)
        sums[6] += pull[i]*(t3*(-t2*kept_1 + B*from_anchor*kept_0 - 1))
        sums[8] += pull[i]*(-t2*t6)
        sums[9] += pull[i]*(t6)


SPEC = Spec(
    name='brain-cousens',
    formula='D + (A - D + G*x)/(1 + (x/C)^B)',
    inputs=('x',),
    description='logistic with hormesis',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='dose scale'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
        Parameter(name='G', domain='real', linear=True, dimension=(-1.0, 1.0), meaning='low-dose stimulation'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0)),
)
