"""The ready-made PK/PD models. To add one, declare it here and run `halfmax generate`."""

from halfmax.derive.joint import JointDeclaration

_MEANINGS = {
    "V": "volume of distribution, over the fraction absorbed",
    "ke": "elimination rate",
    "ka": "absorption rate",
    "ke0": "rate at which the effect compartment equilibrates",
    "E0": "effect with no drug",
    "Emax": "greatest change from E0",
    "EC50": "concentration for half of Emax",
}
# For each route: its own parameters, the concentration, and the concentration in the effect compartment.
_ROUTES = {
    "bolus": (
        ("V", "ke"),
        "dose/V*exp(-ke*time)",
        "dose/V*ke0*(exp(-ke*time) - exp(-ke0*time))/(ke0 - ke)",
    ),
    "oral": (
        ("V", "ke", "ka"),
        "dose/V*ka*(exp(-ke*time) - exp(-ka*time))/(ka - ke)",
        "dose/V*ka*ke0*(exp(-ke*time)/((ka - ke)*(ke0 - ke)) + exp(-ka*time)/((ke - ka)*(ke0 - ka))"
        " + exp(-ke0*time)/((ke - ke0)*(ka - ke0)))",
    ),
}


def _one_compartment(route: str, delayed: bool) -> JointDeclaration:
    own, plasma, effect_site = _ROUTES[route]
    driver, positive = ("Ce", (*own, "ke0")) if delayed else ("C", own)
    return JointDeclaration(
        f"{route}-effect-emax" if delayed else f"{route}-emax",
        {"C": plasma, "Y": f"E0 + Emax*{driver}/(EC50 + {driver})"},
        f"one-compartment {route} PK, and an Emax effect" + (" through an effect compartment" if delayed else ""),
        definitions={"Ce": effect_site} if delayed else {},
        meanings={name: _MEANINGS[name] for name in (*positive, "E0", "Emax", "EC50")},
        inputs=("time", "dose"),
        per_subject=own,
        positive=(*positive, "EC50"),
        ordered=("ke", "ka") if "ka" in own else (),
        dose=True,
    )


JOINT_CATALOGUE = (
    JointDeclaration(
        "exposure-emax",
        {"C": "A", "Y": "Emax*A/(EC50 + A)"},
        "an exposure measured with error, and an Emax effect from zero",
        meanings={"A": "true exposure", "Emax": "greatest effect", "EC50": "exposure for half of Emax"},
        per_subject=("A",),
        positive=("A", "Emax", "EC50"),
    ),
    *(_one_compartment(route, delayed) for route in _ROUTES for delayed in (False, True)),
)
