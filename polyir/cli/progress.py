"""A line on the terminal that says how far a command has come, once it has run for a second.

A timer's signal draws it, so there is no thread, and a child process inherits no timer. The
standard streams erase the line before they write, so it never mixes with the output.
"""

from __future__ import annotations

import io
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from polyir.support.progress import Tally, watching

QUIET_SECONDS = 1.0
_TICK_SECONDS = 0.2
_ERASE = b"\r\x1b[K"
_BAR_WIDTH = 20


class _StatusLine:
    """The last line of the terminal, which is ours whenever the output has ended its own line."""

    def __init__(self, label: str, tallies: list[Tally]) -> None:
        self._label, self._tallies, self._owner = label, tallies, os.getpid()
        self._started = time.monotonic()
        self._quiet_until = self._started + QUIET_SECONDS
        self._is_shown = self._is_busy = self._is_mid_line = False

    def draw(self, *_: object) -> None:
        """Show the line, unless output is being written or was just now."""
        now = time.monotonic()
        if self._is_busy or self._is_mid_line or now < self._quiet_until or _is_in_background():
            return
        self._is_busy = True  # A stopped terminal may hold this write until the next tick.
        with suppress(OSError):
            width = os.get_terminal_size(2).columns or 80
            text = status_text(self._label, self._tallies, now - self._started)[: width - 1]
            self._is_shown = True
            os.write(2, b"\r" + text.encode() + b"\x1b[K")
        self._is_busy = False

    @contextmanager
    def making_way(self, data: Any = b"") -> Iterator[None]:
        """Keep the line off the terminal while `data` is written, and for a moment afterwards."""
        was_busy, self._is_busy = self._is_busy, True
        try:
            is_worker = os.getpid() != self._owner  # It cannot know what its parent has drawn.
            if self._is_shown or (is_worker and not self._is_mid_line):
                self._is_shown = False
                with suppress(OSError):
                    os.write(2, _ERASE)
            yield
        finally:
            if len(data):
                self._is_mid_line = data[-1:] != b"\n"
            self._quiet_until = max(self._quiet_until, time.monotonic() + _TICK_SECONDS)
            self._is_busy = was_busy


class _SharedFile(io.FileIO):
    """A standard stream that may lead to the status line's terminal, perhaps through a pipe."""

    def __init__(self, descriptor: int, line: _StatusLine) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._line = line

    def write(self, data: Any) -> int:
        with self._line.making_way(data):
            return super().write(data)


_SHOWING: list[_StatusLine] = []


@contextmanager
def showing_progress(label: str) -> Iterator[None]:
    """Show the time and the tallies of the block's work. Standard error must be a terminal."""
    with watching() as tallies, ExitStack() as stack:
        line = _StatusLine(label, tallies)
        stack.enter_context(redirect_stderr(_sharing(sys.stderr, line, stack)))
        if not sys.stdout.seekable() or sys.stdout.isatty():
            stack.enter_context(redirect_stdout(_sharing(sys.stdout, line, stack)))
        stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, line.draw))
        _SHOWING.append(line)
        signal.setitimer(signal.ITIMER_REAL, QUIET_SECONDS, _TICK_SECONDS)
        try:
            yield
        finally:
            with line.making_way():
                signal.setitimer(signal.ITIMER_REAL, 0)
            _SHOWING.pop()


@contextmanager
def progress_hidden(data: bytes) -> Iterator[None]:
    """Keep any status line off the terminal, while `data` bypasses the standard streams."""
    with ExitStack() as stack:
        for line in _SHOWING:
            stack.enter_context(line.making_way(data))
        yield


def _sharing(stream: TextIO, line: _StatusLine, stack: ExitStack) -> TextIO:
    """Return a stream like `stream` that makes way for output, and is flushed with `stack`."""
    stream.flush()
    file = io.BufferedWriter(_SharedFile(stream.fileno(), line))
    twin = io.TextIOWrapper(file, stream.encoding, stream.errors, line_buffering=stream.isatty())
    stack.callback(twin.flush)
    return twin


def _is_in_background() -> bool:
    try:
        return os.tcgetpgrp(2) != os.getpgrp()
    except OSError:  # No shell of ours shares a terminal that does not control us.
        return False


def status_text(label: str, tallies: list[Tally], seconds: float) -> str:
    """Return a line such as `polyir opt: 3 s [#####     ] 50/200 functions`.

    The bar is that of the outermost work that has several parts.
    """
    counted = [each for each in tallies if each.total != 1]
    shares = [min(1, each.done / each.total) for each in counted if each.total]
    bars = [f"[{'#' * int(share * _BAR_WIDTH):<{_BAR_WIDTH}}]" for share in shares[:1]]
    counts = [
        f"{each.done:,}{f'/{each.total:,}' if each.total else ''} {each.noun}" for each in counted
    ]
    return " ".join([f"{label}: {seconds:.0f} s", *bars, ", ".join(counts)]).rstrip()
