# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""sigmoid-emax: Hill equation.

    y = E0 + Emax*x^h/(EC50^h + x^h)
"""

from halfmax.kernel.contract import Expression, Kernels, Limit, Parameter, Spec, Transition, schur_complements, summed, symmetric
from halfmax.kernel.elementary import exp, log_dose, logistic_pair, where
from halfmax.kernel.lanes import Lanes, Rows


def mean(x: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The expected response."""
    return E0 + Emax*logistic_pair(h*(-log_dose(EC50) + log_dose(x)))[0]


def residual(x: Lanes, y: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """Observed minus expected."""
    return y - E0 - Emax*logistic_pair(h*(-log_dose(EC50) + log_dose(x)))[0]


def jacobian(x: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The mean's slope by each parameter."""
    t0 = log_dose(EC50) - log_dose(x)
    t1 = logistic_pair(-t0*h)
    t2 = t1[0]
    t3 = t2*Emax*t1[1]
    return (
        1,
        t2,
        -t3*h*(1/EC50),
        -t0*t3,
    )


def score(x: Lanes, y: Lanes, w: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The log-likelihood's gradient."""
    t0 = log_dose(EC50) - log_dose(x)
    t1 = logistic_pair(-t0*h)
    t2 = t1[0]
    t3 = t2*Emax
    t4 = w*(-y + t3 + E0)
    t5 = t3*t4*t1[1]
    return summed(
        -t4,
        -t2*t4,
        t5*h*(1/EC50),
        t0*t5,
    )


def expected_information(x: Lanes, w: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """Fisher's information, with w each point's inverse variance."""
    t0 = log_dose(EC50) - log_dose(x)
    t1 = logistic_pair(-t0*h)
    t2 = t1[0]
    t3 = w*t2
    t4 = w*t2**2
    t5 = t1[1]
    t6 = t5*Emax
    t7 = (1/EC50)
    t8 = t7*h
    t9 = t6*t8
    t10 = t4*t5**2*Emax**2
    t11 = t0*t6
    return symmetric(summed(
        w,
        t3,
        t4,
        -t3*t9,
        -t4*t9,
        t7**2*t10*h**2,
        -t3*t11,
        -t4*t11,
        t0*t8*t10,
        t0**2*t10,
    ))


def observed_information(x: Lanes, y: Lanes, w: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """Minus the log-likelihood's Hessian."""
    t0 = log_dose(EC50)
    t1 = log_dose(x)
    t2 = t0 - t1
    t3 = logistic_pair(-t2*h)
    t4 = t3[0]
    t5 = w*t4
    t6 = w*t4**2
    t7 = t5*Emax
    t8 = (1/EC50)
    t9 = t3[1]
    t10 = t9*h
    t11 = t8*t10
    t12 = t6*Emax
    t13 = -y + t4*Emax + E0
    t14 = t5*t13
    t15 = t8**2
    t16 = t6*t9**2*Emax**2
    t17 = t4*h
    t18 = t7*t13
    t19 = t2*t9
    t20 = t9*t18
    t21 = t2**2
    return symmetric(summed(
        w,
        t5,
        t6,
        -t7*t11,
        -t11*t12 - t11*t14,
        t10*t15*t18*(t10 - t17 + 1) + t15*t16*h**2,
        -t7*t19,
        -t12*t19 - t14*t19,
        t2*t8*t16*h + t8*t20*(t0*t9*h - t0*t17 + t1*t4*h - t1*t10 - 1),
        t16*t21 + t20*t21*(-t4 + t9),
    ))


def profile_information(x: Lanes, w: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """Schur complements: the expected information left for each parameter once the rest are free."""
    return schur_complements(expected_information(x, w, E0, Emax, EC50, h))


def columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Emax, the offset."""
    EC50_logit = at[0]
    h = exp(at[1])
    for i in range(n):
        from_anchor = points[n + i] - at[2]
        out[i] = 1
        out[n + i] = logistic_pair(EC50_logit - from_anchor*h)[1]
        out[2*n + i] = 0


def derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    EC50_logit = at[0]
    h = exp(at[1])
    Emax = at[5]
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        from_anchor = points[n + i] - at[2]
        kept_0 = out[n + i]
        t0 = from_anchor*h
        t1 = logistic_pair(-t0 + EC50_logit)[0]
        t2 = t1*kept_0
        t3 = t2*Emax
        t4 = t0*t3
        t5 = t3*(t1 - kept_0)
        slopes[i] = -t3
        slopes[n + i] = t4
        sum_2 += pull[i]*(-t2)
        sum_3 += pull[i]*(t0*t2)
        sum_4 += pull[i]*(t5)
        sum_6 += pull[i]*(-t0*t5)
        sum_7 += pull[i]*(t4*(t0*t1 - t0*kept_0 + 1))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def potency_value(odds: Lanes, E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """Its value."""
    return exp(log_dose(EC50) + log_dose(odds)*(1/h))


def potency_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Emax, the offset."""
    EC50_logit = at[0]
    EC50_anchor = at[2]
    h = exp(at[1])
    t0 = (1/h)
    for i in range(n):
        log_odds = points[n + i]
        out[i] = 0
        out[n + i] = 0
        out[2*n + i] = t0*EC50_logit + t0*log_odds + EC50_anchor


def potency_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    EC50_logit = at[0]
    h = exp(at[1])
    t0 = (1/h)
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        log_odds = points[n + i]
        t1 = t0**2*h*(EC50_logit + log_odds)
        slopes[i] = t0
        slopes[n + i] = -t1
        sum_6 += pull[i]*(-t0)
        sum_7 += pull[i]*(t1*(2*t0*h - 1))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = 0.0
    sums[3] = 0.0
    sums[4] = 0.0
    sums[6] = sum_6
    sums[7] = sum_7


def combination_0_value(E0: Lanes, Emax: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """Its value."""
    return Emax*exp(-h*log_dose(EC50))


def combination_0_columns(n: int, points: Rows, at: Rows, out: Rows) -> None:
    """The columns of E0, Emax, the offset."""
    EC50_logit = at[0]
    EC50_anchor = at[2]
    h = exp(at[1])
    for i in range(n):
        out[i] = 0
        out[n + i] = exp(-h*(EC50_anchor + EC50_logit*(1/h)))
        out[2*n + i] = 0


def combination_0_derivatives(n: int, points: Rows, at: Rows, out: Rows, pull: Rows, slopes: Rows, sums: Rows) -> None:
    """Slopes by each coordinate, and the second-order sums that make the step Newton's."""
    EC50_logit = at[0]
    EC50_anchor = at[2]
    h = exp(at[1])
    Emax = at[5]
    t0 = exp(-h*(EC50_anchor + EC50_logit*(1/h)))
    t1 = t0*Emax
    t2 = EC50_anchor*h
    t3 = t1*t2
    sum_2 = 0.0
    sum_3 = 0.0
    sum_4 = 0.0
    sum_6 = 0.0
    sum_7 = 0.0
    for i in range(n):
        slopes[i] = -t1
        slopes[n + i] = -t3
        sum_2 += pull[i]*(-t0)
        sum_3 += pull[i]*(-t0*t2)
        sum_4 += pull[i]*(t1)
        sum_6 += pull[i]*(t3)
        sum_7 += pull[i]*(t3*(t2 - 1))
    sums[0] = 0.0
    sums[1] = 0.0
    sums[2] = sum_2
    sums[3] = sum_3
    sums[4] = sum_4
    sums[6] = sum_6
    sums[7] = sum_7


def limit_0(x: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The columns and the offset as h → ∞: a step."""
    return (
        1,
        where(-EC50 + x > 0.0, 1.0, 0.0),
        0,
    )


def limit_1(x: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The columns and the offset as EC50 → ∞: a power law."""
    return (
        1,
        exp(h*log_dose(x)),
        0,
    )


def limit_2(x: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The columns and the offset as EC50 → 0: a power law, with a jump at x = 0."""
    return (
        1,
        exp(-h*log_dose(x)),
        0,
    )


def limit_3(x: Lanes, EC50: Lanes, h: Lanes) -> Lanes:
    """The columns and the offset as h → 0: a straight line in log x, with a jump at x = 0."""
    return (
        1,
        log_dose(x),
        0,
    )


SPEC = Spec(
    name='sigmoid-emax',
    formula='E0 + Emax*x^h/(EC50^h + x^h)',
    inputs=('x',),
    description='Hill equation',
    field_of_use='Dose-response',
    parameters=(
        Parameter(name='E0', domain='real', linear=True, dimension=(0.0, 1.0), meaning='response at dose 0'),
        Parameter(name='Emax', domain='real', linear=True, dimension=(0.0, 1.0), meaning='greatest change from E0'),
        Parameter(name='EC50', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='dose for half of Emax'),
        Parameter(name='h', domain='positive', linear=False, dimension=(0.0, 0.0), meaning='Hill coefficient'),
    ),
    kernels=Kernels(columns, derivatives, kept=0),
    input_domains=('nonnegative',),
    shifted=('E0',),
    transition=Transition(location='EC50', steepness='h', power=1, logarithmic=True, reach=(17.0, 40.0), merging=(), tails='exponential'),
    raised=('EC50',),
    potency=Expression(Kernels(potency_columns, potency_derivatives, kept=0), potency_value, form='log', trends={'EC50': 1, 'h': 0}),
    ec50='EC50',
    combinations={
        'Emax/EC50^h': Expression(Kernels(combination_0_columns, combination_0_derivatives, kept=0), combination_0_value, form='linear', trends={'Emax': 1, 'EC50': 0, 'h': 0}),
    },
    limits=(
        Limit('h', float('inf'), 'a step', 'a + b*step(x - EC50)', limit_0),
        Limit('EC50', float('inf'), 'a power law', 'a + b*x^h', limit_1),
        Limit('EC50', 0.0, 'a power law, with a jump at x = 0', 'a + b/x^h', limit_2),
        Limit('h', 0.0, 'a straight line in log x, with a jump at x = 0', 'a + b*log(x)', limit_3),
    ),
)
