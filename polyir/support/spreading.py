"""Maps a function over items in this process, on local cores, or on a Dask cluster."""

from __future__ import annotations

import logging
import multiprocessing
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import partial
from typing import Any, TypeVar

from polyir.support.errors import PolyirError

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_A_WORKER = 4  # Items are sent ahead, so that no worker waits.
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60  # A cluster that is starting or scaling may have no workers for a while.
_QUIET_SECONDS = 3
_LOOK_SECONDS = 1


class _NoWorkersError(TimeoutError):
    """A cluster has been without workers for too long."""


def spread(
    function: Callable[[T], R],
    items: Iterable[T],
    jobs: int = 1,
    scheduler: str | None = None,
    deadline: float | None = None,
) -> Generator[R, None, None]:
    """Yield `function` of each item, in order. The items may be endless; close it to stop.

    A cluster without workers is an error after a minute, or at `deadline` on the monotonic clock.
    """
    if scheduler is not None:
        yield from _on_cluster(function, items, scheduler, deadline)
    elif jobs > 1:
        yield from _on_cores(function, items, jobs)
    else:
        yield from map(function, items)


def _in_order(
    submit: Callable[[T], Any], result: Callable[[Any], R], items: Iterable[T], workers: int
) -> Iterable[R]:
    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= workers * _ITEMS_A_WORKER:
            yield result(pending.popleft())
    while pending:
        yield result(pending.popleft())


def _end_with_parent() -> None:
    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cores(function: Callable[[T], R], items: Iterable[T], jobs: int) -> Iterable[R]:
    # Forking does not rerun a script that lacks a main guard, but is safe only on Linux.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(jobs, context, _end_with_parent)
    try:
        yield from _in_order(lambda item: pool.submit(function, item), Future.result, items, jobs)
    except BrokenExecutor:
        raise PolyirError("a worker process died: it crashed, or was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(
    function: Callable[[T], R], items: Iterable[T], address: str, deadline: float | None
) -> Iterable[R]:
    """Yield the results from a Dask cluster, which runs again whatever a lost worker held."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
    except ImportError as error:
        raise PolyirError("a scheduler needs Dask: pip install 'polyir[dask]'") from error
    from concurrent.futures import CancelledError

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PolyirError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    try:
        result = partial(_cluster_result, client, address, deadline)
        result(client.submit(int, pure=False))  # An adaptive cluster starts workers only for work.
        workers = max(2, sum(client.nthreads().values()))
        yield from _in_order(partial(client.submit, function, pure=False), result, items, workers)
    except (KilledWorker, CancelledError, ClosedClientError, OSError, ImportError) as error:
        raise PolyirError(f"the Dask cluster at {address} failed: {error}") from None
    finally:
        client.close()


def _cluster_result(client: Any, address: str, deadline: float | None, future: Any) -> Any:
    """Wait for a Dask future, but not for ever if there is no worker to run it."""
    last_seen, has_warned = time.monotonic(), False
    while True:
        try:
            return future.result(_LOOK_SECONDS)
        except TimeoutError:
            if future.done():
                return future.result()
        if client.status != "running":
            raise PolyirError(f"the Dask scheduler at {address} is gone")
        now = time.monotonic()
        if client.nthreads():
            last_seen, has_warned = now, False
        elif (waited := now - last_seen) >= _QUIET_SECONDS:
            if waited >= _WORKER_SECONDS or (deadline is not None and now >= deadline):
                raise _NoWorkersError(f"it has had no workers for {waited:.0f} s")
            if not has_warned:
                message = "polyir: warning: the Dask cluster at %s has no workers; waiting for one"
                logging.getLogger(__name__).warning(message, address)
                has_warned = True
