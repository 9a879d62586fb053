"""Runs isl in worker processes, because a call to isl cannot be interrupted.

A worker starts on first need, serves one thread at a time, and is killed when its time is
up. It is also replaced now and then, because islpy leaks.
"""

from __future__ import annotations

import atexit
import marshal
import os
import select
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from polyir.support.errors import TIMED_OUT, UndecidedError
from polyir.support.runtime import check_deadline, seconds_until

_CALLS_PER_WORKER = 20_000
_LONGEST_WAIT = 1e6  # Timers refuse an infinite number of seconds.
_LONGEST_PAUSE = 0.05  # An interrupt that is held back does not end a wait, so we look for one.

# Does a little other work, and returns the seconds until it wants to be called again.
Meanwhile = Callable[[], float] | None


class _Worker:
    """A process that runs `worker.py`, and the pipes to it."""

    def __init__(self) -> None:
        script = os.path.join(os.path.dirname(__file__), "worker.py")
        lifeline, held_end = os.pipe()
        self._lifeline = open(held_end, "wb", buffering=0)  # noqa: SIM115 - closed by release()
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", script, str(lifeline)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=[lifeline],
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
        finally:
            os.close(lifeline)
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        self._requests, self._replies = self.process.stdin, self.process.stdout
        os.set_blocking(self._requests.fileno(), False)
        self.calls = 0
        _living.add(self)

    def call(
        self, operation: str, arguments: tuple[Any, ...], deadline: float, meanwhile: Meanwhile
    ) -> Any:
        """Send one request, and return the reply: whether it succeeded, and its result."""
        self.calls += 1
        seconds = min(max(seconds_until(deadline), 0.0), _LONGEST_WAIT)
        request = marshal.dumps(([str(p) for p in sys.path], operation, arguments, seconds))
        unsent = memoryview(len(request).to_bytes(8) + request)
        while unsent:
            try:
                unsent = unsent[os.write(self._requests.fileno(), unsent) :]
            except BlockingIOError:
                _wait(self._requests.fileno(), select.POLLOUT, deadline, meanwhile)
        size = int.from_bytes(self._read(8, deadline, meanwhile))
        return marshal.loads(self._read(size, deadline, None))

    def _read(self, size: int, deadline: float, meanwhile: Meanwhile) -> bytearray:
        data = bytearray()
        while len(data) < size:
            _wait(self._replies.fileno(), select.POLLIN, deadline, meanwhile)
            piece = self._replies.read(size - len(data))
            if not piece:
                late = seconds_until(deadline) <= 0
                raise UndecidedError(TIMED_OUT if late else "isl stopped unexpectedly")
            data += piece
        return data

    def is_alive(self) -> bool:
        """Return whether an idle worker still runs. An interrupt can leave Popen.poll locked."""
        if self._replies.closed:
            return False
        poller = select.poll()
        poller.register(self._replies, select.POLLIN)
        return not poller.poll(0)

    def release(self) -> None:
        """Close our ends of the pipes, and leave the process alone."""
        _living.discard(self)
        for pipe in (self._requests, self._replies, self._lifeline):
            pipe.close()

    def kill(self) -> None:
        """End the process, and close the pipes."""
        self.process.kill()
        self.process.wait()
        self.release()


_living: set[_Worker] = set()
_idle: list[_Worker] = []


def _wait(pipe: int, event: int, deadline: float, meanwhile: Meanwhile) -> None:
    poller = select.poll()
    poller.register(pipe, event)
    pause = _LONGEST_PAUSE if meanwhile is None else 0.005
    while not poller.poll(1000 * max(min(seconds_until(deadline), pause, _LONGEST_PAUSE), 0.0)):
        check_deadline(deadline)
        if meanwhile is not None:
            pause = meanwhile()


def call_isl(
    operation: str, arguments: tuple[object, ...], deadline: float, meanwhile: Meanwhile = None
) -> Any:
    """Run one of the operations of `worker.py`. Raises UndecidedError if it fails or is late."""
    check_deadline(deadline)
    worker, reusable = None, False
    try:
        worker = _idle_worker() or _Worker()
        succeeded, result = worker.call(operation, arguments, deadline, meanwhile)
        reusable = worker.calls < _CALLS_PER_WORKER
    except OSError as error:
        raise UndecidedError(f"isl could not be run: {error}") from error
    finally:
        if worker is not None and reusable:
            _idle.append(worker)
        elif worker is not None:
            worker.kill()
    if not succeeded:
        raise UndecidedError(f"isl failed: {result}")
    return result


def _idle_worker() -> _Worker | None:
    while True:
        try:
            worker = _idle.pop()  # This is atomic, so threads need no lock.
        except IndexError:
            return None
        if worker.is_alive():
            return worker
        worker.kill()


def _disown_workers() -> None:
    """Forget the workers in a forked child, because they still belong to the parent."""
    _idle.clear()
    for worker in list(_living):
        worker.process.returncode = 0  # Popen must not wait for a child that is not ours.
        worker.release()


def kill_workers() -> None:
    """End every worker that this process started."""
    for worker in list(_living):
        worker.kill()


os.register_at_fork(after_in_child=_disown_workers)
atexit.register(kill_workers)
