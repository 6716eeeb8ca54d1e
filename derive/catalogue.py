"""The built-in models. To add one, declare it among those of its field and run `halfmax generate`."""

from dataclasses import replace
from math import inf

from halfmax.derive.declaration import Approach, Declaration
from halfmax.kernel.contract import Transition

_EMAX = {"E0": "response at dose 0", "Emax": "greatest change from E0", "EC50": "dose for half of Emax"}
_LOGISTIC = {"A": "response at dose 0", "B": "slope factor", "C": "EC50", "D": "response at infinite dose"}
_LOGISTIC_POTENCY = "C*(p/(1 - p))^(1/B)"
_POLYNOMIAL = {"A": "intercept", "B": "slope", "C": "quadratic term", "D": "cubic term", "G": "quartic term"}
_ONE_PLATEAU, _WEIBULL = "a one-sided curve", "a Weibull curve"
_ONE_SITE = {"A": "maximum response", "B": "dose for half of A"}
_SCALED = {**_LOGISTIC, "C": "dose scale"}
_PHASES = {"B1": "first phase's slope", "C1": "its EC50", "B2": "second phase's slope", "C2": "its EC50"}
_ENZYME = {"Vmax": "greatest rate", "Km": "Michaelis constant"}
_INHIBITED = {**_ENZYME, "Ki": "inhibition constant"}
_DECAY = {"Y0": "response at 0", "Plateau": "final response", "k": "rate"}


def _inhibition(kind: str, denominator: str, effect: str, **more: str) -> Declaration:
    return Declaration(
        f"{kind}-inhibition",
        f"Vmax*x/({denominator})",
        f"rate against substrate, where {effect}",
        _INHIBITED | more,
        inputs=("x", "inhibitor"),
        positive=("Km", "Ki", *more),
        dose=True,
        linear_axis=True,
    )


def _polynomial(name: str, degree: int) -> Declaration:
    terms = ["A", "B*x", "C*x^2", "D*x^3", "G*x^4"][: degree + 1]
    meanings = dict(list(_POLYNOMIAL.items())[: degree + 1])
    return Declaration(name, " + ".join(terms), f"polynomial of degree {degree}", meanings)


_DOSE_RESPONSE = (
    Declaration(
        "emax",
        "E0 + Emax*x/(EC50 + x)",
        "hyperbolic Emax",
        _EMAX,
        positive=("EC50",),
        dose=True,
        potency="EC50*p/(1 - p)",
        combinations=("Emax/EC50",),
    ),
    Declaration(
        "sigmoid-emax",
        "E0 + Emax*x^h/(EC50^h + x^h)",
        "Hill equation",
        {**_EMAX, "h": "Hill coefficient"},
        positive=("EC50", "h"),
        potency="EC50*(p/(1 - p))^(1/h)",
        combinations=("Emax/EC50^h",),
    ),
    Declaration(
        "4pl",
        "D + (A - D)/(1 + (x/C)^B)",
        "four-parameter logistic",
        _LOGISTIC,
        positive=("B", "C"),
        aliases=("4P", "log-logistic"),
        potency=_LOGISTIC_POTENCY,
        combinations=("(D - A)/C^B",),
    ),
    Declaration(
        "5pl",
        "D + (A - D)/(1 + (x/C)^B)^G",
        "five-parameter logistic",
        {**_SCALED, "G": "asymmetry"},
        positive=("B", "C", "G"),
        aliases=("5P",),
        potency="C*((1 - p)^(-1/G) - 1)^(1/B)",
        limits=(
            Approach("G", 0.0, _ONE_PLATEAU),
            Approach("B", inf),
            Approach("G", inf, _WEIBULL, along={"C": "C*G^(1/B)"}, columns=("1", "exp(-(x/C)^B)")),
        ),
    ),
    Declaration(
        "5pl-alternate",
        "D + (A - D)/(1 + (2^(1/G) - 1)*(x/C)^B)^G",
        "five-parameter logistic in which C is the EC50",
        {**_LOGISTIC, "G": "asymmetry"},
        positive=("B", "C", "G"),
        aliases=("5P-alternate",),
        twin="5pl",
        potency="C*(((1 - p)^(-1/G) - 1)/(2^(1/G) - 1))^(1/B)",
        limits=(
            Approach("G", 0.0, _ONE_PLATEAU, along={"C": "C*2^(1/(G*B))"}, columns=("1", "log(1 + (x/C)^B)")),
            Approach("B", inf),
            Approach("G", inf, _WEIBULL),
        ),
    ),
    Declaration(
        "log-logit",
        "D + (A - D)/(1 + (x/C)^B)",
        "4PL with A and D held at the mean responses of the lowest and highest doses",
        _LOGISTIC,
        positive=("B", "C"),
        potency=_LOGISTIC_POTENCY,
        held_at={"A": "lowest", "D": "highest"},
    ),
    Declaration(
        "weibull-1",
        "D + (A - D)*exp(-(x/C)^B)",
        "Weibull type 1: slow to start, and quick to reach its end",
        _SCALED,
        positive=("B", "C"),
        potency="C*(-log(1 - p))^(1/B)",
    ),
    Declaration(
        "weibull-2",
        "D + (A - D)*(1 - exp(-(C/x)^B))",
        "Weibull type 2: quick to start, and slow to reach its end",
        _SCALED,
        positive=("B", "C"),
        potency="C*log(1/p)^(-1/B)",
    ),
    Declaration(
        "log-normal",
        "D + (A - D)*(1 - erf(B*log(x/C)/sqrt(2)))/2",
        "normal distribution of log dose",
        _LOGISTIC,
        positive=("B", "C"),
        aliases=("probit", "log-probit"),
        potency="C*exp(sqrt(2)*erfinv(2*p - 1)/B)",
    ),
    Declaration(
        "brain-cousens",
        "D + (A - D + G*x)/(1 + (x/C)^B)",
        "logistic with hormesis",
        {**_SCALED, "G": "low-dose stimulation"},
        positive=("B", "C"),
        transition=Transition("C", "B", merging=(1.0,)),
    ),
    Declaration(
        "biphasic",
        "D + (A - D)*(F/(1 + (x/C1)^B1) + (1 - F)/(1 + (x/C2)^B2))",
        "two logistic phases in one direction",
        {"A": _LOGISTIC["A"], "F": "share of the first phase", **_PHASES, "D": _LOGISTIC["D"]},
        positive=tuple(_PHASES),
        fractions=("F",),
        ordered=("C1", "C2"),
    ),
    Declaration(
        "bell-shaped",
        "M + (A - M)/(1 + (x/C1)^B1) + (D - M)/(1 + (C2/x)^B2)",
        "two logistic phases, such as a rise and then a fall",
        {"A": _LOGISTIC["A"], "M": "plateau between the phases", **_PHASES, "D": _LOGISTIC["D"]},
        positive=tuple(_PHASES),
        ordered=("C1", "C2"),
    ),
)
_BINDING = (
    Declaration(
        "hyperbola",
        "A*x/(B + x)",
        "rectangular hyperbola, or binding to one site",
        _ONE_SITE,
        positive=("B",),
        dose=True,
        linear_axis=True,
        potency="B*p/(1 - p)",
        combinations=("A/B",),
    ),
    Declaration(
        "hyperbola-linear",
        "A*x/(B + x) + C*x",
        "saturable plus non-specific binding",
        {**_ONE_SITE, "C": "non-specific slope"},
        positive=("B",),
        dose=True,
        linear_axis=True,
    ),
    Declaration(
        "bi-hyperbola",
        "A*x/(B + x) + C*x/(D + x)",
        "binding to two sites",
        {"A": "tighter site's maximum", "B": "its half dose", "C": "weaker site's maximum", "D": "its half dose"},
        positive=("B", "D"),
        ordered=("B", "D"),
        dose=True,
        linear_axis=True,
    ),
    Declaration(
        "ligand-depletion",
        "Bmax*(R + x + Kd - sqrt((R + x + Kd)^2 - 4*R*x))/(2*R)",
        "binding against the ligand added, some of which binding uses up",
        {"Bmax": "signal at saturation", "R": "concentration of sites", "Kd": "dissociation constant"},
        positive=("R", "Kd"),
        dose=True,
        linear_axis=True,
        potency="R*p + Kd*p/(1 - p)",
    ),
    Declaration(
        "two-site-competition",
        "D + (A - D)*(B/(1 + x/C) + (1 - B)/(1 + x/G))",
        "competition at two sites",
        {**_LOGISTIC, "B": "share of the tighter site", "C": "tighter site's IC50", "G": "weaker site's IC50"},
        positive=("C", "G"),
        fractions=("B",),
        ordered=("C", "G"),
        dose=True,
        limits=(
            Approach("C", 0.0, "one site plus a term in 1/x", along={"B": "1 - B*C"}),
            Approach("G", inf, "one site plus a straight line", along={"B": "B/G"}),
        ),
    ),
    Declaration(
        "schild",
        "Bottom + (Top - Bottom)/(1 + (EC50*(1 + (antagonist/KB)^S)/x)^h)",
        "agonist curves that a competitive antagonist shifts (Gaddum-Schild)",
        {
            "Bottom": "response without agonist",
            "Top": "greatest response",
            "EC50": "without antagonist",
            "h": "Hill coefficient",
            "KB": "antagonist that doubles the EC50",
            "S": "Schild slope",
        },
        inputs=("x", "antagonist"),
        positive=("EC50", "h", "KB", "S"),
        dose=True,
    ),
    Declaration(
        "operational",
        "E0 + (Em - E0)*(tau*x)^n/((KA + x)^n + (tau*x)^n)",
        "operational model of agonism (Black-Leff)",
        {
            "E0": "response without agonist",
            "Em": "greatest response of the system",
            "tau": "efficacy",
            "KA": "dissociation constant",
            "n": "slope of the transducer",
        },
        positive=("tau", "KA", "n"),
        dose=True,
        combinations=("tau/KA",),
    ),
)
_ENZYME_KINETICS = (
    Declaration(
        "michaelis-menten",
        "Vmax*x/(Km + x)",
        "rate against substrate",
        _ENZYME,
        positive=("Km",),
        dose=True,
        linear_axis=True,
        potency="Km*p/(1 - p)",
        combinations=("Vmax/Km",),
    ),
    Declaration(
        "substrate-inhibition",
        "Vmax*x/(Km + x*(1 + x/Ki))",
        "a rate that falls again at high substrate (Haldane)",
        _INHIBITED,
        positive=("Km", "Ki"),
        dose=True,
        linear_axis=True,
        combinations=("Vmax/Km",),
    ),
    _inhibition("competitive", "Km*(1 + inhibitor/Ki) + x", "the inhibitor raises Km"),
    _inhibition("non-competitive", "(Km + x)*(1 + inhibitor/Ki)", "the inhibitor lowers Vmax"),
    _inhibition("uncompetitive", "Km + x*(1 + inhibitor/Ki)", "the inhibitor lowers Km and Vmax alike"),
    _inhibition(
        "mixed",
        "Km*(1 + inhibitor/Ki) + x*(1 + inhibitor/(alpha*Ki))",
        "the inhibitor changes Km and Vmax",
        alpha="factor by which substrate raises Ki",
    ),
    Declaration(
        "morrison",
        "V0*(1 - (E + x + Ki - sqrt((E + x + Ki)^2 - 4*E*x))/(2*E))",
        "rate against a tight-binding inhibitor",
        {"V0": "rate without inhibitor", "E": "concentration of enzyme", "Ki": "apparent inhibition constant"},
        positive=("E", "Ki"),
        dose=True,
        potency="E*p + Ki*p/(1 - p)",
    ),
)
_GROWTH_AND_DECAY = (
    Declaration(
        "exponential",
        "A + B*(1 - exp(-x/C))",
        "exponential approach to a plateau",
        {"A": "response at 0", "B": "greatest change from A", "C": "time constant"},
        positive=("C",),
        potency="-C*log(1 - p)",
        combinations=("B/C",),
    ),
    Declaration(
        "two-parameter-exponential", "A*exp(B*x)", "exponential growth or decay", {"A": "response at 0", "B": "rate"}
    ),
    Declaration(
        "one-phase-decay",
        "Plateau + (Y0 - Plateau)*exp(-k*x)",
        "exponential decay to a plateau",
        _DECAY,
        positive=("k",),
    ),
    Declaration(
        "two-phase-decay",
        "Plateau + Fast*exp(-kfast*x) + Slow*exp(-kslow*x)",
        "fast and slow decay to a plateau",
        {
            "Plateau": _DECAY["Plateau"],
            "Fast": "fast amplitude",
            "kfast": "fast rate",
            "Slow": "slow amplitude",
            "kslow": "slow rate",
        },
        positive=("kfast", "kslow"),
        ordered=("kslow", "kfast"),
    ),
    Declaration(
        "bi-exponential",
        "A*exp(-B*x) + C*exp(-D*x)",
        "sum of a fast and a slow decay",
        {"A": "fast amplitude", "B": "fast rate", "C": "slow amplitude", "D": "slow rate"},
        positive=("B", "D"),
        ordered=("D", "B"),
    ),
    Declaration(
        "plateau-then-decay",
        "Plateau + (Y0 - Plateau)*exp(-k*max(x - X0, 0))",
        "exponential decay after a delay",
        {**_DECAY, "Y0": "response until X0", "X0": "when the decay begins"},
        positive=("k",),
    ),
    Declaration(
        "gompertz",
        "Y0 + (Ymax - Y0)*exp(-exp(-k*(x - Ti)))",
        "Gompertz growth",
        {"Y0": "level before growth", "Ymax": "final level", "k": "rate", "Ti": "time of fastest growth"},
        positive=("k",),
    ),
)
_GENERAL = (
    _polynomial("linear", 1),
    _polynomial("quadratic", 2),
    _polynomial("cubic", 3),
    _polynomial("quartic", 4),
    Declaration("semi-log", "A + B*log10(x)", "line in log dose", {"A": "response at dose 1", "B": "change a decade"}),
    Declaration(
        "log-log",
        "A + B*log10(x)",
        "power law, fitted as a line in log dose and log response",
        {"A": "log10 response at dose 1", "B": "exponent"},
        log_response=True,
    ),
    Declaration(
        "gaussian",
        "A*exp(-(x - B)^2/(2*C^2))",
        "bell curve",
        {"A": "height", "B": "centre", "C": "width"},
        positive=("C",),
        limits=(
            Approach("C", 0.0),
            Approach("B", inf, along={"C": "sqrt(B*C)"}, columns=("exp(x/C)",)),
            Approach("B", -inf, along={"C": "sqrt(-B*C)"}, columns=("exp(-x/C)",)),
        ),
    ),
    Declaration("point-to-point", "", "straight lines between the mean responses", interpolation=1),
    Declaration("cubic-spline", "", "natural cubic spline through the mean responses", interpolation=3),
)

_FIELDS = {
    "Dose-response": _DOSE_RESPONSE,
    "Binding and receptors": _BINDING,
    "Enzyme kinetics": _ENZYME_KINETICS,
    "Growth and decay": tuple(replace(model, linear_axis=True) for model in _GROWTH_AND_DECAY),
    "General": _GENERAL,
}
CATALOGUE = tuple(replace(model, field_of_use=field) for field, models in _FIELDS.items() for model in models)
