"""The `halfmax` command. Each command imports what it needs when it runs, so that `--help` is instant."""

from halfmax.cli import catalogue
from halfmax.cli.application import app, command, main

command(catalogue.models)
command(catalogue.generate)

__all__ = ["app", "main"]
