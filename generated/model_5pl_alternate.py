# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""5pl-alternate: five-parameter logistic in which C is the EC50.

    y = D + (A - D)/(1 + (2^(1/G) - 1)*(x/C)^B)^G
"""

from halfmax.kernel.contract import Expression, Kernels, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, expm1, log_dose, logistic_pair, softplus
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
    t7 = softplus(t6)
    t8 = -t7*G
    t9 = exp(t8)
    t10 = t9*(A - D)
    t11 = G*logistic_pair(t6)[0]
    t12 = t10*t11
    t13 = t0**2*t1*t11
    return (
        t9,
        t3*t12,
        t12*B*(1/C),
        -expm1(t8),
        -t10*(t7 + t13*(1/t5)*exp(t4) - t13),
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
    t7 = softplus(t6)
    t8 = -t7*G
    t9 = exp(t8)
    t10 = expm1(t8)
    t11 = w*(-y + t9*A - t10*D)
    t12 = t9*t11
    t13 = G*logistic_pair(t6)[0]
    t14 = t12*t13*(A - D)
    t15 = t0**2*t1
    t16 = -t7 - t13*(t15*(1/t5)*exp(t4) - t15)
    return summed(
        -t12,
        -t3*t14,
        -t14*B*(1/C),
        t10*t11,
        -t11*(t9*t16*A - t9*t16*D),
    )


def expected_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t3 = log_dose(C) - log_dose(x)
    t4 = -t3
    t5 = -t2
    t6 = expm1(t5)
    t7 = t2 + t4*B + log_dose(-t6)
    t8 = softplus(t7)
    t9 = t8*G
    t10 = w*exp(-2*t9)
    t11 = t3*t10
    t12 = A - D
    t13 = logistic_pair(t7)[0]
    t14 = t13*G
    t15 = t12*t14
    t16 = t12**2*t13**2*G**2
    t17 = B*(1/C)
    t18 = t15*t17
    t19 = -t9
    t20 = exp(t19)
    t21 = t14*t20
    t22 = t17*t21
    t23 = t22*A - t22*D
    t24 = expm1(t19)
    t25 = w*t20
    t26 = t24*t25
    t27 = t0**2*t1
    t28 = t20*(-t8 - t14*(t27*(1/t6)*exp(t5) - t27))
    t29 = t28*A - t28*D
    t30 = w*t29
    return symmetric(summed(
        t10,
        t11*t15,
        t3**2*t10*t16,
        t10*t18,
        t11*t16*t17,
        w*t23**2,
        -t26,
        -t3*t15*t26,
        -t18*t26,
        w*t24**2,
        t25*t29,
        t30*(t4*t13*t20*D*G - t4*t21*A),
        t23*t30,
        -t24*t30,
        w*t29**2,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = (1/G)
    t1 = 0.6931471805599453
    t2 = t0*t1
    t3 = log_dose(C) - log_dose(x)
    t4 = -t3
    t5 = t4*B
    t6 = -t2
    t7 = expm1(t6)
    t8 = t2 + t5 + log_dose(-t7)
    t9 = softplus(t8)
    t10 = t9*G
    t11 = -t10
    t12 = exp(t11)
    t13 = t12*D
    t14 = expm1(t11)
    t15 = t14*D
    t16 = y + t15
    t17 = w*t12
    t18 = t17*(2*t12*A - t13 - t16)
    t19 = logistic_pair(t8)
    t20 = t19[0]
    t21 = t20*G
    t22 = t3*t21
    t23 = t12*A
    t24 = t4*t20
    t25 = t24*G
    t26 = t4*t12*t20*D*G - t23*t25
    t27 = t4**2
    t28 = t23*t27
    t29 = G**2
    t30 = t20**2
    t31 = t29*t30
    t32 = t13*t27
    t33 = t19[1]
    t34 = t21*t33
    t35 = -t12*A
    t36 = w*(-t16 - t35)
    t37 = (1/C)
    t38 = t20*t37
    t39 = t38*B
    t40 = t39*G
    t41 = -t13*t40 + t23*t40
    t42 = w*t26
    t43 = t13*t38*G
    t44 = t21*B
    t45 = t37**2
    t46 = t13*t45
    t47 = t23*t45
    t48 = B**2
    t49 = t31*t48
    t50 = t34*t48
    t51 = t17*(-y + t14*A - 2*t15 - t35)
    t52 = t0**2*t1
    t53 = (1/t7)
    t54 = exp(t6)
    t55 = t53*t54
    t56 = t52*t55 - t52
    t57 = t20*t56
    t58 = t57*G
    t59 = -t9 - t58
    t60 = t12*t36*t59
    t61 = t23*t59
    t62 = t13*t59
    t63 = t61 - t62
    t64 = -t24 - t25*t33*t56
    t65 = w*t63
    t66 = t33*t37*t58*B + t39
    t67 = t59**2
    t68 = t0**3
    t69 = t0**4
    t70 = t1**2
    t71 = -t21*(-2*t1*t55*t68 + 2*t1*t68 - t53**2*t69*t70*exp(-2*t2) + t53*t54*t69*t70) - t34*t56**2 - 2*t57
    return symmetric(summed(
        w*exp(-2*t10),
        t18*t22,
        w*t26**2 + t36*(t28*t31 - t28*t34 - t31*t32 + t32*t34),
        t18*t40,
        t36*(t4*t12*t20*t33*t37*A*B*G + t4*t12*t29*t30*t37*B*D - t5*t23*t31*t37 - t5*t33*t43 + t12*t20*t37*A*G - t43) + t41*t42,
        w*t41**2 + t36*(t44*t46 - t44*t47 - t46*t49 + t46*t50 + t47*t49 - t47*t50),
        -t14*t17,
        -t22*t51,
        -t40*t51,
        w*t14**2,
        t17*t63 + t60,
        t36*(t4*t12*t20*t59*D*G + t12*t64*A - t13*t64 - t25*t61) + t42*t63,
        t36*(-t13*t66 + t23*t66 + t40*t61 - t40*t62) + t41*t65,
        -t14*t65 - t60,
        w*t63**2 + t36*(-t13*t67 - t13*t71 + t23*t67 + t23*t71),
    ))


def profile_information(x: Lanes, w: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, A, B, C, D, G))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    t0 = (1/G)*0.6931471805599453
    for i in range(n):
        from_anchor = points[n + i] - at[4]
        t1 = softplus(t0 + B*from_anchor - C_logit + log_dose(-expm1(-t0)))
        t2 = -t1*G
        out[i] = exp(t2)
        out[n + i] = -expm1(t2)
        out[2*n + i] = 0
        out[3*n + i] = t1


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    A = at[6]
    D = at[7]
    t1 = A - D
    t2 = (1/G)
    t3 = 0.6931471805599453
    t4 = t2*t3
    t5 = -t4
    t6 = expm1(t5)
    t13 = t2**2*t3
    t15 = (1/t6)
    t16 = exp(t5)
    t17 = t15*t16
    t20 = t13*t17 - t13
    t28 = G**2
    t38 = t2**3
    t39 = t2**4
    t40 = t3**2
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
        from_anchor = points[n + i] - at[4]
        kept_0 = out[3*n + i]
        kept_1 = out[i]
        t0 = B*from_anchor
        t7 = logistic_pair(t0 + t4 - C_logit + log_dose(-t6))
        t8 = t7[0]
        t9 = t8*G
        t10 = t9*kept_1
        t11 = t1*t10
        t12 = t0*t11
        t14 = t9*t13
        t18 = G*kept_1
        t19 = t0*t10
        t21 = t9*t20
        t22 = -t21 - kept_0
        t23 = t22*kept_1
        t24 = t23*G
        t25 = t7[1]
        t26 = t11*(t9 - t25)
        t27 = t23*A
        t29 = t8*from_anchor
        t30 = t21*t25
        t31 = -t29 - t30*from_anchor
        t32 = t8*t28
        t33 = t23*D
        t34 = t18*(t8 + t30)
        t35 = t22**2
        t36 = t18*A
        t37 = t18*D
        t41 = -2*t8*t20 - t9*t20**2*t25 - t9*(-2*t3*t17*t38 + 2*t3*t38 - t15**2*t39*t40*exp(-2*t4) + t15*t16*t39*t40)
        slopes[i] = -t12
        slopes[n + i] = t11
        slopes[2*n + i] = -t1*t18*(t14*t17 - t14 + kept_0)
        sums[0] += pull[i]*(-t19)
        sums[1] += pull[i]*(t10)
        sums[2] += pull[i]*(t24)
        sums[3] += pull[i]*(t19)
        sums[4] += pull[i]*(-t10)
        sums[5] += pull[i]*(-t24)
        sums[6] += pull[i]*(t12*(-t0*t25 + t8*B*G*from_anchor - 1))
        sums[9] += pull[i]*(-t0*t26)
        sums[10] += pull[i]*(t26)
        sums[12] += pull[i]*(B*(t8*t22*t28*D*from_anchor*kept_1 - t18*t31*D - t27*t28*t29 + t31*A*G*kept_1))
        sums[13] += pull[i]*(t27*t32 - t32*t33 + t34*A - t34*D)
        sums[14] += pull[i]*(G*(t27 - t33 + t35*t36 - t35*t37 + t36*t41 - t37*t41))


def potency_value(odds: Lanes, A: Lanes, B: Lanes, C: Lanes, D: Lanes, G: Lanes) -> Lanes:
    """Its value."""
    t0 = (1/G)
    t1 = t0*0.6931471805599453
    return C*exp((-t1 - log_dose(-expm1(-t1)) + log_dose(expm1(t0*log_dose(odds + 1))))*(1/B))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of A, D, the offset."""
    B = exp(at[0])
    C_logit = at[1]
    C_anchor = at[4]
    G = exp(at[2])
    t0 = (1/B)
    t1 = (1/G)
    t2 = t1*0.6931471805599453
    for i in range(n):
        odds = points[i]
        t3 = log_dose(odds + 1)
        t4 = expm1(t1*t3)
        t5 = log_dose(t4)
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*C_logit + t0*(-t2 + t5 - log_dose(-expm1(-t2))) + C_anchor
        out[3*n + i] = t3
        out[4*n + i] = t5
        out[5*n + i] = t4


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    B = exp(at[0])
    C_logit = at[1]
    G = exp(at[2])
    t0 = (1/B)
    t1 = (1/G)
    t2 = 0.6931471805599453
    t3 = t1*t2
    t4 = -t3
    t5 = expm1(t4)
    t7 = t1**2
    t12 = (1/t5)
    t13 = t12*exp(t4)
    t14 = t2*t13
    t15 = t0*G
    t17 = 2*t1**3
    t18 = t1**4
    t20 = t2**2*t18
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
        kept_0 = out[3*n + i]
        kept_1 = out[4*n + i]
        kept_2 = out[5*n + i]
        t6 = t0**2*B*(-t4 - C_logit - kept_1 + log_dose(-t5))
        t8 = (1/kept_2)
        t9 = t1*kept_0
        t10 = t8*exp(t9)
        t11 = t10*kept_0
        t16 = t7*t15*(-t2 + t11 + t14)
        t19 = t18*kept_0**2
        slopes[i] = t6
        slopes[n + i] = t0
        slopes[2*n + i] = -t16
        sums[6] += pull[i]*(-t6*(2*t0*B - 1))
        sums[9] += pull[i]*(-t0)
        sums[12] += pull[i]*(t16)
        sums[14] += pull[i]*(G*(t0*(-t2*t7*t13 + t2*t7 - t7*t11) + t15*(-t2*t17 - t8**2*t19*exp(2*t9) + t10*t19 + t11*t17 + t12**2*t20*exp(-2*t3) - t13*t20 + t14*t17)))


SPEC = Spec(
    name='5pl-alternate',
    formula='D + (A - D)/(1 + (2^(1/G) - 1)*(x/C)^B)^G',
    inputs=('x',),
    description='five-parameter logistic in which C is the EC50',
    aliases=('5P-alternate',),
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
    transition=Transition(location='C', steepness='B', power=1, logarithmic=True, reach=(40.0, 40.0)),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=3), potency_value, form='log', trends={'B': 0, 'C': 1, 'G': 0}),
    ec50='C',
)
