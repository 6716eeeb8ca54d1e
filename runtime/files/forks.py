"""A fork copies Polars' thread pool without its threads, and work given to it then waits for ever."""

import multiprocessing
import os
import threading
from functools import cache

import polars as pl

from halfmax.errors import InputError

_IMPORTED_BY = os.getpid()
_PATIENCE_SECONDS = 3


@cache
def _answers(process: int) -> bool:
    probe = threading.Thread(target=lambda: pl.DataFrame({"a": [1], "b": [2]}).select(pl.all() + 1), daemon=True)
    probe.start()
    probe.join(_PATIENCE_SECONDS)
    return not probe.is_alive()


def check_polars_survived() -> None:
    is_fork = os.getpid() != _IMPORTED_BY or (
        multiprocessing.parent_process() and multiprocessing.get_start_method(allow_none=True) == "fork"
    )
    if is_fork and not _answers(os.getpid()):
        raise InputError(
            "Tables need Polars, which cannot work in a fork of a process that had used it. "
            'Start processes with multiprocessing.get_context("spawn"), or use threads.'
        )
