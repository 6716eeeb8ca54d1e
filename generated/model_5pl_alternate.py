# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""5pl-alternate: five-parameter logistic in which C is the EC50.

    y = D + (A - D)/(1 + (2^(1/G) - 1)*(x/C)^B)^G
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, finite_or_zero, log_dose, logistic_pair, softplus, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The expected response."""
    t0 = (1/G)*0.6931471805599453
    t1 = -G*softplus(t0 + B*(-log_dose(C) + log_dose(x)) + log_dose(-expm1(-t0)))
    return A*exp(t1) - D*expm1(t1)


def residual(x: Lanes, y: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = (1/G)*0.6931471805599453
    t1 = -G*softplus(t0 + B*(-log_dose(C) + log_dose(x)) + log_dose(-expm1(-t0)))
    return y - A*exp(t1) + D*expm1(t1)


def jacobian(x: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t3 = log_dose(C) - log_dose(x)
    t4 = -t2
    t5 = expm1(t4)
    t6 = t2 - t3*B + log_dose(-t5)
    t7 = G*softplus(t6)
    t8 = -t7
    t9 = exp(t8)
    t10 = logistic_pair(t6)[0]
    t11 = t9*(A - D)
    t12 = t10*t11*G
    t13 = t1*t10
    return (
        t9,
        t3*t12,
        t12*B*(1/C),
        -expm1(t8),
        -t0*t11*(t5*t7 - t5*t13 + t13*exp(t4))*(1/t5),
    )


def score(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t3 = log_dose(C) - log_dose(x)
    t4 = -t2
    t5 = expm1(t4)
    t6 = t2 - t3*B + log_dose(-t5)
    t7 = G*softplus(t6)
    t8 = -t7
    t9 = exp(t8)
    t10 = expm1(t8)
    t11 = w*(-y + t9*A - t10*D)
    t12 = t9*t11
    t13 = logistic_pair(t6)[0]
    t14 = t12*(A - D)
    t15 = t13*t14*G
    t16 = t1*t13
    return summed(
        -t12,
        -t3*t15,
        -t15*B*(1/C),
        t10*t11,
        t0*t14*(t5*t7 - t5*t16 + t16*exp(t4))*(1/t5),
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t3 = log_dose(C) - log_dose(x)
    t4 = -t2
    t5 = expm1(t4)
    t6 = t2 - t3*B + log_dose(-t5)
    t7 = G*softplus(t6)
    t8 = w*exp(-2*t7)
    t9 = logistic_pair(t6)[0]
    t10 = t3*t9
    t11 = A - D
    t12 = t8*t11
    t13 = t12*G
    t14 = t8*t11**2
    t15 = t9**2*t14*G**2
    t16 = (1/C)
    t17 = t16*B
    t18 = t9*t17
    t19 = -t7
    t20 = expm1(t19)
    t21 = w*t20*exp(t19)
    t22 = t11*t21
    t23 = t22*G
    t24 = t1*t9
    t25 = t5*t7 - t5*t24 + t24*exp(t4)
    t26 = (1/t5)
    t27 = t25*t26
    t28 = t0*t27
    t29 = t14*t27
    return symmetric(summed(
        t8,
        t10*t13,
        t3**2*t15,
        t13*t18,
        t3*t15*t17,
        t15*t16**2*B**2,
        -t21,
        -t10*t23,
        -t18*t23,
        w*t20**2,
        -t12*t28,
        -t10*t29,
        -t18*t29,
        t22*t28,
        t0**2*t14*t25**2*t26**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t3 = log_dose(C)
    t4 = log_dose(x)
    t5 = t3 - t4
    t6 = -t5
    t7 = -t2
    t8 = expm1(t7)
    t9 = t2 + t6*B + log_dose(-t8)
    t10 = softplus(t9)
    t11 = t10*G
    t12 = w*exp(-2*t11)
    t13 = logistic_pair(t9)
    t14 = t13[0]
    t15 = t14*G
    t16 = t5*t15
    t17 = A - D
    t18 = t12*t17
    t19 = -t11
    t20 = expm1(t19)
    t21 = exp(t19)
    t22 = -y - t20*D + t21*A
    t23 = w*t21
    t24 = t22*t23
    t25 = t16*t24
    t26 = t5**2
    t27 = t12*t17**2
    t28 = t14**2*t27*G**2
    t29 = t13[1]
    t30 = t17*t24
    t31 = t15*t30
    t32 = (1/C)
    t33 = t15*B
    t34 = t32*t33
    t35 = t24*t34
    t36 = t32*B
    t37 = t29*B
    t38 = t32**2
    t39 = t20*t23
    t40 = t17*t39
    t41 = exp(t7)
    t42 = t1*t14
    t43 = t41*t42
    t44 = t8*t42
    t45 = t8*t11 + t43 - t44
    t46 = (1/t8)
    t47 = t0*t46
    t48 = t45*t47
    t49 = t24*t48
    t50 = t45*t46
    t51 = t14*t27*t50
    t52 = t17*t21
    t53 = t14*t50*t52
    t54 = t6*t29
    t55 = t47*t52
    t56 = t0**2
    t57 = t46**2
    t58 = t1*t56
    t59 = t41*t46*t58 - t58
    t60 = t15*t59
    t61 = t29*t59
    return symmetric(summed(
        t12,
        t16*t18 + t25,
        t26*t28 - t26*t31*(-t15 + t29),
        t18*t34 + t35,
        t5*t28*t36 - t31*t32*(t3*t29*B - t3*t33 + t4*t14*B*G - t4*t37 - 1),
        t28*t38*B**2 - t30*t33*t38*(-t33 + t37 + 1),
        -t39,
        -t16*t40 - t25,
        -t34*t40 - t35,
        w*t20**2,
        -t18*t48 - t49,
        w*t22*(t6*t53 - t55*(t6*t8*t15 + t43*t54 - t44*t54)) - t5*t51,
        w*t22*(-t36*t53 - t55*(t1*t8*t14*t29*t32*B - t8*t34 - t32*t37*t43)) - t36*t51,
        t40*t48 + t49,
        w*t22*(t0**3*t1*t17*t21*t41*t45*t57 + t17*t21*t45*t46*t56 - t45*t55*(-t10 - t60) - t55*(t2*t10*t41 + t8*t10 + t8*t60 + t43*t61 - t44*t61)) + t27*t45**2*t56*t57,
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D, G))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    log_C = at[1]
    G = exp(at[2])
    t0 = (1/G)*0.6931471805599453
    for i in range(n):
        log_x = points[n + i]
        t1 = softplus(t0 + B*(-log_C + log_x) + log_dose(-expm1(-t0)))
        t2 = -t1*G
        out[i] = exp(t2)
        out[n + i] = -expm1(t2)
        out[2*n + i] = 0
        out[3*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    log_C = at[1]
    G = exp(at[2])
    A = at[6]
    D = at[7]
    t1 = A - D
    t2 = (1/G)
    t3 = 0.6931471805599453
    t4 = t2*t3
    t7 = -t4
    t8 = expm1(t7)
    t16 = t2**2*t3
    t18 = (1/t8)
    t19 = exp(t7)
    t20 = t18*t19
    t22 = t16*t20 - t16
    t32 = G**2
    t42 = t2**3
    t43 = t2**4
    t44 = t3**2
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
        log_x = points[n + i]
        kept_0 = out[3*n + i]
        kept_1 = out[i]
        t0 = log_C - log_x
        t5 = -t0
        t6 = t5*B
        t9 = logistic_pair(t4 + t6 + log_dose(-t8))
        t10 = t9[0]
        t11 = t10*G
        t12 = t11*B
        t13 = t12*kept_1
        t14 = t1*t13
        t15 = t0*t14
        t17 = t11*t16
        t21 = G*kept_1
        t23 = t11*t22
        t24 = -t23 - kept_0
        t25 = t24*kept_1
        t26 = t25*G
        t27 = t11*kept_1
        t28 = t9[1]
        t29 = t28*B
        t30 = t12*log_C - t12*log_x - t29*log_C + t29*log_x + 1
        t31 = t25*A
        t33 = t5*t10
        t34 = -t5*t23*t28 - t33
        t35 = t10*B
        t36 = t32*t35
        t37 = t25*D
        t38 = t21*(t23*t29 + t35)
        t39 = t24**2
        t40 = t21*A
        t41 = t21*D
        t45 = -2*t10*t22 - t11*t22**2*t28 - t11*(-2*t3*t20*t42 + 2*t3*t42 - t18**2*t43*t44*exp(-2*t4) + t18*t19*t43*t44)
        slopes[i] = t15
        slopes[n + i] = t14
        slopes[2*n + i] = -t1*t21*(t17*t20 - t17 + kept_0)
        sum_0 += pull[i]*(t0*t13)
        sum_1 += pull[i]*(t13)
        sum_2 += pull[i]*(t26)
        sum_3 += pull[i]*(t6*t27)
        sum_4 += pull[i]*(-t13)
        sum_5 += pull[i]*(-t26)
        sum_6 += pull[i]*(t15*t30)
        sum_9 += pull[i]*(t14*t30)
        sum_10 += pull[i]*(t1*t27*B**2*(t11 - t28))
        sum_12 += pull[i]*(B*(t5*t10*t24*t32*D*kept_1 - t21*t34*D - t31*t32*t33 + t34*A*G*kept_1))
        sum_13 += pull[i]*(t31*t36 - t36*t37 + t38*A - t38*D)
        sum_14 += pull[i]*(G*(t31 - t37 + t39*t40 - t39*t41 + t40*t45 - t41*t45))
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


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Its value."""
    t0 = (1/G)
    t1 = -t0*0.6931471805599453
    t2 = t0*log_dose(odds + 1)
    return exp((t1 + t2 - log_dose(-expm1(t1)) + log_dose(-expm1(-t2)))*(1/B) + log_dose(C))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    log_C = at[1]
    G = exp(at[2])
    t0 = (1/G)
    t1 = -t0*0.6931471805599453
    for i in range(n):
        odds = points[i]
        t2 = log_dose(odds + 1)
        t3 = t0*t2
        t4 = expm1(-t3)
        t5 = log_dose(-t4)
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = log_C + (t1 + t3 + t5 - log_dose(-expm1(t1)))*(1/B)
        out[3*n + i] = t2
        out[4*n + i] = t5
        out[5*n + i] = t4


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    G = exp(at[2])
    t0 = (1/B)
    t1 = (1/G)
    t3 = 0.6931471805599453
    t4 = t1*t3
    t5 = -t4
    t6 = expm1(t5)
    t8 = t1**2
    t13 = (1/t6)
    t14 = t13*exp(t5)
    t17 = 2*t1**3
    t19 = t3*t17
    t20 = t1**4
    t21 = t3**2*t20
    sum_6 = 0.0
    sum_12 = 0.0
    sum_14 = 0.0
    for i in range(n):
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        kept_2 = out[5*n + i]
        t2 = t1*kept_0
        t7 = t2 + t5 + kept_1 - log_dose(-t6)
        t9 = t8*kept_0
        t10 = (1/kept_2)
        t11 = exp(-t2)
        t12 = finite_or_zero(t9*t11)
        t15 = t0*(-t3*t8*t14 + t3*t8 - t9 + finite_or_zero(t10*t12))
        t16 = t15*G
        t18 = t17*kept_0
        slopes[i] = -t0*t7
        slopes[n + i] = 1
        slopes[2*n + i] = t16
        sum_6 += pull[i]*(t0*t7)
        sum_12 += pull[i]*(-t16)
        sum_14 += pull[i]*(G*(t0*G*(t13**2*t21*exp(-2*t4) + t14*t19 - t14*t21 + t18 - t19 + finite_or_zero(-t10**2*t12**2 + t10*finite_or_zero(-t11*t18 + t11*t20*kept_0**2))) + t15))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[5] = 0.0
    sums[6] = sum_6
    sums[9] = 0.0
    sums[10] = 0.0
    sums[12] = sum_12
    sums[13] = 0.0
    sums[14] = sum_14


def limit_0(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as G → 0: a one-sided curve."""
    return (
        1,
        softplus(B*(-log_dose(C) + log_dose(x))),
        0,
    )


def limit_1(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as B → ∞: a step."""
    t0 = C - x
    return (
        where(t0 > 0.0, 1.0, 0.0),
        where(-t0 > 0.0, 1.0, 0.0),
        0,
    )


def limit_2(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as G → ∞: a Weibull curve."""
    return (
        1,
        exp(-exp(-B*log_dose(C))*exp(B*log_dose(x))*0.6931471805599453),
        0,
    )


def limit_3(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as B → 0: a straight line in log x, with a jump at x = 0."""
    return (
        1,
        log_dose(x),
        0,
    )


def limit_4(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as C → ∞: a power law."""
    return (
        1,
        exp(B*log_dose(x)),
        0,
    )


def limit_5(x: Lanes, B: Lanes, C: Lanes, G: Lanes) -> Lanes:
    """The columns and the offset as C → 0: a power law, with a jump at x = 0."""
    t0 = (1/G)*0.6931471805599453
    return (
        1,
        exp(-G*(t0 + B*log_dose(x) + log_dose(-expm1(-t0)))),
        0,
    )


SPEC = Spec(
    name='5pl-alternate',
    formula='D + (A - D)/(1 + (2^(1/G) - 1)*(x/C)^B)^G',
    inputs=('x',),
    description='five-parameter logistic in which C is the EC50',
    aliases=('5P-alternate',),
    field_of_use='Dose-response',
    twin='5pl',
    parameters=(
        Parameter(name='A', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='B', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='slope factor'),
        Parameter(name='C', domain='positive', linear=False, dimension=(1.0, 0.0), meaning='EC50'),
        Parameter(name='D', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at infinite dose'),
        Parameter(name='G', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='asymmetry'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative',),
    shifted=('A', 'D'),
    raised=('C',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=3), potency_value, form='log', trends={'B': 0, 'C': 1, 'G': 0}),
    ec50='C',
    limits=(
        Limit('G', 0.0, 'a one-sided curve', 'a + b*log(1 + (x/C)^B)', limit_0),
        Limit('B', float('inf'), 'a step', 'a*step(C - x) + b*step(x - C)', limit_1),
        Limit('G', float('inf'), 'a Weibull curve', 'a + b*exp(-x^B*log(2)/C^B)', limit_2),
        Limit('B', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_3),
        Limit('C', float('inf'), 'a power law', 'a + b*x^B', limit_4),
        Limit('C', 0.0, 'a power law, with a jump at x = 0', 'a + b/(x^B*(2^(1/G) - 1))^G', limit_5),
    ),
)
