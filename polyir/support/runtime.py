"""The interpreter: its settings for heavy work, and its clock.

This module is never compiled: entering interpreted code is what lets Ctrl-C and other
threads interrupt a compiled search.
"""

from __future__ import annotations

import gc
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from polyir.support.errors import TIMED_OUT, UndecidedError
from polyir.support.interrupts import HELD, is_interrupted, uninterrupted
from polyir.support.limits import MAX_NESTING

_FRAMES_NEEDED = 25 * MAX_NESTING  # Nested regions may hold a nested expression.


def seconds_until(deadline: float) -> float:
    """Return the time left until `deadline` on the monotonic clock, negative once it is past."""
    return deadline - time.monotonic()


def check_deadline(deadline: float) -> None:
    """Raise UndecidedError if the monotonic clock has reached `deadline`, or Ctrl-C is waiting."""
    if time.monotonic() >= deadline or (HELD and is_interrupted()):
        raise UndecidedError(TIMED_OUT)


def warn_caller(message: str, category: type[Warning]) -> None:
    """Raise a warning that cites the line which called into polyir."""
    frame, level = sys._getframe(1), 2
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("polyir."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def allow_nesting() -> None:
    """Make room on the interpreter's stack. Called once input nests ROOMY_NESTING deep."""
    # Never lowered again: another thread may be relying on it.
    if sys.getrecursionlimit() < _FRAMES_NEEDED:
        sys.setrecursionlimit(_FRAMES_NEEDED)


@contextmanager
def bulk_work() -> Iterator[None]:
    """Pause the cycle collector, which would rescan a growing IR again and again.

    Interrupts wait too, or one could leave the collector off and the IR half rewritten.
    """
    with uninterrupted():
        was_enabled = gc.isenabled()
        try:
            gc.disable()
            yield
        finally:
            if was_enabled:
                gc.enable()
