"""Maps a function over items in this process, on local cores, or on a Dask cluster."""

from __future__ import annotations

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

from polyir.support.errors import PolyirError

T = TypeVar("T")
R = TypeVar("R")

_ITEMS_A_WORKER = 4  # Items are sent ahead, so that no worker waits.
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


def spread(
    function: Callable[[T], R], items: Iterable[T], jobs: int = 1, scheduler: str | None = None
) -> Generator[R, None, None]:
    """Yield `function` of each item, in order. The items may be endless; close it to stop."""
    if scheduler is not None:
        yield from _on_cluster(function, items, scheduler)
    elif jobs > 1:
        yield from _on_cores(function, items, jobs)
    else:
        yield from map(function, items)


def _in_order(submit: Callable[[T], Any], items: Iterable[T], workers: int) -> Iterable[Any]:
    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= workers * _ITEMS_A_WORKER:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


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
        yield from _in_order(lambda item: pool.submit(function, item), items, jobs)
    except BrokenExecutor:
        raise PolyirError("a worker process died: it crashed, or was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(function: Callable[[T], R], items: Iterable[T], address: str) -> Iterable[R]:
    """Yield the results from a Dask cluster, which runs again whatever a lost worker held."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise PolyirError("a scheduler needs Dask: pip install 'polyir[dask]'") from error
    from concurrent.futures import CancelledError

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PolyirError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        workers = max(2, sum(client.nthreads().values()))
        yield from _in_order(lambda item: client.submit(function, item, pure=False), items, workers)
    except (KilledWorker, CancelledError, OSError, ImportError) as error:
        raise PolyirError(f"the Dask cluster at {address} failed: {error}") from None
    finally:
        client.close()
