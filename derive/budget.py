"""Stop SymPy when it takes too long. It has no time limit of its own, and signals reach only the main thread."""

import ctypes
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

from halfmax.errors import InputError

Result = TypeVar("Result")

DERIVATION_SECONDS = 30.0

# The workers of each budget that this thread runs under. One that is stopped may not live to stop its own.
_crews: ContextVar[tuple[list[threading.Thread], ...]] = ContextVar("crews", default=())


def within(seconds: float, work: Callable[[], Result]) -> Result:
    """The result of `work`, or TimeoutError. Time spent waiting for a busy processor does not count."""
    outcome: Future[Result] = Future()
    crews = (*_crews.get(), [])

    def run() -> None:
        with suppress(SystemExit):
            _crews.set(crews)
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

    worker = threading.Thread(target=run, daemon=True)
    for crew in crews:
        crew.append(worker)
    wall, processor = time.monotonic(), time.process_time()
    worker.start()
    try:
        # Not `join`: a thread that is stopped inside it marks the other as ended while that still runs.
        while not outcome.done() and min(time.monotonic() - wall, time.process_time() - processor) < seconds:
            time.sleep(0.005)
        if not outcome.done():
            raise TimeoutError
        return outcome.result()
    finally:
        for member in () if outcome.done() else crews[-1]:
            # Repeated, because an exception that lands in a finaliser is swallowed.
            while member.ident and member in threading.enumerate():
                stop = ctypes.c_ulong(member.ident), ctypes.py_object(SystemExit)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(*stop)
                time.sleep(0.05)


def bounded(work: Callable[[], Result]) -> Result:
    """For work on a user's text that has nothing to fall back on."""
    try:
        return within(DERIVATION_SECONDS, work)
    except (TimeoutError, RecursionError):
        raise InputError(
            f"The formula is too intricate to derive in {DERIVATION_SECONDS:g} s. Use fewer parameters or less nesting."
        ) from None
