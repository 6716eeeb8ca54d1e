# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""schild: agonist curves that a competitive antagonist shifts (Gaddum-Schild).

    y = Bottom + (Top - Bottom)/(1 + (EC50*(1 + (antagonist/KB)^S)/x)^h)
"""

from halfmax.kernel.contract import Kernels, Limit, Parameter, Spec, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, finite_or_zero, log_dose, logistic_pair, softplus
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, antagonist: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The expected response."""
    t0 = logistic_pair(h*(log_dose(EC50) - log_dose(x) + log_dose(exp(S*(-log_dose(KB) + log_dose(antagonist))) + 1)))
    return Bottom*t0[0] + Top*t0[1]


def residual(x: Lanes, antagonist: Lanes, y: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """Observed minus expected."""
    t0 = logistic_pair(h*(log_dose(EC50) - log_dose(x) + log_dose(exp(S*(-log_dose(KB) + log_dose(antagonist))) + 1)))
    return y - Bottom*t0[0] - Top*t0[1]


def jacobian(x: Lanes, antagonist: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = -log_dose(KB) + log_dose(antagonist)
    t1 = exp(t0*S)
    t2 = t1 + 1
    t3 = log_dose(t2) + log_dose(EC50) - log_dose(x)
    t4 = logistic_pair(t3*h)
    t5 = t4[0]
    t6 = t4[1]
    t7 = t5*t6
    t8 = t7*h
    t9 = t8*(1/EC50)
    t10 = t1*(1/t2)
    t11 = t8*finite_or_zero(-t10*S*(1/KB))
    t12 = t8*finite_or_zero(t0*t10)
    return (
        t5,
        t6,
        Bottom*finite_or_zero(t9) + Top*finite_or_zero(-t9),
        Bottom*finite_or_zero(t3*t7) + Top*finite_or_zero(-t3*t7),
        Bottom*finite_or_zero(t11) + Top*finite_or_zero(-t11),
        Bottom*finite_or_zero(t12) + Top*finite_or_zero(-t12),
    )


def score(x: Lanes, antagonist: Lanes, y: Lanes, w: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = -log_dose(KB) + log_dose(antagonist)
    t1 = exp(t0*S)
    t2 = t1 + 1
    t3 = log_dose(t2) + log_dose(EC50) - log_dose(x)
    t4 = logistic_pair(t3*h)
    t5 = t4[0]
    t6 = t4[1]
    t7 = w*(-y + t5*Bottom + t6*Top)
    t8 = t5*t6
    t9 = t8*h
    t10 = t9*(1/EC50)
    t11 = t1*(1/t2)
    t12 = t9*finite_or_zero(-t11*S*(1/KB))
    t13 = t9*finite_or_zero(t0*t11)
    return summed(
        -t5*t7,
        -t6*t7,
        -t7*(Bottom*finite_or_zero(t10) + Top*finite_or_zero(-t10)),
        -t7*(Bottom*finite_or_zero(t3*t8) + Top*finite_or_zero(-t3*t8)),
        -t7*(Bottom*finite_or_zero(t12) + Top*finite_or_zero(-t12)),
        -t7*(Bottom*finite_or_zero(t13) + Top*finite_or_zero(-t13)),
    )


def expected_information(x: Lanes, antagonist: Lanes, w: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = -log_dose(KB) + log_dose(antagonist)
    t1 = exp(t0*S)
    t2 = t1 + 1
    t3 = log_dose(t2) + log_dose(EC50) - log_dose(x)
    t4 = logistic_pair(t3*h)
    t5 = t4[0]
    t6 = t4[1]
    t7 = w*t5
    t8 = t5*t6
    t9 = t8*h
    t10 = t9*(1/EC50)
    t11 = Bottom*finite_or_zero(t10) + Top*finite_or_zero(-t10)
    t12 = w*t6
    t13 = Bottom*finite_or_zero(t3*t8) + Top*finite_or_zero(-t3*t8)
    t14 = w*t11
    t15 = t1*(1/t2)
    t16 = t9*finite_or_zero(-t15*S*(1/KB))
    t17 = Bottom*finite_or_zero(t16) + Top*finite_or_zero(-t16)
    t18 = w*t13
    t19 = t9*finite_or_zero(t0*t15)
    t20 = Bottom*finite_or_zero(t19) + Top*finite_or_zero(-t19)
    return symmetric(summed(
        w*t5**2,
        t6*t7,
        w*t6**2,
        t7*t11,
        t11*t12,
        w*t11**2,
        t7*t13,
        t12*t13,
        t13*t14,
        w*t13**2,
        t7*t17,
        t12*t17,
        t14*t17,
        t17*t18,
        w*t17**2,
        t7*t20,
        t12*t20,
        t14*t20,
        t18*t20,
        w*t17*t20,
        w*t20**2,
    ))


def observed_information(x: Lanes, antagonist: Lanes, y: Lanes, w: Lanes, Bottom: Lanes, Top: Lanes, EC50: Lanes, h: Lanes, KB: Lanes, S: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = -log_dose(KB) + log_dose(antagonist)
    t1 = t0*S
    t2 = exp(t1)
    t3 = t2 + 1
    t4 = log_dose(t3) + log_dose(EC50) - log_dose(x)
    t5 = t4*h
    t6 = logistic_pair(t5)
    t7 = t6[0]
    t8 = t7**2
    t9 = t6[1]
    t10 = w*t7
    t11 = t9**2
    t12 = (1/EC50)
    t13 = t7*t9
    t14 = t12*t13
    t15 = t14*h
    t16 = finite_or_zero(t15)
    t17 = w*(-y + t7*Bottom + t9*Top)
    t18 = finite_or_zero(-t15)
    t19 = t16*Bottom + t18*Top
    t20 = w*t9
    t21 = t12**2
    t22 = t13*h
    t23 = t8*t9
    t24 = h**2
    t25 = -t7*t11*t21*t24 + t21*t22 + t21*t23*t24
    t26 = finite_or_zero(t4*t13)
    t27 = -t4
    t28 = finite_or_zero(t13*t27)
    t29 = t26*Bottom + t28*Top
    t30 = w*t19
    t31 = t7*t11
    t32 = t5*t12
    t33 = t27*h
    t34 = t12*t23
    t35 = t4*t27
    t36 = (1/KB)
    t37 = (1/t3)
    t38 = t2*t37
    t39 = t36*t38
    t40 = finite_or_zero(-t39*S)
    t41 = t13*t40
    t42 = t41*h
    t43 = finite_or_zero(t42)
    t44 = finite_or_zero(-t42)
    t45 = t43*Bottom + t44*Top
    t46 = t24*t40
    t47 = -t7*t11*t12*t24*t40 + t34*t46
    t48 = w*t29
    t49 = t5*t31
    t50 = t23*t33
    t51 = t40*t49 + t40*t50 + t41
    t52 = t24*t40**2
    t53 = t36**2
    t54 = t38*t53
    t55 = S**2
    t56 = t37**2
    t57 = exp(2*t1)
    t58 = t56*t57
    t59 = t22*finite_or_zero(-t53*t55*t58 + t54*t55 + t54*S) - t23*t52 + t31*t52
    t60 = finite_or_zero(t0*t38)
    t61 = t13*t60
    t62 = t61*h
    t63 = finite_or_zero(t62)
    t64 = finite_or_zero(-t62)
    t65 = t63*Bottom + t64*Top
    t66 = -t7*t11*t12*t24*t60 + t24*t34*t60
    t67 = t49*t60 + t50*t60 + t61
    t68 = t46*t60
    t69 = t22*finite_or_zero(t0*t36*t56*t57*S - t1*t39 - t39) - t23*t68 + t31*t68
    t70 = t24*t60**2
    t71 = t0**2
    t72 = t22*finite_or_zero(t2*t37*t71 - t58*t71) - t23*t70 + t31*t70
    return symmetric(summed(
        w*t8,
        t9*t10,
        w*t11,
        t10*t19 + t16*t17,
        t17*t18 + t19*t20,
        w*t19**2 + t17*(Bottom*finite_or_zero(-t25) + Top*finite_or_zero(t25)),
        t10*t29 + t17*t26,
        t17*t28 + t20*t29,
        t17*(Bottom*finite_or_zero(t14 - t23*t32 + t31*t32) + Top*finite_or_zero(t7*t11*t12*t27*h - t14 - t33*t34)) + t29*t30,
        w*t29**2 + t17*(Bottom*finite_or_zero(t4**2*t31 + t23*t35) + Top*finite_or_zero(t23*t27**2 + t31*t35)),
        t10*t45 + t17*t43,
        t17*t44 + t20*t45,
        t17*(Bottom*finite_or_zero(-t47) + Top*finite_or_zero(t47)) + t30*t45,
        t17*(Bottom*finite_or_zero(t51) + Top*finite_or_zero(-t51)) + t45*t48,
        w*t45**2 + t17*(Bottom*finite_or_zero(t59) + Top*finite_or_zero(-t59)),
        t10*t65 + t17*t63,
        t17*t64 + t20*t65,
        t17*(Bottom*finite_or_zero(-t66) + Top*finite_or_zero(t66)) + t30*t65,
        t17*(Bottom*finite_or_zero(t67) + Top*finite_or_zero(-t67)) + t48*t65,
        w*t45*t65 + t17*(Bottom*finite_or_zero(t69) + Top*finite_or_zero(-t69)),
        w*t65**2 + t17*(Bottom*finite_or_zero(t72) + Top*finite_or_zero(-t72)),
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
        t0 = exp(S*(-log_KB + log_antagonist))
        t1 = log_dose(t0 + 1)
        t2 = logistic_pair(h*(t1 + log_EC50 - log_x))
        out[i] = t2[0]
        out[n + i] = t2[1]
        out[2*n + i] = 0
        out[3*n + i] = t1
        out[4*n + i] = t0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    log_EC50 = at[0]
    h = exp(at[1])
    log_KB = at[2]
    S = exp(at[3])
    Bottom = at[8]
    Top = at[9]
    t22 = h**2
    t37 = S**2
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
        kept_3 = out[4*n + i]
        t0 = kept_0*kept_1
        t1 = t0*h
        t2 = finite_or_zero(t1)
        t3 = finite_or_zero(-t1)
        t4 = kept_2 + log_EC50 - log_x
        t5 = finite_or_zero(t0*t4)
        t6 = -t4
        t7 = finite_or_zero(t0*t6)
        t8 = t5*Bottom + t7*Top
        t9 = (1/(kept_3 + 1))
        t10 = t9*kept_3
        t11 = t10*S
        t12 = finite_or_zero(-t11)
        t13 = t1*t12
        t14 = finite_or_zero(t13)
        t15 = finite_or_zero(-t13)
        t16 = -log_KB + log_antagonist
        t17 = finite_or_zero(t10*t16)
        t18 = t1*t17
        t19 = finite_or_zero(t18)
        t20 = finite_or_zero(-t18)
        t21 = t19*Bottom + t20*Top
        t23 = kept_0**2*kept_1
        t24 = t22*t23
        t25 = kept_1**2
        t26 = -t22*t25*kept_0 + t24
        t27 = t25*kept_0
        t28 = t4*h
        t29 = t27*t28
        t30 = t6*t23*h
        t31 = t4*t6
        t32 = t12*t24
        t33 = -t12*t22*t25*kept_0 + t32
        t34 = t0*t12 + t12*t29 + t12*t30
        t35 = t12**2
        t36 = t22*t27
        t38 = t9**2
        t39 = exp(2*t16*S)
        t40 = t38*t39
        t41 = t1*finite_or_zero(t10*t37 - t37*t40) - t24*t35 + t35*t36
        t42 = -t17*t22*t25*kept_0 + t17*t24
        t43 = t0*t17 + t17*t29 + t17*t30
        t44 = t1*finite_or_zero(-t10 - t11*t16 + t16*t38*t39*S) + t12*t17*t36 - t17*t32
        t45 = t17**2
        t46 = t16**2
        t47 = t1*finite_or_zero(t10*t46 - t40*t46) - t24*t45 + t36*t45
        slopes[i] = t2*Bottom + t3*Top
        slopes[n + i] = t8*h
        slopes[2*n + i] = t14*Bottom + t15*Top
        slopes[3*n + i] = t21*S
        sum_0 += pull[i]*(t2)
        sum_1 += pull[i]*(t5*h)
        sum_2 += pull[i]*(t14)
        sum_3 += pull[i]*(t19*S)
        sum_4 += pull[i]*(t3)
        sum_5 += pull[i]*(t7*h)
        sum_6 += pull[i]*(t15)
        sum_7 += pull[i]*(t20*S)
        sum_8 += pull[i]*(Bottom*finite_or_zero(-t26) + Top*finite_or_zero(t26))
        sum_12 += pull[i]*(h*(Bottom*finite_or_zero(t0 - t23*t28 + t29) + Top*finite_or_zero(-t0 + t6*t25*h*kept_0 - t30)))
        sum_13 += pull[i]*(h*(t8 + Bottom*h*finite_or_zero(t4**2*t27 + t23*t31) + Top*h*finite_or_zero(t6**2*t23 + t27*t31)))
        sum_16 += pull[i]*(Bottom*finite_or_zero(-t33) + Top*finite_or_zero(t33))
        sum_17 += pull[i]*(h*(Bottom*finite_or_zero(t34) + Top*finite_or_zero(-t34)))
        sum_18 += pull[i]*(Bottom*finite_or_zero(t41) + Top*finite_or_zero(-t41))
        sum_20 += pull[i]*(S*(Bottom*finite_or_zero(-t42) + Top*finite_or_zero(t42)))
        sum_21 += pull[i]*(S*h*(Bottom*finite_or_zero(t43) + Top*finite_or_zero(-t43)))
        sum_22 += pull[i]*(S*(Bottom*finite_or_zero(t44) + Top*finite_or_zero(-t44)))
        sum_23 += pull[i]*(S*(t21 + Bottom*S*finite_or_zero(t47) + S*Top*finite_or_zero(-t47)))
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
        log_dose(x) - log_dose(1 + exp(-S*log_dose(KB))*exp(S*log_dose(antagonist))),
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
    kernels=Kernels(columns, derivatives, kept=2),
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
