# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""schild: agonist curves that a competitive antagonist shifts (Gaddum-Schild).

    y = Bottom + (Top - Bottom)/(1 + (EC50*(1 + (antagonist/KB)^S)/x)^h)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose, logistic_pair, softplus
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, antagonist: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(h*(log_dose(EC50) - log_dose(x) + softplus(S*(-log_dose(KB) + log_dose(antagonist)))))
    return Bottom*t0[0] + Top*t0[1]


def residual(x: Lanes, antagonist: Lanes, y: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = logistic_pair(h*(log_dose(EC50) - log_dose(x) + softplus(S*(-log_dose(KB) + log_dose(antagonist)))))
    return y - Bottom*t0[0] - Top*t0[1]


def jacobian(x: Lanes, antagonist: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = log_dose(KB) - log_dose(antagonist)
    t1 = -t0*S
    t2 = log_dose(EC50) - log_dose(x) + softplus(t1)
    t3 = logistic_pair(t2*h)
    t4 = t3[0]
    t5 = t3[1]
    t6 = t4*t5*(Bottom - Top)
    t7 = t6*h
    t8 = t7*logistic_pair(t1)[0]
    return (
        t4,
        t5,
        t7*(1/EC50),
        t2*t6,
        -t8*S*(1/KB),
        -t0*t8,
    )


def score(x: Lanes, antagonist: Lanes, y: Lanes, w: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = log_dose(KB) - log_dose(antagonist)
    t1 = -t0*S
    t2 = log_dose(EC50) - log_dose(x) + softplus(t1)
    t3 = logistic_pair(t2*h)
    t4 = t3[0]
    t5 = t3[1]
    t6 = w*(-y + t4*Bottom + t5*Top)
    t7 = t4*t6
    t8 = t5*t7*(Bottom - Top)
    t9 = t8*h
    t10 = t9*logistic_pair(t1)[0]
    return summed(
        -t7,
        -t5*t6,
        -t9*(1/EC50),
        -t2*t8,
        t10*S*(1/KB),
        t0*t10,
    )


def expected_information(x: Lanes, antagonist: Lanes, w: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = log_dose(KB) - log_dose(antagonist)
    t1 = -t0*S
    t2 = log_dose(EC50) - log_dose(x) + softplus(t1)
    t3 = t2*h
    t4 = logistic_pair(t3)
    t5 = t4[0]
    t6 = w*t5**2
    t7 = t4[1]
    t8 = t7**2
    t9 = w*t8
    t10 = t6*t7
    t11 = (1/EC50)
    t12 = Bottom - Top
    t13 = t12*h
    t14 = t11*t13
    t15 = t5*t9
    t16 = t6*t8*t12**2
    t17 = t16*h**2
    t18 = t2*t12
    t19 = t3*t16
    t20 = logistic_pair(t1)[0]
    t21 = t13*t20
    t22 = (1/KB)
    t23 = t22*S
    t24 = t21*t23
    t25 = t11*t17
    t26 = t20*t23
    t27 = t17*t20**2
    t28 = t0*t21
    t29 = t0*t20
    return symmetric(summed(
        t6,
        w*t5*t7,
        t9,
        t10*t14,
        t14*t15,
        t11**2*t17,
        t10*t18,
        t15*t18,
        t11*t19,
        t2**2*t16,
        -t10*t24,
        -t15*t24,
        -t25*t26,
        -t19*t26,
        t22**2*t27*S**2,
        -t10*t28,
        -t15*t28,
        -t25*t29,
        -t19*t29,
        t0*t23*t27,
        t0**2*t27,
    ))


def observed_information(x: Lanes, antagonist: Lanes, y: Lanes, w: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(KB) - log_dose(antagonist)
    t1 = -t0*S
    t2 = log_dose(EC50) - log_dose(x) + softplus(t1)
    t3 = t2*h
    t4 = logistic_pair(t3)
    t5 = t4[0]
    t6 = t5**2
    t7 = w*t6
    t8 = t4[1]
    t9 = t5*t8
    t10 = w*t9
    t11 = t8**2
    t12 = w*t11
    t13 = (1/EC50)
    t14 = t8*h
    t15 = t13*t14
    t16 = Bottom - Top
    t17 = t7*t16
    t18 = -y + t5*Bottom + t8*Top
    t19 = w*t18
    t20 = t5*t19
    t21 = t15*t20
    t22 = t5*h
    t23 = t13*t16
    t24 = t13**2
    t25 = h**2
    t26 = t7*t11*t16**2
    t27 = t25*t26
    t28 = t16*t20
    t29 = t2*t16
    t30 = t10*t18
    t31 = t2*t30
    t32 = t3*t26
    t33 = t9*t16
    t34 = t3*t23
    t35 = t5*t11
    t36 = t6*t8
    t37 = t2**2
    t38 = t30*(-t5 + t8)
    t39 = (1/KB)
    t40 = logistic_pair(t1)
    t41 = t40[0]
    t42 = t14*t41
    t43 = t42*S
    t44 = t39*t43
    t45 = t20*t44
    t46 = t22*t41
    t47 = t46*S
    t48 = t13*t27
    t49 = t39*S
    t50 = t41*t49
    t51 = t25*t49
    t52 = t23*t38
    t53 = t33*t41
    t54 = t3*t41
    t55 = -t2*t6
    t56 = t39**2
    t57 = t41**2
    t58 = t27*t57
    t59 = t40[1]
    t60 = t0*t42
    t61 = t20*t60
    t62 = t0*t16
    t63 = t0*t41
    t64 = t16*t42
    t65 = t0**2
    return symmetric(summed(
        t7,
        t10,
        t12,
        t15*t17 + t21,
        t12*t22*t23 - t21,
        t14*t24*t28*(t8*h - t22 - 1) + t24*t27,
        t7*t8*t29 + t31,
        t5*t12*t29 - t31,
        t13*t32 + t19*(t13*t33 + t34*t35 - t34*t36),
        t16*t37*t38 + t26*t37,
        -t17*t44 - t45,
        -t12*t16*t39*t47 + t45,
        -t41*t51*t52 - t48*t50,
        w*t18*(-t16*t35*t49*t54 - t16*t44*t55 - t49*t53) - t32*t50,
        t28*t43*t56*(t43 - t47 + t59*S + 1) + t56*t58*S**2,
        -t17*t60 - t61,
        -t12*t46*t62 + t61,
        -t25*t52*t63 - t48*t63,
        w*t18*(-t0*t53 - t0*t55*t64 - t35*t54*t62) - t32*t63,
        t0*t49*t58 + t19*(t0*t5*t8*t16*t39*t41*t59*S*h + t0*t5*t11*t16*t25*t39*t57*S - t5*t39*t64 - t36*t51*t57*t62),
        t20*t64*t65*(t42 - t46 + t59) + t58*t65,
    ))


def profile_information(x: Lanes, antagonist: Lanes, w: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, antagonist, w, Bottom, Top, EC50, h, KB, S))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of Bottom, Top, the offset."""
    log_EC50 = at[0]
    h = exp(at[1])
    log_KB = at[2]
    S = exp(at[3])
    for i in range(n):
        log_x = points[n + i]
        log_antagonist = points[3*n + i]
        t0 = softplus(S*(-log_KB + log_antagonist))
        t1 = logistic_pair(h*(t0 + log_EC50 - log_x))
        out[i] = t1[0]
        out[n + i] = t1[1]
        out[2*n + i] = 0
        out[3*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    log_EC50 = at[0]
    h = exp(at[1])
    log_KB = at[2]
    S = exp(at[3])
    Bottom = at[8]
    Top = at[9]
    t0 = Bottom - Top
    t16 = h**2
    sum_0 = 0.0
    sum_1 = 0.0
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_5 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    sum_8 = 0.0
    sum_12 = 0.0
    sum_13 = 0.0
    sum_16 = 0.0
    sum_17 = 0.0
    sum_18 = 0.0
    sum_20 = 0.0
    sum_21 = 0.0
    sum_22 = 0.0
    sum_23 = 0.0
    for i in range(n):
        log_x = points[n + i]
        log_antagonist = points[3*n + i]
        kept_0 = out[i]
        kept_1 = out[n + i]
        kept_2 = out[3*n + i]
        t1 = h*kept_0
        t2 = t1*kept_1
        t3 = t0*t2
        t4 = kept_2 + log_EC50 - log_x
        t5 = t3*t4
        t6 = log_KB - log_antagonist
        t7 = -t6
        t8 = t7*S
        t9 = logistic_pair(t8)
        t10 = t9[0]
        t11 = t10*S
        t12 = t3*t11
        t13 = t2*t11
        t14 = t8*t10
        t15 = -t4
        t17 = kept_0*kept_1
        t18 = t0*t16*t17*(-kept_0 + kept_1)
        t19 = h*kept_1
        t20 = -t1*kept_2 - t1*log_EC50 + t1*log_x + t19*kept_2 + t19*log_EC50 - t19*log_x + 1
        t21 = t3*t20
        t22 = t11*t18
        t23 = t9[1]
        t24 = t10*t19
        t25 = t1*t10
        t26 = t14*t17
        t27 = kept_1**2
        t28 = t4*t8*t25
        t29 = t27*Top
        t30 = kept_0**2
        t31 = t30*Bottom
        t32 = t8*t15*t24
        t33 = t23*S
        t34 = t2*t10
        t35 = t7**2
        t36 = t10**2
        t37 = t16*t35*t36*S
        slopes[i] = t3
        slopes[n + i] = t5
        slopes[2*n + i] = -t12
        slopes[3*n + i] = -t6*t12
        sum_0 += pull[i]*(t2)
        sum_1 += pull[i]*(t2*t4)
        sum_2 += pull[i]*(-t13)
        sum_3 += pull[i]*(t2*t14)
        sum_4 += pull[i]*(-t2)
        sum_5 += pull[i]*(t2*t15)
        sum_6 += pull[i]*(t13)
        sum_7 += pull[i]*(t6*t13)
        sum_8 += pull[i]*(t18)
        sum_12 += pull[i]*(t21)
        sum_13 += pull[i]*(t5*t20)
        sum_16 += pull[i]*(-t22)
        sum_17 += pull[i]*(-t11*t21)
        sum_18 += pull[i]*(t3*t10*S**2*(t23 + t24 - t25))
        sum_20 += pull[i]*(-t6*t22)
        sum_21 += pull[i]*(h*(t26*Bottom - t26*Top + t27*t28*Bottom - t28*t29 - t30*t32*Top + t31*t32))
        sum_22 += pull[i]*(t12*(t10*S*h*kept_0*log_antagonist + t10*S*h*kept_1*log_KB + t23*S*log_KB - t24*S*log_antagonist - t25*S*log_KB - t33*log_antagonist - 1))
        sum_23 += pull[i]*(S*(t7*t10*Bottom*h*kept_0*kept_1 - t7*t34*Top + t10*t23*t35*Bottom*S*h*kept_0*kept_1 + t16*t27*t35*t36*Bottom*S*kept_0 + t16*t30*t35*t36*S*Top*kept_1 - t29*t37*kept_0 - t31*t37*kept_1 - t33*t34*t35*Top))
    sums[0] = sum_0
    sums[1] = sum_1
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[5] = sum_5
    sums[6] = sum_6
    sums[7] = sum_7
    sums[8] = sum_8
    sums[12] = sum_12
    sums[13] = sum_13
    sums[16] = sum_16
    sums[17] = sum_17
    sums[18] = sum_18
    sums[20] = sum_20
    sums[21] = sum_21
    sums[22] = sum_22
    sums[23] = sum_23


def limit_0(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as EC50 → ∞: the curve a + b*x^h/(1 + antagonist^S/KB^S)^h, with a jump at x = 0."""
    return (
        1,
        exp(h*log_dose(x))*exp(-h*softplus(S*(-log_dose(KB) + log_dose(antagonist)))),
        0,
    )


def limit_1(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as EC50 → 0: the curve a + b*(KB^S + antagonist^S)^h/x^h, with a jump at x = 0."""
    t0 = log_dose(KB)
    return (
        1,
        exp(h*(t0*S + softplus(S*(-t0 + log_dose(antagonist)))))*exp(-h*log_dose(x)),
        0,
    )


def limit_2(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as h → 0: the curve a + b*(log(x) - log(1 + antagonist^S/KB^S)), with a jump at x = 0."""
    return (
        1,
        log_dose(x) - softplus(S*(-log_dose(KB) + log_dose(antagonist))),
        0,
    )


def limit_3(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as KB → ∞: the curve a + b/(1 + EC50^h/x^h), with a jump at x = 0."""
    return (
        1,
        logistic_pair(h*(log_dose(EC50) - log_dose(x)))[1],
        0,
    )


def limit_4(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as KB → 0: the curve a + b*x^h/antagonist^(S*h), with a jump at x = 0."""
    return (
        1,
        exp(h*log_dose(x))*exp(-S*h*log_dose(antagonist)),
        0,
    )


def limit_5(x: Lanes, antagonist: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The columns and the offset as S → 0: the curve a + b/(1 + 2^h*EC50^h/x^h), with a jump at x = 0."""
    return (
        1,
        logistic_pair(h*(log_dose(EC50) - log_dose(x) + 0.6931471805599453))[1],
        0,
    )


SPEC = Spec(
    name='schild',
    formula='Bottom + (Top - Bottom)/(1 + (EC50*(1 + (antagonist/KB)^S)/x)^h)',
    inputs=('x', 'antagonist'),
    description='agonist curves that a competitive antagonist shifts (Gaddum-Schild)',
    field_of_use='Binding and receptors',
    parameters=(
        Parameter(name='Bottom', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='response without agonist'),
        Parameter(name='Top', domain='real', linear=True, dimension=(0.0, 0.0, 1.0), meaning='greatest response'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(1.0, 0.0, 0.0), meaning='without antagonist'),
        Parameter(name='h', domain='positive', linear=False, dimension=(0.0, 0.0, 0.0), meaning='Hill coefficient'),
        Parameter(name='KB', domain='positive', linear=False, dimension=(0.0, 1.0, 0.0), meaning='antagonist that doubles the EC50'),
        Parameter(name='S', domain='positive', linear=False, dimension=(0.0, 0.0, 0.0), meaning='Schild slope'),
    ),
    kernels=Kernels(columns, derivatives, kept=1),
    input_domains=('nonnegative', 'nonnegative'),
    shifted=('Bottom', 'Top'),
    raised=('EC50', 'KB'),
    limits=(
        Limit('EC50', float('inf'), 'the curve a + b*x^h/(1 + antagonist^S/KB^S)^h, with a jump at x = 0', 'a + b*x^h/(1 + antagonist^S/KB^S)^h', limit_0),
        Limit('EC50', 0.0, 'the curve a + b*(KB^S + antagonist^S)^h/x^h, with a jump at x = 0', 'a + b*(KB^S + antagonist^S)^h/x^h', limit_1),
        Limit('h', 0.0, 'the curve a + b*(log(x) - log(1 + antagonist^S/KB^S)), with a jump at x = 0', 'a + b*(log(x) - log(1 + antagonist^S/KB^S))', limit_2),
        Limit('KB', float('inf'), 'the curve a + b/(1 + EC50^h/x^h), with a jump at x = 0', 'a + b/(1 + EC50^h/x^h)', limit_3),
        Limit('KB', 0.0, 'the curve a + b*x^h/antagonist^(S*h), with a jump at x = 0', 'a + b*x^h/antagonist^(S*h)', limit_4),
        Limit('S', 0.0, 'the curve a + b/(1 + 2^h*EC50^h/x^h), with a jump at x = 0', 'a + b/(1 + 2^h*EC50^h/x^h)', limit_5),
    ),
)
