"""How often each model's fit and intervals agree with the referee. Each disagreement is printed with its curve."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from cases import DECLARED, case_of


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curves", nargs="?", type=int, default=300)
    parser.add_argument("seed", nargs="?", type=int, default=1)
    parser.add_argument("models", nargs="*", default=list(DECLARED))
    parser.add_argument("--no-control", action="store_true", help="leave dose 0 out of the design")
    parser.add_argument("--not-checkable", action="store_true", help="also print the ends that cannot be checked")
    return parser.parse_args()


def report(name, options):
    case = case_of(name, control=not options.no_control)
    y, wrong, unchecked = case.simulate(options.curves, options.seed), 0, 0
    fits = case.fit(y)
    for curve, row in enumerate(y):
        verdict = case.verdict(row, fits[curve])
        wrong += bool(verdict.disagreements)
        unchecked += bool(verdict.not_checkable and not verdict.disagreements)
        if lines := verdict.disagreements + verdict.not_checkable * options.not_checkable:
            simulated = f"case_of({name!r}, {not options.no_control}).simulate({options.curves}, {options.seed})"
            print(f"  {simulated}[{curve}] = {row.tolist()}", *lines, sep="\n    ", file=sys.stderr)
    agreed = 100 * (1 - (wrong + unchecked) / options.curves)
    print(
        f"{name:27} {agreed:5.1f}% of {options.curves} agree, {wrong} disagree, {unchecked} not checkable", flush=True
    )


if __name__ == "__main__":
    options = arguments()
    for name in options.models:
        report(name, options)
