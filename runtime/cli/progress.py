"""What a command says on stderr while the user waits."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_BETWEEN_LINES = 10


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def explaining_compilation() -> Iterator[None]:
    """Say once why a first run is slow. Code that comes from the cache raises no event."""
    from numba.core import event

    class Explainer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                note("Compiling for this computer, which can take half a minute. Later runs start at once.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Explainer()):
        yield


@contextmanager
def progress(total: int, what: str = "curves") -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each amount done. A terminal gets a bar, and a log a line now and then."""
    with explaining_compilation():
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
                task = bar.add_task(f"{total:,} {what.removesuffix('s') if total == 1 else what}", total=total)
                yield lambda amount: bar.advance(task, amount)
            return
        done, last = 0, time.monotonic()

        def advance(amount: int) -> None:
            nonlocal done, last
            done += amount
            if done < total and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                note(f"Done {done:,} of {total:,} {what}.")

        yield advance
