"""Holds back Ctrl-C, and what a timer's handler raises, during work that must not stop halfway.

A handler still runs when its signal arrives; only its exception waits. Meanwhile the solver gives
up at once, so the wait is short. A second exception does not wait.
"""

from __future__ import annotations

import signal
import sys
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import FrameType

_Handler = Callable[[int, FrameType | None], object]

_SIGNALS = (signal.SIGINT, signal.SIGALRM, signal.SIGTERM)

# Both are by thread, as the work of other threads goes on.
_holding: set[int] = set()
HELD: dict[int, BaseException] = {}


def _holding_back(handler: _Handler) -> _Handler:
    def handle(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as error:
            thread = get_ident()
            if thread not in _holding or HELD.pop(thread, None) is not None:
                _holding.discard(thread)
                raise
            HELD[thread] = error

    return handle


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off an interrupt until the block ends, or until it calls `allow_interrupt`."""
    thread = get_ident()
    if thread in _holding:
        yield
        return
    replaced: list[tuple[int, _Handler, _Handler]] = []
    try:
        _holding.add(thread)
        for number in _SIGNALS:
            if callable(theirs := signal.getsignal(number)):
                replaced.append((number, theirs, _holding_back(theirs)))
                try:
                    signal.signal(number, replaced[-1][2])
                except ValueError:  # Only the main thread has handlers, and is interrupted.
                    break
        yield
    finally:
        try:
            for signum, handler, ours in replaced:
                if signal.getsignal(signum) is ours:  # A handler may have installed another.
                    signal.signal(signum, handler)
        finally:
            _holding.discard(thread)
            allow_interrupt()


def is_interrupted() -> bool:
    """Return whether an interrupt is waiting for this thread to finish its work."""
    return get_ident() in HELD


def allow_interrupt() -> None:
    """Raise the interrupt that is waiting, if there is one."""
    if HELD and is_interrupted():
        raise HELD.pop(get_ident()) from None


def import_whole(name: str) -> None:
    """Import a module. An import of sympy or NumPy that stops halfway cannot be repeated."""
    if name not in sys.modules:
        with uninterrupted():
            import_module(name)
