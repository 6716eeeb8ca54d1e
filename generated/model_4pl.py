# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""4pl: four-parameter logistic.

    y = D + (A - D)/(1 + (x/C)^B)
"""

from halfmax.kernel.contract import Expression, Kernels, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose, logistic_pair
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    return A*t0[1] + D*t0[0]


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = logistic_pair(B*(-log_dose(C) + log_dose(x)))
    return y - A*t0[1] - D*t0[0]


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = t1[0]
    t4 = t2*t3*(A - D)
    return (
        t2,
        t0*t4,
        t4*B*(1/C),
        t3,
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = t1[0]
    t4 = w*(-y + t2*A + t3*D)
    t5 = t2*t4
    t6 = t3*t5*(A - D)
    return summed(
        -t5,
        -t0*t6,
        -t6*B*(1/C),
        -t3*t4,
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = log_dose(C) - log_dose(x)
    t1 = logistic_pair(-t0*B)
    t2 = t1[1]
    t3 = w*t2**2
    t4 = A - D
    t5 = t0*t4
    t6 = t1[0]
    t7 = t3*t6
    t8 = t6**2
    t9 = t3*t4**2*t8
    t10 = B*(1/C)
    t11 = t4*t10
    t12 = t2*t6
    t13 = t10*t12
    t14 = w*t8
    t15 = t2*t14
    return symmetric(summed(
        t3,
        t5*t7,
        t0**2*t9,
        t7*t11,
        t0*t9*t10,
        w*(t13*A - t13*D)**2,
        w*t12,
        t5*t15,
        t11*t15,
        t14,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(C) - log_dose(x)
    t1 = -t0
    t2 = t1*B
    t3 = logistic_pair(t2)
    t4 = t3[1]
    t5 = t4**2
    t6 = t4*D
    t7 = t3[0]
    t8 = t7*D
    t9 = -y + 2*t4*A - t6 + t8
    t10 = w*t4*t7
    t11 = t0*t10
    t12 = t4*A
    t13 = t7*t12
    t14 = t4*t8
    t15 = t0*t13 + t1*t14
    t16 = t7**2
    t17 = t5*t8
    t18 = t0*t1
    t19 = t7*A
    t20 = t5*t19
    t21 = -y + t8 + t12
    t22 = w*t21
    t23 = (1/C)
    t24 = t10*B
    t25 = t23*t24
    t26 = t13*t23
    t27 = t14*t23
    t28 = t2*t23
    t29 = t0*t16*t23*B
    t30 = 2*t8
    t31 = y - t12 + t19 - t30
    return symmetric(summed(
        w*t5,
        t9*t11,
        w*t15**2 + t22*(t0**2*t12*t16 + t1**2*t17 + t6*t16*t18 + t18*t20),
        t9*t25,
        w*t15*(t26*B - t27*B) + t22*(-t6*t29 + t12*t29 - t17*t28 + t20*t28 + t26 - t27),
        t23**2*t24*(A - D)*(y*t4*B - y*t7*B + 2*t4*t7*A*B - t4*t30*B - t5*A*B + t16*B*D - t21),
        t10,
        t11*t31,
        t25*t31,
        w*t16,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        t0 = logistic_pair(B*from_anchor - C_logit)
        out[i] = t0[1]
        out[n + i] = t0[0]
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    A = at[4]
    D = at[5]
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[6] = 0.0
    sums[7] = 0.0
    for i in range(n):
        from_anchor = points[n + i] - at[3]
        kept_0 = out[n + i]
        kept_1 = out[i]
        t0 = kept_0*kept_1
        t1 = t0*(A - D)
        t2 = B*from_anchor
        t3 = t1*t2
        t4 = t0*t2
        t5 = t1*(kept_0 - kept_1)
        slopes[i] = -t3
        slopes[n + i] = t1
        sums[0] += pull[i]*(-t4)
        sums[1] += pull[i]*(t0)
        sums[2] += pull[i]*(t4)
        sums[3] += pull[i]*(-t0)
        sums[4] += pull[i]*(t3*(-t2*kept_1 + B*from_anchor*kept_0 - 1))
        sums[6] += pull[i]*(-t2*t5)
        sums[7] += pull[i]*(t5)


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Its value."""
    return C*exp(log_dose(odds)*(1/B))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[3]
    t0 = (1/B)
    for i in range(n):
        log_odds = points[n + i]
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*C_logit + t0*log_odds + C_anchor


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    t0 = (1/B)
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[6] = 0.0
    sums[7] = 0.0
    for i in range(n):
        log_odds = points[n + i]
        t1 = t0**2*B*(C_logit + log_odds)
        slopes[i] = -t1
        slopes[n + i] = t0
        sums[4] += pull[i]*(t1*(2*t0*B - 1))
        sums[6] += pull[i]*(-t0)


def combination_0_value(A: Lanes, B: Lanes, C: Lanes, D: Lanes) -> Lanes:
    """Its value."""
    return (-A + D)*exp(-B*log_dose(C))


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[3]
    t0 = exp(-B*(C_anchor + C_logit*(1/B)))
    for i in range(n):
        out[i] = -t0
        out[n + i] = t0
        out[2*n + i] = 0


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[3]
    A = at[4]
    D = at[5]
    t0 = exp(-B*(C_anchor + C_logit*(1/B)))
    t1 = t0*(A - D)
    t2 = B*C_anchor
    t3 = t1*t2
    t4 = t0*t2
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[6] = 0.0
    sums[7] = 0.0
    for i in range(n):
        slopes[i] = t3
        slopes[n + i] = t1
        sums[0] += pull[i]*(t4)
        sums[1] += pull[i]*(t0)
        sums[2] += pull[i]*(-t4)
        sums[3] += pull[i]*(-t0)
        sums[4] += pull[i]*(-t3*(t2 - 1))
        sums[6] += pull[i]*(-t3)
        sums[7] += pull[i]*(-t0*A + t0*D)


SPEC = Spec(
    name='4pl',
    formula='D + (A - D)/(1 + (x/C)^B)',
    inputs=('x',),
    description='four-parameter logistic',
    aliases=('4P',),
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0)),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=0), potency_value, form='log', trends={'B': 0, 'C': 1}),
    ec50='C',
    combinations={
        '(D - A)/C^B': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='linear', trends={'A': -1, 'B': 0, 'C': 0, 'D': 1}),
    },
)
