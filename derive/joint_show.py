"""What `halfmax show` prints for a joint model."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING

import sympy as sp

from halfmax.derive.calculus import MEAN, RESPONSE, Calculus, schur_complement
from halfmax.derive.points import PointSum
from halfmax.derive.projection import conditional_error
from halfmax.derive.sheet import Equations, Sheet, entry
from halfmax.derive.show import closed_forms, estimated, named_matrix, short_determinants, title

if TYPE_CHECKING:
    from halfmax.derive.joint_algebra import JointAlgebra


def _second_stage(algebra: "JointAlgebra", stream: str) -> dict[str, Equations]:
    fit, letter, sigma = algebra.stream_fits[stream], f"G_{stream}", algebra.streams[stream].sigma
    names = [*fit.linear, algebra.streams[stream].y.name]
    sums = named_matrix(letter, names)
    lines = [line for line in closed_forms(letter, names, fit.gram) if line[0] != sums[-1, -1]]
    errors = [short_determinants(conditional_error(sums, k, sigma), letter, names) for k in range(len(fit.linear))]
    if len(fit.linear) == 1:  # short enough to write out
        written_out = dict(lines[:-1])
        lines, errors = [(lines[-1][0], lines[-1][1].xreplace(written_out))], [errors[0].xreplace(written_out)]
    over = "every subject's points" if algebra.model.inputs else "the subjects"
    positive = "for a positive parameter, only where this is above 0"
    first = algebra.first_stage(stream)
    return {
        f"First of two stages, before stream {stream}" + f" ({positive})" * bool(algebra.positive & set(first)): [
            (estimated(own.name), value) for own, value in first.items()
        ],
        f"Closed form from stream {stream} alone, and its standard error with the other parameters taken as exact "
        f"(sums are over {over})": [
            *lines,
            *((entry("SE", name), error) for name, error in zip(fit.linear, errors, strict=True)),
        ],
    }


def joint_sheet(algebra: "JointAlgebra") -> Sheet:
    names, shared, inputs = list(algebra.mean_parameters), list(algebra.shared), bool(algebra.model.inputs)
    streams, block, left, part = (
        algebra.streams,
        named_matrix("I", names),
        named_matrix("S", shared),
        algebra.unused("L"),
    )
    mu, r = ({s: algebra.unused(f"{letter}_{s}") for s in streams} for letter in ("mu", "r"))
    jacobians = {s: dict(zip(algebra.parameters, streams[s].mean.jacobian, strict=True)) for s in streams}
    slopes = {s: {n: entry(f"J_{s}", n) if J[n] != 0 else sp.S.Zero for n in J} for s, J in jacobians.items()}
    calculi = {s: algebra.calculus(s, inputs, list(slopes[s].values()), r[s]) for s in streams}

    def of_subject(quantity: Callable[..., sp.Expr], *parameters: str) -> sp.Expr:
        place = list(map(algebra.index, parameters))
        return sp.Add(*(quantity(calculi[s], *place) for s in streams))

    residuals = [(r[s], calculi[s].likelihood.residual.xreplace({RESPONSE: streams[s].y, MEAN: mu[s]})) for s in r]
    likelihood = sp.expand_log(-of_subject(Calculus.log_likelihood), force=True)
    score = [(entry("U", name), of_subject(Calculus.score, name)) for name in algebra.parameters]
    pairs = [*combinations_with_replacement(names, 2), *((name, name) for name in algebra.noises)]
    information = [(entry("I", *pair), of_subject(Calculus.expected_information, *pair)) for pair in pairs]
    eliminated = algebra.eliminated(block)
    complements: Equations = [
        (left[pair], PointSum(short_determinants(eliminated[pair], "I", names)))
        for pair in combinations_with_replacement(range(len(shared)), 2)
    ]
    profiles = [
        (entry("P", name), short_determinants(schur_complement(left, k), "S", shared)) for k, name in enumerate(shared)
    ]
    profiles += [(entry("P", name), PointSum(entry("I", name, name))) for name in algebra.noises]
    over = " (sums are over its points, and w is a point's weight)" if inputs else ""
    apart = " (a sigma's other entries are 0)" if algebra.noises else ""
    own = ", ".join(name for name in algebra.free if name in algebra.model.per_subject)
    sections = {
        title(algebra, f"per subject: {own or 'none'}"): [(mu[s], streams[s].mean.value) for s in streams],
        "Residuals": residuals,
        f"One subject's part of the negative log-likelihood{over}": [(part, likelihood)],
        "Jacobians of the means": [(slopes[s][n], J[n]) for s, J in jacobians.items() for n in names if J[n] != 0],
        "One subject's score. At the optimum it is 0, or for a shared parameter sums to 0 over the subjects": score,
        f"One subject's block of the expected information{apart}": information,
        "With the subjects' own parameters eliminated (sums are over the subjects)": complements,
        "Profile information (Schur complements)": profiles,
    }
    for stream in algebra.stream_fits:
        sections |= _second_stage(algebra, stream)
    of_a_point = [*mu.values(), *r.values(), *(f"J_{stream}[]" for stream in r)]
    of_a_subject = [part, "U[]", "I[]"]
    indices = dict.fromkeys(map(str, of_a_point), algebra.index_letters[: 1 + inputs])
    return Sheet(sections, algebra.indices | indices | dict.fromkeys(map(str, of_a_subject), algebra.index_letters[0]))
