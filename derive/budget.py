"""Stop SymPy when it takes too long. It has no time limit of its own, and signals reach only the main thread."""

import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from halfmax.errors import InputError

Result = TypeVar("Result")

DERIVATION_SECONDS = 30.0


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """The result of `work`, or TimeoutError. Time spent waiting for a busy processor does not count."""
    outcome: Future[Result] = Future()

    def run() -> None:
        with suppress(SystemExit):
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

    worker = threading.Thread(target=run, daemon=True)
    wall, processor = time.monotonic(), time.process_time()
    worker.start()
    try:
        while worker.is_alive() and min(time.monotonic() - wall, time.process_time() - processor) < seconds:
            worker.join(0.02)
        if not outcome.done():
            raise TimeoutError
        return outcome.result()
    finally:
        # Repeated, because an exception that lands in a finaliser is swallowed.
        while worker.is_alive() and not outcome.done():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(worker.ident or 0), ctypes.py_object(SystemExit))
            worker.join(0.2)


def bounded(work: Callable[[], Result]) -> Result:
    """For work on a user's text that has nothing to fall back on."""
    try:
        return within(DERIVATION_SECONDS, work)
    except (TimeoutError, RecursionError):
        raise InputError(
            f"The formula is too intricate to derive in {DERIVATION_SECONDS:g} s. Use fewer parameters or less nesting."
        ) from None
