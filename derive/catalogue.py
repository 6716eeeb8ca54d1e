"""The built-in models. To add one, declare it here and run `halfmax generate`."""

from math import inf

from halfmax.derive.declaration import Approach, Declaration
from halfmax.kernel.contract import Transition

_EMAX = {"E0": "response at dose 0", "Emax": "greatest change from E0", "EC50": "dose for half of Emax"}
_LOGISTIC = {"A": "response at dose 0", "B": "slope factor", "C": "EC50", "D": "response at infinite dose"}
_LOGISTIC_POTENCY = "C*(p/(1 - p))^(1/B)"
_POLYNOMIAL = {"A": "intercept", "B": "slope", "C": "quadratic term", "D": "cubic term", "G": "quartic term"}
_ONE_PLATEAU, _WEIBULL = "a one-sided curve", "a Weibull curve"
_BINDING = {"A": "maximum response", "B": "dose for half of A"}


def _polynomial(name: str, degree: int) -> Declaration:
    terms = ["A", "B*x", "C*x^2", "D*x^3", "G*x^4"][: degree + 1]
    meanings = dict(list(_POLYNOMIAL.items())[: degree + 1])
    return Declaration(name, " + ".join(terms), f"polynomial of degree {degree}", meanings)


CATALOGUE = (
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
        aliases=("4P",),
        potency=_LOGISTIC_POTENCY,
        combinations=("(D - A)/C^B",),
    ),
    Declaration(
        "5pl",
        "D + (A - D)/(1 + (x/C)^B)^G",
        "five-parameter logistic",
        {**_LOGISTIC, "C": "dose scale", "G": "asymmetry"},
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
        "brain-cousens",
        "D + (A - D + G*x)/(1 + (x/C)^B)",
        "logistic with hormesis",
        {**_LOGISTIC, "C": "dose scale", "G": "low-dose stimulation"},
        positive=("B", "C"),
        transition=Transition("C", "B", merging=(1.0,)),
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
        "bi-exponential",
        "A*exp(-B*x) + C*exp(-D*x)",
        "sum of a fast and a slow decay",
        {"A": "fast amplitude", "B": "fast rate", "C": "slow amplitude", "D": "slow rate"},
        positive=("B", "D"),
        ordered=("D", "B"),
    ),
    Declaration(
        "hyperbola",
        "A*x/(B + x)",
        "rectangular hyperbola (Michaelis-Menten)",
        _BINDING,
        positive=("B",),
        dose=True,
        potency="B*p/(1 - p)",
        combinations=("A/B",),
    ),
    Declaration(
        "hyperbola-linear",
        "A*x/(B + x) + C*x",
        "saturable plus non-specific binding",
        {**_BINDING, "C": "non-specific slope"},
        positive=("B",),
        dose=True,
    ),
    Declaration(
        "bi-hyperbola",
        "A*x/(B + x) + C*x/(D + x)",
        "binding to two sites",
        {"A": "tighter site's maximum", "B": "its half dose", "C": "weaker site's maximum", "D": "its half dose"},
        positive=("B", "D"),
        ordered=("B", "D"),
        dose=True,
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
        "gaussian",
        "A*exp(-(x - B)^2/(2*C^2))",
        "bell curve",
        {"A": "height", "B": "centre", "C": "width"},
        positive=("C",),
        transition=Transition("B", "C", power=-1, logarithmic=False, reach=(20.0, 20.0)),
        limits=(
            Approach("C", 0.0),
            Approach("B", inf, along={"C": "sqrt(B*C)"}, columns=("exp(x/C)",)),
            Approach("B", -inf, along={"C": "sqrt(-B*C)"}, columns=("exp(-x/C)",)),
        ),
    ),
    Declaration("point-to-point", "", "straight lines between the mean responses", interpolation=1),
    Declaration("cubic-spline", "", "natural cubic spline through the mean responses", interpolation=3),
)
