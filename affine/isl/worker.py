"""The worker process, and the only code that calls islpy.

Requests and replies are marshalled tuples of strings and numbers: isl's objects do not
pickle, and its integer conversions fail beyond 64 bits. This file runs as a script, and
imports nothing from polyir.
"""

from __future__ import annotations

import fcntl
import marshal
import os
import select
import signal
import sys
from collections.abc import Callable
from typing import Any


def sample(isl: Any, text: str) -> list[int] | None:
    """Return the coordinates of one point of a set, or None if it is empty."""
    points = isl.Set(text)
    point = points.sample_point()
    if point.is_void():
        return None
    kind = isl.dim_type.set
    return [int(point.get_coordinate_val(kind, k).to_str()) for k in range(points.dim(kind))]


def _spelled(points: Any) -> str:
    """Return a set's text, in which every existential variable is a known division."""
    return str(points.compute_divs())


def project(isl: Any, text: str) -> str:
    """Return a set with its existential variables eliminated."""
    return _spelled(isl.Set(text))


def gist(isl: Any, text: str, context: str) -> str:
    """Return a simpler set that agrees with the first within `context`."""
    points = isl.Set(text).compute_divs().detect_equalities().coalesce()
    return _spelled(points.gist(isl.Set(context)).coalesce())


def lexmin(isl: Any, text: str) -> str | None:
    """Return the set of the lexicographically least point, or None if there is none."""
    try:
        return _spelled(isl.Set(text).lexmin().coalesce())
    except isl.Error as error:
        if "unbounded" in str(error):
            return None
        raise


def minimum(isl: Any, text: str) -> int | None:
    """Return the minimum of the first dimension of a nonempty set, or None if it is unbounded."""
    value = isl.Set(text).dim_min_val(0)
    return int(value.to_str()) if value.is_int() else None


OPERATIONS: dict[str, Callable[..., Any]] = {
    operation.__name__: operation for operation in (sample, project, gist, lexmin, minimum)
}


def _end_with_parent(lifeline: int) -> None:
    """Have Linux kill us when the lifeline closes: isl holds the GIL, so we cannot look."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    watcher = select.poll()
    watcher.register(lifeline, select.POLLIN)
    if watcher.poll(0):  # The lifeline closed while we were starting.
        sys.exit()


def serve(lifeline: int) -> None:
    """Answer requests on standard input until it closes, or until the parent ends."""
    _end_with_parent(lifeline)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGIO, signal.SIGALRM])
    sys.set_int_max_str_digits(0)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    while header := requests.read(8):
        search_path, operation, arguments, seconds = marshal.loads(
            requests.read(int.from_bytes(header))
        )
        # Ends a stuck call on systems where the lifeline cannot.
        signal.setitimer(signal.ITIMER_REAL, seconds + 1)
        try:
            sys.path[:] = search_path
            import islpy

            reply = marshal.dumps((True, OPERATIONS[operation](islpy, *arguments)))
        except Exception as error:  # Whatever went wrong, the parent reports it as unknown.
            reply = marshal.dumps((False, f"{type(error).__name__}: {error}"))
        signal.setitimer(signal.ITIMER_REAL, 0)
        replies.write(len(reply).to_bytes(8) + reply)
        replies.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
