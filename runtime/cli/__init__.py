"""The `halfmax` command. Each command imports what it needs when it runs, so that `--help` is instant."""

from halfmax.cli import (
    algebra,
    assay,
    catalogue,
    compare,
    fit,
    joint,
    joint_groups,
    population,
    potencies,
    residuals,
    simulate,
)
from halfmax.cli.application import app, command, main

command(fit.fit)
command(assay.assay)
command(compare.compare)
command(residuals.residuals)
command(potencies.shift)
command(potencies.runs)
command(joint_groups.groups)
command(joint_groups.potency)
command(joint.joint)
command(population.population)
command(simulate.simulate)
command(joint.simulate_joint)
command(catalogue.models)
command(catalogue.generate)
command(algebra.show)
command(algebra.check)

__all__ = ["app", "main"]
