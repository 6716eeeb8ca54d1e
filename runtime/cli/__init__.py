"""The `halfmax` command. Each command imports what it needs when it runs, so that `--help` is instant."""

from halfmax.cli import catalogue, fit
from halfmax.cli.application import app, command, main

command(fit.fit)
command(catalogue.models)
command(catalogue.generate)

__all__ = ["app", "main"]
