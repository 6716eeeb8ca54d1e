"""Run independent pieces of work on threads, or on a Dask cluster. No piece depends on how many run at once."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

from halfmax.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Client: TypeAlias = Any  # a `distributed.Client`, which is never imported unless the user has one

# For the work on this thread: an event from each call that it serves, set once that caller has given up.
_abandoned: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


def thread_count(threads: int | None) -> int:
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not hasattr(threads, "__index__") or threads < 1:
        raise InputError(f"threads must be a whole number from 1 up, not {threads!r}.")
    return int(threads)


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Compiled code releases the GIL. The pool lasts one call, so it is safe after a fork."""
    if len(items) == 1 and not _abandoned.get():
        return [work(items[0])]
    return list(map_chunks(work, items, min(threads, len(items))))


def map_chunks(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, client: Client | None = None
) -> Generator[Result, None, None]:
    """`work(item)` for each item, in order. Items are drawn only a little ahead, so memory stays bounded.

    With a client, `work`, the items and the results must pickle, and `work` may be run again if a worker dies.
    """
    if client is not None:
        yield from _on_cluster(work, items, client)
    elif threads > 1:
        yield from _on_pool(work, items, threads)
    else:
        for item in items:
            if any(event.is_set() for event in _abandoned.get()):
                raise CancelledError
            yield work(item)


def _on_pool(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Generator[Result, None, None]:
    """An interrupt returns at once. Work that is under way stops when it next divides itself into pieces."""
    events = (*_abandoned.get(), threading.Event())

    def run(item: Item) -> Result:
        _abandoned.set(events)
        return in_threads(work, [item], 1)[0]

    pool = ThreadPoolExecutor(threads)
    try:
        yield from _in_order(lambda item: pool.submit(run, item), items, 4 * threads)
        pool.shutdown()
    finally:
        events[-1].set()
        pool.shutdown(wait=False, cancel_futures=True)


def _on_cluster(work: Callable[[Item], Result], items: Iterable[Item], client: Client) -> Generator[Result, None, None]:
    if not hasattr(client, "nthreads"):
        raise InputError(f"client must be a dask.distributed.Client, not {type(client).__name__}.")
    from distributed.comm import CommClosedError

    closed = InputError("The Dask client is closed, or has lost its scheduler. Open a new one, and fit again with it.")
    if client.status != "running":
        raise closed
    try:
        ahead = 4 * max(sum(client.nthreads().values()), 8)  # a cluster that scales itself needs to see work waiting
        yield from _in_order(lambda item: client.submit(work, item, pure=False), items, ahead)
    except Exception as error:  # each of Dask's calls has its own way to fail once the connection is gone
        if client.status != "running" or isinstance(error, CommClosedError | CancelledError):
            raise closed from error
        raise


def _in_order(submit: Callable[[Item], Any], items: Iterable[Item], ahead: int) -> Generator[Any, None, None]:
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
