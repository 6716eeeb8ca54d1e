"""What `halfmax show` prints for a joint model."""

from itertools import combinations_with_replacement

import sympy as sp

from halfmax.derive.algebra import schur_complement
from halfmax.derive.coordinates import noise_information, noise_score
from halfmax.derive.joint_algebra import JointAlgebra, conditional_error
from halfmax.derive.points import PointSum
from halfmax.derive.sheet import Equations, Sheet, entry
from halfmax.derive.show import closed_forms, estimated, named_matrix, short_determinants, title


def _second_stage(algebra: JointAlgebra, stream: str) -> dict[str, Equations]:
    fit, letter, sigma = algebra.stream_fits[stream], f"G_{stream}", algebra.sigmas[stream]
    names = [*fit.linear, algebra.responses[stream].name]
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


def joint_sheet(algebra: JointAlgebra) -> Sheet:
    names, shared, inputs = list(algebra.mean_parameters), list(algebra.shared), bool(algebra.model.inputs)
    mu, r = ({stream: algebra.unused(f"{letter}_{stream}") for stream in algebra.means} for letter in ("mu", "r"))
    slopes = {s: {n: entry(f"J_{s}", n) if J[n] != 0 else sp.S.Zero for n in names} for s, J in algebra.slopes.items()}
    block, left, part = named_matrix("I", names), named_matrix("S", shared), algebra.unused("L")
    counts = algebra.counts if inputs else dict.fromkeys(r, sp.S.One)
    likelihood = algebra.over_streams({s: r[s] ** 2 for s in r}, inputs) / 2
    likelihood += sp.Add(*(counts[s] * sp.log(algebra.sigmas[s]) for s in r))
    score = [(entry("U", n), algebra.over_streams({s: r[s] * J[n] for s, J in slopes.items()}, inputs)) for n in names]
    information = [
        (block[i, j], algebra.over_streams({s: J[names[i]] * J[names[j]] for s, J in slopes.items()}, inputs))
        for i, j in combinations_with_replacement(range(len(names)), 2)
    ]
    complements: Equations = [
        (left[i, j], PointSum(short_determinants(algebra.eliminated(block, shared[i], shared[j]), "I", names)))
        for i, j in combinations_with_replacement(range(len(shared)), 2)
    ]
    profiles = [
        (entry("P", name), short_determinants(schur_complement(left, k), "S", shared)) for k, name in enumerate(shared)
    ]
    for name, noise in algebra.noises.items():
        stream = algebra.stream_of(name)
        squares = PointSum(algebra.weights[stream] * r[stream] ** 2) if inputs else r[stream] ** 2
        score.append((entry("U", name), noise_score(noise, counts[stream], squares)))
        information.append((entry("I", name, name), noise_information(noise, counts[stream])))
        profiles.append((entry("P", name), PointSum(entry("I", name, name))))
    over = " (sums are over its points, and w is a point's weight)" if inputs else ""
    apart = " (a sigma's other entries are 0)" if algebra.noises else ""
    own = ", ".join(name for name in algebra.free if name in algebra.model.per_subject)
    sections = {
        title(algebra, f"per subject: {own or 'none'}"): [(mu[stream], mean) for stream, mean in algebra.means.items()],
        "Residuals": [(r[stream], algebra.responses[stream] - mu[stream]) for stream in r],
        f"One subject's part of the negative log-likelihood{over}": [(part, likelihood)],
        "Jacobians of the means": [(slopes[s][n], J[n]) for s, J in algebra.slopes.items() for n in names if J[n] != 0],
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
