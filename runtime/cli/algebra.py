"""`halfmax show` and `halfmax check`."""

from typing import TYPE_CHECKING, Annotated

import typer

from halfmax.cli.joint import parse_joint_model
from halfmax.cli.options import names, pairs
from halfmax.errors import InputError

if TYPE_CHECKING:
    from halfmax.derive import Algebra

ModelText = Annotated[
    str, typer.Argument(metavar="MODEL", help='A built-in\'s name, a formula, or "C = ...; Y = ...".')
]
Fix = Annotated[list[str] | None, typer.Option(metavar="P[=V]", help="A parameter that is known, and its value.")]
Positive = Annotated[list[str] | None, typer.Option(metavar="P", help="A formula's parameter that is above 0.")]
Inputs = Annotated[list[str] | None, typer.Option("--input", metavar="NAME", help="A formula's input, if not x.")]
PerSubject = Annotated[list[str] | None, typer.Option(metavar="P", help="In a joint model, a subject's own parameter.")]
By = Annotated[list[str] | None, typer.Option(metavar="P", help="Differentiate by log(P), or by sigma too.")]
Noise = Annotated[str | None, typer.Option(metavar="NAME", help="The likelihood, such as binomial or robust.")]
Censored = Annotated[str | None, typer.Option(metavar="SIDE", help="For points that lie below or above a limit y.")]
OfOne = tuple[str, str] | None
OfTwo = tuple[str, str, str] | None


def _assignments(option: str, texts: list[str] | None) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for name, sign, value in (text.partition("=") for text in pairs(texts)):
        if name.strip() in found:
            raise InputError(f"{option} gives {name.strip()} twice. Keep one.")
        found[name.strip()] = value if sign else None
    return found


def _algebra(
    model: str, fix: Fix, positive: Positive, inputs: Inputs, own: PerSubject, by: By, noise: Noise, censored: Censored
) -> "Algebra":
    from halfmax.derive.checking import algebra_of
    from halfmax.inference.model import Model
    from halfmax.joint.model import is_joint

    chosen: object = model
    if own or is_joint(model):
        chosen = parse_joint_model(model, own, positive, inputs)
    elif (positive or inputs) and model.replace("-", "").isalnum():
        raise InputError("--positive and --input describe a formula, and a built-in has its own. Leave them out.")
    elif positive or inputs:
        chosen = Model(model, names(positive), names(inputs) or None)
    return algebra_of(chosen, _assignments("--fix", fix), names(by), noise, censored)


def show(
    model: ModelText,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX, for amsmath.")] = False,
    by: By = None,
    fix: Fix = None,
    positive: Positive = None,
    inputs: Inputs = None,
    per_subject: PerSubject = None,
    noise: Noise = None,
    censored: Censored = None,
) -> None:
    """Print a model's Jacobian, score, information, closed-form estimates and limit models."""
    algebra = _algebra(model, fix, positive, inputs, per_subject, by, noise, censored)
    print(algebra.latex() if latex else algebra)


def check(
    model: ModelText,
    jacobian: Annotated[OfOne, typer.Option(metavar="P EXPR", help="The mean's derivative by P.")] = None,
    score: Annotated[OfOne, typer.Option(metavar="P EXPR", help="The log-likelihood's derivative by P.")] = None,
    information: Annotated[OfTwo, typer.Option(metavar="P Q EXPR", help="An entry of the expected one.")] = None,
    observed_information: Annotated[OfTwo, typer.Option(metavar="P Q EXPR", help="Minus a Hessian entry.")] = None,
    profile_information: Annotated[OfOne, typer.Option(metavar="P EXPR", help="P's Schur complement.")] = None,
    estimate: Annotated[OfOne, typer.Option(metavar="P EXPR", help="A linear parameter in closed form.")] = None,
    sensitivity: Annotated[
        OfTwo, typer.Option(metavar="A P EXPR", help="How fast dA/dP changes, for a state A.")
    ] = None,
    rss: Annotated[str | None, typer.Option(metavar="EXPR", help="The RSS that the linear parameters leave.")] = None,
    log_likelihood: Annotated[str | None, typer.Option(metavar="EXPR", help="That of --noise.")] = None,
    let: Annotated[list[str] | None, typer.Option(metavar="NAME=EXPR", help="A definition of your own.")] = None,
    fix: Fix = None,
    positive: Positive = None,
    inputs: Inputs = None,
    per_subject: PerSubject = None,
    noise: Noise = None,
    censored: Censored = None,
) -> None:
    """Compare hand algebra with ours. Exits with 0 if it is equal, and with 1 if not.

    P and Q may be sigma, a parameter of --noise, or a logarithm such as "log(EC50)".
    """
    from halfmax import derive

    offered = {
        "jacobian": jacobian,
        "score": score,
        "information": information,
        "observed information": observed_information,
        "profile information": profile_information,
        "estimate": estimate,
        "sensitivity": sensitivity,
        "rss": None if rss is None else (rss,),
        "log-likelihood": None if log_likelihood is None else (log_likelihood,),
    }
    claims = {quantity: arguments for quantity, arguments in offered.items() if arguments}
    if not claims:
        raise InputError('Say what to check, such as --jacobian Emax "x/(EC50 + x)". --help lists the choices.')
    definitions = _assignments("--let", let)
    if not all(definitions.values()):
        raise InputError('--let takes a name and its formula, such as --let "f = x/(EC50 + x)".')
    algebra = _algebra(model, fix, positive, inputs, per_subject, None, noise, censored)
    verdicts = {name: derive.check(algebra, name, *arguments, let=definitions) for name, arguments in claims.items()}
    for quantity, verdict in verdicts.items():
        print(f"{quantity}: {verdict}" if len(verdicts) > 1 else verdict)
    raise typer.Exit(0 if all(verdicts.values()) else 1)
