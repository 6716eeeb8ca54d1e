"""What every command shares: the Typer application, how mistakes are reported, and how the process ends."""

import errno
import gc
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Collection
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from halfmax.errors import InputError

_INTERRUPTED = 130
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
# Where a command has no option of the argument's name.
_OPTION_OF = {
    "fixed": "fix",
    "bounds": "bound",
    "margins": "margin",
    "curve": "group",
    "correct_bias": "no_correct_bias",
}
_SPELLING = {"inputs": "input"}


class _PlainFlags:
    """Typer's help shows <bool> after a flag, as if it took a value."""

    def get_params(self, ctx: Any) -> Any:
        found = super().get_params(ctx)  # type: ignore[misc]
        for parameter in found:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return found


class _Command(_PlainFlags, TyperCommand):
    pass


class _Group(_PlainFlags, TyperGroup):
    pass


app = typer.Typer(
    cls=_Group,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("halfmax", version("halfmax"))
        raise typer.Exit


@app.callback()
def _halfmax(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Global fits and profile likelihoods for dose-response, assay and PK/PD curves."""


def with_flags(message: str, options: Collection[str]) -> str:
    """Messages name Python's arguments, such as `log_dose`. A command's user knows that one as --log-dose."""

    def flag(match: re.Match[str]) -> str:
        name = match[1] if match[1] in options else _OPTION_OF.get(match[1], "")
        return "--" + _SPELLING.get(name, name).replace("_", "-") if name in options else match[0]

    return re.sub(r"`(\w+)`", flag, message)


def command(function: Callable[..., None]) -> None:
    """Register a command. A user's mistake ends it with one message and exit code 2."""

    @wraps(function)
    def guarded(*arguments: Any, **options: Any) -> None:
        try:
            function(*arguments, **options)
            sys.stdout.flush()  # here, where Typer keeps a closed pipe quiet
        except InputError as error:
            print(f"Error: {with_flags(str(error), options)}", file=sys.stderr)
            raise typer.Exit(2) from None
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            print(
                f"Error: Cannot write the output: {error.strerror}. Free some space, or write elsewhere.",
                file=sys.stderr,
            )
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it exits
            raise typer.Exit(2) from None

    app.command(cls=_Command)(guarded)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"  # the place in our source is of no use here
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed then too
    # Importing Numba makes many objects and no garbage. Searching them for it took a fifth of a short run.
    gc.set_threshold(200_000)
    try:
        app()
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:
            os._exit(_INTERRUPTED)  # a thread may be deep in a compilation, and Python would wait for it
        raise
    finally:
        gc.freeze()
