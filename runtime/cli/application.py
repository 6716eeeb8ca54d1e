"""What every command shares: the Typer application, and how mistakes and long waits are reported."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from halfmax.errors import InputError

app = typer.Typer(
    help="Global fits and profile likelihoods for dose-response, assay and PK/PD curves.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def command(function: Callable[..., None]) -> None:
    """Register a command. A user's mistake ends it with one message and exit code 2."""

    @wraps(function)
    def guarded(*arguments: Any, **options: Any) -> None:
        try:
            function(*arguments, **options)
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            raise typer.Exit(2) from None

    app.command()(guarded)


def main() -> None:
    app()
